"""The tables of people, surveys and games."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import pandas as pd

from hanabi_analysis.game.rules import STRIKEOUT, UNFINISHED
from hanabi_analysis.study.codebook import QUESTIONS
from hanabi_analysis.study.contents import Answers, Game
from hanabi_analysis.study.schema import TABLES


def games_table(games: Sequence[Game]) -> pd.DataFrame:
    """One row a game."""
    rows = [
        (
            game.id,
            game.participant,
            game.ai,
            game.record.seed,
            game.is_first,
            game.number,
            None if game.time is None else datetime.fromtimestamp(game.time, UTC),
            len(game.record.seats),
            *_result(game),
            len(game.record.moves),
            game.outcome.strikes,
            game.record.inherited,
            game.follows,
            game.seats_mixed,
        )
        for game in games
    ]
    return TABLES["games"].from_rows(rows)


def seats_table(games: Sequence[Game]) -> pd.DataFrame:
    """One row a player in a game."""
    rows = [(game.id, i, *seat) for game in games for i, seat in enumerate(game.record.seats)]
    return TABLES["seats"].from_rows(rows)


def participants_table(games: Sequence[Game], surveys: Mapping[str, Answers]) -> pd.DataFrame:
    """One row a person."""
    first = {game.id: game for game in games if game.is_first}
    played = Counter(game.participant for game in games if game.participant is not None)
    rows = [
        (person, count, *_treatment_and_result(first.get(person)), *_tidy(surveys.get(person, {})))
        for person, count in played.items()
    ]
    return TABLES["participants"].from_rows(rows)


def surveys_table(games: Sequence[Game], surveys: Mapping[str, Answers]) -> pd.DataFrame:
    """One row a survey file."""
    by_id = {game.id: game for game in games}
    rows = []
    for name, answers in surveys.items():
        game = by_id.get(name)
        person = (game.participant, game.is_first) if game else (None, False)
        rows.append((name, *person, *_treatment_and_result(game), *_tidy(answers)))
    return TABLES["surveys"].from_rows(rows)


def answers_table(surveys: Mapping[str, Answers]) -> pd.DataFrame:
    """One row an answer, as given."""
    rows = [(game, *pair) for game, answers in surveys.items() for pair in sorted(answers.items())]
    return TABLES["answers"].from_rows(rows)


def _result(game: Game) -> tuple[object, ...]:
    points, _, ending = game.outcome
    if ending == UNFINISHED:
        return None, None, None, ending
    return points, 0 if ending == STRIKEOUT else points, ending == STRIKEOUT, ending


def _treatment_and_result(game: Game | None) -> tuple[object, ...]:
    return (None,) * 6 if game is None else (game.ai, game.record.seed, *_result(game))


def _tidy(answers: Answers) -> tuple[object, ...]:
    """The number of questions answered, then each answer that the codebook knows."""
    known = {q: answers[q] for q in QUESTIONS if answers.get(q) in QUESTIONS[q].labels}
    return (len(known.keys() - {"publish"}), *map(known.get, QUESTIONS))
