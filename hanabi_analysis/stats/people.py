"""Which person each row belongs to.

By default each person counts once, and errors come from people. docs/methods.md gives the method,
and `clustered` computes its errors.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hanabi_analysis.errors import ModelError, check_choice
from hanabi_analysis.game.record import HUMAN
from hanabi_analysis.game.rules import UNFINISHED
from hanabi_analysis.metadata import words_for
from hanabi_analysis.stats.formula import Floats, Ints, Mask, column

PERSON, TEAM = "participant", "team_id"
# The columns that can tell whose a row is, the best first, each with what it counts.
_IDS = {
    TEAM: "team",
    PERSON: PERSON,
    "person": PERSON,
    "subject": "subject",
    "participant_id": PERSON,
    "person_id": PERSON,
    "subject_id": "subject",
    "pid": PERSON,
    "prolific_pid": PERSON,
}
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
        numbered = pd.factorize(ids.to_numpy(dtype=object)[used])[0]
        unknown = (codes < 0) & (numbered >= 0)
        if unknown.any():
            codes[unknown], unit = numbered[unknown] + codes.max() + 1, unit or name
    codes = np.where(codes < 0, -1 - np.arange(len(codes)), codes)
    people = People(pd.factorize(codes)[0], unit or PERSON)
    if group is None or (group == PERSON and unit == "team"):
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


def id_columns(data: pd.DataFrame) -> list[tuple[str, "pd.Series[Any]"]]:
    """What each column of people's or teams' IDs counts, with its values. The best is first."""
    found = []
    for name, unit in _IDS.items():
        if not (copies := _columns_called(name, data)):
            continue
        ids = copies[0]
        for other in copies[1:]:  # a merge leaves two
            ids, other = ids.astype(object), other.astype(object)
            if (ids.notna() & other.notna() & (ids != other)).any():
                raise ModelError(
                    f"{ids.name!r} and {other.name!r} differ, so it is not clear whose a row is. "
                    f"Rename the one that tells to {name!r}."
                )
            ids = ids.where(ids.notna(), other.to_numpy())
        found.append((unit, ids))
    return found


def unit_column(data: pd.DataFrame, name: str) -> tuple[str, str]:
    """The column that an argument names, and what it counts. `PERSON` stands for the best IDs."""
    if name == PERSON and (found := id_columns(data)):
        unit, ids = found[0]
        return str(ids.name), unit
    return name, _IDS.get(name, name)


def units_in(data: pd.DataFrame, name: str) -> tuple["pd.Series[Any]", str]:
    """The IDs of a `unit_column`, and what they count. Someone in no team stands for themselves."""
    label, unit = unit_column(data, name)
    ids = column(data, label)
    if name == PERSON and unit == "team" and ids.hasnans:
        is_known = np.any([each.notna() for _, each in id_columns(data)], axis=0)
        codes = whose(data, np.full(len(data), True)).codes
        ids = pd.Series(codes, data.index, name=label).where(is_known)
    return ids, unit


def without_teams(data: pd.DataFrame) -> pd.DataFrame:
    """The frame in which each member of a team is a person of their own."""
    return data.drop(columns=[name for name in data.columns if _plain(name) == _plain(TEAM)])


def _identifiers(data: pd.DataFrame) -> list[tuple[str, "pd.Series[Any]"]]:
    """The `id_columns`, and then any IDs of games."""
    found = id_columns(data)
    # In our own tables it is an ID. In a frame of the user's it may count a person's games.
    if found or "turn" in data.columns:
        found += [("game", ids) for ids in _columns_called("game", data) if ids.dtype == "str"]
    return found


def _columns_called(name: str, data: pd.DataFrame) -> list["pd.Series[Any]"]:
    """The column or index level of this name; or else all that have it in another spelling."""
    levels = [level for level in data.index.names if isinstance(level, str) and level not in data]
    labels = [label for label in (*data.columns, *levels) if _plain(label) == _plain(name)]
    return [
        data.index.get_level_values(label).to_series(data.index)
        if label in levels
        else column(data, str(label))
        for label in ([name] if name in labels else labels)
    ]


def _plain(label: object) -> str:
    """A column's name without capitals, spaces, underscores or the suffix that a merge adds."""
    return re.sub(r"(_[xy])+$|[ _.-]", "", str(label).lower())


def is_of_games(outcome: str) -> bool:
    """Whether a column holds what only a finished game has."""
    return _plain(outcome) in map(_plain, _OF_GAMES)


def check_actors(data: pd.DataFrame, used: Mask, factors: Sequence[Any] | None = None) -> None:
    """Refuse to pool what people did with what AIs did. ``factors`` are of the ``used`` rows."""
    or_else = "" if factors is None else ", or make actor one of the factors"
    for values in _columns_called("actor", data):
        actors = pd.Series(values.to_numpy(dtype=object)[used])
        cells = People(np.zeros(len(actors), dtype=np.intp)).cells(factors or ())
        if actors.isin([HUMAN]).any() and actors.groupby(cells).nunique().max() > 1:
            raise ModelError(
                "the rows mix the play of people with that of AIs. Choose one side, as in "
                f"data.query(\"{values.name} == 'human'\"){or_else}."
            )


def check_outcome(data: pd.DataFrame, outcome: str) -> None:
    """Refuse to test a column that only `Analysis` tests rightly."""
    if words_for(outcome, data).get("both_sides_in") == outcome:
        raise ModelError(
            f"{outcome!r} sets two blocks against each other, and each has the answer with the "
            "other sign, so a difference between them counts it twice. ha.Analysis(study).scales() "
            "tests the mean in favour of one side."
        )
    if is_of_games(outcome):
        _check_unfinished(data, outcome)


def _check_unfinished(data: pd.DataFrame, outcome: str) -> None:
    """Refuse to compare the finished games alone, if many others were given up."""
    game_ids, endings = _columns_called("game", data), _columns_called("ending", data)
    in_blocks = _columns_called("games_unfinished", data)
    if in_blocks and not game_ids:
        played = _columns_called("games_played", data)
        count, games = in_blocks[0].sum(), min((each.sum() for each in played), default=len(data))
        finished = f"data.drop(columns={in_blocks[0].name!r})"
    elif game_ids or endings:
        is_unfinished = column(data, outcome).isna().to_numpy()
        if endings:  # a game may also lack its score because its log is lost
            is_unfinished = is_unfinished & np.any([e.isin([UNFINISHED]) for e in endings], axis=0)
        count, games = is_unfinished.sum(), len(data)
        finished = f"data.dropna(subset={outcome!r})"
    else:
        return
    if count > max(1, _MOST_UNFINISHED * games):
        raise ModelError(
            f"{count:,.0f} of these {games:,.0f} games are unfinished. People may quit the games "
            "that go badly, which flatters the rest. ha.Analysis(study).score() allows for that. "
            f"To compare the finished games anyway, pass {finished}."
        )


def has_enough(df: Any) -> Any:
    """Whether these degrees of freedom, rounded, give an interval and a test."""
    return np.round(df, 1) >= FEWEST_DF
