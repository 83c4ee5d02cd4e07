"""Results and methods in words."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version

import pandas as pd

from hanabi_analysis import stats
from hanabi_analysis.errors import InsufficientDataError, counted
from hanabi_analysis.metadata import described
from hanabi_analysis.own_study.design import ONE_AI, DesignModel, Plan
from hanabi_analysis.own_study.part import Part, Results
from hanabi_analysis.stats.results import HOLM, described_method, with_holm

Test = Callable[[DesignModel], pd.DataFrame]
ALPHA = 0.05
CONFOUNDED = (
    "The order of the AIs did not vary enough to tell its effect from theirs, so a difference "
    "between them may come from practice or fatigue."
)
AS_CODES = "The ordinal model had no finite estimate, so the answers' codes were taken as numbers"
_FEW_TESTS = 4  # of more, only those that pass get a sentence


def listed(names: Iterable[str]) -> str:
    """Such as ``"a, b and c"``."""
    *rest, last = names
    return f"{', '.join(rest)} and {last}" if rest else last


def people(count: int) -> str:
    """Such as ``"24 people"``."""
    return "1 person" if count == 1 else f"{count:,} people"


def reason(error: object) -> str:
    """An error's first sentence, to stand after a colon."""
    text = str(error).split(". ")[0].rstrip(".")
    return text[:1].lower() + text[1:]


def unused(model: DesignModel) -> str:
    """Which blocks a model keeps to, if it does not take all."""
    return f"Only each person's first block {'with each AI ' if model.repeated else ''}was used"


def plotted(model: DesignModel, by: str = "AI") -> str:
    """The caption of a plot of a model's outcome."""
    title = model.title[:1].upper() + model.title[1:]
    lines = f", and lines join a {model.group}'s points" if model.repeated else ""
    return (
        f"{title} by {by}, with means and 95% intervals. "
        f"Each point is one {model.group}'s block of games{lines}."
    )


def verdict(result: pd.DataFrame) -> str:
    """Which AI people scored higher with."""
    if result.p.isna().all():
        return "There are too few scores to test a difference between the AIs."
    clear = result[result.p_holm < ALPHA]
    if clear.empty:
        return "No difference in score between the AIs is significant at the 5% level."
    sides = described_method(result).sides
    beats: dict[str, list[str]] = {}
    for contrast, estimate in zip(clear.contrast, clear.estimate, strict=True):
        better, worse = sides[contrast] if estimate > 0 else reversed(sides[contrast])
        beats.setdefault(better, []).append(worse)
    found = [f"higher with {ai} than with {' or '.join(worse)}" for ai, worse in beats.items()]
    return f"People scored {', and '.join(found)}."


def of_family(results: Sequence[pd.DataFrame]) -> list[str]:
    """How many of a family of tests pass, and a sentence for each: of many, each that passes."""
    count = sum(table.p.count() for table in results)
    passed = [table[table.p_holm < ALPHA] for table in results]
    shown = results if count <= _FEW_TESTS else passed
    sentences = [text for table in shown for text in stats.sentences(table)]
    if count < 2:
        return sentences
    number = sum(map(len, passed))
    found = f"{number or 'none'} {'is' if number < 2 else 'are'} significant"
    return [f"Of {count:,} tests, {found} at the 5% level after Holm's adjustment.", *sentences]


def design(plan: Plan) -> list[str]:
    """Who played how much with which AIs."""
    ais, games = plan.ais, counted(len(plan.games), "game")
    played = f"{people(len(plan.people))} played {games} of Hanabi with"
    if len(ais) == 1:
        sentence = f"In all, {played} one AI ({ais[0]})."
    else:
        kind = "between" if plan.between else "within"
        sentence = f"In a {kind}-subjects design, {played} {len(ais)} AIs ({listed(ais)})."
    if plan.unit != "team":
        return [sentence]
    return [
        sentence,
        f"They played in {counted(len(set(plan.teams.values())), 'team')}. Teammates are not "
        "independent, so in tests and their plots a team counts as one person, with its mean.",
    ]


def methods(plan: Plan) -> list[str]:
    """The sentences of a methods paragraph. They describe only what the study supports."""
    sentences = [
        "The data are simulated." if plan.study.simulated else "",
        *design(plan),
        "The unit of analysis was the block, a person's consecutive games with one AI, and its "
        "score was the mean over its finished games.",
    ]
    if scales := plan.asked("block", "scale") + plan.asked("person", "scale"):
        reverse = any(any(plan.items(scale).values()) for scale in scales)
        sentences.append(
            f"A scale's score was the mean of its items{' after reverse coding' if reverse else ''}"
            ", if all were answered, and its reliability was measured by Cronbach's alpha."
        )
    if len(plan.ais) > 1:
        sentences += _comparisons(plan)
    if plan.asked("person", "choice", "number"):
        sentences.append("People's own answers were set against their scores by Kendall's tau-b.")
    if plan.asked("block", "choice", "number"):
        sentences.append("Ratings were regressed on the block's score, allowing for the design.")
    return [
        *sentences,
        "Tests were two-sided at the 5% level. Holm's method adjusted p within each family of "
        "tests, such as all pairs of AIs on score; the 95% intervals were not adjusted.",
        "Missing values were not imputed: each model used the blocks that had its variables.",
        f"The analysis used hanabi-analysis {version('hanabi-analysis')}.",
    ]


def _comparisons(plan: Plan) -> list[str]:
    groups = {
        "score": ["score"],
        "scale scores": plan.asked("block", "scale"),
        "numeric answers": plan.asked("block", "number"),
        "single items": plan.asked("block", "choice"),
    }
    by_model: dict[str, list[str]] = {}
    models: list[DesignModel] = []
    for group, columns in groups.items():
        own = plan.models(columns).values()
        kinds = dict.fromkeys(model.words() for model in own)
        for kind in kinds:
            by_model.setdefault(kind, []).append(group if len(kinds) == 1 else f"some {group}")
        models += own
    sentences = [f"The AIs were compared on {listed(on)} by {by}." for by, on in by_model.items()]
    if any(model.ordinal for model in models):
        sentences.append("An item with no finite odds ratio was analysed by its answers' codes.")
    if any(model.unused and model.repeated for model in models):
        sentences.append("Models with only a random intercept used the first block with each AI.")
    if any(model.unused and not model.repeated for model in models):
        sentences.append("Tests without random effects used each person's first block.")
    return [*sentences, CONFOUNDED] if any(model.confounded for model in models) else sentences


def compare_ais(
    part: Part, plan: Plan, name: str, models: Mapping[str, DesignModel], caption: str
) -> None:
    """The effect of the AI in each model, with a caution where order may be behind it."""
    if len(plan.ais) == 1:
        part.say(ONE_AI)
        return
    family(part, name, models, DesignModel.ai_effect, caption)
    if any(model.confounded for model in models.values()):
        part.say(CONFOUNDED)


def family(
    part: Part, name: str, models: Mapping[str, DesignModel], test: Test, caption: str
) -> None:
    """Test each model, adjust for their number, and add the sentences and tables to ``part``."""
    results, failed, notices = {}, dict[str, list[str]](), dict[str, list[str]]()
    for key, model in models.items():
        try:
            result = test(model)
            if model.ordinal and not result.converged.all():
                result = test(model.on_codes())
                notices.setdefault(AS_CODES, []).append(model.title)
        except InsufficientDataError as error:
            failed.setdefault(reason(error), []).append(model.title)
            continue
        results[key] = result
        if model.unused:
            notices.setdefault(unused(model), []).append(model.title)
    results = _adjusted(results)
    part.say_each(of_family(list(results.values())))
    for cause, titles in failed.items():
        part.say(f"No test of {listed(titles)} is possible: {cause}.")
    for notice, titles in notices.items():
        which = "" if len(titles) == len(models) else f": {listed(titles)}"
        part.say(f"{notice}{which}.")
    odds = {
        key: table for key, table in results.items() if described_method(table).method == "ordinal"
    }
    differences = {key: table for key, table in results.items() if key not in odds}
    headers = p_header(*results.values())
    part.table(name, differences, caption, headers=headers)
    caption += " An odds ratio above 1 means higher answers."
    part.table(f"{name}_odds", odds, caption, headers=headers)


def p_header(*results: pd.DataFrame) -> dict[str, str]:
    """The header of ``p_holm``, which for a single test is plain p."""
    return {"p_holm": "p"} if sum(map(len, results)) == 1 else {}


def _adjusted(results: Results) -> Results:
    """The results, with ``p_holm`` adjusted for the tests in all of them."""
    if not results:
        return {}
    tests = with_holm(pd.concat({key: table[["p"]] for key, table in results.items()}))
    count = tests.p.count()
    adjustment = f"Holm's method adjusts p for {count:,} tests; the intervals are not adjusted."
    adjusted = {}
    for key, table in results.items():
        how = described_method(table)
        notes = [note for note in how.notes if note != HOLM] + ([adjustment] if count > 1 else [])
        own = table.drop(columns="p_holm", errors="ignore")
        own.insert(list(own).index("p") + 1, "p_holm", tests.p_holm.loc[key])
        adjusted[key] = described(own, replace(how, notes=notes))
    return adjusted
