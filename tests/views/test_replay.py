"""The replay, driven in a browser and compared with the study's tables."""

import dataclasses
import re

import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.game.cards import FULL_DECK
from hanabi_analysis.game.record import Outcome, Record, Seat
from hanabi_analysis.game.rules import ENDINGS, Rules
from hanabi_analysis.study.contents import StudyGame
from hanabi_analysis.views.replay import game_view

# For each hand and card: its face or back, what it may be, and any mark.
HANDS = """hands => hands.map(hand => [...hand.children].slice(1).map(
    slot => [...slot.querySelectorAll('[aria-label]')].map(part => part.ariaLabel)))"""


def hands(page):
    return page.locator('[aria-label^="hand of"]').evaluate_all(HANDS)


def caption(page):
    return page.locator(".caption").inner_text()


def labels(page):
    return page.locator("svg text").all_text_contents()


def test_the_replay(page, demo, tmp_path):
    out = tmp_path / "game.html"
    risky = demo.plays.query("actor == 'ai' and 0.1 < risk < 0.9").iloc[0]
    assert main(["replay", risky.game, "--demo", "--out", str(out)]) == 0
    page.goto(out.as_uri())

    def faces():
        return [slot[0] for hand in hands(page) for slot in hand]

    dealt = demo.cards.query("game == @risky.game and turn_drawn == 0")
    names = (dealt.card_color.astype(str) + " " + dealt.card_rank.astype(str)).tolist()
    assert faces() == names
    assert "simulated data" in page.title()
    page.get_by_label("See").select_option("as Human did")
    assert faces() == names[:5] + ["hidden card"] * 5

    page.get_by_label("Turn").fill(str(risky.turn))
    assert "Risk:" not in caption(page)  # it would give away the human's cards
    page.get_by_label("See").select_option("every hand")
    assert f"Risk: {risky.risk:.0%}. It takes the hint" in caption(page)
    known = demo.position(risky.game, risky.turn).view.knowledge(0)
    assert [set(slot[1].split()[2:]) for slot in hands(page)[0]] == [
        {word for card in cards for word in str(card).split()} for cards in known
    ]
    page.get_by_label("Turn").press("End")
    assert caption(page).startswith("The game ends")
    assert f"Score {demo.games.set_index('game').score[risky.game]}" in labels(page)

    demo.game(risky.game, turn=risky.turn).save(out)
    page.reload()
    assert caption(page).startswith(f"Turn {risky.turn} of")
    page.get_by_text("Back").click()
    assert caption(page).startswith(f"Turn {risky.turn - 1} of")


@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_each_frame_marks_the_cards_that_it_names(page, players):
    study = ha.simulate(["random"] * players, 8)
    game = study.games.sort_values("turns").game.iloc[-1]
    page.set_content(study.game(game)._repr_html_())
    moves = study.moves.query("game == @game")
    assert set(moves.action) == {"hint", "play", "discard"}
    for move in moves.itertuples():
        page.get_by_text("Next").click()
        table = hands(page)
        marked = [
            (seat, slot, parts[0], parts[2])
            for seat, hand in enumerate(table)
            for slot, parts in enumerate(hand)
            if len(parts) == 3
        ]
        made = study.position(game, move.turn).move
        if move.action == "hint":
            named = str(made.color or made.rank)
            assert marked == [
                (made.target, slot, parts[0], f"marked “{named}”")
                for slot, parts in enumerate(table[made.target])
                if named in parts[0].split()
            ]
        else:
            card = f"{move.card_color} {move.card_rank}"
            verb = "discards" if move.action == "discard" else "misplays"
            verb = "plays" if move.action == "play" and move.success else verb
            assert marked == [(move.seat, made.slot, card, f"marked {verb}")]
            assert f" {verb} {card}." in caption(page)
        counts = {
            f"Score {move.score_before}",
            f"Hint tokens {move.tokens_before}",
            f"Strikes {move.strikes_before}",
        }
        assert counts <= set(labels(page))


def scripted(moves, **more):
    seats, movers = (Seat("Ann", "human"), Seat("Bo", "human")), bytes([0, 1] * 50)[: len(moves)]
    rules = Rules(discard_at_max_tokens=True, deck_plays=True)
    record = Record("x", seats, rules, FULL_DECK, None, tuple(moves), movers, **more)
    return StudyGame(record, Outcome(0, 0, "unfinished"))


def test_it_says_when_the_seats_were_mixed_up_or_taken_over(page):
    def notes(game):
        page.set_content(game_view(game, False, 1)._repr_html_())
        return " ".join(page.locator(".note").all_inner_texts())

    moves = [ha.Move.play(0), ha.Move.discard(0)]
    assert notes(scripted(moves)) == ""
    assert "seats were mixed up" in notes(dataclasses.replace(scripted(moves), seats_mixed=True))
    assert "does not say at which turn" in notes(scripted(moves, original="y"))
    assert "taken over after turn 1" in notes(scripted(moves, inherited=1))
    assert "before the takeover, seat 0 plays green 1." in caption(page)
    page.get_by_text("Next").click()
    assert "Bo discards green 3." in caption(page)


def test_a_card_played_blind_from_the_deck_is_shown(page):
    game = scripted([ha.Move.discard(0)] * 39 + [ha.Move.play(5)])
    page.set_content(game_view(game, False, 40)._repr_html_())
    assert "Bo misplays red 5, blind from the deck." in caption(page)
    assert "misplays red 5" in labels(page)
    assert page.locator('[aria-label^="discarded"]').count() == 39


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_ending_has_its_words(ending):
    game = dataclasses.replace(scripted([]), outcome=Outcome(0, 0, ending))
    assert ("The game ends" in game_view(game, False, 0)._repr_html_()) == (ending != "unfinished")


def test_a_game_with_no_move_shows_its_deal(page):
    page.set_content(game_view(scripted([]), False, 0)._repr_html_())
    page.get_by_text("Next").click()
    assert caption(page).startswith("The log stops here")


def test_a_long_game_takes_under_150_kb():
    class Slow:
        def act(self, view, rng):
            action = "hint" if view.tokens else "discard"
            return rng.choice([move for move in view.legal_moves() if move.action == action])

    for players in (2, 5):
        study = ha.simulate([Slow()] * players, 1)
        assert study.games.turns[0] > 70
        assert len(study.game("sim-00001")._repr_html_().encode()) < 150_000


def test_names_stay_text(page):
    class Odd(ha.agents.Random):
        name = '"><img src=x>&amp;'

    page.set_content(ha.simulate([Odd(), "random"], 1).game("sim-00001", 1)._repr_html_())
    assert page.locator("img").count() == 0
    assert Odd.name in caption(page)
    assert Odd.name in labels(page)


@pytest.mark.parametrize("mouse", [True, False])
def test_arrows_step_and_uncover_no_hand_after_a_choice_of_eyes(page, mouse):
    page.set_content(ha.simulate(["full", "outer"], 1).game("sim-00001")._repr_html_())
    menu = page.get_by_label("See")
    if mouse:
        menu.dispatch_event("pointerdown")
        menu.focus()
        menu.select_option("as full did")
    else:
        menu.press("ArrowDown")
    for key in ["End", "Home", *["ArrowRight"] * 3, "ArrowLeft", *["ArrowDown"] * mouse]:
        page.keyboard.press(key)
        assert menu.input_value() == "as full did"
    assert caption(page).startswith("Turn 2 of")
    assert [slot[0] for slot in hands(page)[0]] == ["hidden card"] * 5


@pytest.mark.parametrize("players", [4, 5])
def test_every_hand_fits_a_phones_screen_with_the_buttons(page, players, tmp_path):
    ha.simulate(["random"] * players, 1).game("sim-00001", 2).save(tmp_path / "game.html")
    page.set_viewport_size({"width": 390, "height": 664})
    page.goto((tmp_path / "game.html").as_uri())
    boxes = [hand.bounding_box() for hand in page.locator('[aria-label^="hand of"]').all()]
    assert len(boxes) == players
    for box in boxes:
        assert box["x"] + box["width"] < 390
        assert box["y"] + box["height"] < 664
        assert box["width"] > 150


def test_a_wrong_id_gets_some_right_ones(demo, tmp_path, capsys):
    assert main(["replay", "nope", "--demo", "--out", str(tmp_path / "game.html")]) != 0
    wrong, *right = re.findall("'(.+?)'", capsys.readouterr().err)
    assert wrong == "nope"
    assert len(set(right) & set(demo.games.game)) == 3
