"""The models of the authors' R script, ``hanabi_analysis.R``.

The script reads ``participants.csv``, which has a row for each survey, not for each person. It
takes a blank ``age`` or ``gamer``, and the age ``na``, as levels of their own. ``blanks="level"``
does the same; ``blanks="missing"`` treats them as the tidy tables do.
"""

from hanabi_analysis.replication.script import (
    FORMULAS,
    acceptance,
    anova,
    correlations,
    permutations,
    rows,
    summed_like,
    tukey,
)

__all__ = [
    "FORMULAS",
    "acceptance",
    "anova",
    "correlations",
    "permutations",
    "rows",
    "summed_like",
    "tukey",
]
