"""A small study with a study.toml, and its survey as each tool would save it."""

import csv
import functools
import io
import json
from datetime import datetime

import openpyxl
import pandas as pd

import hanabi_analysis as ha
from hanabi_analysis.formats import hanab_live
from tests.studies import games_of

AGREE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
EXPERIENCE = ["None", "1-10", "More than 10"]
PEOPLE = ["Pat01", "Pat02", "Pat03", "Pat04", "Pat05", "Pat06"]
REFUSER = "Pat04"
SECRETS = ["192.0.2.", "@example.org", "Realname", "47.123", "R_resp", "Chrome"]
WORDING = {
    "trust_1": "How far do you agree? [I could rely on it]",
    "trust_2": "How far do you agree? [I was wary of it]",
    "effort": "How hard, from 0 to 100, did you work?",
    "exp": "Games played before",
    "share": "May we publish your data?",
    "comments": "Anything else?",
}
TOML = """title = "Two bots"
games = "games"
ais = ["bot-*"]

[[surveys]]
file = "survey.csv"
participant = "PID"
block = "B{block}_"

[consent]
question = "share"
yes = "I agree"

[questions.exp]
answers = ["None", "1-10", "More than 10"]

[questions.effort]
range = [0, 100]

[scales.trust]
items = ["trust_1", "trust_2"]
reverse = ["trust_2"]
"""


@functools.cache
def played():
    """Games as hanab.live has them, each with its score."""
    games = games_of(ha.simulate(["outer", "outer"], games=24, seed=3, rules="standard"))
    return [(json.loads(hanab_live.write(game.record, False)), game.score) for game in games]


def order(i):
    return ["bot-a", "bot-b"] if i % 2 else ["bot-b", "bot-a"]


def games():
    """Four a person. Sorted as text, their IDs would put a person's games out of order."""
    found = {}
    for i, person in enumerate(PEOPLE):
        for n in range(4):
            players = [person, order(i)[n // 2]][:: 1 if (i + n) % 3 else -1]
            name = 8 + 4 * i + n
            found[f"games/{name}.json"] = played()[4 * i + n][0] | {"id": name, "players": players}
    return found


def codes(i, block):
    return {"trust_1": (i + block) % 5 + 1, "trust_2": (2 * i + 3 * block) % 5 + 1}


def effort(i, block):
    return 10 * i + block + 0.5


def expected_blocks():
    return [
        {
            "participant": person,
            "block": block,
            "ai": order(i)[block - 1],
            "score": sum(played()[4 * i + 2 * block - n][1] for n in (1, 2)) / 2,
            "trust": (codes(i, block)["trust_1"] + 6 - codes(i, block)["trust_2"]) / 2,
            "effort": effort(i, block),
            "exp": EXPERIENCE[i % 3],
        }
        for i, person in enumerate(PEOPLE)
        for block in (1, 2)
    ]


def block_answers(i, block):
    words = {name: AGREE[code - 1] for name, code in codes(i, block).items()}
    return words | {"effort": effort(i, block)}


def own_answers(i):
    return {
        "exp": EXPERIENCE[i % 3],
        "share": "No" if PEOPLE[i] == REFUSER else "I agree",
        "comments": f'=note of {i}, "quoted";\nand more',
    }


def wide():
    return [
        {"PID": person, **own_answers(i)}
        | {f"B{b}_{name}": answer for b in (1, 2) for name, answer in block_answers(i, b).items()}
        for i, person in enumerate(PEOPLE)
    ]


def long():
    return [
        {"PID": person, "Partner": order(i)[b - 1], **own_answers(i), **block_answers(i, b)}
        for i, person in enumerate(PEOPLE)
        for b in (2, 1)
    ]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def plain_table(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def qualtrics(rows):
    """Three rows of headers. A row's own Status, Finished or StartDate overrides the usual one."""
    ids = {
        "StartDate": "startDate",
        "Status": "status",
        "IPAddress": "ipAddress",
        "Finished": "finished",
        "ResponseId": "_recordId",
        "RecipientLastName": "recipientLastName",
        "RecipientEmail": "recipientEmail",
        "LocationLatitude": "locationLatitude",
        "Q9_Browser": "QID9_BROWSER",
        "town": "town",
    }
    fixed = ["47.123", "Chrome", "Realname Town"]
    added = [
        [
            f"2026-11-02 10:{n:02}:00",
            "IP Address",
            f"192.0.2.{n}",
            "True",
            f"R_resp{n}",
            "Realname",
            f"p{n}@example.org",
            *fixed,
        ]
        for n in range(len(rows))
    ]
    whole = [dict(zip(ids, tool, strict=True)) | row for tool, row in zip(added, rows, strict=True)]
    names, *body = plain_table(whole)
    wording = [WORDING.get(name[3:] if name[0] == "B" else name, name) for name in names]
    imports = [json.dumps({"ImportId": ids.get(n, f"QID{at}_1")}) for at, n in enumerate(names)]
    return [names, wording, imports, *body]


def forms(rows, added):
    """One header row of whole questions, after the columns that the tool ``added``."""
    worded = [{WORDING.get(name, name): cell for name, cell in row.items()} for row in rows]
    return plain_table([added(n) | row for n, row in enumerate(worded)])


def google(n):
    return {"Zeitstempel": f"02.11.2026 10:{n:02}:00", "Adresse": f"p{n}@example.org"}


def microsoft(n):
    time = datetime(2026, 11, 2, 10, n)
    return {"ID": n, "Begintijd": time, "Voltooid": time, "Post": "anonymous", "Naam": "Realname"}


def workbook(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(out)
    return out.getvalue()


def saved_by_any_tool(rng, rows):
    """A survey's file, as a workbook or as text in some dialect."""
    table = rng.choice([plain_table, qualtrics])(rows)
    if rng.random() < 0.25:
        return workbook(table)
    title = rng.choice([[], [["Hanabi; wave 1, day 2 | all"], []]])
    text = as_csv(title + table, delimiter=rng.choice(",;\t|"))
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def write_games(folder, ais_by_person, name=None):
    """Each person's games in order of play. With a function to ``name`` files, they have no IDs."""
    (folder / "games").mkdir(parents=True, exist_ok=True)
    pairs = [(person, ai) for person, ais in ais_by_person.items() for ai in ais]
    for number, (person, ai) in enumerate(pairs):
        game = played()[number % 24][0] | {"players": [ai, person]}
        game |= {} if name else {"id": 100 + number}
        stem = name(number, person, ai) if name else 100 + number
        (folder / f"games/{stem}.json").write_text(json.dumps(game))


def write(folder, survey=None, toml=TOML, **files):
    """``survey`` is rows for Qualtrics, or a file's contents. A file that is None is left out."""
    if not isinstance(survey, str | bytes):
        survey = as_csv(qualtrics(survey or wide()))
    for name, content in (games() | {"study.toml": toml, "survey.csv": survey} | files).items():
        if content is not None:
            content = json.dumps(content) if isinstance(content, dict) else content
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def contents(folder):
    """All the text in a folder's files and their names."""
    text = ""
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        is_parquet = path.suffix == ".parquet"
        text += path.name + (pd.read_parquet(path).to_csv() if is_parquet else path.read_text())
    return text
