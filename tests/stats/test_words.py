"""Sentences, Table 1, and what a result says about itself."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import hanabi_analysis as ha
from hanabi_analysis import stats, wording
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.metadata import method_of

RESULTS = {
    "anova": lambda study: stats.anova("score ~ ai", study.participants, errors="model"),
    "coefficients": lambda study: stats.coefficients("score ~ ai", study.participants),
    "tukey": lambda study: stats.tukey("score ~ ai", study.participants, "ai"),
    "welch": lambda study: stats.welch(study.participants, equivalent_within=2),
    "paired": lambda study: stats.paired(study.games),
    "mixed": lambda study: stats.mixed("score ~ ai", study.games),
    "ordinal": lambda study: stats.ordinal("like ~ ai", study.participants),
    "logistic": lambda study: stats.logistic("strikeout ~ ai", study.participants, pairs="ai"),
    "marginal_means": lambda study: stats.marginal_means("score ~ ai", study.participants, "ai"),
    "means": lambda study: stats.means(study.participants, "ai"),
    "kendall": lambda study: stats.kendall(study.participants, ["like", "skill"], "score"),
    "reliability": lambda study: stats.reliability(study.participants, ["like", "skill"]),
    "bootstrap": lambda study: stats.bootstrap(study.games[["participant"]], len, resamples=9),
}


@pytest.mark.parametrize("method", RESULTS)
def test_every_result_is_worded_with_its_interval_and_n(demo, method):
    result = RESULTS[method](demo)
    texts = stats.sentences(result)
    assert method_of(result).method == method
    assert len(texts) == len(result)
    assert "95% CI [" in texts[0]
    size = demo.participants.ai.value_counts()["full"] if method == "welch" else result.n[0]
    assert f"{size:,}" in texts[0].rpartition("(")[2]
    assert all(text.endswith("; simulated data).") and "nan" not in text for text in texts)
    assert stats.sentences(result.tail(1)) == texts[-1:]


def test_sentences_on_the_public_data(study):
    people = study.participants
    tests = stats.sentences(stats.welch(people, equivalent_within=2))
    assert tests[1].endswith("(n = 72 and 78).")
    assert "-" not in tests[0].replace("Holm-", "")
    assert tests[0].replace("\N{MINUS SIGN}", "-") == (
        "The difference in score (full - outer) was 0.97, 95% CI [-0.81, 2.76], t(143.74) = 1.08, "
        "p = .283, g = 0.17; equivalence within ±2 was not shown, 90% CI [-0.52, 2.47], "
        "TOST p = .129 (n = 78 and 78)."
    )
    assert stats.sentences(stats.ordinal("like ~ ai", people))[0] == (
        "The odds ratio of a higher answer to “Enjoyed playing with the AI” for AI (full against "
        "outer) was 1.30, 95% CI [0.72, 2.35], t(143.54) = 0.86, p = .389 (N = 214; 14 left out; "
        "robust errors)."
    )
    pairs = stats.ordinal("like ~ ai", people, pairs="ai")
    assert "for full against outer was 1.30" in stats.sentences(pairs)[0]


def test_the_interval_of_eta_squared_inverts_the_noncentral_f():
    data = pd.DataFrame({"y": np.random.default_rng(0).normal(size=30), "a": list("pqr") * 10})
    data["y"] += 2 * (data.a == "p")
    table = stats.anova("y ~ a", data, errors="model")
    text = stats.sentences(table)[0]
    share = f"η² = {table.sum_sq[0] / table.sum_sq.sum():.2f}".replace("0.", ".")
    assert share in text
    assert share in stats.sentences(stats.anova("y ~ a", data))[0]
    bounds = np.array(text.split("[")[1].split("]")[0].split(", "), dtype=float)
    tails = scipy.stats.ncf.cdf(table.F[0], 2, 27, 30 * bounds / (1 - bounds))
    np.testing.assert_allclose(tails, [0.975, 0.025], atol=0.005)


def test_sentences_keep_the_level_small_numbers_and_doubts():
    data = pd.DataFrame({"score": np.array([1, 2, 3, 5, 7, 9]) / 1e4, "ai": list("aaabbb")})
    text = stats.sentences(stats.welch(data, alpha=0.1))[0]
    assert "was 0.00050, 90% CI [0.00019, 0.00081]" in text
    with pytest.warns(ha.HanabiAnalysisWarning):
        separated = stats.logistic("high ~ ai", data.assign(high=data.ai == "b"))
    said = stats.sentences(separated)[1]
    assert said.endswith("estimated (N = 6; robust errors; the fit did not converge).")


def test_a_bound_near_zero_keeps_its_sign():
    data = pd.DataFrame({"score": [1, 2, 3, 4.158, 6.158, 8.158], "ai": list("aaabbb")})
    result = stats.welch(data)
    assert 0 < result.lower[0] < 0.005
    assert f"CI [{result.lower[0]:.3f}, 8.31]" in stats.sentences(result)[0]


def test_joined_results_stay_marked_but_lose_their_method(demo, tmp_path):
    logged, strict = (stats.welch(demo.participants, outcome=c) for c in ("score", "strict_score"))
    joined = pd.concat([logged, strict])
    assert joined.attrs["simulated"]
    for changed in joined, joined.tail(1), logged.assign(estimate=-logged.estimate):
        assert method_of(changed) is None
        with pytest.raises(ArgumentError, match="one test or model"):
            stats.sentences(changed)
    logged.to_parquet(tmp_path / "result.parquet")
    assert stats.sentences(pd.read_parquet(tmp_path / "result.parquet")) == stats.sentences(logged)


def test_table_one_of_the_public_data(study):
    table = stats.sample(study.participants, by="ai").set_index(["variable", "level"])
    assert table.loc["People", ""].tolist() == ["78", "78", "72", "228"]
    gamers = study.participants.query("gamer == 'yes' and ai == 'full'")
    assert table.full["Calls self a gamer", "yes"] == f"{len(gamers)} ({len(gamers) / 78:.0%})"
    counts = table["all"].str.split().str[0].astype(int).groupby("variable").sum()
    assert counts.tolist() == [228] * 10  # the nine questions, and not consent


def test_table_one_hides_nobody_and_lists_no_free_text():
    people = pd.DataFrame({"arm": ["x", "x", "y", None], "age": [20, 30, None, 40]})
    table = stats.sample(people.assign(comment=["I", "am", "Ann", "Lee"]), by="arm")
    assert list(table) == ["variable", "level", "x", "y", "no arm", "all"]
    assert table.to_numpy().tolist() == [
        ["People", "", "2", "1", "1", "4"],
        ["age", "mean (SD)", "25.00 (7.07)", "", "40.00", "30.00 (10.00)"],
        ["age", "no answer", "0 (0%)", "1 (100%)", "0 (0%)", "1 (25%)"],
    ]
    assert stats.sentences(table)[0] == "People: 4 in all, 2 for x, 1 for y, 1 for no arm."


def test_a_small_odds_ratio_and_its_event_are_said_in_full():
    returned = np.repeat([True, False, True, False], [29, 2, 2, 29])
    data = pd.DataFrame({"ai": np.repeat(["a", "b"], 31), "returned": returned})
    fit = stats.logistic("returned ~ ai", data)
    assert fit.odds_ratio[1] == pytest.approx(4 / 841, rel=1e-4)
    subject = "The odds ratio of “returned” being true for AI (b against a)"
    bounds = f"[{np.exp(fit.lower[1]):.2g}, {np.exp(fit.upper[1]):.2g}]"
    assert stats.sentences(fit)[1].startswith(f"{subject} was 0.0048, 95% CI {bounds}")
    assert f"0.0048 {bounds}" in repr(ha.figures.table(fit))


def test_the_bounds_of_a_huge_number_print_apart():
    said = wording.apa_interval(1.1e12, 1.1e12 - 2.5e10, 1.1e12 + 2.5e10, 0.95)
    power = " \N{MULTIPLICATION SIGN} 10¹²"
    assert said == [f"1.100{power}", f"95% CI [1.075{power}, 1.125{power}]"]


def test_people_are_counted_only_where_they_are_fewer_than_the_rows():
    rows = pd.DataFrame({"participant": list("aabcd"), "score": [1, 2, 4, 8, 9]})
    for data, size in (rows, "5 from 4 participants"), (rows[1:], "4"):
        result = stats.bootstrap(data, lambda sample: sample.score.mean(), resamples=20)
        assert stats.sentences(result)[0].endswith(f"(N = {size}).")
        assert repr(ha.figures.table(result)).endswith(f"n = {size}; 0 left out.")
