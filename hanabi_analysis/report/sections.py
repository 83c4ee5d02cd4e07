"""Passing over the sections of a notebook that a study cannot support.

Of Jupyter's front ends only JupyterLab tells the kernel a cell's tags, and none tells it the
headings. So the kernel reads the notebook's file, and knows each cell that it runs by its code.
"""

import ast
import html
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hanabi_analysis.api import Study
from hanabi_analysis.errors import InsufficientDataError, check_type
from hanabi_analysis.files import StrPath, bundled, os_errors

NOT_SHOWN = "not_shown"  # in a notice's metadata: the range of cells that it stands for
_NEED = "needs:"
_FENCED = re.compile(r"(?ms)^```.*?^```")


class Gap(NamedTuple):
    """Cells that cannot run, and why."""

    cells: range
    reason: str


def skip_unsupported(study: Study, notebook: StrPath) -> None:
    """Let each section of ``notebook`` that ``study`` cannot support say so in a sentence.

    Run All then goes on with the next section. A section ends early at a cell that has a tag such
    as ``needs:surveys`` (see `Study.require`) which the study does not meet, or that fails for lack
    of data. Any other error still stops the run. Outside Jupyter this does nothing.

    ``notebook`` is the file of the notebook that makes the call. If it is not there, as on Colab,
    the package's own notebook of that name is read.

    >>> skip_unsupported(study, "01_data.ipynb")
    """
    check_type("study", study, Study, "a Study")
    path = Path(notebook)
    if not path.exists() and (bundled("notebooks") / path.name).exists():
        path = bundled("notebooks") / path.name
    if shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        _Guard(study, path).install(shell)


def stop_skipping(shell: Any) -> None:
    """Undo `skip_unsupported` in IPython's ``shell``."""
    for guard in [each for each in shell.ast_transformers if isinstance(each, _Guard)]:
        shell.ast_transformers.remove(guard)
        shell.events.unregister("pre_run_cell", guard.before)
        shell.events.unregister("post_run_cell", guard.after)
        shell.set_custom_exc((), None)


def section_from(cells: list[Any], start: int) -> range:
    """The cells from ``start`` to the end of its section, with the subsections that follow."""
    depth = next((levels[-1] for cell in cells[start::-1] if (levels := _headings(cell))), 0)
    for index in range(start + 1, len(cells)):
        if any(level <= depth for level in _headings(cells[index])):
            return range(start, index)
    return range(start, len(cells))


def needs(cell: Any) -> list[str]:
    """What a cell's tags ask of the study."""
    tags = cell["metadata"].get("tags", ())
    return [tag.removeprefix(_NEED).strip() for tag in tags if tag.startswith(_NEED)]


def _source(cell: Any) -> str:
    return "".join(cell["source"]).strip()


def _headings(cell: Any) -> list[int]:
    """The levels of a cell's headings."""
    text = _FENCED.sub("", _source(cell)) if cell["cell_type"] == "markdown" else ""
    return [len(marks) for marks in re.findall(r"(?m)^(#+) ", text)]


class _Guard(ast.NodeTransformer):
    """Empties the cells that cannot run, and turns a lack of data into a notice."""

    def __init__(self, study: Study, path: Path) -> None:
        self.study = study
        with os_errors(path, "read"):
            self.cells = json.loads(path.read_bytes())["cells"]
        for need in (need for cell in self.cells for need in needs(cell)):
            with suppress(InsufficientDataError):  # a misspelt need fails here, for all to see
                study.require(need)
        self.index: int | None = None  # of the running cell, if the file has it
        self.gap: Gap | None = None  # that the running cell is in
        self.failed: dict[int, Gap] = {}

    def install(self, shell: Any) -> None:
        stop_skipping(shell)
        shell.ast_transformers.append(self)
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)
        shell.set_custom_exc((InsufficientDataError,), self.fail)

    def before(self, info: Any) -> None:
        previous, told = self.index or 0, self.gap
        self.index, self.gap = self._find(info.raw_cell, previous), None
        # The cell that loads the study must always run, or no other study could be tried.
        if self.index is None or skip_unsupported.__name__ in info.raw_cell:
            return
        self.failed.pop(self.index, None)
        self.gap = next(self._gaps(self.index), None)
        if self.gap and not (self.gap == told and self.index > previous):
            _notify(self.gap)

    def _find(self, code: str, previous: int) -> int | None:
        """The cell with this code; of several, the next one down."""
        found = [
            index
            for index, cell in enumerate(self.cells)
            if cell["cell_type"] == "code" and _source(cell) == code.strip()
        ]
        return min(found, key=lambda index: index <= previous, default=None)

    def _gaps(self, index: int) -> Iterator[Gap]:
        for start, cell in enumerate(self.cells[: index + 1]):
            if start in self.failed and index in self.failed[start].cells:
                yield self.failed[start]
            elif needs(cell) and index in (section := section_from(self.cells, start)):
                try:
                    self.study.require(*needs(cell))
                except InsufficientDataError as error:
                    yield Gap(section, str(error))

    def visit(self, node: ast.AST) -> ast.AST:
        return ast.Module([], []) if self.gap else node

    def fail(self, shell: Any, kind: type, error: Exception, *_: Any, **__: Any) -> None:
        if "matplotlib.pyplot" in sys.modules:  # or a half-drawn figure would be shown
            sys.modules["matplotlib.pyplot"].close("all")
        self.gap = Gap(range(0), str(error))
        if self.index is not None:
            self.gap = Gap(section_from(self.cells, self.index), str(error))
            self.failed[self.index] = self.gap
        _notify(self.gap)

    def after(self, result: Any) -> None:
        if result and isinstance(result.error_in_exec, InsufficientDataError):
            result.error_in_exec = None  # so the kernel answers "ok", and Run All goes on


def _notify(gap: Gap) -> None:
    """Show the reason's first sentence."""
    reason = gap.reason.split(". ")[0].rstrip(".")
    sentence = f"Not shown: {reason[:1].lower()}{reason[1:]}."
    notice = f'<p class="notice tex2jax_ignore"><em>{html.escape(sentence)}</em></p>'
    sys.modules["IPython"].get_ipython().display_pub.publish(
        {"text/plain": sentence, "text/html": notice},
        {NOT_SHOWN: [gap.cells.start, gap.cells.stop]},
    )
