import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.report import notebooks
from tests.logs import write_study


def test_check_lists_problems_and_fails_on_an_error(tmp_path, capsys):
    assert main(["check", str(write_study(tmp_path))]) == 0
    assert "warning: survey0012.log:1: declines" in capsys.readouterr().out
    (tmp_path / "log" / "gamebad.log").write_text("Treatment: (what")
    assert main(["check", str(tmp_path)]) == 1
    assert "1. gamebad.log:1: expected" in capsys.readouterr().out


def test_export_stops_at_a_damaged_game_until_it_is_ignored(tmp_path, capsys):
    data, out = write_study(tmp_path / "data", gamebad=""), tmp_path / "out"
    command = ["export", "--data", str(data), "--out", str(out), "--format", "parquet"]
    assert (main(command), out.exists()) == (1, False)
    (data / "study.toml").write_text(capsys.readouterr().err.splitlines()[-1])
    assert main(command) == 0
    assert (out / "moves.parquet").exists()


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
    *_, message = re.split(r"(?m)^(?=error: |warning: )", capsys.readouterr().err)
    assert message.startswith("error: ")
    assert cause in message


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Type ``lab`` and some words, and get JupyterLab's arguments and environment."""
    started = []
    launch = "jupyterlab.labapp.LabApp.launch_instance"
    monkeypatch.setattr(launch, lambda words: started.append((words, dict(os.environ))))
    monkeypatch.delenv("HANABI_DATA", raising=False)
    monkeypatch.chdir(tmp_path)

    def lab(*words):
        assert main(["lab", *words]) == 0
        return started.pop()

    return lab


def test_lab_overwrites_no_notebook(lab, tmp_path):
    (tmp_path / "01_data.ipynb").write_text("mine")
    assert lab(".")[0] == [str(tmp_path)]
    assert (tmp_path / "01_data.ipynb").read_text() == "mine"
    copied = sorted(path.name for path in tmp_path.glob("[!.]*"))
    assert copied == [*(path.name for path in notebooks.shipped()), "manual"]


@pytest.mark.parametrize("options", [[], ["--data", "data"]])
def test_every_link_in_the_copied_notebooks_and_manual_leads_somewhere(lab, tmp_path, options):
    write_study(tmp_path / "data")
    lab("mine", *options)
    pages = [*tmp_path.glob("mine/*.ipynb"), *tmp_path.glob("mine/manual/*.md")]
    link = re.compile(r"\]\(([\w./-]+\.(?:md|ipynb|png))[)#]")
    targets = [page.parent / name for page in pages for name in link.findall(page.read_text())]
    assert sum(target.parent.name == "manual" for target in targets) > 10
    assert not [target for target in targets if not target.exists()]


def test_lab_in_a_checkout_serves_the_manual_too_and_copies_nothing(lab):
    folder = notebooks.shipped()[0].parent
    assert lab(str(folder))[0] == [str(folder.parent), "--LabApp.default_url=/lab/tree/notebooks"]
    assert not (folder / "manual").exists()


def test_importing_beside_pandas_2_says_what_to_do():
    code = "import pandas; pandas.__version__ = '2.2.2'; import hanabi_analysis"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "has pandas 2.2.2 loaded. Restart the kernel" in done.stderr


def test_lab_passes_options_on(lab, tmp_path):
    options = ["--port", "8890", "--no-browser"]
    assert lab("mine", *options)[0] == [str(tmp_path / "mine"), *options]
    assert lab(*options)[0] == [str(tmp_path / "notebooks"), *options]
    with pytest.raises(SystemExit, match="2"):
        main(["fetch", "--no-browser"])


def test_lab_finds_the_data_and_leaves_our_environment_alone(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("HANABI_DATA", write_study(tmp_path / "data").name)
    before = dict(os.environ)
    assert lab()[1]["HANABI_DATA"] == str(tmp_path / "data")
    assert os.environ == before


def test_lab_opens_your_study_on_your_data_alone(lab, demo, tmp_path, monkeypatch):
    opens = "--LabApp.default_url=/lab/tree/10_your_study.ipynb"
    arguments, environment = lab("--data", write_study(tmp_path / "data").name, "mine", "--port=1")
    assert arguments == [str(tmp_path / "mine"), opens, "--port=1"]
    assert environment["HANABI_DATA"] == str(tmp_path / "data")
    assert [path.name for path in tmp_path.glob("mine/*.ipynb")] == ["10_your_study.ipynb"]
    monkeypatch.setenv("HANABI_DATA", "data")
    assert opens in lab()[0]
    demo.export(tmp_path / "demo", "logs")
    assert opens not in lab("--data=demo")[0]


def test_lab_starts_our_python_where_the_user_has_registered_another(lab, tmp_path, monkeypatch):
    kernel = tmp_path / "jupyter/kernels/python3/kernel.json"
    kernel.parent.mkdir(parents=True)
    kernel.write_text('{"argv": ["another"], "display_name": "Another", "language": "python"}')
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.delenv("JUPYTER_PREFER_ENV_PATH", raising=False)
    code = "import jupyter_client as j; print(j.KernelManager().format_kernel_cmd()[0])"
    python = subprocess.check_output([sys.executable, "-c", code], env=lab()[1], text=True)
    assert Path(python.strip()).samefile(sys.executable)


def test_simulate_prints_both_scores(capsys):
    assert main(["simulate", "full", "full", "--games", "20", "--seed", "3"]) == 0
    games = ha.simulate(["full", "full"], 20, 3).games
    lines = capsys.readouterr().out.splitlines()
    for line, name in zip(lines[2:4], ["score", "strict_score"], strict=True):
        assert line.split()[:3] == [name, "20", f"{games[name].mean():.2f}"]
    assert lines[4].startswith("Simulated data.")
