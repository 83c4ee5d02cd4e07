"""Every writer replaces only a file that it wrote, and only while that is unchanged."""

import json
import random
import shutil
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis import files
from hanabi_analysis.cli import main
from hanabi_analysis.errors import FileError
from hanabi_analysis.output import LEDGER, MANIFEST, save_files
from hanabi_analysis.report import notebooks, site
from tests import invented
from tests.study.refusals import FORMATS

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")
BOARD = ha.abalone.Board.layout()
STORED = Path(__file__).parent / "stored"


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def table(n):
    return ha.figures.table(pd.DataFrame({"x": [n]}))


def small(n):
    return ha.demo_study(2, seed=n)


def report(folder, n):
    """The real command, with no kernel and no Sphinx."""

    def run_all(paths, scratch, _):
        table(n).save(scratch / paths[0].stem / "tables/t")
        return {paths[0].stem: notebooks.read(paths[0])}

    with pytest.MonkeyPatch.context() as patch, site.scratch_folder() as scratch:
        patch.setattr(notebooks, "run_all", run_all)
        patch.setattr(site, "_sphinx", lambda *_: {"index.html": str(n).encode()})
        site.build(small(n), folder, folder, [], scratch)


# Each writes into a folder, and writes something else for another number.
WRITERS = {
    "table": lambda out, n: table(n).save(out / "survey"),
    "Word": lambda out, n: table(n).save(out / "paper.docx"),
    "position": lambda out, n: ha.figures.save(small(0).position("sim-0001", n + 1), out / "p.svg"),
    "part": lambda out, n: ha.Analysis(ha.demo_study(6 + n, design="within")).sample().save(out),
    "replay": lambda out, n: small(n).game("sim-0001").save(out / "game.html"),
    "Abalone": lambda out, n: ha.abalone.Game(BOARD, ["", "a1b2"][n]).save(out / "game.html"),
    "report": report,
    **{name: lambda out, n, name=name: small(n + 3).export(out, name) for name in FORMATS},
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_foreign_file_at_any_path_stops_the_writer_and_stays(tmp_path, name):
    rng, write, ours = random.Random(name), WRITERS[name], tmp_path / "ours"
    write(ours, 0)
    paths = [path.relative_to(ours) for path in sorted(ours.rglob("*")) if path.is_file()]
    assert paths
    for number, path in enumerate(paths):
        out = tmp_path / str(number)
        (out / path).parent.mkdir(parents=True)
        (out / path).write_bytes(rng.randbytes(rng.choice([0, 1, 500])))
        before = tree(out)
        with pytest.raises(FileError, match=path.name):
            write(out, 0)
        assert tree(out) == before


@pytest.mark.parametrize("name", WRITERS)
def test_our_files_are_replaced_until_one_is_changed(tmp_path, name):
    rng, write = random.Random(name), WRITERS[name]
    write(tmp_path / "first", 0)
    out = (tmp_path / "first").rename(tmp_path / "moved")
    first = tree(out)
    write(out, 1)
    assert tree(out) != first
    paths = [p for p in sorted(out.rglob("*")) if p.is_file() and p.name not in (LEDGER, MANIFEST)]
    path = rng.choice(paths)
    path.write_bytes(path.read_bytes() + b"% my edit")
    before = tree(out)
    with pytest.raises(FileError, match=f"{path.name}: was changed after"):
        write(out, 0)
    assert tree(out) == before


def test_init_lab_and_abalone_replace_nothing(tmp_path):
    names = ["study.toml", "10_your_study.ipynb", "manual/data.md", "state.json", "games.apgn"]
    invented.write(tmp_path, **dict.fromkeys(names[1:], "mine"))
    before = {name: (tmp_path / name).read_text() for name in names}
    assert main(["init", str(tmp_path)]) == 1
    assert main(["abalone", "new", str(tmp_path / "state.json")]) == 1
    notebooks.copy_to(tmp_path, notebooks.shipped())
    with pytest.raises(FileError, match=r"games\.apgn"):
        ha.abalone.write_games(ha.abalone.Game(BOARD), tmp_path / "games.apgn")
    assert {name: (tmp_path / name).read_text() for name in names} == before


def test_a_users_file_that_equals_ours_stays_theirs(tmp_path):
    (tmp_path / "survey.csv").write_text("x\n1\n")
    table(1).save(tmp_path / "survey")
    with pytest.raises(FileError, match=r"survey\.csv: exists, and"):
        table(2).save(tmp_path / "survey")


def test_a_copy_of_our_file_and_a_link_to_it_are_the_users(tmp_path):
    table(1).save(tmp_path / "draft")
    shutil.copy(tmp_path / "draft.tex", tmp_path / "final.tex")
    (tmp_path / "linked.csv").symlink_to("draft.csv")
    for name in ("final", "linked"):
        with pytest.raises(FileError, match=name):
            table(2).save(tmp_path / name)


def test_a_save_that_was_cut_short_can_be_repeated(tmp_path, monkeypatch):
    table(1).save(tmp_path / "t")
    replace = Path.replace

    def stop_at_the_last(draft, path):
        if path.suffix == ".tex":
            raise KeyboardInterrupt
        return replace(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", stop_at_the_last)
        with pytest.raises(KeyboardInterrupt):
            table(2).save(tmp_path / "t")
    table(3).save(tmp_path / "t")
    assert (tmp_path / "t.csv").read_text() == "x\n3\n"


def test_notebooks_that_save_side_by_side_forget_no_file(tmp_path):
    for content in (b"first", b"second"):
        saves = [{tmp_path / f"{n}.csv": content} for n in range(20)]
        threads = [threading.Thread(target=save_files, args=[save]) for save in saves]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert {path.read_bytes() for path in tmp_path.glob("*.csv")} == {b"second"}


def waits_for_the_lock(folder, job):
    """Whether ``job`` stands still while another run has the folder. It is then let finish."""
    thread = threading.Thread(target=job)
    with files.locked(folder):
        thread.start()
        thread.join(1.5)
        waited = thread.is_alive()
    thread.join()
    return waited


@pytest.mark.parametrize("platform", ["linux", "win32"])
def test_a_save_waits_for_another_run_and_leaves_no_lock_file(tmp_path, monkeypatch, platform):
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (out := tmp_path / "out").mkdir()
    assert waits_for_the_lock(out, lambda: save_files({out / "t.csv": b"x"}))
    assert {path.name for path in out.iterdir()} == {"t.csv", LEDGER}


def test_loading_an_export_waits_for_the_run_that_is_replacing_it(tmp_path):
    small(0).export(tmp_path)
    assert waits_for_the_lock(tmp_path, lambda: ha.load_study(tmp_path))


@pytest.mark.parametrize("version", ["version1", "version3"])
def test_the_names_in_an_old_manifest_are_trusted(tmp_path, version):
    out = shutil.copytree(STORED / version / "csv", tmp_path / "out")
    small(0).export(out)
    assert ha.load_study(out).games.equals(small(0).games)


def forget_the_audience(folder):
    """Make a manifest what format version 3 wrote."""
    manifest = json.loads((folder / MANIFEST).read_text())
    kept = {key: manifest[key] for key in ("format", "format_version", "simulated", "files")}
    (folder / MANIFEST).write_text(json.dumps(kept))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("is_old", [False, True])
def test_an_anonymous_release_is_replaced_by_no_export_that_shows_more(tmp_path, format, is_old):
    data = invented.write(tmp_path / "in", [r | {"share": "I agree"} for r in invented.wide()])
    export = ["export", f"--data={data}", f"--out={tmp_path}/out", f"--format={format}"]
    assert main([*export, "--anonymous"]) == 0
    if is_old:
        forget_the_audience(tmp_path / "out")
    before = tree(tmp_path / "out")
    assert [main(export + flag) for flag in ([], ["--public"], ["--private"])] == [1, 1, 1]
    assert tree(tmp_path / "out") == before
    assert main([*export, "--anonymous"]) == 0


def test_no_private_export_goes_into_a_release(tmp_path):
    study = ha.load_study(invented.write(tmp_path / "in"))
    study.export(tmp_path / "release", public=True)
    for folder in ("release", "release/full"):
        with pytest.raises(FileError, match="private"):
            study.export(tmp_path / folder, private=True)
    forget_the_audience(tmp_path / "release")
    with pytest.raises(FileError, match="holds our public export"):
        study.export(tmp_path / "release", private=True)
    assert invented.REFUSER not in invented.contents(tmp_path / "release")


def test_no_release_is_written_around_a_private_export(tmp_path):
    study = ha.load_study(invented.write(tmp_path / "in"))
    study.export(tmp_path / "out/full", private=True)
    with pytest.raises(FileError, match="holds our private output"):
        study.export(tmp_path / "out", anonymous=True)
    forget_the_audience(tmp_path / "out/full")
    study.export(tmp_path / "out/full", private=True)


@pytest.mark.parametrize(
    ("format", "source"), [("csv", ""), ("csv", "games.csv"), ("hanab-live", "8.json")]
)
def test_an_export_never_replaces_its_source(tmp_path, format, source):
    ha.load_study(invented.write(tmp_path / "in")).export(tmp_path / "only", format, private=True)
    before = tree(tmp_path / "only")
    with pytest.raises(FileError, match="was loaded from here"):
        ha.load_study(tmp_path / "only" / source).export(tmp_path / "only", format, private=True)
    assert tree(tmp_path / "only") == before


@pytest.mark.parametrize("command", [["report"], ["export", "--format=parquet"]])
@pytest.mark.parametrize("source", ["--data=.", "--demo"])
@pytest.mark.parametrize("out", [".", "games"])
def test_no_output_joins_the_files_of_a_study(tmp_path, monkeypatch, capsys, command, source, out):
    rows = [row | {"share": "I agree"} for row in invented.wide()]
    monkeypatch.chdir(invented.write(tmp_path, rows, invented.TOML.replace('games = "games"', "")))
    if source == "--demo":
        demo = small(0)
        monkeypatch.setattr(ha, "demo_study", lambda: demo)
    before = tree(tmp_path)
    assert main([*command, source, "--out", out]) == 1
    assert "choose another folder" in capsys.readouterr().err
    assert tree(tmp_path) == before
