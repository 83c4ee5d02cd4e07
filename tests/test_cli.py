import os
import sys

import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.report import notebooks
from tests.logs import write_study


def test_check_lists_problems_and_fails_on_an_error(tmp_path, capsys):
    assert main(["check", str(write_study(tmp_path))]) == 0
    assert "warning: survey0012.log:1: declines" in capsys.readouterr().out
    (tmp_path / "log" / "gamebad.log").write_text("Treatment: what")
    assert main(["check", str(tmp_path)]) == 1
    assert "error: gamebad.log:1: expected" in capsys.readouterr().out


def test_export_warns_of_what_it_left_out(tmp_path, capsys):
    data, out = write_study(tmp_path / "data", gamebad=""), tmp_path / "out"
    assert main(["export", "--data", str(data), "--out", str(out), "--format", "parquet"]) == 0
    assert (out / "moves.parquet").exists()
    assert capsys.readouterr().err.startswith("warning: Left out 1 file;")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("report --data nowhere", "nowhere: no such file"),
        ("export --data data --out data/games.csv", "cannot write"),
        ("export --out out", "HANABI_DATA_URL"),
        ("simulate full smart", "no agent 'smart'"),
        ("simulate full full --games 0", "at least 1"),
        ("fetch", "HANABI_OFFLINE forbids"),
    ],
)
def test_errors_are_messages(tmp_path, monkeypatch, capsys, arguments, cause):
    write_study(tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HANABI_CACHE", "cache")
    monkeypatch.delenv("HANABI_DATA", raising=False)
    assert main(arguments.split()) == 1
    message = capsys.readouterr().err
    assert message.startswith("error: ")
    assert cause in message


def test_lab_overwrites_no_notebook(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(os, "execv", lambda _, command: started.append(command))
    (tmp_path / "01_data.ipynb").write_text("mine")
    assert main(["lab", str(tmp_path)]) == 0
    assert (tmp_path / "01_data.ipynb").read_text() == "mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == [p.name for p in notebooks.shipped()]
    assert started == [[sys.executable, "-m", "jupyterlab", str(tmp_path)]]


def test_simulate_prints_both_scores(capsys):
    assert main(["simulate", "full", "full", "--games", "20", "--seed", "3"]) == 0
    mean = ha.simulate(["full", "full"], 20, 3).games.score.mean()
    lines = capsys.readouterr().out.splitlines()
    assert lines[2].split()[:2] == ["score", f"{mean:.2f}"]
    assert "Simulated data." in lines
