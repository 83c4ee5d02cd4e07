"""Loading 20,000 games beside 2,000, each in a process of its own.

They are the server's logs, of which a quarter form one chain; and then hanab.live games with a
study.toml, of people who each played ten and answered one survey.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from _measure import best_seconds, peak_megabytes

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.formats import game_log, hanab_live
from hanabi_analysis.formats.game_log import Note

ANSWERS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
TOML = f"""ais = ["bot-*"]
surveys = [{{ file = "survey.csv", participant = "id", block = "B{{block}}_" }}]
questions."t*".answers = {json.dumps(ANSWERS)}
scales.trust = {{ items = ["t0", "t1", "t2", "t3"], reverse = ["t2"] }}
"""


def logs(folder: Path, games: int) -> None:
    played = contents_of(ha.demo_study(60)).games
    texts = [game_log.write(game.record, None, Note()) for game in played]
    for i in range(games):
        follows = f"Old GID: {i - 1:016x}\n" if 0 < i <= games // 4 or i % 5 else ""
        (folder / f"game{i:016x}.log").write_bytes(follows.encode() + texts[i % len(texts)])


def described(folder: Path, games: int) -> None:
    played = contents_of(ha.simulate(["outer", "outer"], games=100, rules="standard")).games
    values = [json.loads(hanab_live.write(game.record, True)) for game in played]
    for i in range(games):
        game = values[i % len(values)] | {"id": i, "players": [f"p{i // 10}", f"bot-{i // 5 % 2}"]}
        (folder / f"{i}.json").write_text(json.dumps(game))
    rows = [["id", *(f"B{block}_t{item}" for block in (1, 2) for item in range(10))]]
    rows += [[f"p{i}", *(ANSWERS[(i + n) % 5] for n in range(20))] for i in range(games // 10)]
    (folder / "survey.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    (folder / "study.toml").write_text(TOML)


def measure(folder: str) -> None:
    def load() -> int:
        study = ha.load_study(folder, strict=True)
        return sum(map(len, (study.participants, study.blocks, study.games, study.moves)))

    print(*best_seconds(load, rounds=3), peak_megabytes())


def compare(write: Callable[[Path, int], None]) -> None:
    results = []
    for games in (2000, 20_000):
        with tempfile.TemporaryDirectory() as scratch:
            write(Path(scratch), games)
            command = [sys.executable, __file__, scratch]
            results.append(list(map(float, subprocess.check_output(command).split())))
        print(write.__name__, "{:,} games: {:.2f} s, {:.0f} MB at peak".format(games, *results[-1]))
    ratios = (large / small for small, large in zip(*results, strict=True))
    print("Ratios: {:.1f} in time, {:.1f} in memory".format(*ratios))


if len(sys.argv) > 1:
    measure(sys.argv[1])
else:
    compare(logs)
    compare(described)
