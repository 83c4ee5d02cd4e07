"""The analysis of the example finds the effects that were put in, and no other."""

import pandas as pd
import pytest

import hanabi_analysis as ha


@pytest.mark.slow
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
