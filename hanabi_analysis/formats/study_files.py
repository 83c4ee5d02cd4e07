"""Loading and exporting a study: choosing its reader or writer, and accounting for every file."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hanabi_analysis.errors import FileError, InsufficientDataError, counted, warn
from hanabi_analysis.files import MANIFEST, Manifest, own_files, write_folder
from hanabi_analysis.formats import exported, extract, hanab_live, server
from hanabi_analysis.formats.questions import read_answers
from hanabi_analysis.formats.reader import Reader
from hanabi_analysis.formats.source import (
    CSV,
    DEALS,
    DESCRIPTION,
    JSON,
    LOG,
    OTHER,
    PACKED,
    TENSORS,
    File,
    Source,
    open_source,
)
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import LOG_NAME, Contents
from hanabi_analysis.study.schema import FORMAT_VERSION
from hanabi_analysis.text import encoding_problems, own_json

WRITERS: dict[str, Callable[[Contents], dict[str, bytes]]] = {
    "csv": partial(exported.write, format="csv"),
    "parquet": partial(exported.write, format="parquet"),
    "extract": extract.write,
    "logs": server.write,
    "hanab-live": hanab_live.write_study,
}
_CANNOT_HOLD = {  # of a study with a study.toml
    "extract": "the moves, the codebook or the scales",
    "logs": "the codebook or the scales, and names each person by their first game",
    "hanab-live": "the surveys, consent, the codebook, or which players are AIs",
}


def read_study(path: Path, codebook: Codebook, strict: bool) -> Contents:
    """What the files at ``path`` hold. ``codebook`` serves those that bring none of their own."""
    with open_source(path) as source:
        if description := source.one(DESCRIPTION):
            read, notes, study = _read_described(source, description, codebook, strict)
        else:
            read, unread, listed = _read_games(source, codebook, strict)
            if not isinstance(read, exported.ExportReader):
                read_answers(read, {})
            notes = _account_for_files(source, unread, listed, read)
            study = read.contents(source.folders)
    if read.left_out:
        counts = Counter(what for what, _ in read.left_out)
        lost = " and ".join(counted(n, what) for what, n in counts.items())
        file, line, _, cause = read.left_out[0][1]
        first = FileError(file, line, cause)
        notes.insert(0, f"Left out {lost}; see study.problems. The first: {first}")
    if notes:
        warn(". ".join(notes))
    return study


def write_study(study: Contents, folder: Path, format: str) -> None:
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
        warn(f"{format} cannot hold {_CANNOT_HOLD[format]}; csv and parquet hold everything")


def _read_manifest(file: File) -> Manifest:
    """The manifest, if this version can read what it describes."""
    manifest = own_json(Manifest, file.text(), file.name)
    if manifest.format_version > FORMAT_VERSION:
        raise FileError(file.name, None, "is of a newer format; update hanabi-analysis to read it")
    if manifest.incomplete:
        cause = "says that the run which wrote this folder was interrupted; run it again"
        raise FileError(file.name, None, cause)
    return manifest


def _read_games(
    source: Source, codebook: Codebook, strict: bool
) -> tuple[Reader, list[File], set[str]]:
    """The reader, the files that it did not read, and those that a manifest lists."""
    listed = source.one(MANIFEST)
    manifest = _read_manifest(listed) if listed else Manifest("", frozenset())
    # An export of ours ends at its own log/, whatever folder it was written to.
    beyond = source.take(lambda file: listed and "/" in file.name)
    read = _reader(source, manifest, codebook, strict)
    return read, beyond + source.take(bool), set(manifest.files)


def _read_described(
    source: Source, file: File, codebook: Codebook, strict: bool
) -> tuple[Reader, list[str], Contents]:
    from hanabi_analysis.formats import study_toml  # pydantic is slow to import
    from hanabi_analysis.formats.described import describe, for_logs
    from hanabi_analysis.formats.stated_design import with_design

    described = study_toml.read(file.name, file.text())
    home = posixpath.dirname(file.path)

    def place(path: str) -> str:
        return posixpath.normpath(posixpath.join(home, path.replace("\\", "/")))

    def missing(what: str, path: str) -> FileError:
        names = {posixpath.relpath(f.path, home or ".") for f in source.files if f.kind}
        if what == "games":
            names = set(filter(None, map(posixpath.dirname, names))) or names
        return described.unknown("there is no file or folder", path, sorted(names), what)

    surveys = []
    for survey in described.surveys:
        if (found := source.at(place(survey.file))) is None:
            raise missing("file", survey.file)
        surveys.append(found)
    with source.part(place(described.games)) as games:
        if games is None:
            raise missing("games", described.games)
        read, unread, listed = _read_games(games, for_logs(codebook, described), strict)
        read.report(*encoding_problems(file.read(), file.name))
        describe(read, described, surveys)
        others = [f for f in source.outputs if not f.startswith(place(described.games))]
        games = games._replace(outputs=sorted({*games.outputs, *others}))
        notes = _account_for_files(games, unread + source.take(bool), listed, read)
    return read, notes, with_design(read.contents(source.folders + games.folders), described)


def _reader(source: Source, manifest: Manifest, codebook: Codebook, strict: bool) -> Reader:
    """Read the files as the first kind of study that they make up."""
    files = list(source.unread.values())
    names = {file.base for file in files}
    has_logs = any(file.kind == LOG and LOG_NAME.fullmatch(file.base) for file in files)
    if manifest.format in ("csv", "parquet"):
        if has_logs:
            raise FileError(source.path, None, "holds both logs and exported tables; move one")
        return exported.ExportReader(source, codebook, manifest)
    if has_logs:
        return server.ServerReader(source, codebook, strict)
    if DEALS in names:
        raise FileError(source.path, None, f"is an export of ours, but lacks its {MANIFEST}")
    if "games.csv" in names and manifest.format != "report":
        return extract.ExtractReader(source, codebook, strict)
    if any(file.kind in (JSON, TENSORS) for file in files):
        return hanab_live.LiveReader(source, codebook, strict)
    cause = "holds no game<ID>.log files, hanab.live games or games.csv"
    if source.outputs:
        cause += f" of its own; load one of our exports in it, such as {source.outputs[0]}"
    elif "participants.csv" in names and "games.csv" not in names:
        cause = "participants.csv needs its games.csv, which tells people from repeated surveys"
    raise FileError(source.path, None, cause)


def _account_for_files(
    source: Source, unread: list[File], listed: set[str], read: Reader
) -> list[str]:
    """Name in the problems what was not read, and return what the user should hear at once."""
    notes = []
    unread = [file for file in unread if file.path not in listed]
    unread = [file for file in unread if read.look_into(file) or file.kind]
    for file in unread:
        read.warn(file.name, None, "looks like data, and is not read with the other files")
    if unread:
        notes.append(f"Did not read {counted(len(unread), 'file')}, such as {unread[0].name}")
        may_be_survey = any(file.kind in (CSV, PACKED, OTHER) for file in unread)
        if may_be_survey and isinstance(read, hanab_live.LiveReader):
            hint = "name it there" if read.details else "`hanabi-analysis init` drafts one"
            notes.append(f"A survey is read through {DESCRIPTION}; {hint}")
    for folder in source.outputs:
        read.warn(folder, None, "is an export or report of ours, and is not read")
    games = {file for file in source.files if file.kind in (LOG, JSON)} - set(unread)
    games = {file for file in games if not file.path.startswith(tuple(source.outputs))}
    folders = {posixpath.dirname(file.name) for file in games if file.base != MANIFEST}
    for folder in folders - {""} if len(folders) > 1 else ():
        read.warn(f"{folder}/", None, "is read too; move it away if it is no part of this study")
    # Our tables are checked against each other. A log or a game can only be missed by its name.
    missing = sorted(listed - {file.path for file in source.files})
    of_tables = source.path.suffix.lower() == ".csv" or isinstance(read, exported.ExportReader)
    if missing and not of_tables:
        cause = f"lists {counted(len(missing), 'file')} that the folder lacks, such as {missing[0]}"
        read.warn(MANIFEST, None, cause)
        notes.append(f"{MANIFEST} {cause}")
        for name in missing:
            if match := re.fullmatch(r"log/survey(.+)\.log", name):
                read.doubt(match[1], name, None, "is missing, and may have held a refusal")
    return notes
