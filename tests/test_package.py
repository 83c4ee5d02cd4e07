import inspect
import re
import subprocess
import sys
from pathlib import Path

import hanabi_analysis as ha
from tools import data_dictionary, public_names

ROOT = Path(__file__).parents[1]


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, hanabi_analysis as ha; ha.load_study; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "hanabi_analysis.api" in loaded.stdout.split()
    assert not {"matplotlib", "statsmodels", "numba", "rpy2"} & set(loaded.stdout.split())


def test_imports_run_one_way():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


def test_general_models_and_plots_load_nothing_of_the_2017_study():
    names = "ha.stats.mixed, ha.figures.table, ha.figures.likert"
    code = f"import sys, hanabi_analysis as ha; {names}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "hanabi_analysis.stats.mixed_models" in loaded.split()
    assert "eger2017" not in loaded
    assert "replication" not in loaded


def test_the_public_names_and_columns_are_pinned():
    """Users' programs rely on each line. One that changes needs a step in docs/upgrading.md."""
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


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor and target.suffix == ".md":
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                anchors = [re.sub(r"[^\w -]", "", words).replace(" ", "-") for words in headings]
                assert anchor in anchors, (page.name, file, anchor)
