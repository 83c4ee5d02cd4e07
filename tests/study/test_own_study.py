"""Logs from today's servers, the authors' CSV files alone, our exports, and consent."""

import dataclasses
import json
import re
import warnings

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hanabi_analysis as ha
from tests.logs import game_log, write_study
from tests.studies import games_of
from tests.study.own_games import GAMES, played, quietly_export
from tests.study.refusals import leave_out_what_is_damaged
from tests.study.same_study import JUNK, SAVED, assert_same


def test_the_samples(samples):
    games = ha.load_study(samples / "server-logs", strict=True).games.set_index("game")
    expected = {
        **{
            f"{n:016x}": v for n, v in enumerate([(14, 0), (14, 1), (13, 1), (12, 0), (6, 3)], 0xA1)
        },
        **{"0eb83380419481ff": (17, 2), "9e711b98c11b5918": (12, 3), "9b411b779f822f75": (4, 3)},
        "0f95f34027402f2e": (-1, 0),
    }
    assert (
        dict(zip(games.index, zip(games.score.fillna(-1), games.strikes, strict=True), strict=True))
        == expected
    )
    assert games.index[games.taken_over].str[-2:].tolist() == ["a2", "a3"]
    assert games.participant.isna().equals(games.taken_over)
    assert games.ai["9b411b779f822f75"] == "self"


def read(folder, text):
    (folder / "gamex.log").write_text(text)
    return ha.load_study(folder, strict=True)


@given(st.integers(0, 10**4), st.booleans())
def test_a_deck_that_python_2_did_not_make_of_the_seed(tmp_path_factory, seed, applied):
    record, text = played(seed, seed if applied else seed + 1, "Player 1")
    study = read(
        tmp_path_factory.mktemp("log"),
        text.replace("Player_1", "Player 1").replace("hanabi-an", "#"),
    )
    found = games_of(study)[0].record
    assert dataclasses.replace(found, deck=record.deck, guessed=()) == record
    assert all(
        found.deck[i] == card for i, card in enumerate(record.deck) if i not in found.guessed
    )
    assert bool(found.guessed) == (
        not applied and not ("Player_1 has" in text or "Player_1 now" in text)
    )
    assert study.problems.message.str.contains("from the prose").any() != applied


def test_prose_that_contradicts_the_deck_is_an_error(tmp_path):
    _, text = played(1, 2)
    with pytest.raises(ha.HanabiAnalysisError, match=r"gamex.log:2: .*prose"):
        read(
            tmp_path, re.sub(r"You has [^\n]*", "You has " + "red 5, " * 4 + "red 5", text, count=1)
        )


def test_lines_that_forks_add_change_nothing(tmp_path):
    _, text = played(1, 2)
    clean = read(tmp_path, text)
    noisy = text.replace(
        "MOVE", "Score: 0\n[(debug)] the AI has a plan\nScore so far is fine\nMOVE"
    )
    assert_same(read(tmp_path, noisy + "Thanks!\n"), clean, but=["games", "problems"])


@pytest.mark.parametrize("logged_seed", [1, 2], ids=["seed applied", "hands from the prose"])
def test_a_log_cut_off_anywhere_is_an_unfinished_game(tmp_path, logged_seed):
    _, text = played(1, logged_seed)
    whole, start = read(tmp_path, text).moves, text.index("MOVE")
    for end in range(start, start + 330, 3):
        study = read(tmp_path, text[:end])
        assert study.games.ending[0] == "unfinished"
        assert study.moves.equals(whole[: len(study.moves)])
        assert len(study.moves) >= text[:end].count("MOVE") - 1


def test_an_opening_hand_in_unknown_order_is_not_made_up(tmp_path):
    record, text = played(1, 2)
    cards = read(tmp_path, "\n".join(text.splitlines()[:6])).cards
    assert record.moves[0].action == "discard"  # which shows the first hand, and draws a card
    assert cards.card_rank.isna().tolist() == [False] * 5 + [True] * 5 + [False]


def test_unknown_questions_never_hide_a_column(tmp_path):
    study = ha.load_study(write_study(tmp_path, surveyaa="ai nice\ncount 3\nfun lots\n"))
    assert study.participants.iloc[0, -3:].to_dict() == {
        "survey_ai": "nice",
        "survey_count": "3",
        "fun": "lots",
    }
    assert study.participants.ai[0] == "full"


@pytest.fixture(scope="module")
def without_logs(study, data):
    return ha.load_study(data / "participants.csv", strict=True)


@pytest.mark.slow
def test_the_authors_files_alone(study, without_logs):
    unknown = ["strict_score", "strikeout", "ending"]
    for name in ("participants", "surveys"):
        ours, theirs = (getattr(s, name).drop(columns=unknown) for s in (without_logs, study))
        pd.testing.assert_frame_equal(ours, theirs)
    known = ["participant", "ai", "deck", "is_first", "game_number", "time", "score"]
    pd.testing.assert_frame_equal(without_logs.games[known], study.games[known])
    assert without_logs.games[[*unknown, "turns", "strikes"]].isna().all(axis=None)
    assert without_logs.snapshot("paper").edition == "paper"
    for model in ha.stats.script.FORMULAS:
        pd.testing.assert_frame_equal(
            *(ha.stats.script.anova(s, model) for s in (without_logs, study))
        )
    for ask in (
        lambda s: s.moves,
        lambda s: s.plays,
        lambda s: s.game("x"),
        lambda s: s.agreement("full"),
    ):
        with pytest.raises(ha.HanabiAnalysisError, match="hold no moves"):
            ask(without_logs)


SURVEYS = "id,ai,deck,score,age,like,publish\n12345678e9012345, outer, 2, 9, , 4, yes\n"
SHEET = {
    "spreadsheet": lambda text: (
        "Our study;;\n\n" + re.sub(", ?", ";", text).replace(".0", ",0")
    ).encode("cp1252")
}


@pytest.mark.parametrize("how", SAVED | SHEET)
def test_the_authors_files_as_people_save_them(tmp_path, how):
    studies = []
    for save in (str.encode, (SAVED | SHEET)[how]):
        (tmp_path / "games.csv").write_bytes(save(GAMES))
        (tmp_path / "participants.csv").write_bytes(save(SURVEYS))
        studies.append(ha.load_study(tmp_path, strict=True))
    assert_same(*studies)
    assert studies[0].participants.like.tolist()[1] == "like"


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("12345678e9012345", "1.23457E+15", 4), ("0012345678901234", "12345678901234", 5)],
)
def test_an_id_turned_into_a_number_is_named(tmp_path, old, new, line):
    (tmp_path / "games.csv").write_text(GAMES.replace(old, new))
    with pytest.raises(
        ha.HanabiAnalysisError, match=f"games.csv:{line}: the ID '{re.escape(new)}' was turned"
    ):
        ha.load_study(tmp_path, strict=True)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    files = {
        "gamecut": "\n".join(played(1, 2)[1].splitlines()[:6]),
        "gametaken": "Original: aa\n" + game_log(ai="=cmd"),
        "gamelost": game_log(follows="1e5"),
        "surveyalone": "note 'NA', \"x\"; é\nlike na\n",
    }
    return ha.load_study(write_study(tmp_path_factory.mktemp("awkward"), **files))


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_our_exports_load_back_whole(awkward, tmp_path, format):
    (tmp_path / "games.csv").write_text(GAMES)
    studies = [awkward, ha.simulate(["random"] * 4, 3, rules="standard"), ha.load_study(tmp_path)]
    for i, study in enumerate(studies):
        back = ha.load_study(quietly_export(study, tmp_path / str(i), format))
        assert_same(back, study)
        assert back.simulated == study.simulated
        assert [game.record for game in games_of(back)] == [game.record for game in games_of(study)]


@pytest.mark.slow
def test_the_public_data_is_still_itself_after_an_export(study, tmp_path):
    study.export(tmp_path, "csv", private=True)
    back = ha.load_study(tmp_path)
    assert back.edition == "all"
    assert_same(back, study, but=["cards", "effects", "plays"])


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        (
            "games.csv",
            "0012,0012",
            "12,12",
            r"games.csv:3: the ID '12' is not one of this export's",
        ),
        ("surveys.csv", "vlike", "hate", "surveys.csv:3: like is 'hate', but"),
        ("hanabi-analysis.json", '"format_version": 4', '"format_version": 5', "newer format"),
    ],
)
def test_an_edited_export_is_not_misread(awkward, tmp_path, file, old, new, cause):
    path = quietly_export(awkward, tmp_path, "csv") / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ha.HanabiAnalysisError, match=cause):
        ha.load_study(tmp_path)


@pytest.mark.slow
@given(st.data())
def test_no_damage_to_tables_raises_anything_but_our_own_errors(awkward, tmp_path_factory, data):
    format = data.draw(st.sampled_from(["csv", "extract", "logs"]))
    folder = quietly_export(awkward, tmp_path_factory.mktemp("damaged"), format)
    path = data.draw(st.sampled_from(sorted(folder.rglob("*.*"))))
    words = re.split(r"(\W)", path.read_text())
    words[data.draw(st.integers(0, len(words) - 1))] = data.draw(JUNK)
    path.write_text("".join(words))
    try:
        with warnings.catch_warnings(action="ignore", category=ha.HanabiAnalysisWarning):
            outcome = repr(ha.load_study(folder))
    except ha.HanabiAnalysisError as error:
        outcome = str(error)
    assert re.match(r"Study:|\S+\.(csv|json)(:\d+)?: ", outcome)


@pytest.mark.parametrize("format", ["csv", "extract", "logs", "hanab-live"])
def test_a_public_export_holds_nothing_of_those_without_consent(tmp_path, format):
    files = {
        "gamezq1": game_log(),
        "gamezq2": game_log(follows="zq1"),
        "surveyzq1": "age na\npublish no\n",
    }
    files |= {
        "gamezq3": game_log(),
        "gamezq4": "Original: aa\n" + game_log(),
        "surveyzq5": "like hate\n",
    }
    study = ha.load_study(write_study(tmp_path / "study", **files))
    counts = "2 participants, 4 games, 2 surveys without consent"
    with pytest.raises(ha.HanabiAnalysisError, match=f"the study has {counts}"):
        study.export(tmp_path / "out", format)
    quietly_export(study, tmp_path / "out", format)
    with pytest.warns(ha.HanabiAnalysisWarning, match=f"Left out {counts}"):
        study.export(tmp_path / "out", format, public=True)
    written = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert not [path for path in written if "zq" in path.name + path.read_text()]
    assert len(ha.load_study(tmp_path / "out").games) == 4
    assert (
        json.loads((tmp_path / "out" / "hanabi-analysis.json").read_text())["format_version"] == 4
    )


@pytest.mark.parametrize(
    "files",
    [
        {"surveyab": "publish yes\npublish no\n"},
        {"surveyab": "publish no\n", "gameab": "Old GID: aa\n"},
    ],
    ids=["contradicted", "of a broken game"],
)
def test_a_later_refusal_always_counts(tmp_path, files):
    with warnings.catch_warnings(action="ignore", category=ha.HanabiAnalysisWarning):
        study = ha.load_study(leave_out_what_is_damaged(write_study(tmp_path / "study", **files)))
        ha.load_study(quietly_export(study, tmp_path / "all", "csv")).export(
            tmp_path / "out", public=True
        )
    assert ha.load_study(tmp_path / "out").participants.participant.tolist() == ["0012"]
    assert json.loads((tmp_path / "out" / "deals.json").read_text())["ids"] == ["0012"]


@pytest.mark.parametrize("source", ["", "log"])
@pytest.mark.parametrize("target", ["", "log"])
def test_an_export_never_joins_its_own_input(tmp_path, source, target):
    with pytest.raises(ha.HanabiAnalysisError, match="was loaded from"):
        ha.load_study(write_study(tmp_path) / source).export(
            tmp_path / target, "parquet", private=True
        )


def test_what_a_partial_copy_lacks_is_reported(tmp_path):
    write_study(tmp_path, gameac=None)
    (tmp_path / "participants.csv").write_text(SURVEYS)
    problems = ha.load_study(tmp_path).problems.set_index("file").message
    assert "1 more games" in problems["games.csv"]
    assert "1 surveys whose files are missing" in problems["participants.csv"]


def test_deleted_rows_and_added_columns_of_an_export_are_noticed(tmp_path):
    ha.demo_study(3).export(tmp_path, "csv")
    people = pd.read_csv(table := tmp_path / "participants.csv", dtype=str)
    people.assign(condition="a").to_csv(table, index=False)
    assert "'condition' is not read" in ha.load_study(tmp_path).problems.message.item()
    people[1:].to_csv(table, index=False)
    with pytest.raises(ha.HanabiAnalysisError, match=f"lacks '{people.participant[0]}'"):
        ha.load_study(tmp_path)


def test_a_numeric_question_of_ones_own(tmp_path):
    folder = write_study(tmp_path / "study", surveyaa="trust 10", survey0012="trust 9")
    assert ha.load_study(folder).participants.trust.tolist() == ["10", "9"]
    (folder / "study.toml").write_text("[questions.trust]\nrange = [0, 10]")
    study = ha.load_study(folder)
    back = ha.load_study(quietly_export(study, tmp_path / "out", "csv"))
    assert study.participants.trust.tolist() == back.participants.trust.tolist() == [10, 9]
    assert ha.stats.means(study.participants, "ai", "trust")["mean"].tolist() == [9, 10]
    with pytest.raises(ha.HanabiAnalysisError, match=r"'ai' is not numeric\.$"):
        ha.stats.means(study.participants, "trust", "ai")
