"""Whether people's games are those of the plan, which gives them their levels of the factors."""

from collections.abc import Iterator, Mapping
from functools import cache

from hanabi_analysis.formats.play_notes import level_digest
from hanabi_analysis.formats.reader import Origin
from hanabi_analysis.game.cards import deck_number, shuffled_deck
from hanabi_analysis.study.contents import Contents, StudyGame
from hanabi_analysis.surveys.answers import PEOPLE, Fault
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.stated_order import PlannedGame, StatedOrder

_OTHER_PLAN = (
    f"{PEOPLE} played by another plan than this one: their games record other decks, AIs or "
    "levels. Put the plan that they played by in its place. If this one is right, delete "
    '"factors" in the files of their games.'
)
_TWICE = (
    f"{PEOPLE} finished a planned deck twice, so two people may have played under one ID. Correct "
    "the name in the other person's files, or list the extra games under `ignore`."
)
_EXTRA = (
    f"{PEOPLE} finished games that are not in this plan. If they are practice, say how many each "
    "person played. Otherwise list them under `ignore`, or add them to the plan."
)


def off_plan(
    study: Contents,
    origins: Mapping[str, Origin],
    stated: Mapping[str, StatedOrder],
    config: StudyConfig,
) -> Iterator[Fault]:
    """A fault for each person whose games, less any practice, disagree with their rows."""
    levels = {pair for order in stated.values() for row in order.games for pair in row.levels}
    digests = {(name, level_digest(level)) for name, level in levels}
    # A factor that was played at a level which the plan no longer has was renamed since.
    played = {pair for origin in origins.values() for pair in origin.factors.items()}
    factors = {name for name, _ in levels} - {name for name, _ in played - digests}
    for person, games in study.played().items():
        order = stated.get(person)
        if order is None or not order.games:
            continue
        rows = {deck: row for row in order.games for deck in _numbers_of(row.deck)}
        finished = [game.deck for game in games if game.score is not None]
        planned = [deck for deck in finished if deck in rows]
        # `play_plan` saves with each game the digests of its row. Games played elsewhere have none.
        recorded = [(g, origins[g.id].factors) for g in games if g.id in origins]
        if any(own and _differs(g, own, rows.get(g.deck), factors) for g, own in recorded):
            yield Fault(person, order.file, order.line, _OTHER_PLAN)
        elif any(planned.count(deck) > order.decks.count(rows[deck].deck) for deck in planned):
            yield Fault(person, order.file, order.line, _TWICE)
        elif len(finished) > len(order.games) or 0 < len(planned) < len(finished):
            setting = None if config.practice else config.at_top('practice = "?"')
            yield Fault(person, order.file, order.line, _EXTRA, setting)


def _differs(
    game: StudyGame, recorded: Mapping[str, str], row: PlannedGame | None, factors: set[str]
) -> bool:
    if row is None or row.ai != game.ai:
        return True
    levels = [(name, level) for name, level in row.levels if name in factors & recorded.keys()]
    return any(recorded[name] != level_digest(level) for name, level in levels)


@cache
def _numbers_of(seed: int | None) -> set[int | None]:
    """Those under which a game on this deck is known: its seed, or that of a game without one."""
    return set() if seed is None else {seed, deck_number(shuffled_deck(seed))}
