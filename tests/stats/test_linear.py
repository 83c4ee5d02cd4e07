import itertools

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.formula.api as smf
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from statsmodels.stats.anova import anova_lm

import hanabi_analysis as ha
from hanabi_analysis.errors import ModelError
from hanabi_analysis.stats import contrasts, engines
from tests.stats.as_in_r import stats


def sample(seed=0, n=90, levels=3):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "a": rng.choice(list("pqrstuv")[:levels], n),
            "b": rng.choice(["no", "yes"], n),
            "k": rng.integers(1, 4, n),
            "x": rng.uniform(1, 9, n),
        }
    )
    return data.assign(y=rng.normal(size=n) + (data.a == "q") + 0.2 * data.x)


def test_type_2_agrees_with_statsmodels_where_that_is_sound(engine):
    data, formula = sample(), "y ~ a * b + x"
    ours = stats.anova(formula, data, 2, engine).set_index("term")
    theirs = anova_lm(smf.ols(formula, data).fit(), typ=2).rename({"Residual": "Residuals"})
    np.testing.assert_allclose(ours[["sum_sq", "df", "F", "p"]], theirs.loc[ours.index], rtol=1e-9)


TERMS = ["a", "b", "C(k)", "log(x)", "a:b", "b:a", "a:log(x)", "a*C(k)", "b*a*C(k)", "(a+b):C(k)"]


@pytest.mark.slow
@pytest.mark.needs_r
@settings(max_examples=40)
@given(st.lists(st.sampled_from(TERMS), min_size=1, max_size=3), st.integers(0, 99))
def test_any_formula_gives_what_r_itself_makes_of_it(terms, seed):
    from rpy2 import robjects

    formula, data = "y ~ " + " + ".join(terms), sample(seed, n=32)  # so some cells are empty
    assume(data.k.nunique() == data.a.nunique() == 3)
    columns = {
        n: (robjects.StrVector if n in "ab" else robjects.FloatVector)(data[n]) for n in data
    }
    fit = robjects.r.lm(
        robjects.Formula(formula.replace("C(", "factor(")), robjects.DataFrame(columns)
    )
    theirs, ours = robjects.r.anova(fit), stats.anova(formula, data)
    assert ours.term.tolist() == [name.replace("factor(", "C(") for name in theirs.rownames]
    np.testing.assert_allclose(ours[["df", "sum_sq"]].T, [theirs[0], theirs[1]], rtol=1e-8)
    estimates = stats.coefficients(formula, data).estimate
    np.testing.assert_allclose(estimates, robjects.r.coef(fit), rtol=1e-7)
    for fit, *arguments in [(stats.anova, 1), (stats.anova, 2), (stats.coefficients,)]:
        frames = [fit(formula, data, *arguments, engine=engine) for engine in ("statsmodels", "r")]
        pd.testing.assert_frame_equal(*frames, rtol=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(("levels", "tolerance"), [(2, 1e-9), (3, 1e-5), (4, 2e-4), (6, 2e-4)])
def test_equal_groups_give_the_studentized_range(engine, levels, tolerance):
    data = sample(n=12 * levels).assign(a=np.repeat(range(levels), 12))
    ours = stats.tukey("y ~ C(a)", data, "a", engine)
    theirs = scipy.stats.tukey_hsd(*(group for _, group in data.groupby("a").y))
    cells = ours.level.astype(int), ours.versus.astype(int)
    np.testing.assert_allclose(ours.estimate, theirs.statistic[cells], atol=1e-12)
    np.testing.assert_allclose(ours.p, theirs.pvalue[cells], rtol=0, atol=tolerance)
    np.testing.assert_allclose(
        ours.lower, theirs.confidence_interval().low[cells], atol=10 * tolerance
    )


def test_hsd_is_tukey_kramer(engine):
    data = sample(levels=4)
    ours = stats.tukey("y ~ a", data, "a", engine, "hsd")
    theirs = scipy.stats.tukey_hsd(*(group for _, group in data.groupby("a").y))
    np.testing.assert_allclose(ours.p, theirs.pvalue[np.triu_indices(4, 1)], atol=1e-7)


@pytest.mark.needs_r
def test_the_engines_agree_on_unequal_groups_with_covariates():
    data = sample(levels=5)
    frames = [stats.tukey("y ~ x + a * b", data, "a", engine) for engine in ("statsmodels", "r")]
    pd.testing.assert_frame_equal(*frames, atol=1e-3, rtol=0)
    np.testing.assert_allclose(frames[0].p, frames[1].p, rtol=0, atol=2e-4)


def test_contrasts_average_over_interactions(engine):
    data = sample()
    cells = data.groupby(["a", "b"]).y.mean()
    by_a = cells.groupby("a").mean()
    table = stats.tukey("y ~ a * b", data, "a", engine, "hsd")
    np.testing.assert_allclose(table.estimate, by_a[table.level].array - by_a[table.versus].array)
    table = stats.tukey("y ~ a * b", data, "a:b", engine, "hsd").set_index("contrast")
    assert len(table) == 15
    assert table.estimate["r:yes - q:no"] == pytest.approx(cells["r", "yes"] - cells["q", "no"])
    at_mean = (
        smf.ols("y ~ a * x", data)
        .fit()
        .predict(pd.DataFrame({"a": ["p", "q"], "x": data.x.mean()}))
    )
    table = stats.tukey("y ~ a * x", data, "a", engine, "hsd")
    assert table.estimate[0] == pytest.approx(at_mean[1] - at_mean[0])


def test_a_huge_effect_has_a_tiny_p_but_not_zero(engine):
    data = sample()
    table = stats.tukey("y ~ a", data.assign(y=data.y + 9 * (data.a == "q")), "a", engine)
    assert 0 < table.p[0] < 1e-30


@given(st.sets(st.sampled_from(list(itertools.combinations("uvwxyz", 2)))))
def test_levels_share_a_letter_unless_they_differ(different):
    letters = contrasts.letters(list("uvwxyz"), sorted(different))
    assert all(letters.values())
    for a, b in itertools.combinations("uvwxyz", 2):
        assert set(letters[a]).isdisjoint(letters[b]) == ((a, b) in different)


def test_column_types_cross_unharmed(engine):
    plain = sample()
    plain.loc[:4, "x"] = np.nan
    plain["x"] = plain.x.round()
    odd = plain.assign(
        a=pd.Categorical(plain.a, ["unused", "r", "q", "p"], ordered=True),
        b=(plain.b == "yes").astype("boolean"),
        k=pd.Categorical(plain.k),
        x=(plain.x * 2**33).astype("Int64"),
    ).set_axis([0] * len(plain))
    expected = stats.anova("y ~ a + b + C(k) + x", plain).replace("C(k)", "k")
    assert (expected.n[0], expected.dropped[0]) == (85, 5)
    pd.testing.assert_frame_equal(stats.anova("y ~ a + b + k + x", odd, engine=engine), expected)
    dated = plain.assign(x=pd.Timestamp("2017-03-01", tz="UTC") + pd.to_timedelta(plain.x, "D"))
    slopes = [stats.coefficients("y ~ x", rows, engine).estimate[1] for rows in (plain, dated)]
    assert slopes[1] == pytest.approx(slopes[0])


def test_text_stays_text(engine, tmp_path):
    names = {"p": '"); stop("ran', "q": "NA", "r": "é - `x`"}
    data = sample().assign(**{"stop('ran')": lambda rows: rows.a.map(names)})
    table = stats.tukey("y ~ `stop('ran')`", data, "stop('ran')", engine, "hsd")
    assert set(table.level) | set(table.versus) == set(names.values())
    with pytest.raises(ModelError, match="not supported"):
        stats.anova(f"y ~ open('{tmp_path}/ran', 'w')", data, engine=engine)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ aa", "no column 'aa'. Did you mean 'a'"),
        ("y ~", "needs terms"),
        ("a + b", "cannot read"),
        ("y + x ~ a", "exactly one outcome"),
        ("y ~ a - 1", "intercept"),
        ("y ~ a + y", "both sides"),
        ("y ~ a + (1|b)", "cannot read"),
        ("y ~ x^2", "add the power"),
        ("y ~ x**2", "add the power"),
        ("a ~ x", "not numeric"),
        ("y ~ log(y0)", "undefined in 90 rows"),
        ("y ~ same", "needs two levels"),
        ("y ~ gaps", "none of the 90 rows"),
        ("y0 ~ a", "same in all"),
        ("y ~ C(x)", "too few for a model"),
        ("y ~ endless", "infinite"),
    ],
)
def test_bad_models_say_why(formula, cause):
    data = sample().assign(y0=0, same="one", gaps=np.nan, endless=np.inf)
    with pytest.raises(ModelError, match=cause):
        stats.anova(formula, data)


def test_bad_contrasts_and_options_say_why():
    data = sample()
    with pytest.raises(ModelError, match="not a factor"):
        stats.tukey("y ~ a + k", data, "k")
    with pytest.raises(ModelError, match="cannot be estimated"):
        stats.tukey("y ~ a * b", data.query("a != 'p' or b != 'no'"), "a")
    with pytest.raises(ModelError, match="cannot be estimated"):
        stats.tukey("y ~ a + twin", data.assign(twin=data.a), "a")
    with pytest.raises(ha.HanabiAnalysisError, match="'statsmodels', 'r'"):
        stats.anova("y ~ a", data, engine="spss")
    with pytest.raises(ha.HanabiAnalysisError, match="type must be"):
        stats.anova("y ~ a", data, type=4)


@pytest.mark.needs_r
@pytest.mark.slow
def test_r_is_repeatable_and_leaves_the_session_alone():
    from rpy2 import robjects

    first = stats.tukey("y ~ a", sample(), "a", "r")
    robjects.r("set.seed(5); old <- options(contrasts = c('contr.sum', 'contr.poly'))")
    state = list(robjects.r(".Random.seed"))
    try:
        assert stats.tukey("y ~ a", sample(), "a", "r").equals(first)
        estimates = [
            stats.coefficients("y ~ a", sample(), e).estimate for e in ("r", "statsmodels")
        ]
    finally:
        robjects.r("options(old)")
    np.testing.assert_allclose(*estimates)
    assert list(robjects.r(".Random.seed")) == state


def test_without_r_the_rest_works_and_says_what_r_would_add(monkeypatch):
    monkeypatch.setattr(engines, "why_missing", lambda: "rpy2 is not installed")
    assert stats.beside_r(stats.anova, "y ~ a", sample()).equals(stats.anova("y ~ a", sample()))
    assert "R would refit" in stats.r_status()
    with pytest.raises(ha.HanabiAnalysisError, match=r"rpy2 is not installed\. R would refit"):
        stats.anova("y ~ a", sample(), engine="r")


def test_intervals_of_means_and_shares():
    data = sample().assign(yes=lambda rows: rows.b == "yes")
    own = data.query("a == 'p'")
    interval = scipy.stats.ttest_1samp(own.y, 0).confidence_interval()
    assert stats.means(data, "a", "y").loc[0, ["lower", "upper"]].tolist() == pytest.approx(
        interval
    )
    data["yes"] = data.yes.where(data.a != "r")  # which makes it a column of objects
    wilson = scipy.stats.binomtest(own.yes.sum(), len(own)).proportion_ci(method="wilson")
    assert stats.means(data, "a", "yes").loc[0, ["lower", "upper"]].tolist() == pytest.approx(
        wilson
    )
