"""Without ``--private``, nothing of someone who has not consented reaches any file."""

import io
import json
import shutil

import openpyxl
import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.errors import ConsentError, FileError
from tests import invented
from tests.logs import game_log
from tests.study import marked, refusals
from tests.study.refusals import FORMATS

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")
AGREEING = [row | {"share": "I agree"} for row in invented.wide()]
WITHDRAWN = invented.TOML.replace('yes = "I agree"', 'yes = "I agree"\nwithdrawn = ["pat02"]')


def run(*words):
    return main(list(map(str, words)))


def stages(study):
    table = ha.Analysis(study).sample().results["exclusions"]
    return {stage: (people, games) for stage, people, games in table.to_numpy()}


@pytest.mark.parametrize("seed", range(4))
def test_no_mark_is_in_any_export_replay_or_position(tmp_path, seed):
    data, public, nameless = tmp_path / "in", tmp_path / "public", tmp_path / "nameless"
    study = marked.invent(data, seed)
    for format in FORMATS:
        export = ["export", "--data", data, "--format", format, "--out"]
        assert run(*export, nameless / "bare") == 1
        assert run(*export, public / format, "--public") == 0
        assert run(*export, nameless / format, "--anonymous") == 0
    loaded = ha.load_study(data)
    for n, (game, is_open) in enumerate(study.games.items()):
        assert run("replay", game, "--data", data, "--out", nameless / f"{n}.html") != is_open
    for game in loaded.games.game:
        if not study.games[game]:
            with pytest.raises(ConsentError):
                ha.figures.save(loaded.position(game, 2), nameless / "position")
    shown = next(game for game, is_open in study.games.items() if is_open)
    ha.figures.save(loaded.position(shown, 2), nameless / "position")
    ha.figures.explore(loaded.blocks).save(nameless / "explorer.html")
    assert not marked.found_in(public, study.hidden)
    assert not marked.found_in(nameless, study.hidden + study.names)
    assert stages(ha.load_study(nameless / "csv"))["Recruited"] == (
        study.recruited,
        len(study.games),
    )
    assert run("export", "--data", data, "--out", tmp_path / "private", "--private") == 0
    assert len(marked.found_in(tmp_path / "private", study.hidden)) > 10


@pytest.mark.slow
@pytest.mark.parametrize("seed", [4, 5])
def test_no_mark_and_no_name_is_in_a_report(tmp_path, seed):
    study = marked.invent(tmp_path / "in", seed)
    assert run("report", "--data", tmp_path / "in", "--out", tmp_path / "report") == 0
    assert not marked.found_in(tmp_path / "report", study.hidden + study.names)
    assert not (tmp_path / "report/data").exists()
    flow = pd.read_csv(tmp_path / "report/tables/your_exclusions.csv").set_index("stage")
    assert flow.people["Recruited"] == study.recruited
    assert flow.people["Analysed"] == len(ha.load_study(tmp_path / "in").participants)


def test_a_bare_export_names_the_three_choices(tmp_path, capsys):
    assert run("export", "--data", invented.write(tmp_path / "in"), "--out", tmp_path / "out") == 1
    said = capsys.readouterr().err
    assert all(choice in said for choice in ("--public", "--anonymous", "--private"))
    assert not (tmp_path / "out").exists()


def test_a_bare_export_is_the_public_one_if_everyone_consented(tmp_path):
    study = ha.load_study(invented.write(tmp_path / "in", AGREEING))
    study.export(tmp_path / "bare")
    study.export(tmp_path / "public", public=True)
    assert invented.contents(tmp_path / "bare") == invented.contents(tmp_path / "public")
    assert "note of" not in invented.contents(tmp_path / "bare")


def test_an_export_is_not_both_private_and_public(demo, tmp_path):
    with pytest.raises(ha.HanabiAnalysisError, match="choose one"):
        demo.export(tmp_path, anonymous=True, private=True)


def test_a_private_replay_has_the_names_of_someone_who_refused(tmp_path):
    data, page = invented.write(tmp_path / "in"), tmp_path / "game.html"
    assert run("replay", 20, "--data", data, "--out", page, "--private") == 0
    assert all(words in page.read_text() for words in ("Game 20", invented.REFUSER))


def test_games_that_go_on_from_a_refusers_position_are_not_simulated_enough(tmp_path):
    study = ha.load_study(invented.write(tmp_path / "in"))
    refused, open_ = (
        ha.simulate(["full", "full"], 1, rules="standard", start=study.position(game, 9))
        for game in ("20", "8")
    )
    open_.export(tmp_path / "out")
    with pytest.raises(ConsentError):
        refused.export(tmp_path / "out")
    with pytest.raises(ConsentError):
        refused.game(refused.games.game[0]).save(tmp_path / "game.html")


def test_one_simulated_game_does_not_make_a_study_simulated(tmp_path):
    ha.demo_study(1).export(tmp_path / "demo", "logs")
    data = refusals.write(tmp_path / "in", {"log/gamereal.log": game_log()})
    shutil.copy(min(tmp_path.glob("demo/log/game*")), data / "log")
    with pytest.raises(FileError, match=r"holds a simulated game, and gamereal\.log a real one"):
        ha.load_study(data)


def test_someone_who_withdrew_is_in_no_table_and_is_counted(tmp_path):
    rows = [AGREEING[0] | {"comments": "Pat02 told me"}, *AGREEING[1:], AGREEING[1]]
    study = ha.load_study(invented.write(tmp_path / "in", rows, "practice = 1\n" + WITHDRAWN))
    study.export(tmp_path / "out", private=True)
    text = invented.contents(tmp_path / "out")
    assert [words for words in ("Pat02", "note of 1") if words in text] == []
    assert not {"12", "13", "14", "15"} & {*study.games.game, *study.exclusions.game}
    for each in (study, ha.load_study(tmp_path / "out")):
        assert stages(each) == {
            "Recruited": (6, 24),
            "Set aside: withdrew": (1, 4),
            "Set aside: practice": (0, 5),
            "Analysed": (5, 15),
        }


def test_a_mistyped_withdrawal_is_an_error(tmp_path):
    invented.write(tmp_path, AGREEING, WITHDRAWN.replace("pat02", "Pta02"))
    with pytest.raises(FileError, match=r"study\.toml:13: withdrawn lists 'Pta02'.*mean 'Pat02'"):
        ha.load_study(tmp_path)


def test_someone_who_never_played_can_withdraw(tmp_path):
    rows = [*AGREEING, AGREEING[0] | {"PID": "Nogames", "share": "No"}]
    study = ha.load_study(
        invented.write(tmp_path / "in", rows, WITHDRAWN.replace("pat02", "nogames"))
    )
    study.export(tmp_path / "out", private=True)
    assert "nogames" not in invented.contents(tmp_path / "out").lower()
    assert stages(study)["Set aside: withdrew"] == (1, 0)


@pytest.mark.parametrize("source", ["the server", "logs", "csv"])
def test_a_withdrawal_needs_no_other_line(tmp_path, source):
    data = refusals.write(tmp_path / "in", refusals.study_files())
    if source != "the server":
        ha.load_study(data).export(data := tmp_path / "export", source, private=True)
    name = (
        refusals.A if source == "csv" else refusals.A2
    )  # the logs know them by any of their games
    (data / "study.toml").write_text(f'[consent]\nwithdrawn = ["{name}"]')
    assert run("export", "--data", data, "--out", tmp_path / "out", "--private") == 0
    assert not refusals.traces_of_a(tmp_path / "out")
    assert stages(ha.load_study(tmp_path / "out"))["Recruited"] == (3, 6)


@pytest.mark.parametrize("format", ["csv", "parquet", "logs", "extract"])
def test_counts_travel_through_one_export_after_another(tmp_path, format):
    data = refusals.write(tmp_path / "in", refusals.study_files() | refusals.LATER)
    ha.load_study(data).export(tmp_path / "first", format, public=True)
    ha.load_study(tmp_path / "first").export(tmp_path / "second", anonymous=True)
    assert stages(ha.load_study(tmp_path / "second")) == {
        "Recruited": (3, 6),
        "Set aside: no consent to publication": (1, 3),
        "Analysed": (2, 3),
    }


def with_prolific(folder, rows):
    toml = invented.TOML + '[[surveys]]\nfile = "prolific.csv"\nparticipant = "id"\n'
    table = invented.as_csv([["id", "Age"], *rows.items()])
    return ha.load_study(invented.write(folder, AGREEING, toml, **{"prolific.csv": table}))


@pytest.mark.parametrize("words", ["CONSENT_REVOKED", "CONSENT REVOKED"])
def test_prolifics_revoked_consent_is_a_refusal(tmp_path, words):
    study = with_prolific(tmp_path / "in", dict.fromkeys(invented.PEOPLE, 30) | {"Pat02": words})
    study.export(tmp_path / "out", public=True)
    assert "Pat02" not in invented.contents(tmp_path / "out")


def test_a_returned_submission_is_nobodys_if_every_player_has_a_row(tmp_path):
    rows = dict.fromkeys(invented.PEOPLE, 30) | {"Pat07": "CONSENT_REVOKED"}
    with_prolific(tmp_path / "all", rows).export(tmp_path / "out")
    del rows["Pat01"]
    with pytest.raises(ConsentError, match=r"prolific\.csv:7: refuses"):
        with_prolific(tmp_path / "one missing", rows).export(tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "state", "stops"),
    [("_56F9DC9755BA473782653E2940F9", "veryHidden", False), ("Late", "hidden", True)],
)
def test_hidden_sheets(tmp_path, capsys, name, state, stops):
    book = openpyxl.load_workbook(io.BytesIO(invented.workbook(invented.plain_table(AGREEING))))
    sheet = book.create_sheet(name)
    sheet.sheet_state, sheet["A1"] = state, "something"
    book.save(content := io.BytesIO())
    data = invented.write(tmp_path / "in", content.getvalue())
    assert run("export", "--data", data, "--out", tmp_path / "out") == stops
    assert ("its hidden sheet 'Late'" in capsys.readouterr().err) == stops


def test_the_factorial_samples_anonymous_export_says_how_many_were_recruited(samples, tmp_path):
    ha.load_study(samples / "factorial-study").export(tmp_path, anonymous=True)
    assert "The study recruited 48 people." in repr(ha.Analysis(tmp_path).methods())
    left_out = json.loads((tmp_path / "hanabi-analysis.json").read_text())["left_out"]
    assert {each["reason"]: each["people"] for each in left_out}["failed the attention check"] == 5


@pytest.mark.parametrize(
    "lines", ["[consent]\nwithdrawn = '{}'", "[[exclude]]\npeople = '{}'\nreason = 'x'"]
)
def test_games_that_a_missing_log_cuts_off_may_be_of_someone_who_left(tmp_path, lines):
    changes = {f"log/game{refusals.A2}.log": None, f"log/survey{refusals.A3}.log": refusals.YES}
    changes["study.toml"] = lines.format(refusals.A)
    study = ha.load_study(refusals.write(tmp_path / "in", refusals.study_files() | changes))
    study.export(tmp_path / "out", public=True)
    assert not refusals.traces_of_a(tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "stops"),
    [("Pat20", True), ("Pat2", True), ("Player 2", True), ("Pat07", False), ("Bob Stone", False)],
)
def test_a_refusal_of_someone_without_games(tmp_path, name, stops):
    data = invented.write(tmp_path / "in", [*AGREEING, AGREEING[1] | {"PID": name, "share": "No"}])
    assert run("export", "--data", data, "--out", tmp_path / "out") == stops


def test_a_factors_levels_name_nobody_in_the_results(tmp_path):
    rows = [row | {"friend": invented.PEOPLE[i // 3]} for i, row in enumerate(AGREEING)]
    invented.write(tmp_path, rows, 'factors = ["friend"]\n' + invented.TOML)
    methods = repr(ha.Analysis(tmp_path).methods())
    assert "(level 1): 3; (level 2): 3" in methods
    assert "Pat0" not in methods
