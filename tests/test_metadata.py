import json
import pickle
from dataclasses import replace

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis import figures, metadata, stats, wording
from hanabi_analysis.api import contents_of
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.formats.spreadsheet import to_csv

SKILL, LIKE = "How well the AI played", "Enjoyed playing with the AI"


def test_a_result_prints_the_same_after_its_metadata_went_through_json(demo):
    model = stats.coefficients("score ~ ai * scale(skill)", demo.participants)
    stored = model.copy()
    stored.attrs = json.loads(json.dumps(model.attrs))
    assert repr(figures.table(stored)) == repr(figures.table(model))


@pytest.mark.parametrize("decimals", [1, 3, {"estimate": 2, "p": 4}])
def test_a_rounded_result_is_a_frame_like_any_other(demo, decimals):
    rounded = stats.welch(demo.participants).round(decimals)
    printed = repr(figures.table(rounded))
    assert "Lower bound" in printed
    assert "Welch" not in printed
    with pytest.raises(ArgumentError, match="round or join"):
        stats.sentences(rounded)


def test_an_overwritten_column_loses_its_wording(demo):
    people = demo.participants
    overwritten = people.assign(skill=people.score)
    assert figures.score_by(overwritten, "ai", "skill").get_ylabel() == "Skill"
    assert SKILL not in repr(figures.table(stats.kendall(overwritten, "skill", "like")))
    for kept in people, people.head(30), stats.coded(people):
        assert figures.score_by(kept, "ai", "skill").get_ylabel() == SKILL
        assert SKILL in repr(figures.table(stats.kendall(kept, "skill", "like")))
    assert SKILL in figures.score_by(stats.coded(people), "skill", bands=2).get_xlabel()


def test_a_users_text_stays_whole_in_terms_and_notes():
    data = pd.DataFrame({"{y}": [1, 2, 3, 5, 6, 8], "ai": ["a"] * 3 + ["b]:c"] * 3})
    printed = repr(figures.table(stats.coefficients("`{y}` ~ ai", data)))
    assert "AI: b]:c" in printed
    assert "Linear model of {y} on AI." in printed


@pytest.fixture(scope="module")
def within():
    return ha.demo_study(12, design="within")


def mirrored(answers):
    return pd.Categorical.from_codes((4 - answers.cat.codes) % 5, dtype=answers.dtype)


RECODINGS = {
    "codes reversed": lambda people: stats.coded(people).eval("like = 6 - like"),
    "codes capped": lambda people: people.assign(like=stats.coded(people).like.clip(2, 4)),
    "answers swapped": lambda people: people.assign(like=mirrored(people.like)),
    "order reversed": lambda people: people.assign(
        like=people.like.cat.reorder_categories(people.like.cat.categories[::-1])
    ),
    "another question": lambda people: people.assign(like=stats.coded(people).skill),
}
SELECTIONS = {
    "whole": lambda people: people,
    "sorted anew": lambda people: people.sort_values("score").reset_index(drop=True).head(50),
    "by person": lambda people: people.set_index("participant"),
}


@pytest.mark.parametrize("select", SELECTIONS)
@pytest.mark.parametrize("recode", RECODINGS)
def test_a_recoded_column_goes_by_its_name(demo, recode, select):
    people = SELECTIONS[select](RECODINGS[recode](demo.participants))
    said = stats.sentences(stats.kendall(people, "like", "skill"))[0]
    assert said.startswith(f"Kendall's τ between like and “{SKILL}”")


@pytest.mark.parametrize("select", SELECTIONS)
def test_a_column_keeps_its_words_in_any_selection(demo, select):
    for people in demo.participants, stats.coded(demo.participants):
        assert wording.title("like", SELECTIONS[select](people)) == LIKE


def test_recoding_is_seen_whatever_other_tables_were_made(demo):
    assert demo.blocks.like[: len(demo.participants)].count() < 5
    assert wording.title("like", RECODINGS["codes reversed"](demo.participants)) == "Like"


def test_recoding_is_seen_without_ids_and_in_a_summary(demo):
    codes = stats.coded(demo.participants)[["ai", "like"]]
    reversed_codes = codes.assign(like=6 - codes.like)
    assert figures.score_by(codes[20:], "ai", "like").get_ylabel() == LIKE
    assert figures.score_by(reversed_codes[20:], "ai", "like").get_ylabel() == "Like"
    assert LIKE not in repr(figures.table(reversed_codes.groupby("ai").like.mean()))
    long = reversed_codes.melt("ai")
    assert LIKE not in repr(figures.table(long))
    assert LIKE not in repr(figures.table(stats.means(long, "variable", "value")))
    assert "really liked" in repr(figures.table(demo.participants.groupby("like").score.mean()))


def test_a_scale_or_a_number_keeps_its_words_until_it_is_recoded(within):
    blocks = within.blocks
    merged = within.games.merge(blocks[["participant", "block", "trust", "effort"]])
    for rows in blocks, merged, blocks.sample(frac=1, random_state=0, ignore_index=True):
        assert wording.phrase("trust", rows) == "“Trust”"
        assert wording.phrase("trust", rows.assign(trust=6 - rows.trust)) == "trust"
        assert wording.phrase("effort", rows.assign(effort=100 - rows.effort)) == "effort"


def test_a_code_is_worded_as_the_answer_that_it_counts():
    def asked(labels):
        answers = pd.Categorical(list(labels), list(labels), ordered=True)
        words = {"q": {"title": "Q?", "labels": labels}}
        return metadata.with_wording(pd.DataFrame({"q": answers}), words)

    by_place = asked({"0": "none", "1": "one", "2+": "more"})
    assert wording.answer(1, "q", stats.coded(by_place)) == "none"
    by_number = asked({"0": "none", "1": "one", "2": "two"})
    assert wording.answer(1, "q", stats.coded(by_number)) == "one"
    assert wording.answer(1, "q", by_number.astype(int)) == "one"


def test_a_recoded_question_is_still_described_and_still_private(within):
    people = within.participants
    assert "age" in stats.sample(people.assign(age=people.age + 1)).variable.tolist()
    rows = metadata.with_wording(people[["age"]], {"age": {"title": "Age", "private": True}})
    assert metadata.words_for("age", rows + 1) == {"private": True}


def test_no_file_of_a_selection_holds_the_other_rows(demo, tmp_path):
    kept, other = demo.participants.participant.iloc[[0, -1]]
    first = demo.participants.iloc[[0]]
    first.to_parquet(tmp_path / "first.parquet", compression=None)
    for stored in pickle.dumps(first), (tmp_path / "first.parquet").read_bytes():
        assert kept.encode() in stored
        assert other.encode() not in stored
    assert wording.title("like", pickle.loads(pickle.dumps(first))) == LIKE


OWN = pd.DataFrame({"players": [2], "room": ["A"]})
SUMMARIES = {
    "agg": lambda games: games.groupby("ai").agg(points=("score", "mean")),
    "agg as columns": lambda games: games.groupby("ai", as_index=False).agg(n=("game", "size")),
    "agg by person": lambda games: games.groupby("participant").score.agg(["min", "max"]),
    "agg of a column": lambda games: games.score.agg(["mean", "std"]),
    "size": lambda games: games.groupby("is_first").size(),
    "crosstab": lambda games: pd.crosstab(games.ai, games.ending),
    "crosstab of numbers": lambda games: pd.crosstab(games.strikes, games.score > 9, margins=True),
    "value_counts": lambda games: games.ending.value_counts().reset_index(),
    "value_counts of numbers": lambda games: games.score.value_counts(),
    "value_counts of a frame": lambda games: games[["ai", "strikes"]].value_counts(),
    "merge": lambda games: games.merge(OWN).head(),
    "merge from the right": lambda games: OWN.merge(games).groupby("ai").score.mean(),
}


@pytest.mark.parametrize("summary", SUMMARIES)
def test_what_pandas_makes_of_a_study_is_marked_if_it_is_simulated(demo, study, summary):
    for each in demo, study:
        shown = figures.table(SUMMARIES[summary](each.games))
        assert repr(shown).endswith("Simulated data.") == each.simulated


def test_simulated_rows_among_real_ones_are_marked(demo, study):
    both = pd.concat([study.participants, demo.participants], ignore_index=True)
    assert stats.sentences(stats.welch(both))[0].endswith("simulated data).")
    renamed = ha.Study(replace(contents_of(demo), simulated=False))
    assert "simulated" not in stats.sentences(stats.welch(renamed.participants))[0]


@pytest.mark.parametrize("name", ["sim-2024", "sim-2024-1", "sim-01", "sim-ann"])
def test_an_id_that_is_only_like_ours_marks_nothing(name):
    people = pd.DataFrame({"participant": [name, *"bcd"], "ai": [*"aabb"], "score": range(4)})
    assert "simulated" not in stats.sentences(stats.welch(people))[0]
    assert b"simulated" not in to_csv(people.assign(game=people.participant))


def test_a_saved_table_is_marked_when_it_is_read_back(demo, tmp_path):
    figures.table(demo.participants[["ai", "score"]]).save(tmp_path / "scores")
    back = pd.read_csv(tmp_path / "scores.csv")
    assert stats.sentences(stats.welch(back))[0].endswith("simulated data).")
    assert "simulated" not in stats.sentences(stats.welch(back.assign(simulated=False)))[0]
