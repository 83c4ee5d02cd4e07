"""Files of each format version, as it wrote them. Never rewrite these: they stand for users' own.

The study in them is simulated.
"""

from pathlib import Path

import pytest

import hanabi_analysis as ha

VERSION_1 = Path(__file__).parent / "stored" / "version1"


@pytest.mark.parametrize("format", ["csv", "parquet", "logs"])
def test_a_stored_study_opens_whole(format):
    study = ha.load_study(VERSION_1 / format, strict=True)
    assert study.simulated
    assert study.problems.empty
    assert study.games.score.tolist() == [4, 4]
    assert study.games.time.map(lambda time: time.timestamp()).tolist() == [1490137047, 1490289931]
    assert study.participants.like.tolist() == ["neutral", "neutral"]
    assert (len(study.moves), len(study.cards), len(study.answers)) == (30, 35, 20)


def test_a_stored_abalone_state_opens_whole():
    expected = ha.abalone.Board.layout("mini", to_move="white", max_group=2)
    assert ha.abalone.Board.load(VERSION_1 / "abalone.json") == expected
