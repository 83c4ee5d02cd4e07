"""The stored notebooks, and ``pytest --nbval notebooks/``, typed in a copy of the project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import hanabi_analysis as ha
from hanabi_analysis.report import notebooks

ROOT = Path(__file__).parents[2]
CELLS = [
    "import hanabi_analysis as ha\npeople = ha.load_2017().participants",
    "ha.figures.save(ha.figures.score_by(people, 'ai'), 'figures/scores')",
    "print(len(people), 'people')",
]


@pytest.mark.parametrize("path", notebooks.shipped(), ids=lambda path: path.stem)
def test_stored_outputs_are_whole_and_clean(path):
    code = [cell for cell in notebooks.read(path).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [out for cell in code for out in cell.outputs if out.get("name") == "stderr"]
    assert not {"nbval-skip", "nbval-ignore-output"} & {
        tag for cell in code for tag in cell.metadata.get("tags", ())
    }


@pytest.fixture(scope="module")
def project(study, data, tmp_path_factory):
    """Our test settings and one small notebook, whose last stored output is off by one."""
    root = tmp_path_factory.mktemp("project")
    for folder in ("notebooks", "tests", "scratch"):
        (root / folder).mkdir()
    for name in ("conftest.py", "pyproject.toml", "tests/nbval.cfg", "tests/nbval_plugin.py"):
        shutil.copy(ROOT / name, root / name)
    path = root / "notebooks/small.ipynb"
    nbformat.write(
        nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS))), path
    )
    notebook = notebooks.run(path, root / "scratch", {"HANABI_DATA": str(data)})
    assert "image/png" in notebook.cells[1].outputs[0].data
    path.write_text(nbformat.writes(notebook).replace("228 people", "229 people"))
    return root


def nbval(project, **variables):
    """Run it where another Python is registered as the kernel, and matplotlib is set to agg."""
    kernel = project / "jupyter/kernels/python3/kernel.json"
    kernel.parent.mkdir(parents=True, exist_ok=True)
    kernel.write_text('{"argv": ["false"], "display_name": "Another", "language": "python"}')
    machine = {"JUPYTER_PATH": str(project / "jupyter"), "MPLBACKEND": "agg"}
    machine |= {"HANABI_CACHE": str(project / "cache"), "HANABI_REQUIRE_ALL": ""}
    command = [sys.executable, "-m", "pytest", "--nbval", "notebooks/"]
    environment = os.environ | machine | variables
    return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.needs_r
@pytest.mark.xdist_group("nbval")
def test_a_changed_number_fails_nbval(project, data):
    done = nbval(project, HANABI_DATA=os.path.relpath(data, project))
    assert "1 failed, 2 passed" in done.stdout, done.stdout
    assert "229 people" in done.stdout
    assert [path.name for path in (project / "notebooks").iterdir()] == ["small.ipynb"]


@pytest.mark.slow
@pytest.mark.xdist_group("nbval")
@pytest.mark.parametrize("missing", ["the public data", "rpy2"])
def test_without_the_data_or_r_the_notebooks_only_have_to_run(project, data, missing, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['rpy2'] = None")
    without_r = {"HANABI_DATA": str(data), "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}
    variables = without_r if missing == "rpy2" else {"HANABI_DATA": ""}
    done = nbval(project, **variables)
    assert done.returncode == 0, done.stdout
    assert "3 passed" in done.stdout
    assert f"without comparing their outputs: {missing} is" in done.stdout
    strict = nbval(project, **variables, HANABI_REQUIRE_ALL="1")
    assert strict.returncode != 0
    assert f"Cannot compare outputs: {missing} is" in strict.stderr


@pytest.mark.slow
def test_notebooks_that_share_a_kernel_share_nothing_that_shows(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    cells = [
        "import hanabi_analysis as ha\nstudy = ha.load_2017()",
        "print(study.games.score.sum())\nstudy.games['score'] = 0",
        "ax = ha.figures.score_by(study.participants, 'ai')",
    ]
    paths = [tmp_path / "first.ipynb", tmp_path / "second.ipynb"]
    for path in paths:
        code = list(map(nbformat.v4.new_code_cell, cells))
        nbformat.write(nbformat.v4.new_notebook(cells=code), path)
    variables = {"HANABI_DATA": "", "HANABI_CACHE": str(tmp_path), "HANABI_OFFLINE": "1"}
    for notebook in notebooks.run_all(paths, tmp_path, variables).values():
        [warning], [total], [figure] = (cell.outputs for cell in notebook.cells)
        assert "Using SIMULATED data" in warning.text
        assert int(total.text) == ha.demo_study().games.score.sum()
        assert "image/png" in figure.data
