"""Invented studies whose right answers are known, saved as each survey tool would save them."""

import json
import random
from typing import NamedTuple

from tests import invented
from tests.invented import as_csv, workbook

AIS = ["bot-a", "bot-b"]
HEADERS = ["work", "Mühe; alles, was zählt", "How hard? [0|100]", 'the "load"', "Status", "IP1"]
TOOLS = {
    "plain": invented.plain_table,
    "qualtrics": invented.qualtrics,
    "google": lambda rows: invented.forms(rows, invented.google),
    "microsoft": lambda rows: invented.forms(rows, invented.microsoft),
}


class Invented(NamedTuple):
    """``truth`` has each person's effort with each AI. The ``doubtful`` may lose their answers."""

    truth: dict
    doubtful: set


def write_games(folder, played, name=lambda number, person, ai: str(100 + number)):
    """Games with no ID of their own, from each person's AIs in order of play."""
    (folder / "games").mkdir(parents=True, exist_ok=True)
    pairs = [(person, ai) for person, ais in played.items() for ai in ais]
    for number, (person, ai) in enumerate(pairs):
        game = invented.played()[number % 24][0] | {"players": [ai, person]}
        (folder / f"games/{name(number, person, ai)}.json").write_text(json.dumps(game))


def save(rng, rows, tools=tuple(TOOLS)):
    """A survey's file, from some tool, as a workbook or as text in some dialect."""
    table = TOOLS[rng.choice(tools)](rows)
    if rng.random() < 0.25:
        return workbook(table)
    title = rng.choice([[], [["Hanabi; wave 1, day 2 | all"], []]])
    text = as_csv(title + table, delimiter=rng.choice(",;\t|"))
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def invent(folder, seed):
    """Write a study with one of the layouts, and with some of what goes wrong in real ones."""
    rng = random.Random(seed)
    orders = {f"P{n:02}": rng.sample(AIS, 2) for n in range(1, 6)}
    efforts = iter(rng.sample(range(100), 10))
    truth = {(person, ai): next(efforts) for person in orders for ai in AIS}
    skipped, code = rng.choice(list(truth)), rng.choice([-1, -9, 999, -99, "NA", ""])
    truth[skipped] = None
    shuffled, states_order = rng.random() < 0.4, rng.random() < 0.5
    played = {person: [ai for ai in own for _ in range(2)] for person, own in orders.items()}
    # Lacking both a block's games and its answers would look just like dropping out.
    lost, warmed_up = rng.sample([person for person in orders if person != skipped[0]], 2)
    played[lost], played[warmed_up] = played[lost][2:], ["bot-x", *played[warmed_up]]
    random_names = [lambda *_: f"{rng.getrandbits(64):016x}"]
    write_games(folder, played, *random_names * shuffled)

    header, layout = rng.choice(HEADERS), rng.choice(["columns", "block", "ai", "blocks", "ais"])
    said = {key: code if effort is None else effort for key, effort in truth.items()}
    long = [
        {"PID": p, "first": own[0], "block": block, "ai": ai, header: said[p, ai]}
        for p, own in orders.items()
        for block, ai in enumerate(own, 1)
    ]
    rng.shuffle(long)

    def only(rows, *columns):
        return [{name: row[name] for name in ("PID", "first", *columns, header)} for row in rows]

    if layout == "columns":
        wide = [
            {"PID": p, "first": own[0]} | {f"B{n}_{header}": said[p, own[n - 1]] for n in (1, 2)}
            for p, own in orders.items()
        ]
        files = {'block = "B{block}_"': wide}
    elif layout in ("block", "ai"):
        files = {f'{layout} = "{layout}"': only(long, layout)}
    else:
        key, values = ("block", [1, 2]) if layout == "blocks" else ("ai", AIS)
        files = {f"{key} = {v!r}": only(row for row in long if row[key] == v) for v in values}
    toml = 'games = "games"\nais = ["bot-*"]\nmissing = [-1, -9, 999]\n'
    toml += 'order = "first"\n' * states_order
    for nth, (setting, rows) in enumerate(files.items()):
        (folder / f"s{nth}.csv").write_bytes(save(rng, rows))
        toml += f'[[surveys]]\nfile = "s{nth}.csv"\nparticipant = "PID"\n{setting}\n'
    (folder / "study.toml").write_text(f"{toml}[questions.load]\ncolumn = '{header}'\n", "utf-8")
    if layout.startswith("ai"):
        return Invented(truth, {lost})
    return Invented(truth, set(orders) if shuffled and not states_order else {lost, warmed_up})
