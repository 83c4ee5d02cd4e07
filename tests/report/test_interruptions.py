"""An interrupted report leaves the old site, the new one or no index, and no scratch for good."""

import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import pytest

from hanabi_analysis.cli import main
from hanabi_analysis.report import notebooks, site
from hanabi_analysis.report.site import scratch_folder
from tests.logs import write_study

COMMAND = """
import pathlib, signal, sys
from hanabi_analysis import cli
from hanabi_analysis.report import notebooks
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
notebooks.shipped = lambda: [pathlib.Path("10_your_study.ipynb")]
sys.exit(cli.main(["report", "--data", "data"]))
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Work in an empty folder with a small study, and get the folder for temporary files."""
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path / "data")
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(notebooks, "shipped", lambda: [Path("10_your_study.ipynb")])
    monkeypatch.setattr(site, "_sphinx", without_sphinx)
    return folder


def without_sphinx(texts, _):
    return {f"{name.split('.')[0]}.html": texts[name].encode() for name in ("index.md", "files.md")}


def write_notebook(title, *code):
    heading = nbformat.v4.new_markdown_cell(f"# {title}\n\n*Why?*")
    cells = [heading, *map(nbformat.v4.new_code_cell, code)]
    for number, cell in enumerate(cells):
        cell.id = f"cell{number}"
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "10_your_study.ipynb")


def report():
    return main(["report", "--data", "data"])


def files():
    found = (path for path in Path("report").rglob("*") if path.is_file())
    return {path.relative_to("report").as_posix(): path.read_bytes() for path in found}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_only_the_scratch_of_a_dead_run_is_removed(temporary):
    for name in ("hanabi-analysis-report-dead", "somebody-elses"):
        (temporary / name).mkdir()
        (temporary / name / "table.csv").touch()
    with scratch_folder() as first:
        (first / "table.csv").touch()
        with scratch_folder() as second:
            assert set(temporary.iterdir()) == {first, second, temporary / "somebody-elses"}
    assert list(temporary.iterdir()) == [temporary / "somebody-elses"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_while_the_notebooks_run(name, temporary, tmp_path):
    write_notebook("Old", "1")
    assert report() == 0
    old, started = files(), tmp_path / "started"
    begin = f"import tempfile, time\ntempfile.mkdtemp()\nopen({str(started)!r}, 'w').close()"
    write_notebook("New", begin, *["time.sleep(0.2)"] * 500)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", COMMAND], **pipes) as run:
        try:
            wait_for(started.exists)
        finally:
            run.send_signal(getattr(signal, name))
        _, errors = run.communicate(timeout=60)  # the kernel shares the pipes, so it has ended too
    assert files() == old
    if name == "SIGINT":
        assert (run.returncode, errors.splitlines()[-1]) == (130, "interrupted")
        assert "Traceback" not in errors
    assert len(list(temporary.iterdir())) == (name != "SIGINT")
    write_notebook("Old", "1")
    assert report() == 0
    assert not list(temporary.iterdir())


@pytest.mark.slow
def test_an_interruption_at_each_step_of_writing(temporary, monkeypatch):
    def without_a_kernel(paths, scratch, *_):
        notebook = notebooks.read(paths[0])
        (tables := scratch / paths[0].stem / "tables").mkdir(parents=True)
        (tables / f"{notebook.cells[0].source[2:5]}.tex").touch()
        return {paths[0].stem: notebook}

    def site(title):
        write_notebook(title)
        assert report() == 0
        return files()

    def stopping(function):
        def step(path, *arguments, **options):
            if Path(path).parts[0] == "report" and next(steps) == stop:
                raise KeyboardInterrupt
            return function(path, *arguments, **options)

        return step

    monkeypatch.setattr(notebooks, "run_all", without_a_kernel)
    new, old, outcomes = site("New"), site("Old"), []
    assert "tables/New.tex" in new.keys() - old.keys()
    for stop in itertools.count():  # noqa: B007
        steps = itertools.count()
        write_notebook("New")
        with monkeypatch.context() as patch:
            patch.setattr(Path, "write_bytes", stopping(Path.write_bytes))
            patch.setattr(os, "replace", stopping(os.replace))
            patch.setattr(Path, "unlink", stopping(Path.unlink))
            if report() == 0:
                break
        left = files()
        manifest = json.loads(left.pop("hanabi-analysis.json"))
        whole = [title for title, site in [("old", old), ("new", new)] if same_pages(left, site)]
        outcomes += whole or ["no index"]
        assert whole or (manifest["incomplete"] and "index.html" not in left)
        assert not list(temporary.iterdir())
        assert site("Old") == old
    assert files() == new
    assert set(outcomes) == {"old", "no index", "new"}


def same_pages(found, site):
    return found == {name: data for name, data in site.items() if name != "hanabi-analysis.json"}
