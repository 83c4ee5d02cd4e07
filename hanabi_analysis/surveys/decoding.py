"""From answers as they were given to the values that the codebook declares, or to an error."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from hanabi_analysis.study.codebook import CHOICE, DECLINED, TEXT, Codebook, Question
from hanabi_analysis.study.contents import LOG_NAME
from hanabi_analysis.study.unsettled import Unsettled, as_toml, to_fill_in
from hanabi_analysis.surveys.answers import Answer, Source, some
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.numbers import code_and_words, decimal_marks, offer, readings
from hanabi_analysis.surveys.questions import OTHER
from hanabi_analysis.surveys.schema import QuestionEntry
from hanabi_analysis.text import (
    answer_key,
    is_no_answer,
    is_revoked,
    natural,
    nearest,
    number,
    quote,
)

# Why an answer has no value
NOT_OFFERED, BARE_CODE, AMBIGUOUS, NO_LEVEL = "not offered", "bare code", "ambiguous", "no level"
_LETTERED_CODE = re.compile(r"[A-Z]{1,3}\d+")  # as LimeSurvey's A1 and AO01
_DECLINES = re.compile(
    r"^\W*$|know|applic|apply|(prefer|rather) not|answer|opinion|sure|skip|weiß nicht|keine angabe",
    re.I,
)


class Decoded(NamedTuple):
    """An answer and its value. One that has neither a value nor a fault means no answer."""

    answer: Answer
    value: str | None
    fault: str | None = None


def decode(
    answers: Iterable[Answer],
    codebook: Codebook,
    sources: Mapping[str, Source],
    config: StudyConfig,
) -> list[Decoded]:
    """Each question is read a file at a time. The server's logs count as one file."""
    columns = defaultdict[tuple[str, str], list[Answer]](list)
    for answer in answers:
        columns[answer.question, "" if LOG_NAME.search(answer.file) else answer.file].append(answer)
    decoded = []
    for (name, _), column in columns.items():
        declared_as = sources[name].entry if name in sources else name
        texts = {answer.text for answer in column}
        decoder = _Decoder(codebook.questions[name], declared_as, texts, codebook, config)
        meanings = {text: decoder.read(text) for text in texts}
        decoded += [Decoded(answer, *meanings[answer.text]) for answer in column]
    return decoded


class _Decoder:
    """Reads the answers that one file gives to one question."""

    def __init__(
        self,
        question: Question,
        declared_as: str,
        texts: Collection[str],
        codebook: Codebook,
        config: StudyConfig,
    ) -> None:
        self._question, self._entry = question, config.entry(declared_as) or QuestionEntry()
        self._agrees = codebook.agrees if question.name == codebook.consent else None
        self._is_servers = not (question.named or question.kind == TEXT)
        self._missing = config.missing_codes(declared_as)
        self._words = {answer_key(answer): answer for answer in question.labels}
        self._codes = dict(zip(map(answer_key, self._entry.codes), question.labels, strict=False))
        self._marks = decimal_marks(texts)
        # Where answers are such as "1", "2" and "3 or more", a file with words has no bare codes.
        worded = {key for key in self._words if code_and_words(key)[1]}
        self._has_words = not worded.isdisjoint(map(answer_key, texts))
        self._unchosen = self._words.keys() - set(map(answer_key, texts))
        # A file in which nobody gave a listed answer has other words for them.
        self._takes_others = self._entry.other and any(map(self._choice, texts))

    def read(self, text: str) -> tuple[str | None, str | None]:
        """The value of an answer, or why it has none."""
        key, question = answer_key(text), self._question
        if self._agrees is not None:  # a code is never taken for consent
            return self._agrees if key == answer_key(self._agrees) else text, None
        if key in self._missing:
            return None, None
        if self._is_servers and key == DECLINED:
            return DECLINED, None
        if question.kind == CHOICE and (choice := self._choice(text)):
            return choice, None
        if is_no_answer(text) and not (question.limits and question.accepts(key)):
            is_level = question.is_typed and not is_revoked(text) and key != "-99"
            return None, NO_LEVEL if is_level else None
        if question.kind == TEXT:
            return text, None
        if question.kind == CHOICE:
            return self._unlisted(text)
        values = list(filter(question.accepts, readings(text, self._marks)))
        if len(values) == 1:
            return values[0], None
        return None, AMBIGUOUS if values else NOT_OFFERED

    def _choice(self, text: str) -> str | None:
        """Words win over a code beside them."""
        key, (code, words) = answer_key(text), code_and_words(text)
        is_bare_code = not words and code in self._codes and not self._has_words
        if key in self._words and not is_bare_code:
            return self._words[key]
        if answer_key(words) in self._words:
            return self._words[answer_key(words)]
        return self._codes.get(code or key) or self._words.get(code or key)

    def _unlisted(self, text: str) -> tuple[str | None, str | None]:
        has_only_words = all(code_and_words(answer)[1] for answer in self._words)
        is_code = not code_and_words(text)[1] or _LETTERED_CODE.fullmatch(text)
        if is_code and has_only_words and not (self._codes or self._has_words):
            return None, BARE_CODE
        is_misspelt = get_close_matches(answer_key(text), self._unchosen, 1, 0.8)
        if self._takes_others and not is_misspelt:
            return self._words[answer_key(OTHER)], None
        return None, NOT_OFFERED


def decoding_errors(
    decoded: Iterable[Decoded],
    set_aside: Collection[str],
    codebook: Codebook,
    sources: Mapping[str, Source],
    config: StudyConfig,
) -> Iterator[Unsettled]:
    """One error for each section of ``study.toml`` and kind of fault."""
    faulty = defaultdict[tuple[tuple[str, str], str], list[Answer]](list)
    for answer, _, fault in decoded:
        if fault and answer.person not in set_aside:
            name = sources[answer.question].entry if answer.question in sources else answer.question
            faulty[config.section_of(name), fault].append(answer)
    for (section, fault), answers in faulty.items():
        first = min(answers, key=lambda answer: (answer.file, answer.line or 0))
        question = codebook.questions[first.question]
        texts = sorted({answer.text for answer in answers}, key=natural)
        names = some(dict.fromkeys(quote(answer.question) for answer in answers))
        cause, lines = _explained(fault, question, texts, config.entry(section[1]))
        setting = config.under(section, lines) if lines else None
        given = f"{names} was answered with {some(map(quote, texts))}"
        yield Unsettled(first.file, first.line, f"{given}{cause}", setting)


def _explained(
    fault: str, question: Question, texts: Sequence[str], entry: QuestionEntry | None
) -> tuple[str, str]:
    """The rest of the sentence, and the setting that may settle it."""
    numbers = offer(texts)
    if fault == BARE_CODE and numbers and numbers.high > len(question.labels) and not entry:
        cause = (
            ", which the 2017 survey did not offer. If yours asked for a number, give its range."
        )
        return cause, numbers.lines
    if fault == BARE_CODE:
        cause = (
            ", and its answers are words. Look up each answer's code in your survey tool, and list "
            "the codes in the order of the answers. Or download the survey with words."
        )
        codes = [str(code) for code in range(1, len(question.labels) + 1)]
        is_usual = set(map(answer_key, texts)) <= set(codes)
        return cause, f"codes = {as_toml(codes if is_usual else to_fill_in(len(codes)))}"
    if fault == AMBIGUOUS:
        return ", which may be a fraction or thousands. Write it plainly in this file.", ""
    if fault == NO_LEVEL:
        cause = ", which may be a level or no answer. List the levels that there are."
        return cause, f"answers = {as_toml([*question.labels, *texts])}\nordered = false"
    # A line that is offered gets pasted, and under `missing` it would drop real answers.
    declining = [text for text in texts if _may_be_no_answer(text, question)][:20]
    missing = f"missing = {as_toml([*(entry.missing if entry else ()), *declining])}"
    if_missing = "If that means no answer, list it under `missing`."
    if question.kind != CHOICE:
        low, high = question.ends
        cause = f", which is no number from {low:g} to {high:g}. Correct the range if it is wrong."
        if declining:
            return f"{cause} {if_missing}", missing
        cause += " If words stand for steps, list every step as `answers` in place of `range`."
        return f"{cause} {if_missing}", 'answers = ["?", "?"]'
    cause = f", which is not among its answers{nearest(texts[0], question.labels).rstrip('?')}"
    cause += "?" if "did you mean" in cause else "."
    if entry and entry.other:
        return f"{cause} Write `answers` as this file words them.", ""
    if all(text.lower().startswith(OTHER.lower()) for text in texts):
        return f"{cause} If people could type an answer of their own, say so.", "other = true"
    if declining:
        return f"{cause} Add it to `answers`, or write other = true. {if_missing}", missing
    advice = "Correct it, add it to `answers`, or write other = true."
    if question.ordered:
        advice = "Correct it, or add it to `answers` at its place in their order."
    return f"{cause} {advice} {if_missing}", f"answers = {as_toml([*question.labels, '?'])}"


def _may_be_no_answer(text: str, question: Question) -> bool:
    """Whether it is a code or declines; or, in place of a number, is such as ``#DIV/0!``."""
    is_garbled = question.kind != CHOICE and re.search(r"[\d#]", text)
    return bool(number(text) or _DECLINES.search(text) or is_garbled)
