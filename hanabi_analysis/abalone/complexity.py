"""The size of a game: its states, and its tree."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis._files import bundled
from hanabi_analysis._simulated import keeps_mark
from hanabi_analysis.abalone.board import Board, checked
from hanabi_analysis.abalone.geometry import Hex, symmetries
from hanabi_analysis.errors import ArgumentError


def state_count(board: Board, *, up_to_symmetry: bool = False) -> int:
    """The exact number of ways to place the marbles of a game from ``board`` that is not over.

    Each side has more than ``lose_at`` marbles, and at most as many as on ``board``. The side to
    move is not counted, and a placement counts whether or not play can reach it. With
    ``up_to_symmetry``, those that differ by a rotation or a reflection count once (Burnside's
    lemma).

    >>> lone = Board("a1", "e5", radius=3, lose_at=0)
    >>> state_count(lone), state_count(lone, up_to_symmetry=True)
    (342, 35)
    """
    group = symmetries(checked(board).radius)[: None if up_to_symmetry else 1]
    black, white, fewest = len(board.black), len(board.white), board.lose_at + 1
    unchanged = (_fixed_placements(image, black, white)[fewest:, fewest:] for image in group)
    return int(sum(counts.sum() for counts in unchanged)) // len(group)


def _fixed_placements(image: dict[Hex, Hex], black: int, white: int) -> np.ndarray:
    """At [b, w], the placements of b and w marbles in which each cycle of cells is uniform."""
    ways = np.zeros((black + 1, white + 1), object)  # Python's integers do not overflow
    ways[0, 0] = 1
    for length in _cycle_lengths(image):
        left_empty = ways.copy()
        ways[length:, :] += left_empty[:-length, :]
        ways[:, length:] += left_empty[:, :-length]
    return ways


def _cycle_lengths(image: dict[Hex, Hex]) -> Iterator[int]:
    left = dict(image)
    for cell in image:
        length = 0
        while cell in left:
            cell, length = left.pop(cell), length + 1
        if length:
            yield length


@keeps_mark
def tree_size(moves: pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    """A game's branching factor, length and tree size, estimated from whole games.

    ``moves`` has a row for each move, with its ``game`` and the number of ``legal_moves`` that it
    was chosen from, as `self_play` gives them. Returns one row, or one for each value of ``by``:

    - ``games``;
    - ``branching`` and ``branching_sd``, over all moves;
    - ``plies`` and ``plies_sd``, over games;
    - ``log10_tree``, of ``branching ** plies``, with a 95% interval from ``lower`` to ``upper``
      (a jackknife that takes the games as independent; NaN for a single game);
    - ``log10_product``, the mean log10 of the product of a game's ``legal_moves``.

    >>> moves = pd.DataFrame({"game": [1, 1, 2, 2], "legal_moves": [10, 10, 5, 15]})
    >>> tree_size(moves)[["games", "branching", "plies", "log10_tree"]]
       games  branching  plies  log10_tree
    0      2       10.0    2.0         2.0
    """
    keys = ["game"] if by is None else ["game", by]
    check_columns(moves, *keys, "legal_moves")
    legal = pd.to_numeric(moves["legal_moves"], errors="coerce").astype(float)
    if not (legal >= 1).all() or moves[keys].isna().to_numpy().any():
        raise ArgumentError(f"every move needs its {', '.join(keys)}, and 1 or more legal_moves")
    moves = moves.assign(legal_moves=legal)
    if by is None:
        return pd.DataFrame([_summary(moves)])
    groups = moves.groupby(by, sort=False, observed=True)
    return pd.DataFrame([{by: value, **_summary(rows)} for value, rows in groups])


def _summary(moves: pd.DataFrame) -> dict[str, float]:
    legal, by_game = moves["legal_moves"], moves.groupby("game", observed=True)["legal_moves"]
    plies, options = by_game.size(), by_game.sum()
    games = len(plies)
    estimate, margin = plies.mean() * np.log10(legal.mean()), np.nan
    if games > 1:
        other_plies, other_options = plies.sum() - plies, options.sum() - options
        without_each = other_plies / (games - 1) * np.log10(other_options / other_plies)
        margin = stats.t.isf(0.025, games - 1) * np.sqrt((games - 1) * np.var(without_each))
    return {
        "games": games,
        "branching": legal.mean(),
        "branching_sd": legal.std(),
        "plies": plies.mean(),
        "plies_sd": plies.std(),
        "log10_tree": estimate,
        "lower": estimate - margin,
        "upper": estimate + margin,
        "log10_product": np.log10(legal).sum() / games,
    }


def quoted_complexity() -> pd.DataFrame:
    """The figures for four games that Abalone-AI quotes (Rexhepaj, 2018).

    Returns ``game``, ``cells``, ``log10_states``, ``log10_tree``, ``branching`` and ``plies``.

    >>> quoted_complexity().set_index("game").plies.to_dict()
    {'Checkers': 70, 'Chess': 80, 'Abalone': 87, 'Go': 150}
    """
    return pd.read_csv(bundled("data") / "abalone_quoted.csv")


def check_columns(frame: pd.DataFrame, *names: str) -> None:
    """Raise an `ArgumentError` unless ``frame`` has rows, and these columns."""
    if not isinstance(frame, pd.DataFrame) or frame.empty or not set(names) <= set(frame):
        raise ArgumentError(f"expected a data frame with rows, and the columns {', '.join(names)}")
