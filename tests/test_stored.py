"""Files of each format version, as it wrote them. Never rewrite these: they stand for users' own.

No person played the games in them.
"""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import hanabi_analysis as ha
from tests.agents.test_settings import Mine
from tests.views.at_the_table import finish

VERSION_1 = Path(__file__).parent / "stored" / "version1"
VERSION_2 = VERSION_1.with_name("version2")
VERSION_3 = VERSION_1.with_name("version3")
VERSION_4 = VERSION_1.with_name("version4")
RELEASE_2 = VERSION_1.with_name("release2")


@pytest.mark.parametrize("format", ["csv", "parquet", "logs"])
def test_a_stored_study_opens_whole(format):
    study = ha.load_study(VERSION_1 / format, strict=True)
    assert study.simulated
    assert study.problems.empty
    assert study.games.score.tolist() == [4, 4]
    assert study.games.time.map(lambda time: time.timestamp()).tolist() == [1490137047, 1490289931]
    assert study.participants.like.tolist() == ["neutral", "neutral"]
    assert (len(study.moves), len(study.cards), len(study.answers)) == (30, 35, 20)


def test_version_1_is_not_published_where_it_could_not_read_a_survey(tmp_path):
    folder = shutil.copytree(VERSION_1 / "csv", tmp_path / "in")
    first, second = ha.load_study(folder).participants.participant
    with (folder / "problems.csv").open("a") as problems:
        problems.write(f"survey{first} (1).log,,error,is not an ID,True\n")
    with pytest.warns(ha.HanabiAnalysisWarning, match="Left out 1 participant"):
        ha.load_study(folder).export(tmp_path / "out", public=True)
    assert ha.load_study(tmp_path / "out").participants.participant.tolist() == [second]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_version_2_opens_with_its_codebook_and_refusals(tmp_path, format):
    study = ha.load_study(VERSION_2 / format, strict=True)
    assert (study.simulated, study.title, study.design) == (True, "Two bots", "within")
    assert study.blocks[["participant", "ai", "trust", "effort"]].to_numpy().tolist() == [
        ["Pat01", "bot-b", 2.0, 1.5],
        ["Pat01", "bot-a", 3.5, 2.5],
        ["Pat04", "bot-a", 3.0, 31.5],
        ["Pat04", "bot-b", 2.0, 32.5],
    ]
    assert list(study.participants.exp.cat.categories) == ["None", "1-10", "More than 10"]
    with pytest.warns(ha.HanabiAnalysisWarning, match="Left out 1 participant, 2 games"):
        study.export(tmp_path, public=True)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_version_3_opens_with_its_design_and_what_was_set_aside(format):
    study = ha.load_study(VERSION_3 / format, strict=True)
    assert study.blocks[["participant", "block", "ai", "trust", "effort"]].to_numpy().tolist() == [
        ["P01", 2, "steady", 1.0, 80.0],
        ["P02", 1, "steady", 3.0, 35.5],
        ["P02", 2, "erratic", 4.5, 20.0],
    ]
    assert study.exclusions.reason.value_counts().to_dict() == {
        "knew the experimenter": 3,
        "the server crashed": 1,
    }
    assert "Ours" in repr(ha.figures.table(ha.stats.means(study.blocks.iloc[1:], "ai")))


def test_a_stored_abalone_state_opens_whole():
    expected = ha.abalone.Board.layout("mini", to_move="white", max_group=2)
    assert ha.abalone.Board.load(VERSION_1 / "abalone.json") == expected


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_version_4_opens_with_its_counts_and_its_reasons(format):
    study = ha.load_study(VERSION_4 / format, strict=True)
    assert study.blocks[["participant", "ai", "effort"]].to_numpy().tolist() == [
        ["Pat01", "bot-b", 1.5],
        ["Pat01", "bot-a", 2.5],
    ]
    assert set(study.exclusions.reason) == {"knew the experimenter", "too experienced"}
    assert ha.Analysis(study).sample().results["exclusions"].to_numpy().tolist() == [
        ["Recruited", 4, 16],
        ["Set aside: withdrew", 1, 4],
        ["Set aside: excluded by the researchers", 1, 4],
        ["Set aside: too experienced", 1, 4],
        ["Analysed", 1, 4],
    ]


@pytest.mark.parametrize("folder", ["played", "played-csv"])
def test_played_games_open_with_their_rule_and_their_times(folder):
    study = ha.load_study(VERSION_4 / folder, strict=True)
    assert study.games.score.fillna(-1).tolist() == [0, -1]
    assert str(study.games.time[1]) == "2026-12-31 11:22:15.599110+00:00"
    assert study.moves.seconds.tolist() == [0.301, 0, 0.302, 0, 0.304, 0.304, 0, 0.307, 0]


def test_a_stored_unfinished_game_is_resumed_by_its_plan_and_its_agent(tmp_path):
    folder = shutil.copytree(VERSION_4 / "played", tmp_path / "games")
    plan = ha.assign(1, ["ours"], {"told": ["yes"]}, games=2).assign(deck=[940, 10])
    finish(ha.play_plan(plan, "P01", {"ours": Mine(1)}, folder))
    assert ha.load_study(folder).games.score.notna().tolist() == [True, True]


def near(value):
    return pytest.approx(value, rel=1e-4) if isinstance(value, float) else value


def stored_values(part, table):
    """The values that release 2 gave for each column."""
    results = json.loads((RELEASE_2 / "results.json").read_text(encoding="utf-8"))
    return {column["name"]: list(map(near, column["values"])) for column in results[part][table]}


def values(column):
    return json.loads(column.to_json(orient="values", date_format="iso", double_precision=12))


def test_a_stored_study_toml_gives_the_same_answers_once_its_ranges_are_stated(tmp_path):
    folder = shutil.copytree(RELEASE_2 / "study", tmp_path / "study")
    stored = stored_values("tables", "own answers")
    with pytest.warns(ha.HanabiAnalysisWarning, match="No answers or range are declared"):
        assert values(ha.load_study(folder).answers.answer)[:40] == stored["answer"]

    steps = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    with (folder / "study.toml").open("a") as config:
        config.write(f"answers = {steps}\n[questions.effort]\nrange = [0, 100]\n")
    blocks = ha.load_study(folder).blocks
    for name, expected in stored_values("tables", "own blocks").items():
        assert values(blocks[name]) == expected, name


def test_a_pickled_human_model_opens_and_plays_the_same_games():
    model = pickle.loads((RELEASE_2 / "human_model.pickle").read_bytes())
    games = ha.simulate(["intentional", model], games=3, seed=2).games
    predictions = ha.demo_study(3, seed=1).predictions(model).head(20)
    for table, frame in {"games": games, "predictions": predictions}.items():
        for name, expected in stored_values("human", table).items():
            assert values(frame[name]) == expected, name
