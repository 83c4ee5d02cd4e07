"""What the marks in a survey file stand for: a block, a game, an AI, or the person."""

import re
from collections.abc import Collection

from hanabi_analysis.study.unsettled import Setting, as_toml
from hanabi_analysis.surveys.answers import Subject
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.surveys.schema import AI, GAME, PERSON, Survey
from hanabi_analysis.text import answer_key, natural

GAP = re.compile(r"\{(block|game|ai)\}")  # in a pattern of headers
_COUNT = re.compile(r"[1-9]\d{0,2}")


class Marks:
    """Those of one file. ``key`` is the one that points to a mark: block, game or ai."""

    def __init__(self, survey: Survey, config: StudyConfig, ais: AiNames) -> None:
        self._survey, self._config, self._ais = survey, config, ais
        self.ais = ais.ais
        self._stated = {answer_key(mark): meaning for mark, meaning in survey.marks.items()}
        for meaning in survey.marks.values():
            if self.meaning(meaning, GAME) is None and config.ais is not None:
                options = [*ais.ais, PERSON]
                raise config.unknown("marks has no AI called", meaning, options, survey.file)

    def meaning(self, word: str, key: str) -> Subject | None:
        """What a word of ``study.toml`` stands for: an AI, a number or the person."""
        if ai := self._ais.find(word):
            return Subject(ai=ai)
        if answer_key(word) == PERSON:
            return Subject(is_overall=True)
        if not _COUNT.fullmatch(number := answer_key(word)):
            return None
        return Subject(game=int(number)) if key == GAME else Subject(block=int(number))

    def subject(self, mark: str, key: str) -> Subject | None:
        """What a mark in the file stands for, if that is known.

        A number is that of a block or game, unless ``marks`` explains others and not this one.
        """
        if answer_key(mark) in self._stated:
            return self.meaning(self._stated[answer_key(mark)], key)
        if ai := self._ais.find(mark):
            return Subject(ai=ai)
        has_numbers = any(map(str.isdecimal, self._stated))
        subject = None if key == AI or has_numbers else self.meaning(mark, key)
        return subject if subject and subject.is_marked else None

    def in_column(self, marks: Collection[str], key: str) -> dict[str, Subject | None]:
        """The `subject` of each. Such as ``Round 1`` and ``Round 2`` differ only by a number."""
        subjects = {mark: self.subject(mark, key) for mark in marks}
        if any(subjects.values()) or len(marks) < 2:
            return subjects
        parts = [re.split(r"(\d+)", answer_key(mark)) for mark in marks]
        if len(set(map(len, parts))) == 1:
            differing = [each for each in zip(*parts, strict=True) if len(set(each)) > 1]
            if len(differing) == 1 and differing[0][0].isdecimal():
                numbers = zip(marks, differing[0], strict=True)
                return {mark: self.subject(number, key) for mark, number in numbers}
        return subjects

    def split(self, header: str, pattern: str, any_mark: bool = False) -> "Split | None":
        """The rest of a header that starts or ends with ``pattern``, and its marks by their key."""
        words = sorted([*self._survey.marks, *self._ais.by_name], key=len, reverse=True)
        mark = ".+?" if any_mark else "|".join([*map(re.escape, words), r"\d{1,3}"])
        pieces = GAP.split(pattern)  # text and keys in turn
        keys = pieces[1::2]
        around = f"({mark})".join(map(re.escape, pieces[::2]))
        if match := re.fullmatch(rf"{around}\s*(.+)", header, re.I):
            *marks, stem = match.groups()
        elif match := re.fullmatch(rf"(.+{'' if any_mark else '?'})\s*{around}", header, re.I):
            stem, *marks = match.groups()
        else:
            return None
        return stem.strip(), dict(zip(keys, marks, strict=True))

    def setting(self, marks: Collection[str]) -> Setting:
        """A ``marks`` line to complete. It offers no meaning, as a wrong one would be pasted."""
        table = self._survey.marks | dict.fromkeys(sorted(marks, key=natural), "?")
        return self._config.under_survey(self._survey, f"marks = {as_toml(table)}")

    @property
    def options(self) -> str:
        """What may stand in place of each ``?``."""
        return f'Each ? is a number, "{PERSON}", or an AI: {", ".join(self._ais.ais)}.'


Split = tuple[str, dict[str, str]]


def joined(first: Subject, second: Subject) -> Subject | None:
    """What both say together, or None if they disagree."""
    pairs = list(zip(first, second, strict=True))
    if any(one and other and one != other for one, other in pairs):
        return None
    return Subject(*(one or other for one, other in pairs))  # type: ignore[arg-type]
