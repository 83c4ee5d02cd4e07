"""Questions that an older export answers and does not list. They keep the columns that they had."""

from collections import defaultdict
from dataclasses import replace

from hanabi_analysis.study.codebook import (
    CHOICE,
    DECLINED,
    NUMBER,
    PLAIN_NUMBER,
    TEXT,
    Codebook,
    Question,
    usual_scale,
)
from hanabi_analysis.study.contents import Contents

_FEWEST_REPEATERS = 5


def with_unlisted_questions(study: Contents) -> Codebook:
    """The codebook, with each such question as the version that wrote the export read it."""
    given = defaultdict(set)
    for answers in study.surveys.values():
        for name in answers.keys() - study.codebook.questions.keys():
            given[name].add(answers[name])
    further = {name: _question(name, given[name], study) for name in sorted(given)}
    return replace(study.codebook, questions={**study.codebook.questions, **further})


def _question(name: str, answers: set[str], study: Contents) -> Question:
    given = {answer for answer in answers if answer.lower() not in (DECLINED, "n/a")}
    labels = {answer: answer for answer in usual_scale(given) or ()}
    kind = CHOICE if labels else TEXT
    if given and all(map(PLAIN_NUMBER.fullmatch, given)):
        kind = NUMBER
    return Question(name, name, labels, coded=False, kind=kind, per_block=_changes(name, study))


def _changes(name: str, study: Contents) -> bool:
    """False if several people were surveyed after several blocks, and none changed this answer."""
    by_person = (list(map(study.answers_in, blocks)) for blocks in study.blocks.values())
    repeaters = [surveys for surveys in by_person if sum(map(bool, surveys)) > 1]
    changed = (len({each[name] for each in surveys if name in each}) > 1 for surveys in repeaters)
    return len(repeaters) < _FEWEST_REPEATERS or any(changed)
