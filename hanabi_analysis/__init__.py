"""Tidy tables, models and figures for the 2017 human-AI Hanabi study.

Each name loads on first use, so that importing the package, and its command, stay quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from hanabi_analysis.errors import HanabiAnalysisError, HanabiAnalysisWarning

if TYPE_CHECKING:
    from hanabi_analysis import abalone, agents, figures, stats
    from hanabi_analysis.game.moves import Move
    from hanabi_analysis.study.codebook import codebook
    from hanabi_analysis.study.demo import demo_study
    from hanabi_analysis.study.load import load_study
    from hanabi_analysis.study.simulation import simulate
    from hanabi_analysis.study.study import Study

__all__ = [
    "HanabiAnalysisError",
    "HanabiAnalysisWarning",
    "Move",
    "Study",
    "abalone",
    "agents",
    "codebook",
    "demo_study",
    "figures",
    "load_study",
    "simulate",
    "stats",
]
_MODULES = {
    "Move": "game.moves",
    "Study": "study.study",
    "codebook": "study.codebook",
    "demo_study": "study.demo",
    "load_study": "study.load",
    "simulate": "study.simulation",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
    if name in __all__:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
