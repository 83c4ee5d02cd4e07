"""A moment of a Hanabi game, in words and as the drawing that replays and positions share.

It has two panels, each as wide as a phone or a column, to stand side by side where there is room.
Colour is never the only cue: a card also has its colour's name and symbol.
"""

import cmath
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from hanabi_analysis.game.cards import COLORS, RANKS, Card
from hanabi_analysis.game.knowledge import TOUCHES, Knowledge
from hanabi_analysis.game.record import Position, Record
from hanabi_analysis.game.rules import HAND_SIZE, MAX_STRIKES, MAX_TOKENS, Event
from hanabi_analysis.metadata import LABEL
from hanabi_analysis.views.shapes import (
    INK,
    NOTHING,
    PAPER,
    Box,
    Disc,
    Group,
    Paint,
    Picture,
    Polygon,
    Shape,
    Text,
    joined,
    shortened,
    wrapped,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KEY = (
    "Under a card are the colours and ranks that earlier hints leave possible. A hand's oldest "
    "card is on the left."
)
_NAME_EMS = 14
_SIDE_BY_SIDE = 6.6  # inches, from which two panels keep their type at 7 points
# In a column of 3.33 inches, type of 10 pixels is just over 7 points.
_WIDTH, _MARGIN, _SLOT = 336, 8, 64
_CARD_WIDTH, _CARD_HEIGHT, _HAND_HEIGHT, _MIDDLE_HEIGHT, _LINE = 48, 58, 116, 186, 15
_GROUND, _FAINT = Paint("#f3f1ea", "#c8c5ba"), "#8a8a8a"
_FACES = {
    "green": "#7fd3a8",
    "yellow": "#f7e55e",
    "white": PAPER,
    "blue": "#8cc4f0",
    "red": "#f2937a",
}
# A symbol's distances from its centre, at equal angles from the top.
_SYMBOLS = {
    "green": (5.5,) * 3,
    "yellow": (5.5, 2.3) * 5,
    "white": (4,) * 20,
    "blue": (5.5, 3.5) * 2,
    "red": (3.6, 5.1) * 4,
}


@dataclass(frozen=True)
class Moment:
    """The table just before a turn, and the move that is then made, if there is one."""

    names: tuple[str, ...]
    hands: tuple[tuple[Card | None, ...], ...]  # None lies face down
    masks: tuple[tuple[int, ...], ...]  # as in `Knowledge`
    stacks: dict[str, int]
    discards: tuple[Card, ...]
    score: int
    tokens: int
    strikes: int
    cards_left: int
    turn: int
    seat: int
    inherited: bool  # whether the move is from the game that this one took over
    event: Event | None = None

    @property
    def blind(self) -> bool:
        """Whether the move plays the deck's last card, unseen."""
        return self.event is not None and self.event.move.slot == HAND_SIZE[len(self.hands)]


def moment(record: Record, known: Knowledge) -> Moment:
    """How ``known`` stands, with no move."""
    state, turn = known.state, len(known.state.history) + 1
    return Moment(
        names=_names(record),
        hands=tuple(tuple(state.hand(holder)) for holder in range(state.players)),
        masks=tuple(known.masks),
        stacks=dict(state.stacks),
        discards=tuple(sorted(state.discards, key=lambda card: card.code)),
        score=state.points,
        tokens=state.tokens,
        strikes=state.strikes,
        cards_left=state.cards_left,
        turn=turn,
        seat=state.seat,
        inherited=turn <= record.inherited,
    )


def title(record: Record, simulated: bool) -> str:
    """The game's name."""
    name = f"Game {record.id}" if record.id else "A game of Hanabi"
    return f"{name} ({LABEL.lower()})" if simulated else name


def caveats(record: Record, seats_mixed: bool) -> list[str]:
    """What a reader must know, so as not to misread the game."""
    notes = []
    if seats_mixed:
        notes.append(
            "The log suggests that the seats were mixed up: either player may have made a move."
        )
    if record.inherited:
        notes.append(
            f"This game was taken over after turn {record.inherited} of an earlier one, whose "
            "players made the moves until then."
        )
    elif record.original:
        notes.append(
            "This game was taken over from the replay of an earlier one. The log does not say at "
            "which turn, so the first moves may be those of other players."
        )
    if record.guessed:
        notes.append("The log does not give the order of an opening hand, so it is arbitrary here.")
    return notes


def sentence(now: Moment) -> str:
    """The move, in words."""
    names = [f"seat {seat}" for seat in range(len(now.names))] if now.inherited else now.names
    mover = f"before the takeover, {names[now.seat]}" if now.inherited else names[now.seat]
    if now.event is None:
        return f"{mover} is to move."
    move, touched = now.event.move, len(now.event.touched)
    if move.target is not None:
        cards = "1 card" if touched == 1 else f"{touched} cards"
        return f"{mover} hints {move.color or move.rank} to {names[move.target]}, touching {cards}."
    blind = ", blind from the deck" if now.blind else ""
    return f"{mover} {_verb(now.event)} {now.event.card}{blind}."


def text(now: Moment) -> str:
    """The table in a few lines. After a card, brackets hold what hints leave possible."""
    rows = [
        (name, "  ".join(map(_card, hand, masks)))
        for name, hand, masks in zip(now.names, now.hands, now.masks, strict=True)
    ]
    rows += [
        ("Stacks", "  ".join(f"{_initial(color)}{top}" for color, top in now.stacks.items())),
        ("Discards", "  ".join(map(_card, now.discards)) or "none"),
    ]
    width = max(len(label) for label, _ in rows)
    counts = (
        f"Score {now.score}, hint tokens {now.tokens} of {MAX_TOKENS}, "
        f"strikes {now.strikes} of {MAX_STRIKES}, deck {now.cards_left}"
    )
    return "\n".join([*(f"{label:{width}}  {cards}" for label, cards in rows), counts])


def panels(now: Moment, backs: bool = False) -> tuple[Picture, ...]:
    """The table in two halves. ``backs`` is for a replay, which can turn a hand face down."""
    seats = sorted(range(len(now.hands)), key=lambda seat: None in now.hands[seat])  # own hand last
    hands = [_hand(now, seat, backs) for seat in seats]
    if backs and len(hands) > 3:  # two hands of four cards fit side by side on a phone
        tiles = (_panel("A hand", [], 0, [hand], _WIDTH - _SLOT) for hand in hands)
        return _panel("The table", _middle(now), _MIDDLE_HEIGHT, []), *tiles
    cut = (len(hands) - 1) // 2
    return (
        _panel("The table", _middle(now), _MIDDLE_HEIGHT, hands[:cut]),
        _panel("The hands", [], 0, hands[cut:]),
    )


def position_text(position: Position) -> str:
    """A few lines for a terminal."""
    now, record = _position_moment(position), position.record
    heading = f"{title(record, position.simulated)}, turn {now.turn}: {sentence(now)}"
    return "\n".join([heading, text(now), *caveats(record, position.seats_mixed)])


def position_svg(position: Position) -> str:
    """The picture for a notebook."""
    return joined(_position_picture(position, wide=True, marked=position.simulated).svg())


def position_figure(position: Position, width: float) -> "Figure":
    """The picture for print. `figures.save` says under it if the data is simulated."""
    return _position_picture(position, wide=width >= _SIDE_BY_SIDE, marked=False).figure(width)


def _names(record: Record) -> tuple[str, ...]:
    names = ["Human" if seat.name == "You" else seat.name for seat in record.seats]
    names = [shortened(name, _NAME_EMS) for name in names]
    counts = Counter(names)
    return tuple(f"{name} (seat {i})" if counts[name] > 1 else name for i, name in enumerate(names))


def _verb(event: Event) -> str:
    """What happens to the card of a play or a discard."""
    if event.success is None:
        return "discards"
    return "plays" if event.success else "misplays"


def _possible(mask: int) -> tuple[list[str], list[int]]:
    """The colours and the ranks that hints leave possible for a card."""
    colors = [color for color in COLORS if mask & TOUCHES[color]]
    return colors, [rank for rank in RANKS if mask & TOUCHES[rank]]


def _initial(color: str) -> str:
    """The letter that stands for a colour."""
    return color[0].upper()


def _card(card: Card | None, mask: int | None = None) -> str:
    colors, ranks = (COLORS, RANKS) if mask is None else _possible(mask)
    told = ["".join(map(_initial, colors))] if len(colors) < len(COLORS) else []
    told += ["".join(map(str, ranks))] if len(ranks) < len(RANKS) else []
    face = f"{_initial(card.color)}{card.rank}" if card else "??"
    return face + (f"[{' '.join(told)}]" if told else "")


def picture(now: Moment, heading: str, notes: Sequence[str], wide: bool) -> Picture:
    """Both panels, side by side or one above the other, between ``heading`` and ``notes``."""
    first, second = panels(now)
    width = 2 * _WIDTH + 4 if wide else _WIDTH
    above = _lines(heading, width, 11, bold=True)
    below = _lines(" ".join([KEY, *notes]), width, 10)
    top = _LINE * len(above) + 4
    second_left, second_top = (_WIDTH + 4, top) if wide else (0, top + first.height + 3)
    bottom = max(top + first.height, second_top + second.height)
    height = bottom + _LINE * len(below) + 2
    shapes = (
        Box(0, 0, width, height, Paint(PAPER)),  # for a dark theme
        Group(above),
        Group(first.shapes, 0, top),
        Group(second.shapes, second_left, second_top),
        Group(below, 0, bottom),
    )
    return Picture(width, height, shapes, heading)


def _lines(words: str, width: float, size: float, bold: bool = False) -> tuple[Shape, ...]:
    ems = (width - 2 * _MARGIN) / size / (1.1 if bold else 1)
    return tuple(
        Text(_MARGIN, _LINE * number - 2, line, size, "start", bold)
        for number, line in enumerate(wrapped(words, ems), 1)
    )


def _panel(
    name: str, shapes: Sequence[Shape], top: float, hands: Sequence[Group], width: int = _WIDTH
) -> Picture:
    """``shapes``, and from ``top`` down a row for each hand."""
    height = top + _HAND_HEIGHT * len(hands) + 2
    rows = (replace(hand, y=top + _HAND_HEIGHT * row) for row, hand in enumerate(hands))
    ground = Box(1, 1, width - 2, height - 2, _GROUND, 6)
    return Picture(width, height, (ground, *shapes, *rows), name)


def _label(x: float, y: float, words: str, anchor: str = "start") -> Text:
    return Text(x, y, words, 11, anchor, bold=True)


def _center(slot: int) -> float:
    return _MARGIN + _SLOT * (slot + 0.5)


def _middle(now: Moment) -> list[Shape]:
    shapes: list[Shape] = [
        _label(_MARGIN, 17, "Stacks"),
        _label(_WIDTH - _MARGIN, 17, f"Score {now.score}", "end"),
        _label(_MARGIN, 100, "Discards, each under its stack" if now.discards else "No discards"),
        _label(_MARGIN, 157, f"Hint tokens {now.tokens}"),
        _label(160, 157, f"Strikes {now.strikes}"),
        _label(_WIDTH - _MARGIN, 157, f"Deck {now.cards_left}", "end"),
    ]
    for slot, (color, top) in enumerate(now.stacks.items()):
        stack = _face(Card(color, top)) if top else _empty_stack(color)
        lost = [card for card in now.discards if card.color == color]
        shapes += [Group((stack,), _center(slot), 24), Group(_chips(lost), _center(slot), 106)]
    if now.event and now.event.card and now.blind:
        words = f"{_verb(now.event)} {now.event.card}"
        shapes.append(Text(_WIDTH - _MARGIN, 174, words, anchor="end", bold=True))
    for token in range(MAX_TOKENS):
        paint = Paint(INK if token < now.tokens else NOTHING, INK)
        shapes.append(Disc(_MARGIN + 6 + 15 * token, 170, 5.5, paint))
    for strike in range(MAX_STRIKES):
        paint = Paint(INK if strike < now.strikes else NOTHING, INK)
        shapes.append(Group((_cross(paint),), 167 + 18 * strike, 170))
    return shapes


def _cross(paint: Paint) -> Polygon:
    arm = (0 - 2.4j, 4 - 6.4j, 6.4 - 4j)
    return Polygon(tuple(corner * 1j**turn for turn in range(4) for corner in arm), paint)


def _chips(cards: Sequence[Card]) -> tuple[Shape, ...]:
    """The discards of one colour, in rows of five under its stack."""
    chips = []
    for i, card in enumerate(cards):
        row, column = divmod(i, 5)
        box = Box(0, 0, 11, 16, Paint(_FACES[card.color], INK, 0.6), 2)
        left = 12 * column - 6 * min(len(cards), 5) + 0.5
        chip = (box, Text(5.5, 12, str(card.rank), 11, bold=True))
        chips.append(Group(chip, left, 18 * row, f"discarded {card}"))
    return tuple(chips)


def _outline(paint: Paint) -> Box:
    """A card, whose origin is the middle of its top edge."""
    return Box(-_CARD_WIDTH / 2, 0, _CARD_WIDTH, _CARD_HEIGHT, paint, 5)


def _symbol(color: str, ink: str) -> Polygon:
    radii = _SYMBOLS[color]
    angle = 2 * cmath.pi / len(radii)
    corners = (-1j * cmath.rect(radius, i * angle) for i, radius in enumerate(radii))
    return Polygon(tuple(-16 + 14j + corner for corner in corners), Paint(ink))


@cache
def _face(card: Card | None) -> Group:
    if card is None:
        back = (_outline(Paint("#5b6470", INK)), Text(0, 39, "?", 29, bold=True, color=PAPER))
        return Group(back, name="hidden card")
    shapes = (
        _outline(Paint(_FACES[card.color], INK)),
        _symbol(card.color, INK),
        Text(0, 38, str(card.rank), 29, bold=True),
        Text(0, 52, card.color),
    )
    return Group(shapes, name=str(card))


def _empty_stack(color: str) -> Group:
    shapes = (_outline(Paint(NOTHING, _FAINT)), _symbol(color, _FAINT), Text(0, 52, color))
    return Group(shapes, name=f"no {color} card")


def _hand(now: Moment, seat: int, backs: bool) -> Group:
    shapes: list[Shape] = [_label(_MARGIN, 16, now.names[seat])]
    marks = _marks(now, seat)
    for slot, (card, mask) in enumerate(zip(now.hands[seat], now.masks[seat], strict=True)):
        leaving = now.event and now.event.card and slot in marks  # so everyone sees it
        parts = [_face(card)] if leaving or not backs else _two_sided(card, seat, len(now.hands))
        parts.append(_knowledge(mask))
        if slot in marks:
            parts.append(_mark(marks[slot]))
        shapes.append(Group(tuple(parts), _center(slot), 29))
    return Group(tuple(shapes), name=f"hand of {now.names[seat]}")


def _two_sided(card: Card | None, seat: int, players: int) -> list[Group]:
    """The back for its holder, and the face for the rest. Choice 0 of the menu sees every hand."""
    holder = seat + 1
    rest = tuple(choice for choice in range(players + 1) if choice != holder)
    return [Group((_face(card),), hidden_from=(holder,)), replace(_face(None), hidden_from=rest)]


@cache
def _knowledge(mask: int) -> Group:
    """Each colour and rank in its place, or a dot. One that is certain is bold."""
    colors, ranks = _possible(mask)
    rows = [
        [_initial(color) if color in colors else "·" for color in COLORS],
        [str(rank) if rank in ranks else "·" for rank in RANKS],
    ]
    shapes = []
    for number, row in enumerate(rows):
        certain = row.count("·") == len(row) - 1
        for place, sign in enumerate(row):
            x, y = 11 * (place - 2), _CARD_HEIGHT + 13 + 11 * number
            shapes.append(Text(x, y, sign, bold=certain and sign != "·"))
    return Group(tuple(shapes), name=f"may be {' '.join(map(str, [*colors, *ranks]))}")


def _marks(now: Moment, seat: int) -> dict[int, str]:
    """By slot, what the move does to the cards of ``seat``."""
    if now.event is None:
        return {}
    move = now.event.move
    if move.slot is not None:
        return {move.slot: _verb(now.event)} if seat == now.seat else {}
    told = f"“{move.color or move.rank}”"
    return dict.fromkeys(now.event.touched, told) if seat == move.target else {}


def _mark(word: str) -> Group:
    shapes = (
        _outline(Paint(NOTHING, INK, 3)),
        Box(-29, -8, 58, 14, Paint(INK), 4),
        Text(0, 2.5, word, bold=True, color=PAPER),
    )
    return Group(shapes, name=f"marked {word}")


def _position_picture(position: Position, wide: bool, marked: bool) -> Picture:
    """It names no game, as a game's ID can be a person's."""
    now = _position_moment(position)
    heading = f"Turn {now.turn}: {sentence(now)}" + (f" {LABEL}." if marked else "")
    notes = caveats(position.record, position.seats_mixed)
    return picture(now, heading, notes, wide)


def _position_moment(position: Position) -> Moment:
    known = position.record.replayed(position.view.seat)
    now = moment(position.record, known)
    if position.move is None:
        return now
    return replace(now, event=known.apply(position.move, allow_self_hint=True))
