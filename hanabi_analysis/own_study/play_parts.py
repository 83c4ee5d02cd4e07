"""The parts of an analysis on the leading outcomes, the scores, and ways of playing."""

from functools import partial

import pandas as pd

from hanabi_analysis import stats, wording
from hanabi_analysis.errors import counted
from hanabi_analysis.own_study import effects
from hanabi_analysis.own_study.design import AI, BY_POSITION, Test
from hanabi_analysis.own_study.effects import compare, family, main_effects
from hanabi_analysis.own_study.finding import verdict
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import BEHAVIOR, Plan

_FEWEST_RESIDUALS = 20  # that show anything in a plot
_MOST_CELLS = 9  # of AIs by positions, to draw
_ORDER = Test("order_effect", of_design=False)


def primary(part: Part, plan: Plan) -> None:
    """The tests of the leading outcomes."""
    models = plan.models(plan.leading)
    if not plan.primary:
        part.say("No primary outcome was named, so score and each scale come first.")
    part.say(*plan.contents.unplaced_answers)
    which = "the primary outcomes" if plan.primary else "the leading outcomes"
    compare(part, plan, "primary", models, which)
    for column in plan.leading:
        effects.plot_moderators(part, plan, column)


def score(part: Part, plan: Plan) -> None:
    """The scores, and the effect of the AI on them."""
    plan.check_scores()
    if not plan.has_people:
        means = stats.means(_with_teams(plan.study.games, plan), "team")
        part.say("With no known participants the games are only described, as if independent.")
        part.table("score_means", means, "Mean score by team; n counts games.")
        return
    model = plan.model("score")
    effects.plot_cells(part, plan, "score")
    part.table("score_means", model.means(), "Mean score by AI; n counts blocks.")
    if len(plan.ais) == 1:
        part.say(*stats.sentences(model.means()))
    elif plan.fit(model, AI).table is not None:
        part.say(*verdict(plan, model))
    compare(part, plan, "score", {"score": model}, "score (in points)")
    if (plan.blocks.strict_score < plan.blocks.score).any() and len(plan.ais) > 1:
        part.say("The printed rules score a game that ends on a third misplay as 0. As a check:")
        strict = {"Strike-outs as 0": plan.model("strict_score")}
        caption = "The effect of the AI on score if a strike-out counts as 0, in points."
        family(part, plan, "strict_score", strict, AI, caption)
    is_tested = any(plan.fit(model, Test("pairs", (n,))).table is not None for n in model.crossed)
    if is_tested and model.count_residuals() >= _FEWEST_RESIDUALS:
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
    if (plan.between and not plan.within_factors) or not model.repeated:
        _practice(part, plan)
        _later_blocks(part, plan)
        return
    if cause := model.obstacles.get("position"):
        part.say(f"No effect of order can be tested: {cause}.")
        return
    scales = plan.models(plan.asked("block", "scale"))
    outcomes = {"Score": model} | {name: each for name, each in scales.items() if each.repeated}
    caption = "The effect of a block's position, allowing for its condition."
    family(part, plan, "order", outcomes, _ORDER, caption)
    is_small = model.order == BY_POSITION and len(plan.ais) * model.rows.block.max() <= _MOST_CELLS
    if is_small and effects.passes(plan.tested(outcomes.values(), _ORDER).get(model)):
        by = "the block's position and the AI" if len(plan.ais) > 1 else "the block's position"
        part.figure("order", partial(model.plot, by="block"), effects.plotted(model, by))
    part.say(
        "One block may change how people play in the next. First blocks are free of such "
        "carry-over, but they compare different people, and so are less precise."
    )
    for name in model.within[:1]:
        caption = f"The effect of {model.name(name)} on score in people's first blocks, in points."
        test = Test("pairs", (name,), of_design=False)
        family(part, plan, "first_blocks", {"Score": plan.first_blocks_model}, test, caption)


def _practice(part: Part, plan: Plan) -> None:
    trend, cause = plan.fit(plan.practice_model, _ORDER)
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
    test = AI._replace(of_design=False)
    family(part, plan, "all_blocks", {"Score": plan.all_blocks_model}, test, caption)


def behavior(part: Part, plan: Plan) -> None:
    """How each side played, and whether people played differently with different AIs."""
    plan.contents.replayable()
    shares = {"note": "All but misplays per game are shares.", "simulated": plan.study.simulated}
    if not plan.has_people:
        means = _behavior_by(_with_teams(plan.study.behavior, plan), "team")
        caption = "How the teams played: means over n seats in games."
        part.table("behavior_means", means, caption, **shares)
        return
    sides = {"The person": plan.behavior("human")}
    if plan.has_ai:
        sides["The AI"] = plan.behavior("ai")
    tables = {side: _behavior_by(plan.compared(rows), "ai") for side, rows in sides.items()}
    caption = "How each side played, by AI: means over n blocks."
    part.table("behavior_means", tables, caption, by="side", **shares)
    main_effects(part, plan, "behavior", plan.behavior_models, "how the person played")


def _behavior_by(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    """A row a measure, and a column a group."""
    groups = rows.groupby(by, observed=True)
    means = groups[list(BEHAVIOR)].mean().astype(float).rename(columns=BEHAVIOR)
    names = [f"{wording.answer(name, by, rows)} (n = {n:,})" for name, n in groups.size().items()]
    return means.set_axis(pd.Index(names, name=by)).T.rename_axis("measure")
