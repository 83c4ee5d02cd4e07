"""The server's game logs, ``game<ID>.log``. The format is described in docs/data.md."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from hanabi_analysis.errors import FileError, IllegalMoveError
from hanabi_analysis.game.cards import CARDS, COLORS, FULL_DECK, RANKS, Card, shuffled_deck, surplus
from hanabi_analysis.game.record import ACTORS, AI, HUMAN, Outcome, Record, Seat
from hanabi_analysis.game.rules import (
    HINT,
    NO_PLAYS_LEFT,
    PLAY,
    RULES,
    STRIKEOUT_RULES,
    UNFINISHED,
    Event,
    Move,
    Rules,
    State,
)
from hanabi_analysis.study.contents import Seconds, are_seconds
from hanabi_analysis.text import WARNING, Problem, own_json, printable, quote

_NOTE_KEYWORD = "hanabi-analysis"
_NOTE_VERSION = 1
_RULE_SETS = {
    **RULES,
    "standard with empty hints": Rules(empty_hints=True),
    "standard with deck plays": Rules(deck_plays=True),
    "standard with empty hints and deck plays": Rules(empty_hints=True, deck_plays=True),
}
_DEALT = 10
_BY_CODES = {f"{COLORS.index(card.color)},{card.rank}": card for card in CARDS}
_BY_NAME = {str(card): card for card in CARDS}
_CARD = rf"(?:{'|'.join(COLORS)}) [1-5]"
_ENUM = re.compile(r"<\s*[\w.]+\s*:\s*(\d+)\s*>")  # one fork writes colours as <Color.RED: 4>
_HAND = re.compile(rf" has ({_CARD}(?: ?, ?{_CARD})*)$", re.M)
_TAKEN = re.compile(rf" (?:plays|discards) ({_CARD})")
AI_SEAT, HUMAN_SEAT = 0, 1
_KEYWORD = re.compile(
    r"\s*((?:move|old\s+gid|original|treatment|hanabi-analysis)\s*:|score\s*:?(?=\s*\d+\s*$)|\[(?=\s*\())",
    re.I,
)
_CUT_OFF = re.compile(r"(\s*(\d|none)\b){0,5}\s*(n|no|non)?\s*", re.I)
_TREATMENT = re.compile(r"\(\s*u?['\"](.+)['\"]\s*,\s*(?:(\d{1,18})L?|None)\s*\)", re.I)
_MOVER = re.compile(r"\s*(.+?)\s+(?:hints|plays|discards)\s", re.I)
_Entry = tuple[int, str]  # a line's number, and its text after the keyword
_Turn = tuple[int, Move, bool]  # the seat, the move, and whether it bears the human's mark
_BREAKS_OFF = "the file breaks off in this move, which is left out"


class Note(NamedTuple):
    """Our one addition to the format: a line ``hanabi-analysis: {"version": 1, ...}``.

    It is written only where needed. The defaults are what a plain log implies.
    """

    simulated: bool = False
    seats: tuple[Seat, ...] | None = None
    rules: str = "server"
    inherited: int = 0
    time: float | None = None  # of a game that games.csv cannot hold
    seconds: Seconds = ()
    strikeout: str | None = None
    version: int = _NOTE_VERSION


class _Deck(NamedTuple):
    """A whole deck. The cards at the ``guessed`` positions are right as a set, but not in order."""

    cards: tuple[Card, ...]
    guessed: tuple[int, ...] = ()


class _ShortProseError(ValueError):
    """The prose agrees with the deck line, but says too little."""


@dataclass
class GameLog:
    """The lines of a log that are not prose, sorted by kind and not yet checked."""

    id: str
    file: str
    lines: list[str]
    headers: dict[str, list[_Entry]] = field(default_factory=dict)
    move_lines: list[int] = field(default_factory=list)
    move_texts: list[str] = field(default_factory=list)

    @property
    def follows(self) -> str | None:
        """The earlier game of the same person that the log names."""
        entries = self.headers.get("oldgid")
        if not entries:
            return None
        return entries[0][1].lower() or None

    def header(self, kind: str) -> _Entry | None:
        """The one line of this kind. Two mean that two games share the file."""
        entries = self.headers.get(kind, [])
        if len(entries) > 1:
            raise self.error(entries[1][0], f"repeats the kind of line {entries[0][0]}")
        return entries[0] if entries else None

    def starts_whole(self) -> bool:
        """Whether the log reaches its treatment with no line that may be a damaged `Old GID`."""
        if "treatment" not in self.headers:
            return False
        before = self.lines[: self.headers["treatment"][0][0] - 1]
        sound = all(_KEYWORD.match(line) for line in before if line.strip())
        return sound and ("oldgid" not in self.headers or self.follows is not None)

    def prose(self, turn: int) -> list[str]:
        """The lines between the move at index ``turn`` and the next."""
        start, *later = self.move_lines[turn : turn + 2]
        return self.lines[start : later[0] - 1 if later else None]

    def error(self, line: int | None, cause: str) -> FileError:
        """An error at ``line`` of this log."""
        return FileError(self.file, line, cause)


class Replayed(NamedTuple):
    """A log that replays."""

    record: Record
    outcome: Outcome
    trace: bytes
    note: Note
    seats_mixed: bool
    warnings: list[Problem]
    ai_in_prose: str | None  # the AI's name in the prose, if that is not the treatment's


def scan(game: str, file: str, lines: list[str]) -> GameLog:
    """Pick out the lines that matter. Never fails, so a broken log still links its neighbours."""
    log = GameLog(game, file, lines)
    for number, line in enumerate(lines, 1):
        if line[:5] == "MOVE:":  # a quarter of all lines, so they skip the pattern
            log.move_lines.append(number)
            log.move_texts.append(line[5:])
        elif match := _KEYWORD.match(line):
            kind, text = "".join(match[1].lower().split()).rstrip(":"), line[match.end() :].strip()
            if kind == "move":
                log.move_lines.append(number)
                log.move_texts.append(text)
            else:
                log.headers.setdefault(kind, []).append((number, text))
    return log


def replay(log: GameLog) -> Replayed:
    """Check the deck, every move and the score. Raises a `FileError` at the first fault."""
    ai, seed = _treatment(log)
    turns, notes = _turns(log)
    note, original = _note(log), log.header("original")
    deck = _deck(log, seed, turns, notes)
    movers, moves, marks = zip(*turns, strict=True) if turns else ((), (), ())
    record = Record(
        log.id,
        note.seats or usual_seats(ai, _human_name(log, movers)),
        _RULE_SETS[note.rules],
        deck.cards,
        seed,
        moves,
        bytes(movers),
        note.inherited,
        (original[1].lower() or "unknown") if original else None,
        deck.guessed,
    )
    if original:
        notes.append((original[0], "is a replay that was taken over, so it has no participant"))
    notes += _out_of_turn(log, record.movers, either_starts=note.seats is not None)
    state = record.deal()
    try:
        trace = record.trace(state)
    except IllegalMoveError as error:
        turn = len(state.history)
        cause = f"seat {movers[turn]} cannot {moves[turn]}: {error}"
        raise log.error(log.move_lines[turn], cause) from None

    mixed = _mixed_seats(log, turns, has_human=any(marks))
    if note.rules != "server" and "score" in log.headers:  # our export of a hanab.live game
        state.end_if_no_plays_left()
    outcome = Outcome.of(state)
    warnings = [Problem(log.file, line, WARNING, text) for line, text in notes + mixed]
    warnings += _check_score(log, outcome)
    named = (_name_in_prose(log, movers, AI_SEAT) or ai).lower()
    differs = named not in (ai, "you") and not note.seats and not original
    return Replayed(record, outcome, trace, note, bool(mixed), warnings, named if differs else None)


def usual_seats(ai: str, human: str = "You") -> tuple[Seat, ...]:
    """Who sits where in the server's games."""
    return Seat(ai, AI), Seat(human, HUMAN)


def write(record: Record, follows: str | None, note: Note, ending: str | None = None) -> bytes:
    """The log, prose included. ``note`` gains what the record has and the format lacks."""
    names = ["".join(c if c.isalnum() or c in "-." else "_" for c in s.name) for s in record.seats]
    human_name = names[HUMAN_SEAT] if HUMAN_SEAT in record.movers else "You"
    implied = usual_seats(names[0].lower(), human_name)
    note = note._replace(
        seats=None if record.seats == implied else record.seats,
        rules=next(name for name, rules in _RULE_SETS.items() if rules == record.rules),
        inherited=record.inherited,
    )
    lines = []
    if follows:
        lines.append(f"Old GID: {follows}")
    if record.original:
        lines.append(f"Original: {record.original}")
    pile = [(COLORS.index(card.color), card.rank) for card in record.deck[_DEALT:]]
    lines += [f"Treatment: ('{names[0] or '_'}', {record.seed})", str(pile), *_note_line(note)]
    state = record.deal()
    human = record.seats[HUMAN_SEAT].actor == HUMAN
    for event in record.events(state):
        lines += _lines(event, state, names, human)
    if state.ending != UNFINISHED or ending == NO_PLAYS_LEFT:
        lines.append(f"Score {state.points}")
    return "".join(f"{line}\n" for line in lines).encode()


def _note_line(note: Note) -> list[str]:
    """The note's line, if it says anything."""
    stated = {k: v for k, v in note._asdict().items() if v != Note._field_defaults[k]}
    if not stated:
        return []
    return [f"{_NOTE_KEYWORD}: {json.dumps({'version': _NOTE_VERSION, **stated})}"]


def _read_pile(text: str) -> tuple[Card, ...]:
    """The cards of a deck line, after its bracket. Raises `ValueError` with the cause."""
    if "<" in text:
        text = _ENUM.sub(r"\1", text)
    codes = "".join(text.split()).removeprefix("(").removesuffix(")]").split("),(")
    try:
        pile = tuple([_BY_CODES[code] for code in codes])
    except KeyError as error:
        raise ValueError(f"{quote(error.args[0])} in the deck line is not a card") from None
    if len(pile) != len(FULL_DECK) - _DEALT:
        raise ValueError(f"the deck line has {len(pile)} cards, not {len(FULL_DECK) - _DEALT}")
    return pile


def _deck_from_seed(pile: tuple[Card, ...], seed: int) -> _Deck | None:
    """The deck, if Python 2's shuffle or Python 3's makes this pile of the seed."""
    deck = shuffled_deck(seed)
    if deck[_DEALT:] != pile:
        cards = list(FULL_DECK)
        random.Random(seed).shuffle(cards)
        deck = tuple(cards)
    return _Deck(deck) if deck[_DEALT:] == pile else None


def _deck_from_prose(
    pile: tuple[Card, ...], turns: Iterable[tuple[int, Move, Sequence[str]]]
) -> _Deck:
    """The deck, from each move's seat and the lines after it. Raises `ValueError` if none."""
    if extra := surplus(pile):
        raise ValueError(f"the deck line has too many copies of {extra[0]}")
    known, needed = dict(enumerate(pile, _DEALT)), set()
    hands, top = [list(range(5)), list(range(5, _DEALT))], _DEALT
    for seat, move, lines in turns:
        prose = "\n".join(" ".join(line.lower().split()) for line in lines)
        holder = seat if move.target is None else move.target
        deck_slots = 1 if top == len(FULL_DECK) - 1 else 0  # some rules let the last card be played
        if holder >= len(hands) or (move.slot or 0) >= len(hands[holder]) + deck_slots:
            break  # the replay reports this move
        hand, named = hands[holder], []
        needed.update(hand)
        if move.slot is not None:
            if top < len(FULL_DECK):
                hand.append(top)
                top += 1
            position = hand.pop(move.slot)
            if taken := _TAKEN.search(prose):
                named.append((position, taken[1]))
        if match := _HAND.search(prose):
            named += zip(hand, re.findall(_CARD, match[1]), strict=False)
        for position, name in named:
            if known.setdefault(position, _BY_NAME[name]) != _BY_NAME[name]:
                raise ValueError(f"card {position} is {known[position]}, but the prose says {name}")
    if needed - known.keys():
        raise _ShortProseError("the prose does not give the opening hands either")
    if extra := surplus(known.values()):
        raise ValueError(f"with the hands in the prose there are too many copies of {extra[0]}")
    guessed = tuple(position for position in range(_DEALT) if position not in known)
    known |= zip(guessed, (Counter(FULL_DECK) - Counter(known.values())).elements(), strict=True)
    return _Deck(tuple(known[position] for position in sorted(known)), guessed)


def _turns(log: GameLog) -> tuple[list[_Turn], list[_Entry]]:
    """The moves, and a note if the file breaks off within the last."""
    turns = []
    for line, text in zip(log.move_lines, log.move_texts, strict=True):
        try:
            turns.append(_parse_move(text))
        except ValueError as error:
            if _CUT_OFF.fullmatch(text) and not "".join(log.lines[line:]).strip():
                return turns, [(line, _BREAKS_OFF)]
            raise log.error(line, f"cannot read the move {quote(text.strip())}: {error}") from None
    return turns, []


def _name_in_prose(log: GameLog, movers: Sequence[int], seat: int) -> str | None:
    """What the prose calls the player in ``seat``."""
    prose = log.prose(movers.index(seat)) if seat in movers else []
    return next((" ".join(match[1].split()) for match in map(_MOVER.match, prose) if match), None)


def _human_name(log: GameLog, movers: Sequence[int]) -> str:
    name = _name_in_prose(log, movers, HUMAN_SEAT) or "You"
    return "You" if name.lower() == "you" else name


def _out_of_turn(log: GameLog, movers: bytes, either_starts: bool) -> list[tuple[int, str]]:
    """Seats alternate from the AI's, except where the human takes over a replay."""
    lapses, previous = [], None if either_starts else HUMAN_SEAT
    for line, seat in zip(log.move_lines, movers, strict=False):
        if seat != previous:
            previous = seat
            continue
        if seat != HUMAN_SEAT or "original" not in log.headers:
            raise log.error(line, f"seat {seat} moves, but it is seat {1 - seat}'s turn")
        lapses.append((line, "the human moves out of turn, on taking over a replay"))
    return lapses


def _mixed_seats(log: GameLog, turns: list[_Turn], has_human: bool) -> list[_Entry]:
    """The moves that show that the server confused the two seats."""
    mixed = []
    for line, (seat, move, marked) in zip(log.move_lines, turns, strict=False):
        if move.target == seat:
            mixed.append((line, f"seat {seat} gives a hint to itself"))
        elif marked != (seat == HUMAN_SEAT) and move.action != HINT and has_human:
            mixed.append((line, f"the human's mark on this {move.action} contradicts seat {seat}"))
    return mixed


def _note(log: GameLog) -> Note:
    if (entry := log.header(_NOTE_KEYWORD)) is None:
        return Note()
    line, text = entry
    fields: dict[str, object] = own_json(dict, text, log.file, line)
    if (version := fields.get("version")) != _NOTE_VERSION:
        raise log.error(line, f"its version is {version!r}; a newer hanabi-analysis may read it")
    note = own_json(Note, text, log.file, line)
    seats = note.seats and tuple(Seat(printable(name), actor) for name, actor in note.seats)
    sound = (
        note.rules in _RULE_SETS
        and 0 <= note.inherited < 1000
        and 0 <= (note.time or 0) < 2**37
        and are_seconds(note.seconds, len(log.move_lines))
        and note.strikeout in (None, *STRIKEOUT_RULES)
        and (seats is None or len(seats) == 2)
        and all(actor in (*ACTORS, None) for _, actor in seats or ())
    )
    if not sound:
        raise log.error(line, "is not as hanabi-analysis wrote it")
    return note._replace(seats=seats)


def _treatment(log: GameLog) -> tuple[str, int | None]:
    entry = log.header("treatment")
    if entry is None:
        raise log.error(1, "has no 'Treatment:' line, so it is empty or no game log")
    if re.fullmatch(r"[\w-]+", entry[1]):  # as the server wrote it until 2020
        return entry[1].lower(), None
    match = _TREATMENT.fullmatch(entry[1])
    if match is None:
        raise log.error(entry[0], f"expected ('<ai>', <seed>), found {quote(entry[1])}")
    return match[1].strip().lower(), int(match[2]) if match[2] else None


def _deck(log: GameLog, seed: int | None, turns: list[_Turn], notes: list[_Entry]) -> _Deck:
    """The deck. Takes a last move off ``turns`` if the file breaks off before showing its hand.

    The deck line lists the cards left after the deal, and is always right. The opening hands come
    from the seed if that gives the same line, and otherwise from the prose.
    """
    if "[" not in log.headers:
        raise log.error(log.headers["treatment"][0][0], "no deck line follows the treatment")
    line, text = log.headers["["][0]
    context = ""
    try:
        pile = _read_pile(text)
        if seed is not None and (deck := _deck_from_seed(pile, seed)):
            return deck
        context = f"seed {seed} does not give this deck line; "
        with_prose = [(seat, move, log.prose(i)) for i, (seat, move, _) in enumerate(turns)]
        try:
            deck = _deck_from_prose(pile, with_prose)
        except _ShortProseError:
            if "score" in log.headers:
                raise
            deck = _deck_from_prose(pile, with_prose[:-1])
            turns.pop()
            notes.append((log.move_lines[len(turns)], _BREAKS_OFF))
    except ValueError as error:
        raise log.error(line, f"{context}{error}") from None
    if seed is not None:
        notes.append((line, f"{context}the hands come from the prose, and deck names no deck"))
    if deck.guessed:
        notes.append((line, "the log does not give the order of an opening hand"))
    return deck


@lru_cache(maxsize=1024)
def _parse_move(text: str) -> _Turn:
    """The server marks a human's play or discard by giving it a target."""
    words = text.lower().split()
    if len(words) != 6 or not all(word == "none" or word.isdecimal() for word in words):
        raise ValueError("expected six fields, each a number or None")
    seat, action, slot, target, color, rank = (None if w == "none" else int(w) for w in words)
    if seat not in (AI_SEAT, HUMAN_SEAT):
        raise ValueError("the seat must be 0 or 1")
    if action in (2, 3):
        if slot is None:
            raise ValueError("a play or discard needs a slot")
        return seat, (Move.play if action == 2 else Move.discard)(slot), target is not None
    if action not in (0, 1):
        raise ValueError("the action must be 0, 1, 2 or 3")
    if target is None:
        raise ValueError("a hint needs a target")
    if action == 0:
        if color is None or color >= len(COLORS):
            raise ValueError("the colour must be 0 to 4")
        return seat, Move.hint(target, color=COLORS[color]), False
    if rank not in RANKS:
        raise ValueError("the rank must be 1 to 5")
    return seat, Move.hint(target, rank=rank), False


def _check_score(log: GameLog, outcome: Outcome) -> list[Problem]:
    last = log.move_lines[-1] if log.move_lines else None
    # A fork may print the score after every move. Only a line after the last move counts.
    entries = log.headers.get("score", [])
    entry = entries[-1] if entries and entries[-1][0] > (last or 0) else None
    finished = outcome.ending != UNFINISHED
    if entry is None:
        message = "has no score line; the replay gives the score" if finished else "is unfinished"
        return [Problem(log.file, last, WARNING, f"the game {message}")]
    line, text = entry
    if not finished and len(entries) == 1:
        raise log.error(line, "the log gives a score, but its moves do not finish the game")
    if len(text) > 9 or int(text) != outcome.points:
        raise log.error(
            line, f"the log says {text[:9]} points, but the replay gives {outcome.points}"
        )
    return [] if finished else [Problem(log.file, line, WARNING, "the game is unfinished")]


def _lines(event: Event, after: State, names: list[str], human: bool) -> Iterator[str]:
    seat, (action, slot, target, color, rank), card, success, _ = event
    if target is not None:
        fields = (
            f"0 None {target} {COLORS.index(color)} None"
            if color
            else f"1 None {target} None {rank}"
        )
        about = f"{color} cards" if color else rank
        yield f"MOVE: {seat} {fields}"
        left = f"hints remaining: {after.tokens}"
        yield f"{names[seat]} hints {names[target]} about all their {about} {left}"
        yield f"{names[target]} has {_listed(after.hand(target))}"
        return
    mark = HUMAN_SEAT if human and seat == HUMAN_SEAT else None
    yield f"MOVE: {seat} {2 if action == PLAY else 3} {slot} {mark} None None"
    if action == PLAY:
        result = "successfully! Board is now" if success else "and fails. Board was"
        board = ", ".join(f"{color} {height}" for color, height in after.stacks.items())
        yield f"{names[seat]} plays {card} {result} {board}"
    else:
        yield f"{names[seat]} discards {card}"
        yield f"trash is now {_listed(after.discards)}"
    yield f"{names[seat]} now has {_listed(after.hand(seat))}"


def _listed(cards: Iterable[Card]) -> str:
    return ", ".join(map(str, cards))
