"""hanab.live's games without a variant: its JSON, version 3.0.0, and AH2AC2's files of them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any, NamedTuple

import pandas as pd

from hanabi_analysis.errors import FileError, IllegalMoveError, InsufficientDataError, warn
from hanabi_analysis.files import file_id
from hanabi_analysis.formats import ah2ac2
from hanabi_analysis.formats.play_notes import PlayNotes, differing, read_notes
from hanabi_analysis.formats.reader import Origin, Reader, stems
from hanabi_analysis.formats.source import JSON, TENSORS, File, Source
from hanabi_analysis.formats.spreadsheet import to_csv
from hanabi_analysis.game.cards import CARDS, FULL_DECK, RANKS, Card, surplus
from hanabi_analysis.game.record import Outcome, Record, Seat
from hanabi_analysis.game.rules import (
    DISCARDS,
    HAND_SIZE,
    HINTS,
    PLAY,
    PLAYS,
    STRIKEOUT,
    UNFINISHED,
    Move,
    Rules,
    State,
)
from hanabi_analysis.progress import progress_bar
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import Contents, StudyGame
from hanabi_analysis.text import ERROR, Problem, normalized, printable, quote

_MAX_DEPTH = 32  # a game nests three deep
_NOT_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^\[\]{}"]+')
_NO_GAP = re.compile(r"[^\s,]")
_OPEN_LIST, _CLOSE_LIST = re.compile(r"\s*\["), re.compile(r"\]\s*")
_WHOLE_LINE = re.compile(r"\s*\{[^\n]*\}[ \t]*\n\s*(\{|$)")
_SUITS = ("red", "yellow", "green", "blue", "white")  # the site's purple is our white
_PLAY_TYPE, _DISCARD_TYPE, _SUIT_TYPE, _RANK_TYPE, _END_TYPE, _VOTE_TYPE = range(6)
_SIMULATED = "simulated"  # our own key; the site passes over those that it does not know
_GAME_KEY = re.compile(r'"(deck|actions)"\s*:', re.I)
_CARDS = {(_SUITS.index(card.color), card.rank): card for card in CARDS}
_NO_VARIANT = {"variant": "no variant", "variantname": "no variant", "variantid": "0"}
_RULES = {"emptyClues": "empty_hints", "deckPlays": "deck_plays"}
_HANDLED = {
    *("startingplayer", *map(str.lower, _RULES)),
    *("timed", "timebase", "timeperturn", "speedrun", "cardcycle"),
    *("numplayers", "maxplayers", "tablename"),
}


class _Value(NamedTuple):
    """A value, with its text and the line on which that starts."""

    data: Any
    text: str
    line: int

    def line_of(self, key: str, occurrence: int = 0) -> int:
        """The line of the given occurrence of ``key``, or else the value's first."""
        starts = [match.start() for match in re.finditer(f'"{re.escape(key)}"', self.text, re.I)]
        return self.line + (
            self.text.count("\n", 0, starts[occurrence]) if occurrence < len(starts) else 0
        )


class _FaultError(Exception):
    """What is wrong, and the occurrence of which key to point at."""

    def __init__(self, cause: str, key: str, occurrence: int = 0) -> None:
        super().__init__(cause)
        self.place = key, occurrence


class _Located(NamedTuple):
    """A game, and where it is."""

    record: Record  # with the ID that it states, or an empty one
    outcome: Outcome
    notes: PlayNotes
    file: File
    line: int | None
    position: int  # among the file's games, from 1

    @property
    def stem(self) -> str:
        return self.file.base.rpartition(".")[0]


class LiveReader(Reader):
    """Reads JSON files of one game or several, JSON Lines, and safetensors."""

    def __init__(self, source: Source, codebook: Codebook, strict: bool) -> None:
        super().__init__(codebook, strict)
        self._located: list[_Located] = []
        self._counts: Counter[str] = Counter()  # of the games in each file, broken ones included
        self._agents: dict[str, tuple[dict[str, str], str]] = {}  # settings, and their first file
        files = source.take(lambda file: file.kind in (JSON, TENSORS))
        with progress_bar("Loading", None, "game", delay=3) as self._bar:
            for file in files:
                with self.leaving_out("file"):
                    (self._read if file.kind == JSON else self._read_tensors)(file)
        games = self._without_copies()
        for name, game in zip(self._names(games), games, strict=True):
            self.games[name] = StudyGame(
                replace(game.record, id=name),
                game.outcome,
                time=game.notes.time,
                seconds=game.notes.seconds,
                strikeout=game.notes.strikeout,
            )
            self.origins[name] = Origin(self._place(game), game.record.id, game.notes.factors)
            if game.outcome.ending == UNFINISHED:
                cause = f"the game {quote(name)} is unfinished, so it has no score"
                self.warn(game.file.name, game.line, cause)

    def holds_several(self, file: File) -> bool:
        """Whether a file has several games, of which one can be left out by its line."""
        return self._counts[file.path] > 1

    def _read(self, file: File) -> None:
        whole = file.text()
        if whole.strip() and not _GAME_KEY.search(whole) and not _is_cut_off(whole):
            self.no_games.append(file)
            self.warn(file.name, None, "holds no hanab.live game")
            return
        for text, line in _passages(whole):
            if line in file.ignored_lines:
                continue
            with self.leaving_out("file" if text is whole else "game"):
                for value in _json_values(file.name, text, line):
                    self._add(file, value)

    def _read_tensors(self, file: File) -> None:
        arrays = ah2ac2.arrays(file.name, file.read())
        self._counts[file.path] = len(arrays["game_ids"])
        for index in range(self._counts[file.path]):
            self._bar.update()
            with self.leaving_out("game"):
                game = ah2ac2.read(file.name, arrays, index)
                self._located.append(_Located(*game, PlayNotes(), file, None, index + 1))

    def _add(self, file: File, value: _Value) -> None:
        self._counts[file.path] += 1
        self._bar.update()
        try:
            record, outcome, notes = _game(value, file.name)
            if value.line not in file.ignored_lines:
                self._check_settings(notes, file.name, value.line)
        except FileError as error:
            if error.line not in file.ignored_lines:
                self.report(Problem(error.file, error.line, ERROR, error.cause), what="game")
            return
        self._located.append(
            _Located(record, outcome, notes, file, value.line, self._counts[file.path])
        )
        self.note_source(file.name, value.line, value.data.get(_SIMULATED) is True)

    def _check_settings(self, notes: PlayNotes, file: str, line: int) -> None:
        """Refuse a second agent of one name, as two computers' games can bring."""
        for name, settings in notes.settings.items():
            first_settings, first_file = self._agents.setdefault(normalized(name), (settings, file))
            if names := differing(settings, first_settings):
                cause = (
                    f"{quote(name)} has other settings ({names}) than in {first_file}. If it is "
                    'another agent, rename it throughout this file; if not, delete "settings" here'
                )
                raise FileError(file, line, cause)

    def _without_copies(self) -> list[_Located]:
        """Of a game and its copies, the one with most moves, and then the shortest file name."""

        def preference(index: int) -> tuple[int, int]:
            return -len(self._located[index].record.moves), len(self._located[index].stem)

        kept, alike = set(), defaultdict[object, dict[str, _Located]](dict)
        for index in sorted(range(len(self._located)), key=preference):
            game = self._located[index]
            earlier = alike[_identity(game.record)]
            if first := self._original(game, earlier):
                place = f"{first.file.name}:{first.line or first.position}"
                self.warn(game.file.name, game.line, f"is a copy of the game at {place}")
            else:
                earlier[game.stem] = game
                kept.add(index)
        return [self._located[index] for index in sorted(kept)]

    def _original(self, game: _Located, earlier: dict[str, _Located]) -> _Located | None:
        """Among the games of its `_identity`, by their files' names, one that it is a copy of."""
        if game.record.id:
            return next((g for g in earlier.values() if is_start_of(game.record, g.record)), None)
        # Agents can play one game twice, so without an ID there must be a sign of copying.
        first = next(iter(earlier.values()), None)
        if first and self.holds_several(game.file) != self.holds_several(first.file):
            return first
        named = (earlier.get(name) for name in (game.stem, *stems(game.stem, earlier)))
        return next((each for each in named if each and each.file is not game.file), None)

    def _place(self, game: _Located) -> str:
        """The name of a game's file, with its position there if there are several."""
        is_alone = self._counts[game.file.path] == 1
        return game.stem if is_alone else f"{game.stem}-{game.position}"

    def _names(self, games: list[_Located]) -> list[str]:
        """Each game's ID: the stated one, else its file's name, with more wherever two collide."""
        names = [game.record.id or self._place(game) for game in games]
        for longer in (_after_place, _with_position, _with_path):
            counts = Counter(names)
            pairs = zip(games, names, strict=True)
            names = [longer(g, name) if counts[name] > 1 else name for g, name in pairs]
        return names


def read_game(file: str, text: str) -> tuple[Record, Outcome, PlayNotes]:
    """The game in a file that holds just one. Raises a `FileError` at any fault."""
    first, *others = _json_values(file, text)
    if others or _OPEN_LIST.match(text):
        raise FileError(file, None, "holds a list of games")
    return _game(first, file)


def is_start_of(record: Record, other: Record) -> bool:
    """Whether a game has the other's players and deck, and its moves or the first of them."""
    own, others = (
        [(move.action, move.slot, move.target, move.rank) for move in each.moves]
        for each in (record, other)
    )
    return _start(record) == _start(other) and own == others[: len(own)]


def write(record: Record, simulated: bool, /, **more: object) -> bytes:
    """The game for the site, with ``more`` keys. An `IllegalMoveError` if it forbids a move."""
    if record.guessed:
        raise IllegalMoveError("the order of an opening hand is unknown")
    options = {key: getattr(record.rules, ours) for key, ours in _RULES.items()}
    rules = Rules(**{_RULES[key]: applies for key, applies in options.items()})
    state = State(record.deck, len(record.seats), rules)
    options["startingPlayer"] = first = record.movers[0] if record.movers else 0
    actions = []
    try:
        for turn, seat, move in record.turns(state):
            if seat != (first + turn - 1) % state.players:
                raise IllegalMoveError("a player moves out of turn")
            if move.target == seat:
                raise IllegalMoveError("players cannot hint themselves")
            if move.slot is not None:
                kind = _PLAY_TYPE if move.action == PLAY else _DISCARD_TYPE
                actions.append({"type": kind, "target": state.in_reach()[move.slot]})
            elif move.target is not None:
                kind = _SUIT_TYPE if move.color else _RANK_TYPE
                value = _SUITS.index(move.color) if move.color else move.rank or 0
                actions.append({"type": kind, "target": move.target, "value": value})
    except IllegalMoveError as error:
        raise IllegalMoveError(f"turn {len(state.history) + 1}: {error}") from None
    names = [seat.name for seat in record.seats]
    game: dict[str, object] = {  # with no "seed": the site would let that override the deck
        "players": [
            f"{name} {i + 1}" if names.count(name) > 1 else name for i, name in enumerate(names)
        ],
        "deck": [
            {"suitIndex": _SUITS.index(card.color), "rank": card.rank} for card in record.deck
        ],
        "actions": actions,
        "options": {"variant": "No Variant", **{key: v for key, v in options.items() if v}},
    }
    if simulated:
        game[_SIMULATED] = True
    return json.dumps(more | game).encode() + b"\n"


def write_study(study: Contents) -> dict[str, bytes]:
    """A file for each game that the site can hold, and a list of the others."""
    files, refused = {}, {}
    for game in study.replayable():
        notes = PlayNotes(seconds=game.seconds, strikeout=game.strikeout)
        if game.time and game.seconds:  # the time of a server's log is not when its game began
            notes.began = datetime.fromtimestamp(game.time, UTC)
        try:
            content = write(game.record, study.simulated, **notes.as_keys())
            files[f"{file_id(game.id)}.json"] = content
        except IllegalMoveError as error:
            refused[game.id] = str(error)
    if not files:
        cause = next(iter(refused.values()))
        raise InsufficientDataError(f"hanab.live can hold none of these games; the first: {cause}")
    if refused:
        files["left_out.csv"] = to_csv(pd.DataFrame(refused.items(), columns=["game", "reason"]))
        named = "; ".join(f"{game} ({cause})" for game, cause in list(refused.items())[:3])
        warn(
            f"hanab.live cannot hold {len(refused):,} of the {len(study.games):,} games, so the "
            f"rest is no fair sample of the study. left_out.csv names them all, from: {named}"
        )
    return files


def _is_cut_off(text: str) -> bool:
    """Whether this is broken JSON, and so may be what is left of a game."""
    try:
        list(_json_values("", text))
    except FileError:
        return True
    return False


def _passages(text: str) -> Iterator[tuple[str, int]]:
    """The parts of a file that can fail by themselves, each with its first line.

    Those are its lines if it is in JSON Lines, and otherwise all of it.
    """
    if not _WHOLE_LINE.match(text):
        yield text, 1
        return
    line, counted = 1, 0
    for match in re.finditer(r"\S[^\n]*", text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        yield match[0], line


def _json_values(file: str, text: str, line: int = 1) -> Iterator[_Value]:
    """One value, several in a row, or the items of one list. ``text`` starts at ``line``."""
    decoder, first = json.JSONDecoder(), line
    opening = _OPEN_LIST.match(text)
    start = _after_gap(text, opening.end() if opening else 0)
    if start == len(text) or (opening and _CLOSE_LIST.fullmatch(text, start)):
        raise FileError(file, line, "is empty")
    line += text.count("\n", 0, start)
    while not (_CLOSE_LIST.fullmatch(text, start) if opening else start == len(text)):
        try:
            data, end = decoder.raw_decode(text, start)
            brackets = _NOT_BRACKETS.sub("", text[start:end])
            depth = max(accumulate(1 if each in "[{" else -1 for each in brackets), default=0)
        except json.JSONDecodeError as error:
            raise FileError(file, first + error.lineno - 1, f"is not JSON: {error.msg}") from None
        except ValueError:
            raise FileError(file, line, "holds a number with too many digits") from None
        except RecursionError:
            depth = _MAX_DEPTH + 1
        if depth > _MAX_DEPTH:
            raise FileError(file, line, f"is nested more than {_MAX_DEPTH} deep")
        yield _Value(data, text[start:end], line)
        following = _after_gap(text, end)
        line, start = line + text.count("\n", start, following), following


def _after_gap(text: str, start: int) -> int:
    match = _NO_GAP.search(text, start)
    return match.start() if match else len(text)


def _game(value: _Value, file: str) -> tuple[Record, Outcome, PlayNotes]:
    """Replay a game, whose ID is empty if it states none. Raises a `FileError` at any fault."""
    try:
        game = _fields(value.data, "players")
        options = _options(game)
        players = _list(game, "players")
        if len(players) not in HAND_SIZE or not all(isinstance(name, str) for name in players):
            raise _FaultError("players must be 2 to 5 names", "players")
        rules = Rules(**{ours: bool(options.get(key.lower())) for key, ours in _RULES.items()})
        state = State(_deck(game), len(players), rules)
        state.seat = _integer(
            {"startingplayer": 0} | options, "startingplayer", range(len(players))
        )
        _replay(_list(game, "actions"), state)
        if options.get("speedrun"):
            state.end_if_card_lost()
        state.end_if_no_plays_left()
        _check_score(game, state)
    except _FaultError as fault:
        raise FileError(file, value.line_of(*fault.place), str(fault)) from None
    seats = tuple(Seat(printable(player), None) for player in players)
    notes = read_notes(game, len(state.history), file, value.line)
    return Record.of(_id(game.get("id")), seats, state), Outcome.of(state), notes


def _id(stated: object) -> str:
    if isinstance(stated, float) and stated.is_integer():  # pandas writes 2906 as 2906.0
        return str(int(stated))
    return printable(str(stated)).strip().lower() if type(stated) in (int, str) else ""


def _check_score(game: dict[str, Any], state: State) -> None:
    """The site scores 0 for a game that struck out or was given up."""
    lost = state.ending in (STRIKEOUT, UNFINISHED)
    stated = game.get("score", state.points)
    if stated not in (state.points, str(state.points)) and not (lost and stated == 0):
        cause = f"it says {quote(json.dumps(stated))} points, but the replay gives {state.points}"
        raise _FaultError(cause, "score")


def _fields(data: Any, key: str, occurrence: int = 0) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise _FaultError(f"expected an object, found {quote(json.dumps(data))}", key, occurrence)
    return {name.lower(): item for name, item in data.items() if item is not None}


def _list(game: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(items := game.get(key), list):
        raise _FaultError(f"has no list of {key}, so it is no hanab.live game", key)
    return items


def _integer(fields: dict[str, Any], key: str, allowed: range, *place: Any) -> int:
    number: Any = fields.get(key)
    if type(number) not in (int, float) or number not in allowed:  # pandas writes 2 as 2.0
        cause = f"{key} must be {allowed[0]} to {allowed[-1]}, not {quote(json.dumps(number))}"
        raise _FaultError(cause, *(place or (key,)))
    return int(number)


def _options(game: dict[str, Any]) -> dict[str, Any]:
    options = _fields(game.get("options", {}), "options")
    beside = {name: game[name] for name in game.keys() & _NO_VARIANT.keys()}
    for name, setting in (*game.get("options", {}).items(), *beside.items()):
        if name.lower() in _NO_VARIANT:
            if setting and str(setting).lower() != _NO_VARIANT[name.lower()]:
                raise _FaultError(f"the variant {quote(str(setting))} is not supported", name)
        elif setting and name.lower() not in _HANDLED:
            raise _FaultError(f"the option {quote(name)} changes the rules, or is unknown", name)
    return options


def _card(item: Any, place: int) -> Card:
    match item:
        case {"suitIndex": suit, "rank": rank} if type(suit) is type(rank) is int:
            if card := _CARDS.get((suit, rank)):  # as the site writes it, which is quick to read
                return card
    fields = _fields(item, "suitIndex", place)
    key = "suit" if "suit" in fields and "suitindex" not in fields else "suitindex"  # older files
    suit = _integer(fields, key, range(len(_SUITS)), key, place)
    return _CARDS[suit, _integer(fields, "rank", range(1, 6), key, place)]


def _deck(game: dict[str, Any]) -> list[Card]:
    deck = [_card(item, place) for place, item in enumerate(_list(game, "deck"))]
    if len(deck) != len(FULL_DECK):
        raise _FaultError(f"the deck has {len(deck)} cards, not {len(FULL_DECK)}", "deck")
    if extra := surplus(deck):
        raise _FaultError(f"the deck has too many copies of {extra[0]}", "deck")
    return deck


def _replay(actions: list[Any], state: State) -> None:
    for i, item in enumerate(actions):
        action = _fields(item, "type", i)
        try:
            kind = _integer(action, "type", range(_VOTE_TYPE + 1))
            if kind not in (_END_TYPE, _VOTE_TYPE):
                state.apply(_move(kind, action, state))
            elif i + 1 < len(actions):
                raise IllegalMoveError("it ends the game, but more actions follow")
        except (IllegalMoveError, _FaultError) as error:
            raise _FaultError(f"action {i + 1}, by seat {state.seat}: {error}", "type", i) from None


def _move(kind: int, action: dict[str, Any], state: State) -> Move:
    if state.ending != UNFINISHED:
        raise IllegalMoveError("the game is over")
    if kind in (_SUIT_TYPE, _RANK_TYPE):
        hints = HINTS[_integer(action, "target", range(state.players))]
        if kind == _SUIT_TYPE:
            return hints[_SUITS[_integer(action, "value", range(len(_SUITS)))]]
        return hints[_integer(action, "value", range(RANKS[0], RANKS[-1] + 1))]
    position = _integer(action, "target", range(len(FULL_DECK)))
    hand = state.in_reach() if kind == _PLAY_TYPE else state.hands[state.seat]
    if position in hand:
        return (PLAYS if kind == _PLAY_TYPE else DISCARDS)[hand.index(position)]
    raise IllegalMoveError(f"card {position} is not in that hand")


def _after_place(game: _Located, name: str) -> str:
    return "-".join([*game.file.path.lower().split("/")[:-1], game.stem, name])


def _with_position(game: _Located, name: str) -> str:
    return f"{name}-{game.position}"


def _with_path(game: _Located, name: str) -> str:
    return f"{name}-{game.file.path}"


def _identity(record: Record) -> object:
    """What a game shares with its copies. Those with an ID may be from an earlier moment."""
    return (record.id, _start(record)) if record.id else record


def _start(record: Record) -> object:
    """The players and the deck, whatever a format calls each suit."""
    players = tuple(normalized(seat.name) for seat in record.seats)
    return players, tuple(card.rank for card in record.deck)
