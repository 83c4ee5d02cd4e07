"""Which AI people chose, when they were asked to choose."""

import math
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.stats import binomtest, fisher_exact
from scipy.stats.contingency import odds_ratio
from statsmodels.stats.contingency_tables import StratifiedTable, Table2x2

from hanabi_analysis import figures, wording
from hanabi_analysis.errors import CannotFitError
from hanabi_analysis.metadata import Method, TermPart, attach_method, inherit
from hanabi_analysis.own_study.design import (
    ONE_ORDER,
    TERMS,
    DesignModel,
    Test,
    first_blocks,
    listed,
)
from hanabi_analysis.stats.results import contrast_name, contrast_sides

BINOMIAL, MAINLAND_GART = "exact binomial", "Mainland-Gart"
FISHER, MANTEL_HAENSZEL = "Fisher's exact", "Mantel-Haenszel"
_VOTES = "Votes for the first AI of each pair, among the n who met both and chose one of them."
_NOTES = {
    BINOMIAL: "Exact binomial tests against one half, with Clopper-Pearson intervals.",
    MAINLAND_GART: "Where the orders were unbalanced, the share and its exact test allow for "
    "which AI came first (Mainland-Gart).",
    FISHER: "Fisher's exact tests.",
    MANTEL_HAENSZEL: "Where the orders were unbalanced, the test allows for which AI came first "
    "(Mantel-Haenszel).",
}


class ForcedChoice(DesignModel):
    """Which AI people chose. Each pair of AIs is compared on those who met both, and chose one."""

    def takes(self, test: Test) -> bool:
        """It has no outcome but the AI, and only the factors that a person has one level of."""
        if not {*test.arguments} <= {"ai", *self.stated}:
            return False
        if test == TERMS:
            return len(self.crossed) > 1
        return test.method == "pairs" and test.arguments[0] == "ai"

    def pairs(self, of: str = "ai", within: str | None = None) -> pd.DataFrame:
        """The ``share`` of the votes for each pair's first AI, with an exact test."""
        self._check(of, within)
        self._check_design("ai")
        rows = []
        for pair, votes in self._votes().items():
            for level, own in votes.groupby(within, observed=True) if within else [(None, votes)]:
                if len(cast := own.dropna(subset="chose")):
                    counts = (len(cast), len(own) - len(cast))
                    found = (int(cast.chose.sum()), *preference(cast), *counts)
                    rows.append((level, contrast_name(*pair), *found))
        columns = ["votes", "share", "lower", "upper", "p", "test", "n", "dropped"]
        table = pd.DataFrame(rows, columns=[within or "level", "contrast", *columns])
        if len(table) and not table.p.count():
            raise CannotFitError(ONE_ORDER)
        table = table if within else table.drop(columns="level")
        return self._table(table, Method("votes", [_VOTES], estimate="share"))

    def tests(self) -> pd.DataFrame:
        """Whether the votes differ between two levels of a factor."""
        rows = []
        for (pair, votes), factor in product(self._votes().items(), self._varying("factor")):
            cast = votes.dropna(subset="chose")
            for levels in combinations(cast[factor].drop_duplicates().sort_values(), 2):
                groups = [cast[cast[factor] == level] for level in levels]
                names = listed(wording.answer(level, factor, self.rows) for level in levels)
                count = sum(map(len, groups))
                found = (*_difference(groups), count, len(votes) - count)
                rows.append((f"ai:{factor}", contrast_name(*pair), names, *found))
        columns = ["term", "contrast", "levels", "p", "test", "n", "dropped"]
        terms = {f"ai:{name}": [TermPart("ai"), TermPart(name)] for name in self.stated}
        return self._table(pd.DataFrame(rows, columns=columns), Method("fisher", terms=terms))

    def plot(self, ax: Axes | None = None, by: str | None = None) -> Axes:
        """The share of each answer, at each level of the factor ``by``."""
        people, answers = first_blocks(self.rows), list(self.rows[self.outcome].cat.categories)
        by = by if by in self.stated else None
        return figures.likert(people, self.outcome, by, ax, answers, centered=False)

    def _votes(self) -> dict[tuple[str, str], pd.DataFrame]:
        """For each pair of AIs, everyone. Those whose answer counts have 1 or 0 in ``chose``.

        ``first`` is -1 if they met the pair's first AI last, 1 if the other, and 0 if nobody knows.
        """
        people, found = first_blocks(self.rows), {}
        latest = self.rows.astype({"ai": str}).groupby(["participant", "ai"]).position.max()
        places = latest.unstack().reindex(people.participant).set_axis(people.index)
        for other, ai in combinations(map(str, self.rows.ai.drop_duplicates().sort_values()), 2):
            chose = people[self.outcome].astype(object).map({ai: 1, other: 0}).astype("Int64")
            first = np.sign(places[other] - places[ai])
            found[ai, other] = people.assign(chose=chose.where(first.notna()), first=first)
        return found

    def _table(self, table: pd.DataFrame, how: Method) -> pd.DataFrame:
        if table.empty:
            raise CannotFitError("too few people chose between two AIs that they had met")
        tests = [name for name in _NOTES if name in set(table.test)]
        how = replace(
            how,
            notes=[*how.notes, *(_NOTES[name] for name in tests)],
            factor="ai",
            sides=contrast_sides(self._votes()),
            baselines=dict.fromkeys(self._varying("factor"), ""),
        )
        words = listed(f"{'' if name == FISHER else 'the '}{name} test" for name in tests)
        return self._worded(attach_method(inherit(table, self.rows), how), words)


def is_balanced(votes: pd.DataFrame) -> bool:
    """Whether the numbers in the two orders differ by at most the square root of the votes.

    A liking for the last partner then spreads the votes no more than tossing a coin does.
    """
    return bool(votes["first"].sum() ** 2 <= len(votes))


def preference(votes: pd.DataFrame) -> tuple[float, float, float, float, str]:
    """The share for the first AI, its bounds, its p, and the name of the test."""
    if is_balanced(votes):
        test = binomtest(int(votes.chose.sum()), len(votes))
        low, high = test.proportion_ci()
        return test.statistic, low, high, test.pvalue, BINOMIAL
    (for_first, against_first), (for_last, against_last) = (
        _counts(votes[votes["first"] == order]) for order in (1, -1)
    )
    if not (for_first + against_first and for_last + against_last):
        return math.nan, math.nan, math.nan, math.nan, MAINLAND_GART
    # The order against whether the partner met first was chosen. Its odds ratio is the product of
    # the AI's odds in the two orders, in which a liking for either place cancels.
    table = [[for_first, against_first], [against_last, for_last]]
    result = odds_ratio(table)
    # An empty cell would make the share 0 or 1, so each then gains a half (Haldane and Anscombe).
    ratio = result.statistic if np.all(table) else Table2x2(np.add(table, 0.5)).oddsratio
    share, low, high = 1 - 1 / (1 + np.sqrt([ratio, *result.confidence_interval()]))
    return share, low, high, fisher_exact(table).pvalue, MAINLAND_GART


def _difference(groups: list[pd.DataFrame]) -> tuple[float, str]:
    """The p of a difference between two groups' votes, and the name of the test."""
    if all(map(is_balanced, groups)):
        return fisher_exact(list(map(_counts, groups))).pvalue, FISHER
    tables = [[_counts(own[own["first"] == order]) for own in groups] for order in (1, 0, -1)]
    tables = [table for table in tables if np.sum(table) > 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        test = StratifiedTable(np.stack(tables, axis=-1)).test_null_odds(correction=True)
    return (test.pvalue if np.isfinite(test.statistic) else math.nan), MANTEL_HAENSZEL


def _counts(votes: pd.DataFrame) -> list[int]:
    """The votes for the first AI, and against it."""
    return [int(votes.chose.sum()), int((votes.chose == 0).sum())]
