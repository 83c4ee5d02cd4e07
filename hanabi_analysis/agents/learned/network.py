"""A network with two hidden layers that scores moves, its gradient, and an optimizer.

The weights are six square blocks. The first layer adds block 0, for the table's row, to the block
of the move's kind, for the move's row. Block 4 is the second layer. Block 5 has its bias, and the
output. Every loop adds whole rows, which is quick without reordering any sum.
"""

import random
from pathlib import Path
from typing import Any

import numpy as np

from hanabi_analysis.jit import Compiler

Array = Any
kernel = Compiler([Path(__file__)], forceinline=True)
WIDTH = 64
_SECOND, _TOP = 4, 5
_BIAS, _OUTPUT = 0, 1


def initial(rng: random.Random) -> Array:
    """Small random weights."""
    values = [0.56 * (rng.random() - 0.5) for _ in range(6 * WIDTH * WIDTH)]
    return np.array(values, np.float32).reshape(6, WIDTH, WIDTH)


@kernel
def _add(total: Array, factor: Any, row: Array) -> None:
    for j in range(WIDTH):
        total[j] += factor * row[j]


@kernel
def _nonzero(inputs: Array, places: Array) -> int:
    """Put their places in ``places``, and count them. A branch here would often be mispredicted."""
    count = 0
    for i in range(WIDTH):
        places[count] = i
        count += inputs[i] != 0
    return count


@kernel
def _add_product(total: Array, inputs: Array, block: Array, places: Array) -> None:
    count = _nonzero(inputs, places)
    for n in range(0, count - 3, 4):  # four rows for each pass over the total
        a, b, c, d = places[n], places[n + 1], places[n + 2], places[n + 3]
        p, q, r, s = inputs[a], inputs[b], inputs[c], inputs[d]
        for j in range(WIDTH):
            total[j] = (
                total[j] + p * block[a, j] + q * block[b, j] + r * block[c, j] + s * block[d, j]
            )
    for n in range(count - count % 4, count):
        _add(total, inputs[places[n]], block[places[n]])


@kernel
def _add_outer(block: Array, inputs: Array, slopes: Array, places: Array) -> None:
    for n in range(_nonzero(inputs, places)):
        _add(block[places[n]], inputs[places[n]], slopes)


@kernel
def forward(weights: Array, rows: Array, legal: bytes) -> tuple[Array, Array]:
    """Each move's score, and the hidden layers that `backward` needs."""
    zero, places = np.float32(0), np.empty(WIDTH, np.uint8)
    shared, scores = np.zeros(WIDTH, np.float32), np.zeros(len(legal))
    hidden = np.empty((len(legal), 2, WIDTH), np.float32)
    _add_product(shared, rows[0], weights[0], places)
    for n in range(len(legal)):
        first, second = hidden[n, 0], hidden[n, 1]
        for j in range(WIDTH):
            first[j], second[j] = shared[j], weights[_TOP, _BIAS, j]
        _add_product(first, rows[n + 1], weights[legal[n] // 10], places)
        for j in range(WIDTH):
            first[j] = max(first[j], zero)
        _add_product(second, first, weights[_SECOND], places)
        score = zero
        for j in range(WIDTH):
            score += max(second[j], zero) * weights[_TOP, _OUTPUT, j]
        scores[n] = score
    return scores, hidden


@kernel
def softmax(scores: Array) -> Array:
    """Chances from scores. Each system's own ``exp`` rounds differently, so this squares."""
    chances, top, total = np.empty(len(scores)), scores[0], 0.0
    for score in scores:
        top = max(top, score)
    for n in range(len(scores)):
        power = 1 + max(scores[n] - top, -30.0) / 2**16
        for _ in range(16):
            power *= power
        chances[n] = power
        total += power
    for n in range(len(scores)):
        chances[n] /= total
    return chances


@kernel
def _backward(
    weights: Array, back: Array, rows: Array, legal: bytes, hidden: Array, slopes: Array, out: Array
) -> None:
    zero, one = np.float32(0), np.float32(1)
    work, places = np.zeros((3, WIDTH), np.float32), np.empty(WIDTH, np.uint8)
    shared, lower, upper = work[0], work[1], work[2]
    for n in range(len(legal)):
        slope, first, second = np.float32(slopes[n]), hidden[n, 0], hidden[n, 1]
        if abs(slope) < 1e-3:  # most moves are out of the question
            continue
        for j in range(WIDTH):
            out[_TOP, _OUTPUT, j] += slope * max(second[j], zero)
            upper[j] = slope * weights[_TOP, _OUTPUT, j] if second[j] > 0 else zero
            lower[j] = zero
        _add(out[_TOP, _BIAS], one, upper)
        _add_outer(out[_SECOND], first, upper, places)
        _add_product(lower, upper, back, places)
        for j in range(WIDTH):
            lower[j] = lower[j] if first[j] > 0 else zero
        _add_outer(out[legal[n] // 10], rows[n + 1], lower, places)
        _add(shared, one, lower)
    _add_outer(out[0], rows[0], shared, places)


@kernel
def _imitate(
    weights: Array, back: Array, rows: Array, masks: Array, legal: bytes, made: int, out: Array
) -> None:
    kept = np.empty_like(rows)
    for n in range(len(rows)):
        mask = masks[1] if n else masks[0]  # all moves share one, to keep them comparable
        for j in range(WIDTH):
            kept[n, j] = rows[n, j] * mask[j]
    scores, hidden = forward(weights, kept, legal)
    slopes = softmax(scores)
    slopes[made] -= 1
    _backward(weights, back, kept, legal, hidden, slopes, out)


class Learner:
    """Changes ``weights`` in place by AdamW (Loshchilov and Hutter, 2019)."""

    def __init__(self, weights: Array, decay: float) -> None:
        self.weights, self._decay = weights, decay
        self._gradient, self._mean, self._square = np.zeros((3, *weights.shape), np.float32)
        self._back = weights[_SECOND].T.copy()
        self._unseen = 1.0  # the share of `_square` that is still its starting zero

    def add(self, rows: Array, legal: bytes, hidden: Array, slopes: Array) -> None:
        """Add one decision, where ``slopes`` is the loss's derivative by each move's score."""
        _backward(self.weights, self._back, rows, legal, hidden, slopes, self._gradient)

    def imitate(self, rows: Array, masks: tuple[Array, Array], legal: bytes, made: int) -> None:
        """Add the log loss of move number ``made``, with masks on the table's row and the rest."""
        _imitate(self.weights, self._back, rows, masks, legal, made, self._gradient)

    def step(self, rate: float) -> None:
        """Step against the gradient of the decisions added since the last step."""
        self._unseen *= 0.99
        self._mean += 0.1 * (self._gradient - self._mean)
        self._square += 0.01 * (self._gradient * self._gradient - self._square)
        self.weights *= 1 - rate * self._decay
        spread = np.sqrt(self._square / (1 - self._unseen)) + 1e-6
        self.weights -= rate * self._mean / spread
        self._gradient[:] = 1e-15  # at zero, unused weights' means would decay to slow denormals
        self._back = self.weights[_SECOND].T.copy()
