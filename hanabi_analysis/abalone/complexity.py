"""The size of the game: exact counts of positions, estimates from games, and others' figures."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.abalone.board import Board, checked
from hanabi_analysis.abalone.game import CUT_OFF, GIVEN_UP, Game, checked_games
from hanabi_analysis.abalone.geometry import BLACK, EMPTY, WHITE, Hex, cells, place_of, symmetries
from hanabi_analysis.abalone.settings import MAX_DEPTH
from hanabi_analysis.errors import ArgumentError, check_count, counted, warn
from hanabi_analysis.files import bundled
from hanabi_analysis.metadata import Method, described, inherit, mark

_METHOD = (
    "Branching is the mean number of legal moves over all turns. Length and tree size are of the "
    "games that were played out. Intervals are from a jackknife over games."
)
_MAX_POSITIONS = 10_000_000  # at one ply: over 1 GB
_BATCH = 1000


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
    tags = [tags] if isinstance(tags, str) else list(tags)
    own = ("game", "ply", "move", "legal_moves", "ending")
    columns: dict[str, list[Any]] = {name: [] for name in own}
    tagged: dict[str, list[str]] = {tag: [] for tag in tags if tag not in own}
    known_tags: set[str] = set()
    without_moves, simulated = 0, False
    for number, game in enumerate(checked_games(games), 1):
        plies = len(game.moves)
        columns["game"] += [number] * plies
        columns["ply"] += range(1, plies + 1)
        columns["move"] += game.moves
        columns["legal_moves"] += game._legal_moves
        columns["ending"] += [game.ending] * plies
        for tag, values in tagged.items():
            values += [game.tags.get(tag, "?")] * plies
        known_tags.update(game.tags)
        simulated = simulated or game.simulated
        if not plies:
            without_moves += 1
    for tag in tagged:
        if tag not in known_tags:
            known = ", ".join(sorted(known_tags)) or "none"
            raise ArgumentError(f"no game has the tag {tag!r}; their tags are: {known}")
    if without_moves:
        warn(f"left out {counted(without_moves, 'game')} without moves")
    return mark(pd.DataFrame(columns | tagged), simulated)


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
    an unknown amount. Those two then get no interval, and a `HanabiAnalysisWarning` says why.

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
    checked = moves.assign(legal_moves=legal, ending=moves.get("ending", "win"))
    if by is None:
        rows = [_summary(checked, "")]
    else:
        groups = checked.groupby(by, sort=False, observed=True)
        rows = [{by: value, **_summary(own, f"{by} {value}: ")} for value, own in groups]
    sizes = pd.DataFrame(rows)
    described(sizes, Method("tree_size", [_METHOD], estimate="log10_tree"))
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
    group = symmetries(checked(board).radius)
    if not up_to_symmetry:
        group = group[:1]  # the identity
    black, white, fewest = len(board.black), len(board.white), board.lose_at + 1
    unchanged = (_fixed_placements(image, black, white)[fewest:, fewest:] for image in group)
    return int(sum(counts.sum() for counts in unchanged)) // len(group)


def position_counts(board: Board, depth: int) -> pd.DataFrame:
    """How many different positions the move sequences from ``board`` lead to, ply by ply.

    Returns a row for each number of ``plies`` up to ``depth``: the ``sequences`` of that many
    moves (`Board.perft`), the distinct ``positions`` that they end in, and those counted
    ``up_to_symmetry``. The gap between the first two is what a transposition table can save.
    Positions are compared whole, not by a hash. More than 10 million at one ply are refused;
    the standard layout allows a depth of 4, which takes some seconds.

    >>> position_counts(Board.layout(), 3)
       plies  sequences  positions  up_to_symmetry
    0      1         44         44              22
    1      2       1936       1936             968
    2      3      98912      51436           25718
    """
    depth = check_count("depth", depth, 1, MAX_DEPTH)
    places = [place_of(cell) for cell in cells(checked(board).radius)]
    start = np.frombuffer(board._grid, np.uint8)[np.newaxis, places]
    positions = set() if board.winner else set(_pack(start))
    rows = []
    for plies in range(1, depth + 1):
        positions = _successors(board, positions, plies)
        rows.append(
            {
                "plies": plies,
                "sequences": board.perft(plies),
                "positions": len(positions),
                "up_to_symmetry": _count_up_to_symmetry(positions, board.radius),
            }
        )
    return pd.DataFrame(rows)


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
    whole = games[played_out]
    # Each estimate is a function of these totals, so leaving a game out is a subtraction.
    parts = games[["plies", "options"]].assign(
        whole_games=played_out.astype(int), whole_plies=games.plies.where(played_out, 0)
    )
    branching, branching_margin = _jackknife(_branching, parts, len(games))
    plies, plies_margin = _jackknife(_length, parts, len(whole))
    tree, tree_margin = _jackknife(_log10_tree, parts, len(whole))
    if at_limit := int(games.ending.eq("ply_limit").sum()):
        whole = whole[:0]  # the limit took the longest games, so the rest are too short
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
        "plies_sd": whole.plies.std(),
        "log10_tree": tree,
        "lower": np.maximum(tree - tree_margin, 0),
        "upper": tree + tree_margin,
        "log10_product": whole.log10_product.mean(),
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
            cell = left.pop(cell)
            length += 1
        if length:
            yield length


def _successors(start: Board, positions: set[bytes], ply: int) -> set[bytes]:
    """The positions that move number ``ply`` leads to, from those before it."""
    from hanabi_analysis.abalone.kernels.position import MAX_MOVES, MOVES_A_MARBLE, expand

    scratch, moves = start._position(), np.empty(MAX_MOVES, np.int64)
    scratch["side"] = (scratch["side"] + ply - 1) % 2
    places = np.array([place_of(cell) for cell in cells(start.radius)])
    most_moves = MOVES_A_MARBLE * max(len(start.black), len(start.white))
    children = np.empty((_BATCH * most_moves, len(places)), np.uint8)
    found: set[bytes] = set()
    for parents in _unpack(positions, start.radius):
        count = expand(scratch, places, parents, moves, children)
        found.update(_pack(children[:count]))
        if len(found) > _MAX_POSITIONS:
            cause = f"ply {ply} has over {_MAX_POSITIONS:,} positions, too many to hold"
            raise ArgumentError(f"{cause}; give a depth of {ply - 1} at most")
    return found


def _count_up_to_symmetry(positions: set[bytes], radius: int) -> int:
    from hanabi_analysis.abalone.kernels.position import least_images

    index = {cell: i for i, cell in enumerate(cells(radius))}
    orders = np.array([[index[image[cell]] for cell in index] for image in symmetries(radius)])
    representatives: set[bytes] = set()
    for batch in _unpack(positions, radius):
        images = np.empty_like(batch)
        least_images(batch, orders, images)
        representatives.update(_pack(images))
    return len(representatives)


def _pack(contents: np.ndarray) -> list[bytes]:
    """Each row of cells as a key: a bit a cell for Black, and then the same for White."""
    bits = np.hstack([contents == BLACK, contents == WHITE])
    packed = np.ascontiguousarray(np.packbits(bits, axis=1))
    keys: list[bytes] = packed.view(f"V{packed.shape[1]}").ravel().tolist()
    return keys


def _unpack(positions: set[bytes], radius: int) -> Iterator[np.ndarray]:
    """The keys of `_pack` as rows of cells again, a batch at a time."""
    keys, size = list(positions), len(cells(radius))
    for first in range(0, len(keys), _BATCH):
        batch = keys[first : first + _BATCH]
        packed = np.frombuffer(b"".join(batch), np.uint8).reshape(len(batch), -1)
        black, white = np.hsplit(np.unpackbits(packed, axis=1, count=2 * size).astype(bool), 2)
        yield np.select([black, white], [BLACK, WHITE], EMPTY).astype(np.uint8)
