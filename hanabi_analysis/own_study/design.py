"""The model of one outcome, as its study's design calls for. See docs/methods.md."""

import math
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import DisjointSet

from hanabi_analysis import figures, stats, wording
from hanabi_analysis.errors import CannotFitError, HanabiAnalysisWarning
from hanabi_analysis.metadata import codes_of, inherit, words_for
from hanabi_analysis.own_study import decks
from hanabi_analysis.stats.formula import design, independent, is_ordered, prepare
from hanabi_analysis.stats.mixed_models import residuals
from hanabi_analysis.stats.results import attached_method, contrast_sides, update_method

BY_POSITION, BY_TREND = "C(position)", "log2_block"
UNKNOWN = 0  # the position of each block of someone whose order of play is not known
MOST_ANSWERS = 11  # of an ordinal outcome; more are taken as numbers
ONE_ORDER = (
    "the order of the AIs did not vary enough to tell a difference between them from practice "
    "or fatigue"
)
NO_ORDER = (
    "the order of some people's games is not known; number the games, or state `order` in "
    "study.toml"
)
_FEW_BLOCKS = 4
_FEW_PEOPLE, _STRAY = 3, 0.2  # fewer people, and a smaller share of them, are no order of their own
_PLAIN_G = "Hedges' g is of the unadjusted means."
_TOO_FEW = "the values are too few or too alike for a model"
_LOW_MIDDLE_HIGH = (16, 50, 84)  # percentiles, as Hayes (2018) recommends for a moderator
OUTCOME = "outcome_1"
BLOCK = ["participant", "block"]


class Test(NamedTuple):
    """A method of `DesignModel`, with its arguments."""

    method: str
    arguments: tuple[str, ...] = ()
    of_design: bool = True  # whether the primary outcomes are a family of their own in it


AI, TERMS = Test("pairs", ("ai",)), Test("tests")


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
    # Why the AI, a factor or the position cannot be tested, where the design does not allow it
    obstacles: Mapping[str, str] = field(default_factory=dict)
    refusal: str | None = None  # why the outcome has no values that can be analysed
    unused: int = 0  # the later blocks that have the outcome, but that this model cannot take
    apart: tuple[str, ...] = ()  # the AIs that no test has, as their place in the order was fixed
    with_those: pd.DataFrame | None = None  # the rows with their outcomes too
    decks: tuple[str, ...] = ()  # columns with the share of a row's games that was on one deck
    decks_in_order: bool = False  # whether each position had decks of its own
    on_few_decks: pd.DataFrame | None = None  # the games, if they share so few decks
    so_far: "DesignModel | None" = None  # with unfinished games at their points, if there are any
    with_position: tuple[str, ...] = ()  # factors that the block's position stands for
    step: str = "block"  # or "game", where the rows are games

    @cached_property
    def used(self) -> pd.DataFrame:
        """The rows that the model is fitted to."""
        return self.rows.dropna(subset=self.outcome)

    @cached_property
    def crossed(self) -> list[str]:
        """The AI and the factors, if they vary."""
        return [name for name in self._varying("ai", "factor") if name not in self.with_position]

    @cached_property
    def within(self) -> list[str]:
        """Those of the `crossed` that differ among one person's rows."""
        return _within_people(self.used, self.crossed)

    @cached_property
    def moderators(self) -> list[str]:
        """Those that vary. Each interacts with the first of the `crossed`, which is any AI."""
        return self._varying("moderator") if self.crossed else []

    @property
    def ordinal(self) -> bool:
        """Whether the outcome is a choice among ordered answers."""
        return is_ordered(self.rows[self.outcome])

    def on_codes(self) -> "DesignModel":
        """The same model, with the answers' codes as numbers."""
        return replace(self, rows=stats.coded(self.rows, self.outcome))

    def for_design(self, between: bool, lacking_first: Collection[str] = ()) -> "DesignModel":
        """The model that suits the blocks that have the outcome.

        Between people it leaves out those ``lacking_first``, whose first AI is not known.
        """
        if self.ordinal and len(self.rows[self.outcome].cat.categories) > MOST_ANSWERS:
            return self.on_codes().for_design(between, lacking_first)
        used = self.used
        if between:  # where the order is unknown, so is the first block
            is_first = used.index.isin(with_first_ai(self.rows).index)
            is_first &= ~used.participant.isin(lacking_first).to_numpy()
            used = used[is_first | (used.position == UNKNOWN)]
        shown, unused = self._on(used), len(self.used) - len(used)
        comparable = _comparable(used) if used.ai.nunique() > 1 else set(used.ai.astype(str))
        apart = sorted(set(used.ai.astype(str)) - comparable) if comparable else []
        used = used[~used.ai.astype(str).isin(apart)]
        factors = _within_people(used, self._varying("factor"))
        order, obstacles = _order_term(used, factors), dict(self.obstacles)
        in_one_order = [name for name in factors if _has_one_order(used, name)]
        for name in in_one_order:
            obstacles[name] = ONE_ORDER.replace("the AIs", f"the levels of {self.name(name)}")
            obstacles["position"] = obstacles[name]
        if (used.position == UNKNOWN).any():
            obstacles["position"] = NO_ORDER
        if len(used) and not comparable:
            order, obstacles = None, obstacles | {"ai": ONE_ORDER, "position": ONE_ORDER}
        return replace(
            self,
            rows=self._on(used),
            apart=tuple(apart),
            with_those=shown if apart else None,
            repeated=bool(used.participant.duplicated().any()),
            order=order,
            obstacles=obstacles,
            unused=unused,
            with_position=tuple(in_one_order),
        )

    def _on(self, used: pd.DataFrame) -> pd.DataFrame:
        """The rows, with the outcome only in these."""
        outcome = self.rows[self.outcome].where(self.rows.index.isin(used.index))
        return self.rows.assign(**{self.outcome: outcome})

    @property
    def shown_rows(self) -> pd.DataFrame:
        """The rows for means and plots, which include the AIs that are set ``apart``."""
        return self.rows if self.with_those is None else self.with_those

    def with_deck_checks(self, games: pd.DataFrame) -> "DesignModel":
        """The model with no test of what had decks of its own. ``games`` are those of its rows."""
        games, obstacles = self._own(games), dict(self.obstacles)
        for name in self.crossed:
            if decks.go_with(games, name):
                cause = f"the decks differed with {self.name(name)}, which hides its own effect"
                obstacles.setdefault(name, cause)
        return replace(self, obstacles=obstacles, decks_in_order=decks.go_with(games, "position"))

    def with_decks(self, games: pd.DataFrame) -> "DesignModel":
        """The model with a term for the decks that several people played. The rest count as one."""
        games = self._own(games.dropna(subset="score"))
        shares = self.used[BLOCK].join(decks.shares(games), on=BLOCK).drop(columns=BLOCK)
        if shares.empty or self.obstacles.keys() & set(self.crossed):
            return self
        model = prepare(self.formula(), self.rows)
        full = design(model)
        crossed = [i for i, term in enumerate(model.terms) if max(term) < len(self.crossed)]
        is_tested = np.isin(full.terms, crossed)
        others, tested = full.matrix[:, ~is_tested], full.matrix[:, is_tested]
        shares = decks.telling(shares, others)
        rank = len(independent(np.column_stack([others, shares, tested])))
        if rank < len(full.kept) + shares.shape[1]:  # there are too many decks for these blocks
            return self
        columns = {f"deck_{nth}": shares[deck] for nth, deck in enumerate(shares, 1)}
        few = decks.on_few(games) if "ai" in self.crossed else None
        rows = self.rows.assign(**columns)
        return replace(self, rows=rows, decks=tuple(columns), on_few_decks=few)

    def _own(self, games: pd.DataFrame) -> pd.DataFrame:
        """The games of the rows that are used, with those rows' factors and positions."""
        columns = [*self._varying("factor"), "position", BY_TREND]
        own = games[[*BLOCK, "ai", "deck", "score"]].merge(self.used[[*BLOCK, *columns]])
        return inherit(own, self.rows)

    def formula(self, *more: str) -> str:
        """The fixed effects."""
        moderated = [f"{name} + {self.crossed[0]}:{name}" for name in self.moderators]
        terms = [" * ".join(self.crossed), *moderated, self.order]
        terms += [*self._varying("covariate"), *self.decks]
        return f"{self.outcome} ~ {' + '.join(filter(None, [*terms, *more])) or 1}"

    def means(self) -> pd.DataFrame:
        """The mean with each AI, at each level of the factors."""
        by = ["ai", *self._varying("factor")]
        rows = self.shown_rows
        if self.outcome != "score":  # the mean of one person's answers would be their answer
            answered = rows.dropna(subset=self.outcome)
            people = answered.groupby(by, observed=True).participant.transform("nunique")
            rows = rows.assign(**{self.outcome: answered[self.outcome].where(people > 1)})
        return self.shown(self._worded(stats.means(rows, by, self.outcome)))

    def pairs(self, of: str = "ai", within: str | None = None) -> pd.DataFrame:
        """The contrast of each pair of AIs, or of a factor's levels."""
        self._check_design(of, *filter(None, [within]))
        self._check(of, within)
        is_alone = self.formula() == f"{self.outcome} ~ {of}"
        if self.repeated or self.ordinal or within or not (is_alone or of == "ai"):
            return self._fit(pairs=of, within=within)
        welch = self._worded(stats.welch(self.rows, of, self.outcome), "Welch's t-test")
        if is_alone:
            if not welch.p.count():
                raise CannotFitError(_TOO_FEW)
            return welch
        table = self._fit(pairs=of)
        table.insert(list(table).index("n"), "g", welch.g)
        return update_method(table, notes=[*attached_method(table).notes, _PLAIN_G])

    def tests(self) -> pd.DataFrame:
        """The test of the AI, of each factor and interaction, and of each covariate."""
        self._check()
        with _fitting():
            table = stats.anova(self.formula(), self.rows, group=self._by)
        terms = attached_method(table).terms
        is_stated = table.term.str.match("ai|factor|covariate|moderator")
        columns = table.term.map(lambda name: {part[0] for part in terms.get(name, ())})
        stated = table[is_stated & columns.map(self.obstacles.keys().isdisjoint)]
        if stated.empty:
            self._check_design(*self.crossed)
        stated = stated.drop(columns=["sum_sq", "eta_squared"], errors="ignore")
        return self._tested(stated.reset_index(drop=True))

    def by_deck(self) -> pd.DataFrame:
        """The contrast of each pair of AIs on each of a few shared decks."""
        with _fitting():
            table = decks.effects(self.on_few_decks, self.order)
        return self._tested(table, words="a linear model of single games, by AI and deck")

    def over_decks(self) -> pd.DataFrame:
        """The mean of those contrasts, with an interval that takes the decks as a sample."""
        with _fitting():
            table = decks.as_a_sample(self.on_few_decks, self.order)
        words = "a t-test of the decks' own differences"
        return update_method(self._tested(table, words=words), group="deck")

    def interaction(self, factor: str) -> pd.DataFrame:
        """How the effect of the AI at each level differs from that at the first."""
        self._check_design("ai", factor)
        self._check("ai", factor)
        return self._coefficients("ai", factor)

    def slope(self, moderator: str) -> pd.DataFrame:
        """How the effect of the AI changes with each step of a moderator."""
        self._check_moderator(moderator)
        return self._coefficients(self.crossed[0], moderator)

    def pairs_at(self, moderator: str) -> pd.DataFrame:
        """The contrasts of the AIs at a low, a middle and a high value of a moderator."""
        self._check_moderator(moderator)
        of_people = first_blocks(self.rows)[moderator].dropna().to_numpy()  # whatever the outcome
        values = np.unique(np.percentile(of_people, _LOW_MIDDLE_HIGH, method="nearest"))
        table = self._fit(pairs=self.crossed[0], at={moderator: values})
        if scale := codes_of(words_for(moderator, self.rows).get("labels", ())):
            answers = pd.Series(list(scale), list(scale.values()))
            table[moderator] = answers.reindex(table[moderator], method="nearest").to_numpy()
        return table

    def plot(self, ax: Axes | None = None, by: str | None = None) -> Axes:
        """Each block and the means, by AI; or ``by`` another column, and any several AIs."""
        by_ai = by is not None and self.shown_rows.ai.nunique() > 1
        return figures.score_by(self.shown_rows, by or "ai", self.outcome, by_ai, ax)

    def against(self, moderator: str) -> Axes:
        """A plot of the model of `slope`."""
        with _fitting():
            return figures.fitted(self.formula(), self.rows, moderator, self.crossed[0], self._by)

    def _check_moderator(self, moderator: str) -> None:
        self._check_design(*self.crossed[:1])
        self._check()
        if moderator not in self.moderators:
            raise CannotFitError(f"{self.name(moderator)} does not vary, or nothing is compared")

    def _coefficients(self, *columns: str) -> pd.DataFrame:
        """Those of the interaction of these columns."""
        table = self._fit().drop(columns="p_term", errors="ignore")
        terms = attached_method(table).terms
        is_wanted = [{part[0] for part in terms.get(name, ())} == {*columns} for name in table.term]
        return table[is_wanted].reset_index(drop=True)

    def order_effect(self) -> pd.DataFrame:
        """Each later block against each earlier one; or, of many blocks or games, their trend.

        Where each position had its own decks, the contrast is named for both.
        """
        self._check()
        self._check_design("position")
        if self.order is None:
            raise CannotFitError("it has a value in only one block")
        included = " with its decks" if self.decks_in_order else ""
        if self.order == BY_TREND:
            step = f"each doubling of the {self.step}s played"
            return _term(self._fit(), BY_TREND, f"{step}, and new decks" if included else step)
        table = self._fit(pairs=BY_POSITION)
        blocks = attached_method(table).sides.values()
        sides = contrast_sides((f"block {a}{included}", f"block {b}{included}") for a, b in blocks)
        return update_method(table.assign(contrast=list(sides)), sides=sides)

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

    def count_residuals(self) -> int:
        """How many `diagnostics` would draw."""
        with suppress(CannotFitError), _fitting():
            return len(residuals(self.formula(), self.rows, self._by))
        return 0

    def residuals(self) -> "pd.Series[float]":
        """What least squares leaves of the outcome, rounded to keep ties; NA if it cannot fit."""
        with suppress(CannotFitError):
            return residuals(self.formula(), self.rows).residual.round(9)
        return pd.Series(np.nan, self.rows.index)

    def shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """A result with the user's own names for the factors and covariates, to be saved."""
        how = attached_method(table)
        taken = {*table, "outcome"}  # which says whose results a row has, once they are stacked
        names = {name: own for name, own in self.stated.items() if own not in taken}
        named = partial(re.sub, r"(?<![^:])\w+", lambda found: names.get(found[0], found[0]))
        terms = {named(term): parts for term, parts in how.terms.items()}
        table = table.assign(term=table.term.map(named)) if "term" in table else table
        baselines = {**how.baselines, **{names.get(k, k): v for k, v in how.baselines.items()}}
        return update_method(table.rename(columns=names), terms=terms, baselines=baselines)

    def name(self, column: str) -> str:
        """The AI, a factor or a covariate in words, for a sentence."""
        return "the AI" if column == "ai" else f"“{wording.title(column, self.rows)}”"

    def _varying(self, *kinds: str) -> list[str]:
        columns = [name for name in ("ai", *self.stated) if name.startswith(kinds)]
        return [name for name in columns if self.used[name].nunique() > 1]

    def takes(self, test: Test) -> bool:
        """Whether a test applies to this kind of outcome."""
        return True

    def _check(self, *compared: str | None) -> None:
        if self.refusal:
            raise CannotFitError(self.refusal)
        if (count := self.used.participant.nunique()) < 2:
            one = "one person" if self.group == "participant" else "one team"
            raise CannotFitError(f"{one} is too few for a model" if count else "nobody has a value")
        if lacking := [name for name in compared if name and name not in self.crossed]:
            raise CannotFitError(f"fewer than two levels of {self.name(lacking[0])} have a value")
        cells = self.used[self.crossed]
        if len(self.crossed) > 1 and len(cells.drop_duplicates()) < math.prod(cells.nunique()):
            names = listed(map(self.name, self.crossed))
            raise CannotFitError(f"a combination of {names} has no value")

    def _check_design(self, *tested: str) -> None:
        for name in tested:
            if name in self.obstacles:
                raise CannotFitError(self.obstacles[name])

    @property
    def _by(self) -> str | None:
        return "participant" if self.repeated else None

    def _fit(self, *more: str, **pairs: Any) -> pd.DataFrame:
        formula = self.formula(*more)
        with _fitting():
            if self.ordinal:
                table = stats.ordinal(formula, self.rows, group=self._by, **pairs)
            else:
                table = stats.mixed(formula, self.rows, self._by, **pairs)
        return self._tested(table)

    def _tested(self, table: pd.DataFrame, words: str = "") -> pd.DataFrame:
        """A result in our words, unless it holds no test. A singular working model does no harm."""
        if all(table.get("converged", ())) and not table.p.count():
            raise CannotFitError(_TOO_FEW)
        table = table.drop(columns=["singular", "sd_group", "sd_residual"], errors="ignore")
        return self._worded(table, words or self._words())

    def _worded(self, table: pd.DataFrame, model: str = "") -> pd.DataFrame:
        """The notes name no outcome, so that the rows of one table can share them."""
        items = {**attached_method(table).items, "unit": self.group, "of_outcome": ""}
        terms = str(items.get("formula")).partition("~")[2]
        items |= {
            "formula": "outcome ~" + re.sub(r"deck_1( \+ deck_\d+)*", "deck", terms),
            "model": model,
        }
        return update_method(table, items=items, group=self.group, outcome=self.outcome)

    def _words(self) -> str:
        """The model, for a methods paragraph."""
        terms = list(map(self.name, self.crossed))
        if len(self.crossed) > 1:
            terms.append("their interaction" if len(self.crossed) == 2 else "their interactions")
        for name in map(self.name, self.moderators):
            terms += [name, f"{terms[0]} \N{MULTIPLICATION SIGN} {name}"]
        if self.order == BY_POSITION:
            terms.append("the block's position")
        elif self.order:
            terms.append("the logarithm of the block's position")
        terms += map(self.name, self._varying("covariate"))
        effects = f"effects of {listed(terms)}" if terms else "only an intercept"
        if self.ordinal:
            return f"a cumulative-logit model with {effects}"
        if not self.repeated:
            return f"a linear model with {effects}"
        person = self.group.replace("participant", "person")
        return f"a linear mixed model with {effects}, and a random intercept for each {person}"


def first_blocks(blocks: pd.DataFrame) -> pd.DataFrame:
    """Each person's earliest row."""
    return blocks.sort_values("block", kind="stable").drop_duplicates("participant")


def with_first_ai(blocks: pd.DataFrame) -> pd.DataFrame:
    """Each person's rows until they met another AI. There are several if a factor changed."""
    in_order = blocks.sort_values("block", kind="stable")
    ais = in_order.ai.astype(str)
    is_same = ais == ais.groupby(in_order.participant).transform("first")
    return in_order[is_same.groupby(in_order.participant).cummin()]


def listed(names: Iterable[str]) -> str:
    """Such as ``"a, b and c"``."""
    *rest, last = names
    return f"{', '.join(rest)} and {last}" if rest else last


def _within_people(rows: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    by_person = rows.groupby("participant")
    return [name for name in columns if by_person[name].nunique().max() > 1]


def _order_term(rows: pd.DataFrame, factors: list[str]) -> str | None:
    """``factors`` are those within people."""
    positions, conditions = rows.position.nunique(), len(rows[["ai", *factors]].drop_duplicates())
    if positions < 2:
        return None
    return BY_TREND if positions > max(conditions, _FEW_BLOCKS) else BY_POSITION


def _has_one_order(rows: pd.DataFrame, factor: str) -> bool:
    """Whether some level of a factor had a place of its own in the order."""
    return len(_comparable(rows.assign(ai=rows[factor]))) < rows[factor].nunique()


def _comparable(rows: pd.DataFrame) -> set[str]:
    """The most AIs whose differences can be told from those between positions.

    Two are linked if they were both met at some position, and by more than a stray person or two.
    """
    known = rows[rows.position != UNKNOWN].astype({"ai": str})
    if len(known) <= len(rows) / 2 or rows.participant.nunique() < 2:
        return set(rows.ai.astype(str))
    people = known.groupby(["ai", "position"]).participant.nunique()
    of_position = people.groupby("position").transform("sum")
    is_stray = (people < _FEW_PEOPLE) & (people < _STRAY * of_position)
    is_usual = people == people.groupby("ai").transform("max")
    linked = DisjointSet(known.ai.unique())
    for _, cells in people[is_usual | ~is_stray].reset_index().groupby("position"):
        for ai in cells.ai:
            linked.merge(ai, cells.ai.iloc[0])
    groups = sorted(linked.subsets(), key=len, reverse=True)
    is_tied = len(groups) > 1 and len(groups[0]) == len(groups[1])
    return set() if is_tied else set(groups[0])


@contextmanager
def _fitting() -> Iterator[None]:
    """Tables and sentences say themselves when a fit has not converged.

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
