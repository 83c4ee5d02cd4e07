"""Fitting the network to people's choices. Every setting was chosen by held-out log loss."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import accumulate
from statistics import median_low

import numpy as np

from hanabi_analysis.agents.learned import network
from hanabi_analysis.agents.learned.features import INPUTS, features
from hanabi_analysis.agents.learned.policy import Packer, Policy
from hanabi_analysis.errors import InsufficientDataError
from hanabi_analysis.game.rules import Move
from hanabi_analysis.game.view import View

FEWEST_MOVES = 300
_BATCH, _RATE, _DROPOUT = 64, 0.004, 0.2
_PASSES = 8  # over the effective number of moves
_STEPS = (300, 5000)  # at least, and at most
_DECAY = 1900  # spread over all steps, so that a short fit shrinks its weights as much


def weights_of_people(moves: Mapping[str, int]) -> dict[str, float]:
    """The fourth root of each person's number of moves, up to twice the median person's weight."""
    roots = {person: math.sqrt(math.sqrt(count)) for person, count in moves.items()}
    most = 2 * median_low(roots.values())
    return {person: min(root, most) for person, root in roots.items()}


class Imitation:
    """A fit to ``choices``: each a person, their view and their move."""

    def __init__(self, choices: Iterable[tuple[str, View, Move]]) -> None:
        reader, owners = Packer(), []
        self._examples = []
        for person, view, move in choices:
            moves, packed = reader.read(view)
            self._examples.append((packed, moves.index(move)))
            owners.append(person)
        if len(owners) < FEWEST_MOVES:
            raise InsufficientDataError(
                f"A model of people needs at least {FEWEST_MOVES} of their moves in two-player "
                f"games, and these games have {len(owners)}."
            )
        counts = Counter(owners)
        of_person = weights_of_people(counts)
        weights = [of_person[person] / counts[person] for person in owners]
        self._weights = list(zip(owners, weights, strict=True))
        effective = math.fsum(weights) ** 2 / math.fsum(w * w for w in weights)  # after Kish
        self.steps = min(max(round(_PASSES * effective / _BATCH), _STEPS[0]), _STEPS[1])
        self.people = list(counts)

    def learn(self, seed: int, on_step: Callable[[], object], people: Iterable[str]) -> Policy:
        """Minimize the log loss on moves drawn by their weight, with dropout on the inputs."""
        times = Counter(people)  # a resample has some people several times, and others never
        totals = list(accumulate(times[person] * weight for person, weight in self._weights))
        rng = random.Random(f"{seed}:fit")
        learner = network.Learner(network.initial(rng), _DECAY / self.steps)
        kept = [[rng.random() >= _DROPOUT for _ in range(INPUTS)] for _ in range(1000)]
        scaled = np.array(kept, np.float32) / (1 - _DROPOUT)
        scaled[:, 0] = 1  # the constant
        masks = list(scaled)
        inputs = lru_cache(20_000)(features)  # most moves are drawn several times; up to 90 MB
        for step in range(self.steps):
            for packed, made in rng.choices(self._examples, cum_weights=totals, k=_BATCH):
                pair = rng.choice(masks), rng.choice(masks)
                learner.imitate(inputs(*packed), pair, packed.legal, made)
            learner.step(_RATE * (1 - step / self.steps))
            on_step()
        return Policy(learner.weights)
