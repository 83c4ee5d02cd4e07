"""Studies of games between agents, and an agent made from a study."""

import itertools
import operator
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from hanabi_analysis.agents.human import HumanModel
from hanabi_analysis.agents.running import (
    BUILT_IN,
    Agent,
    AgentLike,
    check_name,
    name_of,
    play_on,
    resolve,
)
from hanabi_analysis.api import Study, contents_of
from hanabi_analysis.eger2017.questions import CODEBOOK
from hanabi_analysis.errors import (
    ArgumentError,
    IllegalMoveError,
    check_choice,
    check_count,
    check_type,
)
from hanabi_analysis.game.record import AI, Position, Record, Seat
from hanabi_analysis.game.rules import HAND_SIZE, RULES, Rules
from hanabi_analysis.metadata import ID_PREFIX
from hanabi_analysis.progress import progress_bar
from hanabi_analysis.study.contents import Contents, Refusals, StudyGame
from hanabi_analysis.study.decisions import Selection, by_people

if TYPE_CHECKING:
    from hanabi_analysis.agents.learned.imitation import Imitation

_BATCH = 200  # games that a worker plays between reports


class _Lineup(NamedTuple):
    agents: list[Agent]
    names: list[str]
    prefix: str  # of its games' IDs


def simulate(
    agents: Sequence[str | Agent | type[Agent]],
    games: int | None = None,
    seed: int = 0,
    *,
    decks: Iterable[int] | None = None,
    rules: str = "server",
    start: Position | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> Study:
    """Let agents play, and return their games as a simulated `Study`.

    Parameters
    ----------
    agents
        One for each seat: ``"outer"``, ``"intentional"``, ``"full"``, ``"companion"``,
        ``"random"``, or any object with ``act(view, rng)``. Each game is played by fresh copies.
    games
        How many: by default one for each of ``decks``, or else 1,000.
    seed
        Fixes the decks and the agents' randomness. Other agents with the same seed get the same
        decks, and the results never depend on ``workers``.
    decks
        Deck seeds to use in turn, such as the study's ``[1, 2, 3, 4, 5]``.
    rules
        ``"server"``, or ``"standard"``, which forbids a discard at 8 tokens. The tables have the
        score under both rules either way.
    start
        A position from `Study.position` to play on from, with the rest of that game's deck.
    workers
        Processes to use; -1 is one a core. The default is one, or what ``joblib.parallel_config``
        sets. For a cluster, install the ``dask`` extra, start a ``distributed.Client``, and
        simulate within ``joblib.parallel_config(backend="dask")``.

    >>> simulate(["full", "intentional"], games=3, seed=1).games[["game", "ai", "ending"]]
            game    ai    ending
    0  sim-00001  full  deck_out
    1  sim-00002  full  deck_out
    2  sim-00003  full  deck_out
    """
    check_choice("rules", rules, tuple(RULES))
    if not isinstance(agents, list | tuple) or len(agents) not in HAND_SIZE:
        raise ArgumentError("agents must list one agent for each of 2 to 5 seats")
    players = list(map(resolve, agents))
    if start is not None:
        _check_start(start, len(players), RULES[rules], decks)
    lineup = _Lineup(players, list(map(name_of, players)), ID_PREFIX)
    seeds = deck_seeds(1000 if games is None and decks is None else games, decks, seed)
    return _run([lineup], seeds, RULES[rules], start, seed, workers, progress)


def cross_play(
    agents: Sequence[str | Agent | type[Agent]],
    games: int | None = None,
    seed: int = 0,
    *,
    decks: Iterable[int] | None = None,
    rules: str = "server",
    workers: int | None = None,
    progress: bool = True,
) -> Study:
    """Let every ordered pair of ``agents`` play the same decks, each agent with itself too.

    Each pair plays the ``games`` that `simulate` would give it with these arguments: by default
    one for each of ``decks``, or else 500. In the table of games, ``ai`` is the agent in seat 0,
    which moves first, and ``partner`` the other. A second agent of the same name gets a number.
    `figures.cross_play` draws the matrix.

    >>> cross_play(["full", "outer"], games=1).games[["game", "ai", "partner"]]
                game     ai partner
    0  sim-1-1-00001   full    full
    1  sim-1-2-00001   full   outer
    2  sim-2-1-00001  outer    full
    3  sim-2-2-00001  outer   outer
    """
    check_choice("rules", rules, tuple(RULES))
    players, names = with_names(agents)
    lineups = [
        _Lineup([players[i], players[j]], [names[i], names[j]], f"{ID_PREFIX}{i + 1}-{j + 1}-")
        for i, j in itertools.product(range(len(players)), repeat=2)
    ]
    seeds = deck_seeds(500 if games is None and decks is None else games, decks, seed)
    return _run(lineups, seeds, RULES[rules], None, seed, workers, progress)


def fit_human(
    study: Study,
    games: Iterable[str] | None = None,
    seed: int = 0,
    *,
    name: str = "human_model",
    progress: bool = True,
) -> HumanModel:
    """Learn how the people in a study's two-player games play, and return an agent that plays so.

    Every player who is not known to be an AI counts as a person, and nobody weighs much more than
    the rest. docs/human-model.md describes the model, and how far its predictions can be trusted.

    Parameters
    ----------
    games
        The IDs of the games to learn from, such as the novices'. The default is all.
    seed
        The same games and seed give the same model.
    name
        Its name in the tables of `simulate` and `cross_play`.

    >>> human = fit_human(study, study.participants.participant, progress=False)  # first games
    >>> round(sum(human.probabilities(study.position("sim-0001", 2).view).values()), 6)
    1.0
    >>> simulate(["intentional", human], games=1).games.partner.tolist()
    ['human_model']
    """
    check_type("study", study, Study, "a whole Study")
    if not isinstance(name, str) or not name.strip() or name in BUILT_IN:
        raise ArgumentError(f"name must be a text that no built-in agent has, not {name!r}")
    moves = by_people(contents_of(study), games)
    imitation = imitation_of(moves)
    with progress_bar("Fitting", imitation.steps, "step", delay=1, disable=not progress) as bar:
        policy = imitation.learn(seed, bar.update, imitation.people)
    return HumanModel(
        policy, name, len(moves), len(imitation.people), moves.dropped, study.simulated
    )


def imitation_of(moves: Selection) -> "Imitation":
    """These moves, ready for the model of people to learn from."""
    from hanabi_analysis.agents.learned.imitation import Imitation  # loads numba

    return Imitation((each.person, each.view, each.move) for each in moves)


def in_parallel(job: Callable[..., Any], arguments: Iterable[Any], workers: int | None) -> Any:
    """The job's result for each tuple of arguments, in order, as they come in."""
    import joblib  # slow to import

    if workers == 0:
        raise ArgumentError("workers must not be 0; -1 is one for each core")
    calls = itertools.starmap(joblib.delayed(job), arguments)
    return joblib.Parallel(workers, return_as="generator")(calls)


def with_names(
    agents: Sequence[AgentLike] | Mapping[str, AgentLike],
) -> tuple[list[Agent], list[str]]:
    """The agents and their names: a dict's keys, or else their own, numbered where one is taken."""
    if isinstance(agents, Mapping) and agents:
        players = list(map(resolve, agents.values()))
        for name, player in zip(agents, players, strict=True):
            check_name(name, player)
        return players, list(agents)
    if not isinstance(agents, list | tuple) or not agents:
        raise ArgumentError("agents must list the agents to pair")
    players, names = list(map(resolve, agents)), list[str]()
    for name in map(name_of, players):
        numbered = (f"{name} {n}" if n > 1 else name for n in itertools.count(1))
        names.append(next(each for each in numbered if each not in names))
    return players, names


def _run(
    lineups: Sequence[_Lineup],
    decks: Sequence[int],
    rules: Rules,
    start: Position | None,
    seed: int,
    workers: int | None,
    progress: bool,
) -> Study:
    """Let each lineup play each deck, or as many times from ``start``, which has its own deck."""
    batches = (
        (lineup, rules, start, seed, i, decks[i : i + _BATCH])
        for lineup in lineups
        for i in range(0, len(decks), _BATCH)
    )
    played: list[StudyGame] = []
    total = len(lineups) * len(decks)
    with progress_bar("Playing", total, "game", delay=1, disable=not progress) as bar:
        for batch in in_parallel(_play, batches, workers):
            played += batch
            bar.update(len(batch))
    refusals = Refusals()
    if start and start.withheld:  # each game begins with the moves of those people
        refusals = Refusals(unplaced=("these games go on from one that may not be published",))
    return Study(Contents(played, CODEBOOK, refusals=refusals, simulated=True))


def deck_seeds(games: int | None, decks: Iterable[Any] | None, seed: int) -> list[int]:
    """A deck's seed for each game: ``decks`` in turn, or else drawn by ``seed``."""
    if decks is None:
        rng = random.Random(f"{seed}:decks")
        return [rng.getrandbits(48) for _ in range(check_count("games", games))]
    try:
        given = [operator.index(deck) for deck in decks]
    except TypeError:
        given = []
    if not given or not 0 <= min(given) <= max(given) < 10**18:
        raise ArgumentError("decks must list seeds: whole numbers from 0, of up to 18 digits")
    count = check_count("games", len(given) if games is None else games)
    return [given[i % len(given)] for i in range(count)]


def _check_start(start: Position, players: int, rules: Rules, decks: object) -> None:
    if not isinstance(start, Position):
        raise ArgumentError("start must come from study.position(game, turn)")
    if decks is not None:
        raise ArgumentError("a position has its own deck, so give either start or decks")
    if players != len(start.record.seats):
        raise ArgumentError(f"that game has {len(start.record.seats)} seats, not {players}")
    if start.record.guessed:
        raise ArgumentError("that game's log does not give the order of an opening hand")
    record = replace(start.record, rules=rules)
    try:
        record.trace(record.deal())
    except IllegalMoveError as error:
        raise ArgumentError(f"the moves before that position break these rules: {error}") from None


def _play(
    lineup: _Lineup,
    rules: Rules,
    start: Position | None,
    seed: int,
    before: int,
    decks: Sequence[int],
) -> list[StudyGame]:
    seats = tuple(Seat(name, AI) for name in lineup.names)
    games, first = [], start.view.seat if start else 0
    for number, deck in enumerate(decks, before + 1):
        name = f"{ID_PREFIX}{number:05}"
        if start is None:
            opening = Record.opening(name, seats, rules, deck)
        else:
            opening = replace(start.record, id=name, seats=seats, rules=rules)
        record, outcome = play_on(opening, first, lineup.agents, str(seed))
        # The ID seeds the agents. Renamed only now, a pair's games equal those of `simulate`.
        games.append(StudyGame(replace(record, id=f"{lineup.prefix}{number:05}"), outcome))
    return games
