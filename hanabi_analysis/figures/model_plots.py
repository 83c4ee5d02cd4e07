"""Plots of a model's results, and those that check one."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy import stats

from hanabi_analysis import wording
from hanabi_analysis.errors import ModelError
from hanabi_analysis.figures import layout, style
from hanabi_analysis.figures.survey_plots import answer_ticks, complete
from hanabi_analysis.stats.describe import coded, means
from hanabi_analysis.stats.formula import column, has_ordered_outcome, is_ordered, prepare, scores
from hanabi_analysis.stats.linear import tukey
from hanabi_analysis.stats.mixed_models import marginal_means, residuals
from hanabi_analysis.stats.people import People, by_people, whose, without_teams

# From Paul Tol's muted scheme, which holds under colour blindness; none is an AI's colour.
_COLORS = ("#332288", "#44AA99", "#999933", "#882255", "#88CCEE", "#CC6677")
_LINES = tuple(map(style.Look, _COLORS, "oDvPX<"))
_RISK_BINS = (-1, 0, 0.2, 0.4, 0.6, 0.8, 1)  # sure plays have a bin of their own


def fitted(
    formula: str,
    data: pd.DataFrame,
    x: str = "score",
    by: str | None = None,
    group: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A model's outcome against the number ``x``: its rows, and its line in a 95% band.

    The lines are `stats.marginal_means`, one for each level of ``by``, over the range of its own
    rows. The model is ordinal for ordered answers, whose points jitter, and logistic for true or
    false. ``group`` is as in `stats.mixed`.

    >>> fitted("like ~ score + ai", study.participants, by="ai").get_xlabel()[:5]
    'Score'
    """
    ordered = has_ordered_outcome(formula, data)
    model = prepare(formula, data, group, ordered)
    rows, outcome = data[model.used], model.response
    is_factor = {variable.column: bool(variable.levels) for variable in model.variables}
    if is_factor.get(x, True) or rows[x].dtype.kind in "Mm" or by not in {None, *is_factor} - {x}:
        raise ModelError(f"x must be a number among the predictors of {formula!r}, and by another")
    across = scores(rows, x).to_numpy()
    keys = rows[by] if by else pd.Series("", rows.index)
    levels = style.levels(keys)
    looks = style.looks(keys) if by == "ai" else dict(zip(levels, _LINES, strict=False))
    if len(looks) < len(levels):
        raise ModelError(f"by can have at most {len(_LINES)} levels")
    ends = pd.Series(across).groupby(keys.to_numpy()).agg(["min", "max"])
    grid = np.union1d(np.linspace(across.min(), across.max(), 50), ends)
    at: dict[str, Any] = {x: grid, by: levels} if by else {x: grid}
    table = marginal_means(formula, coded(data, x), x, group, at=at)
    lines = table[["estimate", "lower", "upper"]].to_numpy().reshape(len(levels), -1, 3)
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, (2, len(rows)))
    heights = scores(rows, outcome).to_numpy() + jitter[0] if ordered else model.outcome
    across = across + jitter[1] * is_ordered(column(rows, x))
    with style.drawing(data, ax, height=3) as ax:
        handles, labels = [], []
        for (level, look), line in zip(looks.items(), lines, strict=True):
            own, drawn = (keys == level).to_numpy(), np.clip(grid, *ends.loc[level]) == grid
            ax.scatter(
                across[own], heights[own], 7, look.color, marker=look.marker, alpha=0.5, lw=0
            )
            ax.fill_between(grid[drawn], *line[drawn, 1:].T, color=look.color, alpha=0.15, lw=0)
            ax.plot(grid[drawn], line[drawn, 0], color=look.color, lw=1.5)
            handles.append(style.point(ax, grid[drawn][[0, -1]], line[drawn, 0][[0, -1]], look))
            labels.append(f"{style.labeler(by or x, data)(level)} (n = {own.sum():,})")
        for axis, name in (ax.xaxis, x), (ax.yaxis, outcome):
            if name in rows and is_ordered(rows[name]):
                ticks = answer_ticks(data, name)
                axis.set_ticks(list(ticks), [layout.wrap(text, 55) for text in ticks.values()])
        people = whose(without_teams(data), model.used)
        note = style.count_note(len(rows), len(data), people.number)
        doubt = "" if all(table.get("converged", ())) else "; the fit did not converge"
        ax.set_xlabel(f"{style.title(x, data)} ({note}{doubt})")
        ax.set_ylabel(style.title(outcome, data))
        if by:
            ax.set_title(style.title(by, data), loc="left", size=style.SMALL)
            style.legend_above(ax, handles, labels)
    return ax


def letter_plot(
    formula: str,
    data: pd.DataFrame,
    factor: str = "ai",
    ax: Axes | None = None,
    *,
    errors: str = "people",
) -> Axes:
    """Box plots of a model's outcome, on the model's rows, under the letters of `stats.tukey`.

    Each person counts once in a box, with their own mean; with ``errors="model"`` each row does.
    Only the letters allow for the formula's other terms.

    >>> letter_plot("score ~ ai", study.participants).get_xlabel()
    'AI (n = 60)'
    """
    table, model = tukey(formula, data, factor, errors=errors), prepare(formula, data)
    letters = dict(zip(table.versus, table.versus_letters, strict=True))
    letters.update(zip(table.level, table.level_letters, strict=True))
    groups = complete(data[model.used], factor)[factor]
    people = whose(data, model.used) if by_people(errors) else People(np.arange(len(groups)))
    own = pd.Series(model.outcome).groupby([groups.astype("str").to_numpy(), people.codes]).mean()
    samples = [np.asarray(own.loc[level]) for level in letters]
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
        names = map(style.labeler(factor, data), letters)
        ticks = [
            f"{name}\nn = {len(sample):,}" for name, sample in zip(names, samples, strict=True)
        ]
        ax.margins(y=0.13)
        ax.set_ylabel(style.title(formula.partition("~")[0].strip(), data))
        layout.names_below(ax, ticks)
        note = style.count_note(len(groups), len(data))
        if people.repeat:
            note += f"; boxes of each {people.unit}'s mean"
        ax.set_xlabel(f"{style.title(factor, data)} ({note})")
    return ax


def diagnostics(formula: str, data: pd.DataFrame, group: str | None = None) -> Figure:
    """A model's residuals against its fitted values and against the normal distribution.

    With ``group`` the model is mixed, and a third panel checks the groups' effects.

    >>> len(diagnostics("score ~ ai", study.games, "participant").axes)
    3
    """
    table = residuals(formula, data, group)
    samples = {"Residual": table.residual}
    if group is not None:
        effect = style.escape_mathtext(f"Effect of {wording.phrase(group, data)}")
        samples[effect] = table.drop_duplicates(group).group_effect
    figure, (first, *others) = style.panels(1, 1 + len(samples), height=2.1)
    with style.drawing(table, first):
        first.scatter(table.fitted, table.residual, 4, style.INK, alpha=0.3, lw=0)
        first.axhline(0, color="0.6", lw=0.6)
        first.set(xlabel=f"Fitted ({style.count_note(len(table), len(data))})", ylabel="Residual")
        for (label, values), ax in zip(samples.items(), others, strict=True):
            (normal, ordered), (slope, intercept, _) = stats.probplot(values)
            ax.plot(normal, intercept + slope * normal, color="0.6", lw=0.6)
            ax.scatter(normal, ordered, 4, style.INK, lw=0)
            ax.set(xlabel=f"Normal quantile (n = {len(values):,})", ylabel=label)
    return figure


def calibration(plays: pd.DataFrame, cluster: str | None = None, ax: Axes | None = None) -> Axes:
    """The share of ``study.plays`` that failed against their mean risk, in bins, for each AI.

    Below the diagonal, players knew more than their hints said. Each person counts once in a bin;
    ``cluster`` names another column to take their place.

    >>> calibration(study.plays.query("actor == 'human'")).get_ylabel()
    'Plays that failed'
    """
    rows = complete(plays, "ai", "risk", *filter(None, [cluster]))
    rows = rows.assign(failed=~rows.success, band=pd.cut(rows.risk, _RISK_BINS))
    cells = means(rows, ["ai", "band"], "failed", cluster)
    cells["risk"] = means(rows, ["ai", "band"], "risk", cluster)["mean"]
    with style.drawing(plays, ax, height=3.2) as ax:
        ax.plot([0, 1], [0, 1], color="0.6", lw=0.6)
        handles, labels = [], []
        for ai, look in style.looks(rows.ai).items():
            own = cells[cells.ai == ai]
            ax.plot(own.risk, own["mean"], color=look.color, lw=1)
            ax.vlines(own.risk, own.lower, own.upper, style.INK, lw=0.8)
            handles.append(style.point(ax, own.risk, own["mean"], look))
            labels.append(f"{style.labeler('ai', plays)(ai)} (n = {own.n.sum():,})")
        ax.legend(
            handles,
            [layout.wrap(text, 0.5 * layout.cell(ax)[0]) for text in labels],
            loc="upper left",
        )
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        ax.set_xlabel(f"Risk ({style.count_note(len(rows), len(plays))})")
        ax.set_ylabel("Plays that failed")
    return ax
