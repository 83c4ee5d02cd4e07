"""The compiled half of the engine. It checks no input: the modules one level up do that.

State lives in NumPy records, which numba passes as bare pointers, without reference counting.
This module compiles the kernels, and runs them so that they can be stopped.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar, cast

import numpy as np
from numba.core import event

from hanabi_analysis.jit import Compiler

Record = Any  # a NumPy record: fields are attributes in a kernel, and items in Python
Array = Any
NO_LIMIT = 2**62
# For an argument that is a literal or a narrow integer: numba would compile the callee once more.
int64 = cast(Callable[[int], int], np.int64)
_Result = TypeVar("_Result")

_FOLDER = Path(__file__).parent
_SOURCES = [
    *sorted(_FOLDER.glob("*.py")),
    _FOLDER.parent / "geometry.py",
    _FOLDER.parent / "settings.py",
]
# A kernel may call itself, but not with a literal argument and not through another kernel: numba
# crashes on loading either from its cache.
kernel = Compiler(_SOURCES, forceinline=True)
large_kernel = Compiler(_SOURCES)  # is not copied into its callers, which takes seconds to compile


def stoppable(job: Callable[[], _Result], budget: Record, seconds: float | None = None) -> _Result:
    """Run ``job``, and set ``budget["limit"]`` to 0 after ``seconds`` or on an interrupt.

    Compiled code sees neither clocks nor signals, so it runs in a thread while this one watches.
    """
    deadline = monotonic() + (threading.TIMEOUT_MAX if seconds is None else seconds)
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(job)
            # On Windows a signal does not end a wait.
            while not running.done() and (left := deadline - monotonic()) > 0:
                wait([running], min(left, 0.1))
        finally:
            budget["limit"] = 0
    return running.result()


@contextmanager
def on_compiling(notify: Callable[[], object]) -> Iterator[None]:
    """Call ``notify`` once, if a kernel turns out not to be in the cache."""

    class Listener(event.Listener):
        notified = False

        def on_start(self, _: object) -> None:
            if not self.notified:
                self.notified = True
                notify()

        def on_end(self, _: object) -> None:
            """The end needs no notice."""

    with event.install_listener("numba:compile", Listener()):
        yield
