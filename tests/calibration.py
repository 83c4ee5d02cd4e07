"""False positives and power at the defaults, beside those of release 3.

``python -m tests.calibration 1000`` prints the table of docs/methods.md, from 1,000 studies of each
situation. It needs the public data, and takes release 3 from git.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests import situations as of

ROOT = Path(__file__).parents[1]
RELEASE_3 = "3e8cbe5"
ALPHA = 0.05


class Situation(NamedTuple):
    """``effect`` is the one at which power is measured, where release 3's test was valid."""

    p: Callable
    effect: float | None = None
    in_release_3: bool = True


ON_2017 = {
    "2017's games, AIs permuted: `welch`": Situation(of.welch_on_2017),
    "The same: `anova`": Situation(of.anova_on_2017),
    "The same: `mixed`": Situation(of.mixed_on_2017),
    "The same: `logistic` of strike-outs": Situation(of.logistic_on_2017),
    "2017's games, a random trait: `coefficients`": Situation(of.slope_on_2017),
    "The same: `kendall`": Situation(of.kendall_on_2017),
}
INVENTED = {
    "`mixed`, within people": Situation(of.mixed_within, 2),
    "The same, 8 people": Situation(of.mixed_with_eight, 4),
    "`logistic`, within people": Situation(of.logistic_within, 2),
    "`anova`, three AIs between people": Situation(of.anova_between, 5),
    "The same: `tukey`": Situation(of.tukey_between, 5),
    "`coefficients`, 40 against 12 people who spread more": Situation(of.linear_unequal),
    "The same: `ordinal`": Situation(of.ordinal_unequal),
    "`anova`, a correlated term written first, 60 people": Situation(of.correlated_term_first),
    "`bootstrap` of a mean, 12 people": Situation(of.bootstrap),
    "`mediation`, 48 people": Situation(of.mediation, in_release_3=False),
    "`Analysis`: score within people, orders 2:1": Situation(of.within, 2),
    "Score between people": Situation(of.between, 3.5),
    "A five-point item": Situation(of.item_within, 3),
    "Scales, with drop-outs": Situation(of.scales, 0.45),
    "Ratings against score": Situation(of.ratings_against_score, 0.12),
    "Order": Situation(of.order, 1.5),
    "An interaction with a factor": Situation(of.interaction, 14),
    "Three AIs with SDs of 2, 2 and 6": Situation(of.unequal_spreads),
    "Ranks": Situation(of.ranks),
    "One order for everyone": Situation(of.one_order),
    "An unknown order": Situation(of.unknown_order, in_release_3=False),
    "Each AI on its own decks": Situation(of.own_decks),
    "Five shared decks, 150 people: decks in general": Situation(of.few_decks),
    "40% of one AI's games are quit": Situation(of.quitting),
    "A forced choice, orders 2:1": Situation(of.choice_in_uneven_orders),
    "A forced choice, orders 1:1": Situation(of.choice_in_even_orders, 1.2),
    "A factor within people, orders 2:1": Situation(of.factor_within, in_release_3=False),
    "Its interaction with the AI": Situation(of.factor_within_by_ai, in_release_3=False),
    "A comparison, orders 2:1": Situation(of.comparison, in_release_3=False),
    "A skewed moderator, 30 people": Situation(of.moderator, in_release_3=False),
    "Change over games, by AI": Situation(of.change_over_games, in_release_3=False),
    "As many people as `power` gives for 80%: within": Situation(of.planned("within"), 1.5),
    "The same: between": Situation(of.planned("between"), 1.5),
}
SITUATIONS = ON_2017 | INVENTED


def rate(name, studies, effect=0):
    """The share of studies with a significant result. Each release gets the same studies."""
    with warnings.catch_warnings(action="ignore"):  # which nobody reads
        found = [SITUATIONS[name].p(np.random.default_rng(seed), effect) for seed in range(studies)]
    return float(np.mean(np.array(found) < ALPHA))


def rates(name, studies):
    effect = SITUATIONS[name].effect
    return [rate(name, studies), effect and rate(name, studies, effect)]


def start(package, name, studies):
    """Compute the `rates` in a process that imports the package from this folder."""
    code = f"import json, tests.calibration as c; print(json.dumps(c.rates({name!r}, {studies})))"
    variables = {"PYTHONPATH": f"{package}{os.pathsep}{ROOT}", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-c", code]
    return subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE)


def main(studies, names):
    print("| Situation | False positives | In release 3 | Power | In release 3 |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(
            ["git", "archive", RELEASE_3, "hanabi_analysis", "data"], cwd=ROOT
        )
        subprocess.run(["tar", "-x"], input=archive, cwd=released, check=True)
        for name in names:
            packages = [ROOT, released] if SITUATIONS[name].in_release_3 else [ROOT]
            runs = [start(package, name, studies) for package in packages]
            ours, theirs, *_ = *(json.loads(run.communicate()[0]) for run in runs), [None, None]
            shares = (ours[0], theirs[0], ours[1], theirs[1])
            cells = ["" if share is None else f"{share:.1%}" for share in shares]
            print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    words = sys.argv[2:] or [""]  # which choose some of the situations
    main(int(sys.argv[1]), [name for name in SITUATIONS if any(word in name for word in words)])
