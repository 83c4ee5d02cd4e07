"""The report command on small notebooks of the tests' own."""

import asyncio
import dataclasses
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.cli import main
from hanabi_analysis.report import notebooks, pages, site
from tests.logs import game_log, write_study
from tests.report.reading import article, links, menu, read, words

LOAD = "import hanabi_analysis as ha\nstudy = ha.load_study()"
ODD = '<img src=x onerror=alert(1)> *A* [b](c.md) `$1` {{ d }} & "e"'
HREFS = "all => all.map(link => link.getAttribute('href'))"
built_once = pytest.mark.xdist_group("small site")


def text(source, *tags):
    return new_markdown_cell(source, metadata={"tags": list(tags)})


def ship(patch, folder, **cells):
    """Let the package have these notebooks alone, and work in ``folder`` with a small study."""
    patch.chdir(folder)
    write_study(folder / "data", gamex=game_log(ai="<script>"))
    paths = [folder / f"{name.lstrip('_')}.ipynb" for name in cells]
    for path, own in zip(paths, cells.values(), strict=True):
        own = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in own]
        opening = text(f"# Page {path.name[:2]}\n\n*Why {path.name[:2]}?*")
        nbformat.write(nbformat.v4.new_notebook(cells=[opening, *own]), path)
    patch.setattr(notebooks, "shipped", lambda: paths)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x / 0", "ZeroDivisionError"),
        ("ha.stats.anova('scor ~ ai', study.games)", "ModelError"),
        ("raise ha.errors.InsufficientDataError('few')", "InsufficientDataError"),
        ("%no_such_magic", "UsageError"),
        ("import os\nos._exit(1)", "the kernel died"),
    ],
)
def test_a_failing_cell_names_its_notebook_and_writes_nothing(
    code, cause, tmp_path, monkeypatch, capsys
):
    loops, new_loop = [], asyncio.new_event_loop
    monkeypatch.setattr(asyncio, "new_event_loop", lambda: loops.append(new_loop()) or loops[-1])
    ship(monkeypatch, tmp_path, _10_your_study=[f"{LOAD}\nx = 1", code])
    assert main(["report", "--data", "data"]) == 1
    assert f"error: 10_your_study.ipynb, code cell 2: {cause}" in capsys.readouterr().err
    assert not (tmp_path / "report").exists()
    assert {loop.is_closed() for loop in loops} == {True}


@pytest.mark.parametrize(
    "code",
    [
        "ha.stats.anova('scor ~ ai', study.games)",
        "ha.stats.means(study.games, 'ai', 'scor')",
        "ha.stats.welch(study.participants, outcome='scor')",
        "ha.figures.score_by(study.games, 'scor')",
        "ha.figures.likert(study.participants, 'scor')",
        "ha.figures.table(study.games, columns=['scor'])",
    ],
)
def test_a_misspelt_column_is_no_lack_of_data(code, demo):
    with pytest.raises(ha.HanabiAnalysisError, match="'scor'") as raised:
        exec(code, {"ha": ha, "study": demo})
    assert not isinstance(raised.value, ha.errors.InsufficientDataError)


@pytest.mark.slow
def test_no_page_names_a_file_that_was_left_out(tmp_path, monkeypatch, capsys):
    ship(monkeypatch, tmp_path, _10_your_study=[f"{LOAD}\nstudy"])
    (tmp_path / "data/Realname.log").write_text("no game")
    assert main(["report", "--data", "data"]) == 0
    assert "Realname" in capsys.readouterr().err
    assert "were not used" in words(article(tmp_path / "report/10_your_study.html"))
    files = filter(Path.is_file, (tmp_path / "report").rglob("*"))
    assert [file.name for file in files if b"realnam" in file.read_bytes().lower()] == []


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """The report of two of three notebooks, in one kernel, on a study with odd names."""
    folder = tmp_path_factory.mktemp("small")
    save = "ha.figures.save(ha.figures.score_counts(study.games), 'figures/%s', caption=%r)"
    table = f"ha.figures.table(study.games[['ai', 'score']], caption={ODD!r}).save('tables/t')"
    position = "seen = study.position(study.games.game[0], 1)"
    first = [
        f"{LOAD}\nstudy",
        text("Always, as [methods](../docs/figures.md#tables) and [this](03_unused.ipynb) say."),
        text("Back then it won.", "2017", "finding"),
        "\n".join([save % ("z", f"{ODD}. More."), save % ("a", "Łódź, größer."), table]),
        f"{position}\nha.figures.save(seen, 'figures/deal', caption='The deal.')\nseen",
        "ha.figures.score_counts(study.games);",
        "ha.figures.table(study.games[['score']], caption='Only saved.').save('tables/u');",
        "study.game(study.games.game[0])",
        text("## Times\n\nThe last words."),
    ]
    finding = new_code_cell(f"print({ODD!r})", metadata={"tags": ["finding"]})
    last = ["assert 'study' not in dir()", finding]
    with pytest.MonkeyPatch.context() as patch:
        ship(patch, folder, _01_first=first, _03_unused=["1 / 0"], _10_your_study=last)
        study = ha.Study(dataclasses.replace(contents_of(ha.load_study("data")), title=ODD))
        patch.setattr(ha, "load_study", lambda _: study, raising=False)
        patch.setattr("os.cpu_count", lambda: 1)
        patch.setattr(site, "FOR_ANY_STUDY", ("01_first", "10_your_study"))
        assert main(["report", "--data", "data", "--only", "your_study", "1"]) == 0
    return folder / "report"


@pytest.mark.slow
@built_once
def test_your_study_leads_and_only_the_chosen_pages_follow(small):
    assert list(menu(small).values())[:2] == [["10_your_study.html"], ["01_first.html"]]
    assert not list(small.glob("03*"))
    assert links(small)[1] == []
    assert article(small / "01_first.html").select_one("a[href='docs/figures.html#tables']")


def test_a_notebook_about_2017_is_refused_at_once_for_another_study(tmp_path, capsys):
    data, out = write_study(tmp_path / "data"), tmp_path / "report"
    assert main(["report", "--data", str(data), "--out", str(out), "--only", "4"]) == 1
    assert "Leave out --only, to get 10_your_study" in capsys.readouterr().err
    assert not out.exists()


@pytest.mark.slow
@built_once
def test_text_about_2017_is_left_out(small):
    page = words(article(small / "01_first.html"))
    assert "Always, as methods and this say." in page
    for file in (*small.glob("*.html"), small / "searchindex.js"):
        assert "Back then" not in file.read_text(encoding="utf-8")


@pytest.mark.slow
@built_once
def test_each_figure_and_table_has_its_caption_and_downloads_beside_it(small):
    exhibits = article(small / "01_first.html").select(".exhibit:has(.downloads)")
    shown = [
        (e.img and e.img["alt"], e.figcaption.text, [a["href"] for a in e.select(".downloads a")])
        for e in exhibits
    ]
    formats = {n: [f"figures/{n}.{s}" for s in ("pdf", "svg", "png")] for n in ("z", "a", "deal")}
    assert shown == [
        (f"{ODD}.", f"{ODD}. More.", formats["z"]),
        ("Łódź, größer.", "Łódź, größer.", formats["a"]),
        (None, ODD, ["tables/t.csv", "tables/t.tex"]),
        ("The deal.", "The deal.", formats["deal"]),
        (None, "Only saved.", ["tables/u.csv", "tables/u.tex"]),
    ]
    listed = article(small / "files.html").select("li:has(.downloads)")
    captions = [item.small.find_previous_sibling(string=True) for item in listed]
    assert sorted(captions) == sorted(caption for _, caption, _ in shown)
    assert exhibits[0].img.parent["href"] == "figures/z.png"
    *_, unsaved = images = article(small / "01_first.html").select("img")
    assert (len(images), unsaved["src"][:22]) == (4, "data:image/png;base64,")


@pytest.mark.slow
@built_once
def test_a_users_words_stay_text(small):
    index = article(small / "index.html")
    assert index.select_one(".subtitle").text == ODD
    assert f"{ODD} {ODD} The evidence" in words(index)
    assert "1 with <script>" in words(index)
    assert not [page for page in small.rglob("*.html") if read(page).select("img[src=x]")]


@built_once
def test_search_folded_code_and_the_replay_work_from_a_file(small, page):
    failed = []
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.goto((small / "search.html").as_uri() + "?q=evidence")
    page.locator("#search-results a", has_text="Report").wait_for()
    page.goto((small / "search.html").as_uri() + "?q=größer")
    page.locator("#search-results a", has_text="Page 01").click()
    code = page.locator(".cell_input").first
    assert not code.is_visible()
    page.get_by_text("Show the code").first.click()
    assert code.is_visible()
    page.get_by_role("button", name="Next").click()
    page.get_by_text("Turn 1 of").wait_for()
    assert page.locator(".exhibit img").evaluate_all("all => all.every(i => i.naturalWidth)")
    assert failed == []


@built_once
def test_search_gives_results_before_the_manual(small, page):
    page.goto((small / "search.html").as_uri() + "?q=figures")  # a word of a manual page's title
    found = page.locator("#search-results li > a")
    found.filter(has_text="Figures and tables").first.wait_for()
    order = [href.split(".html")[0] for href in found.evaluate_all(HREFS)]
    assert order[0] == "01_first"
    assert order == sorted(order, key=lambda name: name.startswith("docs/"))


@built_once
def test_on_a_phone_the_contents_close_after_a_tap(small, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((small / "01_first.html").as_uri())
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Times").click()
    assert page.locator("dialog[open]").count() == 0
    page.wait_for_function("document.querySelector('#times').getBoundingClientRect().top < 700")


def test_the_manual_leaves_out_what_is_marked_as_about_2017():
    mark = "<!-- 2017 -->\n"
    kept = ["# A\n", "One\nmore.\n", "## C\n", "```\n# code\n\nmore\n```\n"]
    lost = [f"{mark}It won.\n", f"{mark}## B\n", "```\n\n# code\n```\n", "### Within\n", "Lost.\n"]
    assert pages.without_2017("\n".join([*kept[:2], *lost, *kept[2:]])) == "\n".join(kept)
    assert pages.without_2017(f"{mark}# All\n\nOf it.\n\n## Too\n") == ""


@pytest.mark.parametrize(
    ("path", "link", "expected"),
    [
        ("README.md", "[a](notebooks/01_x.ipynb)", "[a](/01_x.ipynb)"),
        ("notebooks/02_y.ipynb", "[a](../docs/m.md#b)", "[a](/docs/m.md#b)"),
        ("docs/m.md", "[`a`](#b)", "[`a`](/docs/m.md#b)"),
        ("docs/m.md", "[a](../LICENSE)", "a"),
        ("docs/m.md", "[a](https://example.org/b.md)", None),
        ("docs/m.md", "`x[0](y)`, and\n```\nf[1](2)\n```", None),
    ],
)
def test_links_lead_to_the_sites_pages(path, link, expected):
    assert pages.relink(link, path, {"01_x.ipynb", "docs/m.md"}) == (expected or link)


def test_the_manual_has_every_page_of_the_docs():
    docs = {f"docs/{path.name}" for path in (Path(__file__).parents[2] / "docs").glob("*.md")}
    assert set(pages.manual_pages(with_2017=True)) == {"README.md", *docs}
