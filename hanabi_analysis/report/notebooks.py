"""The notebooks that ship with the package: finding them, handing them out and running them."""

import os
import re
import textwrap
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from pathlib import Path

import nbformat
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from hanabi_analysis.errors import ArgumentError, FileError, HanabiAnalysisError
from hanabi_analysis.files import bundled, os_errors
from hanabi_analysis.output import save_files
from hanabi_analysis.progress import progress_bar

YOUR_STUDY = "10_your_study"
FOR_ANY_STUDY = (YOUR_STUDY, "08_abalone_search")  # the others read the data of 2017
_LINK_TO_NOTEBOOK = re.compile(r"\[([^\[\]]+)\]\(\.\./notebooks/([\w.]+)([^)]*)\)")
_ANSI = re.compile(r"\x1b\[[0-9;]*m")
_MOST_KERNELS = 4
_MOST_STARTS = 3


class NotebookError(HanabiAnalysisError):
    """A notebook's cell failed, or its kernel did not start."""


def shipped() -> list[Path]:
    """The notebooks, in reading order."""
    return sorted(bundled("notebooks").glob("[0-9][0-9]_*.ipynb"))


def named(names: Sequence[str]) -> list[Path]:
    """The notebooks with these numbers or names, such as ``4``, ``paper`` or ``03_paper``."""
    known: dict[str, Path] = {}
    for path in shipped():
        number, _, words = path.stem.partition("_")
        known |= dict.fromkeys([number, number.lstrip("0"), words, path.stem, path.name], path)
    for name in names:
        if Path(name).name not in known:
            listed = ", ".join(path.stem for path in shipped())
            raise ArgumentError(f"there is no notebook {name!r}; choose from {listed}")
    return sorted({known[Path(name).name] for name in names})


def read(path: Path) -> NotebookNode:
    """A notebook file's contents."""
    try:
        with os_errors(path, "read"):
            notebook: NotebookNode = nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise FileError(path, None, "is not a valid notebook") from error
    return notebook


def has_tag(cell: NotebookNode, tag: str) -> bool:
    """Whether the cell's metadata lists ``tag``."""
    return tag in cell.metadata.get("tags", ())


def copy_to(folder: Path, paths: Sequence[Path]) -> list[str]:
    """Put these notebooks and the manual that they link to in ``folder``, overwriting nothing.

    Returns the notebooks that are new.
    """
    files = {path.name: path.read_bytes().replace(b"](../docs/", b"](manual/") for path in paths}

    def link(found: re.Match[str]) -> str:
        words, notebook, anchor = found.groups()
        return f"[{words}](../{notebook}{anchor})" if notebook in files else words

    for path in bundled("docs").iterdir():
        content = path.read_bytes()
        if path.suffix == ".md":
            content = _LINK_TO_NOTEBOOK.sub(link, content.decode()).encode()
        files[f"manual/{path.name}"] = content
    new = [name for name in files if not os.path.lexists(folder / name)]
    save_files({folder / name: files[name] for name in new})
    return [name for name in new if name.endswith(".ipynb")]


def run(path: Path, folder: Path, variables: Mapping[str, str]) -> NotebookNode:
    """Run a notebook as Run All would, in ``folder`` and with further environment ``variables``.

    A failing cell is a `NotebookError`.
    """
    with _kernel(folder, variables) as client:
        return _run(client, path, lambda cell: None)


def run_all(
    paths: Sequence[Path], scratch: Path, variables: Mapping[str, str]
) -> dict[str, NotebookNode]:
    """Run notebooks for a report, side by side, each in a folder of its name under ``scratch``.

    A kernel runs several in turn, because starting Python's libraries and R takes as long as
    a short notebook. Kernels work from both ends of the list, since neighbours share the most.
    A cell's ``metadata.saved`` has what it saved, as `in_kernel.begin` describes.
    """
    cells = [cell for path in paths for cell in read(path).cells]
    taken, finished, stop = dict[Path, int](), {}, threading.Event()

    def work(n: int) -> None:
        (home := scratch / f"kernel{n}").mkdir()
        waiting = (path for path in paths[:: -1 if n % 2 else 1] if taken.setdefault(path, n) == n)
        # nbclient runs on Jupyter's event loop for this thread, and would leave it open.
        with closing(ensure_event_loop()), _kernel(home, variables) as client:
            for path in waiting:
                finished[path] = _run_afresh(client, path, scratch / path.stem, next_cell)

    def next_cell() -> None:
        if stop.is_set():
            raise CancelledError
        bar.update()

    kernels = min(os.cpu_count() or 1, _MOST_KERNELS, len(paths))
    with (
        progress_bar("Report", sum(cell.cell_type == "code" for cell in cells), "cell") as bar,
        ThreadPoolExecutor(kernels) as pool,
    ):
        try:
            for worker in as_completed(pool.submit(work, n) for n in range(kernels)):
                worker.result()
        finally:  # after a failure or Ctrl-C, the others stop at their next cell
            stop.set()
    return {path.stem: finished[path] for path in paths}


@contextmanager
def _kernel(folder: Path, variables: Mapping[str, str]) -> Iterator[NotebookClient]:
    client = _started(folder, variables)
    with client.setup_kernel(cleanup_kc=True):
        yield client


def _started(folder: Path, variables: Mapping[str, str]) -> NotebookClient:
    """A client whose kernel has answered.

    Jupyter picks free ports a moment before the kernel opens them. If another program takes one
    in between, the kernel dies or hangs, and has to be started on other ports.
    """
    # A backend chosen for scripts, such as agg on a server, would leave the pages without figures.
    environment = {key: value for key, value in os.environ.items() if key != "MPLBACKEND"}
    for _ in range(_MOST_STARTS):
        client = _new_client(folder)
        client.start_new_kernel(cwd=str(folder), env={**environment, **variables})
        try:
            client.start_new_kernel_client()
        except RuntimeError as error:
            cause = error
        else:
            return client
    raise NotebookError(f"Jupyter could not start a kernel in {_MOST_STARTS} tries: {cause}")


def _new_client(folder: Path) -> NotebookClient:
    # With no kernel folders, "python3" is this interpreter, whatever the user has registered.
    kernel = AsyncKernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        connection_file=str(folder.absolute() / "kernel.json"),
    )
    if kernel.has_trait("transport_encryption") and zmq.has("curve"):  # Colab's is too old
        kernel.transport_encryption = "auto"
    return NotebookClient(new_notebook(), kernel, record_timing=False, coalesce_streams=True)


def _run_afresh(
    client: NotebookClient, path: Path, folder: Path, next_cell: Callable[[], None]
) -> NotebookNode:
    folder.mkdir()

    def on_cell(cell: NotebookNode) -> None:
        saves = [out for out in cell.outputs if "saved" in out.get("metadata", ())]
        cell.outputs = [out for out in cell.outputs if out not in saves]
        cell.metadata.saved = dict(item for out in saves for item in out.metadata.saved.items())
        next_cell()

    code = f"from hanabi_analysis.report.in_kernel import begin\nbegin({str(folder.absolute())!r})"
    client.nb = new_notebook(cells=[new_code_cell(code)])
    client.execute_cell(client.nb.cells[0], 0)
    return _run(client, path, on_cell)


def _run(
    client: NotebookClient, path: Path, on_cell: Callable[[NotebookNode], None]
) -> NotebookNode:
    client.nb = notebook = read(path)
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    code = [(index, cell) for index, cell in enumerate(notebook.cells) if cell.cell_type == "code"]
    for count, (index, cell) in enumerate(code, start=1):
        try:
            client.execute_cell(cell, index, count)
        except DeadKernelError:
            raise _failure(path, count, cell, "the kernel died") from None
        except CellExecutionError as error:
            cause = f"{error.ename}: {_ANSI.sub('', error.evalue)}"
            raise _failure(path, count, cell, cause) from None
        on_cell(cell)
    return notebook


def _failure(path: Path, count: int, cell: NotebookNode, cause: str) -> NotebookError:
    source = textwrap.indent(cell.source, "    ")
    return NotebookError(f"{path.name}, code cell {count}: {cause}\n{source}")
