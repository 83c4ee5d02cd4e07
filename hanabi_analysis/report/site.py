"""The report: a book that opens offline, made by Sphinx from the notebooks and the manual."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import jinja2

from hanabi_analysis.api import Study, contents_of, is_own, what_it_is
from hanabi_analysis.eger2017.download import CREDIT
from hanabi_analysis.errors import (
    ArgumentError,
    FileError,
    HanabiAnalysisError,
    HanabiAnalysisWarning,
)
from hanabi_analysis.exporting import check_folder
from hanabi_analysis.files import bundled, locked
from hanabi_analysis.formats.spreadsheet import to_csv
from hanabi_analysis.output import Manifest, write_file, write_folder
from hanabi_analysis.report import notebooks, pages
from hanabi_analysis.report.notebooks import FOR_ANY_STUDY, YOUR_STUDY
from hanabi_analysis.report.pages import Page
from hanabi_analysis.study import gate, redaction
from hanabi_analysis.study.schema import TABLES
from hanabi_analysis.study.tables import table, table_names
from hanabi_analysis.study.unsettled import check_settled

_BOOK = Path(__file__).parent / "book"
_GROUPS = {  # by the notebooks' numbers
    "The 2017 study": ("01", "02", "03", "04", "05"),
    "Building partners": ("06", "09"),
    "Your own study": ("10", "11"),
    "Abalone": ("07", "08"),
}
# Of the files that Sphinx and the notebooks write
_UNUSED = ("*.map", "*.po", "*.mo", ".*", "*webpack-macros.html", "logo_*")
_SCRATCH = "hanabi-analysis-report-"


def build(study: Study, data: Path, out: Path, only: Sequence[Path], scratch: Path) -> Path:
    """Run the notebooks, or ``only`` some, and write the site to ``out`` once all have succeeded.

    ``data`` is where the notebooks find ``study``, and ``scratch`` a folder for them to work in.
    Returns the index page.
    """
    check_settled(contents_of(study).errors)
    check_folder(out, "report", contents_of(study), gate.PUBLIC)  # now, and not after the wait
    paths, tables = _notebooks_for(study, only), _tidy_tables(study)
    variables = {"HANABI_DATA": str(data.absolute()), "TMPDIR": str(scratch)}
    variables["OPENBLAS_NUM_THREADS"] = "1"  # the notebooks run side by side
    laid_out, files = [], dict[str, bytes]()
    for name, notebook in notebooks.run_all(paths, scratch, variables).items():
        laid_out.append(pages.page(name, notebook, not (is_own(study) or study.simulated)))
        files |= _read(scratch / name, "*/*")
    files |= {f"data/{name}.csv": content for name, content in tables.items()}
    files |= _sphinx(_sources(study, laid_out, list(tables)), scratch)
    files["index.html"] = files.pop("index.html")  # last, so that a half-written site has none
    write_folder(out, files, Manifest("report", (), audience=gate.PUBLIC))
    return out / "index.html"


def _notebooks_for(study: Study, only: Sequence[Path]) -> Sequence[Path]:
    if not is_own(study):
        return only or notebooks.shipped()
    for path in only:
        if path.stem not in FOR_ANY_STUDY:
            cause = f"{path.stem} is about the public data of 2017, and this is {what_it_is(study)}"
            raise ArgumentError(f"{cause}. Leave out --only, to get {YOUR_STUDY}")
    return only or notebooks.named([YOUR_STUDY])


def _tidy_tables(study: Study) -> dict[str, bytes]:
    """Those of the public data or the demo, as CSV. A report on any other study has none."""
    if is_own(study):
        return {}
    with warnings.catch_warnings(action="ignore", category=HanabiAnalysisWarning):
        contents = gate.for_export(contents_of(study)).contents
    return {name: to_csv(table(contents, name)) for name in table_names(contents)}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder to work in, locked while it is in use.

    It may hold participants' data, so those that a killed run has left are removed first.
    """
    for other in Path(tempfile.gettempdir()).glob(f"{_SCRATCH}*"):
        with suppress(OSError, FileError):  # it is in use, or another user's
            if any(other.iterdir()):  # an empty one may be about to be locked
                with locked(other, wait=False):
                    shutil.rmtree(other)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH) as name, locked(Path(name)):
        yield Path(name)


def _sources(study: Study, laid_out: list[Page], tables: list[str]) -> dict[str, str]:
    """The files that Sphinx reads, beside those in ``book``."""
    own, contents = is_own(study), contents_of(study)
    docs = pages.manual_pages(with_2017=not own)
    notebooks_by_file = {
        f"{name}.ipynb": notebook
        for page in laid_out
        for name, notebook in ({page.name: page.notebook} | page.further).items()
    }
    if own:  # only the pages that its results refer to
        citing = [cell.source for each in notebooks_by_file.values() for cell in each.cells]
        docs = {name: text for name, text in docs.items() if name in "".join(citing)}
    relink = partial(pages.relink, present={*docs, *notebooks_by_file})
    texts = {name: relink(text, name) for name, text in docs.items()}
    for file, notebook in notebooks_by_file.items():
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = relink(cell.source, f"notebooks/{file}")
        texts[file] = json.dumps(notebook)
    findings = {p.name: relink(p.finding, f"notebooks/{p.name}.ipynb") for p in laid_out}
    values = {
        "study": study,
        "own": own,
        "groups": _groups(laid_out, study),
        "findings": findings,
        "manual": list(docs),
        "tables": {name: TABLES[name].row for name in tables},
        "title": redaction.shown_title(contents),
        "downloads": pages.downloads,
        "as_text": _as_text,
    }
    for name in ("index.md", "files.md"):
        template = (_BOOK / f"{name}.jinja").read_text(encoding="utf-8")
        texts[name] = jinja2.Template(template, trim_blocks=True).render(values)
    context = {"own": own, "simulated": study.simulated, "credit": CREDIT if study.edition else ""}
    texts["context.json"] = json.dumps(context)
    searched_first = {page.name: f"{page.question} {page.finding}" for page in laid_out}
    texts["_static/findings.js"] = f"const FINDINGS = {json.dumps(searched_first)};"
    return texts


def _as_text(text: str) -> str:
    """One line that means nothing to Markdown or HTML."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda sign: f"&#{ord(sign[0])};", " ".join(text.split()))


def _groups(laid_out: list[Page], study: Study) -> dict[str, list[Page]]:
    """The pages under their headings. A study of one's own comes first."""
    headings = {number: heading for heading, numbers in _GROUPS.items() for number in numbers}
    groups: dict[str, list[Page]] = {heading: [] for heading in _GROUPS}
    for page in laid_out:
        groups.setdefault(headings.get(page.name[:2], "Other notebooks"), []).append(page)
    if is_own(study):
        groups = {"Your study": groups.pop("Your own study")} | groups
    elif study.simulated:
        groups = {"The 2017 analyses, on simulated data": groups.pop("The 2017 study")} | groups
    return {heading: members for heading, members in groups.items() if members}


def _sphinx(texts: dict[str, str], scratch: Path) -> dict[str, bytes]:
    """Build the site in a process of its own, since Sphinx changes much global state."""
    source, built = scratch / "book", scratch / "html"
    shutil.copytree(_BOOK, source, copy_function=shutil.copyfile)
    images = {source / "docs" / png.name: png.read_bytes() for png in bundled("docs").glob("*.png")}
    pages_and_images = {source / name: text.encode() for name, text in texts.items()} | images
    for path, content in pages_and_images.items():
        write_file(path, content)
    command = [sys.executable, "-m", "sphinx", "-q", "-d", scratch / "doctrees", source, built]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise HanabiAnalysisError(f"Sphinx could not build the site:\n{done.stderr.strip()}")
    return _read(built, "**/*")


def _read(folder: Path, pattern: str) -> dict[str, bytes]:
    files = [file for file in sorted(folder.glob(pattern)) if file.is_file()]
    used = [file for file in files if not any(map(file.match, _UNUSED))]
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in used}
