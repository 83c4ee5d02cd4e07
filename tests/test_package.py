import subprocess
import sys

from tools import data_dictionary


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, hanabi_analysis as ha; ha.load_study; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "hanabi_analysis" in loaded.stdout.split()
    assert not {"matplotlib", "statsmodels", "numba", "rpy2"} & set(loaded.stdout.split())


def test_the_data_dictionary_is_current():
    assert data_dictionary.PAGE.read_text(encoding="utf-8") == data_dictionary.render()
