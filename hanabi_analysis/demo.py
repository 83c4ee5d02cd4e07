"""Simulated studies: one of the 2017 shape, and one as people run them today.

In the first, each game has a random AI, and another follows with probability 0.65. Two heavy
players play ``people`` more games each. A person plays as `Full` does, but slips into a random move
the more often the less experience they have, and does not learn. The four questions on experience
share a normal factor, with loading 0.8. A rating is 0.06 a point, plus the person's mood and noise
(each normal, SD 0.7), cut into five answers. Surveys and questions are skipped at random.

docs/methods.md gives the second one's model.
"""

import random
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from statistics import NormalDist

from hanabi_analysis.agents.rule_based import Full
from hanabi_analysis.agents.running import AIS, play_on, resolve
from hanabi_analysis.eger2017.questions import CODEBOOK, QUESTIONS, RATINGS
from hanabi_analysis.game.record import AI, HUMAN, Record, Seat
from hanabi_analysis.game.rules import SERVER, Move
from hanabi_analysis.game.view import View
from hanabi_analysis.metadata import ID_PREFIX
from hanabi_analysis.study.codebook import NUMBER, Answers, Codebook, Question, Scale
from hanabi_analysis.study.contents import Contents, StudyGame

# The study of 2017
# The shares of each answer, lowest first. Age and gamer are independent of all else.
SHARES = {
    "age": (0.5, 0.3, 0.1, 0.1),
    "gamer": (0.15, 0.85),
    "boardgameexp": (0.05, 0.1, 0.2, 0.65),
    "hanabiexp": (0.2, 0.2, 0.35, 0.25),
    "recent": (0.15, 0.1, 0.15, 0.6),
    "maxscore": (0.4, 0.25, 0.2, 0.15),
}
EXPERIENCE = ("boardgameexp", "hanabiexp", "recent", "maxscore")
SLIPS = {"new": 0.24, "dabbling": 0.14, "intermediate": 0.08, "expert": 0.03}  # by hanabiexp
RATING_CUTS = (-1.4, -0.4, 0.6, 1.6)
PER_POINT = 0.06  # on every rating
FULL_SEEMS_INTENTIONAL = 0.7
SKIPS_SURVEY, SKIPS_QUESTION = 0.05, 0.01
PLAYS_AGAIN = 0.65
START = datetime(2017, 3, 16, tzinfo=UTC).timestamp()
DAY = 86_400

# Today's study
# The chances of a random move
AI_SLIPS = {"erratic": 0.12, "steady": 0.0}
PERSON_SLIPS = {"none": 0.3, "1-10": 0.15, "more than 10": 0.03}  # by experience, in a first game
PRACTICE = 0.6  # what each game leaves of a person's chance
GAMES_A_BLOCK = 2
DROPS_OUT = 0.05  # after the first block
# On trust, in steps of the answer scale
STEADY_IS_TRUSTED, TRUST_PER_POINT = 0.6, 0.15

_AGREEMENT = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]
_CUTS = (-1.5, -0.5, 0.5, 1.5)
_TRUST = {
    "trust_1": "I could rely on my partner",
    "trust_2": "I understood its hints",
    "trust_3": "I doubted its moves",
}
_REVERSED = "trust_3"
_BLOCK_ITEMS = {**_TRUST, "pace": "The pace suited me"}
_QUESTIONS = [
    Question("age", "Age", {}, kind=NUMBER, named=True),
    Question("experience", "Hanabi games played before", {each: each for each in PERSON_SLIPS}),
    *(
        Question(name, title, {each: each for each in _AGREEMENT}, per_block=True)
        for name, title in _BLOCK_ITEMS.items()
    ),
    Question("effort", "Effort", {}, kind=NUMBER, per_block=True, named=True),
    Question("publish", "Consents to publication", {"no": "no", "yes": "yes"}),
]
_TRUST_CODEBOOK = Codebook(
    {question.name: question for question in _QUESTIONS},
    scales={"trust": Scale("Trust", tuple(_TRUST), (_REVERSED,))},
)


@dataclass
class Imperfect:
    """A stand-in for a person: it plays as `Full` does, but slips into a random move."""

    slip: float

    def act(self, view: View, rng: random.Random) -> Move:
        """Choose a move."""
        return rng.choice(view.legal_moves()) if rng.random() < self.slip else Full().act(view, rng)


def study_like_2017(people: int, seed: int) -> Contents:
    """The games and answers of `hanabi_analysis.demo_study`."""
    games, surveys = [], {}
    for number in range(1, people + 1):
        rng = random.Random(f"{seed}:person {number}")
        answers = _background(rng)
        count = 1
        while rng.random() < PLAYS_AGAIN:
            count += 1
        if number <= 2:
            count += people
        human = Imperfect(SLIPS[answers["hanabiexp"]])
        played = list(_games(f"{ID_PREFIX}{number:04}", count, human, rng, seed))
        answers |= _ratings(played[0], rng)
        skips = 1 if rng.random() < SKIPS_SURVEY else SKIPS_QUESTION
        given = {name: answer for name, answer in answers.items() if rng.random() >= skips}
        surveys[played[0].id] = given | {"publish": "yes"}
        games += played
    return Contents(games, CODEBOOK, surveys, simulated=True)


def two_ai_study(people: int, seed: int, design: str) -> Contents:
    """The games and answers of `hanabi_analysis.demo_study` with a ``design``."""
    games, surveys = [], {}
    for number in range(1, people + 1):
        rng, person = random.Random(f"{seed}:{design} {number}"), f"{ID_PREFIX}{number:04}"
        experience = rng.choice(list(PERSON_SLIPS))
        background = {"age": str(rng.randint(18, 65)), "experience": experience, "publish": "yes"}
        leanings = {name: rng.gauss(0, 0.6) for name in ("trust", "pace", "effort")}
        order = sorted(AI_SLIPS, reverse=number % 2 == 0)
        plays_on = design == "within" and rng.random() >= DROPS_OUT
        for place, ai in enumerate(order if plays_on else order[:1]):
            block = list(_block(person, place, ai, PERSON_SLIPS[experience], rng))
            surveys[block[0].id] = _block_ratings(block, leanings, rng)
            if place == 0:
                surveys[block[0].id] |= background
            games += block
    title = f"A simulated {design}-subjects study"
    return Contents(games, _TRUST_CODEBOOK, surveys, simulated=True, title=title)


def _background(rng: random.Random) -> Answers:
    """A person's answers about themselves. Those on experience share a cause."""
    keenness, answers = rng.gauss(), {}
    for name, shares in SHARES.items():
        latent = 0.8 * keenness + 0.6 * rng.gauss() if name in EXPERIENCE else rng.gauss()
        code = bisect(list(accumulate(shares[:-1])), NormalDist().cdf(latent))
        answers[name] = list(QUESTIONS[name].labels)[code]
    return answers


def _ratings(game: StudyGame, rng: random.Random) -> Answers:
    mood, answers = PER_POINT * (game.outcome.points - 10) + 0.7 * rng.gauss(), {}
    for name in RATINGS:
        bonus = FULL_SEEMS_INTENTIONAL if (name, game.ai) == ("intention", "full") else 0
        code = bisect(RATING_CUTS, mood + bonus + 0.7 * rng.gauss())
        answers[name] = list(QUESTIONS[name].labels)[code]
    return answers


def _games(
    person: str, count: int, human: Imperfect, rng: random.Random, seed: int
) -> Iterator[StudyGame]:
    time, follows = round(START + rng.expovariate(1 / (6 * DAY))), None
    for number in range(1, count + 1):
        ai = rng.choice(AIS)
        deck = rng.randint(6, 10_000) if follows else rng.randint(1, 5)
        name = f"{person}-{number:03}" if follows else person
        seats = (Seat(ai, AI), Seat("You", HUMAN))
        opening = Record.opening(name, seats, SERVER, deck)
        record, outcome = play_on(opening, 0, [resolve(ai), human], str(seed))
        yield StudyGame(record, outcome, person, follows, number, float(time))
        pause = rng.randint(DAY // 2, 2 * DAY) if rng.random() < 0.08 else rng.randint(120, 900)
        time, follows = time + pause, name


def _block(
    person: str, place: int, ai: str, slip: float, rng: random.Random
) -> Iterator[StudyGame]:
    seats = (Seat(ai, AI), Seat(person, HUMAN))
    for number in range(place * GAMES_A_BLOCK + 1, (place + 1) * GAMES_A_BLOCK + 1):
        name, deck = f"{person}-{number}", rng.randint(1, 1_000_000)
        opening = Record.opening(name, seats, SERVER, deck)
        players = [Imperfect(AI_SLIPS[ai]), Imperfect(slip * PRACTICE ** (number - 1))]
        yield StudyGame(*play_on(opening, 0, players, str(deck)), participant=person, number=number)


def _block_ratings(
    block: list[StudyGame], leanings: dict[str, float], rng: random.Random
) -> Answers:
    def answer(level: float) -> str:
        return _AGREEMENT[bisect(_CUTS, level + rng.gauss(0, 0.6))]

    points = sum(game.outcome.points for game in block) / len(block)
    trust = leanings["trust"] + TRUST_PER_POINT * (points - 15) + rng.gauss(0, 0.4)
    trust += STEADY_IS_TRUSTED * (0.5 if block[0].ai == "steady" else -0.5)
    answers = {name: answer(-trust if name == _REVERSED else trust) for name in _TRUST}
    effort = 50 + 15 * leanings["effort"] + rng.gauss(0, 8)
    return answers | {"pace": answer(leanings["pace"]), "effort": f"{effort:.0f}"}
