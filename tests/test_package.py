import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hanabi_analysis as ha
from tools import data_dictionary, public_names

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "game": set(),
    "agents": {"game"},
    "formats": {"game"},
    "study": {"game", "agents", "formats"},
    "stats": {"study"},
    "figures": {"game", "formats", "study", "stats"},
    "report": {"formats", "study"},
    "abalone": {"formats.text"},
}


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, hanabi_analysis as ha; ha.load_study; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "hanabi_analysis.study.load" in loaded.stdout.split()
    assert not {"matplotlib", "statsmodels", "numba", "rpy2"} & set(loaded.stdout.split())


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    trees = [
        ast.parse(path.read_text()) for path in (ROOT / "hanabi_analysis" / package).rglob("*.py")
    ]
    modules = {
        node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)
    }
    ours = {
        name.removeprefix("hanabi_analysis.")
        for name in modules
        if name.startswith("hanabi_analysis.")
    }
    allowed = ("_", "errors", package, *MAY_IMPORT[package])
    assert ours
    assert not [name for name in ours if not name.startswith(allowed)]


def test_the_public_names_and_columns_are_pinned():
    """Users' programs rely on each line. Add lines as the package grows; never change one."""
    assert public_names.lines() == public_names.FILE.read_text().splitlines()


def test_every_public_name_has_an_example():
    things = {name: thing for name, thing in public_names.things().items() if callable(thing)}
    errors = (ha.HanabiAnalysisError, ha.HanabiAnalysisWarning)
    assert not [
        name
        for name, thing in things.items()
        if ">>>" not in inspect.getdoc(thing) and thing not in errors
    ]


def test_the_data_dictionary_is_current():
    assert data_dictionary.PAGE.read_text(encoding="utf-8") == data_dictionary.render()


@pytest.mark.parametrize("page", ["README.md", "docs/abalone.md"])
def test_the_manuals_examples_run(page, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ha, "load_study", lambda: demo, raising=False)
    blocks, names = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S), {}
    assert blocks
    for block in blocks:
        exec(block, names)


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "data/README.md"]:
        for link in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), (page.name, link)
