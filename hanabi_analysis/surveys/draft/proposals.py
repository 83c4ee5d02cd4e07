"""What a ``study.toml`` still lacks, given the study's games and survey files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import mode

from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.reader import Findings
from hanabi_analysis.formats.source import File
from hanabi_analysis.study import exclusions
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.study.unsettled import Setting, Unsettled, as_toml
from hanabi_analysis.surveys.answers import Subject, some
from hanabi_analysis.surveys.assembly import assemble
from hanabi_analysis.surveys.choices import spelled_out
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.draft.bookkeeping import bookkeeping
from hanabi_analysis.surveys.draft.editing import Proposal
from hanabi_analysis.surveys.draft.marks import Guess, Usual, guess_marks
from hanabi_analysis.surveys.draft.people import likely_ais, participant_columns
from hanabi_analysis.surveys.draft.questions import (
    Seen,
    consent_proposal,
    question_proposals,
)
from hanabi_analysis.surveys.draft.repeats import asked_again
from hanabi_analysis.surveys.layout import Layout, lay_out
from hanabi_analysis.surveys.marks import GAP
from hanabi_analysis.surveys.play_order import ordered
from hanabi_analysis.surveys.players import AiNames, has_unknown_seats, with_players
from hanabi_analysis.surveys.schema import BLOCK, GAME, PERSON, Survey
from hanabi_analysis.surveys.sheets import PLAN_COLUMNS, Sheet, read_sheet
from hanabi_analysis.text import answer_key, is_no_answer, normalized, quote

_FEWEST_REPEATERS = 3  # who gave one answer in all their rows, to guess that it is about them


def players_in(study: Contents) -> set[str]:
    """The `normalized` name of everyone who may be a participant."""
    seated = (s.name for game in filter(has_unknown_seats, study.games) for s in game.record.seats)
    return set(map(normalized, [*seated, *study.blocks]))


def new_survey(sheet: Sheet, study: Contents) -> Proposal | None:
    """The section for a file that is not listed yet, if one of its columns names players."""
    headers = [sheet.columns[at].name for at in participant_columns(sheet, players_in(study))]
    if not headers:
        return None
    note, header = "", headers[0]
    if len(headers) > 1:
        note = (
            f"The columns {some(map(quote, headers))} could each hold the players' numbers. Write "
            "the right one in place of the ?, and then run `hanabi-analysis init --update`."
        )
        header = "?"
    lines = f"[[surveys]]\nfile = {as_toml(sheet.file)}\nparticipant = {as_toml(header)}"
    return Proposal(note, Setting(lines, "at the end", None), is_decision=False)


def proposals(findings: Findings, config: StudyConfig, files: Sequence[File]) -> list[Proposal]:
    """``files`` are those of ``config.surveys``. Later guesses take the earlier ones as right."""
    sheets = [
        read_sheet(survey.file, file.read(), survey.participant, encoding=survey.encoding)
        for survey, file in zip(config.surveys, files, strict=True)
    ]
    found, guessed = [], config
    if config.ais is None and any(map(has_unknown_seats, findings.study.games)):
        names = _likely_ais(findings.study, sheets)
        note = "Which players are AIs? All others are participants. Write [] if there are none."
        found.append(Proposal(note, config.at_top(f"ais = {as_toml(names or ['?'])}")))
        guessed = replace(config, ais=tuple(names))
    study = ordered(with_players(findings, guessed), {}, guessed).study
    study = exclusions.without_practice(study, config.practice) if config.practice else study
    ais = AiNames((game.ai for game in study.games if game.ai), config)
    surveys, usual = [], _usual(study, sheets)
    for survey, sheet in zip(config.surveys, sheets, strict=True):
        for guess in _guesses(survey, sheet, usual, ais, config):
            lines = "\n".join(f"{key} = {as_toml(value)}" for key, value in guess.keys.items())
            setting = config.under_survey(survey, lines)
            found.append(Proposal(guess.note, setting, is_decision=not guess.is_certain))
            survey = replace(survey, **guess.keys)
        surveys.append(survey)
    guessed = replace(guessed, surveys=tuple(surveys))
    if not config.factors and (factors := _planned_factors(surveys, sheets)):
        setting = config.at_top(f"factors = {as_toml(factors)}")
        found.append(Proposal("The plan assigned these.", setting, is_decision=False))
        guessed = replace(guessed, factors=tuple(factors))
    with suppress(FileError):  # a guess does not fit, or the file has a fault that loading names
        layouts = [lay_out(*pair, guessed, ais) for pair in zip(sheets, surveys, strict=True)]
        columns = _undeclared(sheets, layouts, guessed, ais, usual)
        columns += _undeclared_in_logs(study, guessed)
        asks_in_logs = any(study.codebook.consent in given for given in study.surveys.values())
        if sheets and not (config.consent.question or asks_in_logs):
            found.append(consent_proposal(columns, config.header_of("consent")))
        taken = {*config.named, *(c.question for each in layouts for c in each.questions.values())}
        found += question_proposals(columns, taken, ais, has_scales=bool(config.scales))
        for sheet, layout in zip(sheets, layouts, strict=True):
            found += _repeated_in_every_row(sheet, layout, config)
        errors = assemble(findings, guessed, files).errors[len(findings.study.errors) :]
        found += _one_for_each_key(errors)
    return found


def _one_for_each_key(errors: Sequence[Unsettled]) -> list[Proposal]:
    """A key can stand only once. Any error that its line leaves is listed by ``check``."""
    by_key: dict[tuple[str, str], Proposal] = {}
    for _, _, cause, setting in errors:
        if setting:
            key = setting.lines.partition(" = ")[0]
            by_key.setdefault((setting.place, key), Proposal(cause, setting))
    return list(by_key.values())


def restated_choices(config: StudyConfig) -> Iterator[Setting]:
    """The table that ``chooses = "block"`` stands for, where every answer names its block."""
    for name, entry in config.questions.items():
        if blocks := spelled_out(entry):
            yield config.under(("questions", name), f"chooses = {as_toml(blocks)}")


def _planned_factors(surveys: Sequence[Survey], sheets: Sequence[Sheet]) -> list[str]:
    factors = []
    for survey, sheet in zip(surveys, sheets, strict=True):
        others = {normalized(survey.participant), *PLAN_COLUMNS}
        for at, column in enumerate(sheet.columns) if sheet.is_plan else ():
            if normalized(column.name) not in others and at not in bookkeeping(sheet):
                factors.append(column.name)
    return factors


def _likely_ais(study: Contents, sheets: Sequence[Sheet]) -> list[str]:
    players, respondents = players_in(study), set[str]()
    for sheet in sheets:
        for at in participant_columns(sheet, players):
            respondents.update(map(answer_key, sheet.values(at)))
    games = filter(has_unknown_seats, study.games)
    return likely_ais(([seat.name for seat in game.record.seats] for game in games), respondents)


def _usual(study: Contents, sheets: Sequence[Sheet]) -> Usual:
    """A plan may have more blocks than the games show, since a factor's level ends one too."""
    counts = ([*map(len, each.values())] or [1] for each in (study.blocks, study.played()))
    blocks, games = map(mode, counts)
    for plan in (sheet for sheet in sheets if sheet.is_plan):
        at = [normalized(column.name) for column in plan.columns].index(BLOCK)
        blocks = max(blocks, len(set(plan.values(at))))
    return Usual(blocks, games)


def _guesses(
    survey: Survey, sheet: Sheet, usual: Usual, ais: AiNames, config: StudyConfig
) -> list[Guess]:
    """None for a file whose marks are stated, or whose marked columns are declared one by one."""
    named = [at for at, column in enumerate(sheet.columns) if column.is_called(survey.participant)]
    if survey.mark_keys() or not named:
        return []
    listed = {normalized(header) for each in config.questions.values() for header in each.columns}

    def is_declared(guess: Guess) -> bool:
        if not any(GAP.search(str(value)) for value in guess.keys.values()):
            return False
        layout = lay_out(sheet, replace(survey, **guess.keys), replace(config, questions={}), ais)
        marked = (at for at, each in layout.questions.items() if each.subject != Subject())
        headers = (sheet.columns[at].name for at in marked)
        return any(normalized(h) in listed or config.spelled(h) in config.named for h in headers)

    guesses = guess_marks(sheet, named[0], ais, usual)
    return [g for g in guesses if not is_declared(g) and not (survey.marks and "marks" in g.keys)]


def _undeclared(
    sheets: Sequence[Sheet],
    layouts: Sequence[Layout],
    config: StudyConfig,
    ais: AiNames,
    usual: Usual,
) -> list[Seen]:
    columns: dict[str, Seen] = {}
    for sheet, layout in zip(sheets, layouts, strict=True):
        skipped, earlier = bookkeeping(sheet), dict(columns)
        undeclared = {
            at: each
            for at, each in layout.questions.items()
            if not (
                at in skipped
                or each.question == config.consent.question
                or config.entry(each.question)
            )
        }
        unmarked = (at for at, each in undeclared.items() if each.subject == Subject())
        once = {at: {who for who, _ in _answers(sheet, layout, at, set())} for at in unmarked}
        is_wide = not (layout.whole.is_marked or layout.row_marks)
        for group in asked_again(sheet, once, ais, usual) if is_wide else ():
            first, *_ = [undeclared.pop(at) for at in group]
            header, marks = ais.without_names(first.question), set(group.values())
            seen = Seen(header, first.wording, is_marked=PERSON not in marks)
            column = columns.setdefault(normalized(header), seen)
            column.marks = {sheet.columns[at].name: mark for at, mark in group.items()}
            column.about = GAME if "1" in marks and usual.unit(len(marks), "") == GAME else None
            for at in group:
                column.answers += _answers(sheet, layout, at, config.missing_codes(header))
        for at, (name, subject, wording, _) in undeclared.items():
            other = earlier.get(normalized(name))
            column = Seen(name, wording)
            is_reworded = other and other.wording not in (wording, other.header)
            if other and is_reworded and not layout.whole.is_marked:
                for each in other, column:  # two questions with one tag, such as Q2
                    each.header, each.goes_by_wording = each.wording, True
            column = columns.setdefault(normalized(column.header), column)
            column.is_marked |= (
                subject != Subject() or layout.whole.is_marked or bool(layout.row_marks)
            )
            answers = _answers(sheet, layout, at, config.missing_codes(name))
            column.answers += answers
            if layout.whole.is_marked:
                column.about = _about_whole_file(layout.whole)
            elif layout.row_marks and not sheet.is_plan and _is_about_the_person(answers):
                column.about, column.is_marked = PERSON, False
    return list(columns.values())


def _answers(sheet: Sheet, layout: Layout, at: int, missing: set[str]) -> list[tuple[str, str]]:
    rows = (row for row in sheet.responses if not (row.is_preview or row.fault))
    cells = ((normalized(layout.name_in(row)), row.cells[at]) for row in rows)
    return [
        (who, text)
        for who, text in cells
        if text and not is_no_answer(text) and text not in missing
    ]


def _repeated_in_every_row(sheet: Sheet, layout: Layout, config: StudyConfig) -> Iterator[Proposal]:
    """The declared questions that seem to be about the person, in a file with a row a block."""
    of_people = {*config.factors, *config.covariates, *config.moderators}
    of_people |= {config.order or "", config.consent.question or ""}
    for at, (name, *_) in layout.questions.items() if layout.row_marks else ():
        entry = config.entry(name)
        if not entry or entry.about or entry.chooses or entry.compares or name in of_people:
            continue
        if not config.scale_of(name) and _is_about_the_person(_answers(sheet, layout, at, set())):
            note = f"Nobody's answer to {quote(name)} differs between rows. Is it about the person?"
            yield Proposal(note, config.under(("questions", name), f'about = "{PERSON}"'))


def _about_whole_file(whole: Subject) -> str:
    """With this, a file whose mark is still a comment is an error, and not about the person."""
    return GAME if whole.game else BLOCK


def _is_about_the_person(answers: list[tuple[str, str]]) -> bool:
    people = len({person for person, _ in answers})
    return len(set(answers)) == people and len(answers) >= people + _FEWEST_REPEATERS


def _undeclared_in_logs(study: Contents, config: StudyConfig) -> list[Seen]:
    """A line that only one log has may be the rest of a comment, and is no question."""
    columns: dict[str, Seen] = {}
    declared: Mapping[str, object] = study.codebook.questions
    for survey, given in study.surveys.items():
        for name, text in given.items():
            if (
                name not in declared
                and not config.entry(config.spelled(name))
                and not is_no_answer(text)
            ):
                columns.setdefault(name, Seen(name, is_marked=True)).answers.append((survey, text))
    return [column for column in columns.values() if len(column.answers) > 1]
