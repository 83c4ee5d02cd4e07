"""Invented studies whose right answers are known, each saved in a layout of its own.

``python -m tests.surveys.random_studies 3000`` checks that many.
"""

import copy
import json
import random
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path

import pandas as pd

import hanabi_analysis as ha
from hanabi_analysis.cli import main
from hanabi_analysis.errors import FileError
from tests import invented
from tests.invented import as_csv, workbook

COVER_NAMES = {"bot-a": "Teal", "bot-b": "Amber", "bot-c": "Plum"}
HEADERS = ["effort", "Mühe; alles, was zählt", "How hard? [0|100]", 'the "load"']
OFTEN = ["Never", "Rarely", "Sometimes", "Often", "Always"]
WITHIN = ["block", "ai", "cover", "code"]  # what a mark is: each is laid out in each of these ways
PLACES = ["columns", "rows", "files"]


@dataclass
class Invented:
    """The right answers, and the settings with which they can be read."""

    orders: dict  # each person's AIs
    games_per_block: int
    truth: dict = field(default_factory=dict)  # by question, person and AI or game
    expected: set = field(default_factory=set)  # those keys for which there are games
    settings: dict = field(default_factory=dict)
    left_early: str | None = None  # lacks the last block, and did not answer about it
    lost_first: str | None = None  # answered about the first block, whose games are lost
    layout: str = ""

    def played(self, person):
        ais = self.orders[person]
        return ais[:-1] if person == self.left_early else ais


def invent(folder, seed):
    rng = random.Random(seed)
    ais = ["bot-a", "bot-b", "bot-c"][: rng.choice([2, 2, 2, 3])]
    is_within = rng.random() < 0.8
    people = [f"P{n:02}" for n in range(1, rng.randint(7, 10))]
    orders = {}
    for n, person in enumerate(people):
        rotated = ais[n % len(ais) :] + ais[: n % len(ais)]
        orders[person] = rotated if is_within else rotated[:1]
    study = Invented(orders, rng.choice([1, 2]))
    study.settings = {"games": "games", "ais": ["bot-*"], "surveys": [], "questions": {}}
    rates_games = rng.random() < 0.3
    if is_within:
        study.left_early, study.lost_first = (
            person if rng.random() < 0.35 else None for person in rng.sample(people, 2)
        )
    games = _write_games(folder, study, rng, rates_games)
    _write_block_survey(folder, study, rng, is_within)
    if rates_games:
        _write_game_survey(folder, study, rng, games)
    _write_intake(folder, study, rng)
    if study.lost_first and rates_games:
        study.settings["exclude"] = [{"reason": "lost games", "people": [study.lost_first]}]
    excluded = study.lost_first if rates_games else None
    lost = (study.lost_first, orders[study.lost_first][0]) if study.lost_first else None
    study.expected = {key for key in study.truth if key[1] != excluded and key[1:] != lost}
    return study


def _write_games(folder, study, rng, rates_games):
    """Returns each person's games, as the study will name them, with the lost ones."""
    has_practice = rng.random() < 0.3
    namings = (
        ["site", "numbered"] if has_practice or rates_games else ["site", "numbered", "random"]
    )
    naming = rng.choice(namings)
    if has_practice:
        study.settings["practice"] = 1
    if naming == "numbered":
        study.settings["game_order"] = "names"
    if study.left_early:
        study.settings["left_early"] = [study.left_early]
    is_within = any(len(ais) > 1 for ais in study.orders.values())
    if study.lost_first or (naming == "random" and is_within):
        study.settings["order"] = "order"
    elif naming == "random" and study.games_per_block > 1:
        study.settings["game_order"] = "unknown"
    if naming == "random" and is_within and study.games_per_block > 1:
        study.settings["game_order"] = "unknown"
    (folder / "games").mkdir(parents=True)
    games, count, practice_ai = {}, 0, rng.choice(["bot-a", "bot-x"])
    for person in study.orders:
        ais = [ai for ai in study.played(person) for _ in range(study.games_per_block)]
        games[person] = []
        for nth, ai in enumerate([practice_ai, *ais] if has_practice else ais):
            count += 1
            game = invented.played()[count % 24][0] | {"players": rng.sample([ai, person], 2)}
            name = f"{person}_{nth + 8}" if naming == "numbered" else f"x{rng.getrandbits(48):012x}"
            if naming == "site":
                game["id"] = 95 + count
            is_practice = has_practice and nth == 0
            if is_practice or (person, ai) != (study.lost_first, study.orders[person][0]):
                (folder / f"games/{name}.json").write_text(json.dumps(game))
            if not is_practice:
                games[person].append(str(game.get("id", name)).lower())
    return games


def _write_block_survey(folder, study, rng, is_within):
    header, missing_code = rng.choice(HEADERS), rng.choice([-9, 999, "", "NA"])
    effort = {"column": header, "range": [0, 100]}
    if isinstance(missing_code, int):
        effort["missing"] = [missing_code]
    rely, spelling = {"answers": OFTEN}, rng.choice(["words", "codes", "both"])
    codes = rng.sample(range(1, 9), 5)
    if spelling == "codes":
        rely["codes"] = codes
    study.settings["questions"] |= {"effort": effort, "rely": rely}

    efforts, rows = iter(rng.sample(range(101), 40)), []
    for person in study.orders:
        for block, ai in enumerate(study.played(person), 1):
            given, step = next(efforts), rng.randrange(5)
            study.truth["rely", person, ai] = OFTEN[step]
            if rng.random() < 0.1:
                given = missing_code
            else:
                study.truth["effort", person, ai] = given
            written = {"words": OFTEN[step], "codes": codes[step]}
            written["both"] = f"{codes[step]} - {OFTEN[step]}"
            rows.append((person, block, ai, {header: given, "rely": written[spelling]}))

    mark = rng.choice(WITHIN if is_within else [*WITHIN[1:], "none"])
    place = rng.choice([*PLACES, "branches"] if mark != "code" else PLACES)
    study.layout = f"{mark} in {place}"
    ais = sorted({ai for own in study.orders.values() for ai in own})
    codes_of_ais = dict(zip(ais, rng.sample(range(1, len(ais) + 1), len(ais)), strict=True))

    def mark_of(block, ai):
        return {"block": block, "cover": COVER_NAMES[ai], "code": codes_of_ais[ai]}.get(mark, ai)

    key, survey = "block" if mark == "block" else "ai", {"participant": "PID"}
    if mark == "cover" and rng.random() < 0.5:
        study.settings["labels"] = {ai: COVER_NAMES[ai] for ai in ais}
    elif mark in ("cover", "code") and place in ("columns", "rows"):
        survey["marks"] = {str(mark_of(0, ai)): ai for ai in ais}
    if mark == "none":
        effort["about"] = rely["about"] = "block"
        files = [(survey, [{"PID": person, **cells} for person, _, _, cells in rows])]
    elif place == "rows":
        table = [{"PID": p, "Partner": mark_of(b, ai), **cells} for p, b, ai, cells in rows]
        files = [(survey | {key: "Partner"}, table)]
    elif place == "files":
        effort["about"] = rely["about"] = "block"
        parts = {}
        for person, block, ai, cells in rows:
            parts.setdefault(block if key == "block" else ai, []).append({"PID": person, **cells})
        files = [(survey | {key: part}, table) for part, table in parts.items()]
    elif place == "columns":
        pattern = rng.choice(["B{}_", "{}_", "({})"] if key == "block" else ["{}_", "[{}]"])
        form = f"{pattern}%s" if pattern.endswith("_") else f"%s {pattern}"
        marked = [
            (p, {form.format(mark_of(b, ai)) % name: cell for name, cell in cells.items()})
            for p, b, ai, cells in rows
        ]
        files = [(survey | {key: pattern.format(f"{{{key}}}")}, _wide(marked, rng))]
    else:
        subjects = sorted({block if key == "block" else ai for _, block, ai, _ in rows})
        del effort["column"]
        by_order = is_within and rng.random() < 0.5  # then each order has columns of its own
        tags, tagged = iter(rng.sample(range(2, 30), 2 * len(subjects) * len(ais))), []
        headers = defaultdict(lambda: f"Q{next(tags)}")
        for person, block, ai, cells in rows:
            subject, branch = block if key == "block" else ai, by_order and study.orders[person][0]
            columns = [headers[name, str(subject), branch] for name in ("effort", "rely")]
            tagged.append((person, dict(zip(columns, cells.values(), strict=True))))
        for (name, subject, _), tag in headers.items():
            table = study.settings["questions"][name].setdefault("column", {})
            table.setdefault(subject, []).append(tag)
        files = [(survey, _wide(tagged, rng))]
    for section, table in files:
        _save(folder, study, rng, section, table)


def _write_game_survey(folder, study, rng, games):
    study.settings["questions"]["fun*"] = {"range": [0, 100]}
    numbers, rows = iter(rng.sample(range(101), 60)), []
    for person, own in games.items():
        for number, game in enumerate(own, 1):
            study.truth["fun", person, game] = next(numbers)
            rows.append((person, number, study.truth["fun", person, game]))
    if rng.random() < 0.5:
        word = rng.choice(["{}", "Game {}"]) if len(rows) > len(games) else "{}"
        table = [{"PID": p, "Round": word.format(n), "fun": fun} for p, n, fun in rows]
        _save(folder, study, rng, {"participant": "PID", "game": "Round"}, table)
    else:
        table = _wide([(person, {f"G{n}_fun": fun}) for person, n, fun in rows], rng)
        _save(folder, study, rng, {"participant": "PID", "game": "G{game}_"}, table)


def _write_intake(folder, study, rng):
    study.settings["questions"]["age"] = {"range": [18, 99]}
    ages, table = rng.sample(range(18, 90), len(study.orders)), []
    for age, (person, ais) in zip(ages, study.orders.items(), strict=True):
        study.truth["age", person, None] = age
        table.append({"PID": person, "order": " then ".join(ais), "age": age})
    _save(folder, study, rng, {"participant": "PID"}, table)


def _wide(parts, rng):
    """A row for each person, with the columns in any order."""
    rows = {}
    for person, cells in parts:
        rows.setdefault(person, {}).update(cells)
    columns = sorted({name for cells in rows.values() for name in cells})
    rng.shuffle(columns)
    return [{"PID": p} | {name: row.get(name, "") for name in columns} for p, row in rows.items()]


def _abandoned(row, others, rng):
    """An earlier try, with one answer that is somebody else's."""
    kept = {name: cell for name, cell in row.items() if name in ("PID", "Partner", "Round")}
    answered = [name for name in row if name not in kept and row[name] != ""]
    if len(answered) < 2 or "order" in answered:
        return None
    name = rng.choice(answered)
    return dict.fromkeys(row, "") | kept | {name: rng.choice(others)[name]}


def _with_bookkeeping(tool, rows):
    """``rows`` are pairs of the answers and whether they were finished."""
    if tool == "qualtrics":
        return invented.qualtrics([row | {"Finished": str(done)} for row, done in rows])
    if tool in ("google", "microsoft"):
        added = getattr(invented, tool)
        return invented.plain_table([added(n) | row for n, (row, _) in enumerate(rows)])
    table = []
    for n, (row, done) in enumerate(rows, 1):
        time = f"2026-03-02 10:{n % 60:02}:00"
        added = {
            "plain": {},
            "limesurvey": {"id": n, "submitdate": time if done else "", "lastpage": 2, "seed": n},
            "redcap": {"record_id": n, "form_complete": 2 if done else 0},
            "sosci": {"CASE": n, "TIME001": 3 * n, "FINISHED": int(done), "LASTPAGE": 2},
        }
        table.append(added[tool] | row)
    return invented.plain_table(table)


def _save(folder, study, rng, section, table):
    rows = [(row, True) for row in rng.sample(table, len(table))]
    for row in rng.sample(table, rng.randrange(2)):
        if first_try := _abandoned(row, table, rng):
            rows.insert(0, (first_try, False))
    tools = ["plain", "qualtrics", "google", "microsoft", "limesurvey", "redcap", "sosci"]
    cells = _with_bookkeeping(rng.choice(tools), rows)
    count = len(study.settings["surveys"])
    name = f"{rng.choice(['survey', 'after', 'part'])}{rng.randrange(1, 10)}-{count}"
    if rng.random() < 0.15:
        name, content = f"{name}.xlsx", workbook(cells)
    else:
        text = as_csv(cells, delimiter=rng.choice(",;\t"))
        name, content = f"{name}.csv", text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    (folder / name).write_bytes(content)
    study.settings["surveys"].insert(rng.randrange(3), {"file": name} | section)


def as_toml(value, is_top=True):
    if isinstance(value, dict):
        pairs = [f"{json.dumps(key)} = {as_toml(item, False)}" for key, item in value.items()]
        return "\n".join(pairs) if is_top else f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(as_toml(item, False) for item in value)}]"
    return json.dumps(value)


def with_one_key_removed(settings):
    """Each key's path, and the settings without it."""

    def paths(value, path):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in items:
            if isinstance(value, dict):
                yield (*path, key)
            if isinstance(item, dict | list) and key != "column":
                yield from paths(item, (*path, key))

    for *parents, key in paths(settings, ()):
        section = changed = copy.deepcopy(settings)
        for parent in parents:
            section = section[parent]
        del section[key]
        yield (*parents, key), changed


def answers_in(study):
    """Every value of a question that results would use, by question, person and AI or game."""
    codebook = study.codebook
    analysed = set(codebook.question[codebook.kind != "text"])
    found = {}
    for name, about in set(zip(codebook.question, codebook.about, strict=True)):
        table, key = {"game": ("games", "game"), "block": ("blocks", "ai")}.get(
            about, ("participants", None)
        )
        rows = getattr(study, table).to_dict("records") if name in analysed else []
        for row in rows:
            if pd.notna(row[name]):
                found[name, row["participant"], row.get(key)] = row[name]
    return found


def faults(folder, invented_study, settings, is_complete):
    """What is wrong when the study is read with these settings, or with the file that is there."""
    if settings is not None:
        (folder / "study.toml").write_text(as_toml(settings), "utf-8")
    try:
        with warnings.catch_warnings(action="ignore", category=ha.HanabiAnalysisWarning):
            study = ha.load_study(folder)
    except FileError as error:
        return [str(error)] if is_complete else []
    errors = study.problems.query("severity == 'error'").message.tolist()
    found, truth, expected = answers_in(study), invented_study.truth, invented_study.expected
    wrong = []
    for (name, person, about), answer in found.items():
        own = {a: v for (n, p, a), v in truth.items() if (n, p) == (name, person)}
        is_about_their_only_ai = about is None and list(own.values()) == [answer]
        if own and own.get(about) != answer and not is_about_their_only_ai:
            wrong.append(f"{name} of {person} about {about} is {answer}, not {own.get(about)}")
    if is_complete:
        return wrong + errors + [f"{key} is absent" for key in expected if key not in found]
    declared = set(study.codebook.question[study.codebook.kind != "text"])
    present = {(name, person, answer) for (name, person, _), answer in found.items()}
    absent = [k for k in expected if k[0] in declared and (*k[:2], truth[k]) not in present]
    return wrong + ([] if errors else [f"{key} is absent, with no error" for key in absent])


def check(folder, seed):
    """Returns the study, how often it was read, and each fault with the settings that show it."""
    study = invent(folder, seed)
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        assert main(["init", str(folder)]) == 0
    found = {"the draft": faults(folder, study, None, is_complete=False)}
    draft = (folder / "study.toml").read_text("utf-8")
    (folder / "study.toml").write_text(f'ais = ["bot-*"]\n{draft}', "utf-8")
    found["the draft with its AIs"] = faults(folder, study, None, is_complete=False)
    for path, settings in with_one_key_removed(study.settings):
        found[f"without {path}"] = faults(folder, study, settings, is_complete=False)
    found["the true settings"] = faults(folder, study, study.settings, is_complete=True)
    return study, len(found), {how: each for how, each in found.items() if each}


if __name__ == "__main__":
    counts = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        with tempfile.TemporaryDirectory() as folder:
            study, readings, found = check(Path(folder), seed)
        counts.update(studies=1, readings=readings, faulty=bool(found))
        for how, each in found.items():
            print(seed, study.layout, how, each[0], sep=" | ", flush=True)
    print(dict(counts))
