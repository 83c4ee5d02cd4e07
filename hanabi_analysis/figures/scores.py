"""Plots of scores by AI."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from hanabi_analysis.figures import style
from hanabi_analysis.figures.survey import complete
from hanabi_analysis.game.rules import MAX_SCORE


def score_counts(games: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """How many games ended on each score with each AI, as in the paper's Figures 6 and 7.

    >>> score_counts(study.participants).get_xlabel()
    'Score (n = 60)'
    """
    rows = complete(games, "ai", "score")
    looks = style.looks(rows.ai)
    width = 0.84 / len(looks)
    with style.drawing(games, ax, "page", 2.0) as ax:
        handles, labels = [], []
        for i, (ai, look) in enumerate(looks.items()):
            counts = np.bincount(rows.score[rows.ai == ai].astype(int), minlength=MAX_SCORE + 1)
            x = np.arange(len(counts)) + (i - (len(looks) - 1) / 2) * width
            handles.append(ax.bar(x, counts, width, color=look.color))
            labels.append(f"{style.plain(ai)} (n = {counts.sum():,})")
        style.legend_above(ax, handles, labels)
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.set(xlim=(-0.7, MAX_SCORE + 0.7), ylabel="Games")
        ax.set_xlabel(f"Score ({style.count_note(len(rows), len(games))})")
    return ax


def trajectories(games: pd.DataFrame, ai: str, ax: Axes | None = None) -> Axes:
    """Each person's scores with one AI, in the order played. A single game is a lone point.

    >>> trajectories(study.games, "full").get_xscale()
    'log'
    """
    own = games[games.ai == ai]
    rows = complete(own, "participant", "game_number", "score").sort_values("game_number")
    look = style.looks(games.ai)[ai]
    with style.drawing(games, ax) as ax:
        for _, scores in rows.groupby("participant").score:
            x, y = np.arange(len(scores)) + 1, scores.to_numpy(dtype=float)
            ax.plot(x, y, marker=look.marker, ms=1.5, mew=0, lw=0.5, alpha=0.5, color=look.color)
        ax.set(xscale="log", ylim=(-0.5, MAX_SCORE + 0.5), ylabel="Score")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.tick_params(which="minor", labelbottom=False)
        ax.set_xlabel("Person's games with this AI")
        note = style.count_note(len(rows), len(own))
        ax.set_title(f"{style.plain(ai)}\n{note}, by {rows.participant.nunique():,} people")
    return ax
