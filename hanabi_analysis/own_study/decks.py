"""Decks that several people played: when they hide an effect, and how far an effect carries."""

import numpy as np
import pandas as pd

from hanabi_analysis import stats
from hanabi_analysis.errors import CannotFitError
from hanabi_analysis.metadata import Method, attach_method, inherit
from hanabi_analysis.stats.formula import Floats
from hanabi_analysis.stats.results import attached_method, wald

ENOUGH = 5  # people on one deck, to estimate how that deck differs
_SHARED = 3  # people on one deck, from which its luck makes the errors clearly too small
_NEARLY_ALL = 0.8  # of a deck's games, or a level's; the rest may be slips
_FEW = 12  # decks; with more, their luck is little beside that of the games
_AS_A_SAMPLE = (
    "The mean of the differences on each deck, with the decks as a sample. This interval holds "
    "for decks in general, and not only for those that were played."
)


def _people_on_deck(games: pd.DataFrame) -> "pd.Series[float]":
    return games.groupby("deck", observed=True).participant.transform("nunique")


def go_with(games: pd.DataFrame, column: str) -> bool:
    """Whether a level of ``column`` was played mostly on shared decks that hardly another had."""
    if games[column].nunique() < 2:
        return False
    on_deck = games.groupby("deck", observed=True).deck.transform("size")
    at_level = games.groupby(["deck", column], observed=True).deck.transform("size")
    is_common = at_level < _NEARLY_ALL * on_deck
    is_own = (_people_on_deck(games) >= _SHARED) & ~is_common
    by_level = pd.DataFrame({"own": is_own, "common": is_common})
    found = by_level.groupby(games[column], observed=True).mean()
    return bool(((found.own > 0.5) & (found.common < 1 - _NEARLY_ALL)).any())


def telling(shares: pd.DataFrame, others: Floats) -> pd.DataFrame:
    """The columns of `shares` that add to the ``others`` in a model, in more than a few rows.

    If everyone had the same decks in each block, one lost game must not add a term of its own.
    """
    kept = []
    for deck, share in shares.items():
        rest = share.to_numpy() - others @ np.linalg.lstsq(others, share)[0]
        squares = np.round(rest, 9) ** 2
        if squares.any() and squares.sum() ** 2 / np.sum(squares**2) >= _SHARED:
            kept.append(deck)
            others = np.column_stack([others, share])
    return shares[kept]


def shares(games: pd.DataFrame) -> pd.DataFrame:
    """By person and block, the share of its games on each deck that `ENOUGH` people played."""
    common = games.deck.astype(object).where(_people_on_deck(games) >= ENOUGH)
    return pd.get_dummies(common, dtype=float).groupby([games.participant, games.block]).mean()


def on_few(games: pd.DataFrame) -> pd.DataFrame | None:
    """The games, if most are on a few decks that each AI had. Those on any other have no deck."""
    people = games.groupby(["deck", "ai"], observed=True).participant.nunique().unstack()
    common = people.index[(people >= 2).all(axis="columns")]
    is_common = games.deck.isin(common)
    if not 2 <= len(common) <= _FEW or is_common.mean() < 0.5:
        return None
    return games.assign(deck=games.deck.where(is_common))


def effects(
    games: pd.DataFrame | None, order: str | None, within: str | None = "deck"
) -> pd.DataFrame:
    """Each pair of AIs on each deck, allowing for ``order``; or with no ``within``, on average."""
    if games is None:
        raise CannotFitError("the games were not played on a few shared decks")
    formula = " + ".join(filter(None, ["score ~ ai * C(deck)", order]))
    return stats.mixed(formula, games, None, pairs="ai", within=within)


def as_a_sample(games: pd.DataFrame | None, order: str | None) -> pd.DataFrame:
    """The mean of the `effects`, with a t interval over the decks."""
    each, average = effects(games, order), effects(games, order, within=None)
    by_pair, count = each.groupby("contrast", sort=False), each.deck.nunique()
    variance = by_pair.estimate.var().to_numpy() / count
    # Someone who played several decks is in the estimate of each, which the decks' spread misses.
    apart = by_pair.se.apply(lambda se: np.sum(se.to_numpy() ** 2)).to_numpy() / count**2
    shared = (average.se.to_numpy() ** 2 - apart) * count / (count - 1)
    se = np.sqrt(variance + np.nan_to_num(shared).clip(min=0))
    table = wald(average.estimate, se, count - 1, 0.05).assign(df=count - 1.0, groups=count)
    table.insert(0, "contrast", average.contrast)
    table = inherit(table.assign(n=average.n, dropped=average.dropped), average)
    sides, items = attached_method(average).sides, {"errors": "with decks as a sample"}
    return attach_method(
        table, Method("mixed", [_AS_A_SAMPLE], "score", "ai", items=items, sides=sides)
    )
