"""Compiling with numba. Import this late: numba is slow to load."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Compiler:
    """A decorator that compiles on first use, and keeps the result until ``sources`` change."""

    def __init__(self, sources: Iterable[Path], **options: Any) -> None:
        self._digest = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]
        self._options = {"nogil": True, "error_model": "numpy", **options}

    def __call__(self, function: _Function) -> _Function:
        # numba misses a change to a helper in another file. It names its cache after the function.
        function.__qualname__ += f"_{self._digest}"
        try:
            return cast(_Function, numba.njit(cache=True, **self._options)(function))
        except RuntimeError:  # no folder can be written to
            return cast(_Function, numba.njit(**self._options)(function))
