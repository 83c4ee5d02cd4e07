"""The whole report: on the public data, offline with no data, and on a study of one's own."""

import re
from pathlib import Path

import pandas as pd
import pypdf
import pytest

from hanabi_analysis.cli import main
from hanabi_analysis.report import notebooks
from tests import invented
from tests.latex import compile_tables
from tests.report.reading import article, links, menu, read, words

pytestmark = pytest.mark.slow
on_the_demo = pytest.mark.xdist_group("demo site")  # so that it is built once
PAGES = [f"{path.stem}.html" for path in notebooks.shipped()]
NOT_SIMULATED = {  # exact counts, quoted figures and starting positions
    *("abalone_states", "abalone_perft", "abalone_distinct_positions", "abalone_four_games"),
    *("abalone_four_state_counts", "abalone_small_board", "abalone_standard_board"),
    "abalone_four_trees",
    "plan_balance",  # and a plan, which no game went into
}


@pytest.fixture(scope="module")
def demo_site(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo_site")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HANABI_DATA", raising=False)
        patch.setenv("HANABI_CACHE", str(tmp_path_factory.mktemp("cache")))
        assert main(["report", "--out", str(out)]) == 0
    return out


def with_further_pages(site):
    """The notebooks' pages, and those to which 10_your_study puts its exploratory results."""
    return [page.name for page in sorted(site.glob("[0-9]*.html"))]


def says_simulated(page):
    return any(
        "Simulated data." in each.text for each in read(page).select(".bd-header-announcement")
    )


@on_the_demo
def test_everything_from_the_demo_says_that_it_is_simulated(demo_site):
    site = demo_site
    assert all(says_simulated(site / page) for page in ("index.html", "files.html", *PAGES))

    def of_games(pattern):
        files = [file for file in site.glob(pattern) if file.stem not in NOT_SIMULATED]
        assert files, pattern
        return files

    for figure in of_games("figures/*.pdf"):
        assert "Simulated data" in pypdf.PdfReader(figure).pages[0].extract_text(), figure
    for table in of_games("tables/*.tex"):
        assert "Simulated data" in table.read_text(), table
    for table in of_games("*/*.csv"):
        assert pd.read_csv(table, dtype=str).columns[-1] == "simulated", table
    claims = [pd.read_csv(site / f"tables/claims_{name}.csv") for name in ("all_data", "snapshot")]
    assert pd.concat(claims).verdict.isna().all()


@on_the_demo
def test_the_demos_index_and_manual_say_truly_what_is_marked(demo_site):
    marked = {page.name for page in demo_site.rglob("*.html") if says_simulated(page)}
    assert marked - {"search.html"} == {"index.html", "files.html", *with_further_pages(demo_site)}
    assert re.search(RESULTS_OF_2017, words(article(demo_site / "README.html")))
    for name in ("index.html", "docs/report.html"):
        assert "The manual and the reference are not marked" in words(article(demo_site / name))


def check_captions(site):
    """Every download has its caption."""
    pages = [site / name for name in ("index.html", "files.html", *with_further_pages(site))]
    downloads = [each for page in pages for each in article(page).select(".downloads")]
    assert downloads
    for offered in downloads:
        caption = offered.parent.figcaption or offered.find_previous_sibling(string=True)
        assert caption, offered.text
        assert len(caption.text.split()) >= 3, offered.text


def check_whole(site):
    """Every link works offline, every file is linked, and every section is shown."""
    check_captions(site)
    linked, broken = links(site)
    assert broken == []
    folders = ("figures", "tables", "sentences", "data")
    results = {file for name in folders for file in (site / name).iterdir()}
    assert {*results, *(site / page for page in PAGES)} <= linked
    expected = ".* is singular" + "|the data is simulated" * says_simulated(site / "index.html")
    for page in (article(site / name) for name in with_further_pages(site)):
        assert "Not shown" not in words(page)
        for message in page.select(".stderr"):  # our own: about fits, and `power` on the demo
            assert re.fullmatch(rf"(Warning: ({expected}).*\n)+", message.pre.text)


@on_the_demo
def test_the_demos_site_is_whole(demo_site):
    check_whole(demo_site)


def test_the_public_datas_site_is_whole(site):
    check_whole(site)
    assert not any(map(says_simulated, site.glob("*.html")))


@pytest.mark.parametrize("name", PAGES)
def test_every_figure_and_table_has_a_caption_and_downloads(site, name):
    results = article(site / name).select(".cell_output :is(img, table)")
    assert results
    for shown in results:
        exhibit = shown.find_parent(class_="exhibit")
        if shown.name == "table" and not shown.thead:  # a study's summary of itself
            continue
        if shown.get("alt", "").startswith("<Hanabi for P01. To play"):  # a game, and no result
            continue
        assert exhibit, str(shown)[:200]
        assert len(exhibit.figcaption.text.split()) >= 5, exhibit.figcaption.text
        assert exhibit.select(".downloads a"), exhibit.figcaption.text
        assert shown.name == "table" or exhibit.figcaption.text.startswith(shown["alt"])


def test_the_menu_groups_the_pages_and_has_the_manual_and_the_reference(site):
    found = menu(site)
    groups = ["The 2017 study", "Building partners", "Your own study", "Abalone"]
    assert list(found) == [*groups, "Downloads", "Manual", "Reference"]
    assert sorted(page for group in groups for page in found[group]) == with_further_pages(site)
    assert {"README.html", "docs/methods.html"} <= set(found["Manual"])


def test_the_reference_has_every_public_function_and_class(site):
    described = {
        entry["id"].removeprefix("hanabi_analysis.")
        for page in site.glob("reference/*.html")
        for entry in article(page).select("dt[id]")
    }
    public = (Path(__file__).parents[1] / "public_names.txt").read_text()
    names = set(re.findall(r"(?m)^(?!view)([\w.]+)\(", public))
    assert len(names) > 100
    assert {name for name in names if not re.search(r"\.[A-Z]\w+\.", name)} - described == set()
    for page in site.glob("reference/*.html"):  # each example is set as code
        assert not [p.text for p in article(page).select("p") if ">>>" in p.text]


def findings(site):
    """The index's sentences before each link to the evidence, in the index's order."""
    return {
        link["href"]: link.parent.find_previous_sibling().text
        for link in article(site / "index.html").select(".evidence a")
    }


def test_the_index_gives_each_finding_with_a_number_and_leads_with_the_reanalysis(site):
    found = findings(site)
    assert sorted(found) == PAGES
    assert all(re.search(r"\d", text) for text in found.values()), found
    assert next(iter(found)) == "04_reanalysis.html"


def readings_of_2017():
    """The first words of each passage that the notebooks or the manual mark as about 2017."""
    cells = [cell for path in notebooks.shipped() for cell in notebooks.read(path).cells]
    texts = [c.source for c in cells if c.cell_type == "markdown" and notebooks.has_tag(c, "2017")]
    starts = [re.sub(r"[`*]", "", " ".join(text.split()))[:50] for text in texts]
    return [start for start in starts if "[" not in start]


@on_the_demo
def test_the_demo_shows_no_reading_of_the_public_data(demo_site):
    shown = " ".join(words(article(demo_site / name)) for name in ("index.html", *PAGES))
    assert len(readings_of_2017()) > 30
    assert [start for start in readings_of_2017() if start in shown] == []


def test_the_public_data_shows_every_reading(site):
    shown = " ".join(words(article(site / name)) for name in PAGES)
    assert [start for start in readings_of_2017() if start not in shown] == []


# Counts and results of the 2017 study, as the notebooks and the manual give them.
RESULTS_OF_2017 = r"\b(228|2,040|2,280|102,984|29,049|0\.0295|0\.0715|54%)(?![\d.]*\d)"


def test_with_a_study_toml_your_study_is_the_report(tmp_path):
    invented.write(tmp_path / "study")
    site = tmp_path / "report"
    assert main(["report", "--data", str(tmp_path / "study"), "--out", str(site)]) == 0
    assert {name[:13] for name in with_further_pages(site)} == {"10_your_study"}
    assert "Two bots" in words(article(site / "index.html"))
    assert "bot-" in article(site / "index.html").select_one("div > p:has(i)").text
    assert "hanabi-analysis export" in words(article(site / "files.html"))
    assert links(site)[1] == []
    page = article(site / "10_your_study.html")
    assert page.select('a[href="sentences/your_methods.tex"]')
    assert "p" in [symbol.text for symbol in page.select("p > i")]
    assert list(menu(site)) == ["Your study", "Downloads", "Manual"]
    assert menu(site)["Manual"] == ["docs/methods.html"]
    assert not (site / "reference").exists()
    check_captions(site)
    for page in site.rglob("*.html"):
        text = words(read(page).body)
        assert not re.findall(RESULTS_OF_2017, text), page.name
        assert not re.findall("<p |<!--", text), page.name
    for file in site.rglob("*.*"):
        if "_static" not in file.parts and file.suffix in (".html", ".js", ".csv", ".tex", ".json"):
            text = file.read_text(encoding="utf-8")
            hidden = [*invented.SECRETS[:3], "R_resp", *invented.PEOPLE, str(tmp_path)]
            assert [secret for secret in hidden if secret in text] == [], file.name


def test_the_papers_page_gives_its_verdict_first(site, page):
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto((site / "03_paper.html").as_uri())
    assert page.get_by_text("The paper's main result reproduces").bounding_box()["y"] < 300
    table = page.locator("#the-claims table").first
    assert table.bounding_box()["y"] < 3 * 768
    assert (
        table.locator("td")
        .first.inner_text()
        .startswith("First games: intentional scores above outer")
    )
    verdicts = set(table.locator("td strong").all_inner_texts())
    assert verdicts == {"✓ Reproduced", "≈ Same conclusion", "± Partly", "✗ Not reproduced"}
    assert "~" not in table.inner_text()  # a warning would quote its formula


@pytest.mark.parametrize(
    ("query", "leading"),
    [("first games", ("03_paper", "04_reanalysis")), ("enjoyment", ("02_survey_vs_score",))],
)
def test_a_match_in_a_title_or_a_finding_leads_a_search(site, page, query, leading):
    page.goto((site / "search.html").as_uri() + f"?q={query}")
    assert page.locator("#search-results li > a").first.get_attribute("href").startswith(leading)


@pytest.mark.parametrize("name", ["02_survey_vs_score.html", "03_paper.html"])
def test_folded_results_open_with_a_click(site, page, name):
    page.goto((site / name).as_uri())
    folded = page.locator("details.results").first
    assert not folded.locator(".exhibit").first.is_visible()
    folded.locator("summary").click()
    assert folded.locator(".exhibit").first.is_visible()


def test_no_page_is_wider_than_a_phone_and_the_verdicts_are_in_view(site, page):
    page.set_viewport_size({"width": 375, "height": 700})
    for file in sorted(site.rglob("*.html")):
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, file.name
    page.goto((site / "03_paper.html").as_uri())
    verdicts = page.locator("td:is([data-label=Snapshot], [data-label='All data']):visible")
    assert verdicts.count() > 40
    assert verdicts.evaluate_all("all => all.every(td => td.getBoundingClientRect().right <= 375)")


@on_the_demo
@pytest.mark.needs_latex
def test_every_table_compiles_and_fits_the_page(demo_site, tmp_path):
    _, log = compile_tables(tmp_path, sorted(demo_site.glob("tables/*.tex")))
    assert "Overfull" not in log
