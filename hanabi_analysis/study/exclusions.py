"""Setting people and games aside. Practice games, ``[[exclude]]`` and `Study.where` all do so."""

from collections.abc import Collection
from dataclasses import replace

from hanabi_analysis.study import consent
from hanabi_analysis.study.codebook import Answers
from hanabi_analysis.study.contents import Contents, Exclusion

PRACTICE = "practice"


def without(
    study: Contents, reason: str, people: Collection[str] = (), games: Collection[str] = ()
) -> Contents:
    """The study less these people, their games and these games. Blocks keep their numbers."""
    gone = {g.id for g in study.games if g.id in games or not set(g.people).isdisjoint(people)}
    kept = [game for game in study.games if game.id not in gone]
    numbers = {
        person: {g.id: block.number for block in blocks for g in block.games}
        for person, blocks in study.blocks.items()
    }
    held, set_aside = consent.withheld(study), [game for game in study.games if game.id in gone]
    rows = [Exclusion(person, game.id, reason) for game in set_aside for person in game.people]
    rows += [Exclusion(None, game.id, reason) for game in set_aside if not game.people]
    left = [person for person in study.blocks if gone.issuperset(numbers[person])]
    # Practice games go before the surveys are read, one of which may yet refuse.
    agreed = set() if reason == PRACTICE else set(left) - held.people
    rows += [Exclusion(person, None, reason, person in agreed) for person in left]
    lost = gone | {game.survey_of(person) for game in set_aside for person in game.people}
    lost |= {name for name, owner in study.owners.items() if owner in left}
    rest = replace(study, block_numbers=numbers, exclusions=(*study.exclusions, *rows))
    rest = rest.subset(kept, study.surveys.keys() - lost, keep_errors=True)
    return _with_answers_moved(rest, study)


def without_practice(study: Contents, count: int, but: Collection[str] = ()) -> Contents:
    """The study less each person's first games, ``but`` for these people. Numbers start after."""
    played = (own for person, own in study.played().items() if person not in but)
    rest = without(study, PRACTICE, games={game.id for own in played for game in own[:count]})
    games = [
        game
        if game.participant in but
        else replace(game, number=game.number and game.number - count)
        for game in rest.games
    ]
    return replace(rest, games=games, block_numbers={})


def _with_answers_moved(rest: Contents, whole: Contents) -> Contents:
    """Keep the answers that were filed with a game that is gone, but are not about that game.

    Those are a person's own, and from a survey tool also those about a block that has games left.
    """
    surveys, owners, questions = dict(rest.surveys), dict(rest.owners), whole.asked.questions
    game_ids = {game.id for game in rest.games}

    def move(old: str, new: str, person: str, per_block: bool) -> None:
        given: Answers = {} if old in rest.surveys else whole.surveys.get(old, {})
        if answers := {q: a for q, a in given.items() if questions[q].per_block == per_block}:
            surveys[new] = answers | surveys.get(new, {})
            owners.update({} if new in game_ids else {new: person})

    for person, blocks in rest.blocks.items():
        move(whole.first_survey(person), rest.first_survey(person), person, per_block=False)
        starts = {block.number: block.games[0] for block in whole.blocks[person]}
        for block in blocks if whole.described else ():
            old, new = starts[block.number], block.games[0]
            move(old.survey_of(person), new.survey_of(person), person, per_block=True)
    return replace(rest, surveys=surveys, owners=owners)
