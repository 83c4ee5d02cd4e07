"""The analysis finds the effects that were put in, and about 5% where there are none."""

import pandas as pd
import pytest
from scipy import stats

import hanabi_analysis as ha
from tests.own_study.calibration import (
    ALL_BUT_PRACTICE,
    DESIGNS,
    ONLY_PRACTICE,
    SPREADS,
    found_with_a_factor,
    found_with_spreads,
    rates,
)

pytestmark = pytest.mark.slow
OF_THE_AI = ["score", "scales", "items"]


def is_about_5_percent(rate, tests):
    low, high = stats.binom.interval(0.99, tests, 0.05)
    return max(low, 1) <= round(rate * tests) <= high


@pytest.mark.parametrize("design", DESIGNS)
def test_false_positives(design):
    families = [*OF_THE_AI, "ratings", "background"]
    found = rates(design, 30, ONLY_PRACTICE, families)
    assert is_about_5_percent(found[families].mean(), 30 * len(families))
    assert abs(found.estimate) < 0.4  # ignoring the order would make it 0.8 within people


@pytest.mark.parametrize("design", DESIGNS)
def test_false_positives_with_three_ais_and_a_factor(design):
    found = pd.DataFrame(found_with_a_factor(design, seed) for seed in range(8))
    assert {"primary", "primary_tests ai:help", "primary_by_level"} <= set(found)
    assert found.to_numpy().mean() < 0.2  # the families of one study go together


def test_false_positives_where_the_smallest_group_spreads_most():
    found = pd.DataFrame(found_with_spreads(*SPREADS[-1], seed) for seed in range(100)).mean()
    assert is_about_5_percent(found["Welch-James"], 100)
    assert not is_about_5_percent(found["pooled"], 100)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_effects_are_found(design):
    families = [*OF_THE_AI, "ratings", "background"]
    found = rates(design, 8, ALL_BUT_PRACTICE, families)
    assert found[families].min() >= 0.5
    assert found.estimate == pytest.approx(ALL_BUT_PRACTICE["score"], abs=0.8)
    assert rates(design, 8, ONLY_PRACTICE, ["order"]).order >= 0.5


@pytest.mark.parametrize(("design", "people"), [("within", 40), ("between", 100)])
def test_the_example_shows_its_effects_and_no_other(design, people):
    analysis = ha.Analysis(ha.demo_study(people, design=design))
    parts = [analysis.score(), analysis.scales(), analysis.items(), analysis.survey_and_score()]
    results = {name: table for part in parts for name, table in part.results.items()}

    def passed(*names):
        tests = pd.concat({k: table for name in names for k, table in results[name].items()})
        return set(tests[tests.p_holm < 0.05].index.get_level_values(0))

    assert results["score"].lower.item() > 0
    assert passed("scales") == passed("ratings", "ratings_odds") == {"trust"}
    assert passed("items_odds") == {"trust_1", "trust_2", "trust_3"}
    assert results["background"].query("p_holm < 0.05").x.tolist() == ["experience"]
