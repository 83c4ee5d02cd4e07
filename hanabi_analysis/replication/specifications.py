"""The contrasts of the AIs under every reasonable choice of analysis."""

import itertools

import pandas as pd

from hanabi_analysis.api import Study, unedited
from hanabi_analysis.errors import CannotFitError, warn
from hanabi_analysis.metadata import Method, attach_method, keeps_mark
from hanabi_analysis.replication import paper
from hanabi_analysis.stats import mixed

CHOICES = {
    "games": ("first games", "all games"),
    "scoring": ("as logged", "strike-outs 0"),
    "sample": ("all data", "snapshot"),
    "heavy_players": ("with heavy players", "without them"),
    "covariates": ("unadjusted", "adjusted"),
}


@keeps_mark
def specifications(study: Study) -> pd.DataFrame:
    """Each contrast of the AIs under every combination of five choices.

    The choices are first games or all; the scoring rule; all data or the paper's snapshot, where a
    study has one; with or without the two people who played most; and without or with covariates.
    Each is fitted by `mixed`. First games get the covariates ``deck`` and ``hanabiexp``, and all
    games ``log(game_number)`` and ``hanabiexp``. A covariate that the study lacks is left out.

    Returns ``games``, ``scoring``, ``sample``, ``heavy_players``, ``covariates``, ``contrast``,
    ``estimate``, ``se``, ``lower``, ``upper``, ``p``, ``singular``, ``converged``, ``n`` and
    ``dropped``. One warning counts the combinations that the data cannot support.

    >>> specifications(study).scoring.unique().tolist()
    ['as logged', 'strike-outs 0']
    """
    study = unedited(study)
    samples = paper.samples(study)
    heavy = study.participants.nlargest(2, "games_played").participant
    known = study.participants.dropna(axis="columns", how="all")
    deck, experience = ([name] if name in known else [] for name in ("deck", "hanabiexp"))
    adjusting = {"first games": deck + experience, "all games": ["log(game_number)", *experience]}
    tables, failures = [], []
    for choice in itertools.product(*(CHOICES | {"sample": tuple(samples)}).values()):
        games, scoring, sample, players, covariates = choice
        rows = samples[sample].participants
        if games == "all games":
            rows = samples[sample].games.merge(rows[["participant", *experience]], how="left")
        if players == "without them":
            rows = rows[~rows.participant.isin(heavy)]
        outcome = "score" if scoring == "as logged" else "strict_score"
        terms = adjusting[games] if covariates == "adjusted" else []
        formula = f"{outcome} ~ {' + '.join(['ai', *terms])}"
        try:
            table = mixed(formula, rows, pairs="ai")
        except CannotFitError as error:
            failures.append(error)
        else:
            tables.append(table.assign(**dict(zip(CHOICES, choice, strict=True))))
    if not tables:
        raise failures[0]
    if failures:
        warn(f"{len(failures)} specifications cannot be fitted; the first: {failures[0]}")
    results = ["contrast", "estimate", "se", "lower", "upper", "p", "singular", "converged"]
    curve = pd.concat(tables, ignore_index=True)[[*CHOICES, *results, "n", "dropped"]]
    return attach_method(curve, Method("specifications", factor="ai"))
