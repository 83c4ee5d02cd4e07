"""Setting people and games aside. Practice games, ``[[exclude]]`` and `Study.where` all do so."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import takewhile

from hanabi_analysis.output import LeftOut
from hanabi_analysis.study.codebook import Answers
from hanabi_analysis.study.contents import Contents, Exclusion, StudyGame

PRACTICE = "practice"
IDLE = "no games, or no person or AI"


def without(
    study: Contents,
    reason: str,
    people: Collection[str] = (),
    games: Collection[str] = (),
    is_general: bool = False,
) -> Contents:
    """The study less these people, their games and these games. Blocks keep their numbers."""
    gone = {g.id for g in study.games if g.id in games or not set(g.people).isdisjoint(people)}
    kept = [game for game in study.games if game.id not in gone]
    numbers = {
        person: {g.id: block.number for block in blocks for g in block.games}
        for person, blocks in study.blocks.items()
    }
    set_aside = [game for game in study.games if game.id in gone]
    rows = [Exclusion(person, game.id, reason) for game in set_aside for person in game.people]
    rows += [Exclusion(None, game.id, reason) for game in set_aside if not game.people]
    left = [person for person in study.blocks if gone.issuperset(numbers[person])]
    rows += [Exclusion(person, None, reason) for person in left]
    rows = [row._replace(is_general=is_general) for row in rows]
    lost = gone | {game.survey_of(person) for game in set_aside for person in game.people}
    lost |= {name for name, owner in study.owners.items() if owner in left}
    rest = replace(study, block_numbers=numbers, exclusions=(*study.exclusions, *rows))
    rest = rest.subset(kept, study.surveys.keys() - lost, keep_errors=True)
    return _with_answers_moved(rest, study)


def without_practice(study: Contents, count: int, but: Collection[str] = ()) -> Contents:
    """The study less each person's first games, ``but`` for these people. Numbers start after."""
    played = {person: own for person, own in study.played().items() if person not in but}
    practiced = _practice(played, count)
    first_games = {game.id for games in practiced.values() for game in games}
    rest = without(study, PRACTICE, games=first_games, is_general=True)
    games = [
        replace(game, number=game.number and game.number - len(practiced[game.participant]))
        if game.participant in practiced
        else game
        for game in rest.games
    ]
    return replace(rest, games=games, block_numbers={})


def _practice(played: Mapping[str, list[StudyGame]], count: int) -> dict[str, list[StudyGame]]:
    """Each person's practice. What most people's looks like tells whose is odd."""
    firsts = [games[0] for games in played.values()]
    unfinished = sum(game.score is None for game in firsts)
    is_short = unfinished > max(2, len(firsts) / 2)  # then it is a few turns, to learn the controls
    practiced = {
        person: games[:count] if is_short else _first_games(games, count)
        for person, games in played.items()
    }
    # If most practice with an AI that nobody meets later, a game with another is no practice.
    later = {game.ai for person, own in practiced.items() for game in played[person][len(own) :]}
    if sum(game.ai not in later for game in firsts) <= len(firsts) / 2:
        return practiced
    return {
        person: list(takewhile(lambda game: game.ai not in later, games))
        for person, games in practiced.items()
    }


def _first_games(games: list[StudyGame], count: int) -> list[StudyGame]:
    """The first ``count`` games. A start that was given up and made again is not one of those."""
    for place, game in enumerate(games, 1):
        is_false_start = game.score is None and place < len(games) and games[place].ai == game.ai
        count -= not is_false_start
        if not count:
            return games[:place]
    return games


def counts(rows: Iterable[Exclusion]) -> list[LeftOut]:
    """For each reason, how many people and games these rows set aside."""
    people, games = defaultdict[str, int](int), defaultdict[str, set[str]](set)
    for row in rows:
        people[row.reason] += row.game is None
        if row.game:
            games[row.reason].add(row.game)
    return [LeftOut(reason, count, len(games[reason])) for reason, count in people.items()]


def merged(parts: Iterable[LeftOut]) -> tuple[LeftOut, ...]:
    """One count for each reason that left anything out."""
    totals: dict[str, LeftOut] = {}
    for reason, people, games in parts:
        before = totals.get(reason, LeftOut(reason, 0, 0))
        totals[reason] = LeftOut(reason, before.people + people, before.games + games)
    return tuple(total for total in totals.values() if total.people or total.games)


def with_count(study: Contents, count: LeftOut) -> Contents:
    """The study with one more count of what it no longer holds."""
    return replace(study, left_out=merged([*study.left_out, count]))


def with_counts_only(study: Contents, lost_games: Collection[str]) -> Contents:
    """The study with a count in place of each exclusion that is about someone it no longer holds.

    No game follows one of theirs, or one of the ``lost_games``, since its ID would name them.
    """
    absent = [row for row in study.exclusions if row.participant not in study.blocks]
    their_games = {row.game for row in absent if row.game}
    counted = [
        row
        for row in study.exclusions
        if row.participant not in study.blocks or row.game in their_games
    ]
    return without_rows(study, counted, counts(counted), {*their_games, *lost_games})


def without_rows(
    study: Contents,
    rows: Iterable[Exclusion],
    instead: Iterable[LeftOut],
    lost_games: Collection[str],
) -> Contents:
    """The study with counts ``instead`` of these exclusions, and no link to the ``lost_games``."""
    dropped = set(rows)
    return replace(
        study,
        games=[replace(g, follows=None) if g.follows in lost_games else g for g in study.games],
        exclusions=tuple(row for row in study.exclusions if row not in dropped),
        left_out=merged([*study.left_out, *instead]),
    )


def _with_answers_moved(rest: Contents, whole: Contents) -> Contents:
    """Keep the answers that were filed with a game that is gone, but are not about that game.

    Those are a person's own, and from a survey tool also those about a block that has games left.
    """
    surveys, owners, questions = dict(rest.surveys), dict(rest.owners), whole.asked.questions
    game_ids = {game.id for game in rest.games}

    def move(old: str, new: str, person: str, per_block: bool) -> None:
        given: Answers = {} if old in rest.surveys else whole.surveys.get(old, {})
        staying = [
            q for q in given if questions[q].per_block == per_block and not questions[q].per_game
        ]
        if answers := {name: given[name] for name in staying}:
            surveys[new] = answers | surveys.get(new, {})
            owners.update({} if new in game_ids else {new: person})

    for person, blocks in rest.blocks.items():
        move(whole.first_survey(person), rest.first_survey(person), person, per_block=False)
        starts = {block.number: block.games[0] for block in whole.blocks[person]}
        for block in blocks if whole.described else ():
            old, new = starts[block.number], block.games[0]
            move(old.survey_of(person), new.survey_of(person), person, per_block=True)
    return replace(rest, surveys=surveys, owners=owners)
