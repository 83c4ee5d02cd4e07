"""The models of the authors' R script, ``hanabi_analysis.R``.

The script reads ``participants.csv``, which has a row for each survey, not for each person. It
takes a blank ``age`` or ``gamer``, and the age ``na``, as levels of their own. ``blanks="level"``
does the same; ``blanks="missing"`` treats them as the tidy tables do.
"""

import numpy as np
import pandas as pd
from scipy.stats import chi2

from hanabi_analysis import stats
from hanabi_analysis.api import Study, unedited
from hanabi_analysis.eger2017.questions import QUESTIONS
from hanabi_analysis.errors import CannotFitError, check_choice, check_count, warn
from hanabi_analysis.metadata import Method, attach_method, keeps_mark
from hanabi_analysis.stats import coded, engines, python_engine
from hanabi_analysis.study.codebook import DECLINED

FORMULAS = {
    "mod1": "score ~ ai + hanabiexp + boardgameexp + maxscore + recent",
    "mod2": "score ~ ai + deck + age + boardgameexp + gamer + hanabiexp + recent + maxscore"
    " + intention + skill + like",
    "mod3": "score ~ ai * hanabiexp * intention * skill",
    "mod4": "score ~ ai + intention + skill",
    "repetitions": "score ~ ai * time + participant",
}
_VARIABLES = ["score", "ai", "deck", *(name for name in QUESTIONS if name != "publish")]
_BLANK = "(blank)"
_MERGED = {"skill": (1, 4), "intention": (2, 4)}  # ratings beyond these join their neighbour


@keeps_mark
def rows(study: Study, blanks: str = "level", complete: bool = False) -> pd.DataFrame:
    """``study.surveys`` as the script sees it; with ``complete``, only rows that lack nothing.

    >>> rows(study).gamer.cat.categories.tolist()
    ['(blank)', 'no', 'yes', 'na']
    """
    check_choice("blanks", blanks, ("level", "missing"))
    study = unedited(study)
    table = study.surveys
    if blanks == "level":
        for name in ("age", "gamer"):
            given = study.answers[study.answers.question == name].set_index("game").answer
            levels = pd.CategoricalDtype([_BLANK, *QUESTIONS[name].labels, DECLINED], ordered=True)
            words = table.game.map(given)
            table[name] = words.where(words.isin(levels.categories), _BLANK).astype(levels)
    return table.dropna(subset=_VARIABLES).reset_index(drop=True) if complete else table


@keeps_mark
def anova(
    study: Study, model: str, blanks: str = "level", engine: str = "statsmodels"
) -> pd.DataFrame:
    """The sequential ANOVA of one of `FORMULAS`. ``repetitions`` is fitted to all games.

    >>> anova(study, "mod4").term.tolist()
    ['ai', 'intention', 'skill', 'Residuals']
    """
    return stats.anova(*_setup(study, model, blanks), type=1, engine=engine, errors="model")


@keeps_mark
def tukey(
    study: Study, model: str, blanks: str = "level", engine: str = "statsmodels"
) -> pd.DataFrame:
    """The Tukey contrasts of the AIs, which the script gives for ``mod1`` and ``mod4``.

    >>> tukey(study, "mod4").contrast[0]
    'full - outer'
    """
    return stats.tukey(*_setup(study, model, blanks), "ai", engine=engine, errors="model")


def _setup(study: Study, model: str, blanks: str) -> tuple[str, pd.DataFrame]:
    check_choice("model", model, tuple(FORMULAS))
    surveys = rows(study, blanks)
    return FORMULAS[model], unedited(study).games if model == "repetitions" else surveys


@keeps_mark
def correlations(study: Study, blanks: str = "level", engine: str = "statsmodels") -> pd.DataFrame:
    """Pearson's r between score, AI, deck and answers, on complete surveys.

    Returns ``variable``, a column for each variable, ``n`` and ``dropped``. As in the script, the
    AIs are numbered alphabetically and the decks by seed, so their correlations mean nothing.

    >>> correlations(study).variable[:3].tolist()
    ['score', 'ai', 'deck']
    """
    complete = _complete(study, blanks)
    values = coded(complete[_VARIABLES]).assign(
        ai=pd.factorize(complete.ai.astype("str"), sort=True)[0], deck=complete.deck.astype(int)
    )
    varying = [name for name in _VARIABLES if values[name].nunique() > 1]
    r = engines.on(engine, python_engine.correlations)(values[varying].to_numpy(dtype=float))
    table = pd.DataFrame(r, varying, varying).reindex(index=_VARIABLES, columns=_VARIABLES)
    return _counted(table.reset_index(names="variable"), complete, study)


@keeps_mark
def summed_like(study: Study, by: str, blanks: str = "level") -> pd.DataFrame:
    """The script's table of *summed* ``like`` codes, by AI and ``by``, on complete surveys.

    ``by`` is ``skill`` (5 merged into 4) or ``intention`` (1 into 2, 5 into 4). Returns ``ai``,
    ``by``, ``like_sum``, ``surveys`` (in that cell), ``n`` and ``dropped``.

    >>> summed_like(study, "intention").intention.cat.categories.tolist()
    ['never or rarely', 'sometimes', 'often or always']
    """
    check_choice("by", by, tuple(_MERGED))
    complete = _complete(study, blanks)
    low, high = _MERGED[by]
    labels = list(QUESTIONS[by].labels.values())
    names = {code: labels[code - 1] for code in range(low, high + 1)}
    names[low], names[high] = " or ".join(labels[:low]), " or ".join(labels[high - 1 :])
    merged = coded(complete)[by].clip(low, high).map(names)
    groups = [complete.ai, merged.astype(pd.CategoricalDtype(list(names.values()), ordered=True))]
    table = coded(complete).like.groupby(groups, observed=True).agg(like_sum="sum", surveys="size")
    return _counted(table.reset_index(), complete, study)


@keeps_mark
def acceptance(study: Study, blanks: str = "level", engine: str = "statsmodels") -> pd.DataFrame:
    """The script's chi-square tests on `summed_like`.

    They are not valid, because the cells are sums of ratings and not counts: read p as a
    reproduction only. Returns ``by``, ``statistic``, ``df``, ``p``, ``n`` and ``dropped``.

    >>> acceptance(ha.demo_study()).df.tolist()
    [6, 4]
    """
    results = []
    for by in _MERGED:
        cells = summed_like(study, by, blanks)
        table = cells.pivot_table("like_sum", "ai", by, "sum", fill_value=0).to_numpy(dtype=float)
        if min(table.shape) < 2:
            raise CannotFitError(f"a chi-square test needs two AIs and two levels of {by!r}")
        if table.sum(axis=0).min() * table.sum(axis=1).min() < 5 * table.sum():
            warn(f"the chi-square table by {by} has an expected value below 5")
        test = engines.on(engine, python_engine.chi_square)(table)
        results.append({"by": by, **test._asdict(), "n": cells.n[0], "dropped": cells.dropped[0]})
    notes = [
        "The script's chi-square tests.",
        "Their cells are sums of ratings, so p is not valid.",
    ]
    how = Method("chi_square", notes, "summed like")
    return attach_method(pd.DataFrame(results).astype({"df": "int64"}), how)


@keeps_mark
def permutations(study: Study, resamples: int = 10_000, seed: int = 0) -> pd.DataFrame:
    """The tests of `acceptance`, judged by shuffling who had which AI.

    Returns ``by``, ``p`` (by permutation), ``false_positives`` (the share of shuffles that the
    script's test rejects at 5%), ``n`` and ``dropped``.

    >>> (permutations(study, 200).false_positives > 0.05).tolist()
    [True, True]
    """
    complete = coded(_complete(study, "level"))
    ais = pd.get_dummies(complete.ai.astype("str")).to_numpy(dtype=float)
    order = np.tile(np.arange(len(ais)), (check_count("resamples", resamples) + 1, 1))
    order[1:] = np.random.default_rng(seed).permuted(order[1:], axis=1)  # the first is as observed
    results = []
    for by, (low, high) in _MERGED.items():
        cells = pd.get_dummies(complete[by].clip(low, high)).mul(complete.like, axis=0)
        tables = ais[order].mT @ cells.to_numpy(dtype=float)
        expected = tables.sum(2, keepdims=True) * tables.sum(1, keepdims=True) / tables[0].sum()
        statistics = ((tables - expected) ** 2 / expected).sum(axis=(1, 2))
        critical = chi2.isf(0.05, (tables.shape[1] - 1) * (tables.shape[2] - 1))
        p = np.mean(statistics >= statistics[0] - 1e-9)
        rejected = np.mean(statistics[1:] > critical)
        results.append({"by": by, "p": p, "false_positives": rejected})
    return _counted(pd.DataFrame(results), complete, study)


def _complete(study: Study, blanks: str) -> pd.DataFrame:
    complete = rows(study, blanks, complete=True)
    if len(complete) < 3:
        raise CannotFitError(
            f"only {len(complete)} of {len(unedited(study).surveys)} surveys are complete"
        )
    return complete


def _counted(table: pd.DataFrame, complete: pd.DataFrame, study: Study) -> pd.DataFrame:
    counted = table.assign(n=len(complete), dropped=len(unedited(study).surveys) - len(complete))
    return attach_method(counted, Method("script"))
