"""Surveys with a branch for each order or AI, and other layouts that are easily misread."""

import io

import openpyxl
import pytest

import hanabi_analysis as ha
from hanabi_analysis.errors import FileError
from tests.invented import write_games
from tests.surveys.small import PEOPLE, A, B, by_ai, column, errors, from_qualtrics, load, table
from tests.surveys.test_init import accept, drafted

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")

ORDERS = {"P1": [A, B], "P2": [B, A], "P3": [A, B], "P4": [B, A]}
RIGHT = {(person, ai): {A: 10, B: 90}[ai] for person in PEOPLE for ai in (A, B)}
EFFORT = "[questions.effort]\nrange = [0, 100]\n"


def by_order(*headers):
    """The first two columns are for those who met A first, and the others for the rest."""
    cells = {A: [10, 90, "", ""], B: ["", "", 90, 10]}
    return [["PID", *headers], *([person, *cells[ais[0]]] for person, ais in ORDERS.items())]


def only_question(study):
    [name] = set(study.codebook.query("kind != 'text'").question)
    return name


@pytest.fixture
def within(tmp_path):
    write_games(tmp_path, ORDERS)
    return tmp_path


TAGS = ["Q3", "Q4", "Q7", "Q8"]
STATED = {
    "by AI": (TAGS, f'{EFFORT}column = {{ bot-a = ["Q3", "Q8"], bot-b = ["Q4", "Q7"] }}'),
    "by block": (TAGS, f'{EFFORT}column = {{ 1 = ["Q3", "Q7"], 2 = ["Q4", "Q8"] }}'),
    "repeated": (["B1_effort", "B2_effort"] * 2, f'block = "B{{block}}_"\n{EFFORT}'),
    "lettered": (
        ["A1_effort", "A2_effort", "B1_effort", "B2_effort"],
        f'block = "{{block}}_"\nmarks = {{ A1 = 1, A2 = 2, B1 = 1, B2 = 2 }}\n{EFFORT}',
    ),
}


@pytest.mark.parametrize("how", STATED)
def test_a_branch_for_each_order_can_be_stated(within, how):
    headers, rest = STATED[how]
    study = load(within, by_order(*headers), rest)
    assert (by_ai(study), errors(study)) == (RIGHT, "")


DRAFTED = {
    "one wording": by_order(*["How hard was it?"] * 4),
    "names": by_order(*(f"How hard was {ai}?" for ai in (A, B, B, A))),
    "ordinals": by_order(*(f"How hard was the {nth} one?" for nth in ("first", "second") * 2)),
    "tags": from_qualtrics(by_order(*TAGS), ["How hard was it?"] * 4),
    "Microsoft Forms": by_order("How hard", "How hard 2", "How hard 3", "How hard 4"),
    "repeated": by_order(*["B1_effort", "B2_effort"] * 2),
    "a whole question repeated": by_order(*["B1_How hard was it?", "B2_How hard was it?"] * 2),
    "lettered": by_order("A1_effort", "A2_effort", "B1_effort", "B2_effort"),
}


@pytest.mark.parametrize("layout", DRAFTED)
def test_a_branch_for_each_order_is_drafted(within, layout):
    drafted(within, DRAFTED[layout])
    study = accept(within)
    assert (by_ai(study, only_question(study)), errors(study)) == (RIGHT, "")


def test_a_row_in_both_branches_is_an_error_only_if_it_is_a_players(within):
    rows = [*by_order(*TAGS), ["Total", 20, 180, 180, 20]]
    study = load(within, rows, STATED["by AI"][1])
    assert (by_ai(study), errors(study)) == (RIGHT, "")
    rows = by_order(*TAGS)
    rows[3][4] = 50
    study = load(within, rows, STATED["by AI"][1])
    assert "P3 gave two different answers" in errors(study)
    assert ("P3", A) not in by_ai(study)


def test_columns_that_everyone_answered_are_no_branches(within):
    rest = f'{EFFORT}column = {{ bot-a = ["Q3", "Q4"] }}'
    with pytest.raises(FileError, match="'Q3' and 'Q4' both answer 'effort'"):
        load(within, table(Q3=[10] * 4, Q4=[90] * 4), rest)


def test_a_column_that_is_listed_for_one_ai_does_not_claim_its_repeat(tmp_path):
    write_games(tmp_path, {person: ais[:1] for person, ais in ORDERS.items()})
    rows = [row[:2] + row[3:4] for row in by_order(*["Hard?"] * 4)]
    study = load(tmp_path, rows, f'{EFFORT}column = {{ bot-a = "Hard?" }}')
    assert by_ai(study) == {}
    assert "comes 2 times" in errors(study)


def test_branches_between_people_are_not_drafted_as_games(tmp_path):
    write_games(tmp_path, {person: ais[:1] * 2 for person, ais in ORDERS.items()})
    drafted(tmp_path, [row[:2] + row[3:4] for row in by_order(*["effort"] * 4)])
    study = accept(tmp_path)
    assert study.blocks.effort.tolist() == [10, 90, 10, 90]
    assert "effort" not in study.games


def test_a_question_about_the_person_in_each_branch_is_drafted_as_one(tmp_path):
    write_games(
        tmp_path, {person: [ai for ai in ais for _ in "12"] for person, ais in ORDERS.items()}
    )
    drafted(tmp_path, [row[:2] + row[3:4] for row in by_order(*["age"] * 4)])
    assert column(accept(tmp_path), "age") == [10, 90, 10, 90]


def test_the_line_for_a_list_whose_wordings_name_ais_settles_it(within):
    rows = from_qualtrics(table(Q3=[10] * 4, Q4=[90] * 4), [f"Rate {A}", f"Rate {B}"])
    study = load(within, rows, f'{EFFORT}column = ["Q3", "Q4"]')
    assert by_ai(study) == {}
    assert by_ai(load(within, rows, EFFORT + errors(study).splitlines()[-1])) == RIGHT


def test_an_ais_name_in_every_wording_is_an_ordinary_word(within):
    rows = table(B1_effort=[10, 90] * 2, B2_effort=[90, 10] * 2)
    rows = from_qualtrics(rows, ["It was hard to seem careful"] * 2)
    study = load(within, rows, f'block = "B{{block}}_"\n{EFFORT}[labels]\nbot-a = "Careful"')
    assert (by_ai(study), errors(study)) == (RIGHT, "")


def test_names_and_numbers_in_one_files_headers_are_both_drafted(within):
    rows = table(B1_effort=[10, 90] * 2, B2_effort=[90, 10] * 2)
    rows = [[*row, 10, 90] for row in rows]
    rows[0][-2:] = [f"{A}_fun", f"{B}_fun"]
    drafted(within, rows)
    study = accept(within)
    assert by_ai(study) == by_ai(study, "fun") == RIGHT


@pytest.mark.parametrize(
    "header", ["Which AI do you think it was?", "guess", "Who was that, then?"]
)
def test_peoples_guess_at_the_ai_places_no_answer(within, header):
    rows = [["PID", "Round", header, "effort"]]
    for person, ais in ORDERS.items():
        rows += [[person, n + 1, ais[1 - n], RIGHT[person, ais[n]]] for n in range(2)]
    assert "\nai =" not in drafted(within, rows)
    assert by_ai(accept(within)) == RIGHT


@pytest.mark.parametrize("header", ["Start date", "StartDate", "CASE"])
def test_a_response_is_not_taken_for_the_row_of_wordings(tmp_path, header):
    rows = table(**{header: ["unknown", "1 May", "2 May", "3 May"], "share": ["No", "Yes"] * 2})
    study = load(tmp_path, rows, '[consent]\nquestion = "share"\nyes = "Yes"')
    assert column(study, "share") == ["No", "Yes"] * 2


def test_soscis_row_of_labels_words_the_questions(tmp_path):
    rows = table(CASE=[11, 12, 13, 14], A001=[1, 2, 3, 4], FINISHED=[1] * 4, LASTPAGE=[2] * 4)
    rows.insert(1, ["Code", "Interview number", "It was fun", "Finished?", "Last page"])
    study = load(tmp_path, rows, "[questions.A001]\nrange = [1, 5]")
    assert study.problems.empty
    assert study.codebook.set_index("question").asks["A001"] == "It was fun"


def test_titles_of_groups_of_columns_are_no_header(tmp_path):
    rows = [["Who", "", "Ratings", "", "Other"], *table(a=[1] * 4, b=[2] * 4, c=[3] * 4, d=[4] * 4)]
    assert column(load(tmp_path, rows, "[questions.b]\nrange = [1, 5]"), "b") == [2] * 4


def test_redcaps_labels_say_which_response_is_finished(tmp_path):
    rows = [["Record ID", "PID", "effort", "Complete?"], [1, "P1", 99, "Incomplete"]]
    rows += [[n, person, 10, "Complete"] for n, person in enumerate(PEOPLE, 2)]
    assert column(load(tmp_path, rows, EFFORT), "effort") == [10] * 4


def test_a_formula_that_was_never_calculated_is_no_empty_cell(tmp_path):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in table(effort=[10, "=100-10", 10, 10]):
        book.active.append(row)
    book.save(saved)
    with pytest.raises(FileError, match=r"s\.xlsx:3: the formula in B3 was never calculated"):
        load(tmp_path, saved.getvalue(), EFFORT, file="s.xlsx")


def agreeing(folder, steps):
    people = [f"P{n}" for n in range(6 * len(steps))]
    write_games(folder, {person: [A] for person in people})
    return [["PID", "fun"], *map(list, zip(people, steps * 6, strict=True))]


def test_moderate_agreement_is_a_step_of_seven(tmp_path):
    degrees = ["Strongly", "Moderately", "Slightly"]
    steps = [*(f"{d} disagree" for d in degrees), "Neutral", *(f"{d} agree" for d in degrees[::-1])]
    drafted(tmp_path, agreeing(tmp_path, steps))
    assert list(accept(tmp_path, "ais").participants.fun.cat.categories) == steps


def test_no_line_offers_to_drop_a_real_answer(tmp_path):
    known = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    rows = agreeing(tmp_path, [*known, "Mostly agree", "Don't know"])
    assert "\nanswers =" not in drafted(tmp_path, rows)
    rest = f"[questions.fun]\nanswers = {known}\n"
    first = errors(load(tmp_path, rows, rest)).splitlines()[-1]
    assert first.strip() == 'missing = ["Don\'t know"]'
    assert errors(load(tmp_path, rows, rest + first)).endswith('"Strongly agree", "?"]')


def test_two_questions_with_one_tag_are_drafted_by_a_wording_of_one_word(tmp_path):
    after = from_qualtrics(table(Q2=[1, 2, 3, 4]), ["Fun"])
    (tmp_path / "t.csv").write_text("\n".join(",".join(map(str, row)) for row in after))
    drafted(tmp_path, from_qualtrics(table(Q2=[21, 22, 23, 24]), ["Age"]))
    study = accept(tmp_path)
    assert (column(study, "Age"), column(study, "Fun")) == ([21, 22, 23, 24], [1, 2, 3, 4])
    assert ha.load_study(tmp_path).problems.empty


def test_a_row_of_wordings_survives_pandas_index(within):
    rows = from_qualtrics(table(B1_effort=[10] * 4, B2_effort=[90] * 4), [f"Rate {A}", f"Rate {B}"])
    rows = [["", *rows[0]], *([number, *row] for number, row in enumerate(rows[1:]))]
    study = load(within, rows, f'block = "B{{block}}_"\n{EFFORT}')
    assert "'B1_effort' names bot-a" in errors(study)


def test_a_first_and_a_second_language_are_two_questions(within):
    rows = table(
        **{f"How good is your {nth} language?": [1, 2, 3, 4] for nth in ("first", "second")}
    )
    assert "column = {" not in drafted(within, rows)


def test_a_stated_order_does_not_say_which_game_was_practice(tmp_path):
    write_games(tmp_path, ORDERS, name=lambda number, person, ai: f"x{number * 7 % 8}y{ai}")
    rows = table(first=[ais[1] for ais in ORDERS.values()])
    study = load(tmp_path, rows, top='order = "first"\npractice = 1')
    assert "`practice` cannot tell people's first games" in errors(study)
