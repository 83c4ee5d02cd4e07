"""A folder that we write is the old result or the new one, whole, or it refuses to load."""

import itertools
import json
import shutil
import threading
from pathlib import Path

import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.exporting import WRITERS
from tests.logs import game_log
from tests.study.refusals import LATER, study_files, traces_of_a, write

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def interrupt(patch, step, killed):
    """Stop at the `step`th change to a file. A killed process does not even tidy up."""
    steps = itertools.count()

    def counting(change):
        def changed(*args, **kwargs):
            if next(steps) == step:
                if killed:
                    patch.setattr(shutil, "rmtree", lambda *_, **__: None)
                raise KeyboardInterrupt
            return change(*args, **kwargs)

        return changed

    for name in ("write_bytes", "replace", "unlink"):
        patch.setattr(Path, name, counting(getattr(Path, name)))


@pytest.mark.parametrize("killed", [False, True], ids=["Ctrl-C", "killed"])
@pytest.mark.parametrize("format", ["logs", "hanab-live", "extract", "csv"])
def test_an_export_interrupted_at_each_step(tmp_path, monkeypatch, format, killed):
    study, out = ha.load_study(write(tmp_path / "in", study_files() | LATER)), tmp_path / "out"
    study.export(tmp_path / "old", format, private=True)
    study.export(tmp_path / "new", format, public=True)
    new = contents(tmp_path / "new")
    files = {str(name): content for name, content in new.items() if name.stem != "hanabi-analysis"}
    monkeypatch.setitem(WRITERS, format, lambda _: files)  # only to save time
    for step in itertools.count():
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(tmp_path / "old", out)
        with pytest.MonkeyPatch.context() as patch:
            interrupt(patch, step, killed)
            try:
                study.export(out, format, public=True)
                break
            except KeyboardInterrupt:
                pass
        shown = {name: c for name, c in contents(out).items() if not name.parts[0].startswith(".")}
        if shown != contents(tmp_path / "old"):
            for part in {out, *out.glob("log"), *out.glob("games.csv")}:
                with pytest.raises(ha.HanabiAnalysisError, match="was interrupted"):
                    ha.load_study(part)
        if json.loads((out / "hanabi-analysis.json").read_text())["audience"] == "public":
            assert not traces_of_a(out)
        study.export(out, format, public=True)
        assert contents(out) == new
    assert step > 2 * len(files)
    assert not traces_of_a(out)


@pytest.mark.parametrize("step", [0, 3, 12])
def test_a_killed_private_export_leaves_nothing_in_a_release(tmp_path, step):
    study, out = ha.load_study(write(tmp_path / "in", study_files() | LATER)), tmp_path / "out"
    for is_release in (False, True):
        with pytest.MonkeyPatch.context() as patch:
            interrupt(patch, step, killed=True)
            with pytest.raises((KeyboardInterrupt, ha.HanabiAnalysisError)):
                study.export(out, private=True)
        if not is_release:
            study.export(out, public=True)
        assert not traces_of_a(out)


def test_drafts_that_release_1_left_are_cleared(tmp_path):
    ha.demo_study(1).export(tmp_path, "logs")
    (tmp_path / "log" / f".{'a1' * 16}.part").write_text("private")
    ha.demo_study(1).export(tmp_path, "logs")
    assert not list(tmp_path.rglob("*.part"))


def test_two_exports_at_once_leave_one_of_them(tmp_path):
    studies = [ha.demo_study(people, seed=people) for people in (6, 9)]
    for i, study in enumerate(studies):
        study.export(tmp_path / str(i), "logs")
    for _ in range(5):
        runs = [threading.Thread(target=s.export, args=(tmp_path / "out", "logs")) for s in studies]
        for run in runs:
            run.start()
        for run in runs:
            run.join()
        assert contents(tmp_path / "out") in (contents(tmp_path / "0"), contents(tmp_path / "1"))


@pytest.mark.parametrize("options", [["--public"], ["--format", "extract"]])
def test_an_export_of_no_games_replaces_nothing(tmp_path, capsys, options):
    out = tmp_path / "out"
    ha.demo_study(2).export(out, "csv" if "--public" in options else "extract")
    before, unfinished = contents(out), game_log().partition("MOVE")[0]
    data = write(tmp_path / "in", {"gamex.log": unfinished})
    assert main(["export", "--data", str(data), "--out", str(out), *options]) == 1
    assert "error: " in capsys.readouterr().err
    assert contents(out) == before


def test_logs_that_are_not_ours_never_join_an_export(tmp_path):
    write(tmp_path, {"log/gameprivate.log": game_log()})
    with pytest.raises(ha.HanabiAnalysisError, match=r"gameprivate\.log: exists, and would be"):
        ha.demo_study(2).export(tmp_path, "logs", public=True)


def test_an_export_that_lacks_files_says_so(tmp_path):
    ha.demo_study(3).export(tmp_path, "hanab-live")
    min(tmp_path.glob("sim*")).unlink()
    with pytest.warns(ha.HanabiAnalysisWarning, match="lists 1 file that the folder lacks"):
        ha.load_study(tmp_path)


def test_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    ha.demo_study(1).export("~/out", "logs")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert ha.load_study("~/out").simulated
