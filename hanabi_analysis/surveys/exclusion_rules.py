"""Whom ``[[exclude]]`` and ``withdrawn`` name. A rule tests an answer as it was given."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from hanabi_analysis.study import tables
from hanabi_analysis.study.codebook import NUMBER, TEXT, Question
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.study.unsettled import Unsettled
from hanabi_analysis.surveys.answers import PEOPLE, Answer, Fault, Note, Subject, some
from hanabi_analysis.surveys.config import SCORES, StudyConfig
from hanabi_analysis.surveys.decoding import BARE_CODE, Decoded
from hanabi_analysis.surveys.numbers import code_and_words, decimal_marks, readings
from hanabi_analysis.surveys.players import PeopleNames, mistyped, without_padding
from hanabi_analysis.surveys.schema import Exclude
from hanabi_analysis.text import answer_key, nearest, quote


def caught_by(
    rule: Exclude, study: Contents, decoded: Iterable[Decoded], config: StudyConfig
) -> tuple[set[str], list[Note]]:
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
    labels = list(question.labels) if question else []
    offered = [*labels, *(answer.text for answer, _, _ in answers)]
    known = {form for text in offered for form in _forms(text)}
    for word in (*rule.unless, *(rule.among if labels else ())) if answers else ():
        if answer_key(word) not in known:
            raise config.unknown(f"{quote(rule.question)} has no answer", word, offered, "exclude")
    caught, errors = set(), list[Note]()
    if rule.among and question and question.kind == TEXT:
        errors += _unmatched(rule, offered, known, config)
    marks = decimal_marks(answer.text for answer, _, _ in answers)
    for each in answers:
        answer, verdicts = each.answer, _verdicts(rule, each, question, marks)
        if len(verdicts) != 1:
            cause = (
                f"The answer of {PEOPLE} to {quote(rule.question)} is no number, or may be two "
                "different ones, so [[exclude]] cannot test it. Correct it, or list it under "
                "`missing` or under the rule's `is`."
            )
            errors.append(Fault(answer.person, answer.file, answer.line, cause))
        elif verdicts == {True} and answer.person:
            caught.add(answer.person)
    return caught, errors


def _forms(text: str) -> set[str]:
    """How a rule may name an answer: "2 - No" is also 2, and "No"."""
    code, words = code_and_words(text)
    return set(map(answer_key, filter(None, [text, code, words])))


def _unmatched(
    rule: Exclude, given: Sequence[str], known: set[str], config: StudyConfig
) -> Iterator[Unsettled]:
    """An error if people gave different answers, none is listed, and the rule names none."""
    if len(set(map(answer_key, given))) > 1 and known.isdisjoint(map(answer_key, rule.among)):
        cause = (
            f"Nobody answered {quote(rule.question or '')} with {some(map(quote, rule.among))}. "
            "Word the rule's `is` as the file does. If nobody gave that answer, remove the rule, "
            "or declare the question's `answers`."
        )
        yield config.unsettled(cause, "exclude", rule.question or "", "is")


def _verdicts(
    rule: Exclude, decoded: Decoded, question: Question | None, marks: set[str]
) -> set[bool]:
    """Whether an answer fails the rule, for each way to read it. "1,250" has two, words none."""
    answer, value, fault = decoded
    forms = _forms(answer.text) | _forms(value or "")
    if not forms.isdisjoint(map(answer_key, rule.among)):
        return {True}
    if rule.unless and forms.isdisjoint(map(answer_key, rule.unless)):
        return {fault != BARE_CODE}  # which has an error of its own, and may be the right answer
    if (rule.below, rule.above) == (None, None):
        return {False}
    low = -math.inf if rule.below is None else rule.below
    high = math.inf if rule.above is None else rule.above
    if value and (question is None or question.kind == NUMBER):
        return {not low <= float(value) <= high}
    return {not low <= float(number) <= high for number in readings(value or answer.text, marks)}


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


def namesakes(gone: Collection[str], study: Contents, config: StudyConfig) -> Iterator[Unsettled]:
    """An error for each name that may be another spelling of someone who withdrew."""
    if not gone:
        return
    players = {*study.blocks, *(row.participant for row in study.exclusions if row.participant)}
    files = tuple(f"{survey.file}:" for survey in config.surveys)  # a nameless row goes by its line
    others = [
        name for name in {*gone, *study.without_games} - players if not name.startswith(files)
    ]
    pairs = {(name, player) for name in others for player in mistyped(name, players)}
    spelled = {without_padding(name): name for name in gone}
    pairs |= {(spelled[without_padding(p)], p) for p in players if without_padding(p) in spelled}
    for pair in sorted(pairs):
        name, other = sorted(pair, key=lambda name: name not in gone)
        if name in gone and other not in gone:
            cause = (
                f"{quote(name)} withdrew, and {quote(other)} may be the same person. If so, give "
                "them one name in all your files, and under `withdrawn`. If not, change one of "
                "the names, or list the rows of someone who never played under `ignore`."
            )
            yield config.unsettled(cause, "withdrawn")
