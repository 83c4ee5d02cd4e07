"""Tidy tables, models and figures for the 2017 human-AI Hanabi study.

Each name loads on first use, so that importing the package, and its command, stay quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
