"""Loading a study."""

import os
import warnings
from collections import Counter
from pathlib import Path

from hanabi_analysis._files import MANIFEST, StrPath
from hanabi_analysis._simulated import EVERYWHERE
from hanabi_analysis.errors import (
    DataUnavailableError,
    FileError,
    HanabiAnalysisWarning,
    check_choice,
)
from hanabi_analysis.study.demo import demo_study
from hanabi_analysis.study.download import fetch
from hanabi_analysis.study.readers.authors import ExtractReader
from hanabi_analysis.study.readers.base import Reader
from hanabi_analysis.study.readers.exported import ExportReader, read_manifest
from hanabi_analysis.study.readers.live import SUFFIXES, LiveReader
from hanabi_analysis.study.readers.server import LOG_NAME, ServerReader
from hanabi_analysis.study.readers.source import DEALS, Source, open_source
from hanabi_analysis.study.study import Study


def load_study(
    path: StrPath | None = None,
    *,
    snapshot: str | None = None,
    strict: bool = False,
    demo_if_unavailable: bool = False,
) -> Study:
    """Replay a study's logs, and link its games, people, times and surveys.

    Parameters
    ----------
    path
        A folder, a zip or one file: the server's logs, hanab.live games, the authors' two CSV
        files, or an export of ours. The default is ``$HANABI_DATA``, else the public data, which is
        downloaded once and then cached.
    snapshot
        ``"paper"`` keeps what was public when the paper was written; see `Study.snapshot`.
    strict
        Raise at the first error. Otherwise a file that cannot be replayed is left out and listed
        in ``study.problems``, and one warning says how many were.
    demo_if_unavailable
        Use `demo_study`, with a warning, if no study is named and the public data cannot be had.
        Every figure and table saved from then on is marked as simulated. A wrong ``path`` or
        ``$HANABI_DATA`` is an error all the same.

    >>> study.export("logs", "logs")
    >>> len(load_study("logs").participants)
    60
    """
    check_choice("snapshot", snapshot, (None, "paper"))
    found = locate_or_warn(path) if demo_if_unavailable else locate(path)
    study = demo_study() if found is None else _read(found, strict)
    if found is None:
        os.environ[EVERYWHERE] = "1"
    elif not study.simulated:
        os.environ.pop(EVERYWHERE, None)
    return study.snapshot(snapshot) if snapshot else study


def _read(path: Path, strict: bool) -> Study:
    with open_source(path) as source:
        read = _reader(source, strict)
    for folder in source.passed_over():
        read.warn(folder.name, None, "seems to hold games too, and is not read; load it by itself")
    if read.left_out:
        counts = Counter(what for what, _ in read.left_out)
        lost = " and ".join(f"{n:,} {what}{'s' * (n > 1)}" for what, n in counts.items())
        file, line, _, cause = read.left_out[0][1]
        message = f"Left out {lost}; see study.problems. The first: {FileError(file, line, cause)}"
        warnings.warn(message, HanabiAnalysisWarning, stacklevel=3)
    return Study(
        read.games.values(),
        read.surveys,
        read.problems,
        read.simulated,
        source.folders,
        read.owners,
    )


def _reader(source: Source, strict: bool) -> Reader:
    """Read the files as the first kind of study that they make up."""
    listed = source.find(MANIFEST)
    manifest = read_manifest(listed) if listed else {}
    has_logs = any(LOG_NAME.fullmatch(file.name) for file in source.files)
    if manifest.get("format") in ("csv", "parquet"):
        if has_logs:
            raise FileError(source.path, None, "holds both logs and exported tables; move one")
        return ExportReader(source, manifest)
    if has_logs:
        return ServerReader(source, strict)
    if source.find(DEALS):
        raise FileError(source.path, None, f"is an export of ours, but lacks its {MANIFEST}")
    if games := source.find("games.csv"):
        return ExtractReader(games, source.find("participants.csv"), strict)
    if set(source.ending_in(*SUFFIXES)) - {listed}:
        return LiveReader(source, strict)
    cause = "holds no game<ID>.log files, hanab.live games or games.csv"
    if source.find("participants.csv"):
        cause = "participants.csv needs its games.csv, which tells people from repeated surveys"
    raise FileError(source.path, None, cause)


def locate_or_warn(path: StrPath | None) -> Path | None:
    """As `locate`, but warn and return None if the public data cannot be had."""
    try:
        return locate(path, patient=False)
    except DataUnavailableError as error:
        message = f"Using SIMULATED data: no result will be about the real study. {error}"
        warnings.warn(message, HanabiAnalysisWarning, stacklevel=3)
        return None


def locate(path: StrPath | None, patient: bool = True) -> Path:
    """The given path, else ``$HANABI_DATA``, else the public data."""
    if path is not None:
        return Path(path).expanduser()
    if named := os.environ.get("HANABI_DATA"):
        if not (found := Path(named).expanduser()).exists():
            raise FileError(named, None, "no such file or folder (named by HANABI_DATA)")
        return found
    return fetch(patient=patient)
