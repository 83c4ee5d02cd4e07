"""Applying a ``study.toml`` to the games that were read."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase

from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.questions import CodebookMaker, Decoder
from hanabi_analysis.formats.reader import Reader
from hanabi_analysis.formats.responses import Given, Responses, same_answer
from hanabi_analysis.formats.source import File
from hanabi_analysis.formats.study_toml import Description
from hanabi_analysis.game.record import AI, HUMAN, Seat
from hanabi_analysis.study import exclusions
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import Contents, Exclusion, StudyGame
from hanabi_analysis.text import natural, plain, quote


def for_logs(codebook: Codebook, described: Description) -> Codebook:
    """The codebook to read the server's surveys with, which leaves restated questions as given."""
    restated = {plain(name) for name, q in described.questions.items() if q.answers or q.limits}
    questions = {
        name: question
        for name, question in codebook.questions.items()
        if restated.isdisjoint((name, question.log_name))
    }
    if described.consent and not described.surveys:
        return Codebook(questions, plain(described.consent), plain(described.agrees))
    return replace(codebook, questions=questions)


def describe(read: Reader, described: Description, files: list[File]) -> None:
    """Add the people, the answers of the survey ``files``, and the codebook."""
    _name_players(read, described)
    set_aside = _set_practice_aside(read, described.practice) if described.practice else ()
    responses = Responses(read, described)
    for survey, file in zip(described.surveys, files, strict=True):
        responses.add(survey, file)
    _take_logged_answers(read, described, responses)
    read.codebook = CodebookMaker(read, described, responses).codebook()
    _keep_answers(read, responses)
    _sort_answers(read, responses.study)
    stated, shown = described.design, responses.study.design
    if stated and shown and stated != shown:
        message = f"states a design {stated} people, but the games look like one {shown} people"
        read.warn(described.file, None, message)
    read.details = {
        "described": True,
        "title": described.title,
        "stated_design": stated,
        "exclusions": set_aside,
        "without_games": tuple(dict.fromkeys(responses.without_games)),
        "unread_columns": tuple(dict.fromkeys(responses.unread_columns)),
    }


def _set_practice_aside(read: Reader, count: int) -> tuple[Exclusion, ...]:
    study = exclusions.without_practice(read.contents(), count)
    read.games, read.surveys = {game.id: game for game in study.games}, dict(study.surveys)
    return study.exclusions


def _take_logged_answers(read: Reader, described: Description, responses: Responses) -> None:
    """Where logs answer a question that is named here or in a survey file, read both alike."""
    names = {plain(name): name for name in (*responses.columns, *described.named())}
    for name, stated in described.questions.items():
        names |= {plain(column): name for column in stated.columns}
    as_logged = read.codebook.questions.keys() - {*responses.columns, described.consent}
    usual = Codebook()
    for survey, answers in read.surveys.items():
        file = f"survey{survey}.log"
        if answers.get(usual.consent, usual.agrees) != usual.agrees:  # whatever else asks for it
            read.doubt(survey, file, None, "refuses")
        for logged in [logged for logged in answers if plain(logged) in names]:
            name, text = names[plain(logged)], answers[logged]
            if name == responses.consent:
                responses.note_consent(survey, Given(text, file, None))
            if name not in as_logged:
                responses.given[survey].setdefault(name, Given(answers.pop(logged), file, None))


def _keep_answers(read: Reader, responses: Responses) -> None:
    codebook, by_column = read.codebook, defaultdict(list)
    for survey, answers in responses.given.items():
        read.surveys.setdefault(survey, {})
        for name, given in answers.items():
            if name != codebook.consent:
                by_column[name, given.file].append((survey, given))
            else:  # a code is never taken for consent: the order of the answers may be mistaken
                agrees = same_answer(given.text, codebook.agrees)
                read.surveys[survey][name] = codebook.agrees if agrees else given.text
    for (name, file), found in by_column.items():
        try:
            decoder = Decoder(codebook.questions[name], [given.text for _, given in found])
        except ValueError as error:
            line = min((given.line for _, given in found if given.line), default=None)
            raise FileError(file, line, f"{quote(name)}: {error}") from None
        for survey, (text, _, line) in found:
            answer, fault = decoder.read(text)
            if fault:
                read.warn(file, line, f"{quote(text)}, given for {quote(name)}, {fault}")
            if answer is not None:
                read.surveys[survey][name] = answer


def _sort_answers(read: Reader, study: Contents) -> None:
    """Put a person's own answers in their first survey, whichever row or log gave them.

    If their first game was shared with others, that survey is no block's, and hands ratings on.
    """
    questions, study = read.codebook.questions, replace(study, surveys=read.surveys)

    def add(survey: str, person: str, answers: dict[str, str]) -> None:
        if answers:
            read.links.setdefault(survey, person)
            read.surveys[survey] = answers | read.surveys.get(survey, {})

    own = {name for name, question in questions.items() if not question.per_block}
    for person, blocks in study.blocks.items():
        first, game = study.first_survey(person), blocks[0].games[0]
        add(first, person, {q: a for q, a in study.answers_in(*blocks).items() if q in own})
        if game.participant is None:
            given = read.surveys.get(first, {})
            add(game.survey_of(person), person, {q: given.pop(q) for q in given.keys() - own})


def _name_players(read: Reader, described: Description) -> None:
    """Give each game its people. One whose source says who is an AI, as logs do, stays as it is."""
    unknown = [g for g in read.games.values() if not any(seat.actor for seat in g.record.seats)]
    if not unknown:
        return
    seats = _seats(unknown, described)
    names = {plain(seat.name) for seat in seats.values()}
    # Consent is traced through IDs, so none may stand for both a person and a game.
    prefix = "" if names.isdisjoint(map(plain, read.games)) else "game-"
    for game in unknown:
        players = tuple(seats[seat.name] for seat in game.record.seats)
        game.record = replace(game.record, id=prefix + game.id, seats=players)
        people = [seat.name for seat in players if seat.actor == HUMAN]
        game.participant = people[0] if len(people) == 1 else None
    dated = all(game.time is not None for game in unknown)
    unknown.sort(key=lambda game: (game.time if dated else math.inf, natural(game.id)))
    _number(unknown)
    read.games = {game.id: game for game in [*unknown, *read.games.values()]}
    if not described.ais:
        read.warn(described.file, None, "names no ais, so every player counts as a participant")


def _seats(games: list[StudyGame], described: Description) -> dict[str, Seat]:
    """The player of each name, under the spelling that most of their games use."""
    counts = Counter(seat.name for game in games for seat in game.record.seats)
    spellings: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        spellings.setdefault(plain(name), " ".join(name.split()) or "(no name)")
    ais = set()
    for pattern in described.ais:
        found = {n for n in spellings if n == plain(pattern) or fnmatchcase(n, plain(pattern))}
        if not found:
            raise described.unknown("no player is called", pattern, spellings.values(), "ais")
        if len(found) == len(spellings) > 2 and described.surveys:
            raise described.error(f"{quote(pattern)} makes every player an AI", "ais")
        ais |= found
    return {n: Seat(spellings[plain(n)], AI if plain(n) in ais else HUMAN) for n in counts}


def _number(games: list[StudyGame]) -> None:
    played: Counter[str] = Counter()
    latest: dict[str, str] = {}
    for game in games:
        played.update(set(game.people))
        game.number = game.follows = None
        if person := game.participant:
            game.number, game.follows = played[person], latest.get(person)
            latest[person] = game.id
