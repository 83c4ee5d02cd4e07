"""What a ``study.toml`` states of its questions, scales, factors, choices, and who counts."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from statistics import mode

import pandas as pd

from hanabi_analysis.formats.questions import inferred, read_answers, unknown
from hanabi_analysis.formats.reader import Reader
from hanabi_analysis.formats.responses import Responses, find_person, people_by_name
from hanabi_analysis.formats.study_toml import SCORES, Description, Exclude
from hanabi_analysis.study import exclusions, tables, withdrawals
from hanabi_analysis.study.codebook import CHOICE, NUMBER, TEXT, Codebook, Question, Scale
from hanabi_analysis.study.contents import WITHIN, Contents
from hanabi_analysis.study.schema import follows_blocks, is_reserved
from hanabi_analysis.text import (
    WARNING,
    Problem,
    answer_key,
    is_no_answer,
    natural,
    nearest,
    plain,
    quote,
)


def read_stated_answers(
    read: Reader, stated: Description, responses: Responses, study: Contents
) -> None:
    """Read the answers that are filed in ``study``, to the questions as they are stated."""
    texts, by_block, base = defaultdict[str, list[str]](list), study.by_block(), read.codebook
    for answers in read.surveys.values():
        for name, text in answers.items():
            texts[name].append(text)
    _check_names(stated, responses, [*responses.columns, *sorted(texts)])

    def is_per_block(name: str) -> bool:
        is_item = bool(stated.scale_of(name).items)
        if name in responses.in_blocks or name in responses.personal or stated.is_personal(name):
            return name in responses.in_blocks
        if name in responses.in_rows or name not in responses.columns:
            return is_item or follows_blocks(name, by_block)
        # It was asked once. Where people meet one AI each, a rating is about that AI.
        is_rating = is_item or inferred(texts[name])[0].kind == CHOICE
        return is_rating and (stated.design or study.design) != WITHIN

    def question(name: str) -> Question:
        own, column = stated.stated(name), responses.columns.get(name)
        answers, is_factor = own.answers, name in stated.factors and not own.answers
        if is_factor:
            given = (str(text) for text in texts[name] if not is_no_answer(text))
            answers = tuple({answer_key(t): t for t in sorted(given, key=natural)}.values())
        is_consent = name == responses.consent
        return replace(
            unknown(name),
            title=own.label or (column and column.wording) or name,
            labels={answer: answer for answer in answers},
            kind=CHOICE if answers else NUMBER if own.limits else TEXT if is_consent else "",
            per_block=own.about == "block" if own.about else not is_consent and is_per_block(name),
            limits=own.limits,
            ordered=own.ordered and not (own.chooses or is_factor),
            named=name in stated.questions or bool(stated.scale_of(name).items),
            chooses=bool(own.chooses),
            is_typed=is_factor,
        )

    used = {*texts, *(item for scale in base.scales.values() for item in scale.items)}
    servers = {
        name: replace(q, title=stated.stated(name).label or q.title)
        for name, q in base.questions.items()
        if name in used
    }
    named = [name for name in stated.named() if name not in servers or name == stated.consent]
    read.codebook = Codebook(servers, responses.consent, responses.agrees, base.scales)
    questions = {name: question(name) for name in (*responses.columns, *named)}
    filed = {id(text) for own in texts.values() for text in own}
    unplaced = [(a.question or "", a.text) for a in responses.answers if id(a.text) not in filed]
    read_answers(read, questions, [scale.items for scale in stated.scales.values()], unplaced)
    scales = {name: _scale(stated, name, read.codebook.questions) for name in stated.scales}
    read.codebook = replace(read.codebook, scales={**base.scales, **scales})


def _check_names(stated: Description, responses: Responses, known: list[str]) -> None:
    headers = set(map(plain, responses.headers))
    for name in stated.named():
        for header in stated.stated(name).columns:
            if plain(header) not in headers:
                raise stated.unknown("no survey has the question", header, responses.headers)
        if name not in known:
            raise stated.unknown("no survey has the question", name, known)
    if stated.consent:
        offered = sorted({*responses.consent_answers, *stated.stated(stated.consent).answers})
        if offered and answer_key(stated.agrees) not in map(answer_key, offered):
            cause = f"nobody answered {quote(stated.consent)} with"
            raise stated.unknown(cause, stated.agrees, offered, "consent", "yes")


def _scale(stated: Description, name: str, questions: Mapping[str, Question]) -> Scale:
    scale = stated.scales[name]
    if is_reserved(name) or name == "block" or plain(name) in map(plain, questions):
        fault = "has the name of a column or question; call it otherwise"
    else:
        fault = _fault_of([questions[item] for item in scale.items], bool(scale.reverse))
    if fault:
        raise stated.error(f"the scale {quote(name)} {fault}", "scales", name)
    return Scale(scale.label or name[0].upper() + name[1:], scale.items, scale.reverse)


def _fault_of(items: list[Question], reverses: bool) -> str:
    """Why these items make no scale, if they do not."""
    first = items[0]
    for item in items:
        if item.kind == TEXT or not item.ordered:
            return f"cannot order what {quote(item.name)} was answered; give answers, lowest first"
        if (item.ends, item.per_block) != (first.ends, first.per_block):
            return f"has items that differ in answers or subject: {first.name}, {item.name}"
    if reverses and first.kind == NUMBER and not first.limits:
        return "needs answers or a range, as in range = [1, 7], to reverse an item"
    return ""


def without_withdrawn(
    study: Contents, stated: Description, links: Mapping[str, str], respondents: Collection[str]
) -> Contents:
    """The study less those who withdrew. The ``respondents`` among them have no games."""
    if not stated.withdrawn:
        return study
    known = {*study.blocks, *study.owners.values(), *study.without_games, *respondents}
    known |= {row.participant for row in study.exclusions if row.participant}
    known |= study.surveys.keys() - study.owners.keys() - {game.id for game in study.games}
    by_name, people = people_by_name(known, links), set()
    for name in stated.withdrawn:
        if (person := find_person(by_name, name)) is None:
            cause = f"withdrawn lists {quote(name)}, who has no games and no response"
            advice = "Correct the name, or take it off the list if you have deleted their data"
            hint = nearest(name, sorted(known))
            raise stated.error(f"{cause}. {advice}{hint}", "withdrawn", name)
        people.add(person)
    return withdrawals.forget(study, people, stated.file)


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
        people = _caught(whole, stated, rule)
        study = exclusions.without(study, rule.reason, people, is_general=not rule.people)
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
    words = answers.astype(str).map(answer_key)
    question = study.asked.questions.get(rule.question)
    is_choice = question is not None and question.kind == CHOICE
    offered = answers.cat.categories if is_choice else answers.astype(str).unique()
    for word in (*rule.unless, *(rule.among if is_choice else ())):
        if answer_key(word) not in map(answer_key, offered):
            raise stated.unknown(f"{quote(rule.question)} has no answer", word, offered, "exclude")
    fails = words.isin(set(map(answer_key, rule.among)))
    if rule.unless:
        fails |= ~words.isin(set(map(answer_key, rule.unless)))
    if (rule.below, rule.above) != (None, None):
        numbers = pd.to_numeric(answers.astype(str), errors="coerce")
        if numbers.hasnans:
            cause = f"{quote(rule.question)} is no number, so use unless or is"
            raise stated.error(cause, "exclude", rule.question)
        fails |= (numbers < rule.below) if rule.below is not None else False
        fails |= (numbers > rule.above) if rule.above is not None else False
    return set(answers.index[fails])
