import ast
import inspect
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import hanabi_analysis as ha
from tools import data_dictionary, public_names

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "hanabi_analysis"


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, hanabi_analysis as ha; ha.load_study; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "hanabi_analysis.loading" in loaded.stdout.split()
    assert not {"matplotlib", "statsmodels", "numba", "rpy2"} & set(loaded.stdout.split())


def check_layers(root):
    """import-linter's verdict on the package in ``root``, by the layers in pyproject.toml."""
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def test_imports_run_one_way():
    checked = check_layers(ROOT)
    assert checked.returncode == 0, checked.stdout


@pytest.mark.parametrize(
    ("module", "code", "says"),
    [
        ("stats/linear", "import hanabi_analysis.replication.paper as p", "stats.linear ->"),
        ("stats/linear", "from hanabi_analysis import eger2017", "stats.linear ->"),
        ("study/schema", "from .. import formats", "study.schema ->"),
        ("game/rules", "def late():\n from ..views import replay", "game.rules ->"),
        ("_helpers", "", "hanabi_analysis._helpers"),
    ],
)
def test_an_import_against_the_layers_or_a_module_outside_them_fails(tmp_path, module, code, says):
    shutil.copytree(SOURCE, tmp_path / SOURCE.name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    with (tmp_path / SOURCE.name / f"{module}.py").open("a") as file:
        file.write(f"\n{code}\n")
    checked = check_layers(tmp_path)
    assert checked.returncode == 1
    assert says in checked.stdout


def test_no_two_classes_share_a_name():
    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in SOURCE.rglob("*.py")]
    classes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    names = Counter(node.name.lstrip("_") for node in classes)
    assert names["Study"] == 1
    assert not [name for name, count in names.items() if count > 1]


def test_general_models_and_plots_load_nothing_of_the_2017_study():
    names = "ha.stats.mixed, ha.figures.table, ha.figures.likert"
    code = f"import sys, hanabi_analysis as ha; {names}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "hanabi_analysis.stats.mixed_models" in loaded.split()
    assert "eger2017" not in loaded
    assert "replication" not in loaded


def test_released_names_import_from_where_they_were():
    from hanabi_analysis.figures import mosaic
    from hanabi_analysis.stats import claims, paper
    from hanabi_analysis.stats.script import FORMULAS

    assert (mosaic, claims, paper) == (ha.figures.mosaic, ha.stats.claims, ha.stats.paper)
    assert FORMULAS is ha.stats.script.FORMULAS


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


@pytest.mark.filterwarnings("ignore:the data is simulated")  # as `power` must say of the demo
@pytest.mark.parametrize("page", ["README.md", "docs/abalone.md", "docs/views.md"])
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
