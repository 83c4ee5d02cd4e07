"""The public data, against counts made independently and against the logs' own prose."""

import re

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.eger2017 import download
from hanabi_analysis.game.cards import COLORS
from tests.studies import games_of

MIXED = {"3f79f9ed3a579d03", "793153978a8699c5", "abb33ad8748d61fc", "c2fc96267783e595"}


def by_ai(frame):
    return [int((frame.ai == ai).sum()) for ai in ("outer", "intentional", "full")]


@pytest.mark.parametrize(
    ("snapshot", "sizes", "games", "first_games"),
    [
        (None, [2040, 102_984, 240, 228], [707, 647, 686], [78, 72, 78]),
        ("paper", [1172, 56_737, 185, 185], [404, 381, 387], [66, 61, 58]),
    ],
)
def test_sizes(study, data, snapshot, sizes, games, first_games):
    loaded = ha.load_study(data, snapshot=snapshot) if snapshot else study
    tables = (loaded.games, loaded.moves, loaded.surveys, loaded.participants)
    assert [len(table) for table in tables] == sizes
    assert by_ai(loaded.games) == games
    assert by_ai(loaded.participants) == first_games
    assert loaded.edition == (snapshot or "all")
    assert loaded.participants.games_played.sum() == sizes[0]


def test_the_pinned_digest_is_the_datas(study, data):
    assert download._holds_the_data(data)


def test_moves_and_endings(study):
    moves, games = study.moves, study.games
    assert moves.action.value_counts().to_dict() == {
        "hint": 43_222,
        "discard": 30_713,
        "play": 29_049,
    }
    assert moves.success.value_counts().to_dict() == {True: 24_618, False: 4431}
    assert len(moves.query("action == 'discard' and tokens_before == 8")) == 1375
    assert games.ending.value_counts(sort=False).tolist() == [1170, 870, 0, 0, 0]
    assert games.score.max() == 24
    assert round(moves.legal_moves.mean(), 2) == 15.28
    assert round(games.turns.mean(), 2) == 50.48
    assert (games.strict_score == games.score.where(games.strikes < 3, 0)).all()


def test_times(study):
    times = study.games.set_index("game").time
    assert (f"{times.min():%F}", f"{times.max():%F}") == ("2017-03-16", "2017-04-24")
    twins = {
        "218b240b62345435": 1489699199,
        "4f1d3654d0abd6ba": 1490532584,
        "96552903cd8ec072": 1490311014,
        "cdac297e35e643e4": 1492549650,
    }
    assert {game: times[game].timestamp() for game in twins} == twins
    numbers = study.games.groupby("participant").time.rank()
    assert (study.games.game_number == numbers).all()
    assert (study.games.is_first == (numbers == 1)).all()


def test_every_oddity_shows(study):
    def flagged(words):
        return study.problems[study.problems.message.str.contains(words)]

    played = study.participants.set_index("participant").games_played
    assert played.nlargest(2).to_dict() == {"ca0922b34e670338": 568, "19dbddedf07994e2": 540}
    assert (played == 1).sum() == 106
    repeats = study.surveys.query("not is_first")
    assert repeats.participant.tolist() == ["19dbddedf07994e2"] * 12
    assert set(repeats.deck) <= {1, 2, 3, 4, 5}
    assert set(flagged("repeat game").file) == set("survey" + repeats.game + ".log")
    assert study.games.follows.value_counts().max() > 1
    assert set(study.games.query("seats_mixed").game) == MIXED
    assert len(flagged("hint to itself")) == len(study.moves.query("target == seat")) == 15
    assert len(flagged("mark")) == 29
    assert set(flagged("repeats the answer").file.str[6:-4]) == {
        "ff5abca3be7f134b",
        "344c73764f8f87f2",
    }
    assert len(flagged("answers no question")) == (study.surveys.answered == 0).sum() == 13
    assert len(flagged("declines")) == (study.answers.answer == "na").sum() == 1
    assert len(flagged("does not tell this game")) == 8
    assert set(study.problems.severity) == {"warning"}


def prose(text):
    """For each move, the lists of cards that the server printed after it."""
    for block in text.split("MOVE:")[1:]:
        lines = block.split("Score")[0].strip().splitlines()[1:]
        parts = [part for line in lines for part in re.split(r"Board|has", line)]
        found = [re.findall(rf"(?:{'|'.join(COLORS)}) \d", part) for part in parts]
        yield [cards for cards in found if cards], block


def test_every_hand_card_and_board_in_the_prose(study, data):
    checked = 0
    for game in games_of(study):
        text = (data / "log" / f"game{game.id}.log").read_text()
        state = game.record.deal()
        for move, (printed, block) in zip(game.record.moves, prose(text), strict=True):
            event = state.apply(move, allow_self_hint=True)
            if move.action == "hint":
                expected = [state.hand(move.target)]
                assert f"hints remaining: {state.tokens}\n" in block
            else:
                board = [f"{color} {height}" for color, height in state.stacks.items()]
                table = board if move.action == "play" else state.discards
                expected = [[event.card], table, state.hand(event.seat)]
                assert ("successfully" in block) == bool(event.success)
            assert printed == [list(map(str, cards)) for cards in expected], game.id
            checked += 1
        assert int(text.split()[-1]) == state.score == game.outcome.points
    assert checked == 102_984


def test_the_moves_and_cards_tables_against_the_prose(study, data):
    texts = [(data / "log" / f"game{game}.log").read_text() for game in study.games.game]
    text = "".join(texts)
    moves = study.moves
    taken = re.findall(r"^(\w+) (play|discard)s (\w+) (\d)( succ)?", text, re.M)
    ours = moves.query("action != 'hint'")
    columns = [
        ours.actor == "human",
        ours.action,
        ours.card_color,
        ours.card_rank,
        ours.success.fillna(False),
    ]
    assert list(zip(*columns, strict=True)) == [
        (who == "You", action, color, int(rank), bool(ok)) for who, action, color, rank, ok in taken
    ]
    hinted = re.findall(r"all their (\w+) .*remaining: (\d)\n\w+ has (.*)", text)
    hints = moves.query("action == 'hint'")
    named = hints.hint_color.astype("str").fillna(hints.hint_rank.astype("str"))
    assert named.tolist() == [word for word, _, _ in hinted]
    assert (hints.tokens_before - 1).tolist() == [int(left) for _, left, _ in hinted]
    assert study.cards.hints.sum() == sum(hand.count(word) for word, _, hand in hinted)

    left = study.cards.dropna(subset="turn_left").rename(columns={"turn_left": "turn"})
    both = ours.merge(left, on=["game", "turn", "seat", "card_color", "card_rank"], validate="1:1")
    assert len(both) == len(ours) == len(left)
    assert ((both.fate == "played") == both.success.fillna(False)).all()
    drawn = study.cards.query("turn_drawn > 0").rename(columns={"turn_drawn": "turn"})
    draws = ours.query("deck_before > 0").merge(drawn, on=["game", "turn", "seat"], how="outer")
    assert (draws.position == 50 - draws.deck_before).all()
    last = moves.groupby("game", sort=False).tail(1)
    assert (last.score_before + last.success.fillna(False)).tolist() == study.games.score.tolist()


@pytest.mark.parametrize("name", ["games.csv", "participants.csv"])
def test_the_extract_is_the_authors(study, data, tmp_path, name):
    study.export(tmp_path, "extract", private=True)
    ours, theirs = ((folder / name).read_bytes().splitlines(True) for folder in (tmp_path, data))
    assert ours[0] == theirs[0]
    assert sorted(ours) == sorted(theirs)


def test_codes_are_the_authors(study, data):
    theirs = pd.read_csv(data / "participants.csv", skipinitialspace=True, index_col="id")
    ours = ha.stats.coded(study.surveys).set_index("game").loc[theirs.index]
    for name in ("boardgameexp", "hanabiexp", "recent", "maxscore", "intention", "skill", "like"):
        assert ours[name].equals(theirs[name].astype("Int64"))
