"""The site's pages: notebooks that have run, the manual, and the links between them."""

import html
import posixpath
import re
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook, new_output

from hanabi_analysis.files import bundled
from hanabi_analysis.report.notebooks import has_tag

_SUFFIXES = {
    "figures": ("pdf", "svg", "png"),
    "tables": ("csv", "tex"),
    "sentences": ("tex", "html"),
}
_PIXELS_AN_INCH = 135  # on screen; it makes a figure's 7-point type about as large as a caption's
_WIDE = 5  # inches, from which a figure cannot be shrunk to fit a phone
# Python puts the path of the kernel's scratch file before a warning, and a line of code after it.
_OUR_WARNING = re.compile(r"(?m)^.*: HanabiAnalysisWarning: (.*)(?:\n  .*)?")
_ON_LOADING = "Warning: Some files or answers were not used. `hanabi-analysis check` names them.\n"
_ABSENT = '<p class="absent">'
_EXPLORATORY = (
    "{.notice}\nExploratory: these results can suggest what to test, and confirm nothing."
)
_NO_CAPTION = "A figure, described in the text around it"
_SENTENCES = re.compile(r"(?:\S+(?: \S+)+(?<=\.)\n)+")  # printed prose, and no columns
_ABOUT_2017 = "<!-- 2017 -->\n"
_BLOCK = re.compile(r"(?ms)(?:^```.*?^```\n|^[^\n]+\n)+")  # a fence may hold blank lines
_CODE = r"(?ms:^```.*?^```)|`[^`\n]+`"
_LINK = re.compile(_CODE + r"|(?<!!)\[([^\[\]]+)\]\((?!\w+:)([^)#\s]*)(#[^)\s]*)?\)")


class Page(NamedTuple):
    """A notebook opens with its title and its question. The cell tagged ``finding`` answers it."""

    name: str
    title: str
    question: str
    finding: str  # Markdown
    leads: bool  # whether the finding opens the index
    saved: dict[str, str]  # the caption of each file, such as figures/scores
    figures: dict[str, str]  # of those, the figures as HTML
    notebook: NotebookNode  # as far as its first cell that is tagged ``page``
    further: dict[str, NotebookNode]  # by name, the pages that such cells open

    def files(self, folder: str) -> list[str]:
        """Those that it saved in one folder, such as ``figures``."""
        return [file for file in self.saved if file.startswith(f"{folder}/")]


def page(name: str, notebook: NotebookNode, is_2017: bool) -> Page:
    """Lay out a notebook that has run. Only ``is_2017`` keeps the cells that read those results."""
    heading, question, *_ = f"{notebook.cells[0].source}\n\n".split("\n\n")
    saved = dict(item for cell in notebook.cells for item in cell.metadata.get("saved", {}).items())
    cells = [cell for cell in notebook.cells if is_2017 or not has_tag(cell, "2017")]
    finding = "\n\n".join(_as_markdown(cell) for cell in cells if has_tag(cell, "finding"))
    leads = any(has_tag(cell, "lead") for cell in cells)
    captions = {file: saved[file]["caption"] for file in saved}
    figures = {file: _figure(file, **saved[file]) for file in saved if file.startswith("figures/")}
    # The first code loads the study. Its warning quotes files' names and answers, which may be
    # people's names, and the command has shown it already.
    for output in next((cell.outputs for cell in notebook.cells if cell.cell_type == "code"), ()):
        if output.get("name") == "stderr" and "HanabiAnalysisWarning" in output.text:
            output.text = _ON_LOADING
    for cell in cells:
        if cell.cell_type == "code":
            cell.outputs = _outputs(cell, figures)
            if has_tag(cell, "folded"):
                cell.outputs = _folded(cell)
            cell.metadata = {"tags": ["hide-input"]}
    laid_out = {
        page_name: new_notebook(cells=_folded_together(page_cells), metadata=notebook.metadata)
        for page_name, page_cells in _split(name, _without_absent(cells)).items()
    }
    title, question = heading.lstrip("# "), question.strip("* \n")
    return Page(
        name, title, question, finding, leads, captions, figures, laid_out.pop(name), laid_out
    )


def _without_absent(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Leave out a part that the study has nothing for, with the text that introduces it."""
    kept: list[NotebookNode] = []
    for cell in cells:
        shown = [output.get("data", {}).get("text/html", "") for output in cell.get("outputs", ())]
        if shown and all(text.startswith(_ABSENT) for text in shown):
            kept.pop()
        else:
            kept.append(cell)
    return kept


def _split(name: str, cells: list[NotebookNode]) -> dict[str, list[NotebookNode]]:
    """The cells of each page. The first ends with links to the others that show anything."""
    starts = [place for place, cell in enumerate(cells) if has_tag(cell, "page")]
    main, further = cells[: [*starts, len(cells)][0]], {}
    for start, end in pairwise([*starts, len(cells)]):
        first, *rest = cells[start:end]
        heading, _, text = first.source.removeprefix("## ").partition("\n")
        first.source = f"## {heading}\n\n{_EXPLORATORY}\n{text}"
        for cell in (cell for cell in (first, *rest) if cell.cell_type == "markdown"):
            cell.source = re.sub("(?m)^##", "#", cell.source)
        if rest:
            further[f"{name}_{heading.split()[0].lower()}"] = [first, *rest]
    if further:
        links = "\n".join(further)
        main.append(new_markdown_cell(f"```{{toctree}}\n:maxdepth: 1\n{links}\n```"))
    return {name: main, **further}


def downloads(file: str) -> str:
    """Links to each format of a figure, a table, or a part's sentences."""
    suffixes = _SUFFIXES[file.partition("/")[0]]
    return " ".join(f'<a href="{quote(file)}.{each}">{each.upper()}</a>' for each in suffixes)


def manual_pages(with_2017: bool) -> dict[str, str]:
    """Each page's text by its path in the project, in the order of the README's table of them."""
    readme = bundled("README.md").read_text(encoding="utf-8")
    listed = re.findall(r"(?m)^\| \[.*?\]\(docs/([\w-]+\.md)\)", readme)
    files = [*(bundled("docs") / name for name in listed), *sorted(bundled("docs").glob("*.md"))]
    texts = {f"docs/{file.name}": file.read_text(encoding="utf-8") for file in files}
    if with_2017:  # the README is about those results from its first line
        return {"README.md": "# Getting started\n" + readme.partition("\n")[2], **texts}
    return {name: kept for name, text in texts.items() if (kept := without_2017(text))}


def without_2017(text: str) -> str:
    """Leave out each paragraph, or heading with its section, under a line ``<!-- 2017 -->``."""
    kept, passing = [], 0  # the level of the section that is being passed over
    for block in _BLOCK.findall(f"{text}\n"):
        marked, rest = block.startswith(_ABOUT_2017), block.removeprefix(_ABOUT_2017)
        level = len(rest) - len(rest.lstrip("#"))
        if level and (level <= passing or not passing):
            passing = level if marked else 0
        if not (marked or passing):
            kept.append(block)
    return "\n".join(kept)


def relink(text: str, path: str, present: Collection[str]) -> str:
    """Point the links of a text from the project's file ``path`` at the site's pages.

    Notebooks are at the top of the site. A link to a file that is not ``present`` becomes text.
    """

    def link(found: re.Match[str]) -> str:
        words, file, anchor = found.groups("")
        if not words:  # it is code
            return found[0]
        target = posixpath.normpath(posixpath.join(path, "..", file) if file else path)
        target = target.removeprefix("notebooks/")
        return f"[{words}](/{target}{anchor})" if target in present else words

    return _LINK.sub(link, text)


def _folded_together(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Code that shows nothing joins the code after it, under one "Show the code"."""
    kept = cells[:1]
    for cell in cells[1:]:
        if kept[-1].get("outputs") == [] and has_tag(cell, "hide-input"):
            cell.source = f"{kept.pop().source}\n\n{cell.source}"
        kept.append(cell)
    return kept


def _folded(cell: NotebookNode) -> list[NotebookNode]:
    """The results behind their first caption, and then whatever is not HTML, such as a warning."""
    shown = [output.get("data", {}).get("text/html", "") for output in cell.outputs]
    captions = [exhibit["caption"] for exhibit in cell.metadata.get("saved", {}).values()]
    title = _first_sentence(captions[0]) if any(captions[:1]) else "The results"
    summary = f"<summary>{html.escape(title)}</summary>"
    folded = _html(f'<details class="results">{summary}{"".join(shown)}</details>')
    return [folded, *(output for output, text in zip(cell.outputs, shown, strict=True) if not text)]


def _first_sentence(caption: str) -> str:
    return re.split(r"(?<=\.)\s(?=[A-Z])", caption)[0]


def _as_markdown(cell: NotebookNode) -> str:
    """A cell's text, or what its code shows. That may hold a user's words, so it becomes HTML."""
    if cell.cell_type != "code":
        return str(cell.source)
    shown = []
    for output in cell.outputs:
        if output.get("name") != "stderr" and "shows" not in output.get("metadata", ()):
            data = output.get("data") or {"text/plain": output.text}
            shown.append(data.get("text/html") or f"<p>{html.escape(data['text/plain'])}</p>")
    line = " ".join("".join(shown).split()).replace("](", "]&#40;")  # nor is any of it a link
    return f"<div>{line}</div>" if shown else ""


def _outputs(cell: NotebookNode, figures: dict[str, str]) -> list[NotebookNode]:
    """The cell's outputs, with each saved figure and table as an exhibit.

    Jupyter shows a figure when its cell ends. Here it stands before the tables saved after it.
    """
    saved = list(cell.metadata.get("saved", ()))
    named = {output.get("metadata", {}).get("shows") for output in cell.outputs}
    waiting = [file for file in saved if file in figures]
    outputs = []
    for output in cell.outputs:
        data, about = output.get("data", {}), output.get("metadata", {})
        file = about.get("shows")
        if "image/svg+xml" in data:  # a position draws itself, and does not say if it was saved
            file = next((each for each in waiting if each not in named), None)
        while waiting and file in saved and saved.index(waiting[0]) <= saved.index(file):
            outputs.append(_html(figures[waiting.pop(0)]))
        if file in figures:
            continue
        if data.get("text/html", "").startswith("<table"):
            output = _html(_exhibit(_caption(about.get("caption")) + data["text/html"], file))
        elif output.get("name") == "stderr":
            output.text = _OUR_WARNING.sub(r"Warning: \1", output.text)
        elif _SENTENCES.fullmatch(output.get("text", "")):
            output = _html(
                "".join(f"<p>{line}</p>" for line in html.escape(output.text).splitlines())
            )
        elif images := [kind for kind in data if kind.startswith("image/")]:
            output = _unsaved_image(images[0], data)
        outputs.append(output)
    unseen = [file for file in saved if file not in named and file not in figures]
    unseen = [_exhibit(_caption(cell.metadata.saved[file]["caption"]), file) for file in unseen]
    return outputs + [_html(text) for text in (*map(figures.__getitem__, waiting), *unseen)]


def _figure(file: str, caption: str, size: list[float]) -> str:
    """The saved figure, over its caption. That begins with the alt text."""
    width, height = (int(inches * _PIXELS_AN_INCH + 0.5) for inches in size)
    alt = html.escape(_first_sentence(caption)) or _NO_CAPTION
    image = f'<img src="{quote(file)}.svg" alt="{alt}" width="{width}" height="{height}">'
    shape = "wide" if size[0] > _WIDE else "narrow"
    link = f'<a class="{shape}" href="{quote(file)}.png" title="Open at full size">{image}</a>'
    return _exhibit(link + _caption(caption), file)


def _caption(words: str | None) -> str:
    return f"<figcaption>{html.escape(words)}</figcaption>" if words else ""


def _exhibit(body: str, file: str | None) -> str:
    if file:
        body += f'<p class="downloads">Download: {downloads(file)}</p>'
    return f'<figure class="exhibit">{body}</figure>'


def _unsaved_image(kind: str, data: dict[str, str]) -> NotebookNode:
    """Such as a position, whose plain text describes it."""
    content = f",{quote(data[kind])}" if kind.endswith("xml") else f";base64,{data[kind]}"
    alt = html.escape(data.get("text/plain") or _NO_CAPTION)
    return _html(f'<img src="data:{kind}{content}" alt="{alt}">')


def _html(text: str) -> NotebookNode:
    output: NotebookNode = new_output("display_data", {"text/html": text})
    return output
