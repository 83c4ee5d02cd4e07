import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hanabi_analysis.abalone import Board, Game, play, search, tree_size, write_games
from hanabi_analysis.cli import main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(command, *more, typed="", status=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        assert main(["abalone", *command.split(), *more]) == status
        return capsys.readouterr()

    return run


def test_new_writes_a_layout_or_lists_of_cells(run):
    run("new daisy.json --layout belgian_daisy --to-move white --black-is true")
    assert Board.load("daisy.json") == Board.layout("belgian_daisy", to_move="white")
    said = run("new own.json --black a1,a2,a3 --white", "[[0, 0], [1, 0], [2, 0]]")
    assert Board.load("own.json") == Board("a1 a2 a3", "e5 e6 e7", lose_at=2)
    assert "took lose_at=2" in said.err
    assert "exists" in run("new own.json", status=1).err
    run("new own.json --overwrite")
    assert Board.load("own.json") == Board.layout()


def test_best_prints_what_the_search_finds(run):
    run("new state.json --layout mini")
    expected = search(Board.layout("mini"), "pvs", depth=3)
    found = json.loads(run("best state.json --search pvs --depth 3 --json").out)
    assert (found["move"], found["value"]) == (expected.move, expected.value)
    assert (found["line"], found["nodes"]) == (list(expected.line), expected.nodes)
    assert list(found["evaluation"]) == ["h1", "h2", "h3", "value"]
    assert f"Best move: {expected.move}" in run("best state.json --search pvs --depth 3").out
    run("new win.json --black c3,c4 --white c5,a1 --radius 3 --lose-at 1")
    assert "Value: a win at ply 1" in run("best win.json").out


def test_play_prints_moves_that_replay(run):
    limits = "--depth 2 --playouts 50 --max-plies 12"
    said = run(f"play --layout mini --black mcts --white alphabeta {limits}")
    *_, moves, outcome = said.out.splitlines()
    assert len(Game(Board.layout("mini"), moves.removeprefix("Moves:")).moves) == 12
    assert outcome == "Drawn at the limit after 12 plies."


@pytest.mark.parametrize("leaving", ["quit\n", ""])
def test_a_person_may_err_ask_and_leave(run, leaving):
    said = run("play --white random", typed=f"e5e6\n?\nA1B2\n{leaving}").out
    assert "no marble on e5" in said
    assert " ".join(Board.layout().moves()) in said
    assert "1. Black a1b2" in said
    assert said.endswith("Unfinished after 2 plies.\n")


def test_measure_prints_the_sizes_and_names_a_bad_game(run):
    games = [play("random", "random", Board.layout(radius=3), seed=seed) for seed in range(4)]
    assert {game.ending for game in games} == {"win"}
    size = tree_size(games).iloc[0]
    write_games(games, "games.txt")
    said = run("measure games.txt").out
    assert "Games: 4 (4 played out, 0 given up or agreed drawn, 0 cut off)" in said
    assert (
        f"out: {size.plies:.1f} (95% CI {size.plies_lower:.1f} to {size.plies_upper:.1f})" in said
    )
    assert f"{size.log10_tree:.1f} (95% CI {size.lower:.1f} to {size.upper:.1f})" in said
    assert said.endswith("Simulated data.\n")

    Path("club.apgn").write_text('[Site "a"] a1b2 1-0\n[Site "b"] e5e6 *\n[Site "c"] a1b2 *')
    said = run("measure club.apgn --by Site --no-strict")
    assert "club.apgn:2: game 2: ply 1: Black cannot play 'e5e6'" in said.err
    assert "Site: a\nGames: 1 (0 played out, 1 given up or agreed drawn, 0 cut off)" in said.out
    assert "Legal moves a turn: 44.0 (no interval)" in said.out
    assert "Tree size (log10): unknown" in said.out
    assert "Simulated" not in said.out
    assert "game 2" in run("measure club.apgn", status=1).err
    assert (
        "their tags are: Result, Site"
        in run("measure club.apgn --by site --no-strict", status=1).err
    )


def test_measure_prints_any_name_on_an_ascii_terminal(run, monkeypatch):
    Path("club.apgn").write_text('[Black "Zoë"] a1b2 1-0', encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    run("measure club.apgn --by Black")
    terminal.seek(0)
    assert terminal.readline() == "Black: Zo\\xeb\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("best nowhere.json", "nowhere.json: cannot read"),
        ("best --depth 0", "depth must be"),
        ("best --search mcts --depth 3", "mcts takes playouts"),
        ("best --moves a1b2,a1b2", "ply 2: White cannot play"),
        ("best --layout mini --radius 3", "radius of 5 or more"),
        ("measure nowhere.apgn", "nowhere.apgn: cannot read"),
        ("play --max-plies 0", "max_plies must be"),
        ("new x.json --black a1", "both --black and --white"),
        ("new x.json --black a1 --white [[0,", "not a list of cells"),
        ("new x.json --black a1 --white e5", "cannot tell lose_at"),
        ("new . --overwrite", "is a folder"),
    ],
)
def test_a_mistake_gets_a_message(run, command, cause):
    assert cause in run(command, status=1).err


def test_new_loads_neither_numba_nor_pandas(tmp_path):
    code = "import sys, hanabi_analysis.cli as c; c.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "abalone", "new", tmp_path / "state.json"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "hanabi_analysis.abalone.commands" in loaded
    assert not {"numba", "pandas"} & set(loaded)


@pytest.mark.slow
def test_only_the_first_run_compiles_and_the_cached_kernels_agree(tmp_path):
    code = (
        "import hanabi_analysis as ha, hanabi_analysis.cli as c;"
        "c.main('abalone play --black mcts --max-plies 4'.split());"
        "print(ha.abalone.Board.layout().perft(3))"
    )
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "capture_output": True}
    cold, warm = (subprocess.run([sys.executable, "-c", code], **options) for _ in range(2))
    assert cold.stderr.count(b"Compiling") == 1
    assert (warm.returncode, warm.stderr, warm.stdout) == (0, b"", cold.stdout)
    assert warm.stdout.split()[-1] == b"98912"
