import os
import re
import shutil
import warnings
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hanabi_analysis as ha
from hanabi_analysis.eger2017.questions import CODEBOOK
from hanabi_analysis.study.schema import TABLES, declared
from tests.logs import game_log, score, write_study
from tests.study.refusals import leave_out_what_is_damaged
from tests.study.same_study import JUNK, SAVED, assert_same

LOG = game_log(7)
LAST = len(LOG.splitlines())


def test_a_small_study(tmp_path):
    study = ha.load_study(write_study(tmp_path))
    games = study.games
    assert games.game.tolist() == ["aa", "0012", "ab", "ac"]
    assert games.participant.tolist() == ["aa", "0012", "aa", "aa"]
    assert games.game_number.tolist() == [1, 1, 2, 3]
    assert games.score.tolist() == [score(seed) for seed in (7, 3, 8, 9)]
    assert games.time[0] == pd.Timestamp("2017-03-20 08:55:00", tz="UTC")
    first, second = study.participants.to_dict("records")
    assert (first["games_played"], first["maxscore"], first["answered"]) == (3, "few", 5)
    assert pd.isna(second["age"])
    assert study.answers.query("game == '0012' and question == 'age'").answer.item() == "na"
    assert (study.participants.like > "like").tolist() == [True, False]
    assert study.seats.actor.tolist() == ["ai", "human"] * 4
    assert study.edition is None
    assert "4 (2 with outer, 2 with full)" in repr(study)


def test_tables_keep_their_declared_shape_even_when_empty(tmp_path):
    (tmp_path / "gamex.log").touch()
    with pytest.warns(ha.HanabiAnalysisWarning):
        empty = ha.load_study(tmp_path)
    full = ha.load_study(write_study(tmp_path / "full"))
    for name, table in declared(CODEBOOK).items():
        frames = getattr(empty, name), getattr(full, name)
        assert [list(frame) for frame in frames] == [[c.name for c in table.columns]] * 2
        assert frames[0].dtypes.astype(str).equals(frames[1].dtypes.astype(str))
        assert not any(hasattr(pd.DataFrame, column) for column in frames[1])
        assert frames[1].index.equals(pd.RangeIndex(len(frames[1])))
    assert "1 error" in repr(empty)


@pytest.mark.parametrize("how", SAVED)
def test_files_as_people_save_them(tmp_path, how):
    clean = ha.load_study(write_study(tmp_path))
    for path in [*tmp_path.glob("log/*"), tmp_path / "games.csv"]:
        path.write_bytes(SAVED[how](path.read_text()))
    study = ha.load_study(tmp_path, strict=True)
    assert_same(study, clean, but=["problems"])
    assert study.problems.message.equals(clean.problems.message)


def test_times_that_went_through_a_spreadsheet(tmp_path):
    clean = ha.load_study(write_study(tmp_path))
    table = tmp_path / "games.csv"
    table.write_text("Our games;;\n;;\n" + table.read_text().replace(", ", ";").replace(".0", ",0"))
    assert_same(ha.load_study(tmp_path), clean)
    table.write_text(table.read_text().replace("1490000100,0", "1,49E+09"))
    with pytest.raises(
        ha.HanabiAnalysisError, match=r"games.csv:4: the time '1,49E\+09' was rounded"
    ):
        ha.load_study(tmp_path, strict=True)


def test_the_log_folder_and_a_zip_give_the_same(tmp_path, monkeypatch):
    folder = write_study(tmp_path / "étude 1")
    clean = ha.load_study(folder)
    archive = shutil.make_archive(tmp_path / "study", "zip", tmp_path, folder.name)
    with zipfile.ZipFile(archive, "a") as zipped:
        zipped.writestr("__MACOSX/étude 1/log/._gameaa.log", b"\0\5\x16")
    assert_same(ha.load_study(archive), clean)
    assert_same(ha.load_study(folder / "log"), clean)
    monkeypatch.setenv("HANABI_DATA", str(folder))
    assert_same(ha.load_study(), clean)
    assert ha.load_study(folder / "log" / "gameaa.log").games.score.item() == score(7)


def edit(line, text):
    lines = LOG.splitlines()
    lines[line - 1] = text
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "no 'Treatment:' line"),
        (edit(1, "Treatment: (full"), 1, r"expected \('<ai>', <seed>\)"),
        (edit(1, "Treatment: ('full', 8)"), 2, "seed 8 does not give.*prose does not"),
        (edit(2, ""), 1, "no deck line"),
        (edit(2, "[(1, 1), (0, 2)]"), 2, "2 cards, not 40"),
        (edit(2, "[(1, 1), (7, 2)]"), 2, "'7,2' in the deck line is not a card"),
        (edit(2, str([(0, 5)] * 40)), 2, "too many copies of green 5"),
        (edit(3, "MOVE: 0 0 None"), 3, "six fields"),
        (edit(3, "MOVE: 0 0 None 1 5 None"), 3, "colour must be 0 to 4"),
        (edit(3, "MOVE: 0 2 5 None None None"), 3, "no slot 5"),
        (edit(3, "MOVE: 0 1 None 4 None 1"), 3, "no seat 4"),
        (edit(3, "MOVE: 1 2 0 1 None None"), 3, "it is seat 0's turn"),
        (edit(LAST, "Score 24"), LAST, f"says 24 points, but the replay gives {score(7)}"),
        (edit(LAST - 1, ""), LAST, "do not finish the game"),
        (LOG + LOG, LAST + 1, "repeats the kind of line 1"),
        (LOG.encode("utf-16-be"), None, "UTF-16 with a byte-order mark"),
        (b"\x89PNG\r\n\x1a\n\0\0", None, "is not text"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_a_bad_log_is_left_out_with_its_line_and_cause(tmp_path, text, line, cause):
    write_study(tmp_path, gamebad=text)
    with pytest.warns(ha.HanabiAnalysisWarning, match="The study has 1 error") as caught:
        study = ha.load_study(tmp_path)
    assert len(caught) == 1
    assert len(study.games) == 4
    [error] = study.problems.query("severity == 'error'").to_dict("records")
    assert (error["file"], error["line"]) == ("gamebad.log", line)
    assert re.search(cause, error["message"])
    with pytest.raises(ha.HanabiAnalysisError, match=f"gamebad.log:{line or ''}.*{cause}"):
        ha.load_study(tmp_path, strict=True)


def test_a_broken_game_still_links_and_counts(tmp_path):
    write_study(tmp_path, gameab="Old GID: aa\n", gamezz="")
    with pytest.warns(ha.HanabiAnalysisWarning, match="The study has 2 errors"):
        broken = ha.load_study(tmp_path)
    ignored = ha.load_study(leave_out_what_is_damaged(tmp_path), strict=True)
    for study in broken, ignored:
        games = study.games.set_index("game")
        assert (games.participant["ac"], games.game_number["ac"]) == ("aa", 3)


def test_missing_and_looping_links(tmp_path):
    loop = {"gamex": game_log(follows="y"), "gamey": game_log(follows="x")}
    study = ha.load_study(write_study(tmp_path, gameaa=None, **loop))
    games = study.games.set_index("game")
    assert games.participant[["ab", "ac"]].tolist() == ["aa", "aa"]
    assert games.participant[["x", "y"]].isna().all()
    assert pd.isna(study.participants.set_index("participant").score["aa"])
    assert study.problems.message.str.contains("loop").sum() == 2


@pytest.mark.parametrize(("lost", "people"), [("ab", ["0012", "aa"]), ("aa", ["0012", "aa", "aa"])])
def test_a_lost_log_makes_no_further_person(tmp_path, lost, people):
    """Without `ab`, nothing shows whose `ac` is. The survey of `aa` shows that it came first."""
    (write_study(tmp_path, **{f"game{lost}": None}) / "games.csv").unlink()
    games = ha.load_study(tmp_path).games
    assert (len(games), sorted(games.participant.dropna())) == (3, people)


@pytest.mark.filterwarnings("ignore:logs cannot hold")
@pytest.mark.parametrize("kept", [["aa", "ac"], ["ab", "ac"], ["ac"]])
def test_logs_of_some_games_keep_their_people_and_times(tmp_path, kept):
    study = ha.load_study(write_study(tmp_path / "data")).where(games=[*kept, "0012"])
    study.export(tmp_path / "out", "logs", private=True)
    columns = ["game", "participant", "time"]
    again = ha.load_study(tmp_path / "out")
    assert again.games[columns].to_numpy().tolist() == study.games[columns].to_numpy().tolist()


def test_without_times_the_games_after_a_branch_have_no_number(tmp_path):
    write_study(tmp_path, gamea0=game_log(10, "outer", "ab"), gameae=game_log(11, follows="ac"))
    (tmp_path / "games.csv").unlink()
    study = ha.load_study(tmp_path)
    numbers = study.games.set_index("game").game_number
    assert numbers.dropna().to_dict() == {"0012": 1, "aa": 1, "ab": 2}
    assert study.participants.set_index("participant").deck["aa"] == 7


def test_an_unfinished_game_has_no_score(tmp_path):
    write_study(tmp_path, gamecut="\n".join(LOG.splitlines()[:5]))
    game = ha.load_study(tmp_path).games.set_index("game").loc["cut"]
    assert (game.ending, game.turns) == ("unfinished", 2)
    assert game[["score", "strict_score"]].isna().all()


def test_the_human_may_move_twice_only_in_a_replay_taken_over(tmp_path):
    text = "\n".join([*LOG.splitlines()[:5], "MOVE: 1 3 0 1 None None"])
    study = ha.load_study(write_study(tmp_path, gamet="Original: aa\n" + text), strict=True)
    assert study.moves.query("game == 't'").seat.tolist() == [0, 1, 1]
    assert study.problems.message.str.contains("out of turn").sum() == 1


def test_odd_answers_are_reported_and_never_guessed(tmp_path):
    survey = "like like\nlike hate\nskill superb\nmood Fine, thanks\nexp new\nexp new\n"
    with pytest.warns(ha.HanabiAnalysisWarning, match="'skill' was answered with 'superb'"):
        study = ha.load_study(write_study(tmp_path, surveyaa=survey))
    person = study.participants.iloc[0]
    assert person[["like", "skill"]].isna().all()
    assert person.hanabiexp == "new"
    assert study.problems.query("file == 'surveyaa.log'").line.tolist() == [2, 3, 6]
    assert person.mood == study.surveys.set_index("game").mood["aa"] == "Fine, thanks"


def test_the_times_of_files_say_nothing(tmp_path):
    (write_study(tmp_path) / "games.csv").unlink()
    for game, second in zip(["aa", "ab", "ac", "0012"], (0, 9000, 2000, 400), strict=True):
        os.utime(tmp_path / "log" / f"game{game}.log", (0, 1.5e9 + second))
    study = ha.load_study(tmp_path)
    assert study.games.time.isna().all()
    games = study.games.set_index("game")
    assert games.game_number[["aa", "ab", "ac"]].tolist() == [1, 2, 3]
    with pytest.raises(ha.HanabiAnalysisError, match="cut by time"):
        study.snapshot("paper")


def test_twins_that_nothing_tells_apart_get_no_time(tmp_path):
    write_study(tmp_path, gamead=game_log(9, follows="ab"))
    with (tmp_path / "games.csv").open("a") as table:
        table.write(f"aa, full, 9, {score(9)}, 1490000400.0, no\n")
    games = ha.load_study(tmp_path).games
    assert set(games.game[games.time.isna()]) == {"ac", "ad"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nowhere", "no such file"),
        (".", "holds no game"),
        ("a.zip", "not a zip"),
        ("a.txt", "expected a folder"),
    ],
)
def test_wrong_paths(tmp_path, name, cause):
    for file in ("a.zip", "a.txt"):
        (tmp_path / file).write_text("hello")
    with pytest.raises(ha.HanabiAnalysisError, match=cause):
        ha.load_study(tmp_path / name)


@pytest.mark.slow
@given(st.data())
def test_no_damage_raises_anything_but_our_own_errors(tmp_path_factory, data):
    folder = write_study(tmp_path_factory.mktemp("damaged"))
    for path in (folder / "games.csv", folder / "log/gameab.log", folder / "log/surveyaa.log"):
        words = re.split(r"(\W)", path.read_text())
        for _ in range(data.draw(st.integers(0, 3))):
            words[data.draw(st.integers(0, len(words) - 1))] = data.draw(JUNK)
        path.write_text("".join(words), encoding="utf-8")
    with warnings.catch_warnings(action="ignore", category=ha.HanabiAnalysisWarning):
        study = ha.load_study(folder)
    assert all(getattr(study, name) is not None for name in TABLES)
    left_out = study.problems.query("severity == 'error' and file == 'gameab.log'")
    assert len(study.games) + len(left_out) == 4
