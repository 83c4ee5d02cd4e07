"""What a frame carries beside its values: its wording, its method, and whether it is simulated.

No other module touches pandas' ``attrs``. All that is kept there is JSON, which Parquet can store.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, ParamSpec, Self

import numpy as np
import pandas as pd

P = ParamSpec("P")
# By column: the question's ``title``, its answers' ``labels``, and if it asks for ``consent``.
# A column that is ``measured`` has a title, but is no question. A ``private`` one could
# identify someone, and is shown only when it is asked for by name.
Wording = dict[str, dict[str, Any]]

LABEL = "Simulated data"
ID_PREFIX = "sim-"
_SIMULATED_ID = ID_PREFIX + r"([0-9]+-[0-9]+-)?[0-9]{4}"  # unlike a person's own, such as sim-ann
_IDS = ("game", "participant")
_WORDING, _METHOD, _SIMULATED, _INDEPENDENT = (
    "codebook",
    "analysis",
    "simulated",
    "rows_independent",
)
_MOST_DECIMALS = 15  # that a float can be rounded to


class TermPart(NamedTuple):
    """One variable of a model's term. ``C(deck)[3]`` is the column deck, in C, at the level 3."""

    column: str
    function: str = ""
    level: str | None = None


@dataclass(frozen=True)
class Method:
    """How a result was computed, and the parts of the names in its rows.

    ``notes`` are sentences with gaps, such as ``"Linear model {formula}."``, which are filled when
    they are shown. A user's text belongs in ``items``, and never in the sentence itself.
    """

    method: str = ""  # the function's name, such as "welch"
    notes: list[str] = field(default_factory=list)
    outcome: str | None = None
    factor: str | None = None  # the column whose levels the rows compare
    level: float = 0.95  # of its intervals
    residual_df: int | None = None  # where the table has no column for it
    margin: float | None = None  # of an equivalence test
    group: str = "group"  # what to call one of a mixed model's groups
    estimate: str = "estimate"  # the column that lies between ``lower`` and ``upper``
    items: Mapping[str, str | None] = field(default_factory=dict)  # for the gaps in ``notes``
    sides: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by contrast
    sizes: Mapping[str, Sequence[int]] | None = None  # by contrast, of the two groups of a test
    terms: Mapping[str, Sequence[Sequence[Any]]] = field(default_factory=dict)  # of `TermPart`
    baselines: Mapping[str, str] = field(default_factory=dict)  # each factor's first level

    def note(self) -> list[str]:
        """The sentences of a table's note. ``{of_outcome}`` is a gap that every one may have."""
        items = {"of_outcome": f" of {self.outcome}", **self.items}
        return [sentence.format_map(items) for sentence in self.notes]


class _Shared(dict[str, Any]):
    """A value that never changes, so that pandas need not copy it at every step."""

    def __deepcopy__(self, _: object) -> Self:
        return self


class _Uncompared(_Shared):
    """A value that has no say in whether a join keeps ``attrs``.

    pandas drops them all if any one differs, so joining two results would lose the mark of
    simulated data. `method_of` tells by the numbers whether the method that was kept still holds.
    """

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Uncompared)

    def __ne__(self, other: object) -> bool:
        return not self == other


def mark(frame: pd.DataFrame, simulated: bool = True) -> pd.DataFrame:
    """Mark ``frame`` as simulated. pandas carries the mark through most operations."""
    if simulated:
        frame.attrs[_SIMULATED] = True
    return frame


def is_marked(*sources: object) -> bool:
    """Whether any of these frames, series or studies is simulated."""
    return any(map(_is_marked, sources))


def inherit(frame: pd.DataFrame, *sources: object) -> pd.DataFrame:
    """Give ``frame`` the wording of what it was made from, and its mark."""
    if words := wording_of(*sources):
        with_wording(frame, words)
    return mark(frame, is_marked(*sources))


def keeps_mark(function: Callable[P, pd.DataFrame]) -> Callable[P, pd.DataFrame]:
    """Let a function's result `inherit` from its arguments."""

    @functools.wraps(function)
    def marking(*args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        return inherit(function(*args, **kwargs), *args, *kwargs.values())

    return marking


def with_wording(frame: pd.DataFrame, words: Wording | None) -> pd.DataFrame:
    """Let ``frame`` carry these words for its columns, or none."""
    if words is None:
        frame.attrs.pop(_WORDING, None)
    else:
        frame.attrs[_WORDING] = _Shared(words)
    return frame


def wording_of(*sources: object) -> Wording:
    """The wording of the first of these frames or series that carries one, else an empty one."""
    for source in sources:
        if carried := getattr(source, "attrs", {}).get(_WORDING):
            return _still_true(carried, source)
    return {}


def words_for(column: str, data: object) -> dict[str, Any]:
    """One column's wording. It is empty once something else has been written over the answers."""
    words = getattr(data, "attrs", {}).get(_WORDING, {}).get(column)
    return _still_true({column: words}, data).get(column, {}) if words else {}


def described(table: pd.DataFrame, how: Method) -> pd.DataFrame:
    """Let ``table`` carry ``how``. A named method holds only for the present numbers."""
    numbers = {name: values.tolist() for name, values in _floats(table)}
    checked = _Uncompared(vars(how), numbers=numbers, rows=len(table))
    table.attrs[_METHOD] = checked if how.method else _Shared(vars(how))
    return table


def method_of(table: pd.DataFrame, exact: bool = False) -> Method | None:
    """How a result, or a part of one, was computed. Unless ``exact``, it may have been rounded.

    It is None for any other table, and once numbers were changed or other rows added.
    """
    record = table.attrs.get(_METHOD)
    if not isinstance(record, dict):
        return None
    own, may_be_rounded = (
        record.get("numbers", {}),
        not exact and len(table) <= record.get("rows", 0),
    )
    for name, values in _floats(table):
        if name in own and not _are_among(values, own[name], may_be_rounded):
            return None
    if "note" in record:  # from a Parquet file that release 2 wrote
        record = record | {"notes": ["{note}"], "items": {"note": record["note"]}}
    return Method(**{name: record[name] for name in vars(Method()) if name in record})


def take_as_independent(frame: pd.DataFrame) -> None:
    """Let tests take these rows as independent without a warning, as a published one did."""
    frame.attrs[_INDEPENDENT] = True


def is_taken_as_independent(frame: pd.DataFrame) -> bool:
    """Whether the rows come from a frame that was given to `take_as_independent`."""
    return bool(frame.attrs.get(_INDEPENDENT))


def _is_marked(source: object) -> bool:
    if not isinstance(source, pd.DataFrame | pd.Series):
        return getattr(source, "simulated", False) is True
    # Joining and concatenating drop ``attrs``, but keep the IDs.
    ids = (source[name] for name in _IDS if source.ndim == 2 and name in source)
    return bool(source.attrs.get(_SIMULATED)) or any(
        column.dtype == "str" and column.str.match(_SIMULATED_ID).any()
        for column in ids
        if column.ndim == 1
    )


def _still_true(words: Wording, data: object) -> Wording:
    """Without the questions whose column holds something other than their answers.

    Only rows of people or games are checked: a summary's column holds counts or correlations.
    """
    if not isinstance(data, pd.DataFrame) or not any(name in data for name in _IDS):
        return dict(words)
    types = data.dtypes.to_dict() if data.columns.is_unique else {}

    def holds(name: str, labels: Mapping[str, str]) -> bool:
        if types[name].kind in "iuf":  # the answers' numbers or codes, or means of those
            ends = [0, len(labels), *pd.to_numeric(pd.Series(list(labels)), "coerce").dropna()]
            return bool(data[name].dropna().between(min(ends), max(ends)).all())
        is_categorical = isinstance(types[name], pd.CategoricalDtype)
        found = (
            types[name].categories if is_categorical else data[name].dropna().unique()
        ).tolist()
        return not found or not {*labels, *labels.values()}.isdisjoint(map(str, found))

    return {
        name: own
        for name, own in words.items()
        if name not in types or not own.get("labels") or holds(name, own["labels"])
    }


def _are_among(values: np.ndarray, own: list[float], may_be_rounded: bool) -> bool:
    if np.isin(values, own).all():
        return True
    places = range(_MOST_DECIMALS + 1) if may_be_rounded else ()
    with np.errstate(over="ignore"):
        return any(np.isin(values, np.round(own, decimals)).all() for decimals in places)


def _floats(table: pd.DataFrame) -> list[tuple[str, np.ndarray]]:
    floats = ((name, values) for name, values in table.items() if values.dtype.kind == "f")
    return [(str(name), values.dropna().to_numpy(dtype=float)) for name, values in floats]
