"""Writing a study's tables to a folder."""

import warnings
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from hanabi_analysis._files import write_folder
from hanabi_analysis.errors import HanabiAnalysisWarning
from hanabi_analysis.formats import extract
from hanabi_analysis.formats.tables import as_text, to_csv, to_parquet
from hanabi_analysis.study.codebook import QUESTIONS
from hanabi_analysis.study.schema import TABLES

FORMATS = ("csv", "parquet", "extract")
FORMAT_VERSION = 1

GetTable = Callable[[str], pd.DataFrame]


def write(table: GetTable, folder: Path, format: str) -> None:
    """Write the tables, with a manifest that gives the format and its version."""
    if format == "extract":
        files = {"games.csv": _games_csv(table), "participants.csv": _participants_csv(table)}
    else:
        encode = to_csv if format == "csv" else to_parquet
        files = {f"{name}.{format}": encode(table(name)) for name in TABLES}
    write_folder(folder, files, {"format": format, "format_version": FORMAT_VERSION})


def _scored(frame: pd.DataFrame, rows: str) -> pd.DataFrame:
    """The rows that the authors' files can hold."""
    kept = frame.dropna(subset=["participant", "ai", "deck", "score"])
    if len(kept) < len(frame):
        message = f"{len(frame) - len(kept):,} {rows} lack a person, AI, deck or score: left out"
        warnings.warn(message, HanabiAnalysisWarning, stacklevel=5)
    return kept


def _games_csv(table: GetTable) -> bytes:
    rows = [
        (
            *map(as_text, (game["participant"], game["ai"], game["deck"], game["score"])),
            None if pd.isna(game["time"]) else game["time"].timestamp(),
            "yes" if game["is_first"] else "no",
        )
        for game in _scored(table("games"), "games").to_dict("records")
    ]
    return extract.write(
        [f" {name}" if name != "id" else name for name in extract.GAME_FIELDS], rows
    )


def _participants_csv(table: GetTable) -> bytes:
    given = table("answers").set_index(["game", "question"]).answer.to_dict()
    rows = []
    for survey in _scored(table("surveys"), "surveys").to_dict("records"):
        row = [survey[name] for name in ("game", "ai", "deck", "score")]
        for name, question in QUESTIONS.items():
            answer = given.get((survey["game"], name))
            codes = {word: code for code, word in enumerate(question.labels, 1)}
            row.append(codes.get(answer or "") if question.coded else answer)
        rows.append(list(map(as_text, row)))
    return extract.write([*extract.SURVEY_FIELDS, *QUESTIONS], rows)
