"""Standardised terms, and the search among many predictors."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import hanabi_analysis as ha
from hanabi_analysis import stats
from hanabi_analysis.errors import ArgumentError, CannotFitError, ModelError


def noise():
    values = np.random.default_rng(0).normal(3, 2, size=(40, 4))
    return pd.DataFrame(values, columns=["y", "z", "a", "b c"]).assign(ai=list("pq") * 20)


def test_scale_is_by_the_standard_deviation_of_all_rows():
    data = noise()
    data.loc[:4, "y"] = np.nan  # these rows still count for the scale, as in R
    raw, scaled = (stats.coefficients(f"y ~ {term}", data) for term in ("a", "scale(a)"))
    assert scaled.estimate[1] == pytest.approx(raw.estimate[1] * data.a.std())
    assert scaled.estimate[0] == pytest.approx(raw.estimate @ [1, data.a.mean()])
    assert "A (per SD)" in str(ha.figures.table(scaled))


def test_scale_takes_ordered_answers_as_their_codes(demo):
    people = demo.participants
    tables = [stats.ordinal("like ~ scale(age)", d) for d in (people, stats.coded(people, "age"))]
    pd.testing.assert_frame_equal(*tables)
    with pytest.raises(ModelError, match="not numeric"):
        stats.ordinal("like ~ scale(ai)", people)


def test_each_row_is_its_own_model_and_holm_covers_them_all(engine):
    data = noise()
    found = stats.screen(stats.coefficients, ["y ~ ai", "z ~ 1"], data, ["a", "b c"], engine=engine)
    assert found.outcome.tolist() == list("yyzz")
    alone = stats.coefficients("z ~ `b c`", data).iloc[1]
    assert found.estimate[3] == pytest.approx(alone.estimate * data["b c"].std())
    assert found.p[3] == pytest.approx(alone.p)
    np.testing.assert_allclose(found.p_holm, multipletests(found.p, method="holm")[1])
    text = stats.sentences(found)[3]
    assert "In the model of z" in text
    assert f"t({alone.df:.2f})" in text


def test_a_candidate_that_cannot_be_fitted_keeps_its_row():
    data = noise().assign(same=1)
    with pytest.warns(ha.HanabiAnalysisWarning, match="1 of 2 models.*'same' does not vary"):
        found = stats.screen(stats.coefficients, "y ~ ai", data, ["same", "a"])
    assert found.p.isna().tolist() == [True, False]
    assert found.p_holm[1] == found.p[1]
    assert stats.sentences(found)[0].endswith("could not be estimated.")
    assert "Same (per SD)" in str(ha.figures.table(found))
    with pytest.raises(CannotFitError):
        stats.screen(stats.coefficients, "y ~ ai", data, "same")
    with pytest.raises(ModelError, match="Did you mean 'same'"):
        stats.screen(stats.coefficients, "y ~ ai", data, ["a", "sane"])
    with pytest.raises(ArgumentError, match="an estimate for each term"):
        stats.screen(stats.anova, "y ~ ai", data, "a")


def test_what_goes_with_the_public_ratings(study):
    """The log odds are those of an independent analysis of the logs."""
    expected = {
        "score": (0.48, 0.74),
        "hanabiexp": (-0.59, -0.79),
        "human_hints_played": (0.42, 0.64),
        "ai_misplays": (-0.21, -0.63),
        "human_misplays": (0.02, -0.03),
    }
    formulas = [f"{rating} ~ ai + scale(hanabiexp)" for rating in ("like", "skill")]
    found = stats.screen(stats.ordinal, formulas, study.with_behavior(), list(expected))
    np.testing.assert_allclose(found.estimate, np.ravel(list(expected.values()), "F"), atol=0.005)


def test_people_get_the_behavior_of_their_first_game(demo, tmp_path):
    people = demo.with_behavior()
    first = demo.behavior.merge(demo.games.query("is_first")[["game"]]).query("actor == 'ai'")
    expected = first.set_index("participant").hints.to_dict()
    assert people.set_index("participant").ai_hints.to_dict() == expected
    pd.testing.assert_frame_equal(stats.sample(people), stats.sample(demo.participants))
    assert "ai_hints" not in demo.participants.attrs["codebook"]
    demo.export(tmp_path / "no-moves", "extract")
    assert ha.load_study(tmp_path / "no-moves").with_behavior().ai_hints.isna().all()
