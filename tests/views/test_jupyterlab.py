"""The views, and Run All, in a real JupyterLab, on loopback."""

import json
import os
import re
import subprocess
import sys
import time

import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from nbformat.v4 import new_code_cell, new_notebook, new_output
from playwright.sync_api import expect

import hanabi_analysis as ha
from hanabi_analysis.game.cards import shuffled_deck

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("jupyterlab")]
HINT = "Run this cell, or trust the notebook"
ABALONE = "ha.abalone.Game(ha.abalone.Board.layout(), 'c3d3 g5f5')"
PATIENCE = 120_000  # milliseconds, for a busy machine


class Lab:
    """A server with folders of its own, so that nobody's settings or trust come into it."""

    def __init__(self, folder):
        self.folder = folder
        homes = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
        self.env = os.environ | {name: str(folder / name) for name in homes}

    def open(self, page, name, cells, trusted=False):
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(
            new_notebook(cells=cells, metadata={"kernelspec": kernel}), self.folder / name
        )
        if trusted:
            command = [sys.executable, "-m", "nbformat.sign", str(self.folder / name)]
            subprocess.run(command, env=self.env, check=True, capture_output=True)
        page.context.set_offline(False)
        page.route(lambda url: not url.startswith(self.url), lambda route: route.abort())
        page.set_default_timeout(PATIENCE)
        page.set_viewport_size({"width": 1280, "height": 1400})
        page.goto(f"{self.url}lab/workspaces/{name[:-6]}/tree/{name}?token={self.token}")
        page.get_by_text("| Idle").wait_for()
        return page.locator(".jp-Notebook .jp-Cell")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("lab"))
    settings = lab.folder / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        f"--ServerApp.root_dir={lab.folder}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    log = lab.folder / "server.log"
    with log.open("w") as out:
        command = [sys.executable, "-m", "jupyterlab", *options]
        server = subprocess.Popen(command, env=lab.env, stdout=out, stderr=out)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while "is running at" not in log.read_text():
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        [file] = (lab.folder / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
        about = json.loads(file.read_text())
        lab.url, lab.token = about["url"], about["token"]
        yield lab
    finally:
        server.terminate()
        server.wait()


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


def play_to_the_end(page, table, by_keys):
    """Hint if the rules forbid a discard, else play on every sixth turn, else discard."""
    status, log = table.locator(".status"), table.locator("li")
    for turn in range(1, 100):
        expect(status).to_have_text(re.compile("Your turn|The game ends"), timeout=PATIENCE)
        if "ends" in status.inner_text():
            break
        made = log.count()
        kind = "p" if turn % 6 == 0 else "d" if table.locator("[value=d1]").is_enabled() else "h"
        button = table.locator(f"button[value^={kind}]:enabled").last
        if by_keys:
            page.keyboard.type(button.get_attribute("value"))
        elif turn < 4:
            button.dblclick(delay=150)  # slow enough for the partner to answer in between
        else:
            button.click()
        expect(status).to_have_text(re.compile("Your turn|The game ends"), timeout=PATIENCE)
        assert log.count() - made in (1, 2)
    return status.inner_text()


def test_two_whole_games_send_no_hidden_card_and_load_as_a_study(lab, page):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
    (lab.folder / "plan.txt").write_text(json.dumps([DECKS, "treatment"]))
    games = [f"ha.play(Talker, 'P01', decks[{n}], 'pilot/games', seat={n})" for n in (0, 1)]
    cells = lab.open(page, "play.ipynb", list(map(new_code_cell, [SET_UP, *games])))
    cells.first.locator(".cm-content").click()
    for _ in range(3):
        page.keyboard.press("Shift+Enter")
    cells.nth(2).get_by_role("button", name="Start").wait_for()
    assert not (lab.folder / "pilot").exists()
    endings = [play_to_the_end(page, cells.nth(1), by_keys=False)]
    cells.nth(2).get_by_role("button", name="Start").click()
    endings.append(play_to_the_end(page, cells.nth(2), by_keys=True))
    with page.expect_response(lambda r: r.request.method == "PUT" and "/contents/" in r.url):
        page.keyboard.press("Control+s")

    (lab.folder / "pilot/study.toml").write_text('games = "games"\nais = ["treatment"]')
    study = ha.load_study(lab.folder / "pilot", strict=True)
    listed = study.games[["game", "participant", "ai", "game_number"]].to_numpy().tolist()
    assert listed == [["1", "P01", "treatment", 1], ["2", "P01", "treatment", 2]]
    for ending, score in zip(endings, study.games.strict_score, strict=True):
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


def face_up(study, game, turn):
    """The partner's hand, the discards and the tops of the stacks, after ``turn`` moves."""
    moves = study.moves.query("game == @game and turn <= @turn").dropna(subset="card_rank")
    cards = study.cards.query("game == @game and turn_drawn <= @turn")
    held = cards[(cards.seat == 2 - int(game)) & ~(cards.turn_left <= turn).fillna(False)]
    stacked = moves.success.fillna(False).astype(bool)
    tops = moves[stacked].drop_duplicates("card_color", keep="last")
    rows = [row for part in (held, moves[~stacked], tops) for row in part.itertuples()]
    return sorted(f"{row.card_color} {row.card_rank}" for row in rows)
