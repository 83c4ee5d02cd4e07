"""Plots of the tables that `stats` returns."""

import itertools
import textwrap

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from hanabi_analysis.figures import style
from hanabi_analysis.figures.survey import complete
from hanabi_analysis.stats.formula import prepare
from hanabi_analysis.stats.linear import tukey


def _note(table: pd.DataFrame) -> str:
    return style.count_note(table.n.iloc[0], table.n.iloc[0] + table.dropped.iloc[0])


def letter_plot(
    formula: str, data: pd.DataFrame, factor: str = "ai", ax: Axes | None = None
) -> Axes:
    """Box plots of a model's outcome, on the model's rows, under the letters of `stats.tukey`.

    The boxes show the raw outcome; the letters allow for the formula's other terms.

    >>> letter_plot("score ~ ai", study.participants).get_xlabel()
    'AI (n = 60)'
    """
    table, model = tukey(formula, data, factor), prepare(formula, data)
    letters = dict(
        zip(
            [*table.versus, *table.level],
            [*table.versus_letters, *table.level_letters],
            strict=True,
        )
    )
    groups = complete(data[model.used], factor)[factor]
    samples = [model.outcome[(groups.astype("str") == level).to_numpy()] for level in letters]
    looks = style.looks(groups) if factor == "ai" else {}
    with style.drawing(data, ax) as ax:
        for x, ((level, letter), sample) in enumerate(zip(letters.items(), samples, strict=True)):
            look = looks.get(level, style.NEUTRAL)
            ax.boxplot(
                sample,
                positions=[x],
                widths=0.55,
                patch_artist=True,
                boxprops={"facecolor": (look.color, 0.65)},
                medianprops={"color": "black", "lw": 1.5},
                flierprops={"ms": 3, "mew": 0.6},
            )
            ax.text(
                x,
                0.99,
                letter,
                transform=ax.get_xaxis_transform(),
                ha="center",
                va="top",
                weight="bold",
            )
        names = map(style.labeler(factor), letters)
        ticks = [
            f"{name}\nn = {len(sample):,}" for name, sample in zip(names, samples, strict=True)
        ]
        ax.set_xticks(range(len(letters)), ticks)
        ax.margins(y=0.13)
        ax.set_ylabel(style.title(formula.partition("~")[0].strip()))
        ax.set_xlabel(f"{style.title(factor)} ({_note(table)})")
    return ax


def correlation_plot(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The lower triangle of `stats.script.correlations`. Darker is stronger, of either sign.

    >>> correlation_plot(ha.stats.script.correlations(study)).get_xticklabels()[0].get_text()
    'Score'
    """
    r = table.set_index("variable")[table.variable].iloc[1:, :-1]
    with style.drawing(table, ax, "page", 4.0) as ax:
        sns.heatmap(
            r,
            mask=np.triu(np.ones(r.shape, dtype=bool), 1),
            vmin=-1,
            vmax=1,
            cmap="PRGn",
            annot=r.map("{:z.2f}".format),
            fmt="",
            annot_kws={"size": style.SMALL},
            linewidths=0.5,
            cbar_kws={"label": f"Pearson's r ({_note(table)})"},
            ax=ax,
        )
        ax.set_xticklabels(
            map(style.title, r.columns), rotation=30, ha="right", rotation_mode="anchor"
        )
        ax.set_yticklabels(map(style.title, r.index), rotation=0)
        ax.set(xlabel="", ylabel="")
    return ax


def mosaic(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A mosaic of `stats.script.summed_like`: each tile's area is its sum of enjoyment ratings.

    >>> mosaic(ha.stats.script.summed_like(study, "skill")).get_ylabel()
    'Share of summed enjoyment'
    """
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
            ink = "black" if sns.utils.relative_luminance(look.color) > 0.25 else "white"
            ax.bar_label(tiles, texts, label_type="center", size=style.SMALL, color=ink)
            handles.append(tiles)
            bottom = bottom + heights
        style.legend_above(ax, handles, list(map(style.plain, sums.columns)))
        ax.set_xticks(centers, [textwrap.fill(name, 9) for name in sums.index])
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set(xlim=(0, 1), ylim=(0, 1), ylabel="Share of summed enjoyment")
        ax.set_xlabel(f"{style.title(rating)} ({_note(table)})")
    return ax


def intervals(
    table: pd.DataFrame,
    label: str,
    estimate: str = "estimate",
    group: str | None = None,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A row for each ``label``, with ``estimate`` between ``lower`` and ``upper``, and its ``n``.

    With ``group``, each row has a marker for each group.

    >>> intervals(ha.stats.welch(study.participants), "contrast", xlabel="Points").get_xlabel()
    'Points'
    """
    rows = complete(table, label, estimate, *filter(None, [group]))
    names = list(dict.fromkeys(rows[label]))
    key = group or label
    values = list(dict.fromkeys(rows[key]))
    looks = dict(zip(values, itertools.cycle(style.GREYS))) if group else {}
    if key in ("ai", "agent"):
        looks = style.looks(rows[key])
    groups = list(looks) if group else [None]
    with style.drawing(table, ax, height=0.9 + len(names) * (0.1 + 0.13 * len(groups))) as ax:
        handles = {}
        for row in rows.to_dict("records"):
            look, own = looks.get(row[key], style.NEUTRAL), row.get(group)
            y = names.index(row[label]) + (groups.index(own) - (len(groups) - 1) / 2) * 0.8 / len(
                groups
            )
            ax.hlines(y, row.get("lower", np.nan), row.get("upper", np.nan), style.INK, lw=1)
            handles[own] = style.point(ax, row[estimate], y, look)
            if "n" in row:
                where = ax.get_yaxis_transform()
                ax.text(
                    1.02, y, f"n = {row['n']:,}", transform=where, size=style.SMALL, va="center"
                )
        if group:
            style.legend_above(ax, [handles[g] for g in groups], list(map(style.plain, groups)))
        if estimate == "estimate":
            ax.axvline(0, color="0.6", lw=0.6, zorder=0)
        ax.set_yticks(range(len(names)), list(map(style.labeler(label), names)))
        ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=xlabel or style.title(estimate))
    return ax
