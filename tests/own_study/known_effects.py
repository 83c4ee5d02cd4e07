"""Studies whose effects are known, made without the library's own example.

A game's score is drawn first. The study then gets a real game that ended on that score.
"""

import functools
import random
import zlib
from bisect import bisect
from dataclasses import replace
from itertools import cycle, permutations

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.demo import Imperfect
from hanabi_analysis.game.record import AI, HUMAN, Seat
from hanabi_analysis.study.codebook import Codebook, Question, Scale
from hanabi_analysis.study.contents import Contents, StudyGame
from tests.studies import games_of

ANSWERS = ["never", "rarely", "sometimes", "often", "always"]
ITEMS = ("a", "b", "c")  # of the scale "trust"; c is reversed
PARTS = ("finding", "sample", "score", "order", "scales", "items", "survey_and_score", "behavior")
PARTS += ("primary", "choices", "methods")


def choice(name, title=None, per_block=True):
    return Question(name, title or f"Item {name}", {a: a for a in ANSWERS}, per_block=per_block)


QUESTIONS = {
    **{name: choice(name) for name in ITEMS},
    "effort": Question("effort", "Effort", {}, kind="number", per_block=True),
    "age": Question("age", "Age", {}, kind="number"),
    "skill": choice("skill", "Plays cards", per_block=False),
}
CODEBOOK = Codebook(QUESTIONS, scales={"trust": Scale("Trust", ITEMS, ("c",))})
LEVELS = ("off", "on")  # of the factor "help"


class AtRandom:
    """It can play with any number of others."""

    def act(self, view, rng):
        return rng.choice(view.legal_moves())


@functools.cache
def _games_by_score():
    found = {}
    for slip in (0.0, 0.1, 0.3):
        for game in games_of(ha.simulate([Imperfect(slip), Imperfect(slip)], games=60, seed=1)):
            found.setdefault(game.score, []).append(game)
    return found


def game(name, person, number, ai, score, rng):
    pool = _games_by_score()
    played = rng.choice(pool[min(pool, key=lambda points: abs(points - score))])
    seats = (Seat(ai, AI), Seat(person, HUMAN))
    # The seed names the deck. The pool's would be shared, and would give the score away.
    record = replace(played.record, id=name, seats=seats, seed=zlib.crc32(name.encode()))
    return StudyGame(record, played.outcome, person, None, number)


def invented(design, people=24, seed=0, ais=("A", "B"), orders=None, drop_out=0.1, **effects):
    """``effects``: of the last AI on ``score`` and on ``trust``, of ``practice`` on both, of
    ``skill`` on score, and ``per_point`` of the score on trust. The rest have none."""
    size = dict.fromkeys(["score", "trust", "practice", "skill", "per_point"], 0) | effects
    rng, games, surveys = random.Random(f"{design} {seed}"), [], {}
    orders = orders or (list(permutations(ais)) if design == "within" else [[ai] for ai in ais])

    def answer(level):
        return ANSWERS[bisect([-1.5, -0.5, 0.5, 1.5], level + rng.gauss(0, 0.6))]

    for index in range(people):
        person, order, skill = f"p{index:03}", orders[index % len(orders)], rng.gauss(0, 1)
        ability, leaning, toil = rng.gauss(0, 1.5), rng.gauss(0, 0.6), rng.gauss(50, 10)
        own = {"age": str(rng.randint(18, 65)), "skill": answer(skill)}
        for place, ai in enumerate(order[:1] if rng.random() < drop_out else order):
            best, block = ai == ais[-1], []
            for number in (2 * place + 1, 2 * place + 2):
                level = 12 + ability + size["skill"] * skill + size["score"] * best
                level += size["practice"] * (place if design == "within" else number - 1)
                luck = 4 - rng.gammavariate(2, 2)  # as in real games, the bad ones are very bad
                block.append(game(f"{person}-{number}", person, number, ai, level + luck, rng))
            trust = leaning + size["trust"] * best + size["practice"] * place / 4
            trust += size["per_point"] * (sum(g.score for g in block) / 2 - 12) + rng.gauss(0, 0.3)
            given = {name: answer(-trust if name == "c" else trust) for name in ITEMS}
            surveys[block[0].id] = given | own | {"effort": f"{toil + rng.gauss(0, 8):.0f}"}
            games += block
    return ha.Study(Contents(games, CODEBOOK, surveys, stated_design=design))


def factorial(design, people=24, seed=0, ais=("A", "B"), levels=LEVELS, on=0, **options):
    """An `invented` study with the factor "help", and the forced choice "prefer".

    Neither has an effect, except that at the last level the last AI takes ``on`` more effort.
    """
    contents = contents_of(invented(design, people, seed, ais, **options))
    rng, surveys = random.Random(f"factor {seed}"), dict(contents.surveys)
    cells = {}
    for person, blocks in contents.blocks.items():
        order = tuple(block.ai for block in blocks)
        level = next(cells.setdefault(order, cycle(levels)))
        for block in blocks:
            given = surveys[block.games[0].id]
            effort = int(given["effort"]) + on * (level == levels[-1] and block.ai == ais[-1])
            surveys[block.games[0].id] = given | {"help": level, "effort": str(effort)}
        surveys[contents.first_survey(person)]["prefer"] = rng.choice([*order * 4, "neither"])
    asked = {"help": ("Help", levels), "prefer": ("Preferred", [*ais, "neither"])}
    questions = {
        name: Question(name, title, {a: a for a in answers}, ordered=False, chooses=name != "help")
        for name, (title, answers) in asked.items()
    }
    codebook = replace(CODEBOOK, questions=QUESTIONS | questions)
    return ha.Study(replace(contents, codebook=codebook, surveys=surveys, factors=("help",)))
