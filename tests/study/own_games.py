"""Games as a study of one's own has them."""

import dataclasses
import random
import warnings

import hanabi_analysis as ha
from hanabi_analysis.formats.game_log import Note
from hanabi_analysis.formats.game_log import write as write_log
from hanabi_analysis.game.cards import FULL_DECK
from hanabi_analysis.game.record import Position, Record, Seat
from hanabi_analysis.game.rules import SERVER
from tests.studies import games_of


def played(shuffle_seed, logged_seed, human="You"):
    """A game on a deck that Python 3 shuffled, and its log."""
    cards = list(FULL_DECK)
    random.Random(shuffle_seed).shuffle(cards)
    seats = (Seat("other", "ai"), Seat(human, "human"))
    start = Position.before(Record("x", seats, SERVER, tuple(cards), logged_seed, (), b""), 1)
    record = games_of(ha.simulate(["full", "outer"], 1, start=start))[0].record
    record = dataclasses.replace(record, id="x", seats=seats)
    return record, write_log(record, None, Note()).decode()


GAMES = """id, ai, deck, score, time, first
00a1b2c3d4e5f607, full, 1, 12, 1490000000.0, yes
00a1b2c3d4e5f607, outer, 77, 3, 1490000500.0, no
12345678e9012345, outer, 2, 9, 1490000100.0, yes
0012345678901234, outer, 2, 8, 1490000200.0, yes
"""


def quietly_export(study, folder, format):
    with warnings.catch_warnings(action="ignore", category=ha.HanabiAnalysisWarning):
        study.export(folder, format, private=True)
    return folder
