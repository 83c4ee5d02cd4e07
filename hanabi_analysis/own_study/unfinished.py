"""Results that hold whether unfinished games are left out, or count at their points so far.

People who quit games that go badly flatter the AI that they quit, if those games are left out.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from hanabi_analysis.errors import CannotFitError
from hanabi_analysis.metadata import attach_method
from hanabi_analysis.stats.results import attached_method

STEP = (
    "Score was tested without the unfinished games, and with them at their points so far; we "
    "report the larger p, and an interval that spans both."
)
_NOTE = (
    "The test and any interval hold both without the unfinished games, and with them at their "
    "points so far."
)


def in_both(finished: pd.DataFrame, so_far: pd.DataFrame) -> pd.DataFrame:
    """The result of the ``finished`` games, claiming only what the result ``so_far`` shows too."""
    if len(finished) != len(so_far):
        raise CannotFitError("some group finished none of its games")
    how, table = attached_method(finished), finished.drop(columns="p_holm", errors="ignore")
    if "F" in table:
        is_weaker = ~(so_far.p <= finished.p)
        for name in ("F", "p", "df_residual"):
            table[name] = finished[name].mask(is_weaker, so_far[name])
    else:
        table["lower"] = np.minimum(finished.lower, so_far.lower)
        table["upper"] = np.maximum(finished.upper, so_far.upper)
        larger = pd.Series(np.maximum(finished.p, so_far.p))
        estimate = "tau" if "tau" in table else "estimate"
        are_opposed = finished[estimate] * so_far[estimate] < 0
        table["p"] = larger.mask(are_opposed & larger.notna(), 1.0)
        table.insert(list(table).index("n"), "with_unfinished", so_far[estimate])
    done = ", ".join(filter(None, [how.items.get("errors"), "with and without unfinished games"]))
    return attach_method(
        table, replace(how, notes=[*how.notes, _NOTE], items={**how.items, "errors": done})
    )
