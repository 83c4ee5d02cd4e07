"""The study's three AIs and a random baseline, and how any agent is run.

An agent is any object with ``act(view, rng) -> Move``.
"""

from hanabi_analysis.agents.base import Random
from hanabi_analysis.agents.intentional import Full, Intentional
from hanabi_analysis.agents.outer import Outer

__all__ = ["Full", "Intentional", "Outer", "Random"]
