"""Tables as LaTeX that needs only booktabs."""

from collections.abc import Sequence

_ESCAPES = str.maketrans(
    {
        **{char: "\\" + char for char in "&%$#_{}"},
        # After the \\ that ends a row, these would be read as its options.
        **{char: f"{{{char}}}" for char in "[]*"},
        **{char: f"${char}$" for char in "<>|"},
        **dict.fromkeys(map(chr, range(32)), " "),
        "\\": r"$\backslash$",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        '"': r"\texttt{\char34}",
        "`": r"\`{}",
    }
)
_LONG = 28  # characters from which a column of text wraps
_LINE = 118  # characters across a two-column page, in \footnotesize


def escape(text: str) -> str:
    """Text that prints as itself. Scripts other than Latin need XeLaTeX or LuaLaTeX."""
    return text.translate(_ESCAPES).replace("--", "-{}-")


def tabular(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    numeric: Sequence[bool],
    notes: Sequence[str],
) -> str:
    """A ``tabular`` with notes below it. Long text wraps, in what the other columns leave free."""
    sizes = [list(map(len, column)) for column in zip(header, *rows, strict=True)]
    lengths = list(map(max, sizes))
    long = sum(length for length in lengths if length >= _LONG)
    free = max(0.3, 1 - sum(3 + (length < _LONG) * length for length in lengths) / _LINE)
    # Width goes by all the text of a column, so that one long cell does not squeeze the others.
    amounts = [sum(size) if max(size) >= _LONG else 0 for size in sizes]

    def cell(text: str, amount: int, number: bool) -> str:
        if amount and long > free * _LINE:
            width = free * (amount / sum(amounts) + 1 / sum(map(bool, amounts))) / 2
            return rf"\parbox[t]{{{width:.2f}\linewidth}}{{\raggedright {escape(text)}\strut}}"
        return "$-$" + escape(text[1:]) if number and text.startswith("-") else escape(text)

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(cell, cells, amounts, numeric)) + r" \\"

    columns = "".join("r" if number else "l" for number in numeric)
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        line(header),
        r"\midrule",
        *map(line, rows),
        r"\bottomrule",
        *(rf"\multicolumn{{{len(header)}}}{{l}}{{\footnotesize {escape(n)}}} \\" for n in notes),
        r"\end{tabular}",
    ]
    if not long and sum(lengths) + 3 * len(lengths) > _LINE:  # nothing can wrap: close the gaps
        lines = [r"{\setlength{\tabcolsep}{3pt}%", *lines[:-1], lines[-1] + "}"]
    return "\n".join(lines) + "\n"
