"""The plan of a study's analysis: its units, a model for each outcome, and families of tests."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from operator import methodcaller
from typing import NamedTuple

import numpy as np
import pandas as pd

from hanabi_analysis import stats, wording
from hanabi_analysis.api import Study, contents_of
from hanabi_analysis.errors import CannotFitError, InsufficientDataError
from hanabi_analysis.metadata import Wording, attach_method, inherit, mark, with_wording, wording_of
from hanabi_analysis.own_study import design, unfinished
from hanabi_analysis.own_study.comparisons import Comparison
from hanabi_analysis.own_study.design import (
    BLOCK,
    OUTCOME,
    TERMS,
    DesignModel,
    Test,
    first_blocks,
    with_first_ai,
)
from hanabi_analysis.own_study.votes import ForcedChoice
from hanabi_analysis.stats.correlation import against_the_rest
from hanabi_analysis.stats.formula import scores
from hanabi_analysis.stats.results import HOLM, attached_method, with_holm
from hanabi_analysis.study import gate, tables
from hanabi_analysis.study.contents import StudyGame
from hanabi_analysis.study.redaction import unsafe_columns

Tested = dict[DesignModel, pd.DataFrame]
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
_AS_CODES = "The ordinal model had no finite estimate, so the answers' codes were taken as numbers"
_TEAMS_APART = (
    "People who played together count as one team, but here they went on to meet different AIs. "
    "To count each by themselves, set their shared games aside with study.where(games=...), or "
    "list those games under `ignore` in study.toml."
)
_RENAMED = {"block": "survey_block"}  # the one question whose column differs in ``blocks``


class Fit(NamedTuple):
    """A test's result, and how it departs from the plan; or with no result, why there is none."""

    table: pd.DataFrame | None
    remark: str = ""


class Plan:
    """A study's blocks, and its questions by their part in the analysis. Free text has none."""

    def __init__(self, study: Study) -> None:
        self.contents = gate.for_results(contents_of(study))
        self.study = study = Study(self.contents)
        self.between = study.design == "between"
        blocks = [block for own in self.contents.blocks.values() for block in own]
        self.has_ai = any(block.ai for block in blocks)
        self._played = [block for block in blocks if block.ai or not self.has_ai]
        self.has_people = bool(self._played)
        self.teams = {block.person: self.contents.teams[block.person] for block in self._played}
        shown = study.codebook[~study.codebook.question.isin(unsafe_columns(self.contents))]
        self._questions = shown.drop_duplicates("question").replace({"question": _RENAMED})
        # These three go by the names that they have in a model.
        self.factors = _numbered("factor", self.contents.factors)
        self.moderators = _numbered("moderator", self.contents.moderators)
        covariates = (n for n in self.contents.covariates if n not in self.contents.moderators)
        self.stated = self.factors | _numbered("covariate", covariates) | self.moderators
        self.primary = [_RENAMED.get(name, name) for name in self.contents.primary]
        self.model = cache(self._model_of)
        self.fit = cache(_fit)
        self._adjusted = cache(self._with_holm)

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
            teams = stats.coded(rows).groupby([*BLOCK, "ai"], observed=True)
            named = list(dict.fromkeys([*self.factors.values(), *self.asked("person", "category")]))
            agreed = teams[named].first().where(teams[named].nunique() == 1)
            rows = teams.mean(numeric_only=True).join(agreed).reset_index()
            if rows.duplicated(BLOCK).any():
                raise InsufficientDataError(_TEAMS_APART)
        words = _without_stems(wording_of(self.blocks))
        words |= {name: words[column] for name, column in self.stated.items()}
        return with_wording(inherit(rows, self.blocks), words)

    @cached_property
    def games(self) -> pd.DataFrame:
        """The games of the `units`, in order, with their ``block``."""
        rows = [
            (self.teams[block.person], block.number, game.id, _points_so_far(game))
            for block in self._played
            for game in block.games
        ]
        places = pd.DataFrame(rows, columns=[*BLOCK, "game", "so_far"]).drop_duplicates("game")
        games = places.merge(self.study.games[["game", "ai", *SCORES, "deck", "game_number"]])
        return inherit(games if self.has_ai else games.assign(ai=NO_AI), self.units)

    @cached_property
    def within_factors(self) -> list[str]:
        """The factors that differ among one person's blocks."""
        levels = self._stated_values.groupby("participant").nunique()
        return [name for name in self.factors if levels[name].max() > 1]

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

    def check_scores(self) -> None:
        """Raise an `InsufficientDataError` unless some game has a score."""
        if all(game.score is None for game in self.contents.games):
            raise InsufficientDataError("No game in this study was finished.")

    def label(self, ai: str) -> str:
        """An AI as it is shown."""
        return self.contents.labels.get(ai, ai)

    def compared(self, blocks: pd.DataFrame) -> pd.DataFrame:
        """Those of these blocks that the design compares."""
        if not self.between:
            return blocks
        is_known = ~blocks.participant.map(self.teams).isin(self._lacking_first_ai)
        return with_first_ai(blocks[is_known])

    @cached_property
    def lacking_first(self) -> set[str]:
        """The units whose first block is missing or was set aside, while others have theirs."""
        firsts = {person: self.contents.blocks[person][0].number for person in self.teams}
        usual = min(firsts.values(), default=1)
        return {self.teams[person] for person, number in firsts.items() if number > usual}

    @property
    def _lacking_first_ai(self) -> set[str]:
        """Where a factor divides the games with one AI, a missing block need not be another's."""
        return set() if self.within_factors else self.lacking_first

    def asked(self, about: str, *kinds: str) -> list[str]:
        """The questions of these kinds that someone answered.

        They are ``about`` the "person", a "game" or a "block", which has its games' means too.
        """
        answered = self._answered
        subjects = ["block", "game"] if about == "block" else [about]
        questions = self._questions[self._questions.about.isin(subjects)]
        if about != "person":  # a factor is no outcome
            questions = questions[~questions.question.isin(self.factors.values())]
        names = [name for kind in kinds for name in questions.question[questions.kind == kind]]
        return [name for name in names if name in answered]

    @cached_property
    def _answered(self) -> set[str]:
        return set(self.blocks.dropna(axis="columns", how="all").columns)

    def answers_to(self, name: str) -> pd.DataFrame:
        """The rows that hold a question's answers as they were given: games, blocks or people."""
        about = self._questions.set_index("question").about[name]
        if about != "game":
            return self.people if about == "person" else self.blocks
        return self._rated_games

    @cached_property
    def _rated_games(self) -> pd.DataFrame:
        of_blocks = self.blocks.filter([*BLOCK, "ai", "team_id"])
        rows = with_wording(of_blocks, None).merge(tables.rated_games(self.contents))
        return with_wording(inherit(rows, self.blocks), wording_of(self.blocks))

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
    def all_blocks_model(self) -> DesignModel:
        """The model of score in every block, where the design compares only first ones."""
        return self._model(self.units, "score", "score", between=False)

    @cached_property
    def practice_model(self) -> DesignModel:
        """The model for the trend of a person's scores over their games."""
        if self.unordered:
            raise CannotFitError(f"No effect of order can be tested: {design.NO_ORDER}.")
        model = self._trend(self.games)
        if not self.games.so_far.count():
            return model
        return replace(model, so_far=self._trend(self.with_points_so_far(self.units, "score")[1]))

    def _trend(self, of_blocks: pd.DataFrame) -> DesignModel:
        numbers = of_blocks.game_number  # which still count any games that were set aside
        if self.unit == "team" or numbers.hasnans:
            numbers = of_blocks.groupby("participant").cumcount() + 1
        games = of_blocks.assign(block=numbers.astype(int))
        rows = self.rows(of_blocks, "score", "score", places=games.block)
        finished = rows.dropna(subset="score").groupby("participant")
        if (finished.size() > 1).sum() < 2:
            raise CannotFitError(
                "No effect of order can be tested: fewer than two people finished two games."
            )
        # Each person is compared with themselves, since better players may play on for longer.
        rows[design.BY_TREND] -= rows.participant.map(finished[design.BY_TREND].mean())
        model = DesignModel(rows, "score", "score", self.unit, self.stated, step="game")
        model = replace(model, repeated=True, order=design.BY_TREND)
        return model.with_deck_checks(games).with_decks(games)

    @cached_property
    def unordered(self) -> set[str]:
        """The units whose order of play is not known."""
        return {self.teams[person] for person in self.contents.unordered if person in self.teams}

    def behavior(self, actor: str) -> pd.DataFrame:
        """The `units`, with the means of `BEHAVIOR` over the games of one side."""
        seats = self.study.behavior[self.study.behavior.actor == actor]
        games = self.games.merge(seats[["game", *BEHAVIOR]])
        means = games.groupby(BLOCK)[list(BEHAVIOR)].mean().astype(float)
        rows = self.units[[*BLOCK, "ai", "score"]].join(means, on=BLOCK)
        return inherit(rows, self.blocks)

    @cached_property
    def behavior_models(self) -> dict[str, DesignModel]:
        """The model for each measure of how the people played, by its title."""
        rows = self.behavior("human")
        return {title: self._model(rows, name, f"“{title}”") for name, title in BEHAVIOR.items()}

    def _model_of(self, column: str) -> DesignModel:
        title = self.title(column)
        if column in self.choices:
            between = {n: c for n, c in self.factors.items() if n not in self.within_factors}
            rows = self.rows(self.units, column, title)
            choice = ForcedChoice(rows, OUTCOME, title, self.unit, between)
            return choice.with_deck_checks(self.games)
        if any(q.compares for q in self.contents.asked.questions.values() if q.name == column):
            rows, crossed = self.rows(self.units, column, title), self.factors | self.moderators
            comparison = Comparison(rows, OUTCOME, title, self.unit, crossed)
            return comparison.for_design(between=False).with_deck_checks(self.games)
        if item := self._reversed_wrongly(column):
            cause = (
                f"the rest of the scale goes against {self.title(item)}; correct the scale's "
                "`reverse` in study.toml, or take that item out of it"
            )
            empty = self._model(self.units.assign(**{column: np.nan}), column, title)
            return replace(empty, refusal=cause)
        return self._model(self.units, column, title)

    def _reversed_wrongly(self, column: str) -> str | None:
        """If the column is a scale, the item that clearly runs against the others."""
        if column not in self.contents.asked.scales:
            return None
        items = self.items(column)
        rows = self.blocks.dropna(subset=list(items))
        if (people := rows.participant.nunique()) < 3:
            return None
        signed = [scores(rows, name) * (-1 if items[name] else 1) for name in items]
        return against_the_rest(np.column_stack(signed), list(items), people)

    def _model(
        self, blocks: pd.DataFrame, column: str, title: str, between: bool | None = None
    ) -> DesignModel:
        lacking_first = self._lacking_first_ai if between is None else self.lacking_first
        between = self.between if between is None else between
        outcome = "score" if column == "score" else OUTCOME

        def on(rows: pd.DataFrame, games: pd.DataFrame) -> DesignModel:
            rows = self.rows(rows, column, title)
            model = DesignModel(rows, outcome, title, self.unit, self.stated)
            model = model.for_design(between, lacking_first).with_deck_checks(games)
            return (
                model.with_decks(games.assign(score=games[column])) if column in SCORES else model
            )

        model = on(blocks, self.games)
        if column not in SCORES or not self.games.so_far.count():
            return model
        return replace(model, so_far=on(*self.with_points_so_far(blocks, column)))

    def with_points_so_far(
        self, blocks: pd.DataFrame, column: str
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """These blocks and the `games`, with each unfinished game's points as its score."""
        points = self.games[column].astype(float).fillna(self.games.so_far)
        games = self.games.assign(**{column: points})
        means = blocks[BLOCK].join(games.groupby(BLOCK)[column].mean(), on=BLOCK)
        return blocks.assign(**{column: means[column]}), games

    def rows(
        self, blocks: pd.DataFrame, column: str, title: str, places: "pd.Series[int] | None" = None
    ) -> pd.DataFrame:
        """A model's columns. A row that lacks a factor, a covariate or a moderator has no outcome.

        ``places`` number a person's rows, where those are games.
        """
        rows = blocks[[*BLOCK, "ai", "score"]].join(self._stated_values, on=BLOCK)
        if places is not None:
            rows["block"] = places
        has_one_block = ~rows.participant.isin(self.units.participant[self.units.block > 1])
        is_ordered = has_one_block | ~rows.participant.isin(self.unordered)
        trend = rows.block.astype(float).map(np.log2)
        rows["position"] = rows.block.where(is_ordered, design.UNKNOWN)
        rows[design.BY_TREND] = trend.where(is_ordered, trend[is_ordered].mean())
        outcome = "score" if column == "score" else OUTCOME
        rows[outcome] = blocks[column].where(rows[list(self.stated)].notna().all(axis=1))
        worded = {"ai", column, *self.stated, *self.stated.values()}
        words = {name: self._words[name] for name in worded & self._words.keys()}
        words["score"] = {"title": "Score", "labels": {}, "measured": True}
        words["position"] = {"title": "Block", "labels": {}, "measured": True}
        words[OUTCOME] = words.get(column, {"labels": {}, "measured": column in SCORES}) | {
            "title": title.removeprefix("“").removesuffix("”")
        }
        return with_wording(mark(rows, self.study.simulated), words)

    @cached_property
    def _words(self) -> Wording:
        return wording_of(self.units)

    @cached_property
    def _stated_values(self) -> pd.DataFrame:
        """By person and block. An ordered moderator has its answers' codes."""
        blocks = self.units.set_index(BLOCK)
        values = blocks[list(self.stated.values())].set_axis(list(self.stated), axis="columns")
        return values.assign(**{name: scores(values, name) for name in self.moderators})

    @cached_property
    def lacking(self) -> dict[str, str]:
        """Each unit that no model can take, with the first of the `stated` that it lacks."""
        gaps = self._stated_values.isna().groupby("participant").all().rename(columns=self.stated)
        return {str(unit): str(row.idxmax()) for unit, row in gaps.iterrows() if row.any()}

    def tested(self, models: Iterable[DesignModel], test: Test) -> Tested:
        """The results, each adjusted within its own family, so that a test has one p on a page."""
        asked = list(models)
        families = [each for each in self.families if test.of_design and set(each) & set(asked)]
        others = [model for model in asked if not any(model in each for each in families)]
        results = dict(self._adjusted(tuple(others), test, "exploratory"))
        for each in families:
            results |= self._adjusted(tuple(each), test, "primary" if self.primary else None)
        return {model: results[model] for model in asked if model in results}

    def _with_holm(self, models: tuple[DesignModel, ...], test: Test, kind: str | None) -> Tested:
        """The results, with ``p_holm`` for the tests in all of them. Each term's are a family."""
        fits = {model: self.fit(model, test).table for model in models if model.takes(test)}
        results = {model: table for model, table in fits.items() if table is not None}
        if not results:
            return {}
        tests = pd.concat(dict(enumerate(results.values())))
        families = tests[["p"]].groupby(tests.term if test == TERMS else np.zeros(len(tests)))
        holm = pd.concat(with_holm(family).p_holm for _, family in families)
        notes = [f"This analysis is {kind}."] if kind else []
        if (count := families.p.count().max()) > 1:
            among = f"{count:,} tests; the intervals are not adjusted"
            among = "the tests of each term" if test == TERMS else among
            notes.insert(0, f"Holm's method adjusts p for {among}.")
        for nth, (model, table) in enumerate(results.items()):
            how, adjusted = attached_method(table), table.drop(columns="p_holm", errors="ignore")
            adjusted.insert(list(adjusted).index("p") + 1, "p_holm", holm.loc[nth])
            kept = [note for note in how.notes if note != HOLM]
            results[model] = attach_method(adjusted, replace(how, notes=kept + notes))
        return results


def _fit(model: DesignModel, test: Test) -> Fit:
    """One test of one model."""
    run = methodcaller(test.method, *test.arguments)
    try:
        table = run(model)
        if model.ordinal and not all(table.get("converged", ())):
            return Fit(run(model.on_codes()), _AS_CODES)
        if model.so_far:
            table = unfinished.in_both(table, run(model.so_far))
    except InsufficientDataError as error:
        return Fit(None, reason(error))
    return Fit(table)


def _points_so_far(game: StudyGame) -> float:
    """Those of an unfinished game. One that was left before its first move was never played."""
    return game.outcome.points if game.score is None and game.record.moves else np.nan


def reason(error: object) -> str:
    """An error's first sentence, to stand after a colon."""
    text = str(error).split(". ")[0].rstrip(".")
    return text[:1].lower() + text[1:]


def _numbered(kind: str, columns: Iterable[str]) -> dict[str, str]:
    return {f"{kind}_{nth}": _RENAMED.get(name, name) for nth, name in enumerate(columns, 1)}


def _without_stems(full: Wording) -> Wording:
    """The rows of a grid go by their own words, where no other question has those."""
    split = {name: wording.stem_and_item(own["title"]) for name, own in full.items()}
    stems = Counter(stem for stem, _ in split.values())
    items = Counter(item for _, item in split.values())
    short = {name: item for name, (stem, item) in split.items() if stems[stem] > items[item] == 1}
    return {name: own | {"title": short.get(name, own["title"])} for name, own in full.items()}
