"""Tests of terms, simple effects and predictions, against lmerTest, car and emmeans."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis import figures
from hanabi_analysis.errors import CannotFitError, ModelError
from hanabi_analysis.metadata import LABEL, mark
from tests.stats.as_in_r import stats

R = json.loads((Path(__file__).parents[1] / "reference" / "factorial.json").read_text())
DATA = pd.DataFrame(R["data"]).assign(
    high=lambda rows: rows.rating > 2, rating=lambda rows: pd.Categorical(rows.rating, ordered=True)
)
THREE_WAY, TWO_WAY = "ai * condition * round + log(score)", "ai * condition + score"
MODELS = {
    "linear": (stats.mixed, f"y ~ {THREE_WAY}", {"group": None}),
    "covariate": (stats.mixed, "y ~ ai * score + condition", {"group": None}),
    "nested": (stats.mixed, "y ~ ai + ai:condition", {"group": None}),
    "mixed": (stats.mixed, f"y ~ {THREE_WAY}", {"group": "who"}),
    "slopes": (stats.mixed, f"y ~ {TWO_WAY}", {"group": "who", "slopes": "ai"}),
    "ordinal": (stats.ordinal, f"rating ~ {TWO_WAY}", {}),
    "grouped": (stats.ordinal, f"rating ~ {TWO_WAY}", {"group": "who"}),
    "logistic": (stats.logistic, f"high ~ {TWO_WAY}", {}),
}
WITHIN = {"averaged": None, "within": "condition", "within_two": ["condition", "round"]}


def check(table, expected):
    for name, values in expected.items():
        np.testing.assert_allclose(table[name], values, rtol=1e-4, atol=1e-4, err_msg=name)


@pytest.mark.parametrize("name", R["tests"])
def test_terms_are_tested_as_in_car_and_lmertest(engine, name):
    model, _, type = name.partition("_")
    _, formula, options = MODELS[model]
    table = stats.anova(formula, DATA, int(type or 3), engine, **options)
    check(table[table.term != "Residuals"], R["tests"][name])


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in WITHIN for name in R[kind]])
def test_pairs_are_those_of_emmeans(engine, kind, name):
    fit, formula, options = MODELS[name]
    table = fit(formula, DATA, pairs="ai", within=WITHIN[kind], engine=engine, **options)
    check(table, R[kind][name])
    assert table.contrast[:3].tolist() == ["b - a", "c - a", "c - b"]
    if WITHIN[kind]:
        assert "".join(table.condition[:9]) == "xxxyyyzzz"


@pytest.mark.parametrize("name", R["predicted"])
def test_predictions_are_those_of_emmeans(engine, name):
    _, formula, options = MODELS[name]
    at = {"score": [5, 15, 25]}
    table = stats.marginal_means(formula, DATA, "score:ai", engine=engine, at=at, **options)
    check(table, R["predicted"][name])
    assert (table.score.tolist(), "".join(table.ai)) == ([5, 15, 25] * 3, "aaabbbccc")


@pytest.mark.parametrize("name", ["linear", "mixed", "ordinal"])
def test_the_figure_draws_the_marginal_means(name):
    _, formula, options = MODELS[name]
    ax = figures.fitted(formula, mark(DATA.copy()), "score", "ai", **options)
    lines, points, bands = ax.lines[::2], ax.collections[::2], ax.collections[1::2]
    assert [line.get_xdata()[-1] for line in lines] == DATA.groupby("ai").score.max().tolist()
    end = [y for x, y in bands[-1].get_paths()[0].vertices if x == 25]  # of the last AI
    drawn = {"estimate": lines[-1].get_ydata()[-1], "lower": min(end), "upper": max(end)}
    means = ha.stats.marginal_means(formula, DATA, "ai", at={"score": 25}, **options)
    check(means.iloc[-1], drawn)
    assert [len(own.get_offsets()) for own in points] == DATA.groupby("ai").size().tolist()
    assert "n = 185" in ax.get_xlabel()
    assert ax.figure.get_supxlabel() == LABEL


def test_chosen_values_are_in_their_columns_own_units():
    def means(term, data, values):
        return stats.marginal_means(f"y ~ ai * {term}", data, "ai", at={"score": values}).estimate

    expected, start = means("score", DATA, [5, 30]), pd.Timestamp("2017-03-01")
    dated = DATA.assign(score=start + pd.to_timedelta(DATA.score, "D"))
    np.testing.assert_allclose(means("scale(score)", DATA, [5, 30]), expected)
    np.testing.assert_allclose(means("score", DATA, 5), expected[:3])
    np.testing.assert_allclose(
        means("score", dated, start + pd.to_timedelta([5, 30], "D")), expected
    )


def test_a_mean_code_counts_the_answers_that_nobody_gave():
    answers = pd.Categorical([2, 2, 5, 2, 5, 5, 5], range(1, 6), ordered=True)
    data = pd.DataFrame({"like": answers, "ai": list("aaabbbb")})
    table = stats.marginal_means("like ~ ai", data, "ai")
    np.testing.assert_allclose(table.estimate, [3, 4.25], atol=1e-5)
    assert table.upper.max() == 5


@pytest.mark.parametrize(
    "call",
    [
        lambda data: stats.anova(f"y ~ {TWO_WAY}", data, 3),
        lambda data: stats.anova(f"y ~ {TWO_WAY}", data, 3, group="who"),
        lambda data: stats.anova(f"rating ~ {TWO_WAY}", data, 3),
        lambda data: stats.mixed(f"y ~ {TWO_WAY}", data, "who", pairs="ai", within="condition"),
        lambda data: stats.ordinal(f"rating ~ {TWO_WAY}", data, "ai"),
        lambda data: stats.marginal_means(f"y ~ {TWO_WAY}", data, "score", at={"score": 5}),
    ],
)
def test_an_empty_cell_is_named(call):
    with pytest.raises(CannotFitError, match="cell with ai = b and condition = z has no rows"):
        call(DATA.query("ai != 'b' or condition != 'z'"))


@pytest.mark.parametrize(
    ("fit", "options", "message"),
    [
        (stats.mixed, {"within": "condition"}, "within and at need pairs"),
        (stats.mixed, {"pairs": "ai", "within": "ai"}, "within its own levels"),
        (stats.mixed, {"pairs": "ai", "within": "score"}, "not a factor"),
        (stats.mixed, {"pairs": "ai", "within": "p"}, "column 'p' of its own"),
        (stats.anova, {"slopes": "ai"}, "they need group"),
        (stats.marginal_means, {"factor": "ai", "at": {"who": [1]}}, "needs a predictor"),
        (stats.marginal_means, {"factor": "ai", "at": {"score": []}}, "and values"),
        (stats.marginal_means, {"factor": "ai", "at": {"score": [0]}}, "undefined at 0"),
        (stats.marginal_means, {"factor": "ai", "at": {"score": ["high"]}}, "not numeric"),
        (stats.marginal_means, {"factor": "ai", "at": {"ai": ["d"]}}, "must take 'ai' from"),
    ],
)
def test_a_wrong_request_says_why(fit, options, message):
    data = DATA.assign(p=DATA["round"])
    with pytest.raises(ModelError, match=message):
        fit("y ~ ai * condition + p + log(score)", data, group=None, **options)


PILOT = pd.DataFrame(
    {"who": list("ppqq"), "ai": list("abba"), "block": [1, 2] * 2, "y": [3, 3, 5, 2]}
)


@pytest.mark.parametrize(
    "call",
    [
        lambda: stats.mixed("y ~ ai + block", PILOT, "who", pairs="ai"),
        lambda: stats.anova("y ~ ai + block", PILOT, 3, group="who"),
        lambda: stats.ordinal("y ~ ai + block", PILOT, group="who"),
        lambda: stats.logistic("y ~ ai * block", PILOT.assign(y=PILOT.y > 2)),
        lambda: stats.coefficients("y ~ ai * block", PILOT),
        lambda: stats.mixed("y ~ ai", DATA.query("who == '1'"), "who"),
        lambda: stats.mixed("y ~ condition", DATA.query("who in ['1', '36']"), "who"),
        lambda: stats.anova("y ~ condition", DATA.query("who in ['1', '9', '36']"), group="who"),
    ],
)
def test_too_few_are_refused_by_every_model(call):
    with pytest.raises(CannotFitError, match="too few for a model"):
        call()


def test_one_degree_of_freedom_is_enough():
    assert stats.anova("y ~ ai + block", PILOT).df.tolist() == [1, 1, 1]
    apart = PILOT.assign(y=[1, 2, 9, 6])
    assert stats.mixed("y ~ ai", apart, "who", pairs="ai").df[0] == pytest.approx(1, abs=1e-3)


def test_an_exact_fit_with_rows_to_spare_is_refused_as_that():
    with pytest.raises(CannotFitError, match="fits its 185 rows exactly"):
        stats.anova("y ~ score", DATA.assign(y=2 * DATA.score))


@pytest.mark.parametrize("fit", [stats.mixed, stats.ordinal, stats.logistic])
def test_a_term_that_uses_up_the_people_is_refused(fit):
    two = pd.DataFrame({"who": np.repeat(["p", "q"], 6), "y": [0, 1, 1] * 2 + [0, 0, 1] * 2})
    with pytest.raises(CannotFitError, match="too few for a model"):
        fit("y ~ arm", two.assign(arm=two.who), group="who")


@pytest.mark.parametrize("group", [None, "who"])
def test_type_3_never_tests_the_grand_mean_with_a_term(group):
    with pytest.raises(CannotFitError, match="confounded"):  # car refuses it too
        stats.anova("y ~ ai:condition", DATA, 3, group=group)


def test_chosen_answers_are_no_codes():
    data = DATA.assign(number=DATA.score % 5 - 2)
    data["answer"] = pd.Categorical(data.number, ordered=True)
    found = stats.marginal_means("y ~ scale(answer)", data, "answer", at={"answer": [-2, 1]})
    line = np.polyfit(data.number, data.y, 1)
    np.testing.assert_allclose(found.estimate, np.polyval(line, [-2, 1]))
    drawn = figures.fitted("y ~ scale(answer)", data, "answer").lines[0]
    np.testing.assert_allclose(drawn.get_ydata()[[0, -1]], np.polyval(line, [-2, 2]))


@pytest.mark.parametrize(("x", "by"), [("ai", None), ("score", "condition"), ("score", "score")])
def test_the_figure_takes_only_the_models_predictors(x, by):
    with pytest.raises(ModelError, match="among the predictors"):
        figures.fitted("y ~ ai + score", DATA, x, by)
