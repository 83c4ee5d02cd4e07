"""Plots of the 2017 script's tables, and of the specifications."""

import textwrap

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hanabi_analysis import wording
from hanabi_analysis.eger2017.questions import QUESTIONS
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.figures import style
from hanabi_analysis.metadata import Method
from hanabi_analysis.replication.specifications import CHOICES


def _title(column: str) -> str:
    return QUESTIONS[column].title if column in QUESTIONS else style.title(column, None)


def correlation_plot(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The lower triangle of `stats.script.correlations`. Darker is stronger, of either sign.

    >>> correlation_plot(ha.stats.script.correlations(study)).get_xticklabels()[0].get_text()
    'Score'
    """
    if not {"variable", "n", "dropped", *table.get("variable", ())} <= set(table):
        raise ArgumentError("correlation_plot needs the result of stats.script.correlations")
    r = table.set_index("variable")[table.variable].iloc[1:, :-1]
    with style.drawing(table, ax, "page", 4.0) as ax:
        sns.heatmap(
            r,
            mask=np.triu(np.ones(r.shape, dtype=bool), 1),
            vmin=-1,
            vmax=1,
            cmap="PRGn",
            annot=r.map(lambda value: f"{value:z.2f}".replace("-", "\N{MINUS SIGN}")),
            fmt="",
            annot_kws={"size": style.SMALL},
            linewidths=0.5,
            cbar_kws={"label": f"Pearson's r ({style.model_note(table)})"},
            ax=ax,
        )
        ax.set_xticklabels(map(_title, r.columns), rotation=30, ha="right", rotation_mode="anchor")
        ax.set_yticklabels(map(_title, r.index), rotation=0)
        ax.set(xlabel="", ylabel="")
    return ax


def mosaic(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A mosaic of `stats.script.summed_like`: each tile's area is its sum of enjoyment ratings.

    >>> mosaic(ha.stats.script.summed_like(study, "skill")).get_ylabel().split()
    ['Share', 'of', 'summed', 'enjoyment']
    """
    if not {"ai", "like_sum", "n", "dropped"} <= set(table):
        raise ArgumentError("mosaic needs the result of stats.script.summed_like")
    rating = str(table.columns[1])
    sums = table.pivot_table("like_sum", rating, "ai", "sum", fill_value=0).astype(float)
    widths = sums.sum(axis=1) / sums.to_numpy().sum()
    centers = widths.cumsum() - widths / 2
    bottom = np.zeros(len(sums))
    with style.drawing(table, ax) as ax:
        handles = []
        for ai, look in style.looks(table.ai).items():
            heights = (sums[ai] / sums.sum(axis=1)).to_numpy()
            tiles = ax.bar(centers, heights, widths, bottom, color=look.color, ec="white")
            texts = [
                f"{total:.0f}" if h > 0.07 else ""
                for total, h in zip(sums[ai], heights, strict=True)
            ]
            ink = style.ink_on(look.color)
            ax.bar_label(tiles, texts, label_type="center", size=style.SMALL, color=ink)
            handles.append(tiles)
            bottom = bottom + heights
        style.legend_above(ax, handles, list(map(style.labeler("ai", table), sums.columns)))
        ax.set_xticks(centers, [textwrap.fill(name, 9) for name in sums.index])
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set(xlim=(0, 1), ylim=(0, 1), ylabel="Share of summed enjoyment")
        ax.set_xlabel(f"{_title(rating)} ({style.model_note(table)})")
    return ax


def specification_curve(table: pd.DataFrame) -> Figure:
    """For each contrast in `stats.specifications`, its estimates in order, above their choices.

    A marker is hollow where the interval includes zero.

    >>> one = ha.stats.welch(study.participants).assign(games="first games", scoring="as logged")
    >>> one = one.assign(sample="all data", heavy_players="without them", covariates="unadjusted")
    >>> len(specification_curve(one).axes)
    6
    """
    if not {"contrast", "estimate", "lower", "upper", "n", *CHOICES} <= set(table):
        raise ArgumentError("specification_curve needs the result of stats.specifications")
    contrasts = list(dict.fromkeys(table.contrast))
    options = [(name, value) for name, values in CHOICES.items() for value in values]
    sizes, how = f"(n = {table.n.min():,} to {table.n.max():,})", Method(factor="ai")
    titles = [f"{wording.contrast(name, how, table)}\n{sizes}" for name in contrasts]
    figure, axes = style.panels(2, len(contrasts), "page", 1.9, titles, sharex="col", sharey="row")
    for contrast, upper, lower in zip(contrasts, axes, axes[len(contrasts) :], strict=False):
        rows = table[table.contrast == contrast].sort_values("estimate")
        x = np.arange(len(rows))
        clear = (rows.lower > 0) | (rows.upper < 0)
        with style.drawing(table, upper):
            upper.axhline(0, color="0.6", lw=0.6)
            upper.vlines(x, rows.lower, rows.upper, "0.4", lw=0.6)
            upper.scatter(
                x,
                rows.estimate,
                9,
                np.where(clear, style.INK, "white"),
                ec=style.INK,
                lw=0.5,
                zorder=3,
            )
            for y, (name, value) in enumerate(options):
                chosen = x[rows[name] == value]
                lower.scatter(chosen, np.full(len(chosen), y), 6, style.INK, marker="s", lw=0)
                if y % 4 == 0:
                    lower.axhspan(y - 0.5, y + 1.5, color="0.93", lw=0, zorder=0)
            lower.set_yticks(range(len(options)), [value for _, value in options])
            lower.set(ylim=(len(options) - 0.5, -0.5), xticks=[], xlabel=f"{len(rows)} analyses")
    axes[0].set_ylabel("Difference in score")
    return figure
