"""Loading a study: choosing its reader, and accounting for every file."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hanabi_analysis.errors import FileError, counted, warn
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
from hanabi_analysis.formats.unread import Ignored
from hanabi_analysis.output import MANIFEST, Manifest
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import LOG_NAME, Contents
from hanabi_analysis.study.schema import FORMAT_VERSION
from hanabi_analysis.text import WARNING, Problem, encoding_problems, own_json, quote


class _Games(NamedTuple):
    """The games of a source, and what became of its files."""

    reader: Reader
    read: list[File]
    unread: list[File]
    notes: list[str]  # what the user should hear at once


def read_study(
    path: Path,
    codebook: Codebook,
    strict: bool,
    is_published: Callable[[Contents], object] = lambda study: False,
) -> Contents:
    """What the files at ``path`` hold. ``codebook`` serves those that bring none of their own.

    Other files beside a study that ``is_published`` already are passed over.
    """
    with open_source(path) as source:
        if description := _top_description(source):
            games, study, ignored = _read_described(source, description, codebook, strict)
        else:
            games, ignored = _read_games(source, codebook, strict), Ignored(home=source.wrapper)
            if not isinstance(games.reader, exported.ExportReader):
                read_answers(games.reader, {})
            study = replace(games.reader.contents(), folders=tuple(source.homes(games.read)))
    notes = _notes_on_errors(games.reader)
    if games.unread and not is_published(study):
        notes += _notes_on_unread(games, has_config=bool(description))
        study = _with_unread(study, games, ignored, has_config=bool(description))
    if not description and (outer := _description_around(path)) and not is_published(study):
        cause = f"this is only a part of the study of {outer}, which may list withdrawals"
        unread = (*study.refusals.unread, f"{cause}. Load that file's folder.")
        study = replace(study, refusals=study.refusals._replace(unread=unread))
    if notes := notes + games.notes:
        warn(". ".join(notes))
    return study


def _top_description(source: Source) -> File | None:
    """Take the ``study.toml``. One that lies deeper must be under its ``ignore``."""
    found = [file for file in source.unread.values() if file.base == DESCRIPTION]
    depth = min((file.path.count("/") for file in found), default=0)
    top = source.take(lambda file: file in found and file.path.count("/") == depth)
    if len(top) > 1:
        raise FileError(source.path, None, f"holds more than one {DESCRIPTION}; load one at a time")
    return top[0] if top else None


def _description_around(path: Path) -> Path | None:
    """The ``study.toml`` of a study that ``path`` lies in. An export of ours stands by itself."""
    path = path.resolve()
    for folder in [path, *path.parents]:
        if (folder / DESCRIPTION).is_file():
            return folder / DESCRIPTION
        if (folder / MANIFEST).is_file():
            break
    return None


def _notes_on_errors(reader: Reader) -> list[str]:
    if not reader.left_out:
        return []
    counts = Counter(what for what, _ in reader.left_out)
    lost = " and ".join(counted(n, what) for what, n in counts.items())
    file, line, _, cause = reader.left_out[0][1]
    return [f"Left out {lost}; see study.problems. The first: {FileError(file, line, cause)}"]


def _notes_on_unread(games: _Games, has_config: bool) -> list[str]:
    """A warning is due only for files that look like data, which the user may expect to be used."""
    data = [file for file in games.unread if file.kind and file not in games.reader.no_games]
    if not data:
        return []
    notes = [f"Did not read {counted(len(data), 'file')}, such as {data[0].name}"]
    may_be_survey = any(file.kind in (CSV, PACKED, OTHER) for file in data)
    if may_be_survey and isinstance(games.reader, hanab_live.LiveReader):
        hint = "name it there" if has_config else "`hanabi-analysis init` drafts one"
        notes.append(f"A survey is read through {DESCRIPTION}; {hint}")
    return notes


def _with_unread(study: Contents, games: _Games, ignored: Ignored, has_config: bool) -> Contents:
    """The study with its unread files among its problems, and in the way of a public export."""
    problems = [
        Problem(file.name, None, WARNING, "is not read with the other files")
        for file in games.unread
        if file not in games.reader.no_games  # which have an error already
    ]
    study = replace(study, problems=[*study.problems, *problems])
    if study.simulated:
        return study
    advice = ignored.advice(games.unread, games.read, has_config)
    return replace(study, refusals=study.refusals._replace(unread=(advice,)))


def _read_manifest(file: File) -> Manifest:
    """The manifest, if this version can read what it describes."""
    manifest = own_json(Manifest, file.text(), file.name)
    if manifest.format_version > FORMAT_VERSION:
        raise FileError(file.name, None, "is of a newer format; update hanabi-analysis to read it")
    if manifest.incomplete:
        cause = "says that the run which wrote this folder was interrupted; run it again"
        raise FileError(file.name, None, cause)
    return manifest


def _read_games(source: Source, codebook: Codebook, strict: bool) -> _Games:
    listed = source.one(MANIFEST)
    manifest = _read_manifest(listed) if listed else Manifest("", ())
    ours = set(manifest.files)
    # An export of ours ends at its own log/, whatever folder it was written to.
    beyond = source.take(lambda file: listed and "/" in file.name)
    offered = list(source.unread.values())
    reader = _reader(source, manifest, codebook, strict)
    reader.details["left_out"] = manifest.left_out
    rest = source.take(bool)
    unused = {file.path for file in (*rest, *reader.no_games)}
    read = [file for file in offered if file.path not in unused]
    unread = [*beyond, *rest, *reader.no_games, *source.strays.values()]
    _note_folders(source, read, reader)
    notes = _note_missing(source, ours, reader)
    return _Games(reader, read, [file for file in unread if file.path not in ours], notes)


def _read_described(
    source: Source, file: File, codebook: Codebook, strict: bool
) -> tuple[_Games, Contents, Ignored]:
    from hanabi_analysis.formats import study_toml  # pydantic is slow to import
    from hanabi_analysis.formats.described import describe, for_logs
    from hanabi_analysis.formats.stated_design import with_design, without_withdrawn

    described = study_toml.read(file.name, file.text())
    ignored = Ignored(described.ignore, posixpath.dirname(file.origin))
    source.ignore(ignored.has, ignored.lines)
    if others := source.named(DESCRIPTION):
        cause = f"is a second {DESCRIPTION}; list its folder under `ignore`, or load one at a time"
        raise FileError(others[0].name, None, cause)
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
        surveys.append(found._replace(ignored_lines=ignored.lines(found)))
    with source.part(place(described.games)) as part:
        if part is None:
            raise missing("games", described.games)
        part.ignore(ignored.has, ignored.lines)
        games = _read_games(part, for_logs(codebook, described), strict)
        reader, respondents = games.reader, set[str]()
        reader.report(*encoding_problems(file.read(), file.name))
        # An export holds its own design, which a file that only lists what to leave out keeps.
        keeps_design = isinstance(reader, exported.ExportReader) and described.only_leaves_out()
        if not keeps_design:
            respondents = describe(reader, described, surveys)
    folders = part.homes(games.read) | source.homes([file, *surveys])
    if part is not source:
        elsewhere = [name for name in source.outputs if not name.startswith(place(described.games))]
        _note_outputs(elsewhere, reader)
        games = games._replace(unread=[*games.unread, *source.take(bool), *source.strays.values()])
    for entry in ignored.unused():
        reader.warn(file.name, None, f"ignore lists {quote(entry)}, and there is no such file")
    reader.someone_left = bool(described.withdrawn or described.exclude)
    study = replace(reader.contents(), folders=tuple(folders))
    if not keeps_design:
        study = with_design(study, described)
    study = without_withdrawn(study, described, reader.links, respondents)
    return games._replace(read=[*games.read, file, *surveys]), study, ignored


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


def _note_outputs(folders: list[str], reader: Reader) -> None:
    for folder in folders:
        reader.warn(folder, None, "is an export or report of ours, and is not read")


def _note_folders(source: Source, read: list[File], reader: Reader) -> None:
    """Name the folders that were passed over, and those that the games came from, if several."""
    _note_outputs(source.outputs, reader)
    folders = {posixpath.dirname(file.name) for file in read if file.kind in (LOG, JSON)}
    for folder in folders - {""} if len(folders) > 1 else ():
        reader.warn(f"{folder}/", None, "is read too; move it away if it is no part of this study")


def _note_missing(source: Source, listed: set[str], reader: Reader) -> list[str]:
    """Name the files that an export has lost, and return what the user should hear at once."""
    # Our tables are checked against each other. A log or a game can only be missed by its name.
    missing = sorted(listed - {file.path for file in source.files})
    of_tables = source.path.suffix.lower() == ".csv" or isinstance(reader, exported.ExportReader)
    if not missing or of_tables:
        return []
    cause = f"lists {counted(len(missing), 'file')} that the folder lacks, such as {missing[0]}"
    reader.warn(MANIFEST, None, cause)
    for name in missing:
        if match := re.fullmatch(r"log/survey(.+)\.log", name):
            reader.doubt(match[1], name, None, "is missing, and may have held a refusal")
    return [f"{MANIFEST} {cause}"]
