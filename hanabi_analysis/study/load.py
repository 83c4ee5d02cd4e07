"""Loading a study."""

import os
import warnings
from pathlib import Path

from hanabi_analysis._files import StrPath
from hanabi_analysis.errors import FileError, HanabiAnalysisWarning, check_choice
from hanabi_analysis.formats.text import ERROR
from hanabi_analysis.study.download import fetch
from hanabi_analysis.study.server import ServerFiles
from hanabi_analysis.study.source import open_source
from hanabi_analysis.study.study import Study


def load_study(
    path: StrPath | None = None, *, snapshot: str | None = None, strict: bool = False
) -> Study:
    """Replay a study's logs, and link its games, people, times and surveys.

    Parameters
    ----------
    path
        A folder of the server's logs or its parent, a zip of either, or one log. The default is
        ``$HANABI_DATA``, else the public data, which is downloaded once and then cached.
    snapshot
        ``"paper"`` keeps what was public when the paper was written; see `Study.snapshot`.
    strict
        Raise at the first error. Otherwise a file that cannot be replayed is left out and listed
        in ``study.problems``, and one warning says how many were.
    """
    check_choice("snapshot", snapshot, (None, "paper"))
    with open_source(locate(path)) as source:
        read = ServerFiles(source, strict)
    if errors := [problem for problem in read.problems if problem.severity == ERROR]:
        file, line, _, cause = errors[0]
        counts = {"file": read.files_left_out, "games.csv row": len(errors) - read.files_left_out}
        lost = " and ".join(f"{n:,} {what}{'s' * (n > 1)}" for what, n in counts.items() if n)
        message = f"Left out {lost}; see study.problems. The first: {FileError(file, line, cause)}"
        warnings.warn(message, HanabiAnalysisWarning, stacklevel=2)
    study = Study(read.games.values(), read.surveys, read.problems)
    return study.snapshot(snapshot) if snapshot else study


def locate(path: StrPath | None) -> Path:
    """The given path, else ``$HANABI_DATA``, else the public data."""
    if path is not None:
        return Path(path).expanduser()
    if named := os.environ.get("HANABI_DATA"):
        if not (found := Path(named).expanduser()).exists():
            raise FileError(named, None, "no such file or folder (named by HANABI_DATA)")
        return found
    return fetch()
