"""The design that a ``study.toml`` states: its factors, its forced choices, and who counts."""

from dataclasses import replace
from statistics import mode

import pandas as pd

from hanabi_analysis.formats.study_toml import SCORES, Description, Exclude
from hanabi_analysis.study import exclusions, tables
from hanabi_analysis.study.codebook import CHOICE, TEXT
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.text import WARNING, Problem, natural, plain, quote, without_point_zero


def with_design(study: Contents, stated: Description) -> Contents:
    """The study with its design, less the people whom that excludes."""
    ais = {plain(game.ai): game.ai for game in study.games if game.ai}
    for name in stated.labels:
        if plain(name) not in ais:
            raise stated.unknown("no AI is called", name, ais.values(), "labels")
    study = replace(
        study,
        factors=_columns(study, stated, "factors"),
        covariates=_columns(study, stated, "covariates"),
        primary=_columns(study, stated, "primary"),
        labels={ais[plain(name)]: label for name, label in stated.labels.items()},
    )
    for name, question in stated.questions.items():
        if question.chooses:
            study = _with_chosen_ais(study, stated, name)
    whole = study
    for rule in stated.exclude:
        study = exclusions.without(study, rule.reason, _caught(whole, stated, rule))
    return study


def _columns(study: Contents, stated: Description, key: str) -> tuple[str, ...]:
    """The columns that ``key`` lists. Outcomes are about blocks, and the rest about the person."""
    names, asked = getattr(stated, key), study.asked
    for name in names:
        question = asked.questions.get(name)
        is_outcome = name in SCORES or asked.per_block(name) or bool(question and question.chooses)
        if question and question.kind == TEXT:
            raise stated.error(f"{quote(name)} is free text; give it answers", key, name)
        if key == "factors" and not question:
            raise stated.error(f"{quote(name)} is no question, so it is no factor", key, name)
        if is_outcome != (key == "primary"):
            about = "a block of games" if is_outcome else "the person"
            raise stated.error(f"{key} cannot have {quote(name)}: it is about {about}", key, name)
    return tuple(name if name in SCORES else _column(study, name) for name in names)


def _column(study: Contents, name: str) -> str:
    return study.asked.questions[name].name if name in study.asked.questions else name


def _with_chosen_ais(study: Contents, stated: Description, name: str) -> Contents:
    """Put the chosen AI in place of each answer that picks one."""
    question, by_block = study.codebook.questions[name], stated.questions[name].chooses == "block"
    ais = sorted({game.ai for game in study.games if game.ai and game.people}, key=natural)
    named = {plain(word): ai for ai in ais for word in (ai, study.labels.get(ai, ai))}
    count = mode(map(len, study.blocks.values())) if study.blocks else 0
    picking = [
        a for n, a in enumerate(question.labels) if (n < count if by_block else plain(a) in named)
    ]
    if len(picking) < 2:
        cause = f"fewer than two answers to {quote(name)} pick an AI of the people's"
        raise stated.error(cause, "questions", name, "chooses")
    surveys, problems = dict(study.surveys), list(study.problems)
    for person, blocks in study.blocks.items():
        survey = study.first_survey(person)
        if (answer := surveys.get(survey, {}).get(name)) not in picking:
            continue
        by_number = {picking[b.number - 1]: b.ai for b in blocks if b.number <= len(picking)}
        ai = by_number.get(answer) if by_block else named[plain(answer)]
        surveys[survey] = {q: a for q, a in surveys[survey].items() if q != name}
        if ai:
            surveys[survey][name] = ai
        else:
            cause = f"{person} chose {quote(answer)}, but has no such games: not used"
            problems.append(Problem(stated.file, None, WARNING, cause))
    labels = {ai: study.labels.get(ai, ai) for ai in ais}
    labels |= {answer: answer for answer in question.labels if answer not in picking}
    questions = {**study.codebook.questions, name: replace(question, labels=labels)}
    codebook = replace(study.codebook, questions=questions)
    return replace(study, codebook=codebook, surveys=surveys, problems=problems)


def _caught(study: Contents, stated: Description, rule: Exclude) -> set[str]:
    """The people whom a rule sets aside. One block's answer is enough, and no answer is not."""
    people = {plain(person): person for person in study.blocks}
    set_aside = {plain(row.participant or "") for row in study.exclusions}
    for name in rule.people:
        if plain(name) not in people.keys() | set_aside:
            raise stated.unknown("no participant is called", name, people.values(), "exclude")
    if rule.question is None:
        return {people[plain(name)] for name in rule.people if plain(name) in people}
    rows = tables.table(study, "blocks").set_index("participant")
    answers = rows[_column(study, rule.question)].dropna()
    words = answers.astype(str).map(_spelling)
    question = study.asked.questions.get(rule.question)
    is_choice = question is not None and question.kind == CHOICE
    offered = answers.cat.categories if is_choice else answers.astype(str).unique()
    for word in (*rule.unless, *(rule.among if is_choice else ())):
        if _spelling(word) not in map(_spelling, offered):
            raise stated.unknown(f"{quote(rule.question)} has no answer", word, offered, "exclude")
    fails = words.isin(set(map(_spelling, rule.among)))
    if rule.unless:
        fails |= ~words.isin(set(map(_spelling, rule.unless)))
    if (rule.below, rule.above) != (None, None):
        numbers = pd.to_numeric(answers.astype(str), errors="coerce")
        if numbers.hasnans:
            cause = f"{quote(rule.question)} is no number, so use unless or is"
            raise stated.error(cause, "exclude", rule.question)
        fails |= (numbers < rule.below) if rule.below is not None else False
        fails |= (numbers > rule.above) if rule.above is not None else False
    return set(answers.index[fails])


def _spelling(answer: str) -> str:
    return without_point_zero(plain(answer))
