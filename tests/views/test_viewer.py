"""What all views share: the controls, the saved page, and a place in another page."""

import pytest
from playwright.sync_api import expect

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.views.viewer import flipbook


def book(title="A <title>", word="step"):
    frames = [
        (f"<p>{word} {i}</p>", '<p data-hidden-from="0">extra</p>' * (i > 1)) for i in range(4)
    ]
    return flipbook(title, "Step", frames, "still", eyes=["plain", "<b>more"])


def test_a_saved_page_follows_keyboard_and_mouse(page, tmp_path):
    book().save(tmp_path / "view.html")
    page.goto((tmp_path / "view.html").as_uri())

    def shown():
        return page.locator("p:visible").all_inner_texts()

    assert page.title() == "A <title>"
    assert shown() == ["step 0"]
    page.keyboard.press("ArrowRight")  # before any click
    assert shown() == ["step 1"]
    page.get_by_text("Next").click()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowRight")
    assert shown() == ["step 2"]
    page.get_by_label("See").press("ArrowDown")
    assert shown() == ["step 2", "extra"]
    page.get_by_label("Step").press("End")
    page.keyboard.press("ArrowRight")
    assert shown() == ["step 3", "extra"]
    page.keyboard.press("ArrowLeft")
    page.get_by_text("Back").click()
    assert shown() == ["step 1"]


def test_views_in_one_page_leave_each_other_and_its_styles_alone(page):
    views = book(word="first")._repr_html_() + book(word="second")._repr_html_()
    page.set_content(f"<style>button, p {{display: none}}</style>{views}<label>outside</label>")
    page.get_by_text("Next").last.click()
    page.keyboard.press("ArrowRight")
    assert page.locator("p:visible").all_inner_texts() == ["first 0", "second 2"]
    expect(page.get_by_text("outside")).to_have_css("display", "inline")


@pytest.mark.parametrize("words", ["</script><img src=x>", "<!--<script>", "{{ 1 + 1 }} \u2028 \\"])
def test_words_stay_text(page, words):
    page.set_content(flipbook(words, "Step", ["<p>a</p>"], words, notes=[words])._repr_html_())
    assert page.locator(".note").text_content() == words
    assert page.locator("img").count() == 0


@pytest.fixture(scope="module", params=["replay", "explorer", "abalone"])
def view(request):
    if request.param == "abalone":
        return ha.abalone.Game(ha.abalone.Board.layout(), "c3d3")
    study = ha.demo_study(12)
    if request.param == "replay":
        return study.game(study.games.game[0])
    return ha.figures.explore(study.participants)


@pytest.mark.parametrize("name", ["a.pdf", "a.PNG", "a.svg", "a.tex", "a.json", "a.html.gz"])
def test_a_page_is_not_saved_under_the_name_of_another_format(view, name, tmp_path):
    with pytest.raises(ha.HanabiAnalysisError, match=r"its name ends in \.html"):
        view.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.html", "a.HTM", "a", "new/a.1.html"])
def test_a_page_replaces_only_a_page_of_ours(view, name, tmp_path):
    for _ in range(2):
        view.save(tmp_path / name)
    assert (tmp_path / name).read_text(encoding="utf-8").startswith("<!doctype html>")
    (tmp_path / name).write_text("mine")
    with pytest.raises(ha.HanabiAnalysisError, match="was changed after hanabi-analysis wrote it"):
        view.save(tmp_path / name)
    assert (tmp_path / name).read_text() == "mine"


def test_the_command_refuses_a_pdf(demo, tmp_path, capsys):
    assert main(["replay", demo.games.game[0], "--demo", "--out", str(tmp_path / "game.pdf")]) != 0
    assert "game.pdf: a view is a web page" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_view_fits_a_phone(view, page, tmp_path):
    view.save(tmp_path / "view.html")
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto((tmp_path / "view.html").as_uri())
    assert page.locator("svg").first.bounding_box()["width"] > 200
    assert page.evaluate("document.documentElement.scrollWidth") == 320
