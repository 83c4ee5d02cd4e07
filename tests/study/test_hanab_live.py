import json
import random
import re
import shutil
import warnings

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hanabi_analysis as ha
from hanabi_analysis.formats import source
from tests.logs import deck
from tests.study.hanab_live_game import CARDS, GAME, load
from tests.study.same_study import SAVED, assert_same


def test_a_small_game(tmp_path):
    study = load(tmp_path, GAME)
    game = study.games.iloc[0]
    assert (game.game, game.score, game.strict_score, game.ending) == ("12", 1, 0, "strikeout")
    assert game[["ai", "participant", "time"]].isna().all()
    assert game.deck >= 10**9  # no seed deals it
    assert study.seats.name.tolist() == ["Ann", "Bö"]
    assert study.seats.actor.isna().all()
    assert study.moves.slot.tolist()[1:] == [0, 3, 3, 3, 2]
    assert (study.moves.hint_color[0], study.moves.card_color[2]) == ("yellow", "red")
    assert study.moves.legal_moves[0] == 5 + 6  # no discard at 8 tokens


def test_options_that_we_follow(tmp_path):
    actions = [{"type": 2, "target": 0, "value": 3}, {"type": 4, "target": 0, "value": 4}]
    options = {"startingPlayer": 1, "emptyClues": True, "timed": True, "oneLessCard": False}
    study = load(tmp_path, GAME | {"actions": actions, "options": options})
    assert study.moves[["seat", "legal_moves"]].to_numpy().tolist() == [[1, 15]]
    assert (study.games.ending[0], study.effects.touched[0]) == ("unfinished", 0)
    for format in ("hanab-live", "logs", "csv"):
        study.export(tmp_path / format, format, private=True)
        again = ha.load_study(tmp_path / format)
        assert_same(again, study, but=["problems", "cards", "games"])
        assert again.games.drop(columns="deck").equals(study.games.drop(columns="deck"))
        assert again.games.deck.isna().all() == (format == "logs")  # which never shows one hand


def stalling(discards):
    """Ann gives hints, while Bo discards his newest card: the yellow 5, then each that he draws."""
    actions = []
    for card in range(9, 9 + discards):
        actions += [{"type": 2, "target": 1, "value": 1}, {"type": 1, "target": card}]
    return actions


def test_the_last_card_played_blind(tmp_path):
    cards = [*CARDS[:25], *CARDS[26:], CARDS[25]]  # a red 1 comes last
    ending = [{"type": 0, "target": 49}, {"type": 0, "target": 5}, {"type": 0, "target": 1}]
    game = GAME | {"deck": cards, "actions": stalling(39) + ending}
    with pytest.raises(ha.HanabiAnalysisError, match=r"action 79.*card 49 is not in that hand"):
        load(tmp_path, game)
    study = load(tmp_path, game | {"options": {"deckPlays": True}})
    assert study.games[["score", "turns", "ending"]].iloc[0].tolist() == [3, 81, "deck_out"]
    assert study.moves.slot.tolist()[-3:] == [5, 0, 1]
    assert study.moves.legal_moves[78] == 6 + 2 + 4  # plays, and hints on y1 y2 y3 y4 w4
    # Ann cannot see r1 r2 r3 r4 r5 and r1, and has had no hint.
    assert study.plays.risk[0] == study.plays.card_risk[0] == 4 / 6
    last = study.cards.iloc[-1]
    assert last[["seat", "turn_drawn", "turn_left", "fate"]].tolist() == [0, 79, 79, "played"]
    assert "Ann plays red 1, blind from the deck." in study.game("12")._repr_html_()
    assert study.agreement("random").agrees.all()
    assert len(study.agreement("outer")) == 81
    for format in ("hanab-live", "logs", "csv"):
        study.export(tmp_path / format, format, private=True)
        assert_same(ha.load_study(tmp_path / format, strict=True), study, but=["problems"])


@pytest.mark.parametrize(("discards", "decided"), [(15, False), (16, True)])
def test_a_game_that_stops_with_no_card_left_to_play_has_its_score(tmp_path, discards, decided):
    twos = [card for card in CARDS if card["rank"] == 2]
    rest = sorted(
        (card for card in CARDS if card["rank"] > 2), key=lambda card: card["suitIndex"] != 1
    )
    ones = [card for card in CARDS if card["rank"] == 1]
    cards = [
        *rest[5:10],
        *rest[:5],
        *ones,
        *twos,
        *rest[10:],
    ]  # Bo holds yellows, and draws every 1
    study = load(tmp_path, GAME | {"deck": cards, "actions": stalling(discards)})
    expected = [0, 0, "no_plays_left"] if decided else [-1, -1, "unfinished"]
    assert study.games[["score", "strict_score"]].fillna(-1).iloc[0].tolist() == expected[:2]
    assert study.games.ending[0] == expected[2]
    for format in ("hanab-live", "logs", "csv", "parquet"):
        study.export(tmp_path / format, format, private=True)
        games = ha.load_study(tmp_path / format, strict=True).games
        assert games.drop(columns="deck").equals(study.games.drop(columns="deck"))
        # A log never shows the hand of a player who only hints, so its deck is not known.
        assert games.deck.isna().all() if format == "logs" else games.deck.equals(study.games.deck)
    played_on = load(tmp_path, GAME | {"deck": cards, "actions": stalling(discards + 3)})
    assert played_on.games[["turns", "ending"]].iloc[0].tolist() == [
        2 * discards + 6,
        "no_plays_left",
    ]


@pytest.mark.parametrize(("holder", "ending"), [(0, "no_plays_left"), (1, "unfinished")])
def test_cards_of_a_player_who_has_had_their_last_turn_do_not_count(tmp_path, holder, ending):
    """Bo draws the last card, and Ann has her last turn. One of them holds the only 1 left."""
    ones = [card for card in CARDS if card["rank"] == 1]
    rest = sorted((c for c in CARDS if c["rank"] > 1), key=lambda card: card["suitIndex"] != 1)
    cards = [*rest[4:8], *rest[:4], *ones[1:], *rest[8:]]
    cards.insert(0, ones[0] if holder == 0 else cards.pop())
    cards.insert(5, ones[0] if holder == 1 else cards.pop())
    actions = [*stalling(40), {"type": 2, "target": 1, "value": 1}]
    assert load(tmp_path, GAME | {"deck": cards, "actions": actions}).games.ending[0] == ending


def test_real_games_score_as_on_the_site(samples):
    games = ha.load_study(samples / "ah2ac2" / "games.jsonl", strict=True).games
    site = pd.read_csv(samples / "ah2ac2" / "scores.csv", dtype={"game": str})
    assert dict(zip(games.game, games.score, strict=True)) == site.set_index("game").score.to_dict()
    assert (games.ending == "no_plays_left").sum() == 20


def test_forms_that_the_site_and_other_programs_write(tmp_path):
    clean = load(tmp_path, GAME)
    older = [{"suit": card["suitIndex"], "rank": card["rank"]} for card in CARDS]
    for change in ({"deck": older}, {"id": 12.0}, {"score": 1}, {"score": 0}):
        assert_same(load(tmp_path, GAME | change), clean)
    assert load(tmp_path, GAME | {"id": 0}).games.game[0] == "0"
    for kind in (4, 5):
        actions = [*GAME["actions"][:2], {"type": kind, "target": -1, "value": 10}]
        ended = load(tmp_path, GAME | {"actions": actions}).games
        assert (ended.turns[0], ended.ending[0]) == (2, "unfinished")


def test_every_game_has_an_id_of_its_own_and_counts_once(tmp_path):
    def games(name):
        return [GAME | {"id": number, "players": [name, "b"]} for number in (0, 1)]

    unnamed = {key: value for key, value in GAME.items() if key != "id"}
    files = {"x.json": games("x"), "y.json": games("y"), "all.json": games("x")[:1]}
    files |= {"one.json": unnamed, "one (1).json": unnamed, "two.json": unnamed}
    files["wave2/one.json"] = unnamed | {"players": ["c", "d"]}
    (tmp_path / "wave2").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    study = ha.load_study(tmp_path, strict=True)
    assert set(study.games.game) == {"x-0", "x-1", "y-0", "y-1", "one-one", "wave2-one-one", "two"}
    copies = study.problems[study.problems.message.str.contains("is a copy")]
    assert set(copies.file) == {"all.json", "one (1).json"}


@pytest.mark.parametrize("how", [how for how in SAVED if how not in ("upper", "lower")])
def test_files_as_people_save_them(tmp_path, how):
    clean = load(tmp_path, GAME)
    (tmp_path / "game.json").write_bytes(SAVED[how](json.dumps(GAME, indent=1, ensure_ascii=False)))
    assert_same(ha.load_study(tmp_path, strict=True), clean)


def test_a_folder_a_zip_a_list_and_json_lines(tmp_path):
    games = [GAME | {"id": number} for number in (1, 2, 3)]
    (folder := tmp_path / "games").mkdir()
    for game in games:
        load(folder, game, f"{game['id']}.json")
    clean = ha.load_study(folder)
    assert len(clean.games) == 3
    assert_same(
        ha.load_study(shutil.make_archive(tmp_path / "all", "zip", tmp_path, "games")), clean
    )
    assert_same(load(tmp_path, games), clean)
    lines = [*map(json.dumps, games), "", "{broken", json.dumps(games[0])]
    (tmp_path / "all.jsonl").write_text("\n".join(lines))
    with pytest.warns(ha.HanabiAnalysisWarning, match="The study has 1 error"):
        study = ha.load_study(tmp_path / "all.jsonl")
    assert_same(study, clean, but=["problems"])
    assert study.problems.line.tolist() == [5, 6]


@pytest.mark.parametrize(
    ("change", "cause", "on_the_line"),
    [
        (
            {"options": {"variant": "Rainbow (6 Suits)"}},
            r"variant 'Rainbow \(6 Suits\)'",
            "variant",
        ),
        (
            {"options": {"oneExtraCard": True}},
            "option 'oneExtraCard' changes the rules",
            "oneExtra",
        ),
        ({"score": 25}, "says '25' points, but the replay gives 1", "score"),
        ({"players": ["Ann"]}, "2 to 5 names", "players"),
        ({"deck": CARDS[1:]}, "49 cards", "deck"),
        ({"deck": CARDS[:49] + CARDS[4:5]}, "too many copies of red 5", "deck"),
        ({"actions": [{"type": 1, "target": 0}]}, "action 1.*discard at 8 tokens", '"type": 1'),
        (
            {"actions": [GAME["actions"][0], {"type": 0, "target": 0}]},
            "card 0 is not in that hand",
            '"type": 0',
        ),
        ({"actions": [{"type": 2, "target": 1, "value": 0}]}, "touches no card", '"type": 2'),
        ({"actions": [*GAME["actions"], {"type": 3}]}, "action 7.*is over", '"type": 3'),
    ],
)
def test_faults_name_their_line_and_cause(tmp_path, change, cause, on_the_line):
    with pytest.raises(ha.HanabiAnalysisError, match=cause) as caught:
        load(tmp_path, GAME | change)
    assert on_the_line in (tmp_path / "game.json").read_text().splitlines()[caught.value.line - 1]


def test_limits(tmp_path, monkeypatch):
    (tmp_path / "deep.json").write_text("[" * 100_000)
    with pytest.raises(ha.HanabiAnalysisError, match="nested more than 32"):
        ha.load_study(tmp_path, strict=True)
    archive = shutil.make_archive(tmp_path.with_name("deep"), "zip", tmp_path)
    monkeypatch.setattr(source, "MAX_UNPACKED", 50_000)
    with pytest.raises(ha.HanabiAnalysisError, match="unpacks to more than"):
        ha.load_study(archive)
    (tmp_path / "gamebig.log").write_bytes(b" " * (4 * 2**20 + 1))
    with pytest.raises(ha.HanabiAnalysisError, match="limit of 4 MB"):
        ha.load_study(tmp_path, strict=True)


JUNK = st.sampled_from([None, -1, 99, 1.5, True, "x", "\ud800", [], {}, [[]], {"type": 0}, 10**30])


@given(st.data())
def test_no_damage_raises_anything_but_our_own_errors(tmp_path_factory, data):
    root = {"game": json.loads(json.dumps(GAME | {"options": {"startingPlayer": 0}}))}
    parent, key = root, "game"
    while isinstance(parent[key], list | dict) and parent[key] and data.draw(st.integers(0, 5)):
        parent = parent[key]
        key = data.draw(
            st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent)))
        )
    parent[key] = data.draw(JUNK)
    (file := tmp_path_factory.mktemp("damaged") / "game.json").write_text(json.dumps(root["game"]))
    with warnings.catch_warnings(action="ignore", category=ha.HanabiAnalysisWarning):
        study = ha.load_study(file)
    is_no_game = study.problems.message.str.contains("holds no hanab.live game")
    assert len(study.games) + ((study.problems.severity == "error") | is_no_game).sum() == 1
    assert len(study.moves) == study.games.turns.sum()


@pytest.mark.parametrize("players", [2, 3, 4, 5])
@pytest.mark.parametrize("seed", range(12))
def test_random_games_end_as_openspiel_says(tmp_path, players, seed):
    """OpenSpiel plays, and we read its game as hanab.live would have written it."""
    pyspiel = pytest.importorskip("pyspiel")
    rng, cards = random.Random(seed), deck(seed)
    state = pyspiel.load_game("hanabi", {"players": players}).new_initial_state()
    hands, actions, legal, top, short = [[] for _ in range(players)], [], [], 0, 0
    size, stacks = 5 if players < 4 else 4, [0] * 5
    while not state.is_terminal():
        if state.is_chance_node():
            hands[top // size if not actions else short].append(top)
            state.apply_action(5 * cards[top][0] + cards[top][1] - 1)
            top += 1
            continue
        seat = state.current_player()
        words = {
            action: state.action_to_string(action).strip("()").split()
            for action in state.legal_actions()
        }
        legal.append(len(words))
        plays = {a: cards[hands[seat][int(w[1])]] for a, w in words.items() if w[0] == "Play"}
        good = [action for action, (suit, rank) in plays.items() if stacks[suit] == rank - 1]
        action = rng.choice(
            list(words)
            if rng.random() < 0.03 * (seed % 4) ** 2
            else good or list(words.keys() - plays)
        )
        kind, *rest = words[action]
        if kind == "Reveal":  # such as: player +1 color R
            value = "RYGWB".index(rest[3]) if rest[2] == "color" else int(rest[3])
            actions.append(
                {
                    "type": 2 + (rest[2] == "rank"),
                    "target": (seat + int(rest[1])) % players,
                    "value": value,
                }
            )
        else:
            actions.append(
                {"type": int(kind == "Discard"), "target": hands[seat].pop(int(rest[0]))}
            )
            short = seat
            if action in good:
                stacks[plays[action][0]] += 1
        state.apply_action(action)
    game = {"players": list("abcde")[:players], "actions": actions}
    study = load(tmp_path, game | {"deck": [{"suitIndex": s, "rank": r} for s, r in cards]})
    assert study.games.strict_score[0] == state.returns()[0]
    assert study.moves.legal_moves.tolist() == legal


@pytest.mark.slow
def test_an_export_names_what_the_site_cannot_hold(study, tmp_path):
    with pytest.warns(ha.HanabiAnalysisWarning, match="no fair sample"):
        study.export(tmp_path, "hanab-live", private=True)
    forbidden = study.moves.query("action == 'discard' and tokens_before == 8 or target == seat")
    assert set(pd.read_csv(tmp_path / "left_out.csv", dtype=str).game) == set(forbidden.game)
    assert not any(re.search('"seed"', path.read_text()) for path in tmp_path.glob("*.json"))
    columns = study.moves.columns.drop(["actor", "legal_moves", "participant", "ai"])
    kept = study.moves[~study.moves.game.isin(forbidden.game)].sort_values(
        ["game", "turn"], ignore_index=True
    )
    pd.testing.assert_frame_equal(
        ha.load_study(tmp_path, strict=True).moves[columns], kept[columns]
    )


def test_the_samples(samples):
    with pytest.warns(ha.HanabiAnalysisWarning, match=r"variant 'Rainbow-Ones & Pink \(5 Suits\)'"):
        games = ha.load_study(samples / "hanab-live").games
    assert games[["players", "score"]].to_numpy().tolist() == [[3, 25], [5, 23]]
