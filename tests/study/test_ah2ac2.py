"""Games in the learning environment's numbers, as AH2AC2 publishes them."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from safetensors.numpy import save_file

import hanabi_analysis as ha

DECK = [(color, rank) for color in range(5) for rank in (0, 1, 2, 3, 4, 0, 0, 1, 2, 3)]
# Seat 0 holds red 1 to 5, and plays them all. Seat 1 hints red three times, then misplays thrice.
ACTIONS = [5, 10, 5, 10, 5, 10, 5, 5, 5, 5, 10, 5]


def write(path, **changes):
    actions = np.full((2, 14, 2), 20)
    for turn, action in enumerate(ACTIONS):
        actions[:, turn, turn % 2] = action
    arrays = {
        "actions": actions,
        "decks": [DECK, DECK],
        "game_ids": [7, 8],
        "num_actions": [len(ACTIONS)] * 2,
        "scores": [0, 0],
    }
    save_file({k: np.array(v) for k, v in (arrays | changes).items() if v is not None}, path)
    return path


def test_two_player_games(tmp_path):
    study = ha.load_study(write(tmp_path / "games.safetensors"), strict=True)
    games = study.games[["game", "score", "strict_score", "turns"]]
    assert games.to_numpy().tolist() == [["7", 5, 0, 12], ["8", 5, 0, 12]]
    assert study.moves.loc[1, ["action", "target", "hint_color"]].tolist() == [
        "hint",
        0,
        "red",
    ]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"scores": [0, 9]}, "game 8, at index 1: it says 9 points, but the replay gives 5"),
        ({"num_actions": [12, 13]}, "game 8, at index 1: turn 13: 20 is no action"),
        ({"num_actions": [12, 99]}, "num_actions is 99"),
        ({"decks": [DECK, [DECK[1], *DECK[1:]]]}, "the deck is not Hanabi's"),
        ({"scores": None}, "has no array scores"),
        ({"game_ids": [7]}, "has no array game_ids"),
        ({"actions": None}, "has no array of actions"),
    ],
)
def test_faults_are_named(tmp_path, changes, cause):
    with pytest.raises(ha.HanabiAnalysisError, match=f"games.safetensors: .*{cause}"):
        ha.load_study(write(tmp_path / "games.safetensors", **changes), strict=True)


def test_a_file_that_is_cut_off(tmp_path):
    path = write(tmp_path / "games.safetensors")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ha.HanabiAnalysisError, match="is cut off"):
        ha.load_study(path, strict=True)


def test_real_games_equal_their_json_and_the_sites_scores(samples):
    folder = samples / "ah2ac2"
    ours, theirs = (
        ha.load_study(folder / f"games.{end}", strict=True) for end in ("safetensors", "jsonl")
    )
    # The JSON keeps the colours' numbers, of which the site calls 3 blue and the environment white.
    swapped = theirs.moves.replace({"white": "blue", "blue": "white"})
    assert_frame_equal(ours.moves, swapped)
    assert_frame_equal(ours.games, theirs.games)
    assert ours.games.strict_score.tolist() == pd.read_csv(folder / "scores.csv").score.tolist()
    with pytest.warns(ha.HanabiAnalysisWarning, match="Did not read 1 file"):
        both = ha.load_study(folder)
    assert len(both.games) == both.problems.message.str.contains("is a copy").sum() == 110
