"""What was done to a study, in words: who took part, and the models of its leading outcomes."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd

from hanabi_analysis import wording
from hanabi_analysis.errors import counted
from hanabi_analysis.game.rules import KEEP, ZERO
from hanabi_analysis.output import LeftOut
from hanabi_analysis.own_study import effects, unfinished
from hanabi_analysis.own_study.design import DesignModel, Test, listed
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import Plan, Tested
from hanabi_analysis.stats.results import attached_method
from hanabi_analysis.study import exclusions

_STRIKEOUT = {
    KEEP: "A game that ended on a third strike kept its points.",
    ZERO: "A game that ended on a third strike scored 0.",
}
# By the words that cite each
_REFERENCES = {
    "Gart, 1969": "Gart, J. J. (1969). An exact test for comparing matched proportions in "
    "crossover designs. Biometrika, 56(1), 75\u201380.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65\u201370.",
    "Pustejovsky & Tipton, 2018": "Pustejovsky, J. E., & Tipton, E. (2018). Small-sample methods "
    "for cluster-robust variance estimation and hypothesis testing in fixed effects models. "
    "Journal of Business & Economic Statistics, 36(4), 672\u2013683.",
    "Welch, 1947": "Welch, B. L. (1947). The generalization of “Student's” problem when several "
    "different population variances are involved. Biometrika, 34(1/2), 28\u201335.",
}
_CITED = {"Welch's t-test": "(Welch, 1947)", "Mainland-Gart test": "(Gart, 1969)"}


def people(count: int) -> str:
    """Such as ``"24 people"``."""
    return "1 person" if count == 1 else f"{count:,} people"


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
    texts, ais = _recruited(plan), list(map(plan.label, plan.ais))
    played = f"{people(len(plan.people))} played {counted(len(plan.games), 'game')} of Hanabi with"
    if len(ais) == 1:
        texts.append(f"In all, {played} {f'one AI ({ais[0]})' if plan.has_ai else 'each other'}.")
    else:
        kind = "between" if plan.between else "within"
        texts.append(f"In a {kind}-subjects design, {played} {len(ais)} AIs ({listed(ais)}).")
    texts += filter(None, (_factor(plan, factor) for factor in plan.factors))
    if plan.unit == "team":
        texts.append(
            f"They played in {counted(len(set(plan.teams.values())), 'team')}. Teammates are not "
            "independent, so in tests and their plots a team counts as one person, with its mean."
        )
    for name, count in Counter(plan.lacking.values()).items():
        who = counted(count, "team") if plan.unit == "team" else people(count)
        texts.append(f"Left out of every model for lack of {plan.title(name)}: {who}.")
    return texts


def _recruited(plan: Plan) -> list[str]:
    if not set_aside(plan):
        return []
    stages, reasons = flow(plan), []
    for stage, count, games in stages[stages.stage.str.startswith("Set aside")].to_numpy():
        what = people(count) if count else counted(games, "game")
        reasons.append(f"{what} ({stage.removeprefix('Set aside: ')})")
    return [f"The study recruited {people(stages.people[0])}.", f"We set aside {listed(reasons)}."]


def _factor(plan: Plan, factor: str) -> str:
    column = plan.factors[factor]
    sizes = plan.blocks.groupby(column, observed=True).participant.nunique()
    levels = [f"{wording.answer(level, column, plan.blocks)}: {n:,}" for level, n in sizes.items()]
    kind = "within" if factor in plan.within_factors else "between"
    return f"{plan.title(column)} varied {kind} people ({'; '.join(levels)})." if levels else ""


def methods(part: Part, plan: Plan) -> None:
    """A paragraph on the analysis of the leading outcomes, and its references."""
    texts = ["The data are simulated."] if plan.study.simulated else []
    texts += [*design(plan), *_measures(plan), *_analysis(plan)]
    texts.append(f"We used hanabi-analysis {version('hanabi-analysis')}.")
    part.say(*texts)
    part.say_each([work for words, work in _REFERENCES.items() if words in " ".join(texts)])


def _measures(plan: Plan) -> Iterator[str]:
    if plan.contents.strikeout:
        yield _STRIKEOUT[plan.contents.strikeout]
    if len(plan.games) > len(plan.units):
        rated = set(plan.leading) & set(plan.asked("game", "scale", "number", "choice"))
        what = "Scores and ratings" if rated else "Scores"
        same = "in one condition" if plan.within_factors else "with one partner"
        yield f"{what} were averaged over each block, a person's consecutive games {same}."
    if scales := [name for name in plan.leading if name in plan.contents.asked.scales]:
        has_reversed = any(any(plan.items(scale).values()) for scale in scales)
        reversal = " after reverse coding" if has_reversed else ""
        yield f"A scale's score was the mean of its items{reversal}, if all were answered."


def _analysis(plan: Plan) -> Iterator[str]:
    if len(plan.ais) == 1 and not plan.factors:
        return
    test = Test("pairs", ("ai" if len(plan.ais) > 1 else next(iter(plan.factors)),))
    models = [model for model in plan.models(plan.leading).values() if model.takes(test)]
    results = plan.tested(models, test)
    yield from _models(results)
    yield from _departures(plan, models, test)
    described = list(map(attached_method, results.values()))
    if any("robust" in str(how.items.get("errors")) for how in described):
        unit = plan.unit.replace("participant", "person")
        yield (
            f"Standard errors were cluster-robust by {unit}, with Satterthwaite's degrees of "
            "freedom (CR2; Pustejovsky & Tipton, 2018)."
        )
    if any(map(effects.is_adjusted, results.values())):
        yield "Tests were two-sided at the 5% level, with p adjusted for their number (Holm, 1979)."
    elif results:
        yield "Tests were two-sided at the 5% level."
    if results and plan.primary:
        yield "These outcomes were primary, and all other analyses exploratory."


def _models(results: Tested) -> Iterator[str]:
    """A sentence for each kind of model, and for what some outcomes had besides."""
    outcomes: dict[str, list[str]] = {}
    for model, table in results.items():
        words = str(attached_method(table).items["model"])
        for method, citation in _CITED.items():
            words = words.replace(method, f"{method} {citation}")
        outcomes.setdefault(words, []).append(model.title)
    for words, titles in outcomes.items():
        yield f"We analysed {listed(titles)} with {words}."
    for model in results:
        if model.decks:
            yield f"The model of {model.title} also allowed for the deck."
    if any(model.so_far for model in results):
        yield unfinished.STEP


def _departures(plan: Plan, models: list[DesignModel], test: Test) -> Iterator[str]:
    """What was not tested, or not as planned, and why."""
    titles: dict[str, list[str]] = {}
    for model in models:
        fit = plan.fit(model, test)
        for remark in effects.remarks(model, fit):
            text = remark if fit.table is not None else f"No test was made, as {remark}"
            titles.setdefault(text, []).append(model.title)
    for text, outcomes in titles.items():
        yield f"{text}." if len(outcomes) == len(models) else f"{text}: {listed(outcomes)}."
