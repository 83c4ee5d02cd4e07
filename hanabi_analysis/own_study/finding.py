"""The answer to a study's question: each leading outcome in a sentence, with its picture."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hanabi_analysis import figures, stats, wording
from hanabi_analysis.errors import counted
from hanabi_analysis.own_study import effects
from hanabi_analysis.own_study.comparisons import Comparison
from hanabi_analysis.own_study.design import TERMS, DesignModel, Test, listed
from hanabi_analysis.own_study.effects import ALPHA, OVER_DECKS
from hanabi_analysis.own_study.methods import people
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import Plan
from hanabi_analysis.own_study.votes import BINOMIAL, ForcedChoice
from hanabi_analysis.stats.results import attached_method
from hanabi_analysis.wording import SYMBOL, Prose, apa_interval, apa_p

_MOST_PANELS, _PANELS_IN_A_ROW = 6, 3


def finding(part: Part, plan: Plan) -> None:
    """A paragraph for each leading outcome, and one figure of them all."""
    compared = ["ai", *plan.within_factors] if len(plan.ais) > 1 else list(plan.factors)
    if not compared:
        part.say(effects.one_ai(plan))
    models = plan.models(plan.leading).values()
    for model in models:
        part.say(*(text for name in compared for text in verdict(plan, model, name)))
        if not compared and not isinstance(model, ForcedChoice | Comparison):
            part.say(*stats.sentences(model.means()))
    part.say(*plan.contents.unplaced_answers)
    if drawn := list(filter(effects.is_worth_a_plot, models))[:_MOST_PANELS]:
        titles = listed(model.title for model in drawn)
        caption = f"{titles[:1].upper()}{titles[1:]}. Markers are means, with 95% intervals."
        width = "page" if len(drawn) > 1 else "column"
        part.figure("finding", partial(_panels, plan, drawn, width), caption, width)


def _panels(plan: Plan, models: list[DesignModel], width: str) -> Figure:
    rows = math.ceil(len(models) / _PANELS_IN_A_ROW)
    figure, axes = figures.panels(rows, math.ceil(len(models) / rows), width)
    for model, ax in zip(models, axes, strict=False):
        model.plot(ax, by=next(iter(plan.factors), None))
    for ax in axes[len(models) :]:
        ax.remove()
    return figure


def verdict(plan: Plan, model: DesignModel, of: str = "ai") -> list[str]:
    """In plain words, where an outcome was higher, and what that depends on.

    ``of`` is the AI or a factor. The numbers are those of the contrast with the smallest p.
    """
    test = Test("pairs", (of,))
    if not model.takes(test):
        return []
    table = plan.tested([model], test).get(model)
    if table is None:
        untested = f"No test of {model.title} is possible: {plan.fit(model, test).remark}."
        has_means = of in model.obstacles and not isinstance(model, ForcedChoice)
        return [untested, *stats.sentences(model.means())] if has_means else [untested]
    overall = " overall" if len(model.crossed) > 1 else ""
    if higher := _higher(model, table):
        text = f"{_subject(model)} {higher}{overall}"
    else:
        between = "the AIs" if of == "ai" else f"the levels of {model.name(of)}"
        text = f"No difference in {model.title} between {between} is significant{overall}"
    texts: list[str] = [Prose(f"{text} ({_evidence(model, table)}).")]
    if of == model.crossed[0]:
        texts += _exceptions(plan, model)
    if of == "ai" and model.on_few_decks is not None:
        texts.append(_beyond_the_decks(plan, model, model.on_few_decks.deck.nunique()))
    return texts


def _subject(model: DesignModel) -> str:
    if isinstance(model, ForcedChoice | Comparison):
        return f"On {model.title}, people favoured"
    if model.outcome == "score":
        return "People scored"
    return f"{model.title} was" if model.title.startswith("“") else f"The {model.title} was"


def _higher(model: DesignModel, result: pd.DataFrame) -> str:
    """Such as ``"higher with a than with b"``, of the contrasts that pass."""
    beats: dict[str, list[str]] = {}
    for row in result[result.p_holm < ALPHA].to_dict("records"):
        better, worse = _better_first(row, result)
        beats.setdefault(better, []).append(worse)
    if isinstance(model, ForcedChoice | Comparison):
        return ", and ".join(f"{side} over {listed(worse)}" for side, worse in beats.items())
    factor, first, second = attached_method(result).factor or "ai", "with", "with"
    if factor != "ai":
        first, second = f"where {model.name(factor)} was", "where it was"
    clauses = [f"{first} {side} than {second} {' or '.join(beats[side])}" for side in beats]
    return ", and ".join(f"higher {clause}" for clause in clauses)


def _is_for_first(row: dict[Any, Any]) -> bool:
    return bool(row["share"] >= 0.5 if "share" in row else row["estimate"] >= 0)


def _better_first(row: dict[Any, Any], result: pd.DataFrame) -> list[str]:
    """The two sides of a contrast, in words."""
    how = attached_method(result)
    sides = [wording.answer(side, how.factor or "", result) for side in how.sides[row["contrast"]]]
    if how.factor != "ai":
        sides = [f"“{side}”" for side in sides]
    return sides if _is_for_first(row) else sides[::-1]


def _evidence(model: DesignModel, result: pd.DataFrame) -> str:
    """The contrast with the smallest p, turned to be in favour of its first side."""
    row = result.sort_values("p", kind="stable").to_dict("records")[0]
    is_named = len(result) == 1 and row["p_holm"] < ALPHA  # by the sentence that this follows
    parts = _size(model, row, _better_first(row, result), is_named)
    if pd.notna(row["p_holm"]):
        adjusted = "Holm-adjusted " if row["p_holm"] != row["p"] else ""
        parts.append(f"{adjusted}{SYMBOL}{apa_p(row['p_holm'])}")
    if "share" not in row:
        count = int(row.get("groups", row["n"]))
        parts.append(counted(count, "team") if model.group == "team" else people(count))
        if row["dropped"]:
            parts.append(f"{counted(row['dropped'], 'block')} left out")
    return ", ".join(parts)


def _size(model: DesignModel, row: dict[Any, Any], sides: list[str], is_named: bool) -> list[str]:
    better, worse = sides
    if "share" in row:
        votes = row["votes"] if _is_for_first(row) else row["n"] - row["votes"]
        adjusted = [] if row["test"] == BINOMIAL else ["tested allowing for which came first"]
        return [f"{votes:,} of {row['n']:,} chose {better} over {worse}", *adjusted]
    sign, has_odds = 1 if _is_for_first(row) else -1, "odds_ratio" in row
    numbers = [sign * row["estimate"], *sorted([sign * row["lower"], sign * row["upper"]])]
    value, lower, upper = np.exp(numbers) if has_odds else numbers
    estimate, *interval = apa_interval(value, lower, upper, 0.95, ratio=has_odds)
    size = f"by {estimate} steps" if isinstance(model, Comparison) else f"by {estimate}"
    if has_odds:
        size = f"by an odds ratio of {estimate}"
    return [size if is_named else f"{better} above {worse} {size}", *interval]


def _exceptions(plan: Plan, model: DesignModel) -> Iterator[str]:
    """The effect at each level of those factors and moderators that it interacts with."""
    tests = {name: Test("pairs", (model.crossed[0], name)) for name in model.crossed[1:]}
    tests |= {name: Test("pairs_at", (name,)) for name in model.moderators}
    terms = plan.tested([model], TERMS).get(model) if tests else None
    passed = [] if terms is None else terms.term[terms.p_holm < ALPHA].tolist()
    interacting = [term.split(":")[1:] for term in passed if term.startswith(model.crossed[0])]
    for name, test in tests.items():
        table = plan.tested([model], test).get(model) if [name] in interacting else None
        if table is not None:
            yield f"The effect depends on {model.name(name)}: {_by_level(model, table, name)}."
    if any(len(names) > 1 for names in interacting):
        yield "The effect also depends on how the factors are combined."


def _by_level(model: DesignModel, result: pd.DataFrame, column: str) -> str:
    """At each level, the contrasts that pass; or along a moderator, the one difference."""
    how = attached_method(result)
    if column in model.moderators and len(how.sides) == 1 and "odds_ratio" not in result:
        values = [
            f"{wording.apa_number(estimate, 2)} at {wording.answer(level, column, result)}"
            for estimate, level in zip(result.estimate, result[column], strict=True)
        ]
        return f"{wording.contrast(result.contrast[0], how, result)} is {listed(values)}"
    clauses = []
    for level, rows in result.groupby(column, observed=True, sort=False):
        text = _higher(model, rows) or "no significant difference"
        clauses.append(f"at “{wording.answer(level, column, result)}”, {text}")
    return "; ".join(clauses)


def _beyond_the_decks(plan: Plan, model: DesignModel, decks: int) -> str:
    """That a result on score is about the few decks that were played; and what holds beyond."""
    text = f"That holds for the {decks} decks that people shared"
    table = plan.tested([model], OVER_DECKS).get(model)
    if table is None:
        return f"{text}."
    higher = _higher(model, table)
    beyond = f"people score {higher}" if higher else "no difference is significant"
    return f"{text}; for decks in general, {beyond}."
