"""``companion``, a partner made for people. tools/train_companion.py makes its weights."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from hanabi_analysis.agents.rule_based import Choice, RuleAgent
from hanabi_analysis.game.view import View

if TYPE_CHECKING:
    from hanabi_analysis.agents.learned.policy import Policy

WEIGHTS = Path(__file__).with_name("companion.npy")


class Companion(RuleAgent):
    """A partner for two-player games, trained to score well with a model of human players.

    Its edge over the study's AIs is predicted by such models. It has not been tried on people.

    >>> len(Companion().allowed(study.position("sim-0001", 1).view))
    1
    """

    name = "companion"

    def _choices(self, view: View) -> Sequence[Choice]:
        moves, chances = _policy().chances(view)
        why = "It learned to prefer this move in games with a model of human players."
        return [(why, [moves[chances.index(max(chances))]])]


@cache
def _policy() -> "Policy":
    import numpy as np

    from hanabi_analysis.agents.learned.policy import Policy  # loads numba

    return Policy(np.load(WEIGHTS).astype(np.float32))
