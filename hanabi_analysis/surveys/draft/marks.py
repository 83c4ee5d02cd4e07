"""Guesses at how a survey file says which block, game or AI an answer is about."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from hanabi_analysis.surveys.draft.bookkeeping import bookkeeping
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.surveys.schema import AI, BLOCK, GAME
from hanabi_analysis.surveys.sheets import Sheet
from hanabi_analysis.text import normalized, quote

_WORD = re.compile(
    r"(?<![a-z])(b|block|r|round|session|partner|g|game|event|instance)(?![a-z])", re.I
)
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
        says_game = re.search(r"(?<![a-z])g(ame)?(?![a-z])", name, re.I)
        return GAME if says_game or self.blocks < count <= self.games else BLOCK


class Guess(NamedTuple):
    """A key of ``[[surveys]]``. Only an AI's name within the file is certain."""

    key: str
    value: str
    note: str
    is_certain: bool = False


def guess_marks(sheet: Sheet, participant: int, ais: AiNames, usual: Usual) -> Guess | None:
    """From the rows if people have several, else from the headers, else from the file's name."""
    if sheet.is_plan:
        return None
    return (
        _from_rows(sheet, participant, ais, usual)
        or _from_headers(sheet, ais, usual)
        or _from_name(sheet.file, ais, usual)
    )


def asked_again(
    sheet: Sheet, places: Iterable[int], ais: AiNames, usual: Usual
) -> Iterator[dict[str, int]]:
    """Of these columns, the groups that ask one question about each block, game or AI.

    Each column stands under the AI that it names, or else under its number in the group.
    """
    groups = defaultdict[str, list[int]](list)
    for at in places:
        wording = normalized(ais.without_names(sheet.columns[at].wording))
        uncounted = re.sub(r"\.?\d$", "", wording)  # Microsoft Forms and pandas number a repeat
        groups[uncounted if uncounted in groups else wording].append(at)
    for group in groups.values():
        named = {ai: at for at in group for ai in ais.named_in(sheet.columns[at].wording)[:1]}
        if len(named) == len(group) > 1:
            yield named
        elif len(group) > 1 and len(group) in (*usual, len(ais.ais)):
            yield {str(number): at for number, at in enumerate(group, 1)}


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
        if all(map(ais.find, marks)):
            return Guess(AI, column.name, "Each row is about the AI in this column.", True)
        is_named = _WORD.search(column.name.replace("_", " "))
        if is_named or (places == len(rows) and len(marks) <= max(*usual, len(ais.ais))):
            fits.append((bool(is_named), places, -at, len(marks)))
    if not fits:
        return None
    _, _, at, count = max(fits)
    name = sheet.columns[-at].name
    unit = usual.unit(count, name) if sheet.values(-at)[0][-1].isdecimal() else BLOCK
    note = (
        f"People have several rows. Does the column {quote(name)} say which {unit} each is about?"
    )
    return Guess(unit, name, note + _or_ais(unit, ais))


def _from_headers(sheet: Sheet, ais: AiNames, usual: Usual) -> Guess | None:
    skipped = bookkeeping(sheet)
    headers = [column.name for at, column in enumerate(sheet.columns) if at not in skipped]
    named = defaultdict[tuple[str, str], set[str]](set)
    numbered = defaultdict[tuple[str, str], set[int]](set)
    for header in headers:
        for name, ai in ais.by_name.items():
            if match := re.fullmatch(rf"(\W?){re.escape(name)}([\W_]+)(.+)", header, re.I):
                named[f"{match[1]}{{ai}}{match[2]}", match[3]].add(ai)
            elif match := re.fullmatch(rf"(.+?)([\W_]+){re.escape(name)}(\W?)", header, re.I):
                named[f"{match[2]}{{ai}}{match[3]}", match[1]].add(ai)
        for match in filter(None, (each.fullmatch(header) for each in _NUMBERED)):
            numbered[f"{match['before']}{{}}{match['after']}", match["stem"]].add(
                int(match["mark"])
            )
    if pattern := _most_used(pattern for (pattern, _), marks in named.items() if len(marks) > 1):
        return Guess(AI, pattern, "Columns that are named so are about that AI.", True)
    likely = [
        (pattern, max(marks))
        for (pattern, _), marks in numbered.items()
        if len(marks) > 1 and (max(marks) in usual or _WORD.search(pattern.replace("_", " ")))
    ]
    if not (pattern := _most_used(pattern for pattern, _ in likely)):
        return None
    unit = usual.unit(max(count for each, count in likely if each.strip() == pattern), pattern)
    first, second = (quote(pattern.replace("{}", mark)) for mark in "12")
    note = (
        f"Are the columns marked {first} and {second} about each person's first and second {unit}?"
    )
    return Guess(unit, pattern.replace("{}", f"{{{unit}}}"), note + _or_ais(unit, ais))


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
        return Guess(AI, named[0], f"Is this whole file about {named[0]}?")
    if match := re.search(r"(block|round|session|partner|game)[\W_]?([1-9])(?!\d)", stem, re.I):
        unit = usual.unit(1, match[1])
        return Guess(unit, match[2], f"Is this whole file about each person's {unit} {match[2]}?")
    return None
