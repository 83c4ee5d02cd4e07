"""Invented studies of the kinds that mislead a test, each with a known effect or with none.

Each function takes a random generator and the size of the effect, and returns the p that a user
would read: NaN if there is no test. They use only what release 3 has too, unless they say so.
"""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd

import hanabi_analysis as ha
from hanabi_analysis import stats
from hanabi_analysis.api import contents_of
from hanabi_analysis.game.record import AI, HUMAN, Seat
from hanabi_analysis.study.codebook import Codebook, Question
from hanabi_analysis.study.contents import Contents, StudyGame
from tests.own_study.known_effects import factorial, invented
from tests.studies import games_of

UNEVEN = ["AB", "AB", "BA"]  # so that practice would pass for an effect of B
ANSWERS = list("12345")
QUESTIONS = {
    "place": Question("place", "Place", {}, kind="number", per_block=True),
    "like": Question("like", "Like", {a: a for a in ANSWERS}, per_block=True),
    "told": Question("told", "Told", {"no": "no", "yes": "yes"}, per_block=True, ordered=False),
    "years": Question("years", "Years", {}, kind="number"),
    "prefer": Question("prefer", "Prefer", {"A": "A", "B": "B"}, ordered=False, chooses=True),
}


def skewed(rng, size):
    """With mean 0 and SD 1. As in real games, the bad ones are very bad."""
    return (4 - rng.gamma(4, 1, size)) / 2


def played(rng, people, orders, games=2, effect=0, practice=1, luck=3):
    """A row a game. People differ in level, and in how well each AI suits them."""
    rows = pd.DataFrame(
        (f"p{person:03}", block + 1, ai, games * block + game + 1)
        for person in range(people)
        for block, ai in enumerate(orders[person % len(orders)])
        for game in range(games)
    ).set_axis(["participant", "block", "ai", "game_number"], axis="columns")
    person, block = (rows.groupby(keys).ngroup() for keys in ("participant", ["participant", "ai"]))
    level = 2 * rng.normal(size=people)[person] + rng.normal(size=len(rows))[block]
    level += effect * (rows.ai == "B") + practice * (rows.block - 1)
    spread = rows.ai.map(luck) if isinstance(luck, dict) else luck
    return rows.assign(score=12 + level + spread * skewed(rng, len(rows)), deck=rows.index + 1000)


@functools.cache
def _a_game():
    return games_of(ha.simulate(["full", "full"], games=1))[0]


def as_study(rows, primary="score", **stated):
    """Each row becomes a copy of one game, with that row's score, deck and answers."""
    games, surveys, template = [], {}, _a_game()
    for number, row in enumerate(rows.to_dict("records")):
        seats = (Seat(row["ai"], AI), Seat(row["participant"], HUMAN))
        record = replace(template.record, id=f"g{number}", seats=seats, seed=row["deck"])
        ending = "unfinished" if row.get("quit") else "deck_out"
        outcome = template.outcome._replace(points=round(row["score"]), ending=ending)
        games.append(StudyGame(record, outcome, row["participant"], number=row["game_number"]))
        surveys[record.id] = {name: str(row[name]) for name in QUESTIONS if name in row}
    codebook = Codebook({name: QUESTIONS[name] for name in QUESTIONS if name in rows})
    return ha.Study(Contents(games, codebook, surveys, primary=(primary,), **stated))


def result(study, *names):
    """The first of these tables that the main results have, or one without a test."""
    results = ha.Analysis(study).primary().results
    for name in names or ("primary", "primary_odds", "primary_votes"):
        if name in results:
            return pd.concat(results[name])
    return pd.DataFrame({"p": [np.nan], "p_holm": np.nan})


# The games of 2017, half of which two people played.


@functools.cache
def _games():
    return ha.load_study().games[["participant", "ai", "score", "strikeout"]]


def permuted(rng):
    """Each person's AIs swap names at random."""
    games = _games()
    person = pd.factorize(games.participant)[0]
    names = rng.permuted(np.tile(range(3), (person.max() + 1, 1)), axis=1)
    codes = names[person, games.ai.cat.codes]
    return games.assign(ai=pd.Categorical.from_codes(codes, dtype=games.ai.dtype))


def with_a_trait(rng):
    games = _games()
    return games.assign(trait=rng.normal(size=len(games))[pd.factorize(games.participant)[0]])


def welch_on_2017(rng, _):
    return stats.welch(permuted(rng)).p[0]


def anova_on_2017(rng, _):
    return stats.anova("score ~ ai", permuted(rng)).p[0]


def mixed_on_2017(rng, _):
    return stats.mixed("score ~ ai", permuted(rng)).p[1]


def logistic_on_2017(rng, _):
    return stats.logistic("strikeout ~ ai", permuted(rng), "participant").p[1]


def slope_on_2017(rng, _):
    return stats.coefficients("score ~ trait", with_a_trait(rng)).p[1]


def kendall_on_2017(rng, _):
    return stats.kendall(with_a_trait(rng), "trait", "score").p[0]


# Single functions, on small studies.


def mixed_within(rng, effect, people=24):
    rows = played(rng, people, ["AB", "BA"], effect=effect)
    blocks = rows.groupby(["participant", "block", "ai"], as_index=False).score.mean()
    return stats.mixed("score ~ ai + C(block)", blocks).p[1]


def mixed_with_eight(rng, effect):
    return mixed_within(rng, effect, people=8)


def anova_between(rng, effect):
    return stats.anova("score ~ ai", played(rng, 24, "ABC", games=1, effect=effect)).p[0]


def tukey_between(rng, effect):
    rows = played(rng, 24, "ABC", games=1, effect=effect)
    return stats.tukey("score ~ ai", rows, "ai").p.min()


def _unequal(rng):
    ai = np.repeat(["A", "B"], [40, 12])
    return pd.DataFrame({"ai": ai, "y": rng.normal(size=52) * np.where(ai == "A", 1, 2.5)})


def linear_unequal(rng, _):
    return stats.coefficients("y ~ ai", _unequal(rng)).p[1]


def ordinal_unequal(rng, _):
    rows = _unequal(rng)
    return stats.ordinal("y ~ ai", rows.assign(y=np.digitize(rows.y, [-1.5, -0.5, 0.5, 1.5]))).p[0]


def correlated_term_first(rng, _):
    cause = rng.normal(size=60)
    rows = {"cause": cause, "other": cause + rng.normal(size=60), "y": cause + rng.normal(size=60)}
    return stats.anova("y ~ other + cause", pd.DataFrame(rows)).p[0]


def logistic_within(rng, effect):
    rows = played(rng, 24, ["AB", "BA"], games=4, effect=effect, practice=0)
    return stats.logistic("won ~ ai", rows.assign(won=rows.score > 13), "participant").p[1]


def bootstrap(rng, _):
    rows = pd.DataFrame({"participant": range(12), "y": rng.normal(size=12)})
    found = stats.bootstrap(rows, lambda drawn: drawn.y.mean(), resamples=200)
    return float(found.lower[0] <= 0 <= found.upper[0])


def mediation(rng, _):
    """The mediator goes with the outcome, but the AI does not move it. Release 3 lacks this."""
    mediator = rng.normal(size=48)
    rows = pd.DataFrame({"ai": list("AB") * 24, "m": mediator, "y": mediator + skewed(rng, 48)})
    found = stats.mediation(rows, "ai", "m", "y", resamples=500)
    return float(found.lower[0] <= 0 <= found.upper[0])


# The analysis of one's own study.


def within(rng, effect):
    return result(as_study(played(rng, 24, UNEVEN, effect=effect))).p.iloc[0]


def between(rng, effect):
    return result(as_study(played(rng, 24, "AB", effect=effect))).p.iloc[0]


def item_within(rng, effect):
    rows = played(rng, 24, UNEVEN, games=1, effect=effect)
    rows["like"] = np.digitize(rows.score, [8, 11, 14, 17]) + 1
    return result(as_study(rows, "like")).p.iloc[0]


def unequal_spreads(rng, _):
    """The pair of AIs that takes in the one whose scores spread most."""
    orders = ["ABC", "BCA", "CAB", "CBA", "ACB", "BAC"]
    rows = played(rng, 24, orders, games=1, luck={"A": 2, "B": 2, "C": 6})
    return result(as_study(rows)).p.iloc[-1]


def ranks(rng, _):
    rows = played(rng, 24, ["AB", "BA"], games=1, practice=0)
    rows["place"] = rows.groupby("participant").score.rank()
    return result(as_study(rows, "place")).p.iloc[0]


def one_order(rng, _):
    return result(as_study(played(rng, 24, ["AB"], practice=2.5))).p.iloc[0]


def unknown_order(rng, _):
    """Half met B first, but the games are listed with A first. Release 3 cannot be told so."""
    rows = played(rng, 24, ["AB", "BA"]).sort_values(["participant", "ai"])
    rows["game_number"] = rows.groupby("participant").cumcount() + 1
    return result(as_study(rows, unordered=tuple(set(rows.participant)))).p.iloc[0]


def own_decks(rng, _):
    rows = played(rng, 24, ["AB", "BA"])
    rows["deck"] = 2 * (rows.ai == "B") + rows.game_number % 2
    return result(as_study(rows.assign(score=rows.score + rng.normal(size=4)[rows.deck]))).p.iloc[0]


def few_decks(rng, _):
    """Each of five decks suits one AI, by as much as in 2017. For decks in general, none does."""
    rows = played(rng, 150, "AB", games=1)
    rows["deck"] = rows.index % 5
    rows["score"] += rng.normal(0, 1.8, 10)[rows.index % 10]
    return result(as_study(rows), "primary_over_decks", "primary").p.iloc[0]


def quitting(rng, _):
    """With B, people quit the worst 40% of games, at a few points below their final score."""
    rows = played(rng, 24, ["AB", "BA"])
    rows["quit"] = (rows.ai == "B") & (rows.score < rows.score.quantile(0.4))
    rows["score"] -= rows.quit * rng.uniform(0, 4, len(rows))
    return result(as_study(rows)).p.iloc[0]


def _voting(rng, orders, for_b, for_last):
    rows = played(rng, 24, orders, games=1)
    last = rows.groupby("participant").ai.transform("last")
    lean = rng.logistic(size=24).repeat(2) + for_b + for_last * np.where(last == "B", 1, -1)
    return result(as_study(rows.assign(prefer=np.where(lean > 0, "B", "A")), "prefer")).p.iloc[0]


def choice_in_uneven_orders(rng, _):
    return _voting(rng, UNEVEN, 0, for_last=1.4)


def choice_in_even_orders(rng, effect):
    return _voting(rng, ["AB", "BA"], effect, for_last=0)


def _smallest(part, *names):
    tables = [part.results[name] for name in names if name in part.results]
    tests = pd.concat([pd.concat(each) if isinstance(each, dict) else each for each in tables])
    return tests.get("p_holm", tests.p).min()


def _with_a_survey(rng, **effects):
    seed, orders = int(rng.integers(1e9)), [tuple(order) for order in UNEVEN]
    return ha.Analysis(invented("within", 24, seed, orders=orders, **effects))


def scales(rng, effect):
    return _smallest(_with_a_survey(rng, practice=2.5, trust=effect).scales(), "scales")


def ratings_against_score(rng, effect):
    analysis = _with_a_survey(rng, practice=2.5, per_point=effect)
    return _smallest(analysis.survey_and_score(), "ratings", "ratings_odds")


def order(rng, effect):
    return _smallest(_with_a_survey(rng, score=3, trust=0.6, practice=effect).order(), "order")


def interaction(rng, effect):
    study = factorial("within", 24, int(rng.integers(1e9)), on=effect, practice=2.5)
    study = ha.Study(replace(contents_of(study), primary=("effort",)))
    return result(study, "primary_interaction").p.iloc[0]


# Designs that release 3 cannot state. Each test is of the true effect, and so of the interval.


def _covers(table, truth):
    """As a p: 0 if the first row's interval misses the truth, and NaN if it has none."""
    lower, upper = table.lower.iloc[0], table.upper.iloc[0]
    return np.nan if np.isnan(lower) else float(lower <= truth <= upper)


def with_questions(rows, questions, **stated):
    """As `as_study`, with further questions. A change of ``told`` ends a block."""
    contents = contents_of(as_study(rows, **stated))
    surveys = {
        game: answers | {name: f"{rows[name].iloc[int(game[1:])]:.2f}" for name in questions}
        for game, answers in contents.surveys.items()
    }
    numbers = {}
    for game, (person, block) in enumerate(zip(rows.participant, rows.block, strict=True)):
        numbers.setdefault(person, {})[f"g{game}"] = block
    codebook = Codebook(contents.codebook.questions | questions)
    return ha.Study(replace(contents, surveys=surveys, codebook=codebook, block_numbers=numbers))


def _rating(name, **options):
    return {name: Question(name, name.title(), {}, kind="number", per_block=True, **options)}


def factor_within(rng, _):
    """One AI. The effect of being told varies by person, and the orders are uneven."""
    rows = played(rng, 24, UNEVEN, effect=1.5)
    rows = rows.assign(told=rows.ai.map({"A": "no", "B": "yes"}), ai="A")
    return _covers(result(with_questions(rows, {}, factors=("told",)), "primary_factor"), 1.5)


def factor_within_by_ai(rng, _):
    """Four blocks a person, in a Latin square. Being told helps equally with both AIs."""
    rows = played(rng, 24, ["ABDC", "BCAD", "CDBA", "DACB"], games=1)
    rows["told"] = np.where(rows.ai.isin(["C", "D"]), "yes", "no")
    rows["ai"] = rows.ai.replace({"C": "A", "D": "B"})
    rows["score"] += 2 * (rows.told == "yes")
    return _covers(result(with_questions(rows, {}, factors=("told",)), "primary_interaction"), 0)


def comparison(rng, _):
    """People favour B by half a step, and their last partner by a whole one."""
    rows = played(rng, 24, UNEVEN, games=1)
    last = np.where(rows.groupby("participant").ai.transform("last") == "B", 1, -1)
    for_b = 0.5 + last + skewed(rng, 24).repeat(2)
    rows["favor"] = np.where(rows.ai == "B", for_b, -for_b)
    study = with_questions(rows, _rating("favor", compares=True), primary="favor")
    return _covers(result(study), 0.5)


def moderator(rng, _):
    """Years are skewed, and scores spread more among people with many."""
    rows = played(rng, 30, UNEVEN, games=1)
    rows["years"] = rng.gamma(2, 2, 30).round().repeat(2).astype(int)
    rows["score"] += (rows.ai == "B") * rows.years * rng.normal(0.3, 0.2, 30).repeat(2)
    return _covers(result(as_study(rows, moderators=("years",)), "primary_moderator"), 0.3)


def change_over_games(rng, _):
    """Trust falls over three games, faster with B, and at a rate that varies by person."""
    rows = played(rng, 24, UNEVEN, games=3)
    slope = rng.normal(-0.2, 0.4, 48).repeat(3) - 0.3 * (rows.ai == "B")
    rows["trust"] = rows.score / 3 + slope * ((rows.game_number - 1) % 3)
    changes = ha.Analysis(with_questions(rows, _rating("trust", per_game=True))).changes()
    return _covers(changes.results["changes_differ"]["trust"], -0.3)


def planned(design):
    """A study of the size that `power` gives for 80%, from a pilot too large to err."""
    orders = ["AB", "BA"] if design == "within" else "AB"

    @functools.cache
    def people(effect):
        pilot = played(np.random.default_rng(0), 4000, ["AB", "BA"])
        count = stats.power(pilot, effect, design, games=2).people.item()
        return count + count % 2

    def situation(rng, effect):
        return result(as_study(played(rng, people(1.5), orders, effect=effect))).p.iloc[0]

    return situation
