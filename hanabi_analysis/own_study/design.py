"""The model of one outcome, as its study's design calls for. See docs/methods.md."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.linalg import eigvalsh
from scipy.special import fdtrc
from scipy.stats import binomtest, fisher_exact

from hanabi_analysis import figures, stats, wording
from hanabi_analysis.errors import CannotFitError, HanabiAnalysisWarning
from hanabi_analysis.metadata import (
    Method,
    TermPart,
    described,
    inherit,
)
from hanabi_analysis.stats.contrasts import hypotheses, pairs_of
from hanabi_analysis.stats.formula import Floats, design, independent, is_ordered, prepare
from hanabi_analysis.stats.mixed_models import residuals
from hanabi_analysis.stats.results import (
    contrast_name,
    contrast_sides,
    described_method,
    redescribed,
    wald,
)

BY_POSITION, BY_TREND = "C(block)", "log2_block"
MOST_ANSWERS = 11  # of an ordinal outcome; more are taken as numbers
ENOUGH = 5  # people, to estimate how people differ, or how a deck does
_FEW_BLOCKS = 4
_PLAIN_G = "Hedges' g is of the unadjusted means."
_UNEQUAL = "Each cell of the design has a variance of its own (Welch-James tests)."
_NONE = 1e-10  # of a variance or of degrees of freedom: only rounding error
_TOO_FEW = "the values are too few or too alike for a model"
OUTCOME = "outcome_1"
BLOCK = ["participant", "block"]


@dataclass(frozen=True, eq=False)
class DesignModel:
    """How one column of ``blocks`` is analysed. Get one from `Plan.model`.

    Every test of the column is of this one model. No name of the user's enters its formula: in
    ``rows`` the columns are called ``outcome_1``, ``factor_1``, ``covariate_1`` and so on.
    """

    rows: pd.DataFrame  # a row a block; the outcome is missing in those that are left out
    outcome: str  # its column in ``rows``
    title: str
    group: str  # "participant" or "team"
    stated: Mapping[str, str]  # the user's name of each such column
    repeated: bool = False  # whether people have several rows
    order: str | None = None  # the term that allows for the order of the blocks
    slopes: str | None = None  # the term of which each person has an effect of their own
    unused: int = 0  # the later blocks that have the outcome, but that this model cannot take
    decks: tuple[str, ...] = ()  # columns with the share of a row's games that was on one deck
    kind: str | None = None  # what such outcomes are called, where they are too many to name
    step: str = "block"  # or "game", where the rows are games

    @cached_property
    def used(self) -> pd.DataFrame:
        """The rows that the model is fitted to."""
        return self.rows.dropna(subset=self.outcome)

    @cached_property
    def crossed(self) -> list[str]:
        """The AI and the factors, if they vary."""
        return self._varying("ai", "factor")

    @property
    def ordinal(self) -> bool:
        """Whether the outcome is a choice among ordered answers."""
        return is_ordered(self.rows[self.outcome])

    @property
    def confounded(self) -> bool:
        """Whether the order of the blocks cannot be told from the AI."""
        return self.repeated and self.order is None and "ai" in self.crossed

    def on_codes(self) -> "DesignModel":
        """The same model, with the answers' codes as numbers."""
        return replace(self, rows=stats.coded(self.rows, self.outcome))

    def for_design(self, between: bool) -> "DesignModel":
        """The model that suits the blocks that have the outcome.

        A study within people may have asked a question once, which is then compared between them.
        """
        if self.ordinal and len(self.rows[self.outcome].cat.categories) > MOST_ANSWERS:
            return self.on_codes().for_design(between)
        known = self.used.sort_values("block", kind="stable")
        # Meeting an AI again calls for random slopes, which the ordinal model does not have.
        slopes = not self.ordinal and _repeaters(known, "ai") >= ENOUGH
        used = known if slopes else known.drop_duplicates(["participant", "ai"])
        model = self
        if between:
            used = known[known.index.isin(first_blocks(self.rows).index)]
        elif _repeaters(used) < max(2, min(ENOUGH, known.participant.nunique() / 2)):
            used = first_blocks(known)
        else:
            own = "ai" if slopes and used.ai.nunique() > 1 else None
            model = replace(self, repeated=True, order=_order_term(used), slopes=own)
        rows = self.rows.copy()
        rows[self.outcome] = rows[self.outcome].where(rows.index.isin(used.index))
        return replace(model, rows=rows, unused=len(known) - len(used))

    def with_decks(self, games: pd.DataFrame) -> "DesignModel":
        """The model with a term for the decks, if they are shared and none goes with another term.

        ``games`` are those of the model's rows. Rare decks count as one.
        """
        games = games.dropna(subset="score").merge(self.used[BLOCK])
        common = games.groupby("deck").participant.transform("nunique") >= ENOUGH
        played = pd.get_dummies(games.deck.astype(object).where(common), dtype=float)
        shares = played.groupby([games.participant, games.block]).mean()
        shared = self.used[BLOCK].join(shares, on=BLOCK)[played.columns]
        if shared.empty:
            return self
        others = design(prepare(self.formula(), self.rows)).matrix
        kept = independent(np.column_stack([np.ones(len(shared)), shared]))[1:] - 1
        both = np.column_stack([others, shared.iloc[:, kept]])
        if len(independent(both)) < len(independent(others)) + len(kept):
            return self
        decks = {f"deck_{nth}": shared[deck] for nth, deck in enumerate(shared.columns[kept], 1)}
        return replace(self, rows=self.rows.assign(**decks), decks=tuple(decks))

    def formula(self, *more: str) -> str:
        """The fixed effects."""
        terms = [" * ".join(self.crossed), self.order, *self._varying("covariate"), *self.decks]
        return f"{self.outcome} ~ {' + '.join(filter(None, [*terms, *more])) or 1}"

    def means(self) -> pd.DataFrame:
        """The mean with each AI, at each level of the factors."""
        cluster = "participant" if self.used.duplicated(["participant", "ai"]).any() else None
        by = ["ai", *self._varying("factor")]
        rows = self.rows
        if self.outcome != "score":  # the mean of one person's answers would be their answer
            people = self.used.groupby(by, observed=True).participant.transform("nunique")
            rows = rows.assign(**{self.outcome: self.used[self.outcome].where(people > 1)})
        return self.shown(self._worded(stats.means(rows, by, self.outcome, cluster)))

    def pairs(self, of: str = "ai", within: str | None = None) -> pd.DataFrame:
        """The contrast of each pair of AIs, or of a factor's levels."""
        self._check(of, within)
        if self.repeated or self.ordinal or within or of != "ai":
            return self._fit(pairs=of, within=within)
        welch = self._worded(stats.welch(self.rows, "ai", self.outcome), "Welch's t-test")
        if self.formula() == f"{self.outcome} ~ ai":
            if not welch.p.count():
                raise CannotFitError(_TOO_FEW)
            return welch
        table = self._fit(pairs=of)
        table.insert(list(table).index("n"), "g", welch.g)
        return redescribed(table, notes=[*described_method(table).notes, _PLAIN_G])

    def tests(self) -> pd.DataFrame:
        """The test of the AI, of each factor and interaction, and of each covariate."""
        self._check()
        formula = self.formula()
        with _fitting():
            table = stats.anova(formula, self.rows, type=3, group=self._by, slopes=self.slopes)
        stated = table[table.term.str.match("ai|factor|covariate")]
        if self._spreads_differ():
            tested = list(hypotheses(prepare(formula, self.rows), 3).values())
            tests = self._welch_james(tested[row] for row in stated.index).set_axis(stated.index)
            stated = stated.drop(columns="sum_sq").assign(**tests.drop(columns="se"))
            how = replace(described_method(table), residual_df=None)
            stated = described(stated, replace(how, notes=["Tests of type III.", _UNEQUAL]))
        return self._worded(stated.reset_index(drop=True), self._words())

    def interaction(self, factor: str) -> pd.DataFrame:
        """How the effect of the AI at each level differs from that at the first."""
        self._check("ai", factor)
        table = self._fit().drop(columns="p_term", errors="ignore")
        terms = described_method(table).terms
        columns = table.term.map(lambda name: [part[0] for part in terms.get(name, ())])
        return table[columns.map(["ai", factor].__eq__)].reset_index(drop=True)

    def order_effect(self) -> pd.DataFrame:
        """Each later block against each earlier one; or, of many blocks or games, their trend."""
        self._check()
        if self.order is None:
            raise CannotFitError("the order of the blocks cannot be told from the AI")
        if self.order == BY_TREND:
            return _term(self._fit(), BY_TREND, f"each doubling of the {self.step}s played")
        table = self._fit(pairs=BY_POSITION)
        blocks = described_method(table).sides.values()
        sides = contrast_sides((f"block {later}", f"block {earlier}") for later, earlier in blocks)
        return redescribed(table.assign(contrast=list(sides)), sides=sides)

    def per_point(self) -> pd.DataFrame:
        """What goes with one point more in the block's mean score."""
        self._check()
        return _term(self._fit("score"), "score", "each point of score")

    def against_score(self) -> Axes:
        """A plot of the model of `per_point`."""
        by = "ai" if "ai" in self.crossed else None
        with _fitting():
            return figures.fitted(self.formula("score"), self.rows, "score", by, self._by)

    def diagnostics(self) -> Figure:
        """Plots of the residuals, to judge whether the model fits."""
        with _fitting():
            return figures.diagnostics(self.formula(), self.rows, self._by)

    def residuals(self) -> "pd.Series[float]":
        """What least squares leaves of the outcome, rounded to keep ties; NA if it cannot fit."""
        with suppress(CannotFitError):
            return residuals(self.formula(), self.rows).residual.round(9)
        return pd.Series(np.nan, self.rows.index)

    def shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """A result with the user's own names for the factors and covariates, to be saved."""
        how = described_method(table)
        names = {name: own for name, own in self.stated.items() if own not in table}
        named = partial(re.sub, r"(?<![^:])\w+", lambda found: names.get(found[0], found[0]))
        terms = {named(term): parts for term, parts in how.terms.items()}
        table = table.assign(term=table.term.map(named)) if "term" in table else table
        baselines = {**how.baselines, **{names.get(k, k): v for k, v in how.baselines.items()}}
        return redescribed(table.rename(columns=names), terms=terms, baselines=baselines)

    def name(self, column: str) -> str:
        """The AI, a factor or a covariate in words, for a sentence."""
        return "the AI" if column == "ai" else f"“{wording.title(column, self.rows)}”"

    def _varying(self, *kinds: str) -> list[str]:
        columns = [name for name in ("ai", *self.stated) if name.startswith(kinds)]
        return [name for name in columns if self.used[name].nunique() > 1]

    def _check(self, *compared: str | None) -> None:
        if (count := self.used.participant.nunique()) < 2:
            one = "one person" if self.group == "participant" else "one team"
            raise CannotFitError(f"{one} is too few for a model" if count else "nobody has a value")
        if lacking := [name for name in compared if name and name not in self.crossed]:
            raise CannotFitError(f"fewer than two levels of {self.name(lacking[0])} have a value")
        cells = self.used[self.crossed]
        if len(self.crossed) > 1 and len(cells.drop_duplicates()) < math.prod(cells.nunique()):
            names = listed(map(self.name, self.crossed))
            raise CannotFitError(f"a combination of {names} has no value")

    @property
    def _by(self) -> str | None:
        return "participant" if self.repeated else None

    def _fit(self, *more: str, **pairs: Any) -> pd.DataFrame:
        formula = self.formula(*more)
        with _fitting():
            if self.ordinal:
                table = stats.ordinal(formula, self.rows, group=self._by, **pairs)
            elif self.repeated or not more:
                table = stats.mixed(formula, self.rows, self._by, self.slopes, **pairs)
            else:
                table = stats.coefficients(formula, self.rows)
        if self._spreads_differ(*more):
            model, how = prepare(formula, self.rows), described_method(table)
            rows = np.eye(len(table))
            if pairs:
                rows = pairs_of(model, self.rows, pairs["pairs"], pairs.get("within")).contrasts
            tested = table.estimate[rows[:, 0] < 1].dropna()  # an intercept is no difference
            tests = self._welch_james(rows[tested.index, None]).set_axis(tested.index)
            found = wald(tested, tests.se, tests.df_residual, 0.05).assign(df=tests.df_residual)
            table = table.drop(columns="p_holm", errors="ignore").assign(**found)
            table = described(table, replace(how, notes=[*how.notes, _UNEQUAL]))
        return self._worded(table, self._words(*more))

    def _spreads_differ(self, *more: str) -> bool:
        """Whether each cell gets a variance of its own, which takes two people in each."""
        if more or self.repeated or self.ordinal or not self.crossed:
            return False
        return bool(self.used.groupby(self.crossed, observed=True).size().min() > 1)

    def _welch_james(self, tested: Iterable[Floats]) -> pd.DataFrame:
        """Test that each set of contrasts is 0, as Johansen (1980) does; ``se`` is of its first.

        A cell's variance comes from its own residuals. Of groups alone, these are Welch's tests.
        """
        full = design(prepare(self.formula(), self.rows)).matrix
        kept, outcome = independent(full), self.used[self.outcome].to_numpy(float)
        inverse = np.linalg.pinv(full[:, kept])
        residual = outcome - full[:, kept] @ (inverse @ outcome)
        cells = pd.get_dummies(self.used.groupby(self.crossed, observed=True).ngroup()).to_numpy().T
        freedom = cells @ (1 - np.sum(full[:, kept] * inverse.T, axis=1))
        variances, rows = cells @ residual**2 / freedom.clip(min=_NONE), []
        for contrasts in tested:
            weights, df = contrasts[:, kept] @ inverse, len(contrasts)
            parts = np.einsum("c,cn,in,jn->cij", variances, cells, weights, weights)
            cov, estimate = parts.sum(axis=0), weights @ outcome
            if (
                min(freedom) < _NONE
                or eigvalsh(cov, weights @ weights.T)[0] < _NONE * outcome.var()
            ):
                raise CannotFitError(_TOO_FEW)
            shares = np.linalg.solve(cov, parts)
            traces = np.einsum("cij,cji->c", shares, shares) + np.einsum("cii->c", shares) ** 2
            doubt = np.sum(traces / freedom) / 2
            scale = df + 2 * doubt - 6 * doubt / (df + 2)
            ratio, lower_df = (
                estimate @ np.linalg.solve(cov, estimate) / scale,
                df * (df + 2) / 3 / doubt,
            )
            rows.append((cov[0, 0] ** 0.5, ratio, fdtrc(df, lower_df, ratio), lower_df))
        return pd.DataFrame(rows, columns=["se", "F", "p", "df_residual"])

    def _worded(self, table: pd.DataFrame, model: str = "") -> pd.DataFrame:
        """The notes name no outcome, so that the rows of one table can share them."""
        items = {**described_method(table).items, "unit": self.group, "of_outcome": ""}
        terms = str(items.get("formula")).partition("~")[2]
        items |= {
            "formula": "outcome ~" + re.sub(r"deck_1( \+ deck_\d+)*", "deck", terms),
            "model": model,
        }
        return redescribed(table, items=items, group=self.group, outcome=self.outcome)

    def _words(self, *more: str) -> str:
        """The model, for a methods paragraph."""
        position = f"the {self.step}'s position"
        terms = [
            *map(self.name, self.crossed),
            *{0: [], 1: [], 2: ["their interaction"]}.get(
                len(self.crossed), ["their interactions"]
            ),
            *{None: [], BY_POSITION: [position]}.get(self.order, [f"the logarithm of {position}"]),
            *map(self.name, self._varying("covariate")),
            *["the deck"] * bool(self.decks),
            *["the block's score"] * len(more),
        ]
        kind = "cumulative-logit" if self.ordinal else "linear"
        fixed = f"{'fixed effects' if terms[1:] else 'a fixed effect'} of {listed(terms)}"
        if not self.repeated:
            unequal = ", with a variance for each cell and Welch-James tests"
            how = "least squares" + unequal * self._spreads_differ(*more)
            how = "Wald tests" if self.ordinal else how
            return f"a {kind} model with {fixed} ({how})"
        own = {None: "", "ai": " and effect of the AI"}.get(self.slopes, " and trend")
        random = f"a random intercept{own} for each {self.group.replace('participant', 'person')}"
        how = "REML, Satterthwaite's degrees of freedom"
        how = "adaptive quadrature, Wald tests" if self.ordinal else how
        return f"a {kind} mixed model with {fixed}, and {random} ({how})"


class ForcedChoice(DesignModel):
    """Which AI people chose. Each pair of AIs is compared on those who met both, and chose one."""

    def pairs(self, of: str = "ai", within: str | None = None) -> pd.DataFrame:
        """The ``share`` of the votes for each pair's first AI, with an exact test."""
        self._check(of, within)
        rows = []
        for pair, votes in self._votes().items():
            for level, own in votes.groupby(within, observed=True) if within else [(None, votes)]:
                if count := int(own.chose.count()):
                    test = binomtest(int(own.chose.sum()), count)
                    counts = (count, len(own) - count)
                    found = (test.k, test.statistic, *test.proportion_ci(), test.pvalue, *counts)
                    rows.append((level, contrast_name(*pair), *found))
        columns = [within, "contrast", "votes", "share", "lower", "upper", "p", "n", "dropped"]
        table = pd.DataFrame(rows, columns=columns)[list(filter(None, columns))]
        note = (
            "Votes for the first AI of each pair, among the n who met both and chose one of them. "
            "Exact binomial tests against one half, with Clopper-Pearson intervals."
        )
        how = Method("votes", [note], estimate="share")
        return self._table(table, how, "the exact binomial test")

    def tests(self) -> pd.DataFrame:
        """Fisher's exact test of whether the votes differ between two levels of a factor."""
        rows = []
        for (pair, votes), factor in product(self._votes().items(), self._varying("factor")):
            counts = pd.crosstab(votes[factor], votes.chose).reindex(columns=[0, 1], fill_value=0)
            for levels in combinations(counts.index, 2):
                two = counts.loc[list(levels)].to_numpy()
                names = listed(wording.answer(level, factor, self.rows) for level in levels)
                found = (fisher_exact(two).pvalue, two.sum(), len(votes) - two.sum())
                rows.append((f"ai:{factor}", contrast_name(*pair), names, *found))
        table = pd.DataFrame(rows, columns=["term", "contrast", "levels", "p", "n", "dropped"])
        terms = {f"ai:{name}": [TermPart("ai"), TermPart(name)] for name in self.stated}
        how = Method("fisher", ["Fisher's exact tests."], terms=terms)
        return self._table(table, how, "Fisher's exact test")

    def _votes(self) -> dict[tuple[str, str], pd.DataFrame]:
        """For each pair of AIs, everyone, with 1 or 0 in ``chose`` if their answer counts."""
        people, found = first_blocks(self.rows), {}
        met = people.participant.map(
            self.rows.astype({"ai": str}).groupby("participant").ai.agg(set)
        )
        for other, ai in combinations(map(str, self.rows.ai.drop_duplicates().sort_values()), 2):
            chose = people[self.outcome].astype(object).map({ai: 1, other: 0}).astype("Int64")
            found[ai, other] = people.assign(chose=chose.where(met.map({ai, other}.issubset)))
        return found

    def _table(self, table: pd.DataFrame, how: Method, words: str) -> pd.DataFrame:
        if table.empty:
            raise CannotFitError("too few people chose between two AIs that they had met")
        baselines = dict.fromkeys(self._varying("factor"), "")
        how = replace(how, factor="ai", sides=contrast_sides(self._votes()), baselines=baselines)
        return self._worded(described(inherit(table, self.rows), how), words)


def first_blocks(blocks: pd.DataFrame) -> pd.DataFrame:
    """Each person's earliest row."""
    return blocks.sort_values("block", kind="stable").drop_duplicates("participant")


def listed(names: Iterable[str]) -> str:
    """Such as ``"a, b and c"``."""
    *rest, last = names
    return f"{', '.join(rest)} and {last}" if rest else last


def _repeaters(rows: pd.DataFrame, *same: str) -> int:
    """How many people have several rows that agree in these columns."""
    return rows.participant[rows.duplicated(["participant", *same])].nunique()


def _order_term(rows: pd.DataFrame) -> str | None:
    ais, positions = rows.ai.nunique(), rows.block.nunique()
    if positions > max(ais, _FEW_BLOCKS):
        return BY_TREND
    cells = pd.get_dummies(rows[["ai", "block"]].astype(str).drop_duplicates(), dtype=float)
    return BY_POSITION if np.linalg.matrix_rank(cells) == ais + positions - 1 else None


@contextmanager
def _fitting() -> Iterator[None]:
    """Tables and sentences say themselves when a fit is singular or has not converged.

    A refusal is put in plain words, since the reader did not write the formula that it names.
    """
    with warnings.catch_warnings(action="ignore", category=HanabiAnalysisWarning):
        try:
            with np.errstate(invalid="ignore"):
                yield
        except CannotFitError as error:
            raise CannotFitError(_TOO_FEW) from error


def _term(table: pd.DataFrame, term: str, words: str) -> pd.DataFrame:
    """One slope, as a contrast of no factor: that of values which are one step apart."""
    row = table[table.term == term].reset_index(drop=True)
    return row.assign(term=words).rename(columns={"term": "contrast"})
