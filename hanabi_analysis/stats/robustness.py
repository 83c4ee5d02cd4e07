"""Comparing the AIs with few assumptions, and under every reasonable choice of analysis."""

import itertools
import warnings

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from hanabi_analysis._simulated import keeps_mark
from hanabi_analysis.errors import HanabiAnalysisWarning, ModelError, check_type
from hanabi_analysis.stats import paper
from hanabi_analysis.stats.describe import means
from hanabi_analysis.stats.design import design, independent
from hanabi_analysis.stats.inference import wald, with_holm
from hanabi_analysis.stats.linear import fittable
from hanabi_analysis.stats.multilevel import mixed
from hanabi_analysis.stats.pairs import pairs_of
from hanabi_analysis.study.study import Study

CHOICES = {
    "games": ("first games", "all games"),
    "scoring": ("as logged", "strike-outs 0"),
    "sample": ("all data", "snapshot"),
    "heavy_players": ("with heavy players", "without them"),
    "covariates": ("unadjusted", "adjusted"),
}
_FORMULAS = {
    ("first games", "unadjusted"): "ai",
    ("first games", "adjusted"): "ai + deck + hanabiexp",
    ("all games", "unadjusted"): "ai",
    ("all games", "adjusted"): "ai + log(game_number) + hanabiexp",
}


@keeps_mark
def welch(
    data: pd.DataFrame, by: str = "ai", outcome: str = "score", alpha: float = 0.05
) -> pd.DataFrame:
    """Each pair of groups' difference in means, without assuming that they spread alike.

    Returns ``contrast``, ``estimate``, ``se``, ``lower``, ``upper`` (for each comparison by
    itself), ``p``, ``p_holm``, ``df``, Hedges' ``g``, ``n`` and ``dropped``.

    >>> data = pd.DataFrame({"score": [1, 2, 3, 5, 7, 9], "ai": list("aaabbb")})
    >>> welch(data)[["contrast", "estimate", "se", "df"]].round(2)
      contrast  estimate    se    df
    0    b - a       5.0  1.29  2.94
    """
    check_type("by", by, str, "one column's name")
    groups = means(data, by, outcome)
    if len(groups) < 2:
        raise ModelError(f"comparing needs {outcome!r} in at least two groups of {by!r}")
    versus, level = np.triu_indices(len(groups), 1)
    n, mean, sd = (groups[name].to_numpy(dtype=float) for name in ("n", "mean", "sd"))
    error = sd**2 / n
    variance, difference = error[level] + error[versus], mean[level] - mean[versus]
    with np.errstate(divide="ignore", invalid="ignore"):  # a group of one, or with no spread
        df = variance**2 / sum(error[side] ** 2 / (n[side] - 1) for side in (level, versus))
        pooled_df = n[level] + n[versus] - 2
        pooled = sum((n[side] - 1) * sd[side] ** 2 for side in (level, versus)) / pooled_df
        g = (1 - 3 / (4 * pooled_df - 1)) * difference / np.sqrt(pooled)
    table = with_holm(wald(difference, np.sqrt(variance), df, alpha))
    names = groups[by].tolist()
    table.insert(
        0, "contrast", [f"{names[a]} - {names[b]}" for a, b in zip(level, versus, strict=True)]
    )
    return table.assign(df=df, g=g, n=int(n.sum()), dropped=groups.dropped[0])


def _robust(formula: str, data: pd.DataFrame) -> pd.DataFrame:
    """Least-squares contrasts of the AIs, with HC3 standard errors."""
    model = fittable(formula, data)
    compared, matrix = pairs_of(model, "ai"), design(model).matrix
    kept = independent(matrix)
    if np.any((np.linalg.qr(matrix[:, kept]).Q ** 2).sum(axis=1) > 1 - 1e-9):
        raise ModelError(f"in {formula!r} one person alone has a level, so robust errors fail")
    fit = OLS(model.outcome, matrix[:, kept]).fit(cov_type="HC3")
    test = fit.t_test(compared.contrasts[:, kept])
    table = wald(np.ravel(test.effect), np.ravel(test.sd), fit.df_resid, 0.05)
    return model.report(table.assign(contrast=compared.names, singular=False, converged=True))


@keeps_mark
def specifications(study: Study) -> pd.DataFrame:
    """Each contrast of the AIs under every combination of five choices.

    The choices are first games or all; the scoring rule; all data or the paper's snapshot, where a
    study has one; with or without the two people who played most; and without or with covariates.
    First games get least squares with HC3 errors, and covariates ``deck`` and ``hanabiexp``. All
    games get a mixed model in which the AI's effect varies by person, and covariates
    ``log(game_number)`` and ``hanabiexp``.

    Returns ``games``, ``scoring``, ``sample``, ``heavy_players``, ``covariates``, ``contrast``,
    ``estimate``, ``se``, ``lower``, ``upper``, ``p``, ``singular``, ``converged``, ``n`` and
    ``dropped``. One warning counts the combinations that the data cannot support.

    >>> specifications(study).scoring.unique().tolist()
    ['as logged', 'strike-outs 0']
    """
    samples = paper.samples(study)
    heavy = study.participants.nlargest(2, "games_played").participant
    tables, failures = [], []
    for choice in itertools.product(*(CHOICES | {"sample": tuple(samples)}).values()):
        games, scoring, sample, players, covariates = choice
        people = samples[sample].participants
        rows = samples[sample].games.merge(people[["participant", "hanabiexp"]], how="left")
        rows = people if games == "first games" else rows
        rows = rows[~rows.participant.isin(heavy)] if players == "without them" else rows
        outcome = "score" if scoring == "as logged" else "strict_score"
        formula = f"{outcome} ~ {_FORMULAS[games, covariates]}"
        try:
            # The table's own columns say which fits are singular or did not converge.
            with warnings.catch_warnings(action="ignore", category=HanabiAnalysisWarning):
                table = (
                    _robust(formula, rows)
                    if games == "first games"
                    else mixed(formula, rows, slopes="ai", pairs="ai")
                )
        except ModelError as error:
            failures.append(error)
        else:
            tables.append(table.assign(**dict(zip(CHOICES, choice, strict=True))))
    if not tables:
        raise failures[0]
    if failures:
        message = f"{len(failures)} specifications cannot be fitted; the first: {failures[0]}"
        warnings.warn(message, HanabiAnalysisWarning, stacklevel=3)
    results = ["contrast", "estimate", "se", "lower", "upper", "p", "singular", "converged"]
    return pd.concat(tables, ignore_index=True)[[*CHOICES, *results, "n", "dropped"]]
