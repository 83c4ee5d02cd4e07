"""Errors and warnings that users can cause."""

import inspect
import operator
import warnings
from collections.abc import Collection, Iterable
from contextlib import suppress
from types import UnionType
from typing import Any


class HanabiAnalysisError(Exception):
    """The base of every error that input or arguments can cause."""


class HanabiAnalysisWarning(UserWarning):
    """Something was left out or replaced, and the work went on."""


class ArgumentError(HanabiAnalysisError, ValueError):
    """An argument has a value that the function cannot work with."""


class IllegalMoveError(HanabiAnalysisError, ValueError):
    """The rules forbid a move."""


class FileError(HanabiAnalysisError):
    """A file cannot be read or written. The message is ``file:line: cause``."""

    def __init__(self, file: object, line: int | None, cause: str) -> None:
        super().__init__(str(file), line, cause)
        self.file, self.line, self.cause = str(file), line, cause

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.cause}"


class AgentError(HanabiAnalysisError):
    """An agent raised an exception, or made an illegal move."""


class ConsentError(HanabiAnalysisError):
    """A file would show someone who has not consented to publication, or who may not have."""


class UnsettledError(HanabiAnalysisError):
    """A study's files have errors, so it gives no results and no export."""


class DataUnavailableError(HanabiAnalysisError):
    """The public data is not in the cache and cannot be downloaded."""


class InsufficientDataError(HanabiAnalysisError, ValueError):
    """The data lacks what a table, plot or model needs."""


class ModelError(HanabiAnalysisError, ValueError):
    """A model cannot be fitted as it was asked for, as when a column is misspelt."""


class CannotFitError(ModelError, InsufficientDataError):
    """A model was asked for rightly, but the data cannot support it."""


class RUnavailableError(HanabiAnalysisError):
    """R, rpy2 or an R package is missing."""


def warn(message: str, category: type[Warning] = HanabiAnalysisWarning) -> None:
    """Warn, and point to the caller's own line rather than to one of this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("hanabi_analysis."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def check_type(name: str, value: object, expected: type | UnionType, words: str) -> None:
    """Raise an `ArgumentError` that says in ``words`` what was expected, unless it was given."""
    if not isinstance(value, expected):
        raise ArgumentError(f"{name} must be {words}, not {type(value).__name__}")


def check_count(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """``value`` as a whole number from ``least`` to ``most``, or an `ArgumentError`."""
    with suppress(TypeError):
        number = operator.index(value)
        if not isinstance(value, bool) and least <= number and (most is None or number <= most):
            return number
    span = f"of at least {least}" if most is None else f"from {least} to {most}"
    raise ArgumentError(f"{name} must be a whole number {span}, not {value!r}")


def check_ids(name: str, noun: str, ids: object, known: Collection[str]) -> set[str]:
    """The ``known`` IDs that ``ids`` lists, in any case; all of them for None."""
    if isinstance(ids, str) or getattr(ids, "ndim", 1) > 1 or not isinstance(ids, Iterable | None):
        raise ArgumentError(f"{name} must list {noun} IDs, as a column of the study's tables does")
    spelled = {each.lower(): each for each in known}
    wanted = spelled.keys() if ids is None else {str(each).lower() for each in ids}
    if unknown := wanted - spelled.keys():
        raise ArgumentError(f"the study has no {noun} {min(unknown)!r}")
    return {spelled[each] for each in wanted}


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    """Raise an `ArgumentError` that lists the choices, unless ``value`` is one of them."""
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ArgumentError(f"{name} must be one of {listed}, not {value!r}")


def counted(count: int, noun: str) -> str:
    """Such as ``"1 game"`` or ``"2,040 games"``, for messages."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
