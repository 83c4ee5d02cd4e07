"""`ha.play`, driven by the messages that its table sends. test_jupyterlab.py has the browser."""

import json
import random
import subprocess
import sys
import warnings

import pytest
from IPython.core.formatters import DisplayFormatter

import hanabi_analysis as ha
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.game import record
from hanabi_analysis.game.cards import shuffled_deck
from tests.agents.test_watch import Attentive


class Discarder:
    def act(self, view, rng):
        rank = view.hands[view.partner][0].rank
        return ha.Move.hint(view.partner, rank=rank) if view.tokens == 8 else ha.Move.discard(0)


def state(game):
    return game.get_state()["_shown"]


def choose(game, choice, step=None):
    game._handle_custom_msg({"step": step or state(game)["step"], "choice": choice}, [])


def finish(game, seed=0):
    """Random moves, with few plays so that most games run long. Returns the choices."""
    rng, made = random.Random(seed), []
    while choices := state(game)["choices"]:
        made.append(rng.choice([c for c in choices if c[0] != "p" or rng.random() < 0.1]))
        choose(game, made[-1])
    return made


def sent(game):
    """All that a browser or a saved notebook can have of the game."""
    shown, _ = DisplayFormatter().format(game)
    del shown["application/vnd.jupyter.widget-view+json"]["model_id"]
    return json.dumps([shown, game.get_state() | {"layout": None}])


def actions(game):
    return json.loads(game.file.read_text())["actions"]


def test_games_load_in_their_order_with_the_moves_that_were_chosen(tmp_path):
    ais, games, made = ["full"] * 6 + ["outer"] * 5, [], []
    for number, ai in enumerate(ais):
        games.append(ha.play(ai, "Zoë/1", number, tmp_path / "games", seat=number % 2))
        made += finish(games[-1], number)
    (tmp_path / "study.toml").write_text('games = "games"\nais = ["full", "outer"]')
    study = ha.load_study(tmp_path, strict=True)
    table = study.games.sort_values("game_number")
    assert not study.simulated
    assert table.deck.tolist() == list(range(11))
    assert table.ai.tolist() == ais
    assert set(table.participant) == {"Zoë/1"}
    assert {"strikeout", "deck_out"} <= set(table.ending)
    for game, score in zip(games, table.strict_score, strict=True):
        assert state(game)["ending"].endswith(f"Score: {score}.")
        assert "blind" not in str(state(game)["log"])
    moves = study.moves.query("actor == 'human'")
    named = moves.hint_color.astype("string").str[0].fillna(moves.hint_rank.astype("string"))
    keys = moves.action.astype(str).str[0] + named.fillna((moves.slot + 1).astype("string"))
    assert keys.tolist() == [choice for choice in made if choice != "go"]


@pytest.mark.parametrize("seat", [0, 1])
def test_the_browser_cannot_tell_two_games_apart_by_hidden_cards(seat, tmp_path, monkeypatch):
    """Nor by the deck's seed or the agent's name: only the partner's hand is the same."""

    deck = sorted(shuffled_deck(11), key=lambda card: card.rank)  # both hands hold only ones
    other, own = deck[:15] + deck[:14:-1], slice(5 * seat, 5 * seat + 5)
    other[own] = deck[own][::-1]
    assert other[own] != deck[own]
    monkeypatch.setattr(record, "shuffled_deck", {1: tuple(deck), 2: tuple(other)}.get)
    seen = []
    for seed in (1, 2):
        game = ha.play(type(f"Bot{seed}", (Discarder,), {}), "P", seed, tmp_path, seat=seat)
        seen.append([sent(game)])
        for choice in ["go"] * seat + ["h1", "h1"]:
            choose(game, choice)
            seen[-1].append(sent(game))
        assert len(actions(game)) == 4 + seat
    assert seen[0] == seen[1]


def test_a_game_ends_when_no_play_is_left_as_on_hanab_live(tmp_path, monkeypatch):
    ones_first = tuple(sorted(shuffled_deck(11), key=lambda card: card.rank))
    monkeypatch.setattr(record, "shuffled_deck", lambda seed: ones_first)
    game = ha.play(Discarder, "P", 1, tmp_path)
    while choices := state(game)["choices"]:
        choose(game, "d1" if "d1" in choices else choices[-1])
    assert "no card is left that could be played" in state(game)["ending"]
    assert ha.load_study(tmp_path).games.ending.tolist() == ["no_plays_left"]


def test_showing_a_game_writes_nothing_and_asks_no_agent(tmp_path):
    class Stuck:
        def act(self, view, rng):
            pytest.exit("it was asked")

    first, second = (ha.play(Stuck, "P", 11, tmp_path / "games", seat=1) for _ in range(2))
    assert sent(first) == sent(second)
    assert "run its cell" in DisplayFormatter().format(first)[0]["image/svg+xml"]
    assert not list(tmp_path.iterdir())


def test_the_agent_is_named_only_on_request(tmp_path):
    assert "intentional" not in sent(ha.play("intentional"))
    assert "hand of Robin" in sent(ha.play("intentional", label="Robin"))


def test_late_repeated_and_illegal_choices_make_no_move(tmp_path):
    game = ha.play("full", "P", 11, tmp_path)
    for choice in ("d1", "p6", "go", None, ["p1"]):  # no discard at 8 tokens
        choose(game, choice)
    assert game.file is None
    for _ in range(2):
        choose(game, "p1", step=1)
    assert len(actions(game)) == 2


@pytest.mark.parametrize("fault", ["raises", "illegal", "no move", "watch"])
def test_an_agents_error_ends_the_game_and_stays_in_the_file(fault, tmp_path, capsys):
    class Faulty:
        def watch(self, view):
            assert fault != "watch" or not view.history, f"secret {view.hands}"

        def act(self, view, rng):
            print("secret", view.hands, file=rng.choice([sys.stdout, sys.stderr]))
            if len(view.history) == 1:
                return view.legal_moves()[-1]
            return {"illegal": ha.Move.play(9), "no move": "secret"}[fault]

    game = ha.play(Faulty, "P", 11, tmp_path)
    for _ in range(3):
        choose(game, "p1")
    assert state(game)["failed"]
    assert state(game)["choices"] == []
    assert "secret" not in sent(game) + "".join(capsys.readouterr())
    assert "faulty" not in sent(game).lower()
    assert "agent 'faulty' in seat 1" in json.loads(game.file.read_text())["error"]
    with warnings.catch_warnings(action="ignore"):
        assert ha.load_study(tmp_path).games[["turns", "ending"]].values.tolist() == [
            [3, "unfinished"]
        ]


@pytest.mark.parametrize("seat", [0, 1])
def test_an_agent_watches_the_persons_turns(seat, tmp_path):
    game = ha.play(Attentive, "P", 11, tmp_path, seat=seat)
    assert len(finish(game)) > 5
    assert not state(game)["failed"]


def test_a_game_waits_until_it_can_be_saved(tmp_path):
    (tmp_path / "games").write_text("in the way")
    game = ha.play("full", "P", 11, tmp_path / "games")
    choose(game, "p1")
    assert state(game)["unsaved"].startswith("cannot write")
    assert state(game)["choices"] == ["go"]
    (tmp_path / "games").unlink()
    choose(game, "go")
    assert len(actions(game)) == 2


def test_no_other_game_is_overwritten(tmp_path):
    (tmp_path / "renamed.json").write_text('{"id": 8}')
    first, second = (ha.play("full", "P", deck, tmp_path) for deck in (11, 12))
    choose(first, "p1")
    first.file.unlink()
    choose(second, "p1")
    kept = second.file.read_bytes()
    choose(first, "p1")
    assert (second.file.name, first.file.name) == ("9-P.json", "10-P.json")
    assert second.file.read_bytes() == kept
    assert len(actions(first)) == 4


@pytest.mark.slow
def test_two_kernels_never_take_one_number(tmp_path):
    code = """import sys, hanabi_analysis as ha
games = [ha.play("full", "P", 11, sys.argv[1]) for _ in range(40)]
print(flush=True), input()
for game in games: game._handle_custom_msg({"step": 1, "choice": "p1"}, [])"""
    command, pipe = [sys.executable, "-c", code, tmp_path], subprocess.PIPE
    kernels = [subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) for _ in range(2)]
    for kernel in kernels:
        kernel.stdout.readline()
    for kernel in kernels:
        kernel.stdin.write(b"\n")
    for kernel in kernels:
        kernel.communicate()
    ids = [json.loads(file.read_text())["id"] for file in tmp_path.iterdir()]
    assert sorted(ids) == list(range(1, 81))


@pytest.mark.parametrize(
    "wrong", [{"player": " "}, {"player": "Full"}, {"player": 1}, {"deck": -1}, {"seat": 2}]
)
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(ArgumentError, match=f"{next(iter(wrong))} must be"):
        ha.play("full", **wrong)
