"""The order in which each person was to meet the AIs: by a plan, or by the question ``order``."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from hanabi_analysis.study.unsettled import as_toml, to_fill_in
from hanabi_analysis.surveys.answers import PEOPLE, Answer, Fault
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.surveys.responses import SurveyFile
from hanabi_analysis.surveys.schema import QuestionEntry
from hanabi_analysis.text import answer_key, is_no_answer, normalized


class PlannedGame(NamedTuple):
    """A row of a plan."""

    number: int
    ai: str
    deck: int | None
    levels: tuple[tuple[str, str], ...]  # of the factors, each after its column's name


class StatedOrder(NamedTuple):
    """The AIs of a person's first blocks, or of all; and where that is written."""

    ais: list[str]
    games: list[PlannedGame]  # if a plan says it
    file: str
    line: int | None

    @property
    def decks(self) -> list[int | None]:
        """Those of the planned games."""
        return [game.deck for game in self.games]


def stated_orders(
    files: Sequence[SurveyFile], answers: Iterable[Answer], ais: AiNames, config: StudyConfig
) -> tuple[dict[str, StatedOrder], list[Fault]]:
    """``answers`` are those to the question ``order``. Statements that disagree are a fault."""
    statements = [
        (person, order) for file in files for person, order in _planned(file, ais, config)
    ]
    entry, faults = config.entry(config.order or "") or QuestionEntry(), []
    words = dict(zip(map(answer_key, entry.codes), entry.answers, strict=False))
    for person, _, question, text, file, line, _ in answers:
        if not person or is_no_answer(text):
            continue
        if named := ais.named_in(words.get(answer_key(text), text)):
            statements.append((person, StatedOrder(named, [], file, line)))
        else:
            cause = f"The answer of {PEOPLE} to {question!r} names none of {', '.join(ais.ais)}."
            cause += " If the answers are codes, say which code stands for which AI."
            lines = f"answers = {as_toml(ais.ais)}\ncodes = {as_toml(to_fill_in(len(ais.ais)))}"
            setting = config.under(("questions", question), lines)
            faults.append(Fault(person, file, line, cause, setting))
    orders: dict[str, StatedOrder] = {}
    for person, order in statements:
        first = orders.setdefault(person, order)
        if first.ais[: len(order.ais)] != order.ais[: len(first.ais)]:
            cause = f"The order of the AIs for {PEOPLE} differs from the one in {first.file}."
            faults.append(Fault(person, order.file, order.line, cause))
    return orders, faults


def _planned(
    file: SurveyFile, ais: AiNames, config: StudyConfig
) -> Iterator[tuple[str, StatedOrder]]:
    if not file.sheet.is_plan:
        return
    columns = {normalized(column.name): at for at, column in enumerate(file.sheet.columns)}
    factors = [at for at, each in file.layout.questions.items() if each.question in config.factors]
    games, lines = defaultdict[str, list[PlannedGame]](list), dict[str, int]()
    for (person, subject), (row, *_) in file.rows.items():
        ai, deck = row.cells[columns["ai"]], answer_key(row.cells[columns["deck"]])
        number = int(deck) if deck.isdecimal() else None
        levels = tuple((file.sheet.columns[at].name, row.cells[at]) for at in factors)
        games[person].append(PlannedGame(subject.game or 0, ais.find(ai) or ai, number, levels))
        lines.setdefault(person, row.line)
    for person, planned in games.items():
        planned.sort(key=lambda game: game.number)
        order = [ai for ai, _ in groupby(game.ai for game in planned)]
        yield person, StatedOrder(order, planned, file.sheet.file, lines[person])
