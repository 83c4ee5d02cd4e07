"""``study.toml``, which says what a study's files cannot. docs/own-study.md describes it."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, NamedTuple

from hanabi_analysis.errors import FileError
from hanabi_analysis.text import plain, quote

_STUDY_KEYS = ("title", "games", "ais", "design", "surveys", "consent", "questions", "scales")
_QUESTION_KEYS = ("column", "label", "answers", "ordered", "range", "about")


class Survey(NamedTuple):
    """A survey file. ``block`` and ``ai`` each name a column, or are a pattern of columns."""

    file: str
    participant: str
    block: str | None
    ai: str | None


class Stated(NamedTuple):
    """What is stated about a question, or about a scale and all its items."""

    label: str | None = None
    answers: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    about: str | None = None
    columns: tuple[str, ...] = ()  # a question's: one, or one for each block
    ordered: bool = True  # a question's
    items: tuple[str, ...] = ()  # a scale's
    reverse: tuple[str, ...] = ()


@dataclass
class Description:
    """The file's contents. Each question has one spelling throughout."""

    file: str
    text: str
    title: str | None = None
    games: str = "."
    ais: tuple[str, ...] = ()
    design: str | None = None
    surveys: list[Survey] = field(default_factory=list)
    consent: str | None = None  # the question
    agrees: str = "yes"  # the answer that gives consent
    questions: dict[str, Stated] = field(default_factory=dict)
    scales: dict[str, Stated] = field(default_factory=dict)

    def error(self, cause: str, *words: str) -> FileError:
        """An error at the line of the last of ``words``, each of which follows the one before."""
        code, start = re.sub(r"(?m)^\s*?#.*", lambda m: re.sub(".", " ", m[0]), self.text), 0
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
        return list(filter(None, dict.fromkeys([*self.questions, *items, self.consent])))


def nearest(name: str, options: Iterable[str]) -> str:
    """The end of a message about a wrong ``name``: the nearest option, or else a few of them."""
    spellings = {plain(option): option for option in options}
    if close := get_close_matches(plain(name), spellings, 1, 0.5):
        return f"; did you mean {quote(spellings[close[0]])}?"
    some = ", ".join(map(quote, list(spellings.values())[:8])) + ", ..." * (len(spellings) > 8)
    return f"; there are {some}" if some else ""


def read(file: str, text: str) -> Description:
    """Raises a `FileError` at the first fault."""
    study = Description(file, text)
    try:
        top = _Table(study, tomllib.loads(text), _STUDY_KEYS)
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
    study.title, study.games = top.word("title"), top.word("games") or "."
    study.ais, study.design = top.words("ais"), top.choice("design", "within", "between")
    listed = top.data.get("surveys", [])
    for data in listed if isinstance(listed, list) else [listed]:
        survey = _Table(study, data, Survey._fields, "surveys")
        names = survey.needed("file"), survey.needed("participant")
        study.surveys.append(Survey(*names, survey.word("block"), survey.word("ai")))
    spellings: dict[str, str] = {}

    def spelled(name: str) -> str:
        return spellings.setdefault(plain(name), name.strip())

    for name, table in top.tables("questions", _QUESTION_KEYS):
        study.questions[spelled(name)] = table.stated()._replace(
            columns=table.words("column"),
            ordered=table.choice("ordered", "true", "false") != "false",
        )
        if "ordered" in table.data and "answers" not in table.data:
            raise table.error("needs answers beside it", "ordered")
    for name, table in top.tables(
        "scales", ("items", "reverse", "label", "answers", "range", "about")
    ):
        items, reverse = (tuple(map(spelled, table.words(key))) for key in ("items", "reverse"))
        if not items:
            raise table.error("needs items", "items")
        for item in set(reverse) - set(items):
            raise study.unknown(f"scales.{name} has no item", item, items, name, "reverse")
        study.scales[name.strip()] = table.stated()._replace(items=items, reverse=reverse)
    if "consent" in top.data:
        consent = _Table(study, top.data["consent"], ("question", "yes"), "consent")
        study.consent = spelled(consent.needed("question"))
        study.agrees = consent.word("yes") or study.agrees
    return study


class _Table:
    """A table of the file, whose keys and values are checked as they are taken."""

    def __init__(
        self, study: Description, data: Any, keys: Iterable[str] | None, *path: str
    ) -> None:
        self._study, self._path = study, path
        if not isinstance(data, dict):
            raise self.error(f"must be a section, as in [{'.'.join(path)}]")
        self.data: dict[str, Any] = data
        for key in data if keys else ():
            if key not in (keys or ()):
                where = f"[{'.'.join(path)}] has" if path else "there is"
                if path and key in _STUDY_KEYS[:4]:
                    raise study.error(f"{key} must stand above the first [section]", *path, key)
                raise study.unknown(f"{where} no key", key, keys or (), *path)

    def error(self, cause: str, *keys: str) -> FileError:
        name = ".".join(self._path + keys[:1] * (keys[0] in self.data) if keys else self._path)
        return self._study.error(f"{name} {cause}", *self._path, *keys)

    def tables(self, key: str, keys: tuple[str, ...]) -> list[tuple[str, "_Table"]]:
        found = _Table(self._study, self.data.get(key, {}), None, key)
        found.distinct(key, found.data)
        return [
            (name, _Table(self._study, data, keys, key, name)) for name, data in found.data.items()
        ]

    def distinct(self, key: str, words: Iterable[str]) -> None:
        seen = set()
        for word in words:
            if plain(word) in seen or not plain(word):
                raise self.error(
                    f"has {quote(word)} twice" if plain(word) else "has an empty name", key
                )
            seen.add(plain(word))

    def words(self, key: str) -> tuple[str, ...]:
        value = self.data.get(key, [])
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str | int | float) for each in values):
            raise self.error("must be text in quotes, or a list of such", key)
        words = tuple(str(each).strip() for each in values)
        self.distinct(key, words)
        return words

    def word(self, key: str) -> str | None:
        if isinstance(self.data.get(key), list):
            raise self.error("must be one text in quotes, not a list", key)
        return next(iter(self.words(key)), None)

    def needed(self, key: str) -> str:
        if (word := self.word(key)) is None:
            raise self.error(f"needs the key {key}")
        return word

    def choice(self, key: str, *options: str) -> str | None:
        word = self.word(key)
        if word and plain(word) not in options:
            raise self._study.unknown(f"{key} cannot be", word, options, *self._path, key)
        return word and plain(word)

    def stated(self) -> Stated:
        limits = self.data.get("range")
        match limits:
            case [int() | float() as low, int() | float() as high] if low < high:
                limits = float(low), float(high)
            case None:
                pass
            case _:
                raise self.error("must be the lowest and highest number, as in [0, 100]", "range")
        if limits and "answers" in self.data:
            raise self.error("cannot stand beside answers", "range")
        about = self.choice("about", "person", "block")
        return Stated(self.word("label"), self.words("answers"), limits, about)
