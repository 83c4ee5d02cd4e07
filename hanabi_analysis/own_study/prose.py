"""A study's results and methods, in words and tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.metadata import version

import pandas as pd

from hanabi_analysis import figures, stats, wording
from hanabi_analysis.errors import counted
from hanabi_analysis.metadata import LABEL, is_marked
from hanabi_analysis.output import LeftOut
from hanabi_analysis.own_study.design import DesignModel, listed
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import AI, TERMS, Fit, Plan, Test, Tested
from hanabi_analysis.own_study.votes import ForcedChoice
from hanabi_analysis.stats.results import described_method
from hanabi_analysis.study import exclusions
from hanabi_analysis.wording import SYMBOL, Prose, apa_p

Models = Mapping[str, DesignModel]
ALPHA = 0.05
OVER_DECKS = Test("over_decks", "contrasts of the AIs for decks in general", of_design=False)
_BY_DECK = Test("by_deck", "contrasts of the AIs on each deck", of_design=False)
_ERRORS = (
    "In each model a {0} counted once, and standard errors were cluster-robust by {0} (CR2), with "
    "Satterthwaite's degrees of freedom (Pustejovsky & Tipton, 2018)."
)
_ODDS = " An odds ratio above 1 means higher answers."
_NEITHER = "no significant difference"
_FEW = 4  # of more tests, only those that pass get a sentence


def of_factor(plan: Plan, factor: str) -> tuple[Test, Test]:
    """The tests of a factor's own effect, and of the AI within each of its levels."""
    name = plan.title(plan.factors[factor])
    own = Test("pairs", f"contrasts of {name}", (factor,))
    return own, Test("pairs", f"contrasts of the AIs at each level of {name}", ("ai", factor))


def compare(part: Part, plan: Plan, name: str, models: Models, on: str) -> None:
    """The effects of the AI and of the factors ``on`` these outcomes, in tables after ``name``."""
    effect, several = f"The effect of the AI on {on}", len(plan.ais) > 1
    if several:
        family(part, plan, name, models, AI, f"{effect}{', overall' * bool(plan.factors)}.")
    else:
        part.say(one_ai(plan))
    if plan.stated:
        family(part, plan, f"{name}_tests", models, TERMS, f"Tests of the effects on {on}.")
    for factor, column in plan.factors.items():
        title, nth = plan.title(column), factor.removeprefix("factor").removesuffix("_1")
        own, by_level = of_factor(plan, factor)
        if several:
            caption = f"{effect}, at each level of {title}."
            family(part, plan, f"{name}_by_level{nth}", models, by_level, caption)
        if several and len(plan.factors) == 1:  # of more, it would hold at the others' first levels
            test = Test("interaction", "their differences between the levels", (factor,))
            caption = f"{effect}: how it differs from that at the first level of {title}."
            results = plan.tested(models.values(), test)
            _tables(part, f"{name}_interaction", models, results, caption)
        caption = f"The effect of {title} on {on}, overall."
        family(part, plan, f"{name}_factor{nth}", models, own, caption)
    if several and "score" in models and (on_decks := models["score"]).on_few_decks is not None:
        _decks(part, plan, name, on_decks)


def _decks(part: Part, plan: Plan, name: str, model: DesignModel) -> None:
    """How far an effect on score carries beyond the few decks that were played."""
    part.say(*beyond_the_decks(plan, model))
    caption = "The effect of the AI on score, with the decks as a sample, in points."
    _tables(part, f"{name}_over_decks", {"score": model}, plan.tested([model], OVER_DECKS), caption)
    caption = "The effect of the AI on score on each deck, in points."
    _tables(part, f"{name}_by_deck", {"score": model}, plan.tested([model], _BY_DECK), caption)


def beyond_the_decks(plan: Plan, model: DesignModel) -> list[str]:
    """Where few decks were played, that a result on score is about those; and what holds beyond."""
    if model.on_few_decks is None or plan.fit(model, AI).table is None:
        return []
    count = model.on_few_decks.deck.nunique()
    said = [f"That result holds for the {count} decks that people shared."]
    if (table := plan.tested([model], OVER_DECKS).get(model)) is None:
        return said
    higher = _higher(table)
    found = f"people score {higher}" if higher else "no difference between the AIs is significant"
    smallest = table.sort_values("p", kind="stable").head(1)
    return [*said, f"For decks in general, {found}.", *sentences(smallest)]


def family(part: Part, plan: Plan, name: str, models: Models, test: Test, caption: str) -> None:
    """Test each model, adjust for their number, and add the sentences and tables to ``part``."""
    models = {key: model for key, model in models.items() if test.takes(model)}
    results, titles = plan.tested(models.values(), test), dict[tuple[bool, str], list[str]]()
    said = of_family(list(results.values()))
    # With factors or covariates a part has several families, whose sentences would look alike.
    part.say(caption * bool(said and plan.stated), *said[:1])
    part.say_each(said[1:])
    for model in models.values():
        for remark in _remarks(model, plan.fit(model, test)):
            titles.setdefault((model in results, remark), []).append(model.title)
    for (ran, remark), own in titles.items():
        which = "" if len(own) == len(models) else f": {listed(own)}"
        part.say(f"{remark}{which}." if ran else f"No test of {listed(own)} is possible: {remark}.")
    _tables(part, name, models, results, caption)


def _tables(part: Part, name: str, models: Models, results: Tested, caption: str) -> None:
    """A table for each kind of result: differences, odds ratios and votes."""
    kinds: dict[str, dict[str, pd.DataFrame]] = {"": {}, "_odds": {}, "_votes": {}}
    for key, model in models.items():
        if model in results:
            odds = "_odds" if "event" in described_method(results[model]).items else ""
            kind = "_votes" if isinstance(model, ForcedChoice) else odds
            kinds[kind][key] = model.shown(results[model])
    single = [
        len(own) == 1 and "lower" in own and own.p.equals(own.p_holm) for own in results.values()
    ] == [True]
    for kind, tables in kinds.items():
        odds = any("odds_ratio" in table for table in tables.values()) * _ODDS
        frames = tables.get("score", tables) if name == "score" else tables
        part.table(name + kind, frames, caption + odds, headers={"p_holm": "p"} if single else {})


def _remarks(model: DesignModel, found: Fit) -> list[str]:
    """How a test departs from the plan, such as in the blocks that it keeps to."""
    remarks = [found.remark] if found.remark else []
    if found.table is not None and model.unused:
        remarks.append("Only each person's first block was used")
    if found.table is not None and model.apart:
        names = listed(wording.answer(ai, "ai", model.rows) for ai in model.apart)
        remarks.append(f"The blocks with {names} were left out, for their fixed place in the order")
    return remarks


def one_ai(plan: Plan) -> str:
    """Why no AIs are compared."""
    who = "Everyone played with the same AI" if plan.has_ai else "People played with each other"
    return f"{who}, so there are no AIs to compare."


def people(count: int) -> str:
    """Such as ``"24 people"``."""
    return "1 person" if count == 1 else f"{count:,} people"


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
        draw = partial(figures.score_by, model.described, by, model.outcome, by_ai)
        part.figure(name, draw, plotted(model, words))


def verdict(plan: Plan, column: str, test: Test, between: str = "the AIs") -> list[str]:
    """In plain words, where an outcome was higher; then the contrast with the smallest p."""
    model = plan.model(column)
    if not test.takes(model):
        return []
    if (table := plan.tested([model], test).get(model)) is None:
        untested = f"No test of {model.title} is possible: {plan.fit(model, test).remark}."
        has_means = "ai" in model.obstacles and column not in plan.choices
        return [untested, *stats.sentences(model.means())] if has_means else [untested]
    subject = f"The {'vote on ' * (column in plan.choices)}{model.title} was"
    subject = "People scored" if column == "score" else subject.replace("The “", "“", 1)
    overall, higher = " overall" * bool(plan.factors), _higher(table)
    none = f"No difference in {model.title} between {between} is significant"
    found = f"{subject} {higher}{overall if test == AI else f' (of {between})'}."
    said = [found if higher else f"{none}{overall * (test == AI)} at the 5% level."]
    if test == AI and plan.factors and (differences := list(_differences(plan, model))):
        said += [*differences, "Overall:"]
    return said + sentences(table.sort_values("p", kind="stable").head(1))


def _differences(plan: Plan, model: DesignModel) -> Iterator[str]:
    """The effect of the AI at each level of those factors that it interacts with."""
    terms = plan.tested([model], TERMS).get(model)
    passed = [] if terms is None else terms.term[terms.p_holm < ALPHA].tolist()
    for factor in (factor for factor in plan.factors if f"ai:{factor}" in passed):
        table = plan.tested([model], of_factor(plan, factor)[1])[model]
        levels = [
            f"for “{wording.answer(level, factor, table)}”, {_higher(own) or _NEITHER}"
            for level, own in table.groupby(factor, observed=True)
        ]
        yield f"But the effect differs by {model.name(factor)}: {'; '.join(levels)}."
    if any(term.startswith("ai:") and term.count(":") > 1 for term in passed):
        yield "The effect also depends on how the factors are combined."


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
    said: list[str] = []
    for row in result.to_dict("records"):
        ai, other = (wording.answer(side, "ai", result) for side in how.sides[row["contrast"]])
        where = wording.where({name: row[name] for name in how.baselines if name in row}, result)
        parts = [f"On {wording.phrase(how.outcome or '', result)}", where]
        if pd.isna(row["p"]):
            parts.append(f"{ai} and {other} could not be compared, as the orders did not vary.")
            said.append(Prose(", ".join(filter(None, parts))))
            continue
        if how.method == "votes":
            share = wording.apa_interval(row["share"], row["lower"], row["upper"], how.level, True)
            parts.append(f"{row['votes']} of {row['n']} chose {ai} over {other}")
            parts += [f"a share of {', '.join(share)}", row["test"]]
        else:
            parts.append(f"the votes for {ai} or {other} were compared between {row['levels']}")
            parts.append(row["test"])
        holm = f", Holm-adjusted {SYMBOL}{apa_p(row['p_holm'])}" * (row["p_holm"] != row["p"])
        left = f"{row['dropped']} left out" + f"; {LABEL.lower()}" * is_marked(result)
        test = f"{SYMBOL}{apa_p(row['p'])}{holm} ({SYMBOL}N = {row['n']}; {left})."
        said.append(Prose(", ".join(filter(None, parts)), test))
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


def set_aside(plan: Plan) -> tuple[LeftOut, ...]:
    """How many people and games were set aside for each reason, here or before an export."""
    contents = plan.contents
    return exclusions.merged([*contents.left_out, *exclusions.counts(contents.exclusions)])


def flow(plan: Plan) -> pd.DataFrame:
    """The people and games that were recruited, set aside for each reason, and analysed."""
    contents = plan.contents
    idle = len(contents.blocks) + len(contents.without_games) - len(plan.people)
    strays = LeftOut(exclusions.IDLE, idle, len(contents.games) - len(plan.games))
    counts = exclusions.merged([*set_aside(plan), strays])
    rows = [(f"Set aside: {reason}", people, games) for reason, people, games in counts]
    people = plan.people.participant.map(plan.teams).map(plan.lacking)
    games = plan.games.participant.map(plan.lacking)
    for name, count in people.value_counts(sort=False).items():
        rows.append(
            (f"In no model: lacks {plan.title(str(name))}", count, games.eq(str(name)).sum())
        )
    rows.append(("Analysed", people.isna().sum(), games.isna().sum()))
    rows.insert(0, ("Recruited", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    return pd.DataFrame(rows, columns=["stage", "people", "games"])


def design(plan: Plan) -> list[str]:
    """Who was set aside, and who played how much with which AIs."""
    said, ais = [], list(map(plan.label, plan.ais))
    if set_aside(plan):
        stages = flow(plan)
        said.append(f"The study recruited {people(stages.people[0])}.")
        for stage, n, games in stages[stages.stage.str.startswith("Set aside")].to_numpy():
            counts = [people(n)] * bool(n) + [counted(games, "game")] * bool(games)
            said.append(f"{stage.replace(': ', ' (', 1)}): {listed(counts)}.")
    played = f"{people(len(plan.people))} played {counted(len(plan.games), 'game')} of Hanabi with"
    if len(ais) == 1:
        said.append(f"In all, {played} {f'one AI ({ais[0]})' if plan.has_ai else 'each other'}.")
    else:
        kind = "between" if plan.between else "within"
        said.append(f"In a {kind}-subjects design, {played} {len(ais)} AIs ({listed(ais)}).")
    for column in plan.factors.values():
        sizes = plan.people[column].value_counts(sort=False).sort_index()
        levels = [
            f"{wording.answer(level, column, plan.people)} for {n:,}"
            for level, n in sizes.items()
            if n
        ]
        said += [f"The factor {plan.title(column)} was {listed(levels)}."] if levels else []
    if plan.unit == "team":
        said.append(
            f"They played in {counted(len(set(plan.teams.values())), 'team')}. Teammates are not "
            "independent, so in tests and their plots a team counts as one person, with its mean."
        )
    for name, count in Counter(plan.lacking.values()).items():
        who = counted(count, "team") if plan.unit == "team" else people(count)
        said.append(f"Left out of every model for lack of {plan.title(name)}: {who}.")
    return said


def methods(part: Part, plan: Plan) -> None:
    """A methods paragraph, of what the plan has run."""
    said = [
        "The data are simulated." if plan.study.simulated else "",
        *design(plan),
        "The unit of analysis was the block, a person's consecutive games with one partner, and "
        "its score was the mean over its finished games.",
    ]
    if scales := plan.asked("block", "scale") + plan.asked("person", "scale"):
        reverse = " after reverse coding" * any(any(plan.items(own).values()) for own in scales)
        said.append(f"A scale's score was the mean of its items{reverse}, if all were answered.")
    said += _fitted(plan)
    tables = [found.table for found in plan.ran.values() if found.table is not None]
    if any("robust" in str(described_method(table).items.get("errors")) for table in tables):
        said.append(_ERRORS.format(plan.unit.replace("participant", "person")))
    said += sorted(set(plan.steps), reverse=True)
    if tables:
        names = listed(list(map(plan.title, plan.leading)))
        said += [
            f"The primary outcomes were {names}; all else was exploratory." * bool(plan.primary),
            "Tests were two-sided at the 5% level, and intervals were at 95%.",
            "Missing values were not imputed: each model used the blocks that had its variables.",
        ]
    part.say(*said, f"The analysis used hanabi-analysis {version('hanabi-analysis')}.")


def _fitted(plan: Plan) -> Iterator[str]:
    """A sentence for each kind of model: its outcomes, and the tests that it gave."""
    kinds: dict[str, dict[str, list[DesignModel]]] = {}
    remarks: dict[str, list[DesignModel]] = {}
    for (model, test), found in plan.ran.items():
        if found.table is not None:
            how = described_method(found.table)
            gives = "each pair of a factor's levels" if how.method == "fisher" else test.gives
            kinds.setdefault(str(how.items["model"]), {}).setdefault(gives, []).append(model)
            for remark in _remarks(model, found):
                remarks.setdefault(remark, []).append(model)
    for words, tests in kinds.items():
        given: dict[str, list[str]] = {}
        for gives, models in tests.items():
            given.setdefault(_named(models), []).append(gives)
        uses = [f"on {outcomes}, for {listed(own)}" for outcomes, own in given.items()]
        yield f"We used {words}{':' * (len(uses) > 1)} {'; and '.join(uses)}."
    yield from (f"{remark}: {_named(models)}." for remark, models in remarks.items())
    causes = (model.obstacles.get("ai") for model, test in plan.ran if test == AI)
    yield from (
        f"The AIs were not compared, as {cause}." for cause in dict.fromkeys(causes) if cause
    )


def _named(models: list[DesignModel]) -> str:
    """Such as ``"score, “Trust” and 6 single items"``."""
    kinds = Counter(model.kind for model in dict.fromkeys(models))
    titles = dict.fromkeys(model.title for model in models if not model.kind)
    return listed([*titles, *(counted(count, kind) for kind, count in kinds.items() if kind)])
