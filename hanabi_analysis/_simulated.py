"""Keeping simulated data marked as such, from the study's tables to exported files."""

import functools
import os
from collections.abc import Callable
from typing import ParamSpec

import pandas as pd

P = ParamSpec("P")
LABEL = "Simulated data"
ID_PREFIX = "sim-"
# Set by a report on simulated data, and by `load_study` when it has to use the demo. Its user did
# not choose that, and may build frames and figures that no mark reaches. So all output is marked.
EVERYWHERE = "HANABI_SIMULATED"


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


def everywhere() -> bool:
    """Whether all output is to be marked."""
    return os.environ.get(EVERYWHERE) == "1"


def keeps_mark(function: Callable[P, pd.DataFrame]) -> Callable[P, pd.DataFrame]:
    """Mark a function's result if one of its arguments is simulated."""

    @functools.wraps(function)
    def marking(*args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        return mark(function(*args, **kwargs), is_marked(*args, *kwargs.values()))

    return marking
