"""Giving each response in a survey file to its person, and each answer to its block."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import PurePosixPath
from typing import NamedTuple

from hanabi_analysis.errors import FileError, counted
from hanabi_analysis.formats import survey_sheet
from hanabi_analysis.formats.reader import Reader
from hanabi_analysis.formats.source import File
from hanabi_analysis.formats.study_toml import Description, Survey, nearest
from hanabi_analysis.formats.survey_sheet import ASKED, PERSONAL, Response, Sheet, SurveyColumn
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import Block, Contents
from hanabi_analysis.text import ERROR, Problem, plain, quote, without_point_zero

Subject = int | str | None  # a block's number, an AI's name, or None for the person


class Asks(NamedTuple):
    """A column that is read."""

    question: str
    about: Subject
    column: SurveyColumn


class Layout:
    """Where a survey file has its participant, its subject and its questions, by column index."""

    def __init__(
        self, sheet: Sheet, survey: Survey, described: Description, ais: Collection[str]
    ) -> None:
        self._survey, self._described, self._ais = survey, described, ais
        self._columns, self._consent = sheet.columns, described.consent or Codebook().consent
        self.participant = self._find(survey.participant)
        self._patterns = [
            p for p in (survey.block, survey.ai) if p and re.search("{(block|ai)}", p)
        ]
        self.block, self.ai = (
            None if name is None or name in self._patterns else self._find(name)
            for name in (survey.block, survey.ai)
        )
        for pattern in self._patterns:
            if not any(self._split(column.name, pattern) for column in sheet.columns):
                cause = f"no column of {survey.file} starts or ends with {quote(pattern)}"
                raise described.error(cause, survey.file, pattern)
        self.asked: dict[int, Asks] = {}
        self.passed_over: list[SurveyColumn] = []
        self._sort(sheet)

    def subject(self, response: Response) -> Subject:
        """What a row is about, in a file with a row for each block."""
        if self.block is not None and (text := response.cells[self.block]):
            number = re.fullmatch(r"\D*(\d{1,3})([.,]0)?", text)
            return int(number[1]) if number else text
        return plain(self.named_ai(response)) or None

    def named_ai(self, response: Response) -> str:
        """The AI that a row names, if any."""
        return "" if self.ai is None else response.cells[self.ai]

    def _find(self, name: str) -> int:
        found = [at for at, column in enumerate(self._columns) if plain(column.name) == plain(name)]
        found = found or [at for at, column in enumerate(self._columns) if column.is_called(name)]
        file = self._survey.file
        if len(found) > 1:
            raise self._described.error(f"{file} has the column {quote(name)} twice", file, name)
        if not found:
            names = [column.name for column in self._columns]
            raise self._described.unknown(f"{file} has no column", name, names, file)
        return found[0]

    def _sort(self, sheet: Sheet) -> None:
        named, seen = self._described.named(), Counter[str]()
        for index, column in enumerate(sheet.columns):
            if index in (self.participant, self.block, self.ai):
                continue
            asks = self._asks(column)
            seen[plain(column.name)] += 1
            # Forms repeat a header where a section is repeated. Every answer on consent counts.
            if (count := seen[plain(column.name)]) > 1 and asks.question != self._consent:
                again = f"{column.name} ({count})"
                asks = self._asks(column._replace(name=again, wording=again))
            if column.origin == PERSONAL and asks.question in named:
                cause = f"the column {quote(column.name)} identifies people, and is never read"
                raise FileError(self._survey.file, sheet.header, cause)
            if asks.question in named or (column.origin == ASKED and sheet.values(index)):
                self.asked[index] = asks
            elif sheet.values(index):
                self.passed_over.append(column)
        self._keep_apart(sheet.header)

    def _keep_apart(self, line: int) -> None:
        """No two columns may answer one question about one subject, consent aside."""
        asked = {at: asks for at, asks in self.asked.items() if asks.question != self._consent}
        in_blocks = {asks.question for asks in asked.values() if asks.about is not None}
        first: dict[tuple[str, Subject], SurveyColumn] = {}
        for index, (question, about, column) in asked.items():
            if about is None and question in in_blocks:
                self.asked[index] = Asks(f"{question}_overall", None, column)
            if (other := first.setdefault((question, about), column)) is not column:
                both = f"the columns {quote(other.name)} and {quote(column.name)}"
                raise FileError(self._survey.file, line, f"{both} both answer {quote(question)}")

    def _asks(self, column: SurveyColumn) -> Asks:
        splits = (self._split(column.name, pattern) for pattern in self._patterns)
        stem, about = next(filter(None, splits), (column.name, None))
        for name, stated in self._described.questions.items():
            for place, header in enumerate(stated.columns, 1):
                if plain(header) == plain(stem) or column.is_called(header):
                    return Asks(name, place if len(stated.columns) > 1 else about, column)
        names = [*self._described.named(), self._consent]
        name = next((name for name in names if plain(name) == plain(stem)), stem)
        return Asks(
            name, about, column._replace(wording=stem) if column.wording == column.name else column
        )

    def _split(self, header: str, pattern: str) -> tuple[str, Subject] | None:
        """The rest of a header that starts or ends with ``pattern``, and whom it is about."""
        ais = {plain(ai): ai for ai in sorted(self._ais, key=len, reverse=True)}
        either = "|".join(map(re.escape, ais)) or "(?!)"
        marker = re.escape(pattern).replace(r"\{block\}", r"(?P<block>\d{1,3})", 1)
        marker = marker.replace(r"\{ai\}", f"(?P<ai>{either})", 1)
        for whole in (rf"{marker}\s*(?P<stem>.+)", rf"(?P<stem>.+?)\s*{marker}"):
            if match := re.fullmatch(whole, header, re.I):
                found = match.groupdict()
                about = int(found["block"]) if "block" in found else ais[plain(found["ai"])]
                return found["stem"], about
        return None


_MOST_HINTS = 50  # each compares a name with everyone's


class Given(NamedTuple):
    """An answer as its file has it."""

    text: str
    file: str
    line: int | None


class Responses:
    """Gathers the answers of survey files. A refusal counts even if its row is not used."""

    def __init__(self, read: Reader, described: Description) -> None:
        self.study = Contents(list(read.games.values()), read.codebook)  # its games alone
        self.consent = described.consent or read.codebook.consent
        self.agrees = described.agrees if described.consent else read.codebook.agrees
        self.given: dict[str, dict[str, Given]] = defaultdict(dict)  # by survey and question
        self.columns: dict[str, SurveyColumn] = {}  # by question
        self.in_blocks: set[str] = set()  # questions with columns for each block
        self.in_rows: set[str] = set()  # questions of a file with a row for each block
        self.consent_answers: set[str] = set()
        self.without_games: list[str] = []
        self.unread_columns: list[str] = []
        self._read, self._described = read, described
        self._people = _people_by_name(self.study, read.links)
        # Where a game failed to load, someone with fewer blocks than this may lack an early one.
        self._due = max(map(len, self.study.blocks.values()), default=0) if read.left_out else 0

    def add(self, survey: Survey, file: File) -> None:
        """Read one file."""
        sheet = survey_sheet.read(survey.file, file.read(), survey.participant)
        ais = {game.ai for game in self.study.games if game.ai}
        self._file, self._layout = survey.file, Layout(sheet, survey, self._described, ais)
        if not sheet.responses:
            raise FileError(survey.file, sheet.header, "has no responses below its header")
        self._note_columns(sheet.header)
        hide_names = sheet.columns[self._layout.participant].origin == PERSONAL
        rows: dict[tuple[str, Subject], list[Response]] = defaultdict(list)
        for response in sheet.responses:
            name, line = response.cells[self._layout.participant], response.line
            person = self._people.get(without_point_zero(plain(name)))
            if response.fault:
                self._read.doubt(person, self._file, line, "is damaged, and may hold a refusal")
                self._read.report(Problem(self._file, line, ERROR, f"the row {response.fault}"))
                continue
            if person or not response.preview:  # a link to the preview can reach real people
                self._look_for_refusal(person, response)
            if response.preview:
                self._warn(line, "is a preview or test, and is not used")
            elif person:
                rows[person, self._layout.subject(response)].append(response)
            else:
                self._note_stranger("" if hide_names or "@" in name else name, line)
        for (person, subject), responses in rows.items():
            for response, about in self._chosen(person, subject, responses):
                self._keep(person, about, response)

    def note_consent(self, about: str | None, given: Given) -> bool:
        """Note an answer to the question on consent, and return whether it is a refusal."""
        self.consent_answers.add(given.text)
        if refuses := not same_answer(given.text, self.agrees):
            self._read.doubt(about, given.file, given.line, "refuses")
        return refuses

    def _look_for_refusal(self, person: str | None, response: Response) -> None:
        for index, asks in self._layout.asked.items():
            given = Given(response.cells[index], self._file, response.line)
            answered = asks.question == self.consent and given.text not in ("", "NA")
            if answered and self.note_consent(person, given) and person:
                self._answers_of(person, None)[self.consent] = given

    def _note_columns(self, line: int) -> None:
        layout, earlier = self._layout, dict(self.columns)
        for index, asks in layout.asked.items():
            name, other = asks.question, earlier.get(asks.question)
            # Qualtrics calls the first question of every survey Q1.
            if other and other.import_id and plain(other.wording) != plain(asks.column.wording):
                if name in self._described.named():
                    self._warn(line, f"words {quote(name)} otherwise than an earlier survey does")
                else:
                    name = f"{PurePosixPath(self._file).stem}_{name}"
                    layout.asked[index] = asks._replace(question=name)
            self.columns.setdefault(name, asks.column)
            if asks.about is not None:
                self.in_blocks.add(name)
            elif (layout.block, layout.ai) != (None, None):
                self.in_rows.add(name)
        self.unread_columns += [column.name or "(no name)" for column in layout.passed_over]
        if layout.passed_over:
            added = counted(len(layout.passed_over), "column")
            self._warn(line, f"has {added} that identify people or that the tool added: not read")

    def _note_stranger(self, name: str, line: int) -> None:
        self.without_games.append(name or f"{self._file}:{line}")
        who = quote(name) if name else "this respondent"
        message = f"{who} has no games, so this response is not used"
        candidates = self._people if len(self.without_games) <= _MOST_HINTS else ()
        for close in get_close_matches(plain(name), candidates, 1):
            message += f"; did you mean {quote(self._people[close])}?"
        self._warn(line, message)

    def _chosen(
        self, person: str, subject: Subject, responses: list[Response]
    ) -> list[tuple[Response, Subject]]:
        """The first finished response, or else the one that got furthest; and what it is about."""
        finished = [response for response in responses if response.finished]
        blocks = self._blocks(person, subject)
        if len(finished) == len(responses) == len(blocks) > 1:  # they met this AI again
            return [(r, block.number) for r, block in zip(finished, blocks, strict=True)]

        def answered(response: Response) -> int:
            return sum(bool(response.cells[index]) for index in self._layout.asked)

        used = finished[0] if finished else max(responses, key=answered)
        for response in responses:
            if response is not used:
                other = f"{person} has another response, on line {used.line}"
                self._warn(response.line, f"{other}; that one is used")
            elif not response.finished:
                self._warn(response.line, f"{person} did not finish; the answers given are used")
        return [(used, subject)]

    def _keep(self, person: str, subject: Subject, response: Response) -> None:
        by_subject: dict[Subject, dict[str, Given]] = defaultdict(dict)
        for index, (question, about, _) in self._layout.asked.items():
            given = Given(response.cells[index], self._file, response.line)
            if question == self.consent and same_answer(given.text, self.agrees):
                self._answers_of(person, None).setdefault(question, given)
            elif question != self.consent and given.text:
                by_subject[subject if about is None else about][question] = given
        for about, answers in by_subject.items():
            block = next(iter(self._blocks(person, about)), None)
            if fault := self._mismatch(person, about, block, response):
                self._warn(response.line, f"{person} {fault}")
                continue
            kept = self._answers_of(person, block)
            for question, given in answers.items():
                first = kept.setdefault(question, given)
                if not same_answer(first.text, given.text):
                    other = f"{quote(question)} has another answer at {first.file}:{first.line}"
                    self._warn(given.line, f"{other}; that one is used")

    def _mismatch(
        self, person: str, about: Subject, block: Block | None, response: Response
    ) -> str | None:
        """Why the answers about this subject cannot be given to that block, if they cannot."""
        if about is None:
            return None
        blocks, named = self.study.blocks[person], self._layout.named_ai(response)
        what = f"block {about}" if isinstance(about, int) else quote(about)
        if block is None:
            hint = nearest(about, [b.ai for b in blocks if b.ai]) if isinstance(about, str) else ""
            return f"answered about {what}, but has no such games: not used{hint}"
        if named and plain(named) != plain(block.ai or ""):
            return f"played {what} with {block.ai}, and not with {quote(named)}: not used"
        if isinstance(about, int) and len(blocks) < self._due and not named:
            return f"lacks a block, so {what} may be a lost game's: not used"
        return None

    def _blocks(self, person: str, subject: Subject) -> list[Block]:
        blocks = self.study.blocks[person]
        if isinstance(subject, str):
            return [block for block in blocks if plain(block.ai or "") == plain(subject)]
        return [block for block in blocks if block.number == subject]

    def _answers_of(self, person: str, block: Block | None) -> dict[str, Given]:
        """A block's answers are kept with its first game, and a person's in their first survey."""
        name = block.games[0].survey_of(person) if block else self.study.first_survey(person)
        self._read.links.setdefault(name, person)
        return self.given[name]

    def _warn(self, line: int | None, message: str) -> None:
        self._read.warn(self._file, line, message)


def _people_by_name(study: Contents, links: dict[str, str]) -> dict[str, str]:
    """A person goes by their name, by the ID of any log of theirs, and as 7 if they are 007."""
    numbered = defaultdict(list)
    for person in filter(str.isdecimal, study.blocks):
        numbered[person.lstrip("0") or "0"].append(person)
    names = {number: people[0] for number, people in numbered.items() if len(people) == 1}
    names |= {name: person for name, person in links.items() if person in study.blocks}
    names |= {person: person for person in study.blocks}
    return {without_point_zero(plain(name)): person for name, person in names.items()}


def same_answer(one: str, other: str) -> bool:
    """Whether two answers differ only as a spreadsheet or a typist makes them differ."""
    return re.sub(r"[.,]0$", "", plain(one)) == re.sub(r"[.,]0$", "", plain(other))
