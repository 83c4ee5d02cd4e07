"""Entries for the columns that are not declared yet, one for each group of like columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from hanabi_analysis.errors import counted
from hanabi_analysis.study.schema import is_reserved
from hanabi_analysis.study.unsettled import Setting, as_columns, as_key, as_toml
from hanabi_analysis.surveys.agreement import Steps, agreement_steps
from hanabi_analysis.surveys.choices import picked_blocks
from hanabi_analysis.surveys.config import EITHER, matches
from hanabi_analysis.surveys.draft.editing import Proposal
from hanabi_analysis.surveys.numbers import Offer, offer
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.text import natural, normalized, quote

_CONSENT = re.compile(r"publi|consent|share|permission|veröffentl|einwillig", re.I)
_YES = re.compile(r"(y|yes|ja|oui|i (agree|consent))\b", re.I)
_SENTENCE = re.compile(r"\s\S+[.!?]$")  # which is somebody's own words
_FILLERS = {"and", "are", "did", "have", "how", "the", "was", "were", "what", "you", "your"}
_MOST_ANSWERS, _LONGEST = 9, 40  # of what looks like a choice; the second in characters
_LONGEST_NUMBER = 1000  # any higher may be a postcode, a year or an ID
_MOST_STEPS = 11  # of a rating


@dataclass
class Seen:
    """What the files show of a question."""

    header: str  # without its mark
    wording: str = ""
    answers: list[tuple[str, str]] = field(default_factory=list)  # each after its respondent
    is_marked: bool = False
    about: str | None = None  # where the loader would take it to be about something else
    marks: dict[str, str] = field(default_factory=dict)  # by header, if it has several columns
    goes_by_wording: bool = False  # since another question has the same header
    name: str = ""  # to type, in place of a header that is a whole question

    @property
    def texts(self) -> list[str]:
        """The answers."""
        return [text for _, text in self.answers]

    @property
    def shared(self) -> list[str]:
        """The answers that several people gave, and so are nobody's own words."""
        counts = Counter(text for _, text in set(self.answers))
        return sorted((text for text, count in counts.items() if count > 1), key=natural)

    @property
    def family(self) -> str:
        """What the items of one grid have in common, as ``trust`` in ``trust_1``."""
        return re.sub(r"(?<=[^\W\d_])[_.]?\d+$|(?<=\d)[_.]\d+$", "", self.name)

    @property
    def may_ask_consent(self) -> bool:
        """Whether it is worded so, and answered with a few words."""
        is_worded_so = _CONSENT.search(f"{self.header} {self.wording}")
        return bool(is_worded_so) and len(set(self.texts)) <= 3 and not agreement_steps(self.texts)

    def own_lines(self) -> list[str]:
        """Those of its own entry."""
        lines = []
        if self.marks:
            lines.append(as_columns(self.marks))
        elif self.goes_by_wording or self.name != self.header:
            lines.append(f"column = {as_toml(self.header)}")
        return lines + ([f'about = "{self.about}"'] if self.about else [])


def consent_proposal(columns: Sequence[Seen], after_line: int | None) -> Proposal:
    """It shows every question that may be the one, and chooses none."""
    candidates = [column for column in columns if column.may_ask_consent]
    note = (
        "Which question asks for consent to publish someone's data, and which answer gives it? "
        "Consent to take part is not that. Until this is stated, nobody can be published."
    )
    if len(candidates) > 1:
        note += (
            " Keep only the right line for `question`. If several ask for it, also list them as "
            "that question's `column`, so that a refusal in any counts."
        )
    agreeing = (text for column in candidates for text in column.shared if _YES.match(text))
    lines = [f"question = {as_toml(column.header)}" for column in candidates] or ['question = "?"']
    lines.append(f"yes = {as_toml(next(agreeing, '?'))}")
    if after_line:
        return Proposal(note, Setting("\n".join(lines), "under [consent]", after_line))
    return Proposal(note, Setting("\n".join(["[consent]", *lines]), "at the end", None))


def question_proposals(
    columns: Sequence[Seen], taken: Collection[str], ais: AiNames, has_scales: bool
) -> Iterator[Proposal]:
    """``taken`` has the name of every question and column, which no new name or pattern may fit."""
    columns = [column for column in columns if column.answers and not column.may_ask_consent]
    _give_names(columns, taken)
    every_name = {*taken, *(column.name for column in columns)}
    families = _families(columns)
    steps = _steps_by_family(families)
    worded = defaultdict[tuple[str, bool], list[Seen]](list)
    numbered = defaultdict[Offer, list[Seen]](list)
    single, others, grids = list[str](), list[Seen](), dict[str, list[Seen]]()
    for name, family in families.items():
        numbers = offer([text for column in family for text in column.texts])
        is_rating = (
            len(family) > 1 or family[0].is_marked or bool(numbers and numbers.high <= _MOST_STEPS)
        )
        if name in steps:
            worded[as_toml(steps[name].answers), steps[name].is_certain] += family
        elif numbers and numbers.high < _LONGEST_NUMBER and is_rating:
            numbered[numbers] += family
        elif numbers and numbers.high < _LONGEST_NUMBER:
            single += _entries(family, numbers.lines, every_name)
        elif not numbers and (choice := _as_choice(family, ais)):
            single += _entries(family, choice, every_name)
            others += family
        if len(family) > 1 and (name in steps or (numbers and numbers.high < _LONGEST_NUMBER)):
            grids[name] = family
    for (answers, is_certain), group in worded.items():
        note = (
            "" if is_certain else "Are these the steps that were offered? The answers do not show."
        )
        lines = _entries(group, f"answers = {answers}", every_name)
        yield _proposal(note, lines, group)
    for numbers, group in numbered.items():
        note = (
            f"What are the lowest and highest numbers that could be given for {_named(group)}, "
            "even if nobody chose them? Numbers stay text until they have a range."
        )
        if numbers.missing:
            note += " Do the codes under `missing` mean no answer?"
        yield _proposal(note, _entries(group, numbers.lines, every_name), group)
    if single:
        note = (
            "Keep those of these questions that you want to analyse and publish. Correct each "
            "range. Add the answers that only one person gave, which are not copied here. If "
            "answers have an order, list them lowest first, and delete `ordered`."
        )
        yield _proposal(note, single, others)
    if grids and not has_scales:
        yield _scales(grids, every_name)


def _proposal(note: str, lines: Iterable[str], group: Sequence[Seen]) -> Proposal:
    """It is a decision if there is anything to ask."""
    if any("1" in column.marks.values() for column in group):
        note += (
            " Some questions come several times. In `column`, 1 is each person's first block, or "
            "game. If a column is about one AI, whenever it was met, write that AI's name instead."
        )
    return Proposal(note.strip(), _at_end(lines), is_decision=bool(note))


def _named(group: Sequence[Seen]) -> str:
    first = quote(group[0].name)
    return first if len(group) == 1 else f"{first} and {counted(len(group) - 1, 'other question')}"


def _at_end(lines: Iterable[str]) -> Setting:
    return Setting("\n".join(lines), "at the end", None)


def _give_names(columns: Sequence[Seen], taken: Collection[str]) -> None:
    """A name to type for each header that is a whole question. A grid's rows are numbered."""
    used, counts = set(map(normalized, taken)), Counter[str]()
    for column in columns:
        if re.fullmatch(r"[\w.-]+", column.header):
            column.name = column.header
            continue
        grid = re.fullmatch(r"(.+?) ?\[.+\]", column.header)
        asks = grid[1] if grid else column.header
        words = re.findall(r"[^\W\d_]{2,}", asks.lower()) or re.findall(r"\w+", asks)
        telling = [word for word in words if len(word) > 2 and word not in _FILLERS] or words
        column.name = stem = "_".join(telling[-3:]) or "question"
        while (
            normalized(column.name) in used
            or is_reserved(column.name)
            or (grid and column.name == stem)
        ):
            counts[stem] += 1
            column.name = f"{stem}_{counts[stem]}" if grid else f"{stem}_{'x' * counts[stem]}"
        used.add(normalized(column.name))


def _families(columns: Sequence[Seen]) -> dict[str, list[Seen]]:
    """Each grid's items. ``Q1`` and ``Q2`` are no grid, and nor are items with unlike answers."""
    grouped = defaultdict[str, list[Seen]](list)
    for column in columns:
        grouped[column.name if column.family.upper() == "Q" else column.family].append(column)
    families: dict[str, list[Seen]] = {}
    for name, family in grouped.items():
        kinds = {
            (bool(agreement_steps(c.texts)), bool(offer(c.texts)), c.is_marked) for c in family
        }
        families |= {name: family} if len(kinds) == 1 else {c.name: [c] for c in family}
    return families


def _steps_by_family(families: dict[str, list[Seen]]) -> dict[str, Steps]:
    """A family whose own answers are too few shares the steps that all such questions show."""
    texts = {
        name: [t for column in family for t in column.texts] for name, family in families.items()
    }
    own = {name: steps for name in families if (steps := agreement_steps(texts[name]))}
    pooled = agreement_steps([text for name in own for text in texts[name]])
    for name, steps in own.items():
        if pooled and not steps.is_certain:
            middle = normalized(pooled.answers[len(pooled.answers) // 2])
            is_like_all = len(pooled.answers) == 5 and middle in map(normalized, texts[name])
            own[name] = Steps(pooled.answers, pooled.is_certain and is_like_all)
    return own


def _entries(group: Sequence[Seen], lines: str, every_name: Collection[str]) -> list[str]:
    """One entry with ``lines`` for the whole group, and one for each column that needs its own."""
    if len(group) == 1:
        return [_header(group[0].name), *group[0].own_lines(), lines]
    names, parts = {column.name for column in group}, []
    for column in group:
        pattern = re.sub(r"\d+$", "*", column.name)
        fitting = {name for name in every_name if matches(pattern, name)}
        parts.append(pattern if len(fitting) > 1 and fitting <= names else column.name)
    entries = [_header(EITHER.join(dict.fromkeys(parts))), lines]
    for column in group:
        if column.own_lines():
            entries += [_header(column.name), *column.own_lines()]
    return entries


def _header(key: str) -> str:
    return f"[questions.{as_key(key)}]"


def _as_choice(family: Sequence[Seen], ais: AiNames) -> str | None:
    """The lines for a question whose few answers most people share."""
    pooled = Seen("", answers=[answer for column in family for answer in column.answers])
    shared, rare = pooled.shared, len(set(pooled.texts)) - len(pooled.shared)
    if not 2 <= len(shared) <= _MOST_ANSWERS or rare >= len(shared):
        return None
    if any(len(answer) > _LONGEST or _SENTENCE.search(answer) for answer in shared):
        return None
    picks = picked_blocks(shared)
    last = f"chooses = {as_toml(picks)}" if len(picks) > 1 else "ordered = false"
    if (
        sum(bool(ais.find(answer)) for answer in shared) > 1
        and "prefer" in family[0].wording.lower()
    ):
        last = 'chooses = "ai"'
    return f"answers = {as_toml(shared)}\n{last}"


def _scales(grids: dict[str, list[Seen]], every_name: Collection[str]) -> Proposal:
    lines = []
    for name, items in grids.items():
        is_taken = is_reserved(name) or normalized(name) in map(normalized, every_name)
        lines.append(f"[scales.{as_key(f'{name}_scale' if is_taken else name)}]")
        lines += [f"items = {as_toml([item.name for item in items])}", "reverse = []"]
    example = quote(next(iter(grids.values()))[0].name)
    note = (
        f"Do questions such as {example} form a scale, whose score is the mean of its items? Then "
        "list under `reverse` the items that are worded the other way round."
    )
    return Proposal(note, _at_end(lines))
