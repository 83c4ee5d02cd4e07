"""Plots of the frames from `hanabi_analysis.abalone`."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from hanabi_analysis.figures import style
from hanabi_analysis.figures.survey_plots import complete

__all__ = ["branching_by_ply", "game_lengths", "nodes_by_depth"]

_CUT_OFF = ("ply_limit", "unfinished")  # endings, as `abalone.Game` has them
_BIN = 1 / 12  # of a factor of ten
# From Paul Tol's schemes. Each has its own dashes too, so that colour is never the only cue.
_LINES: tuple[dict[str, Any], ...] = (
    {"color": "#004488", "linestyle": "-"},
    {"color": "#BB5566", "linestyle": "--"},
    {"color": "#DDAA33", "linestyle": "-."},
    {"color": "#117733", "linestyle": ":"},
    {"color": "#555555", "linestyle": (0, (4, 1, 1, 1, 1, 1))},
)


def branching_by_ply(
    moves: pd.DataFrame, by: str, fewest: int = 10, ax: Axes | None = None
) -> Axes:
    """The mean of ``legal_moves`` by ``ply``, in a band that holds the middle 80% of turns.

    Each value of the column ``by`` gets a line, which ends where under ``fewest`` games are left.
    Later plies are pooled, in bins of equal width on the logarithmic axis.

    >>> moves = ha.abalone.self_play("random", ha.abalone.Board.layout("mini"), games=10)
    >>> len(branching_by_ply(moves.assign(play="random"), by="play").lines)
    1
    """
    with style.drawing(moves, ax) as ax:
        for label, rows, line in _groups(moves, by, "ply", "legal_moves"):
            counts = rows[rows.groupby("ply").ply.transform("size") >= fewest]
            bins = counts.groupby(np.log10(counts.ply.to_numpy(float)) // _BIN)
            ply, legal = bins.ply.mean(), bins.legal_moves
            low, high = legal.quantile(0.1), legal.quantile(0.9)
            ax.fill_between(ply, low, high, color=line["color"], alpha=0.15, lw=0)
            ax.plot(ply, legal.mean(), label=label, lw=1, **line)
        ax.set(xscale="log", xlabel="Ply", ylabel="Legal moves")
        ax.xaxis.set_major_formatter("{x:,g}")
        style.legend_above(ax, *ax.get_legend_handles_labels())
    return ax


def game_lengths(moves: pd.DataFrame, by: str, ax: Axes | None = None) -> Axes:
    """The share of games that are over by each ply, with a line for each value of ``by``.

    A game whose ``ending`` says that it was cut off is never over, so its line stays under 100%.

    >>> moves = ha.abalone.self_play("random", ha.abalone.Board.layout("mini"), games=10)
    >>> game_lengths(moves.assign(play="random"), by="play").get_xlabel()
    'Plies'
    """
    with style.drawing(moves, ax) as ax:
        for label, rows, line in _groups(moves, by, "game"):
            lengths = rows.groupby("game", observed=True).size()
            cut_off = set(rows.game[rows.ending.isin(_CUT_OFF)]) if "ending" in rows else set()
            ends = np.sort(lengths[~lengths.index.isin(cut_off)])
            plies = [lengths.min(), *ends, lengths.max()]
            over = np.array([*range(len(ends) + 1), len(ends)]) / len(lengths)
            ax.step(
                plies, over, where="post", label=f"{label} (n = {len(lengths):,})", lw=1, **line
            )
        ax.set(xscale="log", xlabel="Plies", ylabel="Games that are over", ylim=(0, 1))
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        style.legend_above(ax, *ax.get_legend_handles_labels())
    return ax


def nodes_by_depth(effort: pd.DataFrame, by: str = "algorithm", ax: Axes | None = None) -> Axes:
    """``nodes`` against ``depth`` from `search_effort`, with a line for each value of ``by``.

    >>> effort = ha.abalone.search_effort([ha.abalone.Board.layout()], {"minimax": 2})
    >>> nodes_by_depth(effort).lines[0].get_xdata().tolist()
    [1, 2]
    """
    with style.drawing(effort, ax) as ax:
        for (label, rows, line), marker in zip(
            _groups(effort, by, "depth", "nodes"), cycle("os^x+")
        ):
            ax.plot(rows.depth, rows.nodes, label=label, lw=1, marker=marker, ms=3.5, **line)
        ax.set(yscale="log", xlabel="Depth", ylabel="Nodes")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.yaxis.set_major_formatter("{x:,.0f}")
        ax.tick_params(which="minor", labelleft=False)
        style.legend_above(ax, *ax.get_legend_handles_labels())
    return ax


def _groups(
    frame: pd.DataFrame, by: str, *needed: str
) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    groups = complete(frame, by, *needed).groupby(by, sort=False, observed=True)
    for (value, rows), line in zip(groups, cycle(_LINES)):
        yield style.escape_mathtext(value), rows, line
