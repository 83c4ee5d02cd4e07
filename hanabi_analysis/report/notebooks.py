"""The notebooks that ship with the package: finding, running and handing them out."""

import html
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
from nbformat.v4 import new_markdown_cell, new_raw_cell

from hanabi_analysis._files import bundled, os_errors, write_files
from hanabi_analysis.errors import FileError, HanabiAnalysisError, InsufficientDataError, ModelError

Failure = tuple[str, str]  # an exception's name and message
_LACKS_DATA = (InsufficientDataError.__name__, ModelError.__name__)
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
    path: Path,
    folder: Path,
    variables: Mapping[str, str],
    on_cell: Callable[[], object],
    lenient: bool = False,
) -> NotebookNode:
    """Run a notebook in ``folder`` with further environment ``variables``. See `run_sections`."""
    notebook = read(path)
    # With no kernel folders, "python3" is this interpreter, whatever the user has registered.
    kernels = KernelSpecManager(kernel_dirs=[])
    kernel = AsyncKernelManager(kernel_spec_manager=kernels, transport_encryption="auto")
    client = NotebookClient(notebook, kernel, record_timing=False, coalesce_streams=True)
    # A backend chosen for scripts, such as agg on a server, would leave the pages without figures.
    environment = {key: value for key, value in os.environ.items() if key != "MPLBACKEND"}

    def execute(index: int) -> Failure | None:
        try:
            client.execute_cell(notebook.cells[index], index, client.code_cells_executed + 1)
        except CellExecutionError as error:
            return error.ename, _ANSI.sub("", error.evalue)
        except DeadKernelError:
            return "DeadKernelError", "the kernel died"
        return None

    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    with client.setup_kernel(cwd=str(folder), env={**environment, **variables}, cleanup_kc=True):
        run_sections(notebook, path.name, execute, on_cell, lenient)
    return notebook


def run_sections(
    notebook: NotebookNode,
    name: str,
    execute: Callable[[int], Failure | None],
    on_cell: Callable[[], object],
    lenient: bool,
) -> None:
    """Execute each code cell. A cell that fails raises a `NotebookError`.

    With ``lenient``, a cell that only lacks data gives way to a sentence that says so, and so does
    the rest of its section. The section under the title is the whole notebook.
    """
    shown, depth, skipping, count = [], 0, False, 0
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type != "code":
            for part in re.split(r"(?m)^(?=#+ )", cell.source):
                if heading := len(part) - len(part.lstrip("#")):
                    skipping &= heading > depth
                    depth = depth if skipping else heading
                if part and not skipping:
                    shown.append(cell if part == cell.source else new_markdown_cell(part))
            continue
        count += 1
        failure = None if skipping else execute(index)
        on_cell()
        if failure and lenient and failure[0] in _LACKS_DATA:
            reason = html.escape(failure[1].split(". ")[0].rstrip("."))
            note = f'<p class="notice">Not shown: {reason[:1].lower()}{reason[1:]}.</p>'
            shown.append(new_raw_cell(note, metadata={"raw_mimetype": "text/html"}))
            skipping = True
        elif failure:
            source = "\n".join(f"    {line}" for line in cell.source.splitlines())
            raise NotebookError(f"{name}, code cell {count}: {': '.join(failure)}\n{source}")
        elif not skipping:
            shown.append(cell)
    if lenient:
        notebook.cells = shown


def copy_to(folder: Path) -> list[str]:
    """Put the notebooks in ``folder``, overwriting none, and return the names that are new."""
    new = [path for path in shipped() if not os.path.lexists(folder / path.name)]
    write_files({folder / path.name: path.read_bytes() for path in new})
    return [path.name for path in new]
