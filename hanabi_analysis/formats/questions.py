"""A study's questions, from what its ``study.toml`` states and what its answers show."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from hanabi_analysis.formats.reader import Reader
from hanabi_analysis.formats.responses import Responses, same_answer
from hanabi_analysis.formats.study_toml import (
    Description,
    Stated,
    StatedQuestion,
    StatedScale,
    nearest,
)
from hanabi_analysis.study.codebook import (
    CHOICE,
    NUMBER,
    TEXT,
    Codebook,
    Question,
    Scale,
    usual_scale,
)
from hanabi_analysis.study.contents import WITHIN
from hanabi_analysis.study.schema import follows_blocks, is_reserved
from hanabi_analysis.text import natural, plain, quote

_NUMBER = re.compile(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)(e[-+]?\d)?", re.A)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_BLANK = ("na", "n/a", "#n/a", "nan", "null")  # as R, pandas and spreadsheets write no answer
_SKIPPED = "-99"  # Qualtrics's code for a question that was seen and not answered


def number(text: str) -> str | None:
    """A number in its plain form, whether it has a decimal point or comma."""
    text = plain(text).replace("\u2212", "-").removeprefix("'")
    if not _NUMBER.fullmatch(text):
        return None
    return f"{Decimal(text.replace(',', '.')).normalize() + 0:f}"


def infer(texts: Sequence[str], in_scale: bool) -> tuple[Stated, str | None]:
    """The answers that such ``texts`` come from, if a usual scale; and what that assumes."""
    texts = [text for text in texts if plain(text) not in (*_BLANK, _SKIPPED)]
    known = {text: plain(text).capitalize() for text in set(texts) if usual_scale([plain(text)])}
    if sum(text in known for text in texts) > len(texts) / 2 and (
        steps := usual_scale(known.values())
    ):
        middle = steps[len(steps) // 2]
        doubt = (
            None
            if middle in known.values()
            else f"{len(steps)} steps, though nobody chose {quote(middle)}"
        )
        return Stated(answers=tuple(steps)), doubt
    numbers = {Decimal(found) for text in set(texts) if (found := number(text))}
    codes = {code for code in numbers if 0 <= code <= 20}  # the others stand for no answer
    for top in (5, 7):
        if (
            in_scale
            and top in codes
            and codes <= set(range(1, top + 1))
            and len(numbers - codes) < 3
        ):
            return Stated(answers=tuple(map(str, range(1, top + 1)))), f"the answers 1 to {top}"
    return Stated(), None


def kind_of(stated: Stated, texts: Sequence[str], is_selection: bool) -> str:
    """Answers are numbers if most are. ``is_selection``: ``1,3`` could be two ticked boxes."""
    if stated.answers or stated.limits:
        return CHOICE if stated.answers else NUMBER
    texts = [text for text in texts if plain(text) not in _BLANK]
    lists = [text for text in texts if re.fullmatch(r"\d\d?(,\d\d?)+", text)]
    ticked = [list(map(int, text.split(","))) for text in lists]
    in_order = all(boxes == sorted(set(boxes)) and boxes[0] for boxes in ticked)
    if (lists and in_order and (is_selection or max(map(len, ticked)) > 2)) or any(
        re.fullmatch(r"0\d+", text) for text in texts
    ):
        return TEXT
    return NUMBER if sum(number(text) is not None for text in texts) > len(texts) / 2 else TEXT


class Decoder:
    """Reads the answers that one file gives to one question."""

    def __init__(self, question: Question, texts: Sequence[str]) -> None:
        self._question = question
        self._words = {number(label) or plain(label): label for label in question.labels}
        keys = {number(text) or plain(text) for text in texts}
        # A file has either the answers' words or their codes.
        if (
            question.labels
            and not any(map(number, question.labels))
            and keys.isdisjoint(self._words)
        ):
            self._words = {str(code): label for code, label in enumerate(question.labels, 1)}
            if "0" in keys and str(len(question.labels)) not in keys:
                raise ValueError("its codes seem to count from 0; list the codes as its answers")
        commas = [text for text in texts if "," in text and number(text)]
        self._decimal_commas = not all(map(_THOUSANDS.fullmatch, commas))

    def read(self, text: str) -> tuple[str | None, str | None]:
        """The answer to keep, if any, and what is wrong with it, if anything."""
        question, value = self._question, number(text)
        if (value or plain(text)) in self._words:
            return self._words[value or plain(text)], None
        if plain(text) in _BLANK:
            return None, None
        if question.kind == TEXT:
            return text, None
        if value == _SKIPPED and not (question.limits and question.accepts(value)):
            return None, "is taken as the code for no answer"
        if question.kind == CHOICE:
            hint = (
                f"; its codes are 1 to {len(question.labels)}"
                if value and not any(map(number, question.labels))
                else nearest(text, question.labels)
            )
            return text, f"is not one of its answers, and counts as NA{hint}"
        if _THOUSANDS.fullmatch(text) and not self._decimal_commas:
            return text, "may have a thousands separator or a decimal comma, and counts as NA"
        if not question.accepts(value):
            return text, f"is {'outside its range' if value else 'no number'}, and counts as NA"
        return value, None


class CodebookMaker:
    """Checks the description against the answers, and fills in what it leaves open."""

    def __init__(self, read: Reader, described: Description, responses: Responses) -> None:
        self._read, self._described, self._responses = read, described, responses
        self._logged = {name for answers in read.surveys.values() for name in answers}
        self._texts = defaultdict[str, list[str]](list)
        given = {}
        for survey, answers in responses.given.items():
            given[survey] = {name: answer.text for name, answer in answers.items()}
            for name, text in given[survey].items():
                self._texts[name].append(text)
        study = replace(responses.study, surveys=given)
        self._by_block = [list(map(study.answers_in, blocks)) for blocks in study.blocks.values()]
        self._within = (described.design or study.design) == WITHIN

    def codebook(self) -> Codebook:
        """The reader's questions that are in use, and those of the description and its files."""
        described, responses, base = self._described, self._responses, self._read.codebook
        self._check_names()
        used = self._logged | {item for scale in base.scales.values() for item in scale.items}
        questions = {
            name: replace(q, title=described.questions.get(name, Stated()).label or q.title)
            for name, q in base.questions.items()
            if name in used
        }
        questions |= {name: self._question(name) for name in {**responses.columns, **self._texts}}
        scales = {name: self._scale(name, questions) for name in described.scales}
        return Codebook(questions, responses.consent, responses.agrees, {**base.scales, **scales})

    def _check_names(self) -> None:
        described, responses = self._described, self._responses
        known = [*responses.columns, *self._texts, *sorted(self._logged)]
        for name in described.named():
            if name not in known:
                header = (*described.questions.get(name, StatedQuestion()).columns, name)[0]
                raise described.unknown("no survey has the question", header, known)
        if described.consent:
            stated = described.questions.get(described.consent, Stated())
            offered = sorted({*responses.consent_answers, *stated.answers})
            if offered and not any(same_answer(described.agrees, text) for text in offered):
                cause = f"nobody answered {quote(described.consent)} with"
                raise described.unknown(cause, described.agrees, offered, "consent", "yes")

    def _question(self, name: str) -> Question:
        stated, column = self._stated(name), self._responses.columns.get(name)
        title = stated.label or (column and column.wording) or name
        labels = {answer: answer for answer in stated.answers}
        if name == self._responses.consent:
            return Question(name, title, labels, coded=False, kind=CHOICE if labels else TEXT)
        is_selection = bool(column and column.import_id.removeprefix("QID").isdecimal())
        return Question(
            name,
            title,
            labels,
            coded=False,
            kind=kind_of(stated, self._texts[name], is_selection),
            per_block=stated.about == "block" if stated.about else self._is_per_block(name),
            limits=stated.limits,
            ordered=stated.ordered and not stated.chooses,
            named=name in self._described.questions or bool(self._scale_of(name).items),
            chooses=bool(stated.chooses),
        )

    def _scale_of(self, name: str) -> StatedScale:
        return next((s for s in self._described.scales.values() if name in s.items), StatedScale())

    def _stated(self, name: str) -> StatedQuestion:
        """What is stated of a question or its scale, or else evident from the answers."""
        questions, scale = self._described.questions, self._scale_of(name)
        own = questions.get(name, StatedQuestion())
        if name in self._described.factors and not own.answers:
            levels = {plain(text): text for text in sorted(self._texts[name], key=natural)}
            return replace(own, answers=tuple(levels.values()), ordered=False)
        source: Stated = own if own.answers or own.limits else scale
        if not (source.answers or source.limits or name == self._responses.consent):
            items = [i for i in scale.items or [name] if not questions.get(i, Stated()).answers]
            pool = [text for item in items for text in self._texts.get(item, ())]
            source, assumed = infer(pool, in_scale=bool(scale.items))
            if assumed and name == items[0]:
                message = f"{', '.join(items)}: taken to have {assumed}; if not, state the answers"
                self._read.warn(self._described.file, None, message)
        return replace(
            own, answers=source.answers, limits=source.limits, about=own.about or scale.about
        )

    def _is_per_block(self, name: str) -> bool:
        responses, is_item = self._responses, bool(self._scale_of(name).items)
        if name in responses.in_blocks:
            return True
        if name in (*self._described.factors, *self._described.covariates):
            return False
        if name in responses.in_rows or name not in responses.columns:
            return is_item or follows_blocks(name, self._by_block)
        # It was asked once. Where people meet one AI each, a rating is about that AI.
        usual, _ = infer(self._texts[name], in_scale=False)
        return (is_item or bool(usual.answers)) and not self._within

    def _scale(self, name: str, questions: dict[str, Question]) -> Scale:
        stated = self._described.scales[name]
        if is_reserved(name) or name == "block" or plain(name) in map(plain, questions):
            fault = "has the name of a column or question; call it otherwise"
        else:
            fault = _fault_of([questions[item] for item in stated.items], bool(stated.reverse))
        if fault:
            raise self._described.error(f"the scale {quote(name)} {fault}", "scales", name)
        return Scale(stated.label or name[0].upper() + name[1:], stated.items, stated.reverse)


def _fault_of(items: list[Question], reverses: bool) -> str:
    """Why these items make no scale, if they do not."""
    first = items[0]
    for item in items:
        if item.kind == TEXT or not item.ordered:
            return f"cannot order what {quote(item.name)} was answered; give answers, lowest first"
        if (item.ends, item.per_block) != (first.ends, first.per_block):
            return f"has items that differ in answers or subject: {first.name}, {item.name}"
    if reverses and first.kind == NUMBER and not first.limits:
        return "needs answers or a range, as in range = [1, 7], to reverse an item"
    return ""
