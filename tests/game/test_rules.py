import copy
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hanabi_analysis.errors import ArgumentError, IllegalMoveError
from hanabi_analysis.game.cards import CARDS, COLORS, FULL_DECK, RANKS, Card, shuffled_deck
from hanabi_analysis.game.rules import SERVER, STANDARD, Move, Rules, State

# Printed by random.shuffle under Python 2.7.18.
PYTHON_2 = {
    1: "g4 r5 r1 r3 y4 b1 r2 y2 y2 w1 g1 y1 b3 r3 w2 y4 b5 r4 y5 g2 w2 g5 b2 w5 w4 "
    "g3 y1 w3 y3 b1 r4 b4 b1 g4 w3 b4 g1 r2 y3 r1 g1 g2 b2 w4 w1 w1 y1 b3 r1 g3",
    7: "y3 y5 y1 w1 g4 b4 y2 y1 w4 b3 g3 y2 g3 r1 b2 g1 w4 g5 w2 w1 b3 w3 b1 w3 b5 "
    "b4 b2 r3 r1 w5 y1 y4 r4 r1 r4 g2 b1 r2 r3 r2 y4 g1 w1 g1 r5 w2 g2 b1 g4 y3",
    9999: "y3 r4 r2 y3 w3 g2 y5 w4 r1 w1 g5 w4 b1 g1 w3 b1 g1 w2 y4 r4 y1 w5 b3 r3 y2 "
    "r5 b2 r1 r2 b3 g3 w1 g3 y1 b5 b1 y4 r3 w2 g1 w1 y1 b4 b2 g4 y2 b4 g2 g4 r1",
}
# Whoever always plays the oldest card plays these in order.
EASY = [Card(c, r) for c in COLORS for r in RANKS]
EASY = (
    EASY[0:10:2] + EASY[1:10:2] + EASY[10:] + list((Counter(FULL_DECK) - Counter(CARDS)).elements())
)


@pytest.mark.parametrize("seed", PYTHON_2)
def test_the_shuffle_is_python_2s(seed):
    assert " ".join(f"{c.color[0]}{c.rank}" for c in shuffled_deck(seed)) == PYTHON_2[seed]


@pytest.mark.parametrize(("players", "size"), [(2, 5), (3, 5), (4, 4), (5, 4)])
def test_each_seat_is_dealt_a_whole_hand(players, size):
    state = State(FULL_DECK, players)
    assert state.hand(1) == list(FULL_DECK[size : 2 * size])
    assert state.cards_left == 50 - players * size


def test_bad_tables_are_refused():
    with pytest.raises(ArgumentError, match="2 to 5 players"):
        State(FULL_DECK, 6)
    with pytest.raises(ArgumentError, match="50 cards"):
        State(FULL_DECK[1:])


def test_a_perfect_game_ends_at_once():
    state = State(EASY)
    for _ in range(25):
        assert state.apply(Move.play(0)).success
    assert (state.ending, state.score, state.tokens, state.legal_moves()) == ("perfect", 25, 8, [])


def test_a_five_returns_a_token():
    state = State(EASY)
    for move in [Move.hint(1, rank=1), Move.hint(0, rank=1), *[Move.play(0)] * 4]:
        state.apply(move)
    assert state.tokens == 6
    state.apply(Move.play(0))
    assert state.tokens == 7


@pytest.mark.parametrize(("rules", "score"), [(SERVER, 1), (STANDARD, 0)])
def test_the_score_after_a_strikeout(rules, score):
    state = State(EASY, rules=rules)
    for slot in (0, 4, 3, 3):
        state.apply(Move.play(slot))
    assert (state.ending, state.points, state.score) == ("strikeout", 1, score)


def test_only_the_server_allows_a_discard_at_eight_tokens():
    with pytest.raises(IllegalMoveError, match="8 tokens"):
        State(EASY).apply(Move.discard(0))
    state = State(EASY, rules=SERVER)
    state.apply(Move.discard(0))
    assert state.tokens == 8


@pytest.mark.parametrize(("players", "turns"), [(2, 42), (3, 38), (4, 38), (5, 35)])
def test_everyone_has_one_turn_after_the_last_draw(players, turns):
    state = State(FULL_DECK, players, SERVER)
    while state.ending == "unfinished":
        state.apply(Move.discard(0))
    assert (state.ending, len(state.history)) == ("deck_out", turns)


EVERY_MOVE = [
    *(make(slot) for make in (Move.play, Move.discard) for slot in range(-1, 6)),
    *(Move.hint(seat, color=color) for seat in range(-1, 6) for color in (*COLORS, "pink")),
    *(Move.hint(seat, rank=rank) for seat in range(-1, 6) for rank in range(7)),
    Move.hint(1),
    Move.hint(1, color="red", rank=1),
    Move("pass"),
]


@given(
    st.integers(0, 10**6),
    st.integers(2, 5),
    st.builds(Rules, *[st.booleans()] * 2, deck_plays=st.booleans()),
)
def test_random_games_keep_the_rules(seed, players, rules):
    rng, state = random.Random(seed), State(shuffled_deck(seed), players, rules)
    while legal := state.legal_moves():
        assert state.count_legal_moves() == len(legal) == len(set(legal))
        before = copy.copy(vars(state)) | {"hands": copy.deepcopy(state.hands)}
        for move in rng.sample([move for move in EVERY_MOVE if move not in legal], 8):
            with pytest.raises(IllegalMoveError):
                state.apply(move)
        assert vars(state) == before
        cautious = [move for move in legal if move.action != "play"]
        state.apply(rng.choice(cautious if rng.random() < 0.85 else legal))

        played = [Card(color, r + 1) for color, top in state.stacks.items() for r in range(top)]
        held = [card for seat in range(players) for card in state.hand(seat)]
        undrawn = list(state.deck[50 - state.cards_left :])
        assert Counter(played + held + undrawn + state.discards) == Counter(FULL_DECK)
        assert 0 <= state.tokens <= 8
        assert state.points == len(played)
    assert state.ending in ("strikeout", "deck_out")


@pytest.mark.parametrize("named", [{"color": "pink"}, {"rank": 6}, {"rank": 0}])
def test_an_empty_hint_must_still_name_a_colour_or_rank(named):
    state = State(shuffled_deck(1), 2, Rules(empty_hints=True))
    with pytest.raises(IllegalMoveError, match="no card is"):
        state.apply(Move.hint(1, **named))
    assert state.tokens == 8
