"""The plain answers in survey files: whose each is, what it says it is about, and its question."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import PurePosixPath
from typing import NamedTuple

from hanabi_analysis.errors import FileError, counted
from hanabi_analysis.formats import survey_sheet
from hanabi_analysis.formats.reader import Reader
from hanabi_analysis.formats.source import File
from hanabi_analysis.formats.study_toml import Description, Survey
from hanabi_analysis.formats.survey_sheet import ASKED, PERSONAL, Response, Sheet, SurveyColumn
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.text import (
    ERROR,
    Given,
    Problem,
    answer_key,
    is_no_answer,
    is_revoked,
    plain,
    quote,
)

_MOST_HINTS = 50  # each compares a name with everyone's


class Subject(NamedTuple):
    """What a file says that an answer is about. With neither, that is the person."""

    block: int | None = None
    ai: str | None = None


class Answer(NamedTuple):
    """A plain answer. With no ``question`` it only says whom the person was to play, and when."""

    person: str
    about: Subject
    question: str | None
    text: Given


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
        self._patterns: list[str] = []
        self.whole: dict[str, str] = {}  # the block or AI of the whole file
        self.by_row: dict[str, int] = {}  # the column that has each row's
        for key, name in (("block", survey.block), ("ai", survey.ai)):
            if name and re.search("{(block|ai)}", name):
                self._patterns.append(name)
                if not any(self._split(column.name, name) for column in sheet.columns):
                    cause = f"no column of {survey.file} starts or ends with {quote(name)}"
                    raise described.error(cause, survey.file, name)
            elif name and (name.isdecimal() if key == "block" else plain(name) in map(plain, ais)):
                self.whole[key] = name
            elif name:
                self.by_row[key] = self._find(name, *(ais if key == "ai" else ()))
        self.asked: dict[int, Asks] = {}
        self.passed_over: list[SurveyColumn] = []
        self.headers: list[str] = []  # all that `column` could name
        self._sort(sheet)

    def subject(self, response: Response) -> Subject:
        """What a row is about."""
        said = self.whole | {key: response.cells[at] for key, at in self.by_row.items()}
        block, ai = said.get("block", ""), plain(said.get("ai", ""))
        if number := re.fullmatch(r"\D*(\d{1,3})([.,]0)?", block):
            return Subject(int(number[1]), ai or None)
        return Subject(None, ai or plain(block) or None)

    def _find(self, name: str, *others: str) -> int:
        found = [at for at, column in enumerate(self._columns) if plain(column.name) == plain(name)]
        found = found or [at for at, column in enumerate(self._columns) if column.is_called(name)]
        file = self._survey.file
        if len(found) > 1:
            raise self._described.error(f"{file} has the column {quote(name)} twice", file, name)
        if not found:
            names = [*(column.name for column in self._columns), *others]
            raise self._described.unknown(f"{file} has no column", name, names, file)
        return found[0]

    def _sort(self, sheet: Sheet) -> None:
        named, seen = [*self._described.named(), self._consent], Counter[str]()
        first: dict[tuple[str, Subject], SurveyColumn] = {}
        for index, column in enumerate(sheet.columns):
            if index in (self.participant, *self.by_row.values()):
                continue
            asks = self._asks(column)
            seen[plain(column.name)] += 1
            # Forms repeat a header where a section is repeated. Every answer on consent counts.
            if (count := seen[plain(column.name)]) > 1 and asks.question != self._consent:
                again = f"{column.name} ({count})"
                asks = self._asks(column._replace(name=again, wording=again))
            if asks.question in named or (column.origin == ASKED and sheet.values(index)):
                self.asked[index] = asks
                other = first.setdefault((asks.question, asks.about), column)
                if other is not column and asks.question != self._consent:
                    both = f"the columns {quote(other.name)} and {quote(column.name)} both answer"
                    raise FileError(self._survey.file, sheet.header, f"{both} {asks.question!r}")
            elif sheet.values(index):
                self.passed_over.append(column)

    def _asks(self, column: SurveyColumn) -> Asks:
        splits = (self._split(column.name, pattern) for pattern in self._patterns)
        stem, about = next(filter(None, splits), (column.name, Subject()))
        self.headers += [stem, column.name, column.wording]
        for name, stated in self._described.questions.items():
            for place, header in enumerate(stated.columns, 1):
                if plain(header) == plain(stem) or column.is_called(header):
                    return Asks(name, Subject(place) if len(stated.columns) > 1 else about, column)
        names = [*self._described.named(), self._consent]
        name = next((name for name in names if plain(name) == plain(stem)), stem)
        if column.wording == column.name:
            column = column._replace(name=stem, wording=stem)
        return Asks(name, about, column)

    def _split(self, header: str, pattern: str) -> tuple[str, Subject] | None:
        """The rest of a header that starts or ends with ``pattern``, and whom it is about."""
        either = "|".join(map(re.escape, sorted(self._ais, key=len, reverse=True))) or "(?!)"
        marker = re.escape(pattern).replace(r"\{block\}", r"(?P<block>\d{1,3})", 1)
        marker = marker.replace(r"\{ai\}", f"(?P<ai>{either})", 1)
        for whole in (rf"{marker}\s*(?P<stem>.+)", rf"(?P<stem>.+?)\s*{marker}"):
            if match := re.fullmatch(whole, header, re.I):
                block, ai = map(match.groupdict().get, ("block", "ai"))
                return match["stem"], Subject(int(block) if block else None, ai and plain(ai))
        return None


class Responses:
    """Gathers the answers of survey files. A refusal counts even if its row is not used."""

    def __init__(self, read: Reader, described: Description, set_aside: Collection[str]) -> None:
        self.consent = described.consent or read.codebook.consent
        self.agrees = described.agrees if described.consent else read.codebook.agrees
        self.answers: list[Answer] = []
        self.columns: dict[str, SurveyColumn] = {}  # by question
        self.headers: list[str] = []
        self.in_blocks: set[str] = set()  # questions with columns or files for each block
        self.in_rows: set[str] = set()  # questions of a file with a row for each block
        self.personal: set[str] = set()  # questions about the person, whatever their row is about
        self.consent_answers: set[str] = set()
        self.without_games: dict[str, str] = {}  # each respondent, and what may be shown of them
        self.unread_columns: list[str] = []
        self._read, self._described = read, described
        self._study = Contents(list(read.games.values()), read.codebook)
        self._people = people_by_name({*self._study.blocks, *set_aside}, read.links)
        # Of those who withdrew, the players, and the other names that a response may have.
        players = {name: find_person(self._people, name) for name in described.withdrawn}
        self._withdrawn = set(filter(None, players.values()))
        self._withdrawn_names = people_by_name({n for n in players if not players[n]}, {})
        self.withdrawn_strangers: set[str] = set()

    def add(self, survey: Survey, file: File) -> None:
        """Read one file."""
        sheet = self._sheet = survey_sheet.read(survey.file, file.read(), survey.participant)
        ais = {game.ai for game in self._study.games if game.ai}
        self._file, self._layout = survey.file, Layout(sheet, survey, self._described, ais)
        if not sheet.responses:
            raise FileError(survey.file, sheet.header, "has no responses below its header")
        self._read.report(*sheet.problems)
        for other in sheet.other_sheets:
            kind = "hidden sheet" if other in sheet.hidden_sheets else "sheet"
            cause = f"its {kind} {quote(other)} is not read, and may hold a refusal"
            self._warn(None, f"{cause}; save it as a file of its own, or remove it")
            self._read.doubt(None, self._file, None, cause)
        sheet = self._sheet = sheet._replace(responses=self._not_withdrawn(sheet.responses))
        like_consent = self._like_consent()
        self._note_columns()
        rows: dict[tuple[str, Subject], list[Response]] = defaultdict(list)
        strangers = []
        for response in sheet.responses:
            name, line = response.cells[self._layout.participant], response.line
            person = find_person(self._people, name)
            if line in file.ignored_lines:
                if person and not response.fault:  # a new download may have moved the lines
                    self._look_for_refusal(person, response, like_consent)
                continue
            if response.fault:
                self._read.doubt(person, self._file, line, "is damaged, and may hold a refusal")
                self._read.report(Problem(self._file, line, ERROR, f"the row {response.fault}"))
                continue
            if person:  # a link to the preview can reach real people
                self._look_for_refusal(person, response, like_consent)
            elif not response.preview:
                strangers.append(response)
            if response.preview:
                self._warn(line, "is a preview, a test or spam, and is not used")
            elif person:
                rows[person, self._layout.subject(response)].append(response)
            elif not sheet.is_plan:
                self._note_stranger(name, line)
        all_have_rows = {person for person, _ in rows} | self._withdrawn >= {*self._people.values()}
        for response in strangers:
            if not (all_have_rows and self._is_nobody_else(response)):
                self._look_for_refusal(None, response, like_consent)
        for (person, about), responses in rows.items():
            for response, subject in self._chosen(person, about, responses):
                self._keep(person, subject, response)

    def note_consent(self, about: str | None, text: Given) -> bool:
        """Note an answer to the question on consent, and return whether it is a refusal."""
        self.consent_answers.add(text)
        if refuses := answer_key(text) != answer_key(self.agrees):
            self._read.doubt(about, text.file, text.line, "refuses")
        return refuses

    def _not_withdrawn(self, responses: list[Response]) -> list[Response]:
        """The responses of all others. Nothing is read of those who withdrew."""
        kept = []
        for response in responses:
            name = response.cells[self._layout.participant]
            if stranger := find_person(self._withdrawn_names, name):
                self.withdrawn_strangers.add(stranger)
            elif find_person(self._people, name) not in self._withdrawn:
                kept.append(response)
        return kept

    def _is_nobody_else(self, response: Response) -> bool:
        """Whether a respondent without games has a name of their own, and no player's, mistyped.

        A panel's IDs are not typed. Where the players are ``P01`` to ``P03``, ``P04`` is a name of
        its own, and ``P20``, ``P2`` and ``Player 2`` are not.
        """
        name = plain(response.cells[self._layout.participant])
        if not name or is_no_answer(name):
            return False
        if any(map(is_revoked, response.cells)):
            return True
        if _pattern(name) in map(_pattern, self._people):
            return sorted(name) not in map(sorted, self._people)
        if _numbers(name) and _numbers(name) in map(_numbers, self._people):
            return False
        return not get_close_matches(name, self._people, 1)

    def _like_consent(self) -> list[int]:
        """The columns whose header is that of consent with a number or a mark, as ``share.1``."""
        stated, named = self._described.stated(self.consent), self._described.named()
        either = "|".join(re.escape(plain(header)) for header in (self.consent, *stated.columns))
        pattern = re.compile(rf"\W*({either})(?!(?<=\d)\d)[\W\d_]*")
        found = [
            index
            for index, column in enumerate(self._sheet.columns)
            if pattern.fullmatch(plain(column.name))
            and getattr(self._layout.asked.get(index), "question", "") not in (*named, self.consent)
        ]
        for index in found:
            cause = f"{quote(self._sheet.columns[index].name)} may ask for consent again"
            self._warn(self._sheet.header, f"{cause}; if it does not, name it under [questions]")
            # As a question, an export would offer to publish it, and so to void its refusals.
            if answer_key(self.agrees) in map(answer_key, self._sheet.values(index)):
                self._layout.asked.pop(index, None)
        return found

    def _look_for_refusal(self, person: str | None, response: Response, alike: list[int]) -> None:
        said = {answer_key(response.cells[at]) for at in alike} - {"", "na"}
        if said - {answer_key(self.agrees)} or any(map(is_revoked, response.cells)):
            self._read.doubt(person, self._file, response.line, "refuses")
        for index, asks in self._layout.asked.items():
            text = Given(response.cells[index], self._file, response.line)
            answered = asks.question == self.consent and text not in ("", "NA")
            if answered and self.note_consent(person, text) and person:
                self.answers.insert(0, Answer(person, Subject(), self.consent, text))

    def _note_columns(self) -> None:
        layout, earlier, line = self._layout, dict(self.columns), self._sheet.header
        for index, (name, about, column) in layout.asked.items():
            # Qualtrics calls the first question of every survey Q1.
            other = earlier.get(name)
            if other and other.wording != other.name and not other.is_called(column.wording):
                if name in self._described.named():
                    self._warn(line, f"words {quote(name)} otherwise than an earlier survey does")
                elif name != self.consent:
                    name = f"{PurePosixPath(self._file).stem}_{name}"
                    layout.asked[index] = Asks(name, about, column)
            self.columns.setdefault(name, column)
            if self._sheet.is_plan or name == self.consent or self._described.is_personal(name):
                self.personal.add(name)
            if about != Subject() or (layout.whole and name not in self.personal):
                self.in_blocks.add(name)
            elif layout.by_row and name not in self.personal:
                self.in_rows.add(name)
        self.headers += layout.headers
        self.unread_columns += [column.name or "(no name)" for column in layout.passed_over]
        if layout.passed_over and not self._sheet.is_plan:
            reasons = "; ".join(sorted({column.origin for column in layout.passed_over}))
            self._warn(line, f"{counted(len(layout.passed_over), 'column')} not read ({reasons})")

    def _note_stranger(self, name: str, line: int) -> None:
        hidden = self._sheet.columns[self._layout.participant].origin == PERSONAL or "@" in name
        shown, place = "" if hidden else name, f"{self._file}:{line}"
        self.without_games.setdefault(answer_key(name) or place, shown or place)
        who = quote(shown) if shown else "this respondent"
        message = f"{who} has no games, so this response is not used"
        candidates = self._people if len(self.without_games) <= _MOST_HINTS else ()
        for close in get_close_matches(plain(shown), candidates, 1):
            message += f"; did you mean {quote(self._people[close])}?"
        self._warn(line, message)

    def _chosen(
        self, person: str, about: Subject, responses: list[Response]
    ) -> list[tuple[Response, Subject]]:
        """The first finished response, or else the one that got furthest; and what it is about."""
        if self._sheet.is_plan:
            self.answers.append(
                Answer(person, about, None, Given("", self._file, responses[0].line))
            )
            return [(response, about) for response in responses]
        finished = [response for response in responses if response.finished]
        own = self._study.blocks.get(person, ())
        met = [b.number for b in own if b.ai and Subject(None, plain(b.ai)) == about]
        if len(finished) == len(responses) == len(met) > 1:
            if not self._sheet.by_time:
                cause = f"{person} met this AI again, and the rows have no clear times"
                self._warn(finished[0].line, f"{cause}, so they are taken in the file's order")
            return [(r, Subject(number, about.ai)) for r, number in zip(finished, met, strict=True)]

        def answered(response: Response) -> int:
            return sum(bool(response.cells[index]) for index in self._layout.asked)

        used = finished[0] if finished else max(responses, key=answered)
        for response in responses:
            if response is not used:
                other = f"{person} has another response, on line {used.line}"
                self._warn(response.line, f"{other}; that one is used")
            elif not response.finished:
                self._warn(response.line, f"{person} did not finish; the answers given are used")
        return [(used, about)]

    def _keep(self, person: str, row: Subject, response: Response) -> None:
        for index, (name, (block, ai), column) in self._layout.asked.items():
            is_selection = column.import_id.removeprefix("QID").isdecimal()
            text = Given(response.cells[index], self._file, response.line, is_selection)
            about = Subject(row.block if block is None else block, ai or row.ai)
            if name == self.consent or name in self.personal - self.in_blocks:
                about = Subject()
            if name == self.consent and answer_key(text) != answer_key(self.agrees):
                continue  # a refusal is kept already
            if text and not self._described.is_missing(name, text):
                self.answers.append(Answer(person, about, name, text))

    def _warn(self, line: int | None, message: str) -> None:
        self._read.warn(self._file, line, message)


def _pattern(name: str) -> str:
    return re.sub(r"\d", "0", name)


def _numbers(name: str) -> list[str]:
    return [digits.lstrip("0") for digits in re.findall(r"\d+", name)]


def find_person(by_name: Mapping[str, str], name: str) -> str | None:
    """The person whom `people_by_name` knows under ``name``, in any case or spacing."""
    return by_name.get(plain(name)) or by_name.get(answer_key(name))


def people_by_name(people: set[str], links: Mapping[str, str]) -> dict[str, str]:
    """A person goes by their name, by the ID of any log of theirs, and as 7 if they are 007."""
    numbers = Counter(map(answer_key, people))
    names = {answer_key(p): p for p in people if p.isdecimal() and numbers[answer_key(p)] == 1}
    names |= {plain(name): person for name, person in links.items() if person in people}
    return names | {plain(person): person for person in people}
