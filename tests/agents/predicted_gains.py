"""How often `predict`'s interval holds the gain that the demo's own players would have.

``python -m tests.agents.predicted_gains 18`` prints the figures of docs/planning.md.
"""

import random
import sys

import pandas as pd
from scipy import stats

import hanabi_analysis as ha
from hanabi_analysis import demo

AGENTS = ["outer", "intentional", "companion"]  # the last is in no demo study
PEOPLE = 60


class Recruit:
    """In each game a new person, drawn as the demo draws its people."""

    person = None

    def act(self, view, rng: random.Random):
        if self.person is None:
            (slip,) = rng.choices(list(demo.SLIPS.values()), demo.SHARES["hanabiexp"])
            self.person = demo.Imperfect(slip)
        return self.person.act(view, rng)


def true_gains(agents, games):
    runs = [ha.simulate([agent, Recruit()], games, progress=False) for agent in agents]
    means = pd.Series([run.games.score.mean() for run in runs], agents)
    return means - means.iloc[0]


def predictions(agents, studies, truth, **options):
    """A row for each study and each agent but the first."""
    tables = [
        ha.predict(agents, ha.demo_study(PEOPLE, seed), seed, progress=False, **options)[1:]
        for seed in range(studies)
    ]
    rows = pd.concat(tables, ignore_index=True)
    rows["truth"] = rows.ai.map(truth)
    return rows.assign(covered=rows.truth.between(rows.gain_lower, rows.gain_upper))


if __name__ == "__main__":
    found = predictions(AGENTS, int(sys.argv[1]), true_gains(AGENTS, 3000))
    print(found.round(2).to_string())
    for ai, own in found.groupby("ai"):
        lower, upper = stats.binomtest(own.covered.sum(), len(own)).proportion_ci(method="wilson")
        print(
            f"{ai}: {own.covered.sum()} of {len(own)} ({lower:.0%} to {upper:.0%}). True gain "
            f"{own.truth.mean():.2f}; predicted {own.gain.mean():.2f} (SD {own.gain.std():.2f}), "
            f"give or take {(own.gain_upper - own.gain).mean():.2f}"
        )
