"""The study's three AIs, a random baseline, the companion, and how any agent is run.

An agent is any object with ``act(view, rng) -> Move``.
"""

from hanabi_analysis.agents.companion import Companion
from hanabi_analysis.agents.rule_based import Full, Intentional, Outer, Random

__all__ = ["Companion", "Full", "Intentional", "Outer", "Random"]
