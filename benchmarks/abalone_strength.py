"""The balanced evaluation against the original, and MCTS against a random mover."""

from hanabi_analysis.abalone import Board, Engine, standings, tournament

for layout in "standard", "belgian_daisy", "german_daisy":
    for avoid in True, False:
        players = {
            name: Engine(depth=3, evaluation=name, avoid_repetition=avoid)
            for name in ("balanced", "original")
        }
        games = tournament(players, Board.layout(layout), openings=100)
        row = standings(games, against="original").iloc[0]
        print(
            f"balanced, {layout}, avoid_repetition={avoid}: +{row.wins} ={row.draws} -{row.losses},"
            f" {row.score:.1%} ({row.lower:.0%} to {row.upper:.0%})"
        )

games = tournament({"mcts": "mcts", "random": "random"}, Board.layout("mini"), openings=25)
print(f"mcts wins {standings(games, 'random').wins[0]} of {len(games)} mini games against random")
