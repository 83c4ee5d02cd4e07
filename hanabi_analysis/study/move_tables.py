"""The tables that come from replaying every game."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from hanabi_analysis.agents.running import Agent, judge
from hanabi_analysis.game.cards import CARDS
from hanabi_analysis.game.knowledge import ANY, Knowledge, count_hands, unseen
from hanabi_analysis.game.record import TRACE, Record
from hanabi_analysis.game.rules import DISCARD, HINT, PLAY, Event
from hanabi_analysis.metadata import with_wording, wording_of
from hanabi_analysis.study.contents import Contents, StudyGame
from hanabi_analysis.study.schema import AGREEMENT, TABLES, Row

_FROM_MOVE = {
    "action": "action",
    "target": "target",
    "hint_color": "color",
    "hint_rank": "rank",
    "slot": "slot",
}
_FROM_TRACE = {
    "score_before": "points",
    "tokens_before": "tokens",
    "strikes_before": "strikes",
    "deck_before": "cards_left",
    "legal_moves": "legal_moves",
}
# Each measure's title, for one side and the other.
_TITLES = {
    "hints": "{Side}'s hints",
    "plays": "{Side}'s plays",
    "discards": "{Side}'s discards",
    "misplays": "{Side}'s misplays",
    "points_lost": "Points that the {side} lost",
    "hints_played": "Share of {side}'s hints that the {other} played",
    "hints_misplayed": "Share of {side}'s hints that the {other} misplayed",
    "information_per_play": "{Side}'s information per play",
    "communicativeness": "{Side}'s communicativeness",
}
_SIDES = {
    "human": {"Side": "Person", "side": "person", "other": "AI"},
    "ai": {"Side": "AI", "side": "AI", "other": "person"},
}


def moves_table(games: Sequence[StudyGame]) -> pd.DataFrame:
    """One row a move.

    The games' traces are widened column by column, which takes a fraction of the time and memory
    of a Python row for each move.
    """
    table = TABLES["moves"]
    dtypes = {column.name: column.dtype for column in table.columns}

    def decode(column: str, values: Sequence[object], codes: npt.NDArray[Any]) -> object:
        return pd.array(list(values), dtype=dtypes[column]).take(codes.astype(np.intp))

    records = [game.record for game in games]
    traces = b"".join(game.trace or game.record.trace(game.record.deal()) for game in games)
    trace = dict(zip(TRACE, np.frombuffer(traces, np.uint8).reshape(-1, len(TRACE)).T, strict=True))
    seats = np.frombuffer(b"".join(record.movers for record in records), np.uint8)
    every_move = [move for record in records for move in record.moves]
    move_codes = {move: code for code, move in enumerate(set(every_move))}
    moves = np.fromiter(map(move_codes.__getitem__, every_move), np.uint8, len(every_move))
    turns = np.array([len(record.moves) for record in records], dtype=np.intp)
    game = np.repeat(np.arange(len(records)), turns)
    first_seat = np.cumsum([0, *(len(record.seats) for record in records)])
    actors = [seat.actor for record in records for seat in record.seats]
    turn = np.arange(len(game)) - (turns.cumsum() - turns)[game] + 1
    is_new = turn > np.array([record.inherited for record in records], dtype=np.intp)[game]
    data: dict[str, object] = {
        "game": decode("game", [record.id for record in records], game),
        "participant": decode("participant", [each.participant for each in games], game),
        "ai": table.typed("ai", [each.ai for each in games]).take(game),
        "turn": turn,
        "seat": seats,
        "actor": decode("actor", [*actors, None], np.where(is_new, first_seat[game] + seats, -1)),
        "card_color": decode("card_color", [*(c.color for c in CARDS), None], trace["card"]),
        "card_rank": decode("card_rank", [*(c.rank for c in CARDS), None], trace["card"]),
        "success": decode("success", [False, True, None], trace["success"]),
        "seconds": np.concatenate([np.empty(0), *map(_seconds, games)]),
        **{column: trace[field] for column, field in _FROM_TRACE.items()},
    }
    for column, field in _FROM_MOVE.items():
        data[column] = decode(column, [getattr(move, field) for move in move_codes], moves)
    return table.build(data)


def _seconds(game: StudyGame) -> npt.NDArray[np.float64]:
    if game.seconds:
        return np.array(game.seconds, dtype=float)
    return np.full(len(game.record.moves), np.nan)


def agreement_table(games: Sequence[StudyGame], agent: Agent, tries: int) -> pd.DataFrame:
    """One row a move, with what ``agent`` makes of it."""
    return AGREEMENT.from_rows(
        {
            "game": game.id,
            "turn": turn,
            "seat": game.record.movers[turn - 1],
            "actor": game.record.actor(turn),
            **judged._asdict(),
        }
        for game in games
        for turn, judged in enumerate(judge(game.record, agent, tries), 1)
    )


def cards_table(games: Sequence[StudyGame]) -> pd.DataFrame:
    """One row a card that reached a hand."""
    return TABLES["cards"].from_rows(row for game in games for row in _cards(game.record))


def plays_table(games: Sequence[StudyGame]) -> pd.DataFrame:
    """One row a play, with its exact risk and the shortcut."""
    rows, hands, failing, cards, failing_cards, copies = [], [], [], [], [], []
    for game in games:
        known = Knowledge(game.record.deal())
        state, ai = known.state, game.ai
        for turn, seat, move in game.record.turns(known):
            if move.action != PLAY or (slot := move.slot) is None:
                continue
            masks = known.masks[seat]
            if slot == len(masks):  # played blind from the deck
                masks += (ANY,)
            unplayable = masks[slot] & ~known.playable
            success = bool(known.playable >> state.deck[state.in_reach()[slot]].code & 1)
            rows.append(
                {
                    "game": game.id,
                    "participant": game.participant,
                    "ai": ai,
                    "turn": turn,
                    "seat": seat,
                    "actor": game.record.actor(turn),
                    "success": success,
                }
            )
            hands.append(masks)
            failing.append((*masks[:slot], unplayable, *masks[slot + 1 :]))
            cards.append((masks[slot],))
            failing_cards.append((unplayable,))
            copies.append(unseen(known, seat))
    risk = count_hands(failing, copies) / count_hands(hands, copies)
    shortcut = count_hands(failing_cards, copies) / count_hands(cards, copies)
    return TABLES["plays"].from_rows(rows, {"risk": risk, "card_risk": shortcut})


def effects_table(games: Sequence[StudyGame]) -> pd.DataFrame:
    """One row a move, with what it told and what it cost."""
    before, after, copies, replays = [], [], [], []
    for game in games:
        known = Knowledge(game.record.deal())
        best, masks = [known.best_score()], known.masks.copy()
        for event in game.record.events(known):
            if (target := event.move.target) is not None:
                before.append(masks[target])
                after.append(known.masks[target])
                copies.append(unseen(known, target))
            masks = known.masks.copy()  # as the next move finds them
            best.append(known.best_score() if event.card and not event.success else best[-1])
        replays.append((game, known.state.history, best))
    table = TABLES["effects"].from_rows(row for played in replays for row in _effects(*played))
    bits = np.log2(count_hands(before, copies) / count_hands(after, copies))
    table.loc[table.touched.notna(), "bits"] = bits
    return table


def with_behavior(people: pd.DataFrame, games: Sequence[StudyGame]) -> pd.DataFrame:
    """``people``, with the measures of their first games as ``human_hints``, ``ai_hints``, etc."""
    first_games = [game for game in games if game.is_first and not game.seats_mixed]
    first = TABLES["behavior"].from_rows(row for game in first_games for row in _behavior(game, 1))
    columns, words = {}, wording_of(people)
    for actor, names in _SIDES.items():
        side = first[first.actor == actor].groupby("participant")[list(_TITLES)].mean()
        for measure, title in _TITLES.items():
            columns[f"{actor}_{measure}"] = people.participant.map(side[measure]).astype(float)
            words[f"{actor}_{measure}"] = {"title": title.format(**names), "measured": True}
    return with_wording(people.assign(**columns), words)


def behavior_table(study: Contents) -> pd.DataFrame:
    """One row a game and seat."""
    blocks = chain.from_iterable(study.blocks.values())
    block_of = {g.id: block.number for block in blocks for g in block.games if g.participant}
    return TABLES["behavior"].from_rows(
        row for game in study.replayable() for row in _behavior(game, block_of.get(game.id))
    )


def _cards(record: Record) -> Iterator[Row]:
    state = record.deal()
    drawn = {position: (seat, 0) for seat, hand in enumerate(state.hands) for position in hand}
    left: dict[int, tuple[int, str]] = {}
    hints = [0] * len(record.deck)
    # The hand that each move acts on, as it was before the move.
    hands = [
        state.in_reach() if move.target is None else state.hands[move.target].copy()
        for _, _, move in record.turns(state)
    ]
    for turn, (event, hand) in enumerate(zip(state.history, hands, strict=True), 1):
        for slot in event.touched:
            hints[hand[slot]] += 1
        if event.move.slot is not None:
            left[hand[event.move.slot]] = (turn, _fate(event))
            if len(drawn) < len(record.deck):
                drawn[len(drawn)] = (event.seat, turn)
    for position, (seat, turn_drawn) in drawn.items():
        card, known = record.deck[position], position not in record.guessed
        turn_left, fate = left.get(position, (None, "held"))
        yield {
            "game": record.id,
            "position": position,
            "card_color": card.color if known else None,
            "card_rank": card.rank if known else None,
            "seat": seat,
            "turn_drawn": turn_drawn,
            "turn_left": turn_left,
            "hints": hints[position],
            "fate": fate,
        }


def _effects(game: StudyGame, history: Sequence[Event], best: Sequence[int]) -> Iterator[Row]:
    """A game's rows, given the best score still possible after each number of moves."""
    name, ai = game.id, game.ai
    for turn, event in enumerate(history, 1):
        hint = event.card is None
        response = _response_to(history, turn) if hint else None
        lost = best[turn - 1] - best[turn]
        yield {
            "game": name,
            "participant": game.participant,
            "ai": ai,
            "turn": turn,
            "seat": event.seat,
            "actor": game.record.actor(turn),
            "action": event.move.action,
            "touched": len(event.touched) if hint else None,
            "bits": np.nan,  # counted for all hints at once
            "response": response,
            "acted_on": None if response is None else response != "other",
            "lost_last_copy": None if hint else lost > 0,
            "points_lost": lost,
            "best_score": best[turn],
        }


def _response_to(history: Sequence[Event], turn: int) -> str | None:
    """What the receiver of the hint at ``turn`` does next with the cards that it touched."""
    hint = history[turn - 1]
    for event in history[turn : turn + 5]:
        if event.seat == hint.move.target:
            if event.move.slot not in hint.touched:
                return "other"
            return _fate(event)
    return None


def _fate(event: Event) -> str:
    """What a play or a discard does with its card."""
    if event.move.action == DISCARD:
        return "discarded"
    return "played" if event.success else "misplayed"


def _behavior(game: StudyGame, block: int | None) -> Iterator[Row]:
    for seat, count in enumerate(_tallies(game)):
        yield {
            "game": game.id,
            "seat": seat,
            "participant": game.participant,
            "ai": game.ai,
            "actor": game.record.seats[seat].actor,
            "hints": count[HINT],
            "plays": count[PLAY],
            "discards": count[DISCARD],
            "misplays": count["misplays"],
            "points_lost": count["points lost"],
            "hints_played": _share(count["played"], count[HINT]),
            "hints_misplayed": _share(count["misplayed"], count[HINT]),
            "information_per_play": _share(count["facts told"], 2 * count[PLAY]),
            "communicativeness": _share(count[HINT], count["turns with a token"]),
            "game_number": game.number,
            "block": block,
            "score": game.score,
        }


def _tallies(game: StudyGame) -> list[Counter[str | None]]:
    """For each seat: its moves by kind, its hints by response, and what the shares need."""
    record, known = game.record, Knowledge(game.record.deal())
    state, best = known.state, known.best_score()
    counts: list[Counter[str | None]] = [Counter() for _ in record.seats]
    # By seat and slot, which of "color" and "rank" were told. The last slot is the deck's top card.
    told: list[list[set[str]]] = [[set() for _ in range(len(hand) + 1)] for hand in state.hands]
    tokens = state.tokens  # before the move
    for turn, (seat, move, _, success, touched) in enumerate(record.events(known), 1):
        count = counts[seat] if turn > record.inherited else Counter()  # else another's move
        count[move.action] += 1
        if tokens:
            count["turns with a token"] += 1
        tokens = state.tokens
        if move.target is not None:
            for slot in touched:
                told[move.target][slot].add("color" if move.color else "rank")
        elif move.slot is not None:
            facts = told[seat].pop(move.slot)
            told[seat].append(set())
            if move.action == PLAY:
                count["facts told"] += len(facts)
            if not success:
                before, best = best, known.best_score()
                count["points lost"] += before - best
                count["misplays"] += move.action == PLAY
    for turn, event in enumerate(state.history, 1):
        if event.card is None and turn > record.inherited:
            counts[event.seat][_response_to(state.history, turn)] += 1
    return counts


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
