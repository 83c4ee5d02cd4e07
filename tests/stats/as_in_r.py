"""`stats` with R's defaults: rows as they are, the model's own errors, and sequential sums."""

from functools import partial
from types import SimpleNamespace

import hanabi_analysis as ha

_MODELS = ("coefficients", "tukey", "mixed", "marginal_means", "ordinal", "logistic", "welch")


def anova(formula, data, type=1, *arguments, **options):
    return ha.stats.anova(formula, data, type, *arguments, errors="model", **options)


stats = SimpleNamespace(
    **{name: getattr(ha.stats, name) for name in ha.stats.__all__}
    | {name: partial(getattr(ha.stats, name), errors="model") for name in _MODELS}
    | {"anova": anova}
)
