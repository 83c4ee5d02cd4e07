"""What a frame carries beside its values: its wording, its method, and whether it is simulated.

No other module touches pandas' ``attrs``. All that is kept there is JSON, which Parquet can store.
pandas copies ``attrs`` whatever is done to the values, so wording and method are checked against
the values before they are used.
"""

import functools
import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple, ParamSpec, Self

import numpy as np
import pandas as pd

P = ParamSpec("P")
# By column: the question's ``title``, its answers' ``labels`` or a number's ``range``, and if it
# asks for ``consent``. A column that is ``measured`` has a title, but is no question. A ``private``
# one could identify someone, and is shown only when it is asked for by name. Of a question that is
# asked ``per_game``, a block has the mean. One that sets two blocks against each other has
# ``both_sides_in`` the column of that name, with opposite signs.
Wording = dict[str, dict[str, Any]]
# The IDs and the worded columns of tables as they were when they got their words.
Originals = dict[tuple[str, ...], pd.DataFrame]

LABEL = "Simulated data"
ID_PREFIX = "sim-"
_SIMULATED_ID = ID_PREFIX + r"(\d+-\d+-)?0\d{3,4}(-\d{3})?"  # ours, and not such as sim-2024-1
_NUMBER = re.compile(r"[-+]?\d*\.?\d+")
_MEANING = ("title", "labels", "range")  # the part of a column's wording that recoding ends
_ROW_KEYS = (["participant"], ["participant", "block"], ["game"], ["participant", "ai"])
_IDS = ("participant", "block", "game", "ai")
_MARKED_NAMES: dict[str, str] = {}  # the one copy of each name that only simulated tables have
_SIMULATED_NUMBERS: set[float] = set()  # by which simulated results are known among real ones
_WORDING, _METHOD, _SIMULATED = "codebook", "analysis", "simulated"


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
    events: Mapping[str, str] = field(default_factory=dict)  # by outcome, if there are several
    columns: Sequence[str] = ()  # of the result, in the order in which they came

    def note(self) -> list[str]:
        """The sentences of a table's note. ``{of_outcome}`` is a gap that every one may have."""
        items = {"of_outcome": f" of {self.outcome}", **self.items}
        return [sentence.format_map(items) for sentence in self.notes]


class _Shared(dict[str, Any]):
    """A value that never changes, so that pandas need not copy it at every step."""

    def __deepcopy__(self, _: object) -> Self:
        return self


class _Words(_Shared):
    """A frame's wording, with the values that it was given for.

    Those stay in memory and reach no file, since they include the rows that a user filtered out.
    """

    originals: Originals

    def __reduce__(self) -> tuple[Any, ...]:
        return _Shared, (dict(self),)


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
    """Mark ``frame`` as simulated.

    pandas drops ``attrs`` in joins and in summaries such as ``crosstab``, but hands on the very
    objects that name the columns and list the categories. So the frame gets copies of those, which
    are equal to any others and are known again by their identity.
    """
    if not simulated:
        return frame
    frame.attrs[_SIMULATED] = True
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.CategoricalDtype):
            marked = pd.CategoricalDtype(dtype.categories.copy(), dtype.ordered)
            vars(marked.categories)[_SIMULATED] = True
            codes = frame.iloc[:, place].cat.codes
            frame.isetitem(place, pd.Categorical.from_codes(codes, dtype=marked))
    if frame.columns.dtype == "str":
        names = list(map(_marked_name, frame.columns))
        as_objects = pd.StringDtype("python", np.nan)  # Arrow would keep only the letters
        frame.columns = pd.Index(names, dtype=as_objects, name=frame.columns.name)
    return frame


def is_marked(*sources: object) -> bool:
    """Whether any of these frames, series or studies is simulated."""
    return any(map(_is_marked, sources))


def says_if_simulated(frame: pd.DataFrame) -> bool:
    """Whether a column says of each row if it is simulated, as in the files that we write."""
    values = frame.get(_SIMULATED)
    return isinstance(values, pd.Series) and values.dtype.kind == "b"


def inherit(frame: pd.DataFrame, *sources: object) -> pd.DataFrame:
    """Give ``frame`` the wording of what it was made from, and its mark."""
    if words := wording_of(*sources):
        with_wording(frame, words)
    if is_marked(*sources):
        frame.attrs[_SIMULATED] = True
        if _METHOD in frame.attrs:
            _SIMULATED_NUMBERS.update(_telling_numbers(frame))
    return frame


def keeps_mark(function: Callable[P, pd.DataFrame]) -> Callable[P, pd.DataFrame]:
    """Let a function's result `inherit` from its arguments."""

    @functools.wraps(function)
    def marking(*args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        return inherit(function(*args, **kwargs), *args, *kwargs.values())

    return marking


def with_wording(
    frame: pd.DataFrame, words: Wording | None, originals: Originals | None = None
) -> pd.DataFrame:
    """Attach these words for the present values of the columns. None removes all words.

    Tables that are given the same ``originals`` keep their words when they are merged.
    """
    if words is None:
        frame.attrs.pop(_WORDING, None)
        return frame
    carried = _Words(words)
    carried.originals = {} if originals is None else originals
    kept = [name in words or name in _IDS for name in frame.columns]
    original = frame.loc[:, ~frame.columns.duplicated() & np.array(kept, dtype=bool)]
    original.attrs = {}
    carried.originals[tuple(original.columns)] = original
    frame.attrs[_WORDING] = carried
    return frame


def wording_of(*sources: object) -> Wording:
    """The wording of the first of these frames or series that carries one, else an empty one."""
    for source in sources:
        if carried := getattr(source, "attrs", {}).get(_WORDING):
            return _still_valid(carried, source)
    return {}


def words_for(column: str, data: object) -> dict[str, Any]:
    """One column's wording. Once the column is recoded, it has no title, labels or range."""
    words = getattr(data, "attrs", {}).get(_WORDING, {}).get(column)
    return _still_valid({column: words}, data)[column] if words else {}


def codes_of(answers: Iterable[object]) -> dict[str, float]:
    """What each of a scale's answers counts as: itself if all are rising numbers, else its place.

    >>> codes_of([0, 5, 10]), codes_of(["no", "yes"])
    ({'0': 0.0, '5': 5.0, '10': 10.0}, {'no': 1.0, 'yes': 2.0})
    """
    texts = list(map(str, answers))
    numbers = [float(text) for text in texts if _NUMBER.fullmatch(text)]
    if len(numbers) < len(texts) or numbers != sorted(set(numbers)):
        numbers = [float(place) for place in range(1, len(texts) + 1)]
    return dict(zip(texts, numbers, strict=True))


def attach_method(table: pd.DataFrame, how: Method) -> pd.DataFrame:
    """Attach ``how`` to ``table``. It lapses when the table's numbers are changed."""
    columns = zip(table.columns, table.dtypes, table.to_numpy(dtype=object).T, strict=True)
    numbers = {str(n): sorted(_floats(values)) for n, dtype, values in columns if dtype.kind == "f"}
    table.attrs[_METHOD] = _Uncompared(vars(how), numbers=numbers, columns=list(map(str, table)))
    return table


def method_of(table: pd.DataFrame) -> Method | None:
    """How a result, or a part of one, was computed.

    It is None for any other table, and once numbers were changed or other rows added.
    """
    record = table.attrs.get(_METHOD)
    if not isinstance(record, dict):
        return None
    computed = record.get("numbers", {})
    for name, values in zip(table.columns, table.to_numpy(dtype=object).T, strict=True):
        if name in computed and not _floats(values).issubset(computed[name]):
            return None
    return Method(**{name: record[name] for name in vars(Method()) if name in record})


def without_method(table: pd.DataFrame) -> pd.DataFrame:
    """Remove the method, so that no part of ``table`` passes for a result."""
    table.attrs.pop(_METHOD, None)
    return table


def computed_columns(table: pd.DataFrame) -> set[str]:
    """The float columns that came with a result. Any other table has none."""
    if method_of(table) is None:
        return set()
    return set(table.attrs[_METHOD].get("numbers", ())).intersection(table.columns)


def _marked_name(name: str) -> str:
    """The copy of a column's name that only simulated tables have."""
    if name not in _MARKED_NAMES and len(name) > 1:  # Python has only one of each single letter
        # With an equal string interned first, Python never takes the copy for its own use.
        _MARKED_NAMES[sys.intern(name)] = name[:1] + name[1:]
    return _MARKED_NAMES.get(name, name)


def _is_marked(source: object) -> bool:
    if not isinstance(source, pd.DataFrame | pd.Series):
        return getattr(source, "simulated", False) is True
    if source.attrs.get(_SIMULATED):
        return True
    if isinstance(source, pd.Series):
        names, dtypes = [source.name], [source.dtype]
    elif says_if_simulated(source):
        return bool(source[_SIMULATED].any())
    else:
        names, dtypes = list(source.columns), list(source.dtypes)
    for axis in source.axes:
        names += axis.names
        dtypes += [level.dtype for level in getattr(axis, "levels", [axis])]
    if any(_MARKED_NAMES.get(name) is name for name in names if isinstance(name, str)):
        return True
    categories = [dtype.categories for dtype in dtypes if isinstance(dtype, pd.CategoricalDtype)]
    if any(_SIMULATED in vars(each) for each in categories):
        return True
    if isinstance(source, pd.Series):
        return False
    is_joined = not source.attrs  # a real result and a simulated one leave none
    if is_joined and not _SIMULATED_NUMBERS.isdisjoint(_telling_numbers(source)):
        return True
    return _has_simulated_ids(source)


def _telling_numbers(frame: pd.DataFrame) -> set[float]:
    """A result's errors, bounds and p-values, if they have too many digits to recur by chance."""
    columns = frame.loc[:, [name in ("se", "lower", "upper", "p") for name in frame.columns]]
    return {x for x in _floats(columns.to_numpy(dtype=object).flat) if float(f"{x:.12g}") != x}


def _has_simulated_ids(frame: pd.DataFrame) -> bool:
    """Whether an ID is simulated. Rows appended to real ones have lost every other mark."""
    if _WORDING in frame.attrs:  # it is a table of one study, which would have said so
        return False
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    columns = [*(values for _, values in frame.items()), *map(pd.Series, levels)]
    texts = (values.astype("str") for values in columns if values.dtype.kind == "O")
    likely = (values for values in texts if values.str.startswith(ID_PREFIX).any())  # is quicker
    return any(values.str.fullmatch(_SIMULATED_ID).any() for values in likely)


def _still_valid(words: Wording, data: Any) -> Wording:
    """``words``, less the titles and labels of columns that were recoded since."""
    frame = data.to_frame() if isinstance(data, pd.Series) else data
    originals = getattr(data.attrs[_WORDING], "originals", {})
    matches = [_Match(frame, original) for original in originals.values()]
    checked = dict(words)
    for name, column_words in words.items():
        if name == "ai":  # an AI's label goes with its name, in any row
            continue
        if (values := _values(frame, name)) is not None:
            checked[name] = _checked(column_words, name, values, matches)
    return checked


@dataclass
class _Match:
    """The place of each of a frame's rows in an original, or -1 where it has none."""

    frame: pd.DataFrame
    original: pd.DataFrame

    @functools.cached_property
    def by_index(self) -> np.ndarray:
        """The places found by the index, which a selection of rows keeps."""
        known, index = self.original.index, self.frame.index
        if known.is_unique and known.dtype.kind == index.dtype.kind == "i":
            return known.get_indexer(index)
        return np.arange(len(index)) if known.equals(index) else np.full(len(index), -1)

    @functools.cached_property
    def by_id(self) -> np.ndarray:
        """The places found by the first set of IDs that tells the original's rows apart."""
        for key in _ROW_KEYS:
            rows, known = _ids(self.frame, key), _ids(self.original, key)
            if rows and known and len(set(known)) == len(known):
                places = {row: place for place, row in enumerate(known)}
                return np.array([places.get(row, -1) for row in rows])
        return np.full(len(self.frame), -1)


def _ids(frame: pd.DataFrame, key: list[str]) -> list[tuple[Any, ...]]:
    """Each row's values in these columns; empty if the frame lacks one of them."""
    columns = []
    for name in key:
        values = _values(frame, name)
        if values is None or len(values) != len(frame):
            return []
        columns.append(values.tolist())
    return list(zip(*columns, strict=True))


def _values(frame: pd.DataFrame, name: str) -> "pd.Series[Any] | None":
    """The column of this name, or the labels of the axis that a summary made of it."""
    if name in frame.columns:
        values = frame[name]
        return values.iloc[:, 0] if isinstance(values, pd.DataFrame) else values
    for axis in frame.axes:
        if name in axis.names:
            return pd.Series(axis.get_level_values(name))
    return None


def _checked(
    words: dict[str, Any], name: str, values: "pd.Series[Any]", matches: list[_Match]
) -> dict[str, Any]:
    """One column's words, if its rows are found unchanged in an original.

    Where the rows cannot be found, as in a summary, answers in the question's own words still
    speak for themselves. Numbers do not.
    """
    recoded = {key: value for key, value in words.items() if key not in _MEANING}
    labels = words.get("labels", {})
    if not _is_in_order(values, labels):
        return recoded
    answered = pd.notna(values.array)
    now = values.array[answered]
    matches = [m for m in matches if name in m.original and len(m.frame) == len(values)]
    is_changed = False
    for way, match in product(("by_index", "by_id"), matches):
        places = getattr(match, way)[answered]
        if (places < 0).any():
            continue
        before = match.original[name].array[places]
        compared = pd.notna(before)  # filling in a missing answer recodes no other
        # The index of another table may lead to a few answers that are equal by chance.
        fewest = len(now) / 2 if way == "by_index" else min(len(now), 1)
        if compared.sum() < fewest:
            continue
        if _are_same(now[compared], before[compared]):
            return words
        if _are_codes(now[compared], before[compared]):
            by_code = {str(code): label for code, label in enumerate(labels.values(), 1)}
            return words | {"labels": by_code}
        is_changed = way == "by_id"  # an index may have been reset, so it proves no change
    if is_changed or values.dtype.kind in "iuf":
        return recoded
    return words if set(map(str, now.unique())) <= set(labels) else recoded


def _is_in_order(values: "pd.Series[Any]", labels: Mapping[str, str]) -> bool:
    """Whether the answers, if they have an order, still have the question's."""
    if not getattr(values.dtype, "ordered", False):
        return True
    answers = list(map(str, values.cat.categories.tolist()))
    return [a for a in answers if a in labels] == [a for a in labels if a in answers]


def _are_same(now: Any, before: Any) -> bool:
    """Whether these are equal as text, or as numbers if ``now`` holds numbers."""
    if now.dtype == before.dtype:
        return bool((now == before).all())
    if now.dtype.kind in "iuf":
        numbers = pd.to_numeric(np.asarray(before), errors="coerce")
        return np.array_equal(np.asarray(now, dtype=float), numbers)
    return list(map(str, now.tolist())) == list(map(str, before.tolist()))


def _are_codes(now: Any, before: Any) -> bool:
    """Whether ``now`` counts the answers ``before`` from 1, as `stats.coded` does with words."""
    if now.dtype.kind not in "iuf" or not isinstance(before, pd.Categorical):
        return False
    return np.array_equal(np.asarray(now, dtype=float), before.codes + 1)


def _floats(values: Iterable[object]) -> set[float]:
    """Those that are numbers with decimals, and not missing."""
    return {float(value) for value in values if isinstance(value, float) and not math.isnan(value)}
