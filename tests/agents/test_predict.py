"""Predicting how agents do with people. predicted_gains.py measures the intervals' coverage."""

from collections import Counter
from functools import partial

import joblib
import numpy as np
import pytest
from scipy import stats

import hanabi_analysis as ha
from hanabi_analysis import simulation
from hanabi_analysis.agents.learned.imitation import Imitation
from hanabi_analysis.errors import ArgumentError, InsufficientDataError
from tests.agents.predicted_gains import predictions, true_gains

AGENTS = ["random", "full", "full"]
quick = partial(ha.predict, refits=2, games=10, progress=False)


@pytest.fixture(scope="module")
def small():
    return ha.demo_study(8)


@pytest.fixture(scope="module")
def predicted(small):
    return quick(AGENTS, small)


def test_gains_are_over_the_first_agent_on_the_same_decks(predicted):
    names = "ai mean lower upper strikeout gain gain_lower gain_upper miss"
    assert list(predicted) == names.split()
    assert list(predicted.ai) == ["random", "full", "full 2"]
    assert list(predicted.gain) == pytest.approx(predicted["mean"] - predicted["mean"][0])
    assert predicted.gain[1] > 3
    assert predicted.strikeout[0] == 1
    assert list(predicted.iloc[1, 1:]) == list(predicted.iloc[2, 1:])
    assert "Simulated data. Gains are over random" in repr(ha.figures.table(predicted))


def test_the_interval_and_the_miss_by_hand(small, monkeypatch, capsys):
    first, second, fits = [10, 12, 17], [13, 14, 21], iter(range(3))

    def refit(lessons, seed, trials):
        fit = next(fits)
        return [(first[fit], True), (second[fit], False)] * 4 + [(7, True)] * (len(trials) - 8)

    monkeypatch.setattr(simulation, "_refit", refit)
    table = ha.predict(["outer", "full"], small, refits=3, games=4)
    assert "3/3" in capsys.readouterr().err
    bounds = stats.t.interval(0.95, 2, 3, np.sqrt(4 / 3))  # the gains are 3, 2 and 4
    assert (table.gain_lower[1], table.gain_upper[1]) == pytest.approx(bounds)
    assert (list(table["mean"]), list(table.strikeout)) == ([13, 16], [1, 0])
    assert table.miss[0] == pytest.approx(7 - small.participants.score.mean())
    for ai, score in small.participants.groupby("ai").score.mean().items():
        assert f"{7 - score:+.1f} with {ai}" in repr(ha.figures.table(table))


def test_each_fit_is_to_another_resample_of_people(small, monkeypatch):
    drawn, learn = [], Imitation.learn

    def brief(self, seed, on_step, people):
        self.steps = 20
        drawn.append(Counter(people))
        weights = learn(self, 0, on_step, people).weights
        assert (weights != learn(self, 0, on_step, self.people).weights).any()
        return learn(self, seed, on_step, people)

    monkeypatch.setattr(Imitation, "learn", brief)
    quick(["full"], small, games=1)
    assert [each.total() for each in drawn] == [8, 8]
    assert drawn[0] != drawn[1]


def test_ais_that_cannot_be_run_leave_the_miss_unknown():
    table = quick(["full"], ha.demo_study(6, design="within"), games=1)
    assert table.miss.isna().all()
    assert "is unknown" in repr(ha.figures.table(table))


def test_bad_arguments(small):
    for bad in ({"agents": "full"}, {"refits": 1}, {"games": 0}, {"workers": 0}):
        with pytest.raises(ArgumentError, match=next(iter(bad))):
            quick(**{"agents": ["full"], "study": small} | bad)
    with pytest.raises(ArgumentError, match="a whole Study"):
        quick(["full"], small.games)
    with pytest.raises(InsufficientDataError, match="two people"):
        quick(["full"], ha.demo_study(30).where(people=["sim-0001"]))


@pytest.mark.slow
def test_processes_and_a_dask_cluster_give_the_same(small, predicted):
    from distributed import Client, LocalCluster

    assert quick(AGENTS, small, workers=2).equals(predicted)
    with (
        LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        assert quick(AGENTS, small).equals(predicted)
        assert any(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.slow
def test_an_interval_holds_the_true_gain_and_not_zero():
    agents = ["random", "intentional"]
    found = predictions(agents, 1, true_gains(agents, 200), refits=4, games=30)
    assert found.covered.all()
    assert (found.gain_lower > 0).all()
