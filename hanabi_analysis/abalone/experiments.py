"""Many games or searches, as data frames."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import permutations
from numbers import Integral
from random import Random
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.abalone.board import Board
from hanabi_analysis.abalone.complexity import check_columns, move_table
from hanabi_analysis.abalone.game import Game
from hanabi_analysis.abalone.players import Player, as_player, play
from hanabi_analysis.abalone.searches import search
from hanabi_analysis.abalone.settings import DEFAULT_MAX_PLIES, MAX_DEPTH
from hanabi_analysis.errors import ArgumentError, check_choice, check_count
from hanabi_analysis.metadata import Method, attach_method, keeps_mark, mark

_BLACKS_SCORE = {"black": 1.0, None: 0.5, "white": 0.0}
_METHOD = (
    "The score is the share of the points, with a draw as half. "
    "Its interval takes the opening as the unit."
)


def self_play(
    player: Player | str,
    board: Board,
    games: int,
    *,
    random_plies: int = 4,
    max_plies: int | None = DEFAULT_MAX_PLIES,
    seed: int = 0,
    workers: int | None = None,
) -> pd.DataFrame:
    """Simulate games of a player against itself. The arguments are those of `play`.

    Returns a row a move: ``game`` and ``ply`` (both from 1), ``move``, the number of
    ``legal_moves`` that it was chosen from, and the game's ``ending``. A game that ends at the
    ``ply_limit`` understates how long games are: random ones need a far higher limit, or None.

    ``workers`` is the number of processes, with -1 for one a core. It changes no result, unless a
    player goes by the clock or remembers earlier games.

    >>> self_play("random", Board.layout(), games=1, max_plies=2)
       game  ply  move  legal_moves     ending
    0     1    1  c3c2           44  ply_limit
    1     1    2  i6h6           44  ply_limit
    """
    player = as_player(player)
    matches = [(player, player, game_seed) for game_seed in _seeds("games", games, seed)]
    return move_table(_play_all(matches, board, random_plies, max_plies, workers))


def tournament(
    players: Mapping[str, Player | str],
    board: Board,
    openings: int,
    *,
    random_plies: int = 4,
    max_plies: int | None = DEFAULT_MAX_PLIES,
    seed: int = 0,
    workers: int | None = None,
) -> pd.DataFrame:
    """Simulate two games, with colours swapped, for each pair of named players and each opening.

    An opening is ``random_plies`` random moves from ``board``. Returns a row a game: ``opening``
    (from 1), the names of ``black`` and ``white``, Black's ``score`` (1, 0.5 or 0), ``ending``,
    ``plies``, and the ``seed`` with which `play` gives that game again. ``workers`` is as in
    `self_play`.

    >>> players = {"a": "random", "b": "random"}
    >>> tournament(players, Board.layout(), openings=1, max_plies=9).drop(columns="seed")
       opening black white  score     ending  plies
    0        1     a     b    0.5  ply_limit      9
    1        1     b     a    0.5  ply_limit      9
    """
    if not isinstance(players, Mapping) or len(players) < 2:
        raise ArgumentError("players must be a dict of two or more names, each with its player")
    entrants = {name: as_player(player) for name, player in players.items()}
    schedule = [
        (opening, black, white, game_seed)
        for opening, game_seed in enumerate(_seeds("openings", openings, seed), 1)
        for black, white in permutations(entrants, 2)
    ]
    matches = [(entrants[black], entrants[white], seed) for _, black, white, seed in schedule]
    played = _play_all(matches, board, random_plies, max_plies, workers)
    rows = [
        {
            "opening": opening,
            "black": black,
            "white": white,
            "score": _BLACKS_SCORE[game.winner],
            "ending": game.ending,
            "plies": len(game.moves),
            "seed": game_seed,
        }
        for (opening, black, white, game_seed), game in zip(schedule, played, strict=True)
    ]
    return mark(pd.DataFrame(rows))


@keeps_mark
def standings(games: pd.DataFrame, against: str | None = None) -> pd.DataFrame:
    """Each player's results in a `tournament`, best first; or only those ``against`` one player.

    Returns ``player``, ``games``, ``wins``, ``draws``, ``losses``, and ``score``: the share of
    the points, a draw counting half, with a 95% interval from ``lower`` to ``upper``. Games from
    one opening are not independent, so the interval is Student's on the openings' mean scores,
    cut off at 0 and 1. It is NaN where those do not vary. It needs random openings.

    >>> games = pd.DataFrame({"opening": [1, 2], "black": "a", "white": "b", "score": [1, 0.5]})
    >>> standings(games)
      player  games  wins  draws  losses  score  lower  upper
    0      a      2     1      1       0   0.75    0.0    1.0
    1      b      2     0      1       1   0.25    0.0    1.0
    """
    check_columns(games, "opening", "black", "white", "score")
    as_black = games.assign(player=games.black, opponent=games.white)
    as_white = games.assign(player=games.white, opponent=games.black, score=1 - games.score)
    results = pd.concat([as_black, as_white], ignore_index=True)
    if against is not None:
        check_choice("against", against, tuple(results.player.unique()))
        results = results[results.opponent == against]
    rows = []
    for player, played in results.groupby("player", sort=False):
        means = played.groupby("opening").score.mean()
        score, varies = means.mean(), np.ptp(means.to_numpy()) > 1e-12
        margin = stats.t.isf(0.025, len(means) - 1) * stats.sem(means) if varies else np.nan
        rows.append(
            {
                "player": player,
                "games": len(played),
                "wins": int(played.score.eq(1).sum()),
                "draws": int(played.score.eq(0.5).sum()),
                "losses": int(played.score.eq(0).sum()),
                "score": score,
                "lower": np.clip(score - margin, 0, 1),
                "upper": np.clip(score + margin, 0, 1),
            }
        )
    table = pd.DataFrame(rows)
    attach_method(table, Method("standings", [_METHOD], estimate="score"))
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def search_effort(
    boards: Iterable[Board], depths: Mapping[str, int], **options: Any
) -> pd.DataFrame:
    """The nodes that exact searches need, at each depth up to ``depths[algorithm]``.

    ``options`` go to `search`. Returns ``algorithm``, ``depth``, the mean ``nodes`` over the
    boards, and the effective ``branching`` factor ``nodes ** (1 / depth)``.

    >>> search_effort([Board.layout()], {"minimax": 2}).round(1)
      algorithm  depth   nodes  branching
    0   minimax      1    44.0       44.0
    1   minimax      2  1980.0       44.5
    """
    boards = [boards] if isinstance(boards, Board) else list(boards)
    if not boards or not isinstance(depths, Mapping):
        raise ArgumentError("give one board or more, and a dict of depths such as {'pvs': 5}")
    rows = []
    for algorithm, deepest in depths.items():
        for depth in range(1, check_count("depth", deepest, 1, MAX_DEPTH) + 1):
            nodes = np.mean([search(b, algorithm, depth=depth, **options).nodes for b in boards])
            effort = {"nodes": nodes, "branching": nodes ** (1 / depth)}
            rows.append({"algorithm": algorithm, "depth": depth, **effort})
    return pd.DataFrame(rows, columns=["algorithm", "depth", "nodes", "branching"])


def _play_all(
    matches: list[tuple[Player, Player, int]],
    board: Board,
    random_plies: int,
    max_plies: int | None,
    workers: int | None,
) -> Iterator[Game]:
    """Play each match of Black, White and a seed, and yield the games in that order."""
    if workers is not None and not (isinstance(workers, Integral) and workers):
        raise ArgumentError(f"workers must be a number of processes, or -1, not {workers!r}")
    limits = {"random_plies": random_plies, "max_plies": max_plies}
    jobs = (
        joblib.delayed(play)(black, white, board, seed=seed, **limits)
        for black, white, seed in matches
    )
    yield from joblib.Parallel(workers, return_as="generator")(jobs)


def _seeds(name: str, count: int, seed: int) -> list[int]:
    """A seed for each game, so that runs with neighbouring seeds share none."""
    rng = Random(check_count("seed", seed, 0))
    return [rng.getrandbits(48) for _ in range(check_count(name, count))]
