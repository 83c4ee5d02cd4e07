"""Game records in APGN, the Abalone form of chess's PGN.

The format is Abalassembly's: https://github.com/ocj94/Abalassembly/blob/main/APGN.en.md
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from hanabi_analysis.abalone.board import LAYOUTS, Board
from hanabi_analysis.abalone.game import DRAW, NO_RESULT, UNFINISHED, WINNERS, Game, checked_games
from hanabi_analysis.abalone.geometry import Hex, cells
from hanabi_analysis.abalone.settings import RULES
from hanabi_analysis.errors import (
    ArgumentError,
    FileError,
    IllegalMoveError,
    check_choice,
    counted,
    warn,
)
from hanabi_analysis.files import StrPath, file_text
from hanabi_analysis.output import write_named_file
from hanabi_analysis.progress import progress_bar
from hanabi_analysis.text import located, printable, quote

_UNKNOWN = {"Event": "?", "Date": "????.??.??", "Black": "?", "White": "?"}
_BOARD_TAGS = ("Variant", "SetUp", "Position", "LoseAt", "MaxGroup")  # the last two are our own
_FROM_THE_GAME = (*_BOARD_TAGS, "Result", "Notation", "Plies", "MaxPlies")
_SPELLINGS = {name.lower(): name for name in (*_UNKNOWN, *_FROM_THE_GAME, "Simulated")}
_RESULTS = (*WINNERS, DRAW, NO_RESULT)
_TOKEN = re.compile(
    r"""
    \[ \s* (?P<tag>\w+) \s* ["“] (?P<value>(?:\\.|[^\\\n])*?) ["”] \s* \]
    | (?P<broken_tag> \[ .* )
    | (?P<comment> \{ (?:(?!\n\[)[^{}])* \}  # a brace left open swallows no later game
        | ^[;%#] .* | [!?]+ )
    | (?P<result> 1-0 | 0-1 | 1/2-1/2 | ½-½ | \* )
    | (?P<number> [0-9]{1,9} ) \.+
    | (?P<move> [a-zA-Z0-9]+ | [^\s,\ufeff][^\s\[]* )
    """,
    re.VERBOSE | re.MULTILINE,
)
_VARIANTS = {"standard": "standard", "belgian": "belgian_daisy", "german_daisy": "german_daisy"}
_LAYOUTS = {**_VARIANTS, "german": "german_daisy", **{name: name for name in LAYOUTS}}
_EJECTIONS_TO_WIN, _USUAL_GROUP = 6, 3
_POSITION = re.compile(
    r"(?P<rows>[bw0-9/]+)(-(?P<black>[0-9]{1,3})b(?P<white>[0-9]{1,3})w)?\s+(?P<to_move>[bw])"
)


@dataclass
class _GameText:
    """One game's part of a file, with the line of each token."""

    tags: list[tuple[int, re.Match[str]]] = field(default_factory=list)
    body: list[tuple[int, re.Match[str]]] = field(default_factory=list)


def read_games(
    path: StrPath, *, layout: str = "standard", strict: bool = True, progress: bool = True
) -> list[Game]:
    """Read a file of game records: for each game its tags, its moves and its result.

    A game starts from its ``Position`` tag, else from its ``Variant``, else from ``layout``. It may
    play on past a threefold repetition. Its tags are in `Game.tags`.

    Moves are in Aba-Pro notation, numbered or not; Nacre notation is refused. Comments in braces
    are skipped. The ``Result`` is ``1-0`` if Black won, ``0-1``, ``1/2-1/2`` or ``*``. Our own tags
    are ``LoseAt`` and ``MaxGroup`` for other rules, ``MaxPlies`` and ``Simulated``.

    A game with an illegal move, or one that contradicts its tags, is a `FileError` that names
    the file, line, game and cause. With ``strict=False`` such games are left out, and a
    `HanabiAnalysisWarning` names them. A large file shows its ``progress``.

    >>> from pathlib import Path
    >>> _ = Path("club.apgn").write_text('[Variant "belgian"] 1. a1b2 a5b5 2.A2B3 1-0')
    >>> read_games("club.apgn")
    [<Abalone game: Given up to Black after 3 plies>]
    """
    return list(each_game(path, layout, strict, progress))


def write_games(games: Iterable[Game] | Game, path: StrPath, *, overwrite: bool = False) -> None:
    """Write one game or several as records that `read_games` reads back the same.

    A game's tags are kept, but those for its start, length and result come from the game itself.

    >>> game = Game(ha.abalone.Board.layout(), "a1b2 i5h5", tags={"Black": "Ann"})
    >>> write_games(game, "one.apgn")
    >>> [again] = read_games("one.apgn")
    >>> again.moves, again.tags["Black"], again.tags["Result"]
    (('a1b2', 'i5h5'), 'Ann', '*')
    """
    records = [_record(game) for game in checked_games(games)]
    if not records:
        raise ArgumentError("there is no game to write")
    write_named_file(path, printable("\n".join(records)).encode(), overwrite)


def each_game(path: StrPath, layout: str, strict: bool, progress: bool) -> Iterator[Game]:
    """The games of `read_games` one by one, so that a large file need not be held."""
    check_choice("layout", layout, tuple(LAYOUTS))
    text = file_text(path)
    total = sum(1 for _ in _split(text))
    if not total:
        raise FileError(path, None, "holds no game")
    faults = []
    with progress_bar("Replaying", total, "game", delay=1, disable=not progress) as bar:
        for number, record in enumerate(_split(text), 1):
            try:
                yield _replay(record, layout, path)
            except FileError as error:
                faults.append(FileError(path, error.line, f"game {number}: {error.cause}"))
                if strict and total > 1:
                    advice = "Correct it, or leave such games out with strict=False or --no-strict"
                    raise FileError(path, error.line, f"{faults[0].cause}. {advice}") from None
            bar.update()
    if len(faults) == total:
        raise faults[0]
    if faults:
        summary = f"left out {len(faults):,} of {counted(total, 'game')}:"
        warn("\n".join([summary, *map(str, faults)]))


def _split(text: str) -> Iterator[_GameText]:
    """A game ends with its result, or else where the next one's tags begin."""
    record = _GameText()
    for line, token in located(_TOKEN, text):
        is_tag = token["tag"] or token["broken_tag"]
        # After a game without moves, only the return of its first tag shows the next.
        begins_again = len(record.tags) > 1 and token["tag"] == record.tags[0][1]["tag"]
        if is_tag and (record.body or begins_again):
            yield record
            record = _GameText()
        if not token["comment"]:
            (record.tags if is_tag else record.body).append((line, token))
        if token["result"]:
            yield record
            record = _GameText()
    if record.tags or record.body:
        yield record


def _replay(record: _GameText, layout: str, path: StrPath) -> Game:
    """Raises a `FileError` with the line of the first fault."""
    tags = _read_tags(record, path)
    line = first_line = (record.tags or record.body)[0][0]
    closing, last_number = None, None
    try:
        game = _new_game(tags, layout)
        for line, token in record.body:  # noqa: B007 (an error names it)
            if token["move"]:
                game.push(token["move"])
            elif token["result"]:
                closing = token["result"].replace("½", "1/2")
            else:
                number = int(token["number"])
                if last_number is not None and number not in (last_number, last_number + 1):
                    raise ArgumentError(f"move number {number} follows {last_number}")
                last_number = number
        _add_tags(game, tags, closing)
    except (ArgumentError, IllegalMoveError) as error:
        cause = str(error)
        if isinstance(error, IllegalMoveError) and not tags.keys() & {"Variant", "Position"}:
            cause += f" (line {first_line} names no Variant, so the layout is {layout})"
        raise FileError(path, line, cause) from None
    return game


def _read_tags(record: _GameText, path: StrPath) -> dict[str, str]:
    tags: dict[str, str] = {}
    for line, token in record.tags:
        if token["broken_tag"]:
            raise FileError(path, line, f'{quote(token[0])} is not a tag such as [Result "1-0"]')
        name = _SPELLINGS.get(token["tag"].lower(), token["tag"])
        value = re.sub(r'\\(["\\])', r"\1", token["value"])
        if tags.setdefault(name, value) != value:
            raise FileError(path, line, f"has two different {name} tags")
    return tags


def _new_game(tags: dict[str, str], layout: str) -> Game:
    # Nacre's moves look like Aba-Pro's, and some would replay as other moves.
    notation = tags.get("Notation", "Aba-Pro")
    if re.sub(r"\W", "", notation.lower()) != "abapro":
        raise ArgumentError(f"its notation is {quote(notation)}, and only Aba-Pro can be read")
    start, max_plies = _first_board(tags, layout), _number(tags, "MaxPlies")
    return Game(start, max_plies=max_plies, repetition_draws=False)


def _add_tags(game: Game, tags: dict[str, str], closing: str | None) -> None:
    """Give the game its tags. They must agree with its moves, and with the ``closing`` result."""
    stated = tags.get("Result", closing or NO_RESULT).strip().replace("½", "1/2")
    check_choice("the Result", stated, _RESULTS)
    if closing not in (None, stated):
        raise ArgumentError(f"it ends with {closing}, but its Result tag is {stated}")
    plies = _number(tags, "Plies")
    if plies not in (None, len(game.moves)):
        raise ArgumentError(f"its Plies tag is {plies}, but it has {len(game.moves)}")
    if stated != NO_RESULT:
        if game.ending != UNFINISHED and stated != _result(game):
            raise ArgumentError(f"its result is {stated}, but the moves give {_result(game)}")
        if game.ending == UNFINISHED and closing is None and plies is None:
            raise ArgumentError(f"its moves seem cut short: they do not end with {stated}")
    game.tags.update(tags, Result=stated)


def _result(game: Game) -> str:
    for result, winner in WINNERS.items():
        if game.winner == winner:
            return result
    return NO_RESULT if game.ending == UNFINISHED else DRAW


def _record(game: Game) -> str:
    start, result = game.boards[0], _result(game)
    set_up = _board_tags(start)
    given = {_SPELLINGS.get(str(name).lower(), name): value for name, value in game.tags.items()}
    tags = {name: given.get(name, unknown) for name, unknown in _UNKNOWN.items()}
    tags |= {"Variant": set_up["Variant"], "Result": result, "Notation": "Aba-Pro", **set_up}
    tags["Plies"] = str(len(game.moves))
    if game.ending == "ply_limit":
        tags["MaxPlies"] = tags["Plies"]
    tags |= {name: value for name, value in given.items() if name not in _FROM_THE_GAME}

    moves, turns = list(game.moves), []
    if start.to_move == "white" and moves:
        turns.append(f"1... {moves.pop(0)}")
    for i in range(0, len(moves), 2):
        turns.append(f"{len(turns) + 1}. {' '.join(moves[i : i + 2])}")
    # A line may break between turns, but not inside one.
    words = " ".join(turn.replace(" ", "_") for turn in [*turns, result])
    body = textwrap.fill(words, 79, break_on_hyphens=False).replace("_", " ")
    return "".join(_tag(name, value) for name, value in tags.items()) + f"\n{body}\n"


def _tag(name: str, value: object) -> str:
    if not re.fullmatch(r"\w+", str(name)) or re.search("[\n\r\0]", str(value)):
        raise ArgumentError(f"a tag is one word with one line of text, not {name!r}: {value!r}")
    escaped = re.sub(r'(["\\])', r"\\\1", str(value))
    return f'[{name} "{escaped}"]\n'


def _first_board(tags: Mapping[str, str], layout: str) -> Board:
    """The board of ``Position``, else of ``Variant``, else ``layout``. Raises `ArgumentError`."""
    lose_at, max_group = _number(tags, "LoseAt"), _number(tags, "MaxGroup")
    max_group = _USUAL_GROUP if max_group is None else max_group
    if "Position" in tags:
        return _read_position(tags["Position"], lose_at, max_group)
    variant = tags.get("Variant", layout)
    name = re.sub(r"[\s-]+", "_", variant.strip().lower())
    if name not in _LAYOUTS:
        known = ", ".join(_VARIANTS)
        raise ArgumentError(f"the variant {quote(variant)} needs a Position tag; known are {known}")
    return Board.layout(_LAYOUTS[name], lose_at=lose_at, max_group=max_group)


def _number(tags: Mapping[str, str], name: str) -> int | None:
    """A tag's whole number, or None if there is no such tag."""
    if name not in tags:
        return None
    if not re.fullmatch("[0-9]{1,9}", tags[name].strip()):
        raise ArgumentError(f"{name} must be a whole number, not {quote(tags[name])}")
    return int(tags[name])


def _board_tags(board: Board) -> dict[str, str]:
    """The tags from which `_first_board` gives ``board`` again."""
    for variant, layout in _VARIANTS.items():
        if board == Board.layout(layout):
            return {"Variant": variant}
    marbles = dict.fromkeys(board.black, "b") | dict.fromkeys(board.white, "w")
    rows = "/".join("".join(marbles.get(cell, ".") for cell in row) for row in _rows(board.radius))
    rows = re.sub(r"\.+", lambda empty: str(len(empty[0])), rows)
    full_side = board.lose_at + _EJECTIONS_TO_WIN
    black_off, white_off = full_side - len(board.black), full_side - len(board.white)
    rules = {}
    if min(black_off, white_off) < 0:
        rules["LoseAt"] = str(board.lose_at)
    elif black_off or white_off:
        rows += f"-{black_off}b{white_off}w"
    if board.max_group != _USUAL_GROUP:
        rules["MaxGroup"] = str(board.max_group)
    return {"Variant": "custom", "SetUp": "1", "Position": f"{rows} {board.to_move[0]}", **rules}


def _read_position(text: str, lose_at: int | None, max_group: int) -> Board:
    parts = _POSITION.fullmatch(text.strip().lower())
    if not parts:
        raise ArgumentError(f"the Position {quote(text)} is not rows such as 2bbb2, then b or w")
    rows = [
        re.sub("[0-9]{1,2}", lambda empty: "." * int(empty[0]), row)
        for row in parts["rows"].split("/")
    ]
    radius, (least, most) = (len(rows) + 1) // 2, RULES["radius"]
    if not least <= radius <= most or list(map(len, rows)) != list(map(len, _rows(radius))):
        lengths = ", ".join(str(len(row)) for row in rows)
        raise ArgumentError(f"the Position has rows of {lengths} cells, which make no board")
    contents = dict(zip(cells(radius), "".join(rows), strict=True))
    black = [cell for cell, content in contents.items() if content == "b"]
    white = [cell for cell, content in contents.items() if content == "w"]
    if lose_at is None:
        full_side = len(black) + int(parts["black"] or 0)
        if full_side != len(white) + int(parts["white"] or 0) or full_side < _EJECTIONS_TO_WIN:
            raise ArgumentError(
                "cannot tell from the Position when a side has lost: give the marbles pushed off, "
                "as in -1b2w after the rows, or a LoseAt tag"
            )
        lose_at = full_side - _EJECTIONS_TO_WIN
    to_move = "black" if parts["to_move"] == "b" else "white"
    return Board(black, white, to_move, radius, lose_at, max_group)


def _rows(radius: int) -> list[list[Hex]]:
    return [list(row) for _, row in groupby(cells(radius), key=lambda cell: cell.z)]
