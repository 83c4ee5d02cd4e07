"""`ha.play`, driven by the messages that its table sends. test_jupyterlab.py has the browser."""

import json
import random
import shutil
import subprocess
import sys
import time
import warnings

import pytest
from IPython.core.formatters import DisplayFormatter

import hanabi_analysis as ha
from hanabi_analysis.errors import ArgumentError, FileError
from hanabi_analysis.game.cards import shuffled_deck
from hanabi_analysis.views import playing
from tests.agents.test_watch import Attentive
from tests.views.at_the_table import actions, choose, finish, load, sent, started, state


class Discarder:
    def act(self, view, rng):
        rank = view.hands[view.partner][0].rank
        return ha.Move.hint(view.partner, rank=rank) if view.tokens == 8 else ha.Move.discard(0)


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
    for game, score in zip(games, table.score, strict=True):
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
    monkeypatch.setattr(playing, "shuffled_deck", {1: tuple(deck), 2: tuple(other)}.get)
    seen = []
    for seed in (1, 2):
        game = ha.play(type(f"Bot{seed}", (Discarder,), {}), "P", seed, tmp_path, seat=seat)
        seen.append([sent(game)])
        for choice in ["go", "h1", "h1"]:
            choose(game, choice)
            seen[-1].append(sent(game))
        assert len(actions(game)) == 4 + seat
    assert seen[0] == seen[1]


def test_a_game_ends_when_no_play_is_left_as_on_hanab_live(tmp_path, monkeypatch):
    ones_first = tuple(sorted(shuffled_deck(11), key=lambda card: card.rank))
    monkeypatch.setattr(playing, "shuffled_deck", lambda seed: ones_first)
    game = started(Discarder, "P", 1, tmp_path)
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
    assert "intentional" not in sent(started("intentional", out=tmp_path))
    assert "hand of Robin" in sent(started("intentional", out=tmp_path, label="Robin"))


def test_late_repeated_and_illegal_choices_make_no_move(tmp_path):
    game = started("full", "P", 11, tmp_path)
    for choice in ("d1", "p6", "go", None, ["p1"]):  # no discard at 8 tokens
        choose(game, choice)
    assert game.file is None
    for _ in range(2):
        choose(game, "p1", step=2)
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

    game = started(Faulty, "P", 11, tmp_path)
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
    game = started("full", "P", 11, tmp_path / "games")
    choose(game, "p1")
    assert state(game)["problem"].startswith("cannot write")
    assert state(game)["choices"] == ["go"]
    (tmp_path / "games").unlink()
    choose(game, "go")
    assert len(actions(game)) == 2


def test_a_game_whose_file_is_deleted_is_saved_again(tmp_path):
    game = started("full", "P", 11, tmp_path)
    choose(game, "p1")
    game.file.unlink()
    choose(game, "p1")
    assert len(actions(game)) == 4


@pytest.mark.parametrize("moves_before", [0, 1])
def test_of_two_windows_on_one_game_only_the_first_to_move_goes_on(tmp_path, moves_before):
    stale = started("full", "P", 11, tmp_path)
    for _ in range(moves_before):
        choose(stale, "p1")
    live = started("full", "P", 11, tmp_path)
    choose(live, "p2")
    saved = live.file.read_bytes()
    choose(stale, "p3")
    assert "gone on in another window" in state(stale)["problem"]
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [saved]


class Forgetful:
    """Its moves depend on its ``rng``, and on how many turns it has seen."""

    turns = 0

    def watch(self, view):
        self.turns += 1

    def act(self, view, rng):
        self.turns += 1
        safe = [move for move in view.legal_moves() if move.action != "play"]
        return safe[(rng.randrange(99) + self.turns) % len(safe)]


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("agent", ["outer", Forgetful])
def test_a_game_that_is_resumed_at_every_turn_is_the_same_game(tmp_path, agent, seat):
    whole = ha.play(agent, "P", 11, tmp_path / "whole", seat=seat)
    choices = finish(whole)[1:]
    assert len(choices) > 10
    for choice in choices:
        resumed = started(agent, "P", 11, tmp_path / "resumed", seat=seat)
        choose(resumed, choice)
    assert actions(resumed) == actions(whole)
    assert state(resumed)["pictures"] == state(whole)["pictures"]
    assert len(list((tmp_path / "resumed").iterdir())) == 1


def test_saved_moves_stand_if_the_agent_would_now_choose_others(tmp_path):
    class Unseeded(Forgetful):
        def act(self, view, rng):
            return super().act(view, random.SystemRandom())

    first = ha.play(Unseeded, "P", None, tmp_path)
    finish(first, turns=8)
    second = ha.play(Unseeded, " p", None, tmp_path)
    assert state(second)["page"] == "resume"
    choose(second, "go")
    assert state(second)["pictures"][0] == state(first)["pictures"][0]
    assert len(state(second)["log"]) == 14


def test_a_game_goes_on_after_its_agent_is_mended(tmp_path):
    class Mine:
        def act(self, view, rng):
            raise ConnectionError

    broken = started(Mine, "P", 11, tmp_path)
    choose(broken, "p1")
    assert state(broken)["failed"]
    Mine.act = Discarder.act
    mended = ha.play(Mine, "P", 11, tmp_path)
    finish(mended)
    assert mended.file == broken.file
    assert "ConnectionError" in mended.file.read_text()
    assert load(tmp_path, "mine").games.score.notna().tolist() == [True]


def test_a_deck_that_the_person_has_seen_is_not_dealt_again(tmp_path):
    waiting = ha.play("full", "P01", 11, tmp_path)
    finish(ha.play("full", "P01", 11, tmp_path / "laptop"))
    finish(ha.play("full", "P01", 12, tmp_path), turns=2)
    for agent in ("full", "outer"):
        with pytest.raises(ArgumentError, match="has finished this deck"):
            ha.play(agent, "p01", 11, tmp_path)
    choose(waiting, "go")
    assert "has finished this deck" in state(waiting)["problem"]
    for other in ({"agent": "outer"}, {"agent": "full", "seat": 1}):
        with pytest.raises(ArgumentError, match="began this deck with another"):
            ha.play(player="P01", deck=12, out=tmp_path, **other)
    assert state(ha.play("full", "P02", 11, tmp_path))["page"] == "start"


def test_a_damaged_game_stops_only_its_own_player(tmp_path):
    game = ha.play("full", "P1", 11, tmp_path)
    finish(game)
    game.file.write_text(game.file.read_text()[:-50])
    with pytest.raises(FileError, match="is damaged"):
        ha.play("full", "P1", 11, tmp_path)
    assert state(ha.play("full", "P", 11, tmp_path))["page"] == "start"


def test_a_game_that_has_no_notes_is_resumed(tmp_path):
    game = ha.play("full", "P", 11, tmp_path)
    finish(game, turns=3)
    saved = json.loads(game.file.read_text())
    del saved["hanabi-analysis"]
    game.file.write_text(json.dumps(saved))
    finish(ha.play("full", "P", 11, tmp_path))
    study = load(tmp_path, "full")
    assert study.games.time.isna().tolist() == [True]
    assert study.moves.seconds.notna().tolist()[:7] == [False] * 5 + [True] * 2


def test_each_move_has_its_seconds_but_one_that_a_break_came_into(tmp_path, monkeypatch):
    clock = [0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    class Slow(Discarder):
        def act(self, view, rng):
            clock[0] += 0.25
            return super().act(view, rng)

    for thinking in ([3, 7.5], [2, 4]):
        game = ha.play(Slow, "P", 11, tmp_path)
        clock[0] += 100  # reading the rules
        choose(game, "go")
        for seconds in thinking:
            clock[0] += seconds
            choose(game, state(game)["choices"][-1])
    moves = load(tmp_path, "slow").moves
    assert moves.seconds.fillna(-1).tolist() == [3, 0.25, 7.5, 0.25, -1, 0.25, 4, 0.25]


def test_two_laptops_merge_in_the_order_of_play(tmp_path):
    for laptop, person, deck in [
        ("a", "P2", 1),
        ("a", "P1", 2),
        ("b", "P1", 3),
        ("b", "P2", 4),
        ("a", "P1", 5),
    ]:
        finish(ha.play("full" if deck % 2 else "outer", person, deck, tmp_path / laptop))
    for laptop in "ab":
        shutil.copytree(tmp_path / laptop, tmp_path / "all", dirs_exist_ok=True)
    games = load(tmp_path / "all", "full", "outer").games
    assert games.deck.tolist() == [1, 2, 3, 4, 5]
    assert games.game_number.tolist() == [1, 1, 2, 2, 3]
    assert abs(games.time.max().timestamp() - time.time()) < 60


def test_two_laptops_give_one_persons_games_different_file_names(tmp_path):
    games = [ha.play("full", "P", deck, tmp_path / str(deck)) for deck in (1, 2)]
    for game in games:
        finish(game, turns=2)
    assert games[0].file.name != games[1].file.name


def test_a_slow_clock_does_not_reorder_a_persons_games(tmp_path):
    first = ha.play("full", "P", 1, tmp_path)
    finish(first)
    saved = json.loads(first.file.read_text())
    saved["hanabi-analysis"]["began"] = "2999-01-01T00:00:00+00:00"
    first.file.write_text(json.dumps(saved))
    finish(ha.play("full", "P", 2, tmp_path))
    assert load(tmp_path, "full").games.sort_values("game_number").deck.tolist() == [1, 2]


def test_a_saved_game_has_only_one_key_that_hanab_live_lacks(tmp_path):
    """Its server skips unknown keys, but needs a whole number as ``id``, and at least one move."""
    game = started("full", "P", 11, tmp_path)
    assert not list(tmp_path.iterdir())
    choose(game, "p1")
    saved = json.loads(game.file.read_text())
    assert saved.keys() == {"id", "players", "deck", "actions", "options", "hanabi-analysis"}
    assert (saved["id"], saved["options"]) == (1, {"variant": "No Variant"})
    assert all(action.keys() <= {"type", "target", "value"} for action in saved["actions"])


@pytest.mark.slow
def test_two_kernels_never_take_one_number(tmp_path):
    code = """import os, sys, hanabi_analysis as ha
games = [ha.play("full", f"P{os.getpid()}", deck, sys.argv[1]) for deck in range(40)]
for game in games: game._handle_custom_msg({"step": 1, "choice": "go"}, [])
print(flush=True), input()
for game in games: game._handle_custom_msg({"step": 2, "choice": "p1"}, [])"""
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
