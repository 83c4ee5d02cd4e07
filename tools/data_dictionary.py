"""Write docs/data-dictionary.md from the tables' declarations and the codebook."""

from pathlib import Path

import pandas as pd

from hanabi_analysis.eger2017.questions import CODEBOOK, QUESTIONS
from hanabi_analysis.study.decisions import PREDICTIONS
from hanabi_analysis.study.schema import AGREEMENT, TIME, Column, declared

PAGE = Path(__file__).parents[1] / "docs" / "data-dictionary.md"
INTRO = """<!-- Written by `make dictionary`. Edit hanabi_analysis/study/schema.py instead. -->
# Data dictionary

Each table is a plain pandas frame with a default index. IDs are text, although some look like
numbers. A missing value is NA; `int64` and `bool` columns have none. Times are in UTC.

Where people played together, the tables that models take also have a `team_id`. It is the ID of
one of them, and is the same for all who are linked by shared games.
"""
ANSWERS = """
## Survey answers

Answers are ordered categories of the logs' words. `stats.coded` numbers them from 1, as the
authors' CSV does, and `ha.codebook()` gives this table as a frame. The labels are paraphrases: the
exact wording is in the [data's README](https://github.com/yawgmoth/HanabiData).

| Column | In the log | Asks | Answers, lowest first |
|---|---|---|---|"""


def describe(column: Column) -> str:
    if column.name in QUESTIONS:
        return "[answer](#survey-answers)"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return ", ".join(f"`{level}`" for level in column.dtype.categories)
    return "time" if column.dtype == TIME else str(column.dtype)


def render() -> str:
    lines = [INTRO.rstrip()]
    tables = {**declared(CODEBOOK), "agreement": AGREEMENT, "predictions": PREDICTIONS}
    for name, table in tables.items():
        lines += ["", f"## `{name}`", "", f"A row is {table.row}.", ""]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{c.name}` | {describe(c)} | {c.meaning} |" for c in table.columns]
    lines.append(ANSWERS)
    for q in QUESTIONS.values():
        answers = ", ".join(f"`{a}`" + f" {label}" * (a != label) for a, label in q.labels.items())
        lines.append(f"| `{q.name}` | `{q.log_name or q.name}` | {q.title} | {answers} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
