"""In any layout, an answer lands on its person, game and AI, or is absent with an error."""

import pytest

from tests.surveys.random_studies import check

_SLOW = [pytest.param(seed, marks=pytest.mark.slow) for seed in (*range(12, 40), 70, 101, 218)]


@pytest.mark.parametrize("seed", [*range(12), *_SLOW])
def test_with_the_true_settings_the_draft_or_any_key_removed_no_answer_is_wrong(tmp_path, seed):
    study, readings, faults = check(tmp_path, seed)
    assert not faults
    assert len(study.expected) > 15
    assert readings > 15
