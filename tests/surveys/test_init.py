"""``init`` drafts a study.toml or completes one, and ``check`` says what is left."""

import re
import shutil
from datetime import datetime

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.cli import main
from tests import invented
from tests.invented import AGREE, as_csv, workbook, write_games
from tests.surveys.small import (
    PEOPLE,
    A,
    B,
    analysed,
    by_ai,
    column,
    errors,
    from_qualtrics,
    save,
    table,
)

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")


def drafted(folder, content, file="s.csv"):
    save(folder, content, file)
    assert main(["init", str(folder)]) == 0
    return (folder / "study.toml").read_text()


def accept(folder, *starts):
    """Take the # from the guesses that start so, or from all that have no ? to fill in."""
    path, kept = folder / "study.toml", []
    for paragraph in path.read_text().split("\n\n"):
        is_whole = '"?"' not in paragraph
        pattern = "|".join(map(re.escape, starts)) if starts else ""
        kept.append(re.sub(f"(?m)^# (?={pattern})", "", paragraph) if is_whole else paragraph)
    path.write_text("\n\n".join(kept))
    return ha.load_study(folder)


def decisions(draft):
    return len(re.findall(r"(?m)^## .*\n# ", draft))


def test_what_the_files_do_not_show_is_a_comment(tmp_path):
    write_games(tmp_path, {person: [A, B] for person in PEOPLE})
    rows = table(B1_fun=[1, -9, 4, 5], B2_fun=[2] * 4, share=["Yes", "No"] * 2)
    draft = drafted(tmp_path, rows)
    live = [line for line in draft.splitlines() if line and not line.startswith("#")]
    assert live[1:] == ["[[surveys]]", 'file = "s.csv"', 'participant = "PID"']
    assert "who is an AI" in errors(ha.load_study(tmp_path))
    study = accept(tmp_path)
    assert study.blocks.fun.tolist() == [1, 2, pd.NA, 2, 4, 2, 5, 2]
    assert study.problems.empty


def test_the_draft_copies_nobodys_words(tmp_path):
    rows = table(
        device=["Phone", "Laptop"] * 2,
        note=["Ann was here", "x", "y", "z"],
        verdict=["Bob said it was fun.", "It was dull."] * 2,
        mobil=[79123456, 79123457, 79123458, 79123459],
        post=[f"{person}@example.org" for person in PEOPLE],
    )
    draft = drafted(tmp_path, rows)
    assert '# answers = ["Laptop", "Phone"]' in draft
    assert not [secret for secret in ("Ann", "Bob", "7912", "example.org") if secret in draft]
    assert analysed(accept(tmp_path)) == {"device"}


@pytest.mark.parametrize("blanks", [["pid", "easy", "", "clumsy", ""], ["pid", "easy", "", "", ""]])
def test_a_header_with_gaps_is_the_header(tmp_path, blanks):
    drafted(tmp_path, [blanks] + [[p, n + 1, 1, 2, 3] for n, p in enumerate(PEOPLE)])
    assert column(accept(tmp_path), "easy") == [1, 2, 3, 4]


def test_a_participant_column_that_comes_twice(tmp_path):
    drafted(tmp_path, [["Code", "Fun", "Code"], *([p, n + 1, p] for n, p in enumerate(PEOPLE))])
    assert column(accept(tmp_path), "Fun") == [1, 2, 3, 4]


def test_surveymonkeys_matrix_has_its_items(tmp_path):
    rows = [
        ["Respondent ID", "Collector ID", "Code", "Rate the bot", "", ""],
        ["", "", "Open-Ended Response", "Reliable", "Predictable", "Friendly"],
        *([9000 + n, 77, person, *AGREE[n % 3 : n % 3 + 3]] for n, person in enumerate(PEOPLE)),
    ]
    drafted(tmp_path, rows)
    study = accept(tmp_path)
    assert study.participants.filter(like="rate_bot_").iloc[0].tolist() == AGREE[:3]
    assert not contents_of(study).without_games


def test_item_numbers_are_not_blocks(tmp_path):
    drafted(tmp_path, table(**{f"GS[GS0{n}]": [n] * 4 for n in range(1, 6)}))
    assert accept(tmp_path, "ais").codebook.about.tolist() == ["person"] * 5


def test_a_draft_loads_where_qualtrics_has_a_tag_twice(tmp_path):
    rows = from_qualtrics(table(a=[1, 2, 3, 4], b=[4, 3, 2, 1]), ["Fun", "Ease"], ["QID2", "QID3"])
    rows[0][2:] = "Q1", "Q1_1", "Q1"
    drafted(tmp_path, rows)
    study = accept(tmp_path)
    assert column(study, "Q1_1") == [1, 2, 3, 4]
    assert set(study.codebook.asks) >= {"Fun", "Ease"}


_TIME = datetime(2026, 3, 2, 10)
_ADDED = {
    "Qualtrics": {"Finished": 1, "Q3_Browser": "Firefox", "Q4_Page Submit": 1.5, "Q2_DO": "2|1"},
    "Microsoft Forms": {"ID": 1, "Start time": _TIME, "Total points": 1, "Points - fun": 1},
    "SoSci": {"CASE": 7, "TIME001": 20, "FINISHED": 1, "LASTPAGE": 3, "MISSING": 0},
}


@pytest.mark.parametrize("tool", _ADDED)
def test_nothing_is_drafted_for_what_a_tool_adds(tmp_path, tool):
    rows = table(fun=[1, 2, 3, 4], **{name: [cell] * 4 for name, cell in _ADDED[tool].items()})
    if tool == "Qualtrics":
        rows = from_qualtrics(rows, rows[0][1:])
    drafted(tmp_path, workbook(rows), "s.xlsx")
    assert analysed(accept(tmp_path)) == {"fun"}


def test_a_file_for_each_ai_is_an_error_until_its_guess_is_accepted(tmp_path):
    write_games(tmp_path, {person: [A, B] for person in PEOPLE})
    save(tmp_path, table(effort=[10] * 4), "after-bot-a.csv")
    drafted(tmp_path, table(effort=[90] * 4), "after-bot-b.csv")
    study = accept(tmp_path, "ais", "[questions", "about", "range")
    assert not by_ai(study)
    assert errors(study)
    assert set(by_ai(accept(tmp_path)).items()) == {
        ((person, ai), effort) for person in PEOPLE for ai, effort in ((A, 10), (B, 90))
    }


def test_a_plan_from_assign_goes_through_init_beside_a_survey(tmp_path):
    plan = ha.assign(40, [A, B], {"condition": ["hidden", "shown"]}, games=2)
    plan.to_csv(tmp_path / "plan.csv", index=False)
    plan = plan[:16]  # only the first four have played
    played = plan.groupby("participant", observed=True).ai.apply(list).to_dict()
    write_games(tmp_path, played)
    rows = [f"{p},{'10,90' if ais[0] == A else '90,10'}\n" for p, ais in played.items()]
    drafted(tmp_path, "PID,B1_effort,B2_effort\n" + "".join(rows))
    study = accept(tmp_path)
    assert by_ai(study) == {(p, ai): 10 if ai == A else 90 for p in played for ai in (A, B)}
    planned = {(row.participant, row.ai): row.condition for row in plan.itertuples()}
    assert by_ai(study, "condition") == planned
    assert study.problems.empty


@pytest.mark.parametrize("tool", ["Qualtrics", "Google Forms", "Microsoft Forms"])
def test_a_tidy_study_of_forty_questions_takes_a_handful_of_decisions(tmp_path, capsys, tool):
    people = {f"P{n:02}": invented.order(n) for n in range(12)}
    write_games(tmp_path, people)

    def ratings(n, block):
        words = {f"trust_{k}": AGREE[(n + k + block) % 5] for k in range(1, 20)}
        return words | {f"load_{k}": (7 * n + 11 * k + block) % 101 for k in range(1, 21)}

    if tool == "Qualtrics":
        rows = [
            {"PID": person, "share": "Yes"}
            | {f"B{b}_{name}": cell for b in (1, 2) for name, cell in ratings(n, b).items()}
            for n, person in enumerate(people)
        ]
        draft = drafted(tmp_path, invented.qualtrics(rows))
    else:
        rows = [
            {"PID": person, "Partner": ai, "share": "Yes"} | ratings(n, block)
            for n, (person, ais) in enumerate(people.items())
            for block, ai in enumerate(ais, 1)
        ]
        added = invented.google if tool == "Google Forms" else invented.microsoft
        draft = drafted(tmp_path, workbook(invented.forms(rows, added)), "s.xlsx")
    assert decisions(draft) <= 5  # the AIs, the blocks, consent, a range and the scales
    assert main(["check", str(tmp_path)]) == 1
    assert 'ais = ["bot-a", "bot-b"]' in capsys.readouterr().out

    study = accept(tmp_path)
    assert study.blocks.load_3.tolist() == [
        ratings(n, b)["load_3"] for n in range(12) for b in (1, 2)
    ]
    assert study.blocks[["trust", "load"]].notna().all(axis=None)
    assert main(["check", str(tmp_path)]) == 0
    assert "Decisions that are left" not in capsys.readouterr().out


OF_RELEASE_3 = """# Our pilot
ais = ["bot-*"]

[[surveys]]
file = "s.csv"  # from March
participant = "PID"
block = "B{block}_"

[questions.prefer]
answers = ["The first", "The second"]
chooses = "block"  # asked last
"""


def test_an_update_keeps_the_users_lines_and_adds_what_is_needed(tmp_path):
    write_games(tmp_path, {person: [A, B] for person in PEOPLE})
    rows = table(B1_effort=[10] * 4, B2_effort=[90] * 4, prefer=["The second"] * 4)
    save(tmp_path, rows)
    (toml := tmp_path / "study.toml").write_text(OF_RELEASE_3)
    assert ha.load_study(tmp_path).blocks.effort.tolist() == ["10", "90"] * 4

    assert main(["init", str(tmp_path)]) == 1
    assert main(["init", "--update", str(tmp_path)]) == 0
    updated = toml.read_text()
    table_line = 'chooses = { "The first" = 1, "The second" = 2 }'
    assert updated.startswith(OF_RELEASE_3.replace('chooses = "block"', table_line))
    assert (tmp_path / ".study.toml.1").read_text() == OF_RELEASE_3
    assert main(["init", "--update", str(tmp_path)]) == 0
    assert toml.read_text() == updated

    study = accept(tmp_path, "[questions", "range")
    assert study.blocks.effort.tolist() == [10, 90] * 4
    assert column(study, "prefer") == [B] * 4


def test_an_update_asks_whether_an_answer_that_every_row_repeats_is_about_the_person(tmp_path):
    toml = invented.TOML.replace('block = "B{block}_"', 'ai = "Partner"')
    invented.write(tmp_path, as_csv(invented.plain_table(invented.long())), toml)
    assert main(["init", "--update", str(tmp_path)]) == 0
    about = accept(tmp_path, "about").codebook.groupby("question").about.first()
    assert about[["exp", "effort"]].tolist() == ["person", "block"]


def test_an_update_adds_a_survey_that_came_later(tmp_path):
    drafted(tmp_path, table(fun=[1, 2, 3, 4]))
    accept(tmp_path)
    (tmp_path / "later.csv").write_text(as_csv(table(years=[10, 20, 30, 40])))
    assert main(["init", "--update", str(tmp_path)]) == 0
    assert column(accept(tmp_path), "years") == [10, 20, 30, 40]


@pytest.mark.parametrize("name", ["modern-study", "factorial-study"])
def test_the_samples_of_release_3_give_their_blocks_after_an_update(samples, tmp_path, name):
    folder = shutil.copytree(samples / name, tmp_path / name)
    before = (folder / "study.toml").read_text().splitlines()
    assert main(["init", "--update", str(folder)]) == 0
    after = (folder / "study.toml").read_text().splitlines()
    assert {line for line in before if not line.startswith("chooses")} <= set(after)
    right = pd.read_csv(samples / f"{name}-blocks.csv", keep_default_na=False, na_values=[""])
    study = accept(folder)
    assert not errors(study)
    found = right[["participant", "block"]].merge(study.blocks)
    for each in right.columns:
        given = found[each].astype(right[each].dtype)
        pd.testing.assert_series_equal(given, right[each], atol=1e-3)


def test_the_tools_count_of_rows_is_not_taken_for_the_players_numbers(tmp_path):
    write_games(tmp_path, {f"00{n}": [A] for n in range(1, 5)})
    rows = [["ID", "Code", "fun"], [1, 3, 30], [2, 1, 10], [3, 4, 40], [4, 2, 20]]
    draft = drafted(tmp_path, workbook(rows), "s.xlsx")
    assert "'ID' and 'Code' could each hold" in draft
    assert main(["check", str(tmp_path)]) == 1
    draft = draft.replace('participant = "?"', 'participant = "Code"').replace("# ais", "ais")
    (tmp_path / "study.toml").write_text(draft)
    assert main(["init", "--update", str(tmp_path)]) == 0
    assert column(accept(tmp_path, "[questions", "range"), "fun") == [10, 20, 30, 40]


@pytest.mark.parametrize("tool", ["Google Forms", "Microsoft Forms", "Qualtrics"])
def test_a_question_that_comes_after_each_block_is_drafted_as_one(tmp_path, tool):
    played = dict(zip(PEOPLE, [[A, B], [B, A]] * 2, strict=True))
    write_games(tmp_path, played)
    words = {A: "Strongly disagree", B: "Somewhat agree"}
    wording = ["I trusted it", "I trusted it2" if tool == "Microsoft Forms" else "I trusted it"]
    rows = [["PID", *wording], *([p, *map(words.get, ais)] for p, ais in played.items())]
    if tool == "Qualtrics":
        rows = from_qualtrics([["PID", "Q3", "Q8"], *rows[1:]], wording)
    drafted(tmp_path, rows)
    assert not analysed(accept(tmp_path, "ais"))
    study = accept(tmp_path)
    [name] = analysed(study)
    assert by_ai(study, name) == {(person, ai): words[ai] for person in PEOPLE for ai in (A, B)}


def test_questions_that_differ_only_in_the_ai_that_they_name_are_drafted_as_one(tmp_path):
    write_games(tmp_path, dict(zip(PEOPLE, [[A, B], [B, A]] * 2, strict=True)))
    drafted(tmp_path, table(**{"Was Bot-B hard?": [90] * 4, "Was Bot-A hard?": [10] * 4}))
    right = {(person, ai): hard for person in PEOPLE for ai, hard in ((A, 10), (B, 90))}
    assert by_ai(accept(tmp_path), "hard") == right


def test_limesurveys_grids_stay_apart(tmp_path):
    grids = {f"G01Q0{q}[SQ00{item}]": [q + item] * 4 for q in (1, 2) for item in (1, 2)}
    drafted(tmp_path, table(**grids))
    assert accept(tmp_path).participants[["G01Q01", "G01Q02"]].iloc[0].tolist() == [2.5, 3.5]


def test_a_rating_is_not_offered_as_the_column_of_blocks(tmp_path):
    write_games(tmp_path, {person: [A, B] for person in PEOPLE})
    rows = [[person, n + block] for n, person in enumerate(PEOPLE) for block in (1, 2)]
    assert 'block = "fun"' not in drafted(tmp_path, [["PID", "fun"], *rows])


def test_a_key_that_settles_two_errors_is_drafted_once(tmp_path):
    write_games(tmp_path, {person: [A, B] for person in PEOPLE[:3]} | {"P4": [A]})
    save(tmp_path, table(G1_fun=[1] * 4, G2_fun=[2, 2, 2, ""]), "fun.csv")
    draft = drafted(tmp_path, table(B1_effort=[10] * 4, B2_effort=[90, 90, 90, ""]))
    assert draft.count("left_early") == 1
    study = accept(tmp_path)
    assert (by_ai(study)["P4", A], by_ai(study, "fun")["P4", A], errors(study)) == (10, 1, "")
