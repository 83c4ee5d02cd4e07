"""The effects of the AI, the factors and the moderators, as sentences, tables and plots."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from hanabi_analysis import stats, wording
from hanabi_analysis.metadata import LABEL, is_marked
from hanabi_analysis.own_study.comparisons import Comparison
from hanabi_analysis.own_study.design import AI, TERMS, DesignModel, Test, listed
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import Fit, Plan, Tested
from hanabi_analysis.own_study.votes import BINOMIAL, ForcedChoice
from hanabi_analysis.stats.results import attached_method
from hanabi_analysis.study.redaction import FEWEST_PEOPLE
from hanabi_analysis.wording import SYMBOL, Prose, apa_p

Models = Mapping[str, DesignModel]
ALPHA = 0.05
OVER_DECKS = Test("over_decks", of_design=False)
_BY_DECK = Test("by_deck", of_design=False)
_ODDS = " An odds ratio above 1 means higher answers."
_FEW = 4  # of more tests, only those that pass get a sentence


def main_effects(part: Part, plan: Plan, name: str, models: Models, on: str) -> None:
    """The effect of the AI ``on`` these outcomes, and a test of each other term of their models.

    The tables' names start with ``name``.
    """
    if len(plan.ais) > 1:
        overall = ", overall" if plan.factors else ""
        family(part, plan, name, models, AI, f"The effect of the AI on {on}{overall}.")
    elif not plan.factors:
        part.say(one_ai(plan))
    if plan.stated:
        family(part, plan, f"{name}_tests", models, TERMS, f"Tests of the effects on {on}.")


def compare(part: Part, plan: Plan, name: str, models: Models, on: str) -> None:
    """The `main_effects`, and the size of each effect of a factor or a moderator."""
    effect, has_several_ais = f"The effect of the AI on {on}", len(plan.ais) > 1
    if not _has_only_one_contrast(plan):  # whose F test would say the same again
        main_effects(part, plan, name, models, on)
    for factor, column in plan.factors.items():
        title, nth = plan.title(column), _suffix(factor)
        if has_several_ais:
            test, caption = Test("pairs", ("ai", factor)), f"{effect}, at each level of {title}."
            family(part, plan, f"{name}_by_level{nth}", models, test, caption)
        if has_several_ais and len(plan.factors) == 1:  # of more, it holds only at first levels
            caption = f"{effect}: how it differs from that at the first level of {title}."
            results = plan.tested(models.values(), Test("interaction", (factor,)))
            _tables(part, f"{name}_interaction", models, results, caption)
        caption = f"The effect of {title} on {on}."
        family(part, plan, f"{name}_factor{nth}", models, Test("pairs", (factor,)), caption)
    for moderator, column in plan.moderators.items():
        title, nth = plan.title(column), _suffix(moderator)
        caption = f"How the effect on {on} changes with each step of {title}."
        family(part, plan, f"{name}_moderator{nth}", models, Test("slope", (moderator,)), caption)
        caption = f"The effect on {on} where {title} is low, middling and high."
        results = plan.tested(models.values(), Test("pairs_at", (moderator,)))
        _tables(part, f"{name}_at{nth}", models, results, caption)
    if has_several_ais and "score" in models and models["score"].on_few_decks is not None:
        _decks(part, plan, name, models["score"])


def _has_only_one_contrast(plan: Plan) -> bool:
    """Whether there is one AI, and nothing is stated but a factor with two levels."""
    if len(plan.ais) > 1 or list(plan.stated) != ["factor_1"]:
        return False
    return plan.blocks[plan.factors["factor_1"]].nunique() == 2


def _suffix(numbered: str) -> str:
    """Nothing for ``factor_1``, and ``_2`` for ``factor_2``."""
    number = numbered.partition("_")[2]
    return "" if number == "1" else f"_{number}"


def _decks(part: Part, plan: Plan, name: str, model: DesignModel) -> None:
    """How far an effect on score carries beyond the few decks that were played."""
    caption = "The effect of the AI on score, with the decks as a sample, in points."
    family(part, plan, f"{name}_over_decks", {"score": model}, OVER_DECKS, caption)
    caption = "The effect of the AI on score on each deck, in points."
    _tables(part, f"{name}_by_deck", {"score": model}, plan.tested([model], _BY_DECK), caption)


def family(part: Part, plan: Plan, name: str, models: Models, test: Test, caption: str) -> None:
    """Test each model, adjust for their number, and add the sentences and tables to ``part``."""
    models = {key: model for key, model in models.items() if model.takes(test)}
    results, titles = plan.tested(models.values(), test), dict[tuple[bool, str], list[str]]()
    texts = of_family(list(results.values()))
    if texts and plan.stated:  # then a part has several families, whose sentences look alike
        texts[0] = Prose(caption, texts[0])
    part.say_each(texts)
    for model in models.values():
        for remark in remarks(model, plan.fit(model, test)):
            titles.setdefault((model in results, remark), []).append(model.title)
    for (has_run, remark), outcomes in titles.items():
        if not has_run:
            part.say_once(f"No test of {listed(outcomes)} is possible: {remark}.")
        elif len(outcomes) == len(models):
            part.say_once(f"{remark}.")
        else:
            part.say_once(f"{remark}: {listed(outcomes)}.")
    _tables(part, name, models, results, caption)


def _tables(part: Part, name: str, models: Models, results: Tested, caption: str) -> None:
    """A table for each kind of result: differences, odds ratios and votes."""
    kinds: dict[str, dict[str, pd.DataFrame]] = {"": {}, "_odds": {}, "_votes": {}}
    for key, model in models.items():
        if model in results:
            kinds[_kind(model, results[model])][key] = model.shown(results[model])
    are_plain = all("lower" in table and not is_adjusted(table) for table in results.values())
    headers = {"p_holm": "p"} if are_plain else {}
    for kind, tables in kinds.items():
        has_odds = any("odds_ratio" in table for table in tables.values())
        frames = tables.get("score", tables) if name == "score" else tables
        part.table(name + kind, frames, caption + _ODDS if has_odds else caption, headers=headers)


def _kind(model: DesignModel, result: pd.DataFrame) -> str:
    if isinstance(model, ForcedChoice):
        return "_votes"
    return "_odds" if "event" in attached_method(result).items else ""


def is_adjusted(result: pd.DataFrame) -> bool:
    """Whether Holm's method was applied, as it is not to a family of one test."""
    return any("Holm" in note for note in attached_method(result).notes)


def remarks(model: DesignModel, fit: Fit) -> list[str]:
    """How a test departs from the plan, such as in the blocks that it keeps to."""
    texts = [fit.remark] if fit.remark else []
    if fit.table is not None and model.unused:
        texts.append("Only each person's games with their first AI were used")
    if fit.table is not None and model.apart:
        names = listed(wording.answer(ai, "ai", model.rows) for ai in model.apart)
        texts.append(f"The blocks with {names} were left out, for their fixed place in the order")
    return texts


def passes(result: pd.DataFrame | None) -> bool:
    """Whether any test in a result is significant."""
    return result is not None and bool((result.p_holm < ALPHA).any())


def one_ai(plan: Plan) -> str:
    """Why no AIs are compared."""
    who = "Everyone played with the same AI" if plan.has_ai else "People played with each other"
    return f"{who}, so there are no AIs to compare."


def plotted(model: DesignModel, by: str = "AI") -> str:
    """The caption of a plot of a model's outcome."""
    title = model.title[:1].upper() + model.title[1:]
    if isinstance(model, Comparison):
        by_order = " by the order of play," if model.has_known_order else ""
        return f"{title},{by_order} with means and 95% intervals."
    lines = f", and lines join a {model.group}'s points" if model.repeated else ""
    return (
        f"{title} by {by}, with means and 95% intervals. "
        f"Each point is one {model.group}'s block of games{lines}."
    )


def is_worth_a_plot(model: DesignModel) -> bool:
    """Whether enough people have the outcome, and it varies."""
    rows = model.shown_rows.dropna(subset=model.outcome)
    if isinstance(model, Comparison) and not model.within:
        return False
    return rows.participant.nunique() >= FEWEST_PEOPLE and rows[model.outcome].nunique() > 1


def plot_cells(part: Part, plan: Plan, column: str) -> None:
    """Add a plot of an outcome by AI, or one for each factor by its levels and the AI."""
    model, name = plan.model(column), "score" if column == "score" else f"scale {column}"
    if not is_worth_a_plot(model):
        return
    if not plan.factors or isinstance(model, Comparison):
        part.figure(name, model.plot, plotted(model))
        return
    for factor in plan.factors:
        words = f"{model.name(factor)} and AI" if len(plan.ais) > 1 else model.name(factor)
        part.figure(name, partial(model.plot, by=factor), plotted(model, words))


def plot_moderators(part: Part, plan: Plan, column: str) -> None:
    """Add a plot of an outcome against each moderator whose interaction could be tested."""
    model = plan.model(column)
    if isinstance(model, Comparison | ForcedChoice):
        return
    for moderator, question in plan.moderators.items():
        if (fit := plan.fit(model, Test("slope", (moderator,)))).table is not None:
            caption = f"{model.title[:1].upper()}{model.title[1:]} against {plan.title(question)}. "
            caption += "Lines and 95% bands allow for the design."
            draw = partial((model.on_codes() if fit.remark else model).against, moderator)
            part.figure(f"moderator {column}", draw, caption)


def sentences(result: pd.DataFrame) -> list[str]:
    """Those of `stats.sentences`, and of the exact tests of a forced choice."""
    how = attached_method(result)
    if how.method not in ("votes", "fisher"):
        return stats.sentences(result)
    texts: list[str] = []
    for row in result.to_dict("records"):
        ai, other = (wording.answer(side, "ai", result) for side in how.sides[row["contrast"]])
        where = wording.where({name: row[name] for name in how.baselines if name in row}, result)
        parts = [f"On {wording.phrase(how.outcome or '', result)}", where]
        if pd.isna(row["p"]):
            parts.append(f"{ai} and {other} could not be compared, as the orders did not vary.")
            texts.append(Prose(", ".join(filter(None, parts))))
            continue
        if how.method == "votes":
            share = wording.apa_interval(row["share"], row["lower"], row["upper"], how.level, True)
            parts.append(f"{row['votes']} of {row['n']} chose {ai} over {other}")
            kind = "a share" if row["test"] == BINOMIAL else "an order-adjusted share"
            parts += [f"{kind} of {', '.join(share)}", row["test"]]
        else:
            parts.append(f"the votes for {ai} or {other} were compared between {row['levels']}")
            parts.append(row["test"])
        test = f"{SYMBOL}{apa_p(row['p'])}"
        if row["p_holm"] != row["p"]:
            test += f", Holm-adjusted {SYMBOL}{apa_p(row['p_holm'])}"
        counts = [f"{SYMBOL}N = {row['n']}", f"{row['dropped']} left out"]
        if is_marked(result):
            counts.append(LABEL.lower())
        test += f" ({'; '.join(counts)})."
        texts.append(Prose(", ".join(filter(None, parts)), test))
    return texts


def of_family(results: Sequence[pd.DataFrame]) -> list[str]:
    """How many of a family of tests pass, and a sentence for each: of many, each that passes."""
    count = sum(table.p.count() for table in results)
    passed = [table[table.p_holm < ALPHA] for table in results]
    shown = results if count <= _FEW else passed
    texts = [text for table in shown for text in sentences(table)]
    if count < 2:
        return texts
    number = sum(map(len, passed))
    found = f"{number or 'none'} {'is' if number < 2 else 'are'} significant"
    adjustment = " after Holm's adjustment" if any(map(is_adjusted, results)) else ""
    return [f"Of {count:,} tests, {found} at the 5% level{adjustment}.", *texts]
