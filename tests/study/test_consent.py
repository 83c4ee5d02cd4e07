"""Nothing of a person who refused reaches a public export, wherever the refusal is."""

import itertools
import random
import re

import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from tests.logs import game_log
from tests.study.refusals import (
    A2,
    A3,
    B2,
    FORMATS,
    LATER,
    NO,
    SEEDS,
    YES,
    A,
    B,
    C,
    damage,
    leave_out_what_is_damaged,
    study_files,
    traces_of_a,
    write,
)

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")
HEADER = "id,ai,deck,score,like,publish\n"


LAST = game_log(SEEDS[A3], follows=A2)
# Each with whether it is clear that the refusal is A's.
REFUSALS = {
    "first survey": ({f"log/survey{A}.log": NO}, True),
    "later survey": (LATER, True),
    "both ways": ({f"log/survey{A}.log": YES + "publish no\n"}, True),
    "other word": ({f"log/survey{A3}.log": "publish never\n"}, True),
    "typed in": ({f"log/survey{A}.log": YES + "Publish: NO, asked by mail\n"}, True),
    "garbled": ({f"log/survey{A}.log": YES + "pu#lish no\n"}, True),
    "in the table": ({"participants.csv": f"{HEADER}{A},full,9101,3,4,no\n"}, True),
    "in a bad row": ({"participants.csv": f"{HEADER}{A2},full,x,99,4,no\n"}, True),
    "in a copy": ({f"log/survey{A} (1).log": NO}, True),
    "in a synced copy": ({f"log/survey{A}-LAPTOP.log": NO}, True),
    "in another folder": ({f"old/log/survey{A}.log": NO}, True),
    "saved as text": ({f"log/survey{A3}.log.txt": NO}, True),
    "unreadable": ({f"log/survey{A3}.log": NO + "\0" * 50}, True),
    "cut in a line": ({f"log/survey{A3}.log": NO[:-7]}, True),
    "cut after a line": ({f"log/survey{A3}.log": NO[:10]}, True),
    "emptied": ({f"log/survey{A3}.log": ""}, True),
    "broken game": (LATER | {f"log/game{A3}.log": LAST.replace("Score", "Score 2")[:-2]}, True),
    "unfinished game": (LATER | {f"log/game{A3}.log": LAST[: LAST.index("MOVE: 1")]}, True),
    "taken over": (
        {
            f"log/survey{A}.log": NO,
            "log/gamee1.log": f"Original: {A}\n" + game_log(SEEDS[A]),
            "log/surveye1.log": YES,
        },
        True,
    ),
    "named by another": ({**LATER, f"log/survey{B}.log": f"note I saw {A}.\n{YES}"}, True),
    "chain broken after it": (
        {f"log/survey{A}.log": NO, f"log/game{A2}.log": "", f"log/survey{A3}.log": YES},
        True,
    ),
    "survey left without its game": (
        {f"log/survey{A}.log": NO, f"log/game{A3}.log": None, f"log/survey{A3}.log": YES},
        True,
    ),
    "cut, and its game emptied": ({f"log/survey{A3}.log": NO[:10], f"log/game{A3}.log": ""}, False),
    "cut, and its chain broken": ({f"log/survey{A3}.log": NO[:10], f"log/game{A2}.log": ""}, False),
    "damaged, and its game too": (
        {f"log/survey{A3}.log": NO + "\0" * 50, f"log/game{A3}.log": "Old G"},
        False,
    ),
    "damaged, and its game missing": (
        {f"log/survey{A3}.log": NO + "\0" * 50, f"log/game{A3}.log": None},
        False,
    ),
    "in a copy, and its game missing": (
        {f"log/survey{A}-LAPTOP.log": NO, f"log/game{A}.log": None},
        False,
    ),
    "in a copy that lost its last lines": ({f"log/survey{A}-LAPTOP.log": NO[:10]}, True),
    "empty game": (LATER | {f"log/game{A3}.log": ""}, False),
    "missing game": (LATER | {f"log/game{A3}.log": None}, False),
    "chain broken before it": (LATER | {f"log/game{A2}.log": None}, False),
    "link damaged": (LATER | {f"log/game{A3}.log": LAST.replace("GID", "G1D")}, False),
    "in a backup": ({f"log/survey{A}.log.bak": NO}, False),
    "in another table": ({"withdrawn.csv": f"who,publish\n{A},no\n"}, False),
    "in a spreadsheet": ({"withdrawn.xlsx": "PK\0\0"}, False),
    "in what is left of one": ({"withdrawn.xlsx": "PK"}, False),
}


@pytest.mark.parametrize("format", FORMATS)
def test_the_search_finds_a_who_consents(tmp_path, format):
    ha.load_study(write(tmp_path / "in", study_files())).export(tmp_path / "out", format, True)
    assert len(traces_of_a(tmp_path / "out")) >= (1 if format == "extract" else 6)
    assert "secret-of-A" not in traces_of_a(tmp_path / "out")  # text that no study.toml names


@pytest.mark.parametrize("kind", REFUSALS)
def test_a_refusal_withholds_the_person_or_stops_the_export(tmp_path, capsys, kind):
    changes, placed = REFUSALS[kind]
    data, out = write(tmp_path / "in", study_files() | changes), tmp_path / "out"
    leave_out_what_is_damaged(data)
    status = main(["export", "--data", str(data), "--out", str(out), "--format=logs", "--public"])
    assert not traces_of_a(out)
    if placed:
        assert status == 0
        assert set(ha.load_study(out).games.game) == {B, B2, C}
    else:
        assert (status, out.exists()) == (1, False)
        cause = "not known who|where a refusal or a withdrawal could be recorded"
        assert re.search(cause, capsys.readouterr().err)


def through(tmp_path, first, second, seed):
    """Whether a public export came of a damaged study and a damaged private export of it."""
    rng = random.Random(f"{first} {second} {seed}")
    changes, _ = REFUSALS[rng.choice([kind for kind in REFUSALS if "another t" not in kind])]
    data = write(tmp_path / "in", study_files() | changes)
    for _ in range(rng.randrange(3)):
        damage(data, rng, keep={data / name for name in changes})
    try:
        leave_out_what_is_damaged(data)
        ha.load_study(data).export(tmp_path / "private", first, private=True)
        if rng.random() < 0.4:
            damage(tmp_path / "private", rng, keep=())
        ha.load_study(tmp_path / "private").export(tmp_path / "public", second, public=True)
    except ha.HanabiAnalysisError:
        assert not (tmp_path / "public").exists()
        return False
    assert not traces_of_a(tmp_path / "public"), seed
    return True


@pytest.mark.parametrize("rounds", [1, pytest.param(12, marks=pytest.mark.slow)])
def test_no_damage_and_no_pair_of_formats_publishes_a_refusal(tmp_path, rounds):
    trials = list(itertools.product(FORMATS, FORMATS, range(rounds, 2 * rounds)))
    published = [through(tmp_path / str(i), *trial) for i, trial in enumerate(trials)]
    assert sum(published) > len(trials) / 6  # stopping every time would pass too


@pytest.mark.parametrize("format", FORMATS[:4])
@pytest.mark.parametrize("kind", ["in the table", "broken game", "unfinished game", "empty game"])
def test_no_export_loses_a_refusal_or_whose_it_is(tmp_path, kind, format):
    changes, placed = REFUSALS[kind]
    data = leave_out_what_is_damaged(write(tmp_path / "in", study_files() | changes))
    ha.load_study(data).export(tmp_path / "all", format, private=True)
    study = ha.load_study(tmp_path / "all", strict=True)
    if placed:
        study.export(tmp_path / "out", "extract", public=True)
        assert set(ha.load_study(tmp_path / "out").participants.participant) == {B, C}
    else:
        with pytest.raises(ha.HanabiAnalysisError, match="not known who"):
            study.export(tmp_path / "out", "extract", public=True)


def test_a_snapshot_keeps_a_later_refusal(tmp_path):
    study = ha.load_study(write(tmp_path / "in", study_files() | LATER), snapshot="paper")
    study.export(tmp_path / "out", "extract", public=True)
    assert not traces_of_a(tmp_path / "out")


def test_a_study_that_asks_for_consent_only_once_can_be_published(tmp_path):
    later = {f"log/survey{game}.log": "like hate\n" for game in (A2, B2)}
    study = ha.load_study(write(tmp_path, study_files() | later))
    with pytest.warns(ha.HanabiAnalysisWarning) as said:
        study.export(tmp_path / "out", "logs", True)
    assert [str(each.message)[:18] for each in said] == ["Held back 1 column"]  # and no person
    assert len(ha.load_study(tmp_path / "out").games) == len(SEEDS)


def test_a_strangers_whole_refusal_is_settled_by_ignoring_it(tmp_path):
    data = write(tmp_path / "in", study_files() | {"log/surveyf1.log": NO})
    command = ["export", "--data", str(data), "--out", str(tmp_path / "out"), "--public"]
    assert main(command) == 1
    (data / "study.toml").write_text('ignore = ["log/surveyf1.log"]')
    assert main(command) == 0
