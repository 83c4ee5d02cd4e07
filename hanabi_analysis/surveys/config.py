"""``study.toml``, which says what a study's files cannot. docs/own-study.md describes it."""

import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hanabi_analysis.errors import FileError
from hanabi_analysis.study.unsettled import Setting, Unsettled, as_key
from hanabi_analysis.surveys.schema import (
    Consent,
    Keys,
    QuestionEntry,
    ScaleEntry,
    Survey,
    UnknownError,
)
from hanabi_analysis.text import answer_key, nearest, normalized, quote

SCORES = ("score", "strict_score")  # the outcomes that are no question
EITHER = " | "  # between the names in an entry for several questions
_SECTIONS = ("labels", "exclude", "surveys", "consent", "questions", "scales")


@dataclass
class StudyConfig(Keys):
    """The file's keys, in which each question has one spelling, and its text."""

    file: str = "study.toml"
    text: str = ""

    def only_leaves_out(self) -> bool:
        """Whether it states nothing but files to ignore, and people who withdrew."""
        rest = replace(self, ignore=(), consent=Consent(self.consent.question))
        return all(getattr(rest, key.name) == getattr(Keys(), key.name) for key in fields(Keys))

    @cached_property
    def named(self) -> list[str]:
        """The questions that it names anywhere, other than by a pattern."""
        entries = [name for name in self.questions if not is_pattern(name)]
        items = [item for scale in self.scales.values() for item in scale.items]
        used = [*self.factors, *self.covariates, *self.moderators, *self.primary, self.order]
        used += [rule.question for rule in self.exclude]
        asked = [name for name in used if name not in (*self.scales, *SCORES)]
        return list(filter(None, dict.fromkeys([*entries, *items, *asked, self.consent.question])))

    def spelled(self, name: str) -> str:
        """A question's name as this file spells it, if it has it in any case or spacing."""
        return self._spellings.get(normalized(name), name)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {normalized(name): name for name in self.named}

    def entry(self, name: str) -> QuestionEntry | None:
        """All that is declared of a question, or None if it is not declared.

        Its own entry comes first, then its scale's, and then any pattern's, the longest first.
        """
        if name not in self._entries:
            self._entries[name] = self._merged(name)
        return self._entries[name]

    @cached_property
    def _entries(self) -> dict[str, QuestionEntry | None]:
        return {}

    def _merged(self, name: str) -> QuestionEntry | None:
        sources = list(self._sources(name).values())
        if not sources:
            is_modeled = name in (*self.factors, *self.covariates, *self.moderators, *self.primary)
            return QuestionEntry() if is_modeled and name not in SCORES else None
        own = self.questions.get(name, QuestionEntry())
        offering = next((each for each in sources if each.answers or each.limits), own)
        entry = offering if isinstance(offering, QuestionEntry) else own
        return replace(
            entry,
            label=own.label,
            columns=own.columns,
            compares=own.compares or entry.compares,
            answers=offering.answers,
            limits=offering.limits,
            codes=next((each.codes for each in sources if each.codes), ()),
            about=next((each.about for each in sources if each.about), None),
            missing=tuple(code for each in sources for code in each.missing),
        )

    def _sources(self, name: str) -> dict[tuple[str, str], QuestionEntry | ScaleEntry]:
        """The sections that declare a question."""
        sources: dict[tuple[str, str], QuestionEntry | ScaleEntry] = {}
        if name in self.questions:
            sources["questions", name] = self.questions[name]
        if scale := self.scale_of(name):
            sources["scales", scale] = self.scales[scale]
        patterns = filter(is_pattern, self.questions) if name != self.consent.question else ()
        for pattern in sorted(patterns, key=len, reverse=True):
            if matches(pattern, name):
                sources["questions", pattern] = self.questions[pattern]
        return sources

    def section_of(self, name: str) -> tuple[str, str]:
        """The section that gives a question's answers or range, or in which they belong."""
        sources = self._sources(name)
        offering = [key for key, entry in sources.items() if entry.answers or entry.limits]
        shared = [key for key in sources if key != ("questions", name)]
        return [*offering, *shared, ("questions", name)][0]

    def scale_of(self, name: str) -> str | None:
        """The scale that has this item."""
        return next((key for key, scale in self.scales.items() if name in scale.items), None)

    def marks_columns(self, name: str) -> bool:
        """Whether a question's key ``column`` says which block, game or AI each is about."""
        return any(self.questions.get(name, QuestionEntry()).columns.values())

    def consent_headers(self) -> set[str]:
        """The `normalized` headers of the question on consent."""
        question = self.consent.question or ""
        entry = self.questions.get(question, QuestionEntry())
        return set(map(normalized, [question, *entry.columns]))

    def missing_codes(self, name: str) -> set[str]:
        """The `answer_key` of each text that it declares to be no answer to this question."""
        entry = self.entry(name) or QuestionEntry()
        return set(map(answer_key, (*self.missing, *entry.missing)))

    # Where an error is, and where the line that settles it belongs.

    def line_of(self, *words: str) -> int:
        """The line of the last of ``words``, each of which follows the one before."""
        prose = r"(?m)^[ \t]*(#|(title|label|reason)\b).*"  # which may hold any word
        code, start = re.sub(prose, r"\2", self.text), 0
        for word in words:
            if match := re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.I).search(code, start):
                start = match.end()
        return code.count("\n", 0, start) + 1

    def error(self, cause: str, *words: str) -> FileError:
        """An error at the `line_of` these words, with which the study cannot be opened."""
        return FileError(self.file, self.line_of(*words), cause)

    def unknown(self, cause: str, name: str, options: Iterable[str], *before: str) -> FileError:
        """An `error` that names what is wrong, and offers the nearest of the ``options``."""
        return self.error(f"{cause} {quote(name)}{nearest(name, options)}", *before, name)

    def unsettled(self, cause: str, *words: str, setting: Setting | None = None) -> Unsettled:
        """An error at the `line_of` these words, with which the study still opens."""
        return Unsettled(self.file, self.line_of(*words), cause, setting)

    def at_top(self, lines: str) -> Setting:
        """Keys that stand alone."""
        return Setting(lines, _where("above the first section", self, lines), 0)

    def under(self, section: tuple[str, str], lines: str) -> Setting:
        """Keys of a question or a scale, whose section may not exist yet."""
        kind, name = section
        header = f"[{kind}.{as_key(name)}]"
        if name not in getattr(self, kind):
            return Setting(f"{header}\n{lines}", "at the end", None)
        place = _where(f"under {header}", getattr(self, kind)[name], lines)
        return Setting(lines, place, self.header_of(kind, name))

    def under_survey(self, survey: Survey, lines: str) -> Setting:
        """Keys of a survey file."""
        headers = [line for line, path in self.headers.items() if path == ("surveys",)]
        by_file = dict(zip((each.file for each in self.surveys), headers, strict=False))
        place = _where(f"under the [[surveys]] of {survey.file}", survey, lines)
        return Setting(lines, place, by_file.get(survey.file))

    def header_of(self, *path: str) -> int | None:
        """The line that opens this section, unless it is written inline."""
        return next((line for line, found in self.headers.items() if found == path), None)

    @cached_property
    def headers(self) -> dict[int, tuple[str, ...]]:
        """By its line, the path of each section."""
        headers: dict[int, tuple[str, ...]] = {}
        for number, line in enumerate(self.text.split("\n"), 1):
            with suppress(tomllib.TOMLDecodeError):
                table, path = tomllib.loads(line) if line.lstrip().startswith("[") else {}, []
                while isinstance(table, dict) and table:
                    [(name, table)] = table.items()
                    path.append(name)
                headers |= {number: tuple(path)} if path else {}
        return headers


def _where(place: str, section: object, lines: str) -> str:
    key = lines.partition(" = ")[0]
    is_there = getattr(section, {"column": "columns"}.get(key, key), None)
    return f"{place}, in place of the line that is there" if is_there else place


def is_pattern(key: str) -> bool:
    """Whether an entry under ``[questions]`` is for several questions."""
    return "*" in key or EITHER in key


def matches(pattern: str, name: str) -> bool:
    """Whether a name fits a pattern, in which only ``*`` and `EITHER` are special.

    >>> matches("fun | tlx_*", "TLX_3"), matches("Is it fun? [*]", "Is it fun? [bot-a]")
    (True, True)
    """
    options = (re.escape(normalized(option)) for option in (pattern, *pattern.split(EITHER)))
    return bool(re.fullmatch("|".join(options).replace(r"\*", ".*"), normalized(name)))


def read_config(file: str, text: str) -> StudyConfig:
    """Raises a `FileError` at the first fault."""
    try:
        keys = TypeAdapter(Keys).validate_python(tomllib.loads(text))
    except ValidationError as error:
        raise _explained(error.errors()[0], StudyConfig(file=file, text=text)) from None
    except tomllib.TOMLDecodeError as error:
        raise _not_toml(error, file, text) from None
    except RecursionError:
        raise FileError(file, None, "is nested too deeply") from None
    return StudyConfig(**vars(_spelled_alike(keys)), file=file, text=text)


def _spelled_alike(keys: Keys) -> Keys:
    spellings = {normalized(name): name for name in (*keys.questions, *keys.scales)}

    def spelled(name: str) -> str:
        return spellings.setdefault(normalized(name), name)

    for scale in keys.scales.values():
        scale.items = tuple(map(spelled, scale.items))
        scale.reverse = tuple(map(spelled, scale.reverse))
    for rule in keys.exclude:
        rule.question = rule.question and spelled(rule.question)
    keys.order = keys.order and spelled(keys.order)
    keys.factors = tuple(map(spelled, keys.factors))
    keys.covariates = tuple(map(spelled, keys.covariates))
    keys.moderators = tuple(map(spelled, keys.moderators))
    keys.primary = tuple(map(spelled, keys.primary))
    keys.consent.question = keys.consent.question and spelled(keys.consent.question)
    return keys


def _not_toml(error: tomllib.TOMLDecodeError, file: str, text: str) -> FileError:
    cause, _, place = str(error).rpartition(" (at ")
    if "nvalid val" in cause or "\\" in cause:
        cause += "; put text in straight quotes, and write paths with /"
    elif "twice" in cause or "overwrite" in cause:
        cause += "; a key or a section can stand only once"
    line = re.search(r"line (\d+)", place)
    return FileError(file, int(line[1]) if line else text.count("\n") + 1, f"is not TOML: {cause}")


def _explained(fault: Any, config: StudyConfig) -> FileError:
    """One of pydantic's faults in our words, at its line.

    A `ValueError` of ours gives the cause, and then any words that lead to the line.
    """
    path = [key for key in fault["loc"] if isinstance(key, str)]
    name, error = ".".join(path), fault.get("ctx", {}).get("error")
    if fault["type"] == "missing":
        return config.error(f"{'.'.join(path[:-1])} needs the key {path[-1]}", *path[:-1])
    if fault["type"] in ("float_type", "int_type", "greater_than_equal"):
        number = "a number" if fault["type"] == "float_type" else "a whole number"
        return config.error(f"{name} must be {number}, with no quotes", *path)
    if error is None:
        return config.error(f"{name} must be a section, as in [{name}]", *path)
    if not isinstance(error, UnknownError):
        cause, *keys = error.args
        return config.error(f"{name} {cause}", *path, *keys)
    cause, word, options, *keys = error.args
    if cause != "has no key":
        return config.unknown(f"{name} {cause}", word, options, *path, *keys)
    if word in Keys.known_keys() and word not in _SECTIONS:
        return config.error(f"{word} must stand above the first [section]", *path, word)
    return config.unknown(f"[{name}] {cause}" if path else "there is no key", word, options, *path)
