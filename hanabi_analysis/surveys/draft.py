"""Drafting a ``study.toml`` from a study's files.

What the files show is written as settings. A guess that could move, drop or publish answers is
written as a comment, so that none reaches a result unseen. Nobody's own words are copied.
"""

import json
import posixpath
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mode

from hanabi_analysis.errors import FileError, HanabiAnalysisWarning, counted, warn
from hanabi_analysis.formats import survey_sheet
from hanabi_analysis.formats.questions import inferred, rating
from hanabi_analysis.formats.responses import Layout, Subject
from hanabi_analysis.formats.source import CSV, DESCRIPTION, OTHER, PACKED, open_source
from hanabi_analysis.formats.study_files import read_study
from hanabi_analysis.formats.study_toml import Description, Survey
from hanabi_analysis.formats.survey_sheet import ASKED, PERSONAL, Sheet
from hanabi_analysis.output import write_file
from hanabi_analysis.study.codebook import CHOICE, NUMBER, TEXT, Codebook
from hanabi_analysis.study.redaction import SHORT_NUMBER
from hanabi_analysis.study.schema import is_reserved
from hanabi_analysis.text import is_no_answer, natural, plain

_BOT = re.compile(r"(?<![a-z])(ai|agent)(?![a-z])|bot")
_CONSENT = re.compile(r"publi|consent|share|permission|veröffentl", re.I)
_YES = re.compile(r"(yes|ja|oui|i (agree|consent))\b", re.I)
_BLOCK = re.compile(r"[\W_]*(b|block|r|round|session|partner)[\W_]*(\{block\}\W*_?)?", re.I)
# A block's number at the start of a header, or after a word at its end. `trust_1` is an item.
_MARKS = (
    re.compile(r"(?P<before>\D{0,12}?)(?P<block>\d\d?)(?P<after>[\W_]+)(?P<stem>.*[^\W\d_].*)"),
    re.compile(r"(?P<stem>.+?)(?P<before>[\W_]+[^\W\d_]{1,8} ?)(?P<block>\d\d?)(?P<after>\W?)"),
)
_FILLERS = {"and", "are", "did", "have", "how", "the", "was", "were", "what", "you", "your"}
_MOST_ANSWERS, _LONGEST = 7, 30  # of what looks like a choice; the second in characters


@dataclass
class _Seen:
    """What the files show of a question."""

    wording: str
    is_guess: bool  # whether it has this name only under a guess at the blocks' columns
    answers: list[tuple[str, str]] = field(default_factory=list)  # each after its respondent

    @property
    def texts(self) -> list[str]:
        return [text for _, text in self.answers]

    @property
    def shared(self) -> list[str]:
        """The answers that several people gave, and so are nobody's own words."""
        counts = Counter(text for _, text in set(self.answers))
        return sorted((text for text, count in counts.items() if count > 1), key=natural)


def write_draft(folder: Path, codebook: Codebook) -> Path:
    """Write the folder's ``study.toml``, unless it has one."""
    if not folder.is_dir():
        raise FileError(folder, None, "is no folder; name the one with the games and surveys")
    with open_source(folder) as source:
        if found := source.named(DESCRIPTION):
            raise FileError(
                source.folders[-1] / found[0].path, None, "exists already, and is left as it is"
            )
        top = source.folders[-1].relative_to(source.folders[1]).as_posix()
        tables = source.take(
            lambda file: file.kind in (CSV, PACKED, OTHER) and file.base != "games.csv"
        )
        with warnings.catch_warnings(action="ignore", category=HanabiAnalysisWarning):
            games = read_study(folder, codebook, strict=False).games
        seats = [game.record.seats for game in games]
        unnamed = [[s.name for s in each] for each in seats if not any(s.actor for s in each)]
        met = [(game.people, game.ai) for game in games if game.ai]
        players = {plain(p) for names in (*unnamed, *(g.people for g in games)) for p in names}
        sheets = {}
        for file in tables:
            try:
                sheet = survey_sheet.read(file.name, file.read(), players=players)
                sheets[posixpath.normpath(f"{top}/{file.path}")] = sheet
            except FileError as error:
                warn(f"No survey is drafted from {error}")
        target = source.folders[1] / DESCRIPTION
    lines = _lines(target.parent.name, sheets, players, unnamed, met)
    write_file(target, "\n".join(lines).encode() + b"\n")
    return target


def _lines(
    title: str,
    sheets: dict[str, Sheet],
    players: set[str],
    unnamed: list[list[str]],
    met: list[tuple[list[str], str]],
) -> Iterator[str]:
    """``unnamed`` has the players of games that do not say who is an AI, and ``met`` the rest."""
    keys = {f: key for f, sheet in sheets.items() if (key := _key(sheet, players)) is not None}
    respondents = {plain(name) for file, key in keys.items() for name in sheets[file].values(key)}
    ais = _guess_ais(unnamed, respondents)
    yield "# Drafted from this folder's files. Read each line, then run `hanabi-analysis check`."
    yield f"title = {_toml(title)}"
    yield '# games = "games"    # the folder or file of the games; without it, all of this folder'
    yield '# design = "within"  # or "between"; without it, what the games show'
    yield "# practice = 1       # how many of each person's first games are set aside"
    yield '# order = "first"    # the question that names the AI met first, for unnumbered games'
    yield "# missing = [-1]     # codes for no answer, beside -99"
    yield '# ignore = ["notes/*"]  # files in this folder that are no part of the study'
    if unnamed:
        yield '\n# These players are AIs, and all others are participants. "bot-*" works too.'
        yield f"ais = {_toml(ais)}" if ais else '# ais = ["bot-*"]'
    met = met + [(names, ai) for names in unnamed for ai in names if ai in ais]
    ais = sorted({ai for _, ai in met})
    partners = Counter(p for p, _ in {(p, ai) for names, ai in met for p in names if p not in ais})
    blocks, seen = mode(partners.values() or [1]), dict[str, _Seen]()
    for file, sheet in sheets.items():
        if file not in keys:
            yield f"\n# {_toml(file)} is not read: none of its columns holds players' names."
            continue
        survey = _survey(file, sheet, keys[file], ais, blocks)
        is_guess = "{block}" in (survey.block or "") and not _BLOCK.fullmatch(survey.block or "")
        layout = Layout(sheet, survey, Description(), ais)
        yield from _survey_lines(survey, is_guess)
        for column in layout.passed_over:
            yield f"# Not read ({column.origin}): {_toml(column.name)}"
        for name in sheet.other_sheets:
            kind = "a hidden sheet" if name in sheet.hidden_sheets else "another sheet"
            yield f"# Not read ({kind}): {_toml(name)}"
        for index, (name, about, column) in layout.asked.items():
            found = seen.setdefault(name, _Seen(column.wording, is_guess and about != Subject()))
            cells = ((plain(row.cells[keys[file]]), row.cells[index]) for row in sheet.responses)
            found.answers += [(who, text) for who, text in cells if text and not is_no_answer(text)]
    yield from _question_lines(seen)


def _key(sheet: Sheet, players: set[str]) -> int | None:
    """The column that names the most players."""
    named = [set(map(plain, sheet.values(at))) for at in range(len(sheet.columns))]
    fits = [
        (len(names & players) - len(names - players) / 2, sheet.columns[at].origin != PERSONAL, -at)
        for at, names in enumerate(named)
        if names & players
    ]
    return -max(fits)[2] if fits else None


def _guess_ais(tables: list[list[str]], respondents: set[str]) -> list[str]:
    """Players who answered no survey, and are named as bots are or meet many others."""
    ais: list[str] = []
    while tables:
        partners = defaultdict[str, set[str]](set)
        for names in tables:
            for name in names:
                partners[name] |= set(names) - {name}
        likely = [
            n
            for n in partners
            if plain(n) not in respondents and (_BOT.search(plain(n)) or len(partners[n]) > 2)
        ]
        if not likely:
            break
        ais.append(max(likely, key=lambda name: len(partners[name])))
        tables = [names for names in tables if plain(ais[-1]) not in map(plain, names)]
    return sorted(ais, key=natural)


def _survey(file: str, sheet: Sheet, key: int, ais: list[str], blocks: int) -> Survey:
    """How the file seems to be laid out, where most people have so many ``blocks``."""
    names, own = [column.name for column in sheet.columns], sheet.columns[key]
    participant = own.name if names.count(own.name) == 1 else own.wording
    if len(set(sheet.values(key))) < 0.75 * len(sheet.values(key)):
        held = {name: set(map(plain, sheet.values(at))) for at, name in enumerate(names)}
        ai = next((n for n in names if held[n] and held[n] <= set(map(plain, ais))), None)
        block = next((name for name in names if _BLOCK.fullmatch(name)), None)
        return Survey(file, participant, block, ai)
    marked = defaultdict[tuple[str, str], set[int]](set)
    for name in (column.name for column in sheet.columns if column.origin == ASKED):
        for match in filter(None, (mark.fullmatch(name) for mark in _MARKS)):
            pattern = match["before"] + "{block}" + match["after"]
            marked[pattern, match["stem"]].add(int(match["block"]))
        for nth, ai in enumerate(ais):
            if rest := re.fullmatch(rf"{re.escape(ai)}([\W_]+)(.+)", name, re.I):
                marked["{ai}" + rest[1], rest[2]].add(nth)
    patterns = Counter(
        pattern
        for (pattern, _), marks in marked.items()
        if len(marks) > 1
        and ("{ai}" in pattern or max(marks) <= blocks or _BLOCK.fullmatch(pattern))
    )
    best = max(patterns, key=patterns.__getitem__, default="")
    return Survey(file, participant, *(best if k in best else None for k in ("{block}", "{ai}")))


def _survey_lines(survey: Survey, is_guess: bool) -> Iterator[str]:
    yield f"\n[[surveys]]\nfile = {_toml(survey.file)}"
    yield f"participant = {_toml(survey.participant)}  # the column that holds the player's name"
    for key, value, what in (("block", survey.block, "block of games"), ("ai", survey.ai, "AI")):
        if value:
            how = "columns named so tell" if "{" in value else "this column tells"
            yield f"{'# ' * is_guess}{key} = {_toml(value)}  # {how} which {what} is meant"
    if not (survey.block or survey.ai):
        yield '# block = "B{block}_"  # if B1_effort is `effort` after the first block of games'
        yield '# ai = "Partner"       # or if each row is about the AI that this column names'


def _question_lines(seen: dict[str, _Seen]) -> Iterator[str]:
    consent = next((q for q in seen if _CONSENT.search(f"{q} {seen[q].wording}")), None)
    shared = seen[consent].shared if consent else []
    yield "\n# `export --public` publishes only those who gave this answer to this question."
    yield "# Nobody is published until you have checked the next three lines and removed their #."
    yield f"# [consent]\n# question = {_toml(consent or 'share')}"
    yield f"# yes = {_toml(next(filter(_YES.match, shared), 'I agree'))}"
    yield "\n# Anyone who withdraws is listed under [consent] too, and is then in no table or file."
    yield '# withdrawn = ["P07"]'
    yield "\n# Free text and long numbers are published only if their entry here is no comment."
    scales, others = defaultdict[str, list[str]](list), list[str]()
    for header, name in _short_names(
        [question for question in seen if question != consent]
    ).items():
        kind, is_safe, notes = _described(seen[header])
        off = "# " * (seen[header].is_guess or not is_safe or bool(_CONSENT.search(header)))
        yield f"\n{off}[questions.{_toml(name, key=True)}]"
        yield from [f"{off}column = {_toml(header)}"] * (name != header)
        yield from [f"# Asks: {_toml(seen[header].wording)}"] * (seen[header].wording != header)
        yield from (f"# {note}" for note in notes)
        if kind != TEXT and is_safe:
            item = re.fullmatch(r"(.*[^\W\d_].*?)[_.]\d+", name)
            (scales[item[1]] if item else others if kind == CHOICE else []).append(name)
    for name, items in (scales | {"my_scale": others}).items():
        if len(items) > 1:
            yield "\n# If these form a scale, name the items that are worded the other way round."
            yield f"# [scales.{_toml(name, key=True)}]\n# items = {_toml(items)}\n# reverse = []"


def _described(seen: _Seen) -> tuple[str, bool, list[str]]:
    """A question's kind, whether its answers can identify nobody, and comments on what was seen."""
    texts, shared = seen.texts, seen.shared
    (question, doubt), count = inferred(texts), counted(len(texts), "answer")
    odd = [f"CHECK: {doubt}"] if doubt else []
    if question.kind == CHOICE:
        fits = set(map(plain, texts)) <= set(map(plain, question.labels))
        return CHOICE, fits, [f"{count}.", f"answers = {_toml(list(question.labels))}", *odd]
    numbers = sorted(filter(None, map(rating, texts)), key=float)
    if question.kind == NUMBER:
        if not all(map(SHORT_NUMBER.fullmatch, numbers)):
            return NUMBER, False, [f"{count}, with numbers long enough to be an ID.", *odd]
        odd += [f"CHECK: {len(texts) - len(numbers)} are no numbers"] * (len(texts) > len(numbers))
        span = f"{count}: numbers, from {numbers[0]} to {numbers[-1]}."
        return NUMBER, len(texts) == len(numbers), [span, *odd]
    rare = len(set(texts)) - len(shared)
    if rare >= len(shared) or len(shared) > _MOST_ANSWERS or max(map(len, shared)) > _LONGEST:
        return TEXT, False, [f"{count} of free text."]
    how = "Read as free text. If it is a choice, order its answers, lowest first"
    notes = [f"{count}. {how}{f', and add the {rare} that one person gave' * bool(rare)}."]
    notes += [f"answers = {_toml(shared)}", "ordered = false  # add this too if they have no order"]
    return TEXT, False, notes


def _short_names(questions: list[str]) -> dict[str, str]:
    """A name to type for each header that is a whole question. A grid's rows are numbered."""
    names: dict[str, str] = {}
    rows = Counter[str]()
    for question in questions:
        grid = re.fullmatch(r"(.+?) ?\[.+\]", question)
        words = re.findall(r"[^\W\d_]{3,}", (grid[1] if grid else question).lower())
        name = "_".join([word for word in words if word not in _FILLERS][-3:]) or "question"
        if re.fullmatch(r"[\w.-]+", question):
            name = question
        elif grid or is_reserved(name) or name in (*names.values(), *questions):
            rows[name] += 1
            name = f"{name}_{rows[name]}"
        names[question] = name
    return names


def _toml(value: str | list[str], key: bool = False) -> str:
    """JSON's strings and lists are TOML's too."""
    if key and re.fullmatch(r"[\w-]+", str(value), re.A):
        return str(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
