"""Compiling exported tables."""

import subprocess

import pypdf


def compile_tables(folder, tables):
    """The PDF's text, and pdflatex's log, for tables across a two-column page."""
    body = "\n\n".join(rf"\noindent\input{{{table}}}\clearpage" for table in tables)
    (folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\setlength{\textwidth}{7.16in}"
        r"\setlength{\textheight}{10in}\begin{document}\footnotesize"
        + f"\n{body}\n"
        + r"\end{document}"
    )
    command = [
        "pdflatex",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "-no-shell-escape",
        "paper",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    pages = pypdf.PdfReader(folder / "paper.pdf").pages
    return "\n".join(page.extract_text() for page in pages), done.stdout
