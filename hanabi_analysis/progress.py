"""Progress bars."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(label: str, total: int | None, unit: str, **options: Any) -> "tqdm[Any]":
    """A bar on standard error. The ``options`` are tqdm's."""
    live = sys.stderr.isatty() or "ipykernel" in sys.modules
    pause = 0.1 if live else 10  # a log keeps every update
    return tqdm(
        desc=label, total=total, unit=unit, unit_scale=unit == "B", mininterval=pause, **options
    )
