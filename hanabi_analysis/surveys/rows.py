"""From people's rows to the long table of answers. Of several rows about one thing, one counts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from hanabi_analysis.study.contents import Block
from hanabi_analysis.study.unsettled import Unsettled, as_toml
from hanabi_analysis.surveys import tools
from hanabi_analysis.surveys.answers import PEOPLE, Answer, Fault, Note, Source, Subject, some
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.marks import joined
from hanabi_analysis.surveys.numbering import usual_count
from hanabi_analysis.surveys.players import is_one_key_off
from hanabi_analysis.surveys.responses import SurveyFile, ignoring
from hanabi_analysis.surveys.sheets import Response
from hanabi_analysis.text import WARNING, Problem, answer_key, natural, normalized, quote

Blocks = Mapping[str, Sequence[Block]]
_LEAST_OVERLAP = 1 / 3  # of the words in two wordings of a question: "Rate Teal", "Rate Amber"


class Table(NamedTuple):
    """The answers of the survey files."""

    answers: list[Answer]
    sources: dict[str, Source]  # by question, in the order of their columns
    unfinished: set[str]  # the people who did not finish a response that counts
    notes: list[Note]


def long_table(files: Sequence[SurveyFile], blocks: Blocks, config: StudyConfig) -> Table:
    """Each cell of the rows that count, under the name of its question."""
    whole, with_gaps = Table([], {}, set(), []), _with_gaps(files)
    for file in files:
        table = _named_apart(_of_file(file, blocks, with_gaps, config), whole, file, config)
        whole.answers.extend(table.answers)
        whole.unfinished.update(table.unfinished)
        whole.notes.extend(table.notes)
        for name, source in table.sources.items():
            whole.sources[name] = _merged(whole.sources.get(name), source)
    return _with_overall(whole, config)


def answers_to(question: str | None, files: Sequence[SurveyFile]) -> Iterator[Answer]:
    """One question's answers, before it is known which row is about which block."""
    for file in files:
        columns = [at for at, each in file.layout.questions.items() if each.question == question]
        for (person, subject), rows in file.rows.items() if columns else ():
            for row in _by_preference(rows, columns)[:1]:
                for text in filter(None, (row.cells[at] for at in columns)):
                    yield Answer(person, subject, question or "", text, file.sheet.file, row.line)


def _with_gaps(files: Sequence[SurveyFile]) -> set[str]:
    """The people who have rows about fewer blocks, games or AIs than most."""
    keys = (key for file in files if not file.sheet.is_plan for key in file.rows)
    counts = Counter(person for person, subject in keys if subject.is_marked)
    usual = usual_count(counts.values())
    return {person for person, count in counts.items() if count < usual}


def _of_file(file: SurveyFile, blocks: Blocks, with_gaps: set[str], config: StudyConfig) -> Table:
    sheet, layout = file.sheet, file.layout
    columns = {at: c for at, c in layout.questions.items() if c.question != config.consent.question}
    named = [at for at, c in columns.items() if _is_named(c.question, config)]
    telling = named or [at for at in columns if not tools.mostly(tools.TIME, sheet.values(at))]
    table, repeaters = Table([], {}, set(), []), dict[str, list[Response]]()
    changers = dict[str, list[Response]]()  # as the repeaters, but with any number of blanks
    for column in layout.questions.values():
        is_marked = column.subject is None or column.subject.is_marked or layout.whole.is_marked
        source = Source(column.question, (column.wording,), is_marked, sheet.is_plan)
        table.sources[column.question] = _merged(table.sources.get(column.question), source)
    for (person, subject), rows in _by_block(file, blocks, table.notes).items():
        best, *others = rows = _by_preference(rows, telling)
        used = _joined(rows, telling)
        if differing := [row for row in others if _differs(row, best, telling)]:
            changers[person] = differing
        if rivals := [row for row in differing if _is_as_full(row, best, telling)]:
            repeaters[person] = rivals
        if rivals and subject.is_marked and person in with_gaps:
            cause = (
                f"{person} answered twice about one block, game or AI, here and on line "
                f"{best.line}, and not at all about another. Correct the row that is about the "
                "other one. If they only answered again, leave this row out."
            )
            setting = ignoring(config, sheet.file, rivals[0].line)
            table.notes.append(Fault(person, sheet.file, rivals[0].line, cause, setting))
            continue
        if rivals and (neighbors := [p for p in file.silent if is_one_key_off(p, person)]):
            cause = (
                f"{person} answered twice, here and on line {best.line}, and "
                f"{min(neighbors, key=natural)} not at all. If one row is theirs, correct its "
                f"name. If {person} only answered again, leave this row out."
            )
            setting = ignoring(config, sheet.file, rivals[0].line)
            table.notes.append(Fault(person, sheet.file, rivals[0].line, cause, setting))
            continue
        if not best.is_finished:
            table.unfinished.add(person)
            message = f"{person} did not finish; the answers given are used"
            table.notes.append(Problem(sheet.file, best.line, WARNING, message))
        for row in others:
            if not any(row is each for each in used):
                message = f"{person} has another response, on line {best.line}; that one is used"
                table.notes.append(Problem(sheet.file, row.line, WARNING, message))
        for at, column in columns.items():
            filled = [row for row in (used if at in named else rows) if row.cells[at]]
            if not filled or column.subject is None:
                continue
            text, line = filled[0].cells[at], filled[0].line
            if about := joined(subject, column.subject):
                table.answers.append(Answer(person, about, column.question, text, sheet.file, line))
            else:
                cause = f"For {PEOPLE}, the row and the column of {quote(column.question)} have"
                table.notes.append(Fault(person, sheet.file, line, f"{cause} different marks."))
    respondents = {person for person, _ in file.rows}
    are_many = len(repeaters) > len(respondents) / 3 or len(changers) > len(respondents) / 2
    if are_many or any(len(rows) > 1 for rows in repeaters.values()):
        return table._replace(answers=[], notes=[_rows_differ(file, changers, config)])
    return table


def _is_named(question: str, config: StudyConfig) -> bool:
    return question in config.named or config.entry(question) is not None


def _filled(row: Response, columns: Sequence[int]) -> set[int]:
    return {at for at in columns if row.cells[at]}


def _by_preference(rows: list[Response], columns: Sequence[int]) -> list[Response]:
    """Those that are finished first, then those with most cells filled, then the earliest."""
    if len(rows) == 1:
        return rows

    def completeness(row: Response) -> tuple[bool, int, int]:
        return row.is_finished, len(_filled(row, columns)), sum(map(bool, row.cells))

    return sorted(_in_order_of_time(rows) or rows, key=completeness, reverse=True)


def _joined(rows: list[Response], columns: Sequence[int]) -> list[Response]:
    """The first row, and any that answer none of the same questions."""
    used, answered = [rows[0]], _filled(rows[0], columns)
    for row in rows[1:]:
        if (filled := _filled(row, columns)) and filled.isdisjoint(answered):
            used.append(row)
            answered |= filled
    return used


def _differs(row: Response, best: Response, columns: Sequence[int]) -> bool:
    """Whether a row is finished, and answers any of the same questions otherwise."""
    shared = _filled(row, columns) & _filled(best, columns)
    pairs = ((row.cells[at], best.cells[at]) for at in shared)
    return row.is_finished and any(answer_key(one) != answer_key(other) for one, other in pairs)


def _is_as_full(row: Response, best: Response, columns: Sequence[int]) -> bool:
    """Whether a row has too many answers to be an abandoned try."""
    theirs = _filled(best, columns)
    return len(_filled(row, columns) & theirs) > 0.8 * len(theirs)


def _in_order_of_time(rows: list[Response]) -> list[Response] | None:
    """The rows by their times, if that order is the same whether days or months come first."""
    orders = set()
    for times in zip(*(row.times for row in rows), strict=False):
        if len(set(times)) < len(rows):
            return None
        orders.add(tuple(sorted(range(len(rows)), key=times.__getitem__)))
    return [rows[place] for place in orders.pop()] if len(orders) == 1 else None


def _by_block(
    file: SurveyFile, blocks: Blocks, notes: list[Note]
) -> dict[tuple[str, Subject], list[Response]]:
    """The rows. Where someone met an AI again and rated it each time, each gets its block."""
    grouped, numbers = {}, dict[tuple[str, Subject], list[int]]()
    for person, subject in file.rows:
        own = blocks.get(person, ())
        numbers[person, subject] = [b.number for b in own if b.ai and subject == Subject(ai=b.ai)]
    counts = [len(file.rows[key]) for key, met in numbers.items() if len(met) > 1]
    rates_each_time = usual_count(counts) > 1
    for (person, subject), rows in file.rows.items():
        met, finished = numbers[person, subject], [row for row in rows if row.is_finished]
        if len(met) < 2 or (len(finished) < 2 and not rates_each_time):
            grouped[person, subject] = rows
        elif len(finished) == len(met) and (in_time := _in_order_of_time(finished)):
            for number, row in zip(met, in_time, strict=True):
                grouped[person, subject._replace(block=number)] = [row]
        else:
            cause = (
                f"{PEOPLE} met an AI more than once, and no clear times show which row is about "
                "which block. Add a column with the block's number, and name it as `block`."
            )
            notes.append(Fault(person, file.sheet.file, rows[0].line, cause))
    return grouped


def _rows_differ(
    file: SurveyFile, repeaters: dict[str, list[Response]], config: StudyConfig
) -> Unsettled:
    people = sorted(repeaters, key=natural)
    cause = (
        f"{some(people)} gave different answers in several rows. Was this survey filled in after "
        "each game? Then name the column that has the game's number, or add one. For a row for "
        "each block or AI, write `block` or `ai` instead. Each question needs a column of its "
        "own. If they only answered again, list the extra rows under `ignore`."
    )
    setting = config.under_survey(file.survey, 'game = "?"')
    return Unsettled(file.sheet.file, repeaters[people[0]][0].line, cause, setting)


def _merged(first: Source | None, second: Source) -> Source:
    if first is None:
        return second
    wordings = tuple(dict.fromkeys((*first.wordings, *second.wordings)))
    is_marked = first.has_marked_columns or second.has_marked_columns
    return Source(first.entry, wordings, is_marked, first.is_planned and second.is_planned)


def _named_apart(table: Table, earlier: Table, file: SurveyFile, config: StudyConfig) -> Table:
    """A column that only shares its name with one of an earlier file gets this file's before it.

    Qualtrics calls the first question of every survey ``Q1``, and every file has a time.
    """
    spellings = {normalized(name): name for name in earlier.sources}
    shared = {
        name: spellings[normalized(name)] for name in table.sources if normalized(name) in spellings
    }
    if not shared:
        return table
    taken = {(a.question, a.person, a.subject) for a in earlier.answers}
    clashing = {
        a.question for a in table.answers if (shared.get(a.question), a.person, a.subject) in taken
    }
    by_game = [{a.question for a in each.answers if a.subject.game} for each in (earlier, table)]
    clashing |= {name for name in shared if (shared[name] in by_game[0]) != (name in by_game[1])}
    has_wordings = file.sheet.columns[0].has_wording_row
    names, notes = {}, list(table.notes)
    for name, spelling in shared.items():
        theirs, ours = earlier.sources[spelling].wordings, table.sources[name].wordings
        is_reworded = has_wordings and spelling not in theirs and set(theirs).isdisjoint(ours)
        if name == config.consent.question:
            names[name] = name
        elif not _is_named(name, config):
            is_other = is_reworded or name in clashing
            names[name] = f"{PurePosixPath(file.sheet.file).stem}_{name}" if is_other else spelling
        else:
            names[name] = spelling
            is_adapted = file.layout.whole.is_marked and _fits_best(ours[0], spelling, earlier)
            if is_reworded and not is_adapted:
                cause = (
                    f"{quote(name)} is worded otherwise than in an earlier survey, so it may be "
                    "another question. Declare each by its wording, under a name of its own."
                )
                lines = f"column = {as_toml(ours[0])}"
                setting = config.under(("questions", f"{name}_again"), lines)
                notes.append(Unsettled(file.sheet.file, file.sheet.header_line, cause, setting))
                names[name] = f"{PurePosixPath(file.sheet.file).stem}_{name}"
    answers = [a._replace(question=names.get(a.question, a.question)) for a in table.answers]
    sources = {
        names.get(name, name): source._replace(entry=names.get(name, name))
        for name, source in table.sources.items()
    }
    return Table(answers, sources, table.unfinished, notes)


def _fits_best(wording: str, name: str, earlier: Table) -> bool:
    """Whether a wording is that question's, adapted to another block or AI, and is no other's."""
    words = set(re.findall(r"\w+", normalized(wording)))

    def overlap(source: Source) -> float:
        theirs = set(re.findall(r"\w+", normalized(source.wordings[0])))
        return len(words & theirs) / max(1, len(words | theirs))

    own = overlap(earlier.sources[name])
    return own >= _LEAST_OVERLAP and own >= max(map(overlap, earlier.sources.values()))


def _with_overall(table: Table, config: StudyConfig) -> Table:
    """Where a question has marks, its answers about the whole session are ``{name}_overall``."""
    marked = {answer.question for answer in table.answers if answer.subject.is_marked}
    answers, sources = [], dict(table.sources)
    for answer in table.answers:
        name, subject = answer.question, answer.subject
        is_overall = subject.is_overall or not (subject.is_marked or _is_named(name, config))
        if is_overall and name in marked:
            answer = answer._replace(question=f"{name}_overall")
            sources.setdefault(answer.question, sources[name]._replace(has_marked_columns=False))
        answers.append(answer)
    return table._replace(answers=answers, sources=sources)
