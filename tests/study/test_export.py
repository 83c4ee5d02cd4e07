import csv
import json
import warnings
from pathlib import Path

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.study.schema import TABLES
from tests.logs import game_log, write_study
from tests.study.same_study import assert_same


@pytest.fixture
def small(tmp_path):
    return ha.load_study(write_study(tmp_path / "study", surveyab="mood =1+1\npublish yes\n"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_parquet_keeps_types(small, tmp_path):
    small.export(tmp_path / "out", "parquet", private=True)
    for name in TABLES:
        back = pd.read_parquet(tmp_path / "out" / f"{name}.parquet")
        if "deck" in back:  # still a categorical, labelled with text
            back["deck"] = back.deck.cat.rename_categories(int)
        pd.testing.assert_frame_equal(back, getattr(small, name))
    manifest = json.loads((tmp_path / "out" / "hanabi-analysis.json").read_text())
    assert (manifest["format"], manifest["format_version"]) == ("parquet", 4)


def test_csv_holds_the_values_and_no_formula(small, tmp_path):
    small.export(tmp_path / "out", "csv", private=True)
    games = list(csv.DictReader((tmp_path / "out" / "games.csv").read_text().splitlines()))
    assert [game["game"] for game in games] == ["aa", "0012", "ab", "ac"]
    assert [game["follows"] for game in games] == ["", "", "aa", "ab"]
    assert pd.Timestamp(games[0]["time"]).timestamp() == 1490000100
    assert "ab,mood,'=1+1\n" in (tmp_path / "out" / "answers.csv").read_text()


def test_the_extract_says_what_it_cannot_hold(tmp_path):
    unfinished = "\n".join(game_log().splitlines()[:4])
    study = ha.load_study(write_study(tmp_path / "study", gamecut=unfinished))
    with pytest.warns(ha.HanabiAnalysisWarning) as caught:
        study.export(tmp_path / "out", "extract", private=True)
    assert "1 games lack a person" in str(caught[-1].message)


@pytest.mark.parametrize("format", ["csv", "extract"])
def test_an_export_never_overwrites_its_input(small, tmp_path, format):
    before = contents(tmp_path)
    with pytest.raises(ha.HanabiAnalysisError, match="was loaded from"):
        small.export(tmp_path / "study", format, private=True)
    with pytest.raises(ha.HanabiAnalysisError, match=r"game\w+\.log: exists"):
        ha.demo_study(2).export(tmp_path / "study", format)
    assert contents(tmp_path) == before


def test_an_export_replaces_only_its_own_kind(small, tmp_path):
    out = tmp_path / "out"
    small.export(out, "csv", private=True)
    (out / "notes.txt").write_text("mine")
    before = contents(out)
    small.export(out, "csv", private=True)
    with pytest.raises(ha.HanabiAnalysisError, match="holds our csv output"):
        small.export(out, "extract", private=True)
    assert contents(out) == before


def test_a_full_disk_leaves_the_earlier_export_whole(small, tmp_path, monkeypatch):
    out = tmp_path / "out"
    small.where(games=small.games.game[:1]).export(out, "csv", private=True)
    before, write = contents(out), Path.write_bytes

    def fill_up(path, content):
        if content.startswith(b"game,turn"):
            raise OSError(28, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(ha.HanabiAnalysisError, match=r"moves\.csv: cannot write: No space"):
        small.export(out, "csv", private=True)
    assert contents(out) == before


@pytest.mark.slow
def test_logs_are_the_servers_own(study, data, tmp_path):
    study.export(tmp_path, "logs", private=True)
    twins = study.games.duplicated(["participant", "ai", "deck", "score"], keep=False)
    assert twins.sum() == 8
    for game in study.games[~study.games.seats_mixed].itertuples():  # stray marks are not kept
        name = f"log/game{game.game}.log"
        ours = (tmp_path / name).read_text().splitlines()
        if twins[game.Index]:
            ours.remove(f'hanabi-analysis: {{"version": 1, "time": {game.time.timestamp()}}}')
        assert ours == (data / name).read_text().splitlines()
    back = ha.load_study(tmp_path, strict=True)
    assert back.edition == "all"
    assert_same(back, study, but=["problems", "cards"])


@pytest.mark.parametrize("kind", ["demo", "self-play", "resumed"])
def test_simulated_logs_load_back_whole_and_stay_simulated(small, tmp_path, kind):
    class Odd(ha.agents.Random):
        name = "Score: it's\nodd"

    study = {
        "demo": lambda: ha.demo_study(20),
        "self-play": lambda: ha.simulate([Odd(), "outer"], 5, rules="standard"),
        "resumed": lambda: ha.simulate(["full", "full"], 2, start=small.position("aa", 3)),
    }[kind]()
    with warnings.catch_warnings(action="ignore"):  # a resumed game holds a person's moves
        study.export(tmp_path / "out", "logs")
    back = ha.load_study(tmp_path / "out", strict=True)
    assert back.simulated
    assert_same(back, study, but=["problems", "surveys", "answers"])
    for name in ("surveys", "answers"):
        assert getattr(back, name).equals(getattr(study, name))


def test_logs_hold_two_players_only(tmp_path):
    with pytest.raises(ha.HanabiAnalysisError, match="two-player"):
        ha.simulate(["random"] * 3, 1).export(tmp_path, "logs")


@pytest.mark.parametrize("format", ["csv", "parquet", "extract"])
def test_simulated_tables_say_so(tmp_path, format):
    ha.demo_study(5).export(tmp_path, format)
    read = pd.read_parquet if format == "parquet" else pd.read_csv
    tables = [read(path) for path in tmp_path.glob("*") if path.suffix != ".json"]
    assert {table.columns[-1] for table in tables} == {"simulated"}


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("deals.json", '"consent"', '"konsent"', "codebook: konsent"),
        ("deals.json", '"deck": "', '"deck": "r5 ', "the deck is not Hanabi's"),
        ("deals.json", '"rules": [', '"rules": ["x", ', "'x' is no rule"),
        ("deals.json", '"refused"', '"x"', "refused: Field required"),
        ("hanabi-analysis.json", '"files"', '"x"', "files: Field required"),
    ],
)
def test_damage_to_our_own_json_is_named(tmp_path, file, old, new, cause):
    ha.demo_study(1).export(tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    with pytest.raises(ha.HanabiAnalysisError, match=f"{file}: is not as .*{cause}"):
        ha.load_study(tmp_path)
