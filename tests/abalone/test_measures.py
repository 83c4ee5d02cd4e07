import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hanabi_analysis import abalone
from hanabi_analysis.abalone import Board, Engine, Game, counting
from hanabi_analysis.errors import ArgumentError, HanabiAnalysisWarning
from hanabi_analysis.figures import table
from hanabi_analysis.figures.abalone import game_lengths
from tests.abalone import plain

START = Board.layout()


def test_the_standard_state_count():
    counts = range(9, 15)
    placements = sum(math.comb(61, b) * math.comb(61 - b, w) for b in counts for w in counts)
    assert abalone.state_count(START) == placements == 20_369_231_916_429_243_921_949_260
    assert abalone.state_count(START, up_to_symmetry=True) == 1_697_435_993_068_196_538_553_460


def test_state_counts_are_those_of_listing_every_placement():
    cubes = [(x, z, -x - z) for x, z in plain.cells(3)]
    # In cube coordinates, a symmetry reorders the three and may negate them all.
    images = [
        {cube: tuple(sign * cube[i] for i in order) for cube in cubes}
        for order in itertools.permutations(range(3))
        for sign in (1, -1)
    ]
    placements = [
        (black, white)
        for count in (1, 2)
        for black in itertools.combinations(cubes, count)
        for white in cubes
        if white not in black
    ]
    classes = {min((*sorted(map(to.get, b)), to[w]) for to in images) for b, w in placements}
    board = Board("a1 a2", "e5", radius=3, lose_at=0)
    assert abalone.state_count(board) == len(placements)
    assert abalone.state_count(board, up_to_symmetry=True) == len(classes)


def plain_position_counts(board, depth):
    """Sets of pairs of sets, with symmetries from cube coordinates."""
    images = [
        {
            (x, z): tuple(sign * (x, z, -x - z)[i] for i in order)
            for x, z in plain.cells(board.radius)
        }
        for order in itertools.permutations(range(3))
        for sign in (1, -1)
    ]
    level, counts = {plain.sides(board)}, []
    for _ in range(depth):
        level = {after for pair in level for after in plain.successors(*pair, board)}
        classes = {
            min(tuple(tuple(sorted(map(to.get, side))) for side in pair) for to in images)
            for pair in level
        }
        counts.append([len(level), len(classes)])
    return counts


@pytest.mark.parametrize(
    ("board", "depth"),
    [
        (START, 2),
        (Board("c2 c3", "c4 a1", radius=3, lose_at=1), 4),
        (Board("c3 c4", "c5", "white", radius=3, lose_at=0), 5),
        (Board("a1 a2", "e5", lose_at=1), 2),  # already won
        *((plain.random_board(seed, most=4), 2) for seed in range(8)),
        pytest.param(START, 3, marks=pytest.mark.slow),
        pytest.param(Board.layout(radius=3), 4, marks=pytest.mark.slow),
    ],
)
def test_distinct_positions_are_those_of_plain_sets(board, depth):
    counts = abalone.position_counts(board, depth)
    expected = plain_position_counts(board, depth)
    assert counts[["positions", "up_to_symmetry"]].to_numpy().tolist() == expected
    assert counts.sequences.tolist() == [board.perft(plies) for plies in range(1, depth + 1)]


def test_too_many_positions_are_refused(monkeypatch):
    monkeypatch.setattr(counting, "_MAX_POSITIONS", 1000)
    with pytest.raises(ArgumentError, match="depth of 1 at most"):
        abalone.position_counts(START, 3)


@pytest.mark.slow
def test_workers_change_no_result():
    players = {"engine": Engine(depth=2), "first": lambda game, rng: game.board.moves()[0]}
    for run in (
        lambda **how: abalone.self_play(Engine("mcts", playouts=20), START, 5, max_plies=9, **how),
        lambda **how: abalone.tournament(players, Board.layout(radius=3), 5, **how),
    ):
        shared = run(workers=2)
        pd.testing.assert_frame_equal(shared, run())
        assert shared.attrs["simulated"]


@pytest.mark.parametrize("workers", [0, 1.5, "2"])
def test_workers_are_a_count(workers):
    with pytest.raises(ArgumentError, match="workers must be"):
        abalone.self_play("random", START, 1, workers=workers)


def test_self_play_counts_the_moves_that_were_open():
    moves = abalone.self_play("random", START, games=3, max_plies=20, seed=1)
    with pytest.warns(HanabiAnalysisWarning, match="cut off 3 of 3 games"):
        assert abalone.tree_size(moves).attrs["simulated"]
    assert moves.groupby("game").move.agg(tuple).nunique() == 3
    for _, own in moves.groupby("game"):
        boards = Game(START, own.move).boards[:-1]
        assert own.legal_moves.tolist() == [board.perft(1) for board in boards]
        assert own.ply.tolist() == list(range(1, 21))


def test_tree_size_is_a_jackknife_over_games():
    rng = np.random.default_rng(0)
    moves = pd.DataFrame(
        {"game": rng.integers(8, size=200), "legal_moves": rng.integers(1, 60, 200)}
    )

    def log_tree(rows):
        return math.log10(rows.legal_moves.mean() ** (len(rows) / rows.game.nunique()))

    pseudo = [8 * log_tree(moves) - 7 * log_tree(moves[moves.game != game]) for game in range(8)]
    lower, upper = stats.ttest_1samp(pseudo, 0).confidence_interval()
    size = abalone.tree_size(moves).iloc[0]
    assert size.log10_tree == pytest.approx(log_tree(moves))
    assert size.upper - size.log10_tree == pytest.approx((upper - lower) / 2)
    assert size.log10_product == pytest.approx(
        math.log10(math.prod(moves.legal_moves.tolist())) / 8
    )
    assert math.isnan(abalone.tree_size(moves[moves.game == 0]).lower[0])
    halves = abalone.tree_size(moves.assign(late=moves.game >= 4), by="late").set_index("late")
    assert halves.log10_tree[True] == pytest.approx(log_tree(moves[moves.game >= 4]))
    for bad in moves[:0], moves[["game"]], moves.assign(legal_moves=pd.NA):
        with pytest.raises(ArgumentError):
            abalone.tree_size(bad)


def moves_of(*games):
    """Each game is its ending, and the legal moves at each of its turns."""
    return pd.DataFrame(
        {"game": number, "legal_moves": legal, "ending": ending}
        for number, (ending, turns) in enumerate(games)
        for legal in turns
    )


def test_only_games_that_were_played_out_give_the_length():
    whole = [("win", [10] * 4), ("repetition", [20] * 6), ("no_moves", [10] * 11)]
    moves = moves_of(*whole, ("given_up", [50]), ("agreed_draw", [40]), ("unfinished", [70, 70]))
    size = abalone.tree_size(moves).iloc[0]
    assert size[["games", "played_out", "given_up", "cut_off"]].tolist() == [6, 3, 2, 1]
    assert (size.branching, size.plies, size.plies_all) == (20, 7, 25 / 6)
    assert size.log10_tree == pytest.approx(math.log10(20**7))
    assert size.log10_product == pytest.approx(math.log10(10**15 * 20**6) / 3)
    assert size.lower < size.log10_tree < size.upper


def test_the_intervals_of_plain_means_are_students_and_stop_at_zero():
    size = abalone.tree_size(moves_of(*(("win", [9] * n) for n in (14, 16, 21)))).iloc[0]
    expected = stats.ttest_1samp([14, 16, 21], 0).confidence_interval()
    assert (size.plies_lower, size.plies_upper) == pytest.approx(expected)
    size = abalone.tree_size(moves_of(*(("win", [n, n]) for n in (14, 16, 21)))).iloc[0]
    assert (size.branching_lower, size.branching_upper) == pytest.approx(expected)
    size = abalone.tree_size(moves_of(("win", [2] * 3), ("win", [60] * 9))).iloc[0]
    assert size[["lower", "branching_lower", "plies_lower"]].tolist() == [0, 0, 0]


def test_joined_runs_are_not_taken_as_one_set_of_games():
    small = Board.layout(radius=3)
    runs = [abalone.self_play("random", small, 2, seed=seed).assign(run=seed) for seed in (0, 1)]
    with pytest.raises(ArgumentError, match="share a number"):
        abalone.tree_size(pd.concat(runs))
    sizes = abalone.tree_size(pd.concat(runs), by="run")
    assert sizes.plies.tolist() == [len(run) / 2 for run in runs]


def test_a_printed_size_has_each_interval_beside_its_estimate():
    size = abalone.tree_size(moves_of(*(("win", [10] * n) for n in (14, 16, 21))))
    header, row, *_ = repr(table(size, digits=1)).splitlines()
    assert "Plies [95% CI]" in header
    assert "lower" not in header.lower()
    assert row.count("17.0 [8.0, 26.0]") == 2  # the length, and at 10 moves a turn the tree
    assert "17.0 [8.0, 26.0]" in repr(table(size, digits=1, columns="plies"))


def test_games_cut_off_at_the_limit_are_not_taken_as_whole():
    moves = abalone.self_play("random", START, games=3, max_plies=30)
    with pytest.warns(HanabiAnalysisWarning, match="3 of 3 games, so the length .* unknown"):
        size = abalone.tree_size(moves).iloc[0]
    assert size[["plies", "log10_tree", "lower", "upper", "log10_product"]].isna().all()
    assert (size.branching, size.plies_all) == (moves.legal_moves.mean(), 30)

    some = moves_of(
        ("win", [9] * 2), ("win", [9] * 4), ("ply_limit", [9] * 5), ("ply_limit", [9] * 5)
    )
    with pytest.warns(HanabiAnalysisWarning, match="2 of 4 games, .* unknown"):
        size = abalone.tree_size(some).iloc[0]
    assert (size.played_out, size.plies_all) == (2, 4)
    assert (
        size[
            ["plies", "log10_tree", "log10_product", "lower", "upper", "plies_lower", "plies_upper"]
        ]
        .isna()
        .all()
    )
    [line] = game_lengths(some.assign(play="random"), by="play").lines
    assert line.get_xydata().tolist() == [[2, 0], [2, 0.25], [4, 0.5], [5, 0.5]]


def test_games_are_measured_as_their_moves_are():
    small = Board.layout(radius=3)
    games = [abalone.play("random", "random", small, seed=seed) for seed in range(3)]
    games.append(Game(small, games[0].moves[:5], tags={"Result": "0-1", "Event": "club"}))
    by_hand = moves_of(*((g.ending, [len(b.moves()) for b in g.boards[:-1]]) for g in games))
    pd.testing.assert_frame_equal(abalone.tree_size(games), abalone.tree_size(by_hand))
    assert abalone.tree_size(games).attrs["simulated"]
    assert "simulated" not in abalone.tree_size(games[-1]).attrs
    by_event = abalone.tree_size(games, by="Event")
    assert by_event[["Event", "games", "given_up"]].to_numpy().tolist() == [
        ["?", 3, 0],
        ["club", 1, 1],
    ]
    with pytest.warns(HanabiAnalysisWarning, match="left out 1 game without moves"):
        assert abalone.tree_size([*games, Game(small)]).games[0] == 4
    for bad in [], "games.apgn", [small], None:
        with pytest.raises(ArgumentError):
            abalone.tree_size(bad)


def test_the_later_counts_are_their_authors():
    counts = abalone.quoted_complexity().set_index("game").log10_counted.dropna()
    published = {"Checkers": 500_995_484_682_338_672_639, "Chess": 4.8e44, "Go": 2.08168e170}
    assert counts.to_dict() == {game: round(math.log10(n), 2) for game, n in published.items()}


def test_the_quoted_trees_follow_from_the_quoted_factors():
    quoted = abalone.quoted_complexity()
    assert (quoted.plies * np.log10(quoted.branching) - quoted.log10_tree).abs().max() < 1


def test_a_tournament_swaps_colors_and_its_games_can_be_had_again():
    players = {"one": Engine(depth=1), "two": Engine(depth=2), "random": "random"}
    board = Board("a1 a2 a3 b2 b3", "e3 e4 e5 d3 d4", radius=3, lose_at=3)
    games = abalone.tournament(players, board, openings=4, max_plies=40)
    assert games.groupby(["black", "white"]).size().tolist() == [4] * 6
    for row in games.itertuples():
        pair = players[row.black], players[row.white]
        game = abalone.play(*pair, board, random_plies=4, max_plies=40, seed=row.seed)
        assert len(game.moves) == row.plies
        assert game.winner == {1: "black", 0.5: None, 0: "white"}[row.score]
    ranked = abalone.standings(games)
    assert ranked.player.iloc[-1] == "random"
    assert ranked.wins.sum() == ranked.losses.sum() == (games.ending == "win").sum()
    assert abalone.standings(games, against="random").games.tolist() == [8, 8]


def test_an_engine_that_remembers_its_searches_plays_as_one_that_searches_anew():
    def anew(algorithm, **budget):
        return lambda game, rng: (
            abalone.search(
                game.board, algorithm, **budget, avoid=game.boards, seed=rng.getrandbits(64)
            ).move
        )

    budgets = {"pvs": {"depth": 2}, "alphabeta": {"depth": 1}, "mcts": {"playouts": 20}}
    remembering, searching = (
        abalone.tournament(
            {name: player(name, **budget) for name, budget in budgets.items()},
            Board.layout(radius=3),
            openings=4,
            random_plies=0,  # so that only their seeds tell the openings apart
        )
        for player in (Engine, anew)
    )
    pd.testing.assert_frame_equal(remembering, searching)
    assert remembering.query("black == 'mcts' and white == 'pvs'").plies.nunique() > 1


def test_standings_take_the_opening_as_the_unit():
    as_black, as_white = [1, 1, 0.5, 0, 1, 0.5, 0, 1], [0, 1, 0.5, 0.5, 0, 0, 1, 0.5]
    halves = [
        pd.DataFrame({"opening": range(8), "black": black, "white": white, "score": scores})
        for black, white, scores in [("a", "b", as_black), ("b", "a", as_white)]
    ]
    best = abalone.standings(pd.concat(halves)).iloc[0]
    pairs = (np.array(as_black) + 1 - np.array(as_white)) / 2
    assert (best.player, best.wins, best.draws, best.losses, best.score) == ("a", 7, 5, 4, 19 / 32)
    expected = stats.ttest_1samp(pairs, 0.5).confidence_interval()
    assert (best.lower, best.upper) == pytest.approx(expected)
    assert abalone.standings(halves[0].assign(score=1)).lower.isna().all()


@pytest.mark.slow
def test_mcts_beats_a_random_mover_in_nine_mini_games_of_ten():
    players = {"mcts": Engine("mcts", playouts=300), "random": "random"}
    games = abalone.tournament(players, Board.layout("mini"), openings=15)
    assert abalone.standings(games, against="random").wins[0] >= 0.9 * 30


@pytest.mark.slow
def test_the_balanced_evaluation_scores_seventy_percent_against_the_original():
    players = {name: Engine(depth=3, evaluation=name) for name in ("balanced", "original")}
    games = abalone.tournament(players, START, openings=100)
    assert len(games) == 200
    assert abalone.standings(games, against="original").score[0] >= 0.7
