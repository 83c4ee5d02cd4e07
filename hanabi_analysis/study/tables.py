"""The tables of people, surveys and games."""

import re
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
            len(game.record.moves) if game.record.deck else None,
            game.outcome.strikes,
            game.record.inherited,
            game.record.original is not None,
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
    return _with_other_questions(TABLES["participants"].from_rows(rows), surveys)


def surveys_table(
    games: Sequence[Game], surveys: Mapping[str, Answers], owners: Mapping[str, str]
) -> pd.DataFrame:
    """One row a survey file."""
    by_id = {game.id: game for game in games}
    rows = []
    for name, answers in sorted(surveys.items()):
        game = by_id.get(name)
        person = (game.participant, game.is_first) if game else (owners.get(name), False)
        rows.append((name, *person, *_treatment_and_result(game), *_tidy(answers)))
    return _with_other_questions(TABLES["surveys"].from_rows(rows), surveys)


def answers_table(surveys: Mapping[str, Answers]) -> pd.DataFrame:
    """One row an answer, as given."""
    rows = [(game, *pair) for game in sorted(surveys) for pair in sorted(surveys[game].items())]
    return TABLES["answers"].from_rows(rows)


def _with_other_questions(table: pd.DataFrame, surveys: Mapping[str, Answers]) -> pd.DataFrame:
    """Add a column for each question that the codebook lacks: whole numbers, or else text."""
    others = sorted(
        {question for answers in surveys.values() for question in answers} - QUESTIONS.keys()
    )
    taken = {"simulated", *(c.name for t in ("participants", "surveys") for c in TABLES[t].columns)}
    columns = {}
    for question in others:
        name = question
        while name in taken or hasattr(pd.DataFrame, name):
            name = f"survey_{name}"
        taken.add(name)
        answers = [surveys.get(game, {}).get(question) for game in table.iloc[:, 0]]
        given = [found[question] for found in surveys.values() if question in found]
        numeric = all(re.fullmatch(r"0|-?[1-9][0-9]{0,8}", answer) for answer in given)
        columns[name] = pd.array(answers, dtype="str").astype("Int64" if numeric else "str")
    return table.join(pd.DataFrame(columns, index=table.index)) if columns else table


def _result(game: Game) -> tuple[object, ...]:
    points, _, ending = game.outcome
    if ending is None:
        return points, None, None, None
    if ending == UNFINISHED:
        return None, None, None, ending
    return points, 0 if ending == STRIKEOUT else points, ending == STRIKEOUT, ending


def _treatment_and_result(game: Game | None) -> tuple[object, ...]:
    return (None,) * 6 if game is None else (game.ai, game.record.seed, *_result(game))


def _tidy(answers: Answers) -> tuple[object, ...]:
    """The number of questions answered, then each answer that the codebook knows."""
    known = {q: answers[q] for q in QUESTIONS if answers.get(q) in QUESTIONS[q].labels}
    return (len(known.keys() - {"publish"}), *map(known.get, QUESTIONS))
