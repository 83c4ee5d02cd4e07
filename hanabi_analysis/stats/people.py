"""Which person each row belongs to.

By default each person counts once, and errors come from people. docs/methods.md gives the method,
and `clustered` computes its errors.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pandas as pd

from hanabi_analysis.errors import ModelError, check_choice
from hanabi_analysis.stats.formula import Floats, Ints, Mask, column

PERSON, TEAM = "participant", "team_id"
_IDS = (TEAM, PERSON, "person", "subject", "participant_id", "subject_id", "pid")
_OF_GAMES = ("score", "strict_score", "strikeout")
_MOST_UNFINISHED = 0.05  # the share of games; so few cannot bias a comparison by much
PEOPLE, MODEL = "people", "model"  # where errors come from
# With fewer degrees of freedom, these errors are too unsure for an interval (Tipton, 2015).
FEWEST_DF = 4
AS_THEY_ARE = "Each row counts as independent."


class People(NamedTuple):
    """Each used row's person, as a number from 0, and the column that identifies them."""

    codes: Ints
    unit: str = PERSON

    @property
    def number(self) -> int:
        """The number of people."""
        return int(self.codes.max(initial=-1)) + 1

    @property
    def repeat(self) -> bool:
        """Whether anyone has several rows."""
        return self.number < len(self.codes)

    def cells(self, factors: Iterable[Any] = ()) -> Ints:
        """A number for each row's person and its levels of these factors."""
        cells = self.codes
        for levels in factors:
            codes = pd.factorize(levels)[0] + 1
            cells = pd.factorize(cells * (codes.max() + 1) + codes)[0]
        return cells

    def weights(self, factors: Sequence[Any] = ()) -> Floats:
        """Each row's `shares`, over the number of its person's rows with the same levels."""
        cells = self.cells(factors)
        return np.asarray(self.shares(factors) / np.bincount(cells)[cells])

    def shares(self, factors: Sequence[Any]) -> Floats:
        """For each row, how much its cell counts: 1, unless its person has unusually many.

        In ``ai + C(block)`` someone with 500 blocks has many cells with each AI, and would count
        that often. So at no level does anyone count for more cells than the median person does.
        """
        shares = np.ones(len(self.codes))
        varying = [levels for levels in factors if self.cells([levels]).max() >= self.number]
        if len(varying) < 2:
            return shares
        cells = pd.Series(self.cells(varying))
        for levels in varying:
            at_level = self.cells([levels])
            counts = cells.groupby(at_level).nunique().to_numpy()
            shares = np.minimum(shares, np.ceil(np.median(counts)) / counts[at_level])
        return shares

    def note(self) -> str:
        """The sentence on the errors for a table's note. It has the gap ``{unit}``."""
        if self.repeat:
            return (
                "Each {unit} counts once, and errors come from the differences between them "
                "(CR2, with Satterthwaite's degrees of freedom)."
            )
        return "Errors allow for unequal spread (HC2, with Satterthwaite's degrees of freedom)."

    def items(self) -> dict[str, str | None]:
        """The words that fill the `note`, and those that an APA sentence adds."""
        done = "each counted once, with robust errors" if self.repeat else "robust errors"
        return {"unit": self.unit, "errors": done}

    def counts(self) -> dict[str, int]:
        """The column ``groups`` for a result, unless ``n`` already counts people."""
        return {"groups": self.number} if self.repeat else {}


def by_people(errors: str) -> bool:
    """Whether the option ``errors`` asks for the default."""
    check_choice("errors", errors, (PEOPLE, MODEL))
    return errors == PEOPLE


def whose(data: pd.DataFrame, used: Mask, group: str | None = None) -> People:
    """The people of the ``used`` rows, or their ``group`` if that keeps each person together.

    A row of no known person goes with the other rows of its game, or else stands alone.
    """
    codes, unit = np.full(used.sum(), -1), None
    for name, ids in _identifiers(data):
        numbered = pd.factorize(ids[used])[0]
        unknown = (codes < 0) & (numbered >= 0)
        if unknown.any():
            codes[unknown], unit = numbered[unknown] + codes.max() + 1, unit or name
    codes = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
    people = People(pd.factorize(codes)[0], "team" if unit == TEAM else unit or PERSON)
    if group is None or (group == PERSON and unit == TEAM):
        return people
    groups = People(pd.factorize(column(data, group)[used])[0], group)
    if group != "game" and len(set(people.cells([groups.codes]))) > people.number:
        raise ModelError(
            f"one {people.unit} has rows in several groups of {group!r}, so those are not "
            f"independent. Group by {people.unit!r} instead, as in "
            f"stats.mixed('score ~ ai + C({group})', data)."
        )
    if group == "game" and people.number < groups.number:
        return people
    return groups


def _identifiers(data: pd.DataFrame) -> list[tuple[str, npt.NDArray[Any]]]:
    """The columns that can tell whose a row is, the best first."""
    columns = []
    for name in _IDS:
        if name in data.columns:
            columns.append((name, column(data, name).to_numpy(dtype=object)))
        elif name in data.index.names:
            columns.append((name, data.index.get_level_values(name).to_numpy(dtype=object)))
    # In our own tables it is an ID. In a frame of the user's it may count a person's games.
    if "game" in data.columns and (columns or "turn" in data.columns):
        games = column(data, "game")
        if games.dtype == "str":
            columns.append(("game", games.to_numpy(dtype=object)))
    return columns


def check_actors(data: pd.DataFrame, used: Mask, factors: Sequence[Any]) -> None:
    """Refuse to pool what people did with what AIs did. ``factors`` are of the ``used`` rows."""
    if "actor" not in data.columns:
        return
    actors = pd.Series(column(data, "actor")[used].to_numpy(dtype=object))
    cells = People(np.zeros(len(actors), dtype=np.intp)).cells(factors)
    if actors.groupby(cells).nunique().max() > 1:
        raise ModelError(
            "the rows mix the play of people with that of AIs. Choose one side, as in "
            "data.query(\"actor == 'human'\"), or make actor one of the factors."
        )


def check_unfinished(data: pd.DataFrame, outcome: str) -> None:
    """Refuse to compare the finished games alone, if many others were given up."""
    if outcome not in _OF_GAMES or "ending" not in data.columns:
        return
    is_unfinished = column(data, "ending").eq("unfinished") & column(data, outcome).isna()
    if is_unfinished.sum() > max(1, _MOST_UNFINISHED * len(data)):
        raise ModelError(
            f"{is_unfinished.sum():,} of these {len(data):,} games are unfinished. People may quit "
            "the games that go badly, which flatters the rest. ha.Analysis(study).score() allows "
            f"for that. To compare the finished games anyway, pass data.dropna(subset={outcome!r})."
        )


def has_enough(df: Any) -> Any:
    """Whether these degrees of freedom, rounded, give an interval and a test."""
    return np.round(df, 1) >= FEWEST_DF
