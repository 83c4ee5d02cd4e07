"""The order of each person's games, from their times, their IDs, their names or a stated order."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from hanabi_analysis.formats.reader import Findings, Origin
from hanabi_analysis.study.contents import Contents, StudyGame
from hanabi_analysis.surveys.answers import PEOPLE, Fault, Note
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.schema import BY_NAMES, BY_PLAN, UNKNOWN
from hanabi_analysis.surveys.stated_order import StatedOrder
from hanabi_analysis.text import natural, normalized

_DAY_FIRST = re.compile(r"(?<!\d)\d\d?[-._]\d\d?[-._]\d{4}(?!\d)")  # such dates do not sort


class Ordered(NamedTuple):
    """The study with numbered games. Where their order is unknown, each AI's stand together."""

    study: Contents  # its ``unordered`` are those whose blocks are in no known order
    loose_games: set[str]  # the people whose games are in no known order, even if their blocks are
    notes: list[Note]


def ordered(findings: Findings, stated: Mapping[str, StatedOrder], config: StudyConfig) -> Ordered:
    """Number the games of the formats that do not say in which order they were played."""
    study, origins = findings.study, findings.origins
    if not origins:
        return Ordered(study, set(study.unordered), [])
    ids = Counter(origin.stated_id for origin in origins.values())
    # Two laptops each count from 1. Only a site's IDs, which never repeat, give an order.
    are_a_sites = all(count == 1 for name, count in ids.items() if name)
    played: dict[str, list[StudyGame]] = {}
    loose, unordered, notes = set(), set(), list[Note]()
    for person, games in study.played().items():
        games = sorted(games, key=lambda game: natural(game.id))
        in_order = _in_order(games, origins, stated.get(person), config, are_a_sites)
        if in_order is None:
            ais = stated[person].ais if person in stated else []
            in_order = _by_ai(games, ais)
            loose.add(person)
            met = len({game.ai for game in games})
            is_settled = 1 < met <= len(ais) + 1 and len(set(ais)) == len(ais)
            if not is_settled or (config.game_order is None and _contradicts(games, origins, ais)):
                unordered.add(person)
                notes += _unknown_order(person, games, origins, config, person in stated)
            elif met == len(games) and not config.practice:  # which no stated order includes
                loose.remove(person)
        played[person] = in_order
    games = _numbered(study.games, played)
    return Ordered(replace(study, games=games, unordered=tuple(sorted(unordered))), loose, notes)


def _in_order(
    games: list[StudyGame],
    origins: Mapping[str, Origin],
    stated: StatedOrder | None,
    config: StudyConfig,
    are_a_sites: bool,
) -> list[StudyGame] | None:
    """A person's games in the order of play, if anything shows it."""
    if len(games) == 1:
        return games
    if all(game.time is not None for game in games):
        return sorted(games, key=lambda game: game.time or 0)
    if config.game_order == BY_NAMES and are_numbered(games, origins):
        return sorted(games, key=lambda game: natural(origins[game.id].name))
    by_id = _by_id(games, origins)
    if by_id and are_a_sites and config.game_order is None:
        return by_id
    decks = stated.decks if stated else []
    by_plan = sorted((g for g in games if g.deck in decks), key=lambda g: decks.index(g.deck))
    if len({game.deck for game in by_plan}) == len(games):
        return by_plan if config.game_order == BY_PLAN or by_id in (None, by_plan) else None
    return None


def _by_id(games: list[StudyGame], origins: Mapping[str, Origin]) -> list[StudyGame] | None:
    ids = {game.id: origins[game.id].stated_id for game in games}
    if not all(map(str.isdecimal, ids.values())) or len(set(ids.values())) < len(games):
        return None
    return sorted(games, key=lambda game: int(ids[game.id]))


def _contradicts(games: list[StudyGame], origins: Mapping[str, Origin], ais: list[str]) -> bool:
    """Whether the games' own numbers put the AIs in another order than the stated one."""
    met = [ai for ai, _ in groupby(game.ai for game in _by_id(games, origins) or ())]
    return met[: len(ais)] != ais[: len(met)]


def are_numbered(games: Sequence[StudyGame], origins: Mapping[str, Origin]) -> bool:
    """Whether the games' names differ by numbers alone, before any AI's name in them."""
    names = [origins[game.id].name for game in games]
    if len({game.ai for game in games}) > 1:
        ais = (rf"(?<![a-z]){re.escape(normalized(game.ai or '/'))}" for game in games)
        names = [re.split(ai, name)[0] for ai, name in zip(ais, names, strict=True)]
    if len(set(names)) < len(names) or any(map(_DAY_FIRST.search, names)):
        return False
    return len({re.sub(r"\d+", "0", name) for name in names}) == 1


def _by_ai(games: list[StudyGame], first: Sequence[str]) -> list[StudyGame]:
    """The games with each AI together, starting with these AIs."""
    ais = [*first, *(game.ai for game in games)]
    return sorted(games, key=lambda game: ais.index(game.ai))


def _unknown_order(
    person: str,
    games: list[StudyGame],
    origins: Mapping[str, Origin],
    config: StudyConfig,
    is_stated: bool,
) -> list[Fault]:
    if config.game_order == UNKNOWN:
        return []
    cause = f"Nothing shows in which order {PEOPLE} played their games."
    if is_stated and _by_id(games, origins):
        cause = f"The numbers of the games of {PEOPLE} do not follow the plan or the stated order."
        advice = (
            'They may come from several computers. If the plan is right, write "plan"; if the '
            'numbers in the file names are, write "names".'
        )
        value = "?"
    elif are_numbered(games, origins):
        advice, value = "If the numbers in the files' names give that order, say so.", BY_NAMES
    else:
        advice = (
            'Number the files in the order of play, and write "names". Or name the question that '
            'says which AI came first, as order = "first". If nobody knows, write "unknown".'
        )
        value = "?"
    setting = config.at_top(f'game_order = "{value}"')
    return [Fault(person, config.file, None, f"{cause} {advice}", setting)]


def _numbered(games: Iterable[StudyGame], played: Mapping[str, list[StudyGame]]) -> list[StudyGame]:
    """The games, in which each person's stand in the order that they were ``played``.

    A game that one person played has its number among theirs. One of several people has none.
    """
    listed = sorted(games, key=lambda game: natural(game.id))
    slots = {game.id: slot for slot, game in enumerate(listed)}
    numbered = {game.id: game for game in listed}
    for own in played.values():
        latest = None
        for number, game in enumerate(own, 1):
            if game.participant:
                numbered[game.id] = replace(game, number=number, follows=latest)
                latest = game.id
        slots |= zip((game.id for game in own), sorted(slots[game.id] for game in own), strict=True)
    return sorted(numbered.values(), key=lambda game: slots[game.id])
