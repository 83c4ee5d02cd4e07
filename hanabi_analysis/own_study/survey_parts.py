"""The parts of an analysis that are about the survey."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from hanabi_analysis import figures, stats, wording
from hanabi_analysis.errors import InsufficientDataError
from hanabi_analysis.metadata import attach_method
from hanabi_analysis.own_study import effects, unfinished
from hanabi_analysis.own_study.design import (
    MOST_ANSWERS,
    TERMS,
    DesignModel,
    Test,
    first_blocks,
    listed,
)
from hanabi_analysis.own_study.effects import compare, family
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import Plan, reason
from hanabi_analysis.stats.results import attached_method, holm_note, update_method, with_holm

_MOST_BARS = 12  # in a figure
_MOST_FIGURES = 6  # of one kind in a part
_MOST_EXPLORED = 24  # questions; the explorer holds every pair of them
_PER_POINT = Test("per_point", of_design=False)


def scales(part: Part, plan: Plan) -> None:
    """Reliability, and the effect of the AI on each scale and numeric answer."""
    part.say(*plan.contents.unplaced_answers)
    _reliability(part, plan)
    models = plan.models(plan.standalone("block", "scale", "number"))
    if not models:
        part.say_absent("This study has no scale or numeric answer about the AIs.")
        return
    for name in list(models)[:_MOST_FIGURES]:
        effects.plot_cells(part, plan, name)
    means = {name: model.means() for name, model in models.items()}
    part.table("scale_means", means, "Scales and numeric answers by AI; n counts blocks.")
    compare(part, plan, "scales", models, "scales and numeric answers")


def _reliability(part: Part, plan: Plan) -> None:
    results = {}
    for scale in plan.asked("block", "scale") + plan.asked("person", "scale"):
        try:
            results[scale] = _alpha(plan.answers_to(scale), plan.items(scale))
        except InsufficientDataError as error:
            part.say(f"{plan.title(scale)} has no alpha: {reason(error)}.")
            continue
        part.say(*stats.sentences(update_method(results[scale], outcome=plan.title(scale))))
    part.table("reliability", results, "The reliability of each scale.", by="scale")


def _alpha(rows: pd.DataFrame, items: dict[str, bool]) -> pd.DataFrame:
    if len(items) < 2:
        raise InsufficientDataError("it has only one item")
    reverse = [name for name, is_reversed in items.items() if is_reversed]
    return stats.reliability(rows, list(items), reverse)


def items(part: Part, plan: Plan) -> None:
    """The answers to each item, and the effect of the AI on it."""
    part.say(*plan.contents.unplaced_answers)
    numbers = set(plan.standalone("block", "number"))  # which stand beside the scales
    models = plan.models([q for q in plan.asked("block", "choice", "number") if q not in numbers])
    categories = plan.asked("block", "category")
    if not (models or categories):
        part.say_absent("This study has no single items about the AIs.")
    _counts(part, plan, categories)
    if not models:
        return
    groups, by = list(_figure_groups(plan)), [plan.factors[n] for n in plan.within_factors[:1]]
    if len(plan.ais) > 1 or not by:
        by.insert(0, "ai")
    for scale, questions in groups[:_MOST_FIGURES]:
        which = f"the items of {plan.title(scale)}" if scale else "single questions"
        draw = partial(figures.likert, plan.compared(plan.answers_to(questions[0])), questions, by)
        caption = f"Answers to {which}, as given. The numbers count people."
        part.figure(f"items {scale}", draw, caption)
    if len(groups) > _MOST_FIGURES:
        part.say("Only the first items are drawn. ha.figures.likert draws any other.")
    if on_numbers := {name: own.means() for name, own in models.items() if not own.ordinal}:
        part.table("item_means", on_numbers, "Numeric items by AI, as given; n counts blocks.")
    compare(part, plan, "items", models, "each item (with none reverse-coded)")


def _counts(part: Part, plan: Plan, questions: list[str]) -> None:
    """How often each answer was given with each AI, where the answers have no order."""
    counts = {}
    for name in questions:
        rows = plan.compared(plan.answers_to(name))
        ais = rows.ai.astype(str).map(plan.label).rename(None)
        table = pd.crosstab(rows[name].rename("answer"), ais).rename_axis(columns=None)
        counts[wording.title(name, plan.units)] = table.reset_index()
    caption = "How often each answer was given, by AI. These answers have no order, and no test."
    as_written = {name: name for name in map(plan.label, plan.ais)}
    options = {"by": "question", "headers": as_written, "simulated": plan.study.simulated}
    part.table("item_counts", counts, caption, **options)


def choices(part: Part, plan: Plan) -> None:
    """The answers to each forced choice, and which AI people chose more often."""
    models = plan.models(name for name in plan.choices if plan.people[name].count())
    if not models:
        part.say_absent("This study has no forced choice between the AIs.")
        return
    by = next((c for name, c in plan.factors.items() if name not in plan.within_factors), None)
    part.table(
        "choice_counts",
        stats.sample(plan.people, by, list(models)),
        "The answers to each forced choice.",
    )
    compare(part, plan, "choices", models, "people's choice")


def _figure_groups(plan: Plan) -> Iterator[tuple[str, list[str]]]:
    """Items that can share a figure, being of one scale and having equally many answers."""
    scale_of = {item: name for name in plan.asked("block", "scale") for item in plan.items(name)}
    groups: dict[tuple[str, int, int], list[str]] = {}
    for name in plan.asked("block", "choice"):
        answers = plan.answers_to(name)[name]
        if (steps := len(answers.cat.categories)) <= MOST_ANSWERS:
            groups.setdefault((scale_of.get(name, ""), steps, len(answers)), []).append(name)
    for (scale, _, _), names in groups.items():
        count = math.ceil(len(names) * len(plan.ais) / _MOST_BARS)
        size = math.ceil(len(names) / count)
        yield from ((scale, names[start : start + size]) for start in range(0, len(names), size))


def survey_and_score(part: Part, plan: Plan) -> None:
    """People's own answers against their scores, and each block's ratings against its score."""
    part.say(*plan.contents.unplaced_answers)
    own = plan.standalone("person", "scale", "number", "choice")
    background = [name for name in own if name not in plan.factors.values()]
    ratings = plan.standalone("block", "scale", "number", "choice")
    if not background and not ratings:
        part.say_absent("This study has no survey answers to set against the scores.")
        return
    plan.check_scores()
    if background:
        _background(part, plan, background)
    caption = "The change in each rating with one point more in the block's score."
    family(part, plan, "ratings", plan.models(ratings), _PER_POINT, caption)
    slopes = plan.tested(plan.models(ratings).values(), _PER_POINT)
    clear = [name for name in ratings if effects.passes(slopes.get(plan.model(name)))]
    for name, model in plan.models(clear[:_MOST_FIGURES]).items():
        # A line needs every term, which a covariate that repeats another would leave unknown.
        if not plan.stated or plan.fit(model, TERMS).table is not None:
            caption = f"{model.title} against the block's score. "
            caption += "Lines and 95% bands allow for the design."
            drawn = model.on_codes() if plan.fit(model, _PER_POINT).remark else model
            part.figure(f"fitted {name}", drawn.against_score, caption)


def explore(part: Part, plan: Plan) -> None:
    """The explorer, on the blocks. A scale stands for its items."""
    kinds = ("scale", "number", "choice", "category")
    standalone = plan.standalone("block", *kinds) + plan.standalone("person", *kinds)
    shown = list(dict.fromkeys([*plan.leading, *standalone]))[:_MOST_EXPLORED]
    asked = plan.asked("block", *kinds) + plan.asked("person", *kinds)
    hidden = [name for name in asked if name not in shown]
    if not set(standalone) <= set(shown):
        part.say("This has only the first questions. ha.figures.explore takes any others.")
    try:
        part.view(figures.explore(plan.blocks.drop(columns=hidden), name="study.blocks"))
    except InsufficientDataError as error:
        part.say_absent(f"There is nothing to explore: {reason(error)}.")


def _background(part: Part, plan: Plan, questions: list[str]) -> None:
    tests = [_against_score(plan, name) for name in questions]
    result = with_holm(pd.concat(tests, ignore_index=True).drop(columns="p_holm", errors="ignore"))
    how = attached_method(tests[0])
    result = attach_method(result, replace(how, notes=[*how.notes, *holm_note(result)]))
    part.say_each(effects.of_family([result]))
    same = ["AI" if plan.has_ai else "partner", *map(plan.title, plan.stated.values())]
    note = "A person's score is how far their blocks lie above what is usual with the same "
    note += f"{listed(same)}."
    if plan.contents.covariates or plan.moderators:
        note += " In its own row, a question is left out of that list."
    part.table("background", result, "People's own answers against their scores.", note=note)


def _against_score(plan: Plan, question: str) -> pd.DataFrame:
    people, model = first_blocks(plan.units).drop(columns="games_unfinished"), plan.model("score")

    def test(blocks: pd.DataFrame, of_score: DesignModel) -> pd.DataFrame:
        own = _own_scores(plan.compared(blocks), of_score, question)
        return stats.kendall(people.assign(score=people.participant.map(own)), question, "score")

    finished = test(plan.units, model)
    if model.so_far is None:
        return finished
    blocks, _ = plan.with_points_so_far(plan.units, "score")
    return unfinished.in_both(finished, test(blocks, model.so_far))


def _own_scores(blocks: pd.DataFrame, model: DesignModel, question: str) -> "pd.Series[float]":
    """Each person's mean distance from the score that the AI, factors and other covariates give."""
    beyond = blocks.score - blocks.groupby("ai", observed=True).score.transform("mean")
    if model.stated:
        others = {name: column for name, column in model.stated.items() if column != question}
        beyond = replace(model, stated=others, order=None, decks=()).residuals()
    return beyond.groupby(blocks.participant).mean()
