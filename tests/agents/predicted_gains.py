"""Whether `predict`'s intervals hold the truth, and the error that it assumes for a new agent.

``python -m tests.agents.predicted_gains`` with ``floor``, ``public`` or ``demo`` prints the figures
of docs/planning.md.
"""

import itertools
import random
import sys

import numpy as np
import pandas as pd

import hanabi_analysis as ha
from hanabi_analysis import demo

AIS = ["outer", "full", "intentional"]
AGENTS = ["outer", "intentional", "companion", "random"]  # the last two are in no demo study
PEOPLE = 60


class Recruit:
    """In each game a new person, drawn as the demo draws its people."""

    person = None

    def act(self, view, rng: random.Random):
        if self.person is None:
            (slip,) = rng.choices(list(demo.SLIPS.values()), demo.SHARES["hanabiexp"])
            self.person = demo.Imperfect(slip)
        return self.person.act(view, rng)


def true_means(agents, games):
    runs = [ha.simulate([agent, Recruit()], games, progress=False) for agent in agents]
    return pd.Series([run.games.score.mean() for run in runs], agents)


def beside(predicted, means):
    """A prediction with the true ``means`` and gains, and whether its intervals hold them."""
    rows = predicted.assign(true_mean=predicted.ai.map(means).astype(float))
    rows["true_gain"] = rows.true_mean - rows.true_mean[0]
    rows["holds_mean"] = rows.true_mean.between(rows.lower, rows.upper)
    rows["holds_gain"] = rows.true_gain.between(rows.gain_lower, rows.gain_upper)
    return rows.drop(columns=["strikeout", "miss"])


def on_demo(agents, seed, means, **options):
    study = ha.demo_study(PEOPLE, seed)
    return beside(ha.predict(agents, study, seed, progress=False, **options), means)


def without(study, left_out, **options):
    """The prediction from the other AIs' games, beside people's scores in their first games."""
    others = study.where(games=study.games.game[study.games.ai != left_out])
    means = study.participants.groupby("ai").score.mean()
    return beside(ha.predict(AIS, others, progress=False, **options), means)


def new_ai_errors(study, seeds):
    """How much more a model of one or two AIs' games misses another AI than it misses those."""
    games, first = study.games, study.participants

    def miss(ai, human, seed):
        real = first[first.ai == ai]
        run = ha.simulate([ai, human], 3 * len(real), seed, decks=real.deck, progress=False)
        return run.games.score.mean() - real.score.mean()

    rows = []
    for seen in [*itertools.combinations(AIS, 1), *itertools.combinations(AIS, 2)]:
        for seed in range(seeds):
            human = ha.fit_human(study, games.game[games.ai.isin(seen)], seed, progress=False)
            misses = pd.Series({ai: miss(ai, human, seed) for ai in AIS})
            errors = misses.drop(list(seen)) - misses[list(seen)].mean()
            rows += [(" and ".join(seen), ai, error) for ai, error in errors.items()]
    return (
        pd.DataFrame(rows, columns=["seen", "new", "error"]).groupby(["seen", "new"]).error.mean()
    )


def root_mean_square(errors):
    return np.sqrt(np.mean(errors**2))


def print_floor():
    errors = new_ai_errors(ha.load_2017(), seeds=5)
    print(errors.round(1).to_string())
    print(f"Root mean square: {root_mean_square(errors):.2f}")


def print_public():
    study = ha.load_2017()
    for left_out in [None, *AIS]:
        print(f"Left out: {left_out}\n{without(study, left_out).round(1).to_string()}")


def print_demo(studies=18):
    means = true_means(AGENTS, 3000)
    rows = pd.concat(on_demo(AGENTS, seed, means) for seed in range(studies))
    rows["error_of_mean"] = rows["mean"] - rows.true_mean
    rows["error_of_gain"] = rows.gain - rows.true_gain
    rows["half_width_of_gain"] = (rows.gain_upper - rows.gain_lower) / 2
    by_ai = rows.groupby("ai", sort=False)
    print(f"Of {studies} studies:\n{by_ai[['holds_mean', 'holds_gain']].sum()}")
    print(by_ai[["error_of_mean", "error_of_gain", "half_width_of_gain"]].mean().round(1))


if __name__ == "__main__":
    {"floor": print_floor, "public": print_public, "demo": print_demo}[sys.argv[1]]()
