"""The README's way from a new agent to a published study, followed word for word."""

import csv
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pandas as pd
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

import hanabi_analysis as ha
from tests.views.lab import (
    PATIENCE,
    open_game,
    play_to_the_end,
    press,
    reload,
    run_cell,
    running_lab,
)
from tests.views.test_play_plan import go_through, links

README = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
SECTION = README.split("### From a new agent to a published study")[1].split("\n### ")[0]
OTHERS = [f"P{number:02}" for number in range(2, 57)]
REFUSER = "P03"
AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
]


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", SECTION, re.S)


def run(commands, folder):
    for program, *arguments in map(shlex.split, commands.splitlines()):
        command = [Path(sys.executable).with_name(program), *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def first_person(lab, page):
    """Plan the study, and play in the browser. Returns the survey's links and the scores shown."""
    cells = lab.open(page, "study.ipynb", list(map(new_code_cell, blocks("python"))))
    run_cell(page, cells.first)
    expect(cells.first).to_contain_text(
        re.compile(r"ours .* within +2 +55", re.S), timeout=5 * PATIENCE
    )
    visited, scores = [], []
    table = open_game(page, cells.last)
    for game in (1, 2, 3, 4):
        expect(table).to_contain_text(f"Game {game} of 4", timeout=PATIENCE)
        press(table, "Start")
        if game == 2:
            play_to_the_end(page, table, by_keys=True, turns=3)
            so_far = table.locator("li").all_inner_texts()
            reload(page)
            table = open_game(page, cells.last)
            press(table, "Resume")
            expect(table.locator("li")).to_have_text(so_far, timeout=PATIENCE)
        ending = play_to_the_end(page, table, by_keys=True)
        scores.append(int(re.search(r"Score: (\d+)", ending)[1]))
        assert not re.search(r"\bours\b|intentional|cautious", table.inner_html(), re.I)
        press(table, "Continue")
        visited.append(table.get_by_role("link").get_attribute("href"))
        press(table, "I have answered them")
    expect(table).to_contain_text("Thank you", timeout=PATIENCE)
    return visited, scores


def other_people():
    """They run the same cell, and play without a browser. Returns the survey's links."""
    planning, playing = blocks("python")
    names, visited = {}, []
    exec(planning.split("study = ")[0], names)  # the agents
    for person in OTHERS:
        exec(playing.replace("P01", person).replace("ha.play_plan", "view = ha.play_plan"), names)
        visited += links(go_through(names["view"])[0])
    return visited


def answer_survey(visited, file):
    """A response for each link. Returns the first person's trust in each game."""
    header, rng, rows = next(csv.reader(blocks("csv")[0].splitlines())), random.Random(0), []
    for link in visited:
        query = parse_qs(urlsplit(link).query)
        [person], [game] = query["PID"], query["Game"]
        rows.append([person, game, rng.choice(AGREEMENT), "No" if person == REFUSER else "Yes"])
    pd.DataFrame(rows, columns=header).to_csv(file, index=False)
    return [row[2] for row in rows[:4]]


def test_the_readme_leads_from_an_agent_to_an_anonymous_export(page, study, tmp_path, monkeypatch):
    with running_lab(tmp_path) as lab:
        visited, scores = first_person(lab, page)
    monkeypatch.chdir(tmp_path)
    trust = answer_survey(visited + other_people(), "my-study/survey.csv")
    drafting, publishing = blocks("sh")
    run(drafting, tmp_path)
    draft = Path("my-study/study.toml")
    draft.write_text(re.sub(r"(?m)^# ", "", draft.read_text()))
    run(publishing, tmp_path)

    report = "".join(file.read_text() for file in Path("my-report").glob("**/10_your_study.html"))
    assert "ours" in report
    assert not re.search(r"\bP\d\d\b", report)
    plan = pd.read_csv("my-study/plan.csv").head(4)
    games = ha.load_study("my-study", strict=True).games.query("participant == 'P01'")
    assert games[list(plan)].astype(str).equals(plan.astype(str))
    assert games.score.tolist() == scores

    release = ha.load_study("release", strict=True)
    assert len(release.participants) == len(OTHERS)  # with the first person, and less the refuser
    assert release.games.time.isna().all()
    assert release.moves.seconds.isna().sum() == 1  # the move after the reload
    assert not any(
        re.search(r"\bP\d\d\b", file.read_text()) for file in Path("release").glob("*.csv")
    )
    [resumed] = release.moves.participant[release.moves.seconds.isna()]
    games = release.games.query("participant == @resumed", local_dict={"resumed": resumed})
    [rating] = release.codebook.query("asks == 'I trusted my partner'").question.unique()
    assert games.sort_values("game_number").score.tolist() == scores
    assert games.sort_values("game_number")[rating].tolist() == trust
