import numpy as np
import pandas as pd

import hanabi_analysis as ha
from tests.study.hanab_live_game import GAME, load


def test_a_game_small_enough_to_count(tmp_path):
    """Ann holds red 1-5 and Bo yellow 1-5."""
    actions = [
        {"type": 2, "target": 1, "value": 1},  # Ann: yellow
        {"type": 0, "target": 5},  # Bo plays the 1, knowing its colour
        {"type": 3, "target": 1, "value": 5},  # Ann: five
        {"type": 0, "target": 9},  # Bo misplays it, knowing both; 1 point is lost
        {"type": 1, "target": 4},  # Ann discards the red 5
        {"type": 3, "target": 0, "value": 1},  # Bo: one
        {"type": 0, "target": 1},  # Ann misplays the red 2, which no hint touched
    ]
    behavior = load(tmp_path, GAME | {"actions": actions}).behavior
    ann, bo = behavior.loc[:, "hints":"communicativeness"].to_numpy().tolist()
    assert ann == [2, 1, 1, 1, 1, 0.5, 0.5, 0, 2 / 4]
    assert bo == [1, 2, 0, 1, 1, 0, 0, 3 / 4, 1 / 3]


def test_behavior_sums_up_the_moves():
    study = ha.demo_study(15)
    moves = study.moves.merge(study.effects[["game", "turn", "response", "points_lost"]])
    seats, behavior = [moves.game, moves.seat], study.behavior.set_index(["game", "seat"])
    hints = (moves.action == "hint").groupby(seats).sum()
    expected = {
        "hints": hints,
        "misplays": (~moves.success).groupby(seats).sum(),
        "points_lost": moves.points_lost.groupby(seats).sum(),
        "hints_played": (moves.response == "played").groupby(seats).sum() / hints,
        "communicativeness": hints / (moves.tokens_before > 0).groupby(seats).sum(),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(behavior[name], values.reindex(behavior.index).astype(float))
    joined = study.moves[["game"]].merge(study.games[["game", "participant", "ai"]])
    pd.testing.assert_frame_equal(study.moves[["game", "participant", "ai"]], joined)


def test_moves_before_a_resumed_position_are_not_the_agents():
    start = ha.demo_study(1).position("sim-0001", 5)
    study = ha.simulate(["full", "outer"], 1, start=start)
    assert study.behavior[["hints", "plays", "discards"]].sum(axis=None) == study.games.turns[0] - 4
    assert study.games[["ai", "partner"]].iloc[0].tolist() == ["full", "outer"]
