"""Guesses at which columns with one wording ask the same question again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from hanabi_analysis.surveys.choices import ORDINALS
from hanabi_analysis.surveys.draft.marks import Usual
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.surveys.schema import PERSON
from hanabi_analysis.surveys.sheets import Sheet
from hanabi_analysis.text import normalized

_COUNTED = "ai|agent|block|bot|game|one|partner|player|round|session|teammate"
_ORDINAL = re.compile(rf"\b({'|'.join(ORDINALS)})(?= (?:{_COUNTED})\b)")


def asked_again(
    sheet: Sheet, respondents: Mapping[int, set[str]], ais: AiNames, usual: Usual
) -> Iterator[dict[int, str]]:
    """The groups of columns that ask one question about each block, game or AI, with their marks.

    ``respondents`` has the columns to consider, each with the people who answered it.
    """
    groups = defaultdict[str, dict[int, str]](dict)
    for at in respondents:
        wording = normalized(sheet.columns[at].wording)
        shared = _ORDINAL.sub("", ais.without_names(wording))
        uncounted = re.sub(r"[. ]?\d$", "", shared)  # Microsoft Forms and pandas number a repeat
        groups[uncounted if uncounted in groups else shared][at] = wording
    for wordings in groups.values():
        turns = _turns({at: respondents[at] for at in wordings})
        if len(wordings) > 1 and (marks := _marks(wordings, turns, ais, usual)):
            yield marks


def _turns(respondents: Mapping[int, set[str]]) -> dict[int, int]:
    """How often those who answered each column had then been asked. Each branch starts at 1."""
    turns: dict[int, int] = {}
    for at, people in respondents.items():
        earlier = [turns[other] for other in turns if not people or people & respondents[other]]
        turns[at] = max(earlier, default=0) + 1
    return turns


def _marks(
    wordings: Mapping[int, str], turns: Mapping[int, int], ais: AiNames, usual: Usual
) -> dict[int, str] | None:
    """The AI that each wording names, or else its word such as "second", or else its turn."""
    count = max(turns.values())
    named = {at: ai for at, text in wordings.items() for ai in ais.named_in(text)[:1]}
    if len(named) == len(wordings) and len(set(named.values())) >= max(2, count):
        return named
    words = {at: word for at, text in wordings.items() for word in _ORDINAL.findall(text)[:1]}
    if len(set(words.values())) > 1:
        fits = len(words) == len(wordings) and len(set(words.values())) in usual
        return {at: str(ORDINALS.index(word) + 1) for at, word in words.items()} if fits else None
    if count in (*usual, len(ais.ais)):
        return {at: str(turn) for at, turn in turns.items()}
    return dict.fromkeys(wordings, PERSON) if count == 1 else None
