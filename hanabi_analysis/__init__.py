"""Tidy tables, models and figures for the 2017 human-AI Hanabi study.

``stats`` and ``figures`` load on first use, so that importing the package stays quick.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from hanabi_analysis.errors import HanabiAnalysisError, HanabiAnalysisWarning
from hanabi_analysis.study.codebook import codebook
from hanabi_analysis.study.load import load_study
from hanabi_analysis.study.study import Study

if TYPE_CHECKING:
    from hanabi_analysis import figures, stats

__all__ = [
    "HanabiAnalysisError",
    "HanabiAnalysisWarning",
    "Study",
    "codebook",
    "figures",
    "load_study",
    "stats",
]


def __getattr__(name: str) -> ModuleType:
    if name in ("figures", "stats"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
