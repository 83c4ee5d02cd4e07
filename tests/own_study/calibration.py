"""How often the analysis finds an effect, over invented studies.

``python -m tests.own_study.calibration 250`` prints the figures of docs/methods.md for two AIs,
and with ``factorial`` after the number those for three AIs and a factor. With ``spreads`` it prints
those for cells of unequal size and spread.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.own_study.design import DesignModel
from tests.own_study.known_effects import factorial, invented

# Each family of tests, with its part and its tables
FAMILIES = {
    "score": ("score", ["score"]),
    "scales": ("scales", ["scales"]),
    "items": ("items", ["items", "items_odds"]),
    "ratings": ("survey_and_score", ["ratings", "ratings_odds"]),
    "background": ("survey_and_score", ["background"]),
    "behavior": ("behavior", ["behavior"]),
    "order": ("order", ["order", "practice"]),
}
# Two in three start with A, so that practice would pass for an effect of B.
DESIGNS = {
    "within": {"people": 24, "orders": [("A", "B"), ("A", "B"), ("B", "A")]},
    "between": {"people": 48},
}
# For each AI, the people in each of its cells, and the SD of their scores
SPREADS = [((8, 8), (3, 3)), ((16, 8), (2, 5)), ((16, 8), (5, 2)), ((12, 8, 4), (2, 2, 5))]
ONLY_PRACTICE = {"practice": 2.5}
ALL_BUT_PRACTICE = {"score": 3, "trust": 0.6, "skill": 2, "per_point": 0.12}


def found(design, seed, effects, families):
    """Whether each family reports an effect, and the effect on score with its interval."""
    analysis = ha.Analysis(invented(design, seed=seed, **DESIGNS[design], **effects))
    parts = {FAMILIES[family][0] for family in families}
    results = {k: v for part in parts for k, v in getattr(analysis, part)().results.items()}
    row = {}
    for family in families:
        tables = [results[name] for name in FAMILIES[family][1] if name in results]
        tests = pd.concat([pd.concat(t) if isinstance(t, dict) else t for t in tables])
        row[family] = tests.get("p_holm", tests.p).min() < 0.05
    if "score" in families:
        (effect,) = results["score"].itertuples()
        covered = effect.lower <= effects.get("score", 0) <= effect.upper
        row |= {"estimate": effect.estimate, "covered": covered}
    return row


def rates(design, studies, effects, families=tuple(FAMILIES)):
    return pd.DataFrame(found(design, seed, effects, families) for seed in range(studies)).mean()


def found_with_a_factor(design, seed):
    """Whether each family reports an effect, with three AIs, a factor and only practice."""
    people = {"within": 30, "between": 60}[design]
    study = factorial(design, people, seed, ais="ABC", **ONLY_PRACTICE)
    analysis = ha.Analysis(ha.Study(replace(contents_of(study), primary=("score", "trust"))))
    row = {}
    for part in ("primary", "choices" if design == "within" else "survey_and_score"):
        for name, tables in getattr(analysis, part)().results.items():
            tests = pd.concat(tables) if isinstance(tables, dict) else tables
            if "p_holm" in tests:
                by = name + " " + tests.term if "_tests" in name else [name] * len(tests)
                row |= (tests.p_holm.groupby(by).min() < 0.05).to_dict()
    return row


def found_with_spreads(sizes, spreads, seed):
    """Whether the last two AIs differ between people, with a pooled variance and without."""
    rng, ais = np.random.default_rng(seed), np.repeat(range(len(sizes)), np.multiply(sizes, 2))
    rows = pd.DataFrame({"ai": ais.astype(str), "covariate_1": rng.normal(size=len(ais))})
    rows = rows.assign(participant=rows.index, factor_1=["off", "on"] * sum(sizes))
    rows["score"] = rows.covariate_1 + np.take(spreads, ais) * (2 - rng.gamma(4, 0.5, len(ais)))
    stated = {"factor_1": "help", "covariate_1": "skill"}
    model = DesignModel(rows, "score", "score", "participant", stated)
    pooled = ha.stats.mixed(model.formula(), rows, group=None, pairs="ai")
    return {"pooled": pooled.p.iloc[-1] < 0.05, "Welch-James": model.pairs().p.iloc[-1] < 0.05}


if __name__ == "__main__" and sys.argv[2:] == ["spreads"]:
    for cells in SPREADS:
        studies = pd.DataFrame(found_with_spreads(*cells, s) for s in range(int(sys.argv[1])))
        print(*cells, studies.mean().to_dict(), flush=True)
elif __name__ == "__main__" and sys.argv[2:] == ["factorial"]:
    for design in DESIGNS:
        studies = pd.DataFrame(found_with_a_factor(design, s) for s in range(int(sys.argv[1])))
        print(design, studies.mean().to_string(), sep="\n", flush=True)
elif __name__ == "__main__":
    count = int(sys.argv[1])
    for design in DESIGNS:
        others = [family for family in FAMILIES if family != "order"]
        null = rates(design, count, ONLY_PRACTICE, others)
        null["order"] = rates(design, count, ALL_BUT_PRACTICE, ["order"]).order
        real = rates(design, count // 5, ALL_BUT_PRACTICE, others)
        real["order"] = rates(design, count // 5, ONLY_PRACTICE, ["order"]).order
        print(design, pd.DataFrame({"no effect": null, "effect": real}), sep="\n", flush=True)
