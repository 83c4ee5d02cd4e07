"""Mixed and ordinal models, the bootstrap and their kin, against R and against theory."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.formula.api as smf

import hanabi_analysis as ha
from hanabi_analysis.errors import ModelError
from hanabi_analysis.stats import engines
from hanabi_analysis.stats.mixed_models import residuals
from tests.stats.as_in_r import stats

R = json.loads((Path(__file__).parents[1] / "reference" / "r_reanalysis.json").read_text())
FORMULA = "score ~ ai + log(game_number)"


def assert_rows(table, expected, columns, atol=1e-3):
    np.testing.assert_allclose(
        table[columns], [[row[c] for c in columns] for row in expected], atol=atol
    )


def without_heavy(study):
    heavy = study.participants.nlargest(2, "games_played").participant
    return study.games[~study.games.participant.isin(heavy)]


@pytest.mark.parametrize("name", R["mixed"])
def test_mixed_models(study, engine, name):
    games = without_heavy(study) if "without_heavy" in name else study.games
    formula = "strict_" * ("zero" in name) + FORMULA
    slopes, expected = "ai" if "slopes" in name else None, R["mixed"][name]
    table = stats.mixed(formula, games, "participant", slopes, engine=engine)
    assert_rows(table, expected["coefficients"], ["estimate", "se", "lower", "upper"])
    np.testing.assert_allclose(table.df, [row["df"] for row in expected["coefficients"]], rtol=5e-3)
    assert table.converged.all()
    assert not table.singular.any()
    if not slopes:
        assert table.sd_group[0] == pytest.approx(expected["sd_person"], abs=1e-3)
        assert table.sd_residual[0] == pytest.approx(expected["sd_residual"], abs=1e-3)
        assert (table.n[0], table.groups[0]) == (expected["n_games"], expected["n_people"])
        pairs = stats.mixed(formula, games, pairs="ai", engine=engine)
        assert_rows(pairs, expected["tukey"], ["estimate", "se"])


@pytest.mark.parametrize("sample", ["all", "without_heavy"])
def test_slopes_over_time_and_practice(study, engine, sample):
    games, expected = study.games if sample == "all" else without_heavy(study), R["time"][sample]
    within = stats.coefficients("score ~ ai + participant + time", games, engine).tail(1)
    assert_rows(within, expected["days_within_person"], ["estimate", "se", "p"])
    by_ai = stats.mixed("score ~ ai + ai:log(game_number)", games, engine=engine).tail(3)
    assert_rows(by_ai, expected["log_game_mixed_by_ai"], ["estimate", "se", "p"])


@pytest.mark.parametrize("rating", ["like", "skill", "intention"])
@pytest.mark.parametrize(("name", "terms"), [("ai", "ai"), ("ai_plus_score", "ai + score")])
def test_ordinal_models(study, engine, rating, name, terms):
    expected, formula = R["ordinal"][rating][name], f"{rating} ~ {terms}"
    pairs = stats.ordinal(formula, study.participants, "ai", engine)
    odds = pairs.assign(
        log_odds=pairs.estimate, lower=np.exp(pairs.lower), upper=np.exp(pairs.upper)
    )
    assert_rows(
        odds, expected["effects"][:3], ["log_odds", "se", "odds_ratio", "lower", "upper", "p"]
    )
    assert (pairs.n[0], pairs.p_term[0]) == pytest.approx(
        (expected["n"], expected["ai_lr_p"]), abs=1e-5
    )
    cuts = stats.ordinal(formula, study.participants, engine=engine).estimate.tail(4)
    np.testing.assert_allclose(cuts, expected["thresholds"], atol=1e-3)


@pytest.mark.slow
def test_first_games_and_the_specification_curve(study):
    for outcome, name in [("score", "logged_score"), ("strict_score", "strike_out_zero")]:
        columns = ["estimate", "se", "df", "lower", "upper", "p", "p_holm"]
        assert_rows(
            stats.welch(study.participants, "ai", outcome), R["first_games"][name]["welch"], columns
        )
    deck_adjusted = ha.stats.mixed("score ~ ai + deck", study.participants, pairs="ai")
    assert_rows(deck_adjusted, R["first_games"]["logged_score"]["deck_adjusted_hc3"], ["estimate"])
    curve = stats.specifications(study)
    choices = list(curve.columns[:6])
    assert len(curve) == len(curve.drop_duplicates(choices)) == 3 * 2**5
    plain = curve.query("covariates == 'unadjusted' and scoring == 'as logged'")
    assert set(plain.n) == {
        228,
        226,
        185,
        184,
        2040,
        932,
        1172,
        len(without_heavy(study).query("time < '2017-03-28 12:00Z'")),
    }
    assert plain.query("n == 228").estimate.round(2).tolist() == [0.97, 4.34, 3.36]


def test_the_chi_square_on_sums_rejects_far_too_often(study):
    table = stats.script.permutations(study)
    np.testing.assert_allclose(table.false_positives, [0.65655, 0.4974], atol=0.02)
    np.testing.assert_allclose(table.p, [0.00265, 0.00925], atol=0.003)


def clustered(seed=0, spread=1.0, people=30):
    rng = np.random.default_rng(seed)
    who = np.repeat(range(people), 4)
    x = rng.normal(size=len(who))
    y = x + spread * rng.normal(size=people)[who] + rng.normal(size=len(who))
    return pd.DataFrame({"participant": who, "x": x, "y": y, "a": list("pq") * (2 * people)})


def test_a_mixed_model_of_pairs_is_the_paired_t_test(engine):
    data = clustered().groupby("participant").head(2)
    expected = scipy.stats.ttest_rel(data.y[1::2], data.y[::2])
    row = stats.mixed("y ~ a", data, pairs="a", engine=engine).iloc[0]
    assert (row.df, row.p) == pytest.approx((29, expected.pvalue), rel=1e-3)
    assert (row.lower, row.upper) == pytest.approx(expected.confidence_interval(), abs=1e-4)


@pytest.mark.needs_r
@pytest.mark.parametrize("seed", range(3))
def test_both_engines_return_the_same_frame(seed):
    data = clustered(seed).assign(
        twin=lambda rows: rows.x, rating=lambda rows: rows.y.round().clip(-2, 2)
    )
    data.loc[:2, "participant"] = None
    for fit, formula in [
        (stats.mixed, "y ~ a * x + twin"),
        (stats.ordinal, "rating ~ a * x + twin"),
    ]:
        frames = [fit(formula, data, engine=engine) for engine in ("statsmodels", "r")]
        pd.testing.assert_frame_equal(*frames, rtol=2e-3, atol=1e-5)
        assert frames[0].set_index("term").estimate.isna().to_dict()["twin"]
        assert frames[0].dropped[0] == (3 if fit is stats.mixed else 0)


def test_a_singular_fit_says_so(engine):
    data = clustered()
    data["y"] -= data.groupby("participant").y.transform("mean")
    with pytest.warns(ha.HanabiAnalysisWarning, match="singular"):
        table = stats.mixed("y ~ a", data, engine=engine)
    assert table.singular.all()
    plain = stats.coefficients("y ~ a", data.drop(columns="participant"))
    np.testing.assert_allclose(table.se, plain.se, rtol=1e-4)


def test_a_mixed_fit_that_stops_short_says_so(monkeypatch):
    minimize = scipy.optimize.minimize
    monkeypatch.setattr(
        scipy.optimize,
        "minimize",
        lambda f, x, **options: minimize(f, x + 3, **options | {"options": {"maxiter": 0}}),
    )
    with pytest.warns(ha.HanabiAnalysisWarning, match="did not converge"):
        assert not stats.mixed("y ~ a", clustered()).converged.any()


@pytest.fixture
def r_stops_short():
    """Make lme4's optimiser stop far from the optimum, and report success."""
    space = engines._functions()
    from rpy2 import robjects

    sound = space["always_checking"]
    space["always_checking"] = robjects.r(
        """function(sound) function(...) {
             control <- sound(...)
             control$optCtrl <- list(rhobeg = 0.5, rhoend = 0.45)
             control
           }"""
    )(sound)
    yield
    space["always_checking"] = sound


@pytest.mark.needs_r
@pytest.mark.usefixtures("r_stops_short")
@pytest.mark.parametrize(
    ("model", "formula", "people"),
    [(stats.mixed, "y ~ a", 2600), (stats.logistic, "high ~ C(item)", 60)],
    ids=["over 10,000 rows", "over 20 parameters"],
)
def test_lme4_checks_a_large_fit_too(model, formula, people):
    data = clustered(spread=2, people=people)
    data = data.assign(high=data.y > 0, item=data.index % 21)
    with pytest.warns(ha.HanabiAnalysisWarning, match="did not converge"):
        assert not model(formula, data, group="participant", engine="r").converged.any()


def test_separated_answers_say_so(engine):
    data = pd.DataFrame({"rating": [1, 2, 1, 2, 3, 3, 3, 3], "a": list("ppppqqqq")})
    with pytest.warns(ha.HanabiAnalysisWarning, match="did not converge"):
        assert not stats.ordinal("rating ~ a", data, engine=engine).converged.any()


def test_two_answers_give_logistic_regression(engine):
    data = clustered().assign(high=lambda rows: (rows.y > 0).astype(int), participant=None)
    expected = smf.logit("high ~ x", data).fit(disp=False)
    table = stats.ordinal("high ~ x", data, engine=engine)
    np.testing.assert_allclose(
        table.estimate, [expected.params.x, -expected.params.Intercept], atol=1e-5
    )
    np.testing.assert_allclose(table.se, expected.bse[::-1], atol=1e-4)
    assert table.p_term[0] == pytest.approx(expected.llr_pvalue, rel=1e-4)


def test_bad_models_say_why():
    data = clustered()
    with pytest.raises(ModelError, match="too few"):
        stats.mixed("y ~ a", data, group="x")
    with pytest.raises(ModelError, match="slopes must be a term"):
        stats.mixed("y ~ a", data, slopes="x")
    with pytest.raises(ModelError, match="has no order"):
        stats.ordinal("a ~ x", data)
    with pytest.raises(ModelError, match="two groups"):
        stats.bootstrap(data[:4], len)


@pytest.mark.slow
def test_the_bootstrap_resamples_people_not_rows():
    data = clustered(spread=3, people=100)
    table = stats.bootstrap(data, lambda rows: rows.y.mean())
    assert table.se[0] == pytest.approx(data.groupby("participant").y.mean().sem(), rel=0.06)
    assert table.se[0] > 1.5 * data.y.sem()
    people = stats.bootstrap(data, lambda rows: rows.participant.nunique(), resamples=20)
    assert people.estimate[0] == 100
    assert np.isnan(people.lower[0])  # every resample had 100 people, so there is no spread


def test_clustered_means_are_those_of_each_persons_own():
    data = clustered().sample(frac=0.8, random_state=0).rename(columns={"participant": "who"})
    own = data.groupby(["a", "who"]).y.mean().groupby("a")
    bounds = [scipy.stats.ttest_1samp(means, 0).confidence_interval() for _, means in own]
    found = ha.stats.means(data, "a", "y", cluster="who")
    np.testing.assert_allclose(found["mean"], own.mean())
    np.testing.assert_allclose(found[["lower", "upper"]], bounds)


def test_residuals_are_statsmodels():
    data = clustered()
    expected = smf.mixedlm("y ~ x", data, groups="participant").fit()
    table = residuals("y ~ x", data, "participant")
    np.testing.assert_allclose(table.residual, expected.resid, atol=1e-3)
