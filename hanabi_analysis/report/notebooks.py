"""The notebooks that ship with the package: finding, running and handing them out."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from hanabi_analysis._files import bundled, os_errors, write_files
from hanabi_analysis.errors import FileError, HanabiAnalysisError

_ANSI = re.compile(r"\x1b\[[0-9;]*m")


class NotebookError(HanabiAnalysisError):
    """A notebook's cell failed."""


def shipped() -> list[Path]:
    """The notebooks, in reading order."""
    return sorted(bundled("notebooks").glob("[0-9][0-9]_*.ipynb"))


def read(path: Path) -> NotebookNode:
    """A notebook file's contents."""
    try:
        with os_errors(path, "read"):
            notebook: NotebookNode = nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise FileError(path, None, "is not a valid notebook") from error
    return notebook


def run(
    path: Path, folder: Path, variables: Mapping[str, str], on_cell: Callable[[], object]
) -> NotebookNode:
    """Run a notebook in ``folder`` with further environment ``variables``."""
    notebook = read(path)
    # With no kernel folders, "python3" is this interpreter, whatever the user has registered.
    kernel = AsyncKernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), transport_encryption="auto"
    )
    # A backend chosen for scripts, such as agg on a server, would leave the pages without figures.
    environment = {key: value for key, value in os.environ.items() if key != "MPLBACKEND"}
    started: list[NotebookNode] = []
    client = NotebookClient(
        notebook,
        kernel,
        record_timing=False,
        coalesce_streams=True,
        on_cell_execute=lambda cell, **_: started.append(cell),
        on_cell_executed=lambda **_: on_cell(),
    )
    try:
        return client.execute(cwd=str(folder), env={**environment, **variables}, cleanup_kc=True)
    except (CellExecutionError, DeadKernelError) as error:
        cause = "the kernel died"
        if isinstance(error, CellExecutionError):
            cause = f"{error.ename}: {_ANSI.sub('', error.evalue)}"
        source = "\n".join(f"    {line}" for line in started[-1].source.splitlines())
        raise NotebookError(f"{path.name}, code cell {len(started)}: {cause}\n{source}") from None


def copy_to(folder: Path) -> list[str]:
    """Put the notebooks in ``folder``, overwriting none, and return the names that are new."""
    new = [path for path in shipped() if not os.path.lexists(folder / path.name)]
    write_files({folder / path.name: path.read_bytes() for path in new})
    return [path.name for path in new]
