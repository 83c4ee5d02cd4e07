"""Plots of scores: by AI, over games, and for each pair of agents."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, StrMethodFormatter

from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.figures import layout, style
from hanabi_analysis.figures.survey_plots import complete, outcome_axis
from hanabi_analysis.game.rules import MAX_SCORE
from hanabi_analysis.stats.describe import means
from hanabi_analysis.stats.formula import column, scores
from hanabi_analysis.stats.people import PERSON, check_actors, unit_column, whose, without_teams

_CELL = 0.64  # inches: the least width that holds an interval
_FEW_GAMES = 8  # of a person with one AI, to show each by itself


def score_counts(games: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """How many games ended on each score with each AI, as in the paper's Figures 6 and 7.

    >>> score_counts(study.participants).get_xlabel()
    'Score (n = 60)'
    """
    games = _one_row_a_game(games)
    rows = complete(games, "ai", "score")
    points = scores(rows, "score")
    if (points % 1).any() or (points < 0).any():
        raise ArgumentError(
            "score_counts needs each game's points as whole numbers from 0, as in study.games. "
            "For other values, use score_by(data, 'ai')."
        )
    highest = max(MAX_SCORE, int(points.max()))
    looks = style.looks(rows.ai)
    width = 0.84 / len(looks)
    with style.drawing(games, ax, "page", 2.0) as ax:
        handles, labels = [], []
        for i, (ai, look) in enumerate(looks.items()):
            counts = np.bincount(points[rows.ai == ai].astype(int), minlength=highest + 1)
            x = np.arange(len(counts)) + (i - (len(looks) - 1) / 2) * width
            handles.append(ax.bar(x, counts, width, color=look.color))
            labels.append(f"{style.labeler('ai', games)(ai)} (n = {counts.sum():,})")
        style.legend_above(ax, handles, labels)
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.set(xlim=(-0.7, highest + 0.7), ylabel="Games")
        ax.set_xlabel(f"Score ({style.count_note(len(rows), len(games))})")
    return ax


def _one_row_a_game(data: pd.DataFrame) -> pd.DataFrame:
    """Each game once, though a table of seats or moves repeats it. Blocks are refused."""
    column(data, "score")
    if "game" in data and {"seat", "turn", "actor"} & set(data):
        return data[~data.filter(["game", "ai", "score"]).duplicated()]
    if "game" not in data and "block" in data and np.any(data.get("games_played", 1) > 1):
        raise ArgumentError(
            "a block's score is the mean of its games, which cannot be counted. Pass study.games."
        )
    check_actors(data, np.full(len(data), True))
    return data


def trajectories(
    games: pd.DataFrame, ai: str, ax: Axes | None = None, *, outcome: str = "score"
) -> Axes:
    """How an ``outcome`` changes over people's games with one AI, which show as dots.

    The outcome is the score, or a rating after each game. If someone played more than eight, games
    are pooled in spans that double: the first, the second, the third and fourth, and so on. In
    each span a person counts once; n is the number of people. Spans with fewer than five get a
    hollow marker and no 95% interval. Later ones hold only those who played on, so a rise need not
    be learning.

    >>> trajectories(study.games, "full").get_ylabel()
    'Score'
    """
    is_with_ai = column(games, "ai").isin([ai]).to_numpy()
    if "game_number" not in games:
        raise ArgumentError("trajectories needs games with a game_number, such as study.games")
    check_actors(games, is_with_ai)
    person, _ = unit_column(without_teams(games), PERSON)
    complete(games[is_with_ai], person, "game_number", outcome)
    with_ai = games[is_with_ai].sort_values("game_number")
    if with_ai[[person, "game_number"]].dropna().duplicated().any():
        raise ArgumentError(
            "one person has several rows with the same game_number. Pass a row for each of "
            "their games, such as study.games."
        )
    is_practice = with_ai[outcome].notna() | (outcome != "score")  # an unfinished game is none
    with_ai = with_ai.assign(nth=is_practice.groupby(with_ai[person]).cumsum())
    rows = complete(with_ai, person, "game_number", outcome)
    values, is_long = scores(rows, outcome), rows.nth.max() > _FEW_GAMES
    spans = np.ceil(np.log2(rows.nth)) if is_long else rows.nth
    people = whose(rows, np.full(len(rows), True))
    by_person = values.groupby([spans.rename("span"), people.codes]).mean()
    trend = means(by_person.droplevel(1).reset_index(name="y"), "span", "y")
    # A span stands at its middle, so that the markers are evenly spaced.
    middles = np.sqrt(2.0**trend.span * (np.floor(2.0 ** (trend.span - 1)) + 1))
    trend["nth"] = middles if is_long else trend.span
    solid, look = trend[trend.n >= style.FEWEST], style.looks(games.ai)[ai]
    with style.drawing(games, ax) as ax:
        across, up = np.random.default_rng(0).uniform(-1, 1, (2, len(rows)))
        x = rows.nth * 1.1**across if is_long else rows.nth + 0.12 * across
        ax.scatter(x, values + 0.012 * np.ptp(values) * up, 2.5, look.color, alpha=0.3, lw=0)
        ax.plot(trend.nth, trend["mean"], ":", color=style.INK, lw=0.7)
        style.point(ax, trend.nth, trend["mean"], look._replace(color="white"))
        ax.plot(solid.nth, solid["mean"], color=style.INK, lw=1.2)
        ax.vlines(solid.nth, solid.lower, solid.upper, style.INK, lw=1)
        style.point(ax, solid.nth, solid["mean"], look)
        ax.update_datalim([(1, y) for y in scores(games, outcome).agg(["min", "max"])])
        ax.autoscale_view()  # so that every AI has the same axis
        outcome_axis(ax, rows, outcome)
        ax.set_xlabel("Person's games with this AI")
        if is_long:
            ax.set_xscale("log")
            ax.xaxis.set_major_locator(LogLocator(subs=[1] if rows.nth.max() > 30 else [1, 2, 5]))
            ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
            ax.tick_params(which="minor", labelbottom=False)
        else:
            ax.set(xticks=trend.nth, xlim=(0.5, rows.nth.max() + 0.5))
        style.counts_below(ax, trend.nth.tolist(), trend.n)
        note = style.count_note(len(rows), len(with_ai), rows[person].nunique())
        ax.set_title(f"{style.labeler('ai', games)(ai)}\n{note}")
    return ax


def cross_play(games: pd.DataFrame, outcome: str = "score", ax: Axes | None = None) -> Axes:
    """The mean ``outcome`` of each ``ai`` with each ``partner``, above its 95% interval.

    The numbers are those of ``stats.means(games, ["ai", "partner"], outcome)``.

    >>> cross_play(ha.cross_play(["full", "outer"], games=5).games).get_ylabel()
    'Moves first'
    """
    rows = complete(games, "ai", "partner", outcome)
    people = rows["participant"].dropna() if "participant" in rows else pd.Series()
    cells = means(rows, ["ai", "partner"], outcome)
    firsts, seconds = list(rows.ai.unique()), list(rows.partner.unique())
    if set(firsts) == set(seconds):
        seconds = firsts  # self-play lies on the diagonal
    ys, xs = list(map(firsts.index, cells.ai)), list(map(seconds.index, cells.partner))
    grid = np.full((len(firsts), len(seconds)), np.nan)
    grid[ys, xs] = cells["mean"]
    digits = 2 if cells["mean"].abs().max() <= 1 else 1
    needed = 1.1 + _CELL * len(seconds)
    width = "column" if needed <= style.WIDTHS["column"] else "page"
    with style.drawing(games, ax, width, 0.9 + 0.42 * len(firsts)) as ax:
        mesh = ax.pcolormesh(
            range(len(seconds)), range(len(firsts)), grid, cmap="Blues", ec="white", lw=1
        )
        for x, y, mean, lower, upper in zip(
            xs, ys, cells["mean"], cells.lower, cells.upper, strict=True
        ):
            ink = style.ink_on(mesh.to_rgba(mean))
            ax.text(x, y - 0.02, f"{mean:.{digits}f}", c=ink, ha="center", weight="bold")
            if not np.isnan(lower):
                interval = f"[{lower:.{digits}f}, {upper:.{digits}f}]"
                ax.text(x, y + 0.1, interval, c=ink, ha="center", va="top", size=style.SMALL)
        ax.set(xlim=(-0.5, len(seconds) - 0.5), ylim=(len(firsts) - 0.5, -0.5))
        name = style.labeler("ai", games)
        ax.set_yticks(range(len(firsts)), [layout.wrap(name(ai), 60) for ai in firsts])
        ax.set_ylabel("Moves first" if people.empty else "AI")
        layout.names_below(ax, list(map(name, seconds)))
        ax.set_xlabel(f"Partner ({_sizes(cells.n, len(games) - len(rows))})")
        ax.set_title(f"{style.title(outcome, games)}: mean and 95% interval")
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    return ax


def _sizes(n: "pd.Series[int]", dropped: int) -> str:
    sizes = " to ".join(f"{size:,}" for size in sorted({n.min(), n.max()}))
    return f"n = {sizes} a pair" + (f"; {dropped:,} left out" if dropped else "")
