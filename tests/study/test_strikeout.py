"""One rule for a third strike, from the table to an export; and the times that a game records."""

import json
import re
import warnings

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.errors import ArgumentError, FileError, UnsettledError
from tests.views.at_the_table import finish, load, state, strike_out

POINTS = 1  # before the third strike, on deck 11


def play(folder, person="P01", **options):
    return strike_out(ha.play("full", person, 11, folder, **options))


def without_notes(game):
    saved = json.loads(game.file.read_text())
    del saved["hanabi-analysis"]
    game.file.write_text(json.dumps(saved))


@pytest.mark.parametrize(("rule", "score"), [(None, POINTS), ("keep", POINTS), ("zero", 0)])
def test_the_analysis_has_the_score_that_the_person_saw(tmp_path, rule, score):
    shown = state(play(tmp_path, strikeout=rule))
    assert shown["ending"] == f"The game ends on its third strike. Score: {score}."
    assert f"Score {score}<" in shown["pictures"][0]
    study = load(tmp_path, "full")
    for table in (study.games, study.blocks, study.participants, study.behavior):
        assert set(table.score) == {score}
    assert contents_of(study).strikeout == shown["strikeout"] == (rule or "keep")


def test_a_game_without_a_rule_keeps_its_points_unless_study_toml_says_otherwise(tmp_path):
    without_notes(play(tmp_path, strikeout="zero"))
    assert load(tmp_path, "full").games.score.tolist() == [POINTS]
    assert load(tmp_path, "full", more='strikeout = "zero"').games.score.tolist() == [0]


@pytest.mark.parametrize(("told", "stated"), [("keep", "zero"), ("zero", "keep")])
def test_a_study_toml_that_contradicts_its_games_stops_results(tmp_path, told, stated):
    play(tmp_path, strikeout=told)
    with pytest.warns(ha.HanabiAnalysisWarning):
        study = load(tmp_path, "full", more=f'strikeout = "{stated}"')
    for result in (ha.Analysis, lambda study: ha.predict(["full"], study)):
        with pytest.raises(UnsettledError, match=f'\n    strikeout = "{told}"'):
            result(study)


@pytest.mark.parametrize("is_noted", [True, False])
def test_mixed_rules_stop_results_until_study_toml_chooses(tmp_path, is_noted):
    play(tmp_path / "a", "P01", strikeout="zero")
    other = play(tmp_path / "b", "P02")
    if not is_noted:
        without_notes(other)
    with pytest.warns(
        ha.HanabiAnalysisWarning, match="scores 0 in 1 game, and keeps the points in 1"
    ):
        study = ha.load_study(tmp_path)
    with pytest.raises(UnsettledError):
        study.export(tmp_path.parent / "mixed", private=True)
    settled = load(tmp_path, "full", more='strikeout = "zero"')
    assert settled.games.score.tolist() == [0, 0]
    assert settled.problems.message.str.contains("1 game played under the other").any() == is_noted


def test_play_follows_the_rule_of_its_folder_and_refuses_the_other(tmp_path):
    play(tmp_path / "played", strikeout="zero")
    (tmp_path / "study.toml").write_text('games = "registered"\nstrikeout = "zero"')
    for folder in (tmp_path / "played", tmp_path / "registered"):
        with pytest.raises(ArgumentError, match='has strikeout="zero"'):
            play(folder, "P02", strikeout="keep")
        assert state(play(folder, "P02"))["ending"].endswith("Score: 0.")
    assert state(play(tmp_path / "pilot"))["ending"].endswith(f"Score: {POINTS}.")


def test_zero_is_refused_for_files_that_hold_only_scores(tmp_path):
    ha.demo_study(3).export(tmp_path / "games", "extract")
    (tmp_path / "study.toml").write_text('games = "games"\nstrikeout = "zero"')
    with pytest.raises(FileError, match="which games ended on a third strike"):
        ha.load_study(tmp_path, strict=True)


def test_dated_logs_keep_their_times_under_zero(tmp_path):
    ha.demo_study(8).export(tmp_path / "in/games", "logs")
    (tmp_path / "in/study.toml").write_text('games = "games"\nstrikeout = "zero"')
    study = ha.load_study(tmp_path / "in")
    assert study.games.strikeout.any()
    with warnings.catch_warnings(action="ignore"):
        study.export(tmp_path / "out", "logs")
    columns = ["game", "time", "score"]
    assert ha.load_study(tmp_path / "out").games[columns].equals(study.games[columns])


@pytest.fixture
def played(tmp_path):
    """Three games in two blocks, with consent. The second game was resumed."""
    folder = tmp_path / "study"
    play(folder, strikeout="zero")
    finish(ha.play("full", "P01", 12, folder), turns=3)
    finish(ha.play("full", "P01", 12, folder))
    finish(ha.play("outer", "P01", 13, folder))
    (folder / "survey.csv").write_text("PID,share\nP01,yes\n")
    more = '[[surveys]]\nfile = "survey.csv"\nparticipant = "PID"\n[consent]\nquestion = "share"'
    return load(folder, "full", "outer", more=f'{more}\nyes = "yes"')


def test_behavior_has_each_games_number_block_and_score(played):
    rows = played.behavior.query("actor == 'human'")
    assert rows[["game_number", "block"]].to_numpy().tolist() == [[1, 1], [2, 1], [3, 2]]
    assert rows.score.tolist() == played.games.score.tolist()


@pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")
@pytest.mark.parametrize("audience", ["private", "anonymous"])
@pytest.mark.parametrize("format", ["csv", "parquet", "logs", "hanab-live"])
def test_the_rule_and_the_seconds_survive_an_export(played, tmp_path, format, audience):
    out = tmp_path / "out"
    played.export(out, format, **{audience: True})
    back = ha.load_study(out, strict=True)
    assert contents_of(back).strikeout == "zero"
    assert back.games.score.tolist() == played.games.score.tolist()
    assert played.moves.seconds.isna().sum() == 1
    pd.testing.assert_series_equal(back.moves.seconds, played.moves.seconds)
    if format != "hanab-live":  # which knows of no participants
        columns = ["game_number", "block", "score"]
        pd.testing.assert_frame_equal(back.behavior[columns], played.behavior[columns])
    if audience == "private":
        assert back.games.time.equals(played.games.time)
    else:
        assert back.games.time.isna().all()
        began = played.games.time[0]
        day_or_stamp = f"{began:%Y-%m-%d}|{int(began.timestamp()) // 1000}\\d{{3}}".encode()
        files = [file for file in out.rglob("*.*") if file.name != "hanabi-analysis.json"]
        assert not any(re.search(day_or_stamp, file.read_bytes()) for file in files)


@pytest.mark.parametrize(
    "damage",
    [
        {"seconds": [1]},
        {"seconds": "long"},
        {"began": "2025-01-01T10:00"},
        {"began": "soon"},
        {"strikeout": "half"},
        {"version": 2},
    ],
    ids=str,
)
def test_damaged_notes_are_an_error_at_their_file(tmp_path, damage):
    file = play(tmp_path).file
    saved = json.loads(file.read_text())
    saved["hanabi-analysis"] |= damage
    file.write_text(json.dumps(saved))
    with pytest.raises(FileError, match=file.name):
        ha.load_study(tmp_path, strict=True)
