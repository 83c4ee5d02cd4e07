"""A model of how people play, as an agent."""

import random
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hanabi_analysis.errors import counted
from hanabi_analysis.game.rules import Move
from hanabi_analysis.game.view import View
from hanabi_analysis.metadata import LABEL

if TYPE_CHECKING:
    from hanabi_analysis.agents.learned.policy import Policy


@dataclass(repr=False, eq=False)
class HumanModel:
    """What `hanabi_analysis.fit_human` returns: an agent that draws its moves as people chose.

    Attributes
    ----------
    n, people
        The moves that it learned from, and the people who made them.
    dropped
        People's moves left out: those of games with mixed-up seats or more than two players.
    simulated
        Whether those people were simulated.
    """

    _policy: "Policy"
    name: str
    n: int
    people: int
    dropped: int
    simulated: bool

    def probabilities(self, view: View) -> dict[Move, float]:
        """The chance that a person would make each legal move."""
        return dict(zip(*self._policy.chances(view), strict=True))

    def act(self, view: View, rng: random.Random) -> Move:
        """Draw a move by its chance."""
        return rng.choices(*self._policy.chances(view))[0]

    def __deepcopy__(self, memo: Any) -> "HumanModel":
        return self  # its moves depend on the view alone, so games can share it

    def __repr__(self) -> str:
        people = counted(self.people, "player")
        mark = f" ({LABEL.lower()})" if self.simulated else ""
        fitted = f"fitted to {self.n:,} moves of {people}; {self.dropped:,} left out"
        return f"<{self.name}: {fitted}{mark}>"
