"""Logistic and ordinal models, with and without a random intercept."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.integrate
import scipy.optimize
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import hanabi_analysis as ha
from hanabi_analysis.errors import CannotFitError, ModelError
from hanabi_analysis.stats import python_engine, quadrature
from tests.stats.as_in_r import stats

R = json.loads((Path(__file__).parents[1] / "reference" / "r_repeated.json").read_text())
WALD = ["estimate", "se", "lower", "upper"]


def rated(seed=0, people=25, each=6, spread=1.0):
    rng = np.random.default_rng(seed)
    who = np.repeat(range(people), each)
    x = rng.normal(size=len(who))
    latent = x + spread * rng.normal(size=people)[who] + rng.logistic(size=len(who))
    rows = {"who": who, "x": x, "a": rng.choice(list("pqr"), len(who))}
    return pd.DataFrame(rows).assign(event=latent > 0, rating=np.digitize(latent, [-1.5, 0, 2]))


def assert_like_r(table, expected):
    np.testing.assert_allclose(table[WALD], pd.DataFrame(expected["terms"])[WALD], atol=1e-3)
    assert table.sd_group[0] == pytest.approx(expected["sd_group"], abs=1e-3)
    assert table.p_term.dropna().iloc[0] == pytest.approx(expected["p_term"], rel=1e-3, abs=0)
    assert table.converged.all()
    assert not table.singular.any()


def from_r(expression):
    from rpy2 import robjects

    frame = robjects.r(f"as.data.frame(lapply({expression}, as.numeric))")
    return pd.DataFrame({name: list(frame.rx2(name)) for name in frame.names})


@pytest.mark.needs_r
def test_cbpp_is_as_in_glmer(engine):
    herds = from_r("lme4::cbpp")
    cattle = herds.loc[herds.index.repeat(herds["size"])]
    cattle["ill"] = cattle.groupby(level=0).cumcount() < cattle.incidence
    table = stats.logistic("ill ~ C(period)", cattle, "herd", engine=engine)
    assert_like_r(table, R["grouped"]["cbpp"])
    assert (table.n[0], table.groups[0]) == (842, 15)


@pytest.mark.needs_r
def test_wine_is_as_in_clmm(engine):
    wine = from_r("ordinal::wine")
    table = stats.ordinal("rating ~ C(temp) + C(contact)", wine, engine=engine, group="judge")
    assert_like_r(table, R["grouped"]["wine"])


@pytest.mark.slow
def test_the_public_data_is_as_in_r(study, engine):
    table = stats.logistic("strikeout ~ ai", study.participants, engine=engine)
    np.testing.assert_allclose(table[WALD], pd.DataFrame(R["logistic"])[WALD], atol=1e-4)
    plays = study.plays.query("actor == 'human'").assign(failed=lambda rows: ~rows.success)
    table = stats.logistic("failed ~ ai", plays, "participant", engine=engine)
    assert_like_r(table, R["grouped"]["plays"])
    assert table.n[0] == R["grouped"]["plays"]["n"] == 15_472
    heavy = study.participants.nlargest(2, "games_played").participant
    games = study.games[~study.games.participant.isin(heavy)].eval("band = score // 6")
    table = stats.ordinal("band ~ ai", games, engine=engine, group="participant")
    assert_like_r(table, R["grouped"]["bands"])


def test_the_likelihood_is_the_integral():
    data, parameters = rated(people=4), np.array([0.7, -1, 0.2, 1.5, 1.8])
    cuts = np.array([-np.inf, *parameters[1:4], np.inf])

    def density(u, rows):
        mean, y = 0.7 * rows.x.to_numpy() + 1.8 * u, rows.rating.to_numpy()
        chances = expit(cuts[y + 1] - mean) - expit(cuts[y] - mean)
        return chances.prod() * np.exp(-u * u / 2) / np.sqrt(2 * np.pi)

    each = [
        scipy.integrate.quad(density, -9, 9, (rows,), epsabs=0)[0]
        for _, rows in data.groupby("who")
    ]
    likelihood = quadrature.Likelihood(*(data[c].to_numpy() for c in ("rating", ["x"], "who")))
    assert likelihood(parameters)[0] == pytest.approx(np.log(each).sum(), abs=1e-7)


@pytest.mark.filterwarnings("ignore:logistic is not a scipy.stats distribution")
def test_the_exact_gradient_is_that_of_statsmodels_likelihood():
    data, parameters = rated(), np.array([0.7, -1, 0.2, 0.4])
    arrays = data.rating.to_numpy(), data[["x"]].to_numpy()
    ours = python_engine._OrderedLogit(*arrays, np.ones(len(data)))
    theirs = OrderedModel(*arrays, distr="logit")
    np.testing.assert_allclose(ours.score(parameters), theirs.score(parameters), rtol=1e-6)


def test_the_gradient_allows_for_the_moving_nodes(monkeypatch):
    monkeypatch.setattr(quadrature, "NODES", 2)  # with 25, their moving hardly shows
    data, parameters = rated(each=2, spread=3), np.array([0.7, -1, 0.2, 1.5, 3])
    likelihood = quadrature.Likelihood(*(data[c].to_numpy() for c in ("rating", ["x"], "who")))
    numeric = scipy.optimize.approx_fprime(parameters, lambda at: likelihood(at)[0], 1e-6)
    np.testing.assert_allclose(likelihood(parameters)[1], numeric, atol=1e-4)


@pytest.mark.slow
@pytest.mark.needs_r
@pytest.mark.parametrize(("each", "spread"), [(6, 1), (2, 2), (12, 3)])
@pytest.mark.parametrize(("fit", "outcome"), [(stats.logistic, "event"), (stats.ordinal, "rating")])
def test_both_engines_return_the_same_frame(fit, outcome, each, spread):
    data = rated(1, 40, each, spread).assign(twin=lambda rows: 2 * rows.x)
    data.loc[:2, "who"] = None
    for options in [{}, {"group": "who"}, {"group": "who", "pairs": "a"}]:
        formula = f"{outcome} ~ a + x + twin"
        frames = [fit(formula, data, engine=e, **options) for e in ("statsmodels", "r")]
        pd.testing.assert_frame_equal(*frames, rtol=1e-3, atol=1e-3)
        assert frames[0].dropped[0] == (3 if options else 0)


def test_a_two_by_two_table_gives_its_odds_ratio(engine):
    counts = {("p", False): 30, ("p", True): 10, ("q", False): 12, ("q", True): 24}
    data = pd.DataFrame([key for key, n in counts.items() for _ in range(n)], columns=["a", "y"])
    table = stats.logistic("y ~ a", data, engine=engine)
    assert table.term.tolist() == ["(Intercept)", "a[q]"]
    np.testing.assert_allclose(table.estimate, np.log([1 / 3, 6]))
    assert table.se[1] == pytest.approx(np.sqrt(sum(1 / n for n in counts.values())), rel=1e-5)
    assert list(table) == list(stats.ordinal("y ~ a", data))
    alone = stats.logistic("y ~ 1", data, engine=engine).iloc[0]
    assert (alone.estimate, alone.se) == pytest.approx((np.log(34 / 42), (1 / 34 + 1 / 42) ** 0.5))


@pytest.mark.parametrize(("fit", "outcome"), [(stats.logistic, "event"), (stats.ordinal, "rating")])
def test_groups_that_do_not_differ_make_a_singular_fit(engine, fit, outcome):
    once = rated(people=1, each=16)
    data = pd.concat([once.assign(who=who) for who in range(4)])
    with pytest.warns(ha.HanabiAnalysisWarning, match="singular"):
        table = fit(f"{outcome} ~ x", data, group="who", engine=engine)
    assert table.singular.all()
    assert table.converged.all()
    np.testing.assert_allclose(table[WALD], fit(f"{outcome} ~ x", data)[WALD], atol=1e-4)


@pytest.mark.parametrize("group", [None, "who"])
def test_a_level_without_events_is_flagged(engine, group):
    data = rated(spread=2)
    data["event"] &= data.a != "r"
    with pytest.warns(ha.HanabiAnalysisWarning, match="did not converge"):
        table = stats.logistic("event ~ a", data, group, engine=engine)
    assert not table.converged.any()
    assert table.p.isna().all()


def test_separation_by_a_rare_level_is_found_among_many_rows():
    data = rated(people=2000, each=5)
    rare = data.index.isin(data.index[~data.event][:3])
    with pytest.warns(ha.HanabiAnalysisWarning, match="did not converge"):
        stats.logistic("event ~ x + rare", data.assign(rare=rare))
    rare[data.index[data.event][0]] = True
    assert stats.logistic("event ~ x + rare", data.assign(rare=rare)).converged.all()


def test_saved_bounds_come_with_their_log_odds(tmp_path):
    result = stats.logistic("event ~ x", rated())
    ha.figures.table(result, columns=["term", "odds_ratio", "lower", "upper"]).save(tmp_path / "t")
    saved = pd.read_csv(tmp_path / "t.csv")
    assert saved.estimate.between(saved.lower, saved.upper).all()


def test_bad_models_say_why():
    data = rated()
    with pytest.raises(ModelError, match="a logistic model takes two"):
        stats.logistic("rating ~ x", data)
    with pytest.raises(ModelError, match="has no order"):
        stats.logistic("a ~ x", data)
    with pytest.raises(CannotFitError, match="is False in every complete row"):
        stats.logistic("event ~ x", data.assign(event=False))
    with pytest.raises(CannotFitError, match="never varies within a group"):
        stats.logistic("event ~ x", data.assign(event=data.who % 2), "who")
    with pytest.raises(CannotFitError, match="too few"):
        stats.ordinal("rating ~ a", data, group="x")
    with pytest.raises(ModelError, match=r"150 different values.*at most 101"):
        stats.ordinal("x ~ a", data)
