"""Another program may take a port that Jupyter has picked, before the kernel opens it."""

import socket
import subprocess
from contextlib import ExitStack

import nbformat
import pytest
from jupyter_client.provisioning import LocalProvisioner
from nbformat.v4 import new_code_cell, new_notebook
from nbval.kernel import CURRENT_ENV_KERNEL_NAME

from hanabi_analysis.cli import main
from hanabi_analysis.report import notebooks
from tests.nbval_plugin import running_kernel
from tests.report.test_pages import ship

pytestmark = pytest.mark.slow


@pytest.fixture
def ports_to_take(monkeypatch):
    """A list to fill: each of the next kernels finds that port of its own taken."""
    names, launch = [], LocalProvisioner.launch_kernel

    def launch_too_late(provisioner, command, **options):
        if names:
            port = provisioner.connection_info[names.pop()]
            sockets.enter_context(socket.socket()).bind(("127.0.0.1", port))
        return launch(provisioner, command, **options)

    monkeypatch.setattr(LocalProvisioner, "launch_kernel", launch_too_late)
    with ExitStack() as sockets:
        yield names


def test_a_notebook_runs_although_its_kernel_lost_a_port(ports_to_take, tmp_path):
    nbformat.write(new_notebook(cells=[new_code_cell("print(6 * 7)")]), tmp_path / "a.ipynb")
    ports_to_take.append("shell_port")
    [cell] = notebooks.run(tmp_path / "a.ipynb", tmp_path, {}).cells
    assert cell.outputs[0].text == "42\n"
    assert not ports_to_take


def test_a_kernel_that_never_starts_is_a_plain_error(ports_to_take, tmp_path, monkeypatch, capsys):
    ship(monkeypatch, tmp_path, _10_your_study=["1"])
    ports_to_take += ["shell_port"] * 10
    assert main(["report", "--data", "data"]) == 1
    assert "error: Jupyter could not start a kernel" in capsys.readouterr().err
    assert not (tmp_path / "report").exists()


def test_nbval_replaces_a_kernel_that_hangs(ports_to_take, monkeypatch):
    # nbval would open os.devnull for each kernel, and never close it.
    monkeypatch.setattr("nbval.kernel.open", lambda *_: subprocess.DEVNULL, raising=False)
    ports_to_take.append("iopub_port")  # without it, a kernel neither answers nor ends
    kernel = running_kernel(CURRENT_ENV_KERNEL_NAME, startup_timeout=20)
    try:
        assert kernel.kc.execute("1", reply=True, timeout=60)["content"]["status"] == "ok"
    finally:
        kernel.stop()
    assert not ports_to_take
