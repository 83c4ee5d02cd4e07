"""A simulated study of the real one's shape. docs/agents.md gives its model in words."""

import random
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from statistics import NormalDist

from hanabi_analysis._simulated import ID_PREFIX
from hanabi_analysis.agents.intentional import Full
from hanabi_analysis.agents.play import AIS, play_on, resolve
from hanabi_analysis.eger2017.questions import CODEBOOK, QUESTIONS, RATINGS
from hanabi_analysis.game.cards import shuffled_deck
from hanabi_analysis.game.moves import Move
from hanabi_analysis.game.record import AI, HUMAN, Record, Seat
from hanabi_analysis.game.rules import SERVER
from hanabi_analysis.game.view import View
from hanabi_analysis.study.codebook import Answers
from hanabi_analysis.study.contents import Contents, Game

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


@dataclass
class Imperfect:
    """A stand-in for a person: it plays as `Full` does, but slips into a random move."""

    slip: float

    def act(self, view: View, rng: random.Random) -> Move:
        """Choose a move."""
        return rng.choice(view.legal_moves()) if rng.random() < self.slip else Full().act(view, rng)


def contents(people: int, seed: int) -> Contents:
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
        own = list(
            _games(
                f"{ID_PREFIX}{number:04}", count, Imperfect(SLIPS[answers["hanabiexp"]]), rng, seed
            )
        )
        answers |= _ratings(own[0], rng)
        skips = 1 if rng.random() < SKIPS_SURVEY else SKIPS_QUESTION
        given = {name: answer for name, answer in answers.items() if rng.random() >= skips}
        surveys[own[0].id] = given | {"publish": "yes"}
        games += own
    return Contents(games, CODEBOOK, surveys, simulated=True)


def _background(rng: random.Random) -> Answers:
    """The questions on experience share a cause, so their answers go together."""
    keenness, answers = rng.gauss(), {}
    for name, shares in SHARES.items():
        latent = 0.8 * keenness + 0.6 * rng.gauss() if name in EXPERIENCE else rng.gauss()
        code = bisect(list(accumulate(shares[:-1])), NormalDist().cdf(latent))
        answers[name] = list(QUESTIONS[name].labels)[code]
    return answers


def _ratings(game: Game, rng: random.Random) -> Answers:
    mood, answers = PER_POINT * (game.outcome.points - 10) + 0.7 * rng.gauss(), {}
    for name in RATINGS:
        bonus = FULL_SEEMS_INTENTIONAL if (name, game.ai) == ("intention", "full") else 0
        code = bisect(RATING_CUTS, mood + bonus + 0.7 * rng.gauss())
        answers[name] = list(QUESTIONS[name].labels)[code]
    return answers


def _games(
    person: str, count: int, human: Imperfect, rng: random.Random, seed: int
) -> Iterator[Game]:
    time, follows = round(START + rng.expovariate(1 / (6 * DAY))), None
    for number in range(1, count + 1):
        ai, deck = rng.choice(AIS), rng.randint(6, 10_000) if follows else rng.randint(1, 5)
        name = f"{person}-{number:03}" if follows else person
        seats = (Seat(ai, AI), Seat("You", HUMAN))
        opening = Record(name, seats, SERVER, shuffled_deck(deck), deck, (), b"")
        record, outcome = play_on(opening, 0, [resolve(ai), human], str(seed))
        yield Game(record, outcome, person, follows, number, float(time))
        pause = rng.randint(DAY // 2, 2 * DAY) if rng.random() < 0.08 else rng.randint(120, 900)
        time, follows = time + pause, name
