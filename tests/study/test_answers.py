"""Answers are read as their writers meant them, or else named; ordinary files are not refused."""

import io
import json
import random
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.cli import main
from hanabi_analysis.errors import ConsentError, FileError
from hanabi_analysis.formats import survey_sheet
from tests import invented
from tests.invented import AGREE, as_csv, workbook
from tests.logs import game_log
from tests.study.random_studies import write_games

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")

PEOPLE = ["P1", "P2", "P3", "P4"]
CONSENT = '[consent]\nquestion = "share"\nyes = "Yes"\n'
TIME = datetime(2026, 3, 2, 10)


def table(**columns):
    return [["PID", *columns], *map(list, zip(PEOPLE, *columns.values(), strict=True))]


def save(folder, content, file="s.csv"):
    write_games(folder, {person: ["bot-a"] for person in PEOPLE})
    content = content if isinstance(content, bytes) else as_csv(content).encode()
    (folder / file).write_bytes(content)


def load(folder, content, rest="", top="", file="s.csv"):
    save(folder, content, file)
    (folder / "study.toml").write_text(
        f'{top}\nais = ["bot-*"]\n[[surveys]]\nfile = "{file}"\nparticipant = "PID"\n{rest}'
    )
    return ha.load_study(folder)


def drafted(folder, content):
    save(folder, content)
    assert main(["init", str(folder)]) == 0
    return (folder / "study.toml").read_text(), ha.load_study(folder)


def said(study):
    return "\n".join(study.problems.message)


def column(study, name):
    return [None if pd.isna(value) else value for value in study.participants[name]]


def questions(study):
    return set(study.codebook.question)


def from_qualtrics(rows, wording, ids=None):
    """The rows below Qualtrics's headers. Its workbooks lack the row of ``ids``."""
    head = [["StartDate", "Status", *rows[0]], ["Start Date", "Response Type", "Code", *wording]]
    if ids:
        head += [[json.dumps({"ImportId": i}) for i in ("startDate", "status", "QID1", *ids)]]
    return head + [[TIME, "IP Address", *row] for row in rows[1:]]


def published(study, folder):
    study.export(folder, public=True)
    return ha.load_study(folder).participants.participant.tolist()


@pytest.mark.parametrize("code", [-1, -9, 999])
@pytest.mark.parametrize("where", ["top", "question", "scale"])
def test_a_code_for_no_answer_is_named_until_it_is_stated(tmp_path, code, where):
    rows, scale = table(a=[6, code, 0, 4], b=[7, 5, 1, 4]), '[scales.s]\nitems = ["a", "b"]\n'
    assert f"state missing = [{code}]" in said(load(tmp_path, rows, scale))
    line = f"missing = [{code}]\n"
    rest = {"top": scale, "question": f"{scale}[questions.a]\n{line}", "scale": scale + line}
    study = load(tmp_path, rows, rest[where], line * (where == "top"))
    assert (column(study, "s"), said(study)) == ([6.5, None, 0.5, 4], "")


def test_a_scale_around_zero_has_no_code_for_no_answer(tmp_path):
    assert not said(load(tmp_path, table(a=[-2, -1, 0, 2])))


def test_a_gap_in_the_codes_is_named_until_the_answers_are_stated(tmp_path):
    rows = table(a=[1, 6, 2, 3], b=[6, 6, 3, 4], c=[4, 2, 3, 3])
    scale = '[scales.s]\nitems = ["a", "b", "c"]\n'
    assert "1, 2, 3, 4, 6 have a gap" in said(load(tmp_path, rows, scale))
    study = load(tmp_path, rows, scale + "answers = [1, 6, 2, 3, 4]")
    assert (column(study, "s")[0], said(study)) == ((1 + 2 + 5) / 3, "")


@pytest.mark.parametrize("stated", ["", "range = [1, 5]", "answers = [1, 2, 3, 4, 5]"])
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
    ],
)
def test_numbers_as_people_write_them(tmp_path, cells, numbers):
    assert column(load(tmp_path, table(x=cells)), "x") == numbers


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["25.000", "310,25", "1,125", "7"], [None, 310.25, 1.125, 7]),
        (["25.000", "1.200,5", "3", "7"], [None, None, 3, 7]),
        (["25,000", "310.25", "1.125", "7"], [None, 310.25, 1.125, 7]),
        (["2.125", "1,5", "0.5", "7"], [2.125, 1.5, 0.5, 7]),
    ],
)
def test_a_mark_that_may_be_for_thousands_is_named(tmp_path, cells, numbers):
    study = load(tmp_path, table(x=cells))
    assert column(study, "x") == numbers
    assert ("thousands separator" in said(study)) == (None in numbers)


def test_a_header_with_gaps_is_the_header(tmp_path):
    rows = [["pid", "easy", "", "clumsy", "", "quick", ""]]
    draft, study = drafted(tmp_path, rows + [[p, n, 1, 2, 3, 4, 5] for n, p in enumerate(PEOPLE)])
    assert column(study, "easy") == [0, 1, 2, 3]
    assert "# Not read (has no header)" in draft


def test_surveymonkeys_matrix_has_its_items(tmp_path):
    rows = [
        ["Respondent ID", "Collector ID", "Code", "Rate the bot", "", ""],
        ["", "", "Open-Ended Response", "Reliable", "Predictable", "Friendly"],
        *([9000 + n, 77, person, *AGREE[n % 3 : n % 3 + 3]] for n, person in enumerate(PEOPLE)),
    ]
    _, study = drafted(tmp_path, rows)
    assert study.participants.iloc[0, -3:].tolist() == AGREE[:3]
    assert not contents_of(study).without_games


def test_item_numbers_are_not_blocks(tmp_path):
    _, study = drafted(tmp_path, table(**{f"GS[GS0{n}]": [n] * 4 for n in range(1, 6)}))
    assert study.codebook.about.tolist() == ["person"] * 5


def test_a_doubtful_pattern_of_blocks_is_drafted_as_a_comment(tmp_path):
    write_games(tmp_path, {person: ["bot-a", "bot-b"] for person in PEOPLE})
    (tmp_path / "s.csv").write_text(as_csv(table(Q1_fun=[1] * 4, Q2_fun=[2] * 4)))
    assert main(["init", str(tmp_path)]) == 0
    assert '\n# block = "Q{block}_"' in (tmp_path / "study.toml").read_text()
    assert questions(ha.load_study(tmp_path)) == {"Q1_fun", "Q2_fun"}


def test_the_draft_shows_what_it_saw_and_copies_nobodys_words(tmp_path):
    rows = table(
        fun=[1, -9, 4, 5],
        device=["Phone", "Laptop"] * 2,
        note=["Ann was here", "x", "y", "z"],
        mobil=[79123456, 79123457, 79123458, 79123459],
        post=[f"{person}@example.org" for person in PEOPLE],
    )
    draft, study = drafted(tmp_path, rows)
    assert "\n[questions.fun]\n# 4 answers: numbers, from -9 to 5.\n# CHECK: -9 " in draft
    assert '# answers = ["Laptop", "Phone"]' in draft
    assert '# Not read (identifies people): "post"' in draft
    assert not [secret for secret in ("Ann", "7912", "example.org") if secret in draft]
    asked = contents_of(study).codebook.questions
    assert {name: question.named for name, question in asked.items()} == {
        name: name == "fun" for name in ("fun", "device", "note", "mobil")
    }


def test_a_draft_loads_where_qualtrics_has_a_tag_twice(tmp_path):
    rows = from_qualtrics(table(a=[1, 2, 3, 4], b=[4, 3, 2, 1]), ["Fun", "Ease"], ["QID2", "QID3"])
    rows[0][2:] = "Q1", "Q1_1", "Q1"
    draft, study = drafted(tmp_path, rows)
    assert '[questions.Q1_1]\n# Asks: "Fun"' in draft
    assert (column(study, "Q1_1"), column(study, "Q1")) == ([1, 2, 3, 4], [4, 3, 2, 1])


def test_qualtrics_workbooks_give_what_its_text_gives(tmp_path):
    added = {"Q3_Browser": "Firefox", "Q4_Page Submit": 1.5, "Q2_DO": "2|1", "student": "s9"}
    rows = table(Q2=[1, 2, 3, 4], **{name: [cell] * 4 for name, cell in added.items()})
    wording = ["Fun", "Meta - Browser", "Timing", "Fun - Display Order", "student"]
    ids = ["QID2", "QID3_BROWSER", "QID4_PAGE_SUBMIT", "QID2_DO", "student"]
    for content in (from_qualtrics(rows, wording, ids), workbook(from_qualtrics(rows, wording))):
        assert questions(load(tmp_path, content)) == {"Q2"}
    assert column(load(tmp_path, content, "[questions.student]"), "student") == ["s9"] * 4


def test_two_qualtrics_workbooks_keep_their_questions_apart(tmp_path):
    (tmp_path / "after.xlsx").write_bytes(workbook(from_qualtrics(table(Q2=[1] * 4), ["Fun"])))
    before = workbook(from_qualtrics(table(Q2=[10] * 4), ["Years"]))
    study = load(tmp_path, before, '[[surveys]]\nfile = "after.xlsx"\nparticipant = "PID"')
    assert study.participants[["Q2", "after_Q2"]].iloc[0].tolist() == [10, 1]


@pytest.mark.parametrize("status", ["Spam", 8])
def test_spam_is_listed_and_not_used(tmp_path, status):
    rows = from_qualtrics(table(Q2=[1, 2, 3, 4]), ["Fun"], ["QID2"])
    rows[3][1] = status
    study = load(tmp_path, rows)
    assert (column(study, "Q2"), "spam" in said(study)) == ([None, 2, 3, 4], True)


def test_minus_99_is_no_answer_of_any_kind(tmp_path):
    rows = table(Q6=["ann@example.org", -99, -99, -99], comments=[-99, "Fun", -99, -99])
    study = load(tmp_path, rows)
    assert column(study, "comments") == [None, "Fun", None, None]
    assert questions(study) == {"comments"}


def test_limesurveys_abandoned_try_gives_way(tmp_path):
    rows = [
        ["id", "submitdate", "PID", "fun", "trust"],
        [1, "", "P1", 1, ""],
        [2, TIME, "P1", 5, 4],
    ]
    assert load(tmp_path, rows).participants[["fun", "trust"]].iloc[0].tolist() == [5, 4]


@pytest.mark.parametrize(
    "added",
    [
        {},
        {"Email": "anonymous", "Name": "", "Total points": 1, "Points - like": 1},
    ],
)
def test_microsoft_forms_gives_its_questions_and_no_more(tmp_path, added):
    start = {"ID": 1, "Start time": TIME, "Completion time": TIME} | added
    rows = [start | {"like": AGREE[n], "why": "so", "PID": p} for n, p in enumerate(PEOPLE)]
    assert questions(load(tmp_path, workbook(invented.plain_table(rows)))) == {"like", "why"}


def test_headers_that_tools_use_are_questions_in_other_files(tmp_path):
    rows = table(
        IP1=[1, 2, 3, 4],
        Status=["Student", "Test engineer"] * 2,
        Finished=["Yes", "No"] * 2,
        Duration=[0, 1, 2, 3],
        Location=["Lab", "Home"] * 2,
    )
    study = load(tmp_path, rows, "[questions.Location]")
    assert study.participants.iloc[1, -5:].tolist() == rows[2][1:]
    assert not said(study)


@pytest.mark.parametrize("content", ["é".encode() + b"\xe9", "Привет".encode("cp1251")])
def test_a_file_that_is_not_unicode_is_named(tmp_path, content):
    problems = load(tmp_path, b"PID,note\nP1,a\nP2," + content).problems
    assert problems[["file", "line"]].to_numpy().tolist() == [["s.csv", 3]]
    assert "is not Unicode" in problems.message[0]


def test_a_long_question_over_many_lines(tmp_path):
    wording = "Consent form\n\n" + "- I understand; and agree;\n" * 30
    rows = from_qualtrics(table(share=["Yes"] * 4), [wording], ["QID2"])
    assert column(load(tmp_path, rows, CONSENT), "share") == ["Yes"] * 4


def test_a_survey_in_the_zip_that_it_came_in(tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("Survey.csv", as_csv(table(x=[1, 2, 3, 4])))
    assert column(load(tmp_path, packed.getvalue(), file="s.csv.zip"), "x") == [1, 2, 3, 4]


def test_a_workbook_with_a_formatted_cell_far_away(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(workbook(table(x=[1, 2, 3, 4]))))
    book.active["XFD1048576"].number_format = "0.00"
    book.save(out := io.BytesIO())
    assert column(load(tmp_path, out.getvalue(), file="s.xlsx"), "x") == [1, 2, 3, 4]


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
        for hint in ({"key": "PID"}, {"players": PEOPLE}):
            sheet = survey_sheet.read("s.csv", text, **hint)
            assert [response.cells for response in sheet.responses] == rows[1:], seed


def test_a_failed_speedrun_is_over_and_scores_nothing(tmp_path):
    game = invented.played()[0][0]
    deck = sorted(game["deck"], key=lambda card: -card["rank"])
    game = game | {"deck": deck, "actions": [{"type": 0, "target": 0}], "score": 0}
    (tmp_path / "1.json").write_text(json.dumps(game | {"options": {"speedrun": True}}))
    ha.load_study(tmp_path / "1.json", strict=True).export(tmp_path / "out", private=True)
    assert ha.load_study(tmp_path / "out").games.strict_score.tolist() == [0]


def test_an_error_is_at_the_questions_line_and_not_the_titles(tmp_path):
    with pytest.raises(FileError, match="toml:6: no survey has the question 'trust'"):
        load(tmp_path, table(x=[1] * 4), "[questions.trust]", 'title = "On trust"')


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
    assert "'Debrief' is not read" in said(study)
    with pytest.raises(ConsentError, match="Debrief"):
        published(study, tmp_path / "out")


@pytest.mark.parametrize("header", ["share.1", "share2", "Share?"])
def test_a_refusal_under_an_altered_header_counts(tmp_path, header):
    rows = table(share=["Yes"] * 4, shared_goals=[1, 2, 3, 4], **{header: ["Yes", "No", "", ""]})
    study = load(tmp_path / "in", rows, CONSENT)
    assert published(study, tmp_path / "out") == ["P1", "P3", "P4"]
    assert questions(study) == {"share", "shared_goals"}  # so no export offers to publish it


def test_consent_revoked_on_prolific_is_a_refusal(tmp_path):
    rows = table(share=["Yes"] * 4, Age=[20, "DATA_EXPIRED", "CONSENT_REVOKED", 23])
    study = load(tmp_path / "in", rows, CONSENT)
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
    for source in ("logs", "labeled", "authors"):
        (tmp_path / source).mkdir()
    for source in ("logs", "labeled"):
        for n, own in enumerate(answers):
            (tmp_path / source / f"gamep{n}.log").write_text(game_log(n + 1))
            lines = "".join(f"{name} {text}\n" for name, text in own.items())
            (tmp_path / source / f"surveyp{n}.log").write_text(lines)
    (tmp_path / "labeled/study.toml").write_text('[questions.hours]\nlabel = "Hours"')
    games = [[person, "full", 1, 9] for person in PEOPLE]
    for file, header, cells in (
        ("games.csv", ["time", "first"], [["", "yes"]] * 4),
        ("participants.csv", given, [own.values() for own in answers]),
    ):
        rows = [[*game, *more] for game, more in zip(games, cells, strict=True)]
        (tmp_path / "authors" / file).write_text(
            as_csv([["id", "ai", "deck", "score", *header], *rows])
        )
    expected = load(tmp_path / "sheet", table(**given))
    assert column(expected, "hours") == [1.5, None, 1200, 40.5]
    assert column(expected, "ease") == [5, 5, None, None]
    assert column(expected, "trust") == ["Agree", "Strongly agree", None, "Neutral"]
    assert column(expected, "note") == ["fine", None, None, "7 of 9"]
    for source in ("logs", "labeled", "authors"):
        found = ha.load_study(tmp_path / source).participants
        assert_frame_equal(found[list(given)], expected.participants[list(given)])
