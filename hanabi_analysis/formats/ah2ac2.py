"""The ``.safetensors`` games of the Ad-Hoc Human-AI Coordination Challenge (AH2AC2).

Cards and actions are numbered as in the Hanabi Learning Environment.
"""

from collections import Counter
from typing import Any

import numpy as np

from hanabi_analysis.errors import FileError, IllegalMoveError
from hanabi_analysis.game.cards import FULL_DECK
from hanabi_analysis.game.record import Outcome, Record, Seat
from hanabi_analysis.game.rules import HAND_SIZE, STRIKEOUT, UNFINISHED, Rules, State
from hanabi_analysis.game.view import ENCODED_CARDS, encoded_actions

_NUMBERED = {divmod(index, 5): card for index, card in enumerate(ENCODED_CARDS)}


def arrays(file: str, content: bytes) -> dict[str, Any]:
    """The file's arrays, once their shapes are known to agree."""
    from safetensors import SafetensorError
    from safetensors.numpy import load

    try:
        tensors = load(content)
    except (SafetensorError, ValueError, TypeError, KeyError) as error:
        raise FileError(file, None, f"is not a safetensors file, or is cut off: {error}") from None
    shape = tensors["actions"].shape if "actions" in tensors else ()
    if len(shape) != 3 or shape[2] not in HAND_SIZE:
        raise FileError(file, None, "has no array of actions by game, turn and seat")
    if not shape[0]:
        raise FileError(file, None, "holds no game")
    shapes = {"decks": (len(FULL_DECK), 2), "game_ids": (), "num_actions": (), "scores": ()}
    for name, per_game in {"actions": shape[1:], **shapes}.items():
        wanted = (shape[0], *per_game)
        if (
            name not in tensors
            or tensors[name].shape != wanted
            or not np.issubdtype(tensors[name].dtype, np.integer)
        ):
            raise FileError(file, None, f"has no array {name} of whole numbers, shaped {wanted}")
    return tensors


def read(file: str, tensors: dict[str, Any], index: int) -> tuple[Record, Outcome]:
    """Replay one game. The players have no names, so they are called p0, p1 and so on."""
    name, actions = str(tensors["game_ids"][index]), tensors["actions"][index].tolist()
    players = tensors["actions"].shape[2]

    def fault(cause: str) -> FileError:
        return FileError(file, None, f"game {name}, at index {index}: {cause}")

    deck = [_NUMBERED.get((color, rank)) for color, rank in tensors["decks"][index].tolist()]
    if Counter(deck) != Counter(FULL_DECK):
        raise fault("the deck is not Hanabi's")
    if not 0 <= (length := int(tensors["num_actions"][index])) <= len(actions):
        raise fault(f"num_actions is {length}, but there are {len(actions)} turns")
    state = State(list(filter(None, deck)), players, Rules())
    for turn, row in enumerate(actions[:length], 1):
        moves, number = encoded_actions(players, state.seat), row[state.seat]
        try:
            if not 0 <= number < len(moves):
                raise IllegalMoveError(f"{number} is no action")
            state.apply(moves[number])
        except IllegalMoveError as error:
            raise fault(f"turn {turn}: {error}") from None
    state.end_if_no_plays_left()
    stated = int(tensors["scores"][index])
    if stated != state.points and not (stated == 0 and state.ending in (STRIKEOUT, UNFINISHED)):
        raise fault(f"it says {stated} points, but the replay gives {state.points}")
    seats = tuple(Seat(f"p{seat}", None) for seat in range(players))
    return Record.of(name, seats, state), Outcome.of(state)
