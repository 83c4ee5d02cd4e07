"""Guesses about who is who: the column that names the players, and which of them are AIs."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from hanabi_analysis.surveys.sheets import PLAN_COLUMNS, Sheet
from hanabi_analysis.surveys.tools import mostly
from hanabi_analysis.text import answer_key, natural, normalized

_BOT = re.compile(r"(?<![a-z])(ai|agent)(?![a-z])|bot")
_DIGITS = re.compile(r"\d+")


def participant_columns(sheet: Sheet, players: Collection[str]) -> list[int]:
    """The column that names the most of these players, and the fewest others.

    Where people go by numbers, a tool's count of its rows fits too. Then all that fit are listed.
    """
    keys, fits = set(map(answer_key, players)), dict[int, float]()
    for at, column in enumerate(sheet.columns):
        if sheet.is_plan and normalized(column.name) in PLAN_COLUMNS:  # its AIs are players too
            continue
        names = set(map(answer_key, set(sheet.values(at))))
        if known := len(names & keys):
            fits[at] = known - (len(names) - known) / 2
    ranked = sorted(fits, key=fits.__getitem__, reverse=True)
    if not ranked or not mostly(_DIGITS, sheet.values(ranked[0])):
        return ranked[:1]
    return sorted({ranked[0], *(at for at in ranked if fits[at] > fits[ranked[0]] / 2)})


def likely_ais(tables: Iterable[list[str]], respondents: Collection[str]) -> list[str]:
    """Of the players at these tables, those who answered no survey, and seem to be bots.

    They are named so, or else they meet many others. No table needs more than one.
    """
    tables, ais = list(tables), list[str]()
    while tables:
        partners = defaultdict[str, set[str]](set)
        for names in tables:
            for name in names:
                partners[name] |= set(names) - {name}
        silent = [name for name in partners if answer_key(name) not in respondents]
        likely = [
            name for name in silent if _BOT.search(normalized(name)) or len(partners[name]) > 2
        ]
        if not likely:
            break
        ais.append(max(likely, key=lambda name: len(partners[name])))
        tables = [names for names in tables if normalized(ais[-1]) not in map(normalized, names)]
    return sorted(ais, key=natural)
