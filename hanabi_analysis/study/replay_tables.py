"""The tables that come from replaying every game: moves and cards."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from hanabi_analysis.game.cards import CARDS
from hanabi_analysis.game.moves import Move
from hanabi_analysis.game.record import Record
from hanabi_analysis.study.schema import TABLES

_NO_CARD = len(CARDS)
_CARD_CODES = {card.hint_bits: code for code, card in enumerate(CARDS)}
_MOVE_FIELDS = {
    "action": "action",
    "target": "target",
    "hint_color": "color",
    "hint_rank": "rank",
    "slot": "slot",
}
_STATE_COLUMNS = ("score_before", "tokens_before", "strikes_before", "deck_before", "legal_moves")


def moves_table(records: Sequence[Record]) -> pd.DataFrame:
    """One row a move.

    A move is noted as a few bytes and widened column by column, which takes a fraction of the
    time and memory of a Python row for each.
    """
    table = TABLES["moves"]
    dtypes = {column.name: column.dtype for column in table.columns}
    move_codes: dict[Move, int] = {}
    before, made = bytearray(), bytearray()
    for record in records:
        state = record.deal()
        for _ in record.steps(state):
            legal = state.count_legal_moves()
            before.extend((state.points, state.tokens, state.strikes, state.cards_left, legal))
        for seat, move, card, success, _ in state.history:
            move_code = move_codes.setdefault(move, len(move_codes))
            card_code = _NO_CARD if card is None else _CARD_CODES[card.hint_bits]
            made.extend((seat, move_code, card_code, 2 if success is None else success))

    def decode(column: str, values: Sequence[object], codes: npt.NDArray[Any]) -> object:
        return pd.array(list(values), dtype=dtypes[column]).take(codes.astype(np.intp))

    seats, moves, cards, successes = np.frombuffer(made, np.uint8).reshape(-1, 4).T
    turns = np.array([len(record.moves) for record in records], dtype=np.intp)
    game = np.repeat(np.arange(len(records)), turns)
    first_seat = np.cumsum([0, *(len(record.seats) for record in records)])
    actors = [seat.actor for record in records for seat in record.seats]
    data: dict[str, object] = {
        "game": decode("game", [record.id for record in records], game),
        "turn": np.arange(len(game)) - np.searchsorted(game, game) + 1,
        "seat": seats,
        "actor": decode("actor", actors, first_seat[game] + seats),
        "card_color": decode("card_color", [*(card.color for card in CARDS), None], cards),
        "card_rank": decode("card_rank", [*(card.rank for card in CARDS), None], cards),
        "success": decode("success", [False, True, None], successes),
    }
    for column, field in _MOVE_FIELDS.items():
        data[column] = decode(column, [getattr(move, field) for move in move_codes], moves)
    states = np.frombuffer(before, np.uint8).reshape(-1, len(_STATE_COLUMNS)).T
    return table.build(data | dict(zip(_STATE_COLUMNS, states, strict=True)))


def cards_table(records: Sequence[Record]) -> pd.DataFrame:
    """One row a card that reached a hand."""
    return TABLES["cards"].from_rows([row for record in records for row in _cards(record)])


def _cards(record: Record) -> list[tuple[object, ...]]:
    state = record.deal()
    drawn = {position: (seat, 0) for seat, hand in enumerate(state.hands) for position in hand}
    left: dict[int, tuple[int, str]] = {}
    hints = [0] * len(record.deck)
    # The hand that each move acts on, as it was before the move.
    hands = [
        tuple(state.hands[state.seat if move.target is None else move.target])
        for move in record.steps(state)
    ]
    for turn, (event, hand) in enumerate(zip(state.history, hands, strict=True), 1):
        for slot in event.touched:
            hints[hand[slot]] += 1
        if event.move.slot is not None:
            fate = {None: "discarded", True: "played", False: "misplayed"}[event.success]
            left[hand[event.move.slot]] = (turn, fate)
            if len(drawn) < len(record.deck):
                drawn[len(drawn)] = (event.seat, turn)
    rows: list[tuple[object, ...]] = []
    for position, origin in drawn.items():
        card, (turn_left, fate) = record.deck[position], left.get(position, (None, "held"))
        identity = (record.id, position, card.color, card.rank)
        rows.append((*identity, *origin, turn_left, hints[position], fate))
    return rows
