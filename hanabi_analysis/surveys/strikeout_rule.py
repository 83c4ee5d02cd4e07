"""The one rule by which a study scores a third strike: its games' own, or that of study.toml."""

from collections import Counter
from dataclasses import replace

from hanabi_analysis.errors import counted
from hanabi_analysis.game.rules import KEEP, ZERO
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.study.unsettled import Unsettled
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.text import WARNING, Problem


def with_one_rule(study: Contents, config: StudyConfig) -> Contents:
    """The study with the stated rule in every game, or with an error if no rule fits them all."""
    if error := _error(study, config):
        problems = [*study.problems, error.problem]
        return replace(study, problems=problems, errors=(*study.errors, error))
    if config.strikeout is None:
        return study
    problems = list(study.problems)
    if others := sum(game.strikeout not in (None, config.strikeout) for game in study.games):
        message = f"strikeout also scores {counted(others, 'game')} played under the other rule"
        problems.append(Problem(config.file, config.line_of("strikeout"), WARNING, message))
    games = [replace(game, strikeout=config.strikeout) for game in study.games]
    return replace(study, games=games, problems=problems)


def _error(study: Contents, config: StudyConfig) -> Unsettled | None:
    stated = config.strikeout
    if stated is None:
        games = Counter(game.strikeout or KEEP for game in study.games)
        if len(games) < 2:
            return None
        cause = (
            f"A third strike scores 0 in {counted(games[ZERO], 'game')}, and keeps the points in "
            f'{games[KEEP]:,}. Say how all are to be scored: "zero" or "keep".'
        )
        return Unsettled(config.file, None, cause, config.at_top('strikeout = "?"'))
    recorded = {game.strikeout for game in study.games if game.strikeout}
    if recorded and stated not in recorded:
        [rule] = recorded
        cause = f'strikeout is "{stated}", but the games were played under the rule "{rule}".'
        return config.unsettled(cause, "strikeout", setting=config.at_top(f'strikeout = "{rule}"'))
    if stated == ZERO and study.strikeout is None:
        cause = "These files do not say which games ended on a third strike. Remove `strikeout`."
        return config.unsettled(cause, "strikeout")
    return None
