"""``hanabi-analysis abalone new``, ``best``, ``play`` and ``measure``. Imports are on demand."""

import argparse
import json
import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict
from random import Random
from typing import Any

from hanabi_analysis.abalone import settings, state_file
from hanabi_analysis.abalone.board import LAYOUTS, Board
from hanabi_analysis.abalone.game import UNFINISHED, Game
from hanabi_analysis.abalone.geometry import SIDES
from hanabi_analysis.errors import ArgumentError, IllegalMoveError, check_count

Arguments = argparse.Namespace
_PLAYERS = (*settings.SEARCHES, "random", "human")


def register(parser: argparse.ArgumentParser) -> None:
    """Add the subcommands to the parser of ``hanabi-analysis abalone``."""
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[Arguments], None]) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        added.set_defaults(run=run)
        return added

    new = command("new", _new)
    _add_rules(new)
    new.add_argument("file", metavar="FILE")
    new.add_argument("--layout", choices=LAYOUTS, help="default: standard")
    for side in SIDES:
        example = f'{side.title()}\'s cells, as "a1 b2" or "[[-4, 4], [-3, 3]]"'
        new.add_argument(f"--{side}", metavar="CELLS", help=example)
    new.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")

    best = command("best", _best)
    _add_rules(best)
    _add_start(best)
    best.add_argument("--search", choices=settings.SEARCHES, default="pvs_tt")
    best.add_argument("--json", action="store_true", help="print one JSON object")
    _add_search_options(best)

    play = command("play", _play)
    _add_rules(play)
    _add_start(play)
    for side, default in zip(SIDES, ("human", "pvs_tt"), strict=True):
        choices = f"{', '.join(_PLAYERS)} (default: {default})"
        play.add_argument(
            f"--{side}", choices=_PLAYERS, default=default, metavar="PLAYER", help=choices
        )
    limit = settings.DEFAULT_MAX_PLIES
    drawn = f"after N plies the game is drawn (default: {limit})"
    play.add_argument("--max-plies", type=int, default=limit, metavar="N", help=drawn)
    _add_search_options(play)

    measure = command("measure", _measure)
    measure.add_argument("file", metavar="FILE", help="game records in APGN")
    measure.add_argument("--by", metavar="TAG", help="measure each value of a tag, such as Variant")
    unnamed = "for games that name no Variant or Position (default: standard)"
    measure.add_argument("--layout", choices=LAYOUTS, default="standard", help=unnamed)
    measure.add_argument(
        "--strict",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="stop at a game that does not load (the default), or leave it out",
    )


def _add_rules(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("rules, which override a file's").add_argument
    add("--to-move", choices=SIDES, help="default: black")
    add("--radius", type=int, metavar="N", help="3 to 7 (default: 5)")
    add("--lose-at", type=int, metavar="N", help="a side with N marbles left has lost")
    add(
        "--max-group", type=int, metavar="N", help="the most marbles in a move, 1 to 4 (default: 3)"
    )
    add("--black-is", choices=("true", "false"), help="Black's list in the file (default: false)")


def _add_start(parser: argparse.ArgumentParser) -> None:
    start = parser.add_mutually_exclusive_group()
    start.add_argument("file", metavar="FILE", nargs="?", help="a state file")
    start.add_argument("--layout", choices=LAYOUTS, help="in place of FILE (default: standard)")
    parser.add_argument("--moves", default="", help='moves to make first, as "a1b2 i5h5"')


def _add_search_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("searching").add_argument
    add("--depth", type=int, metavar="N", help=f"in plies (default: {settings.DEFAULT_DEPTH})")
    add(
        "--playouts", type=int, metavar="N", help=f"for mcts (default: {settings.DEFAULT_PLAYOUTS})"
    )
    add("--seconds", type=float, metavar="S", help="the time for a move")
    add("--nodes", type=int, metavar="N", help="the nodes for a move")
    add("--evaluation", choices=settings.EVALUATIONS, default="original", help="default: original")
    add("--ordering", choices=settings.ORDERINGS, default="full", help="default: full")
    add("--allow-repetition", action="store_true", help="let a move return to an earlier board")
    add("--seed", type=int, default=0, metavar="N", help="for mcts and random (default: 0)")


def _new(arguments: Arguments) -> None:
    """Write a state file, from a layout or from lists of cells."""
    lists, rules = (arguments.black, arguments.white), _rules(arguments)
    if lists == (None, None):
        board = Board.layout(arguments.layout or "standard", **rules)
    elif None in lists or arguments.layout:
        raise ArgumentError("give both --black and --white, or else --layout")
    else:
        black, white = map(_cells, lists)
        board = Board(black, white, **{"lose_at": 0, **rules})
        if "lose_at" not in rules:
            lose_at = state_file.usual_lose_at(len(board.black), len(board.white))
            board = Board(black, white, lose_at=lose_at, **rules)
            print(f"took lose_at={lose_at} from the marble counts", file=sys.stderr)
    board.save(arguments.file, black=arguments.black_is == "true", overwrite=arguments.overwrite)
    print(board)


def _best(arguments: Arguments) -> None:
    """Find the best move."""
    from hanabi_analysis.abalone.searches import evaluate, search

    with _announcing_compilation():
        game = Game(_start(arguments), arguments.moves)
        if game.ending != UNFINISHED:
            raise ArgumentError(f"there is no move to find: {str(game).lower()}")
        avoid = () if arguments.allow_repetition else game.boards
        options = _search_options(arguments)
        result = search(game.board, arguments.search, avoid=avoid, seed=arguments.seed, **options)
        terms = evaluate(game.board, arguments.evaluation)
    if arguments.json:
        about = {"to_move": game.board.to_move, "search": arguments.search}
        print(json.dumps({**asdict(result), **about, "evaluation": terms}))
        return
    plies = settings.WIN - abs(result.value)
    forced = f"a {'win' if result.value > 0 else 'loss'} at ply {plies:.0f}"
    print(game.board)
    print("Evaluation:", ", ".join(f"{name} {term:z.3f}" for name, term in terms.items()))
    print("Best move:", result.move)
    print("Value:", forced if plies <= settings.MAX_DEPTH else f"{result.value:z.3f}")
    print("Line:", *result.line)
    print(
        f"{arguments.search}: depth {result.depth}, {result.nodes:,} nodes, {result.seconds:.3f} s"
    )


def _play(arguments: Arguments) -> None:
    """Play a game between searches, random movers or people. --moves resumes an earlier one."""
    players = {side: _player(getattr(arguments, side), arguments) for side in SIDES}
    rng = Random(check_count("seed", arguments.seed, 0))
    with _announcing_compilation():
        game = Game(_start(arguments), arguments.moves, arguments.max_plies)
        try:
            while game.ending == UNFINISHED:
                side = game.board.to_move
                game.push(players[side](game, rng))
                print(f"{len(game.moves)}. {side.title()} {game.moves[-1]}", flush=True)
        except EOFError:
            print()
        finally:  # also on Ctrl-C, so that --moves can take the game up again
            print(game.board)
            print("Moves:", *game.moves)
            print(f"{game}.")


def _measure(arguments: Arguments) -> None:
    """Measure the branching factor, length and tree size of recorded games."""
    from hanabi_analysis.abalone.complexity import tree_size
    from hanabi_analysis.abalone.records import each_game
    from hanabi_analysis.metadata import LABEL, Method, is_marked, method_of

    with _announcing_compilation():
        games = each_game(arguments.file, arguments.layout, arguments.strict, progress=True)
        sizes = tree_size(games, by=arguments.by)
    for _, size in sizes.iterrows():
        if arguments.by:
            print(f"{arguments.by}: {size[arguments.by]}")
        print(
            f"Games: {size.games:,.0f} ({size.played_out:,.0f} played out, "
            f"{size.given_up:,.0f} given up or agreed drawn, {size.cut_off:,.0f} cut off)"
        )
        branching = _estimate(size.branching, size.branching_lower, size.branching_upper)
        print("Legal moves a turn:", branching)
        print(f"Plies, all games: {size.plies_all:,.1f}")
        print("Plies, played out:", _estimate(size.plies, size.plies_lower, size.plies_upper))
        print("Tree size (log10):", _estimate(size.log10_tree, size.lower, size.upper), end="\n\n")
    print(*(method_of(sizes) or Method()).note())
    if is_marked(sizes):
        print(f"{LABEL}.")


def _estimate(value: float, lower: float, upper: float) -> str:
    if math.isnan(value):
        return "unknown, as too few games were played out"
    interval = "no interval" if math.isnan(lower) else f"95% CI {lower:,.1f} to {upper:,.1f}"
    return f"{value:,.1f} ({interval})"


def _player(name: str, arguments: Arguments) -> Callable[[Game, Random], str]:
    from hanabi_analysis.abalone.players import Engine, as_player

    if name == "human":
        return _ask
    if name == "random":
        return as_player(name)
    options = _search_options(arguments)
    pair = {arguments.black, arguments.white}
    if "mcts" in pair and pair & set(settings.EXACT_SEARCHES):  # each limit is for one of the two
        del options["depth" if name == "mcts" else "playouts"]
    return Engine(name, avoid_repetition=not arguments.allow_repetition, **options)


def _ask(game: Game, _: Random) -> str:
    """A person's move. Raises `EOFError` if they stop."""
    print(game.board)
    while (answer := input("Your move, ? for a list, or quit: ").strip().lower()) != "quit":
        if answer == "?":
            print(*game.board.moves())
            continue
        try:
            return game.board._spell(answer)
        except IllegalMoveError as error:
            print(error)
    raise EOFError


def _rules(arguments: Arguments) -> dict[str, Any]:
    given = {name: getattr(arguments, name) for name in ("to_move", *settings.RULES)}
    return {name: value for name, value in given.items() if value is not None}


def _search_options(arguments: Arguments) -> dict[str, Any]:
    names = ("depth", "playouts", "seconds", "nodes", "evaluation", "ordering")
    return {name: getattr(arguments, name) for name in names}


def _start(arguments: Arguments) -> Board:
    if arguments.file is None:
        return Board.layout(arguments.layout or "standard", **_rules(arguments))
    black = None if arguments.black_is is None else arguments.black_is == "true"
    return Board.load(arguments.file, black=black, **_rules(arguments))


def _cells(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip().startswith("[") else text
    except (ValueError, RecursionError):
        raise ArgumentError(f"{text!r} is not a list of cells such as [[-4, 4], [0, 0]]") from None


def _announcing_compilation() -> AbstractContextManager[None]:
    from hanabi_analysis.abalone.kernels import on_compiling

    note = "Compiling the Abalone engine. This takes some seconds, and only once."
    return on_compiling(lambda: print(note, file=sys.stderr, flush=True))
