"""The network's inputs, and what a player must recall of the game to know them.

There is a row for the table, and one for each legal move. Most inputs run from 0 to 1. Trained
weights depend on their order and arithmetic.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hanabi_analysis.game.cards import CARDS, COPIES
from hanabi_analysis.game.knowledge import ANY, TOUCHES
from hanabi_analysis.game.rules import DISCARDS, HINTS, PLAYS, Event
from hanabi_analysis.jit import Compiler

Array = Any  # of numbers or of records, whose fields are attributes in a kernel
kernel = Compiler([Path(__file__)], forceinline=True)

# A move's code is ten times its kind, plus its slot or the number of what it names.
PLAY, DISCARD, HINT = 1, 2, 3
CODES = {
    **{move: 10 * PLAY + slot for slot, move in enumerate(PLAYS)},
    **{move: 10 * DISCARD + slot for slot, move in enumerate(DISCARDS)},
    **{move: 10 * HINT + n for hints in HINTS for n, move in enumerate(hints.values())},
}
NAMED = np.array([TOUCHES[named] for named in HINTS[0]])  # five colours, then five ranks
ONES, FIVES = TOUCHES[1], TOUCHES[5]
BY_COLOR, BY_RANK = 1, 2
_COPIES = np.array([COPIES[card.rank] for card in CARDS])
INPUTS = 64
# What a card is likely to be, by the copies that fit its hints. `last` is a needed last copy.
_ODDS = np.dtype([(name, float) for name in ("playable", "dead", "last", "rank", "wait", "held")])


def _record(fields: str) -> "np.dtype[np.void]":
    return np.dtype([(name, np.int64) for name in fields.split()], align=True)


# `told` has BY_COLOR and BY_RANK. The fields after `touched` are about the last hint on the card:
# its turn (0 if none), kind and size, and whether the card could then be playable.
_SLOT = _record(
    "mask drawn told touches touched kind among oldest newest news hopeful sibling_played"
)
# A guess is a play that hints did not make sure. An invitation is a hint that allows one.
_HABITS = _record(
    "moves hints color_hints idle_hints discards chop_discards touched_discards guesses "
    "failed_guesses invitations accepted took_oldest took_newest seen seen_playable "
    "last last_failed last_answered last_discard last_hint"
)


class Situation(NamedTuple):
    """The cards on the table and in the partner's hand. Sets of identities are masks."""

    turn: int
    playable: int
    dead: int
    last: int
    held: int  # by the partner
    wait: Array  # for each identity, the cards that must be played before it
    unspent: Array
    unseen: Array


def pack(event: Event) -> bytes:
    """Four bytes for `recall`: the mover, the move, the card or target, and the slots touched."""
    seat, move, card, _, touched = event
    if card is not None:
        return bytes((seat, CODES[move], card.code, 0))
    return bytes((seat, CODES[move], move.target or 0, sum([1 << slot for slot in touched])))


@kernel
def recall(history: bytes) -> tuple[Array, Array, Array, Array, int, int]:
    """The hands' slots, the habits, discards by slot, unspent copies, and the playable and dead."""
    hands, habits = np.zeros((2, 6), _SLOT), np.zeros(2, _HABITS)
    discarded, unspent = np.zeros((2, 6), np.int64), _COPIES.copy()
    playable_at = np.zeros(len(history) // 4 + 1, np.int64)
    playable, dead = ONES, 0
    for seat in range(2):
        for slot in hands[seat]:  # the sixth stands for the top of the deck, and never changes
            slot.mask = ANY
    for turn in range(1, len(playable_at)):
        at = 4 * turn - 4
        seat, code, about = history[at], history[at + 1], history[at + 2]
        kind, index, hand, mover = code // 10, code % 10, hands[seat], habits[seat]
        playable_at[turn] = playable
        _note_answer(mover, hand, turn, index if kind == PLAY else -1, playable)
        mover.moves += 1
        mover.last = kind
        mover.last_failed = kind == PLAY and not playable >> about & 1
        mover.last_answered = kind != HINT and 0 < hand[index].touched == turn - 1
        if kind == HINT:
            mover.hints += 1
            mover.color_hints += index < 5
            mover.idle_hints += not _tell(hands[about], index, history[at + 3], turn, playable)
            mover.last_hint = BY_COLOR if index < 5 else BY_RANK
            continue
        slot = hand[index]
        if slot.touched and slot.hopeful:
            habits[1 - seat].seen += 1
            habits[1 - seat].seen_playable += playable_at[slot.touched] >> about & 1
        if kind == DISCARD:
            mover.discards += 1
            mover.chop_discards += index == _chop(hand)
            mover.touched_discards += slot.touched > 0
            mover.last_discard = index + 1
            discarded[seat, index] += 1
        else:
            mover.guesses += slot.mask & ~playable != 0
            mover.failed_guesses += mover.last_failed
            for other in hand:
                other.sibling_played |= 0 < other.touched == slot.touched
            if not mover.last_failed:
                dead |= 1 << about
                playable = (ONES | (dead & ~FIVES) << 1) & ~dead
        unspent[about] -= 1
        for later in range(index, 5):
            hand[later] = hand[later + 1]
        hand[4].drawn = turn
    return hands, habits, discarded, unspent, playable, dead


@kernel
def features(history: bytes, counters: bytes, cards: bytes, legal: bytes) -> Array:
    """The rows for the ``legal`` moves' codes, after the table's own.

    ``counters`` is the seat, tokens, strikes and cards left. ``cards`` is the partner's hand.
    """
    hands, habits, discarded, unspent, playable, dead = recall(history)
    seat, size = counters[0], 0
    our_hand, their_hand = hands[seat], hands[1 - seat]
    table = _table(len(history) // 4 + 1, playable, dead, unspent, cards)
    for code in legal:
        size += code // 10 == PLAY
    odds = np.zeros(size, _ODDS)
    for i in range(size):
        _weigh(odds[i], our_hand[i].mask, table)
    rows = np.zeros((len(legal) + 1, INPUTS), np.float32)
    at = _situation(rows[0], counters, our_hand, odds, their_hand, cards, table)
    at = _habits(rows[0], at, habits[seat])
    _habits(rows[0], at, habits[1 - seat])
    for n in range(len(legal)):
        index = legal[n] % 10
        if legal[n] // 10 == HINT:
            _hint(rows[n + 1], index, their_hand, cards, our_hand, habits[seat], table)
        else:
            _card(rows[n + 1], index, our_hand, odds, habits[seat], discarded[seat, index], table)
    return rows


@kernel
def _chop(hand: Array) -> int:
    """The oldest slot that no hint has touched, or 5."""
    slot = 0
    while hand[slot].touched:
        slot += 1
    return slot


@kernel
def _tell(hand: Array, named: int, touched: int, turn: int, playable: int) -> bool:
    """Note a hint, and return whether it said anything new of a card that it touched."""
    among, any_news = 0, False
    for i in range(5):
        among += touched >> i & 1
    for i in range(5):
        slot = hand[i]
        if not touched >> i & 1:
            slot.mask &= ~NAMED[named]
            continue
        slot.kind = BY_COLOR if named < 5 else BY_RANK
        slot.news = not slot.told & slot.kind
        slot.mask &= NAMED[named]
        slot.told |= slot.kind
        slot.touches += 1
        slot.touched, slot.among, slot.sibling_played = turn, among, 0
        slot.oldest, slot.newest = touched % (1 << i) == 0, touched >> i == 1
        slot.hopeful = slot.mask & playable != 0
        any_news |= slot.news != 0
    return any_news


@kernel
def _note_answer(mover: Array, hand: Array, turn: int, played: int, playable: int) -> None:
    """Note whether a player guessed on the hint just given, and on which of its cards."""
    oldest = newest = -1
    for i in range(5):
        if 0 < hand[i].touched == turn - 1 and hand[i].hopeful and hand[i].mask & ~playable:
            oldest, newest = i if oldest < 0 else oldest, i
    if oldest >= 0:
        mover.invitations += 1
        mover.accepted += oldest <= played <= newest
        mover.took_oldest += played == oldest != newest
        mover.took_newest += played == newest != oldest


@kernel
def _put(row: Array, at: int, values: Array) -> int:
    for i in range(len(values)):
        row[at + i] = values[i]
    return at + len(values)


@kernel
def _table(turn: int, playable: int, dead: int, unspent: Array, cards: bytes) -> Situation:
    wait, unseen, last, held = np.zeros(25, np.int64), unspent.copy(), 0, 0
    for color in range(5):
        ahead, lost = 0, False
        for code in range(5 * color, 5 * color + 5):
            if not dead >> code & 1:
                lost |= unspent[code] == 0
                last |= (unspent[code] == 1 and not lost) << code
                wait[code] = ahead
                ahead += 1
    for code in cards:
        unseen[code] -= 1
        held |= 1 << code
    return Situation(turn, playable, dead, last, held, wait, unspent, unseen)


@kernel
def _share(mask: int, wanted: int, copies: Array) -> float:
    """The share of the ``copies`` in ``mask`` that are ``wanted``."""
    part = total = 0
    for code in range(25):
        count = copies[code] * (mask >> code & 1)
        total += count
        part += count * (wanted >> code & 1)
    return part / max(total, 1)


@kernel
def _weigh(odds: Any, mask: int, table: Situation) -> None:
    odds.playable = _share(mask, table.playable, table.unseen)
    odds.dead = _share(mask, table.dead, table.unseen)
    odds.last = _share(mask, table.last, table.unseen)
    odds.held = _share(mask, table.held & ~table.dead, table.unseen)
    total = rank = wait = 0
    for code in range(25):
        count = table.unseen[code] * (mask >> code & 1)
        total += count
        rank += count * (code % 5)
        wait += count * table.wait[code]
    odds.rank, odds.wait = rank / max(4 * total, 1), wait / max(4 * total, 1)


@kernel
def _situation(
    row: Array,
    counters: bytes,
    our_hand: Array,
    odds: Array,
    their_hand: Array,
    cards: bytes,
    table: Situation,
) -> int:
    tokens, strikes, deck = counters[1], counters[2], counters[3]
    best_play = best_discard = best_hinted = 0.0
    own_touched = points = playable = sure = told = junk = misled = precious = touched = 0
    for i in range(len(odds)):
        best_play, best_discard = max(best_play, odds[i].playable), max(best_discard, odds[i].dead)
        own_touched += our_hand[i].touched > 0
        if 0 < our_hand[i].touched == table.turn - 1:
            best_hinted = max(best_hinted, odds[i].playable)
    for code in range(25):
        points += table.dead >> code & 1
    for i in range(len(cards)):
        slot, fits = their_hand[i], table.playable >> cards[i] & 1
        playable += fits
        sure += not slot.mask & ~table.playable
        junk += not slot.mask & ~table.dead
        touched += slot.touched > 0
        told += fits and slot.touched > 0
        misled += not fits and slot.touched > 0 and slot.mask & table.playable != 0
        precious += not slot.touched and table.last >> cards[i] & 1
    next_out = 1 << cards[_chop(their_hand)] if _chop(their_hand) < len(cards) else 0
    # A constant and the hint tokens; then the strikes, the deck and the score
    supply = (1.0, tokens / 8, tokens == 0, tokens == 1, tokens == 2, tokens == 8)
    stage = (strikes == 1, strikes == 2, deck / 40, deck == 0, 1 / (1 + deck / 2), points / 25)
    # The best chances in one's own hand
    mine = (best_play, best_play == 1, best_discard, best_hinted, own_touched / 5)
    # The partner's cards: playable, known, hinted, known dead, misleading, last copies, touched
    partner = (playable / 2, sure > 0, told / 2, junk > 0, misled / 2, precious / 2, touched / 5)
    # Whether the card that the partner would discard next is a last copy, or playable
    at_risk = (next_out & table.last != 0, next_out & table.playable != 0)
    return _put(row, 0, np.array(supply + stage + mine + partner + at_risk))


@kernel
def _habits(row: Array, at: int, of: Any) -> int:
    # The player's last move, whether it failed, and whether it used a card just hinted
    last = (of.last == HINT, of.last == PLAY, of.last == DISCARD, of.last_failed, of.last_answered)
    # Each ratio starts at 0, and moves towards the player's habit as the evidence grows.
    habits = (
        of.hints / (of.moves + 2),
        of.discards / (of.moves + 2),
        (2 * of.color_hints - of.hints) / (of.hints + 2),
        of.idle_hints / (of.hints + 2),
        (2 * of.chop_discards - of.discards) / (of.discards + 1),
        of.touched_discards / (of.discards + 1),
        of.guesses / (of.guesses + 3),
        of.failed_guesses / (of.guesses + 1),
        (2 * of.accepted - of.invitations) / (of.invitations + 1),
        (of.took_newest - of.took_oldest) / (of.took_newest + of.took_oldest + 1),
        (2 * of.seen_playable - of.seen) / (of.seen + 2),
    )
    return _put(row, at, np.array(last + habits))


@kernel
def _card(
    row: Array, i: int, hand: Array, odds: Array, habits: Any, discarded: int, table: Situation
) -> None:
    """A play or discard of slot ``i``."""
    slot, chance, mask = hand[i], odds[i], hand[i].mask
    just_told = 0 < slot.touched == table.turn - 1
    invited = just_told and chance.playable > 0
    likelier = deader = safer = fresher = 0
    twin_before = twin_after = invited_before = invited_after = untouched_after = False
    for j in range(len(odds)):
        likelier += odds[j].playable > chance.playable
        deader += odds[j].dead > chance.dead
        safer += odds[j].last < chance.last
        fresher += hand[j].touched > slot.touched
        also_invited = hand[j].touched == slot.touched and odds[j].playable > 0
        twin_before |= j < i and hand[j].mask == mask
        twin_after |= j > i and hand[j].mask == mask
        invited_before |= j < i and also_invited
        invited_after |= j > i and also_invited
        untouched_after |= j > i and not hand[j].touched
    # Its slot and look-alikes, how long it has been held, and whether this slot is often discarded
    place = (1.0, i == 0, i == 1, i == 2, i == 3, i >= 4, twin_before, twin_after)
    age = (i == _chop(hand), not (slot.touched or untouched_after), (table.turn - slot.drawn) / 30)
    habit = (discarded / (habits.discards + 1), habits.last_discard == i + 1)
    # What it is, by counting the cards in sight
    likely = (chance.playable, chance.dead, chance.last, chance.rank, chance.wait, chance.held)
    certain = (chance.playable == 1, chance.playable == 0, chance.dead == 1, chance.last == 1)
    best = (likelier == 0, deader == 0, safer == 0, chance.last == 0)
    # What it is, by hints alone
    surely = (not mask & ~table.playable, not mask & ~table.dead, not mask & (mask - 1))
    maybe = (_share(mask, table.playable, table.unspent), mask & table.playable != 0)
    known = (not mask & table.dead, not mask & ~FIVES, not mask & ~ONES)
    told = (slot.told == 0, slot.told == BY_COLOR, slot.told == BY_RANK, slot.touches / 3)
    # The last hint on it
    asked = (just_told, invited, invited and not invited_before, invited and not invited_after)
    hint = (slot.kind == BY_COLOR, slot.oldest, slot.newest, slot.news, slot.hopeful)
    recency = 2 / (table.turn - slot.touched + 1) if slot.touched else 0.0
    since = (recency, slot.touched > 0 and not fresher, slot.sibling_played)
    among = (1 / slot.among if slot.touched else 0.0, 0 < slot.drawn >= table.turn - 2)
    at = _put(row, 0, np.array(place + age + habit + likely + certain + best))
    _put(row, at, np.array(surely + maybe + known + told + asked + hint + since + among))


@kernel
def _hint(
    row: Array,
    named: int,
    hand: Array,
    cards: bytes,
    our_hand: Array,
    habits: Any,
    table: Situation,
) -> None:
    """A hint that names colour or rank number ``named``."""
    kind = BY_COLOR if named < 5 else BY_RANK
    touched = first_touch = news = repeats = completed = made_sure = made_junk = 0
    good = good_news = good_again = good_completed = twins = dead = saved = soon = 0
    misleading = costly = seems_dead = seen = hopeful_first = hopeful_last = oldest = newest = 0
    hope = false_hope = maybe_mine = good_rank = good_slot = good_fresh = 0.0
    for i in range(len(cards)):
        slot, bit = hand[i], 1 << cards[i]
        after = slot.mask & (NAMED[named] if bit & NAMED[named] else ~NAMED[named])
        unsure = slot.mask & ~table.playable != 0
        made_sure += unsure and not after & ~table.playable
        made_junk += slot.mask & ~table.dead != 0 and not after & ~table.dead
        if not bit & NAMED[named]:
            continue
        is_news, completes = not slot.told & kind, slot.told == BY_COLOR + BY_RANK - kind
        touched += 1
        first_touch += not slot.touched
        news += is_news
        completed += completes
        repeats += 0 < slot.touched == table.turn - 2
        dead += bit & table.dead != 0
        saved += bit & table.last != 0 and not slot.touched
        soon += table.wait[cards[i]] == 1
        oldest, newest = oldest or bit, bit
        if after & table.playable:
            hopeful_first, hopeful_last = hopeful_first or bit, bit
        chance = _share(after, table.playable, table.unspent)
        if bit & table.playable:
            good += 1
            good_news += is_news and unsure
            good_again += slot.touched > 0
            good_completed += completes and unsure
            twins += seen & bit != 0
            hope, good_slot = max(hope, chance), (i + 1) / 5
            good_rank = (cards[i] % 5 + 1) / 5
            good_fresh = 2 / (table.turn - slot.drawn + 1)
            for mine in our_hand:
                if mine.touched:
                    maybe_mine = max(maybe_mine, _share(mine.mask, bit, table.unseen))
        elif after & table.playable:
            misleading += 1
            costly += bit & table.last != 0
            false_hope = max(false_hope, chance)
        else:
            seems_dead += after & table.dead != 0 and not bit & table.dead
        seen |= bit
    next_out = 1 << cards[_chop(hand)] if _chop(hand) < len(cards) else 0
    # What it names, how many cards it touches or tells news of, and how many it settles
    names = (1.0, named < 5, named == 5, named == 6, named == 7, named == 8, named == 9)
    reach = (touched / 3, touched == 1, first_touch / 3, news / 3, news == 0, repeats > 0)
    settles = (completed / 2, made_sure > 0, made_sure / 2, made_junk > 0, made_junk / 2)
    # The playable cards that it touches, and the others
    helps = (good > 0, good / 2, good == touched, good_news > 0, good_again > 0, good_completed > 0)
    which = (twins > 0, hope, maybe_mine, good_rank, good_slot, good_fresh)
    others = (dead / 2, dead == touched, saved > 0, soon > 0, seen & table.last != 0)
    harms = (misleading > 0, misleading / 2, costly > 0, false_hope, seems_dead > 0)
    # The card that a partner would pick, by each of the usual conventions
    ends = (oldest & table.playable != 0, newest & table.playable != 0)
    first = (hopeful_first & table.playable != 0, hopeful_first & ~table.playable != 0)
    last = (hopeful_last & table.playable != 0, hopeful_last & ~table.playable != 0)
    # Whether it touches the next discard or an end of the hand, and is of the kind last given
    saves = (seen & next_out != 0, seen & next_out & table.last != 0)
    place = (seen >> cards[0] & 1, seen >> cards[len(cards) - 1] & 1, habits.last_hint == kind)
    at = _put(row, 0, np.array(names + reach + settles + helps + which))
    _put(row, at, np.array(others + harms + ends + first + last + saves + place))
