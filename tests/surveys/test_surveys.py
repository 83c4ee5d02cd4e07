"""Survey files, as each tool saves them and as people answer them."""

import re

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.surveys.draft.bookkeeping import bookkeeping
from hanabi_analysis.surveys.sheets import read_sheet
from tests import invented
from tests.invented import (
    AGREE,
    EXPERIENCE,
    TOML,
    WORDING,
    as_csv,
    expected_blocks,
    forms,
    long,
    plain_table,
    qualtrics,
    wide,
    workbook,
    write,
)

quietly = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")
IN_ROWS = TOML.replace('10"]\n', '10"]\nabout = "person"\n')
LONG = IN_ROWS.replace('block = "B{block}_"', 'ai = "Partner"')
FORMS = LONG
for _name, _wording in WORDING.items():
    _header = f"[questions.{_name}]\n"
    FORMS += "" if _header in FORMS else _header
    FORMS = FORMS.replace(_header, f'{_header}column = "{_wording}"\n')
CODED = TOML.replace("[questions.exp]", "[questions.exp]\ncodes = [1, 2, 3]") + "range = [1, 5]"
CODES = {word: code for scale in (AGREE, EXPERIENCE) for code, word in enumerate(scale, 1)}


def cells(table, change):
    return [[change(cell) for cell in row] for row in table]


def legacy():
    names, wording, _, *body = qualtrics(wide())
    rows = [[row[4], *row[:4], *row[5:7], *row[10:]] for row in (wording, *body)]
    rows[0][0], rows[0][5:7] = "ResponseID", ["Name", "EmailAddress"]
    return [[f"V{n}" for n in range(1, 8)] + names[10:], *rows]


def by_ai():
    return [
        {
            re.sub(
                r"^B(\d)_(.*)", lambda m, i=i: f"{m[2]} ({invented.order(i)[int(m[1]) - 1]})", k
            ): v
            for k, v in row.items()
        }
        for i, row in enumerate(wide())
    ]


def commas(cell):
    return str(cell).replace(".", ",") if isinstance(cell, float) else cell


SAVED = {
    "Qualtrics": lambda: (as_csv(qualtrics(wide())), TOML),
    "its codes": lambda: (as_csv(cells(qualtrics(wide()), lambda c: CODES.get(c, c))), CODED),
    "its UTF-16": lambda: (as_csv(qualtrics(wide()), delimiter="\t").encode("utf-16"), TOML),
    "its older form": lambda: (as_csv(legacy()).encode("utf-8-sig"), TOML),
    "less its third row": lambda: (
        as_csv(r for n, r in enumerate(cells(qualtrics(wide()), str)) if n != 2)
        .replace("Realname Town", "")
        .replace("Chrome", ""),
        TOML,
    ),
    "its workbook": lambda: (workbook(qualtrics(wide())), TOML),
    "Google Forms": lambda: (as_csv(forms(long(), invented.google)), FORMS),
    "Microsoft Forms": lambda: (workbook(forms(long(), invented.microsoft)), FORMS),
    "a German spreadsheet": lambda: (
        as_csv([["Umfrage"], [], *cells(plain_table(wide()), commas)], delimiter=";"),
        TOML,
    ),
    "quoted decimal commas": lambda: (as_csv(cells(plain_table(long()), commas)), LONG),
    "shouted": lambda: (
        as_csv(cells(plain_table(long()), lambda c: f" {c} ".upper())),
        LONG,
    ),
    "columns by AI": lambda: (
        pd.DataFrame(by_ai()).to_csv(),
        TOML.replace('block = "B{block}_"', 'ai = "({ai})"'),
    ),
    "rows by block": lambda: (
        as_csv(plain_table([row | {"Partner": 2 - n % 2} for n, row in enumerate(long())])),
        IN_ROWS.replace("B{block}_", "Partner"),
    ),
}


def load(tmp_path, survey=None, toml=TOML, **files):
    return ha.load_study(write(tmp_path / "in", survey, toml, **files), strict=True)


def said(study):
    return "\n".join(f"{row.line}: {row.message}" for row in study.problems.itertuples())


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("how", SAVED)
def test_every_form_gives_the_same_blocks_and_publishes_nothing_that_the_tool_added(tmp_path, how):
    study = load(tmp_path, *SAVED[how]())
    expected = expected_blocks()
    assert study.blocks[list(expected[0])].to_dict("records") == expected
    assert list(study.participants.exp.cat.categories) == EXPERIENCE
    about = study.codebook.groupby("question").about.first()
    assert about[["trust", "effort", "exp", "share"]].tolist() == [
        "block",
        "block",
        "person",
        "consent",
    ]
    assert study.answers.answer.str.contains("note of 2", case=False).any()
    study.export(tmp_path / "out", public=True)
    text = invented.contents(tmp_path / "out")
    assert not [secret for secret in invented.SECRETS if secret in text]


@pytest.mark.parametrize("name", ["sample.csv", "sample_legacy.csv"])
def test_real_qualtrics_exports_have_two_questions(samples, name):
    sheet = read_sheet(name, (samples / "qualtrics" / name).read_bytes())
    added = bookkeeping(sheet)
    asked = {c.name: sheet.values(at) for at, c in enumerate(sheet.columns) if at not in added}
    assert {name: found for name, found in asked.items() if found} == {
        "Q1": ["2"],
        "Q2": ["Hello World!"],
    }


@pytest.mark.parametrize("status", ["Survey Preview", "Umfragevorschau", 1, 2])
def test_the_first_finished_response_counts_and_the_others_are_listed(tmp_path, status):
    first, second, *rest = wide()
    rows = [
        first | {"Status": status, "B1_effort": 91},
        first | {"Finished": "False", "B1_effort": 92},
        first | {"StartDate": "2026-12-01 00:00:00", "B1_effort": 93},
        first,
        second | {"Finished": 0, "B1_effort": 94, "B2_effort": "", "B2_trust_1": ""},
        second | {"Finished": 0, "B2_effort": ""},
        *rest,
    ]
    study = load(tmp_path, rows)
    assert study.blocks.effort[:4].tolist() == [1.5, 2.5, 11.5, pd.NA]
    assert said(study).split("\n") == [
        "4: is a preview, a test or spam",
        "6: Pat01 has another response, on line 10; that one is used",
        "8: Pat01 has another response, on line 10; that one is used",
        "12: Pat02 has another response, on line 14; that one is used",
        "14: Pat02 did not finish; the answers given are used",
    ]


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("B1_trust_1", "Agre", "not among its answers; did you mean 'Agree'?"),
        ("B1_trust_1", "4", "not among its answers"),
        ("B1_effort", "a lot", "no number from 0 to 100"),
        ("B1_effort", "101", "no number from 0 to 100"),
        ("exp", "10-Jan", "not among its answers"),
    ],
)
@quietly
def test_an_answer_outside_its_scale_is_an_error_and_not_guessed(tmp_path, column, cell, cause):
    first, *rest = wide()
    study = ha.load_study(write(tmp_path, [first | {column: cell}, *rest]))
    name = column.removeprefix("B1_")
    assert study.problems.severity.tolist() == ["error"]
    assert f"4: {name!r} was answered with {cell!r}, which is {cause}" in said(study)
    assert pd.isna(study.blocks[name][0])
    assert study.blocks[name][2:].notna().all()
    assert pd.isna(study.blocks.trust[0]) == (name == "trust_1")


def test_codes_from_zero_need_their_list(tmp_path):
    rows = [row | {"exp": EXPERIENCE.index(row["exp"])} for row in wide()]
    with pytest.raises(ha.HanabiAnalysisError, match=r"(?s)survey.csv:4: 'exp'.*codes = "):
        load(tmp_path, rows)
    study = load(
        tmp_path, rows, TOML.replace("[questions.exp]", "[questions.exp]\ncodes = [0, 1, 2]")
    )
    assert study.participants.exp.tolist() == EXPERIENCE * 2


def test_sliders_are_reversed_within_their_range(tmp_path):
    rows = [row | {f"B{b}_trust_{n}": 10 * n + b for b in (1, 2) for n in (1, 2)} for row in wide()]
    with pytest.raises(ha.HanabiAnalysisError, match=r"study.toml:20: No answers or range"):
        load(tmp_path, rows)
    assert load(tmp_path, rows, TOML + "range = [0, 100]").blocks.trust[0] == (11 + 100 - 21) / 2


def test_ticked_boxes_and_postcodes_are_not_numbers(tmp_path):
    extra = [
        {"ticked": t, "postcode": p}
        for t, p in zip(["1,3", "2", "1,2,4"] * 2, ["01067", "10115"] * 3, strict=True)
    ]
    people = load(
        tmp_path, [row | more for row, more in zip(wide(), extra, strict=True)]
    ).participants
    assert people[["ticked", "postcode"]].iloc[0].tolist() == ["1,3", "01067"]


def test_a_question_cannot_hide_a_column(tmp_path):
    rows = [row | {"B1_score": 99, "B2_score": 98, "size": 3} for row in wide()]
    study = load(tmp_path, rows, TOML + '[questions."score | size"]\nrange = [0, 99]')
    assert study.blocks.score.max() <= 25
    assert study.blocks[["survey_score", "survey_size"]].iloc[1].tolist() == [98, 3]


@quietly
@pytest.mark.parametrize(("name", "severity"), [("Pat6", "error"), ("Zed", "warning")])
def test_a_respondent_without_games_is_an_error_if_they_may_be_a_player(tmp_path, name, severity):
    study = ha.load_study(write(tmp_path, [*wide()[:5], wide()[5] | {"PID": name}]))
    assert study.blocks.query("participant == 'Pat06'").trust.isna().all()
    assert study.problems.severity.tolist() == [severity]
    assert f"{name!r} has no games" in said(study)


@quietly
def test_answers_are_not_given_to_the_wrong_ai_where_a_block_was_lost(tmp_path):
    write(tmp_path, **{"games/8.json": "{", "games/9.json": "{"})
    first = ha.load_study(tmp_path).blocks.iloc[0]
    assert (first.ai, first.exp) == ("bot-a", "None")
    assert pd.isna(first.trust)


def test_two_qualtrics_surveys_keep_their_first_questions_apart(tmp_path):
    def survey(wording, answer):
        table = qualtrics([{"PID": person, "Q1": answer} for person in invented.PEOPLE])
        table[1][-1] = wording
        return as_csv(table)

    toml = TOML + "".join(
        f'[[surveys]]\nfile = "{n}.csv"\nparticipant = "pid"\n' for n in ("pre", "post")
    )
    study = load(
        tmp_path, toml=toml, **{"pre.csv": survey("Age", 30), "post.csv": survey("Fun", 2)}
    )
    assert study.participants[["Q1", "post_Q1"]].iloc[0].tolist() == ["30", "2"]


def test_a_form_that_repeats_a_section(tmp_path):
    rows = [["PID", "Effort?", "Effort?"], *([person, 1, 2] for person in invented.PEOPLE)]
    toml = TOML.partition("block =")[0]
    toml += '[questions.effort]\nrange = [1, 5]\ncolumn = ["Effort?", "Effort? (2)"]'
    assert load(tmp_path, as_csv(rows), toml).blocks.effort.tolist() == [1, 2] * 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "survey.csv: is empty"),
        ("PID,B1_x\n", "survey.csv:1: has no responses"),
        ("PID,B1_x,B01_x\nPat01,1,2\n", "'B1_x' and 'B01_x' both answer 'x'"),
        ('PID,B1_x\nPat01,"open\nPat02,2\n', "survey.csv:2: is not CSV"),
        (b"PK\x03\x04 cut", "survey.csv: is not an .xlsx workbook"),
        (b"\xd0\xcf\x11\xe0", "survey.csv: is an old or locked workbook"),
        ("PID,B1_x\nPat01,1,2\nPat02,2\n", "survey.csv:2: This row has 3 cells, and the header 2"),
    ],
)
def test_a_damaged_survey_is_named(tmp_path, content, cause):
    with pytest.raises(ha.HanabiAnalysisError, match=cause):
        load(tmp_path, content)
