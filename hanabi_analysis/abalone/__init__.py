"""Abalone: a board, six searches, and measures of the game's complexity.

Names load on first use, so that a command waits for numba or pandas only if it needs them.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hanabi_analysis.abalone.board import Board
    from hanabi_analysis.abalone.complexity import quoted_complexity, state_count, tree_size
    from hanabi_analysis.abalone.experiments import search_effort, self_play, standings, tournament
    from hanabi_analysis.abalone.game import Game
    from hanabi_analysis.abalone.geometry import Hex
    from hanabi_analysis.abalone.players import Engine, play
    from hanabi_analysis.abalone.searches import SearchResult, evaluate, search

__all__ = [
    "Board",
    "Engine",
    "Game",
    "Hex",
    "SearchResult",
    "evaluate",
    "play",
    "quoted_complexity",
    "search",
    "search_effort",
    "self_play",
    "standings",
    "state_count",
    "tournament",
    "tree_size",
]
_LIGHTEST_FIRST = ("board", "game", "searches", "players", "complexity", "experiments")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _LIGHTEST_FIRST:
            if hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
