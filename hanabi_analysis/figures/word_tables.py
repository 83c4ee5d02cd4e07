"""A table as a Word document."""

import io
import re
from typing import Any

from hanabi_analysis.figures.typesetting import Grid, width, with_symbols
from hanabi_analysis.wording import Prose

_WORD_LINE, _LONGEST = 432, 18  # points across a Word page, and em of a column before it wraps
_WORD_RULES = (
    '<w:tcBorders {}><w:top w:val="{}" w:sz="6"/><w:bottom w:val="single" w:sz="6"/></w:tcBorders>'
)
_NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")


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
    sizes = [1.5 + min(max(c.widest(), width(c.header)), _LONGEST) for c in grid.columns]
    for word_column, size in zip(table.columns, sizes, strict=True):
        word_column.width = docx.shared.Pt(size * min(15, _WORD_LINE / sum(sizes)))
    rows = [[with_symbols(c.header), *map(Prose, c.typeset())] for c in grid.columns]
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
    write(document.add_paragraph(), with_symbols(grid.note))
    document.save(file := io.BytesIO())
    return file.getvalue()
