import dataclasses
import random

import numpy as np
import pyspiel
import pytest

import hanabi_analysis as ha
from hanabi_analysis.errors import ArgumentError, InsufficientDataError
from hanabi_analysis.game.cards import COPIES, shuffled_deck
from hanabi_analysis.game.knowledge import Knowledge
from hanabi_analysis.game.rules import HAND_SIZE, STANDARD, State
from hanabi_analysis.game.view import view
from tests.studies import games_of, with_games

THEIR_COLORS = ["red", "yellow", "green", "white", "blue"]


def in_their_words(move, seat, players):
    if move.action != "hint":
        return f"({move.action.title()} {move.slot})"
    named = f"color {move.color[0].upper()}" if move.color else f"rank {move.rank}"
    return f"(Reveal player +{(move.target - seat) % players} {named})"


def side_by_side(players, seed, seat=None):
    """A random game in both engines. Most plays are made to succeed, so that games run long."""
    rng, known = random.Random(seed), Knowledge(State(shuffled_deck(seed), players))
    ours, theirs = known.state, pyspiel.load_game("hanabi", {"players": players})
    theirs, deck = theirs.new_initial_state(), iter(ours.deck)
    while not theirs.is_terminal():
        if theirs.is_chance_node():
            card = next(deck)
            theirs.apply_action(5 * THEIR_COLORS.index(card.color) + card.rank - 1)
            continue
        seen = view(known)
        yield view(known, seat), theirs
        moves, hand = seen.legal_moves(), ours.hand(ours.seat)
        good = [m for m in moves if m.action == "play" and seen.is_playable(hand[m.slot])]
        dead = [m for m in moves if m.action == "discard" and seen.is_dead(hand[m.slot])]
        careful = good or (seed % 2 and dead) or [m for m in moves if m.action != "play"]
        move = rng.choice(moves if rng.random() < 0.04 * (seed % 4) else careful)
        theirs.apply_action(seen.actions().index(move))
        known.apply(move)
    assert not ours.legal_moves()


@pytest.mark.parametrize(("players", "bits"), [(2, 658), (3, 956), (4, 1041), (5, 1280)])
def test_the_encoding_is_openspiels(players, bits):
    vectors, after_a_five = [], set()
    for seed in range(40):
        for seen, theirs in side_by_side(players, seed):
            vectors.append(seen.vector())
            assert vectors[-1].tolist() == theirs.observation_tensor(seen.seat)
            legal = {n: move for n, move in enumerate(seen.actions()) if move in seen.legal_moves()}
            assert list(legal) == theirs.legal_actions()
            assert len(seen.actions()) == theirs.num_distinct_actions()
            for number, move in legal.items():
                assert in_their_words(move, seen.seat, players) == theirs.action_to_string(number)
            if seen.history and seen.history[-1].success and seen.history[-1].card.rank == 5:
                after_a_five.add(vectors[-1][-35 * players * HAND_SIZE[players] - 1])
    assert np.shape(vectors)[1] == bits
    assert np.any(vectors, axis=0).mean() > 0.97  # the games reach nearly every bit
    assert after_a_five == {0, 1}  # with and without a token won back


@pytest.mark.parametrize("players", [2, 4])
def test_a_watchers_encoding_is_openspiels(players):
    for seat in range(players):
        for seen, theirs in side_by_side(players, seed=seat, seat=seat):
            assert seen.vector().tolist() == theirs.observation_tensor(seat)


@pytest.mark.parametrize("players", [2, 5])
def test_beliefs_weigh_each_possible_card_by_its_copies_left(players):
    size = HAND_SIZE[players]
    for seen, _ in side_by_side(players, seed=4):
        expected = seen.vector().astype(float)
        slots = expected[-35 * players * size :].reshape(players, size, 35)
        for distance, hand in enumerate(slots):
            for slot, cards in enumerate(seen.knowledge((seen.seat + distance) % players)):
                left = {c: COPIES[c.rank] - seen.discards.count(c) - seen.is_dead(c) for c in cards}
                for card, copies in left.items():
                    place = 5 * THEIR_COLORS.index(card.color) + card.rank - 1
                    hand[slot, place] = copies / sum(left.values())
        assert np.allclose(seen.vector(beliefs=True), expected)


def test_decisions_are_the_moves_of_the_table():
    study = ha.demo_study(8)
    found, moves = study.decisions(), study.moves.query("actor == 'human'")
    for column in "game", "turn", "participant":
        assert getattr(found, column).tolist() == moves[column].tolist()
    assert found.legal.sum(axis=1).tolist() == moves.legal_moves.tolist()
    assert found.legal[np.arange(len(found)), found.actions].all()
    for row in range(0, len(found), 37):
        position = study.position(found.game[row], found.turn[row])
        assert np.array_equal(found.observations[row], position.view.vector())
        assert position.view.actions()[found.actions[row]] == position.move
    assert repr(found).endswith("658 bits and 20 actions; 0 left out (simulated data)>")
    assert len(study.decisions("ai")) + len(found) == len(study.decisions(None)) == len(study.moves)
    assert set(study.decisions(games=["SIM-0003"]).game) == {"sim-0003"}


def test_decisions_count_what_they_leave_out():
    two, three = ha.simulate(["full"] * 2, 2), ha.simulate(["random"] * 3, 3)
    first, second = games_of(two)
    games = [first, dataclasses.replace(second, seats_mixed=True), games_of(three)[2]]
    study = with_games(two, games)
    turns = study.games.turns.tolist()
    with pytest.raises(ArgumentError, match=r"choose players= from \[2, 3\]"):
        study.decisions("ai")
    pairs, trios = study.decisions("ai", players=2), study.decisions("ai", players=3)
    assert (len(pairs), pairs.dropped) == (turns[0], turns[1] + turns[2])
    assert (trios.observations.shape, trios.legal.shape[1]) == ((turns[2], 956), 30)
    with pytest.raises(InsufficientDataError, match="actor=None takes every player's"):
        two.decisions()


def test_a_play_from_the_deck_has_no_number():
    [game] = games_of(two := ha.simulate(["intentional"] * 2, 1, rules="standard"))
    made = int(two.moves.query("deck_before == 1").turn.min()) - 1
    record = dataclasses.replace(
        game.record,
        rules=dataclasses.replace(STANDARD, deck_plays=True),
        moves=(*game.record.moves[:made], ha.Move.play(5), ha.Move.play(0)),
        movers=game.record.movers[: made + 2],
    )
    found = with_games(two, [dataclasses.replace(game, record=record)]).decisions("ai")
    assert (len(found), found.dropped, found.turn[-1]) == (made + 1, 1, made + 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actor": "person"}, "actor must be one of"),
        ({"games": "sim-0001"}, "must list game IDs"),
        ({"games": ["nobody"]}, "no game 'nobody'"),
        ({"players": 3}, "players must be one of 2"),
    ],
)
def test_wrong_arguments(options, message):
    with pytest.raises(ArgumentError, match=message):
        ha.demo_study(3).decisions(**options)
