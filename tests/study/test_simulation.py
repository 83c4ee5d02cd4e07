import numpy as np
import pytest

import hanabi_analysis as ha
from hanabi_analysis.study.schema import TABLES
from tests.cluster import on_a_dask_cluster
from tests.logs import write_study


def counting_agent():
    class Counting:  # has state and uses chance; local, so it travels as a notebook's class does
        moves = 0

        def act(self, view, rng):
            self.moves += 1
            legal = view.legal_moves()
            return legal[-1] if self.moves % 3 else rng.choice(legal)

    return Counting()


def test_results_depend_on_the_seed_and_not_on_the_workers():
    agents = ["outer", counting_agent()]
    one, two = (ha.simulate(agents, 450, seed=5, workers=n, progress=False) for n in (1, 2))
    assert one.moves.equals(two.moves)
    assert one.games[:7].score.equals(ha.simulate(agents, 7, seed=5).games.score)
    assert not one.games[:7].turns.equals(ha.simulate(agents, 7, seed=6).games.turns)
    assert (
        ha.simulate(["full", "full"], 7, seed=5).games.deck.tolist() == one.games.deck[:7].tolist()
    )


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same():
    agents = ["full", counting_agent()]
    with on_a_dask_cluster():
        study = ha.simulate(agents, 450, progress=False)
    assert study.moves.equals(ha.simulate(agents, 450, progress=False).moves)


@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_every_table_works(players):
    study = ha.simulate(["random"] * players, decks=[3, 1], games=5)
    assert study.games.deck.tolist() == [3, 1, 3, 1, 3]
    assert len(study.moves) == study.games.turns.sum()
    assert len(study.seats) == 5 * players
    assert all(getattr(study, name).attrs["simulated"] for name in TABLES)
    assert "SIMULATED" in repr(study)


def test_playing_on_from_a_logged_position(tmp_path):
    logged = ha.load_study(write_study(tmp_path))
    study = ha.simulate(["outer", "full"], 4, start=logged.position("aa", 4))
    same = ["turn", "seat", "action", "hint_color", "hint_rank", "card_color", "card_rank"]
    for _, moves in study.moves.groupby("game"):
        assert moves[same][:3].reset_index(drop=True).equals(logged.moves[same][:3])
        assert moves.actor.isna().tolist()[:4] == [True, True, True, False]
    assert study.games[["inherited_turns", "deck"]].to_numpy().tolist() == [[3, 7]] * 4
    assert study.agreement("outer").query("seat == 0 and turn > 3").agrees.all()
    with pytest.raises(ha.HanabiAnalysisError, match="has turns 1 to"):
        logged.position("aa", 99)
    with pytest.raises(ha.HanabiAnalysisError, match="no game 'zz'"):
        logged.position("zz", 1)


class Faulty:
    def __init__(self, fault):
        self.fault = fault

    def act(self, view, rng):
        return self.fault() if len(view.history) == 3 else ha.Move.discard(np.int64(0))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: ha.Move.play(7), r"illegal move \(play slot 7\): a hand of 5"),
        (lambda: ha.Move.hint(1, rank=1), "cannot hint themselves"),
        (lambda: None, "must return a Move"),
        (lambda: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_fault_names_the_agent_the_seed_and_the_turn(fault, cause, workers):
    where = r"'faulty' in seat 1 \(seed 9, game sim-00001, deck 4, turn 4\)"
    with pytest.raises(ha.HanabiAnalysisError, match=f"{where}.*{cause}"):
        ha.simulate(["outer", Faulty(fault)], decks=[4], seed=9, workers=workers)


@pytest.mark.parametrize(
    ("agents", "options", "cause"),
    [
        ("full", {}, "one agent for each"),
        (["full"] * 3, {}, "two-player"),
        (["full", object()], {}, "no method act"),
        (["full"] * 2, {"games": 2.5}, "whole number"),
        (["full"] * 2, {"decks": ["one"]}, "decks must list"),
        (["full"] * 2, {"rules": "house"}, "'server', 'standard'"),
        (["full"] * 2, {"start": ("game", 3)}, "study.position"),
    ],
)
def test_bad_arguments_say_why(agents, options, cause):
    with pytest.raises(ha.HanabiAnalysisError, match=cause):
        ha.simulate(agents, **options)


def test_agreement_with_an_agent_that_can_only_act():
    class Oldest(ha.agents.Full):  # its inherited rules no longer describe it
        def act(self, view, rng):
            return ha.Move.discard(0)

    class Coin:
        def act(self, view, rng):
            return ha.Move.discard(rng.randrange(2))

    study = ha.simulate(["outer", Oldest()], 2)
    assert study.seats.name.tolist()[:2] == ["outer", "oldest"]
    slots = study.moves.slot.where(study.moves.action == "discard").fillna(9)
    for agent, options, exact in [(Oldest(), 1, True), (Coin(), 2, False)]:
        judged = study.agreement(agent)
        assert judged.agrees.tolist() == (slots < options).tolist()
        assert set(zip(judged.options, judged.exact, strict=True)) == {(options, exact)}


def test_the_plots_of_games_work_and_say_simulated():
    study = ha.simulate(["full", "outer"], 20)
    for ax in ha.figures.calibration(study.plays), ha.figures.score_by(study.games, "ai"):
        assert ax.figure.get_supxlabel() == "Simulated data"
