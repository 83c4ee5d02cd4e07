"""Slips of researchers and respondents. Each gives the right value, or an error."""

import json

import pytest

import hanabi_analysis as ha
from tests.invented import as_csv, write_games
from tests.surveys.small import PEOPLE, A, B, by_ai, errors, from_qualtrics, load, table

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")
EFFORT = "[questions.effort]\nrange = [0, 100]\n"
BY_BLOCK, BY_GAME = f'block = "Round"\n{EFFORT}', f'game = "Round"\n{EFFORT}'
TRUTH = {A: 10, B: 90}
PUBLISH = "May we publish your data?"
DEBRIEF = '[[surveys]]\nfile = "debrief.csv"\nparticipant = "PID"\n'


def consent(question="share", withdrawn=()):
    return f'[consent]\nquestion = "{question}"\nyes = "Yes"\nwithdrawn = {list(withdrawn)}\n'


def published(study, folder):
    study.export(folder / "out", public=True)
    return set(ha.load_study(folder / "out").participants.participant)


def errors_raised(study):
    with pytest.raises(ha.errors.UnsettledError) as raised:
        ha.Analysis(study)
    return str(raised.value)


def cut_short(folder, *games):
    for game in games:
        path = folder / f"games/{game}.json"
        record = json.loads(path.read_text())
        path.write_text(json.dumps(record | {"actions": record["actions"][:3]}))


def ratings(played):
    rows = [[p, n, TRUTH[ai]] for p, ais in played.items() for n, ai in enumerate(ais, 1)]
    return [["PID", "Round", "effort"], *rows]


def debrief(folder, wording, **column):
    (folder / "debrief.csv").write_text(as_csv(from_qualtrics(table(**column), [wording])))


# Consent


def test_a_refusal_counts_under_the_code_that_another_survey_gives_its_question(tmp_path):
    debrief(tmp_path, PUBLISH, Q2=["Yes", "Yes", "No", "Yes"])
    survey = from_qualtrics(table(Q9=["Yes"] * 4), [PUBLISH])
    study = load(tmp_path, survey, DEBRIEF + consent("Q9"))
    assert published(study, tmp_path) == {"P1", "P2", "P4"}


def test_another_question_under_the_code_of_consent_gives_none(tmp_path):
    debrief(tmp_path, "Have you played before?", Q9=["No", "Yes", "Yes", "No"])
    survey = from_qualtrics(table(Q9=["Yes", "Yes", "", "Yes"]), [PUBLISH])
    assert "word 'Q9' in several ways" in errors(load(tmp_path, survey, DEBRIEF + consent("Q9")))
    study = load(tmp_path, survey, DEBRIEF + consent(PUBLISH))
    assert published(study, tmp_path) == {"P1", "P2", "P4"}


@pytest.mark.parametrize("code", ["Q9", "Q2"])
def test_consent_may_be_asked_in_two_wordings(tmp_path, code):
    debrief(tmp_path, "May we still?", **{code: ["Yes", "No", "Yes", "Yes"]})
    survey = from_qualtrics(table(Q9=["Yes", "Yes", "No", "Yes"]), [PUBLISH])
    both = f'[questions.Q9]\ncolumn = ["{PUBLISH}", "May we still?"]\n'
    study = load(tmp_path, survey, DEBRIEF + consent("Q9") + both)
    assert published(study, tmp_path) == {"P1", "P4"}


def test_a_refusal_under_a_long_id_with_one_wrong_digit_stops_an_export(tmp_path):
    people = ["5f3a9c1e77b2d4006a1b2c03", "60b1d27a90cc41e8b7f3a951"]
    write_games(tmp_path, dict.fromkeys(people, (A,)))
    rows = [["PID", "share"], *([p, "Yes"] for p in people), ["5f3a9c1e77b2d4906a1b2c03", "No"]]
    with pytest.raises(ha.HanabiAnalysisError, match=r"s\.csv:4: refuses"):
        published(load(tmp_path, rows, consent()), tmp_path)


@pytest.mark.parametrize(("name", "held_back"), [("P03", {"P3"}), ("P9", set())])
def test_leaving_out_a_row_keeps_a_refusal_that_may_be_a_players(tmp_path, name, held_back):
    rows = [["PID", "share"], ["P1", "Yes"], ["P2", "Yes"], [name, "No"], ["P4", "Yes"]]
    (tmp_path / "debrief.csv").write_text(as_csv(rows))
    top = 'ignore = ["debrief.csv:4"]'
    study = load(tmp_path, table(share=["Yes"] * 4), DEBRIEF + consent(), top)
    assert published(study, tmp_path) == set(PEOPLE) - held_back


# Withdrawals


@pytest.mark.parametrize(
    ("players", "respondents", "withdrawn"),
    [
        (PEOPLE, [*PEOPLE, "P03"], "P03"),
        (PEOPLE, ["P1", "P2", "P03", "P4"], "P3"),
        ([*PEOPLE, "P03"], PEOPLE, "P3"),
    ],
    ids=["listed as they typed it", "answered under another name", "played under two"],
)
def test_a_withdrawal_leaves_no_other_spelling_behind(tmp_path, players, respondents, withdrawn):
    write_games(tmp_path, dict.fromkeys(players, (A,)))
    rows = [["PID", "share"], *([name, "Yes"] for name in respondents)]
    study = load(tmp_path, rows, consent(withdrawn=[withdrawn]))
    with pytest.raises(ha.HanabiAnalysisError, match=f"'{withdrawn}' withdrew, and 'P0?3' may be"):
        study.export(tmp_path / "out", private=True)


def test_a_withdrawal_is_no_error_beside_people_who_are_only_alike(tmp_path):
    write_games(tmp_path, dict.fromkeys(["P12", "P21", "T12", "P04"], (A,)))
    rows = [["PID", "share"], *([name, "Yes"] for name in ("P21", "T12", "", "P04", "P13"))]
    study = load(tmp_path, rows, consent(withdrawn=["P12", "P04"]))
    assert published(study, tmp_path) == {"P21", "T12"}


def test_an_item_that_is_called_like_someone_who_withdrew_is_not_dropped_in_silence(tmp_path):
    rows, rest = table(P1=[1] * 4, P2=[4] * 4, share=["Yes"] * 4), consent(withdrawn=["P2"])
    scale = '[scales.poise]\nrange = [1, 5]\nitems = ["P1", "{}"]\n'
    assert "'P2' is called like someone" in errors_raised(
        load(tmp_path, rows, rest + scale.format("P2"))
    )
    renamed = scale.format("second") + '[questions.second]\ncolumn = "P2"'
    assert load(tmp_path, rows, rest + renamed).blocks.poise.tolist() == [2.5] * 3


def test_the_numeric_id_of_someone_who_withdrew_is_in_no_path(tmp_path):
    write_games(tmp_path, {"003": [A], "004": [A]})
    cut_short(tmp_path, 100, 101)
    for game, person in (100, "003"), (101, "004"):
        (tmp_path / f"games/{game}.json").rename(tmp_path / f"games/{person}_a.json")
    study = load(tmp_path, [["PID", "share"], ["004", "Yes"]], consent(withdrawn=["003"]))
    assert study.problems.file.tolist() == ["games/004_a.json"]


# Exclusions

CODED = '[questions.check]\nanswers = ["Yes", "No"]\ncodes = [1, 2]\n'


def excluding(folder, answers, rule, declared=""):
    rest = f'{declared}[[exclude]]\nreason = "inattentive"\nquestion = "check"\n{rule}'
    return load(folder, table(check=answers), rest)


@pytest.mark.parametrize(
    ("answers", "rule", "declared"),
    [
        ([1, 2, 1, 1], "is = 2", CODED),
        ([1, 2, 1, 1], "unless = 1", CODED),
        ([1, 2, 1, 1], 'is = "No"', CODED),
        (["1 - Yes", "2 - No", "1 - Yes", "1 - Yes"], 'is = "No"', ""),
        (["1 - Yes", "2 - No", "1 - Yes", "1 - Yes"], 'unless = "Yes"', ""),
        (["1,250", "120.5", "800", "900"], "below = 300", ""),
    ],
)
def test_a_rule_may_name_an_answer_by_its_code_or_its_words(tmp_path, answers, rule, declared):
    study = excluding(tmp_path, answers, rule, declared)
    assert (errors(study), set(study.exclusions.participant)) == ("", {"P2"})


@pytest.mark.parametrize(
    ("answers", "rule", "cause"),
    [
        (["1,250", "800", "800", "900"], "below = 300", "may be two different ones"),
        (["Passed", "Failed", "Passed", "Passed"], 'is = "Fail"', "Nobody answered 'check' with"),
        ([1, 2, 1, 1], 'is = "No"', "Nobody answered 'check' with"),
    ],
)
def test_a_rule_that_cannot_tell_whom_it_means_is_an_error(tmp_path, answers, rule, cause):
    study = excluding(tmp_path, answers, rule)
    assert cause in errors(study)
    assert study.exclusions.empty


def test_a_check_that_everyone_passed_is_no_error(tmp_path):
    assert not errors(excluding(tmp_path, ["Passed"] * 4, 'is = "Failed"'))


# Practice


def test_a_practice_of_a_few_turns_is_no_false_start(tmp_path):
    write_games(tmp_path, dict.fromkeys(PEOPLE, (A, A, A)))
    cut_short(tmp_path, 100, 103, 106, 109)
    study = load(tmp_path, table(age=[20] * 4), top="practice = 1")
    assert study.blocks.games_played.tolist() == [2] * 4


def test_someone_whose_practice_was_not_saved_keeps_their_first_game(tmp_path):
    write_games(tmp_path, dict.fromkeys(PEOPLE, ("bot-p", A, A, B)) | {"P3": [A, A, B]})
    study = load(tmp_path, table(age=[20] * 4), top="practice = 1")
    assert study.blocks.games_played.tolist() == [2, 1] * 4


# Rows and columns


@pytest.mark.parametrize(
    ("second", "is_same"),
    [
        (["How hard was the second game?", "How much fun was the second game?"], False),
        (["Was it raining?", "How hard was the second game?"], False),
        (["How much fun was the second game?", "How hard was the second game?"], True),
    ],
)
def test_the_files_of_two_blocks_may_number_their_questions_otherwise(tmp_path, second, is_same):
    write_games(tmp_path, dict.fromkeys(PEOPLE, (A, B)))
    first = ["How much fun was the first game?", "How hard was the first game?"]
    later = from_qualtrics(table(Q1=[20] * 4, Q2=[80] * 4), second)
    (tmp_path / "debrief.csv").write_text(as_csv(later))
    rest = f'block = 1\n{DEBRIEF}block = 2\n[questions."Q*"]\nrange = [0, 100]'
    study = load(tmp_path, from_qualtrics(table(Q1=[90] * 4, Q2=[10] * 4), first), rest)
    assert ("is worded otherwise" in errors(study)) != is_same
    assert by_ai(study, "Q1").get(("P1", B)) == (20 if is_same else None)


def test_a_second_response_beside_a_silent_neighbor_is_an_error(tmp_path):
    rows = [["PID", "effort"], ["P1", 10], ["P2", 20], ["P4", 30], ["P4", 40]]
    assert "P4 answered twice, here and on line 4, and P3" in errors(load(tmp_path, rows, EFFORT))
    assert not errors(load(tmp_path, rows, EFFORT, 'ignore = ["s.csv:5"]'))


def test_a_name_on_each_persons_first_row_only_is_an_error(tmp_path):
    write_games(tmp_path, dict.fromkeys(PEOPLE, (A, B)))
    rows = [[p if ai == A else "", ai, TRUTH[ai]] for p in PEOPLE for ai in (A, B)]
    study = load(tmp_path, [["PID", "AI", "effort"], *rows], f'ai = "AI"\n{EFFORT}')
    assert "4 rows have no name" in errors(study)


def test_a_status_of_ones_own_marks_no_preview(tmp_path):
    rows = table(**{"Start date": ["2026-03-01"] * 4}, Status=[1, 2, 3, 1], effort=[1, 2, 3, 4])
    assert load(tmp_path, rows, EFFORT).participants.effort.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(("effort", "is_error"), [(10, True), ("", False)])
def test_answers_that_were_added_to_a_plan_are_not_lost_to_a_typo(tmp_path, effort, is_error):
    rows = [[p, 1, 1, A, "", 10] for p in ("P1", "P2", "P4")] + [["PO3", 1, 1, A, "", effort]]
    header = ["PID", "game_number", "block", "ai", "deck", "effort"]
    assert ("'PO3' has no games" in errors(load(tmp_path, [header, *rows], EFFORT))) == is_error


@pytest.mark.parametrize("answers", [[-3, -2, -1, 0, 1, 2, 3], [0, 1, 2, 3], [0, 2, 3, 10]])
def test_a_scale_whose_answers_are_numbers_is_their_mean(tmp_path, answers):
    scale = f'[scales.ease]\nitems = ["a", "b"]\nanswers = {answers}'
    study = load(tmp_path, table(a=[0, 0, 2, 3], b=[0, 2, 3, 3]), scale)
    assert study.blocks.ease.tolist() == [0, 1, 2.5, 3]


# Games and blocks


def test_a_false_start_does_not_make_up_for_leaving_early(tmp_path):
    played = dict.fromkeys(PEOPLE, (A, A, B, B))
    write_games(tmp_path, played | {"P1": [A, A, A, B]})
    cut_short(tmp_path, 100)
    rows = ratings(played | {"P1": [A, A, B]})
    assert "P1 gave up a game, played on" in errors(load(tmp_path, rows, BY_GAME))
    study = load(tmp_path, rows, BY_GAME, 'ignore = ["games/100.json"]\nleft_early = ["P1"]')
    assert (errors(study), by_ai(study)["P1", A], by_ai(study)["P1", B]) == ("", 10, 90)


@pytest.mark.parametrize(("skipped", "is_error"), [(2, True), (4, False)])
def test_a_game_without_a_level_is_an_error_unless_it_is_the_last(tmp_path, skipped, is_error):
    write_games(tmp_path, dict.fromkeys(PEOPLE, (A,) * 4))
    games = [(p, n) for p in PEOPLE for n in (1, 2, 3, 4) if (p, n) != ("P3", skipped)]
    rows = [["PID", "Round", "told", "effort"], *([p, n, "ny"[n > 2], 10] for p, n in games)]
    study = load(tmp_path, rows, BY_GAME, 'factors = ["told"]')
    assert ("A game of P3 has no level" in errors(study)) == is_error


def test_blocks_with_one_ai_need_each_games_level(tmp_path):
    write_games(tmp_path, dict.fromkeys(PEOPLE, (A,) * 4))
    rows = [[p, n, "ny"[n - 1], 10] for p in PEOPLE for n in (1, 2)]
    study = load(
        tmp_path, [["PID", "Round", "told", "effort"], *rows], BY_BLOCK, 'factors = ["told"]'
    )
    assert "each game's level must be known" in errors(study)
    assert "game =" not in errors(study)


def test_one_rating_of_an_ai_that_was_met_at_two_levels_has_neither(tmp_path):
    write_games(tmp_path, dict.fromkeys(PEOPLE, (A, A, B, B)))
    levels = [[p, n, "ny"[n % 2]] for p in PEOPLE for n in (1, 2, 3, 4)]
    (tmp_path / "debrief.csv").write_text(as_csv([["PID", "Round", "told"], *levels]))
    rows = table(**{f"{ai}_effort": [TRUTH[ai]] * 4 for ai in (A, B)})
    rest = f'ai = "{{ai}}_"\n{DEBRIEF}{BY_GAME}'
    study = load(tmp_path, rows, rest, 'factors = ["told"]')
    assert "each with its own level of a factor" in errors(study)
    assert not by_ai(study)
    assert by_ai(load(tmp_path, rows, rest))["P1", B] == 90


def test_one_rating_where_others_rated_an_ai_each_time_is_an_error(tmp_path):
    write_games(tmp_path, dict.fromkeys(PEOPLE, (A, B, A, B)))
    met = [(p, n, ai) for p in PEOPLE for n, ai in enumerate([A, B, A, B]) if (p, n) != ("P3", 0)]
    rows = [[p, f"2026-03-01 10:0{n}", ai, n] for p, n, ai in met]
    study = load(tmp_path, [["PID", "Time", "AI", "effort"], *rows], f'ai = "AI"\n{EFFORT}')
    assert "P3 met an AI more than once" in errors(study)


@pytest.mark.parametrize("name", ["block", "outcome", "estimate"])
def test_a_factor_may_be_called_like_a_column_of_ours(tmp_path, name):
    people = [f"P{n}" for n in range(12)]
    write_games(tmp_path, {p: [A, B][:: (-1) ** n] for n, p in enumerate(people)})
    rows = [["PID", name], *([p, ["told", "untold"][n // 6]] for n, p in enumerate(people))]
    part = ha.Analysis(load(tmp_path, rows, top=f'factors = ["{name}"]')).score()
    assert "untold" in str(part)


def test_score_is_no_factor(tmp_path):
    study = load(tmp_path, table(score=list("uuvv")), top='factors = ["score"]')
    assert "that is the games' score" in errors(study)
