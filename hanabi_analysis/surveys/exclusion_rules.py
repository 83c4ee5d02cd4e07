"""Whom ``[[exclude]]`` and ``withdrawn`` name. A rule tests an answer as it was given."""

from collections.abc import Collection, Iterable, Mapping

from hanabi_analysis.study import tables
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.surveys.answers import PEOPLE, Answer, Fault, Subject
from hanabi_analysis.surveys.config import SCORES, StudyConfig
from hanabi_analysis.surveys.decoding import BARE_CODE, Decoded
from hanabi_analysis.surveys.numbers import code_and_words
from hanabi_analysis.surveys.players import PeopleNames
from hanabi_analysis.surveys.schema import Exclude
from hanabi_analysis.text import answer_key, nearest, quote


def caught_by(
    rule: Exclude, study: Contents, decoded: Iterable[Decoded], config: StudyConfig
) -> tuple[set[str], list[Fault]]:
    """The people whom a rule sets aside. One block's answer is enough, and no answer is not."""
    if rule.question is None:
        return _listed(rule, study, config), []
    if rule.question in (*SCORES, *config.scales):
        answers = _of_blocks(rule.question, study, config)
    else:
        answers = [
            d for d in decoded if d.answer.question == rule.question and (d.value or d.fault)
        ]
    question = study.codebook.questions.get(rule.question)
    offered = [*(question.labels if question else ()), *(answer.text for answer, _, _ in answers)]
    is_listed = bool(question and question.labels)
    for word in (*rule.unless, *(rule.among if is_listed else ())) if answers else ():
        if answer_key(word) not in map(answer_key, offered):
            raise config.unknown(f"{quote(rule.question)} has no answer", word, offered, "exclude")
    caught, faults = set(), []
    for answer, value, fault in answers:
        fails = _fails(rule, answer.text, value, fault)
        if fails is None:
            cause = f"The answer of {PEOPLE} to {quote(rule.question)} is no number, so [[exclude]]"
            advice = (
                "cannot test it. Correct it, or list it under `missing` or under the rule's `is`."
            )
            faults.append(Fault(answer.person, answer.file, answer.line, f"{cause} {advice}"))
        elif fails and answer.person:
            caught.add(answer.person)
    return caught, faults


def _fails(rule: Exclude, text: str, value: str | None, fault: str | None) -> bool | None:
    """Whether an answer fails the rule, or None if that cannot be told."""
    number = code_and_words(value or text)[0]
    forms = {answer_key(value)} if value else {answer_key(text)}
    forms |= {number} if number else set()
    if not forms.isdisjoint(map(answer_key, rule.among)):
        return True
    if rule.unless and forms.isdisjoint(map(answer_key, rule.unless)):
        return fault != BARE_CODE  # which has an error of its own, and may be the right answer
    if (rule.below, rule.above) == (None, None):
        return False
    if number is None:
        return None
    is_below = rule.below is not None and float(number) < rule.below
    return is_below or (rule.above is not None and float(number) > rule.above)


def _of_blocks(column: str, study: Contents, config: StudyConfig) -> list[Decoded]:
    """Each block's score, or its score on a scale."""
    blocks = tables.table(study, "blocks")
    values = blocks.set_index("participant")[column].dropna().items() if column in blocks else ()
    texts = ((str(person), f"{value:.15g}") for person, value in values)
    return [
        Decoded(Answer(p, Subject(), column, text, config.file, None), text) for p, text in texts
    ]


def _listed(rule: Exclude, study: Contents, config: StudyConfig) -> set[str]:
    set_aside = (row.participant for row in study.exclusions if row.participant)
    names, people = PeopleNames({*study.blocks, *set_aside}, {}), set()
    for name in rule.people:
        if (person := names.find(name)) is None:
            raise config.unknown("no participant is called", name, study.blocks, "exclude")
        people.add(person)
    return people


def who_withdrew(
    study: Contents, links: Mapping[str, str], respondents: Collection[str], config: StudyConfig
) -> set[str]:
    """The people under ``withdrawn``. The ``respondents`` among them have no games."""
    if not config.consent.withdrawn:
        return set()
    known = {*study.blocks, *study.owners.values(), *study.without_games, *respondents}
    known |= {row.participant for row in study.exclusions if row.participant}
    known |= study.surveys.keys() - study.owners.keys() - {game.id for game in study.games}
    names, people = PeopleNames(known, links), set()
    for name in config.consent.withdrawn:
        if (person := names.find(name)) is None:
            cause = f"withdrawn lists {quote(name)}, who has no games and no response"
            advice = "Correct the name, or take it off the list if you have deleted their data"
            raise config.error(
                f"{cause}. {advice}{nearest(name, sorted(known))}", "withdrawn", name
            )
        people.add(person)
    return people
