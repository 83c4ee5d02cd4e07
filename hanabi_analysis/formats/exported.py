"""Our own ``csv`` and ``parquet`` exports. Any fault in one stops the load."""

import io
import json
import math
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from hanabi_analysis.errors import FileError, IllegalMoveError
from hanabi_analysis.formats import spreadsheet
from hanabi_analysis.formats.old_exports import with_unlisted_questions
from hanabi_analysis.formats.reader import Reader, stems
from hanabi_analysis.formats.source import DEALS, File, Source
from hanabi_analysis.formats.spreadsheet import from_text, to_csv, to_parquet
from hanabi_analysis.game.cards import CARDS, FULL_DECK, fingerprint
from hanabi_analysis.game.record import Outcome, Record, Seat
from hanabi_analysis.game.rules import NO_PLAYS_LEFT, STRIKEOUT, STRIKEOUT_RULES, Move, Rules
from hanabi_analysis.output import Manifest
from hanabi_analysis.study import tables
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import (
    LOG_NAME,
    Contents,
    Exclusion,
    Refusals,
    StudyGame,
    are_seconds,
)
from hanabi_analysis.study.exclusions import PRACTICE
from hanabi_analysis.study.schema import TIME, Column, completed, declared
from hanabi_analysis.text import ERROR, Problem, answer_key, own_json, quote

_CARDS = {f"{card.color[0]}{card.rank}": card for card in CARDS}
_Rows = dict[int, dict[str, Any]]  # by line
_MOVE = ("action", "slot", "target", "hint_color", "hint_rank")
# The columns that the study is rebuilt from. Every version has written these; others may be absent.
_NEEDED = {
    "games": (
        *("game", "participant", "deck", "game_number", "time", "score"),
        *("inherited_turns", "follows", "seats_mixed"),
    ),
    "seats": ("game", "seat", "name", "actor"),
    "moves": ("game", "turn", "seat", *_MOVE),
    "surveys": ("game", "participant"),
    "participants": ("participant",),
    "answers": ("game", "question", "answer"),
    "problems": ("file", "line", "severity", "message"),
}
_OPTIONAL = {"moves": ("seconds",)}  # read where an export has them
_UNSETTLED = "settle this in the study that this export came from, and export it again: {}"
_NO_ORDER = "The order of the games of"  # as version 3 says it
_IDS = ("game", "participant", "follows")
# Tables whose other columns must agree with the rebuilt study.
_COMPARED = ("games", "surveys", "participants")
# Earlier versions did not count a study's own questions, number seedless decks, or join AIs.
_DERIVED_SINCE = {"answered": 2, "deck": 3, "ai": 3, "block": 3}


class _MoveRow(NamedTuple):
    """A row of the table of moves."""

    turn: int
    line: int
    seat: int
    move: Move
    seconds: float | None


@dataclass
class _Deal:
    """What a replay needs of a game, beyond the tables."""

    deck: str
    rules: list[str]
    original: str | None
    guessed: tuple[int, ...]
    strikeout: str | None = None

    def __post_init__(self) -> None:
        self.cards = tuple(_CARDS[code] for code in self.deck.split() if code in _CARDS)
        if self.deck and Counter(self.cards) != Counter(FULL_DECK):
            raise ValueError("the deck is not Hanabi's")
        if unknown := set(self.rules) - vars(Rules()).keys():
            raise ValueError(f"{quote(min(unknown))} is no rule")
        if self.strikeout not in (None, *STRIKEOUT_RULES):
            raise ValueError('strikeout must be "keep" or "zero"')


@dataclass
class _FirstDeals:
    """``deals.json`` in version 1. It lists every ID, where no spreadsheet changes them."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}
    games: dict[str, _Deal]
    ids: list[str]


@dataclass
class _About:
    """The fields of `Contents` that no table holds whole. Version 2 has the first three."""

    described: bool
    title: str | None
    stated_design: str | None
    factors: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    moderators: tuple[str, ...] = ()
    primary: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    exclusions: tuple[Exclusion, ...] = ()
    block_numbers: dict[str, dict[str, int]] = field(default_factory=dict)
    without_games: tuple[str, ...] = ()  # so that a public export of this one can hide their names
    unplaced_answers: tuple[str, ...] = ()
    unordered: tuple[str, ...] = ()


@dataclass
class _Deals(_FirstDeals):
    """``deals.json``, with the refusals of consent that the answers do not show."""

    refused: list[str]
    unplaced: tuple[str, ...]
    codebook: Codebook
    study: _About

    def __post_init__(self) -> None:
        items = [scale.items for scale in self.codebook.scales.values()]
        if not all(items) or set().union(*items) - self.codebook.questions.keys():
            raise ValueError("a scale's item is no question")
        if set(self.refused) - set(self.ids):
            raise ValueError("it lacks an ID")


class ExportReader(Reader):
    """Rebuilds games from their moves and surveys from their answers, and checks the rest."""

    def __init__(self, source: Source, codebook: Codebook, manifest: Manifest) -> None:
        super().__init__(codebook, strict=True)
        self._source, self._format = source, manifest.format
        self._columns: dict[str, set[str]] = {}
        self.simulated, self._version = manifest.simulated, manifest.format_version
        self._read_deals()
        games = self._table("games")
        self._check_for_cuts("games", self._deals.keys() - {row["game"] for row in games.values()})
        seats, moves = defaultdict(list), defaultdict(list)
        for row in sorted(self._table("seats").values(), key=lambda row: row["seat"]):
            seats[row["game"]].append(Seat(row["name"] or "", row["actor"]))
        if any(deal.deck for deal in self._deals.values()):
            for line, row in self._table("moves").items():
                move = Move(*(row[key] for key in _MOVE))
                moves[row["game"]].append(
                    _MoveRow(row["turn"], line, row["seat"], move, row.get("seconds"))
                )
        for line, row in games.items():
            self._add(line, row, tuple(seats[row["game"]]), sorted(moves[row["game"]]))
        surveys = self._table("surveys")
        self.surveys = {row["game"]: {} for row in surveys.values()}
        answers = self._table("answers").values()
        self._check_for_cuts("surveys", {row["game"] for row in answers} - self.surveys.keys())
        for row in answers:
            if row["question"] and row["answer"]:
                self.surveys[row["game"]][row["question"]] = row["answer"]
        self.problems = [Problem(**row) for row in self._table("problems").values()]
        cautions = self.details.get("unplaced_answers", ())
        if self._version == 3 and any(text.startswith(_NO_ORDER) for text in cautions):
            self.details["unordered"] = tuple(self.findings().study.blocks)  # it does not say whose
        self.links = {
            row["game"]: row["participant"]
            for row in surveys.values()
            if row["participant"] and row["game"] not in self.games
        }
        if self._version == 1:
            self._doubt_lost_surveys()
        self.codebook = with_unlisted_questions(self.findings().study)
        rebuilt = self.findings().study
        stored = {"games": games, "surveys": surveys, "participants": self._table("participants")}
        for name in _COMPARED:
            self._compare(name, stored[name], tables.table(rebuilt, name))

    def _read_deals(self) -> None:
        shape: Any = _Deals if self._version > 1 else _Deals | _FirstDeals
        deals = own_json(shape, self._file(DEALS).text(), DEALS)
        self._deals: dict[str, _Deal] = deals.games
        self._ids: dict[str, str] = {name.lower(): name for name in deals.ids}
        if isinstance(deals, _Deals):
            self.refusals = Refusals(frozenset(deals.refused), deals.unplaced)
            self.codebook, self.details = deals.codebook, vars(deals.study)
        if self._version == 3:  # there, the last field of an exclusion was its person's consent
            rows = self.details.get("exclusions", ())
            rows = [row._replace(is_general=row.reason == PRACTICE) for row in rows]
            self.details["exclusions"] = tuple(rows)
        self._declared = declared(completed(self.codebook))

    def _doubt_lost_surveys(self) -> None:
        """Version 1 shows a survey that could not be read, or a copy of one, only as a problem."""
        for problem in self.problems:
            match = LOG_NAME.fullmatch(problem.file.lower())
            if problem.severity == ERROR and match and match[1] == "survey":
                about = [*stems(match[2], self._ids), match[2]][0]
                self.may_refuse(about, problem.file, None, "was not read, and may hold a refusal")

    def _check_for_cuts(self, table: str, gone: set[str]) -> None:
        if gone:
            cause = f"lacks {quote(min(gone))}, which the other files have; filter after loading"
            raise FileError(f"{table}.{self._format}", None, f"{cause}, not in the files")

    def _file(self, name: str) -> File:
        if (file := self._source.one(name)) is None:
            raise FileError(self._source.path, None, f"is an export of ours, but lacks its {name}")
        return file

    def _error(self, table: str, line: int, cause: str) -> FileError:
        return FileError(f"{table}.{self._format}", line, cause)

    def _table(self, name: str) -> _Rows:
        file = self._file(f"{name}.{self._format}")
        needed, optional = _NEEDED[name], _OPTIONAL.get(name, ())
        if self._format == "csv":
            cells = dict(spreadsheet.named_rows(file.name, file.lines(), needed, _header))
        else:
            try:
                frame = pd.read_parquet(io.BytesIO(file.read()), page_checksum_verification=True)
                others = [
                    c
                    for c in frame.columns.drop(list(needed))
                    if name in _COMPARED or c in optional
                ]
                frame = frame[[*needed, *others]].astype("str").rename(columns=_header)
            except (ValueError, LookupError, TypeError, OSError, NotImplementedError):
                raise FileError(file.name, None, "is not the Parquet file that we wrote") from None
            cells = dict(enumerate(frame.fillna("").to_dict("records"), 1))  # type: ignore[arg-type]
        self._columns[name] = set(next(iter(cells.values()), ()))
        rows: _Rows = {line: {} for line in cells}
        for column in self._declared[name].columns:
            header = _header(column.name)
            # Free text is not compared: spreadsheets change it in too many ways.
            compared = name in _COMPARED and (column.dtype != "str" or column.name in _IDS)
            is_wanted = compared or column.name in optional
            if column.name not in needed and not (is_wanted and header in self._columns[name]):
                continue
            values: dict[str, Any] = {}
            for line, row in cells.items():
                if (text := row[header]) not in values:
                    try:
                        values[text] = self._parse(text, column)
                    except ValueError as error:
                        raise self._error(name, line, str(error)) from None
                rows[line][column.name] = values[text]
        return rows

    def _parse(self, text: str, column: Column) -> Any:
        name, dtype = column.name, str(column.dtype)
        free_text = dtype == "str" and name not in _IDS
        levels = getattr(column.dtype, "categories", ())
        is_word = free_text or "na" in self._ids or "NA" in levels
        if not text or (text == "NA" and not is_word):  # R's word for a missing value
            if dtype in ("int64", "bool") or name in ("game", "file", "severity", "message"):
                raise ValueError(f"{name} is empty")
            return None
        if dtype.lower() == "int64" or name == "deck":
            return spreadsheet.whole_number(text, name)
        if dtype == TIME:
            time = pd.to_datetime(text, format="ISO8601", errors="coerce")
            if pd.isna(time) or time.tzinfo is None:
                raise ValueError(f"the time {quote(text)} is not in ISO 8601, with its zone")
            return time.timestamp()
        text = from_text(text) if self._format == "csv" else text
        if dtype.lower() == "float64":
            try:
                return float(text.replace(",", "."))
            except ValueError:
                raise ValueError(f"{name} is {quote(text)}, which is no number") from None
        if dtype in ("bool", "boolean") or len(levels):
            words = {str(v).lower(): v for v in (levels if len(levels) else (True, False))}
            word = text.lower() if text.lower() in words else answer_key(text)
            if word not in words:
                raise ValueError(f"{name} is {quote(text)}, not one of {', '.join(words)}")
            return words[word]
        if name not in _IDS:
            return text
        if text.lower() not in self._ids:
            raise ValueError(
                f"the ID {quote(text)} is not one of this export's; was it turned into a number?"
            )
        return self._ids[text.lower()]

    def _add(
        self, line: int, row: dict[str, Any], seats: tuple[Seat, ...], moves: list[_MoveRow]
    ) -> None:
        name, deal = row["game"], self._deals.get(row["game"])
        if name in self.games or deal is None:
            raise self._error("games", line, f"{quote(name)} is there twice, or is no game")
        if not 2 <= len(seats) <= 5:
            raise self._error("games", line, f"seats has {len(seats)} players for this game")
        if stray := [each.line for each in moves if each.seat >= len(seats)]:
            raise self._error("moves", stray[0], "the game has no such seat")
        movers, made = bytes(each.seat for each in moves), tuple(each.move for each in moves)
        seconds = tuple(each.seconds for each in moves)
        if set(seconds) == {None}:
            seconds = ()
        if not are_seconds(seconds, len(moves)):
            raise self._error("moves", moves[0].line, "the seconds of this game are no durations")
        rules = Rules(**dict.fromkeys(deal.rules, True))
        seed = None if row["deck"] == fingerprint(deal.cards) else row["deck"]
        record = Record(
            name, seats, rules, deal.cards, seed, made, movers,
            row["inherited_turns"], deal.original, deal.guessed,
        )  # fmt: skip
        outcome, trace = Outcome(row["score"] or 0, None, None), None
        if deal.deck:
            state = record.deal()
            try:
                trace = record.trace(state)
            except IllegalMoveError as error:
                raise self._error("moves", moves[len(state.history)].line, str(error)) from None
            if row.get("ending") == NO_PLAYS_LEFT:
                state.end_if_no_plays_left()
            elif row.get("ending") == STRIKEOUT:
                state.end_if_card_lost()
            outcome = Outcome.of(state)
        self.games[name] = StudyGame(
            record,
            outcome,
            participant=row["participant"],
            follows=row["follows"],
            number=row["game_number"],
            time=row["time"],
            seats_mixed=row["seats_mixed"],
            trace=trace,
            seconds=seconds,
            strikeout=deal.strikeout,
        )

    def _compare(self, table: str, stored: _Rows, rebuilt: pd.DataFrame) -> None:
        """An edit to a derived column would otherwise be lost without a word."""
        key = str(rebuilt.columns[0])
        expected = {row[key]: row for row in rebuilt.to_dict("records")}
        file = f"{table}.{self._format}"
        self._check_for_cuts(table, expected.keys() - {row[key] for row in stored.values()})
        if added := sorted(
            self._columns[table] - {*map(_header, rebuilt.columns), "simulated", ""}
        ):
            self.warn(
                file, 1, f"the added column {quote(added[0])} is not read; merge it after loading"
            )
        for line, row in stored.items():
            for name, value in row.items():
                ours = expected.get(row[key], {}).get(name)
                exempt = name == "time" or self._version < _DERIVED_SINCE.get(name, 1)
                if not exempt and not _same(value, None if pd.isna(ours) else ours):
                    cause = (
                        f"{name} is {value!r}, but the games' moves and the answers give {ours!r}"
                    )
                    raise self._error(table, line, cause)


def write(study: Contents, format: str) -> dict[str, bytes]:
    """The files of a ``csv`` or ``parquet`` export."""
    ids = {name for g in study.games for name in (g.id, g.participant, g.follows) if name}
    ids |= {*study.surveys, *study.owners.values(), *study.blocks}
    deals = _Deals(
        games={game.id: _deal(game) for game in study.games},
        ids=sorted(ids),
        refused=sorted(study.refusals.ids & ids),
        unplaced=(*study.refusals.unplaced, *map(_UNSETTLED.format, study.refusals.unread)),
        codebook=study.codebook,
        study=_About(*(getattr(study, each.name) for each in fields(_About))),
    )
    encode = to_csv if format == "csv" else to_parquet
    files = {f"{n}.{format}": encode(tables.table(study, n)) for n in tables.table_names(study)}
    if format == "csv":
        files["codebook.csv"] = to_csv(tables.labeled(study.asked.table(), study))
    return {DEALS: json.dumps(asdict(deals)).encode() + b"\n"} | files


def _deal(game: StudyGame) -> _Deal:
    record = game.record
    deck = " ".join(f"{card.color[0]}{card.rank}" for card in record.deck)
    rules = [name for name, applies in vars(record.rules).items() if applies]
    return _Deal(deck, rules, record.original, record.guessed, game.strikeout)


def _header(column: str) -> str:
    """A column's name in lower case, less the apostrophe that keeps it text."""
    return column.strip().lower().lstrip("'")


def _same(stored: object, ours: object) -> bool:
    if isinstance(stored, float) and isinstance(ours, float):
        return math.isclose(stored, ours, rel_tol=1e-8)  # spreadsheets save ten digits
    return stored == ours
