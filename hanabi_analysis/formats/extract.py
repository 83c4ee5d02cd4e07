"""The two CSV files of the authors' ``extract.py``, beside the logs or without them."""

import csv
import io
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from hanabi_analysis.errors import FileError, InsufficientDataError, warn
from hanabi_analysis.formats import spreadsheet
from hanabi_analysis.formats.game_log import usual_seats
from hanabi_analysis.formats.reader import Reader
from hanabi_analysis.formats.source import File, Source
from hanabi_analysis.formats.spreadsheet import as_text, from_text
from hanabi_analysis.game.record import Outcome, Record
from hanabi_analysis.game.rules import MAX_SCORE, SERVER
from hanabi_analysis.study import tables
from hanabi_analysis.study.codebook import Codebook, Question
from hanabi_analysis.study.consent import may_ask, spelled_out
from hanabi_analysis.study.contents import Contents, StudyGame
from hanabi_analysis.text import ERROR, Problem, answer_key, encoding_problems, quote

T = TypeVar("T")
GAME_KEY = ["participant", "ai", "deck", "score"]  # the columns of ours that a row needs
_GAME_FIELDS = ("id", "ai", "deck", "score", "time", "first")
_SURVEY_FIELDS = ("id", "ai", "deck", "score")  # then the answers
_RESERVED = ("simulated", *_SURVEY_FIELDS)  # a question of such a name gets `_PREFIX` in the file
_PREFIX = "survey_"
_LAST_SECOND = 2**37  # in the year 6325
# Spreadsheets count days from the end of 1899. These are the years 1982 to 2118.
_SHEET_DAYS, _SHEET_EPOCH, _DAY = range(30_000, 80_000), 25_569, 86_400
Place = tuple[str, int]  # a row's file and line


class GameKey(NamedTuple):
    """All that a row says about which game it is. In ``games.csv`` the ID is the person's."""

    id: str
    ai: str
    deck: int | None
    score: int


class GameRow(NamedTuple):
    """A row of ``games.csv``."""

    key: GameKey
    time: float | None
    first: bool
    simulated: bool

    @property
    def order(self) -> tuple[bool, float, GameKey]:
        """A key that sorts first games first, and then by time."""
        return not self.first, self.time or 0, self.key


class _SurveyRow(NamedTuple):
    """A row of ``participants.csv``, with its answers as written."""

    id: str
    key: GameKey | None  # None for a survey whose game has no row
    answers: dict[str, str]


class ExtractReader(Reader):
    """Reads the two files. A repeat game has no ID there, and gets its survey's or a number."""

    def __init__(self, source: Source, codebook: Codebook, strict: bool) -> None:
        super().__init__(codebook, strict)
        rows = game_rows(self, source.named("games.csv"))
        for place, row in rows.items():
            self.note_source(*place, row.simulated)
        self._first: dict[str, Place] = {}  # of each person's first game
        for place, row in list(rows.items()):
            if row.first and self._first.setdefault(row.key.id, place) != place:
                del rows[place]
                self.report(Problem(*place, ERROR, f"{quote(row.key.id)} has a first game already"))
        self._rows = dict(sorted(rows.items(), key=lambda item: item[1].order))
        self._names = {place: person for person, place in self._first.items()}
        self._repeats = defaultdict(list)
        for place, row in self._rows.items():
            if not row.first:
                self._repeats[row.key[1:]].append(place)
        for table in source.named("participants.csv"):
            look_for_refusals(self, table)
            surveys, problems = _read_surveys(table.name, table.lines())
            self.report(*problems, *encoding_problems(table.read(), table.name))
            for line, survey in sorted(surveys.items(), key=lambda item: item[1].id):
                with self.leaving_out("row"):
                    self._survey(table.name, line, survey)
        self._make_games()

    def _survey(self, file: str, line: int, row: _SurveyRow) -> None:
        name = row.id
        if name in self.surveys:
            raise FileError(file, line, f"{quote(name)} has a survey already")
        if name in self._first:
            if row.key not in (None, self._rows[self._first[name]].key):
                raise FileError(file, line, "its AI, deck or score is not that in games.csv")
        else:
            alike = self._repeats[row.key[1:]] if row.key else []
            places = [place for place in alike if place not in self._names]
            people = {self._rows[place].key.id for place in places}
            message = "has no game in games.csv that is clearly its own, so no AI or score"
            if len(people) == 1:
                self._names[places[0]] = name
                message = f"follows a repeat game of {people.pop()}, matched by AI, deck and score"
            self.warn(file, line, message)
        questions = self.codebook.questions
        answers = {q: (_word(questions.get(q), text), line) for q, text in row.answers.items()}
        self.add_survey(name, file, answers)

    def _make_games(self) -> None:
        counts: dict[str, int] = {}
        undated = {row.key.id for row in self._rows.values() if row.time is None}
        for place, ((person, ai, deck, score), time, first, _) in self._rows.items():
            counts[person] = counts.get(person, 0 if first else 1) + 1
            name = self._names.get(place, f"{person}-{counts[person]}")
            number = counts[person] if first or person not in undated else None
            if number is None and counts[person] > 2:
                self.unordered.add(person)
            record = Record(name, usual_seats(ai), SERVER, (), deck, (), b"")
            self.games[name] = StudyGame(
                record, Outcome(score, None, None), person, None, number, time
            )


def game_rows(reader: Reader, files: list[File]) -> dict[Place, GameRow]:
    """The rows of these ``games.csv``. One that repeats another, time included, is left out."""
    rows: dict[Place, GameRow] = {}
    seen: dict[GameRow, Place] = {}
    pasted = False
    for table in files:
        by_line, problems = _read_games(table.name, table.lines())
        reader.report(*problems)
        for line, row in by_line.items():
            pasted |= row.first and row in seen  # then rows without a time are repeats too
            if row in seen and (pasted or row.time is not None):
                cause = "repeats the game of {}:{}".format(*seen[row])
                reader.warn(table.name, line, cause)
            else:
                rows[table.name, line] = row
                seen[row] = (table.name, line)
    return rows


def look_for_refusals(reader: Reader, table: File) -> set[str]:
    """Note each row of a ``participants.csv`` that refuses or may refuse, and return its IDs."""
    names, codebook = set(), reader.codebook
    try:
        lines = table.lines()
        rows = list(spreadsheet.named_rows(table.name, lines, ["id"]))
    except FileError as error:
        reader.may_refuse(None, table.name, error.line, "cannot be read, and may hold a refusal")
        return set()
    columns = {column for _, row in rows for column in row}
    asking = {codebook.consent} & columns or {c for c in columns if may_ask(c, codebook.consent)}
    unended = rows[-1][0] if rows and lines[-1] else None  # the file may break off in this row
    for line, row in rows:
        cut_short = not asking <= row.keys() or (line == unended and not row[codebook.consent])
        names.add(name := from_text(row["id"]).lower())
        if asking and (cut_short or {row[c].lower() for c in asking} - {"", codebook.agrees}):
            reader.may_refuse(name, table.name, line, "refuses, or is cut short and may refuse")
    return names


def write(study: Contents) -> dict[str, bytes]:
    """Both files. Warns of the games that they cannot hold."""
    study = spelled_out(study)
    games = tables.table(study, "games").dropna(subset=GAME_KEY)
    lacking = "lack a person, an AI, a deck's seed or a score"
    if games.empty:
        raise InsufficientDataError(f"extract can hold none of these games: they {lacking}")
    if lost := len(study.games) - len(games):
        warn(f"{lost:,} games {lacking}, and are left out")
    surveys = tables.table(study, "surveys")
    alone = ~surveys.game.isin(games.game)
    surveys.loc[alone, ["ai", "deck", "score"]] = None
    # Without its game a refusal could not be placed. The person's other surveys all repeat it.
    surveys = surveys[~(alone & surveys.game.isin(study.refusals.ids))]
    questions = study.codebook.questions
    asked = {question for answers in study.surveys.values() for question in answers}
    others = sorted(asked - questions.keys())
    # These files know a first game, and so its survey, by the ID of the person.
    firsts = games[games.is_first & ~games.participant.isin(study.surveys)]
    people = dict(zip(firsts.game, firsts.participant, strict=True))
    rows = []
    for survey in surveys.to_dict("records"):
        given = study.surveys[survey["game"]]
        row = [people.get(survey["game"], survey["game"])]
        row += [survey[name] for name in ("ai", "deck", "score")]
        row = [None if pd.isna(value) else value for value in row]
        for name, question in questions.items():
            codes = {word: code for code, word in enumerate(question.labels, 1)}
            answer = given.get(name)
            row.append(codes[answer] if question.coded and answer in codes else answer)
        rows.append(row + [given.get(name) for name in others])
    header = [*_SURVEY_FIELDS, *(str(as_text(_column_of(name))) for name in (*questions, *others))]
    return {
        "games.csv": games_csv(games, study.simulated),
        "participants.csv": _authors_csv(header, rows, study.simulated),
    }


def games_csv(games: pd.DataFrame, simulated: bool) -> bytes:
    """``games.csv``, from rows of the games table that have the whole `GAME_KEY`."""
    rows = [
        [
            *(game[name] for name in GAME_KEY),
            None if pd.isna(game["time"]) else game["time"].timestamp(),
            "yes" if game["is_first"] else "no",
        ]
        for game in games.to_dict("records")
    ]
    first, *others = _GAME_FIELDS
    return _authors_csv([first, *(f" {name}" for name in others)], rows, simulated)


def _column_of(question: str) -> str:
    """A question's column in ``participants.csv``."""
    return _PREFIX + question if re.sub(f"^({_PREFIX})+", "", question) in _RESERVED else question


def _question_of(column: str) -> str:
    unprefixed = column.removeprefix(_PREFIX)
    return from_text(unprefixed if _column_of(unprefixed) == column else column)


def _read_games(file: str, lines: list[str]) -> tuple[dict[int, GameRow], list[Problem]]:
    """The rows of a ``games.csv`` by line, and an error for each that cannot be read."""

    def game(name: str, row: spreadsheet.Cells) -> GameRow:
        time = spreadsheet.amount(row["time"], "time") if row["time"] else None
        if time is not None and int(time) in _SHEET_DAYS:
            time = float(round((time - _SHEET_EPOCH) * _DAY))
        if time is not None and time > _LAST_SECOND:
            raise ValueError(f"the time {quote(row['time'])} is not in Unix seconds")
        if row["first"].lower() not in ("yes", "no"):
            raise ValueError(f"first is {quote(row['first'])}, not yes or no")
        return GameRow(
            _key(name, row), time, row["first"].lower() == "yes", bool(row.get("simulated"))
        )

    return _read(file, lines, _GAME_FIELDS, game)


def _read_surveys(file: str, lines: list[str]) -> tuple[dict[int, _SurveyRow], list[Problem]]:
    """The rows of a ``participants.csv`` by line, and an error for each that cannot be read."""

    def survey(name: str, row: spreadsheet.Cells) -> _SurveyRow:
        given = {column: text for column, text in row.items() if text and column}
        key = _key(name, row) if given.keys() & {"ai", "deck", "score"} else None
        answers = {
            _question_of(c): from_text(text) for c, text in given.items() if c not in _RESERVED
        }
        return _SurveyRow(name, key, answers)

    return _read(file, lines, _SURVEY_FIELDS, survey)


def _read(
    file: str, lines: list[str], fields: Sequence[str], make: Callable[[str, spreadsheet.Cells], T]
) -> tuple[dict[int, T], list[Problem]]:
    rows = dict(spreadsheet.named_rows(file, lines, fields))
    usual_length = statistics.mode([len(row["id"]) for row in rows.values()] or [0])
    made, problems = {}, []
    for line, row in rows.items():
        try:
            made[line] = make(spreadsheet.check_id(from_text(row["id"]), usual_length), row)
        except ValueError as error:
            problems.append(Problem(file, line, ERROR, str(error)))
    return made, problems


def _key(name: str, row: spreadsheet.Cells) -> GameKey:
    deck, score = (spreadsheet.whole_number(row[column], column) for column in ("deck", "score"))
    if score > MAX_SCORE:
        raise ValueError(f"the score {score} is above {MAX_SCORE}")
    if not row["ai"]:
        raise ValueError("the AI is empty")
    return GameKey(name, from_text(row["ai"]).lower(), deck, score)


def _word(question: Question | None, text: str) -> str:
    """The log's word for an answer that the file gives as its code."""
    if question is None or not question.coded:
        return text
    words = {str(code): word for code, word in enumerate(question.labels, 1)}
    return words.get(answer_key(text), text)


def _authors_csv(header: list[str], rows: list[list[Any]], simulated: bool) -> bytes:
    """A file in the authors' layout: CRLF, a space after each comma, None as a blank."""
    if simulated:
        header, rows = [*header, "simulated"], [[*row, "yes"] for row in rows]
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(header)
    for first, *others in (map(as_text, row) for row in rows):
        writer.writerow([first, *(" " if value is None else f" {value}" for value in others)])
    return out.getvalue().encode()
