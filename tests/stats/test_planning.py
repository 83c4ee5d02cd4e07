"""Sample sizes against statsmodels and known variances, and the balance of plans."""

import itertools
import json
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.power import TTestIndPower, TTestPower

import hanabi_analysis as ha
from hanabi_analysis import secret
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.formats import hanab_live
from hanabi_analysis.stats import power
from tests.agents.test_settings import Mine
from tests.studies import games_of


def pilot(people=30, games=2, sds=(3, 2, 4), ais="ab", seed=0):
    """Games whose ``sds`` are those of the person, the person with that AI, and luck."""
    rng, shape = np.random.default_rng(seed), (people, len(ais), games)
    score = sum(rng.normal(0, sd, shape[:n] + (1,) * (3 - n)) for n, sd in enumerate(sds, 1))
    keys = pd.MultiIndex.from_product([range(people), list(ais), range(games)])
    rows = keys.to_frame(index=False, name=["participant", "ai", "game"])
    return rows.assign(score=score.ravel() + 5 * (rows.ai == "b"))


def blocks_of(games):
    blocks = games.groupby(["participant", "ai"]).score.agg(score="mean", games_played="size")
    return blocks.reset_index().assign(block=1)


@pytest.mark.parametrize("games", [1, 3])
@pytest.mark.parametrize("shape", [lambda rows: rows, blocks_of])
def test_it_equals_statsmodels(games, shape):
    rows = pilot(games=games)
    means = rows.pivot_table("score", "participant", "ai")
    size = 1.5 / (means.b - means.a).std()
    curve = power(shape(rows), 1.5, "within", games, [10, 40], alpha=0.01)
    assert list(curve) == ["design", "games", "people", "power"]
    assert list(curve.power) == pytest.approx(TTestPower().power(size, curve.people, 0.01), 1e-4)
    needed = TTestPower().solve_power(size, power=0.9, alpha=0.05)
    assert power(shape(rows), -1.5, "within", games, power=0.9).people.item() == math.ceil(needed)

    size = 1.5 / np.sqrt(means.var().mean())
    odd = power(shape(rows), 1.5, "between", games, 41).power.item()
    assert odd == pytest.approx(TTestIndPower().power(size, 20, 0.05, 21 / 20))
    needed = TTestIndPower().solve_power(size, power=0.8, alpha=0.05)
    assert power(shape(rows), 1.5, "between", games).people.item() == 2 * math.ceil(needed)


@pytest.mark.parametrize("games", [1, 8])
def test_more_games_average_out_luck_but_not_how_an_ai_suits_a_person(games):
    rows = pilot(2000, 3, ais="abc").sample(frac=0.6, random_state=0)
    within = TTestPower().solve_power(1 / np.sqrt(2 * (4 + 16 / games)), power=0.8, alpha=0.05)
    between = TTestIndPower().solve_power(1 / np.sqrt(13 + 16 / games), power=0.8, alpha=0.05)
    assert power(rows, 1, "within", games).people.item() == pytest.approx(within, rel=0.12)
    assert power(rows, 1, "between", games).people.item() == pytest.approx(2 * between, rel=0.06)


@pytest.mark.parametrize("design", ["within", "between"])
def test_neither_a_keen_player_nor_practice_sets_the_size(design):
    rows = pilot(200)
    plain = power(rows, 1, design).people.item()
    keen = pilot(1, 1000, (0, 0, 8)).assign(participant=-1)
    assert power(pd.concat([rows, keen]), 1, design).people.item() == pytest.approx(plain, rel=0.03)
    block = 1 + (rows.participant % 2 == (rows.ai == "a"))
    practised = rows.assign(block=block, score=rows.score + 9 * block)
    assert power(practised, 1, design).people.item() == pytest.approx(plain, rel=0.03)


def test_what_a_pilot_cannot_show_errs_on_the_safe_side():
    rows = pilot(300)
    for games in (1, 4):
        guess = power(blocks_of(rows), 2, games=games)
        assert guess.people.item() > power(rows, 2, games=games).people.item()
        assert "number of games matters, so this is an upper bound" in repr(ha.figures.table(guess))
    guess = power(rows[rows.ai == "a"], 2)
    assert guess.people.item() > power(rows, 2).people.item()
    assert "themselves saves, so this is an upper bound" in repr(ha.figures.table(guess))


def test_a_rating_gains_nothing_from_more_games():
    blocks = blocks_of(pilot()).rename(columns={"score": "trust"})
    assert len({power(blocks, 2, games=n, outcome="trust").people.item() for n in (1, 2, 9)}) == 1


def test_a_participant_has_one_games_score_however_many_they_played(study):
    people = study.participants
    found = power(people, 2, "between")
    assert found.equals(power(people[["ai", "score"]], 2, "between"))
    assert "228 rows; 0 left out" in repr(ha.figures.table(found))


def test_games_between_agents_cannot_plan_a_study_of_people():
    games = pd.concat(ha.simulate([ai, "full"], 10).games for ai in ["outer", "full"])
    with pytest.raises(ArgumentError, match="vary far less than people do"):
        power(games, 2, "between")


@pytest.mark.parametrize(
    "bad",
    [
        *({"difference": value} for value in (0, np.nan, "2", 1e-9)),
        *({"people": value} for value in (2, "many", [10, 2.5])),
        *({"design": "mixed"}, {"games": 0}, {"power": 80}, {"alpha": 5}),
    ],
)
def test_bad_arguments_to_power(bad):
    with pytest.raises(ArgumentError, match=next(iter(bad))):
        power(pilot(), **{"difference": 2} | bad)


def test_a_huge_difference_needs_the_fewest_people():
    assert power(pilot(), 100).people.item() == 4


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    count=st.integers(1, 6),
    levels=st.lists(st.integers(1, 3), max_size=2),
    games=st.integers(1, 3),
    sets=st.integers(1, 2),
    seed=st.integers(),
    within=st.booleans(),
)
def test_a_plan_is_balanced_within_each_cell(count, levels, games, sets, seed, within):
    ais, factors = list("abcdef"[:count]), {f"f{i}": range(n) for i, n in enumerate(levels)}
    orders = 2 * count if within and count in (3, 5) else count
    people, blocks = sets * orders * math.prod(levels), count if within else 1
    plan = ha.assign(people, ais, factors, games, seed, "within" if within else "between")
    assert list(plan) == ["participant", *factors, "block", "ai", "game_number", "deck"]
    assert plan.deck.between(1, 1000).all()
    assert not plan.duplicated(["participant", "deck"]).any()
    assert list(plan.game_number) == list(range(1, blocks * games + 1)) * people
    assert len(plan.drop_duplicates(["participant", *factors, "block", "ai"])) == people * blocks
    for _, cell in plan.assign(everyone=0).groupby(["everyone", *factors]):
        assert cell.participant.nunique() == sets * orders
        for other in ("block", "deck"):
            counts = pd.crosstab(cell[other], cell.ai)
            assert list(counts) == ais
            assert (counts.nunique(axis="columns") == 1).all()
        met = cell.groupby("participant").ai.unique()
        follows = Counter(pair for order in met for pair in itertools.pairwise(order))
        assert set(follows) == set(itertools.permutations(ais, 2) if within else ())
        assert len(set(follows.values())) <= 1


@pytest.mark.parametrize(
    ("ais", "levels", "design", "people"),
    [
        ("a", 2, "within", 4),
        ("ab", 2, "within", 8),
        ("abc", 3, "within", 36),
        ("ab", 3, "between", 24),
    ],
)
def test_a_factor_within_people_is_counterbalanced_with_the_ais(ais, levels, design, people):
    within = {"told": range(levels)}
    plan = ha.assign(people, list(ais), {"site": ["x", "y"]}, 2, design=design, within=within)
    assert list(plan) == ["participant", "site", "told", "block", "ai", "game_number", "deck"]
    plan["kind"] = plan.ai + plan.told.astype(str)
    blocks = levels * len(ais) if design == "within" else levels
    assert set(plan.groupby(["participant", "block", "kind"]).size()) == {2}
    assert set(plan.groupby("participant").kind.nunique()) == {blocks}
    for _, site in plan.groupby("site"):
        for other in ("block", "deck"):
            counts = pd.crosstab(site[other], site.kind).to_numpy()
            assert counts.shape[1] == levels * len(ais)
            assert counts.min() == counts.max()
        orders = site.groupby("participant").kind.unique()
        follows = Counter(pair for order in orders for pair in itertools.pairwise(order))
        assert len(follows) == levels * len(ais) * (blocks - 1)
        assert len(set(follows.values())) == 1


def test_a_plan_names_agents_as_play_does():
    assert set(ha.assign(6, [Mine(0), ha.agents.Full, "ours"]).ai) == {"mine", "full", "ours"}
    assert set(ha.assign(2, {"bold": Mine(1), "shy": Mine(0)}).ai) == {"bold", "shy"}


def test_power_scores_a_third_strike_by_the_rule_that_is_asked_for(demo):
    games = demo.games
    zero = games.assign(score=games.strict_score)
    assert power(games, 2, strikeout="zero").equals(power(zero, 2))
    assert power(games, 2, strikeout="keep").equals(power(games, 2))
    assert not power(games, 2).equals(power(zero, 2))
    with pytest.raises(ArgumentError, match="score a third strike 0"):
        power(zero, 2, strikeout="keep")


@pytest.mark.parametrize("people", [2, 14, 23])
def test_a_number_that_cannot_be_balanced_is_said_and_spread_evenly(people):
    with pytest.warns(ha.HanabiAnalysisWarning, match="multiple of 12, as 12"):
        plan = ha.assign(people, list("abc"), {"shown": ["yes", "no"]})
    sizes = plan.groupby("shown").participant.nunique()
    assert (sizes.sum(), sizes.max() - sizes.min()) == (people, people % 2)


def test_the_seed_fixes_a_plan_and_more_people_extend_it():
    plan = ha.assign(12, list("abc"), seed=1)
    assert plan.equals(ha.assign(24, list("abc"), seed=1).head(len(plan)))
    assert not plan.ai.equals(ha.assign(12, list("abc"), seed=2).ai)


@pytest.mark.parametrize(
    "bad",
    [
        *({"ais": value} for value in ("ab", [], ["a", "A"], [object()], [Mine(0), Mine(1)])),
        *({"within": value} for value in (["x"], {"block": [1, 2]}, {"x": []})),
        {"within": {"x": [1, 2]}, "factors": {"x": [1, 2]}},
        *({"factors": value} for value in (["x"], {"deck": [1, 2]}, {"x": "yes"})),
        *({"people": 0}, {"games": 501}, {"design": "mixed"}),
    ],
)
def test_bad_arguments_to_assign(bad):
    with pytest.raises(ArgumentError):
        ha.assign(**{"people": 4, "ais": ["a", "b"]} | bad)


def test_a_saved_plan_is_a_sheet_of_the_study_that_follows_it(tmp_path):
    plan = ha.assign(4, ["full", "outer"], {"condition": ["hidden", "shown"]}, games=2)
    (tmp_path / "games").mkdir()
    for row in plan.itertuples():
        (game,) = games_of(ha.simulate([row.ai, "full"], decks=[row.deck], rules="standard"))
        saved = json.loads(hanab_live.write(game.record, False))
        saved |= {"id": row.Index + 1, "players": [row.ai, row.participant]}
        (tmp_path / f"games/{row.Index + 1}.json").write_text(json.dumps(saved))
    plan.to_csv(tmp_path / "plan.csv", index=False)
    (tmp_path / "study.toml").write_text(
        'games = "games"\nais = ["full", "outer"]\nfactors = ["condition"]\n'
        '[[surveys]]\nfile = "plan.csv"\nparticipant = "participant"\n'
    )
    study = ha.load_study(tmp_path)
    assert study.problems.empty
    games = study.games.merge(study.participants[["participant", "condition"]])
    assert games[list(plan)].astype(str).equals(plan.astype(str))


def test_the_default_plan_is_the_same_for_its_user_and_for_nobody_else(tmp_path, monkeypatch):
    def plan(user, people=24, ais=("a", "b")):
        monkeypatch.setattr(secret, "secret_file", lambda: tmp_path / user / "secret")
        return ha.assign(people, ais, games=2)

    mine = plan("me")
    assert mine.equals(plan("me"))
    assert mine.equals(plan("me", people=48).head(len(mine)))
    others = [plan("outsider"), plan("me", ais=["a", "c"]), ha.assign(24, ["a", "b"], None, 2, 0)]
    assert not any(mine.deck.equals(other.deck) for other in others)
    (tmp_path / "me/secret").write_text("")
    with pytest.raises(ha.HanabiAnalysisError, match="restore it from a backup"):
        plan("me")
