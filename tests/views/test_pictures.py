"""A Hanabi position and an Abalone board, as text, in a notebook and in print."""

import itertools
import random
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from pypdf import PdfReader

import hanabi_analysis as ha
from hanabi_analysis.abalone import Board, Game, drawing
from hanabi_analysis.abalone.geometry import cells
from hanabi_analysis.game.cards import FULL_DECK
from hanabi_analysis.game.record import Position, Record, Seat
from hanabi_analysis.game.rules import STANDARD
from hanabi_analysis.views.shapes import Group

MOVES = (
    ha.Move.hint(1, rank=3),
    ha.Move.hint(0, rank=1),
    ha.Move.play(0),
    ha.Move.discard(2),
    ha.Move.play(0),
)


def position(turn=5, names=("Ann", "You"), **more):
    """On a sorted deck: green 1 1 1 2 2, green 3 3 4 4 5, and then the yellow cards."""
    seats = tuple(Seat(name, "human") for name in names)
    record = Record("x", seats, STANDARD, FULL_DECK, None, MOVES, bytes([0, 1, 0, 1, 0]))
    return Position.before(record, turn, **more)


def test_a_position_prints_in_a_few_lines():
    assert str(position()).splitlines() == [
        "Game x, turn 5: Ann misplays green 1.",
        "Ann       G1[1]  G1[1]  G2[2345]  G2[2345]  Y1",
        "Human     G3[3]  G3[3]  G4[1245]  G5[1245]  Y1",
        "Stacks    G1  Y0  W0  B0  R0",
        "Discards  G4",
        "Score 1, hint tokens 7 of 8, strikes 0 of 3, deck 38",
    ]
    assert str(position(6)).startswith("Game x, turn 6: Human is to move.")
    assert repr(position()) == "<Game x before turn 5>"


def test_a_position_says_that_it_is_simulated_or_mixed_up(demo):
    simulated = demo.position(demo.games.game[0], 3)
    assert "simulated data" in str(simulated)
    assert "Simulated data" in simulated._repr_svg_()
    assert "imulated" not in str(position()) + position()._repr_svg_()
    assert "mixed up" in str(position(seats_mixed=True))
    assert "mixed up" in position(seats_mixed=True)._repr_svg_()


def test_the_public_games_with_mixed_seats_say_so(study):
    assert "mixed up" in str(study.position("c2fc96267783e595", 1))
    assert "mixed up" in study.game("c2fc96267783e595")._repr_html_()


@given(st.text())
def test_any_name_gives_sound_svg(name):
    picture = ElementTree.fromstring(position(names=(name, "Bo"))._repr_svg_())
    assert len(picture.findall(".//*[@aria-label='marked misplays']")) == 1


def printed(thing, folder, **options):
    ha.figures.save(thing, folder / "figure", **options)
    [page] = PdfReader(folder / "figure.pdf").pages
    assert not page.images
    return page, " ".join(page.extract_text().split())


@pytest.mark.parametrize(("width", "inches"), [("column", 3.5), ("page", 7.16), (4.8, 4.8)])
def test_a_position_saves_as_a_vector_figure(width, inches, tmp_path):
    page, words = printed(position(names=("$a_b$", "You")), tmp_path, width=width, private=True)
    assert float(page.mediabox.width) == pytest.approx(72 * inches)
    assert "Turn 5: $a_b$ misplays green 1." in words
    assert words.count("green") == 10  # in the heading, on a stack, and on eight cards
    assert "Simulated" not in words


def test_a_saved_simulated_position_says_so_once_and_names_no_game(demo, tmp_path):
    game = demo.games.game[0]
    _, words = printed(demo.position(game, 3), tmp_path)
    assert words.count("Simulated data") == 1
    assert game not in (tmp_path / "figure.svg").read_text(encoding="utf-8")


def test_a_board_saves_as_a_vector_figure(tmp_path):
    page, words = printed(Board.layout().play("c3d3"), tmp_path)
    assert float(page.mediabox.width) == pytest.approx(252)
    assert "White to move." in words


def crowded(players):
    agent = type("Long", (ha.agents.Random,), {"name": "WIDE " + "W" * 60})
    study = ha.simulate([agent() for _ in range(players)], 6)
    hint = study.moves.query("action == 'hint'").sort_values("turn").iloc[-1]
    return study.position(hint.game, hint.turn)


@pytest.mark.parametrize("width", [3.33, 7.16])
@pytest.mark.parametrize("players", [None, 2, 3, 4, 5])
def test_print_is_legible_and_fits_a_page(players, width):
    figure = (crowded(players) if players else Board.layout())._figure_(width)
    figure.set_dpi(300)
    renderer, texts = FigureCanvasAgg(figure).get_renderer(), figure.axes[0].texts
    assert min(text.get_size() for text in texts) >= 7
    assert figure.get_figheight() < 9
    boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in texts]
    for words, box in boxes:
        if words.isdigit():  # a box has room for tails, which digits lack
            box.y0 += 0.2 * box.height
    assert [words for words, box in boxes if box.x0 < 0 or box.x1 > figure.bbox.x1] == []
    pairs = itertools.combinations(boxes, 2)
    assert [(a, b) for (a, one), (b, other) in pairs if one.overlaps(other)] == []


def test_a_saved_abalone_game_steps_through_its_moves(page, tmp_path):
    game = Game(Board("c2 c3", "c4 a1", radius=3, lose_at=1), "c2c3 a1a2 c3c4")
    game.save(tmp_path / "game.html")
    page.goto((tmp_path / "game.html").as_uri())

    def shown():
        parts = ("black marbles", "white marbles", "pushed off")
        counts = [page.locator(f"[aria-label='{part}'] > *").count() for part in parts]
        arrows = page.locator("[aria-label=moved] > polygon").count()
        return page.locator(".caption").inner_text(), [*counts, arrows]

    assert shown() == ("Start. Black 2, White 2; a side loses at 1. Black to move.", [2, 2, 0, 0])
    page.get_by_text("Next").click()
    assert shown()[0].startswith("Ply 1: Black played c2c3.")
    assert shown()[1] == [2, 2, 0, 3]  # two marbles push a third
    page.keyboard.press("End")
    last = "Ply 3: Black played c3c4. Black 2, White 1. Black won after 3 plies."
    assert shown() == (last, [2, 1, 1, 3])


@pytest.mark.parametrize("radius", [3, 5])
def test_arrows_lead_from_one_abalone_board_to_the_next(radius):
    """Moving back the marble under each arrow gives the board before, in crowded random games."""
    rng, lost = random.Random(radius), 0
    for _ in range(12):
        places = [cell.name(radius) for cell in rng.sample(cells(radius), radius**2 * 2 - 2)]
        before = Board(" ".join(places[::2]), " ".join(places[1::2]), radius=radius, lose_at=1)
        for move in before.moves():
            after, shapes = before.play(move), drawing._arrows(before, move).shapes
            off = [complex(d.x, d.y) for s in shapes if isinstance(s, Group) for d in s.shapes]
            now = {drawing._center(cell) for cell in (*after.black, *after.white)} | set(off)
            tips = [shape.corners[0:3:2] for shape in shapes if not isinstance(shape, Group)]
            ways = {rounded(tip - 8 * (tip - tail) / 11): (tip - tail) / 11 for tip, tail in tips}
            back = {rounded(at - 30 * ways.get(at, 0)) for at in now}
            assert back == {drawing._center(cell) for cell in (*before.black, *before.white)}
            lost += len(off)
    assert lost > 5


def rounded(point):
    return complex(round(point.real), round(point.imag))
