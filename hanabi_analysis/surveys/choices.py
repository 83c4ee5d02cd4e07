"""Questions that set AIs or blocks against each other: ``chooses`` and ``compares``."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from hanabi_analysis.study.codebook import NUMBER, Question
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.study.unsettled import Unsettled, as_toml
from hanabi_analysis.surveys.answers import Answer, Subject
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.numbering import Use
from hanabi_analysis.surveys.placement import Locator, Placed
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.surveys.schema import AI, BLOCK, QuestionEntry
from hanabi_analysis.text import natural, normalized, quote

ORDINALS = ("first", "second", "third", "fourth")


class Choice(NamedTuple):
    """What each answer picks. Of a question that compares, what its two ends stand for."""

    picks: dict[str, Subject]
    ends: tuple[Subject, ...] = ()


def declared_choices(
    questions: Mapping[str, Question], ais: AiNames, config: StudyConfig
) -> tuple[dict[str, Choice], list[Unsettled]]:
    """By question. One that does not say which answer picks which block is an error."""
    choices, errors = {}, []
    for name, question in questions.items():
        entry = config.entry(name) or QuestionEntry()
        spelled = {normalized(answer): answer for answer in question.labels}
        if entry.compares and (question.labels or question.limits):
            choices[name] = Choice(
                {}, tuple(_side(end, name, ais, config) for end in entry.compares)
            )
        elif entry.chooses and len(ais.ais) < 2:
            cause = (
                f"{quote(name)} cannot choose an AI, since everyone played with the same. To set "
                "two blocks against each other, list its answers from the first to the second, "
                "and write this in place of `chooses`."
            )
            setting = config.under(("questions", name), "compares = [1, 2]")
            errors.append(config.unsettled(cause, "questions", name, "chooses", setting=setting))
        elif isinstance(entry.chooses, dict):
            table = entry.chooses.items()
            choices[name] = Choice(
                {spelled[normalized(a)]: _side(s, name, ais, config) for a, s in table}
            )
        elif entry.chooses == AI:
            picks = {a: Subject(ai=ai) for a in question.labels if (ai := ais.find(a))}
            if len(picks) < 2:
                cause = f"fewer than two answers to {quote(name)} name an AI of the people's"
                raise config.error(cause, "questions", name, "chooses")
            choices[name] = Choice(picks)
        elif blocks := spelled_out(entry):
            choices[name] = Choice({answer: Subject(block=n) for answer, n in blocks.items()})
        elif entry.chooses == BLOCK:
            cause = (
                f'chooses = "block" does not say which answers to {quote(name)} pick a block. Put '
                "a block's number in place of each ?, and take out any answer that picks none."
            )
            setting = config.under(
                ("questions", name), f"chooses = {as_toml(dict.fromkeys(entry.answers, '?'))}"
            )
            errors.append(config.unsettled(cause, "questions", name, "chooses", setting=setting))
    return choices, errors


def picked_blocks(answers: Iterable[str]) -> dict[str, int]:
    """The answers that say "first" or "second", each with that number; none if two say the same."""
    picks = {
        answer: number
        for answer in answers
        for number, word in enumerate(ORDINALS, 1)
        if word in normalized(answer).split()
    }
    return picks if len(set(picks.values())) == len(picks) else {}


def spelled_out(entry: QuestionEntry) -> dict[str, int]:
    """The table for ``chooses = "block"``, if the answers say "first", "second", ... in turn."""
    by_place = {answer: number for number, answer in enumerate(entry.answers, 1)}
    return by_place if entry.chooses == BLOCK and picked_blocks(by_place) == by_place else {}


def _side(word: str, name: str, ais: AiNames, config: StudyConfig) -> Subject:
    if ai := ais.find(word):
        return Subject(ai=ai)
    if not word.isdecimal() or not int(word):
        raise config.unknown("no block or AI is called", word, ais.ais, "questions", name)
    return Subject(block=int(word))


def uses_of(choices: Mapping[str, Choice], answers: Iterable[Answer]) -> Iterator[Use]:
    """The answers that can be read only if it is known which block had which number."""
    for answer in answers:
        picks, ends = choices.get(answer.question, Choice({}))
        if number := max((side.block or 0 for side in (*picks.values(), *ends)), default=0):
            yield Use(answer, number, is_structural=True, is_given=False)


def placed_choice(answer: Answer, choice: Choice, locator: Locator) -> Iterator[Placed]:
    """The chosen AI, as an answer about the person; or for each side, the steps in its favour."""
    study, person = locator.study, answer.person or ""
    question = study.codebook.questions[answer.question]
    answer = answer._replace(subject=Subject())
    if person not in study.blocks:
        return
    if choice.ends:
        blocks = [locator.block(answer, side) for side in choice.ends]
        if question.accepts(answer.text) and blocks[0] and blocks[1]:
            steps = question.code(answer.text) - sum(question.ends) / 2
            for block, favor in (blocks[0], -steps), (blocks[1], steps):
                survey = block.games[0].survey_of(person)
                yield Placed(survey, answer._replace(text=f"{favor:z.15g}"))
        return
    side = choice.picks.get(answer.text)
    if side is None or side.ai:
        text = side.ai if side and side.ai else answer.text
        yield Placed(study.first_survey(person), answer._replace(text=text))
    elif (chosen := locator.block(answer, side)) and chosen.ai:
        yield Placed(study.first_survey(person), answer._replace(text=chosen.ai))


def as_analysed(question: Question, choice: Choice, study: Contents) -> Question:
    """The question whose answers are those of `placed_choice`."""
    if choice.ends:
        half = (question.ends[1] - question.ends[0]) / 2
        return replace(question, kind=NUMBER, labels={}, limits=(-half, half), compares=True)
    ais = {game.ai for game in study.games if game.ai and game.people}
    ais |= {side.ai for side in choice.picks.values() if side.ai}
    labels = {ai: study.labels.get(ai, ai) for ai in sorted(ais, key=natural)}
    labels |= {answer: answer for answer in question.labels if answer not in choice.picks}
    return replace(question, labels=labels, chooses=True)
