"""A study between people, from raw files to a compiled paper, with no editing by hand."""

import functools
import random
from bisect import bisect
from dataclasses import replace

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.demo import Imperfect
from hanabi_analysis.formats.hanab_live import write
from hanabi_analysis.game.record import AI, HUMAN, Seat
from tests.latex import compile_paper
from tests.studies import games_of

STEPS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
AIS = {"bot-a": (4, 11, 1.5), "bot-b": (3, 11, 1.5), "bot-c": (2, 16, 4)}  # a cell's n, mean, SD
TOML = r"""
games = "games"
ais = ["bot-*"]
game_order = "names"
factors = ["hints", "timer"]
covariates = ["years"]
primary = ["score", "trust"]

[labels]
bot-a = "R&D_1"
bot-b = "50% {rule} #2"
bot-c = 'Ours $\pi^2$'

[[surveys]]
file = "responses.csv"
participant = "Your ID"

[[exclude]]
question = "attention"
unless = ["Disagree"]
reason = "failed the attention check"

[questions]
hints = { column = "Hints shown?", answers = ["hidden", "shown"], ordered = false }
timer = { column = "Time limit", answers = ["none", "30 s"], ordered = false }
years = { column = "Years of play", range = [0, 30] }
attention = { column = "Please choose Disagree", answers = ["Disagree", "Agree"], about = "person" }
t1 = { column = "My partner [was reliable]" }
t2 = { column = "My partner [was erratic]" }

[scales.trust]
items = ["t1", "t2"]
reverse = ["t2"]
"""


@functools.cache
def games_on_three_decks():
    """For each deck, games with many different scores."""
    teams = ([Imperfect(step / 80)] * 2 for step in range(40))
    played = (games_of(ha.simulate(team, games=3, seed=1, rules="standard")) for team in teams)
    return list(zip(*played, strict=True))


def write_study(folder, times=1):
    """Hanab.live's games and a Google Form's responses. Only bot-c gains from hints, in trust."""
    rng, rows = random.Random(0), []
    (folder / "games").mkdir(parents=True)
    cells = [(hints, timer) for hints in ("hidden", "shown") for timer in ("none", "30 s")]
    people = [(ai, *cell) for ai in AIS for cell in cells * AIS[ai][0] * times]
    for nth, (ai, hints, timer) in enumerate(people):
        person, years, (_, mean, spread) = f"P{nth:03}", rng.randint(0, 10), AIS[ai]
        level = rng.gauss(mean + 0.3 * (years - 5), spread)
        for number, pool in enumerate(rng.sample(games_on_three_decks(), 2)):
            aim, name = level + rng.gauss(0, 1), str(1000 + 2 * nth + number)
            game = min(pool, key=lambda game: abs(game.score - aim))
            record = replace(game.record, id=name, seats=(Seat(ai, AI), Seat(person, HUMAN)))
            (folder / f"games/{name}.json").write_bytes(write(record, False))
        trust = rng.gauss(1.5 * (ai == "bot-c" and hints == "shown"), 0.6)
        one, two = (bisect([-1.5, -0.5, 0.5, 1.5], rng.gauss(trust, 0.5)) for _ in range(2))
        rows.append(
            {
                "Timestamp": f"2025/03/14 1:{nth % 60:02}:05 PM GMT+1",
                "Your ID": person,
                "Hints shown?": hints,
                "Time limit": timer,
                "Years of play": "" if nth == 1 else years,
                "Please choose Disagree": "Agree" if nth in (2, 3) else "Disagree",
                "My partner [was reliable]": STEPS[one],
                "My partner [was erratic]": STEPS[4 - two],
            }
        )
    pd.DataFrame(rows).to_csv(folder / "responses.csv", index=False)


@pytest.mark.slow
@pytest.mark.needs_latex
def test_from_raw_files_to_a_paper(tmp_path):
    data, out = tmp_path / "study", tmp_path / "report"
    write_study(data)
    assert main(["init", str(data)]) == 0
    (data / "study.toml").write_text(TOML)
    assert main(["check", str(data)]) == 0
    assert main(["report", "--data", str(data), "--out", str(out)]) == 0

    assert pd.read_csv(out / "tables/your_exclusions.csv").people.tolist() == [36, 2, 1, 33]
    effects = pd.read_csv(out / "tables/your_score.csv")
    for row, truth in zip(effects.itertuples(), (0, 5, 5), strict=True):
        assert row.lower < truth < row.upper
    files = [*out.glob("sentences/*.tex"), *out.glob("tables/*.tex"), *out.glob("figures/*.pdf")]
    paper = compile_paper(tmp_path, sorted(files))
    assert paper.faults == []
    text = " ".join(paper.text.split())
    for said in ("50% {rule} #2", "failed the attention check", "the deck", "cluster-robust"):
        assert said in text
    assert not {"bot-a", "factor_1", "outcome_1", "nan"} & set(text.split())
