"""What an analysis can need of a study, each with the sentence for a study that lacks it."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from hanabi_analysis.study.codebook import AIS

if TYPE_CHECKING:
    from hanabi_analysis.study.study import Study

PAPER_CUTOFF = datetime(2017, 3, 28, 12, tzinfo=UTC)
NEEDS: dict[str, tuple[Callable[["Study"], object], str]] = {
    "moves": (
        lambda study: study._has_moves,
        "This study comes from the authors' CSV files, which hold no moves; those are in the logs.",
    ),
    "scores": (
        lambda study: study.games.score.notna().any(),
        "No game in this study was finished.",
    ),
    "people": (
        lambda study: study.participants.score.notna().any(),
        "This study has no participants who finished a first game with an AI.",
    ),
    "surveys": (
        lambda study: study.participants.answered.any(),
        "Nobody in this study answered the survey.",
    ),
    "two AIs": (
        lambda study: study.participants.dropna(subset="score").ai.nunique() > 1,
        "People in this study did not play with two or more AIs, so there are none to compare.",
    ),
    "repeat games": (
        lambda study: (study.participants.games_played > 1).any(),
        "Nobody in this study played more than once.",
    ),
    "the study's AIs": (
        lambda study: study.games.ai.isin(AIS).any(),
        "None of this study's games is with outer, intentional or full.",
    ),
    "a snapshot": (
        lambda study: (
            (study.edition == "all" or study.simulated)
            and study.games.time.notna().all()
            and (study.games.time < PAPER_CUTOFF).any()
        ),
        "Only the public data has a snapshot from the time of the paper.",
    ),
    "times": (lambda study: study.games.time.notna().any(), "This study's games have no times."),
}
