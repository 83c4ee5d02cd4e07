"""A study that was played by a plan is read as it was played, or stops, whatever a lab does."""

import json
import shutil

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from tests.surveys.small import errors
from tests.surveys.test_init import accept
from tests.views.at_the_table import finish, state
from tests.views.test_play_plan import go_through

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")

CONFIG = """ais = ["outer"]
factors = ["told"]
[[surveys]]
file = "plan.csv"
participant = "participant"
"""


def planned(seed=1):
    return ha.assign(2, ["outer"], within={"told": ["no", "yes"]}, games=2, seed=seed)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    planned().to_csv(folder / "plan.csv", index=False)
    for person in "P01", "P02":
        go_through(ha.play_plan(planned(), person, out=folder / "games"))
    (folder / "study.toml").write_text(CONFIG)
    return folder


@pytest.fixture
def folder(played, tmp_path):
    return shutil.copytree(played, tmp_path / "study")


def with_levels(**names):
    return planned().replace({"told": names})


@pytest.mark.parametrize("other", [planned(seed=2), with_levels(no="yes", yes="no")])
def test_another_plan_than_the_one_played_is_an_error(folder, other):
    other.to_csv(folder / "plan.csv", index=False)
    assert "P01 and P02 played by another plan" in errors(ha.load_study(folder))


@pytest.mark.parametrize("no", ["control", "yes"])
def test_levels_can_be_renamed(folder, no):
    with_levels(no=no, yes="informed").to_csv(folder / "plan.csv", index=False)
    games = ha.load_study(folder, strict=True).games
    assert (games.told == "informed").tolist() == (planned().told == "yes").tolist()


def test_two_people_under_one_id_are_an_error(folder, tmp_path):
    go_through(ha.play_plan(planned(), "P02", out=tmp_path / "laptop"), games=1)
    shutil.copytree(tmp_path / "laptop", folder / "games", dirs_exist_ok=True)
    assert "P02 finished a planned deck twice" in errors(ha.load_study(folder))


def test_practice_beside_the_planned_games_is_an_error_until_it_is_stated(folder):
    for person in "P01", "P02":
        view = ha.play("outer", person, deck=1000, out=folder / "practice")
        finish(view)
        game = json.loads(view.file.read_text())
        game["hanabi-analysis"]["began"] = "2020-01-01T00:00:00+00:00"
        view.file.write_text(json.dumps(game))
    assert "P01 and P02 finished games that are not in this plan" in errors(ha.load_study(folder))
    (folder / "study.toml").write_text(f"practice = 1\n{CONFIG}")
    assert ha.load_study(folder, strict=True).games.deck.tolist() == planned().deck.tolist()


def test_a_copy_from_earlier_in_a_game_counts_as_a_copy(folder, played):
    file = min((folder / "games").glob("*.json"))
    game = json.loads(file.read_text())
    del game["actions"][2:], game["hanabi-analysis"]["seconds"][2:]
    file.with_name("a.json").write_text(json.dumps(game))
    del game["hanabi-analysis"]
    (folder / "bare.json").write_text(json.dumps(game))
    pd.testing.assert_frame_equal(ha.load_study(folder).games, ha.load_study(played).games)
    assert state(ha.play_plan(planned(), "P01", out=folder / "games"))["page"] == "end"


def test_a_plan_that_a_spreadsheet_saved_goes_on_with_the_same_person(tmp_path):
    plan = planned().replace({"participant": {"P01": "001", "P02": "002"}})
    go_through(ha.play_plan(plan, "001", out=tmp_path), games=1)
    text = plan.astype({"participant": int}).to_csv(sep=";", index=False)
    (tmp_path / "plan.csv").write_text(f"sep=;\n{text};;;;;\n")
    for typed in "001", "1":
        view = ha.play_plan(tmp_path / "plan.csv", typed, out=tmp_path)
        assert state(view)["title"] == "Game 2 of 4"
    finish(view)
    players = {json.loads(file.read_text())["players"][0] for file in tmp_path.glob("*.json")}
    assert players == {"001"}


@pytest.mark.parametrize("header", ["Block", "Round"])
def test_the_blocks_of_a_factor_are_drafted_as_blocks(folder, header):
    blocks = planned().drop_duplicates(["participant", "block"])
    rows = {
        "PID": blocks.participant,
        header: blocks.block,
        "trust": (blocks.told == "yes") * 4 + 1,
    }
    pd.DataFrame(rows).to_csv(folder / "survey.csv", index=False)
    assert main(["init", "--update", str(folder)]) == 0
    assert accept(folder).blocks.groupby("told").trust.mean().to_dict() == {"no": 1, "yes": 5}


def test_a_game_without_an_id_that_is_also_in_a_collection_counts_once(folder, tmp_path):
    games = [json.loads(file.read_text()) for file in (folder / "games").glob("*.json")]
    bare = [{key: game[key] for key in ("players", "deck", "actions")} for game in games]
    (tmp_path / "bare").mkdir()
    for number, game in enumerate(bare):
        (tmp_path / f"bare/game{number}.json").write_text(json.dumps(game))
    (tmp_path / "bare/all.jsonl").write_text("\n".join(map(json.dumps, bare)))
    assert len(ha.load_study(tmp_path / "bare").games) == len(games)
