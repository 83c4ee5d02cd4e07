"""Tidy tables, models and figures for studies of people who play Hanabi with AIs.

Each name loads on first use, so that importing the package, and its command, stay quick.
"""

import sys

import lazy_loader

# pandas 2 would turn missing text into "None". A kernel keeps it loaded after pip has replaced it.
if (_loaded := getattr(sys.modules.get("pandas"), "__version__", "")).startswith(("1.", "2.")):
    raise ImportError(
        f"hanabi-analysis needs pandas 3, and this Python has pandas {_loaded} loaded. "
        "Restart the kernel (on Colab: Runtime, Restart session), and import it again. "
        'If that does not help, run: pip install "pandas>=3"'
    )

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
