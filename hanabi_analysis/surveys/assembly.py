"""The steps from games, survey files and ``study.toml`` to a study, one after the other."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hanabi_analysis.formats.reader import Findings
from hanabi_analysis.formats.source import File
from hanabi_analysis.study import consent, exclusions, withdrawals
from hanabi_analysis.study.codebook import DECLINED, TEXT, Codebook, Question
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.study.unsettled import Unsettled
from hanabi_analysis.surveys import logged
from hanabi_analysis.surveys.answers import Answer, Note, Source, errors_in
from hanabi_analysis.surveys.choices import as_analysed, declared_choices, placed_choice, uses_of
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.consent_columns import consent_columns
from hanabi_analysis.surveys.decoding import Decoded, decode, decoding_errors
from hanabi_analysis.surveys.design import labels_of, with_design
from hanabi_analysis.surveys.exclusion_rules import caught_by, namesakes, who_withdrew
from hanabi_analysis.surveys.layout import check_listed, lay_out
from hanabi_analysis.surveys.numbering import Evidence
from hanabi_analysis.surveys.placement import Locator, Placed, filed
from hanabi_analysis.surveys.plan_check import off_plan
from hanabi_analysis.surveys.play_order import ordered
from hanabi_analysis.surveys.players import AiNames, PeopleNames, has_unknown_seats, with_players
from hanabi_analysis.surveys.questions import OTHER, declared_codebook
from hanabi_analysis.surveys.responses import SurveyFile, read_responses
from hanabi_analysis.surveys.rows import answers_to, long_table
from hanabi_analysis.surveys.schema import Consent
from hanabi_analysis.surveys.sheets import Sheet, read_sheet
from hanabi_analysis.surveys.stated_order import stated_orders
from hanabi_analysis.text import WARNING, Problem, answer_key, natural, normalized, quote


class _Read(NamedTuple):
    """The codebook, and the answers that it has decoded."""

    codebook: Codebook
    sources: dict[str, Source]
    decoded: list[Decoded]
    kept: list[Answer]  # with their values; one that has none stays as it was given
    notes: list[Note]


def without_config(findings: Findings) -> Contents:
    """A study that has no ``study.toml``. Only the server's own questions are declared."""
    config, study = StudyConfig(), findings.study
    if findings.places:
        read = _read(
            logged.logged_answers(findings, (), config), {}, study.codebook, None, findings, config
        )
        errors = decoding_errors(read.decoded, (), read.codebook, read.sources, config)
        surveys = logged.as_surveys(read.kept, study.surveys)
        study = replace(study, codebook=read.codebook, surveys=surveys)
        study = _with_notes(study, [*read.notes, *errors], ())
    return replace(study, refusals=consent.settle(study, findings.evidence, someone_left=False))


def less_withdrawn(findings: Findings, config: StudyConfig) -> Contents:
    """A study whose ``study.toml`` only says what to leave out of an export of ours."""
    study, evidence = findings.study, findings.evidence
    gone = who_withdrew(study, evidence.links, (), config)
    study = replace(study, refusals=consent.settle(study, evidence, someone_left=bool(gone)))
    return withdrawals.forget(study, gone, config.file) if gone else study


def assemble(findings: Findings, config: StudyConfig, files: Sequence[File]) -> Contents:
    """``files`` are those of ``config.surveys``."""
    lacks_ais = config.ais is None and any(map(has_unknown_seats, findings.study.games))
    findings = with_players(findings, config)
    ais = AiNames((game.ai for game in findings.study.games if game.ai), config)
    sheets = [
        read_sheet(survey.file, file.read(), survey.participant, encoding=survey.encoding)
        for survey, file in zip(config.surveys, files, strict=True)
    ]
    config = _with_usual_consent(config, sheets, findings.study.codebook)
    surveys, notes = _with_their_people(sheets, files, findings, ais, config)

    in_logs = logged.logged_answers(findings, _question_names(surveys), config)
    on_order = [
        *answers_to(config.order, surveys),
        *(a for a in in_logs if a.question == config.order),
    ]
    stated, faults = stated_orders(surveys, on_order, ais, config)
    in_order, loose_games, on_unknown_order = ordered(findings, stated, config)
    played, on_practice = _without_practice(replace(in_order, surveys={}), loose_games, config)
    table = long_table(surveys, played.blocks, config)
    notes += [*faults, *on_unknown_order, *on_practice, *table.notes]
    notes += off_plan(played, findings.origins, stated, config)

    on_consent = _on_consent(surveys, in_logs, config)
    base = _as_used(findings.study.codebook, in_logs)
    answers = [*in_logs, *table.answers, *on_consent]
    read = _read(answers, table.sources, base, config.design or played.design, findings, config)
    surveys_in_logs = logged.as_surveys((a for a in read.kept if a.survey), in_order.surveys)
    study = replace(in_order, codebook=read.codebook, surveys=surveys_in_logs)
    study = logged.with_own_answers_first(_without_practice(study, loose_games, config)[0])
    study = replace(
        study,
        described=True,
        title=config.title,
        stated_design=config.design,
        labels=labels_of(ais, config),
        without_games=_strangers(surveys) or study.without_games,
    )
    evidence = Evidence(stated, loose_games, table.unfinished, config)
    study, on_placing = _with_placed(study, read, ais, evidence, lacks_ais)
    study, on_design = with_design(study, config)
    notes += [*read.notes, *on_placing, *on_design, *_on_design(study, played, config)]

    doubts = [
        *(d for survey in surveys for d in survey.doubts),
        *logged.refusals(in_logs, read.codebook),
    ]
    only_practiced = {person: person for person in in_order.blocks.keys() - study.blocks.keys()}
    links = {**findings.evidence.links, **only_practiced}
    gathered = consent.Evidence(
        [*findings.evidence.doubts, *doubts], links, findings.evidence.cut_off
    )
    someone_left = bool(config.consent.withdrawn or config.exclude)
    study = replace(study, refusals=consent.settle(study, gathered, someone_left))

    caught = [caught_by(rule, study, read.decoded, config) for rule in config.exclude]
    gone = who_withdrew(study, links, {name for s in surveys for name in s.withdrawn}, config)
    notes += namesakes(gone, study, config)
    set_aside = gone.union(only_practiced, *(people for people, _ in caught))
    notes += [error for _, errors in caught for error in errors]
    notes += withdrawals.needed_questions(study, gone, config.file)
    notes += decoding_errors(read.decoded, set_aside, read.codebook, read.sources, config)
    study = _with_notes(study, [_who_is_an_ai(config)] if lacks_ais else notes, set_aside)
    for rule, (people, _) in zip(config.exclude, caught, strict=True):
        study = exclusions.without(study, rule.reason, people, is_general=not rule.people)
    return withdrawals.forget(study, gone, config.file) if gone else study


def _who_is_an_ai(config: StudyConfig) -> Unsettled:
    cause = "The games do not say who is an AI. List those players, or write [] if there are none."
    return Unsettled(config.file, None, cause, config.at_top('ais = ["?"]'))


def _with_usual_consent(
    config: StudyConfig, sheets: Iterable[Sheet], base: Codebook
) -> StudyConfig:
    """A column with the name of the server's question on consent asks the same."""
    headers = {normalized(column.name) for sheet in sheets for column in sheet.columns}
    if config.consent.question or base.consent not in headers:
        return config
    return replace(config, consent=Consent(base.consent, base.agrees, config.consent.withdrawn))


def _with_their_people(
    sheets: Sequence[Sheet],
    files: Sequence[File],
    findings: Findings,
    ais: AiNames,
    config: StudyConfig,
) -> tuple[list[SurveyFile], list[Note]]:
    players = PeopleNames(findings.study.blocks, findings.evidence.links)
    layouts = [
        lay_out(sheet, survey, config, ais)
        for sheet, survey in zip(sheets, config.surveys, strict=True)
    ]
    check_listed(sheets, layouts, config)
    on_consent, notes = consent_columns(sheets, layouts, config)
    surveys = [
        read_responses(survey, sheet, layout, columns, file.ignored_lines, config, players)
        for survey, sheet, layout, columns, file in zip(
            config.surveys, sheets, layouts, on_consent, files, strict=True
        )
    ]
    return surveys, [*(note for survey in surveys for note in survey.notes), *notes]


def _question_names(surveys: Iterable[SurveyFile]) -> list[str]:
    return [column.question for survey in surveys for column in survey.layout.questions.values()]


def _strangers(surveys: Iterable[SurveyFile]) -> tuple[str, ...]:
    """The respondents without games, each once."""
    names = sorted((name for survey in surveys for name in survey.strangers), key=natural)
    return tuple({answer_key(name): name for name in names}.values())


def _without_practice(
    study: Contents, loose_games: set[str], config: StudyConfig
) -> tuple[Contents, list[Unsettled]]:
    if not config.practice:
        return study, []
    errors = []
    if loose_games:
        cause = "`practice` cannot tell people's first games, as their order is not known."
        errors.append(config.unsettled(cause, "practice"))
    return exclusions.without_practice(study, config.practice, loose_games), errors


def _on_consent(
    surveys: Iterable[SurveyFile], in_logs: Iterable[Answer], config: StudyConfig
) -> list[Answer]:
    """Each person's answer on consent in the survey files, which is any refusal of theirs."""
    question, agrees = config.consent.question, answer_key(config.consent.yes)
    given = [answer for survey in surveys for answer in survey.consent]
    entry = config.entry(question or "")
    offered = {answer.text for answer in (*given, *in_logs) if answer.question == question}
    offered |= set(entry.answers if entry else ())
    if question and offered and agrees not in map(answer_key, offered):
        cause = f"nobody answered {quote(question)} with"
        raise config.unknown(cause, config.consent.yes, sorted(offered), "consent", "yes")
    given.sort(key=lambda answer: answer_key(answer.text) != agrees)
    return list({answer.person: answer for answer in given if answer.person}.values())


def _as_used(codebook: Codebook, in_logs: Iterable[Answer]) -> Codebook:
    """With only the questions that were answered, and the items of its scales."""
    used = {answer.question for answer in in_logs}
    used |= {item for scale in codebook.scales.values() for item in scale.items}
    return replace(codebook, questions={n: q for n, q in codebook.questions.items() if n in used})


def _read(
    answers: Sequence[Answer],
    sources: dict[str, Source],
    base: Codebook,
    design: str | None,
    findings: Findings,
    config: StudyConfig,
) -> _Read:
    further = {answer.question for answer in answers} - sources.keys() - base.questions.keys()
    sources = sources | {name: Source(name) for name in sorted(further)}
    codebook, errors = declared_codebook(sources, answers, base, config, design)
    decoded = decode(answers, codebook, sources, config)
    if not findings.places:  # an export's answers are decoded already, unless they are restated
        decoded = [
            _as_stored(each, base, codebook) if each.answer.survey else each for each in decoded
        ]
    questions, kept, notes = dict(codebook.questions), [], list[Note](errors)
    for answer, value, fault in decoded:
        question = codebook.questions[answer.question]
        if value or (fault and not question.accepts(answer.text)):
            kept.append(answer._replace(text=value or answer.text))
        if value == DECLINED and question.kind != TEXT and findings.places:
            message = f"declines to answer {answer.question!r}; it counts as NA"
            notes.append(Problem(answer.file, answer.line, WARNING, message))
        if (
            value == OTHER
            and normalized(answer.text) != normalized(OTHER)
            and question.kind != TEXT
        ):
            typed = f"{answer.question}_other"
            questions[typed], sources[typed] = _as_text(typed, question), sources[answer.question]
            kept.append(answer._replace(question=typed))
    return _Read(replace(codebook, questions=questions), sources, decoded, kept, notes)


def _as_stored(decoded: Decoded, base: Codebook, codebook: Codebook) -> Decoded:
    before, now = (
        base.questions.get(decoded.answer.question),
        codebook.questions[decoded.answer.question],
    )
    is_same = before and (before.kind, before.labels, before.limits) == (
        now.kind,
        now.labels,
        now.limits,
    )
    return Decoded(decoded.answer, decoded.answer.text) if is_same else decoded


def _as_text(name: str, like: Question) -> Question:
    """An undeclared question that is about the same thing as another."""
    text = Question(name, name, {}, coded=False, kind=TEXT, declared=False)
    return replace(text, per_block=like.per_block, per_game=like.per_game)


def _with_placed(
    study: Contents, read: _Read, ais: AiNames, evidence: Evidence, lacks_ais: bool
) -> tuple[Contents, list[Note]]:
    """The study with the answers of its survey files."""
    questions = dict(read.codebook.questions)
    choices, errors = ({}, []) if lacks_ais else declared_choices(questions, ais, evidence.config)
    # Until it is known who is an AI, nobody's blocks are.
    answers = [a for a in read.kept if not (lacks_ais and questions[a.question].per_block)]
    chosen = [answer for answer in answers if answer.question in choices]
    others = [a for a in answers if a.question not in choices and not a.survey]
    locator = Locator(study, others, uses_of(choices, chosen), read.sources, evidence)
    placed: list[Placed] = list(filter(None, map(locator.place, others)))
    for answer in chosen:
        placed += placed_choice(answer, choices[answer.question], locator)
    from_files, clashes = filed(placed, read.codebook, evidence)
    surveys = {
        survey: {name: text for name, text in given.items() if name not in choices}
        for survey, given in study.surveys.items()
    }
    for survey, given in from_files.items():
        surveys[survey] = surveys.get(survey, {}) | given
    game_ids = {game.id for game in study.games}
    owners = {s: a.person for s, a in placed if a.person and s in surveys and s not in game_ids}
    questions |= {name: as_analysed(questions[name], each, study) for name, each in choices.items()}
    study = replace(
        locator.study,
        codebook=replace(read.codebook, questions=questions),
        surveys=surveys,
        owners={**study.owners, **owners},
    )
    return study, [*errors, *locator.notes, *clashes]


def _on_design(study: Contents, played: Contents, config: StudyConfig) -> list[Problem]:
    if not (config.design and played.design and config.design != played.design):
        return []
    message = (
        f"states a design {study.design} people, but the games look like one {played.design} people"
    )
    return [Problem(config.file, None, WARNING, message)]


def _with_notes(study: Contents, notes: Sequence[Note], set_aside: Iterable[str]) -> Contents:
    errors = list(errors_in(notes, set(set_aside)))
    warnings = [note for note in dict.fromkeys(notes) if isinstance(note, Problem)]
    problems = [*study.problems, *warnings, *(error.problem for error in errors)]
    return replace(study, problems=problems, errors=(*study.errors, *errors))
