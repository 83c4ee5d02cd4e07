"""Running an agent: to play a game, or to judge the moves of a recorded one."""

import copy
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from hanabi_analysis.agents.companion import Companion
from hanabi_analysis.agents.rule_based import Full, Intentional, Outer, Random
from hanabi_analysis.errors import AgentError, ArgumentError, IllegalMoveError
from hanabi_analysis.game.knowledge import Knowledge
from hanabi_analysis.game.record import AI, Outcome, Record, Seat
from hanabi_analysis.game.rules import DISCARDS, HINTS, PLAYS, UNFINISHED, Move
from hanabi_analysis.game.view import View, view
from hanabi_analysis.text import normalized


class Agent(Protocol):
    """Anything that can play. It may also have ``watch(view)``, for the moves of others."""

    def act(self, view: View, rng: random.Random) -> Move:
        """Choose a move, taking any randomness from ``rng``."""


AgentLike = str | Agent | type[Agent]  # what `resolve` takes
BUILT_IN: dict[str, type[Agent]] = {
    agent.name: agent for agent in (Outer, Intentional, Full, Random, Companion)
}
AIS = ("outer", "full", "intentional")  # their order in tables and plots, with the baseline first
# Games store these and not an agent's own objects, to save memory and make numpy's integers plain.
_MOVES = {move: move for move in (*PLAYS, *DISCARDS, *(h for to in HINTS for h in to.values()))}
_Watchers = list[tuple[int, Any]]


class Judgment(NamedTuple):
    """What an agent makes of one move."""

    agrees: bool
    options: int
    exact: bool
    reason: str | None


class _WatchedRandom(random.Random):
    """A source of randomness that notes whether it was used."""

    used = False

    def random(self) -> float:
        self.used = True
        return super().random()

    def getrandbits(self, k: int) -> int:
        self.used = True
        return super().getrandbits(k)


def resolve(agent: str | Agent | type[Agent]) -> Agent:
    """An agent, from a built-in one's name, a class that takes no arguments, or an object."""
    if isinstance(agent, str):
        if agent not in BUILT_IN:
            raise ArgumentError(f"there is no agent {agent!r}; choose from {', '.join(BUILT_IN)}")
        agent = BUILT_IN[agent]
    if not callable(getattr(agent, "act", None)):
        raise ArgumentError(f"{agent!r} is no agent: it has no method act(view, rng)")
    return agent() if isinstance(agent, type) else agent


def name_of(agent: Agent) -> str:
    """An agent's own ``name``, else its class's. A subclass does not inherit its parent's name."""
    name = getattr(agent, "name", None)
    inherited = name in BUILT_IN and type(agent) is not BUILT_IN[name]
    return type(agent).__name__.lower() if name is None or inherited else str(name)


def check_name(name: object, agent: Agent) -> None:
    """Refuse a name that is no text, or that would pass ``agent`` off as a built-in one."""
    if not isinstance(name, str) or not name.strip():
        raise ArgumentError(f"an agent's name must be a text, not {name!r}")
    if BUILT_IN.get(normalized(name), type(agent)) is not type(agent):
        raise ArgumentError("an agent has the name of another that is built in; rename it")


def play_on(start: Record, seat: int, agents: Sequence[Agent], seed: str) -> tuple[Record, Outcome]:
    """Finish the game that ``start`` begins, with ``seat`` to move next."""
    known, rng = Knowledge(start.deal()), random.Random(f"{seed}:{start.id}")
    state, players = known.state, [fresh(agent) for agent in agents]
    watching, where = watchers(players), f"seed {seed}, game {start.id}, deck {start.seed}"
    for _ in start.turns(known):
        take_turn(known, None, watching, rng, where)
    state.seat = seat
    while state.ending == UNFINISHED:
        take_turn(known, players[state.seat], watching, rng, where)
    movers, moves = zip(*[event[:2] for event in state.history], strict=True)
    record = replace(start, moves=moves, movers=bytes(movers), inherited=len(start.moves))
    return record, Outcome.of(state)


def watchers(players: Iterable[Agent | None]) -> _Watchers:
    """Those of the ``players`` that have ``watch(view)``, each with its seat."""
    return [(seat, agent) for seat, agent in enumerate(players) if hasattr(agent, "watch")]


def take_turn(
    known: Knowledge, mover: Agent | None, watching: _Watchers, rng: random.Random, where: str
) -> None:
    """Show the table to the `watchers`, and let ``mover`` move. With None the caller moves."""
    state, move = known.state, None
    try:
        for seat, agent in watching:
            if mover is None or seat != state.seat:
                agent.watch(view(known, seat))
        if mover is not None:
            seat, agent = state.seat, mover
            move = mover.act(view(known), rng)
            if not isinstance(move, Move):
                raise IllegalMoveError(f"act must return a Move, not {move!r}")
            known.apply(_MOVES.get(move, move))
    except Exception as error:
        where = f"{where}, turn {len(state.history) + 1}"
        what = f"raised {type(error).__name__}: {error}"
        if isinstance(error, IllegalMoveError):
            what = f"made an illegal move ({move}): {error}"
        raise AgentError(f"agent {name_of(agent)!r} in seat {seat} ({where}) {what}") from error


def judge(record: Record, agent: Agent, tries: int) -> Iterator[Judgment]:
    """Put a copy of ``agent`` in each seat, and ask it about each move."""
    name, known = name_of(agent), Knowledge(record.deal())
    copies: list[Any] = [fresh(agent) for _ in record.seats]
    lists_moves, watching = _lists_its_moves(agent), watchers(copies)
    rng, where = _WatchedRandom(record.id), f"game {record.id}, deck {record.seed}"
    for turn, seat, move in record.turns(known):
        seen, player = view(known), copies[seat]
        try:
            if lists_moves:
                (options, reason), exact = _ask(player, seen, move), True
            else:
                (options, exact), reason = _sample(player, seen, rng, tries), None
            made_it = record.seats[seat] == Seat(name, AI) and turn > record.inherited
            if made_it and hasattr(player, "observe"):
                player.observe(seen, move)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise AgentError(f"agent {name!r} ({where}, turn {turn}) raised {cause}") from error
        take_turn(known, None, watching, rng, where)
        yield Judgment(move in options, len(options), exact, reason)


def fresh(agent: Agent) -> Agent:
    """A copy for one game, so that no game depends on those played before it."""
    if type(agent) in BUILT_IN.values():
        return type(agent)()
    try:
        return copy.deepcopy(agent)
    except Exception as error:
        cause = f"cannot be copied for each game ({error}); give it a __deepcopy__ method"
        raise AgentError(f"agent {name_of(agent)!r} {cause}") from error


def _lists_its_moves(agent: Agent) -> bool:
    """Whether ``allowed`` describes ``act``. It does not once a subclass has replaced ``act``."""
    for owner in type(agent).__mro__:
        if "allowed" in vars(owner) or owner in BUILT_IN.values():
            return True
        if "act" in vars(owner):
            break
    return False


def _ask(agent: Any, seen: View, move: Move) -> tuple[set[Move], str | None]:
    """The moves that the agent allows, and its reason for ``move``."""
    if type(agent) in BUILT_IN.values():  # one pass through its rules answers both
        reasons = agent._reasons(seen)
        return set(reasons), reasons.get(move)
    options = set(agent.allowed(seen))
    explained = move in options and hasattr(agent, "reason")
    return options, agent.reason(seen, move) if explained else None


def _sample(agent: Agent, seen: View, rng: _WatchedRandom, tries: int) -> tuple[set[Move], bool]:
    """The moves that `act` returns, and whether it left nothing to chance."""
    rng.used = False
    moves = {fresh(agent).act(seen, rng)}
    if rng.used:
        moves |= {fresh(agent).act(seen, rng) for _ in range(tries - 1)}
    if stray := [move for move in moves if not isinstance(move, Move)]:
        raise TypeError(f"act must return a Move, not {stray[0]!r}")
    return moves, not rng.used
