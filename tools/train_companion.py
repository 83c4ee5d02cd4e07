"""Make the companion's weights from the public data: python tools/train_companion.py

The companion starts as a model of half of the study's people, and then learns by actor-critic from
games with such models. The other half are kept for testing it (benchmarks/human_companion.py).
The run is seeded.
"""

import io
import math
import random

import numpy as np

import hanabi_analysis as ha
from hanabi_analysis.agents.companion import WEIGHTS
from hanabi_analysis.agents.human import HumanModel
from hanabi_analysis.agents.learned import network
from hanabi_analysis.agents.learned.features import INPUTS, Array, features
from hanabi_analysis.agents.learned.policy import Packer
from hanabi_analysis.game.cards import shuffled_deck
from hanabi_analysis.game.knowledge import ANY, Knowledge
from hanabi_analysis.game.rules import SERVER, STRIKEOUT, UNFINISHED, State
from hanabi_analysis.game.view import view
from hanabi_analysis.output import write_named_file
from hanabi_analysis.progress import progress_bar

PARTNERS, STEPS, GAMES_A_STEP = 3, 3000, 20
RATE, CRITIC_RATE = 0.002, 0.0015
LAMBDA = 0.65  # of generalized advantage estimation (Schulman et al., 2016)
ENTROPY = 0.05  # in points, at the start
STRIKEOUT_COST = 3  # in points, beyond those that a strike-out forgoes
_ONE_ROW = bytes([10])  # the critic is the same network, scoring a single row


def halves(study: ha.Study) -> tuple[list[str], list[str]]:
    """The games of the people that the companion is made with, and those of the others."""
    people = sorted(study.participants.participant)
    used = study.games.participant.isin(people[::2])
    return study.games.game[used].tolist(), study.games.game[~used].tolist()


def hidden_facts(known: Knowledge) -> list[float]:
    """What only the critic sees: both hands, and how soon each needed card will be drawn."""
    state, facts = known.state, [1.0]
    wait = dict.fromkeys(range(25), 99)
    for position in range(49, 49 - state.cards_left, -1):
        wait[state.deck[position].code] = position - 49 + state.cards_left
    for seat in state.seat, 1 - state.seat:
        counts = [0.0] * 12
        for card, mask in zip(state.hand(seat), known.masks[seat], strict=True):
            wait[card.code] = 0
            if known.playable >> card.code & 1:
                kind = 0
            elif known.dead >> card.code & 1:
                kind = 1
            else:
                kind = 2 + (known.unspent[card.code] == 1)
            counts[3 * kind + (mask != ANY) + (mask.bit_count() <= 5)] += 0.5
        facts += counts
    coming = [0.0] * 8
    for color, height in enumerate(state.stacks.values()):
        draws = 0
        for code in range(5 * color + height, 5 * color + 5):
            draws = max(draws, wait[code])
            if draws > state.cards_left:
                break
            coming[min((draws + 5) // 6, 3)] += 0.2
            coming[4 + min((state.cards_left - draws) // 4, 3)] += 0.2
    facts += coming
    return facts + [0.0] * (INPUTS - len(facts))


def practice(
    actor: network.Learner,
    critic: network.Learner,
    partner: HumanModel,
    entropy: float,
    rng: random.Random,
) -> int:
    """Play one game, add its gradients to both learners, and return the score."""
    known = Knowledge(State(shuffled_deck(rng.getrandbits(48)), 2, SERVER))
    state, seat, reader, turns = known.state, rng.randrange(2), Packer(), []
    while state.ending == UNFINISHED:
        if state.seat != seat:
            known.apply(partner.act(view(known), rng))
            continue
        moves, packed = reader.read(view(known))
        rows = features(*packed)
        scores, hidden = network.forward(actor.weights, rows, packed.legal)
        chances = network.softmax(scores)
        [made] = rng.choices(range(len(moves)), chances.tolist())
        facts = np.array([rows[0], hidden_facts(known)], np.float32)
        to_come, layers = network.forward(critic.weights, facts, _ONE_ROW)
        value = state.points + 5 * to_come[0]
        turns.append(((rows, packed.legal, hidden), scores, chances, made, facts, layers, value))
        known.apply(moves[made])
    target = state.points - STRIKEOUT_COST * (state.ending == STRIKEOUT)
    for seen, scores, chances, made, facts, layers, value in reversed(turns):
        advantage = target - value
        slopes = chances * (advantage + entropy * (scores - math.fsum((chances * scores).tolist())))
        slopes[made] -= advantage
        actor.add(*seen, slopes)
        critic.add(facts, _ONE_ROW, layers, np.array([-advantage]))
        target = value + LAMBDA * advantage
    return state.points


def train(partners: list[HumanModel], steps: int) -> Array:
    """The companion's weights, after so many steps with these partners."""
    rng = random.Random("companion")
    actor = network.Learner(partners[0]._policy.weights.copy(), decay=0)
    critic = network.Learner(network.initial(rng) / 2, decay=0)
    with progress_bar("Training", steps, "step") as bar:
        mean = 0.0
        for step in range(steps):
            left = 1 - step / steps
            for _ in range(GAMES_A_STEP):
                score = practice(actor, critic, rng.choice(partners), ENTROPY * left, rng)
                mean += (score - mean) / 1000
            actor.step(RATE * left * min(step / 100, 1))  # the critic needs a head start
            critic.step(CRITIC_RATE * left)
            bar.set_postfix_str(f"recent score {mean:.1f}", refresh=False)
            bar.update()
    return actor.weights.astype("<f2")


if __name__ == "__main__":
    study = ha.load_study()
    if study.edition != "all":
        raise SystemExit("The companion is made from the public data.")
    games, _ = halves(study)
    file = io.BytesIO()
    np.save(file, train([ha.fit_human(study, games, seed) for seed in range(PARTNERS)], STEPS))
    write_named_file(WEIGHTS, file.getvalue(), overwrite=True)
