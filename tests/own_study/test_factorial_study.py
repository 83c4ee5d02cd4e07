"""The report on a 2 x 2 study, from its raw files, against plain R's results."""

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import hanabi_analysis as ha
from hanabi_analysis.cli import main

pytestmark = pytest.mark.slow
# The table and the row of each effect in the reference
PLACES = {
    "mine-intentional|hidden": ("primary_by_level", "condition == 'hidden'"),
    "mine-intentional|shown": ("primary_by_level", "condition == 'shown'"),
    "mine-intentional|average": ("primary", "contrast == 'bot-mine - bot-intentional'"),
    "shown-hidden|average": ("primary_factor", "contrast == 'shown - hidden'"),
    "interaction": ("primary_interaction", "term == 'ai[bot-mine]:condition[shown]'"),
    "block2-block1": ("order", "contrast == 'block 2 with its decks - block 1 with its decks'"),
}

BY_CLUBSANDWICH = [  # for trust: the CR2 error, its degrees of freedom, and p
    (*PLACES["mine-intentional|hidden"], 0.179115, 20.1173, 0.00426895),
    (*PLACES["interaction"], 0.271533, 38.6556, 1.14946e-07),
]


def cronbach(answers, weights=None):
    covariances, items = np.cov(answers.T, aweights=weights), answers.shape[1]
    return items / (items - 1) * (1 - covariances.trace() / covariances.sum())


@pytest.fixture(scope="module")
def out(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("factorial") / "report"
    assert main(["report", "--data", str(samples / "factorial-study"), "--out", str(folder)]) == 0
    return folder


@pytest.mark.xdist_group("factorial")
def test_the_tables_hold_every_effect(out, samples):
    def table(name):
        return pd.read_csv(out / f"tables/your_{name}.csv")

    expected = pd.read_csv(samples / "factorial-study-effects.csv")  # by lmer, clmm and R's tests
    linear, (_, hidden, shown, both, fisher, alpha) = expected[:18], expected[18:].itertuples()
    for row in linear.itertuples():
        name, where = PLACES[row.effect]
        found = table(name).query(where)
        (ours,) = found[found.outcome.str.lower() == row.outcome].itertuples()
        assert ours.estimate == pytest.approx(row.estimate, rel=1e-4), row
    for name, where, *robust in BY_CLUBSANDWICH:
        (ours,) = table(name).query(f"outcome == 'trust' and {where}").itertuples()
        assert [ours.se, ours.df, ours.p] == pytest.approx(robust, rel=1e-3)
    tests = table("primary_tests").query("term == 'ai:condition' and outcome == 'trust'")
    assert tests.p.item() == pytest.approx(BY_CLUBSANDWICH[1][-1], rel=1e-3)

    votes = pd.concat([table("choices_by_level_votes"), table("choices_votes")])
    for ours, row in zip(votes.itertuples(), (hidden, shown, both), strict=True):
        assert row.effect.endswith(f": {ours.votes} of {ours.n}")
        assert (ours.share, ours.p) == pytest.approx((row.estimate, row.p))
    assert table("choices_tests_votes").p.item() == pytest.approx(fisher.p)
    items = [f"trust_{number}" for number in range(1, 5)]
    blocks = ha.stats.coded(ha.load_study(samples / "factorial-study").blocks).dropna(subset=items)
    answers = blocks[items].astype(float) * [1, 1, -1, 1]
    assert cronbach(answers) == pytest.approx(alpha.estimate)
    each_person_once = 1 / blocks.groupby("participant").block.transform("size")
    ours = table("reliability").set_index("scale").alpha["trust"]
    assert ours == pytest.approx(cronbach(answers, each_person_once))
    assert table("exclusions").people.tolist() == [48, 0, 5, 43]


@pytest.mark.xdist_group("factorial")
def test_the_primary_outcomes_lead_and_the_rest_is_on_further_pages(out):
    index, page, behavior = (
        BeautifulSoup((out / name).read_bytes(), "html.parser").article
        for name in ("index.html", "10_your_study.html", "10_your_study_behaviour.html")
    )
    for first in index, page:
        assert "People scored higher with bot-mine than with bot-intentional overall" in first.text
        assert "“Workload” was higher with bot-intentional than with bot-mine" in first.text
        assert "at “hidden”, higher with bot-intentional than with bot-mine; at" in first.text
        assert first.img["src"] == "figures/your_finding.svg"
    assert page.find(href="tables/your_primary.csv")
    assert not page.find(href="tables/your_behavior.csv")
    assert behavior.find(href="tables/your_behavior.csv")
    assert "Exploratory" in behavior.find(class_="notice").text
    assert "Change over games" not in (out / "10_your_study_ratings.html").read_text("utf-8")
