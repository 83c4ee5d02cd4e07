"""Plots and tables, for the notebook and for print.

Each plot takes a frame and an optional ``ax``, and returns the axes that it drew on. The two with
several panels, `diagnostics` and `specification_curve`, return their figure.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
