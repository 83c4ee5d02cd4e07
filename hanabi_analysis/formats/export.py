"""Writing a study to a folder."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from hanabi_analysis.errors import (
    ArgumentError,
    FileError,
    IllegalMoveError,
    InsufficientDataError,
    warn,
)
from hanabi_analysis.files import own_files, write_folder
from hanabi_analysis.formats import exported, extract, game_log, hanab_live, server
from hanabi_analysis.formats.game_log import Note
from hanabi_analysis.formats.source import DEALS
from hanabi_analysis.formats.spreadsheet import as_text, to_csv, to_parquet
from hanabi_analysis.study import consent
from hanabi_analysis.study.contents import DESCRIBING, Contents
from hanabi_analysis.study.schema import FORMAT_VERSION
from hanabi_analysis.study.tables import table, table_names

_EXTRACT_NEEDS = ["participant", "ai", "deck", "score"]
_CANNOT_HOLD = {  # of a study with a study.toml
    "extract": "the moves, the codebook or the scales",
    "logs": "the codebook or the scales, and names each person by their first game",
    "hanab-live": "the surveys, consent, the codebook, or which players are AIs",
}


def write(study: Contents, folder: Path, format: str) -> None:
    """Write the study, with a manifest that gives the format and its version."""
    about = {"format": format, "format_version": FORMAT_VERSION, "simulated": study.simulated}
    if not study.games:
        raise InsufficientDataError("there is no game to export, so nothing was written")
    files = WRITERS[format](study)
    with_logs = [*folder.glob("log/*.log"), *folder.glob("game*.log"), *folder.glob("survey*.log")]
    ours = {folder / name for name in own_files(folder, format)} if with_logs else set()
    # A file that another export is replacing right now is gone or listed by the time we look.
    if others := [path for path in with_logs if path not in ours and path.exists()]:
        cause = "exists, and would be loaded as part of this export; choose another folder"
        raise FileError(others[0], None, cause)
    write_folder(folder, files, about)
    if study.described and format in _CANNOT_HOLD:
        message = f"{format} cannot hold {_CANNOT_HOLD[format]}; csv and parquet hold everything"
        warn(message)


def _tables(format: str, study: Contents) -> dict[str, bytes]:
    encode = to_csv if format == "csv" else to_parquet
    ids = {name for g in study.games for name in (g.id, g.participant, g.follows) if name}
    ids |= {*study.surveys, *study.owners.values(), *study.blocks}
    about = {
        "ids": sorted(ids),
        "refused": sorted(study.refusals.ids & ids),
        "unplaced": study.refusals.unplaced,
        "codebook": asdict(study.codebook),
        "study": {name: getattr(study, name) for name in DESCRIBING},
    }
    files = {DEALS: exported.write_deals((game.record for game in study.games), about)}
    return files | {f"{name}.{format}": encode(table(study, name)) for name in table_names(study)}


def _file_id(name: str) -> str:
    """An ID from a JSON file can hold anything; a file's name cannot."""
    if name.replace("-", "").replace("_", "").isalnum() and len(name) <= 100:
        return name
    return (
        re.sub(r"\W", "_", name[:60], flags=re.A)
        + "-"
        + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    )


def _hanab_live(study: Contents) -> dict[str, bytes]:
    files, refused = {}, {}
    for game in study.replayable():
        try:
            files[f"{_file_id(game.id)}.json"] = hanab_live.write(game.record, study.simulated)
        except IllegalMoveError as error:
            refused[game.id] = str(error)
    if not files:
        cause = next(iter(refused.values()))
        raise InsufficientDataError(f"hanab.live can hold none of these games; the first: {cause}")
    if refused:
        files["left_out.csv"] = to_csv(pd.DataFrame(refused.items(), columns=["game", "reason"]))
        named = "; ".join(f"{game} ({cause})" for game, cause in list(refused.items())[:3])
        warn(
            f"hanab.live cannot hold {len(refused):,} of the {len(study.games):,} games, so the "
            f"rest is no fair sample of the study. left_out.csv names them all, from: {named}"
        )
    return files


def _extract(study: Contents) -> dict[str, bytes]:
    study = consent.spelled_out(study)
    games = table(study, "games").dropna(subset=_EXTRACT_NEEDS)
    lacking = "lack a person, an AI, a deck's seed or a score"
    if games.empty:
        raise InsufficientDataError(f"extract can hold none of these games: they {lacking}")
    if lost := len(study.games) - len(games):
        message = f"{lost:,} games {lacking}, and are left out"
        warn(message)
    surveys = table(study, "surveys")
    alone = ~surveys.game.isin(games.game)
    surveys.loc[alone, ["ai", "deck", "score"]] = None
    # Without its game a refusal could not be placed. The person's other surveys all repeat it.
    surveys = surveys[~(alone & surveys.game.isin(study.refusals.ids))]
    questions = study.codebook.questions
    asked = {question for answers in study.surveys.values() for question in answers}
    others = sorted(asked - questions.keys())
    rows = []
    for survey in surveys.to_dict("records"):
        given = study.surveys[survey["game"]]
        row = [survey[name] for name in ("game", "ai", "deck", "score")]
        row = [None if pd.isna(value) else value for value in row]
        for name, question in questions.items():
            codes = {word: code for code, word in enumerate(question.labels, 1)}
            row.append(
                codes.get(given.get(name, ""), given.get(name))
                if question.coded
                else given.get(name)
            )
        rows.append(row + [given.get(name) for name in others])
    return {
        "games.csv": _games_csv(games, study.simulated),
        "participants.csv": _authors_csv(
            [
                *extract.SURVEY_FIELDS,
                *questions,
                *(str(as_text(extract.column_of(name))) for name in others),
            ],
            rows,
            study.simulated,
        ),
    }


def _games_csv(games: pd.DataFrame, simulated: bool) -> bytes:
    rows = [
        [
            *(game[name] for name in _EXTRACT_NEEDS),
            None if pd.isna(game["time"]) else game["time"].timestamp(),
            "yes" if game["is_first"] else "no",
        ]
        for game in games.to_dict("records")
    ]
    first, *rest = extract.GAME_FIELDS
    return _authors_csv([first, *(f" {name}" for name in rest)], rows, simulated)


def _authors_csv(header: list[str], rows: list[list[Any]], simulated: bool) -> bytes:
    if simulated:
        header, rows = [*header, "simulated"], [[*row, "yes"] for row in rows]
    return extract.write(header, (list(map(as_text, row)) for row in rows))


def _logs(study: Contents) -> dict[str, bytes]:
    if others := [game.id for game in study.replayable() if len(game.record.seats) != 2]:
        raise ArgumentError(
            f"logs hold two-player games; {len(others):,} are not, such as {others[0]}"
        )
    in_table = table(study, "games").dropna(subset=_EXTRACT_NEEDS)
    # Twins in games.csv can only be told apart by their order, so they carry their own times too.
    dated = set(in_table.drop_duplicates(_EXTRACT_NEEDS, keep=False).game)
    files = {"games.csv": _games_csv(in_table, study.simulated)}
    for game in study.games:
        note = Note(study.simulated, time=None if game.id in dated else game.time)
        files[f"log/game{_file_id(game.id)}.log"] = game_log.write(
            game.record, game.follows and _file_id(game.follows), note, game.outcome.ending
        )
    log_names = study.codebook.log_names()
    for name, answers in consent.spelled_out(study).surveys.items():
        if name in study.refusals.ids and name in study.owners:  # its game's link is not written
            answers = answers | {"predecessor": study.owners[name]}
        logged = {log_names.get(question, question): text for question, text in answers.items()}
        files[f"log/survey{_file_id(name)}.log"] = server.write_survey(logged)
    return files


WRITERS: dict[str, Callable[[Contents], dict[str, bytes]]] = {
    "csv": partial(_tables, "csv"),
    "parquet": partial(_tables, "parquet"),
    "extract": _extract,
    "logs": _logs,
    "hanab-live": _hanab_live,
}
