"""The one step that finds what each question is and reads its answers, whatever their source."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import cast

from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.reader import Reader
from hanabi_analysis.study.codebook import (
    CHOICE,
    DECLINED,
    NUMBER,
    PLAIN_NUMBER,
    TEXT,
    Question,
    usual_scale,
)
from hanabi_analysis.study.contents import LOG_NAME, Contents
from hanabi_analysis.study.schema import follows_blocks
from hanabi_analysis.text import (
    SKIPPED,
    Given,
    answer_key,
    is_no_answer,
    nearest,
    number,
    plain,
    quote,
)

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = re.compile(r"[-+]?(?:[\d\s.]*(,)|[\d\s,]*(\.))\d+")
_LABELED = re.compile(  # as "1 (Very low)" and "Fully - 5"
    r"(-?\d{1,3})\s*[-\u2013=:(\n]\s*[^\W\d]\D*|\D+?(?:[-\u2013=:]\s|[(\n])\s*(-?\d{1,3})\)?"
)
_MOST_STEPS = 11  # of a rating scale


def read_answers(
    read: Reader,
    stated: Mapping[str, Question],
    scales: Iterable[Sequence[str]] = (),
    unplaced: Sequence[tuple[str, Given]] = (),
) -> None:
    """Put every question in the reader's codebook, and its reading in place of each `Given`.

    A ``stated`` question replaces the server's. One with no kind gets that of its answers, or of
    those to all such items of its scale, the ``unplaced`` included.
    """
    given = defaultdict[str, dict[str, Given]](dict)
    for survey, answers in read.surveys.items():
        for name, text in answers.items():
            given[name][survey] = cast("Given", text)
    servers, questions = read.codebook.questions.keys() - stated, {**read.codebook.questions}
    questions |= stated
    if further := sorted(given.keys() - questions):
        by_block = Contents(list(read.games.values()), read.codebook, read.surveys).by_block()
        questions |= {name: unknown(name, follows_blocks(name, by_block)) for name in further}
    groups = [(items, True) for items in scales] + [([name], False) for name in questions]
    for group, in_scale in groups:
        items = [name for name in group if not questions[name].kind]
        texts = [text for name in items for text in given[name].values()]
        texts += [text for name, text in unplaced if name in items]
        found, doubt = inferred(texts, in_scale)
        questions |= {n: replace(questions[n], kind=found.kind, labels=found.labels) for n in items}
        if doubt:
            read.warn(texts[0].file, None, f"{', '.join(items)}: {doubt}")
    read.codebook = replace(read.codebook, questions=questions)
    for name, answered in given.items():
        _decode(read, name, answered, name in servers)
    # A line that one log alone has may be the rest of a comment, so it is no question of the study.
    asked = {n: q for n, q in questions.items() if n not in further or len(given[n]) > 1}
    read.codebook = replace(read.codebook, questions=asked)


def unknown(name: str, per_block: bool = False) -> Question:
    """A question whose kind is yet to be found."""
    return Question(name, name, {}, coded=False, kind="", per_block=per_block)


def inferred(texts: Sequence[str], in_scale: bool = False) -> tuple[Question, str | None]:
    """The kind of question that such answers come from, and what is doubtful about that."""
    texts = [text for text in texts if not is_no_answer(text)]

    def choice(steps: Iterable[str]) -> Question:
        return replace(unknown(""), kind=CHOICE, labels={step: step for step in steps})

    known = {text: plain(text).capitalize() for text in set(texts) if usual_scale([plain(text)])}
    if sum(map(known.__contains__, texts)) > len(texts) / 2 and (
        steps := usual_scale(known.values())
    ):
        middle = steps[len(steps) // 2]
        doubt = f"taken to have {len(steps)} steps, though nobody chose {quote(middle)}"
        return choice(steps), None if middle in known.values() else f"{doubt}; state its answers"
    numbers = [float(n) for n in map(rating, texts) if n and PLAIN_NUMBER.fullmatch(n)]
    if len(numbers) <= len(texts) / 2 or _are_codes(texts):
        return replace(unknown(""), kind=TEXT), None
    codes = {code for code in numbers if 0 <= code <= 20}  # the others stand for no answer
    for top in (5, 7) if in_scale and len(set(numbers) - codes) < 3 else ():
        if top in codes and codes <= set(range(1, top + 1)):
            doubt = f"taken to have the answers 1 to {top}; if not, state the answers"
            return choice(map(str, range(1, top + 1))), doubt
    return replace(unknown(""), kind=NUMBER), _oddity(numbers)


def rating(text: str) -> str | None:
    """A number, or the number in a step of a scale that has words too."""
    labeled = _LABELED.fullmatch(text)
    return number(labeled[1] or labeled[2] if labeled else text)


def _are_codes(texts: Sequence[str]) -> bool:
    """Whether what look like numbers are postcodes, or lists of ticked boxes such as ``1,2,4``."""
    padded = len(set(map(len, texts))) == 1 and any(re.fullmatch(r"0\d\d+", t) for t in texts)
    lists = [list(map(int, t.split(","))) for t in texts if re.fullmatch(r"\d\d?(,\d\d?)+", t)]
    in_order = all(boxes == sorted(set(boxes)) and boxes[0] for boxes in lists)
    ticked = any(getattr(text, "is_selection", False) for text in texts)
    return padded or bool(lists and in_order and (ticked or max(map(len, lists)) > 2))


def _oddity(numbers: Sequence[float]) -> str | None:
    """What suggests that some of these numbers are codes, and are not to be averaged."""
    seen = sorted(set(numbers))
    below = [code for code in seen if code < 0 and code.is_integer()]
    odd = below if len(below) < 3 and seen[-1] >= 0 and seen[0] != -seen[-1] else []
    odd += [top for top in seen[1:][-1:] if top in (99, 999, 9999) and top > 3 * seen[-2]]
    if odd:
        codes = ", ".join(f"{code:g}" for code in odd)
        return f"{codes} is read as a number; if it means no answer, state missing = [{codes}]"
    steps = range(int(seen[0]), int(seen[-1]) + 1)
    if len(steps) <= min(_MOST_STEPS, len(numbers) / 2) and set(seen) < set(steps):
        codes = ", ".join(f"{code:g}" for code in seen)
        return f"the codes {codes} have a gap; state its answers, lowest first, or its range"
    return None


def _decode(read: Reader, name: str, given: Mapping[str, Given], is_servers: bool) -> None:
    """Read one question's answers, a file at a time. The logs count as one file."""
    question, by_file = read.codebook.questions[name], defaultdict[str, dict[str, Given]](dict)
    for survey, text in given.items():
        by_file["" if LOG_NAME.search(text.file) else text.file][survey] = text
    for texts in by_file.values():
        # A code is never taken for consent: the order of the answers may be mistaken.
        is_consent = name == read.codebook.consent
        decoder = _Decoder(question, list(texts.values()), not (is_servers or is_consent))
        for survey, text in texts.items():
            answer, fault = decoder.read(text)
            if is_servers and plain(text) == DECLINED:
                answer = DECLINED
                read.warn(text.file, text.line, f"declines to answer {name!r}; it counts as NA")
            elif is_consent and answer_key(text) == answer_key(read.codebook.agrees):
                answer = read.codebook.agrees
            elif fault:
                read.warn(text.file, text.line, f"{quote(text)}, given for {quote(name)}, {fault}")
            if answer is None and not is_consent:
                del read.surveys[survey][name]
            else:
                read.surveys[survey][name] = str(answer or text)


class _Decoder:
    """Reads the answers that one file gives to one question: all as words, or all as codes."""

    def __init__(self, question: Question, texts: Sequence[Given], may_be_codes: bool) -> None:
        self._question, labels = question, question.labels
        self._words = {answer_key(label): label for label in labels}
        self._has_codes = may_be_codes and bool(labels) and not any(map(number, labels))
        keys = set(map(answer_key, set(texts)))
        if self._has_codes and keys.isdisjoint(self._words):
            self._words = {str(code): label for code, label in enumerate(labels, 1)}
            if "0" in keys and str(len(labels)) not in keys:
                cause = "its codes seem to count from 0; list the codes as its answers"
                raise FileError(texts[0].file, texts[0].line, f"{quote(question.name)}: {cause}")
        # Whether 1.200 and 1,200 are fractions goes by the others. A point is, if none tells.
        clear = (_DECIMAL.fullmatch(text) for text in set(texts) if not _THOUSANDS.fullmatch(text))
        self._decimal_marks = {match[1] or match[2] for match in clear if match} or {"."}

    def read(self, text: str) -> tuple[str | None, str | None]:
        """The answer to keep, if any, and what is wrong with it, if anything."""
        question, value = self._question, rating(text)
        if word := self._words.get(answer_key(text)) or self._words.get(value or ""):
            return word, None
        if is_no_answer(text) and not (question.limits and question.accepts(value)):
            is_code = value == SKIPPED and question.kind != TEXT
            return None, "is taken as the code for no answer" if is_code else None
        if question.kind == TEXT:
            return text, None
        if question.kind == CHOICE:
            codes = f"; its codes are 1 to {len(question.labels)}"
            hint = codes if value and self._has_codes else nearest(text, question.labels)
            return text, f"is not one of its answers, and counts as NA{hint}"
        if _THOUSANDS.fullmatch(text) and self._decimal_marks.isdisjoint(text):
            kept = text if "," in text else None  # or the tables would take it for a number
            return kept, "may have a thousands separator or a decimal comma, and counts as NA"
        if not question.accepts(value):
            return text, f"is {'outside its range' if value else 'no number'}, and counts as NA"
        return value, None
