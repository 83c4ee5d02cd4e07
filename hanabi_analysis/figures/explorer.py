"""The explorer: any variable against any other, together or split into groups.

Every summary is computed here, and the browser only draws. So a page or a stored notebook holds
no row of the data.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from hanabi_analysis import wording
from hanabi_analysis.errors import ArgumentError, InsufficientDataError, check_type
from hanabi_analysis.figures import style
from hanabi_analysis.figures.survey_plots import banded
from hanabi_analysis.metadata import LABEL, is_marked, words_for
from hanabi_analysis.stats.clustered import summarize
from hanabi_analysis.stats.describe import means
from hanabi_analysis.stats.formula import (
    Floats,
    Ints,
    answer_scale,
    are_places,
    column,
    numbers,
    scores,
)
from hanabi_analysis.stats.people import check_actors, whose
from hanabi_analysis.stats.robust import Errors
from hanabi_analysis.study.redaction import FEWEST_PEOPLE
from hanabi_analysis.views.viewer import Viewer

_FEWEST_FOR_INTERVAL = 5
_EVERYONE = 0  # the number of the group that holds every row
_SECTIONS = _ANSWERS, _SCORES, _BEHAVIOR, _OTHER = ("Answers", "Scores", "Behaviour", "Other")
_SCORE_COLUMNS = ("score", "strict_score", "strikeout")
_BEHAVIOR_COLUMNS = (
    "hints",
    "plays",
    "discards",
    "misplays",
    "points_lost",
    "hints_played",
    "hints_misplayed",
    "information_per_play",
    "communicativeness",
)
_MOST_VALUES, _BANDS = 7, 5  # a number with more values than that is cut into bands
_MOST_LEVELS, _MOST_GROUPS = 12, 8  # that a plot has room for


@dataclass(frozen=True)
class Offered:
    """A column, ready for either axis."""

    column: str
    title: str
    section: str  # of the menus
    levels: Sequence[str]  # along the horizontal axis
    places: "np.ndarray[Any, Any]"  # each row's level, or -1
    values: "np.ndarray[Any, Any] | None"  # each row's number, or NaN; None if there is no order
    kind: str  # "answer", "share", "number" or "name"
    bands: int | None = None  # into how many a number was cut


def view(
    title: str,
    variables: Sequence[Offered],
    people: Ints,
    split: Offered | None,
    colors: Sequence[str],
    name: str,
    notes: Sequence[str],
) -> Viewer:
    """The explorer. ``people`` tells whose each row is, and ``name`` is the frame's name."""
    rows = np.arange(len(variables[0].places))
    members = {_EVERYONE: rows}
    if split:
        members |= {i + 1: rows[split.places == i] for i in range(len(split.levels))}
    outcomes = [variable for variable in variables if variable.values is not None]
    groups = zip(["everyone", *(split.levels if split else [])], ["#555555", *colors], strict=True)
    data = {
        "name": name,
        "notes": notes,
        "split": split and split.column,
        "groups": [
            {"name": group, "color": color, "size": len(members[number])}
            for number, (group, color) in enumerate(groups)
        ],
        "variables": [_described(variable) for variable in variables],
        "pairs": {x.column: _against(x, outcomes, members, people) for x in variables},
    }
    return Viewer("explorer", title, data)


def explore(
    people: pd.DataFrame,
    name: str = "study.participants",
    columns: Sequence[str] | Mapping[str, str] | None = None,
) -> Viewer:
    """An interactive view of any answer, score or behaviour against any other, split by AI or not.

    It shows the means with their intervals, the least-squares slope, and the line that saves the
    plot for print. ``name`` is what that line calls ``people``. Each person counts once.

    It offers the answers, the scores, ``ai``, and each column that is named as a measure of
    ``study.behavior`` is, with or without a prefix: ``misplays``, ``ai_misplays``. ``columns``
    chooses others instead: a list, or a dict that gives each a title.

    >>> explore(study.participants, columns=["hanabiexp", "like"])
    <Survey explorer (simulated data): an interactive view>
    """
    check_type("people", people, pd.DataFrame, "a data frame")
    check_actors(people, np.full(len(people), True))
    if columns is None:
        named = [c for c in people if isinstance(c, str)]
        columns = [c for c in named if _section(people, c) != _OTHER and _fits(people[c])]
        columns += ["ai"] if _split(people) else []
    names = list(dict.fromkeys([columns] if isinstance(columns, str) else columns))
    titles = columns if isinstance(columns, Mapping) else {}
    filled = [c for c in names if _is_filled(people, c)]
    variables = [_variable(people, c, titles.get(c)) for c in filled]
    variables.sort(key=lambda variable: _SECTIONS.index(variable.section))
    if len(variables) < 2 or all(variable.values is None for variable in variables):
        raise InsufficientDataError("the explorer needs two columns with answers or numbers")
    split = _split(people)
    colors = list(style.palette(people).values()) if split else []
    title = "Survey explorer" + (f" ({LABEL.lower()})" if is_marked(people) else "")
    notes = _notes(people, [c for c in names if c not in filled])
    return view(title, variables, _persons(people).to_numpy(), split, colors, name, notes)


def _described(variable: Offered) -> dict[str, Any]:
    keys = ("column", "title", "section", "levels", "kind", "bands")
    return {key: getattr(variable, key) for key in keys} | {"digits": _digits(variable)}


def _digits(variable: Offered) -> int:
    """The decimals of a mean: two, or enough for a hundredth of the range."""
    spread = 0 if variable.values is None else np.ptp(variable.values[variable.places >= 0])
    return wording.decimals(spread / 10)


def _against(
    x: Offered, outcomes: Sequence[Offered], members: Mapping[int, Any], people: Ints
) -> dict[str, list[dict[str, Any]]]:
    """By outcome and group, the slope on ``x`` and a summary at each level of ``x``."""
    others = [y for y in outcomes if y is not x]
    cells: dict[Any, list[float]] = {}
    for shares in (True, False):  # `means` tells from a column's type which interval it needs
        cells |= _cells(x, [y for y in others if (y.kind == "share") == shares], members, people)
    return {
        y.column: [
            {
                "slope": _slope(x, y, rows, people),
                "cells": [cells.get((y.column, group, i), [0]) for i in range(len(x.levels))],
            }
            for group, rows in members.items()
        ]
        for y in others
    }


def _cells(
    x: Offered, outcomes: Sequence[Offered], members: Mapping[int, Any], people: Ints
) -> dict[Any, list[float]]:
    """By outcome, group and level: n, then the mean and its interval if there are enough people."""
    if not outcomes:
        return {}
    rows = np.concatenate(list(members.values()))
    wide = pd.DataFrame({i: y.values for i, y in enumerate(outcomes)}).iloc[rows]
    groups = np.repeat(list(members), [len(own) for own in members.values()])
    wide = wide.assign(group=groups, level=x.places[rows], participant=people[rows])
    long = wide.melt(["group", "level", "participant"], var_name="y")
    long = long[long["value"].notna() & (long["level"] >= 0)]
    if long.empty:
        return {}
    if outcomes[0].kind == "share":
        long = long.astype({"value": bool})
    table = means(long, ["y", "group", "level"], "value")
    digits, cells = [_digits(y) for y in outcomes], {}
    for cell in table.to_dict("records"):
        count = cell.get("groups", cell["n"])
        shown = ["mean"] if count >= FEWEST_PEOPLE else []
        shown += ["lower", "upper"] if count >= _FEWEST_FOR_INTERVAL else []
        numbers = [round(cell[column], digits[cell["y"]]) for column in shown]
        cells[outcomes[cell["y"]].column, cell["group"], cell["level"]] = [cell["n"], *numbers]
    return cells


def _slope(x: Offered, y: Offered, rows: Any, people: Ints) -> list[str]:
    """The least-squares slope and its 95% interval as text; or nothing, if it has no interval.

    Each person counts once, and the error comes from people. With one row each this is the slope of
    `stats.coefficients`, but a whole fit for each of some thousand pairs would take minutes.
    """
    if x.values is None or y.values is None:
        return []
    rows = rows[(x.places[rows] >= 0) & (y.places[rows] >= 0)]
    xs, ys = x.values[rows], y.values[rows]
    if len(rows) < FEWEST_PEOPLE or not np.ptp(xs) or not np.ptp(ys):
        return []
    own, line = pd.factorize(people[rows])[0], np.column_stack([np.ones(len(xs)), _standard(xs)])
    errors = Errors(summarize(_standard(ys), line, own, own, np.ones(len(xs))), 0.0, "statsmodels")
    found, unit = errors.of(np.array([[0.0, 1.0]])), ys.std() / xs.std()
    slope, half = unit * found.estimate[0], unit * found.se[0] * special.stdtrit(found.df[0], 0.975)
    if np.isnan(half):
        return []
    digits = wording.decimals(max(half, abs(slope) / 100))
    # Answers often give a tie such as 0.125, which must round the same way on every machine.
    ends = (round(value, digits + 6) for value in (slope, slope - half, slope + half))
    return [f"{value:z.{digits}f}" for value in ends]


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / values.std())


def _is_filled(people: pd.DataFrame, name: str) -> bool:
    """Whether a column has values. Those of a numeric answer must be several people's."""
    values = column(people, name)
    if _section(people, name) == _ANSWERS and values.dtype.kind in "iuf":
        return _persons(people)[values.notna().to_numpy()].nunique() >= FEWEST_PEOPLE
    return bool(values.notna().any())


def _section(people: pd.DataFrame, name: str) -> str:
    asked = words_for(name, people)
    if asked.get("consent") or asked.get("private"):
        return _OTHER
    if asked.get("measured"):
        return _BEHAVIOR
    if asked or getattr(column(people, name).dtype, "ordered", False):
        return _ANSWERS
    if name in _SCORE_COLUMNS:
        return _SCORES
    measured = any(f"_{name}".endswith(f"_{measure}") for measure in _BEHAVIOR_COLUMNS)
    return _BEHAVIOR if measured else _OTHER


def _fits(values: "pd.Series[Any]") -> bool:
    """Whether an axis can hold these values. Text may be an ID or a person's own words."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return len(values.dtype.categories) <= _MOST_LEVELS
    return values.convert_dtypes().dtype.kind in "biuf"


def _split(people: pd.DataFrame) -> Offered | None:
    if "ai" in people and 1 < people["ai"].nunique() <= _MOST_GROUPS:
        return _variable(people, "ai")
    return None


def _variable(people: pd.DataFrame, name: str, title: str | None = None) -> Offered:
    own = column(people, name).convert_dtypes()
    if name in ("participant", "game") or not (name == "ai" or _fits(own)):
        raise ArgumentError(
            f"cannot explore {name!r}: it takes numbers, true or false, or a categorical of up to "
            f"{_MOST_LEVELS} levels, and no IDs"
        )
    bands, values = None, None
    if getattr(own.dtype, "ordered", False):
        scale, values = answer_scale(people, name), scores(people, name).to_numpy()
        own, levels = own.cat.rename_categories(str), list[Any](scale)
        kind = "answer" if are_places(scale) else "number"  # whose axis has round numbers
    elif own.dtype.kind == "b":
        kind, levels, values = "share", [False, True], numbers(own, name)
    elif own.dtype.kind in "iuf":
        kind, values = "number", numbers(own, name)
        if _section(people, name) == _ANSWERS:
            own, bands = _shared_levels(own, _persons(people))
        elif own.nunique() > _MOST_VALUES:
            own, bands = banded(own, _BANDS), _BANDS
        levels = style.levels(own)
    else:
        kind, levels = "name", style.levels(own)
    return Offered(
        column=name,
        title=title or wording.title(name, people),
        section=_section(people, name),
        levels=[wording.answer(level, name, people) for level in levels],
        places=pd.Index(levels, dtype=object).get_indexer(pd.Index(own, dtype=object)),
        values=values,
        kind=kind,
        bands=bands,
    )


def _persons(people: pd.DataFrame) -> "pd.Series[Any]":
    return pd.Series(whose(people, np.full(len(people), True)).codes, people.index)


def _shared_levels(
    answers: "pd.Series[Any]", persons: "pd.Series[Any]"
) -> "tuple[pd.Series[Any], int | None]":
    """Numeric answers in levels that several people share, and the number of bands if they are cut.

    A band is named for its mean, since its lowest and highest values are somebody's own answers.
    """

    def are_shared(levels: "pd.Series[Any]") -> bool:
        return bool(persons.groupby(levels.array, observed=True).nunique().min() >= FEWEST_PEOPLE)

    if answers.nunique() <= _MOST_VALUES and are_shared(answers):
        return answers, None
    count = next((n for n in range(_BANDS, 1, -1) if are_shared(banded(answers, n))), 1)
    cut = banded(answers, count)
    centers = answers.astype(float).groupby(cut.array, observed=True).mean()
    gap = centers.diff().min()
    digits = 0 if gap >= 2 else wording.decimals(gap)
    return cut.cat.rename_categories([f"about {mean:z.{digits}f}" for mean in centers]), count


def _notes(people: pd.DataFrame, empty: Sequence[str]) -> list[str]:
    notes = [f"Left out, as too few rows have a value: {', '.join(empty)}."] if empty else []
    if _split(people) and (lacking := people["ai"].isna().sum()):
        notes.append(f"A split by AI leaves out the rows that have none ({lacking:,}).")
    return notes
