import pytest

import hanabi_analysis as ha
from hanabi_analysis.api import is_own
from tests.logs import write_study
from tests.studies import games_of, with_games


def test_the_public_data_is_nobodys_own(study):
    assert not is_own(study)
    assert is_own(study.snapshot("paper"))  # the notebooks need the whole
    assert is_own(with_games(study, games_of(study)[:100]))


def test_the_demo_is_nobodys_own_but_other_simulations_are(demo, tmp_path):
    demo.export(tmp_path / "demo", "logs")
    assert not is_own(ha.load_study(tmp_path / "demo"))
    assert is_own(ha.demo_study(3))
    assert is_own(ha.simulate(["full", "outer"], games=2))


@pytest.mark.parametrize("format", ["csv", "parquet", "logs"])
def test_the_2017_notebooks_take_an_export_of_the_public_data(study, format, tmp_path, monkeypatch):
    with pytest.warns(ha.HanabiAnalysisWarning, match="the list of problems"):
        study.export(tmp_path, format)
    monkeypatch.setenv("HANABI_DATA", str(tmp_path))
    assert ha.load_2017().edition == "all"


def test_given_another_study_they_say_which_notebook_to_open(tmp_path, monkeypatch):
    monkeypatch.setenv("HANABI_DATA", str(write_study(tmp_path)))
    with pytest.raises(ha.HanabiAnalysisError, match=r"Open 10_your_study\.ipynb"):
        ha.load_2017()
