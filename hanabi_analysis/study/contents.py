"""What a study is made of."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from hanabi_analysis.errors import InsufficientDataError
from hanabi_analysis.game.cards import deck_number
from hanabi_analysis.game.record import AI, HUMAN, Outcome, Record
from hanabi_analysis.game.rules import KEEP, STRIKEOUT, UNFINISHED, ZERO
from hanabi_analysis.output import LeftOut
from hanabi_analysis.study.codebook import Answers as Answers
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.schema import completed
from hanabi_analysis.study.unsettled import Unsettled
from hanabi_analysis.text import ERROR, Problem

WITHIN, BETWEEN = DESIGNS = ("within", "between")
LOG_NAME = re.compile(r"(game|survey)(.+)\.log(?:\.txt)?", re.I)
NO_MOVES = (
    "This study comes from the authors' CSV files, which hold no moves; those are in the logs."
)
Seconds = tuple[float | None, ...]  # that each move of a game took; empty if none was timed


def are_seconds(seconds: Seconds, moves: int) -> bool:
    """Whether these can be the seconds of a game with this many moves."""
    are_durations = all(0 <= (each or 0) < math.inf for each in seconds)
    return are_durations and len(seconds) in (0, moves)


@dataclass(slots=True)
class StudyGame:
    """A game that replays, and its place in the study."""

    record: Record
    outcome: Outcome
    participant: str | None = None
    follows: str | None = None
    number: int | None = None
    time: float | None = None  # Unix seconds
    seats_mixed: bool = False
    trace: bytes | None = None  # of `Record.trace`, if the game has been replayed already
    seconds: Seconds = ()
    strikeout: str | None = None  # the rule that its file or study.toml states; else points stay

    @property
    def id(self) -> str:
        """The game's ID."""
        return self.record.id

    @property
    def ai(self) -> str | None:
        """The AI that people played with, or the set of them. Between AIs, the one in seat 0."""
        names = [seat.name for seat in self.record.seats if seat.actor == AI]
        if 1 < len(names) < len(self.record.seats):
            return " + ".join(sorted(set(names)))
        return names[0] if names else None

    @property
    def deck(self) -> int | None:
        """The deck's logged seed, or else a number that its cards give."""
        is_seedless = self.record.seed is None and not self.record.guessed
        return deck_number(self.record.deck) if is_seedless else self.record.seed

    @property
    def partner(self) -> str | None:
        """In a game of two, the player that is not `ai`; with no AI, the one in seat 1."""
        if len(self.record.seats) != 2:
            return None
        first, second = self.record.seats
        return first.name if second.actor == AI and first.actor != AI else second.name

    @property
    def people(self) -> list[str]:
        """The IDs of the known people in it. Where several played, their seats name them."""
        humans = [seat.name for seat in self.record.seats if seat.actor == HUMAN]
        if len(humans) > 1:
            return humans
        return [self.participant] if self.participant else []

    @property
    def score(self) -> int | None:
        """The sum of the stacks if the game was finished, or 0 if its rule says so."""
        if self.outcome.ending == STRIKEOUT and self.strikeout == ZERO:
            return 0
        return None if self.outcome.ending == UNFINISHED else self.outcome.points

    @property
    def is_first(self) -> bool:
        """Whether this is its participant's first game."""
        return self.number == 1

    def survey_of(self, person: str) -> str:
        """The ID of a survey that ``person`` answered about this game."""
        return self.id if person == self.participant else f"{person} after {self.id}"


class Block(NamedTuple):
    """A run of one person's games with one AI, or with none."""

    person: str
    number: int  # from 1
    ai: str | None
    games: list[StudyGame]


class Exclusion(NamedTuple):
    """A person's game that was set aside, or with no ``game`` the person."""

    participant: str | None
    game: str | None
    reason: str
    # Whether the reason is a rule for everyone. One written for certain people is not published.
    is_general: bool = False


class Refusals(NamedTuple):
    """Refusals of consent to publication, and places where one may be. See `consent`."""

    ids: frozenset[str] = frozenset()  # of those people, and of their games and surveys
    unplaced: tuple[str, ...] = ()  # for each that cannot be traced to a person, where it is
    unread: tuple[str, ...] = ()  # a message about the files that were not read, if there are any


@dataclass(frozen=True)
class Contents:
    """All that a study holds, with its games in order of time."""

    games: Sequence[StudyGame]
    codebook: Codebook
    surveys: Mapping[str, Answers] = field(default_factory=dict)  # by the ID of their game
    owners: Mapping[str, str] = field(default_factory=dict)  # of surveys whose game is left out
    refusals: Refusals = field(default_factory=Refusals)
    problems: Sequence[Problem] = ()
    simulated: bool = False
    folders: tuple[Path, ...] = ()  # that it was read from, and that no output may go to
    described: bool = False  # by a study.toml, which may state the next seven
    title: str | None = None
    stated_design: str | None = None
    factors: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    moderators: tuple[str, ...] = ()
    primary: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)  # by AI
    exclusions: tuple[Exclusion, ...] = ()
    # Those given to `Study.where`. The results of the same program show them; no export does.
    own_reasons: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()  # those of whom only counts remain
    # In an export of format 3: sentences on an unknown order, and on answers that were left out.
    unplaced_answers: tuple[str, ...] = ()
    unordered: tuple[str, ...] = ()  # the people whose order of play is not known
    # By person and game, once games were set aside. Otherwise the runs of games are counted.
    block_numbers: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    without_games: tuple[str, ...] = ()  # respondents; no public export names them
    errors: tuple[Unsettled, ...] = ()  # which stop results. Those in an export are only a record.

    def __post_init__(self) -> None:
        games = sorted(self.games, key=lambda game: math.inf if game.time is None else game.time)
        problems = sorted(self.problems, key=lambda problem: (problem.file, problem.line or 0))
        object.__setattr__(self, "games", tuple(games))
        object.__setattr__(self, "problems", tuple(problems))

    @property
    def has_moves(self) -> bool:
        """Whether the games can be replayed, or only their scores are known."""
        return all(game.record.deck for game in self.games)

    @property
    def strikeout(self) -> str | None:
        """How ``score`` counts a third strike: "keep" or "zero". None if endings are not known."""
        if any(game.outcome.ending is None for game in self.games):
            return None
        return ZERO if any(game.strikeout == ZERO for game in self.games) else KEEP

    def replayable(self) -> Sequence[StudyGame]:
        """The games, or an error if they have no moves."""
        if not self.has_moves:
            raise InsufficientDataError(NO_MOVES)
        return self.games

    @cached_property
    def blocks(self) -> dict[str, list[Block]]:
        """Each person's blocks. A game of several people is in the blocks of each."""
        played = defaultdict(list)
        for game in self.games:
            for person in [game.participant] if game.participant else game.people:
                played[person].append(game)
        return {person: self._blocks_of(person, own) for person, own in played.items()}

    @cached_property
    def teams(self) -> dict[str, str]:
        """For each person, the first of all who are linked to them by games played together."""
        teams = {person: {person} for person in self.blocks}
        for game in self.games:
            if len(game.people) > 1:
                linked = set().union(*(teams.get(person, ()) for person in game.people))
                teams |= dict.fromkeys(linked, linked)
        return {person: min(team) for person, team in teams.items()}

    def played(self) -> dict[str, list[StudyGame]]:
        """Each person's games, in order."""
        return {
            p: [game for block in own for game in block.games] for p, own in self.blocks.items()
        }

    def _blocks_of(self, person: str, games: list[StudyGame]) -> list[Block]:
        if all(game.participant for game in games):  # a game of several people has no number
            games.sort(key=lambda game: game.number or math.inf)
        numbers = self.block_numbers.get(person, {})
        runs = enumerate(groupby(games, key=lambda game: (numbers.get(game.id), game.ai)), 1)
        return [Block(person, number or nth, ai, list(run)) for nth, ((number, ai), run) in runs]

    @property
    def design(self) -> str | None:
        """As stated; else within people if half of them met several AIs. None with one AI."""
        met = [{block.ai for block in blocks} - {None} for blocks in self.blocks.values()]
        met = list(filter(None, met))
        if self.stated_design or len(set().union(*met)) < 2:
            return self.stated_design
        return WITHIN if sum(len(ais) > 1 for ais in met) >= len(met) / 2 else BETWEEN

    @cached_property
    def asked(self) -> Codebook:
        """The codebook, in which each question has a column of its own."""
        return completed(self.codebook, {name for given in self.surveys.values() for name in given})

    def answers_in(self, *blocks: Block) -> Answers:
        """The earliest answer to each question, in the surveys that followed these blocks."""
        names = [game.survey_of(block.person) for block in blocks for game in block.games]
        return {q: a for name in reversed(names) for q, a in self.surveys.get(name, {}).items()}

    def answers_of(self, person: str) -> Answers:
        """A person's answers. Those of their own survey come before any after a block."""
        own = self.surveys.get(self.first_survey(person), {})
        return self.answers_in(*self.blocks[person]) | own

    def first_survey(self, person: str) -> str:
        """The ID of the survey with a person's own answers: their first game's, or their own."""
        first = self.blocks[person][0].games[0]
        is_theirs = first.participant and first.is_first and person not in self.surveys
        return first.id if is_theirs else person

    def answered(self, survey: str | None) -> int:
        """How many declared questions have a known answer in ``survey``, consent aside."""
        questions, consent = self.asked.questions, self.codebook.consent
        given = self.surveys.get(survey or "", {}).items()
        return sum(
            questions[q].declared and questions[q].accepts(a) for q, a in given if q != consent
        )

    def subset(
        self, games: Iterable[StudyGame], surveys: Collection[str], keep_errors: bool
    ) -> "Contents":
        """These games and surveys, and the problems of their files. It keeps every refusal."""
        games = list(games)
        players = {person for game in games for person in game.people}
        kept = {"game": {game.id for game in games}, "survey": set(surveys)}

        def belongs(problem: Problem) -> bool:
            match = LOG_NAME.fullmatch(problem.file.rpartition("/")[2].lower())
            if problem.severity == ERROR or not match:
                return keep_errors
            return match[2] in kept[match[1]]

        return replace(
            self,
            games=games,
            surveys={name: found for name, found in self.surveys.items() if name in surveys},
            owners={name: owner for name, owner in self.owners.items() if name in surveys},
            problems=list(filter(belongs, self.problems)),
            unordered=tuple(sorted(players.intersection(self.unordered))),
            block_numbers={
                person: {name: number for name, number in own.items() if name in kept["game"]}
                for person, own in self.block_numbers.items()
                if not kept["game"].isdisjoint(own)
            },
        )
