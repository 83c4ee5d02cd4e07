"""Restoring when each game was played."""

import math
import statistics
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from hanabi_analysis.formats.extract import GameKey
from hanabi_analysis.study.contents import Game


def from_extract(
    games: Sequence[Game], times: Mapping[GameKey, list[float]]
) -> Iterator[tuple[Game, str]]:
    """Set each game's time from ``games.csv``, and yield the games that need a warning.

    That file names the person, not the game, so games are matched on person, AI, deck and score.
    Where several match, each takes the time that lies closest before its own follow-up game's.
    """
    by_key = defaultdict(list)
    follow_ups: dict[str | None, list[float]] = defaultdict(list)
    earliest = {key: min(found) for key, found in times.items() if found}
    for game in games:
        key = GameKey(game.participant or "", game.ai or "", game.record.seed, game.outcome.points)
        by_key[key].append(game)
        follow_ups[game.follows] += [earliest[key]] if key in earliest else []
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


def from_files(games: Sequence[Game], modified: Mapping[str, float]) -> bool:
    """Set each game's time to its file's, unless those are evidently of one copy or checkout.

    A copy writes most files within two seconds of the one before, or out of the order of play.
    """
    if any(game.id not in modified for game in games):
        return False
    gaps = [b - a for a, b in pairwise(sorted(modified[game.id] for game in games))]
    links = [
        modified[g.id] - modified[g.follows] for g in games if g.follows and g.follows in modified
    ]
    if (gaps and statistics.median(gaps) <= 2) or sum(link < 0 for link in links) > len(links) / 4:
        return False
    for game in games:
        game.time = modified[game.id]
    return True
