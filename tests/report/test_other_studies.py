"""The notebooks on studies unlike the paper's. They run without R, and save no figure.

``sections/`` lists what each study's report shows. After a change to the notebooks, run this file
with ``--update-sections``, and check in the diff that nothing is hidden that the study supports.
"""

import dataclasses
import pickle
import re
import warnings
from pathlib import Path

import pytest

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.game.record import Seat
from hanabi_analysis.report import notebooks
from tests.studies import games_of, with_games

HANABI = [path for path in notebooks.shipped() if "abalone" not in path.name]


def renamed(people, names, surveys=True):
    """The demo's games as if other AIs had played them in 2030."""
    demo = ha.demo_study(people, seed=2)
    games = []
    for i, game in enumerate(games_of(demo)):
        seats = (Seat(names[i % len(names)], "ai"), game.record.seats[1])
        record = dataclasses.replace(game.record, seats=seats)
        games.append(dataclasses.replace(game, record=record, time=game.time + 4e8))
    return with_games(demo, games, simulated=False, **({} if surveys else {"surveys": {}}))


def exported(study, format, folder):
    with warnings.catch_warnings(action="ignore"):
        study.export(folder, format)
    return ha.load_study(folder)


STUDIES = {  # each with a reason that its report must give
    "two_ais": (lambda _: renamed(60, ["$ours_1", "<b>"]), "is with outer, intentional or full"),
    "five_ais_no_surveys": (lambda _: renamed(40, list("abcde"), False), "answered the survey"),
    "ten_people": (lambda _: renamed(10, ["outer", "full", "intentional"]), "too few for a model"),
    "no_ai": (
        lambda folder: exported(
            ha.simulate(["random"] * 3, 9, rules="standard"), "hanab-live", folder
        ),
        "has no participants",
    ),
    "no_logs": (
        lambda folder: exported(renamed(60, ["a", "b"]), "extract", folder),
        "hold no moves",
    ),
}


def outline(notebook):
    """The headings that a report shows, and what stands in for a section."""
    for cell in notebooks.shown(notebook, is_2017=False):
        if cell.cell_type == "markdown":
            yield from re.findall(r"(?m)^#+ .*", cell.source)
        yield from (f"    {notice.data['text/plain']}" for notice in notebooks.notices(cell))


@pytest.mark.slow
@pytest.mark.parametrize("kind", STUDIES)
def test_each_section_runs_or_says_why_not(kind, tmp_path, monkeypatch, pytestconfig):
    make, reason = STUDIES[kind]
    (file := tmp_path / "study.pickle").write_bytes(pickle.dumps(contents_of(make(tmp_path / "s"))))
    startup = Path(__file__).with_name("quick_kernel.py")
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    variables = {"HANABI_DATA": str(file), "PYTHONSTARTUP": str(startup)}
    finished = notebooks.run_all(HANABI, tmp_path, variables, lenient=True)
    shown = "".join(f"{line}\n" for notebook in finished.values() for line in outline(notebook))
    assert reason in shown
    expected = Path(__file__).parent / "sections" / f"{kind}.txt"
    if pytestconfig.getoption("--update-sections"):
        expected.write_text(shown, encoding="utf-8")
        pytest.skip(f"rewrote {expected.name}")
    assert shown == expected.read_text(encoding="utf-8")
