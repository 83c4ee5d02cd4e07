"""Passing over the sections of a notebook that a study cannot support.

Of Jupyter's front ends only JupyterLab tells the kernel a cell's tags, and none tells it the
headings. So the kernel reads the notebook as it was shipped, and knows its cells by their code. A
cell that a user wrote or changed is not among them, and is left alone.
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
IN_LAB = "in_lab"  # in the metadata of a notice that a report has no need of
_OTHER_DATA = (
    "This is not the public data of 2017. The tables and figures below are computed from the study "
    "that was loaded, but the text that reads results out still describes 2017."
)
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

    ``notebook`` names the notebook that makes the call. Of the package's notebooks, only the cells
    as they were shipped are ever passed over: one that you write or change always runs.

    >>> skip_unsupported(study, "01_data.ipynb")
    """
    check_type("study", study, Study, "a Study")
    shipped = bundled("notebooks") / Path(notebook).name
    if shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        _Guard(study, shipped if shipped.exists() else Path(notebook)).install(shell)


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
    return [tag.removeprefix(_NEED).strip() for tag in _tags(cell) if tag.startswith(_NEED)]


def _tags(cell: Any) -> list[str]:
    return list(cell["metadata"].get("tags", ()))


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
        self.index: int | None = None  # of the running cell, unless it is the user's
        self.gap: Gap | None = None  # that the running cell is in
        self.failed: Gap | None = None  # after the last cell that lacked data

    def install(self, shell: Any) -> None:
        stop_skipping(shell)
        shell.ast_transformers.append(self)
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)
        shell.set_custom_exc((InsufficientDataError,), self.fail)
        if self.study.edition is None and any("2017" in _tags(cell) for cell in self.cells):
            _notify(_OTHER_DATA, {IN_LAB: True})

    def before(self, info: Any) -> None:
        previous, told = self.index or 0, self.gap
        self.index, self.gap = self._find(info.raw_cell, previous), None
        # A cell of the user's, or a second try, may have mended what failed.
        if self.index is None or self.index <= previous:
            self.failed = None
        # The cell that loads the study must always run, or no other study could be tried.
        if self.index is None or skip_unsupported.__name__ in info.raw_cell:
            return
        self.gap = next(self._gaps(self.index), None)
        if self.gap and self.gap == told and self.index > previous:
            _notify("Not run, for the reason above.", {IN_LAB: True})
        elif self.gap:
            _notify_of(self.gap)

    def _find(self, code: str, previous: int) -> int | None:
        """The cell with this code; of several, the next one down."""
        found = [
            index
            for index, cell in enumerate(self.cells)
            if cell["cell_type"] == "code" and _source(cell) == code.strip()
        ]
        return min(found, key=lambda index: index <= previous, default=None)

    def _gaps(self, index: int) -> Iterator[Gap]:
        if self.failed and index in self.failed.cells:
            yield self.failed
        for start, cell in enumerate(self.cells[: index + 1]):
            if needs(cell) and index in (section := section_from(self.cells, start)):
                try:
                    self.study.require(*needs(cell))
                except InsufficientDataError as error:
                    yield Gap(section, str(error))

    def visit(self, node: ast.AST) -> ast.AST:
        return ast.Module([], []) if self.gap else node

    def fail(self, shell: Any, kind: type, error: Exception, trace: Any, **_: Any) -> None:
        if self.index is None:
            shell.showtraceback((kind, error, trace))
            return
        if "matplotlib.pyplot" in sys.modules:  # or a half-drawn figure would be shown
            sys.modules["matplotlib.pyplot"].close("all")
        self.gap = self.failed = Gap(section_from(self.cells, self.index), str(error))
        _notify_of(self.gap)

    def after(self, result: Any) -> None:
        if result and self.gap and isinstance(result.error_in_exec, InsufficientDataError):
            result.error_in_exec = None  # so the kernel answers "ok", and Run All goes on


def _notify_of(gap: Gap) -> None:
    """Show the reason's first sentence."""
    reason = gap.reason.split(". ")[0].rstrip(".")
    sentence = f"Not shown: {reason[:1].lower()}{reason[1:]}."
    _notify(sentence, {NOT_SHOWN: [gap.cells.start, gap.cells.stop]})


def _notify(text: str, metadata: dict[str, Any]) -> None:
    notice = f'<p class="notice tex2jax_ignore"><em>{html.escape(text)}</em></p>'
    shell = sys.modules["IPython"].get_ipython()
    shell.display_pub.publish({"text/plain": text, "text/html": notice}, metadata)
