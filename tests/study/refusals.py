"""A small study in which someone may refuse publication, and ways to damage it."""

import io
import re
import shutil
import warnings

import pandas as pd

import hanabi_analysis as ha
from tests.logs import deck, game_log, score

FORMATS = ["csv", "parquet", "extract", "logs", "hanab-live"]
A, A2, A3, B, B2, C = (f"{name:a<16}" for name in ("d1", "d2", "d3", "b1", "b2", "c1"))
SEEDS = {A: 9101, A2: 9102, A3: 9103, B: 1, B2: 2, C: 3}
FOLLOWS = {A2: A, A3: A2, B2: B}
YES, NO = "like like\npublish yes\n", "like hate\nskill bad\npublish no\n"


def study_files():
    """A plays three games and consents after the first. So do B, of two games, and C."""
    files = {f"log/game{g}.log": game_log(s, follows=FOLLOWS.get(g)) for g, s in SEEDS.items()}
    files |= {f"log/survey{person}.log": YES for person in (B, C)}
    files[f"log/survey{A}.log"] = "comment secret-of-A\n" + YES
    files["games.csv"] = "id,ai,deck,score,time,first\n" + "".join(
        f"{A if game[0] == 'd' else FOLLOWS.get(game, game)},full,{seed},{score(seed)},"
        f"{1490000000 + seed},{'no' if game in FOLLOWS else 'yes'}\n"
        for game, seed in SEEDS.items()
    )
    return files


LATER = {f"log/survey{A3}.log": NO}


def write(folder, files):
    for name, text in files.items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    return folder


def traces_of_a(folder):
    """A's IDs, words and decks, in the names and bytes of all files, hidden ones included."""
    marks = [A, A2, A3, "secret-of-A"]
    for cards in (deck(SEEDS[game])[10:22] for game in (A, A2, A3)):
        marks += [
            str(cards)[1:-1],
            " ".join(f"{'gywbr'[color]}{rank}" for color, rank in cards),
            ", ".join(f'{{"suitIndex": {(2, 1, 4, 3, 0)[c]}, "rank": {r}}}' for c, r in cards),
        ]
    found = set()
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        content = path.read_bytes()
        if content.startswith(b"PAR1"):
            content += pd.read_parquet(io.BytesIO(content)).to_csv().encode()
        found |= {mark for mark in marks if mark.encode() in path.name.encode() + content}
    return found


def damage(folder, rng, keep):
    """Spoil one file as disks, editors and sync tools do. None of `keep` vanishes without trace."""
    path = rng.choice(sorted(path for path in folder.rglob("*") if path.is_file()))
    content = path.read_bytes()
    at = rng.randrange(min(len(content), rng.choice([60, 10**6])) + 1)
    how = rng.choice(["cut", "zeros", "byte", "copy", "rename", "delete"])
    if how == "copy":
        shutil.copy(path, path.with_stem(path.stem + rng.choice([" (1)", "_copy", "-1"])))
    elif how == "rename":
        path.rename(path.with_name(path.name + rng.choice([".txt", ".bak"])))
    elif how == "delete" and path not in keep:
        path.unlink()
    elif how == "byte":
        path.write_bytes(content[:at] + rng.choice([b"#", b"\xff", b"7"]) + content[at + 1 :])
    elif how == "zeros" or (path in keep and path.suffix == ".csv"):
        path.write_bytes(content[:at] + bytes(len(content) - at))
    else:
        path.write_bytes(content[:at])


def leave_out_what_is_damaged(folder):
    """Write the ``ignore`` line that the errors offer, as a user who reads no more would."""
    with warnings.catch_warnings(action="ignore", category=ha.HanabiAnalysisWarning):
        messages = "\n".join(ha.load_study(folder).problems.message)
    if line := re.search(r"(?m)^ +(ignore = .*)", messages):
        toml = folder / "study.toml"
        toml.write_text(f"{line[1]}\n{toml.read_text() if toml.exists() else ''}")
    return folder
