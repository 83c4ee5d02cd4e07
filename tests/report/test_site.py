import asyncio
import re
from urllib.parse import unquote

import nbformat
import pandas as pd
import pypdf
import pytest

from hanabi_analysis.cli import main
from hanabi_analysis.report import notebooks
from hanabi_analysis.report import site as report
from tests.latex import compile_tables
from tests.logs import game_log, write_study

pytestmark = pytest.mark.xdist_group("site")  # so that the report is built once


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The report as it comes out offline, with no data. nbval covers the public data."""
    out = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HANABI_DATA", raising=False)
        patch.setenv("HANABI_CACHE", str(tmp_path_factory.mktemp("cache")))
        assert main(["report", "--out", str(out)]) == 0
    return out


def test_everything_from_the_demo_says_that_it_is_simulated(site):
    for page in site.glob("*.html"):
        assert '<body>\n<p class="notice" role="note"><b>Simulated data.' in page.read_text()
    for figure in site.glob("figures/*.pdf"):
        assert "Simulated data" in pypdf.PdfReader(figure).pages[0].extract_text(), figure
    for table in site.glob("tables/*.tex"):
        assert "Simulated data" in table.read_text(), table
    for table in site.glob("*/*.csv"):
        assert pd.read_csv(table, dtype=str).columns[-1] == "simulated", table
    claims = [pd.read_csv(table) for table in site.glob("tables/claims*.csv")]
    assert claims
    assert pd.concat(claims).verdict.isna().all()


def test_every_link_and_image_works_offline(site):
    pages = {path.name: path.read_text() for path in site.glob("*.html")}
    assert set(pages) == {"index.html", *(f"{path.stem}.html" for path in notebooks.shipped())}
    linked = set()
    for text in pages.values():
        for tag, address in re.findall(r'<(\w+)[^<>]* (?:href|src)="([^"#]+)', text):
            if not address.startswith("data:") and not (
                tag == "a" and address.startswith("https:")
            ):
                linked.add(site / unquote(address))
        # The demo supports every section, and the only warnings are our own, about its fits.
        assert "Not shown" not in text
        for message in re.findall(r"output_stderr[^>]*>\s*<pre>(.*?)</pre>", text, re.S):
            assert re.fullmatch(r"(Warning: .* is singular.*\n)+", message)
    assert linked == {*site.glob("*.html"), site / "style.css", *site.glob("*/*")}
    assert {site / "figures/figure6.pdf", site / "tables/claims_snapshot.tex"} <= linked


def test_the_index_leads_with_findings_only_for_the_public_data(site, study):
    pages = [report._page(path.stem, notebooks.read(path), []) for path in notebooks.shipped()]
    assert all(page.finding for page in pages)
    index = report._render(study, pages, {})["index.html"].decode()
    assert index.index("central result stands") < index.index("The study as tidy tables")
    assert "central result stands" not in (site / "index.html").read_text()


@pytest.mark.needs_latex
def test_every_table_compiles_and_fits_the_page(site, tmp_path):
    text, log = compile_tables(tmp_path, sorted(site.glob("tables/*.tex")))
    assert "0.0295" in text
    assert "Overfull" not in log


def report_of(code, tmp_path, monkeypatch):
    cells = [
        nbformat.v4.new_markdown_cell("# Title\n\n*Why?*"),
        *map(nbformat.v4.new_code_cell, code),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "09_mine.ipynb")
    monkeypatch.setattr(notebooks, "shipped", lambda: [tmp_path / "09_mine.ipynb"])
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path / "data", gamex=game_log(ai="<script>"))
    return main(["report", "--data", "data"])


def test_a_failing_cell_names_its_notebook_and_writes_nothing(tmp_path, monkeypatch, capsys):
    assert report_of(["x = 1", "x / 0"], tmp_path, monkeypatch) == 1
    assert "error: 09_mine.ipynb, code cell 2: ZeroDivisionError" in capsys.readouterr().err
    assert not (tmp_path / "report").exists()


def test_the_report_closes_its_event_loops(tmp_path, monkeypatch):
    loops, new_loop = [], asyncio.new_event_loop
    monkeypatch.setattr(asyncio, "new_event_loop", lambda: loops.append(new_loop()) or loops[-1])
    assert report_of(["1"], tmp_path, monkeypatch) == 0
    assert {loop.is_closed() for loop in loops} == {True}


def test_a_section_that_lacks_data_says_why(tmp_path, monkeypatch):
    code = ["import hanabi_analysis as ha\nha.load_study().require('a snapshot')", "1 / 0"]
    assert report_of(code, tmp_path, monkeypatch) == 0
    assert "Not shown: only the public data has" in (tmp_path / "report/09_mine.html").read_text()


def test_the_notebooks_get_the_data_and_names_stay_text(tmp_path, monkeypatch, capsys):
    assert report_of(["import hanabi_analysis as ha\nha.load_study()"], tmp_path, monkeypatch) == 0
    assert "100%" in capsys.readouterr().err
    for page in ("index.html", "09_mine.html"):
        text = (tmp_path / "report" / page).read_text()
        assert "1 with &lt;script&gt;" in text
        assert "<script>" not in text
