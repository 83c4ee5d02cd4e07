"""The part of an analysis that looks inside the games: their endings, risks and hints."""

import pandas as pd

from hanabi_analysis import stats
from hanabi_analysis.errors import counted
from hanabi_analysis.metadata import inherit
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import Plan
from hanabi_analysis.study.move_tables import effects_table

_BATCH = 500  # games; the effects of all moves at once would take much memory
_OF_PLAYS = {"risk": "Risk of a play", "failed": "Plays that failed", "gap": "Convention gap"}


def games(part: Part, plan: Plan) -> None:
    """How much people played, how their games ended, and how their plays and hints turned out."""
    played = plan.blocks.groupby("participant").games_played.sum()
    if played.nunique() == 1:
        part.say(f"Everyone played {counted(played.max(), 'game')}.")
    else:
        span = f"from {played.min():,} to {played.max():,} games"
        part.say(f"People played {span}, with a median of {played.median():g}.")
    plan.contents.replayable()
    rows = plan.games.merge(plan.study.games[["game", "ending", "seats_mixed"]])
    endings = pd.crosstab(rows.ai, rows.ending).rename_axis(columns=None).reset_index()
    caption = "How the games ended, by AI. The numbers count games."
    part.table("endings", inherit(endings, plan.blocks), caption)
    if mixed_up := rows.seats_mixed.sum():
        part.say(f"Left out below, as the seats were mixed up: {counted(mixed_up, 'game')}.")
    rows = rows.loc[~rows.seats_mixed, ["game", "participant", "ai"]]
    _convention_gap(part, plan, rows)
    _hints(part, plan, rows)


def _convention_gap(part: Part, plan: Plan, games: pd.DataFrame) -> None:
    plays = plan.study.plays.query("actor == 'human'")[["game", "risk", "success"]].merge(games)
    if plays.empty:
        return
    plays["failed"] = (~plays.success).astype(float)
    plays["gap"] = plays.risk - plays.failed
    means = {title: _over_people(plays, name, plan) for name, title in _OF_PLAYS.items()}
    caption = f"People's plays, by AI: means over n {plan.unit}s, with 95% intervals."
    part.table("convention_gap", means, caption, by="measure")


def _hints(part: Part, plan: Plan, games: pd.DataFrame) -> None:
    played, batches = plan.contents.games, []
    for start in range(0, len(played), _BATCH):
        effects = effects_table(played[start : start + _BATCH])
        batches.append(effects.loc[effects.action == "hint", ["game", "actor", "acted_on"]])
    hints = pd.concat(batches).merge(games)
    hints["acted_on"] = hints.acted_on.astype(float)
    givers = {"The AI's hints": hints.actor == "ai", "People's hints": hints.actor == "human"}
    means = {
        giver: _over_people(hints[given], "acted_on", plan)
        for giver, given in givers.items()
        if hints.acted_on[given].count()
    }
    caption = (
        "The share of hints after which the receiver played or discarded a card that the hint "
        f"touched, by AI: means over n {plan.unit}s, with 95% intervals."
    )
    part.table("hints", means, caption, by="hints")


def _over_people(moves: pd.DataFrame, measure: str, plan: Plan) -> pd.DataFrame:
    """The mean with each AI, in which each person counts once."""
    each = moves.groupby(["participant", "ai"], observed=True)[measure].mean().reset_index()
    each = each.rename(columns={measure: "shares"})
    return stats.means(inherit(each, plan.blocks), "ai", "shares")
