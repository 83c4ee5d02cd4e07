"""The tests that the paper prints. Its Kendall correlations are plain `stats.kendall`."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from hanabi_analysis import stats
from hanabi_analysis.agents.running import AIS
from hanabi_analysis.api import Study, unedited
from hanabi_analysis.errors import ArgumentError, InsufficientDataError, check_choice
from hanabi_analysis.files import bundled
from hanabi_analysis.metadata import Method, attach_method, is_marked, keeps_mark, mark
from hanabi_analysis.replication import script
from hanabi_analysis.simulation import simulate
from hanabi_analysis.stats.describe import with_ungrouped

_FORMULA = "score ~ ai + age + boardgameexp + hanabiexp + recent + deck"
_BANDS = {"3-7": 3, "8-12": 8, "13-17": 13, "18+": 18}
_NO_VERDICTS = "This is not the 2017 study's data, so the claims get no verdicts."
_SIGNS = {"reproduced": "✓ ", "same conclusion": "≈ ", "partly": "± ", "not reproduced": "✗ "}
_TOPICS = ["main claim", "other results", "sample and self-play"]  # as in published.toml


@cache
def published() -> dict[str, Any]:
    """The claims of ``data/published.toml``, by ID."""
    return tomllib.loads((bundled("data") / "published.toml").read_text(encoding="utf-8"))


def samples(study: Study) -> dict[str, Study]:
    """``"snapshot"`` and ``"all data"``; only the latter for a study that is not the paper's.

    A simulated study that spans the paper's date has a snapshot too.

    >>> list(samples(study))
    ['snapshot', 'all data']
    """
    if study.simulated or study.edition == "all":
        with suppress(InsufficientDataError):
            return {"snapshot": study.snapshot("paper"), "all data": study}
    return {"all data": study}


def figure_scores(figure: int) -> pd.DataFrame:
    """The games behind the paper's Figure 6 (first games) or 7 (all), as ``ai`` and ``score``.

    They were read off the bars, and so include the people who withheld their data.

    >>> figure_scores(6).ai.value_counts(sort=False).to_dict()
    {'outer': 79, 'full': 72, 'intentional': 73}
    """
    check_choice("figure", figure, (6, 7))
    counts = published()[f"figure{figure}"]["published"]
    rows = [(ai, score) for ai in AIS for score, n in enumerate(counts[ai]) for _ in range(n)]
    return pd.DataFrame(rows, columns=["ai", "score"]).astype(
        {"ai": pd.CategoricalDtype(list(AIS))}
    )


def tukey(games: pd.DataFrame, engine: str = "statsmodels") -> pd.DataFrame:
    """Plain Tukey HSD of ``score ~ ai``, which the paper gives for first games and for all.

    >>> tukey(figure_scores(6)).set_index("contrast").p.round(4).to_dict()
    {'full - outer': 0.0715, 'intentional - outer': 0.0, 'intentional - full': 0.0295}
    """
    return stats.tukey("score ~ ai", games, "ai", engine=engine, method="hsd", errors="model")


@keeps_mark
def anova(
    study: Study, type: int = 1, blanks: str = "level", engine: str = "statsmodels"
) -> pd.DataFrame:
    """First-game score on AI, age, board-game and Hanabi experience, recency and deck.

    The rows are the surveys of first games. See `script` for ``blanks``.

    >>> anova(study).term[:2].tolist()
    ['ai', 'age']
    """
    surveys = script.rows(study, blanks)
    first = surveys[surveys.is_first]
    return stats.anova(_FORMULA, first, type=type, engine=engine, errors="model")


def _banded(study: Study) -> pd.DataFrame:
    """Each first-game survey; ``enjoyed`` is NA unless the script counts it as complete."""
    surveys = unedited(study).surveys.query("is_first")
    complete = surveys.game.isin(script.rows(study, complete=True).game)
    band = pd.cut(surveys.score, [*_BANDS.values(), np.inf], right=False, labels=list(_BANDS))
    return surveys.assign(band=band, enjoyed=(stats.coded(surveys).like >= 3).where(complete))


@keeps_mark
def enjoyment(study: Study) -> pd.DataFrame:
    """How many rated ``like`` 3 or more, by AI and band of first-game score.

    The paper's "13 to 18" and "above 18" give its counts only when read as 13-17 and 18 up.
    Returns ``ai``, ``band``, ``enjoyed``, ``n``, ``share`` and ``dropped``: that row's incomplete
    surveys. If there are surveys with a score under 3, or none, ``ungrouped`` counts them.

    >>> enjoyment(study).band.cat.categories.tolist()
    ['3-7', '8-12', '13-17', '18+']
    """
    rows = _banded(study)
    cells = rows.groupby(["ai", "band"], observed=True).enjoyed
    table = pd.DataFrame({"enjoyed": cells.sum(), "n": cells.count()})
    table = table.assign(share=cells.mean(), dropped=cells.size() - table.n)
    how = Method(
        "enjoyment", ["The share of first-game surveys that rate enjoyment 3 or more."], "like"
    )
    return with_ungrouped(table.reset_index(), how, [rows.ai, rows.band])


@keeps_mark
def enjoyment_tukey(study: Study, engine: str = "statsmodels") -> pd.DataFrame:
    """Tukey HSD among all cells of `enjoyment`; the rows are the two that the paper discusses.

    The paper does not give its bands, so this is one reading of its test.

    >>> enjoyment_tukey(study).contrast[0]
    'full 13-17 - intentional 13-17'
    """
    rows = _banded(study)
    cells = rows.ai.astype("str") + " " + rows.band.astype("str")
    # With the mid-scoring games of `intentional` first, the other cells are compared with them.
    base = "intentional 13-17"
    order = pd.CategoricalDtype([base, *sorted(set(cells.dropna()) - {base})])
    rows = rows.assign(cell=cells.astype(order))
    table = stats.tukey("enjoyed ~ cell", rows, "cell", engine=engine, method="hsd", errors="model")
    discussed = table.level.isin(["full 13-17", "full 18+"]) & (table.versus == base)
    return table[discussed].reset_index(drop=True)


def self_play(games: int = 1000, seed: int = 0) -> pd.DataFrame:
    """The paper's Table II beside ours: each pair of AIs on the same ``games`` decks.

    Returns ``pairing`` (the first mover first), ``published`` and ``published_sd``; our ``mean``,
    ``sd``, ``lower`` and ``upper`` (95%); the share of ``strikeouts``; ``n`` and ``dropped``.

    >>> self_play(games=5).published.tolist()
    [12.8, 13.0, 6.9, 12.6, 14.6, 17.1]
    """
    rows = []
    for pairing, (mean, sd) in published()["table2_simulation"]["published"].items():
        played = _played(pairing, games, seed)
        [ours] = stats.means(played, "players").drop(columns="players").to_dict("records")
        strikeouts = (played.ending == "strikeout").mean()
        rows.append(
            {
                "pairing": pairing,
                "published": mean,
                "published_sd": sd,
                **ours,
                "strikeouts": strikeouts,
            }
        )
    table = pd.DataFrame(rows)
    table = table[[*table.columns.drop(["n", "dropped"]), "n", "dropped"]]
    how = Method("self_play", ["Every pairing played the same decks."], estimate="mean")
    return mark(attach_method(table, how))


@lru_cache(6, typed=True)  # `claims` asks for the same games on each sample
def _played(pairing: str, games: int, seed: int) -> pd.DataFrame:
    return simulate(pairing.split(" + "), games, seed, progress=False).games


def claims_table(checked: Mapping[str, pd.DataFrame], at_a_glance: bool = False) -> pd.DataFrame:
    """The results of `stats.claims` on several samples as one table, for `figures.table`.

    Returns the ``source``, the ``claim`` with its published value, and a column for each key of
    ``checked``: the verdict, and then the value and its n. The note counts the verdicts.
    ``at_a_glance`` groups the paper's claims, the main one first, and gives each verdict a sign.

    >>> claims_table({"all data": ha.stats.claims(study)}).loc[2].tolist()[:2]
    ['The paper', 'Size of the study. Published: people 224, games 1211']
    """
    if not isinstance(checked, Mapping) or not checked:
        raise ArgumentError('expected a dict such as {"all data": stats.claims(study)}')
    first = next(iter(checked.values()))
    table = pd.DataFrame(
        {
            "source": np.where(first.source == "Script", "The authors' R script", "The paper"),
            "claim": first.claim + (". Published: " + first.published).fillna(""),
        }
    )
    tallies: dict[str, str] = {}
    for sample, claims in checked.items():
        table[sample] = [_outcome(claim, at_a_glance) for claim in claims.itertuples()]
        counts = claims.verdict.value_counts(sort=False)
        if listed := [f"{count} {verdict}" for verdict, count in counts.items() if count]:
            tallies[f"tally_{len(tallies)}"] = f"{sample}: {', '.join(listed)}"
    if at_a_glance:
        topics = {each["claim"]: each.get("topic", _TOPICS[1]) for each in published().values()}
        topic = first.claim.map(topics).where(first.source != "Script")
        table["source"] = ("The paper's " + topic).fillna(table.source)
        table = table.loc[topic.map(_TOPICS.index, "ignore").sort_values(kind="stable").index]
    notes = [f"Verdicts on {{{key}}}." for key in tallies] or [_NO_VERDICTS]
    how = Method("claims", notes, items=tallies)
    return mark(attach_method(table, how), is_marked(*checked.values()))


def _outcome(claim: Any, signed: bool) -> str:
    """Such as ``Reproduced (p < 0.0001; n = 172; 13 left out)``."""
    details = [] if pd.isna(claim.computed) else [claim.computed]
    if pd.notna(claim.n):
        details.append(f"n = {claim.n:,}")
        if claim.dropped:
            details.append(f"{claim.dropped:,} left out")
    if pd.isna(claim.verdict):
        return "; ".join(details)
    verdict = str(claim.verdict).capitalize()
    if signed:
        verdict = _SIGNS.get(claim.verdict, "") + verdict
    return f"{verdict} ({'; '.join(details)})" if details else verdict
