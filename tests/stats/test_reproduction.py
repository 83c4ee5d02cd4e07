"""The paper and the script on the public data, against values from R."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import hanabi_analysis as ha
from hanabi_analysis.replication.claims import significance
from hanabi_analysis.stats import paper, script
from tests import invented
from tests.logs import write_study
from tests.stats.as_in_r import stats

R = json.loads((Path(__file__).parents[1] / "reference" / "r_models.json").read_text())


@pytest.fixture(scope="module")
def editions(study):
    return {"all": study, "paper": study.snapshot("paper")}


@pytest.fixture(params=itertools.product(["all", "paper"], ["level", "missing"]), ids="-".join)
def case(request, editions):
    edition, blanks = request.param
    return editions[edition], blanks, R[edition][blanks]


def test_anova_tables(case, engine):
    study, blanks, reference = case
    for model, expected in reference["models"].items():
        table = script.anova(study, model, blanks, engine)
        terms, df, *numbers = zip(*expected["anova"], strict=True)
        assert (table.term.tolist(), table.df.tolist()) == (list(terms), list(df))
        sum_sq, f, p = np.array(numbers, dtype=float)
        np.testing.assert_allclose(table.sum_sq, sum_sq, rtol=1e-8)
        np.testing.assert_allclose(table.F, f, rtol=1e-8)
        np.testing.assert_allclose(table.p, p, rtol=1e-6)
        rows = len(study.games if model == "repetitions" else study.surveys)
        assert (table.n[0], table.dropped[0]) == (expected["n"], rows - expected["n"])


def test_tukey_contrasts_and_letters(case, engine):
    study, blanks, reference = case
    for model, expected in reference["tukey"].items():
        table = script.tukey(study, model, blanks, engine)
        contrasts, estimate, se, p = zip(*expected["contrasts"], strict=True)
        assert table.contrast.tolist() == list(contrasts)
        np.testing.assert_allclose(table[["estimate", "se"]].T, [estimate, se], rtol=1e-8)
        np.testing.assert_allclose(table.p, p, rtol=0, atol=1e-5)
        assert table.level_letters.tolist() == table.level.map(expected["letters"]).tolist()
        assert table.versus_letters.tolist() == table.versus.map(expected["letters"]).tolist()


def test_coefficients_correlations_and_chi_squares(case, engine):
    study, blanks, reference = case
    table = stats.coefficients(script.FORMULAS["mod4"], script.rows(study, blanks), engine)
    expected = reference["models"]["mod4"]["coefficients"]
    np.testing.assert_allclose(table[["estimate", "se", "p"]], expected, rtol=1e-8)

    r, expected = script.correlations(study, blanks, engine), reference["correlation"]
    assert (r.variable.tolist(), r.n[0]) == (expected["variables"], reference["n_complete"])
    np.testing.assert_allclose(r[expected["variables"]], expected["matrix"], atol=1e-12)

    for test in script.acceptance(study, blanks, engine).itertuples():
        expected = reference["chi_square"][test.by]
        sums = script.summed_like(study, test.by, blanks).like_sum
        assert sums.tolist() == np.ravel(expected["table"]).tolist()
        assert test.df == expected["df"]
        assert (test.statistic, test.p) == approx(
            (expected["statistic"], expected["p"]), rel=1e-8, abs=0
        )


@pytest.mark.parametrize("method", ["hsd", "single-step"])
def test_figure_6_gives_the_published_p_values(engine, method):
    table = stats.tukey("score ~ ai", paper.figure_scores(6), "ai", engine, method)
    p = table.set_index("contrast").p.round(4)
    assert (p["intentional - full"], p["full - outer"]) == (0.0295, 0.0715)


def test_the_figures_have_the_published_sizes():
    assert [len(paper.figure_scores(figure)) for figure in (6, 7)] == [224, 1211]


@pytest.mark.parametrize(
    ("edition", "anova", "first_games", "all_games", "taus"),
    [
        (
            "paper",
            (6.220108e-05, 2.560810e-04),
            (0.02428706, 0.06104811),
            0.2366047,
            (0.4505086, 0.5145078),
        ),
        (
            "all",
            (7.859603e-06, 1.382751e-05),
            (0.4719405, 0.0002963751),
            0.004626892,
            (0.4501535, 0.5202722),
        ),
    ],
)
def test_the_papers_tests(editions, engine, edition, anova, first_games, all_games, taus):
    study = editions[edition]
    assert [paper.anova(study, type, engine=engine).p[0] for type in (1, 2)] == approx(
        anova, rel=1e-6
    )
    assert paper.tukey(study.participants, engine).p[[0, 2]].tolist() == approx(
        first_games, rel=1e-5
    )
    assert paper.tukey(study.games, engine).p[2] == approx(all_games, rel=1e-5)
    kendall = stats.kendall(study.participants, ["like", "skill"], "intention", engine)
    assert kendall.tau.tolist() == approx(taus, rel=1e-6)


def test_enjoyment(editions, engine):
    table = paper.enjoyment(editions["paper"]).set_index(["ai", "band"])
    cells = [("full", "13-17"), ("intentional", "13-17"), ("full", "18+")]
    assert table.loc[cells, ["enjoyed", "n"]].to_numpy().tolist() == [[10, 14], [7, 33], [15, 17]]
    p = paper.enjoyment_tukey(editions["paper"], engine).p
    assert p.tolist() == approx([0.04378572, 0.0002309769], rel=1e-5)


YES, SAME, NO = "reproduced", "same conclusion", "not reproduced"
VERDICTS = {  # in the snapshot, and in all data
    "table2_simulation": (SAME, SAME),  # two `outer` score 13.0, not 12.8
    "osawa_baseline": ("not tested", "not tested"),
    "sample_size": (NO, NO),
    "consent": (NO, NO),
    "group_sizes": (NO, NO),
    "age_range": (YES, YES),
    "gamers": (NO, NO),
    "frequent_players": (YES, NO),
    "figure6": (SAME, SAME),
    "figure7": (SAME, SAME),
    "anova_ai": (YES, YES),
    "tukey_first_intentional_outer": (YES, YES),
    "tukey_first_intentional_full": (NO, SAME),
    "tukey_first_full_outer": (NO, NO),
    "tukey_all_full_outer": (YES, YES),
    "tukey_all_intentional_full": (YES, NO),
    "enjoyment_mid_scores": (YES, SAME),
    "enjoyment_mid_scores_p": (NO, NO),
    "enjoyment_high_scores": (YES, YES),
    "kendall_intention_like": (YES, YES),
    "kendall_intention_skill": (SAME, YES),
    "learning": ("partly", NO),
    "conclusion_both_beat_baseline": (YES, "partly"),
    "conclusion_full_perceived_better": ("partly", "partly"),
    "script_complete_rows": (YES, NO),
    "script_mod1_covariates": (YES, NO),
    "script_tukey_letters": (YES, NO),
    "script_mod3_interactions": (YES, NO),
    "script_chi_square": (NO, NO),
    "script_time": ("not tested", "not tested"),
}


@pytest.mark.slow
def test_claims(editions):
    snapshot, everything = (
        stats.claims(editions[name]).set_index("id") for name in ("paper", "all")
    )
    verdicts = zip(snapshot.verdict, everything.verdict, strict=True)
    assert dict(zip(snapshot.index, verdicts, strict=True)) == VERDICTS
    assert snapshot.computed["gamers"] == "yes 158, no 14, blank 13"
    assert snapshot.computed["script_mod3_interactions"].endswith("p = 0.0848")
    assert everything.computed["script_time"] == "+0.040 points a day, from too few people"
    assert everything.loc["script_mod1_covariates", ["n", "dropped"]].tolist() == [218, 22]

    both = paper.claims_table({"snapshot": snapshot, "all data": everything})
    assert both.loc["tukey_first_full_outer", "claim"].endswith("outer. Published: p = 0.0715")
    assert both.loc["script_time", "all data"] == (
        "Not tested (+0.040 points a day, from too few people; n = 2,040)"
    )
    assert both.loc["gamers", "snapshot"].endswith("yes 158, no 14, blank 13; n = 185)")
    assert "Verdicts on snapshot: 14 reproduced, 4 same" in repr(ha.figures.table(both))
    assert both.index.equals(snapshot.index)
    assert "full (all) +1.77" in everything.computed["conclusion_both_beat_baseline"]

    glance = paper.claims_table({"snapshot": snapshot, "all data": everything}, at_a_glance=True)
    assert (glance.index[0], glance.index[-1]) == ("tukey_first_intentional_outer", "script_time")
    assert sorted(glance.index) == sorted(both.index)
    assert glance.loc["learning", "all data"] == "✗ " + both.loc["learning", "all data"]


@pytest.mark.slow
def test_other_data_gets_values_but_no_verdicts(tmp_path):
    claims = stats.claims(ha.load_study(write_study(tmp_path))).set_index("id")
    assert claims.verdict.isna().all()
    assert claims.computed["sample_size"] == "people 2, games 4"
    assert claims.computed["anova_ai"].startswith("cannot be computed")
    shown = repr(ha.figures.table(paper.claims_table({"ours": claims})))
    assert shown.endswith("so the claims get no verdicts.")
    assert "reproduced" not in shown.lower()


@pytest.mark.slow
def test_a_study_with_other_questions_says_so_beside_each_claim_about_them(tmp_path):
    claims = stats.claims(ha.load_study(invented.write(tmp_path))).set_index("id")
    assert claims.computed["age_range"].endswith("did not ask the questions of the 2017 survey.")
    assert claims.computed["sample_size"].startswith("people ")


def test_an_effect_the_wrong_way_reproduces_nothing():
    finding = significance({"p_below": 0.0001}, 1e-9, direction_holds=False)
    assert finding.verdict == NO
