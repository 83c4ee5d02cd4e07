import importlib.util
from pathlib import Path

import numpy as np
import pytest

import hanabi_analysis as ha
from hanabi_analysis.agents.companion import WEIGHTS
from hanabi_analysis.errors import AgentError


@pytest.fixture(scope="module")
def training():
    path = Path(__file__).parents[2] / "tools" / "train_companion.py"
    spec = importlib.util.spec_from_file_location("train_companion", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize("rules", ["server", "standard"])
def test_it_plays_either_seat_and_leaves_nothing_to_chance(rules):
    study = ha.simulate(["companion", ha.agents.Companion()], 10, rules=rules)
    judged = study.agreement("companion")
    assert judged.agrees.all()
    assert judged.exact.all()
    assert set(judged.options) == {1}
    assert study.games.score.mean() > 12


def test_it_says_that_it_has_not_been_tried_on_people():
    assert "has not been tried on people" in ha.agents.Companion.__doc__


def test_it_plays_games_of_two_only():
    with pytest.raises(AgentError, match="two-player games, not 3"):
        ha.simulate(["companion"] * 3, 1)


@pytest.mark.slow
def test_it_beats_intentional_with_a_model_of_other_people(study, training):
    own, others = training.halves(study)
    people = study.games.set_index("game").participant
    assert not set(people[own]) & set(people[others])
    human = ha.fit_human(study, others, progress=False)
    companion, intentional = (
        ha.simulate([agent, human], 400, seed=2, progress=False).games
        for agent in ("companion", "intentional")
    )
    assert companion.score.mean() >= intentional.score.mean() + 2.5
    assert companion.strikeout.mean() <= intentional.strikeout.mean()


@pytest.mark.slow
def test_the_training_is_seeded(training):
    partner = ha.fit_human(ha.demo_study(8), progress=False)
    first, second = (training.train([partner], steps=3) for _ in range(2))
    assert np.array_equal(first, second)
    assert not np.array_equal(first, partner._policy.weights.astype(first.dtype))
    assert (first.shape, first.dtype) == (np.load(WEIGHTS).shape, np.load(WEIGHTS).dtype)
