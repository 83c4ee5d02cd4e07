"""The parts of an analysis that are about the survey."""

import math
import warnings
from collections.abc import Iterator
from functools import partial

import pandas as pd

from hanabi_analysis import figures, stats
from hanabi_analysis.errors import HanabiAnalysisWarning, InsufficientDataError
from hanabi_analysis.own_study import prose
from hanabi_analysis.own_study.design import MOST_ANSWERS, DesignModel, Plan, first_blocks
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.prose import compare_ais, family
from hanabi_analysis.stats.results import redescribed

_MOST_BARS = 12  # in a figure


def scales(part: Part, plan: Plan) -> None:
    """Reliability, and the effect of the AI on each scale and numeric answer."""
    _reliability(part, plan)
    models = plan.models(plan.standalone("block", "scale", "number"))
    if not models:
        part.say("This study has no scale or numeric answer about the AIs.")
        return
    for name, model in models.items():
        caption = prose.plotted(model)
        used = model.rows.assign(**{name: model.rows[model.outcome]})
        if used[name].count():
            part.figure(f"scale {name}", partial(figures.score_by, used, "ai", name), caption)
    means = {name: model.means() for name, model in models.items()}
    part.table("scale_means", means, "Scales and numeric answers by AI; n counts blocks.")
    compare_ais(part, plan, "scales", models, "The effect of the AI on scales and numeric answers.")


def _reliability(part: Part, plan: Plan) -> None:
    results = {}
    for about, rows in {"block": plan.blocks, "person": plan.people}.items():
        for scale in plan.asked(about, "scale"):
            try:
                results[scale], doubts = _alpha(rows, plan.items(scale))
            except InsufficientDataError as error:
                part.say(f"{plan.title(scale)} has no alpha: {prose.reason(error)}.")
                continue
            part.say(
                *stats.sentences(redescribed(results[scale], outcome=plan.title(scale))), *doubts
            )
    part.table("reliability", results, "The reliability of each scale.", by="scale")


def _alpha(rows: pd.DataFrame, items: dict[str, bool]) -> tuple[pd.DataFrame, list[str]]:
    """Cronbach's alpha, and a sentence if an item runs against the others."""
    if len(items) < 2:
        raise InsufficientDataError("it has only one item")
    reverse = [name for name, is_reversed in items.items() if is_reversed]
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always", HanabiAnalysisWarning)
        result = stats.reliability(rows, list(items), reverse)
    doubts = [prose.reason(w.message) for w in seen if w.category is HanabiAnalysisWarning]
    return result, [f"Check which items are reversed: {doubt}." for doubt in doubts]


def items(part: Part, plan: Plan) -> None:
    """The answers to each item, and the effect of the AI on it."""
    numbers = set(plan.standalone("block", "number"))  # which stand beside the scales
    models = plan.models([q for q in plan.asked("block", "choice", "number") if q not in numbers])
    if not models:
        part.say("This study has no single items about the AIs.")
        return
    blocks = plan.compared(plan.blocks)
    for scale, questions in _figure_groups(plan, blocks):
        which = f"the items of {plan.title(scale)}" if scale else "single questions"
        caption = f"Answers to {which}, by AI, as given. The numbers count blocks."
        part.figure(f"items {scale}", partial(figures.likert, blocks, questions), caption)
    if on_numbers := {name: own.means() for name, own in models.items() if not own.ordinal}:
        part.table("item_means", on_numbers, "Numeric items by AI, as given; n counts blocks.")
    caption = "The effect of the AI on each item, with none reverse-coded."
    compare_ais(part, plan, "items", models, caption)


def _figure_groups(plan: Plan, blocks: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    """Items that can share a figure, being of one scale and having equally many answers."""
    scale_of = {item: name for name in plan.asked("block", "scale") for item in plan.items(name)}
    groups: dict[tuple[str, int], list[str]] = {}
    for name in plan.asked("block", "choice"):
        answers = len(blocks[name].cat.categories)
        if answers <= MOST_ANSWERS and blocks[name].count():
            groups.setdefault((scale_of.get(name, ""), answers), []).append(name)
    for (scale, _), names in groups.items():
        count = math.ceil(len(names) * len(plan.ais) / _MOST_BARS)
        size = math.ceil(len(names) / count)
        yield from ((scale, names[start : start + size]) for start in range(0, len(names), size))


def survey_and_score(part: Part, plan: Plan) -> None:
    """People's own answers against their scores, and each block's ratings against its score."""
    background = plan.standalone("person", "scale", "number", "choice")
    ratings = plan.standalone("block", "scale", "number", "choice")
    if not background and not ratings:
        part.say("This study has no survey answers to set against the scores.")
        return
    plan.study.require("scores")
    if background:
        _background(part, plan, background)
    caption = "The change in each rating with one point more in the block's score."
    family(part, "ratings", plan.models(ratings), DesignModel.per_point, caption)


def _background(part: Part, plan: Plan, questions: list[str]) -> None:
    blocks, people = plan.compared(plan.units), first_blocks(plan.units)
    beyond_ai = blocks.score - blocks.groupby("ai", observed=True).score.transform("mean")
    own = people.participant.map(beyond_ai.groupby(blocks.participant).mean())
    result = stats.kendall(people.assign(score=own), questions, "score")
    part.say_each(prose.of_family([result.assign(x=list(map(plan.title, questions)))]))
    note = "A person's score is how far their blocks lie above the mean with the same AI."
    part.table("background", result, "People's own answers against their scores.", note=note)
