"""What every reader of games gathers."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.source import File
from hanabi_analysis.progress import progress_bar
from hanabi_analysis.study import consent
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import Answers, Contents, Refusals, StudyGame
from hanabi_analysis.text import ERROR, WARNING, Problem

T = TypeVar("T")
_MANY = 5000  # files or lines from which loading shows its progress
_MAX_QUESTIONS = 200


class Origin(NamedTuple):
    """What a game's file says of its place among the others."""

    name: str  # the file's, with the game's place in it if it holds several
    stated_id: str
    factors: Mapping[str, str]  # as in `PlayNotes`


class Findings(NamedTuple):
    """What a source's files hold, before a ``study.toml`` has a say."""

    study: Contents
    evidence: consent.Evidence
    # By survey and question, the file and line of each answer that is yet to be decoded
    places: Mapping[tuple[str, str], tuple[str, int]]
    origins: Mapping[str, Origin]  # by game, where the format does not tell the order of play


class Reader:
    """With ``strict`` the first error is raised. Otherwise its file, row or game is left out."""

    def __init__(self, codebook: Codebook, strict: bool) -> None:
        self.codebook = codebook
        self.games: dict[str, StudyGame] = {}
        self.surveys: dict[str, Answers] = {}
        self.problems: list[Problem] = []
        self.simulated = False
        self.left_out: list[tuple[str, Problem]] = []  # each with what it was: a file, a row, ...
        self.unordered: set[str] = set()  # people whose games are in no known order
        self.origins: dict[str, Origin] = {}
        # The evidence for `consent.settle`, and what an export of ours had settled before.
        self.doubts: list[consent.PossibleRefusal] = []
        self.links: dict[str, str] = {}
        self.cut_off: set[str] = set()
        self.refusals = Refusals()
        self.details: dict[str, Any] = {}  # further fields of the `Contents`
        self.no_games: list[File] = []  # files that were taken for games, and hold something else
        self._places: dict[tuple[str, str], tuple[str, int]] = {}
        self._sources: dict[bool, tuple[str, int | None]] = {}
        self._strict = strict

    def findings(self) -> Findings:
        """What has been read."""
        if len(self._sources) > 1:
            real = self._sources[False][0]
            cause = f"holds a simulated game, and {real} a real one; keep them in separate studies"
            raise FileError(*self._sources[True], cause)
        without_game = self.surveys.keys() & self.links.keys() - self.games.keys()
        study = Contents(
            games=list(self.games.values()),
            codebook=self.codebook,
            surveys=self.surveys,
            owners={name: self.links[name] for name in without_game},
            refusals=self.refusals,
            problems=self.problems,
            simulated=self.simulated,
            unordered=tuple(sorted(self.unordered)),
        )
        evidence = consent.Evidence(self.doubts, self.links, self.cut_off)
        return Findings(replace(study, **self.details), evidence, self._places, self.origins)

    def holds_several(self, file: File) -> bool:
        """Whether a file has several games, of which one can be left out by its line."""
        return False

    def report(self, *problems: Problem, what: str = "row") -> None:
        """Note problems. An error leaves out one ``what``."""
        for problem in problems:
            if problem.severity != ERROR:
                self.problems.append(problem)
            elif self._strict:
                raise FileError(problem.file, problem.line, problem.message)
            else:
                self.left_out.append((what, problem))

    def warn(self, file: str, line: int | None, message: str) -> None:
        """Note something odd that changes no number."""
        self.report(Problem(file, line, WARNING, message))

    def may_refuse(self, about: str | None, file: str, line: int | None, cause: str) -> None:
        """Note a refusal of consent by ``about``, or a place where one may be."""
        self.doubts.append(consent.possible_refusal(about, file, line, cause))

    def note_source(self, file: str, line: int | None, is_simulated: bool) -> None:
        """Note whether a game is simulated. `findings` refuses a study with both kinds."""
        self._sources.setdefault(is_simulated, (file, line))
        self.simulated |= is_simulated

    @contextmanager
    def leaving_out(self, what: str) -> Iterator[None]:
        """Turn a `FileError` in the context into a problem."""
        try:
            yield
        except FileError as error:
            self.report(Problem(error.file, error.line, ERROR, error.cause), what=what)

    def each(self, items: Sequence[T], what: str, read: Callable[[T], None]) -> None:
        """Read each item, leaving out those that fail."""
        with progress_bar("Loading", len(items), what, disable=len(items) < _MANY) as bar:
            for item in items:
                with self.leaving_out(what):
                    read(item)
                bar.update()

    def add_survey(self, game: str, file: str, answers: dict[str, tuple[str, int]]) -> None:
        """Keep a survey, given as each question's answer and its line."""
        if len(answers) > _MAX_QUESTIONS:
            raise FileError(
                file, None, f"has more than {_MAX_QUESTIONS} questions, so it is no survey"
            )
        self.surveys[game] = {question: text for question, (text, _) in answers.items()}
        self._places |= {(game, question): (file, line) for question, (_, line) in answers.items()}
        asks_consent = self.codebook.consent
        if set(answers) <= {asks_consent}:
            line_of_consent = answers[asks_consent][1] if answers else None
            self.warn(file, line_of_consent, "answers no question, consent aside")


def stems(name: str, among: Container[str]) -> list[str]:
    """The names ``among`` that ``name`` extends as a copy's does: ``x (1)``, ``x_copy``."""
    ends = [match.start() for match in re.finditer(r"[\W_]", name)]
    return [name[:end] for end in reversed(ends) if name[:end] in among]
