"""A file in a study's folder is read, ours, or ignored. Any other stops a public export."""

import re
import shutil
import warnings

import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.errors import ConsentError
from hanabi_analysis.report import notebooks
from tests import invented
from tests.study import refusals

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")
AGREEING = [row | {"share": "I agree"} for row in invented.wide()]
NOTES = {f"notes/{name}.txt": "Call back" for name in ("a", "b", "old/c", "old/d")}
ODD = {"README.md": "", "games/[old] list.txt": "", 'ethics "A".pdf': b"%PDF"}


def line_to_write(data, out):
    with pytest.raises(ConsentError) as raised:
        ha.load_study(data).export(out, anonymous=True)
    return re.search(r"(?m)^  (ignore = .*)", str(raised.value))[1]


def test_the_line_that_the_error_gives_settles_it(tmp_path):
    data = invented.write(tmp_path / "in", AGREEING, **NOTES | ODD)
    line = line_to_write(data, tmp_path / "out")
    assert '"notes/*"' in line
    (data / "study.toml").write_text(f"{line}\n{invented.TOML}")
    (data / "later.txt").write_text("7")
    longer = line_to_write(data, tmp_path / "out")
    assert longer == f'{line[:-1]}, "later.txt"]'
    (data / "study.toml").write_text(f"{longer}\n{invented.TOML}")
    for source in (data, shutil.make_archive(tmp_path / "study", "zip", tmp_path, "in")):
        ha.load_study(source).export(tmp_path / "out", anonymous=True)
        assert len(ha.load_study(tmp_path / "out").games) == 24


def test_the_line_lists_no_folder_that_holds_games(tmp_path):
    notes = {f"games/{name}.txt": "" for name in "abcde"}
    data = invented.write(tmp_path / "in", AGREEING, **notes)
    assert "*" not in line_to_write(data, tmp_path / "out")


def test_it_settles_games_that_lie_outside_the_folder(tmp_path):
    data, toml = tmp_path / "in", invented.TOML.replace('"games"', '"../games"')
    invented.write(data, AGREEING, toml, **{"games/list.txt": ""})
    (data / "games").rename(tmp_path / "games")
    line = line_to_write(data, tmp_path / "out")
    assert line == 'ignore = ["../games/list.txt"]'
    (data / "study.toml").write_text(f"{line}\n{toml}")
    ha.load_study(data).export(tmp_path / "out")


@pytest.mark.parametrize("source", ["the server", "an export"])
def test_a_study_toml_with_that_line_alone_changes_nothing_else(tmp_path, source):
    if source == "the server":
        data = refusals.write(tmp_path / "in", refusals.study_files())
    else:
        study = invented.write(tmp_path / "raw", AGREEING, 'primary = ["trust"]\n' + invented.TOML)
        ha.load_study(study).export(data := tmp_path / "in")
    before = ha.load_study(data)
    (data / "README.md").write_text("About")
    (data / "study.toml").write_text(line_to_write(data, tmp_path / "out"))
    after = ha.load_study(data)
    after.export(tmp_path / "out")
    assert after.blocks.equals(before.blocks[after.blocks.columns])
    assert repr(ha.Analysis(after).finding()) == repr(ha.Analysis(before).finding())


def test_an_unread_file_stops_a_replay_and_an_export_of_a_private_export(tmp_path):
    study = ha.load_study(invented.write(tmp_path / "in", AGREEING, **{"withdrawn.txt": "2"}))
    with pytest.raises(ConsentError, match=r"withdrawn\.txt"):
        study.game("8").save(tmp_path / "game.html")
    study.export(tmp_path / "private", private=True)
    with pytest.raises(ConsentError, match=r"withdrawn\.txt"):
        ha.load_study(tmp_path / "private").export(tmp_path / "out", public=True)


def test_our_own_files_are_known_until_they_are_changed(tmp_path):
    data = invented.write(tmp_path / "in", AGREEING, invented.TOML.replace('games = "games"', ""))
    study = ha.load_study(data)
    notebooks.copy_to(data / "notebooks", notebooks.shipped())
    ha.Analysis(study).finding().save(data)
    ha.figures.table(study.games.head()).save(data / "games").save(data / "list.docx")
    ha.figures.save(study.position("8", 1), data / "position")
    study.game("8").save(data / "game.html")
    for _ in range(2):
        assert main(["export", f"--data={data}", f"--out={data}/release", "--anonymous"]) == 0
    zipped = ha.load_study(shutil.make_archive(tmp_path / "study", "zip", data))
    zipped.export(tmp_path / "out")
    assert zipped.games.equals(study.games)
    (data / "list.docx").write_text("Pat02 withdrew")
    (data / "release/notes.txt").write_text("So did Pat03")
    assert line_to_write(data, tmp_path / "out") == 'ignore = ["list.docx", "release/notes.txt"]'


def test_ignored_games_and_lines_are_not_read(tmp_path):
    toml = 'ignore = ["games/8.json", "Games/1?.json", "survey.csv:8"]\n' + invented.TOML
    rows = [row | {"comments": ""} for row in (*AGREEING, AGREEING[0] | {"PID": "", "share": "No"})]
    survey = invented.as_csv(invented.plain_table(rows))
    study = ha.load_study(invented.write(tmp_path / "in", survey, toml))
    assert set(study.games.game) == {"9", *map(str, range(20, 32))}
    assert not study.problems.line.eq(8).any()


def test_a_players_refusal_counts_even_on_an_ignored_line(tmp_path):
    rows = [row | {"comments": ""} for row in (*AGREEING, AGREEING[0] | {"share": "No"})]
    survey, toml = invented.as_csv(invented.plain_table(rows)), 'ignore = "survey.csv:8"\n'
    study = ha.load_study(invented.write(tmp_path / "in", survey, toml + invented.TOML))
    study.export(tmp_path / "out", public=True)
    assert "Pat01" not in invented.contents(tmp_path / "out")


def test_a_damaged_line_of_games_can_be_ignored(tmp_path):
    ha.simulate(["outer", "outer"], 3, rules="standard").export(tmp_path / "json", "hanab-live")
    lines = [path.read_text() for path in sorted(tmp_path.glob("json/sim*"))]
    lines[1] = lines[1][:99] + "\n"
    files = {"games.jsonl": "".join(lines), "study.toml": 'ignore = ["games.jsonl:2"]'}
    assert len(ha.load_study(refusals.write(tmp_path / "in", files), strict=True).games) == 2


def test_an_entry_that_matches_nothing_is_listed(tmp_path):
    study = ha.load_study(invented.write(tmp_path, toml='ignore = ["pilt/*"]\n' + invented.TOML))
    assert "ignore lists 'pilt/*', and there is no such file" in study.problems.message.tolist()


def test_anything_beside_the_public_data_is_passed_over(study, data, tmp_path):
    copy = shutil.copytree(data, tmp_path / "copy", copy_function=shutil.copyfile)
    copy.chmod(0o755)
    refusals.write(copy, {"README.md": "Those who withdrew", "results.csv": "a,b"})
    with warnings.catch_warnings(action="error"):
        loaded = ha.load_study(copy)
    assert loaded.problems.equals(study.problems)
    loaded.export(tmp_path / "out", "extract")


def test_a_part_of_a_study_is_not_published_past_its_study_toml(tmp_path):
    logs = {
        f"logs/{name[4:]}": text for name, text in refusals.study_files().items() if "/" in name
    }
    toml = f'games = "logs"\n[consent]\nwithdrawn = ["{refusals.A}"]'
    data = refusals.write(tmp_path / "in", logs | {"study.toml": toml})
    with pytest.raises(ConsentError, match="only a part of the study"):
        ha.load_study(data / "logs").export(tmp_path / "out")
    ha.load_study(data).export(data / "release")
    ha.load_study(data / "release").export(tmp_path / "out")


def test_a_file_beside_the_folder_of_logs_counts(tmp_path):
    data = refusals.write(tmp_path / "in", refusals.study_files() | {"withdrawn.txt": "1"})
    assert line_to_write(data / "log", tmp_path / "out") == 'ignore = ["withdrawn.txt"]'


def test_the_line_for_a_zip_starts_from_its_folder(tmp_path):
    refusals.write(tmp_path / "in", refusals.study_files() | {"README.md": ""})
    archive = shutil.make_archive(tmp_path / "study", "zip", tmp_path, "in")
    assert line_to_write(archive, tmp_path / "out") == 'ignore = ["README.md"]'


def test_a_log_is_ignored_under_the_name_that_messages_give_it(tmp_path):
    files = {"log/surveyff.log": refusals.NO, "study.toml": 'ignore = ["surveyff.log"]'}
    ha.load_study(refusals.write(tmp_path / "in", refusals.study_files() | files)).export(
        tmp_path / "out"
    )


def test_a_backup_with_its_own_study_toml_must_be_ignored(tmp_path):
    invented.write(tmp_path / "backup")
    with pytest.raises(ha.HanabiAnalysisError, match=r"backup/study\.toml: is a second"):
        ha.load_study(invented.write(tmp_path))
    invented.write(tmp_path, toml='ignore = ["backup"]\n' + invented.TOML)
    assert len(ha.load_study(tmp_path).games) == 24
