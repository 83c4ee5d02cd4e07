import dataclasses
import itertools
import math
import os
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hanabi_analysis as ha
from hanabi_analysis.agents import Full
from hanabi_analysis.agents.learned import network
from hanabi_analysis.agents.learned.features import features, recall
from hanabi_analysis.agents.learned.imitation import weights_of_people
from hanabi_analysis.agents.learned.policy import Packer
from hanabi_analysis.demo import SLIPS, Imperfect
from hanabi_analysis.errors import AgentError, ArgumentError, InsufficientDataError
from hanabi_analysis.game.cards import shuffled_deck
from hanabi_analysis.game.knowledge import Knowledge
from hanabi_analysis.game.record import Seat
from hanabi_analysis.game.rules import SERVER, STANDARD, Rules, State
from hanabi_analysis.game.view import view
from hanabi_analysis.study.decisions import Selection
from tests.cluster import on_a_dask_cluster
from tests.studies import games_of, with_games

ODD_RULES = Rules(empty_hints=True, deck_plays=True)


@pytest.fixture(scope="module")
def small():
    return ha.demo_study(8)


@pytest.fixture(scope="module")
def human(small):
    return ha.fit_human(small, progress=False)


def random_views(seed, rules):
    """A long game: nobody misplays, but for the last card of the deck."""
    rng, known = random.Random(seed), Knowledge(State(shuffled_deck(seed), 2, rules))
    while moves := known.state.legal_moves():
        seen, hand = view(known), [*known.state.hand(known.state.seat), None]
        yield seen
        plays = [m for m in moves if m.action == "play"]
        good = [m for m in plays if m.slot == 5 or seen.is_playable(hand[m.slot])]
        known.apply(rng.choice(good * 3 + [m for m in moves if m not in plays] + plays[:1]))


def as_people(study, *seats):
    """The study's games, with these seats."""
    records = (dataclasses.replace(game.record, seats=seats) for game in games_of(study))
    pairs = zip(games_of(study), records, strict=True)
    return [dataclasses.replace(game, record=record) for game, record in pairs]


@given(st.integers(0, 10**6), st.sampled_from([SERVER, STANDARD, ODD_RULES]))
def test_what_it_recalls_is_what_the_rules_engine_knows(seed, rules):
    reader = Packer()
    for seen in random_views(seed, rules):
        moves, packed = reader.read(seen)
        hands, _, _, unspent, playable, dead = recall(packed.history)
        for masks, hand in zip(seen.masks, hands, strict=True):
            assert tuple(hand["mask"][: len(masks)]) == masks
        assert (tuple(unspent), playable, dead) == seen[-3:]
        rows = features(*packed)
        assert len(rows) == len(moves) + 1
        assert np.abs(rows).max() < 4
        assert not rows[:, -1].any()  # no row runs over its end


def test_the_gradient_is_the_derivative_of_the_log_loss():
    _, packed = Packer().read(list(random_views(1, SERVER))[20])
    rows, weights = features(*packed), network.initial(random.Random(0)) / 2

    def loss(weights):
        """The same network, in plain numpy."""
        blocks = weights[[code // 10 for code in packed.legal]]
        first = np.maximum(rows[0] @ weights[0] + np.einsum("ni,nij->nj", rows[1:], blocks), 0)
        scores = np.maximum(first @ weights[4] + weights[5, 0], 0) @ weights[5, 1]
        return np.log(np.exp(scores).sum()) - scores[3]

    scores, hidden = network.forward(weights, rows, packed.legal)
    slopes, learner = network.softmax(scores), network.Learner(weights, 0)
    assert -math.log(slopes[3]) == pytest.approx(loss(weights), rel=1e-4)
    slopes[3] -= 1
    learner.add(rows, packed.legal, hidden, slopes)
    for block in range(6):
        step = np.zeros(weights.shape)
        step[block] = 1e-7 * np.random.default_rng(block).normal(size=step.shape[1:])
        change = (loss(weights + step) - loss(weights - step)) / 2
        assert (learner._gradient * step).sum() == pytest.approx(change, rel=1e-2)

    # Masks that undo a scaling of the inputs give that gradient again.
    masks = 2 ** np.random.default_rng(0).integers(3, size=(2, rows.shape[1])).astype(np.float32)
    imitator = network.Learner(weights, 0)
    imitator.imitate(
        np.vstack([rows[0] / masks[0], rows[1:] / masks[1]]), (*masks,), packed.legal, 3
    )
    assert np.array_equal(imitator._gradient, learner._gradient)


@pytest.mark.slow
@pytest.mark.parametrize("level", ["new", "expert"])
def test_it_recovers_the_players_that_were_put_in_the_demo(demo, level):
    people = demo.participants.participant[demo.participants.hanabiexp == level]
    model = ha.fit_human(demo, demo.games.game[demo.games.participant.isin(people)], progress=False)
    real, predicted = (
        ha.simulate(["intentional", player], 300, progress=False)
        for player in (Imperfect(SLIPS[level]), model)
    )
    # The two levels differ by 2.8 points, and by 37 points in the percentage of strike-outs.
    assert predicted.games.score.mean() == pytest.approx(real.games.score.mean(), abs=0.8)
    assert predicted.games.strikeout.mean() == pytest.approx(real.games.strikeout.mean(), abs=0.1)
    views = [each.view for each in Selection(games_of(real)[:50], ["ai"], 2) if each.view.seat]
    tops = [max(chances, key=chances.get) for chances in map(model.probabilities, views)]
    assert np.mean([top in Full().allowed(v) for top, v in zip(tops, views, strict=True)]) > 0.8


@pytest.mark.slow
def test_it_foresees_real_people_that_it_has_not_seen(study):
    people, folds = sorted(study.participants.participant), []
    for fold in range(5):
        unseen = study.games.participant.isin(people[fold::5])
        model = ha.fit_human(study, study.games.game[~unseen], progress=False)
        moves = study.predictions(model, study.games.game[unseen])
        folds += moves.groupby("person")[["top", "log_loss"]].mean().to_numpy().tolist()
    top, loss = np.mean(folds, axis=0)
    assert (len(folds), top >= 0.52, loss <= 1.52) == (227, True, True)


class Discarder:
    """Hints at 8 tokens, and otherwise discards from one slot."""

    def __init__(self, slot):
        self.slot = slot

    def act(self, view, rng):
        return view.legal_moves()[-1] if view.tokens == 8 else ha.Move.discard(self.slot)


def test_no_person_dominates():
    """One player has most of the moves, in seat 0, and each of four others a game in seat 1."""
    games = as_people(ha.simulate([Discarder(4), "outer"], 40), Seat("Keen", None), Seat("o", "ai"))
    for name in "ABCD":
        one = ha.simulate(["outer", Discarder(0)], 1, seed=ord(name))
        [game] = as_people(one, Seat("o", "ai"), Seat(name, None))
        games.append(dataclasses.replace(game, record=dataclasses.replace(game.record, id=name)))
    model = ha.fit_human(with_games(one, games), progress=False)
    assert model.people == 5
    new = ha.simulate([model, "outer"], 100).moves.query("seat == 0 and action == 'discard'")
    assert (new.groupby("game").slot.first() == 0).mean() > 0.5


@given(st.lists(st.integers(1, 10**6), min_size=1))
def test_nobody_weighs_more_than_twice_the_median_person(counts):
    weights = list(weights_of_people(dict(enumerate(counts))).values())
    assert 0 < max(weights) <= 2 * np.median(weights)


def test_it_says_what_it_learned_from(small, human):
    moves = small.moves.query("actor == 'human'")
    assert (human.n, human.people, human.dropped) == (len(moves), 8, 0)
    assert repr(human).endswith("moves of 8 players; 0 left out (simulated data)>")
    first, *rest = games_of(small)
    mixed = with_games(small, [dataclasses.replace(first, seats_mixed=True), *rest])
    assert ha.fit_human(mixed, progress=False).dropped == (moves.game == first.id).sum()


def test_it_learns_from_both_seats_of_hanab_live_games(tmp_path):
    played = ha.simulate(["full", "intentional"], 8, rules="standard")
    games = as_people(played, Seat("Ann", None), Seat("Bo", None))
    with_games(played, games, simulated=False).export(tmp_path / "live", "hanab-live", private=True)
    study = ha.load_study(tmp_path / "live")
    model = ha.fit_human(study, progress=False)
    assert (model.n, model.people) == (len(study.moves), 2)
    assert set(study.predictions(model).person) == {"Ann", "Bo"}


def test_a_seed_fixes_the_model_whatever_the_order_of_the_ids(small, human):
    again = ha.fit_human(small, small.games.game[::-1], progress=False)
    assert pickle.dumps(again) == pickle.dumps(human)
    assert pickle.dumps(ha.fit_human(small, seed=1, progress=False)) != pickle.dumps(human)


@pytest.mark.slow
def test_a_processor_without_avx_or_fused_multiplication_fits_the_same_bits(human, tmp_path):
    code = "import sys, hanabi_analysis as ha; model = ha.fit_human(ha.demo_study(8))\n"
    code += "sys.stdout.buffer.write(model._policy.weights.tobytes())"
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=plain, capture_output=True, check=True)
    assert done.stdout == human._policy.weights.tobytes()


@pytest.mark.parametrize("rules", [SERVER, STANDARD, ODD_RULES])
def test_its_chances_cover_the_legal_moves_and_depend_on_the_view_alone(human, rules):
    views = list(itertools.chain(*(random_views(seed, rules) for seed in range(4))))
    in_order = list(map(human.probabilities, views))
    for i in random.Random(0).sample(range(len(views)), len(views)):
        assert human.probabilities(views[i]) == in_order[i]
        assert list(in_order[i]) == views[i].legal_moves()
        assert math.fsum(in_order[i].values()) == pytest.approx(1)
        assert min(in_order[i].values()) > 0


def test_it_draws_moves_by_their_chances(small, human):
    seen, rng = small.position("sim-0001", 2).view, random.Random(0)
    drawn = [human.act(seen, rng) for _ in range(4000)]
    for move, chance in human.probabilities(seen).items():
        assert drawn.count(move) / 4000 == pytest.approx(chance, abs=0.03)


def test_agreement_samples_it(small, human):
    judged = with_games(small, games_of(small)[:2]).agreement(human)
    assert not judged.exact.any()
    assert judged.query("actor == 'human'").agrees.mean() > 0.7


@pytest.mark.slow
def test_its_games_are_the_same_on_a_dask_cluster(human):
    alone = ha.cross_play([human, "full"], 60, progress=False).moves
    with on_a_dask_cluster():
        assert ha.cross_play([human, "full"], 60, workers=2, progress=False).moves.equals(alone)


def test_predictions_of_a_uniform_model(small):
    class Uniform:
        def probabilities(self, view):
            return dict.fromkeys(view.legal_moves(), 1 / len(view.legal_moves()))

    found, moves = small.predictions(Uniform()), small.moves.query("actor == 'human'")
    for column in "game", "turn", "ai", "action", "legal_moves":
        assert found[column].tolist() == moves[column].tolist()
    assert found.person.tolist() == moves.participant.tolist()
    assert np.allclose(found.log_loss, np.log(moves.legal_moves))
    assert np.allclose(found.top, 1 / moves.legal_moves)
    assert found.attrs["simulated"]


def test_too_little_data_is_a_clear_error(small):
    with pytest.raises(InsufficientDataError, match=r"at least 300 .* these games have \d\d?\."):
        ha.fit_human(small, ["sim-0003"])
    for study, games in (small, []), (ha.simulate(["full", "full"], 20), None):
        with pytest.raises(InsufficientDataError, match="no moves by people"):
            ha.fit_human(study, games)


def test_wrong_arguments(small, human):
    with pytest.raises(ArgumentError, match="a whole Study"):
        ha.fit_human(small.moves)
    with pytest.raises(ArgumentError, match="must list game IDs"):
        ha.fit_human(small, small.games)
    with pytest.raises(ArgumentError, match="no built-in agent has"):
        ha.fit_human(small, name="full")
    with pytest.raises(ArgumentError, match=r"no probabilities\(view\)"):
        small.predictions("full")
    with pytest.raises(AgentError, match="two-player games, not 3"):
        ha.simulate([human] * 3, 1)
