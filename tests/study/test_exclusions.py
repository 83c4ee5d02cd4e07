"""Practice games, exclusions, factors and forced choices, from a study.toml and `Study.where`."""

import json

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import hanabi_analysis as ha
from hanabi_analysis.errors import ArgumentError

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")

TOML = """games = "games"
ais = ["bot-*"]
practice = 1
factors = ["condition"]
primary = ["score", "effort"]

[labels]
bot-b = "Ours"

[[surveys]]
file = "survey.csv"
participant = "PID"
block = "B{block}_"

[consent]
question = "share"
yes = "Yes"

[[exclude]]
question = "attention"
unless = ["Disagree"]
reason = "inattentive"

[questions.attention]
answers = ["Disagree", "Agree"]

[questions.prefer]
answers = ["First", "Second", "Neither"]
chooses = { First = 1, Second = 2 }

[questions."effort | minutes"]
range = [0, 100]
"""
# Effort is 10 after bot-a and 90 after bot-b. Odd people meet bot-a first.
SURVEY = """PID,condition,attention,minutes,B1_effort,B2_effort,prefer,share
Pat1,1,Disagree,30,10,90,First,Yes
Pat2,1,Disagree,2,90,10,First,Yes
Pat3,2,Agree,31,10,90,Second,Yes
Pat4,2,Agree,32,90,10,Second,No
Pat5,2,,33,10,90,Neither,Yes
Pat6,2,Disagree,34,90,10,Second,No
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    ha.simulate(["outer", "outer"], decks=[7, 10**12], rules="standard").export(
        folder, "hanab-live"
    )
    return [json.loads(path.read_text()) for path in sorted(folder.glob("sim*.json"))]


@pytest.fixture
def load(tmp_path, played):
    def load(toml=TOML, survey=SURVEY):
        (tmp_path / "in/games").mkdir(parents=True, exist_ok=True)
        for person in range(1, 7):
            first, second = ["bot-a", "bot-b"][:: 1 if person % 2 else -1]
            for nth, ai in enumerate([first, first, first, second, second]):
                game = played[nth % 2] | {"id": 10 * person + nth, "players": [ai, f"Pat{person}"]}
                (tmp_path / f"in/games/{game['id']}.json").write_text(json.dumps(game))
        (tmp_path / "in/study.toml").write_text(toml)
        (tmp_path / "in/survey.csv").write_text(survey)
        return ha.load_study(tmp_path / "in")

    return load


def people_set_aside(study):
    rows = study.exclusions[study.exclusions.game.isna()]
    return dict(zip(rows.participant, rows.reason, strict=True))


def test_practice_games_go_before_games_and_blocks_are_numbered(load):
    study = load()
    own = study.games.query("participant == 'Pat1'")
    assert own.game.tolist() == ["11", "12", "13", "14"]
    assert (own.game_number.tolist(), own.block.tolist()) == ([1, 2, 3, 4], [1, 1, 2, 2])
    assert study.blocks.groupby("ai").effort.mean().to_dict() == {"bot-a": 10, "bot-b": 90}
    practice = study.exclusions.query("reason == 'practice'")
    assert practice.game.tolist() == ["10", "20", "30", "40", "50", "60"]


def test_a_wrong_answer_excludes_and_no_answer_does_not(load):
    study = load()
    assert people_set_aside(study) == {"Pat3": "inattentive", "Pat4": "inattentive"}
    for name in ("participants", "blocks", "games", "surveys", "moves", "behavior"):
        assert set(getattr(study, name).participant) == {"Pat1", "Pat2", "Pat5", "Pat6"}, name
    assert len(study.exclusions) == 6 + 2 * (4 + 1)


@pytest.mark.parametrize(
    ("rule", "caught"),
    [
        ('question = "minutes"\nbelow = 5\nabove = 33', ["Pat2", "Pat6"]),
        ('question = "minutes"\nis = [30]', ["Pat1"]),
        ('question = "effort"\nabove = 95', []),
        ('people = ["pat5", "Pat3"]', ["Pat5"]),  # Pat3 has gone for the first reason
    ],
)
def test_rules_apply_in_order(load, rule, caught):
    study = load(f'{TOML}\n[[exclude]]\n{rule}\nreason = "other"\n')
    assert [p for p, reason in people_set_aside(study).items() if reason == "other"] == caught


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('unless = ["Disagree"]', 'unless = ["Disagre"]', "21: .*did you mean 'Disagree'"),
        ('unless = ["Disagree"]', "", "19: .*needs either people, or a question"),
        ('factors = ["condition"]', 'covariates = ["score"]', "4: .*about a block"),
        ('factors = ["condition"]', 'factors = ["conditon"]', "4: .*did you mean 'condition'"),
        ('"score", "effort"', '"condition"', "5: .*about the person"),
        ('bot-b = "Ours"', 'bot-c = "Ours"', "8: no AI is called 'bot-c'"),
        ("practice = 1", 'practice = "one"', "3: practice must be a whole number"),
    ],
)
def test_a_wrong_design_is_an_error_at_its_line(load, old, new, says):
    with pytest.raises(ha.HanabiAnalysisError, match=f"study.toml:{says}"):
        ha.Analysis(load(TOML.replace(old, new)))


def test_a_limit_on_words_is_an_error(load):
    with pytest.raises(ha.HanabiAnalysisError, match="to 'attention' is no number"):
        ha.Analysis(load(TOML.replace('unless = ["Disagree"]', "below = 2")))


def test_a_choice_of_a_block_holds_its_ai_and_a_coded_factor_has_levels(load):
    people = load().participants
    assert people.prefer.tolist() == ["bot-a", "bot-b", "Neither", "bot-a"]
    assert people.condition.cat.categories.tolist() == ["1", "2"]


def test_where_keeps_the_numbers_and_the_answers(load):
    study = load()
    later = study.where(games=study.games.query("game_number == 4").game, reason="early")
    assert later.blocks.block.tolist() == [2, 2, 2, 2]
    assert later.games.game_number.tolist() == [4, 4, 4, 4]
    columns = ["participant", "ai", "effort", "minutes", "prefer", "share"]
    expected = study.blocks.query("block == 2").reset_index(drop=True)
    assert_frame_equal(later.blocks[columns], expected[columns])
    with pytest.raises(ArgumentError, match="no participant 'pat9'"):
        study.where(people=["Pat9"])


def test_where_moves_no_rating_of_one_logged_game_to_another():
    study = ha.demo_study(12)
    later = study.where(games=study.games.query("not is_first").game)
    assert later.blocks.like.isna().all()
    assert later.blocks.hanabiexp.notna().any()


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_export_keeps_the_design_and_the_exclusions(load, tmp_path, format):
    study = load()
    study = study.where(games=study.games.query("game_number > 3 or participant == 'Pat1'").game)
    study.export(tmp_path / "out", format, private=True)
    again = ha.load_study(tmp_path / "out", strict=True)
    for name in ("exclusions", "blocks", "games", "participants", "codebook"):
        assert_frame_equal(getattr(again, name), getattr(study, name))


def test_a_public_export_counts_the_excluded_and_names_none(load, tmp_path):
    load().export(tmp_path / "private", private=True)
    ha.load_study(tmp_path / "private").export(tmp_path / "out", public=True)
    published = ha.load_study(tmp_path / "out")
    assert people_set_aside(published) == {}
    before, after = (ha.Analysis(s).sample().results["exclusions"] for s in (load(), published))
    assert after.iloc[0].tolist() == before.iloc[0].tolist()
    assert after.set_index("stage").people["Set aside: inattentive"] == 2
    text = "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    assert "Pat3" not in text
    assert "Pat4" not in text
    assert "Pat6" not in text


def test_games_of_one_deck_share_its_number_in_any_format(load):
    decks = load().games.query("participant == 'Pat1'").deck.tolist()
    assert decks[1] == decks[3] == 7
    assert decks[0] == decks[2] != 7


@pytest.mark.parametrize("players", [["bot-a", "bot-b", "Pat"], ["bot-b", "Pat", "bot-a"]])
def test_the_set_of_ais_is_the_condition(tmp_path, players):
    ha.simulate(["random"] * 3, 1, rules="standard").export(tmp_path / "sim", "hanab-live")
    game = json.loads((tmp_path / "sim/sim-00001.json").read_text()) | {"players": players}
    (tmp_path / "in").mkdir()
    (tmp_path / "in/1.json").write_text(json.dumps(game))
    (tmp_path / "in/study.toml").write_text('ais = ["bot-*"]')
    assert ha.load_study(tmp_path / "in").blocks.ai.tolist() == ["bot-a + bot-b"]


def test_the_factorial_study_gives_its_blocks(samples):
    expected = pd.read_csv(samples / "factorial-study-blocks.csv")
    blocks = ha.load_study(samples / "factorial-study").blocks.dropna(subset="score")
    found = blocks[list(expected)].astype({"ai": str, "condition": str})
    order = ["participant", "block"]
    assert_frame_equal(*(t.sort_values(order, ignore_index=True) for t in (found, expected)))
