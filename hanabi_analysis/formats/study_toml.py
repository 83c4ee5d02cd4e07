"""``study.toml``, which says what a study's files cannot. docs/own-study.md describes it."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError, model_validator

from hanabi_analysis.errors import FileError
from hanabi_analysis.text import answer_key, nearest, plain, quote

T = TypeVar("T")
SCORES = ("score", "strict_score")  # the outcomes that are no question
_ABOVE_SECTIONS: tuple[str, ...] = ("title", "games", "ais", "design", "order", "practice")
_ABOVE_SECTIONS += ("factors", "covariates", "primary", "ignore")


class _UnknownError(ValueError):
    """Its arguments are the cause, the wrong word, the right ones, and any keys before it."""


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _words(value: Any) -> list[str]:
    if not all(isinstance(each, str | int | float) for each in _listed(value)):
        raise ValueError("must be text in quotes, or a list of such")
    words = [str(each).strip() for each in _listed(value)]
    keys = list(map(plain, words))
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


def _one_of(*options: str) -> BeforeValidator:
    def choice(value: Any) -> str:
        if plain(word := _word(value)) not in options:
            raise _UnknownError("cannot be", word, options)
        return plain(word)

    return BeforeValidator(choice)


def _range(value: Any) -> tuple[float, float]:
    match value:
        case [int() | float() as low, int() | float() as high] if low < high:
            return low, high
    raise ValueError("must be the lowest and highest number, as in [0, 100]")


def _by_name(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return dict(zip(_words([*value]), value.values(), strict=True))


_Word = Annotated[str, BeforeValidator(_word)]
_Number = Annotated[float, Field(strict=True)]
_ByName = Annotated[dict[str, T], BeforeValidator(_by_name)]
_Words = Annotated[tuple[str, ...], BeforeValidator(_words)]


@dataclass
class _Section:
    """A table of the file. Each field is a key, under its ``alias`` if it has one."""

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        keys = [each.metadata.get("alias", each.name) for each in fields(cls) if each.init]
        for key in data if isinstance(data, dict) else ():
            if key not in keys:
                raise _UnknownError("has no key", key, keys)
            if key in ("ordered", "chooses") and "answers" not in data:
                raise ValueError("needs answers beside ordered", key)
            if key == "range" and "answers" in data:
                raise ValueError("cannot have a range beside answers", key)
        return data


@dataclass
class Survey(_Section):
    """A survey file. ``block`` and ``ai`` are a column, a pattern of columns, or the file's."""

    file: _Word
    participant: _Word
    block: _Word | None = None
    ai: _Word | None = None


@dataclass
class Stated(_Section):
    """What is stated about a question, or about a scale and all its items."""

    label: _Word | None = None
    answers: _Words = ()
    limits: Annotated[tuple[float, float] | None, BeforeValidator(_range)] = field(
        default=None, metadata={"alias": "range"}
    )
    about: Annotated[str | None, _one_of("person", "block")] = None
    missing: _Words = ()


@dataclass
class StatedQuestion(Stated):
    """A question has one column, or one for each block."""

    columns: _Words = field(default=(), metadata={"alias": "column"})
    ordered: Annotated[bool, _one_of("true", "false")] = True
    chooses: Annotated[str | None, _one_of("block", "ai")] = None


@dataclass
class StatedScale(Stated):
    """Those of a scale's items that are in ``reverse`` are worded the other way round."""

    items: _Words = ()
    reverse: _Words = ()

    @model_validator(mode="after")
    def _check_items(self) -> "StatedScale":
        if not self.items:
            raise ValueError("needs items")
        for item in self.reverse:
            if plain(item) not in map(plain, self.items):
                raise _UnknownError("has no item", item, self.items, "reverse")
        return self


@dataclass
class Exclude(_Section):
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
class _Consent(_Section):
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
class Description(_Section):
    """The file's contents. Each question has one spelling throughout."""

    title: _Word | None = None
    games: _Word = "."
    ignore: _Words = ()
    ais: _Words = ()
    design: Annotated[str | None, _one_of("within", "between")] = None
    missing: _Words = ()
    order: _Word | None = None
    practice: Annotated[int, Field(strict=True, ge=0)] | None = None
    factors: _Words = ()
    covariates: _Words = ()
    primary: _Words = ()
    labels: _ByName[_Word] = field(default_factory=dict)
    exclude: Annotated[tuple[Exclude, ...], BeforeValidator(_listed)] = ()
    surveys: Annotated[tuple[Survey, ...], BeforeValidator(_listed)] = ()
    asks_consent: _Consent | None = field(default=None, metadata={"alias": "consent"})
    questions: _ByName[StatedQuestion] = field(default_factory=dict)
    scales: _ByName[StatedScale] = field(default_factory=dict)
    file: str = field(default="", init=False)
    text: str = field(default="", init=False)

    def __post_init__(self) -> None:
        spellings = {plain(name): name for name in (*self.questions, *self.scales)}

        def spelled(name: str) -> str:
            return spellings.setdefault(plain(name), name)

        for scale in self.scales.values():
            scale.items = tuple(map(spelled, scale.items))
            scale.reverse = tuple(map(spelled, scale.reverse))
        for rule in self.exclude:
            rule.question = rule.question and spelled(rule.question)
        self.order = self.order and spelled(self.order)
        self.factors = tuple(map(spelled, self.factors))
        self.covariates = tuple(map(spelled, self.covariates))
        self.primary = tuple(map(spelled, self.primary))
        consent = self.asks_consent or _Consent()
        self.consent = consent.question and spelled(consent.question)
        self.agrees, self.withdrawn = consent.yes, consent.withdrawn

    def only_leaves_out(self) -> bool:
        """Whether it states nothing but files to ignore, and people who withdrew."""
        return not self.consent and replace(self, ignore=(), asks_consent=None) == Description()

    def error(self, cause: str, *words: str) -> FileError:
        """An error at the line of the last of ``words``, each of which follows the one before."""
        prose = r"(?m)^[ \t]*(#|(title|label|reason)\b).*"  # which may hold any word
        code, start = re.sub(prose, r"\2", self.text), 0
        for word in words:
            if match := re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.I).search(code, start):
                start = match.end()
        return FileError(self.file, code.count("\n", 0, start) + 1, cause)

    def unknown(self, cause: str, name: str, options: Iterable[str], *before: str) -> FileError:
        """An error that names what is wrong, and offers the nearest of the ``options``."""
        return self.error(f"{cause} {quote(name)}{nearest(name, options)}", *before, name)

    def named(self) -> list[str]:
        """The questions that it names anywhere."""
        items = (item for scale in self.scales.values() for item in scale.items)
        used = [*self.factors, *self.covariates, *self.primary, self.order]
        used += [rule.question for rule in self.exclude]
        asked = [name for name in used if name not in (*self.scales, *SCORES)]
        return list(filter(None, dict.fromkeys([*self.questions, *items, *asked, self.consent])))

    def scale_of(self, name: str) -> StatedScale:
        """The scale that has this item, or an empty one."""
        return next((scale for scale in self.scales.values() if name in scale.items), StatedScale())

    def stated(self, name: str) -> StatedQuestion:
        """What it states of a question, there or under its scale."""
        own, scale = self.questions.get(name, StatedQuestion()), self.scale_of(name)
        source = own if own.answers or own.limits else scale
        return replace(
            own, answers=source.answers, limits=source.limits, about=own.about or scale.about
        )

    def is_missing(self, name: str, text: str) -> bool:
        """Whether it states that ``text`` is no answer to this question."""
        own = self.questions[name].missing if name in self.questions else ()
        codes = (*self.missing, *own, *self.scale_of(name).missing)
        return bool(codes) and name != self.consent and answer_key(text) in map(answer_key, codes)

    def is_personal(self, name: str) -> bool:
        """Whether what it states of a question makes that one about the person."""
        stated = self.stated(name)
        implied = stated.chooses or name in (*self.factors, *self.covariates, self.order)
        return stated.about == "person" if stated.about else bool(implied)


def read(file: str, text: str) -> Description:
    """Raises a `FileError` at the first fault."""
    try:
        study = TypeAdapter(Description).validate_python(tomllib.loads(text))
    except ValidationError as error:
        blank = Description()
        blank.file, blank.text = file, text
        raise _explained(error.errors()[0], blank) from None
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        line = re.search(r"line (\d+)", place)
        hint = (
            "; put text in straight quotes, and write paths with /"
            if "nvalid val" in cause or "\\" in cause
            else ""
        )
        raise FileError(
            file, int(line[1]) if line else text.count("\n") + 1, f"is not TOML: {cause}{hint}"
        ) from None
    except RecursionError:
        raise FileError(file, None, "is nested too deeply") from None
    study.file, study.text = file, text
    return study


def _explained(fault: Any, study: Description) -> FileError:
    """One of pydantic's faults in our words, at its line.

    A `ValueError` of ours gives the cause, and then any words that lead to the line.
    """
    path = [key for key in fault["loc"] if isinstance(key, str)]
    name, error = ".".join(path), fault.get("ctx", {}).get("error")
    if fault["type"] == "missing":
        return study.error(f"{'.'.join(path[:-1])} needs the key {path[-1]}", *path[:-1])
    if fault["type"] in ("float_type", "int_type", "greater_than_equal"):
        number = "a number" if fault["type"] == "float_type" else "a whole number"
        return study.error(f"{name} must be {number}, with no quotes", *path)
    if error is None:
        return study.error(f"{name} must be a section, as in [{name}]", *path)
    if not isinstance(error, _UnknownError):
        cause, *keys = error.args
        return study.error(f"{name} {cause}", *path, *keys)
    cause, word, options, *keys = error.args
    if cause != "has no key":
        return study.unknown(f"{name} {cause}", word, options, *path, *keys)
    if word in _ABOVE_SECTIONS:
        return study.error(f"{word} must stand above the first [section]", *path, word)
    return study.unknown(f"[{name}] {cause}" if path else "there is no key", word, options, *path)
