"""Tables as a journal prints them: whole in a notebook, and saved as CSV, LaTeX or Word."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from hanabi_analysis import wording
from hanabi_analysis.errors import ArgumentError, check_count, check_type
from hanabi_analysis.figures import table_cells
from hanabi_analysis.figures.latex_tables import to_latex
from hanabi_analysis.figures.result_tables import Frame, Parts, simulated_note, stacked
from hanabi_analysis.figures.saving import Exhibit, save_exhibits, with_suffix
from hanabi_analysis.figures.style import inches
from hanabi_analysis.figures.typesetting import Grid
from hanabi_analysis.figures.word_tables import to_word
from hanabi_analysis.files import StrPath
from hanabi_analysis.formats.spreadsheet import to_csv
from hanabi_analysis.metadata import LABEL, mark, says_if_simulated
from hanabi_analysis.output import save_files
from hanabi_analysis.stats.formula import as_list, column

_SUFFIXES = ("csv", "tex")


class Table:
    """A frame as it is printed. Get one from `table`."""

    def __init__(self, frame: pd.DataFrame, grid: Grid, label: str | None) -> None:
        self._frame, self._grid, self._label = frame, grid, label

    def save(self, name: StrPath, width: float | None = None) -> "Table":
        """Write ``name.csv`` at full precision, and ``name.tex`` as it is shown here.

        The LaTeX is for ``\\input``, and needs only the booktabs package. It is a whole float if
        the table has a caption, and otherwise a bare ``tabular``. It is laid out for a two-column
        paper; for a one-column paper, give the ``width`` of its text in inches. A table that
        cannot be wrapped into one column takes both, which hold about 16 columns of numbers. A
        bare ``tabular`` says so in a comment, and only a float continues over several pages.

        A ``name`` that ends in ``.docx`` gives that one file, a Word table. A file is replaced only
        if this package wrote it, and it is unchanged.
        """
        if Path(name).suffix.lower() == ".docx":
            save_files({Path(name).expanduser(): to_word(self._grid)})
        else:
            save_exhibits([self._exhibit(name, width)])
        return self

    def _exhibit(self, name: StrPath, width: float | None = None) -> Exhibit:
        csv_file, tex_file = (with_suffix(name, suffix, _SUFFIXES) for suffix in _SUFFIXES)
        label = self._label or "tab:" + re.sub(r"[^\w.-]+", "-", tex_file.stem, flags=re.ASCII)
        tex = to_latex(self._grid, label, None if width is None else inches(width))
        files = {csv_file: to_csv(self._frame), tex_file: tex.encode()}
        return Exhibit(self, files, self._grid.caption or "")

    def __repr__(self) -> str:
        return self._grid.text()

    def _repr_html_(self) -> str:
        return self._grid.html()


def table(
    frame: "Frame | Mapping[Any, Frame]",
    digits: int = 2,
    columns: Sequence[str] | None = None,
    simulated: bool = False,
    caption: str | None = None,
    label: str | None = None,
    by: str | None = None,
    headers: Mapping[str, str] | None = None,
    note: str | None = None,
) -> Table:
    """Show every row of ``frame`` as a journal would. `Table.save` writes CSV and LaTeX.

    In a result of ours, headers and terms are put in words, an estimate shares a cell with its
    interval, and a note gives the method and n. Any other frame is printed column by column, and
    so is a result whose numbers were changed. There, ``x`` shares a cell with ``x_lower`` and
    ``x_upper``.

    Questions and answers are worded from the study's codebook, and AIs by their ``[labels]``. A
    column that was recoded, or that cannot be traced to a study's rows, goes by its name.

    A coefficient names its reference level. Logistic and ordinal models show odds ratios; choose
    the column ``estimate`` for log odds. Holm's adjusted p replaces the unadjusted one.

    Parameters
    ----------
    frame
        A frame, or a dict of them to stack under their labels.
    digits
        Decimals. Values that would print as zero get more, and an odds ratio has at least two
        digits. p-values have three, or more where rounding would hide the side of .05. In your
        own frame, name such a column ``p``, ``p_value`` or ``p_adj``, and leave it unrounded.
    columns
        Those to show and save, in order. By default all are saved, and all are shown but a model's
        details, such as ``se`` and ``df``. ``n`` and ``dropped`` always stay, and Holm's
        adjusted p stays beside ``p``.
    simulated
        What comes from a simulated study's tables says so; this adds that to any other frame.
    caption, label
        With a caption the LaTeX is a float, and ``label`` is its name for ``\\ref``: by default
        ``tab:`` and the file's name.
    by
        A column whose values head groups of rows. For a dict, the name of its labels' column.
    headers
        Your own words for some columns, by name.
    note
        A sentence of your own, for the note.

    >>> table(pd.DataFrame([{"ai": "a", "gain": 1.524, "gain_lower": 0.5, "gain_upper": 2.5}]))
    AI    Gain [interval]
    a   1.52 [0.50, 2.50]
    """
    _check(digits, caption, label)
    given = list(frame.values()) if isinstance(frame, Mapping) else [frame]
    whole, parts, by = stacked(frame, by)
    chosen = None if columns is None else _chosen(whole, columns, by)
    for name in headers or {}:
        column(whole, name)
    titles = {**_value_headers(given), **(headers or {})}
    grid = table_cells.grid(parts, by, chosen, titles, digits)
    source = LABEL if simulated else simulated_note(parts)
    notes = [source and f"{source}.", note, grid.note]
    grid = replace(grid, note=" ".join(filter(None, notes)), caption=caption or None)
    saved = _saved(whole, parts, chosen) if chosen else whole
    if simulated and says_if_simulated(saved):
        saved = saved.assign(simulated=True)
    return Table(mark(saved, source == LABEL), grid, label)


def _check(digits: int, caption: str | None, label: str | None) -> None:
    check_count("digits", digits, least=0)
    for name, text in {"caption": caption, "label": label}.items():
        check_type(name, text, str | None, "text")
    if label and not caption:
        raise ArgumentError("a label needs a caption, which gives the table its number")
    if label and not re.fullmatch(r"[\w:./+-]+", label, re.ASCII):
        raise ArgumentError(f"a label has only letters, digits and _:./+-, unlike {label!r}")


def _chosen(whole: pd.DataFrame, columns: Sequence[str], by: str | None) -> list[str]:
    """The labels, the columns asked for with their bounds and R's values, and the counts."""
    asked = [str(column(whole, name).name) for name in as_list(columns)]
    is_adjusted = {"p", "p_holm"} <= set(whole) and not whole.p.equals(whole.p_holm)
    if is_adjusted and "p" in asked and "p_holm" not in asked:
        asked.insert(asked.index("p") + 1, "p_holm")
    beside = [name + suffix for name in asked for suffix in ("", "_lower", "_upper", " (R)")]
    names = dict.fromkeys([by, *beside, "n", "dropped", "ungrouped"])
    return [name for name in names if name is not None and name in whole]


def _saved(whole: pd.DataFrame, parts: Parts, chosen: list[str]) -> pd.DataFrame:
    """The chosen columns, and beside bounds in log odds the estimate that they belong to."""
    names = list(chosen)
    if {"odds_ratio", "lower"} <= set(names) and any(map(wording.has_log_odds, parts.values())):
        names.insert(names.index("lower"), "estimate")
    return whole[[name for name in dict.fromkeys([*names, "simulated"]) if name in whole]]


def _value_headers(frames: list[Any]) -> dict[str, str]:
    """After a pivot the headers are values, such as names of AIs, and keep their spelling."""
    pivoted = [frame for frame in frames if frame.ndim == 2 and frame.columns.name is not None]
    return {
        str(name): wording.answer(name, str(frame.columns.name), frame)
        for frame in pivoted
        for name in frame.columns
    }
