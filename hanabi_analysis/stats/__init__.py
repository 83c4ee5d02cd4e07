"""Statistics: data frames in, data frames out, on statsmodels or on R."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
