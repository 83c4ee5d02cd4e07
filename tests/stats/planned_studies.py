"""How often `Analysis` finds an effect in studies of the size that `power` gives.

``python -m tests.stats.planned_studies 1000`` prints the figures of docs/planning.md.
Scores are drawn from people's first games with `intentional`, the most skewed in the public data.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

import hanabi_analysis as ha
from hanabi_analysis.game.record import AI, HUMAN, Seat
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import Contents, StudyGame
from tests.studies import games_of

GAMES, DIFFERENCE = 2, 2
PILOT = 4000  # people: so many that the error of its variances plays no part
# The shares of a game's variance that are the person's, the person's with that AI, and luck
SHARES = (0.2, 0.2, 0.6)
PRACTICE = 1  # point, in the second block


def drawn(design, people, real, rng):
    """A plan with scores. Each has the distribution of ``real``, moved by the AI and practice."""
    plan = ha.assign(people, ["A", "B"], games=GAMES, seed=int(rng.integers(1e9)), design=design)
    latent = 0
    for share, keys in zip(SHARES, ([], ["ai"], ["game_number"]), strict=True):
        unit = plan.groupby(["participant", *keys]).ngroup()
        latent += np.sqrt(share) * rng.normal(size=len(plan))[unit]
    score = np.quantile(real, stats.norm.cdf(latent), method="inverted_cdf")
    return plan.assign(score=score + DIFFERENCE * (plan.ai == "B") + PRACTICE * (plan.block - 1))


def as_study(rows, design, played):
    """Each row becomes a copy of one ``played`` game, with that row's score."""
    games = []
    for row in rows.itertuples():
        seats = (Seat(row.ai, AI), Seat(row.participant, HUMAN))
        record = replace(played.record, id=f"game{row.Index}", seats=seats)
        outcome = played.outcome._replace(points=int(row.score))
        games.append(StudyGame(record, outcome, row.participant, number=row.game_number))
    return ha.Study(Contents(games, Codebook({}), stated_design=design))


def rate(design, studies, real):
    rng, found = np.random.default_rng(0), 0
    (played,) = games_of(ha.simulate(["full", "full"], games=1))
    pilot = drawn("within", PILOT, real, rng)
    people = ha.stats.power(pilot, DIFFERENCE, design, GAMES).people.item()
    people += people % 2
    for _ in range(studies):
        study = as_study(drawn(design, people, real, rng), design, played)
        (effect,) = ha.Analysis(study).score().results["score"].itertuples()
        found += effect.p < 0.05 and effect.estimate > 0
    stated = ha.stats.power(pilot, DIFFERENCE, design, GAMES, people).power.item()
    lower, upper = stats.binomtest(found, studies).proportion_ci(method="wilson")
    found = {"found": found / studies, "lower": lower, "upper": upper}
    return pd.Series({"people": people, "stated": stated, **found}, name=design)


if __name__ == "__main__":
    scores = ha.load_study().participants.query("ai == 'intentional'").score.dropna().astype(int)
    print(f"Skewness {scores.skew():.2f}, SD {scores.std():.2f}")
    for each in ("within", "between"):
        print(rate(each, int(sys.argv[1]), scores).round(3), flush=True)
