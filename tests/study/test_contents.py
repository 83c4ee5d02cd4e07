"""A study carries its own codebook, and keeps what it holds apart from edits to its frames."""

import dataclasses

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.game.record import Seat
from hanabi_analysis.study import schema, tables
from hanabi_analysis.study.codebook import Codebook, Question
from tests.studies import games_of, with_games


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.*")}


def test_plots_take_order_and_wording_from_their_data():
    demo = ha.demo_study(12)
    like = Question("like", "Would play again", {"vlike": "no way", "hate": "gladly"})
    surveys = {person: {"like": "hate"} for person in demo.participants.participant}
    surveys["sim-0001"] = {"like": "vlike"}
    own = with_games(demo, games_of(demo), codebook=Codebook({"like": like}), surveys=surveys)
    assert own.codebook.label.tolist() == ["no way", "gladly"]
    assert list(own.participants)[-2:] == ["answered", "like"]
    for rows in (own.participants, own.games.merge(own.participants[["participant", "like"]])):
        ax = ha.figures.score_by(rows.query("score >= 0"), "like")
        assert [label.get_text() for label in ax.get_xticklabels()] == ["no way", "gladly"]
        assert ax.get_xlabel().startswith("Would play again")
    ax = ha.figures.intervals(ha.stats.means(own.participants, "like"), "like", "mean")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["no way", "gladly"]
    assert ha.figures.score_by(demo.participants, "like").get_xlabel().startswith("Enjoyed")


def test_a_users_own_parquet_file_keeps_the_wording(tmp_path):
    ha.demo_study(5).participants.to_parquet(tmp_path / "mine.parquet")
    people = pd.read_parquet(tmp_path / "mine.parquet")
    assert ha.figures.score_by(people, "like").get_xlabel().startswith("Enjoyed")


def test_the_ai_may_sit_in_any_seat():
    demo = ha.demo_study(1)
    game = games_of(demo)[0]
    record = dataclasses.replace(game.record, seats=(Seat("Ann", "human"), Seat("mine", "ai")))
    study = with_games(demo, [dataclasses.replace(game, record=record)])
    assert {*study.games.ai, *study.participants.ai, *study.plays.ai} == {"mine"}


@pytest.mark.parametrize("format", ["csv", "extract", "logs"])
def test_edits_stay_in_the_frame_and_reach_no_export(tmp_path, format):
    clean, edited = ha.demo_study(4), ha.demo_study(4)
    edited.participants["score"] = 0
    edited.games.loc[:, "score"] = 1
    del edited.surveys["like"]
    clean.export(tmp_path / "clean", format)
    edited.export(tmp_path / "edited", format)
    assert contents(tmp_path / "edited") == contents(tmp_path / "clean")
    assert {*edited.participants.score, *edited.games.score} == {0, 1}
    assert repr(edited) == repr(clean)


@pytest.mark.slow
def test_edits_reach_no_claim():
    clean, edited = ha.demo_study(30), ha.demo_study(30)
    for frame in (edited.participants, edited.surveys, edited.games):
        frame["score"] = 25 - frame.score
    for compute in (ha.stats.claims, ha.stats.paper.anova, ha.stats.paper.enjoyment):
        pd.testing.assert_frame_equal(compute(edited), compute(clean))


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_stored_export_opens_after_games_gains_a_column(tmp_path, monkeypatch, format):
    ha.demo_study(3).export(tmp_path, format)
    row, columns = schema.TABLES["games"]
    result = tables._treatment_and_result
    added = schema.Schema(row, (*columns, schema.Column("luck", "int64", "New")))
    monkeypatch.setitem(schema.TABLES, "games", added)
    monkeypatch.setattr(tables, "_treatment_and_result", lambda g: result(g) | {"luck": 7})
    assert set(ha.load_study(tmp_path, strict=True).games.luck) == {7}


def test_every_declared_table_is_built():
    study = ha.demo_study(2)
    assert tables.table_names(ha.api.contents_of(study)) == list(schema.TABLES)
    assert all(isinstance(getattr(study, name), pd.DataFrame) for name in schema.TABLES)
