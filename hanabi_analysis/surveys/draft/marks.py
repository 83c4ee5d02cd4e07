"""Guesses at how a survey file says which block, game or AI an answer is about."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from hanabi_analysis.surveys.draft.bookkeeping import bookkeeping
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.surveys.schema import AI, BLOCK, GAME
from hanabi_analysis.surveys.sheets import Sheet
from hanabi_analysis.text import normalized, quote

_WORD = re.compile(
    r"(?<![a-z])(b|block|r|round|session|partner|g|game|event|instance)(?![a-z])", re.I
)
_OPINION = re.compile(r"think|guess|believ|prefer|favou?r|best|better", re.I)
_LETTERED = re.compile(r"([^\W\d_]+)\{\}")  # the gap of a pattern, after its letters
# A number at the start of a header, or after a word at its end. `trust_1` is an item.
_NUMBERED = (
    re.compile(r"(?P<before>\D{0,12}?)(?P<mark>\d\d?)(?P<after>[\W_]+)(?P<stem>.*[^\W\d_].*)"),
    re.compile(r"(?P<stem>.+?)(?P<before>[\W_]+[^\W\d_]{1,8} ?)(?P<mark>\d\d?)(?P<after>\W?)"),
)


class Usual(NamedTuple):
    """How many blocks and games most people played."""

    blocks: int
    games: int

    def unit(self, count: int, name: str) -> str:
        """What ``count`` marks under this name seem to number."""
        if "block" in name.lower():
            return BLOCK
        says_game = re.search(r"(?<![a-z])g(ame)?(?![a-z])", name, re.I)
        return GAME if says_game or self.blocks < count <= self.games else BLOCK


class Guess(NamedTuple):
    """Keys of ``[[surveys]]``. Only an AI's name within the file is certain."""

    keys: dict[str, Any]
    note: str
    is_certain: bool = False


def guess_marks(sheet: Sheet, participant: int, ais: AiNames, usual: Usual) -> list[Guess]:
    """From the rows if people have several, else from the headers, else from the file's name."""
    if sheet.is_plan:
        return []
    if guess := _from_rows(sheet, participant, ais, usual):
        return [guess]
    skipped = bookkeeping(sheet)
    headers = {each.name: at for at, each in enumerate(sheet.columns) if at not in skipped}
    unnamed = {header: at for header, at in headers.items() if not ais.named_in(header)}
    by_ai = _from_names_in_headers(headers, ais)
    by_number = _from_numbers_in_headers(sheet, unnamed if by_ai else headers, ais, usual)
    guesses = [by_ai, by_number] if by_ai or by_number else [_from_name(sheet.file, ais, usual)]
    return list(filter(None, guesses))


def _from_rows(sheet: Sheet, participant: int, ais: AiNames, usual: Usual) -> Guess | None:
    rows = [row.cells for row in sheet.responses if row.is_finished and not row.is_preview]
    people = len({normalized(cells[participant]) for cells in rows})
    if people >= 0.75 * len(rows):
        return None
    fits = []
    for at, column in enumerate(sheet.columns):
        marks = set(sheet.values(at))
        places = len({(normalized(cells[participant]), cells[at]) for cells in rows})
        if len(marks) < 2 or places < 1.3 * people or len(marks) > max(usual) + 3:
            continue
        # A question such as "Which AI do you think it was?" has the AIs as its answers too.
        is_question = len(column.wording.split()) > 3 or _OPINION.search(column.wording)
        if all(map(ais.find, marks)) and not is_question:
            return Guess({AI: column.name}, "Each row is about the AI in this column.", True)
        if all(map(ais.find, marks)) and _OPINION.search(column.wording):
            continue
        is_named = _WORD.search(column.name.replace("_", " "))
        if is_named or (places == len(rows) and len(marks) <= max(*usual, len(ais.ais))):
            fits.append((bool(is_named), places, -at, len(marks)))
    if not fits:
        return None
    _, _, at, count = max(fits)
    name = sheet.columns[-at].name
    if all(map(ais.find, sheet.values(-at))):
        return Guess({AI: name}, f"Does the column {quote(name)} say which AI each row is about?")
    unit = usual.unit(count, name) if sheet.values(-at)[0][-1].isdecimal() else BLOCK
    note = (
        f"People have several rows. Does the column {quote(name)} say which {unit} each is about?"
    )
    return Guess({unit: name}, note + _or_ais(unit, ais))


def _from_names_in_headers(headers: Iterable[str], ais: AiNames) -> Guess | None:
    named = defaultdict[tuple[str, str], set[str]](set)
    for header in headers:
        for name, ai in ais.by_name.items():
            if match := re.fullmatch(rf"(\W?){re.escape(name)}([\W_]+)(.+)", header, re.I):
                named[f"{match[1]}{{ai}}{match[2]}", match[3]].add(ai)
            elif match := re.fullmatch(rf"(.+?)([\W_]+){re.escape(name)}(\W?)", header, re.I):
                named[f"{match[2]}{{ai}}{match[3]}", match[1]].add(ai)
    pattern = _most_used(pattern for (pattern, _), marks in named.items() if len(marks) > 1)
    note = "Columns that are named so are about that AI."
    return Guess({AI: pattern}, note, is_certain=True) if pattern else None


def _from_numbers_in_headers(
    sheet: Sheet, headers: Mapping[str, int], ais: AiNames, usual: Usual
) -> Guess | None:
    numbered = defaultdict[tuple[str, str], dict[int, int]](dict)  # each mark's column
    for header, at in headers.items():
        for match in filter(None, (each.fullmatch(header) for each in _NUMBERED)):
            pattern = f"{match['before']}{{}}{match['after']}".strip()
            numbered[pattern, match["stem"]][int(match["mark"])] = at
    likely = {
        (pattern, stem): marks
        for (pattern, stem), marks in numbered.items()
        if len(marks) > 1 and (max(marks) in usual or _WORD.search(pattern.replace("_", " ")))
    }
    if not (pattern := _most_used(pattern for pattern, _ in likely)):
        return None
    count = max(max(marks) for (each, _), marks in likely.items() if each == pattern)
    unit = usual.unit(count, pattern)
    first, second = (quote(pattern.replace("{}", mark)) for mark in "12")
    note = (
        f"Are the columns marked {first} and {second} about each person's first and second {unit}?"
    )
    letters = _branch_letters(sheet, pattern, likely)
    if len(letters) < 2:
        return Guess({unit: pattern.replace("{}", f"{{{unit}}}")}, note + _or_ais(unit, ais))
    marks = {f"{letter}{n}": str(n) for letter in letters for n in range(1, count + 1)}
    note += " Each letter seems to be a branch of the survey. `marks` may name AIs instead."
    return Guess({unit: _LETTERED.sub(f"{{{unit}}}", pattern), "marks": marks}, note)


def _branch_letters(
    sheet: Sheet, pattern: str, numbered: Mapping[tuple[str, str], dict[int, int]]
) -> list[str]:
    """Such as A and B, where everyone answered either ``A1_fun`` or ``B1_fun``."""
    letters = []
    for (other, stem), marks in numbered.items():
        letter, own = _LETTERED.search(other), numbered.get((pattern, stem))
        if not (letter and own) or _LETTERED.sub("", other) != _LETTERED.sub("", pattern):
            continue
        if other == pattern or sheet.are_branches(min(own.values()), min(marks.values())):
            letters.append(letter[1])
    return list(dict.fromkeys(letters))


def _or_ais(unit: str, ais: AiNames) -> str:
    """Qualtrics numbers a loop by its list, in whatever order someone went through it."""
    if unit != BLOCK or len(ais.ais) < 2:
        return ""
    return " If a mark stands for one AI, whenever it was met, write `ai` in place of each `block`."


def _most_used(patterns: Iterable[str]) -> str:
    counts = Counter(pattern.strip() for pattern in patterns)
    return max(counts, key=counts.__getitem__, default="")


def _from_name(file: str, ais: AiNames, usual: Usual) -> Guess | None:
    stem = PurePosixPath(file).stem
    if len(named := ais.named_in(stem)) == 1:
        return Guess({AI: named[0]}, f"Is this whole file about {named[0]}?")
    if match := re.search(r"(block|round|session|partner|game)[\W_]?([1-9])(?!\d)", stem, re.I):
        unit = usual.unit(1, match[1])
        return Guess({unit: match[2]}, f"Is this whole file about each person's {unit} {match[2]}?")
    return None
