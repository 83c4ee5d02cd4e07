"""Answers are read as their writers meant them, or are an error; ordinary files are not refused."""

import io
import json
import random
import zipfile
from datetime import datetime

import openpyxl
import pytest
from pandas.testing import assert_frame_equal

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.errors import ConsentError, FileError
from hanabi_analysis.surveys.sheets import read_sheet
from tests import invented
from tests.invented import AGREE, as_csv, workbook, write_games
from tests.logs import game_log
from tests.surveys.small import (
    PEOPLE,
    A,
    analysed,
    column,
    errors,
    from_qualtrics,
    load,
    table,
    warnings_of,
)

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")

CONSENT = '[consent]\nquestion = "share"\nyes = "Yes"\n'
ANY_NUMBER = '[questions."*"]\nrange = [0, 100000]\n'
TIME = datetime(2026, 3, 2, 10)


def published(study, folder):
    study.export(folder, public=True)
    return ha.load_study(folder).participants.participant.tolist()


def test_only_what_is_declared_is_analysed(tmp_path):
    study = load(
        tmp_path, table(fun=[1, 2, 3, 4], timer=[20, 30, 40, 50]), "[questions.fun]\nrange=[1,5]"
    )
    assert analysed(study) == {"fun"}
    assert column(study, "timer") == ["20", "30", "40", "50"]
    assert "timer" not in ha.Analysis(study).sample().results["sample"].to_csv()


@pytest.mark.parametrize("code", [-1, -9, 9, 888])
@pytest.mark.parametrize("where", ["top", "question", "scale"])
def test_a_code_for_no_answer_is_an_error_until_it_is_stated(tmp_path, code, where):
    rows = table(a=[6, code, 0, 4], b=[7, 5, 1, 4])
    scale, line = '[scales.s]\nitems = ["a", "b"]\nrange = [0, 7]\n', f"missing = [{code}]"
    study = load(tmp_path, rows, scale)
    assert errors(study).endswith(line)
    assert column(study, "s") == [6.5, None, 0.5, 4]
    rest = {"top": scale, "question": f"{scale}[questions.a]\n{line}", "scale": scale + line}
    study = load(tmp_path, rows, rest[where], line if where == "top" else "")
    assert (column(study, "s"), errors(study)) == ([6.5, None, 0.5, 4], "")


def test_a_code_for_no_answer_cannot_be_an_answer_too(tmp_path):
    study = load(
        tmp_path, table(x=[99, 1, 2, 3]), "[questions.x]\nrange = [0, 100]", "missing = [99]"
    )
    assert "`missing` lists 99, which is also an answer to 'x'" in errors(study)


def test_the_steps_of_a_scale_are_not_guessed_from_its_answers(tmp_path):
    rows = table(a=[1, 2, 4, 5], b=[5, 4, 2, 1])
    scale = '[scales.s]\nitems = ["a", "b"]\nreverse = ["b"]\n'
    study = load(tmp_path, rows, scale)
    assert "s" not in study.participants
    assert "No answers or range are declared for 's'" in errors(study)
    assert column(load(tmp_path, rows, f"{scale}range = [1, 7]"), "s") == [2, 3, 5, 6]


def test_four_steps_of_agreement_are_not_taken_for_five(tmp_path):
    write_games(tmp_path, {f"P{n}": [A] for n in range(40)})
    steps = AGREE[:2] + AGREE[3:]
    rows = [["PID", "a"], *([f"P{n}", steps[n % 4]] for n in range(40))]
    scale = '[scales.s]\nitems = ["a"]\n'
    assert "how many steps" in errors(load(tmp_path, rows, scale))
    assert set(column(load(tmp_path, rows, f"{scale}answers = {steps}"), "s")) == {1, 2, 3, 4}


def test_words_win_over_codes_and_bare_codes_need_their_list(tmp_path):
    entry = f"[questions.x]\nanswers = {AGREE}\n"
    worded = table(x=["1 - Strongly agree", "5 - Strongly disagree", "Agree (2)", "agree"])
    right = ["Strongly agree", "Strongly disagree", "Agree", "Agree"]
    assert column(load(tmp_path, worded, entry), "x") == right
    study = load(tmp_path, table(x=[1, 5, 2, 2]), entry)
    assert (column(study, "x"), "codes = " in errors(study)) == ([None] * 4, True)
    study = load(tmp_path, table(x=[1, 5, 2, 2]), f"{entry}codes = [5, 4, 3, 2, 1]")
    assert column(study, "x") == right


def test_codes_with_a_gap_are_steps_once_they_are_listed(tmp_path):
    rows = table(a=[1, 6, 2, 3], b=[6, 6, 3, 4], c=[4, 2, 3, 3])
    scale = '[scales.s]\nitems = ["a", "b", "c"]\nanswers = [1, 6, 2, 3, 4]'
    assert column(load(tmp_path, rows, scale), "s")[0] == (1 + 2 + 5) / 3


def test_an_answer_of_ones_own_counts_as_other_and_is_never_published(tmp_path):
    rows = table(share=["Yes"] * 4, heard=["Poster", "Email", "Other: Ann told me", "Poster"])
    entry = f'{CONSENT}[questions.heard]\nanswers = ["Poster", "Email"]\n'
    assert errors(load(tmp_path / "in", rows, entry)).endswith("other = true")
    study = load(tmp_path / "in", rows, f"{entry}other = true")
    assert column(study, "heard") == ["Poster", "Email", "Other", "Poster"]
    assert column(study, "heard_other")[2] == "Other: Ann told me"
    study.export(tmp_path / "out", public=True)
    assert "Ann" not in invented.contents(tmp_path / "out")


@pytest.mark.parametrize("level", ["null", "NA", "None"])
def test_a_declared_answer_is_an_answer(tmp_path, level):
    rows, entry = (
        table(group=[level, "full"] * 2),
        f'[questions.group]\nanswers = ["{level}", "full"]',
    )
    study = load(tmp_path, rows, entry, 'factors = ["group"]')
    assert column(study, "group") == [level, "full"] * 2
    study = load(tmp_path, rows, "", 'factors = ["group"]')
    assert errors(study) or column(study, "group") == [level, "full"] * 2


def test_an_exclusion_tests_the_answer_as_it_was_given(tmp_path):
    rule = '[[exclude]]\nquestion = "age"\nbelow = 18\nreason = "a minor"'
    study = load(
        tmp_path, table(age=[16, 17, 30, 40]), f"[questions.age]\nrange = [18, 99]\n{rule}"
    )
    assert (column(study, "participant"), errors(study)) == (["P3", "P4"], "")


@pytest.mark.parametrize("stated", ["range = [1, 5]", "answers = [1, 2, 3, 4, 5]"])
def test_the_labeled_ends_of_a_scale_are_its_numbers(tmp_path, stated):
    rows = table(a=["Fully - 5", "1 (Very low)", 3, "Not at all\n1"], b=["5 = Very", 2, 4, 3])
    study = load(tmp_path, rows, f'[scales.s]\nitems = ["a", "b"]\nreverse = ["b"]\n{stated}')
    assert column(study, "s") == [3, 2.5, 2.5, 2]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1 200,5", "25\u00a0000", "310,25", "4 100"], [1200.5, 25000, 310.25, 4100]),
        (["4.05E+01", "1e-05", "12", "3"], [40.5, 0.00001, 12, 3]),
        (["05", "12", "7", "30"], [5, 12, 7, 30]),
        (["25.000", "310,25", "1,125", "7"], [25000, 310.25, 1.125, 7]),
        (["25,000", "310.25", "1.125", "7"], [25000, 310.25, 1.125, 7]),
        (["2.125", "15", "5", "7"], [None, 15, 5, 7]),
    ],
)
def test_numbers_as_people_write_them(tmp_path, cells, numbers):
    study = load(tmp_path, table(x=cells), ANY_NUMBER)
    assert column(study, "x") == numbers
    assert ("a fraction or thousands" in errors(study)) == (None in numbers)


def test_two_qualtrics_workbooks_keep_their_questions_apart(tmp_path):
    (tmp_path / "after.xlsx").write_bytes(workbook(from_qualtrics(table(Q2=[1] * 4), ["Fun"])))
    before = workbook(from_qualtrics(table(Q2=[10] * 4), ["Years"]))
    other = '[[surveys]]\nfile = "after.xlsx"\nparticipant = "PID"\n'
    assert load(tmp_path, before, other).participants.after_Q2[0] == "1"
    study = load(tmp_path, before, f"{other}[questions.Q2]\nrange = [0, 99]")
    assert "may be another question" in errors(study)
    entries = "".join(
        f'[questions.{n}]\ncolumn = "{n}"\nrange = [0, 99]\n' for n in ("Years", "Fun")
    )
    study = load(tmp_path, before, other + entries)
    assert study.participants[["Years", "Fun"]].iloc[0].tolist() == [10, 1]


@pytest.mark.parametrize("status", ["Spam", 8])
def test_spam_is_listed_and_not_used(tmp_path, status):
    rows = from_qualtrics(table(Q2=[1, 2, 3, 4]), ["Fun"], ["QID2"])
    rows[3][1] = status
    study = load(tmp_path, rows, "[questions.Q2]\nrange = [1, 5]")
    assert (column(study, "Q2"), "spam" in warnings_of(study)) == ([None, 2, 3, 4], True)


def test_minus_99_is_no_answer_of_any_kind(tmp_path):
    study = load(tmp_path, table(comments=[-99, "Fun", -99, -99]))
    assert column(study, "comments") == [None, "Fun", None, None]


@pytest.mark.parametrize(
    ("added", "abandoned", "finished"),
    [
        (["id", "submitdate"], [1, ""], [2, TIME]),
        (["CASE", "FINISHED", "LASTPAGE"], [1, 0, 2], [2, 1, 3]),
        (["record_id", "form_complete"], [1, 0], [2, 2]),
    ],
    ids=["LimeSurvey", "SoSci", "REDCap"],
)
def test_a_try_that_the_tool_marks_as_unfinished_gives_way(tmp_path, added, abandoned, finished):
    rows = [[*added, "PID", "fun", "trust"], [*abandoned, "P1", 1, 1], [*finished, "P1", 5, 4]]
    study = load(tmp_path, rows, '[questions."fun | trust"]\nrange = [1, 5]')
    assert study.participants[["fun", "trust"]].iloc[0].tolist() == [5, 4]


def test_without_such_a_mark_the_fuller_row_counts(tmp_path):
    rows = [
        ["PID", "fun", "comment"],
        ["P1", 1, ""],
        ["P1", 5, "Good"],
        *table(a=[2] * 4, b="wxyz")[2:],
    ]
    assert column(load(tmp_path, rows, "[questions.fun]\nrange = [1, 5]"), "fun") == [5, 2, 2, 2]


def test_rows_that_answer_different_questions_are_joined(tmp_path):
    write_games(tmp_path, {"P1": [A, "bot-b"]})
    rows = "PID,instance,age,effort,trust\nP1,,20,,\nP1,1,,10,\nP1,2,,90,\nP1,1,,,6\nP1,2,,,2\n"
    study = load(
        tmp_path, rows, 'block = "instance"\n[questions."age | effort | trust"]\nrange = [0, 99]'
    )
    assert study.blocks[["age", "effort", "trust"]].to_numpy().tolist() == [
        [20, 10, 6],
        [20, 90, 2],
    ]
    assert study.problems.empty


def test_headers_that_tools_use_are_questions_in_other_files(tmp_path):
    rows = table(
        IP1=["1", "2", "3", "4"],
        Status=["Student", "Test engineer"] * 2,
        Finished=["Yes", "No"] * 2,
        Location=["Lab", "Home"] * 2,
    )
    study = load(tmp_path, rows)
    assert study.participants.iloc[1, -4:].tolist() == rows[2][1:]
    assert study.problems.empty


def test_a_file_that_is_not_unicode_is_read_in_its_stated_encoding(tmp_path):
    write_games(tmp_path, {"Łukasz": [A], "Ann": [A]})
    content, entry = "PID,x\nAnn,1\nŁukasz,2\n".encode("cp1250"), "[questions.x]\nrange = [1, 5]"
    study = load(tmp_path, content, entry)
    assert "assumed to be Windows-1252" in warnings_of(study)
    assert errors(study).endswith('encoding = "cp1250"')
    study = load(tmp_path, content, f'encoding = "cp1250"\n{entry}')
    assert (column(study, "x"), len(study.problems)) == ([2, 1], 0)


def test_a_stray_byte_in_utf_8_loses_no_response_in_silence(tmp_path):
    write_games(tmp_path, {"Zoë": [A], "Ann": [A]})
    content = "PID,note\nZoë,schön\nAnn,caf".encode() + b"\xe9\n"
    assert errors(load(tmp_path, content)).endswith('encoding = "utf-8"')
    study = load(tmp_path, content, 'encoding = "utf-8"')
    assert (column(study, "note")[0], errors(study)) == ("schön", "")


def test_a_negative_number_is_exported_as_a_number(tmp_path):
    study = load(
        tmp_path / "in", table(x=[-2, -1, 0, 2]), "[questions.x]\nanswers = [-2, -1, 0, 1, 2]"
    )
    study.export(tmp_path / "out", private=True)
    assert "'-" not in invented.contents(tmp_path / "out")
    assert column(ha.load_study(tmp_path / "out"), "x") == ["-2", "-1", "0", "2"]


def test_a_long_question_over_many_lines(tmp_path):
    wording = "Consent form\n\n" + "- I understand; and agree;\n" * 30
    rows = from_qualtrics(table(share=["Yes"] * 4), [wording], ["QID2"])
    assert column(load(tmp_path, rows, CONSENT), "share") == ["Yes"] * 4


def test_a_survey_in_the_zip_that_it_came_in(tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("Survey.csv", as_csv(table(x=[1, 2, 3, 4])))
    assert column(load(tmp_path, packed.getvalue(), ANY_NUMBER, file="s.csv.zip"), "x") == [
        1,
        2,
        3,
        4,
    ]


def test_a_workbook_with_a_formatted_cell_far_away(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(workbook(table(x=[1, 2, 3, 4]))))
    book.active["XFD1048576"].number_format = "0.00"
    book.save(out := io.BytesIO())
    assert column(load(tmp_path, out.getvalue(), ANY_NUMBER, file="s.xlsx"), "x") == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PID,trial_index,trial_type\nP1,0,preload\n", "jsPsych's.*save a row for each person"),
        (b"$FL2@(#) IBM SPSS\0\0", "SPSS file.*save it as .csv"),
    ],
)
def test_another_kind_of_file_says_what_to_save_in_its_place(tmp_path, content, cause):
    with pytest.raises(FileError, match=cause):
        load(tmp_path, content)


def test_no_title_or_separator_in_a_cell_changes_the_table():
    for seed in range(300):
        rng = random.Random(seed)

        def words(rng=rng):
            return "a" + "".join(rng.choices(["x", " y", ",z", "; w", "|v", "\tu"], k=6))

        rows = table(**{f"q{n}{words()}": [words() for _ in PEOPLE] for n in range(seed % 4 + 1)})
        text = as_csv([[words()], *rows], delimiter=rng.choice(",;\t|")).encode()
        for hint in ({"key": "PID"}, {"players": [person.lower() for person in PEOPLE]}):
            sheet = read_sheet("s.csv", text, **hint)
            assert [response.cells for response in sheet.responses] == rows[1:], seed


def test_a_failed_speedrun_is_over_and_scores_nothing(tmp_path):
    game = invented.played()[0][0]
    deck = sorted(game["deck"], key=lambda card: -card["rank"])
    game = game | {"deck": deck, "actions": [{"type": 0, "target": 0}], "score": 0}
    (tmp_path / "1.json").write_text(json.dumps(game | {"options": {"speedrun": True}}))
    ha.load_study(tmp_path / "1.json", strict=True).export(tmp_path / "out", private=True)
    assert ha.load_study(tmp_path / "out").games.strict_score.tolist() == [0]


def test_an_error_is_at_the_questions_line_and_not_the_titles(tmp_path):
    load(tmp_path, table(x=[1] * 4), "[questions.trust]", 'title = "On trust"')
    with pytest.raises(FileError, match="toml:6: No survey has a column for 'trust'"):
        ha.load_study(tmp_path, strict=True)


@pytest.mark.parametrize("name", ["Ann", "ann@example.org"])
def test_a_respondent_without_games_is_counted_once(tmp_path, name):
    (tmp_path / "t.csv").write_text(f"PID,y\n{name.upper()},1\n")
    other = '[[surveys]]\nfile = "t.csv"\nparticipant = "PID"'
    assert len(contents_of(load(tmp_path, [["PID", "x"], [name, 1]], other)).without_games) == 1


def test_a_sheet_that_is_not_read_stops_a_public_export(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(workbook(table(share=["Yes"] * 4))))
    book.create_sheet("Debrief").append(["P2", "No"])
    book.save(out := io.BytesIO())
    study = load(tmp_path / "in", out.getvalue(), CONSENT, file="s.xlsx")
    assert "'Debrief' is not read" in warnings_of(study)
    with pytest.raises(ConsentError, match="Debrief"):
        published(study, tmp_path / "out")


@pytest.mark.parametrize("header", ["share.1", "share2", "Share?"])
def test_a_refusal_under_an_altered_header_counts(tmp_path, header):
    rows = table(share=["Yes"] * 4, shared_goals=[1, 2, 3, 4], **{header: ["Yes", "No", "", ""]})
    study = load(tmp_path / "in", rows, CONSENT)
    assert published(study, tmp_path / "out") == ["P1", "P3", "P4"]


def test_consent_revoked_on_prolific_is_a_refusal(tmp_path):
    rows = table(share=["Yes"] * 4, Age=[20, "DATA_EXPIRED", "CONSENT_REVOKED", 23])
    study = load(tmp_path / "in", rows, f"{CONSENT}[questions.Age]\nrange = [18, 99]")
    assert column(study, "Age") == [20, None, None, 23]
    assert published(study, tmp_path / "out") == ["P1", "P2", "P4"]


def test_the_same_answers_give_the_same_table_from_every_source(tmp_path):
    given = {
        "hours": ["1,5", "-99", "1 200", "4.05E+01"],
        "ease": ["Fully - 5", "05", "lots", "n/a"],
        "trust": ["agree", "Strongly Agree", "NA", "Neutral"],
        "note": ["fine", "-99", "null", "7 of 9"],
    }
    answers = [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]
    entries = (
        "[questions.hours]\nrange = [0, 2000]\n[questions.ease]\nrange = [1, 5]\n"
        'missing = ["lots"]\n'
        '[questions.trust]\nanswers = ["Disagree", "Neutral", "Agree", "Strongly agree"]\n'
    )
    for source in ("logs", "labeled", "authors"):
        (tmp_path / source).mkdir()
        (tmp_path / source / "study.toml").write_text(entries)
    for source in ("logs", "labeled"):
        for n, own in enumerate(answers):
            (tmp_path / source / f"gamep{n}.log").write_text(game_log(n + 1))
            lines = "".join(f"{name} {text}\n" for name, text in own.items())
            (tmp_path / source / f"surveyp{n}.log").write_text(lines)
    (tmp_path / "labeled/study.toml").write_text(f'{entries}label = "Trust"')
    games = [[person, "full", 1, 9] for person in PEOPLE]
    for file, header, cells in (
        ("games.csv", ["time", "first"], [["", "yes"]] * 4),
        ("participants.csv", given, [own.values() for own in answers]),
    ):
        rows = [[*game, *more] for game, more in zip(games, cells, strict=True)]
        (tmp_path / "authors" / file).write_text(
            as_csv([["id", "ai", "deck", "score", *header], *rows])
        )
    expected = load(tmp_path / "sheet", table(**given), entries)
    assert column(expected, "hours") == [1.5, None, 1200, 40.5]
    assert column(expected, "ease") == [5, 5, None, None]
    assert column(expected, "trust") == ["Agree", "Strongly agree", None, "Neutral"]
    assert column(expected, "note") == ["fine", None, None, "7 of 9"]
    for source in ("logs", "labeled", "authors"):
        found = ha.load_study(tmp_path / source).participants
        assert_frame_equal(found[list(given)], expected.participants[list(given)])


@pytest.mark.parametrize("other", ["", "other = true"])
def test_limesurveys_codes_are_read_once_they_are_listed(tmp_path, other):
    rows = table(rely=["AO01", "AO02", "AO02", "AO01"])
    entry = '[questions.rely]\nanswers = ["Never", "Often"]\n'
    study = load(tmp_path, rows, entry + other)
    assert 'codes = ["?1", "?2"' in errors(study)
    study = load(tmp_path, rows, f'{entry}codes = ["AO01", "AO02"]\n{other}')
    assert column(study, "rely") == ["Never", "Often", "Often", "Never"]


def test_other_words_for_every_answer_do_not_all_count_as_other(tmp_path):
    entry = '[questions.gender]\nanswers = ["Woman", "Man"]\nother = true'
    study = load(tmp_path, table(gender=["weiblich", "männlich"] * 2), entry)
    assert column(study, "gender") == [None] * 4
    assert "as this file words them" in errors(study)
