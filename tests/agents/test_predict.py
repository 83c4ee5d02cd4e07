"""Predicting how agents do with people. predicted_gains.py measures the intervals' coverage."""

from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hanabi_analysis as ha
from hanabi_analysis import prediction
from hanabi_analysis.agents.learned.imitation import Imitation
from hanabi_analysis.demo import Imperfect
from hanabi_analysis.errors import ArgumentError, InsufficientDataError
from tests.agents import predicted_gains
from tests.cluster import on_a_dask_cluster

AIS = predicted_gains.AIS
AGENTS = ["random", "full", "full"]
quick = partial(ha.predict, refits=2, games=10, progress=False)


@pytest.fixture(scope="module")
def small():
    return ha.demo_study(8)


@pytest.fixture(scope="module")
def thirty():
    return ha.demo_study(30)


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


def test_a_third_strike_is_scored_by_the_studys_rule_unless_another_is_given(
    small, predicted, tmp_path
):
    zero = quick(AGENTS, small, strikeout="zero")
    assert zero["mean"][0] == 0 < predicted["mean"][0]
    assert "A third strike scores 0." in repr(ha.figures.table(zero))
    small.export(tmp_path / "games")
    (tmp_path / "study.toml").write_text('games = "games"\nstrikeout = "zero"')
    assert quick(AGENTS, ha.load_study(tmp_path)).equals(zero)
    assert quick(AGENTS, ha.load_study(tmp_path), strikeout="keep").equals(predicted)


def test_agents_by_name_play_under_the_rules_that_are_given(small):
    class Discarder:
        def act(self, view, rng):
            return ha.Move.discard(0)

    assert list(quick({"ours": Discarder(), "base": "full"}, small).ai) == ["ours", "base"]
    with pytest.raises(ha.HanabiAnalysisError, match="discard at 8 tokens"):
        quick([Discarder()], small, rules="standard")


def t(df):
    return stats.t.isf(0.025, df)


def scripted(monkeypatch, study, tried, miss, extra_when_left_out=0):
    """Replace the model. ``tried`` has each fit's points on its decks, with the agents in turn.

    In a first game, the model scores as the person did, plus ``miss(game)``.
    """
    first = study.games[study.games.is_first]
    replayed = pd.Series([game.score + miss(game) for game in first.itertuples()])
    fits = [[*points, *replayed] for points in tried]
    fits += [replayed + extra_when_left_out * (first.ai == ai).to_numpy() for ai in sorted(AIS)]
    remaining = iter(fits)

    def fit_and_play(*_):
        return [(points, points < 13) for points in next(remaining)]

    monkeypatch.setattr(prediction, "_fit_and_play", fit_and_play)
    return remaining


def test_the_spread_between_fits_by_hand(thirty, monkeypatch, capsys):
    tried = [[10, 13] * 4, [11, 13] * 4, [12, 16] * 4]
    unused = scripted(monkeypatch, thirty, tried, lambda game: 0)
    table = ha.predict(["outer", "full"], thirty, refits=3, games=4)
    assert "3/3" in capsys.readouterr().err
    bounds = stats.t.interval(0.95, 2, 3, np.sqrt(4 / 3))  # the gains are 3, 2 and 4
    assert (table.gain_lower[1], table.gain_upper[1]) == pytest.approx(bounds)
    assert (list(table["mean"]), list(table.strikeout)) == ([11, 14], [1, 0])
    assert len(list(unused)) == 3  # no agent is new, so no AI was left out


def test_fits_that_agree_leave_the_luck_of_the_games(thirty, monkeypatch):
    scripted(monkeypatch, thirty, [[10, 11, 10, 15] * 15] * 3, lambda game: 0)
    full = quick(["outer", "full"], thirty, refits=3, games=30).iloc[1]
    luck = t(89) * np.std([1, 5] * 45, ddof=1) / np.sqrt(30) * np.sqrt(4 / 3)
    assert (full.gain_lower, full.gain_upper) == pytest.approx((3 - luck, 3 + luck))
    assert (full.lower, full.upper) == pytest.approx((13 - luck, 13 + luck))


def test_an_interval_reaches_to_where_the_miss_puts_people(thirty, monkeypatch):
    misses = {"outer": -3, "full": 1, "intentional": 0}
    scripted(monkeypatch, thirty, [[10, 15]] * 2, lambda game: misses[game.ai])
    table = quick(["outer", "full"], thirty, games=1)
    assert table[["lower", "upper"]].to_numpy().tolist() == [[10, 13], [14, 15]]
    assert (table.gain_lower[1], table.gain[1], table.gain_upper[1]) == (1, 5, 5)
    assert table.miss[0] == pytest.approx(thirty.participants.ai.map(misses).astype(int).mean())
    assert "+1.0 with full, +0.0 with intentional, -3.0 with outer" in repr(ha.figures.table(table))


def test_a_miss_has_the_error_of_the_people_behind_it(thirty, monkeypatch):
    scripted(monkeypatch, thirty, [[12]] * 2, lambda game: 12 - game.score)
    table = quick(["full"], thirty, games=1)
    people = stats.ttest_1samp(thirty.participants.query("ai == 'full'").score, 12)
    lower, upper = people.confidence_interval()
    margin = (upper - lower) / 2
    assert table.lower[0] == pytest.approx(min(lower, 12 - margin))
    assert table.upper[0] == pytest.approx(max(upper, 12 + margin))


@pytest.mark.parametrize(
    ("own_error", "error"), [(0, 1.5), (1, 1.5), (-4, np.sqrt((1.5**2 + 4**2) / 2))]
)
def test_a_new_agent_has_the_error_of_leaving_an_ai_out(thirty, monkeypatch, own_error, error):
    scripted(monkeypatch, thirty, [[12, 10, 13]] * 2, lambda game: 0, own_error)
    table = quick(["companion", "outer", "random"], thirty, games=1)
    margin = t(3) * error
    assert list(table.upper - table["mean"]) == pytest.approx([margin, 0, margin])
    assert list(table.gain - table.gain_lower) == pytest.approx([0, margin, margin * np.sqrt(2)])
    assert "new to it (companion, random)" in repr(ha.figures.table(table))


def test_the_usual_miss_may_not_apply_to_a_new_agent(thirty, monkeypatch):
    scripted(monkeypatch, thirty, [[1, 9]] * 2, lambda game: -8)
    table = quick(["random", "full"], thirty, games=1)
    assert table.lower[0] == 0
    assert table.gain_upper[1] > (9 + 8) - 1


def test_an_ai_with_few_first_games_counts_as_new(thirty):
    people = thirty.participants
    fewer = people.participant.drop(people.index[people.ai == "full"][4:])
    table = quick(["outer", "full"], thirty.where(people=fewer), games=1)
    assert "new to it (full)" in repr(ha.figures.table(table))


def test_each_ai_is_left_out_of_one_fit(thirty, monkeypatch):
    fitted, imitation_of = [], prediction.imitation_of

    def noting(moves):
        fitted.append({game.ai for game, _ in moves.turns})
        return imitation_of(moves)

    scripted(monkeypatch, thirty, [[10]] * 2, lambda game: 0)
    monkeypatch.setattr(prediction, "imitation_of", noting)
    quick(["companion"], thirty, games=1)
    assert [set(AIS) - ais for ais in fitted] == [set(), {"full"}, {"intentional"}, {"outer"}]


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


def test_there_are_no_intervals_until_an_ai_of_the_study_can_be_run():
    study = ha.demo_study(12, design="within")
    table = quick(["full", "outer"], study, games=1)
    assert table[["lower", "upper", "miss"]].isna().all(axis=None)
    assert table.loc[1, ["gain_lower", "gain_upper"]].isna().all()
    assert "Add the study's AIs to the agents" in repr(ha.figures.table(table))

    steady = Imperfect(0)
    steady.name = "steady"
    assert quick([steady, "outer"], study, games=1).notna().all(axis=None)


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
    assert quick(AGENTS, small, workers=2).equals(predicted)
    with on_a_dask_cluster():
        assert quick(AGENTS, small).equals(predicted)


@pytest.mark.slow
def test_an_interval_holds_the_true_gain_and_not_zero():
    agents = ["random", "intentional"]
    means = predicted_gains.true_means(agents, 200)
    found = predicted_gains.on_demo(agents, 0, means, refits=4, games=30)
    assert found[["holds_mean", "holds_gain"]].all(axis=None)
    assert found.gain_lower[1] > 0


@pytest.mark.slow
@pytest.mark.parametrize("left_out", [None, *AIS])
def test_the_intervals_hold_what_people_did(study, left_out):
    newcomers = study.where(games=study.games.game[study.games.is_first])
    found = predicted_gains.without(newcomers, left_out, refits=6, games=60)
    assert found[["holds_mean", "holds_gain"]].all(axis=None)
    assert (found.upper - found.lower).max() < 15


@pytest.mark.slow
def test_the_error_with_a_new_agent_is_that_of_the_public_data(study):
    errors = predicted_gains.new_ai_errors(study, seeds=1)
    measured = predicted_gains.root_mean_square(errors)
    assert measured == pytest.approx(prediction.NEW_AI_ERROR, abs=0.4)
