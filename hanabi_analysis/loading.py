"""Loading a study: choosing its reader, and accounting for every file."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hanabi_analysis.errors import FileError, counted, warn
from hanabi_analysis.formats import exported, extract, hanab_live, server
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
from hanabi_analysis.study.unsettled import Setting, Unsettled, as_toml
from hanabi_analysis.surveys import assembly, logged
from hanabi_analysis.surveys.config import StudyConfig, read_config
from hanabi_analysis.surveys.strikeout_rule import with_one_rule
from hanabi_analysis.text import WARNING, Problem, encoding_problems, own_json, quote


class Opened(NamedTuple):
    """A study's files, with its games read."""

    reader: Reader
    config: StudyConfig | None
    surveys: list[File]  # those that the config lists, in its order
    read: list[File]
    unread: list[File]
    ignored: Ignored
    folders: set[Path]  # that it is read from
    home: Path  # where its ``study.toml`` is, or belongs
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
    with open_study(path, codebook, strict) as opened:
        return finished(opened, path, strict, is_published)


def finished(
    opened: Opened, path: Path, strict: bool, is_published: Callable[[Contents], object]
) -> Contents:
    """The `assembled` study, which also knows of the files that were not read."""
    study = assembled(opened)
    if strict and study.errors:
        first = study.errors[0].problem
        raise FileError(first.file, first.line, first.message)
    notes = _notes_on_errors(study)
    if opened.unread and not is_published(study):
        notes += _notes_on_unread(opened)
        study = _with_unread(study, opened)
    if not opened.config and (outer := _config_around(path)) and not is_published(study):
        cause = f"this is only a part of the study of {outer}, which may list withdrawals"
        unread = (*study.refusals.unread, f"{cause}. Load that file's folder.")
        study = replace(study, refusals=study.refusals._replace(unread=unread))
    if notes := notes + opened.notes:
        warn("\n".join(notes))
    return study


@contextmanager
def open_study(path: Path, codebook: Codebook, strict: bool) -> Iterator[Opened]:
    """Read any ``study.toml``, and the games. Other files can be read meanwhile."""
    with open_source(path) as source:
        if file := _top_config(source):
            yield _open_with_config(source, file, codebook, strict)
        else:
            yield _read_games(source, codebook, strict, Ignored(home=source.wrapper))


def assembled(opened: Opened) -> Contents:
    """The study, with its surveys and its errors."""
    findings, config = opened.reader.findings(), opened.config
    damaged = _damaged(opened)
    problems = [*findings.study.problems, *(error.problem for error in damaged)]
    study = replace(
        findings.study, problems=problems, errors=damaged, folders=tuple(opened.folders)
    )
    findings = findings._replace(study=with_one_rule(study, config or StudyConfig()))
    if config is None:
        return assembly.without_config(findings)
    # An export holds its own design, and games without a survey need none.
    has_no_people = (
        isinstance(opened.reader, hanab_live.LiveReader) and not config.consent.withdrawn
    )
    if config.only_leaves_out() and (
        has_no_people or isinstance(opened.reader, exported.ExportReader)
    ):
        return assembly.less_withdrawn(findings, config)
    return assembly.assemble(findings, config, opened.surveys)


def _damaged(opened: Opened) -> tuple[Unsettled, ...]:
    """An error for each file, game or row that could not be read. One line settles them all."""
    files = {file.name: file for file in (*opened.read, *opened.unread)}
    entries = list(opened.config.ignore if opened.config else ())
    for what, (name, line, _, _) in opened.reader.left_out:
        path = opened.ignored.path(files[name]) if name in files else name
        holds_several = what == "row" or name.lower().endswith(("jsonl", "ndjson"))
        holds_several |= name in files and opened.reader.holds_several(files[name])
        entries.append(f"{path}:{line}" if line and holds_several and what != "file" else path)
    lines = f"ignore = {as_toml(list(dict.fromkeys(entries)))}"
    setting = Setting(lines, "above the first section" if opened.config else "in a new file", 0)
    errors = []
    for nth, (_, (name, line, _, cause)) in enumerate(reversed(opened.reader.left_out)):
        advice = "Correct or restore it, or leave it out."
        if "survey" in name.lower() or "participants" in name.lower():
            advice = "Restore it. If it holds no refusal of consent, you can leave it out."
        errors.append(Unsettled(name, line, f"{cause}. {advice}", None if nth else setting))
    return tuple(reversed(errors))


def _top_config(source: Source) -> File | None:
    """Take the ``study.toml``. One that lies deeper must be under its ``ignore``."""
    found = [file for file in source.unread.values() if file.base == DESCRIPTION]
    depth = min((file.path.count("/") for file in found), default=0)
    top = source.take(lambda file: file in found and file.path.count("/") == depth)
    if len(top) > 1:
        raise FileError(source.path, None, f"holds more than one {DESCRIPTION}; load one at a time")
    return top[0] if top else None


def _config_around(path: Path) -> Path | None:
    """The ``study.toml`` of a study that ``path`` lies in. An export of ours stands by itself."""
    path = path.resolve()
    for folder in [path, *path.parents]:
        if (folder / DESCRIPTION).is_file():
            return folder / DESCRIPTION
        if (folder / MANIFEST).is_file():
            break
    return None


def _notes_on_errors(study: Contents) -> list[str]:
    if not study.errors:
        return []
    return [
        f"The study has {counted(len(study.errors), 'error')}, so it lacks what is in doubt, and "
        f"gives no results. study.problems lists them. The first:\n{study.errors[0]}"
    ]


def _notes_on_unread(opened: Opened) -> list[str]:
    """A warning is due only for files that look like data, which the user may expect to be used."""
    data = [file for file in opened.unread if file.kind]
    if not data:
        return []
    note = f"Did not read {counted(len(data), 'file')}, such as {data[0].name}."
    may_be_survey = any(file.kind in (CSV, PACKED, OTHER) for file in data)
    if may_be_survey and isinstance(opened.reader, hanab_live.LiveReader):
        hint = "name it there" if opened.config else "`hanabi-analysis init` drafts one"
        note += f" A survey is read through {DESCRIPTION}; {hint}."
    return [note]


def _with_unread(study: Contents, opened: Opened) -> Contents:
    """The study with its unread files among its problems, and in the way of a public export."""
    problems = [
        Problem(file.name, None, WARNING, "is not read with the other files")
        for file in opened.unread
        if file not in opened.reader.no_games  # which have a warning already
    ]
    study = replace(study, problems=[*study.problems, *problems])
    if study.simulated:
        return study
    advice = opened.ignored.advice(opened.unread, opened.read, bool(opened.config))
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


def _read_games(source: Source, codebook: Codebook, strict: bool, ignored: Ignored) -> Opened:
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
    others = (*beyond, *rest, *reader.no_games, *source.strays.values())
    unread = [file for file in others if file.path not in ours]
    _note_folders(source, read, reader)
    notes = _note_missing(source, ours, reader)
    home = source.folders[1] if source.folders else source.path
    return Opened(reader, None, [], read, unread, ignored, source.homes(read), home, notes)


def _open_with_config(source: Source, file: File, codebook: Codebook, strict: bool) -> Opened:
    config = read_config(file.name, file.text())
    ignored = Ignored(config.ignore, posixpath.dirname(file.origin))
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
        return config.unknown("there is no file or folder", path, sorted(names), what)

    surveys = []
    for survey in config.surveys:
        if (found := source.at(place(survey.file))) is None:
            raise missing("file", survey.file)
        surveys.append(found._replace(ignored_lines=ignored.lines(found)))
    with source.part(place(config.games)) as part:
        if part is None:
            raise missing("games", config.games)
        part.ignore(ignored.has, ignored.lines)
        games = _read_games(part, logged.for_logs(codebook, config), strict, ignored)
    reader, unread = games.reader, games.unread
    reader.report(*encoding_problems(file.read(), file.name))
    if part is not source:
        _note_outputs(
            [out for out in source.outputs if not out.startswith(place(config.games))], reader
        )
        unread = [*unread, *source.take(bool), *source.strays.values()]
    for entry in ignored.unused():
        reader.warn(file.name, None, f"ignore lists {quote(entry)}, and there is no such file")
    return games._replace(
        config=config,
        surveys=surveys,
        home=source.folders[-1] / home if source.folders else source.path,
        read=[*games.read, file, *surveys],
        unread=unread,
        folders=games.folders | source.homes([file, *surveys]),
    )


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
        return server.ServerReader(source, codebook, strict, manifest.files)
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
            reader.may_refuse(match[1], name, None, "is missing, and may have held a refusal")
    return [f"{MANIFEST} {cause}"]
