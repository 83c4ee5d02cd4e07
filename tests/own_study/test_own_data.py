import hanabi_analysis as ha
from hanabi_analysis.api import is_own
from tests.studies import games_of, with_games


def test_the_public_data_is_nobodys_own(study):
    assert not is_own(study)
    assert not is_own(study.snapshot("paper"))
    assert is_own(with_games(study, games_of(study)[:100]))


def test_the_demo_is_nobodys_own_but_other_simulations_are(tmp_path):
    ha.demo_study(3).export(tmp_path / "demo", "logs")
    assert not is_own(ha.load_study(tmp_path / "demo"))
    assert is_own(ha.simulate(["full", "outer"], games=2))
