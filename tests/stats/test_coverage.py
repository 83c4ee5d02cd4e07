"""In studies simulated from a known truth, 95% intervals hold it about 95% of the time.

docs/methods.md quotes the shares that ``STUDIES=1000 pytest -s`` prints.
"""

import os

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from scipy.special import expit, logit

from hanabi_analysis import stats

STUDIES = int(os.environ.get("STUDIES", "300"))
PEOPLE = 40


def repeated(rng, each):
    """Each person has ``each`` rows, half with either AI, and a level of their own."""
    who, second = np.repeat(range(PEOPLE), each), np.tile([0, 1], PEOPLE * each // 2)
    rows = pd.DataFrame({"participant": who, "ai": np.array(["a", "b"])[second]})
    return rows, rng.normal(size=PEOPLE)[who] + 0.8 * second


def holds(table, truth, row=0):
    return table.lower[row] <= truth <= table.upper[row]


def logistic(rng):
    x = rng.normal(size=150)
    data = pd.DataFrame({"x": x, "y": 0.8 * x + rng.logistic(size=150) > 0.5})
    return holds(stats.logistic("y ~ x", data), 0.8, row=1)


def logistic_with_groups(rng):
    data, mean = repeated(rng, 8)
    data["y"] = mean + rng.logistic(size=len(data)) > 1
    return holds(stats.logistic("y ~ ai", data, "participant", errors="model"), 0.8, row=1)


def logistic_among_people(rng):
    """The truth is the odds ratio of the shares among all people."""
    data, mean = repeated(rng, 8)
    data["y"] = mean + rng.logistic(size=len(data)) > 1
    levels = scipy.stats.norm.ppf(np.linspace(0, 1, 2001)[1:-1])
    a, b = (logit(expit(levels + effect - 1).mean()) for effect in (0, 0.8))
    return holds(stats.logistic("y ~ ai", data), b - a, row=1)


def ordinal_with_groups(rng):
    data, mean = repeated(rng, 4)
    data["y"] = np.digitize(mean + rng.logistic(size=len(data)), [-1.5, 0, 1, 2.5])
    return holds(stats.ordinal("y ~ ai", data, group="participant", errors="model"), 0.8)


def paired(rng):
    data, mean = repeated(rng, 2)
    data["score"] = mean + rng.normal(size=len(data))
    return holds(stats.paired(data.sample(frac=0.85, random_state=rng)), 0.8)


def equivalence_refused_at_the_margin(rng):
    scores = np.append(rng.normal(0, 1, 30), rng.normal(1.5, 2, 50))
    data = pd.DataFrame({"ai": ["a"] * 30 + ["b"] * 50, "score": scores})
    return not stats.welch(data, equivalent_within=1.5).equivalent[0]


def marginal_means(rng):
    data = pd.DataFrame({"ai": list("ab") * 30, "expert": rng.random(60) < 0.3})
    data["y"] = 4 * data.expert + rng.normal(size=60)
    return holds(stats.marginal_means("y ~ ai + expert", data, "ai"), 2)


def marginal_means_with_groups(rng):
    data, mean = repeated(rng, 4)
    data = data.assign(y=mean + rng.normal(size=len(data))).sample(frac=0.7, random_state=rng)
    return holds(stats.marginal_means("y ~ ai", data, "ai", "participant"), 0.8, row=1)


def reliability(rng):
    data = pd.DataFrame(rng.normal(size=(PEOPLE, 1)) + rng.normal(size=(PEOPLE, 4)))
    return holds(stats.reliability(data, list("0123")), 0.8)


def reliability_with_repeats(rng):
    """As above, but most of the trait, and half of each item's error, stay with the person."""
    who = np.repeat(range(PEOPLE), 3)
    trait = 0.8 * rng.normal(size=(PEOPLE, 1))[who] + 0.6 * rng.normal(size=(len(who), 1))
    errors = rng.normal(size=(PEOPLE, 4))[who] + rng.normal(size=(len(who), 4))
    data = pd.DataFrame(trait + errors / np.sqrt(2)).assign(participant=who)
    return holds(stats.reliability(data, list("0123")), 0.8)


CHANCES = np.exp(0.3 * np.outer(range(-2, 3), range(-2, 3))).ravel()
CELLS = np.array(np.divmod(range(25), 5))


def kendall(rng):
    """Two five-point ratings. The true tau-b comes from the chances of all pairs of cells."""
    chances = CHANCES / CHANCES.sum()
    x, y = (np.sign(values[:, None] - values) for values in CELLS)
    truth = (chances @ (x * y) @ chances) / (chances @ x**2 @ chances)
    data = pd.DataFrame(CELLS.T[rng.choice(25, PEOPLE, p=chances)], columns=["x", "y"])
    return holds(stats.kendall(data, "x", "y"), truth)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*is singular")
@pytest.mark.parametrize(
    "simulate",
    [
        logistic,
        logistic_with_groups,
        logistic_among_people,
        ordinal_with_groups,
        paired,
        equivalence_refused_at_the_margin,
        marginal_means,
        marginal_means_with_groups,
        reliability,
        reliability_with_repeats,
        kendall,
    ],
)
def test_coverage(simulate):
    rng = np.random.default_rng(0)
    share = np.mean([simulate(rng) for _ in range(STUDIES)])
    print(f"\n{simulate.__name__}: {share:.1%}")
    assert share == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / STUDIES))
