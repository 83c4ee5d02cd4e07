"""Every file that looks like data is loaded or named, no game counts twice, and none is misread."""

import json
import re
import shutil
import warnings
import zipfile

import pandas as pd
import pytest

import hanabi_analysis as ha
from tests.logs import game_log, write_study
from tests.study.hanab_live_game import GAME
from tests.study.own_games import GAMES, played, quietly_export
from tests.study.refusals import YES, write
from tests.study.same_study import assert_same

ID = "00a1b2c3d4e5f607"
ONE = {f"log/game{ID}.log": game_log(1), f"log/survey{ID}.log": YES}
JSON = json.dumps(GAME)


def copied(suffix):
    return {name.replace(".log", f"{suffix}.log"): text for name, text in ONE.items()}


LAYOUTS = {  # the files, the games that load, and the files that `problems` must name
    "a second wave": ({**ONE, "wave2/log/gameb.log": game_log(2)}, 2, {"wave2/log/"}),
    "a wave in log": ({**ONE, "log/wave2/gameb.log": game_log(2)}, 2, {"wave2/"}),
    "saved as text": ({**ONE, "log/gameb.log.txt": game_log(2)}, 2, set()),
    "renamed": ({**ONE, "log/gameb.txt": game_log(2)}, 1, {"gameb.txt"}),
    "JSON beside logs": ({**ONE, "more.json": JSON}, 1, {"more.json"}),
    "an archive": ({**ONE, "wave2.zip": "PK", "README.md": "Hello"}, 1, {"wave2.zip", "README.md"}),
    "JSON in subfolders": (
        {"a/x.json": JSON, "b/x.json": json.dumps(GAME | {"id": 3})},
        2,
        {"a/", "b/"},
    ),
    "a backup": ({**ONE, f"old/game{ID}.log": game_log(1)}, 1, {"old/", f"old/game{ID}.log"}),
    **{
        f"copies with {suffix}": (ONE | copied(suffix), 1, {n[4:] for n in copied(suffix)})
        for suffix in ("_copy", "-1", "-LAPTOP", " (1)", " - Copy")
    },
    "a copy under a short ID": (
        {"gamea.log": game_log(), "gamea-1.log": game_log(), "gamea-2.log": game_log(2)},
        2,
        {"gamea-1.log"},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_folder_and_its_zip_load_or_name_every_file(tmp_path, layout):
    files, games, named = LAYOUTS[layout]
    write(tmp_path / "study", files)
    archive = shutil.make_archive(tmp_path / "study", "zip", tmp_path, "study")
    with warnings.catch_warnings(record=True, action="always") as caught:
        study, zipped = ha.load_study(tmp_path / "study"), ha.load_study(archive)
    assert len(study.games) == games
    assert len(study.surveys) <= 1
    assert set(study.problems.file) - {"games.csv"} == named
    is_harmless = study.problems.message.str.contains("is a copy|is read too|than there are logs")
    assert bool(caught) != is_harmless.all()
    if study.games.time.isna().all():
        assert_same(zipped, study)


def test_our_own_output_inside_a_study_does_not_count_twice(tmp_path):
    study = ha.load_study(write_study(tmp_path))
    for format in ("logs", "csv"):
        study.export(tmp_path / "out" / format, format, private=True)
    again = ha.load_study(tmp_path, strict=True)
    assert_same(again, study, but=["problems"])
    assert {"out/logs/", "out/csv/"} <= set(again.problems.file)


def test_an_export_beside_another_study_loads_alone(tmp_path):
    write_study(tmp_path / "raw")
    ha.demo_study(1).export(tmp_path, "logs")
    with pytest.warns(ha.HanabiAnalysisWarning, match="Did not read 7 files"):
        assert ha.load_study(tmp_path).games.game.str.startswith("sim-").all()


@pytest.mark.parametrize("dated", [True, False])
def test_rows_pasted_twice_count_once(tmp_path, dated):
    text = GAMES if dated else re.sub(r"149\d+\.0", "", GAMES)
    clean = ha.load_study(write(tmp_path, {"games.csv": text}))
    write(tmp_path, {"games.csv": text + text.partition("\n")[2]})
    study = ha.load_study(tmp_path, strict=True)
    assert_same(study, clean, but=["problems"])
    assert study.problems.message.str.contains("repeats the game of").sum() == 4


def test_a_spreadsheets_dates(tmp_path):
    clean = ha.load_study(write(tmp_path, {"games.csv": GAMES}))
    days = re.sub(r"149\d+\.0", lambda time: str(float(time[0]) / 86400 + 25569), GAMES)
    assert "42814.37" in days  # the morning of 20 March 2017
    assert_same(ha.load_study(write(tmp_path, {"games.csv": days}), strict=True), clean)


def test_an_export_saved_by_r(tmp_path):
    study = ha.load_study(write_study(tmp_path / "in", surveyab="note NA\npublish yes\n"))
    for table in quietly_export(study, tmp_path / "out", "csv").glob("*.csv"):
        cells = pd.read_csv(table, dtype=str, keep_default_na=False, na_values="")
        cells.replace({"True": "TRUE", "False": "FALSE"}).to_csv(table, na_rep="NA")
    assert_same(ha.load_study(tmp_path / "out"), study)


@pytest.mark.parametrize("table", ["games", "surveys", "participants"])
def test_rows_cut_from_one_table_of_an_export(tmp_path, table):
    ha.demo_study(2).export(tmp_path, "csv")
    header, _, *rest = (path := tmp_path / f"{table}.csv").read_text().splitlines(keepends=True)
    path.write_text(header + "".join(rest))
    with pytest.raises(
        ha.HanabiAnalysisError, match=rf"{table}\.csv: lacks 'sim-000.*filter after"
    ):
        ha.load_study(tmp_path)


def test_a_changed_byte_in_parquet_is_never_misread(tmp_path):
    study = ha.load_study(write_study(tmp_path / "in", surveyab="note 1234567\npublish yes\n"))
    path = quietly_export(study, tmp_path / "out", "parquet") / "answers.parquet"
    path.write_bytes(path.read_bytes().replace(b"1234567", b"1234568", 1))
    with pytest.raises(ha.HanabiAnalysisError, match=r"answers\.parquet: is not the Parquet"):
        ha.load_study(tmp_path / "out")


@pytest.mark.parametrize("format", ["extract", "logs", "csv", "parquet"])
def test_free_text_comes_back_as_it_was(tmp_path, format):
    texts = ["-5", '=1+1 "q", <i>', "'tis; NA", "'=", "日本語", "007"]
    names = ["simulated", "survey_simulated", "ai", '=q,"1', "id", "zip"]
    survey = "".join(f"{name} {text}\n" for name, text in zip(names, texts, strict=True))
    study = ha.load_study(write_study(tmp_path / "in", surveyaa=survey + "publish yes\n"))
    back = ha.load_study(quietly_export(study, tmp_path / "out", format), strict=True)
    assert back.answers.equals(study.answers)
    assert not back.simulated


def test_one_refusal_to_answer_leaves_a_question_numeric(tmp_path):
    surveys = {"surveyaa": "trust 7\nhours 1.5\n", "survey0012": "trust na\nhours NA\n"}
    write_study(tmp_path, **surveys)
    (tmp_path / "study.toml").write_text('[questions."trust | hours"]\nrange = [0, 9]')
    people = ha.load_study(tmp_path).participants
    assert people[["trust", "hours"]].fillna(0).to_numpy().tolist() == [[7, 1.5], [0, 0]]


def test_colours_as_enums_in_the_deck_line(tmp_path):
    clean = ha.load_study(write(tmp_path, {"gamea.log": game_log()}))
    text = re.sub(r"\((\d),", r"(<Color.SOME: \1>,", game_log())
    assert_same(ha.load_study(write(tmp_path, {"gamea.log": text})), clean, but=["games"])


def test_a_treatment_without_a_seed(tmp_path):
    _, text = played(1, 1)
    clean = ha.load_study(write(tmp_path, {"gamea.log": text}))
    study = ha.load_study(write(tmp_path, {"gamea.log": text.replace("('other', 1)", "other")}))
    assert study.moves.equals(clean.moves)
    assert study.games.deck[0] >= 10**9  # no seed, so a number for its cards


@pytest.mark.parametrize("links", [("successor b\n", ""), ("", "predecessor a\n")])
def test_a_study_of_two_games_that_its_surveys_link(tmp_path, links):
    _, text = played(1, 1)
    files = {"gamea.log": text, "gameb.log": text.replace("\nother ", "\ntiming ")}
    files |= {"surveya.log": links[0] + "skill ok\n", "surveyb.log": links[1] + YES}
    games = ha.load_study(write(tmp_path, files), strict=True).games.set_index("game")
    assert games.loc[["a", "b"], ["participant", "game_number", "ai"]].to_numpy().tolist() == [
        ["a", 1, "other"],
        ["a", 2, "timing"],
    ]


def test_a_log_that_names_two_ais_is_an_error(tmp_path):
    _, text = played(1, 1)
    files = {"gamea.log": text, "gameb.log": text.replace("\nother ", "\ntiming ")}
    with pytest.raises(
        ha.HanabiAnalysisError, match=r"gameb\.log.*other, but its prose says timing"
    ):
        ha.load_study(write(tmp_path, files), strict=True)


def test_a_small_zip_that_unpacks_to_a_great_deal_is_refused_at_once(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("games.jsonl", f"{JSON}\n" * (70 * 2**20 // len(JSON)))
    with pytest.raises(ha.HanabiAnalysisError, match=r"unpacks to more than.*load the folder"):
        ha.load_study(tmp_path / "a.zip")
