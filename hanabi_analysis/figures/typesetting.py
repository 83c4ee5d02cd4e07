"""A table's cells as plain text, HTML, a Word table, and LaTeX that needs only booktabs."""

import html
import io
import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from hanabi_analysis.wording import MATH_SIGNS, SYMBOL, Prose

_MINUS = re.compile(r"(?<![\w.])-(?=[\d∞])")
_FIGURE_SPACE = "\N{FIGURE SPACE}"  # as wide as a digit
# In em, rounded up from Times as IEEE sets it. Digits and other small letters take 0.5.
_WIDTHS = {
    char: width
    for width, chars in {
        0.25: ",.",
        0.28: "/:;ijlt",
        0.35: " !'()-I[]fr",
        0.39: "Js",
        0.45: "?acez",
        0.62: "EFLPSTZ",
        0.73: "ABCDGHKNOQRUVXYw",
        0.78: "&m" + "".join(MATH_SIGNS),
        1.0: "%@MW\N{EM SPACE}",
    }.items()
    for char in chars
}
# Widths are in em of ``\footnotesize``, which is 8 points in an IEEE paper.
_COLUMN, _PAGE = 31.0, 63.0  # a little under 3.5 and 7.16 inches
_WIDER_FONT = 1.1  # Computer Modern against Times
_EM_AN_INCH = 72 / 9 / _WIDER_FONT  # in a one-column paper, whose tables have 9 points
_TIGHT, _USUAL, _LOOSE = 0.6, 1.5, 5.0  # gaps between columns
_NOTE = 24.0  # a table spreads towards this width, rather than squeeze a long note
_INDENT = 0.8  # of a cell's later lines
_MOST_LINES = 3  # in the average row, before a table takes the page rather than wrap
_TALLEST, _TALLEST_IN_ONE_COLUMN = 60, 36  # lines of rows in a float, beside its caption and note
_SYMBOL = re.compile(r"“.*?”|(?<![\w'])(df|[Fgnprt])(?![\w'])")  # a user's words are in quotes
_WORD_LINE, _LONGEST = 432, 18  # points across a Word page, and em of a column before it wraps
_WORD_RULES = (
    '<w:tcBorders {}><w:top w:val="{}" w:sz="6"/><w:bottom w:val="single" w:sz="6"/></w:tcBorders>'
)
_NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class GridColumn:
    """A header and its cells. Numbers are set flush right, and never wrap."""

    header: str
    cells: list[str]
    numeric: bool = False

    def typeset(self) -> list[str]:
        """The cells, with true minus signs."""
        return [_MINUS.sub("\N{MINUS SIGN}", c) if self.numeric else c for c in self.cells]

    def padding(self, measure: Callable[[str], float] = len) -> list[float]:
        """The room to leave after each cell, so that the intervals start in one line."""
        tails = [measure("".join(cell.partition(" [")[1:])) for cell in self.typeset()]
        longest = max(tails, default=0)
        return [longest - tail if self.numeric else 0 for tail in tails]


@dataclass(frozen=True)
class Grid:
    """Columns, the ``headings`` that stand above some rows, and what is said around them."""

    columns: list[GridColumn]
    headings: dict[int, str] = field(default_factory=dict)
    note: str = ""
    caption: str | None = None

    def text(self) -> str:
        """For a terminal."""
        columns = []
        for column in self.columns:
            padded = zip(column.cells, column.padding(), strict=True)
            cells = [column.header, *(cell + " " * int(gap) for cell, gap in padded)]
            justify, width = str.rjust if column.numeric else str.ljust, max(map(len, cells))
            columns.append([justify(cell, width) for cell in cells])
        header, *rows = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)] or [""]
        lines = [self.caption, header] if self.caption else [header]
        for i, row in enumerate(rows):
            lines += [self.headings[i], row] if i in self.headings else [row]
        return "\n".join([*lines, self.note] if self.note else lines)

    def html(self) -> str:
        """For a notebook."""
        header = "".join(_cell("th", column.header, column) for column in self.columns)
        columns = []
        for column in self.columns:
            padded = zip(column.typeset(), column.padding(), strict=True)
            columns.append([_cell("td", c + _FIGURE_SPACE * int(gap), column) for c, gap in padded])
        body = ""
        for i, cells in enumerate(zip(*columns, strict=True)):
            if i in self.headings:
                span = f'colspan="{len(cells)}" style="text-align:left;font-weight:normal"'
                body += f"<tr><th {span}><i>{html.escape(self.headings[i])}</i></th></tr>\n"
            body += f"<tr>{''.join(cells)}</tr>\n"
        caption = note = ""
        if self.caption:
            place = "caption-side:top;text-align:left"
            caption = f'<caption style="{place}">{html.escape(self.caption)}</caption>'
        # The classes keep MathJax away from dollar signs.
        ignore = 'class="tex2jax_ignore mathjax_ignore"'
        if self.note:
            note = f"<p {ignore}><small>{html.escape(self.note)}</small></p>"
        return (
            f'<table {ignore} style="font-variant-numeric:tabular-nums">{caption}'
            f"<thead><tr>{header}</tr></thead><tbody>\n{body}</tbody></table>{note}"
        )


class _Wrapping(NamedTuple):
    headers: list[list[str]]  # the lines of each
    widths: list[float]
    wrapped: list[bool]
    gap: float
    least: list[float]  # the width of each column's longest word

    @property
    def total(self) -> float:
        return round(sum(self.widths) + self.gap * (len(self.widths) - 1), 6)


def width(text: str) -> float:
    """About how many em ``text`` takes."""
    return sum(_WIDTHS.get(c, 1 if unicodedata.east_asian_width(c) == "W" else 0.5) for c in text)


def longest_word(text: str) -> float:
    """The width of the widest piece of ``text`` that LaTeX will not break."""
    return max(map(width, re.split(r" |(?<=[-_])", text)))


def to_latex(grid: Grid, label: str, inches: float | None = None) -> str:
    """A ``tabular`` with its note. With a caption it is a float, as wide as it needs to be.

    A float that is taller than a page is continued in further ones, under the same number.
    ``inches`` is the width of the text, if the paper has one column.
    """
    grid = grid if grid.columns else replace(grid, columns=[GridColumn("", [])])
    layout = _fit(grid, _COLUMN if inches is None else inches * _EM_AN_INCH)
    wide = inches is None and (layout.total > _COLUMN or _crowded(grid, layout))
    layout = _fit(grid, _PAGE) if wide else layout
    if grid.caption is None:
        lines = _tabular(grid, layout, range(len(grid.columns[0].cells)))
        lines[0] += " % wider than a column: put it in table*" * wide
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


def to_word(grid: Grid) -> bytes:
    """A Word document of the table, ruled as in print, between its caption and its note."""
    import docx  # only this needs it
    from docx.oxml import ns, parse_xml

    def write(paragraph: Any, text: Prose, italic: bool = False) -> None:
        for piece, is_symbol in text.pieces():
            paragraph.add_run(_NOT_XML.sub(" ", piece)).italic = italic or is_symbol

    document = docx.Document()
    normal = document.styles["Normal"]
    normal.font.name, normal.font.size = "Times New Roman", docx.shared.Pt(10)
    normal.paragraph_format.space_before = normal.paragraph_format.space_after = docx.shared.Pt(2)
    if grid.caption:
        write(document.add_paragraph(), Prose(grid.caption))
    table = document.add_table(0, len(grid.columns))
    sizes = [1.5 + min(max(_widest(c), width(c.header)), _LONGEST) for c in grid.columns]
    for own, size in zip(table.columns, sizes, strict=True):
        own.width = docx.shared.Pt(size * min(15, _WORD_LINE / sum(sizes)))
    rows = [[_with_symbols(c.header), *map(Prose, c.typeset())] for c in grid.columns]
    for i, texts in enumerate(zip(*rows, strict=True), -1):
        if i in grid.headings:
            cells = table.add_row().cells
            write(cells[0].merge(cells[-1]).paragraphs[0], Prose(grid.headings[i]), italic=True)
        for cell, text, column in zip(table.add_row().cells, texts, grid.columns, strict=True):
            if i in (-1, len(column.cells) - 1):
                rules = _WORD_RULES.format(ns.nsdecls("w"), "single" if i < 0 else "nil")
                cell._tc.get_or_add_tcPr().append(parse_xml(rules))
            cell.paragraphs[0].alignment = 2 if column.numeric else 0  # right, or left
            write(cell.paragraphs[0], text)
    write(document.add_paragraph(), _with_symbols(grid.note))
    document.save(file := io.BytesIO())
    return file.getvalue()


def _cell(tag: str, text: str, column: GridColumn) -> str:
    side = "right" if column.numeric else "left"
    wrap = ";white-space:nowrap" if column.numeric and tag == "td" else ""
    return f'<{tag} style="text-align:{side}{wrap}">{html.escape(text)}</{tag}>'


def _fit(grid: Grid, limit: float) -> _Wrapping:
    """To come within ``limit``, close the gaps, then break the headers, then wrap the text."""
    gaps = max(len(grid.columns) - 1, 1)
    for broken in (False, True):
        headers = [_lines(column) if broken else [column.header] for column in grid.columns]
        widths = [
            max(_widest(column), *map(width, lines))
            for column, lines in zip(grid.columns, headers, strict=True)
        ]
        if (room := (limit - sum(widths)) / gaps) >= _TIGHT:
            wanted = (min(width(grid.note), _NOTE) - sum(widths)) / gaps
            gap = min(max(wanted, _USUAL), _LOOSE, room)
            return _Wrapping(headers, widths, [False] * len(widths), gap, widths)
    least = [
        full if column.numeric else max(map(longest_word, [column.header, *column.cells])) + _INDENT
        for column, full in zip(grid.columns, widths, strict=True)
    ]
    least = list(map(min, least, widths))
    gap = 1.0 if sum(least) + 4 * gaps < limit else _TIGHT
    shared = _share(limit - gap * gaps, least, widths, grid.columns)
    wrapped = [room < full for room, full in zip(shared, widths, strict=True)]
    return _Wrapping(headers, shared, wrapped, gap, least)


def _share(
    room: float, least: list[float], most: list[float], columns: list[GridColumn]
) -> list[float]:
    """Widths within ``room``, each step going to the column with most text for its width."""
    widths, amounts = list(least), [sum(map(width, column.cells)) for column in columns]
    for _ in range(int(10 * (room - sum(least)))):
        if wanting := [i for i, full in enumerate(most) if widths[i] < full]:
            widths[max(wanting, key=lambda i: amounts[i] / widths[i] ** 2)] += 0.1
    return widths


def _heights(grid: Grid, layout: _Wrapping) -> list[float]:
    """About how many lines each row takes, with its heading."""
    heights = [
        [math.ceil(1.1 * width(cell) / room) if wraps else 1 for cell in column.cells]
        for column, room, wraps in zip(grid.columns, layout.widths, layout.wrapped, strict=True)
    ]
    rows = enumerate(zip(*heights, strict=True))
    return [max(1, *row) + 1.6 * (i in grid.headings) for i, row in rows]


def _crowded(grid: Grid, layout: _Wrapping) -> bool:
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


def _widest(column: GridColumn) -> float:
    cells = zip(column.typeset(), column.padding(width), strict=True)
    return max((width(cell) + gap for cell, gap in cells), default=0)


def _lines(column: GridColumn) -> list[str]:
    """A header in lines no wider than its cells, as far as its words allow."""
    words = re.findall(r"\[.*?\]|\S+", column.header) or [""]
    room = max(_widest(column), width(column.header) / _MOST_LINES, *map(width, words))
    lines = words[:1]
    for word in words[1:]:
        joined = f"{lines[-1]} {word}"
        lines[-1:] = [joined] if width(joined) <= room else [lines[-1], word]
    return lines


def _tabular(grid: Grid, layout: _Wrapping, rows: range) -> list[str]:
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
            lines += [r"\addlinespace"] * (i > rows.start)
            lines.append(across(rf"\textit{{{_escape(above[-1])}}}"))
        lines.append(" & ".join(cells[i]) + end)
    lines.append(r"\bottomrule")
    if grid.note:
        note = _italic_symbols(grid.note)
        lines += [r"\addlinespace[2pt]", across(note, r"\footnotesize")]
    return [*lines, r"\end{tabular}"]


def _specs(grid: Grid, layout: _Wrapping) -> tuple[list[str], str]:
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


def _with_symbols(text: str) -> Prose:
    return Prose(_SYMBOL.sub(lambda found: SYMBOL + found[1] if found[1] else found[0], text))


def _italic_symbols(text: str) -> str:
    return _with_symbols(text).latex()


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
