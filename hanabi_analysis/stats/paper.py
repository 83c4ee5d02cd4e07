"""The tests that the paper prints. Its Kendall correlations are plain `stats.kendall`."""

from hanabi_analysis.replication.claims import claims as claims
from hanabi_analysis.replication.paper import (
    anova,
    claims_table,
    enjoyment,
    enjoyment_tukey,
    figure_scores,
    samples,
    self_play,
    tukey,
)
from hanabi_analysis.replication.specifications import specifications as specifications

__all__ = [
    "anova",
    "claims_table",
    "enjoyment",
    "enjoyment_tukey",
    "figure_scores",
    "samples",
    "self_play",
    "tukey",
]
