"""The rules on people, games and answers hold in whichever table or spelling they come."""

import json
import math

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from statsmodels.stats.power import TTestPower

import hanabi_analysis as ha
from hanabi_analysis import figures, stats
from hanabi_analysis.errors import ArgumentError, CannotFitError, ModelError
from hanabi_analysis.formats import hanab_live
from tests.stats.test_planning import pilot
from tests.studies import games_of

GAMES = pilot(games=3).assign(game=lambda rows: "g" + rows.index.astype(str))
PREFER = ["Much the first", "The first", "Neither", "The second", "Much the second"]
CONFIG = f"""
games = "games.jsonl"
ais = ["outer", "full"]
[[surveys]]
file = "after.csv"
participant = "PID"
game = "Game"
[[surveys]]
file = "closing.csv"
participant = "PID"
[questions.trust]
range = [1, 7]
[questions.years]
answers = {list(range(31))}
[questions.prefer]
answers = {PREFER}
compares = [1, 2]
"""


def write_study(folder, quit_every=0):
    """Twelve people play three games with each AI, and may leave some with ``outer`` early."""
    rng, lines, after, closing = np.random.default_rng(0), [], [], []
    for nth, game in enumerate(games_of(ha.simulate(["full", "full"], 72, rules="standard"))):
        person, place = divmod(nth, 6)
        ai = ["outer", "full"][(person + place // 3) % 2]
        logged = json.loads(hanab_live.write(game.record, False))
        logged |= {"id": nth, "players": [f"P{person}", ai]}
        if quit_every and ai == "outer" and nth % quit_every == 0:
            logged["actions"] = logged["actions"][:5]
        lines.append(json.dumps(logged))
        after.append({"PID": f"P{person}", "Game": place + 1, "trust": rng.integers(1, 8)})
        if place == 0:
            closing.append({"PID": f"P{person}", "years": person, "prefer": rng.choice(PREFER)})
    (folder / "games.jsonl").write_text("\n".join(lines))
    pd.DataFrame(after).to_csv(folder / "after.csv", index=False)
    pd.DataFrame(closing).to_csv(folder / "closing.csv", index=False)
    (folder / "study.toml").write_text(CONFIG)
    return ha.load_study(folder)


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("rated"))


@pytest.fixture(scope="module")
def quitting(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("quitting"), quit_every=3)


TESTS = {
    "paired": lambda rows, y: stats.paired(rows, outcome=y),
    "welch": lambda rows, y: stats.welch(rows, outcome=y),
    "mixed": lambda rows, y: stats.mixed(f"{y} ~ ai", rows),
    "scaled": lambda rows, y: stats.anova(f"scale({y}) ~ ai", rows),
    "power": lambda rows, y: stats.power(rows, 2, outcome=y),
}


@pytest.mark.parametrize("test", TESTS)
def test_unfinished_games_stop_a_test_of_score_in_any_table(quitting, test):
    seats = quitting.behavior.query("actor == 'human'")
    for rows in quitting.games, quitting.blocks, seats:
        with pytest.raises(ModelError, match="12 of these 72 games are unfinished"):
            TESTS[test](rows, "score")
    merged = seats.merge(quitting.games, on=["game", "participant", "ai"])
    with pytest.raises(ModelError, match="12 of these 72 games are unfinished"):
        TESTS[test](merged, "score_x")
    assert len(TESTS[test](quitting.blocks.drop(columns="games_unfinished"), "score"))
    assert len(TESTS[test](quitting.blocks, "trust"))


def test_the_analysis_allows_for_unfinished_games_itself(quitting):
    assert "with unfinished games" in repr(ha.Analysis(quitting).score()).lower()


@pytest.mark.parametrize("test", TESTS)
def test_a_comparison_of_two_blocks_is_not_counted_twice(rated, test):
    with pytest.raises(ModelError, match=r"counts it twice. ha.Analysis\(study\).scales"):
        TESTS[test](rated.blocks, "prefer")


def test_the_analysis_gives_the_mean_in_favour(rated):
    in_favour = rated.blocks.query("ai == 'full'").prefer.mean()
    found = ha.Analysis(rated).scales().results["scales"]["prefer"]
    assert found.contrast.item() == "full - outer"
    assert found.estimate.item() == pytest.approx(in_favour)


RENAMED = {
    "capital": lambda rows: rows.rename(columns={"participant": "Participant"}),
    "PID": lambda rows: rows.rename(columns={"participant": "PID"}),
    "spaced": lambda rows: rows.rename(columns={"participant": "Subject ID"}),
    "index": lambda rows: rows.set_index("participant"),
    "merged": lambda rows: rows.merge(rows[["game", "participant"]], on="game"),
    "half merged": lambda rows: rows[["game", "participant"]][::2].merge(rows, "right", "game"),
}


@pytest.mark.parametrize("renamed", RENAMED)
def test_people_are_known_by_any_usual_name(renamed):
    rows, means = RENAMED[renamed](GAMES), GAMES.pivot_table("score", "participant", "ai")
    assert stats.welch(rows).p.item() == pytest.approx(scipy.stats.ttest_rel(means.b, means.a)[1])
    needed = TTestPower().solve_power(1.5 / (means.b - means.a).std(), power=0.8, alpha=0.05)
    assert stats.power(rows, 1.5, games=3).people.item() == math.ceil(needed)
    assert stats.bootstrap(rows, len, resamples=2)["groups"].item() == 30


def test_two_columns_of_different_people_are_refused():
    rows = GAMES.rename(columns={"participant": "participant_x"}).assign(participant_y=0)
    with pytest.raises(ModelError, match="not clear whose a row is"):
        stats.welch(rows)


def test_power_refuses_what_the_models_refuse(rated):
    with pytest.raises(ModelError, match="mix the play of people with that of AIs"):
        stats.power(rated.behavior, 0.3, outcome="misplays")
    with pytest.raises(CannotFitError, match="too few to show how much people vary"):
        stats.power(GAMES.drop_duplicates("participant")[:3], 2)


def test_means_of_three_ratings_do_not_pass_for_single_ones(rated):
    means = rated.blocks.pivot_table("trust", "participant", "ai")
    single = math.sqrt(3) * (means.full - means.outer).std()  # were all of it luck
    needed = TTestPower().solve_power(0.5 / single, power=0.8, alpha=0.05)
    found = stats.power(rated.blocks, 0.5, outcome="trust", games=1).people.item()
    assert found == pytest.approx(needed, rel=0.15)


def test_a_team_counts_once_and_is_called_one():
    scores = np.random.default_rng(0).normal(15, 4, 12)
    teams = pd.DataFrame({"team_id": range(12), "score": scores, "ai": list("ab") * 6})
    members = pd.concat([teams] * 3, ignore_index=True).assign(participant=range(36))
    alone = teams.rename(columns={"team_id": "participant"})
    found, expected = (
        stats.bootstrap(rows, lambda r: r.score.mean(), resamples=200) for rows in (members, alone)
    )
    np.testing.assert_allclose(found[["lower", "upper"]], expected[["lower", "upper"]])
    by_person = stats.bootstrap(
        members, lambda r: r.groupby("participant").score.mean().mean(), resamples=200
    )
    np.testing.assert_allclose(by_person[["lower", "upper"]], expected[["lower", "upper"]])
    for result in found, stats.kendall(members, "team_id", "score"):
        assert "36 from 12 teams" in stats.sentences(result)[0]
    needed = stats.power(alone, 2, "between").people.item()
    assert stats.power(members, 2, "between").teams.item() == needed


@pytest.mark.parametrize("spelled", [int, str, lambda number: number / 2])
def test_answers_that_are_rising_numbers_count_as_those(spelled):
    given = [spelled(number) for number in [0, 1, 1, 6, 0, 7, 6, 7, 1, 7] * 3]
    rows = pd.DataFrame({"ai": list("aaaaabbbbb") * 3, "r": pd.Categorical(given, ordered=True)})
    expected = pd.Series(given).astype(float).groupby(rows.ai).mean()
    np.testing.assert_allclose(stats.means(rows, "ai", "r")["mean"], expected)
    assert stats.welch(rows, "ai", "r").estimate.item() == pytest.approx(expected.b - expected.a)
    marginal = stats.marginal_means("r ~ ai", rows, "ai")
    np.testing.assert_allclose(marginal.estimate, expected, rtol=0.15)
    assert "from 1" not in repr(figures.table(marginal))
    ax = figures.score_by(rows, "ai", "r")
    assert list(ax.get_yticks()) == [float(label.get_text()) for label in ax.get_yticklabels()]


def test_declared_answers_from_0_have_their_own_mean(rated):
    people = rated.participants.assign(everyone=1)
    assert stats.means(people, "everyone", "years")["mean"].item() == np.mean(range(12))


def test_numbers_that_fall_count_by_their_place():
    rows = pd.DataFrame({"r": pd.Categorical([9, 5], [9, 7, 5], ordered=True)})
    assert stats.coded(rows).r.tolist() == [1, 3]


def test_a_question_keeps_its_codes_without_its_unused_answers(demo):
    people = demo.participants.query("like > 'hate'")
    fewer = people.assign(like=people.like.cat.remove_unused_categories())
    expected = people.like.astype(str).map({"neutral": 3, "like": 4, "vlike": 5})
    assert stats.coded(fewer).like.tolist() == expected.tolist()
    assert list(figures.score_by(fewer, "ai", "like").get_yticks()) == [1, 2, 3, 4, 5]


def test_a_screen_names_the_event_of_each_outcome():
    rows = GAMES.drop_duplicates("participant").assign(x=np.arange(30) % 7)
    rows = rows.assign(won=[1, 2, 2] * 10, kept=[True, False] * 15)
    screened = stats.screen(stats.logistic, ["won ~ 1", "kept ~ 1"], rows, ["x"])
    first, second = stats.sentences(screened)
    assert "“won” being 2" in first
    assert "“kept” being true" in second
    assert "odds of “won” being 2 or “kept” being true" in repr(figures.table(screened))


def test_an_index_or_another_order_of_columns_changes_no_sentence(demo):
    people = demo.participants
    simple = stats.mixed("score ~ ai * gamer", people, pairs="ai", within="gamer")
    for result, key in (stats.means(people, "ai"), "ai"), (simple, "gamer"):
        for moved in result.set_index(key), result.iloc[:, ::-1]:
            assert stats.sentences(moved) == stats.sentences(result)
        with pytest.raises(ArgumentError, match=f"needs the result's column '{key}'"):
            stats.sentences(result.drop(columns=key))


@pytest.mark.parametrize(
    "call",
    [
        lambda: stats.mixed("score ~ ai", GAMES, pairs=True),
        lambda: stats.mixed("score ~ ai", GAMES, pairs=["ai"]),
        lambda: stats.marginal_means("score ~ ai", GAMES, ["ai"]),
        lambda: stats.tukey("score ~ ai", GAMES, ["ai"]),
        lambda: stats.means(GAMES, None),
        lambda: stats.means(GAMES, []),
        lambda: stats.means(GAMES, "ai", ["score"]),
        lambda: stats.kendall(GAMES, None, "score"),
        lambda: figures.trajectories(GAMES, "a"),
        lambda: figures.mosaic(pd.crosstab(GAMES.ai, GAMES.participant)),
        lambda: figures.specification_curve(GAMES),
    ],
)
def test_an_argument_of_the_wrong_kind_gets_a_plain_error(call):
    with pytest.raises(ArgumentError):
        call()


def test_answers_from_0_count_as_themselves_in_blocks_scales_and_the_analysis(tmp_path):
    write_study(tmp_path)
    config = CONFIG.replace("range = [1, 7]", f"answers = {list(range(11))}")
    scale = '[scales.doubt]\nitems = ["trust"]\nreverse = ["trust"]\n'
    (tmp_path / "study.toml").write_text(f'moderators = ["years"]\n{config}{scale}')
    study, given = ha.load_study(tmp_path), pd.read_csv(tmp_path / "after.csv").trust
    assert study.blocks.trust.mean() == pytest.approx(given.mean())
    assert study.blocks.doubt.mean() == pytest.approx(10 - given.mean())
    at = ha.Analysis(study).score().results["score_at"]["score"]
    years = np.percentile(range(12), [16, 50, 84], method="nearest")
    assert at.years.astype(int).tolist() == years.tolist()


def test_people_in_no_team_count_beside_teams():
    rows = GAMES.assign(team_id=GAMES.participant.map({0: "t", 1: "t"}))
    found = stats.bootstrap(rows, lambda sample: sample.score.mean(), resamples=20)
    assert found.estimate.item() == pytest.approx(GAMES.score.mean())
    assert (found["groups"].item(), stats.paired(rows).n.item()) == (29, 29)
