"""The choices and limits that the engine offers. Reading them loads no compiler."""

import operator
from typing import Any

from hanabi_analysis.errors import ArgumentError

# Whether each prunes, scouts with a null window, and keeps a transposition table.
EXACT_SEARCHES = {
    "minimax": (False, False, False),
    "alphabeta": (True, False, False),
    "alphabeta_tt": (True, False, True),
    "pvs": (True, True, False),
    "pvs_tt": (True, True, True),
}
SEARCHES = (*EXACT_SEARCHES, "mcts")
EVALUATIONS = ("original", "balanced")
ORDERINGS = ("none", "pushes", "full")
RULES = {"radius": (3, 7), "lose_at": (0, 125), "max_group": (1, 4)}  # least and most
WIN = 1e6
MAX_DEPTH = 32
DEFAULT_DEPTH, DEFAULT_PLAYOUTS, DEFAULT_MAX_PLIES = 4, 2000, 400


def whole(name: str, value: Any, least: int, most: int | None = None) -> int:
    """``value`` as an int. Raises an `ArgumentError` unless it is a whole number in range."""
    if hasattr(value, "__index__") and not isinstance(value, bool):
        number = operator.index(value)
        if least <= number and (most is None or number <= most):
            return number
    span = f"of {least} or more" if most is None else f"from {least} to {most}"
    raise ArgumentError(f"{name} must be a whole number {span}, not {value!r}")
