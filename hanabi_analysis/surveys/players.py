"""Who played: which names are AIs, and under which names a person may appear in a survey."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from operator import ne

from hanabi_analysis.formats.reader import Findings
from hanabi_analysis.game.record import AI, HUMAN, Seat
from hanabi_analysis.study.contents import StudyGame
from hanabi_analysis.surveys.config import StudyConfig, matches
from hanabi_analysis.text import answer_key, normalized, quote

_DIGITS_OF_A_LONG_ID = 8


def has_unknown_seats(game: StudyGame) -> bool:
    """Whether its file does not say who is an AI, as hanab.live's do not."""
    return not any(seat.actor for seat in game.record.seats)


def with_players(findings: Findings, config: StudyConfig) -> Findings:
    """The games with their AIs and people. One whose file says who is who stays as it is."""
    games = findings.study.games
    seats = _seats(list(filter(has_unknown_seats, games)), config)
    names = {normalized(seat.name) for seat in seats.values()}
    # Consent is traced through IDs, so none may stand for both a person and a game.
    prefix = "" if names.isdisjoint(normalized(game.id) for game in games) else "game-"

    def seated(game: StudyGame) -> StudyGame:
        players = tuple(seats[seat.name] for seat in game.record.seats)
        people = [seat.name for seat in players if seat.actor == HUMAN]
        record = replace(game.record, id=prefix + game.id, seats=players)
        return replace(game, record=record, participant=people[0] if len(people) == 1 else None)

    games = [seated(game) if has_unknown_seats(game) else game for game in games]
    origins = {prefix + name: origin for name, origin in findings.origins.items()}
    return findings._replace(study=replace(findings.study, games=games), origins=origins)


def _seats(games: Sequence[StudyGame], config: StudyConfig) -> dict[str, Seat]:
    """The player of each name, under the spelling that most of their games use."""
    counts = Counter(seat.name for game in games for seat in game.record.seats)
    spellings: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        spellings.setdefault(normalized(name), " ".join(name.split()) or "(no name)")
    ais = set()
    for pattern in (config.ais or ()) if games else ():
        matching = {name for name in spellings if matches(pattern, name)}
        if not matching:
            raise config.unknown("no player is called", pattern, spellings.values(), "ais")
        if len(matching) == len(spellings) > 2 and config.surveys:
            raise config.error(f"{quote(pattern)} makes every player an AI", "ais")
        ais |= matching
    return {
        n: Seat(spellings[normalized(n)], AI if normalized(n) in ais else HUMAN) for n in counts
    }


class AiNames:
    """The AIs that people played with, by their names and labels."""

    def __init__(self, ais: Iterable[str], config: StudyConfig) -> None:
        self.ais = sorted(set(ais))
        self.by_name = {normalized(ai): ai for ai in self.ais}
        for ai, label in config.labels.items():
            if normalized(ai) in self.by_name:
                self.by_name.setdefault(normalized(label), self.by_name[normalized(ai)])
        either = "|".join(map(re.escape, sorted(self.by_name, key=len, reverse=True)))
        self._in_text = re.compile(rf"(?<![^\W_])(?:{either or '(?!)'})(?![^\W_])", re.I)

    def find(self, name: str) -> str | None:
        """The AI that has this name or label."""
        return self.by_name.get(normalized(name))

    def without_names(self, text: str) -> str:
        """A text less the AIs that it names."""
        return " ".join(self._in_text.sub("", text).split())

    def named_in(self, text: str) -> list[str]:
        """The AIs that a text names, in its order."""
        return [self.by_name[name] for name in self._in_text.findall(normalized(text))]


class PeopleNames:
    """A person goes by their name, by the ID of any log of theirs, and as 7 if they are 007."""

    def __init__(self, people: Iterable[str], links: Mapping[str, str]) -> None:
        self.people = set(people)
        numbers = Counter(map(answer_key, self.people))
        numbered = (p for p in self.people if p.isdecimal() and numbers[answer_key(p)] == 1)
        self._by_name = {answer_key(person): person for person in numbered}
        self._by_name |= {normalized(name): p for name, p in links.items() if p in self.people}
        self._by_name |= {normalized(person): person for person in self.people}

    def find(self, name: str) -> str | None:
        """The person who goes by ``name``, in any case or spacing."""
        return self._by_name.get(normalized(name)) or self._by_name.get(answer_key(name))


def most_alike(name: str, people: Iterable[str]) -> str | None:
    """The person whose name this could be, mistyped: as ``P2``, ``P20`` or ``PO2`` for ``P02``."""
    spellings = {normalized(person): person for person in sorted(people)}
    same_number = [key for key in spellings if _numbers(name) and _numbers(name) == _numbers(key)]
    close = same_number or get_close_matches(normalized(name), spellings, 1)
    return spellings[close[0]] if close else None


def mistyped(name: str, people: Iterable[str]) -> set[str]:
    """The people for whom a respondent without games may stand. One with a name of their own: none.

    >>> [mistyped(name, ["P01", "P02"]) for name in ("P04", "P20", "P2", "Player 2")]
    [set(), {'P02'}, {'P02'}, {'P02'}]
    """
    name, spellings = normalized(name), {normalized(person): person for person in people}
    alike = [other for other in spellings if _shape(other) == _shape(name)]
    if not alike:
        return set(filter(None, [most_alike(name, spellings.values())]))
    # Short numbers are given out in turn, so that one digit tells two people apart.
    is_long = sum(map(str.isdigit, name)) >= _DIGITS_OF_A_LONG_ID
    return {
        spellings[other]
        for other in alike
        if sorted(other) == sorted(name) or (is_long and is_one_key_off(name, other))
    }


def is_one_key_off(name: str, other: str) -> bool:
    """Whether two names differ in one character only."""
    return len(name) == len(other) and sum(map(ne, normalized(name), normalized(other))) == 1


def without_padding(name: str) -> str:
    """A name less its punctuation, and the zeros before its numbers: ``p3`` for ``P-03``."""
    return re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", normalized(name))


def _shape(name: str) -> str:
    return re.sub(r"\d", "0", name)


def _numbers(name: str) -> list[str]:
    return [digits.lstrip("0") for digits in re.findall(r"\d+", name)]
