import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hanabi_analysis.abalone import Board
from hanabi_analysis.errors import ArgumentError, FileError, HanabiAnalysisWarning
from hanabi_analysis.files import bundled
from tests.abalone import plain


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "state.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return write


@given(seed=st.integers(0, 10**6), black=st.booleans())
def test_a_board_comes_back_whole_and_without_a_warning(tmp_path_factory, seed, black):
    board, path = plain.random_board(seed), tmp_path_factory.mktemp("state") / "state.json"
    board.save(path, black=black)
    assert Board.load(path) == board
    state = json.loads(path.read_text())
    assert (state["version"], state[json.dumps(black)]) == (1, list(map(list, board.black)))


@pytest.mark.parametrize("entry", plain.REFERENCE[:10], ids=lambda entry: entry["name"])
def test_the_originals_files_load_and_say_what_was_taken(file, entry):
    with pytest.warns(HanabiAnalysisWarning, match=f"took .*lose_at={entry['lose_at']}"):
        board = Board.load(file(entry["state"]), to_move=entry["to_move"])
    assert board == plain.reference_board(entry)


def test_the_example_is_the_mini_layout():
    with pytest.warns(HanabiAnalysisWarning, match='to_move="black"'):
        assert Board.load(bundled("data") / "abalone_mini.json") == Board.layout("mini")


@pytest.mark.parametrize("counts", [(7, 7), (8, 8), (14, 6), (15, 14), (2, 2)])
def test_unclear_counts_need_lose_at(file, counts):
    cells = plain.cells(5)
    path = file({"false": cells[: counts[0]], "true": cells[-counts[1] :]})
    with pytest.raises(FileError, match="cannot tell lose_at"):
        Board.load(path)
    with pytest.warns(HanabiAnalysisWarning, match="took"):
        assert Board.load(path, lose_at=1).lose_at == 1


def test_arguments_override_the_file(tmp_path):
    Board.layout().save(path := tmp_path / "state.json")
    board = Board.load(path, black=True, to_move="white", radius=6, lose_at=3, max_group=2)
    assert board == Board(Board.layout().white, Board.layout().black, "white", 6, 3, 2)
    with pytest.raises(ArgumentError, match="radius must be"):
        Board.load(path, radius=9)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    Board.layout().save(path := tmp_path / "state.json")
    path.write_text(f"\ufeff{path.read_text()}", encoding, newline="\r\n")
    assert Board.load(path) == Board.layout()


def test_whole_numbers_may_have_a_point(tmp_path):
    Board.layout().save(path := tmp_path / "state.json")
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    assert Board.load(path) == Board.layout()


def test_a_misspelled_key_is_reported(file):
    with pytest.warns(HanabiAnalysisWarning, match="ignored the key 'tomove'"):
        Board.load(file({**plain.REFERENCE[0]["state"], "tomove": {"side": ["white"]}}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: is empty"),
        ('{"true": [[0, 0]],\n "false": [[1, 0],]}', ":2: is not valid JSON"),
        ("[" * 100_000, ": is nested too deeply"),
        ("[]", ": is not a state file"),
        ('{"true": []}', ': is not a state file: it has no list "false"'),
        ('{"true": [],\n"false": 3}', ':2: "false" must be a list'),
        ('{"true": [], "false": []}', ": the board has no marbles"),
        (
            '{"false": [[0, 0]], "true": [[1, 0],\n[0, 0],\n[2, 0]]}',
            ":2: White's marble .* overlaps",
        ),
        ('{"true": [[0, 0]],\n"false": [\n[\n4,\n1\n]]}', r":3: Black's marble \[4, 1\] is off"),
        ('{"true": [[0, 0]], "false": [[1, 0],\n\nnull]}', ":3: Black's marble None is not a cell"),
        ('{"true": [], "false": [],\n"true": []}', ":2: has the key 'true' twice"),
        ('{"true": [], "false": [],\n"radius": "5"}', ":2: radius must be a whole number"),
        ('{"true": [], "false": [],\n"black": "true"}', ":2: black must be true or false"),
        ('{"radius": 20,\n"version": 2}', ":2: has format version 2"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_line_and_cause(file, text, message):
    with pytest.raises(FileError, match=f"state.json{message}"):
        Board.load(file(text))


def test_nothing_is_overwritten_unasked(file):
    path = file("mine")
    with pytest.raises(FileError, match="exists"):
        Board.layout().save(path)
    assert path.read_text() == "mine"
    Board.layout().save(path, overwrite=True)
    assert Board.load(path) == Board.layout()
