"""The person, order and time of the server's games, each of which names the one before it."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hanabi_analysis.formats.extract import GameKey
from hanabi_analysis.study.contents import StudyGame


class ChainStart(NamedTuple):
    """The first game of a chain, which names the person, and how many games back it lies."""

    person: str | None  # None if the chain loops, or breaks off
    depth: int


def starts(follows: Mapping[str, str | None]) -> dict[str, ChainStart]:
    """Follow each game's chain to its end. An ID that has no log ends a chain too."""
    known: dict[str, ChainStart] = {}
    for start in follows:
        chain: dict[str, None] = {}
        game = start
        while game not in known and game not in chain:
            earlier = follows.get(game)
            if earlier is None:
                known[game] = ChainStart(game, 0)
            else:
                chain[game] = None
                game = earlier
        person, depth = known.get(game, ChainStart(None, 0))
        for steps, link in enumerate(reversed(chain), 1):
            known[link] = ChainStart(person, depth + steps)
    return known


def number_games(games: Iterable[StudyGame], chains: Mapping[str, ChainStart]) -> list[str]:
    """Number each person's games: by time if all have one, else along the chain.

    Without times, the games after a branch in the chain have no number. Returns their people.
    """
    by_person = defaultdict(list)
    for game in games:
        if game.participant is not None:
            by_person[game.participant].append(game)
    unordered = []
    for person, played in by_person.items():
        played.sort(key=lambda game: (chains[game.id].depth, game.id))
        if all(game.time is not None for game in played):
            played.sort(key=lambda game: (game.id != game.participant, game.time))
        else:
            at_depth = Counter(chains[game.id].depth for game in played)
            if branches := [depth for depth, count in at_depth.items() if count > 1]:
                unordered.append(person)
                played = [game for game in played if chains[game.id].depth < min(branches)]
        number = 0
        for game in played:
            # A game with n games before it in its chain is at least number n + 1, loaded or not.
            number = game.number = max(number, chains[game.id].depth) + 1
    return unordered


def date_games(
    games: Sequence[StudyGame], times: Mapping[GameKey, list[float]]
) -> Iterator[tuple[StudyGame, str]]:
    """Set each game's time from ``games.csv``, and yield the games that need a warning.

    That file names the person, not the game, so games are matched on person, AI, deck and score.
    Where several match, each takes the time that lies closest before its own follow-up game's.
    """
    by_key = defaultdict(list)
    follow_ups: dict[str | None, list[float]] = defaultdict(list)
    earliest = {key: min(stamps) for key, stamps in times.items() if stamps}
    for game in games:
        score = game.outcome.points if game.score is None else game.score
        key = GameKey(game.participant or "", game.ai or "", game.record.seed, score)
        by_key[key].append(game)
        if key in earliest:
            follow_ups[game.follows].append(earliest[key])
    for key, twins in by_key.items():
        free = sorted(times.get(key, []))
        if not free:
            yield from ((game, "games.csv has no row for this game; no time") for game in twins)
        elif len(twins) == len(free) == 1:
            twins[0].time = free[0]
        else:
            next_time = {game.id: min(follow_ups[game.id], default=math.inf) for game in twins}
            undated = len(twins)
            for game in sorted(twins, key=lambda game: next_time[game.id]):
                earlier = bisect_right(free, next_time[game.id])
                by_elimination = len(free) == undated == 1
                message = "games.csv does not tell this game from another; "
                if earlier and (next_time[game.id] < math.inf or by_elimination):
                    game.time = free.pop(earlier - 1)
                    undated -= 1
                    yield game, message + "its time comes from the order of the person's games"
                else:
                    yield game, message + "no time"
