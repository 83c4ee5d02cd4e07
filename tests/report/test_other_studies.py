"""The notebook for any other study, on studies that lack one thing or another."""

import dataclasses
import warnings

import pytest

import hanabi_analysis as ha
from hanabi_analysis.game.record import Seat
from hanabi_analysis.report import notebooks
from tests.logs import game_log
from tests.studies import games_of, with_games
from tests.study.refusals import write

UNFINISHED = game_log().partition("MOVE")[0]


def renamed(people, names, surveys=True):
    """The demo's games as if other AIs had played them in 2030."""
    demo = ha.demo_study(people, seed=2)
    games = []
    for i, game in enumerate(games_of(demo)):
        seats = (Seat(names[i % len(names)], "ai"), game.record.seats[1])
        record = dataclasses.replace(game.record, seats=seats)
        games.append(dataclasses.replace(game, record=record, time=game.time + 4e8))
    return with_games(demo, games, simulated=False, **({} if surveys else {"surveys": {}}))


def some_played_on():
    demo = ha.demo_study(60)
    keen = set(demo.participants.participant[:15])
    games = [game for game in games_of(demo) if game.number == 1 or game.participant in keen]
    return with_games(demo, games)


def named_players(folder):
    """Games of three on hanab.live, of whom nothing is known."""
    ha.simulate(["random"] * 3, 9, rules="standard").export(folder, "hanab-live")


def exporting(make, format="csv"):
    def export(folder):
        with warnings.catch_warnings(action="ignore"):
            make().export(folder, format, private=True)

    return export


STUDIES = {  # each with words that its page must have
    "the server's logs": (
        exporting(lambda: renamed(60, ["ours", "theirs"]), "logs"),
        "Convention gap",
    ),
    "odd names": (exporting(lambda: renamed(30, ["$ours_1", "<b>"])), "($ours_1 and <b>)"),
    "most played on": (exporting(lambda: ha.demo_study(60)), "in people's first blocks"),
    "some played on": (exporting(some_played_on), "first and later blocks"),
    "no surveys": (exporting(lambda: renamed(40, list("abcde"), False)), "no survey answers"),
    "two people": (exporting(lambda: renamed(2, ["outer", "full"])), "too few to describe"),
    "no AI": (named_players, "no known participants"),
    "no logs": (exporting(lambda: renamed(60, ["a", "b"]), "extract"), "hold no moves"),
    "nothing finished": (
        lambda folder: write(folder, {"gameaa.log": UNFINISHED}),
        "No game in this study was finished",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", STUDIES)
def test_every_cell_runs_and_says_what_the_study_lacks(kind, tmp_path):
    make, expected = STUDIES[kind]
    make(tmp_path / "study")
    [path] = notebooks.named([notebooks.YOUR_STUDY])
    notebook = notebooks.run(path, tmp_path, {"HANABI_DATA": str(tmp_path / "study")})
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert expected in " ".join(output.get("data", {}).get("text/plain", "") for output in outputs)
