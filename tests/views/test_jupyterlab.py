"""The views, and Run All, in a real JupyterLab, on loopback."""

import json
import os
import re
import signal

import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from nbformat.v4 import new_code_cell, new_output
from playwright.sync_api import expect

import hanabi_analysis as ha
from hanabi_analysis.game.cards import shuffled_deck
from tests.views.lab import (
    PATIENCE,
    open_game,
    play_to_the_end,
    press,
    run_cell,
    running_lab,
)

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("jupyterlab")]
HINT = "Run this cell, or trust the notebook"
ABALONE = "ha.abalone.Game(ha.abalone.Board.layout(), 'c3d3 g5f5')"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


def stored(thing):
    """A cell that was run on some earlier day."""
    shown, _ = DisplayFormatter().format(thing)
    return new_code_cell("# stored", outputs=[new_output("display_data", shown)])


@pytest.fixture(scope="module")
def pair():
    return ha.simulate(["full", "full"], 1)


def test_a_notebook_that_is_not_trusted(lab, page, pair):
    game = ha.abalone.Game(ha.abalone.Board.layout(), "c3d3 g5f5")
    position = pair.position("sim-00001", 4)
    things = [game, pair.game("sim-00001", 4), game.board, position]
    live = new_code_cell(f"import hanabi_analysis as ha\n{ABALONE}")
    cells = lab.open(page, "untrusted.ipynb", [live, *map(stored, things)])
    cells.first.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    cells.first.get_by_role("button", name="Next").click()
    expect(cells.first.get_by_text("Ply 1: Black played c3d3.")).to_be_visible()
    expect(cells.first.get_by_text(HINT)).to_be_hidden()

    def output(number):
        cells.nth(number).scroll_into_view_if_needed()
        return cells.nth(number).locator(".jp-OutputArea-output")

    for number in (1, 2):
        expect(output(number).get_by_text(HINT)).to_be_visible()
        assert output(number).locator("button, input, select").count() == 0
        assert len(output(number).inner_text()) < 700
    assert str(game.board) in output(1).inner_text()
    assert str(position).splitlines()[1] in output(2).inner_text()
    assert output(3).inner_text().strip() == str(game.board).strip()
    assert output(4).inner_text().strip() == str(position)


def test_keys_typed_in_a_view_stay_there(lab, page, pair):
    things = [pair.game("sim-00001"), ha.figures.explore(ha.demo_study(30).participants)]
    cells = lab.open(page, "keys.ipynb", list(map(stored, things)), trusted=True)
    replay, explorer = cells.nth(0), cells.nth(1)
    places = [
        replay.get_by_text("The deal."),
        replay.get_by_role("button", name="Next"),
        replay.get_by_role("group", name="The table"),
        replay.get_by_label("Turn"),
        explorer.locator(".chart"),
    ]
    for place in places:
        place.click()
        page.keyboard.type("ddxabm", delay=30)
    explorer.get_by_label("Against").focus()
    page.keyboard.type("ddxabm", delay=30)
    replay.get_by_role("group", name="The table").click()
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowDown", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect(replay.get_by_text("Turn 2 of")).to_be_visible()
    assert page.locator(".jp-Notebook .jp-CodeCell").count() == cells.count() == 2

    page.keyboard.press("Escape")  # leaves the view, and the keys do their usual work
    page.keyboard.type("dd", delay=30)
    expect(cells).to_have_count(1)


def test_stored_views_far_down_a_trusted_notebook_work(lab, page, pair):
    filler = [new_code_cell("\n" * 20) for _ in range(30)]
    things = [pair.game("sim-00001", 3), pair.position("sim-00001", 3), pair.game("sim-00001", 7)]
    cells = lab.open(page, "long.ipynb", [*filler, *map(stored, things)], trusted=True)
    cells.first.locator(".jp-InputPrompt").click()
    for _ in range(32):
        page.keyboard.press("ArrowDown")
    page.get_by_role("button", name="Next").last.click()
    expect(page.locator(".caption").last).to_contain_text("Turn 8 of")
    expect(page.locator(".caption").first).to_contain_text("Turn 3 of")
    assert page.locator(".jp-RenderedSVG img").evaluate("image => image.naturalWidth") > 600


@pytest.mark.parametrize("view", ["replay", "play"])
def test_ctrl_s_saves_while_a_view_has_the_focus(lab, page, view):
    code = {"replay": "ha.simulate(['full'] * 2, 1).game('sim-00001')", "play": "ha.play('full')"}
    cell = new_code_cell(f"import hanabi_analysis as ha\n{code[view]}")
    cells = lab.open(page, f"saved{view}.ipynb", [cell])
    cells.first.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    if view == "play":
        press(cells.first, "Open the game")
        press(cells.first, "Start")
    cells.first.get_by_role("group", name="The table").click()
    page.keyboard.type("ddxabm", delay=30)
    with page.expect_response(lambda r: r.request.method == "PUT" and "/contents/" in r.url):
        page.keyboard.press("Control+s")
    [saved] = nbformat.read(lab.folder / f"saved{view}.ipynb", 4).cells
    assert saved.outputs


DECKS = (731_904_552_117, 408_216_993_051)
SET_UP = """import json, pathlib, hanabi_analysis as ha
decks, agent = json.loads(pathlib.Path("plan.txt").read_text())
class Talker(ha.agents.Intentional):
    name = agent
    def act(self, view, rng):
        print("I see", *view.hands[view.partner])
        return super().act(view, rng)"""


def test_two_whole_games_send_no_hidden_card_and_load_as_a_study(lab, page):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
    (lab.folder / "plan.txt").write_text(json.dumps([DECKS, "treatment"]))
    games = [f"ha.play(Talker, 'P01', decks[{n}], 'pilot/games', seat={n})" for n in (0, 1)]
    cells = lab.open(page, "play.ipynb", list(map(new_code_cell, [SET_UP, *games])))
    cells.first.locator(".cm-content").click()
    for _ in range(3):
        page.keyboard.press("Shift+Enter")
    cells.nth(2).get_by_role("button", name="Open the game").wait_for()
    assert not (lab.folder / "pilot").exists()
    endings = []
    for cell, by_keys in [(cells.nth(1), False), (cells.nth(2), True)]:
        press(cell, "Open the game")
        press(cell, "Start")
        endings.append(play_to_the_end(page, cell, by_keys))
        press(cell, "Back to the notebook")
    with page.expect_response(lambda r: r.request.method == "PUT" and "/contents/" in r.url):
        page.keyboard.press("Control+s")

    (lab.folder / "pilot/study.toml").write_text('games = "games"\nais = ["treatment"]')
    study = ha.load_study(lab.folder / "pilot", strict=True)
    listed = study.games[["game", "participant", "ai", "game_number"]].to_numpy().tolist()
    assert listed == [["1", "P01", "treatment", 1], ["2", "P01", "treatment", 2]]
    for ending, score in zip(endings, study.games.score, strict=True):
        assert f"Score: {score}." in ending

    texts = [f.decode(errors="replace") if isinstance(f, bytes) else f for f in frames]
    everything = "".join(texts) + (lab.folder / "play.ipynb").read_text()
    for secret in ("suitIndex", "treatment", *map(str, DECKS)):
        assert secret not in everything
    assert not re.search(r"I see [a-z]+ \d", everything)

    # Each frame names exactly the cards that are face up at its turn, by the study's tables.
    game, checked = None, set()
    for text in texts:
        named = re.findall(r'aria-label=\\"(?:discarded )?([a-z]+ \d)\\"', text)
        if not named or '"pictures"' not in text:
            assert not named or "image/svg+xml" in text
            continue
        shown, _ = json.JSONDecoder().raw_decode(text, re.search('"_shown": ?', text).end())
        hands = re.findall(r'"hand of (\w+)"', shown["pictures"][1])
        assert hands == ["Partner", "P01"]
        first = re.findall(r'aria-label="([a-z]+ \d)"', shown["pictures"][1])
        turn = len(shown["log"])
        if turn == 0:
            game = "1" if first == list(map(str, shuffled_deck(DECKS[0])[5:10])) else "2"
        else:
            game = "1" if shown["log"][0].startswith("P01") else "2"
        assert sorted(named) == face_up(study, game, turn)
        checked.add((game, turn))
    assert len(checked) == study.games.turns.sum() + 2


def test_no_key_reaches_the_notebook_while_a_game_is_open(lab, page):
    sources = ["import hanabi_analysis as ha\nha.play('full', 'P01', 11, 'keys')", "# below"]
    cells = lab.open(page, "playkeys.ipynb", list(map(new_code_cell, sources)))
    table = open_game(page, cells.first)

    def type_everything():
        """To a notebook, these delete, cut, add, convert and run cells, and restart the kernel."""
        for keys in (["d", "d"], ["Escape", "d", "d", "Escape", "Escape", "x", "Escape"]):
            for key in [*keys, *"abm300iiq", "Shift+M", "q"]:
                page.keyboard.press(key, delay=20)

    type_everything()
    press(table, "Start")
    expect(table.get_by_text("Your turn.")).to_be_visible(timeout=PATIENCE)
    type_everything()
    for x, y in [
        (5, 5),
        (5, 700),
        (640, 1390),
    ]:  # over the menu, sidebar and status bar
        page.mouse.click(x, y)
        type_everything()
    page.mouse.click(640, 900, button="right")
    type_everything()
    for _ in range(25):
        page.keyboard.press("Tab")
        page.keyboard.type("ddq", delay=20)
    press(table, "Rules")
    page.keyboard.type("p1")  # which is no move while the rules hide the table
    press(table, "Back to the table")
    assert not (lab.folder / "keys").exists()
    page.keyboard.press("Escape")
    assert "The game ends" in play_to_the_end(page, table, by_keys=True)
    type_everything()
    press(table, "Back to the notebook")
    type_everything()
    assert page.locator(".jp-Dialog").count() == 0
    with page.expect_response(lambda r: r.request.method == "PUT" and "/contents/" in r.url):
        page.keyboard.press("Control+s")
    saved = nbformat.read(lab.folder / "playkeys.ipynb", 4).cells
    assert [(cell.cell_type, cell.source) for cell in saved] == [("code", s) for s in sources]


def test_a_game_is_resumed_after_its_kernel_died(lab, page):
    code = "import os, pathlib, hanabi_analysis as ha\n"
    code += "pathlib.Path('kernel.pid').write_text(str(os.getpid()))\n"
    cell = new_code_cell(code + "ha.play('outer', 'P01', 11, 'died')")
    cells = lab.open(page, "died.ipynb", [cell])
    table = open_game(page, cells.first)
    press(table, "Start")
    play_to_the_end(page, table, by_keys=True, turns=4)
    before = table.locator("li").all_inner_texts()
    os.kill(int((lab.folder / "kernel.pid").read_text()), signal.SIGKILL)
    page.locator(".jp-Dialog").wait_for()  # behind the game, it says that the kernel restarts
    press(table, "Back to the notebook")
    page.locator(".jp-Dialog button").last.click()
    page.get_by_text("| Idle").wait_for()
    table = open_game(page, cells.first)
    press(table, "Resume")
    expect(table.locator("li")).to_have_text(before, timeout=PATIENCE)
    play_to_the_end(page, table, by_keys=False)
    assert ha.load_study(lab.folder / "died").games.score.notna().tolist() == [True]
    press(table, "Back to the notebook")
    run_cell(page, cells.first)
    expect(cells.first).to_contain_text("P01 has finished this deck", timeout=PATIENCE)


def test_every_page_fits_a_small_laptop_and_shows_text_as_text(lab, page):
    code = """import hanabi_analysis as ha
plan = ha.assign(1, ["full"]).assign(participant="<i>A&B</i>")
ha.play_plan(plan, "<i>A&B</i>", out="small", strikeout="zero", label="<i>Robin</i>",
    instructions="<i>Do</i> your best.", survey="https://example.org/?id={participant}")"""
    cells = lab.open(page, "small.ipynb", [new_code_cell(code)])
    page.set_viewport_size({"width": 1024, "height": 600})  # 700, less the browser's own bars
    table = open_game(page, cells.first)

    def check(text):
        expect(table.get_by_text(text).first).to_be_visible(timeout=PATIENCE)
        size = table.evaluate("dialog => [dialog.scrollWidth, dialog.scrollHeight]")
        assert size == [1024, 600]
        assert table.locator("i").count() == 0

    check("<i>Do</i> your best.")
    check("with a score of 0")
    expect(table.get_by_text("you keep your points")).to_be_hidden()
    press(table, "Start")
    check("<i>Robin</i>")
    play_to_the_end(page, table, by_keys=False)
    check("The game is saved.")
    press(table, "Continue")
    check("Please answer")
    link = table.get_by_role("link").get_attribute("href")
    assert link == "https://example.org/?id=%3Ci%3EA%26B%3C%2Fi%3E"
    press(table, "I have answered them")
    check("Thank you")


def face_up(study, game, turn):
    """The partner's hand, the discards and the tops of the stacks, after ``turn`` moves."""
    moves = study.moves.query("game == @game and turn <= @turn").dropna(subset="card_rank")
    cards = study.cards.query("game == @game and turn_drawn <= @turn")
    held = cards[(cards.seat == 2 - int(game)) & ~(cards.turn_left <= turn).fillna(False)]
    stacked = moves.success.fillna(False).astype(bool)
    tops = moves[stacked].drop_duplicates("card_color", keep="last")
    rows = [row for part in (held, moves[~stacked], tops) for row in part.itertuples()]
    return sorted(f"{row.card_color} {row.card_rank}" for row in rows)
