"""Results stay right where games are set aside or shared, or where their order is not known."""

import json
import random

import numpy as np
import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.errors import ArgumentError, ModelError
from tests import invented

pytestmark = pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")

AIS = ["bot-a", "bot-b"]
CONSENT = '[consent]\nquestion = "share"\nyes = "Yes"\n'
SCORES = {"low": range(13), "high": range(15, 26), "quit": range(26)}
YEARS = "[questions.years]\nrange = [0, 50]\n"
PREFER = "[questions.prefer]\nrange = [1, 7]\ncompares = [1, 2]\n"
FUN = "[questions.fun]\nrange = [0, 100]\n"


def study_of(folder, games, toml="", top="", numbered=True, **surveys):
    """``games`` are the players of each, in order, and perhaps how it went: a key of `SCORES`.

    A survey called ``after`` has a row for each game.
    """
    folder, rng = folder / "study", random.Random(0)
    (folder / "games").mkdir(parents=True)
    for number, (first, second, *how) in enumerate(games, 100):
        allowed = SCORES[how[0]] if how else range(26)
        game = rng.choice([game for game, score in invented.played() if score in allowed])
        game = game | {"players": [first, second]}
        game |= {"actions": game["actions"][:5]} if how == ["quit"] else {}
        name = number if numbered else f"x{rng.getrandbits(32):x}"
        game |= {"id": number} if numbered else {}
        (folder / f"games/{name}.json").write_text(json.dumps(game))
    for name, rows in surveys.items():
        pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)
        keys = 'game = "Game"\n' if name == "after" else ""
        toml = f'[[surveys]]\nfile = "{name}.csv"\nparticipant = "PID"\n{keys}{toml}'
    ais = sorted({name for players in games for name in players} & {*AIS, "bot-c"})
    (folder / "study.toml").write_text(f"ais = {ais}\n{top}\n{toml}")
    return ha.load_study(folder)


def crossed(people, games=1):
    """Half of them meet each AI first."""
    return [(f"K{n}", ai) for n in range(people) for ai in AIS[:: (-1) ** n] for _ in range(games)]


def consenting(people, but=()):
    return [{"PID": p, "share": "No" if p in but else "Yes", "age": 31} for p in people]


def rising(people, games, length):
    """Ratings that gain 10 with each game of a block."""
    rng = random.Random(1)
    return [
        {"PID": p, "Game": n + 1, "fun": 20 + i + 10 * (n % length) + rng.randint(-1, 1)}
        for i, p in enumerate(people)
        for n in range(games)
    ]


def test_a_partners_refusal_changes_no_block_of_a_public_export(tmp_path):
    people, games = [f"K{n}" for n in range(24)], []
    for n, pair in enumerate(zip(people[::2], people[1::2], strict=True)):
        games += [pair, *((person, ai) for ai in AIS[:: (-1) ** n] for person in pair)]
    study = study_of(tmp_path, games, CONSENT, intake=consenting(people, but=["K0"]))
    study.export(tmp_path / "out", public=True)
    loaded, expected = ha.load_study(tmp_path / "out"), study.where(people=people[1:])
    assert loaded.blocks.query("participant == 'K1'").block.tolist() == [2, 3]
    found, right = (ha.Analysis(each).score().results["score"] for each in (loaded, expected))
    np.testing.assert_allclose(found[["estimate", "se"]], right[["estimate", "se"]])


def test_a_refusers_only_partner_is_counted_as_that_and_has_no_row(tmp_path):
    people = [f"Kim{n}" for n in range(8)]
    games = list(zip(people[::2], people[1::2], strict=True))
    toml = f"{CONSENT}[questions.age]\nrange = [18, 99]"
    study = study_of(tmp_path, games, toml, intake=consenting(people, but=["Kim0"]))
    study.export(tmp_path / "out", public=True)
    assert not [p for p in (tmp_path / "out").iterdir() if b"Kim1" in p.read_bytes()]
    flow = ha.Analysis(tmp_path / "out").sample().results["exclusions"].set_index("stage").people
    assert flow.to_dict() == {
        "Recruited": 8,
        "Set aside: played only with someone without consent": 1,
        "Set aside: no consent to publication": 1,
        "Analysed": 6,
    }


@pytest.mark.parametrize(
    "lost",
    [
        "ai == 'bot-a' and game_number in [2, 5]",
        "participant in ['K0', 'K1', 'K10', 'K11'] and game_number in [1, 4]",
    ],
)
def test_a_game_that_is_set_aside_still_counts_in_a_ratings_slope(tmp_path, lost):
    after = rising([f"K{n}" for n in range(12)], games=6, length=3)
    study = study_of(tmp_path, crossed(12, games=3), FUN, after=after)
    part = ha.Analysis(study.where(games=study.games.query(f"not ({lost})").game)).changes()
    np.testing.assert_allclose(part.results["changes"]["fun"].estimate, 10, atol=0.5)
    places, means = part._pieces[0].shown.axes[0].lines[0].get_data()
    np.testing.assert_allclose(means, 15.5 + 10 * places, atol=1)


def test_teams_ratings_of_each_game_have_a_slope(tmp_path):
    people = [f"K{n}" for n in range(24)]
    games = [pair for pair in zip(people[::2], people[1::2], strict=True) for _ in range(3)]
    study = study_of(tmp_path, games, FUN, after=rising(people, games=3, length=3))
    slope = ha.Analysis(study).changes().results["changes"]["fun"]
    assert slope.estimate.item() == pytest.approx(10, abs=0.5)
    assert slope["groups"].item() == 12


def test_teammates_who_part_ways_are_told_what_to_do(tmp_path):
    pairs = [(f"K{n}", f"K{n + 1}") for n in range(0, 16, 2)]
    study = study_of(tmp_path, [*pairs, *crossed(16)])
    assert "set their shared games aside" in repr(ha.Analysis(study).score())
    alone = study.where(games=study.games.dropna(subset="ai").game)
    assert ha.Analysis(alone).score().results["score"]["groups"].item() == 16


def test_no_order_is_made_up_from_the_names_of_files(tmp_path):
    games = [(f"K{n}", ai) for n in range(12) for ai in AIS]
    toml, intake = "[questions.age]\nrange = [18, 99]", consenting(f"K{n}" for n in range(12))
    study = study_of(tmp_path, games, toml, 'game_order = "unknown"', False, intake=intake)
    part = ha.Analysis(study).sample()
    assert "orders" not in part.results
    assert "met first" not in repr(part)
    with pytest.raises(ArgumentError, match="order of play is not known for 12 participants"):
        study.export(tmp_path / "out", "logs", private=True)


def test_a_share_that_allows_for_order_says_so_and_is_not_certain(tmp_path):
    games = [(f"K{n}", ai) for n in range(20) for ai in AIS[:: 1 if n < 14 else -1]]
    votes = [{"PID": f"K{n}", "best": AIS[n < 4 or n >= 14]} for n in range(20)]
    toml = f'[questions.best]\nanswers = {AIS}\nchooses = "ai"'
    part = ha.Analysis(study_of(tmp_path, games, toml, closing=votes)).choices()
    odds = np.sqrt((4.5 * 6.5) / (10.5 * 0.5))
    share = f"{odds / (1 + odds):.2f}".lstrip("0")
    assert f"10 of 20 chose bot-b over bot-a, an order-adjusted share of {share}," in repr(part)


@pytest.mark.parametrize("part", ["finding", "primary", "scales"])
def test_a_comparison_has_no_test_in_first_blocks_alone(tmp_path, part):
    rows = [{"PID": f"K{n}", "site": "xy"[n // 2 % 2], "prefer": n % 5 + 1} for n in range(16)]
    toml = "[questions.prefer]\nrange = [1, 5]\ncompares = [1, 2]"
    top = 'factors = ["site"]\nprimary = ["prefer"]'
    study = study_of(tmp_path, crossed(16), toml, top, closing=rows)
    first = study.where(games=study.games.query("block == 1").game)
    assert "No test of “Prefer”" in repr(getattr(ha.Analysis(first), part)())


@pytest.mark.parametrize("format", ["logs", "extract"])
def test_an_own_question_is_not_read_back_as_2017s(tmp_path, format):
    rows = [row | {"like": 4} for row in consenting(f"K{n}" for n in range(8))]
    toml = f"{CONSENT}[questions.age]\nrange = [18, 99]\n[questions.like]\nrange = [1, 7]"
    study_of(tmp_path, crossed(8), toml, intake=rows).export(tmp_path / "out", format)
    people = ha.load_study(tmp_path / "out", strict=True).participants
    assert (set(people.survey_age), set(people.survey_like)) == ({"31"}, {"4"})


def test_more_people_change_nobodys_rows_in_a_plan():
    plans = [ha.assign(n, AIS, {"site": ["lab", "home", "web"]}) for n in (7, 8, 11, 12)]
    for plan in plans:
        pd.testing.assert_frame_equal(plan, plans[-1][: len(plan)])
        counts = plan.site.value_counts() // 2
        assert counts.max() - counts.min() <= 1


def test_a_linked_study_toml_is_updated_where_it_is(tmp_path):
    study_of(tmp_path, crossed(4), intake=consenting(f"K{n}" for n in range(4)))
    link, real = tmp_path / "study/study.toml", tmp_path / "real.toml"
    link.rename(real)
    link.symlink_to(real)
    assert main(["init", "--update", str(link.parent)]) == 0
    assert link.is_symlink()
    assert "[consent]" in real.read_text()


def test_a_forks_own_answers_to_2017s_questions_are_settled_as_check_says(tmp_path):
    study_of(tmp_path, crossed(4)).export(tmp_path / "out", "logs", private=True)
    for number in range(4):
        survey = f"age {31 + number}\nexp {['None', 'Much'][number % 2]}\n"
        (tmp_path / f"out/log/survey{100 + 2 * number}.log").write_text(survey)
    asked = "\n".join(ha.load_study(tmp_path / "out").problems.message)
    assert "[questions.age]\n    range = [" in asked
    assert "[questions.hanabiexp]\n    answers = [" in asked
    toml = '[questions.age]\nrange = [18, 99]\n[questions.hanabiexp]\nanswers = ["None", "Much"]'
    (tmp_path / "out/study.toml").write_text(toml)
    people = ha.load_study(tmp_path / "out", strict=True).participants
    assert people.age.tolist() == [31, 32, 33, 34]
    assert people.hanabiexp.tolist() == ["None", "Much"] * 2


def with_years(people):
    return [{"PID": f"K{n}", "years": n} for n in range(people)]


def test_quitting_bad_games_is_taken_neither_for_learning_nor_for_experience(tmp_path):
    orders = [["low", "high", "quit", "high"], ["high", "low", "high", "quit"]]
    games = [(f"K{n}", AIS[n % 2], how) for n in range(24) for how in orders[n // 2 % 2]]
    trend = ha.Analysis(study_of(tmp_path / "late", games)).order().results["practice"]
    assert trend.lower.item() < 0 < trend.estimate.item()
    habits = [["low", "high"], ["quit", "high"]]
    games = [(f"K{n}", AIS[n % 2], how) for n in range(24) for how in habits[n >= 12]]
    study = study_of(tmp_path / "experienced", games, YEARS, intake=with_years(24))
    tau = ha.Analysis(study).survey_and_score().results["background"]
    assert tau.with_unfinished.item() < 0 < tau.tau.item()
    assert tau.p.item() == 1
    with pytest.raises(ModelError, match="12 of these 48 games are unfinished"):
        ha.stats.kendall(study.games.assign(years=range(48)), "years", "score")


def test_both_fits_hold_at_the_same_values_of_a_moderator(tmp_path):
    games = [(f"K{n}", AIS[n % 2], *["quit"] * (n < 6)) for n in range(40)]
    study = study_of(tmp_path, games, YEARS, 'moderators = ["years"]', intake=with_years(40))
    at = ha.Analysis(study).primary().results["primary_at"]["score"]
    assert at.years.tolist() == [6, 20, 33]


def test_a_second_block_does_not_pass_for_a_first(tmp_path):
    study = study_of(tmp_path, crossed(24))
    lost = study.games.query("block == 1").game[:8]
    analysis = ha.Analysis(study.where(games=study.games.game[~study.games.game.isin(lost)]))
    first = analysis.order().results["first_blocks"]["Score"]
    means = study.games.query("block == 1")[8:].groupby("ai", observed=True).score.mean()
    assert first.estimate.item() == pytest.approx(means["bot-b"] - means["bot-a"])
    assert (first.n.item(), first.dropped.item()) == (16, 8)
    assert "met first" not in repr(analysis.sample())


def test_a_pair_that_one_person_compared_leaves_the_others_their_tests(tmp_path):
    pairs = [AIS] * 12 + [["bot-a", "bot-c"]] * 10 + [["bot-b", "bot-c"]]
    games = [(f"K{n}", ai) for n, pair in enumerate(pairs) for ai in pair[:: (-1) ** n]]
    rows = [{"PID": f"K{n}", "prefer": 4 + (-1) ** n * (1 + n % 3)} for n in range(len(pairs))]
    part = ha.Analysis(study_of(tmp_path, games, PREFER, closing=rows)).scales()
    assert part.results["scales"]["prefer"].contrast.tolist() == ["bot-b - bot-a", "bot-c - bot-a"]
    assert "too few people compared" in repr(part)


def test_a_comparison_in_which_ai_and_factor_both_change_has_no_interaction(tmp_path):
    levels = [["off", "on"][:: (-1) ** (n // 2)] for n in range(24)]
    after = [
        {"PID": f"K{n}", "Game": game + 1, "told": own[game]}
        for n, own in enumerate(levels)
        for game in (0, 1)
    ]
    rows = [{"PID": f"K{n}", "prefer": n % 7 + 1} for n in range(24)]
    top = 'factors = ["told"]\nprimary = ["prefer"]'
    study = study_of(tmp_path, crossed(24), PREFER, top, after=after, closing=rows)
    assert set(ha.Analysis(study).primary().results) == {"primary", "primary_factor"}


def test_a_level_that_everyone_had_second_is_nobodys_own_word(tmp_path):
    after = [
        {"PID": f"K{n}", "Game": g, "told": ["off", "on"][g - 1]} for n in range(6) for g in (1, 2)
    ]
    games = [(row["PID"], "bot-a") for row in after]
    study = study_of(tmp_path, games, top='factors = ["told"]', after=after)
    assert "(off: 6; on: 6)" in repr(ha.Analysis(study).sample())


def test_answers_with_no_order_are_counted_by_ai(tmp_path):
    after = [
        {"PID": person, "Game": nth % 2 + 1, "seemed": "Human" if ai == "bot-a" else "Machine"}
        for nth, (person, ai) in enumerate(crossed(6))
    ]
    toml = '[questions.seemed]\nanswers = ["Human", "Machine"]\nordered = false'
    part = ha.Analysis(study_of(tmp_path, crossed(6), toml, after=after)).items()
    assert part.results["item_counts"]["Seemed"].to_numpy().tolist() == [
        ["Human", 6, 0],
        ["Machine", 0, 6],
    ]


def test_a_warm_up_with_another_person_is_no_first_ai(tmp_path):
    pairs = [(f"K{n}", f"K{n + 1}") for n in range(0, 20, 2)]
    study = study_of(tmp_path, [*pairs, *((f"K{n}", AIS[n // 2 % 2]) for n in range(24))])
    result = ha.Analysis(study).score().results["score"]
    assert (result.n.item(), result.dropped.item()) == (14, 0)


def test_a_survey_may_have_a_column_called_game_number(tmp_path):
    after = [row | {"game_number": 1} for row in rising([f"K{n}" for n in range(12)], 6, 3)]
    part = ha.Analysis(study_of(tmp_path, crossed(12, games=3), FUN, after=after)).changes()
    np.testing.assert_allclose(part.results["changes"]["fun"].estimate, 10, atol=0.5)
