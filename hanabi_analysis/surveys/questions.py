"""From what ``study.toml`` declares to the codebook. Any other column is kept as text."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from hanabi_analysis.study.codebook import (
    CHOICE,
    NUMBER,
    TEXT,
    Codebook,
    Question,
    Scale,
)
from hanabi_analysis.study.contents import WITHIN
from hanabi_analysis.study.schema import is_reserved
from hanabi_analysis.study.unsettled import Unsettled, as_toml
from hanabi_analysis.surveys.agreement import agreement_steps
from hanabi_analysis.surveys.answers import Answer, Source, some
from hanabi_analysis.surveys.config import EITHER, StudyConfig, is_pattern, matches
from hanabi_analysis.surveys.numbers import offer
from hanabi_analysis.surveys.schema import BLOCK, GAME, QuestionEntry
from hanabi_analysis.text import answer_key, is_no_answer, natural, nearest, normalized, quote

OTHER = "Other"
_TAG = re.compile(r"</?[a-z][a-z0-9]*(\s[^<>]*)?/?>", re.I)


class _Given:
    """The answers to each question."""

    def __init__(self, answers: Iterable[Answer], config: StudyConfig) -> None:
        self._answers, self._config = defaultdict[str, list[Answer]](list), config
        for answer in answers:
            self._answers[answer.question].append(answer)

    def __getitem__(self, name: str) -> list[Answer]:
        return self._answers.get(name, [])

    def texts(self, *names: str) -> list[str]:
        """Those of these questions, but for the codes of no answer."""
        texts = []
        for name in names:
            missing = self._config.missing_codes(name)
            given = {answer.text for answer in self[name]}
            real = {t for t in given if not is_no_answer(t) and answer_key(t) not in missing}
            texts += [answer.text for answer in self[name] if answer.text in real]
        return texts

    def is_constant(self, name: str) -> bool:
        """Whether nobody gave two different answers."""
        pairs = {(answer.person, answer_key(answer.text)) for answer in self[name]}
        return len(pairs) == len({person for person, _ in pairs})


def declared_codebook(
    sources: Mapping[str, Source],
    answers: Sequence[Answer],
    base: Codebook,
    config: StudyConfig,
    design: str | None,
) -> tuple[Codebook, list[Unsettled]]:
    """``base`` has the questions that the games' own format declares, and its words of consent."""
    given = _Given(answers, config)
    names = [*base.questions, *sources, *config.named]
    entries = {
        name: config.entry(sources[name].entry if name in sources else name) for name in names
    }
    questions, lacking = {}, defaultdict[tuple[str, str], list[str]](list)
    for name, entry in entries.items():
        if name in base.questions and not (entry and (entry.answers or entry.limits)):
            questions[name] = _as_in_base(base.questions[name], entry)
            continue
        questions[name] = _question(name, entry, sources.get(name, Source(name)), given, config)
        if entry and questions[name].kind == TEXT and name != config.consent.question:
            lacking[config.section_of(sources[name].entry if name in sources else name)].append(
                name
            )
    agreeing, errors = _without_answers(lacking, given, config)
    for name, steps in agreeing.items():
        questions[name] = replace(questions[name], kind=CHOICE, labels={s: s for s in steps})
    for name, entry in entries.items():
        if name not in base.questions or (entry and entry.about):
            source = sources.get(name, Source(name))
            per_block, per_game = _level(questions[name], entry, source, given, config, design)
            questions[name] = replace(questions[name], per_block=per_block, per_game=per_game)
    errors += _not_asked({*base.questions, *sources}, config)
    errors += _missing_but_offered(questions, config)
    scales = dict(base.scales)
    for name, scale in config.scales.items():
        if error := _fault_of_scale(name, questions, config):
            errors += [] if any(questions[i].kind == TEXT for i in scale.items) else [error]
        else:
            title = scale.label or name[0].upper() + name[1:]
            scales[name] = Scale(title, scale.items, scale.reverse)
    if config.consent.question:
        return Codebook(questions, config.consent.question, config.consent.yes, scales), errors
    return replace(base, questions=questions, scales=scales), errors


def _as_in_base(question: Question, entry: QuestionEntry | None) -> Question:
    if entry is None:
        return question
    return replace(question, title=entry.label or question.title, named=True, declared=True)


def _question(
    name: str, entry: QuestionEntry | None, source: Source, given: _Given, config: StudyConfig
) -> Question:
    title = (entry and entry.label) or shared_wording(source.wordings) or name
    text = Question(name, title, {}, coded=False, kind=TEXT, named=bool(entry))
    if entry is None:
        return replace(text, declared=name == config.consent.question)
    if entry.limits:
        return replace(text, kind=NUMBER, limits=entry.limits)
    answers = [*entry.answers]
    if entry.other and normalized(OTHER) not in map(normalized, answers):
        answers.append(OTHER)
    if answers:
        ordered = entry.ordered is not False and not (entry.other or entry.chooses)
        return replace(text, kind=CHOICE, labels={a: a for a in answers}, ordered=ordered)
    if name in config.factors:
        levels = {answer_key(level): level for level in sorted(given.texts(name), key=natural)}
        labels = {level: level for level in levels.values()}
        return replace(text, kind=CHOICE, labels=labels, ordered=False, is_typed=True)
    return text


def shared_wording(wordings: Sequence[str]) -> str:
    """What the wordings of a question's columns have in common, without markup.

    >>> shared_wording(["bot-a - Was <b>it</b> fun?", "bot-b - Was <b>it</b> fun?"])
    'Was it fun?'
    >>> shared_wording(["Were Teal's hints clear?", "Were Amber's hints clear?"])
    'Were … hints clear?'
    """
    texts = [html.unescape(_TAG.sub("", text)).split() for text in wordings]
    shared, *others = texts or [[]]
    for words in others:
        changes = SequenceMatcher(None, shared, words, autojunk=False).get_opcodes()
        parts = (shared[a:b] if change == "equal" else ["…"] for change, a, b, _, _ in changes)
        shared = [word for part in parts for word in part]
    text = re.sub(r"…( …)+", "…", " ".join(shared))
    return re.sub(r"^…\W*?(?=\w)|[\s:,-]*…$", "", text)


def _level(
    question: Question,
    entry: QuestionEntry | None,
    source: Source,
    given: _Given,
    config: StudyConfig,
    design: str | None,
) -> tuple[bool, bool]:
    """Whether a question is about a block, and whether about each of that block's games."""
    name, entry = question.name, entry or QuestionEntry()
    if entry.about:
        return entry.about in (BLOCK, GAME), entry.about == GAME
    if entry.compares:
        return True, False
    if entry.chooses or name in (config.order, config.consent.question):
        return False, False
    if {name, config.scale_of(name)} & {*config.covariates, *config.moderators}:
        return False, False
    if name in config.factors:
        return not given.is_constant(name), False
    if source.is_planned and given.is_constant(name):
        return False, False
    if any(answer.survey or answer.subject.is_marked for answer in given[name]):
        return True, any(answer.subject.game for answer in given[name])
    if source.has_marked_columns:
        return True, False
    # It was asked once. Where people meet one AI each, a rating is about that AI.
    is_agreement = agreement_steps(list(question.labels)) is not None
    is_rating = bool(config.scale_of(name)) or is_agreement
    return name in config.primary or (is_rating and design != WITHIN), False


def _without_answers(
    lacking: Mapping[tuple[str, str], list[str]], given: _Given, config: StudyConfig
) -> tuple[dict[str, list[str]], list[Unsettled]]:
    """Of the declared questions that have no answers or range: the steps of agreement, and errors.

    ``lacking`` has them by the section in which those belong. Free text needs neither.
    """
    agreeing: dict[str, list[str]] = {}
    needs = defaultdict[tuple[str, str], list[tuple[str, str]]](list)
    for section, names in lacking.items():
        texts = given.texts(*names)
        steps, numbers = agreement_steps(texts), offer(texts)
        modeled = {*config.covariates, *config.moderators, *config.primary}
        is_modeled = section[0] == "scales" or not modeled.isdisjoint(names)
        if steps and steps.is_certain:
            agreeing |= dict.fromkeys(names, steps.answers)
        elif steps:
            advice = "The answers do not show how many steps were offered. Correct this list."
            needs[f"answers = {as_toml(steps.answers)}", advice].append(section)
        elif numbers:
            advice = "Correct this range to the lowest and highest number that could be given."
            needs[numbers.lines, advice].append(section)
        elif is_modeled and texts:
            advice = "List every answer that could be given, lowest first."
            needs['answers = ["?", "?"]', advice].append(section)
    errors = []
    for (lines, advice), sections in needs.items():
        plain_names = [name for kind, name in sections if kind != "scales" and not is_pattern(name)]
        groups = {section: [section] for section in sections if section[1] not in plain_names}
        if plain_names:
            groups["questions", EITHER.join(plain_names)] = [("questions", n) for n in plain_names]
        for section, members in groups.items():
            listed = some(quote(name) for _, name in members)
            cause = f"No answers or range are declared for {listed}. {advice}"
            errors.append(
                config.unsettled(cause, *members[0], setting=config.under(section, lines))
            )
    return agreeing, errors


def _not_asked(asked: set[str], config: StudyConfig) -> Iterator[Unsettled]:
    """An error for the questions that ``study.toml`` names, and no survey has."""
    patterns = [key for key in config.questions if is_pattern(key)]
    absent = [name for name in config.named if name not in asked]
    absent += [key for key in patterns if not any(matches(key, name) for name in asked)]
    if not absent:
        return
    entry = config.questions.get(absent[0], QuestionEntry())
    header = next(iter(entry.columns), absent[0])
    cause = f"No survey has a column for {some(map(quote, absent))}"
    marked = sorted(name for name in asked if normalized(header) in normalized(name))
    if len(marked) < 2 or not config.surveys:
        yield config.unsettled(cause + nearest(header, sorted(asked)), absent[0])
        return
    cause += (
        f". There are {some(map(quote, marked))}. If those ask one question after each block, say "
        'how their headers differ, as "B{block}_" does for B1_fun and B2_fun.'
    )
    setting = config.under_survey(config.surveys[-1], 'block = "?"')
    yield config.unsettled(cause, absent[0], setting=setting)


def _missing_but_offered(
    questions: Mapping[str, Question], config: StudyConfig
) -> Iterator[Unsettled]:
    """An error for each code of no answer that is also an answer."""
    offering = defaultdict[str, list[str]](list)
    for name, question in questions.items():
        entry = config.entry(name) or QuestionEntry()
        listed = set(map(answer_key, (*entry.answers, *entry.codes)))
        for code in config.missing_codes(name) if name != config.consent.question else ():
            if code in listed or (question.kind == NUMBER and question.accepts(code)):
                offering[code].append(name)
    for code, names in offering.items():
        cause = (
            f"`missing` lists {code}, which is also an answer to {some(map(quote, names))}. "
            "List it only under the questions for which it means no answer, or narrow the range."
        )
        yield config.unsettled(cause, "missing")


def _fault_of_scale(
    name: str, questions: Mapping[str, Question], config: StudyConfig
) -> Unsettled | None:
    """Why a scale has no score, if it has none."""
    first, *_ = items = [questions[item] for item in config.scales[name].items]
    causes = []
    if is_reserved(name) or name == "block" or normalized(name) in map(normalized, questions):
        causes.append("has the name of a column or question. Call it otherwise")
    for item in items:
        if item.kind == TEXT or not item.ordered:
            causes.append(f"has the item {quote(item.name)}, whose answers have no order")
        elif item.ends != first.ends:
            causes.append(f"has items with different answers: {first.name} and {item.name}")
        elif (item.per_block, item.per_game) != (first.per_block, first.per_game):
            causes.append(f"has items about different things: {first.name} and {item.name}")
    if not causes:
        return None
    return config.unsettled(f"The scale {quote(name)} {causes[0]}.", "scales", name)
