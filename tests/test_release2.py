"""What release 2 gave for a user's program, which every later release must give too.

A result may gain columns at its end. Never rewrite what is stored.
"""

import json
import pickle
import re

import pytest

from tests import users_program as program

RELEASE_2 = json.loads((program.STORED / "results.json").read_text(encoding="utf-8"))
LIKE, PLAYED = "“Enjoyed playing with the AI”", "“Hanabi games played before”"
# Where release 2 printed code, the words that now stand for it, as patterns in order.
REWORDED = {
    r"score ~ ai \+ hanabiexp": f"of score on AI and {PLAYED}",
    r"score ~ ai \+ deck": "of score on AI and deck",
    r"score ~ ai": "of score on AI",
    r"trust ~ ai \+ C\(block\)": "of “Trust” on AI and block",
    r"like ~ ai \+ score, of": f"of {LIKE} on AI and score, for",
    r"like ~ ai, of": f"of {LIKE} on AI, for",
    r"strikeout ~ ai, of": "of strikeout on AI, for",
    r" being True": "",
    r"strikeout": "strike-out",
    r"in (\d+) groups": r"from \1 participants",
    r"between groups": "between participants",
    r"like, skill, intention": f"{LIKE}, “How well the AI played”, “AI seemed goal-directed”",
    r"For ai =": "Where AI is",
    r"test of ai": "test of AI",
    r"The (coefficient of \S+) in (the model of \w+)": r"In \2, the \1",
    r"coefficient of \(Intercept\)": "intercept",
    r"model of trust": "model of “Trust”",
    r"ai\[steady\]": "AI (steady against erratic)",
    r"ai\[(\w+)\]": r"AI (\1 against outer)",
    r"C\(block\)\[2\]": "block (2 against 1)",
    r"hanabiexp\[dabbling\]": f"{PLAYED} (1-10 against none)",
    r"hanabiexp\[intermediate\]": f"{PLAYED} (10-50 against none)",
    r"hanabiexp\[expert\]": f"{PLAYED} (over 50 against none)",
    r"higher like": f"higher answer to {LIKE}",
    r"between like": f"between {LIKE}",
    r"vhate\|hate": "really disliked | disliked",
    r"hate\|neutral": "disliked | neutral",
    r"neutral\|like": "neutral | liked",
    r"like\|vlike": "liked | really liked",
    # A table's p has the three decimals of a sentence's.
    r"<?0\.000\d": "<.001",
    r"0\.9999": ">.999",
    r"0\.\d{4}": lambda p: f"{float(p[0]):.3f}"[1:],
}


def assert_as_stored(frames, stored):
    assert stored
    for name, columns in stored.items():
        found = program.plain(frames[name])[: len(columns)]
        assert [c["name"] for c in found] == [c["name"] for c in columns], name
        for ours, theirs in zip(found, columns, strict=True):
            if theirs["dtype"].lower() == "float64":
                near = [v and pytest.approx(v, rel=1e-4, abs=1e-7) for v in theirs["values"]]
                theirs = theirs | {"values": near}
            if name.startswith("own") and ours["name"] == "deck":  # release 2 had NA without a seed
                assert set(theirs["values"]) == {None}
                assert ours["dtype"] == theirs["dtype"]
                continue
            assert ours == theirs, name


@pytest.mark.parametrize("part", ["tables", "games", "models", "analyses"])
def test_frames_keep_their_columns_types_and_values(part):
    assert_as_stored(getattr(program, part)(), RELEASE_2[part])


def test_sentences_and_printed_tables_keep_their_words():
    words = program.words()
    assert list(words) == list(RELEASE_2["words"])
    for name, stored in RELEASE_2["words"].items():
        for old, new in REWORDED.items():
            stored = re.sub(old, new, stored)
        assert re.sub(" +", " ", words[name]) == re.sub(" +", " ", stored), name


def test_a_replay_opens_at_the_same_frame():
    assert program.replays() == RELEASE_2["replays"]


def test_a_pickled_human_model_opens_and_plays_the_same_games():
    model = pickle.loads((program.STORED / "human_model.pickle").read_bytes())
    assert repr(model) == RELEASE_2["human_model"]
    assert_as_stored(program.human(model), RELEASE_2["human"])
