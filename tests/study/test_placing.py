"""An answer goes to an AI only on evidence. Effort is 10 after bot-a, and 90 after bot-b."""

import json
import shutil

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.cli import main
from hanabi_analysis.errors import FileError
from tests.study.random_studies import invent, write_games

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")

A, B = "bot-a", "bot-b"
PLAYED = {"P1": [A, B], "P2": [B, A], "P3": [A, B]}
SURVEY = """PID,first,B1_effort,B2_effort,prefer,share
P1,bot-a,10,90,Second,Yes
P2,bot-b,90,10,First,Yes
P3,bot-a,10,90,Second,Yes
"""
CHOOSES = '[questions.prefer]\nanswers = ["First", "Second"]\nchooses = "block"\n'
RIGHT = {(person, ai): 10 if ai == A else 90 for person in PLAYED for ai in (A, B)}
NAMES = {
    "random": lambda n, person, ai: "fcadbehg"[n % 8] + "xyz"[n // 8],
    "after the AI": lambda n, person, ai: f"{person}_{ai}",
    "numbered within the AI": lambda n, person, ai: f"{person}_{ai}_{99 - n}",
}


def load(folder, top="", layout='block = "B{block}_"', survey=SURVEY, rest=CHOOSES):
    (folder / "s.csv").write_text(survey)
    (folder / "study.toml").write_text(
        f'games = "games"\nais = ["bot*"]\n{top}\n'
        f'[[surveys]]\nfile = "s.csv"\nparticipant = "PID"\n{layout}\n{rest}'
    )
    return ha.load_study(folder)


def efforts(study, column="effort"):
    rows = study.blocks.dropna(subset=column)
    return dict(zip(zip(rows.participant, rows.ai, strict=True), rows[column], strict=True))


def errors(study):
    return " ".join(study.problems.query("severity == 'error'").message)


def without(person):
    return {key: effort for key, effort in RIGHT.items() if key[0] != person}


@pytest.mark.parametrize("names", NAMES)
def test_names_in_no_order_need_the_order_stated(tmp_path, names):
    write_games(tmp_path, PLAYED, NAMES[names])
    study = load(tmp_path)
    assert not efforts(study)
    assert study.participants.prefer.isna().all()
    assert "`order`" in errors(study)
    _, sentence = sentences = contents_of(study).unplaced_answers
    assert "3 participants" in sentence
    assert "`order`" in sentence
    study.export(tmp_path / "out", private=True)
    assert contents_of(ha.load_study(tmp_path / "out")).unplaced_answers == sentences
    shutil.rmtree(tmp_path / "out")

    study = load(tmp_path, 'order = "first"')
    assert (efforts(study), len(study.problems)) == (RIGHT, 0)
    assert study.participants.prefer.tolist() == [B, B, B]


@pytest.mark.parametrize("form", ["game{n}", "{person}_{n}_{ai}", "2026-03-02_10-{n}"])
def test_names_that_differ_by_a_number_order_games(tmp_path, form):
    write_games(tmp_path, PLAYED, lambda n, person, ai: form.format(n=n + 9, person=person, ai=ai))
    assert efforts(load(tmp_path)) == RIGHT


def test_a_number_in_an_ais_name_orders_nothing(tmp_path):
    write_games(tmp_path, {p: ["bot2", "bot1"] for p in PLAYED}, NAMES["after the AI"])
    assert not efforts(load(tmp_path))


def test_three_ais_need_the_whole_order(tmp_path):
    write_games(tmp_path, {"P1": [B, "bot-c", A], "P2": [B, "bot-c", A]}, NAMES["after the AI"])
    survey = 'PID,first,B1_e,B2_e,B3_e\nP1,"bot-b, Ours, bot-a",1,2,3\nP2,bot-b,1,2,3\n'
    study = load(tmp_path, 'order = "first"', survey=survey, rest='[labels]\nbot-c = "Ours"')
    assert efforts(study, "e") == {("P1", B): 1, ("P1", "bot-c"): 2, ("P1", A): 3, ("P2", B): 1}


def test_an_order_that_the_games_contradict_places_nothing(tmp_path):
    write_games(tmp_path, PLAYED | {"P1": [B, A]})
    assert efforts(load(tmp_path, 'order = "first"')) == without("P1")


def test_a_practice_game_is_not_taken_for_the_first_block(tmp_path):
    write_games(tmp_path, {person: ["bot-x", *ais] for person, ais in PLAYED.items()})
    study = load(tmp_path)
    assert not efforts(study)
    assert "`practice`" in errors(study)
    assert efforts(load(tmp_path, "practice = 1")) == RIGHT


def test_blocks_after_those_of_the_survey_need_it_said_that_none_is_practice(tmp_path):
    write_games(tmp_path, {person: [*ais, "bot-x"] for person, ais in PLAYED.items()})
    assert efforts(load(tmp_path, "practice = 0", rest="")) == RIGHT


def test_the_error_for_an_extra_block_names_the_key_that_settles_it(tmp_path):
    write_games(tmp_path, PLAYED | {"P1": [A, B, "bot-x"]})
    study = load(tmp_path, "practice = 0", rest="")
    assert efforts(study) == without("P1")
    assert errors(study).endswith("state `order`")
    survey = SURVEY.replace("P1,bot-a", "P1,bot-a then bot-b")
    assert efforts(load(tmp_path, 'order = "first"', survey=survey, rest="")) == RIGHT


@pytest.mark.parametrize("played", [PLAYED, {"P1": [A, A], "P2": [B, B], "P3": [A, A]}])
def test_the_page_says_when_order_means_nothing(tmp_path, played):
    write_games(tmp_path, played, NAMES["random"])
    survey = "PID,Partner,effort\n" + "".join(f"{p},{own[0]},1\n" for p, own in played.items())
    study = load(tmp_path, "", 'ai = "Partner"', survey, "")
    assert len(efforts(study)) == 3
    for part in (ha.Analysis(study).order(), ha.Analysis(study).scales()):
        assert "order of the games of 3 participants is not known" in " ".join(repr(part).split())


def test_practice_is_not_guessed(tmp_path):
    write_games(tmp_path, {p: ["bot-x", *ais] for p, ais in PLAYED.items()}, NAMES["random"])
    study = load(tmp_path, 'practice = 1\norder = "first"', rest="")
    assert (len(study.games), len(study.exclusions), efforts(study)) == (9, 0, {})
    assert "for 3 participants, `practice` cannot tell" in errors(study)


@pytest.mark.parametrize("answer", ["Yes", "No"])
def test_someone_who_only_practiced_is_published_only_as_a_count(tmp_path, answer):
    played = {person: ["bot-x", *ais] for person, ais in (PLAYED | {"Pat4": []}).items()}
    write_games(tmp_path / "in", played)
    rest = '[consent]\nquestion = "share"\nyes = "Yes"'
    study = load(tmp_path / "in", "practice = 1", survey=f"{SURVEY}Pat4,,,,,{answer}\n", rest=rest)
    assert study.problems.empty
    study.export(tmp_path / "out", public=True)
    assert not any("Pat4" in path.read_text() for path in (tmp_path / "out").iterdir())
    manifest = json.loads((tmp_path / "out/hanabi-analysis.json").read_text())
    assert {"reason": "practice", "people": 1, "games": 1} in manifest["left_out"]


def test_whoever_lacks_a_block_that_they_rated_loses_all_numbered_answers(tmp_path):
    write_games(tmp_path, PLAYED | {"P1": [B]})
    study = load(tmp_path)
    assert efforts(study) == without("P1")
    assert "answers of P1" in errors(study)
    with pytest.raises(FileError, match=r"s.csv:2: answers of P1"):
        ha.load_study(tmp_path, strict=True)


@pytest.mark.parametrize("stray", ["103 (1).json", "settings.json", "099.json"])
def test_a_copy_or_a_file_that_is_no_game_is_no_lost_game(tmp_path, stray):
    write_games(tmp_path, PLAYED | {"P3": [A]})
    content = {"s": '{"volume": 3}', "0": "{", "1": (tmp_path / "games/103.json").read_text()}
    (tmp_path / "games" / stray).write_text(content[stray[0]])
    study = load(tmp_path, survey=SURVEY.replace("P3,bot-a,10,90,Second", "P3,bot-a,10,,"))
    assert efforts(study) == without("P3") | ({} if stray == "099.json" else {("P3", A): 10})


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([f"11/20/2026 {hour}:00:00" for hour in (12, 11, 9)], [1, 2, 3]),
        ([f"{day}.2026 10:00" for day in ("02.12", "01.12", "30.11")], [1, 2, 3]),
        ([f"{day}/2026 10:00" for day in ("01/03", "02/02", "03/01")], None),
    ],
)
def test_an_ai_met_twice_is_rated_in_order_of_time_or_with_a_warning(tmp_path, times, expected):
    write_games(tmp_path, {"P1": [A, B, A]})
    rows = [f"{t},P1,{ai},{e}\n" for t, ai, e in zip(times, [A, B, A], [3, 2, 1], strict=True)]
    study = load(tmp_path, "", 'ai = "Partner"', "Time,PID,Partner,effort\n" + "".join(rows), "")
    assert study.blocks.effort.tolist() == (expected or [3, 2, 1])
    assert study.problems.message.str.contains("no clear times").any() == (not expected)


def test_a_whole_file_is_about_one_ai(tmp_path):
    write_games(tmp_path, PLAYED)
    (tmp_path / "b.csv").write_text("PID,effort\nP1,90\nP2,90\nP3,90\n")
    other = '[[surveys]]\nfile = "b.csv"\nparticipant = "PID"\nai = "bot-b"'
    survey = "PID,effort,age\nP1,10,21\nP2,10,22\nP3,10,23\n"
    study = load(tmp_path, 'covariates = ["age"]', 'ai = "bot-a"', survey, other)
    assert efforts(study) == RIGHT
    assert study.blocks.age.tolist() == [21, 21, 22, 22, 23, 23]
    with pytest.raises(FileError, match="did you mean 'bot-"):
        load(tmp_path, "", 'ai = "bot_a"', survey, other)


def test_a_rating_given_once_goes_to_none_of_two_ais(tmp_path):
    write_games(tmp_path, PLAYED | {"P3": [A]})
    rest = '[questions.effort]\nabout = "block"'
    study = load(tmp_path, "", "", "PID,effort\nP1,50\nP3,10\n", rest)
    assert efforts(study) == {("P3", A): 10}
    assert "state `block` or `ai`" in errors(study)


def test_every_header_in_column_must_be_there(tmp_path):
    write_games(tmp_path, PLAYED)
    rest = '[questions.trust]\ncolumn = ["I trusted it", "I trusted it (2)"]'
    with pytest.raises(FileError, match=r"toml:9: .*did you mean 'I trusted it2'"):
        load(tmp_path, "", "", "PID,I trusted it,I trusted it2\nP1,1,2\n", rest)


@pytest.mark.parametrize("layout", ["", 'block = "block"\nai = "ai"'])
def test_a_plan_gives_the_factors_and_shows_who_left_it(tmp_path, layout):
    write_games(tmp_path, PLAYED | {"P3": [B, A]})
    plan = "PID,condition,block,ai,game_number,deck\n" + "".join(
        f"{person},{'hidden' if person == 'P1' else 'shown'},{n // 2 + 1},{ais[n // 2]},{n + 1},7\n"
        for person, ais in (PLAYED | {"P4": [A, B]}).items()
        for n in range(4)
    )
    study = load(tmp_path, 'factors = ["condition"]', layout, plan, "")
    assert study.participants.condition.tolist() == ["hidden", "shown", "shown"]
    assert set(study.codebook.question) == {"condition"}
    flagged = [f"P3 played block 1 with {B}, and not with '{A}'"]
    flagged += [f"P3 played block 2 with {A}, and not with '{B}'"]
    assert study.problems.message.tolist() == (flagged if layout else [])


def test_a_plan_from_assign_goes_through_init_beside_a_survey(tmp_path):
    plan = ha.assign(4, [A, B], {"condition": ["hidden", "shown"]}, games=2)
    plan.to_csv(tmp_path / "plan.csv", index=False)
    played = plan.groupby("participant", observed=True).ai.apply(list).to_dict()
    write_games(tmp_path, played)
    rows = [f"{p},{'10,90' if ais[0] == A else '90,10'}\n" for p, ais in played.items()]
    (tmp_path / "s.csv").write_text("PID,B1_effort,B2_effort\n" + "".join(rows))
    assert main(["init", str(tmp_path)]) == 0
    toml = tmp_path / "study.toml"
    toml.write_text('factors = ["condition"]\n' + toml.read_text())
    study = ha.load_study(tmp_path)
    assert efforts(study) == {(p, ai): 10 if ai == A else 90 for p in played for ai in (A, B)}
    assert efforts(study, "condition") == {
        (row.participant, row.ai): row.condition for row in plan.itertuples()
    }
    assert study.problems.empty


def test_the_factorial_study_without_its_practice_is_an_error(samples, tmp_path, capsys):
    folder = shutil.copytree(samples / "factorial-study", tmp_path / "in")
    toml = folder / "study.toml"
    toml.write_text(toml.read_text().replace("practice = 1\n", ""))
    assert main(["check", str(folder)]) == 1
    assert "state `practice`" in capsys.readouterr().out
    assert ha.load_study(folder).blocks.tlx.isna().all()


@pytest.mark.parametrize("seed", range(40))
def test_each_answer_lands_on_its_ai_or_is_named(tmp_path, seed):
    truth, doubtful = invent(tmp_path, seed)
    study = ha.load_study(tmp_path)
    found, said = efforts(study, "load"), " ".join(study.problems.message)
    assert found.items() <= truth.items()
    lost = {key[0] for key, effort in truth.items() if pd.notna(effort) and key not in found}
    assert lost <= doubtful
    assert all(person in said for person in lost)
