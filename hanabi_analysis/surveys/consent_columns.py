"""Which columns of the survey files ask for consent to publication, and what a row says there."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hanabi_analysis.study.unsettled import Setting, Unsettled, as_key, as_toml
from hanabi_analysis.surveys.answers import Note, some
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.layout import Layout
from hanabi_analysis.surveys.sheets import Response, Sheet
from hanabi_analysis.text import WARNING, Problem, answer_key, is_revoked, normalized, quote

_NO_ANSWER = {"", "na"}


class ConsentColumns(NamedTuple):
    """Those of one file, by their index."""

    asking: list[int]
    alike: list[int]  # which may ask again: a refusal there counts, but consent does not
    agrees: str  # the `answer_key` of consent

    def refuses(self, row: Response) -> bool:
        """Whether a row has any answer but consent, or says that consent was revoked."""
        said = {answer_key(row.cells[at]) for at in (*self.asking, *self.alike)} - _NO_ANSWER
        return bool(said - {self.agrees}) or any(map(is_revoked, row.cells))

    def answers_in(self, row: Response) -> Iterator[str]:
        """A row's answers on consent. A preview can refuse it, but cannot give it."""
        for text in (row.cells[at] for at in self.asking):
            is_void = row.is_preview and answer_key(text) == self.agrees
            if not is_void and answer_key(text) not in _NO_ANSWER:
                yield text


def consent_columns(
    sheets: Sequence[Sheet], layouts: Sequence[Layout], config: StudyConfig
) -> tuple[list[ConsentColumns], list[Note]]:
    """Those of each file. Qualtrics numbers each survey's questions anew, so wordings decide."""
    asking = [
        [
            at
            for at, column in layout.questions.items()
            if column.question == config.consent.question
        ]
        for layout in layouts
    ]
    wordings = {
        normalized(sheet.columns[at].wording)
        for sheet, columns in zip(sheets, asking, strict=True)
        for at in columns
    }
    by_file, notes = [], list[Note](_other_wordings(sheets, layouts, asking, config))
    for sheet, layout, columns in zip(sheets, layouts, asking, strict=True):
        alike = _like_consent(sheet, layout, wordings, config)
        by_file.append(ConsentColumns(columns, alike, answer_key(config.consent.yes)))
        advice = "may ask for consent again; if it does not, name it under [questions]"
        for name in (quote(sheet.columns[at].name) for at in alike):
            notes.append(Problem(sheet.file, sheet.header_line, WARNING, f"{name} {advice}"))
    return by_file, notes


def _like_consent(
    sheet: Sheet, layout: Layout, wordings: set[str], config: StudyConfig
) -> list[int]:
    """The columns with the wording of consent, or with its header and a mark, as ``share.1``."""
    if not config.consent.question:
        return []
    either = "|".join(map(re.escape, config.consent_headers()))
    pattern = re.compile(rf"\W*({either})(?!(?<=\d)\d)[\W\d_]*")
    others = [at for at, each in layout.questions.items() if each.question not in config.named]
    return [
        at
        for at in others
        if pattern.fullmatch(normalized(sheet.columns[at].name))
        or normalized(sheet.columns[at].wording) in wordings
    ]


def _other_wordings(
    sheets: Sequence[Sheet],
    layouts: Sequence[Layout],
    asking: Sequence[list[int]],
    config: StudyConfig,
) -> Iterator[Unsettled]:
    """An error if two files word a column otherwise, and only its code says that it is consent."""
    firsts: dict[str, str] = {}
    for sheet, layout, columns in zip(sheets, layouts, asking, strict=True):
        for at in columns[:1]:
            column = sheet.columns[at]
            is_listed = normalized(layout.questions[at].listed_as) == normalized(column.wording)
            if column.has_wording_row and not is_listed:
                firsts.setdefault(normalized(column.wording), column.wording)
    if len(firsts) < 2:
        return
    question, wordings = config.consent.question or "", list(firsts.values())
    cause = (
        f"The surveys word {quote(question)} in several ways: {some(map(quote, wordings))}. If all "
        "of them ask for consent to publication, list them under "
        f"[questions.{as_key(question)}], as column = {as_toml(wordings)}. "
        "Otherwise give the wording of the one that does."
    )
    setting = Setting(
        'question = "?"',
        "under [consent], in place of the line that is there",
        config.header_of("consent"),
    )
    yield config.unsettled(cause, "consent", "question", setting=setting)
