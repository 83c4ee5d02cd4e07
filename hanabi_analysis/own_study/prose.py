"""Families of tests, and their results and methods in words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from operator import methodcaller
from typing import NamedTuple

import pandas as pd

from hanabi_analysis import figures, stats, wording
from hanabi_analysis.errors import InsufficientDataError, counted
from hanabi_analysis.metadata import LABEL, described, is_marked
from hanabi_analysis.own_study.design import DesignModel, ForcedChoice, Plan, first_blocks, listed
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.stats.results import HOLM, described_method, with_holm
from hanabi_analysis.wording import SYMBOL, Prose

Models = Mapping[str, DesignModel]
Tested = dict[DesignModel, pd.DataFrame]
ALPHA = 0.05
CONFOUNDED = (
    "The order of the AIs did not vary enough to tell its effect from theirs, so a difference "
    "between them may come from practice or fatigue."
)
AS_CODES = "The ordinal model had no finite estimate, so the answers' codes were taken as numbers"
_FEW = 4  # of more tests, only those that pass get a sentence; more outcomes are only counted


class Test(NamedTuple):
    """A method of `DesignModel` with its arguments, and what a methods paragraph says of it."""

    method: str
    done: str  # the outcomes and their model follow
    arguments: tuple[str, ...] = ()
    of_design: bool = True  # whether the primary outcomes are a family of their own in it


class _Fit(NamedTuple):
    table: pd.DataFrame | None
    remark: str = ""  # without a table, why there is none


AI = Test("pairs", "the AIs were compared")
TERMS = Test("tests", "the effects of the design were tested")


def by_level(plan: Plan, factor: str) -> Test:
    """The test of the AI within each level of a factor."""
    name = plan.title(plan.factors[factor])
    return Test("pairs", f"the AIs were compared at each level of {name}", ("ai", factor))


def of_factor(plan: Plan, factor: str) -> Test:
    """The test of a factor's own effect."""
    return Test(
        "pairs", f"the levels of {plan.title(plan.factors[factor])} were compared", (factor,)
    )


def compare(part: Part, plan: Plan, name: str, models: Models, on: str) -> None:
    """The effects of the AI and of the factors ``on`` these outcomes, in tables after ``name``."""
    several = len(plan.ais) > 1
    measured = {key: own for key, own in models.items() if not isinstance(own, ForcedChoice)}
    if several:
        overall = ", over all levels of the factors" * bool(plan.factors)
        family(part, plan, name, models, AI, f"The effect of the AI on {on}{overall}.")
    else:
        part.say(one_ai(plan))
    if plan.stated:
        caption = f"Tests of the effects on {on}."
        family(part, plan, f"{name}_tests", models if plan.factors else measured, TERMS, caption)
    for factor, column in plan.factors.items():
        title, nth = plan.title(column), factor.removeprefix("factor").removesuffix("_1")
        if several:
            caption = f"The effect of the AI on {on}, at each level of {title}."
            family(part, plan, f"{name}_by_level{nth}", models, by_level(plan, factor), caption)
        if several and len(plan.factors) == 1:  # of more, it would hold at the others' first levels
            test = Test("interaction", "that effect was compared between the levels", (factor,))
            caption = (
                f"How the effect of the AI on {on} differs from that at the first level of {title}."
            )
            family(part, plan, f"{name}_interaction", measured, test, caption, quiet=True)
        caption = f"The effect of {title} on {on}, averaged over the rest of the design."
        family(part, plan, f"{name}_factor{nth}", measured, of_factor(plan, factor), caption)
    part.say(*cautions(models))


def family(
    part: Part, plan: Plan, name: str, models: Models, test: Test, caption: str, quiet: bool = False
) -> None:
    """Add a test's sentences and tables to ``part``, and note it for the methods."""
    results = tested(plan, models, test)
    if not quiet:
        part.say_each(of_family(list(results.values())))
        part.say_each(_remarks(plan, models, test))
    for words in dict.fromkeys(
        described_method(table).items["model"] for table in results.values()
    ):
        titles = [
            m.title
            for m, table in results.items()
            if described_method(table).items["model"] == words and table.p.count()
        ]
        plan.steps.setdefault((str(words), test.done), []).extend(titles)
    kinds: dict[str, dict[str, pd.DataFrame]] = {}
    for key, model in models.items():
        if model in results:
            table = results[model]
            kind = "_votes" * isinstance(model, ForcedChoice) or "_odds" * (
                "sum_sq" not in table and _is_ordinal(table)
            )
            kinds.setdefault(kind, {})[key] = model.shown(table)
    single = [len(table) == 1 and table.p.equals(table.p_holm) for table in results.values()] == [
        True
    ]
    for kind, tables in sorted(kinds.items()):
        hint = " An odds ratio above 1 means higher answers." * (kind == "_odds" and test != TERMS)
        frames = tables["score"] if name == "score" else tables
        part.table(name + kind, frames, caption + hint, headers={"p_holm": "p"} if single else {})


def _is_ordinal(table: pd.DataFrame) -> bool:
    return not {"odds_ratio", "statistic"}.isdisjoint(table)


def tested(plan: Plan, models: Models, test: Test) -> Tested:
    """The results that there are, each adjusted within its family. So a test has one p on a page."""
    asked = list(models.values())
    families = [own for own in plan.families if test.of_design and not set(own).isdisjoint(asked)]
    rest = [model for model in asked if not any(model in own for own in families)]
    found = _adjusted(plan, rest, test, "exploratory ")
    for own in families:
        found |= _adjusted(plan, own, test, "primary " * bool(plan.primary))
    return {model: found[model] for model in asked if model in found}


def _fit(plan: Plan, model: DesignModel, test: Test) -> _Fit:
    if (model, test) not in plan.fits:
        run = methodcaller(test.method, *test.arguments)
        try:
            fit = _Fit(run(model))
            if model.ordinal and not fit.table.converged.all():
                fit = _Fit(run(model.on_codes()), AS_CODES)
        except InsufficientDataError as error:
            fit = _Fit(None, reason(error))
        plan.fits[model, test] = fit
    return plan.fits[model, test]


def _adjusted(plan: Plan, models: list[DesignModel], test: Test, kind: str) -> Tested:
    """The results, with ``p_holm`` for the tests in all of them. Each term's are a family."""
    fits = {model: _fit(plan, model, test).table for model in models}
    results = {model: table for model, table in fits.items() if table is not None and len(table)}
    if not results:
        return {}
    tests = pd.concat(dict(enumerate(results.values())))
    terms = tests.term if test == TERMS else pd.Series("", tests.index)
    holm = pd.concat(with_holm(own).p_holm for _, own in tests[["p"]].groupby(terms))
    count = tests.p.groupby(terms).count().max()
    each = f"each term's {kind}tests" if test == TERMS else f"{count:,} {kind}tests"
    adjustment = (
        f"Holm's method adjusts p for {each}{'; the intervals are not adjusted' * (test != TERMS)}."
    )
    note = (
        [adjustment]
        if count > 1
        else [f"This is {'an' if kind[0] == 'e' else 'a'} {kind}analysis."]
        if kind
        else []
    )
    for nth, (model, table) in enumerate(results.items()):
        how = described_method(table)
        own = table.drop(columns="p_holm", errors="ignore")
        own.insert(list(own).index("p") + 1, "p_holm", holm.loc[nth])
        results[model] = described(
            own, replace(how, notes=[n for n in how.notes if n != HOLM] + note)
        )
    return results


def _remarks(plan: Plan, models: Models, test: Test) -> list[str]:
    """Which of the outcomes have no test, or another than was planned."""
    titles: dict[tuple[bool, str], list[str]] = {}
    for model in models.values():
        table, remark = _fit(plan, model, test)
        for text in filter(None, [remark, "" if table is None else unused(model)]):
            titles.setdefault((table is None, text), []).append(model.title)
    sentences = []
    for (failed, text), own in titles.items():
        which = "" if len(own) == len(models) else f": {listed(own)}"
        sentences.append(
            f"No test of {listed(own)} is possible: {text}." if failed else f"{text}{which}."
        )
        if not failed:
            plan.steps.setdefault(("", text[:1].lower() + text[1:]), []).extend(own)
    return sentences


def cautions(models: Models) -> list[str]:
    """A caution, where order may be behind an effect of the AI."""
    return [CONFOUNDED] * any(model.confounded for model in models.values())


def one_ai(plan: Plan) -> str:
    """Why no AIs are compared."""
    who = "Everyone played with the same AI" if plan.has_ai else "People played with each other"
    return f"{who}, so there are no AIs to compare."


def people(count: int) -> str:
    """Such as ``"24 people"``."""
    return "1 person" if count == 1 else f"{count:,} people"


def reason(error: object) -> str:
    """An error's first sentence, to stand after a colon."""
    text = str(error).split(". ")[0].rstrip(".")
    return text[:1].lower() + text[1:]


def unused(model: DesignModel) -> str:
    """Which blocks a model keeps to, if it does not take all."""
    each = "with each AI " * model.repeated
    return f"Only each person's first block {each}was used" if model.unused else ""


def plotted(model: DesignModel, by: str = "AI") -> str:
    """The caption of a plot of a model's outcome."""
    title = model.title[:1].upper() + model.title[1:]
    lines = f", and lines join a {model.group}'s points" if model.repeated else ""
    return (
        f"{title} by {by}, with means and 95% intervals. "
        f"Each point is one {model.group}'s block of games{lines}."
    )


def plot_cells(part: Part, plan: Plan, column: str) -> None:
    """Add a plot of an outcome by AI, or one for each factor by its levels and the AI."""
    model, name = plan.model(column), "score" if column == "score" else f"scale {column}"
    for by in (plan.factors or ["ai"]) if len(model.used) and column not in plan.choices else ():
        by_ai = by != "ai" and len(plan.ais) > 1
        words = "AI" if by == "ai" else model.name(by) + " and AI" * by_ai
        draw = partial(figures.score_by, model.rows, by, model.outcome, by_ai)
        part.figure(name, draw, plotted(model, words))


def verdict(plan: Plan, column: str) -> list[str]:
    """In plain words, with which AI and at which level an outcome was higher."""
    model = plan.model(column)
    subject = (
        "People scored" if column == "score" else f"{model.title[0].upper()}{model.title[1:]} was"
    )
    subject = f"The vote on {model.title} was" if column in plan.choices else subject

    def result(test: Test) -> pd.DataFrame | None:
        return tested(plan, {column: model}, test).get(model)

    if len(plan.ais) > 1:
        compared = {AI: "the AIs"}
    else:
        compared = {of_factor(plan, f): f"the levels of {model.name(f)}" for f in plan.factors}
    said = []
    for test, between in compared.items():
        if (table := result(test)) is None or not table.p.count():
            cause = _fit(plan, model, test).remark or "the values are too few for a model"
            return [f"No test of {model.title} is possible: {cause}."]
        which = f" (of {between})" * (test != AI) or " overall" * bool(plan.factors)
        none = f"No difference in {model.title} between {between} is significant at the 5% level"
        said.append(
            f"{subject} {found}{which}."
            if (found := _higher(table))
            else f"{none}{which * (test == AI)}."
        )
        said += sentences(table.sort_values("p", kind="stable").head(1))
    terms = result(TERMS) if plan.factors and AI in compared else None
    differing = [] if terms is None else terms.term[terms.p_holm < ALPHA].tolist()
    for factor in plan.factors:
        if f"ai:{factor}" in differing and (table := result(by_level(plan, factor))) is not None:
            levels = [
                f"for “{wording.answer(level, factor, table)}”, {_higher(own) or 'no significant difference'}"
                for level, own in table.groupby(factor, observed=True)
            ]
            said.insert(-1, f"But the effect differs by {model.name(factor)}: {'; '.join(levels)}.")
    if any(term.startswith("ai:") and term.count(":") > 1 for term in differing):
        said.insert(-1, "The effect also depends on how the factors are combined.")
    return said


def _higher(result: pd.DataFrame) -> str:
    """Such as ``"higher with a than with b"``, of the contrasts that pass."""
    how, clear = described_method(result), result[result.p_holm < ALPHA]
    beats: dict[str, list[str]] = {}
    for row in clear.to_dict("records"):
        sides = [
            wording.answer(side, how.factor or "", result) for side in how.sides[row["contrast"]]
        ]
        is_first = row["share"] > 0.5 if "share" in row else row["estimate"] > 0
        better, worse = sides if is_first else reversed(sides)
        beats.setdefault(better, []).append(worse)
    return ", and ".join(
        f"higher with {ai} than with {' or '.join(worse)}" for ai, worse in beats.items()
    )


def sentences(result: pd.DataFrame) -> list[str]:
    """Those of `stats.sentences`, and of the exact tests of a forced choice."""
    how = described_method(result)
    if how.method not in ("votes", "fisher"):
        return stats.sentences(result)
    said, asked = [], wording.phrase(how.outcome or "", result)
    for row in result.to_dict("records"):
        ai, other = (wording.answer(side, "ai", result) for side in how.sides[row["contrast"]])
        if how.method == "votes":
            where = wording.where({name: row[name] for name in how.within}, result)
            share = wording.apa_interval(row["share"], row["lower"], row["upper"], how.level, True)
            text = f"On {asked}{where and ', '}{where}, {row['votes']} of {row['n']} chose {ai} over {other}, a share of {', '.join(share)}, exact binomial"
        else:
            text = f"Fisher's exact test of the vote on {asked} ({ai} against {other}) between {row['levels']} gave"
        holm = f", Holm-adjusted {SYMBOL}{wording.apa_p(row['p_holm'])}" * (
            row["p_holm"] != row["p"]
        )
        size = (
            f"{SYMBOL}N = {row['n']}; {row['dropped']} left out"
            + f"; {LABEL.lower()}" * is_marked(result)
        )
        said.append(Prose(f"{text} {SYMBOL}{wording.apa_p(row['p'])}{holm} ({size})."))
    return said


def of_family(results: Sequence[pd.DataFrame]) -> list[str]:
    """How many of a family of tests pass, and a sentence for each: of many, each that passes."""
    count = sum(table.p.count() for table in results)
    passed = [table[table.p_holm < ALPHA] for table in results]
    shown = results if count <= _FEW else passed
    said = [text for table in shown for text in sentences(table)]
    if count < 2:
        return said
    number = sum(map(len, passed))
    found = f"{number or 'none'} {'is' if number < 2 else 'are'} significant"
    return [f"Of {count:,} tests, {found} at the 5% level after Holm's adjustment.", *said]


def flow(plan: Plan) -> pd.DataFrame:
    """The people and games that were recruited, set aside for each reason, and analysed."""
    gone, contents = plan.study.exclusions, plan.contents
    rows = [
        (f"Set aside: {reason}", own.game.isna().sum(), own.game.nunique())
        for reason, own in gone.groupby("reason", sort=False, observed=True)
    ]
    idle = len(contents.blocks) + len(contents.without_games) - len(plan.people)
    if any(lacking := (idle, len(contents.games) - len(plan.games))):
        rows.append(
            ("Left out: a person without games, or a game without a person or an AI", *lacking)
        )
    rows.append(("Analysed", len(plan.people), len(plan.games)))
    rows.insert(0, ("Recruited", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    return pd.DataFrame(rows, columns=["stage", "people", "games"])


def design(plan: Plan) -> list[str]:
    """Who was set aside, and who played how much with which AIs."""
    said, ais = [], list(map(plan.label, plan.ais))
    if plan.contents.exclusions:
        first, *steps, _ = flow(plan).to_numpy().tolist()
        counts = [
            f"{' and '.join([people(n)] * bool(n) + [counted(games, 'game')] * bool(games))} ({stage.partition(': ')[2]})"
            for stage, n, games in steps
        ]
        said.append(
            f"Of {people(first[1])} recruited and their {counted(first[2], 'game')}, these were set aside: {'; '.join(counts)}."
        )
    played = f"{people(len(plan.people))} played {counted(len(plan.games), 'game')} of Hanabi with"
    if len(ais) == 1:
        said.append(f"In all, {played} {f'one AI ({ais[0]})' if plan.has_ai else 'each other'}.")
    else:
        kind = "between" if plan.between else "within"
        said.append(f"In a {kind}-subjects design, {played} {len(ais)} AIs ({listed(ais)}).")
    for column in plan.factors.values():
        counts = plan.people[column].value_counts(sort=False).sort_index()
        levels = [
            f"{wording.answer(level, column, plan.people)} for {n:,}"
            for level, n in counts.items()
            if n
        ]
        said += [f"The factor {plan.title(column)} was {listed(levels)}."] if levels else []
    if plan.unit == "team":
        said.append(
            f"They played in {counted(len(set(plan.teams.values())), 'team')}. Teammates are not "
            "independent, so in tests and their plots a team counts as one person, with its mean."
        )
    lacking = first_blocks(plan.units)[list(plan.stated.values())].isna().sum()
    for column, count in lacking[lacking > 0].items():
        who = counted(count, "team") if plan.unit == "team" else people(count)
        said.append(f"Left out of every model for lack of {plan.title(str(column))}: {who}.")
    return said


def methods(plan: Plan) -> list[str]:
    """The sentences of a methods paragraph, from the `Plan.steps` that the other parts took."""
    said = [
        "The data are simulated." if plan.study.simulated else "",
        *design(plan),
        "The unit of analysis was the block, a person's consecutive games with one partner, and "
        "its score was the mean over its finished games.",
    ]
    if scales := plan.asked("block", "scale") + plan.asked("person", "scale"):
        reverse = any(any(plan.items(scale).values()) for scale in scales)
        said.append(
            f"A scale's score was the mean of its items{' after reverse coding' * reverse}, if all were answered."
        )
    # The tests that share a model and its outcomes share a sentence.
    done: dict[tuple[str, str], list[str]] = {}
    for (model, what), titles in plan.steps.items():
        if own := list(dict.fromkeys(titles)):
            more = (
                [counted(len(own) - _FEW, "further outcome")] if len(own) > _FEW + 1 else own[_FEW:]
            )
            done.setdefault((listed([*own[:_FEW], *more]), model), []).append(what)
    said += [
        f"For {on}, {listed(what)}{model and ' by '}{model}." for (on, model), what in done.items()
    ]
    if any(model for _, model in done):
        said += _testing(plan)
    return [*said, f"The analysis used hanabi-analysis {version('hanabi-analysis')}."]


def _testing(plan: Plan) -> list[str]:
    """What holds for all the tests."""
    fitted = {
        model.title: model
        for (model, test), fit in plan.fits.items()
        if test == AI and fit.table is not None
    }
    said = cautions(fitted)
    if any(
        what == TERMS.done and "exact" not in how
        for (how, what), titles in plan.steps.items()
        if titles
    ):
        said.append(
            "Tests of a model's terms were of type III, and contrasts weighed a factor's levels equally."
        )
    if plan.primary:
        said.append(
            f"The primary outcomes, {listed(map(plan.title, plan.primary))}, were one family of tests for each kind of effect; all other tests were exploratory."
        )
    return [
        *said,
        "Tests were two-sided at the 5% level. Holm's method adjusted p within each family of "
        "tests, such as all pairs of AIs on all single items; the 95% intervals were not adjusted.",
        "Missing values were not imputed: each model used the blocks that had its variables.",
    ]
