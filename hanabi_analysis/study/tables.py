"""A study's tables by name, and those of its people, surveys and games."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Any

import pandas as pd

from hanabi_analysis.game.rules import STRIKEOUT, UNFINISHED
from hanabi_analysis.metadata import mark, with_wording
from hanabi_analysis.study import move_tables, redaction
from hanabi_analysis.study.codebook import CHOICE, NUMBER, TEXT, Answers, Question, Scale
from hanabi_analysis.study.contents import Block, Contents, StudyGame
from hanabi_analysis.study.schema import TABLES, Row
from hanabi_analysis.text import natural

PLACE = "place in its block"  # of a game; with spaces, so that no question has that name


def games_table(study: Contents) -> pd.DataFrame:
    """One row a game."""
    blocks = (block for own in study.blocks.values() for block in own)
    block_of = {game.id: block for block in blocks for game in block.games}
    rows = [
        {
            "game": game.id,
            "participant": game.participant,
            "is_first": game.is_first,
            "game_number": game.number,
            "time": None if game.time is None else datetime.fromtimestamp(game.time, UTC),
            "players": len(game.record.seats),
            "turns": len(game.record.moves) if game.record.deck else None,
            "strikes": game.outcome.strikes,
            "inherited_turns": game.record.inherited,
            "taken_over": game.record.original is not None,
            "follows": game.follows,
            "seats_mixed": game.seats_mixed,
            "partner": game.partner,
            "block": block_of[game.id].number if game.participant else None,
            **_treatment_and_result(game),
        }
        for game in study.games
    ]
    if not has_answers_by_game(study):
        return TABLES["games"].from_rows(rows)
    about_games = _about_games(study)
    given = [about_games[g.participant, g.id] if g.participant else {} for g in study.games]
    table = _with_answers("games", rows, given, study)
    texts = [q.name for q in study.asked.questions.values() if not (q.declared or q.per_game)]
    return table.drop(columns=[_column_name(name, "games") for name in texts])


def has_answers_by_game(study: Contents) -> bool:
    """Whether people rated single games, or a factor differs among one person's."""
    questions = study.asked.questions.values()
    return any(q.per_game or (q.per_block and q.name in study.factors) for q in questions)


def rated_games(study: Contents) -> pd.DataFrame:
    """One row for each person in a game, with their answers. `games_table` has only one person's.

    `PLACE` counts a block's games from 1, with any that were set aside among them.
    """
    about_games, rows, given = _about_games(study), [], []
    starts = defaultdict[int, set[int]](set, {1: {1}})  # by block, its first games' numbers
    for block in (block for own in study.blocks.values() for block in own):
        starts[block.number].add(block.games[0].number or 1)
    for blocks in study.blocks.values():
        before = 0
        for block in blocks:
            places = _places(block, before, starts[block.number])
            for game, place in zip(block.games, places, strict=True):
                rows.append((block.person, block.number, place))
                given.append(about_games[block.person, game.id])
            before = block.games[-1].number or before
    table = pd.DataFrame(rows, columns=["participant", "block", PLACE])
    return table.join(_answer_columns("blocks", given, study))


def _places(block: Block, before: int, starts: set[int]) -> list[int]:
    """After a gap since the game ``before``, a block began where other people's ``starts`` say."""
    numbers = [game.number for game in block.games if game.number]
    if len(numbers) < len(block.games):
        return list(range(1, len(block.games) + 1))
    first = min([numbers[0], *(start for start in starts if start > before)])
    return [number - first + 1 for number in numbers]


def _about_games(study: Contents) -> dict[tuple[str, str], Answers]:
    """By person and game, the answers about it, with those about its block and its person."""
    per_game = {name for name, question in study.asked.questions.items() if question.per_game}
    about_games = {}
    for person, blocks in study.blocks.items():
        about_person = _about_person(study, person)
        for block in blocks:
            wider = {q: a for q, a in study.answers_in(block).items() if q not in per_game}
            for game in block.games:
                survey = study.surveys.get(game.survey_of(person), {})
                about_game = {q: a for q, a in survey.items() if q in per_game}
                about_games[person, game.id] = wider | about_person | about_game
    return about_games


def _about_person(study: Contents, person: str) -> Answers:
    questions = study.asked.questions
    return {q: a for q, a in study.answers_of(person).items() if not questions[q].per_block}


def seats_table(study: Contents) -> pd.DataFrame:
    """One row a player in a game."""
    return TABLES["seats"].from_rows(
        {"game": game.id, "seat": number, "name": seat.name, "actor": seat.actor}
        for game in study.games
        for number, seat in enumerate(game.record.seats)
    )


def participants_table(study: Contents) -> pd.DataFrame:
    """One row a person."""
    rows, given = [], []
    for person, blocks in study.blocks.items():
        first, survey = blocks[0].games[0], study.first_survey(person)
        rows.append(
            {
                "participant": person,
                "games_played": sum(len(block.games) for block in blocks),
                "answered": study.answered(survey),
                **_treatment_and_result(first if first.is_first or not first.participant else None),
            }
        )
        given.append(study.surveys.get(survey, {}))
    return _with_answers("participants", rows, given, study)


def blocks_table(study: Contents) -> pd.DataFrame:
    """One row a person and block."""
    blocks = [
        block for person in sorted(study.blocks, key=natural) for block in study.blocks[person]
    ]
    of_people = {person: _about_person(study, person) for person in study.blocks}
    given = [study.answers_in(block) | of_people[block.person] for block in blocks]
    table = _with_answers("blocks", list(map(_block_row, blocks)), given, study)
    names = [
        name for name in (*study.asked.questions, *study.asked.scales) if study.asked.per_game(name)
    ]
    return table.assign(**_over_games(names, blocks, study)) if names else table


def _over_games(names: list[str], blocks: list[Block], study: Contents) -> dict[str, Any]:
    """For answers about games, each block's mean. Of ordered answers it is the mean code.

    An answer with no order stands for a block only if all its games agree.
    """
    codebook, columns = study.asked, dict[str, Any]()
    surveys = [[study.surveys.get(g.survey_of(b.person), {}) for g in b.games] for b in blocks]
    for name in names:
        question = codebook.questions.get(name)
        if question and question.kind == TEXT:
            continue
        column = _column_name(question.name if question else name, "blocks")
        if question and not question.ordered:
            agreed = [{given[name] for given in each if name in given} for each in surveys]
            levels = [each.pop() if len(each) == 1 else None for each in agreed]
            levels = [level if question.accepts(level) else None for level in levels]
            columns[column] = pd.Series(levels, dtype="str").astype(question.dtype)
            continue
        scale = Scale(name, (name,)) if question else codebook.scales[name]
        scores = ([scale.score(given, codebook.questions) for given in each] for each in surveys)
        known = ([score for score in each if not math.isnan(score)] for each in scores)
        columns[column] = [fmean(each) if each else math.nan for each in known]
    return columns


def _column_name(name: str, table: str) -> str:
    return f"survey_{name}" if name in TABLES[table].names else name


def _block_row(block: Block) -> Row:
    results = list(map(_treatment_and_result, block.games))

    def mean(name: str) -> float:
        known = [result[name] for result in results if result[name] is not None]
        return fmean(known) if known else math.nan

    return {
        "participant": block.person,
        "block": block.number,
        "ai": block.ai,
        "games_played": len(block.games),
        "games_unfinished": sum(result["ending"] == UNFINISHED for result in results),
        **{name: mean(name) for name in ("score", "strict_score", "strikeout")},
    }


def surveys_table(study: Contents) -> pd.DataFrame:
    """One row a survey."""
    by_id, names = {game.id: game for game in study.games}, sorted(study.surveys)
    rows = [
        {
            "game": name,
            "participant": game.participant if game else study.owners.get(name),
            "is_first": game is not None and game.is_first,
            "answered": study.answered(name),
            **_treatment_and_result(game),
        }
        for name, game in zip(names, map(by_id.get, names), strict=True)
    ]
    return _with_answers("surveys", rows, [study.surveys[name] for name in names], study)


def answers_table(study: Contents) -> pd.DataFrame:
    """One row an answer, as given."""
    return TABLES["answers"].from_rows(
        {"game": game, "question": question, "answer": answer}
        for game in sorted(study.surveys)
        for question, answer in sorted(study.surveys[game].items())
    )


def problems_table(study: Contents) -> pd.DataFrame:
    """One row for each odd thing in the files."""
    return TABLES["problems"].from_rows(problem._asdict() for problem in study.problems)


def exclusions_table(study: Contents) -> pd.DataFrame:
    """One row for each game and person that was set aside."""
    return TABLES["exclusions"].from_rows(row._asdict() for row in study.exclusions)


def _with_answers(
    name: str, rows: Sequence[Row], given: list[Answers], study: Contents
) -> pd.DataFrame:
    """The table of these rows, each with its answers and scale scores."""
    table, answers = TABLES[name].from_rows(rows), _answer_columns(name, given, study)
    return table.join(answers) if len(answers.columns) else table


def _answer_columns(name: str, given: list[Answers], study: Contents) -> pd.DataFrame:
    codebook, columns = study.asked, {}
    for key, question in codebook.questions.items():
        answers = [found[key] if question.accepts(found.get(key)) else None for found in given]
        column = _column_name(question.name, name)
        columns[column] = pd.Series(answers, dtype="str").astype(_dtype(key, question, study))
    for key, scale in codebook.scales.items():
        scores = [scale.score(found, codebook.questions) for found in given]
        columns[_column_name(key, name)] = pd.Series(scores, dtype="float64")
    return pd.DataFrame(columns)


def _dtype(key: str, question: Question, study: Contents) -> Any:
    if question.kind != NUMBER:
        return question.dtype if question.kind == CHOICE else "str"
    answers = filter(question.accepts, (found.get(key) for found in study.surveys.values()))
    return "Float64" if any("." in str(answer) for answer in answers) else "Int64"


def _treatment_and_result(game: StudyGame | None) -> dict[str, Any]:
    if game is None:
        return dict.fromkeys(("ai", "deck", "score", "strict_score", "strikeout", "ending"))
    ending = game.outcome.ending
    ended = ending not in (None, UNFINISHED)
    strict_score = 0 if ending == STRIKEOUT else game.score
    return {
        "ai": game.ai,
        "deck": game.deck,
        "score": game.score,
        "strict_score": strict_score if ended else None,
        "strikeout": ending == STRIKEOUT if ended else None,
        "ending": ending,
    }


# Each of a study's tables, by name.


_BUILDERS: dict[str, Callable[[Contents], pd.DataFrame]] = {
    "participants": participants_table,
    "blocks": blocks_table,
    "surveys": surveys_table,
    "answers": answers_table,
    "games": games_table,
    "seats": seats_table,
    "problems": problems_table,
    "exclusions": exclusions_table,
}
_OF_TEAMS = ("participants", "blocks", "surveys", "games", "plays", "effects", "behavior")
_BUILDERS_FROM_MOVES = {
    "moves": move_tables.moves_table,
    "cards": move_tables.cards_table,
    "plays": move_tables.plays_table,
    "effects": move_tables.effects_table,
}


def table_names(study: Contents) -> list[str]:
    """The tables that ``study`` has."""
    return [name for name in TABLES if name in _BUILDERS or study.has_moves]


def table(study: Contents, name: str) -> pd.DataFrame:
    """A new frame of the table ``name``."""
    if name in _BUILDERS:
        frame = _BUILDERS[name](study)
    elif name == "behavior":
        frame = move_tables.behavior_table(study)
    else:
        frame = _BUILDERS_FROM_MOVES[name](study.replayable())
    return labeled(_with_teams(frame, study) if name in _OF_TEAMS else frame, study)


def _with_teams(frame: pd.DataFrame, study: Contents) -> pd.DataFrame:
    """Where people played together, with the ``team_id`` by which models count them once."""
    if all(person == team for person, team in study.teams.items()):
        return frame
    teams = frame["participant"].map(study.teams)
    if "game" in frame:
        by_game = {game.id: study.teams[game.people[0]] for game in study.games if game.people}
        teams = teams.fillna(frame["game"].map(by_game))
    return frame.assign(team_id=teams.astype("str"))


def labeled(frame: pd.DataFrame, study: Contents) -> pd.DataFrame:
    """Let ``frame`` carry the study's wording, and whether it is simulated.

    Every table gets the same, since pandas keeps ``attrs`` in a merge only if both sides agree.
    """
    words = study.asked.wording()
    for name in words.keys() & redaction.unsafe_columns(study):
        words[name]["private"] = True
    for question in study.asked.questions.values():
        if question.kind == NUMBER and question.limits:
            words[question.name]["range"] = list(question.limits)
    words |= {_column_name(name, "blocks"): own for name, own in words.items()}
    if study.labels:
        words["ai"] = {"title": "AI", "labels": dict(study.labels), "measured": True}
    originals = vars(study).setdefault("_originals", {})  # shared by all its tables
    return mark(with_wording(frame, words, originals), study.simulated)
