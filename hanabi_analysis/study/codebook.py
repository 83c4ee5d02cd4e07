"""A study's survey questions, with their answers in order and in words."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from hanabi_analysis.metadata import Wording, codes_of
from hanabi_analysis.text import normalized

Answers = dict[str, str]  # the file's words, by question
DECLINED = "na"  # how the server logs a refusal to answer
CHOICE, NUMBER, TEXT, SCALE = "choice", "number", "text", "scale"
CATEGORY = "category"  # what the table calls a choice with no order
# Numbers with leading zeros, such as postcodes, are text.
PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]+)?")
_COLUMNS = ["question", "asks", "code", "answer", "label", "about", "kind", "scale", "reversed"]


@dataclass(frozen=True)
class Question:
    """A survey question. ``labels`` maps a choice's answers to plain words, lowest first."""

    name: str  # of its column
    title: str
    labels: Mapping[str, str]
    log_name: str | None = None  # in the server's survey files, if that is not ``name``
    coded: bool = True  # whether the `extract` format writes 1, 2, ... for the answers
    kind: str = CHOICE
    per_block: bool = False  # about the games just played, and not about the person
    limits: tuple[float, float] | None = None  # of a number
    ordered: bool = True  # of a choice
    named: bool = False  # by study.toml, under [questions] or [scales]
    chooses: bool = False  # whether its answers are AIs, and perhaps such as "No preference"
    is_typed: bool = False  # whether ``labels`` are what people typed, for lack of a list
    per_game: bool = False  # about each game by itself; it is then ``per_block`` too
    compares: bool = False  # whether its values are the steps in favour of a block
    declared: bool = True  # and not just a column that is kept as text

    @property
    def dtype(self) -> pd.CategoricalDtype:
        """The type of a choice's column."""
        return pd.CategoricalDtype(list(self.labels), ordered=self.ordered)

    @property
    def heading(self) -> str:
        """Its title. A name that stands in for one, such as ``years_played``, is put in words."""
        if self.title != self.name or not self.name.isidentifier():
            return self.title
        words = self.name.replace("_", " ").strip()
        return words[:1].upper() + words[1:]

    @property
    def ends(self) -> tuple[float, float]:
        """The lowest and highest `code`."""
        if self.kind == CHOICE:
            return min(self._codes.values(), default=1), max(self._codes.values(), default=0)
        return self.limits or (-math.inf, math.inf)

    def accepts(self, answer: str | None) -> bool:
        """Whether ``answer`` is one that the tables show."""
        if answer is None or self.kind == CHOICE:
            return answer in self.labels
        if self.kind == TEXT:
            return True
        low, high = self.ends
        return bool(PLAIN_NUMBER.fullmatch(answer)) and low <= float(answer) <= high

    def code(self, answer: str) -> float:
        """What an answer counts as: a number as itself, and a word as its place, from 1."""
        return self._codes[answer] if self.kind == CHOICE else float(answer)

    @cached_property
    def _codes(self) -> dict[str, float]:
        return codes_of(self.labels)


@dataclass(frozen=True)
class Scale:
    """Questions that measure one thing. Those in ``reverse`` are worded the other way round."""

    title: str
    items: tuple[str, ...]
    reverse: tuple[str, ...] = ()

    def score(self, given: Answers, questions: Mapping[str, Question]) -> float:
        """The mean of the items' codes, or NaN unless all are answered."""
        codes = []
        for item in self.items:
            question = questions[item]
            if not question.accepts(given.get(item)):
                return math.nan
            code = question.code(given[item])
            codes.append(sum(question.ends) - code if item in self.reverse else code)
        return sum(codes) / len(codes)


@dataclass(frozen=True)
class Codebook:
    """The questions and scales by name, and which answer is consent to publication."""

    questions: Mapping[str, Question] = field(default_factory=dict)
    consent: str = "publish"
    agrees: str = "yes"
    scales: Mapping[str, Scale] = field(default_factory=dict)

    def log_names(self) -> dict[str, str]:
        """Each question's name in the server's survey files."""
        return {name: question.log_name or name for name, question in self.questions.items()}

    def per_block(self, name: str) -> bool:
        """Whether a question or scale is about a block of games."""
        return self._first_item(name).per_block

    def per_game(self, name: str) -> bool:
        """Whether a question or scale is about each game by itself."""
        return self._first_item(name).per_game

    def _first_item(self, name: str) -> Question:
        return self.questions[self.scales[name].items[0] if name in self.scales else name]

    def wording(self) -> Wording:
        """What the study's tables carry, for plots and printed tables to take their words from."""
        questions = {
            q.name: {"title": q.heading, "labels": dict(q.labels), "consent": name == self.consent}
            for name, q in self.questions.items()
            if q.kind != TEXT
        }
        scales = {
            name: {"title": scale.title, "labels": {}, "consent": False}
            for name, scale in self.scales.items()
        }
        words: Wording = questions | scales
        for key in (*self.questions, *self.scales):
            name = self.questions[key].name if key in self.questions else key
            if name in words and self.per_game(key):
                words[name]["per_game"] = True
            if name in words and self._first_item(key).compares:
                words[name]["both_sides_in"] = name
        return words

    def table(self) -> pd.DataFrame:
        """One row for each answer to a choice, and one for each other question and scale."""
        scale_of = {item: name for name, scale in self.scales.items() for item in scale.items}
        rows: list[dict[str, object]] = []
        for name, q in self.questions.items():
            scale = scale_of.get(name)
            kind = q.kind if q.ordered else CATEGORY
            row = {"question": q.name, "asks": q.title, "about": self.about(name), "kind": kind}
            item = {"scale": scale, "reversed": bool(scale and name in self.scales[scale].reverse)}
            answers = [
                {"code": code, "answer": answer, "label": label}
                for code, (answer, label) in enumerate(q.labels.items(), 1)
            ]
            rows += [{**row, **item, **answer} for answer in answers or [{}]]
        for name, each in self.scales.items():
            row = {"question": name, "asks": each.title, "about": self.about(name), "kind": SCALE}
            rows.append({**row, "reversed": False})
        table = pd.DataFrame(rows, columns=_COLUMNS)
        code = "Int64" if table.code.isna().any() else "int64"
        return table.astype(dict.fromkeys(_COLUMNS, "str") | {"code": code, "reversed": "bool"})

    def about(self, name: str) -> str:
        """What a question or scale is about: consent, a game, a block or the person."""
        if name == self.consent:
            return "consent"
        if self.per_game(name):
            return "game"
        return "block" if self.per_block(name) else "person"


# The usual scales of agreement, whose order is known without being told.


_MIDDLE = ("Neither agree nor disagree", "Neither disagree nor agree", "Neutral", "Undecided")


def _degree(*degrees: str) -> list[tuple[str, ...]]:
    return [tuple(f"{degree} {side}" for degree in degrees) for side in ("disagree", "agree")]


_STRONG, _WEAK = _degree("Strongly", "Completely", "Totally"), _degree("Somewhat", "Slightly")
_MODERATE, _SLIGHT = _degree("Moderately"), _degree("Slightly", "Somewhat")
# Each step has its other spellings. The first scale that holds all the answers is taken.
_SCALES = (
    (_STRONG[0], ("Disagree",), _MIDDLE, ("Agree",), _STRONG[1]),
    (_STRONG[0], _WEAK[0], _MIDDLE, _WEAK[1], _STRONG[1]),
    (_STRONG[0], ("Disagree",), _WEAK[0], _MIDDLE, _WEAK[1], ("Agree",), _STRONG[1]),
    (_STRONG[0], _MODERATE[0], _SLIGHT[0], _MIDDLE, _SLIGHT[1], _MODERATE[1], _STRONG[1]),
)


def usual_scale(answers: Iterable[str]) -> list[str] | None:
    """The five- or seven-point scale that ``answers`` come from, lowest first, as they spell it.

    It is None if there is none, or if one step is spelled in two ways.

    >>> usual_scale(["agree", "Neutral"])
    ['Strongly disagree', 'Disagree', 'Neutral', 'agree', 'Strongly agree']
    """
    given = set(answers)
    for scale in _SCALES:
        steps = [[a for a in given if normalized(a) in map(normalized, step)] for step in scale]
        if given and sum(map(bool, steps)) == len(given):
            return [(found or step)[0] for found, step in zip(steps, scale, strict=True)]
    return None
