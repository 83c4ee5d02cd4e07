"""Drafting a ``study.toml`` from a study's files.

What the files show is written as settings. What only the researcher can know (consent, the order
of answers, scales) is written as comments, so that no guess reaches a result unseen.
"""

import json
import posixpath
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from hanabi_analysis.errors import FileError, HanabiAnalysisWarning, warn
from hanabi_analysis.files import write_files
from hanabi_analysis.formats import survey_sheet
from hanabi_analysis.formats.questions import infer, kind_of
from hanabi_analysis.formats.responses import Layout
from hanabi_analysis.formats.source import CSV, DESCRIPTION, OTHER, PACKED, open_source
from hanabi_analysis.formats.study_files import read_study
from hanabi_analysis.formats.study_toml import Description, Stated, Survey
from hanabi_analysis.formats.survey_sheet import ASKED, PERSONAL, Sheet
from hanabi_analysis.study.codebook import TEXT, Codebook
from hanabi_analysis.study.contents import StudyGame
from hanabi_analysis.study.schema import is_reserved
from hanabi_analysis.text import natural, plain

_BOT = re.compile(r"(?<![a-z])(ai|agent)(?![a-z])|bot")
_CONSENT = re.compile(r"publi|consent|share|permission|veröffentl", re.I)
# A block's number at the start of a header, or after a word at its end. `trust_1` is an item.
_MARKS = (
    re.compile(r"(?P<before>\D{0,12}?)(?P<block>\d\d?)(?P<after>[\W_]+)(?P<stem>.*[^\W\d_].*)"),
    re.compile(r"(?P<stem>.+?)(?P<before>[\W_]+[^\W\d_]{1,8} ?)(?P<block>\d\d?)(?P<after>\W?)"),
)
_FILLERS = {"and", "are", "did", "have", "how", "the", "was", "were", "what", "you", "your"}
_MOST_ANSWERS, _LONGEST = 7, 30  # of what looks like a choice; the second in characters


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
        sheets = {}
        for file in tables:
            try:
                sheets[posixpath.normpath(f"{top}/{file.path}")] = survey_sheet.read(
                    file.name, file.read()
                )
            except FileError as error:
                warn(f"No survey is drafted from {error}")
        target = source.folders[1] / DESCRIPTION
    with warnings.catch_warnings(action="ignore", category=HanabiAnalysisWarning):
        games = read_study(folder, codebook, strict=False).games
    lines = _lines(target.parent.name, games, sheets)
    write_files({target: "\n".join(lines).encode() + b"\n"})
    return target


def _lines(title: str, games: Sequence[StudyGame], sheets: dict[str, Sheet]) -> Iterator[str]:
    unnamed = [
        [seat.name for seat in g.record.seats]
        for g in games
        if not any(s.actor for s in g.record.seats)
    ]
    players = {plain(name) for names in unnamed for name in names} | {
        plain(p) for g in games for p in g.people
    }
    keys = {
        file: key for file, sheet in sheets.items() if (key := _key(sheet, players)) is not None
    }
    respondents = {plain(name) for file, key in keys.items() for name in sheets[file].values(key)}
    ais = _guess_ais(unnamed, respondents)
    yield "# Drafted from this folder's files. Read each line, then run `hanabi-analysis check`."
    yield f"title = {_toml(title)}"
    yield '# games = "games"    # the folder or file of the games; without it, all of this folder'
    yield '# design = "within"  # or "between"; without it, what the games show'
    if unnamed:
        yield '\n# These players are AIs, and all others are participants. "bot-*" works too.'
        yield f"ais = {_toml(ais)}" if ais else '# ais = ["bot-*"]'
    ais += sorted({game.ai for game in games if game.ai})
    texts, wordings = defaultdict[str, list[str]](list), dict[str, str]()
    for file, sheet in sheets.items():
        if file not in keys:
            yield f"\n# {_toml(file)} is not read: none of its columns holds players' names."
            continue
        survey = _survey(file, sheet, keys[file], ais)
        yield from _survey_lines(survey)
        for index, asks in Layout(sheet, survey, Description(), ais).asked.items():
            texts[asks.question] += sheet.values(index)
            wordings.setdefault(asks.question, asks.column.wording)
    yield from _question_lines(texts, wordings)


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


def _survey(file: str, sheet: Sheet, key: int, ais: list[str]) -> Survey:
    asked = {
        at: column.name for at, column in enumerate(sheet.columns) if at != key and sheet.values(at)
    }
    known = set(map(plain, ais))
    repeated = len(set(sheet.values(key))) < 0.75 * len(sheet.values(key))
    ai = next(
        (name for at, name in asked.items() if set(map(plain, sheet.values(at))) <= known), None
    )
    block = next(
        (name for name in asked.values() if plain(name) in ("block", "round", "session")), None
    )
    marked = defaultdict[tuple[str, str, str], set[str]](set)
    for column in (sheet.columns[at] for at in asked if sheet.columns[at].origin == ASKED):
        for match in filter(None, (mark.fullmatch(column.name) for mark in _MARKS)):
            marked["block", match["before"] + "{block}" + match["after"], match["stem"]].add(
                match["block"]
            )
        for name in ais:
            if rest := re.fullmatch(rf"{re.escape(name)}([\W_]+)(.+)", column.name, re.I):
                marked["ai", "{ai}" + rest[1], rest[2]].add(name)
    patterns = Counter(found[:2] for found, marks in marked.items() if len(marks) > 1)
    survey = Survey(file, sheet.columns[key].name, block if repeated else None, ai)
    if patterns and not repeated:
        kind, pattern = patterns.most_common(1)[0][0]
        return Survey(
            file, survey.participant, *((pattern, None) if kind == "block" else (None, pattern))
        )
    return survey


def _survey_lines(survey: Survey) -> Iterator[str]:
    yield f"\n[[surveys]]\nfile = {_toml(survey.file)}"
    yield f"participant = {_toml(survey.participant)}  # the column that holds the player's name"
    for key, value, what in (("block", survey.block, "block of games"), ("ai", survey.ai, "AI")):
        if value:
            how = (
                "columns named so are about that"
                if "{" in value
                else "this column tells each row's"
            )
            yield f"{key} = {_toml(value)}  # {how} {what}"
    if not (survey.block or survey.ai):
        yield '# block = "B{block}_"  # if B1_effort is `effort` after the first block of games'
        yield '# ai = "Partner"       # or if each row is about the AI that this column names'


def _question_lines(texts: dict[str, list[str]], wordings: dict[str, str]) -> Iterator[str]:
    names = _short_names(texts)
    consent = next((q for q in texts if _CONSENT.search(f"{q} {wordings[q]}")), None)
    yield "\n# `export --public` publishes only those who gave this answer to this question."
    if consent:
        yield f"# The answers are {_toml(_common(texts[consent]))}."
    yield "# Nobody is published until you have checked the next three lines and removed their #."
    yield f"# [consent]\n# question = {_toml(names[consent] if consent else 'share')}"
    yes = next(
        (
            text
            for text in _common(texts.get(consent or "", []))
            if re.match(r"(yes|ja|oui|i (agree|consent))\b", plain(text))
        ),
        "I agree",
    )
    yield f"# yes = {_toml(yes)}"
    scales, others = defaultdict(list), []
    for question, found in texts.items():
        usual = infer(found, in_scale=False)[0].answers
        is_text = not usual and kind_of(Stated(), found, False) == TEXT
        few = len(set(found)) <= min(_MOST_ANSWERS, len(found) / 2)
        unordered = is_text and few and question != consent and max(map(len, found)) <= _LONGEST
        renamed = names[question] != question
        if renamed or unordered:
            yield f"\n[questions.{_toml(names[question], key=True)}]"
        if renamed:
            yield f"column = {_toml(question)}"
        if unordered:
            yield "# Read as free text. If it is a choice, order its answers, lowest first."
            yield f"# answers = {_toml(sorted(set(found), key=natural))}"
            yield "# ordered = false  # add this too if they have no order"
        if not is_text and (item := re.fullmatch(r"(.*[^\W\d_].*?)[_.]\d+", names[question])):
            scales[item[1]].append(names[question])
        elif usual:
            others.append(names[question])
    for name, items in (scales | {"my_scale": others}).items():
        if len(items) > 1:
            yield "\n# If these form a scale, name the items that are worded the other way round."
            yield f"# [scales.{_toml(name, key=True)}]\n# items = {_toml(items)}\n# reverse = []"


def _short_names(questions: dict[str, list[str]]) -> dict[str, str]:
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


def _common(texts: list[str]) -> list[str]:
    return [text for text, _ in Counter(texts).most_common(_MOST_ANSWERS)]


def _toml(value: str | list[str], key: bool = False) -> str:
    """JSON's strings and lists are TOML's too."""
    if key and re.fullmatch(r"[\w-]+", str(value), re.A):
        return str(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
