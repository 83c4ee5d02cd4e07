"""Ratings that set two blocks against each other, such as "I much preferred the second"."""

from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from hanabi_analysis import figures, wording
from hanabi_analysis.errors import CannotFitError
from hanabi_analysis.figures import style
from hanabi_analysis.metadata import attach_method, with_wording, wording_of
from hanabi_analysis.own_study.design import TERMS, UNKNOWN, DesignModel, Test
from hanabi_analysis.stats.results import attached_method, update_method

_NOTE = "The estimate is the mean number of steps from the middle in favour of the first named."
_UNTESTED = "A pair that too few people compared, or in only one order, has no test."


class Comparison(DesignModel):
    """Each of a person's two blocks has the steps in its favour, so the two have opposite signs.

    The difference between them counts each step twice. So the model is of half the steps, and its
    contrast is then the mean in favour of one side, allowing for which came first.
    """

    def takes(self, test: Test) -> bool:
        """Only what differs between a person's two blocks can be favoured."""
        if test == TERMS:
            return len(self.crossed) > max(1, len(self.within)) or bool(self.moderators)
        # Where both change from one block to the other, so that the signs cancel, nothing shows
        # whether one depends on the other.
        named = {"ai", *test.arguments} if test.method == "interaction" else set(test.arguments)
        if len(named.intersection(self.within)) > 1:
            return False
        if test.method == "pairs":
            return test.arguments[0] in self.within or not self.within
        return test.method in ("interaction", "slope", "pairs_at")

    def pairs(self, of: str = "ai", within: str | None = None) -> pd.DataFrame:
        """Each pair is tested among the people who compared just those two."""
        self._check_design(of)
        sides, tables, untested = self._sides(of), [], []
        factors = {name: each for name, each in self.stated.items() if name not in self.moderators}
        for pair in sorted({pair for pair in sides if len(pair) == 2}):
            people = [person for person, compared in sides.items() if compared == pair]
            rows = self._on(self.used[self.used.participant.isin(people)])
            among = replace(self, rows=rows, stated=factors)
            try:
                tables.append(DesignModel.pairs(among.for_design(between=False), of, within))
            except CannotFitError as error:
                untested.append(error)
        if untested and not tables:
            raise untested[0]
        if not tables:
            raise CannotFitError(f"nobody compared two blocks that differ in {self.name(of)}")
        names = {name: each for t in tables for name, each in attached_method(t).sides.items()}
        how = attached_method(tables[0])
        how = replace(how, sides=names, notes=[*how.notes, _UNTESTED] if untested else how.notes)
        return attach_method(pd.concat(tables, ignore_index=True), how)

    def tests(self) -> pd.DataFrame:
        """A person's two values add up to 0, so only what changes the steps can be tested."""
        self._check_one_pair()
        table = super().tests()
        parts = [set(term.split(":")) for term in table.term]
        changes_steps = [len(each) > 1 and len(each & {*self.within}) == 1 for each in parts]
        if not any(changes_steps):
            raise CannotFitError("nobody has both of the blocks that were compared")
        return table[changes_steps].reset_index(drop=True)

    @property
    def has_known_order(self) -> bool:
        """Whether it is known which of everyone's two blocks came first."""
        return bool((self.used.position != UNKNOWN).all())

    def plot(self, ax: Axes | None = None, by: str | None = None) -> Axes:
        """The steps in favour of one side of the most compared pair, by when people met it."""
        side, rows = self.within[0], self.shown_rows
        pairs = self._sides(side)
        pairs = pairs[pairs.map(len) == 2]
        usual = pairs.value_counts().index[0]
        rows = rows[rows.participant.isin(pairs.index[[pair == usual for pair in pairs]])]
        other, *_, level = rows.dropna(subset=self.outcome)[side].sort_values()
        rows = rows[rows[side] == level]
        ax = figures.score_by(rows, "block" if self.has_known_order else side, self.outcome, ax=ax)
        favored = wording.answer(level, side, rows)
        over = f" over {wording.answer(other, side, rows)}" if pairs.nunique() > 1 else ""
        with style.drawing(rows, ax):
            ax.axhline(0, color="0.6", lw=0.6, zorder=0)
            low, high = ax.get_ylim()
            ax.set_ylim(min(low, -0.2 * high), max(high, -0.05 * low))  # to show that line
            if self.has_known_order:
                label = f"Block with {favored} (n = {rows[self.outcome].count():,})"
                ax.set_xlabel(style.escape_mathtext(label))
            label = f"{self.title.strip('“”')}: steps in favour of {favored}{over}"
            ax.set_ylabel(style.escape_mathtext(label))
        return ax

    def _sides(self, column: str) -> "pd.Series[Any]":
        """For each person, the levels of a column that their blocks have."""
        levels = self.used[column].astype(str).astype(object).groupby(self.used.participant)
        return levels.agg(lambda each: tuple(sorted(set(each))))

    def _check_one_pair(self) -> None:
        if any(self._sides(name).nunique() > 1 for name in self.within[:1]):
            raise CannotFitError("people compared different pairs")

    def _fit(self, *more: str, **pairs: Any) -> pd.DataFrame:
        if "at" in pairs or not pairs:
            self._check_one_pair()
        halves = self.rows.assign(**{self.outcome: self.rows[self.outcome] / 2})
        halves = with_wording(halves, wording_of(self.rows))
        table = DesignModel._fit(replace(self, rows=halves), *more, **pairs)
        how = attached_method(table)
        notes = [*how.notes, _NOTE] if pairs else how.notes
        return update_method(table, notes=notes, items={**how.items, "in_favor": "steps"})

    def _words(self) -> str:
        test = "a test of the mean in favour of one side against 0"
        return f"{test}, allowing for the order" if self.order else test
