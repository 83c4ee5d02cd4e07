"""How the ratings after each game change over the games of a block."""

from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from hanabi_analysis import figures, wording
from hanabi_analysis.metadata import inherit, with_wording, wording_of
from hanabi_analysis.own_study.design import BLOCK, DesignModel, Test
from hanabi_analysis.own_study.effects import family, is_worth_a_plot
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import Plan
from hanabi_analysis.stats.formula import scores
from hanabi_analysis.stats.results import attached_method
from hanabi_analysis.study.tables import PLACE

_NTH = "moderator_0"  # a game's number within its block, which is crossed as a moderator is
_EACH, _DIFFERENCE = Test("per_game", of_design=False), Test("slope", (_NTH,), of_design=False)
_MOST_FIGURES, _MOST_PANELS = 4, 4


class Change(DesignModel):
    """A model of single games, with a straight line over the games of a block."""

    def per_game(self) -> pd.DataFrame:
        """The slope with each AI; with only one, at each level of a factor."""
        self._check()
        slopes = f"{self.crossed[0]}:{_NTH}" if self.crossed else _NTH
        without = replace(self, stated={n: c for n, c in self.stated.items() if n != _NTH})
        table = without._fit(slopes)
        table = table[table.term.str.endswith(_NTH)].reset_index(drop=True)
        # As contrasts of one step, each is named for where it holds.
        terms = attached_method(table).terms
        places = [{c: level for c, _, level in terms[term] if level} for term in table.term]
        names = [f"each further game {wording.where(place, table)}".strip() for place in places]
        return table.assign(term=names).rename(columns={"term": "contrast"})


def changes(part: Part, plan: Plan) -> None:
    """Each rating's slope over a block's games, and whether it differs between the AIs."""
    ratings = plan.standalone("game", "scale", "number", "choice")
    if not ratings or len(plan.games) == len(plan.units):
        part.say_absent("This study has no ratings of several games in a block.")
        return
    models = {name: _model(plan, name) for name in ratings}
    for name in [name for name in ratings if is_worth_a_plot(models[name])][:_MOST_FIGURES]:
        caption = f"{plan.title(name)} after each game. Markers are means, with 95% intervals."
        part.figure(f"change {name}", partial(_panels, models[name]), caption, "page")
    caption = "The change in each rating from one game of a block to the next."
    family(part, plan, "changes", models, _EACH, caption)
    if len(plan.ais) > 1 or plan.factors:
        caption = "How that change differs between the conditions."
        family(part, plan, "changes_differ", models, _DIFFERENCE, caption)


def _model(plan: Plan, name: str) -> DesignModel:
    """That of the blocks' means, on the games of the blocks that it uses. Answers are codes."""
    of_blocks = plan.model(name)
    games = plan.answers_to(name)
    answers = pd.DataFrame(
        {
            "participant": games.participant.map(plan.teams),
            "block": games.block,
            _NTH: games[PLACE],
            of_blocks.outcome: scores(games, name),
        }
    )
    answers = answers.groupby([*BLOCK, _NTH], as_index=False).mean()  # of a team's members
    rows = of_blocks.used.drop(columns=of_blocks.outcome).merge(answers)
    words = wording_of(of_blocks.rows)
    words[_NTH] = {"title": "Game in the block", "labels": {}, "measured": True}
    words[of_blocks.outcome] = words[of_blocks.outcome] | {"labels": {}}
    return Change(
        with_wording(inherit(rows, of_blocks.rows), words),
        of_blocks.outcome,
        of_blocks.title,
        of_blocks.group,
        {**of_blocks.stated, _NTH: "game_in_block"},
        repeated=True,
        order=of_blocks.order,
        obstacles=of_blocks.obstacles,
        refusal=of_blocks.refusal,
        with_position=of_blocks.with_position,
    )


def _panels(model: DesignModel) -> Figure:
    """A panel for each AI; with only one, for each level of a factor.

    Where someone has several blocks in a panel, their line is the mean of those.
    """
    by = model.crossed[0] if model.crossed else "ai"
    means = model.rows.groupby(["participant", by, _NTH], observed=True)[model.outcome].mean()
    places = range(1, model.rows[_NTH].max() + 1)  # a game that is missing keeps its place
    by_place = means.unstack(_NTH).reindex(columns=pd.Index(places, name="game_number"))
    games = by_place.melt(value_name=model.outcome, ignore_index=False).reset_index()
    games = with_wording(inherit(games, model.rows), wording_of(model.rows))
    if by != "ai":
        title = wording.title(by, games)
        games["ai"] = games[by].map(lambda level: f"{title}: {wording.answer(level, by, games)}")
    conditions = games.ai.drop_duplicates().sort_values()[:_MOST_PANELS]
    figure, axes = figures.panels(1, len(conditions))
    for condition, ax in zip(conditions, axes, strict=True):
        figures.trajectories(games, condition, ax, outcome=model.outcome)
        ax.set_xlabel("Game in the block")
    return figure
