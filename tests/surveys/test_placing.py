"""An answer goes to an AI only on evidence. Effort is 10 after bot-a, and 90 after bot-b."""

import io
import json
import shutil

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.errors import FileError, UnsettledError
from tests import invented
from tests.invented import as_csv, write_games
from tests.surveys import small
from tests.surveys.small import A, B, by_ai, errors

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")

PLAYED = {"P1": [A, B], "P2": [B, A], "P3": [A, B]}
SURVEY = """PID,first,B1_effort,B2_effort,prefer,share
P1,bot-a,10,90,Second,Yes
P2,bot-b,90,10,First,Yes
P3,bot-a,10,90,Second,Yes
"""
EFFORT = "[questions.effort]\nrange = [0, 100]\n"
CHOOSES = '[questions.prefer]\nanswers = ["First", "Second"]\nchooses = { First = 1, Second = 2 }\n'
RIGHT = {(person, ai): 10 if ai == A else 90 for person in PLAYED for ai in (A, B)}
NAMES = {
    "random": lambda n, person, ai: "fcadbehg"[n % 8] + "xyz"[n // 8],
    "after the AI": lambda n, person, ai: f"{person}_{ai}",
    "numbered within the AI": lambda n, person, ai: f"{person}_{ai}_{99 - n}",
    "with the day first": lambda n, person, ai: f"{person}_{['28.01', '04.02'][n % 2]}.2026",
}


def load(folder, top="", layout='block = "B{block}_"', survey=SURVEY, rest=EFFORT):
    return small.load(folder, survey, f"{layout}\n{rest}", top)


def without(person):
    return {key: effort for key, effort in RIGHT.items() if key[0] != person}


# The order of the games


@pytest.mark.parametrize("top", ["", 'game_order = "names"', 'game_order = "unknown"'])
@pytest.mark.parametrize("names", NAMES)
def test_names_in_no_order_place_nothing(tmp_path, names, top):
    write_games(tmp_path, PLAYED, NAMES[names])
    study = load(tmp_path, top, rest=EFFORT + CHOOSES)
    assert not by_ai(study)
    assert study.participants.prefer.isna().all()
    assert "game_order" in errors(study)


@pytest.mark.parametrize("names", NAMES)
def test_a_stated_order_places_what_names_do_not(tmp_path, names):
    write_games(tmp_path, PLAYED, NAMES[names])
    study = load(tmp_path, 'order = "first"', rest=EFFORT + CHOOSES)
    assert (by_ai(study), len(study.problems)) == (RIGHT, 0)
    assert study.participants.prefer.tolist() == [B, B, B]


@pytest.mark.parametrize("form", ["game{n}", "{person}_{n}_{ai}", "2026-03-02_10-{n}"])
def test_numbers_in_names_order_games_once_that_is_stated(tmp_path, form):
    write_games(tmp_path, PLAYED, lambda n, person, ai: form.format(n=n + 9, person=person, ai=ai))
    study = load(tmp_path)
    assert not by_ai(study)
    assert errors(study).endswith('game_order = "names"')
    assert by_ai(load(tmp_path, 'game_order = "names"')) == RIGHT


def test_a_number_in_an_ais_name_orders_nothing(tmp_path):
    write_games(tmp_path, {p: ["bot2", "bot1"] for p in PLAYED}, NAMES["after the AI"])
    assert not by_ai(load(tmp_path, 'game_order = "names"'))


def test_two_laptops_that_each_count_from_one_give_no_order(tmp_path):
    for laptop, ai in (("left", A), ("right", B)):
        (tmp_path / "games" / laptop).mkdir(parents=True)
        for n, person in enumerate(PLAYED, 1):
            game = invented.played()[n + 3 * (ai == B)][0] | {"players": [ai, person], "id": n}
            (tmp_path / "games" / laptop / f"{n}.json").write_text(json.dumps(game))
    study = load(tmp_path)
    assert not by_ai(study)
    assert errors(study)
    assert by_ai(load(tmp_path, 'order = "first"')) == RIGHT


def test_three_ais_need_the_whole_order(tmp_path):
    write_games(tmp_path, {"P1": [B, "bot-c", A], "P2": [B, "bot-c", A]}, NAMES["after the AI"])
    survey = (
        'PID,first,B1_effort,B2_effort,B3_effort\nP1,"bot-b, Ours, bot-a",1,2,3\nP2,bot-b,1,2,3'
    )
    rest = f'{EFFORT}[labels]\nbot-c = "Ours"'
    study = load(tmp_path, 'order = "first"', survey=survey, rest=rest)
    assert by_ai(study) == {("P1", B): 1, ("P1", "bot-c"): 2, ("P1", A): 3}
    assert "in which order P2 played" in errors(study)


def test_an_order_that_the_games_contradict_places_nothing(tmp_path):
    write_games(tmp_path, PLAYED | {"P1": [B, A]})
    study = load(tmp_path, 'order = "first"')
    assert by_ai(study) == without("P1")
    assert "P1 did not meet the AIs in the order" in errors(study)


@pytest.mark.parametrize("played", [PLAYED, {"P1": [A, A], "P2": [B, B], "P3": [A, A]}])
def test_the_page_says_when_order_means_nothing(tmp_path, played):
    write_games(tmp_path, played, NAMES["random"])
    survey = "PID,Partner,effort\n" + "".join(f"{p},{ais[0]},1\n" for p, ais in played.items())
    study = load(tmp_path, 'game_order = "unknown"', 'ai = "Partner"', survey)
    assert len(by_ai(study)) == 3
    sentences = " ".join(repr(ha.Analysis(study).order()).split())
    assert "order of some people's games is not known" in sentences


# Too many games, and too few


def test_a_practice_game_is_not_taken_for_the_first_block(tmp_path):
    write_games(tmp_path, {person: ["bot-x", *ais] for person, ais in PLAYED.items()})
    study = load(tmp_path)
    assert not by_ai(study)
    assert "practice = " in errors(study)
    assert by_ai(load(tmp_path, "practice = 1")) == RIGHT


def test_blocks_after_those_of_the_survey_need_it_said_that_none_is_practice(tmp_path):
    write_games(tmp_path, {person: [*ais, "bot-x"] for person, ais in PLAYED.items()})
    assert by_ai(load(tmp_path, "practice = 0")) == RIGHT


def test_the_error_for_an_extra_block_names_the_key_that_settles_it(tmp_path):
    write_games(tmp_path, PLAYED | {"P1": [A, B, "bot-x"]})
    study = load(tmp_path, "practice = 0")
    assert by_ai(study) == without("P1")
    assert "`order`" in errors(study)
    survey = SURVEY.replace("P1,bot-a", "P1,bot-a then bot-b")
    assert by_ai(load(tmp_path, 'order = "first"', survey=survey)) == RIGHT


def test_practice_is_not_guessed(tmp_path):
    write_games(tmp_path, {p: ["bot-x", *ais] for p, ais in PLAYED.items()}, NAMES["random"])
    study = load(tmp_path, 'practice = 1\norder = "first"')
    assert (len(study.games), len(study.exclusions), by_ai(study)) == (9, 0, {})
    assert "`practice` cannot tell" in errors(study)


def test_a_false_start_does_not_use_up_the_practice(tmp_path):
    write_games(tmp_path, {"P1": [A, A, A]})
    first = tmp_path / "games/100.json"
    game = json.loads(first.read_text())
    first.write_text(json.dumps(game | {"actions": game["actions"][:2]}))
    study = load(tmp_path, "practice = 1", "", "PID,x\nP1,1\n", "")
    assert study.games.game.tolist() == ["102"]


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


def test_whoever_lacks_a_block_that_they_rated_is_an_error_with_a_line_that_settles_it(tmp_path):
    write_games(tmp_path, PLAYED | {"P1": [B]})
    study = load(tmp_path)
    assert by_ai(study) == without("P1")
    with pytest.raises(FileError, match=r"s.csv:2: P1 answered about more blocks"):
        ha.load_study(tmp_path, strict=True)
    line_to_paste = errors(study).partition(":\n")[2]
    study = load(tmp_path, rest=EFFORT + line_to_paste.replace("?", "games lost"))
    assert (by_ai(study), errors(study)) == (without("P1"), "")
    study = load(tmp_path, 'order = "first"')
    assert (by_ai(study), errors(study)) == (without("P1") | {("P1", B): 90}, "")


def test_a_blank_last_block_does_not_show_which_block_is_missing(tmp_path):
    write_games(tmp_path, PLAYED | {"P1": [A]})
    survey = SURVEY.replace("P1,bot-a,10,90", "P1,bot-a,10,")
    study = load(tmp_path, survey=survey)
    assert by_ai(study) == without("P1")
    assert errors(study).endswith('left_early = ["P1"]')

    rows = [dict(row, Finished=str(row["PID"] != "P1")) for row in _rows(survey)]
    settled = [
        load(tmp_path, 'left_early = ["P1"]', survey=survey),
        load(tmp_path, 'order = "first"', survey=survey),
        load(tmp_path, survey=invented.qualtrics(rows)),
    ]
    for study in settled:
        assert (by_ai(study), errors(study)) == (without("P1") | {("P1", A): 10}, "")


def _rows(text):
    header, *rows = (line.split(",") for line in text.split())
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize("stray", ["103 (1).json", "settings.json"])
def test_a_copy_or_a_file_that_is_no_game_is_no_lost_game(tmp_path, stray):
    write_games(tmp_path, PLAYED)
    is_copy = stray.startswith("103")
    content = (tmp_path / "games/103.json").read_text() if is_copy else '{"volume": 3}'
    (tmp_path / "games" / stray).write_text(content)
    study = load(tmp_path)
    assert (by_ai(study), errors(study)) == (RIGHT, "")


# Marks


def test_a_loops_number_is_no_block_where_the_wording_names_an_ai(tmp_path):
    write_games(tmp_path, PLAYED)
    rows = invented.qualtrics([{"PID": p, "1_effort": 10, "2_effort": 90} for p in PLAYED])
    rows[1][-2:] = [f"{ai} - How hard was it?" for ai in (A, B)]
    study = load(tmp_path, layout='block = "{block}_"', survey=rows)
    marks = 'marks = { 1 = "bot-a", 2 = "bot-b" }'
    assert not by_ai(study)
    assert errors(study).endswith(marks)
    study = load(tmp_path, layout=f'block = "{{block}}_"\n{marks}', survey=rows)
    assert by_ai(study) == RIGHT
    assert study.codebook.set_index("question").asks["effort"] == "How hard was it?"


def test_marks_that_differ_by_more_than_a_number_must_be_explained(tmp_path):
    write_games(tmp_path, PLAYED)
    rows = [["PID", "event", "effort"]]
    for person, ais in PLAYED.items():
        arm = 1 if ais[0] == A else 2
        for word, ai in zip(["first", "second"], ais, strict=True):
            rows.append([person, f"{word}_arm_{arm}", RIGHT[person, ai]])
    study = load(tmp_path, layout='block = "event"', survey=rows)
    assert not by_ai(study)
    assert 'first_arm_2 = "?"' in errors(study)
    marks = "marks = { first_arm_1 = 1, first_arm_2 = 1, second_arm_1 = 2, second_arm_2 = 2 }"
    assert by_ai(load(tmp_path, layout=f'block = "event"\n{marks}', survey=rows)) == RIGHT


@pytest.mark.parametrize(
    "names",
    ['marks = { Teal = "bot-a", Amber = "bot-b" }', '[labels]\nbot-a="Teal"\nbot-b="Amber"'],
)
def test_ais_under_cover_names(tmp_path, names):
    write_games(tmp_path, PLAYED)
    survey = "PID,effort [Amber],effort [Teal]\nP1,90,10\nP2,90,10\nP3,90,10\n"
    assert "marks = " in errors(load(tmp_path, layout='ai = "[{ai}]"', survey=survey))
    assert by_ai(load(tmp_path, layout=f'ai = "[{{ai}}]"\n{names}', survey=survey)) == RIGHT


def test_a_survey_with_a_branch_for_each_ai(tmp_path):
    write_games(tmp_path, {"P1": [A], "P2": [B], "P3": [A], "P4": [B]})
    survey = "PID,Q3,Q7\nP1,10,\nP2,,90\nP3,10,\nP4,,90\n"
    study = load(tmp_path, "", "", survey, f'{EFFORT}column = ["Q3", "Q7"]')
    assert not by_ai(study)
    assert "a branch for each AI" in errors(study)
    study = load(tmp_path, "", "", survey, f'{EFFORT}column = {{ bot-a = "Q3", bot-b = "Q7" }}')
    assert by_ai(study) == {("P1", A): 10, ("P2", B): 90, ("P3", A): 10, ("P4", B): 90}


def test_every_header_in_column_must_be_there(tmp_path):
    write_games(tmp_path, PLAYED)
    rest = f'{EFFORT}column = ["I trusted it", "I trusted it (2)"]'
    with pytest.raises(FileError, match=r"toml:9: .*did you mean 'I trusted it2'"):
        load(tmp_path, "", "", "PID,I trusted it,I trusted it2\nP1,1,2\n", rest)


def test_a_whole_file_is_about_one_ai_once_that_is_stated(tmp_path):
    write_games(tmp_path, PLAYED)
    (tmp_path / "b.csv").write_text("PID,effort\nP1,90\nP2,90\nP3,90\n")
    survey = "PID,effort,age\nP1,10,21\nP2,10,22\nP3,10,23\n"
    other, age = (
        '[[surveys]]\nfile = "b.csv"\nparticipant = "PID"\n',
        "[questions.age]\nrange=[0,99]",
    )
    study = load(tmp_path, "", "", survey, other + EFFORT)
    assert study.participants.effort.isna().all()
    assert "ask the same questions" in errors(study)

    rest = f'{other}ai = "bot-b"\n{EFFORT}{age}'
    study = load(tmp_path, 'covariates = ["age"]', 'ai = "bot-a"', survey, rest)
    assert by_ai(study) == RIGHT
    assert study.blocks.age.tolist() == [21, 21, 22, 22, 23, 23]
    with pytest.raises(FileError, match="did you mean 'bot-"):
        load(tmp_path, "", 'ai = "bot_a"', survey, rest)


def test_a_rating_given_once_goes_to_none_of_two_ais(tmp_path):
    write_games(tmp_path, PLAYED | {"P3": [A]})
    study = load(tmp_path, "", "", "PID,effort\nP1,50\nP3,10\n", f'{EFFORT}about = "block"')
    assert by_ai(study) == {("P3", A): 10}
    assert "a `block` or an `ai`" in errors(study)


@pytest.mark.parametrize(
    ("times", "is_clear"),
    [
        ([f"11/20/2026 {hour}:00:00" for hour in (12, 11, 9)], True),
        ([f"2026/11/20 {hour}:00:00 AM EST" for hour in (11, 10, 9)], True),
        ([f"{day}.2026 10:00" for day in ("02.12", "01.12", "30.11")], True),
        ([f"{day}/2026 10:00" for day in ("01/03", "02/02", "03/01")], False),
    ],
)
def test_an_ai_met_twice_is_rated_in_order_of_time(tmp_path, times, is_clear):
    write_games(tmp_path, {"P1": [A, B, A]})
    rows = [f"{t},P1,{ai},{e}\n" for t, ai, e in zip(times, [A, B, A], [3, 2, 1], strict=True)]
    study = load(tmp_path, "", 'ai = "Partner"', "Time,PID,Partner,effort\n" + "".join(rows))
    assert study.blocks.effort.tolist() == ([1, 2, 3] if is_clear else [pd.NA, 2, pd.NA])
    assert ("no clear times" in errors(study)) != is_clear


# Answers about a game, and those that set blocks against each other


def test_a_survey_after_each_game(tmp_path):
    write_games(tmp_path, {person: [ais[0]] * 2 + [ais[1]] * 2 for person, ais in PLAYED.items()})
    rows = [["PID", "Partner", "Game", "effort"]]
    for person, ais in PLAYED.items():
        rows += [[person, ais[n // 2], n + 1, 10 * n] for n in range(4)]
    study = load(tmp_path, "", 'ai = "Partner"', rows)
    assert not by_ai(study)
    assert "Was this survey filled in after each game?" in errors(study)
    assert 'game = "Game"' in errors(load(tmp_path, "", 'block = "Game"', rows))

    study = load(tmp_path, "", 'game = "Game"', rows)
    assert study.games.effort.tolist() == [0, 10, 20, 30] * 3
    assert study.blocks.effort.tolist() == [5, 25] * 3


def test_no_preference_is_no_vote(tmp_path):
    write_games(tmp_path, PLAYED)
    survey = "PID,prefer\nP1,Neither\nP2,First\nP3,Second\n"
    entry = '[questions.prefer]\nanswers = ["First", "Neither", "Second"]\nchooses = '
    assert "chooses = {" in errors(load(tmp_path, "", "", survey, f'{entry}"block"'))
    study = load(tmp_path, "", "", survey, entry + "{ First = 1, Second = 2 }")
    assert study.participants.prefer.tolist() == ["Neither", B, B]


@pytest.mark.parametrize(
    ("sides", "in_favor_of_b"), [("[1, 2]", [2, 1, 0]), ('["bot-b", "bot-a"]', [-2, 1, 0])]
)
def test_a_comparison_gives_each_block_the_steps_in_its_favor(tmp_path, sides, in_favor_of_b):
    write_games(tmp_path, PLAYED)
    entry = f"[questions.prefer]\nrange = [1, 5]\ncompares = {sides}"
    steps = by_ai(load(tmp_path, "", "", "PID,prefer\nP1,5\nP2,2\nP3,3\n", entry), "prefer")
    assert [steps[person, B] for person in PLAYED] == in_favor_of_b
    assert [-steps[person, A] for person in PLAYED] == in_favor_of_b


# Plans


def test_a_plan_gives_the_factors_and_shows_who_left_it(tmp_path):
    write_games(tmp_path, PLAYED | {"P3": [B, A]})
    plan = "PID,condition,block,ai,game_number,deck\n" + "".join(
        f"{person},{'hidden' if person == 'P1' else 'shown'},{n + 1},{ais[n]},{n + 1},7\n"
        for person, ais in (PLAYED | {"P4": [A, B]}).items()
        for n in range(2)
    )
    study = load(tmp_path, 'factors = ["condition"]', "", plan, "")
    assert study.participants.condition.tolist() == ["hidden", "shown", "shown"]
    assert set(study.codebook.question) == {"condition"}
    assert "P3" in errors(study)
    assert "P1" not in errors(study)


def test_a_factor_that_differs_within_people_ends_a_block(tmp_path):
    write_games(tmp_path, {person: [A] * 4 for person in ("P1", "P2")})
    told = {"P1": ["no", "no", "yes", "yes"], "P2": ["yes", "yes", "no", "no"]}
    rows = [[p, n, level] for p, levels in told.items() for n, level in enumerate(levels, 1)]
    survey = as_csv([["PID", "Game", "told"], *rows])
    study = load(tmp_path, 'factors = ["told"]', 'game = "Game"', survey, "")
    assert study.blocks.told.tolist() == ["no", "yes", "yes", "no"]
    assert study.games.block.tolist() == [1, 1, 2, 2] * 2


# Errors stop results


def test_an_error_stops_results_and_is_only_a_record_once_settled(tmp_path, capsys):
    folder = tmp_path / "in"
    write_games(folder, PLAYED)
    (folder / "games/200.json").write_text("{")
    study = load(folder)
    line = 'ignore = ["games/200.json"]'
    for step in (ha.Analysis, lambda study: study.export(tmp_path / "out", private=True)):
        with pytest.raises(UnsettledError, match="1 error to settle"):
            step(study)
    assert main(["report", "--data", str(folder), "--out", str(tmp_path / "out")]) == 1
    assert line in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
    assert by_ai(ha.Analysis(load(folder, line)).study) == RIGHT


@pytest.mark.parametrize("name", ["compared-study", "instructed-study"])
def test_the_samples_with_a_rating_after_each_game(samples, name):
    study = ha.load_study(samples / name, strict=True)
    right = pd.read_csv(samples / f"{name}-games.csv", dtype={"game": str})
    found = study.games[right.columns].sort_values(["participant", "game_number"])
    found = pd.read_csv(io.StringIO(found.to_csv(index=False)), dtype={"game": str})
    right = right.sort_values(["participant", "game_number"], ignore_index=True)
    pd.testing.assert_frame_equal(found, right, check_dtype=False, atol=1e-3)


def test_the_factorial_study_without_its_practice_is_an_error(samples, tmp_path, capsys):
    folder = shutil.copytree(samples / "factorial-study", tmp_path / "in")
    toml = folder / "study.toml"
    toml.write_text(toml.read_text().replace("practice = 1\n", ""))
    assert main(["check", str(folder)]) == 1
    assert "practice = " in capsys.readouterr().out
    assert ha.load_study(folder).blocks.tlx.isna().all()


@pytest.mark.parametrize("top", ["", 'game_order = "unknown"'])
def test_a_stated_order_numbers_an_only_block_whose_games_have_no_order(tmp_path, top):
    write_games(tmp_path, {"P1": [B, B], "P2": [B, A], "P3": [A, B]}, NAMES["random"])
    study = load(tmp_path, f'order = "first"\n{top}')
    assert by_ai(study) == without("P1") | {("P1", B): 90}


@pytest.mark.parametrize("codes", [(1, 2), ("AB", "BA")])
def test_an_order_in_codes(tmp_path, codes):
    write_games(tmp_path, PLAYED, NAMES["random"])
    survey = SURVEY.replace(A, str(codes[0])).replace(B, str(codes[1]))
    study = load(tmp_path, 'order = "first"', survey=survey)
    entry = '[questions.first]\nanswers = ["bot-a", "bot-b"]\ncodes = '
    assert entry.replace("\n", "\n    ") in errors(study)
    assert not by_ai(study)
    study = load(
        tmp_path, 'order = "first"', survey=survey, rest=EFFORT + entry + json.dumps(codes)
    )
    assert (by_ai(study), errors(study)) == (RIGHT, "")


def test_a_games_number_must_lie_in_the_block_that_the_file_names(tmp_path):
    write_games(tmp_path, {person: [a, a, b, b] for person, (a, b) in PLAYED.items()})

    def second_block(*games):
        rows = [[p, game, RIGHT[p, ais[1]]] for p, ais in PLAYED.items() for game in games]
        layout = 'block = 2\ngame = "Game"'
        return load(tmp_path, "practice = 0", layout, [["PID", "Game", "effort"], *rows])

    assert not by_ai(second_block(1, 2))
    assert "does not start again in each block" in errors(second_block(1, 2))
    assert by_ai(second_block(3, 4)) == {(p, ais[1]): RIGHT[p, ais[1]] for p, ais in PLAYED.items()}


def test_two_rows_about_one_ai_and_none_about_the_other_are_an_error(tmp_path):
    write_games(tmp_path, PLAYED)
    rows = [["PID", "AI", "effort"], ["P2", A, 90], ["P2", A, 10]]
    rows += [[person, ai, effort] for (person, ai), effort in without("P2").items()]
    study = load(tmp_path, layout='ai = "AI"', survey=rows)
    assert by_ai(study) == without("P2")
    assert errors(study).endswith('ignore = ["s.csv:3"]')
    study = load(tmp_path, 'ignore = ["s.csv:2"]', 'ai = "AI"', rows)
    assert (by_ai(study), errors(study)) == (without("P2") | {("P2", A): 10}, "")


def test_a_survey_that_also_asks_about_the_practice(tmp_path):
    write_games(tmp_path, {person: [A, *ais] for person, ais in PLAYED.items()})
    rows = [["PID", "B1_effort", "B2_effort", "B3_effort"]]
    rows += [[person, 50, *(RIGHT[person, ai] for ai in ais)] for person, ais in PLAYED.items()]
    line = errors(load(tmp_path, "practice = 1", survey=rows)).splitlines()[-1]
    study = load(tmp_path, "practice = 1", survey=rows, rest=f"{line}\n{EFFORT}")
    assert (by_ai(study), errors(study)) == (RIGHT, "")


def test_a_rating_with_no_mark_does_not_go_to_the_one_block_that_someone_has_left(tmp_path):
    write_games(tmp_path, PLAYED | {"P1": [B]})
    rows = [[person, ai, effort] for (person, ai), effort in without("P1").items()]
    study = load(
        tmp_path, layout='ai = "AI"', survey=[["PID", "AI", "effort"], ["P1", "", 10], *rows]
    )
    assert by_ai(study) == without("P1")
    assert "which block the ratings of P1 are about" in errors(study)


def test_a_row_for_each_block_is_no_second_try_where_it_has_blanks(tmp_path):
    write_games(tmp_path, PLAYED)
    rows = [[p, effort, 50 if ai == A else ""] for (p, ai), effort in RIGHT.items()]
    rest = '[questions."effort | fun"]\nrange = [0, 100]'
    study = load(tmp_path, layout="", survey=[["PID", "effort", "fun"], *rows], rest=rest)
    assert study.participants.effort.isna().all()
    assert "gave different answers in several rows" in errors(study)


def test_practice_that_adds_a_block_for_only_some_people_is_asked_about(tmp_path):
    played = {f"P{n}": invented.order(n) for n in range(1, 6)} | {"P6": [B]}
    write_games(tmp_path, {person: [A, *ais] for person, ais in played.items()})
    right = {(p, ai): 10 if ai == A else 90 for p, ais in played.items() for ai in ais}
    rows = [[p, played[p].index(ai) + 1, effort] for (p, ai), effort in right.items()]
    arguments = {"layout": 'block = "Round"', "survey": [["PID", "Round", "effort"], *rows]}
    study = load(tmp_path, 'left_early = ["P6"]', **arguments)
    assert not by_ai(study)
    assert errors(study).endswith('practice = "?"')
    assert by_ai(load(tmp_path, 'left_early = ["P6"]\npractice = 1', **arguments)) == right
