import dataclasses
import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hanabi_analysis as ha
from hanabi_analysis.agents import Full, Intentional, Outer
from hanabi_analysis.game.cards import CARDS, FULL_DECK, shuffled_deck
from hanabi_analysis.game.knowledge import Knowledge
from hanabi_analysis.game.record import Position
from hanabi_analysis.game.rules import SERVER, State
from hanabi_analysis.game.view import view
from tests.studies import games_of, with_games

AIS = ["outer", "intentional", "full"]


def own_games(study, ai):
    return with_games(study, [g for g in games_of(study) if g.ai == ai and not g.seats_mixed])


@pytest.mark.parametrize(
    ("ai", "moves", "forced"),
    [("outer", 14_152, None), ("intentional", 20_232, 19_786), ("full", 17_405, 17_307)],
)
def test_every_logged_move_is_allowed(study, ai, moves, forced):
    judged = own_games(study, ai).agreement(ai).query("actor == 'ai'")
    assert len(judged) == judged.agrees.sum() == moves
    assert judged.reason.str.fullmatch(r"[A-Z][^.]+\.").all()
    assert forced in (None, (judged.options == 1).sum())


def test_how_often_a_log_leaves_outers_memory_open(study):
    ambiguous = 0
    for game in games_of(own_games(study, "outer")):
        known, outer = Knowledge(game.record.deal()), Outer()
        for _, _, move in game.record.turns(known):
            if known.state.seat == 0:
                outer.observe(view(known), move)
                ambiguous += len(outer._after_move[1]) > 1
    assert ambiguous == 6446


def test_the_ais_do_not_allow_each_others_moves(study):
    games = with_games(study, games_of(own_games(study, "full"))[:50])
    assert games.agreement("intentional").query("actor == 'ai'").agrees.mean() < 0.8


# Means of 10,000 games by an independent program; the first mover is the row.
SELF_PLAY = [[12.98, 13.04, 6.75], [13.19, 12.62, 14.65], [7.24, 14.86, 17.15]]


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), list(itertools.product(range(3), repeat=2)))
def test_self_play(first, second):
    games = ha.simulate([AIS[first], AIS[second]], 10_000, seed=1, workers=2, progress=False).games
    assert games.score.mean() == pytest.approx(SELF_PLAY[first][second], abs=0.2)


@pytest.mark.parametrize("rules", ["server", "standard"])
@pytest.mark.parametrize("name", [*AIS, "random"])
def test_an_agent_makes_only_the_legal_moves_that_it_says_it_allows(name, rules):
    study = ha.simulate([name, "random"], 30, rules=rules)
    assert study.agreement(name).query("seat == 0").agrees.all()
    if rules == "standard":
        assert study.moves.query("action == 'discard' and tokens_before == 8").empty


def test_outer_counts_hints_that_it_did_not_give_as_aimed_at_every_card():
    known = Knowledge(State(FULL_DECK, rules=SERVER))  # seat 0 holds green 1, 1, 1, 2, 2
    known.apply(ha.Move.discard(4))
    before = view(known)
    assert set(Outer().allowed(before)) == {ha.Move.hint(0, color="green"), ha.Move.hint(0, rank=1)}
    known.apply(ha.Move.hint(0, color="green"))
    known.apply(ha.Move.discard(3))
    assert Outer().allowed(view(known)) == [ha.Move.hint(0, rank=1)]


def test_one_outer_can_be_asked_about_many_games():
    study, reused = ha.simulate(["outer", "outer"], 3), Outer()
    for turn, game in itertools.product([9, 10, 21, 5], study.games.game):
        seen = study.position(game, turn).view
        assert reused.allowed(seen) == Outer().allowed(seen)


def test_full_acts_on_a_hint_that_intentional_only_notes():
    known = Knowledge(State(FULL_DECK, rules=SERVER))
    known.apply(ha.Move.hint(1, color="green"))
    assert Full().allowed(view(known)) == [ha.Move.play(0)]
    assert Intentional().allowed(view(known)) == [ha.Move.hint(0, rank=1)]
    assert Intentional().reason(view(known), ha.Move.play(0)) is None


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_knowledge_is_what_the_hints_leave_possible(seed, players):
    rng, known = random.Random(seed), Knowledge(State(shuffled_deck(seed), players))
    state, possible = known.state, [set(CARDS) for _ in range(50)]
    while moves := state.legal_moves():
        seen = view(known)
        assert seen.legal_moves() == moves
        for seat, hand in enumerate(state.hands):
            assert list(map(set, seen.knowledge(seat))) == [possible[card] for card in hand]
        for card in CARDS:
            assert bool(known.playable >> card.code & 1) == seen.is_playable(card)
            assert bool(known.dead >> card.code & 1) == seen.is_dead(card)
        move = rng.choice(moves[-4:] if rng.random() < 0.7 else moves)
        if move.action == "hint":
            named = {card for card in CARDS if card.color == move.color or card.rank == move.rank}
            for card in state.hands[move.target]:
                possible[card] &= named if state.deck[card] in named else set(CARDS) - named
        known.apply(move)


def test_a_view_shows_nothing_of_ones_own_cards_or_the_deck():
    record = games_of(ha.simulate(["full", "full"], 1))[0].record
    deck = list(record.deck)
    deck[:5], deck[10:] = deck[-5:], deck[:5] + deck[10:-5]
    other = dataclasses.replace(record, deck=tuple(deck), moves=(), movers=b"")
    assert Position.before(other, 1).view == Position.before(record, 1).view
    assert Position.before(record, 1).view.hands == ((), record.deck[5:10])
