"""What a study measured, and the model that its design calls for. See docs/methods.md."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from hanabi_analysis import stats, wording
from hanabi_analysis.api import Study, contents_of
from hanabi_analysis.errors import CannotFitError, HanabiAnalysisWarning, InsufficientDataError
from hanabi_analysis.metadata import (
    Wording,
    inherit,
    with_wording,
    wording_of,
)
from hanabi_analysis.stats.formula import is_ordered
from hanabi_analysis.stats.results import contrast_sides, described_method, redescribed
from hanabi_analysis.study.consent import unsafe_columns

BY_POSITION, BY_TREND = "C(block)", "log2_block"
MOST_ANSWERS = 11  # of an ordinal outcome; more are taken as numbers
_ENOUGH = 5  # people, to estimate how people differ
_FEW_BLOCKS = 4
NO_PEOPLE = "This study has no known participants who played with an AI."
ONE_AI = "Everyone played with the same AI, so there are no AIs to compare."
SCORES = {"score": "score", "strict_score": "score with strike-outs as 0"}
BEHAVIOR = {
    "communicativeness": "Communicativeness",
    "information_per_play": "Information per play",
    "misplays": "Misplays per game",
    "hints_played": "Hints that led to a good play",
    "hints_misplayed": "Hints that led to a misplay",
}
_BLOCK = ["participant", "block"]
_RENAMED = {"block": "survey_block"}  # the one question whose column differs in ``blocks``


@dataclass(frozen=True)
class DesignModel:
    """How one column of ``blocks`` is analysed. Get one from `model_for`."""

    rows: pd.DataFrame  # a row a block; the outcome is missing in those that are left out
    outcome: str  # its column in ``rows``: no name of the user's enters a formula
    title: str
    repeated: bool = False  # whether people have several rows
    order: str | None = None  # the term that allows for the order of the blocks
    slopes: bool = False  # whether each person has an effect of the AI of their own
    unused: int = 0  # the later blocks that have the outcome, but that this model cannot take
    group: str = "participant"  # or "team"

    @property
    def ordinal(self) -> bool:
        """Whether the outcome is a choice among ordered answers."""
        return is_ordered(self.rows[self.outcome])

    @property
    def confounded(self) -> bool:
        """Whether the order of the blocks cannot be told from the AI."""
        return self.repeated and self.order is None and self._has_several_ais()

    def on_codes(self) -> "DesignModel":
        """The same model, with the answers' codes as numbers."""
        return replace(self, rows=stats.coded(self.rows, self.outcome))

    def means(self) -> pd.DataFrame:
        """The mean with each AI."""
        used = self.rows.dropna(subset=self.outcome)
        cluster = "participant" if used.duplicated(["participant", "ai"]).any() else None
        return self._worded(stats.means(self.rows, "ai", self.outcome, cluster))

    def ai_effect(self) -> pd.DataFrame:
        """The contrast of each pair of AIs."""
        if not self._has_several_ais():
            raise CannotFitError("fewer than two AIs have a value")
        if self.repeated or self.ordinal:
            return self._fit(pairs="ai")
        return self._worded(stats.welch(self.rows, "ai", self.outcome))

    def order_effect(self) -> pd.DataFrame:
        """Each later block against each earlier one; or, of many blocks, their trend."""
        if self.order is None:
            raise CannotFitError("the order of the blocks cannot be told from the AI")
        if self.order == BY_TREND:
            return _term(self._fit(), BY_TREND, "each doubling of the blocks played")
        table = self._fit(pairs=BY_POSITION)
        blocks = described_method(table).sides.values()
        sides = contrast_sides((f"block {later}", f"block {earlier}") for later, earlier in blocks)
        return redescribed(table.assign(contrast=list(sides)), sides=sides)

    def per_point(self) -> pd.DataFrame:
        """What goes with one point more in the block's mean score."""
        return _term(self._fit("score"), "score", "each point of score")

    def _has_several_ais(self) -> bool:
        return bool(self.rows.ai[self.rows[self.outcome].notna()].nunique() > 1)

    def _fit(self, covariate: str | None = None, pairs: str | None = None) -> pd.DataFrame:
        terms = ["ai" if self._has_several_ais() else None, self.order, covariate]
        formula = f"{self.outcome} ~ {' + '.join(filter(None, terms))}"
        with _fitting():
            if self.ordinal:
                group = "participant" if self.repeated else None
                table = stats.ordinal(formula, self.rows, pairs, group=group)
            elif self.repeated:
                slopes = "ai" if self.slopes else None
                table = stats.mixed(formula, self.rows, slopes=slopes, pairs=pairs)
            else:
                table = stats.coefficients(formula, self.rows)
        return self._worded(table)

    def _worded(self, table: pd.DataFrame) -> pd.DataFrame:
        how, named = described_method(table), " of score" if self.outcome == "score" else ""
        items = {**how.items, "unit": self.group, "of_outcome": named}
        outcome = f"answer to {self.title}" if how.method == "ordinal" else self.title
        return redescribed(table, outcome=outcome, items=items, group=self.group)

    def words(self) -> str:
        """The model that compares the AIs, for a methods paragraph."""
        if not self.repeated:
            return "a cumulative-logit model (Wald tests)" if self.ordinal else "Welch's t-test"
        fixed = {
            BY_POSITION: "fixed effects of the AI and the block's position",
            BY_TREND: "fixed effects of the AI and the logarithm of the block's position",
            None: "a fixed effect of the AI",
        }[self.order]
        random = "a random intercept and effect of the AI" if self.slopes else "a random intercept"
        effects = f"with {fixed}, and {random} for each person"
        if self.ordinal:
            return f"a cumulative-logit mixed model {effects} (adaptive quadrature, Wald tests)"
        return f"a linear mixed model {effects} (REML, Satterthwaite's degrees of freedom)"


class Plan:
    """A study's blocks, and its questions by their part in the analysis. Free text has none."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.between = study.design == "between"
        self.contents = contents_of(study)
        self._played = [block for own in self.contents.blocks.values() for block in own if block.ai]
        self.has_people = bool(self._played)
        shown = study.codebook[~study.codebook.question.isin(unsafe_columns(self.contents))]
        self._questions = shown.drop_duplicates("question").replace({"question": _RENAMED})

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """The blocks that were played with an AI."""
        if not self.has_people:
            raise InsufficientDataError(NO_PEOPLE)
        return self.study.blocks.dropna(subset="ai")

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
        """The blocks to test. A team stands as one participant, with its members' means."""
        rows = self.blocks.assign(participant=self.blocks.participant.map(self.teams))
        if self.unit == "team":
            teams = stats.coded(rows).groupby([*_BLOCK, "ai"], observed=True)
            rows = teams.mean(numeric_only=True).reset_index()
        return with_wording(inherit(rows, self.blocks), _without_stems(wording_of(self.blocks)))

    @cached_property
    def games(self) -> pd.DataFrame:
        """The games of the `units`, in order, with their ``block``."""
        rows = [
            (self.teams[block.person], block.number, game.id)
            for block in self._played
            for game in block.games
        ]
        places = pd.DataFrame(rows, columns=[*_BLOCK, "game"]).drop_duplicates("game")
        return inherit(places.merge(self.study.games[["game", "ai", "score"]]), self.blocks)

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

    def model(self, column: str) -> DesignModel:
        """The model for a column of the blocks."""
        return self._model(self.units, column, self.title(column))

    def _model(self, rows: pd.DataFrame, column: str, title: str) -> DesignModel:
        return replace(model_for(rows, column, title, self.between), group=self.unit)

    def models(self, columns: list[str]) -> dict[str, DesignModel]:
        """The model for each of these columns."""
        return {column: self.model(column) for column in columns}

    def behavior(self, actor: str) -> pd.DataFrame:
        """The `units`, with the means of `BEHAVIOR` over the games of one side."""
        seats = self.study.behavior[self.study.behavior.actor == actor]
        games = self.games.merge(seats[["game", *BEHAVIOR]])
        means = games.groupby(_BLOCK)[list(BEHAVIOR)].mean().astype(float)
        rows = self.units[[*_BLOCK, "ai", "score"]].join(means, on=_BLOCK)
        return inherit(rows, self.blocks)

    def behavior_models(self) -> dict[str, DesignModel]:
        """The model for each measure of how the people played, by its title."""
        rows = self.behavior("human")
        return {title: self._model(rows, name, f"“{title}”") for name, title in BEHAVIOR.items()}


def model_for(blocks: pd.DataFrame, column: str, title: str, between: bool) -> DesignModel:
    """The model for a column, going by the blocks that have it.

    A study within people may have asked a question only once, which is then compared between them.
    """
    outcome, values = "score" if column == "score" else "outcome", blocks[column]
    rows = blocks[["participant", "block", "ai", "score"]].assign(**{outcome: values})
    rows[BY_TREND] = np.log2(rows.block.astype(float))
    if is_ordered(values) and len(values.cat.categories) > MOST_ANSWERS:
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
    return DesignModel(
        rows, outcome, title, repeated, order, repeated and slopes, len(known) - len(used)
    )


def first_blocks(blocks: pd.DataFrame) -> pd.DataFrame:
    """Each person's earliest row."""
    return blocks.sort_values("block", kind="stable").drop_duplicates("participant")


def practice(games: pd.DataFrame, group: str) -> pd.DataFrame:
    """The trend of a person's scores over their games."""
    finished = games.groupby("participant").score.count()
    if (finished > 1).sum() < 2:
        raise CannotFitError("fewer than two people finished more than one game")
    trend = "log2_game"
    games = games.assign(**{trend: np.log2(games.groupby("participant").cumcount() + 1)})
    several_ais = games.ai[games.score.notna()].nunique() > 1
    formula = f"score ~ ai + {trend}" if several_ais else f"score ~ {trend}"
    slopes = trend if (finished > 2).sum() >= _ENOUGH else None
    with _fitting():
        table = redescribed(stats.mixed(formula, games, slopes=slopes), group=group)
    return _term(table, trend, "each doubling of the games played")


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
            raise CannotFitError("the values are too few or too alike for a model") from error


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
