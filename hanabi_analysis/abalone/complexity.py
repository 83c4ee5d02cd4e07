"""The branching factor, length and tree size of the game, estimated from games."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.abalone.game import CUT_OFF, GIVEN_UP, Game, checked_games
from hanabi_analysis.errors import ArgumentError, counted, warn
from hanabi_analysis.files import bundled
from hanabi_analysis.metadata import Method, attach_method, inherit, mark

_COLUMNS = ("game", "ply", "move", "legal_moves", "ending")
_METHOD = (
    "Branching is the mean number of legal moves over all turns. Length and tree size are of the "
    "games that were played out. Intervals are from a jackknife over games."
)


def move_table(games: Iterable[Game] | Game, tags: Iterable[str] | str = ()) -> pd.DataFrame:
    """A row for each move of some games, with the columns of `self_play`.

    Each of the ``tags`` becomes a column too, with ``"?"`` for a game that lacks it. A game
    without moves has no row, and a `HanabiAnalysisWarning` says how many there are.

    >>> game = Game(ha.abalone.Board.layout(), "a1b2 i5h5", tags={"Black": "Ann"})
    >>> move_table([game], tags=["Black"])
       game  ply  move  legal_moves      ending Black
    0     1    1  a1b2           44  unfinished   Ann
    1     1    2  i5h5           44  unfinished   Ann
    """
    tags = [tags] if isinstance(tags, str) else tags
    tags = [tag for tag in dict.fromkeys(tags) if tag not in _COLUMNS]
    rows: list[tuple[Any, ...]] = []
    known_tags: set[str] = set()
    without_moves, simulated = 0, False
    for number, game in enumerate(checked_games(games), 1):
        about_game = [game.ending, *(game.tags.get(tag, "?") for tag in tags)]
        for ply, turn in enumerate(zip(game.moves, game._legal_moves, strict=True), 1):
            rows.append((number, ply, *turn, *about_game))
        known_tags.update(game.tags)
        simulated = simulated or game.simulated
        if not game.moves:
            without_moves += 1
    for tag in tags:
        if tag not in known_tags:
            known = ", ".join(sorted(known_tags)) or "none"
            raise ArgumentError(f"no game has the tag {tag!r}; their tags are: {known}")
    if without_moves:
        warn(f"left out {counted(without_moves, 'game')} without moves")
    return mark(pd.DataFrame(rows, columns=[*_COLUMNS, *tags]), simulated)


def tree_size(moves: pd.DataFrame | Iterable[Game] | Game, by: str | None = None) -> pd.DataFrame:
    """A game's branching factor, length and tree size, estimated from games.

    ``moves`` is a list of games, as `read_games` gives them. Or it has a row for each move, with
    its ``game``, the number of ``legal_moves`` that it was chosen from, and perhaps the game's
    ``ending``, as `self_play` gives them. Returns one row, or one for each value of the column or
    tag ``by``:

    - ``games``, of which some were ``played_out``, some ``given_up`` or drawn by agreement, and
      some ``cut_off``, as `Game.ending` tells. Without ``ending`` all count as played out;
    - ``branching`` and ``branching_sd``, over the moves of all games;
    - ``plies`` and ``plies_sd``, over the games that were played out, and ``plies_all``, the mean
      over all games as far as they went;
    - ``log10_tree``, of ``branching ** plies``;
    - ``log10_product``, the mean log10 of the product of a played-out game's ``legal_moves``;
    - 95% intervals: ``lower`` and ``upper`` for ``log10_tree``, ``branching_lower`` and
      ``branching_upper``, ``plies_lower`` and ``plies_upper``. They come from a jackknife that
      takes the games as independent. They stop at 0, and are NaN for a single game.

    A limit of plies cuts off the longest games, so the rest understate the length and the tree by
    an unknown amount. Those two are then NaN, and a `HanabiAnalysisWarning` says why.

    >>> moves = pd.DataFrame({"game": [1, 1, 2, 2], "legal_moves": [10, 10, 5, 15]})
    >>> tree_size(moves)[["games", "branching", "plies", "log10_tree"]]
       games  branching  plies  log10_tree
    0      2       10.0    2.0         2.0
    """
    if not isinstance(moves, pd.DataFrame):
        moves = move_table(moves, [] if by is None else [by])
        if moves.empty:
            raise ArgumentError("there is no game with a move to measure")
    keys = ["game"] if by is None else ["game", by]
    check_columns(moves, *keys, "legal_moves")
    if "ply" in moves and moves.duplicated([*keys, "ply"]).any():
        raise ArgumentError(
            "some games share a number, as after joining two runs of self_play; "
            "number them anew, or give by= a column that tells the runs apart"
        )
    legal = pd.to_numeric(moves["legal_moves"], errors="coerce").astype(float)
    if not (legal >= 1).all() or moves[keys].isna().to_numpy().any():
        raise ArgumentError(f"every move needs its {', '.join(keys)}, and 1 or more legal_moves")
    turns = moves.assign(legal_moves=legal, ending=moves.get("ending", "win"))
    if by is None:
        rows = [_summary(turns, "")]
    else:
        groups = turns.groupby(by, sort=False, observed=True)
        rows = [{by: value, **_summary(group, f"{by} {value}: ")} for value, group in groups]
    sizes = pd.DataFrame(rows)
    attach_method(sizes, Method("tree_size", [_METHOD], estimate="log10_tree"))
    return inherit(sizes, moves)


def quoted_complexity() -> pd.DataFrame:
    """The figures for four games that Abalone-AI quotes (Rexhepaj, 2018).

    Returns ``game``, ``cells``, ``log10_states``, ``log10_tree``, ``branching`` and ``plies``.
    Beside them, ``log10_counted`` is a later count of the states, with what was ``counted`` and its
    ``source``. Abalone has none there, since `state_count` gives it.

    >>> quoted_complexity().set_index("game").plies.to_dict()
    {'Checkers': 70, 'Chess': 80, 'Abalone': 87, 'Go': 150}
    """
    return pd.read_csv(bundled("data") / "abalone_quoted.csv")


def check_columns(frame: pd.DataFrame, *names: str) -> None:
    """Raise an `ArgumentError` unless ``frame`` has rows, and these columns."""
    if not isinstance(frame, pd.DataFrame) or frame.empty or not set(names) <= set(frame):
        raise ArgumentError(f"expected a data frame with rows, and the columns {', '.join(names)}")


def _summary(moves: pd.DataFrame, label: str) -> dict[str, Any]:
    legal = moves["legal_moves"]
    by_game = moves.assign(log10=np.log10(legal)).groupby("game", observed=True)
    games = by_game.agg(
        plies=("legal_moves", "size"),
        options=("legal_moves", "sum"),
        log10_product=("log10", "sum"),
        ending=("ending", "last"),
    )
    given_up, cut_off = games.ending.isin(GIVEN_UP), games.ending.isin(CUT_OFF)
    played_out = ~(given_up | cut_off)
    complete = games[played_out]
    # Each estimate is a function of these totals, so leaving a game out is a subtraction.
    parts = games[["plies", "options"]].assign(
        whole_games=played_out.astype(int), whole_plies=games.plies.where(played_out, 0)
    )
    branching, branching_margin = _jackknife(_branching, parts, len(games))
    plies, plies_margin = _jackknife(_length, parts, len(complete))
    tree, tree_margin = _jackknife(_log10_tree, parts, len(complete))
    if at_limit := int(games.ending.eq("ply_limit").sum()):
        complete = complete[:0]  # the limit took the longest games, so the rest are too short
        plies = plies_margin = tree = tree_margin = np.nan
        warn(
            f"{label}max_plies cut off {at_limit:,} of {counted(len(games), 'game')}, so the "
            "length and the tree size are unknown; play them with a higher limit"
        )
    return {
        "games": len(games),
        "branching": branching,
        "branching_sd": legal.std(),
        "plies": plies,
        "plies_sd": complete.plies.std(),
        "log10_tree": tree,
        "lower": np.maximum(tree - tree_margin, 0),
        "upper": tree + tree_margin,
        "log10_product": complete.log10_product.mean(),
        "played_out": int(played_out.sum()),
        "given_up": int(given_up.sum()),
        "cut_off": int(cut_off.sum()),
        "plies_all": games.plies.mean(),
        "branching_lower": np.maximum(branching - branching_margin, 0),
        "branching_upper": branching + branching_margin,
        "plies_lower": np.maximum(plies - plies_margin, 0),
        "plies_upper": plies + plies_margin,
    }


def _branching(totals: Any) -> Any:
    return totals["options"] / totals["plies"]


def _length(totals: Any) -> Any:
    return totals["whole_plies"] / totals["whole_games"]


def _log10_tree(totals: Any) -> Any:
    return _length(totals) * np.log10(_branching(totals))


def _jackknife(estimate: Callable[[Any], Any], parts: pd.DataFrame, n: int) -> tuple[float, float]:
    """An estimate from the totals of the games' ``parts``, and its 95% margin on ``n`` games."""
    totals = parts.sum()
    if n < 2:
        return estimate(totals) if n else np.nan, np.nan
    without_each = estimate(totals - parts)
    error = np.sqrt((len(parts) - 1) * np.var(without_each))
    return estimate(totals), stats.t.isf(0.025, n - 1) * error
