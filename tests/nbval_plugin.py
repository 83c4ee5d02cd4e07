"""What makes a plain ``pytest --nbval notebooks/`` pass on any machine.

The stored outputs are those of the public data, with R. Where either is missing, the notebooks
only have to run, on the demo if need be.
"""

import os
from contextlib import suppress

import nbval.plugin
import pytest
from nbval.kernel import RunningKernel
from nbval.plugin import IPyNbCell

import hanabi_analysis as ha
from hanabi_analysis.api import locate
from hanabi_analysis.errors import DataUnavailableError
from hanabi_analysis.stats import engines

WHY_NOT_COMPARED = pytest.StashKey[str]()


def public_data():
    """The folder of the public data, or None."""
    try:
        data = locate(None).absolute()
    except DataUnavailableError:
        return None
    return data if ha.load_study(data).edition == "all" else None


def running_kernel(*arguments, **options):
    """Jupyter picks ports before the kernel opens them, so a start beside another can lose one."""
    for _ in range(2):
        with suppress(RuntimeError):
            return RunningKernel(*arguments, **options)
    return RunningKernel(*arguments, **options)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    option = config.option
    if option.nbval or option.nbval_lax:
        nbval.plugin.RunningKernel = running_kernel
        option.nbval_current_env = not option.nbval_kernel_name
        option.nbval_sanitize_with = (
            option.nbval_sanitize_with or config.rootpath / "tests/nbval.cfg"
        )
        if hasattr(config, "workerinput"):
            option.nbval_lax = config.workerinput["nbval_lax"]
        else:
            prepare(config)
    return (yield)


def prepare(config):
    """Decide once, for all workers, what the notebooks run on and whether to compare."""
    option, data = config.option, public_data()
    # nbval gives its kernels no other environment than this process's.
    os.environ.update(HANABI_DATA=str(data or ""), OPENBLAS_NUM_THREADS="1")
    os.environ.pop("MPLBACKEND", None)  # it would leave the cells without their figures
    if option.nbval and (cause := engines.why_missing() if data else "the public data is missing"):
        if os.environ.get("HANABI_REQUIRE_ALL") == "1":
            raise pytest.UsageError(f"Cannot compare outputs: {cause}, and HANABI_REQUIRE_ALL=1")
        option.nbval_lax = True
        config.stash[WHY_NOT_COMPARED] = cause
    if option.numprocesses is None and not option.usepdb and any(map(os.path.isdir, config.args)):
        option.numprocesses = min(os.cpu_count() or 1, 4)  # a folder's notebooks run side by side


def pytest_configure_node(node):
    node.workerinput["nbval_lax"] = node.config.option.nbval_lax


def pytest_itemcollected(item):
    if isinstance(item, IPyNbCell):
        item.add_marker(pytest.mark.xdist_group(item.path.stem))
        # nbval opens os.devnull for each kernel, and never closes it.
        item.add_marker(pytest.mark.filterwarnings("ignore:unclosed file.*null:ResourceWarning"))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    """Move each kernel to a scratch folder, so that a test overwrites nobody's figures."""
    if isinstance(item, IPyNbCell) and item.cell_num == 0:
        folder = item.config._tmp_path_factory.mktemp(item.path.stem)
        kernel = item.parent.kernel
        kernel.await_reply(kernel.execute_cell_input(f"__import__('os').chdir({str(folder)!r})"))


def pytest_terminal_summary(terminalreporter, config):
    if cause := config.stash.get(WHY_NOT_COMPARED, None):
        terminalreporter.line(f"nbval ran the notebooks without comparing their outputs: {cause}.")
