"""Guesses about who is who: the column that names the players, and which of them are AIs."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from hanabi_analysis.surveys.sheets import PLAN_COLUMNS, Sheet
from hanabi_analysis.text import natural, plain

_BOT = re.compile(r"(?<![a-z])(ai|agent)(?![a-z])|bot")


def participant_column(sheet: Sheet, players: Collection[str]) -> int | None:
    """The column that names the most of these `plain` names, and the fewest others."""
    fits = []
    for at, column in enumerate(sheet.columns):
        if sheet.is_plan and plain(column.name) in PLAN_COLUMNS:  # its AIs are players too
            continue
        names = set(map(plain, sheet.values(at)))
        if known := len(names.intersection(players)):
            fits.append((known - (len(names) - known) / 2, -at))
    return -max(fits)[1] if fits else None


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
        silent = [name for name in partners if plain(name) not in respondents]
        likely = [name for name in silent if _BOT.search(plain(name)) or len(partners[name]) > 2]
        if not likely:
            break
        ais.append(max(likely, key=lambda name: len(partners[name])))
        tables = [names for names in tables if plain(ais[-1]) not in map(plain, names)]
    return sorted(ais, key=natural)
