"""The long table of answers that the steps hand on, and how they report what is wrong with one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hanabi_analysis.study.unsettled import Setting, Unsettled, as_toml
from hanabi_analysis.text import Problem, natural

PEOPLE = "{people}"  # in a `Fault`, it stands for everyone who has that fault
_MOST_NAMED = 5
_EXCLUDING = Setting(
    f'[[exclude]]\nreason = "?"\npeople = [{PEOPLE}]', "at the end, to exclude them instead", None
)


class Subject(NamedTuple):
    """What a file says that an answer is about. With no mark, that is the person."""

    block: int | None = None
    game: int | None = None
    ai: str | None = None
    is_overall: bool = False  # the person, where other answers to the question have marks

    @property
    def is_marked(self) -> bool:
        """Whether it is about a block, a game or an AI."""
        return bool(self.block or self.game or self.ai)


class Answer(NamedTuple):
    """An answer as it was given, and where."""

    person: str | None  # None for a server's survey of nobody known
    subject: Subject
    question: str
    text: str
    file: str
    line: int | None
    survey: str | None = None  # the ID of a server's survey, which settles what it is about


class Source(NamedTuple):
    """Where a question comes from."""

    entry: str  # the name under which ``study.toml`` would declare it
    wordings: tuple[str, ...] = ()  # of its columns
    has_marked_columns: bool = False  # or whole files with a mark
    is_planned: bool = False  # whether it is a column of a plan


class Fault(NamedTuple):
    """An error about one person. It is settled too if that person is set aside."""

    person: str | None
    file: str
    line: int | None
    cause: str
    setting: Setting | None = None


Note = Fault | Unsettled | Problem  # what a step has to say; a `Problem` is a warning


def errors_in(notes: Iterable[Note], set_aside: Collection[str]) -> Iterator[Unsettled]:
    """The errors that remain. People with the same fault share one, at the first one's line."""
    alike = defaultdict[tuple[str, Setting | None], list[Fault]](list)
    for note in dict.fromkeys(notes):
        if isinstance(note, Unsettled):
            yield note
        elif isinstance(note, Fault) and note.person not in set_aside:
            alike[note.cause, note.setting].append(note)
    for (cause, setting), faults in alike.items():
        people = sorted({fault.person or "someone" for fault in faults}, key=natural)
        if setting is None and faults[0].person and len(people) <= _MOST_NAMED:
            setting = _EXCLUDING
        if setting:
            setting = setting._replace(lines=setting.lines.replace(PEOPLE, as_toml(people)[1:-1]))
        cause = cause.replace(PEOPLE, some(people))
        yield Unsettled(faults[0].file, faults[0].line, cause, setting)


def some(names: Iterable[str]) -> str:
    """A list for a sentence.

    >>> some("ab"), some("abcdefg")
    ('a and b', 'a, b, c, d, e and 2 more')
    """
    *first, last = names
    if len(first) > _MOST_NAMED:
        first, last = first[:_MOST_NAMED], f"{len(first) + 1 - _MOST_NAMED:,} more"
    return f"{', '.join(first)} and {last}" if first else last
