"""A table as LaTeX that needs only booktabs, and fits a paper's column or page."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

from hanabi_analysis.figures.typesetting import Grid, GridColumn, width, with_symbols
from hanabi_analysis.wording import Prose

# Widths are in em of ``\footnotesize``, which is 8 points in an IEEE paper.
_COLUMN, _PAGE = 31.0, 63.0  # a little under 3.5 and 7.16 inches
_WIDER_FONT = 1.1  # Computer Modern against Times
_EM_AN_INCH = 72 / 9 / _WIDER_FONT  # in a one-column paper, whose tables have 9 points
_TIGHT, _USUAL, _LOOSE = 0.6, 1.5, 5.0  # gaps between columns
_NOTE = 24.0  # a table spreads towards this width, rather than squeeze a long note
_INDENT = 0.8  # of a cell's later lines
_HEADING = 1.6  # lines that a heading takes
_MOST_LINES = 3  # in the average row, before a table takes the page rather than wrap
_TALLEST, _TALLEST_IN_ONE_COLUMN = 60, 36  # lines of rows in a float, beside its caption and note


class _Layout(NamedTuple):
    """How wide each column is, and whether its text wraps."""

    headers: list[list[str]]  # the lines of each
    widths: list[float]
    wrapped: list[bool]
    gap: float
    least: list[float]  # the width of each column's longest word

    @property
    def total(self) -> float:
        return round(sum(self.widths) + self.gap * (len(self.widths) - 1), 6)


def to_latex(grid: Grid, label: str, inches: float | None = None) -> str:
    """A ``tabular`` with its note. With a caption it is a float, as wide as it needs to be.

    A float that is taller than a page is continued in further ones, under the same number.
    ``inches`` is the width of the text, if the paper has one column.
    """
    if not grid.columns:
        grid = replace(grid, columns=[GridColumn("", [])])
    layout = _fit(grid, _COLUMN if inches is None else inches * _EM_AN_INCH)
    wide = inches is None and (layout.total > _COLUMN or _crowded(grid, layout))
    if wide:
        layout = _fit(grid, _PAGE)
    if grid.caption is None:
        lines = _tabular(grid, layout, range(len(grid.columns[0].cells)))
        if wide:
            lines[0] += " % wider than a column: put it in table*"
        return "\n".join(lines) + "\n"
    kind, lines = "table*" if wide else "table", []
    tallest = _TALLEST if inches is None else _TALLEST_IN_ONE_COLUMN
    for rows in _pages(_heights(grid, layout), set(grid.headings), tallest):
        caption = rf"\caption{{{_escape(grid.caption)}}}\label{{{label}}}"
        if rows.start:
            caption = r"\addtocounter{table}{-1}\caption[]{(continued)}"
        lines += [rf"\begin{{{kind}}}[tp]", caption, r"\centering\footnotesize\smallskip"]
        lines += [*_tabular(grid, layout, rows), rf"\end{{{kind}}}"]
    return "\n".join(lines) + "\n"


def _fit(grid: Grid, limit: float) -> _Layout:
    """To come within ``limit``, close the gaps, then break the headers, then wrap the text."""
    gaps = max(len(grid.columns) - 1, 1)
    for broken in (False, True):
        headers = [_lines(column) if broken else [column.header] for column in grid.columns]
        widths = [
            max(column.widest(), *map(width, lines))
            for column, lines in zip(grid.columns, headers, strict=True)
        ]
        if (room := (limit - sum(widths)) / gaps) >= _TIGHT:
            wanted = (min(width(grid.note), _NOTE) - sum(widths)) / gaps
            gap = min(max(wanted, _USUAL), _LOOSE, room)
            return _Layout(headers, widths, [False] * len(widths), gap, widths)
    least = [
        full
        if column.numeric
        else max(map(_longest_word, [column.header, *column.cells])) + _INDENT
        for column, full in zip(grid.columns, widths, strict=True)
    ]
    least = list(map(min, least, widths))
    gap = 1.0 if sum(least) + 4 * gaps < limit else _TIGHT
    shared = _share(limit - gap * gaps, least, widths, grid.columns)
    wrapped = [room < full for room, full in zip(shared, widths, strict=True)]
    return _Layout(headers, shared, wrapped, gap, least)


def _share(
    room: float, least: list[float], most: list[float], columns: list[GridColumn]
) -> list[float]:
    """Share out ``room`` in small steps, each to the column with most text for its width."""
    widths, amounts = list(least), [sum(map(width, column.cells)) for column in columns]
    for _ in range(int(10 * (room - sum(least)))):
        if wanting := [i for i, full in enumerate(most) if widths[i] < full]:
            widths[max(wanting, key=lambda i: amounts[i] / widths[i] ** 2)] += 0.1
    return widths


def _heights(grid: Grid, layout: _Layout) -> list[float]:
    """About how many lines each row takes, with its heading."""
    heights = [
        [math.ceil(1.1 * width(cell) / room) if wraps else 1 for cell in column.cells]
        for column, room, wraps in zip(grid.columns, layout.widths, layout.wrapped, strict=True)
    ]
    rows = enumerate(zip(*heights, strict=True))
    return [max(1, *row) + (_HEADING if i in grid.headings else 0) for i, row in rows]


def _crowded(grid: Grid, layout: _Layout) -> bool:
    """Whether wrapping makes the rows hard to read, or the table too tall."""
    rows = _heights(grid, layout)
    return any(layout.wrapped) and sum(rows) > min(_MOST_LINES * len(rows), _TALLEST)


def _pages(heights: list[float], headed: set[int], tallest: int) -> list[range]:
    """The rows of each float: parts of like height, that start at a heading if they can."""
    starts, filled = [0], 0.0
    share = sum(heights) / math.ceil(sum(heights) / tallest or 1)
    for i, height in enumerate(heights):
        full = filled >= share and (i in headed or not headed)
        if full or (filled and filled + height > tallest):
            starts.append(i)
            filled = 0
        filled += height
    return list(map(range, starts, [*starts[1:], len(heights)]))


def _longest_word(text: str) -> float:
    """The width of the widest piece of ``text`` that LaTeX will not break."""
    return max(map(width, re.split(r" |(?<=[-_])", text)))


def _lines(column: GridColumn) -> list[str]:
    """A header in lines no wider than its cells, as far as its words allow."""
    words = re.findall(r"\[.*?\]|\S+", column.header) or [""]
    room = max(column.widest(), width(column.header) / _MOST_LINES, *map(width, words))
    lines = words[:1]
    for word in words[1:]:
        joined = f"{lines[-1]} {word}"
        if width(joined) <= room:
            lines[-1] = joined
        else:
            lines.append(word)
    return lines


def _tabular(grid: Grid, layout: _Layout, rows: range) -> list[str]:
    specs, whole = _specs(grid, layout)

    def across(text: str, size: str = "") -> str:
        box = rf"\parbox[t]{{{whole}}}{{{size}\raggedright\strut {text}\strut}}"
        return rf"\multicolumn{{{len(specs)}}}{{@{{}}l@{{}}}}{{{box}}} \\"

    headers = map(_header, grid.columns, layout.headers, layout.wrapped)
    gap = rf"@{{\hspace{{{layout.gap:.2f}em}}}}"
    lines = [rf"\begin{{tabular}}{{@{{}}{gap.join(specs)}@{{}}}}", r"\toprule"]
    lines += [" & ".join(headers) + r" \\", r"\midrule"]
    end = r" \tabularnewline" if layout.wrapped[-1] else r" \\"  # \raggedright redefines \\
    cells = list(zip(*map(_cells, grid.columns, layout.wrapped), strict=True))
    for i in rows:
        above = [text for start, text in grid.headings.items() if start <= i]
        if i in grid.headings or (above and i == rows.start):
            if i > rows.start:
                lines.append(r"\addlinespace")
            lines.append(across(rf"\textit{{{_escape(above[-1])}}}"))
        lines.append(" & ".join(cells[i]) + end)
    lines.append(r"\bottomrule")
    if grid.note:
        note = _italic_symbols(grid.note)
        lines += [r"\addlinespace[2pt]", across(note, r"\footnotesize")]
    return [*lines, r"\end{tabular}"]


def _specs(grid: Grid, layout: _Layout) -> tuple[list[str], str]:
    """Each column's type, and the width of a line across them all."""
    specs = ["r" if column.numeric else "l" for column in grid.columns]
    wrapping = {i: room for i, room in enumerate(layout.widths) if layout.wrapped[i]}
    fixed = layout.total - sum(wrapping.values())
    if layout.total <= _COLUMN or not wrapping:
        for i, room in wrapping.items():
            specs[i] = f"p{{{room:.1f}em}}"
        texts = [grid.note, *grid.headings.values()]
        return specs, f"{max(0.97 * layout.total, min(max(map(width, texts)) + 1, 12)):.1f}em"
    # Each keeps its longest word, and they share what is left of the line, whatever its width.
    spare = {i: room - layout.least[i] + 0.01 for i, room in wrapping.items()}
    taken = fixed + sum(layout.least[i] for i in wrapping)
    for i, room in spare.items():
        share = math.floor(1000 * room / sum(spare.values())) / 1000
        offset = _WIDER_FONT * (layout.least[i] - share * taken)
        specs[i] = rf"p{{\dimexpr {share}\linewidth{offset:+.2f}em\relax}}"
    return specs, rf"\dimexpr\linewidth-{fixed * (_WIDER_FONT - 0.97) + 0.3:.1f}em\relax"


def _escape(text: str) -> str:
    return Prose(text).latex()


def _italic_symbols(text: str) -> str:
    return with_symbols(text).latex()


def _header(column: GridColumn, lines: list[str], wrapped: bool) -> str:
    if wrapped:
        return rf"\parbox[b]{{\hsize}}{{\raggedright {_italic_symbols(column.header)}\strut}}"
    if len(lines) == 1:
        return _italic_symbols(lines[0])
    side, stacked = "r" if column.numeric else "l", r"\\".join(map(_italic_symbols, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _cells(column: GridColumn, wrapped: bool) -> list[str]:
    if wrapped:
        return [rf"\raggedright\hangindent={_INDENT}em {_escape(cell)}" for cell in column.cells]
    gaps = [rf"\hspace*{{{gap:.2f}em}}" if gap > 0.01 else "" for gap in column.padding(width)]
    return [_escape(cell) + gap for cell, gap in zip(column.typeset(), gaps, strict=True)]
