"""Small studies for the tests of the survey reader, and ways to look at them."""

import json
from datetime import datetime

import pandas as pd

import hanabi_analysis as ha
from tests.invented import as_csv, write_games

A, B = "bot-a", "bot-b"
PEOPLE = ["P1", "P2", "P3", "P4"]


def table(**columns):
    return [["PID", *columns], *map(list, zip(PEOPLE, *columns.values(), strict=True))]


def save(folder, content, file="s.csv"):
    """The survey. Unless the folder has games, each of `PEOPLE` plays one."""
    if not (folder / "games").exists():
        write_games(folder, {person: [A] for person in PEOPLE})
    content = as_csv(content) if isinstance(content, list) else content
    (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)


def load(folder, content, rest="", top="", file="s.csv"):
    """``rest`` follows the survey's section, and so may begin with further keys of it."""
    save(folder, content, file)
    (folder / "study.toml").write_text(
        f'{top}\nais = ["bot*"]\n[[surveys]]\nfile = "{file}"\nparticipant = "PID"\n{rest}\n'
    )
    return ha.load_study(folder)


def errors(study):
    return "\n".join(study.problems.query("severity == 'error'").message)


def warnings_of(study):
    return "\n".join(study.problems.query("severity == 'warning'").message)


def column(study, name):
    return [None if pd.isna(value) else value for value in study.participants[name]]


def by_ai(study, name="effort"):
    """The answers that are placed, by person and AI."""
    rows = study.blocks.dropna(subset=name) if name in study.blocks else study.blocks[:0]
    return {(row["participant"], row["ai"]): row[name] for row in rows.to_dict("records")}


def analysed(study):
    return set(study.codebook.query("kind != 'text'").question)


def from_qualtrics(rows, wording, ids=None):
    """The rows below Qualtrics's headers. Its workbooks lack the row of ``ids``."""
    head = [["StartDate", "Status", *rows[0]], ["Start Date", "Response Type", "Code", *wording]]
    if ids:
        head += [[json.dumps({"ImportId": i}) for i in ("startDate", "status", "QID1", *ids)]]
    return head + [[datetime(2026, 3, 2, 10), "IP Address", *row] for row in rows[1:]]
