"""What a study measured, and the model that its design calls for. See docs/methods.md."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import DisjointSet
from scipy.stats import binomtest, fisher_exact

from hanabi_analysis import figures, stats, wording
from hanabi_analysis.api import Study, contents_of
from hanabi_analysis.errors import CannotFitError, HanabiAnalysisWarning, InsufficientDataError
from hanabi_analysis.metadata import (
    Method,
    TermPart,
    Wording,
    described,
    inherit,
    with_wording,
    wording_of,
)
from hanabi_analysis.stats.formula import design, independent, is_ordered, prepare
from hanabi_analysis.stats.mixed_models import residuals
from hanabi_analysis.stats.results import (
    contrast_name,
    contrast_sides,
    described_method,
    redescribed,
)
from hanabi_analysis.study.consent import unsafe_columns

BY_POSITION, BY_TREND = "C(block)", "log2_block"
MOST_ANSWERS = 11  # of an ordinal outcome; more are taken as numbers
_ENOUGH = 5  # people, to estimate how people differ, or how a deck does
_FEW_BLOCKS = 4
NO_PEOPLE = "This study has no known participants who played with an AI."
NO_AI = "no AI"  # the one condition of a study in which people played with each other
SCORES = {"score": "score", "strict_score": "score with strike-outs as 0"}
BEHAVIOR = {
    "communicativeness": "Communicativeness",
    "information_per_play": "Information per play",
    "misplays": "Misplays per game",
    "hints_played": "Hints that led to a good play",
    "hints_misplayed": "Hints that led to a misplay",
}
_PLAIN_G = "Hedges' g is of the unadjusted means."
_TOO_FEW = "the values are too few or too alike for a model"
_OUTCOME = "outcome_1"
_BLOCK = ["participant", "block"]
_RENAMED = {"block": "survey_block"}  # the one question whose column differs in ``blocks``


@dataclass(frozen=True, eq=False)
class DesignModel:
    """How one column of ``blocks`` is analysed. Get one from `Plan.model`.

    Every test of the column is of this one model. No name of the user's enters its formula: in
    ``rows`` the columns are called ``outcome_1``, ``factor_1``, ``covariate_1`` and so on.
    """

    rows: pd.DataFrame  # a row a block; the outcome is missing in those that are left out
    outcome: str  # its column in ``rows``
    title: str
    repeated: bool = False  # whether people have several rows
    order: str | None = None  # the term that allows for the order of the blocks
    slopes: str | None = None  # the term of which each person has an effect of their own
    unused: int = 0  # the later blocks that have the outcome, but that this model cannot take
    group: str = "participant"  # or "team"
    stated: Mapping[str, str] = field(default_factory=dict)  # the user's name of each such column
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

    def with_decks(self, shares: pd.DataFrame) -> "DesignModel":
        """The model with a term for the decks, if they are shared and none goes with another term.

        ``shares`` has the model's rows, and a column a deck. Rare decks count as one.
        """
        own = shares.loc[self.used.index]
        shared = own.loc[:, (own > 0).groupby(self.used.participant).any().sum() >= _ENOUGH]
        if shared.empty:
            return self
        others = design(prepare(self.formula(), self.rows)).matrix
        kept = independent(np.column_stack([np.ones(len(shared)), shared]))[1:] - 1
        both = np.column_stack([others, shared.iloc[:, kept]])
        if len(independent(both)) < len(independent(others)) + len(kept):
            return self
        decks = {f"deck_{nth}": shares[deck] for nth, deck in enumerate(shared.columns[kept], 1)}
        return replace(self, rows=self.rows.assign(**decks), decks=tuple(decks))

    def formula(self, *more: str) -> str:
        """The fixed effects."""
        terms = [" * ".join(self.crossed), self.order, *self._varying("covariate"), *self.decks]
        return f"{self.outcome} ~ {' + '.join(filter(None, [*terms, *more])) or 1}"

    def means(self) -> pd.DataFrame:
        """The mean with each AI, at each level of the factors."""
        cluster = "participant" if self.used.duplicated(["participant", "ai"]).any() else None
        by = ["ai", *self._varying("factor")]
        return self.shown(self._worded(stats.means(self.rows, by, self.outcome, cluster)))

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
        with _fitting():
            table = stats.anova(
                self.formula(), self.rows, type=3, group=self._by, slopes=self.slopes
            )
        stated = table[table.term.str.match("ai|factor|covariate")].reset_index(drop=True)
        return self._worded(stated, self._words())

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
            elif self.repeated or pairs:
                table = stats.mixed(formula, self.rows, self._by, self.slopes, **pairs)
            else:
                table = stats.coefficients(formula, self.rows)
        return self._worded(table, self._words(*more))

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
            how = "Wald tests" if self.ordinal else "least squares"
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
        for (ai, other), votes in self._votes().items():
            levels = votes.groupby(within, observed=True) if within else [(None, votes)]
            for level, own in levels:
                row = {within: level} if within else {}
                row |= {"contrast": contrast_name(ai, other), "votes": own.chose.sum()}
                if count := int(own.chose.count()):
                    test = binomtest(int(own.chose.sum()), count)
                    lower, upper = test.proportion_ci()
                    row |= {
                        "share": test.statistic,
                        "lower": lower,
                        "upper": upper,
                        "p": test.pvalue,
                    }
                    rows.append(row | {"n": count, "dropped": len(own) - count})
        note = (
            "Votes for the first AI of each pair, among the n who met both and chose one of them. "
            "Exact binomial tests against one half, with Clopper-Pearson intervals."
        )
        how = Method("votes", [note], estimate="share")
        return self._table(rows, how, "the exact binomial test")

    def tests(self) -> pd.DataFrame:
        """Fisher's exact test of whether the votes differ between two levels of a factor."""
        rows = []
        for (pair, votes), factor in product(self._votes().items(), self._varying("factor")):
            counts = pd.crosstab(votes[factor], votes.chose).reindex(columns=[0, 1], fill_value=0)
            for levels in combinations(counts.index, 2):
                table, names = (
                    counts.loc[list(levels)].to_numpy(),
                    [wording.answer(level, factor, self.rows) for level in levels],
                )
                row = {
                    "term": f"ai:{factor}",
                    "contrast": contrast_name(*pair),
                    "levels": " and ".join(names),
                }
                rows.append(
                    row
                    | {
                        "p": fisher_exact(table).pvalue,
                        "n": table.sum(),
                        "dropped": len(votes) - table.sum(),
                    }
                )
        terms = {f"ai:{name}": [TermPart("ai"), TermPart(name)] for name in self.stated}
        return self._table(
            rows, Method("fisher", ["Fisher's exact tests."], terms=terms), "Fisher's exact test"
        )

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

    def _table(self, rows: list[dict[str, Any]], how: Method, words: str) -> pd.DataFrame:
        if not rows:
            raise CannotFitError("too few people chose between two AIs that they had met")
        baselines = dict.fromkeys(self._varying("factor"), "")
        how = replace(how, factor="ai", sides=contrast_sides(self._votes()), baselines=baselines)
        return self._worded(described(inherit(pd.DataFrame(rows), self.rows), how), words)


class Plan:
    """A study's blocks, and its questions by their part in the analysis. Free text has none."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.between = study.design == "between"
        self.contents = contents_of(study)
        blocks = [block for own in self.contents.blocks.values() for block in own]
        self.has_ai = any(block.ai for block in blocks)
        self._played = [block for block in blocks if block.ai or not self.has_ai]
        self.has_people = bool(self._played)
        shown = study.codebook[~study.codebook.question.isin(unsafe_columns(self.contents))]
        self._questions = shown.drop_duplicates("question").replace({"question": _RENAMED})
        # The factors and the covariates, by the names that they have in a model
        self.factors = _numbered("factor", self.contents.factors)
        self.stated = self.factors | _numbered("covariate", self.contents.covariates)
        self.primary = [_RENAMED.get(name, name) for name in self.contents.primary]
        self.model = cache(self._model_of)
        self.fits: dict[Any, Any] = {}  # the result of each test of each model, made once
        self.steps: set[str] = set()  # sentences on what was done besides those

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """The blocks that were played with an AI; or all, if people played only with each other."""
        if not self.has_people:
            raise InsufficientDataError(NO_PEOPLE)
        return (
            self.study.blocks.dropna(subset="ai")
            if self.has_ai
            else self.study.blocks.assign(ai=NO_AI)
        )

    @cached_property
    def people(self) -> pd.DataFrame:
        """Each person's first block, with their own answers."""
        return first_blocks(self.blocks)

    @cached_property
    def ais(self) -> list[str]:
        """The AIs that people played with."""
        return [str(ai) for ai in self.blocks.ai.drop_duplicates().sort_values()]

    @cached_property
    def teams(self) -> dict[str, str]:
        """For each person, the first of all who are linked to them by games played together."""
        linked = DisjointSet(block.person for block in self._played)
        first_in: dict[str, str] = {}
        for block in self._played:
            for game in block.games:
                linked.merge(block.person, first_in.setdefault(game.id, block.person))
        return {person: min(team) for team in linked.subsets() for person in team}

    @cached_property
    def unit(self) -> str:
        """What counts as independent: the "participant", or the "team" if some played together."""
        return "team" if any(a != b for a, b in self.teams.items()) else "participant"

    @cached_property
    def units(self) -> pd.DataFrame:
        """The blocks to test. A team stands as one participant, with its members' means.

        It has a factor's level, or an answer with no order, if its members agree on it.
        """
        rows = self.blocks.assign(participant=self.blocks.participant.map(self.teams))
        rows = rows.astype(dict.fromkeys(self.factors.values(), "category"))
        for factor in self.factors.values():
            rows[factor] = rows[factor].cat.as_unordered()
        if self.unit == "team":
            teams = stats.coded(rows).groupby([*_BLOCK, "ai"], observed=True)
            named = list(dict.fromkeys([*self.factors.values(), *self.asked("person", "category")]))
            agreed = teams[named].first().where(teams[named].nunique() == 1)
            rows = teams.mean(numeric_only=True).join(agreed).reset_index()
        words = _without_stems(wording_of(self.blocks))
        words |= {name: words[column] for name, column in self.stated.items()}
        return with_wording(inherit(rows, self.blocks), words)

    @cached_property
    def games(self) -> pd.DataFrame:
        """The games of the `units`, in order, with their ``block``."""
        rows = [
            (self.teams[block.person], block.number, game.id)
            for block in self._played
            for game in block.games
        ]
        places = pd.DataFrame(rows, columns=[*_BLOCK, "game"]).drop_duplicates("game")
        games = places.merge(self.study.games[["game", "ai", "score", "deck"]])
        return inherit(games if self.has_ai else games.assign(ai=NO_AI), self.units)

    @cached_property
    def leading(self) -> list[str]:
        """The outcomes to report first: the primary ones, or else score and each scale."""
        return self.primary or ["score", *self.asked("block", "scale")]

    @cached_property
    def families(self) -> list[list[DesignModel]]:
        """The families of tests that hold the `leading` outcomes."""
        usual = [["score"], self.standalone("block", "scale", "number")]
        return [list(map(self.model, own)) for own in ([self.primary] if self.primary else usual)]

    @cached_property
    def choices(self) -> list[str]:
        """The questions that ask people to choose between the AIs."""
        return [q.name for q in self.contents.asked.questions.values() if q.chooses]

    def label(self, ai: str) -> str:
        """An AI as it is shown."""
        return self.contents.labels.get(ai, ai)

    def compared(self, blocks: pd.DataFrame) -> pd.DataFrame:
        """Those of these blocks that the design compares."""
        return first_blocks(blocks) if self.between else blocks

    def asked(self, about: str, *kinds: str) -> list[str]:
        """The questions of these kinds, about a "block" or the "person", that someone answered."""
        found = self._questions[self._questions.about == about]
        names = [name for kind in kinds for name in found.question[found.kind == kind]]
        return [name for name in names if self.blocks[name].notna().any()]

    def standalone(self, about: str, *kinds: str) -> list[str]:
        """As `asked`, but without the items of a scale."""
        items = set(self._questions.question[self._questions.scale.notna()])
        return [name for name in self.asked(about, *kinds) if name not in items]

    def items(self, scale: str) -> dict[str, bool]:
        """A scale's items, each with whether it is reversed."""
        found, questions = self.contents.asked.scales[scale], self.contents.asked.questions
        columns = {questions[key].name: key in found.reverse for key in found.items}
        return {_RENAMED.get(name, name): is_reversed for name, is_reversed in columns.items()}

    def title(self, column: str) -> str:
        """A column in words, for a sentence."""
        return SCORES.get(column) or f"“{wording.title(column, self.units)}”"

    def models(self, columns: Iterable[str]) -> dict[str, DesignModel]:
        """The model for each of these columns."""
        return {column: self.model(column) for column in columns}

    @cached_property
    def first_blocks_model(self) -> DesignModel:
        """The model of score in each person's first block."""
        return self._model(first_blocks(self.units), "score", "score", between=True)

    @cached_property
    def practice_model(self) -> DesignModel:
        """The model for the trend of a person's scores over their games."""
        games = self.games.assign(block=self.games.groupby("participant").cumcount() + 1)
        rows = self._rows(games, "score", "score")
        finished = rows.groupby("participant").score.count()
        if (finished > 1).sum() < 2:
            raise CannotFitError(
                "No effect of order can be tested: fewer than two people finished two games."
            )
        slopes = BY_TREND if (finished > 2).sum() >= _ENOUGH else None
        model = DesignModel(rows, "score", "score", True, BY_TREND, slopes, step="game")
        return self._completed(model, games)

    def behavior(self, actor: str) -> pd.DataFrame:
        """The `units`, with the means of `BEHAVIOR` over the games of one side."""
        seats = self.study.behavior[self.study.behavior.actor == actor]
        games = self.games.merge(seats[["game", *BEHAVIOR]])
        means = games.groupby(_BLOCK)[list(BEHAVIOR)].mean().astype(float)
        rows = self.units[[*_BLOCK, "ai", "score"]].join(means, on=_BLOCK)
        return inherit(rows, self.blocks)

    @cached_property
    def behavior_models(self) -> dict[str, DesignModel]:
        """The model for each measure of how the people played, by its title."""
        rows = self.behavior("human")
        models = {title: self._model(rows, name, f"“{title}”") for name, title in BEHAVIOR.items()}
        return {title: replace(own, kind="behavioural measure") for title, own in models.items()}

    def _model_of(self, column: str) -> DesignModel:
        title = self.title(column)
        if column not in self.choices:
            named = [*SCORES, *self.primary, *self.standalone("block", "scale", "number")]
            model = self._model(self.units, column, title)
            return model if column in named else replace(model, kind="single item")
        return self._completed(ForcedChoice(self._rows(self.units, column, title), _OUTCOME, title))

    def _model(
        self, blocks: pd.DataFrame, column: str, title: str, between: bool = False
    ) -> DesignModel:
        model = _model_for(self._rows(blocks, column, title), title, between or self.between)
        return self._completed(model, self.games if column in SCORES else None)

    def _rows(self, blocks: pd.DataFrame, column: str, title: str) -> pd.DataFrame:
        """A model's columns. Those who lack a factor or a covariate have no outcome."""
        own = first_blocks(self.units).set_index("participant")
        stated = pd.DataFrame(
            {name: own[column] for name, column in self.stated.items()}, own.index
        )
        rows = blocks[[*_BLOCK, "ai", "score"]].join(stated, on="participant")
        rows[BY_TREND] = np.log2(rows.block.astype(float))
        outcome = "score" if column == "score" else _OUTCOME
        rows[outcome] = blocks[column].where(rows[list(stated)].notna().all(axis=1))
        words = wording_of(self.units)
        words["score"] = {"title": "Score", "labels": {}, "measured": True}
        words[_OUTCOME] = words.get(column, {"labels": {}, "measured": column in SCORES}) | {
            "title": title.removeprefix("“").removesuffix("”")
        }
        return with_wording(inherit(rows, self.units), words)

    def _completed(self, model: DesignModel, games: pd.DataFrame | None = None) -> DesignModel:
        """With what all models share, and with the decks of these ``games``."""
        model = replace(model, group=self.unit, stated=self.stated)
        if games is None:
            return model
        finished = games.dropna(subset="score")
        common = finished.groupby("deck").participant.transform("nunique") >= _ENOUGH
        decks = pd.get_dummies(finished.deck.where(common), dtype=float)
        shares = decks.groupby([finished.participant, finished.block]).mean()
        return model.with_decks(model.rows[_BLOCK].join(shares, on=_BLOCK)[decks.columns])


def _model_for(rows: pd.DataFrame, title: str, between: bool) -> DesignModel:
    """The model for an outcome, going by the blocks that have it.

    A study within people may have asked a question only once, which is then compared between them.
    """
    outcome = _OUTCOME if _OUTCOME in rows else "score"
    if is_ordered(rows[outcome]) and len(rows[outcome].cat.categories) > MOST_ANSWERS:
        rows = stats.coded(rows, outcome)
    known = rows.dropna(subset=outcome).sort_values("block", kind="stable")
    # Meeting an AI again calls for random slopes, which the ordinal model does not have.
    slopes = not is_ordered(rows[outcome]) and _repeaters(known, "ai") >= _ENOUGH
    used = known if slopes else known.drop_duplicates(["participant", "ai"])
    enough = max(2, min(_ENOUGH, known.participant.nunique() / 2))
    repeated = not between and _repeaters(used) >= enough
    if between:
        used = known[known.index.isin(first_blocks(rows).index)]
    elif not repeated:
        used = first_blocks(known)
    rows[outcome] = rows[outcome].where(rows.index.isin(used.index))
    order = _order_term(used) if repeated else None
    own = "ai" if repeated and slopes and used.ai.nunique() > 1 else None
    return DesignModel(rows, outcome, title, repeated, order, own, len(known) - len(used))


def first_blocks(blocks: pd.DataFrame) -> pd.DataFrame:
    """Each person's earliest row."""
    return blocks.sort_values("block", kind="stable").drop_duplicates("participant")


def listed(names: Iterable[str]) -> str:
    """Such as ``"a, b and c"``."""
    *rest, last = names
    return f"{', '.join(rest)} and {last}" if rest else last


def _numbered(kind: str, columns: Iterable[str]) -> dict[str, str]:
    return {f"{kind}_{nth}": _RENAMED.get(name, name) for nth, name in enumerate(columns, 1)}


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


def _without_stems(full: Wording) -> Wording:
    """The rows of a grid go by their own words, where no other question has those."""
    split = {name: wording.stem_and_item(own["title"]) for name, own in full.items()}
    stems = Counter(stem for stem, _ in split.values())
    items = Counter(item for _, item in split.values())
    short = {name: item for name, (stem, item) in split.items() if stems[stem] > items[item] == 1}
    return {name: own | {"title": short.get(name, own["title"])} for name, own in full.items()}
