"""Recognising the public data, and cutting out the part that existed at the paper's date."""

import hashlib
from datetime import UTC, datetime

from hanabi_analysis.errors import InsufficientDataError
from hanabi_analysis.game.rules import ZERO
from hanabi_analysis.study.contents import Contents

PAPER_CUTOFF = datetime(2017, 3, 28, 12, tzinfo=UTC)
TITLES = {"all": "the public data", "paper": "the public data, as at the paper"}
# Digests of the public data's games and answers, so that it is known however its files were saved.
_EDITIONS = {
    "9a8337dc2845685f73eff2a64ec68413": "all",
    "3fa2e530df73d809c009692915031956": "paper",
}


def edition(study: Contents) -> str | None:
    """``"all"`` for the public data, ``"paper"`` for its snapshot, None for any other study."""
    if study.simulated or study.strikeout == ZERO:
        return None
    games = sorted(repr((g.participant, g.ai, g.outcome.points, g.time)) for g in study.games)
    surveys = sorted((game, sorted(answers.items())) for game, answers in study.surveys.items())
    return _EDITIONS.get(hashlib.sha256(repr((games, surveys)).encode()).hexdigest()[:32])


def snapshot(study: Contents) -> Contents:
    """The games finished before the paper's date, and the surveys of the first games among them."""
    if undated := sum(game.time is None for game in study.games):
        raise InsufficientDataError(
            f"the paper's snapshot is cut by time, and {undated:,} games have none; "
            "put the study's games.csv beside its log folder"
        )
    games = [game for game in study.games if (game.time or 0) < PAPER_CUTOFF.timestamp()]
    if not games:
        raise InsufficientDataError(
            f"no game was finished before {PAPER_CUTOFF:%Y-%m-%d %H:%M} UTC"
        )
    return study.subset(games, {game.id for game in games if game.is_first}, keep_errors=True)
