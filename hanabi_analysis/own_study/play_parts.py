"""The parts of an analysis that are about the people and their games."""

import re
from functools import partial

import pandas as pd

from hanabi_analysis import figures, stats, wording
from hanabi_analysis.errors import counted
from hanabi_analysis.own_study import prose
from hanabi_analysis.own_study.design import BY_POSITION, listed
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import AI, BEHAVIOR, Plan, Test
from hanabi_analysis.own_study.prose import compare, family, people
from hanabi_analysis.study import consent, redaction
from hanabi_analysis.study.redaction import FEWEST_PEOPLE

_MOST_ORDERS = 24  # to list: all those of four AIs
_PLACES = {  # of problems, by the file's name
    "in study.toml": r"\.toml$",
    "in a survey or table": r"survey[^/]*\.log|\.(csv|tsv|xlsx?|ods)$",
    "in a file of games": r"\.(log|\w*jsonl?|safetensors)$",
    "in another file": "",
}
_FEWEST_RESIDUALS = 20  # that show anything in a plot
_MOST_CELLS = 9  # of AIs by positions, to draw
_ORDER = Test("order_effect", "the effect of order", of_design=False)
_TREND = Test("order_effect", "the trend over single games", of_design=False)
_FIRST = Test("pairs", "contrasts of the AIs in first blocks alone", of_design=False)
_ALL = Test("pairs", "contrasts of the AIs in all blocks", of_design=False)


def finding(part: Part, plan: Plan) -> None:
    """For each leading outcome, a plain sentence, and the contrast with the smallest p."""
    several, factors = len(plan.ais) > 1, plan.factors.items()
    levels = {prose.of_factor(plan, f)[0]: f"the levels of {plan.title(c)}" for f, c in factors}
    part.say("" if several else prose.one_ai(plan))
    for column in plan.leading:
        for test, between in ({AI: "the AIs"} if several else levels).items():
            part.say(*prose.verdict(plan, column, test, between))
        if several and column == "score":
            part.say(*prose.beyond_the_decks(plan, plan.model(column)))
        if not several and not levels and column not in plan.choices:
            part.say(*stats.sentences(plan.model(column).means()))
    part.say(*plan.contents.unplaced_answers)


def primary(part: Part, plan: Plan) -> None:
    """The plots and tests of the leading outcomes."""
    models = plan.models(plan.leading)
    if not plan.primary:
        part.say("No primary outcome was named, so score and each scale come first.")
    part.say(*plan.contents.unplaced_answers)
    for column in models:
        prose.plot_cells(part, plan, column)
    compare(
        part, plan, "primary", models, f"the {'primary' if plan.primary else 'leading'} outcomes"
    )


def sample(part: Part, plan: Plan) -> None:
    """The design, what is missing, and a paper's Table 1."""
    part.say(*prose.design(plan), *_gaps(plan))
    if prose.set_aside(plan) or plan.lacking:
        caption = "The people and games, from those recruited to those analysed."
        part.table("exclusions", prose.flow(plan), caption, simulated=plan.study.simulated)
    in_order = (
        plan.blocks.sort_values("block").astype({"ai": str}).replace({"ai": plan.contents.labels})
    )
    orders = in_order.groupby("participant").ai.agg(", then ".join).value_counts().sort_index()
    several = len(plan.blocks) > len(plan.people)
    if several and len(orders) <= _MOST_ORDERS:
        counts = orders.rename_axis("order").reset_index(name="people")
        caption = "The orders in which people met the AIs."
        part.table("orders", counts, caption, simulated=plan.study.simulated)
    _table_one(part, plan, ", by the AI that they met first" if several else ", by AI")
    _problems(part, plan)


def _table_one(part: Part, plan: Plan, by_ai: str) -> None:
    """The participants. A column or a mean of one or two people would be their own answers."""
    people = plan.people
    if len(people) < FEWEST_PEOPLE:
        part.say("The participants are too few to describe without showing their own answers.")
        return
    questions = plan.standalone("person", "scale", "number", "choice", "category")
    numbers = plan.standalone("person", "scale", "number")
    rare = [name for name in numbers if people[name].count() < FEWEST_PEOPLE]
    if rare:
        part.say(f"Too few people answered to give a mean of {listed(map(plan.title, rare))}.")
    means = [name for name in numbers if name not in rare]
    sizes = people.groupby("ai", observed=True)[["participant", *means]].count()
    is_split = len(sizes) > 1 and sizes.to_numpy().min() >= FEWEST_PEOPLE
    shown = [name for name in questions if name not in rare]
    table = stats.sample(people, "ai" if is_split else None, shown)
    part.table("sample", table, f"The participants{by_ai if is_split else ''}.")


def _problems(part: Part, plan: Plan) -> None:
    """Count what was left out or noticed. No word of a message or a file's name is shown."""
    codebook, problems = plan.study.codebook, plan.study.problems
    unsafe = codebook[codebook.question.isin(redaction.unsafe_columns(plan.contents))]
    if hidden := unsafe.question[unsafe.kind != "text"].nunique():
        part.say(
            f"Left out because the answers could identify someone: {counted(hidden, 'question')}. "
            "To analyse one, name it in study.toml."
        )
    if problems.empty:
        return
    places = problems.file.map(
        lambda file: next(place for place, name in _PLACES.items() if re.search(name, file.lower()))
    )
    counts = problems.groupby(["severity", places.rename("problem")], observed=True).size()
    note = "The command hanabi-analysis check gives the file, line and cause of each."
    caption = "Problems in the study's files and their rows. An error means that one was left out."
    shown = counts.reset_index(name="times")
    part.table("problems", shown, caption, note=note, simulated=plan.study.simulated)


def _gaps(plan: Plan) -> list[str]:
    """A sentence for each way in which data is missing, or may not be published."""
    games, blocks, person = plan.study.games, plan.blocks, plan.blocks.participant
    outside = ~games.game.isin(plan.games.game)
    sentences = []
    if not plan.between and (short := (blocks.ai.groupby(person).nunique() < len(plan.ais)).sum()):
        sentences.append(f"{people(short)} did not meet every AI; the blocks they played are kept.")
    if plan.between and (more := (person.value_counts() > 1).sum()):
        sentences.append(f"{people(more)} met more than one AI; the tests use their first block.")
    if len(unfinished := plan.games.ai[plan.games.score.isna()]):
        by_ai = [
            f"{n:,} with {plan.label(str(ai))}"
            for ai, n in unfinished.value_counts(sort=False).items()
            if n
        ]
        sentences.append(f"Unfinished games have no score: {listed(by_ai)}.")
    if left_out := outside.sum():
        sentences.append(f"Left out for lack of a person or an AI: {counted(left_out, 'game')}.")
    asked = [
        q
        for about in ("person", "block")
        for q in plan.asked(about, "choice", "category", "number")
    ]
    if asked and (silent := (~blocks[asked].notna().any(axis=1).groupby(person).any()).sum()):
        sentences.append(f"{people(silent)} answered no question.")
    if strays := len(plan.contents.without_games):
        sentences.append(f"Left out for lack of games: the answers of {people(strays)}.")
    if withheld := len(consent.withheld(plan.contents).people & set(person)):
        sentences.append(
            f"This analysis includes {people(withheld)} without consent to publication, "
            "whose data a public export leaves out."
        )
    return sentences


def score(part: Part, plan: Plan) -> None:
    """The scores, and the effect of the AI on them."""
    plan.check_scores()
    if not plan.has_people:
        means = stats.means(_with_teams(plan.study.games, plan), "team")
        part.say("With no known participants the games are only described, as if independent.")
        part.table("score_means", means, "Mean score by team; n counts games.")
        return
    model = plan.model("score")
    prose.plot_cells(part, plan, "score")
    part.table("score_means", model.means(), "Mean score by AI; n counts blocks.")
    if len(plan.ais) == 1:
        part.say(*stats.sentences(model.means()))
    elif plan.fit(model, AI).table is not None:
        part.say(prose.verdict(plan, "score", AI)[0])
    compare(part, plan, "score", {"score": model}, "score (in points)")
    if (plan.blocks.strict_score < plan.blocks.score).any() and len(plan.ais) > 1:
        part.say("The printed rules score a game that ends on a third misplay as 0. As a check:")
        strict = {"Strike-outs as 0": plan.model("strict_score")}
        caption = "The effect of the AI on score if a strike-out counts as 0, in points."
        family(part, plan, "strict_score", strict, AI, caption)
    if plan.fit(model, AI).table is not None and model.residuals().count() >= _FEWEST_RESIDUALS:
        caption = "The residuals of the model of score, with normal quantile plots."
        part.figure("diagnostics", model.diagnostics, caption, width="page")


def _with_teams(rows: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """With each game's ``team``: its AIs by name, and the number of other players."""
    seats = plan.study.seats
    teams = seats["name"].where(seats.actor == "ai").astype(object).groupby(seats.game).agg(_team)
    return rows.drop(columns="participant").assign(team=rows.game.map(teams))


def _team(ais: "pd.Series[str]") -> str:
    others = [counted(int(ais.isna().sum()), "player")] if ais.hasnans else []
    return " + ".join([*sorted(ais.dropna()), *others])


def order(part: Part, plan: Plan) -> None:
    """The effect of a block's position, and first blocks alone; else the trend over games."""
    plan.check_scores()
    part.say(*plan.contents.unplaced_answers)
    model = plan.model("score")
    if plan.between or not model.repeated:
        _practice(part, plan)
        _later_blocks(part, plan)
        return
    if cause := model.obstacles.get("position"):
        part.say(f"No effect of order can be tested: {cause}.")
        return
    if model.order == BY_POSITION and len(plan.ais) * model.rows.block.max() <= _MOST_CELLS:
        caption = prose.plotted(model, by="the block's position and the AI")
        part.figure(
            "order", partial(figures.score_by, model.described, "block", by_ai=True), caption
        )
    scales = plan.models(plan.asked("block", "scale"))
    outcomes = {"Score": model} | {name: own for name, own in scales.items() if own.repeated}
    caption = "The effect of a block's position, allowing for the AI."
    family(part, plan, "order", outcomes, _ORDER, caption)
    part.say(
        "One AI may change how people play with the next. First blocks are free of such "
        "carry-over, but they compare different people, and so are less precise."
    )
    caption = "The effect of the AI on score in people's first blocks, in points."
    family(part, plan, "first_blocks", {"Score": plan.first_blocks_model}, _FIRST, caption)


def _practice(part: Part, plan: Plan) -> None:
    trend, cause = plan.fit(plan.practice_model, _TREND)
    if trend is None:
        part.say(f"No effect of order can be tested: {cause}.")
        return
    part.say(
        "People's blocks are not compared with each other here, so this is the trend over games.",
        *stats.sentences(trend),
    )
    part.table("practice", trend, "The trend of a person's score over their games, in points.")


def _later_blocks(part: Part, plan: Plan) -> None:
    """Where some people went on to other AIs, the comparison with those games too."""
    if not (plan.between and plan.all_blocks_model.repeated):
        return
    part.say(
        "Some people went on to play with other AIs. They may have chosen to, so a comparison "
        "that includes their later blocks describes those who played on."
    )
    caption = "The effect of the AI on score in first and later blocks together, in points."
    family(part, plan, "all_blocks", {"Score": plan.all_blocks_model}, _ALL, caption)


def behavior(part: Part, plan: Plan) -> None:
    """How each side played, and whether people played differently with different AIs."""
    plan.contents.replayable()
    shares = {"note": "All but misplays per game are shares.", "simulated": plan.study.simulated}
    if not plan.has_people:
        means = _behavior_by(_with_teams(plan.study.behavior, plan), "team")
        caption = "How the teams played: means over n seats in games."
        part.table("behavior_means", means, caption, **shares)
        return
    sides = {"The person": plan.behavior("human")} | (
        {"The AI": plan.behavior("ai")} if plan.has_ai else {}
    )
    tables = {side: _behavior_by(plan.compared(rows), "ai") for side, rows in sides.items()}
    caption = "How each side played, by AI: means over n blocks."
    part.table("behavior_means", tables, caption, by="side", **shares)
    compare(part, plan, "behavior", plan.behavior_models, "how the person played")


def _behavior_by(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    """A row a measure, and a column a group."""
    groups = rows.groupby(by, observed=True)
    means = groups[list(BEHAVIOR)].mean().astype(float).rename(columns=BEHAVIOR)
    names = [f"{wording.answer(name, by, rows)} (n = {n:,})" for name, n in groups.size().items()]
    return means.set_axis(pd.Index(names, name=by)).T.rename_axis("measure")
