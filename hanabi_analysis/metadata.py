"""What a frame carries beside its values: its columns' wording, and whether it is simulated."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, Self

import pandas as pd

# The wording of a study's questions and answers, which its frames carry in their ``attrs``.
#
# The order of the answers needs no such help: it is that of an ordered categorical.


KEY = "codebook"


class Wording(dict[str, dict[str, Any]]):
    """By column: the question's ``title``, its answers' ``labels``, and if it asks for ``consent``.

    A column that is ``measured`` has a title, but is no question.

    It is a dict, so that pandas can write it to Parquet.
    """

    def __deepcopy__(self, _: object) -> Self:
        return self  # pandas would copy it in every operation on the frame


def wording_of(*sources: object) -> Wording:
    """The wording of the first of these frames or series that carries one, else an empty one."""
    carried = (getattr(source, "attrs", {}).get(KEY) for source in sources)
    return Wording(next(filter(None, carried), {}))


# Keeping simulated data marked as such, from the study's tables to exported files.


P = ParamSpec("P")
LABEL = "Simulated data"
ID_PREFIX = "sim-"


def mark(frame: pd.DataFrame, simulated: bool = True) -> pd.DataFrame:
    """Mark ``frame`` in its ``attrs``, which pandas carries through most operations."""
    if simulated:
        frame.attrs["simulated"] = True
    return frame


def is_marked(*sources: object) -> bool:
    """Whether any of these frames, series or studies is simulated."""
    return any(map(_is_marked, sources))


def _is_marked(source: object) -> bool:
    if not isinstance(source, pd.DataFrame | pd.Series):
        return getattr(source, "simulated", False) is True
    # Joining and concatenating drop ``attrs``, but keep the IDs.
    ids = (source[name] for name in ("game", "participant") if source.ndim == 2 and name in source)
    return bool(source.attrs.get("simulated")) or any(
        column.dtype == "str" and column.str.startswith(ID_PREFIX).any()
        for column in ids
        if column.ndim == 1
    )


def keeps_mark(function: Callable[P, pd.DataFrame]) -> Callable[P, pd.DataFrame]:
    """Mark a function's result if one of its arguments is simulated, and pass on their wording."""

    @functools.wraps(function)
    def marking(*args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        result, sources = function(*args, **kwargs), (*args, *kwargs.values())
        if words := wording_of(*sources):
            result.attrs[KEY] = words
        return mark(result, is_marked(*sources))

    return marking
