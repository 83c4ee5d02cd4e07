"""A table's cells, their widths in print, and their form as plain text and HTML."""

import html
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field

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
_SYMBOL = re.compile(r"“.*?”|(?<![\w'])(df|[Fgnprt])(?![\w'])")  # a user's words are in quotes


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

    def widest(self) -> float:
        """The width of the widest cell, in em."""
        cells = zip(self.typeset(), self.padding(width), strict=True)
        return max((width(cell) + gap for cell, gap in cells), default=0)


@dataclass(frozen=True)
class Grid:
    """Columns, the ``headings`` that stand above some rows, a note and a caption."""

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


def width(text: str) -> float:
    """About how many em ``text`` takes."""
    return sum(_WIDTHS.get(c, 1 if unicodedata.east_asian_width(c) == "W" else 0.5) for c in text)


def _cell(tag: str, text: str, column: GridColumn) -> str:
    side = "right" if column.numeric else "left"
    wrap = ";white-space:nowrap" if column.numeric and tag == "td" else ""
    return f'<{tag} style="text-align:{side}{wrap}">{html.escape(text)}</{tag}>'


def with_symbols(text: str) -> Prose:
    """The text with its statistical symbols, such as p and df, marked for italics."""
    return Prose(_SYMBOL.sub(lambda match: SYMBOL + match[1] if match[1] else match[0], text))
