"""A picture or a table shows each game and person once, and calls each number what it is."""

import numpy as np
import pandas as pd
import pytest

from hanabi_analysis import figures, stats
from hanabi_analysis.errors import ArgumentError, ModelError
from hanabi_analysis.figures import table

REAL = pd.DataFrame({"ai": list("abc") * 10, "score": np.random.default_rng(0).normal(size=30)})


def test_a_trajectory_is_of_one_side(demo):
    with pytest.raises(ModelError, match="mix the play of people with that of AIs"):
        figures.trajectories(demo.behavior, "full", outcome="misplays")
    with pytest.raises(ArgumentError, match="same game_number"):
        figures.trajectories(demo.behavior.drop(columns="actor"), "full", outcome="misplays")
    own = demo.behavior.query("actor == 'human' and ai == 'full'").sort_values("game_number")
    ax = figures.trajectories(
        own.rename(columns={"participant": "subject"}), "full", outcome="misplays"
    )
    first = own.groupby("participant").misplays.first().mean()
    assert ax.lines[0].get_ydata()[0] == pytest.approx(first)


def test_each_game_is_counted_once_at_its_own_score(demo):
    expected = np.bincount(demo.games.query("ai == 'outer'").score.dropna(), minlength=26)
    for rows in demo.games, demo.behavior:
        bars = figures.score_counts(rows).containers[0]
        assert [bar.get_height() for bar in bars] == list(expected)
    with pytest.raises(ArgumentError, match="mean of its games"):
        figures.score_counts(demo.blocks)
    for scores in REAL.score.abs(), -1:
        with pytest.raises(ArgumentError, match="whole numbers from 0"):
            figures.score_counts(REAL.assign(score=scores))


def test_the_boxes_under_letters_are_of_peoples_means():
    keen = pd.DataFrame({"ai": "a", "score": np.arange(50.0), "participant": 99})
    rows = pd.concat([REAL.assign(participant=range(30)), keen])
    expected = {"people": [*REAL.score[::3], 24.5], "model": rows.score[rows.ai == "a"]}
    for errors, values in expected.items():
        ax = figures.letter_plot("score ~ ai", rows, errors=errors)
        median = next(line for line in ax.lines if line.get_linewidth() == 1.5)
        assert median.get_ydata()[0] == pytest.approx(np.median(values))
        assert ax.get_xticklabels()[0].get_text().endswith(f"n = {len(values)}")


def test_no_two_intervals_share_a_line(demo):
    people = demo.participants
    effects = stats.mediation(people, "ai", "intention", "like", resamples=20)
    screened = stats.screen(stats.ordinal, ["like ~ ai", "skill ~ ai"], people, ["score", "age"])
    for result, label in (effects, "effect"), (effects, "contrast"), (screened, "term"):
        ticks = figures.intervals(result, label).get_yticklabels()
        assert len({tick.get_text() for tick in ticks}) == len(result)
    with pytest.raises(ArgumentError, match="would hide each other"):
        figures.intervals(pd.DataFrame({"ai": ["a", "a"], "estimate": [1.0, 2.0]}), "ai")


@pytest.mark.parametrize("test", [stats.welch, lambda rows: stats.means(rows, "ai")])
def test_a_simulated_result_is_known_among_real_ones(demo, test):
    real, other = test(REAL), test(REAL[3:])
    joined = pd.concat([real, test(demo.participants)], ignore_index=True)
    assert "Simulated" in repr(table(joined))
    assert "Simulated" not in repr(table(joined[: len(real)]))
    assert "Simulated" not in repr(table(pd.concat([real, other])))


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_simulated_ids_are_known_in_any_column(dtype):
    rows = REAL.assign(who=pd.Series([f"sim-{n:04}" for n in range(30)], dtype=dtype))
    for frame in rows, rows.set_index("who"):
        assert "Simulated" in repr(table(stats.welch(frame)))


def test_an_unadjusted_p_does_not_pass_for_holms():
    result = stats.welch(REAL)
    assert "p (Holm)" in repr(table(result, columns=["contrast", "estimate", "p"]))
    printed = repr(table(result[["contrast", "estimate", "p"]]))
    assert "Holm" not in printed
    assert "Neither p nor any interval is adjusted" in printed


def test_log_odds_are_called_so_whatever_was_done_to_the_odds_ratio(demo):
    result = stats.ordinal("like ~ ai", demo.participants, pairs="ai")
    some = result[["contrast", "odds_ratio", "lower", "upper"]]
    renamed = some.rename(columns={"odds_ratio": "OR"})
    for frame in some.round(2), some.round(1), renamed, renamed.round(2):
        assert "Lower bound (log odds)" in repr(table(frame))
    own = some.assign(lower=np.exp(some.lower), upper=np.exp(some.upper))
    assert "log odds" not in repr(table(own))
    assert "Log odds [95% CI]" in repr(table(result.rename(columns={"odds_ratio": "OR"})))
