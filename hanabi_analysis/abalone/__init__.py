"""Abalone: a board, six searches, game records, and measures of the game's complexity.

Names load on first use, so that a command waits for numba or pandas only if it needs them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
