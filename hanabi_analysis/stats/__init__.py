"""Statistics: data frames in, data frames out, on statsmodels or on R."""

from hanabi_analysis.stats import paper, script
from hanabi_analysis.stats.claim_checks import claims
from hanabi_analysis.stats.describe import coded, kendall, means
from hanabi_analysis.stats.engines import beside_r, r_status
from hanabi_analysis.stats.linear import anova, coefficients, tukey

__all__ = [
    "anova",
    "beside_r",
    "claims",
    "coded",
    "coefficients",
    "kendall",
    "means",
    "paper",
    "r_status",
    "script",
    "tukey",
]
