"""An agent with ``watch`` gets each turn once: to act on, or to watch."""

import pytest

import hanabi_analysis as ha
from hanabi_analysis.errors import AgentError


class Attentive:
    """Fails unless it has been shown every earlier turn, in order and from its own seat."""

    def __init__(self):
        self.seats = []

    def watch(self, view):
        assert len(view.history) == len(self.seats)
        assert [seat for seat, hand in enumerate(view.hands) if not hand] == [view.seat]
        self.seats.append(view.seat)
        assert len(set(self.seats)) == 1

    def act(self, view, rng):
        Attentive.watch(self, view)
        return view.legal_moves()[-1]


class Blind:
    name = "attentive"

    def act(self, view, rng):
        return view.legal_moves()[-1]


@pytest.mark.parametrize("players", [2, 3, 5])
def test_it_sees_every_turn_of_a_simulated_game_and_changes_none(players):
    watched = ha.simulate([Attentive] * players, 2).moves
    assert len(watched) > 100
    assert watched.equals(ha.simulate([Blind] * players, 2).moves)


def test_it_watches_before_the_move_and_never_its_own():
    turns = []

    class Counting(Blind):
        def watch(self, view):
            turns.append(len(view.history) + 1)

    moves = ha.simulate(["random", Counting, Blind], 1).moves
    assert turns == moves.query("seat != 1").turn.tolist()


def test_in_cross_play_from_a_position_and_in_agreement():
    study = ha.cross_play([Attentive, "full"], 1)
    assert (study.games.turns > 4).all()
    game = study.games.game[0]
    resumed = ha.simulate([Attentive] * 2, 1, start=study.position(game, 10))
    assert resumed.games.turns[0] == study.games.turns[0]
    judged = study.agreement(Attentive)
    assert judged.query("game == @game").agrees.all()
    assert not judged.agrees.all()


def test_an_error_in_watch_names_the_watcher():
    class Faulty(Blind):
        name = "faulty"

        def watch(self, view):
            raise KeyError("memory")

    with pytest.raises(AgentError, match=r"'faulty' in seat 1 \(.*turn 1\) raised KeyError"):
        ha.simulate(["full", Faulty], 1)
    with pytest.raises(AgentError, match=r"'faulty' in seat 0 \(.*turn 1\) raised KeyError"):
        ha.simulate(["full", "full"], 1).agreement(Faulty)
