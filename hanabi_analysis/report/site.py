"""The report: a small linked site that opens offline."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from nbconvert import HTMLExporter
from nbformat import NotebookNode

from hanabi_analysis._files import own_files, write_folder
from hanabi_analysis._progress import progress
from hanabi_analysis._simulated import EVERYWHERE
from hanabi_analysis.formats.tables import to_csv
from hanabi_analysis.report import notebooks
from hanabi_analysis.study.download import CREDIT
from hanabi_analysis.study.export import table_names
from hanabi_analysis.study.schema import TABLES
from hanabi_analysis.study.study import Study

_HERE = Path(__file__).parent
_NOTEBOOK_LINK = re.compile(r"\]\((\d\d_\w+)\.ipynb")


class Page(NamedTuple):
    """A notebook that has run."""

    name: str
    title: str
    question: str
    body: str
    figures: list[str]
    tables: list[str]


def build(study: Study, data: Path, out: Path, paths: Sequence[Path]) -> Path:
    """Run the notebooks at ``paths``, and write the site to ``out`` once all have succeeded.

    ``data`` is where the notebooks find ``study``. Returns the index page.
    """
    variables = {"HANABI_DATA": str(data.absolute()), EVERYWHERE: str(int(study.simulated))}
    own_files(out, "report")  # refuse a wrong folder now, not after the wait
    study._checked_for_consent(public=False)
    lenient = not (study.edition and study._has_moves)  # the public logs support every section
    cells = [cell for path in paths for cell in notebooks.read(path).cells]
    pages, files = [], dict[str, bytes]()
    with progress("Report", sum(cell.cell_type == "code" for cell in cells), "cell") as bar:
        for path in paths:
            bar.set_description(path.stem)
            with tempfile.TemporaryDirectory() as scratch:
                notebook = notebooks.run(path, Path(scratch), variables, bar.update, lenient)
                saved = {
                    file.relative_to(scratch).as_posix(): file.read_bytes()
                    for file in sorted(Path(scratch).glob("*/*"))
                }
            files |= saved
            pages.append(_page(path.stem, notebook, list(saved)))

    template = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE), autoescape=True
    ).get_template("page.html")
    tables = {name: TABLES[name] for name in table_names(study)}
    shared = {"pages": pages, "study": study, "credit": CREDIT if study.edition else None}
    files["index.html"] = template.render(page=None, tables=tables, **shared).encode()
    files |= {f"data/{name}.csv": to_csv(getattr(study, name)) for name in tables}
    files["style.css"] = (_HERE / "style.css").read_bytes()
    for page in pages:
        files[f"{page.name}.html"] = template.render(page=page, **shared).encode()
    write_folder(out, files, {"format": "report"})
    return out / "index.html"


def _page(name: str, notebook: NotebookNode, saved: list[str]) -> Page:
    """A notebook opens with a heading and then its question."""
    heading, question, *_ = f"{notebook.cells[0].source}\n\n".split("\n\n")
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _NOTEBOOK_LINK.sub(r"](\1.html", cell.source)
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    for output in (o for cell in notebook.cells for o in cell.get("outputs", [])):
        if "image/png" in output.get("data", {}):
            output.metadata.alt = "A figure, described in the text around it"
    body, _ = exporter.from_notebook_node(notebook)
    figures, tables = (
        [file.removesuffix(suffix) for file in saved if file.endswith(suffix)]
        for suffix in (".pdf", ".tex")
    )
    return Page(name, heading.lstrip("# "), question.strip("* \n"), body, figures, tables)
