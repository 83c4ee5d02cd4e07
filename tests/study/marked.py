"""Random studies in which all that belongs to someone unpublished carries a mark."""

import io
import json
import random
import re
from typing import NamedTuple

import pandas as pd
from pypdf import PdfReader

from tests import invented

KINDS = ["consents", "refuses", "is silent", "withdrew", "is excluded by name", "fails a check"]


class Marked(NamedTuple):
    """``hidden`` may be in no file. ``names``, of those who consent, may be in a public export."""

    hidden: list
    names: list
    games: dict  # by ID, whether it may be published
    recruited: int


def invent(folder, seed):
    rng, hidden, names = random.Random(seed), [], []

    def mark(into=hidden):
        into.append("".join(rng.choices("bcdfgklmnprstvz", k=9)))
        return into[-1]

    def number():
        hidden.append(f"{rng.randrange(1000, 10000)}.{rng.randrange(100, 1000)}".rstrip("0") + "7")
        return hidden[-1]

    kinds = [*KINDS, *["consents"] * 3, *rng.choices(KINDS, k=rng.randrange(4))]
    rng.shuffle(kinds)
    people = {
        rng.choice(["{}", "Ann {}", "{}@example.org"]).format(
            mark(names if kind == "consents" else hidden)
        ): kind
        for kind in kinds
    }
    unpublished = [person for person, kind in people.items() if kind != "consents"]
    files, games, rows = {}, {}, []
    within = rng.random() < 0.5
    for i, (person, kind) in enumerate(people.items()):
        own = mark(names if kind == "consents" else hidden)
        for n, ai in enumerate(invented.order(i)[: 1 + within]):
            game = invented.played()[(2 * i + n) % 24][0] | {"players": [person, ai]}
            files[f"games/{own}-{n}.json"] = game
            games[f"{own}-{n}"] = kind == "consents"
        is_open = kind == "consents"
        rows.append(
            {
                "PID": person,
                "share": {"refuses": "No", "is silent": ""}.get(kind, "I agree"),
                "check": "wrong" if kind == "fails a check" else "right",
                "group": "ab"[i // 2 % 2] if is_open or rng.random() < 0.7 else mark(),
                "age": 20 + i if is_open else number(),
                "income": "" if is_open or i % 4 else number(),
                "exp": invented.EXPERIENCE[i % 3] if is_open else f"Other: {mark()}",
                "comments": f"I sat by {rng.choice(unpublished)}" if is_open else mark(),
                f"Seen {unpublished[0]}?": rng.randrange(1, 4),
            }
            | {f"B{b}_fun": rng.randrange(1, 8) for b in range(1, 2 + within)}
        )
    rows.append(rows[0] | {"PID": mark(), "share": "No", "comments": mark()})  # who never played

    def listed(kind):
        return json.dumps([person for person in people if people[person] == kind])

    toml = f"""title = "A study with {rng.choice(unpublished)}"
games = "games"
ais = ["bot-*"]
game_order = "names"
factors = {rng.choice(['["group"]', "[]"])}
[[surveys]]
file = "survey.csv"
participant = "PID"
block = "B{{block}}_"
[consent]
question = "share"
yes = "I agree"
withdrawn = {listed("withdrew")}
[[exclude]]
people = {listed("is excluded by name")}
reason = "Mr {mark()} knew the plan"
[[exclude]]
question = "check"
unless = ["right"]
reason = "failed the check"
[questions.exp]
answers = {json.dumps(invented.EXPERIENCE)}
other = true
[questions.comments]
[questions."age | income"]
range = [0, 10000]
[questions.fun]
range = [1, 7]
"""
    survey = invented.saved_by_any_tool(rng, rows)
    invented.write(folder, survey, toml, **dict.fromkeys(invented.games()) | files)
    return Marked(hidden, names, games, recruited=len(rows))


def found_in(folder, marks):
    """The marks in the name or the bytes of any file, hidden ones included, and where."""
    # A number is looked for at the two decimals that a table would print.
    sought = [f"{float(m):.2f}" if re.fullmatch(r"[\d.]+", m) else m for m in marks] + marks
    found = set()
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        content = path.read_bytes()
        text = f"{path.relative_to(folder)} {content.decode(errors='replace')}"
        if content.startswith(b"PAR1"):
            text += pd.read_parquet(io.BytesIO(content)).to_csv()
        if content.startswith(b"%PDF"):
            text += "".join(page.extract_text() for page in PdfReader(path).pages)
        text = re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())
        found |= {(mark, path.name) for mark in sought if mark in text}
    return found
