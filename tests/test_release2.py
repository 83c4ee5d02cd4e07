"""What release 2 gave for a user's program, which every later release must give too.

A result may gain columns at its end. Never rewrite what is stored.
"""

import json
import pickle

import pytest

from tests import users_program as program

RELEASE_2 = json.loads((program.STORED / "results.json").read_text(encoding="utf-8"))


def assert_as_stored(frames, stored):
    assert stored
    for name, columns in stored.items():
        found = program.plain(frames[name])[: len(columns)]
        assert [c["name"] for c in found] == [c["name"] for c in columns], name
        for ours, theirs in zip(found, columns, strict=True):
            if theirs["dtype"].lower() == "float64":
                near = [v and pytest.approx(v, rel=1e-4, abs=1e-7) for v in theirs["values"]]
                theirs = theirs | {"values": near}
            if name == "bootstrap" and ours["name"] in ("lower", "upper"):  # which were too narrow
                continue
            if name.startswith("own") and ours["name"] == "deck":  # release 2 had NA without a seed
                assert set(theirs["values"]) == {None}
                assert ours["dtype"] == theirs["dtype"]
                continue
            assert ours == theirs, name


@pytest.mark.parametrize("part", ["tables", "games", "models"])
def test_frames_keep_their_columns_types_and_values(part):
    assert_as_stored(getattr(program, part)(), RELEASE_2[part])


def test_an_analysis_keeps_its_estimates():
    """Its errors now come from people, and so differ."""
    frames = program.analyses()
    for name, columns in RELEASE_2["analyses"].items():
        for stored in columns:
            if stored["name"] in ("estimate", "mean", "n", "dropped"):
                assert list(frames[name][stored["name"]]) == pytest.approx(stored["values"], 1e-4)


def test_a_pickled_human_model_opens_and_plays_the_same_games():
    model = pickle.loads((program.STORED / "human_model.pickle").read_bytes())
    assert repr(model) == RELEASE_2["human_model"]
    assert_as_stored(program.human(model), RELEASE_2["human"])
