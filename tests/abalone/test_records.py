import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hanabi_analysis.abalone import Board, Game, play, read_games, write_games
from hanabi_analysis.abalone.board import LAYOUTS
from hanabi_analysis.errors import ArgumentError, FileError, HanabiAnalysisWarning
from tests.abalone import plain

START, DAISY = Board.layout(), Board.layout("belgian_daisy")
THERE_AND_BACK = "c3d3 g5f5 d3c3 f5g5 "
RECORD = """\
[Event "Club évening"]
[Date "????.??.??"]
[Black "Ann"]
[White "?"]
[Variant "belgian"]
[Result "0-1"]
[Notation "Aba-Pro"]
[Plies "5"]

1. a1b2 a5b5 2. a2b3 c5c6d6 3. i9h8 0-1
"""
MOVES = ("a1b2", "a5b5", "a2b3", "c5c6d6", "i9h8")


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "games.apgn").write_bytes(text.encode(encoding))
        return read_games(tmp_path / "games.apgn", **options)

    return read


@st.composite
def games(draw):
    layouts = st.sampled_from([*map(Board.layout, LAYOUTS), Board.layout(radius=3)])
    start = draw(layouts | st.integers(0, 10**6).map(plain.random_board))
    limit, rng = draw(st.none() | st.integers(1, 30)), Random(draw(st.integers(0, 1000)))
    game = Game(start, max_plies=limit, repetition_draws=draw(st.booleans()))
    repeats = draw(st.booleans())
    for _ in range(draw(st.integers(0, 30))):
        if game.ending == "unfinished":
            moves = game.board.moves()
            back = [move for move in moves if repeats and game.board.play(move) in game.boards]
            undo = [m for m in moves if repeats and m[2:] + m[:2] in game.moves[-2:]]
            game.push(rng.choice(back or undo or moves))
    text = st.text(
        st.characters(codec="utf-8", exclude_characters="\n\r\0") | st.sampled_from('"\\]{')
    )
    game.tags.update(draw(st.dictionaries(st.sampled_from(["Event", "Black", "Site"]), text)))
    if game.ending == "unfinished":
        game.tags["Result"] = draw(st.sampled_from(["1-0", "0-1", "1/2-1/2", "*"]))
    return game


@given(st.lists(games(), min_size=1, max_size=3))
def test_written_games_read_back_the_same(tmp_path_factory, written):
    path = tmp_path_factory.mktemp("records") / "games.apgn"
    write_games(written, path)
    first, loaded = path.read_bytes(), read_games(path, strict=True)
    for game, again in zip(written, loaded, strict=True):
        assert (again.boards, again.moves) == (game.boards, game.moves)
        assert (again.ending, again.winner) == (game.ending, game.winner)
        assert again.tags.items() >= game.tags.items()
    write_games(loaded, path, overwrite=True)
    assert path.read_bytes() == first


def test_a_record_is_written_as_archives_have_it(tmp_path):
    tags = {"Event": "Club évening", "Black": "Ann", "Result": "0-1"}
    write_games(Game(DAISY, MOVES, tags=tags), tmp_path / "one.apgn")
    assert (tmp_path / "one.apgn").read_bytes() == RECORD.encode()
    with pytest.raises(FileError, match="exists"):
        write_games(Game(DAISY), tmp_path / "one.apgn")
    for bad in [], [DAISY], Game(DAISY, tags={"A b": "c"}), Game(DAISY, tags={"A": "b\nc"}):
        with pytest.raises(ArgumentError):
            write_games(bad, tmp_path / "other.apgn")
    assert [path.name for path in tmp_path.iterdir()] == ["one.apgn"]


def test_a_simulated_game_stays_marked(tmp_path):
    write_games([play("random", "random", START, max_plies=3), Game(START)], tmp_path / "games")
    assert [game.simulated for game in read_games(tmp_path / "games")] == [True, False]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " "),
        lambda text: "\ufeff" + text,
        lambda text: re.sub(r"\d\. ", "", text),
        lambda text: text.replace(". ", ".").upper(),
        lambda text: text.replace("belgian", "Belgian Daisy"),
        lambda text: re.sub('"(.*)"', r"“\1”", text),
        lambda text: text.replace("a5b5", "{1-0 after\ne5e6} 1... a5b5?!"),
        lambda text: "% exported today\n" + text,
        lambda text: text.replace(" 0-1\n", "\n"),
        lambda text: text.replace('[Result "0-1"]\n', ""),
    ],
)
def test_every_spelling_gives_the_same_games(read, change):
    loaded = read(change(RECORD) * 2, strict=True)
    assert [(g.boards[0], g.moves, g.ending, g.winner) for g in loaded] == 2 * [
        (DAISY, MOVES, "given_up", "white")
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_names_survive_other_encodings(read, encoding):
    assert read(RECORD, encoding)[0].tags["Event"] == "Club évening"


def test_bare_moves_start_from_the_layout(read):
    assert read("a1b2 a5b5 * a1b2", layout="belgian_daisy")[0].boards[0] == DAISY
    with pytest.raises(FileError, match="names no Variant, so the layout is standard"):
        read("a1b2 a5b5")


def test_a_position_overrides_the_variant(read):
    rows = "ww3/www3/2www2/8/9/8/2bbb2/3bbb/4b"
    [game] = read(f'[Variant "alien"] [Position "{rows}-5b4w w"] 1... i5h5 *')
    white = "i5 i6 h4 h5 h6 g5 g6 g7"
    assert game.boards[0] == Board("c3 c4 c5 b4 b5 b6 a5", white, "white", lose_at=6)


def test_a_record_plays_on_past_a_repetition(read):
    on, drawn, agreed = read(f"{THERE_AND_BACK * 3} a1b2 * {THERE_AND_BACK * 2} 1/2-1/2 a1b2 ½-½")
    assert (len(on.moves), on.ending) == (13, "unfinished")
    assert (drawn.ending, agreed.ending) == ("repetition", "agreed_draw")


def test_one_to_nil_is_a_win_for_black(read):
    start = '[Position "3/4/2bbw/4/w2 b"] [LoseAt "1"] c3c4 '
    assert [(g.ending, g.winner) for g in read(f"{start} 1-0 {start} *")] == 2 * [("win", "black")]
    with pytest.raises(FileError, match="its result is 0-1, but the moves give 1-0"):
        read(start + "0-1")


def test_a_game_without_moves_does_not_take_the_next_with_it(read):
    loaded = read('[Event "Forfeit"]\n[Variant "standard"]\n\n' + RECORD)
    assert [game.moves for game in loaded] == [(), MOVES]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("a2b3", "\ne5e6", 11, "ply 3: Black cannot play 'e5e6': .* no marble on e5"),
        ("a2b3", "a2-b3", 10, "not in Aba-Pro notation"),
        ("a2b3", "{ a2b3", 10, "cannot play '{'"),
        ("3. ", "4. ", 10, "move number 4 follows 2"),
        (" 0-1", " 1-0", 10, "ends with 1-0, but its Result tag is 0-1"),
        ('"0-1"', '"White"', 10, "the Result must be one of"),
        ("3. i9h8", "", 10, "Plies tag is 5, but it has 4"),
        ('[Plies "5"]\n\n1. a1b2 a5b5 2. a2b3 c5c6d6 3. i9h8 0-1', "\n\n1. a1b2", 10, "cut short"),
        ("Aba-Pro", "Nacre", 1, "only Aba-Pro"),
        ("belgian", "alien", 1, "'alien' needs a Position"),
        ('"belgian"', "belgian", 5, "is not a tag"),
        ('White "?"', 'Black "Bo"', 4, "two different Black tags"),
        ('White "?"', 'Position "b4/6 w"', 1, "rows of 5, 6 cells"),
        ('White "?"', 'Position "start"', 1, "is not rows"),
        ('White "?"', 'Position "www/4/5/4/bb1 b"', 1, "cannot tell .* when a side has lost"),
        ('White "?"', 'MaxGroup "9"', 1, "from 1 to 4"),
        ('White "?"', 'LoseAt "few"', 1, "LoseAt must be a whole number"),
    ],
)
def test_a_bad_game_is_named_and_the_others_load(read, old, new, line, cause):
    text = RECORD + RECORD.replace(old, new) + RECORD.replace("a2b3", "a2b3 {good}")
    message = f"games.apgn:{10 + line}: game 2: .*{cause}"
    with pytest.warns(HanabiAnalysisWarning, match=f"left out 1 of 3 games:\n.*{message}"):
        assert [game.moves for game in read(text, strict=False)] == [MOVES, MOVES]
    with pytest.raises(FileError, match=f"{message}.*strict=False"):
        read(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" \n", "holds no game"), ('{"true": [[0, 0]]}', "holds no game"), ("a,b", "Aba-Pro")],
)
def test_another_kind_of_file_is_refused(read, text, cause):
    with pytest.raises(FileError, match=cause):
        read(text)
