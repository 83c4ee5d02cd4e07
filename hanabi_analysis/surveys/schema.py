"""The keys of ``study.toml``, and the values that each may have."""

import codecs
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from hanabi_analysis.text import normalized, quote

T = TypeVar("T")
PERSON, BLOCK, GAME, AI = "person", "block", "game", "ai"
BY_NAMES, BY_PLAN, UNKNOWN = "names", "plan", "unknown"  # the values of ``game_order``


class UnknownError(ValueError):
    """Its arguments are the cause, the wrong word, the right ones, and any keys before it."""


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _words(value: Any) -> list[str]:
    if not all(isinstance(each, str | int | float) for each in _listed(value)):
        raise ValueError("must be text in quotes, or a list of such")
    words = [str(each).strip() for each in _listed(value)]
    keys = list(map(normalized, words))
    for at, key in enumerate(keys):
        if not key:
            raise ValueError("has an empty name")
        if key in keys[:at]:
            raise ValueError(f"has {quote(words[at])} twice", words[keys.index(key)], words[at])
    return words


def _word(value: Any) -> str:
    if isinstance(value, list):
        raise ValueError("must be one text in quotes, not a list")
    return _words(value)[0]


def _choice(value: Any, *options: str) -> str:
    word = _word(value)
    if normalized(word) not in options:
        raise UnknownError("cannot be", word, options)
    return normalized(word)


def _one_of(*options: str) -> BeforeValidator:
    return BeforeValidator(lambda value: _choice(value, *options))


def _range(value: Any) -> tuple[float, float]:
    match value:
        case [int() | float() as low, int() | float() as high] if low < high:
            return low, high
    raise ValueError("must be the lowest and highest number, as in [0, 100]")


def _by_name(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return dict(zip(_words([*value]), value.values(), strict=True))


def _table(value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError('must be a table, as in { 1 = "bot-a", 2 = "bot-b" }')
    return {name: _word(item) for name, item in _by_name(value).items()}


def _columns(value: Any) -> dict[str, str]:
    """What each header is about. A list counts from 1, and a single header has no mark."""
    if isinstance(value, dict):
        by_mark = {mark: _words(headers) for mark, headers in _by_name(value).items()}
        headers = _words([header for each in by_mark.values() for header in each])
        marks = [mark for mark, each in by_mark.items() for _ in each]
        return dict(zip(headers, marks, strict=True))
    headers = _words(value)
    if len(headers) == 1:
        return {headers[0]: ""}
    return {header: str(number) for number, header in enumerate(headers, 1)}


def _chooses(value: Any) -> str | dict[str, str]:
    return _table(value) if isinstance(value, dict) else _choice(value, AI, BLOCK)


def _encoding(value: Any) -> str:
    name = _word(value)
    try:
        b"a".decode(name, errors="replace")
    except (LookupError, UnicodeError):
        raise ValueError('must be the name of an encoding, such as "cp1250"') from None
    return codecs.lookup(name).name


_Word = Annotated[str, BeforeValidator(_word)]
_Words = Annotated[tuple[str, ...], BeforeValidator(_words)]
_Number = Annotated[float, Field(strict=True)]
_Truth = Annotated[bool, _one_of("true", "false")]
_ByName = Annotated[dict[str, T], BeforeValidator(_by_name)]


@dataclass
class Section:
    """A table of the file. Each field is a key, under its ``alias`` if it has one."""

    @classmethod
    def known_keys(cls) -> list[str]:
        """The keys that it may have."""
        return [each.metadata.get("alias", each.name) for each in fields(cls)]

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.known_keys():
                raise UnknownError("has no key", key, cls.known_keys())
        return data


@dataclass
class Survey(Section):
    """A survey file. ``block``, ``game`` and ``ai`` each give a column, a pattern or a value."""

    file: _Word
    participant: _Word
    block: _Word | None = None
    game: _Word | None = None
    ai: _Word | None = None
    marks: Annotated[dict[str, str], BeforeValidator(_table)] = field(default_factory=dict)
    encoding: Annotated[str, BeforeValidator(_encoding)] | None = None

    def mark_keys(self) -> dict[str, str]:
        """Those of ``block``, ``game`` and ``ai`` that it has."""
        keys = {BLOCK: self.block, GAME: self.game, AI: self.ai}
        return {key: value for key, value in keys.items() if value}


@dataclass
class Entry(Section):
    """What is declared of a question, or of a scale and all its items."""

    label: _Word | None = None
    answers: _Words = ()
    codes: _Words = ()
    limits: Annotated[tuple[float, float] | None, BeforeValidator(_range)] = field(
        default=None, metadata={"alias": "range"}
    )
    about: Annotated[str | None, _one_of(PERSON, BLOCK, GAME)] = None
    missing: _Words = ()

    @model_validator(mode="after")
    def _check_answers(self) -> "Entry":
        if self.answers and self.limits:
            raise ValueError("cannot have a range beside answers", "range")
        if self.codes and self.answers and len(self.codes) != len(self.answers):
            raise ValueError("needs one code for each of its answers", "codes")
        return self


@dataclass
class QuestionEntry(Entry):
    """A question has one column, or several. ``columns`` has the mark of each header."""

    columns: Annotated[dict[str, str], BeforeValidator(_columns)] = field(
        default_factory=dict, metadata={"alias": "column"}
    )
    ordered: _Truth | None = None
    other: _Truth = False
    chooses: Annotated[str | dict[str, str] | None, BeforeValidator(_chooses)] = None
    compares: _Words = ()

    @model_validator(mode="after")
    def _check_question(self) -> "QuestionEntry":
        stated = {"ordered": self.ordered is not None, "other": self.other, "chooses": self.chooses}
        for key, is_stated in stated.items():
            if is_stated and not self.answers:
                raise ValueError(f"needs answers beside {key}", key)
        if self.other and self.ordered:
            raise ValueError("cannot be ordered, since “Other” has no place among its answers")
        if self.compares and (len(self.compares) != 2 or self.chooses or self.other):
            raise ValueError("must name just two blocks or AIs, as in [1, 2]", "compares")
        for answer in self.chooses if isinstance(self.chooses, dict) else ():
            if normalized(answer) not in map(normalized, self.answers):
                raise UnknownError("has no answer", answer, self.answers, "chooses")
        return self


@dataclass
class ScaleEntry(Entry):
    """Those of a scale's items that are in ``reverse`` are worded the other way round."""

    items: _Words = ()
    reverse: _Words = ()

    @model_validator(mode="after")
    def _check_items(self) -> "ScaleEntry":
        if not self.items:
            raise ValueError("needs items")
        for item in self.reverse:
            if normalized(item) not in map(normalized, self.items):
                raise UnknownError("has no item", item, self.items, "reverse")
        return self


@dataclass
class Exclude(Section):
    """Sets aside the listed ``people``, or those whose answer to ``question`` fails a test."""

    reason: _Word
    people: _Words = ()
    question: _Word | None = None
    unless: _Words = ()
    among: _Words = field(default=(), metadata={"alias": "is"})
    below: _Number | None = None
    above: _Number | None = None

    @model_validator(mode="after")
    def _check_rule(self) -> "Exclude":
        tests = self.unless or self.among or (self.below, self.above) != (None, None)
        if bool(self.people) == bool(self.question) or bool(self.question) != bool(tests):
            raise ValueError("needs either people, or a question with unless, is, below or above")
        return self


@dataclass
class Consent(Section):
    """Which answer is consent to publication, and who has withdrawn."""

    question: _Word | None = None
    yes: _Word = "yes"
    withdrawn: _Words = ()

    @model_validator(mode="before")
    @classmethod
    def _check_question(cls, data: Any) -> Any:
        if isinstance(data, dict) and set(data) in (set(), {"yes"}, {"yes", "withdrawn"}):
            raise ValueError("needs the key question")
        return data


@dataclass
class Keys(Section):
    """The whole file."""

    title: _Word | None = None
    games: _Word = "."
    ignore: _Words = ()
    ais: _Words | None = None
    design: Annotated[str | None, _one_of("within", "between")] = None
    game_order: Annotated[str | None, _one_of(BY_NAMES, BY_PLAN, UNKNOWN)] = None
    order: _Word | None = None
    practice: Annotated[int, Field(strict=True, ge=0)] | None = None
    left_early: _Words = ()
    missing: _Words = ()
    factors: _Words = ()
    covariates: _Words = ()
    moderators: _Words = ()
    primary: _Words = ()
    strikeout: Annotated[str | None, _one_of("keep", "zero")] = None
    labels: _ByName[_Word] = field(default_factory=dict)
    exclude: Annotated[tuple[Exclude, ...], BeforeValidator(_listed)] = ()
    surveys: Annotated[tuple[Survey, ...], BeforeValidator(_listed)] = ()
    consent: Consent = field(default_factory=Consent)
    questions: _ByName[QuestionEntry] = field(default_factory=dict)
    scales: _ByName[ScaleEntry] = field(default_factory=dict)
