"""A quick, seeded part of `tests.calibration`."""

import pytest
from scipy import stats

from tests.calibration import INVENTED, ON_2017, SITUATIONS, rate

pytestmark = pytest.mark.slow
MOST_FALSE_POSITIVES = 0.065


def most_by_chance(studies):
    return stats.binom.isf(0.005, studies, MOST_FALSE_POSITIVES) / studies


@pytest.mark.parametrize("name", ON_2017)
def test_no_effect_is_found_in_the_public_games_once_it_is_removed(study, name):
    assert rate(name, 40) <= most_by_chance(40)


def test_false_positives_in_invented_studies():
    rates = {name: rate(name, 16) for name in INVENTED}
    assert max(rates.values()) <= most_by_chance(16), rates
    assert 0.01 < sum(rates.values()) / len(rates) <= most_by_chance(16 * len(rates))


def test_true_effects_are_found():
    """Each is of a size that about four studies in five should find."""
    rates = {name: rate(name, 6, each.effect) for name, each in SITUATIONS.items() if each.effect}
    assert min(rates.values()) > 0, rates
    assert sum(rates.values()) / len(rates) > 0.6
