"""From a sheet's rows to their people: whose each is, who has no games, and who refuses consent."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from hanabi_analysis.errors import FileError
from hanabi_analysis.study import consent
from hanabi_analysis.study.unsettled import Setting, Unsettled, as_toml
from hanabi_analysis.surveys.answers import Answer, Note, Subject
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.consent_columns import ConsentColumns
from hanabi_analysis.surveys.layout import Layout
from hanabi_analysis.surveys.players import PeopleNames, mistyped, most_alike
from hanabi_analysis.surveys.schema import Survey
from hanabi_analysis.surveys.sheets import Response, Sheet
from hanabi_analysis.text import WARNING, Problem, is_no_answer, is_revoked, quote

_MOST_COMPARED = 200  # respondents without games; each is compared with every silent player


class SurveyFile(NamedTuple):
    """A survey file, with its section of ``study.toml`` and its rows by person and subject."""

    survey: Survey
    sheet: Sheet
    layout: Layout
    rows: dict[tuple[str, Subject], list[Response]]
    consent: list[Answer]  # every answer on consent, whether or not its row is used
    doubts: list[consent.PossibleRefusal]
    strangers: set[str]  # respondents without games
    withdrawn: set[str]  # of those who withdrew, the respondents without games
    silent: set[str]  # the players who have no response here
    notes: list[Note]


def read_responses(
    survey: Survey,
    sheet: Sheet,
    layout: Layout,
    on_consent: ConsentColumns,
    ignored_lines: Collection[int],
    config: StudyConfig,
    players: PeopleNames,
) -> SurveyFile:
    """Nothing is read of those who withdrew. A refusal counts even if its row is not used."""
    if not sheet.responses:
        raise FileError(sheet.file, sheet.header_line, "has no responses below its header")
    withdrawn = {name: players.find(name) for name in config.consent.withdrawn}
    withdrawn_players = set(filter(None, withdrawn.values()))
    withdrawn_others = PeopleNames([name for name in withdrawn if not withdrawn[name]], {})
    rows = defaultdict[tuple[str, Subject], list[Response]](list)
    by_person, gone = list[tuple[str | None, Response]](), set[str]()
    strangers, ignored_strangers = list[Response](), list[Response]()
    notes: list[Note] = [*layout.errors, *sheet.assumed_encoding, *_other_sheets(sheet)]
    doubts = [
        consent.possible_refusal(None, *note[:2], note.message) for note in _other_sheets(sheet)
    ]
    for response in sheet.responses:
        name, line = layout.name_in(response), response.line
        person = players.find(name)
        if other := withdrawn_others.find(name):
            gone.add(other)
        elif person in withdrawn_players:
            continue
        elif line in ignored_lines and not person:
            ignored_strangers.append(response)
        elif response.fault:
            doubts.append(
                consent.possible_refusal(person, sheet.file, line, "is damaged, and may refuse")
            )
            if line not in ignored_lines:
                cause = f"This row {response.fault}. Correct it, or leave it out."
                notes.append(Unsettled(sheet.file, line, cause, ignoring(config, sheet.file, line)))
        elif line in ignored_lines:  # a player's refusal counts: a new download may move the lines
            by_person.append((person, response))
        elif response.is_preview:
            notes.append(Problem(sheet.file, line, WARNING, "is a preview, a test or spam"))
            if person:  # a link to the preview can reach real people
                by_person.append((person, response))
        elif person:
            by_person.append((person, response))
            if subject := layout.subject(response):
                rows[person, subject].append(response)
        else:
            strangers.append(response)
    respondents = {person for person, row in by_person if not row.is_preview}
    silent = players.people - respondents - withdrawn_players
    responding = [row for row in strangers if not _is_only_planned(row, sheet, layout, config)]
    notes += _on_nameless(responding, len(respondents), sheet, survey, layout)
    notes += _on_strangers(responding, silent, bool(respondents), sheet, survey, layout, config)
    by_person += [
        (None, row) for row in strangers if silent or _may_be_a_player(row, layout, players)
    ]
    refusing = [(person, row) for person, row in by_person if on_consent.refuses(row)]
    # Leaving a row out does not show that its refusal is not that of a player who has no other row.
    for row in filter(on_consent.refuses, ignored_strangers):
        refusing += [(p, row) for p in silent & mistyped(layout.name_in(row), players.people)]
    doubts += [consent.possible_refusal(p, sheet.file, row.line, "refuses") for p, row in refusing]
    answers = [
        Answer(person, Subject(), config.consent.question or "", text, sheet.file, row.line)
        for person, row in by_person
        for text in on_consent.answers_in(row)
    ]
    names = {_known_as(row, sheet, layout) for row in responding}
    return SurveyFile(survey, sheet, layout, rows, answers, doubts, names, gone, silent, notes)


def ignoring(config: StudyConfig, file: str, line: int) -> Setting:
    """The setting that leaves out one line."""
    return config.at_top(f"ignore = {as_toml([*config.ignore, f'{file}:{line}'])}")


def _other_sheets(sheet: Sheet) -> Iterator[Problem]:
    for name, is_hidden in sheet.other_sheets.items():
        kind = "hidden sheet" if is_hidden else "sheet"
        cause = f"its {kind} {quote(name)} is not read, and may hold a refusal"
        yield Problem(
            sheet.file, None, WARNING, f"{cause}; save it as a file of its own, or remove it"
        )


def _known_as(row: Response, sheet: Sheet, layout: Layout) -> str:
    name = layout.name_in(row)
    return f"{sheet.file}:{row.line}" if not name or is_no_answer(name) else name


def _is_only_planned(row: Response, sheet: Sheet, layout: Layout, config: StudyConfig) -> bool:
    """Whether this is a row of a plan, with no answers added. Not all who are planned come."""
    if not sheet.is_plan:
        return False
    filled = (column.question for at, column in layout.questions.items() if row.cells[at])
    return not any(config.entry(name) and name not in config.factors for name in filled)


def _on_nameless(
    strangers: list[Response], respondents: int, sheet: Sheet, survey: Survey, layout: Layout
) -> Iterator[Unsettled]:
    """An error for many rows that say what they are about but not whose they are."""
    marked = [row for row in strangers if any(row.cells[at] for at in layout.row_marks)]
    nameless = [row for row in marked if row.is_finished and not layout.name_in(row)]
    if len(nameless) > max(1, respondents / 2):
        cause = (
            f"{len(nameless):,} rows have no name in the column {quote(survey.participant)}, as "
            "happens with merged cells. Write the person's name in each of their rows, and list "
            "any that are nobody's under `ignore`."
        )
        yield Unsettled(sheet.file, nameless[0].line, cause)


def _on_strangers(
    strangers: list[Response],
    silent: set[str],
    has_players: bool,
    sheet: Sheet,
    survey: Survey,
    layout: Layout,
    config: StudyConfig,
) -> Iterator[Note]:
    """A respondent without games is an error if they may be one of the ``silent`` players."""
    is_assumed = bool(sheet.assumed_encoding)
    if strangers and silent and not has_players and not is_assumed:
        cause = f"No name in the column {quote(survey.participant)} is that of a player, such as "
        yield Unsettled(sheet.file, sheet.header_line, f"{cause}{quote(min(silent))}.")
        return
    for nth, row in enumerate(strangers):
        name = layout.name_in(row)
        alike = most_alike(name, silent) if name and nth < _MOST_COMPARED else None
        is_garbled = not name.isascii() and (is_assumed or "\N{REPLACEMENT CHARACTER}" in name)
        if is_garbled and silent:
            cause = (
                f"{quote(name)} has no games, and may be garbled. Save the file as UTF-8, or name "
                "its encoding, such as cp1250 for Central Europe."
            )
            # UTF-8 that is read as Windows-1252 has one of these before each accented letter.
            encoding = "utf-8" if re.search("[ÃÅÄ][^ -~]", name) else "cp1250"
            setting = config.under_survey(survey, f'encoding = "{encoding}"')
            yield Unsettled(sheet.file, row.line, cause, setting)
        elif alike and not any(map(is_revoked, row.cells)):
            cause = (
                f"{quote(name)} has no games, and {alike} has no response here. If they are one "
                "person, correct the name in this file. If not, leave the row out."
            )
            yield Unsettled(sheet.file, row.line, cause, ignoring(config, sheet.file, row.line))
        else:
            who = quote(name) if name else "a respondent with no name"
            yield Problem(sheet.file, row.line, WARNING, f"{who} has no games")


def _may_be_a_player(row: Response, layout: Layout, players: PeopleNames) -> bool:
    """Whether a respondent without games may be a player who also has a row of their own."""
    name = layout.name_in(row)
    if not name or is_no_answer(name):
        return True
    is_from_panel = any(map(is_revoked, row.cells))  # whose IDs are not typed
    return not is_from_panel and bool(mistyped(name, players.people))
