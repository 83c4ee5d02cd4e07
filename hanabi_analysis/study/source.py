"""Finding a study's files in a folder, in a zip, or as one file."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hanabi_analysis._files import os_errors
from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.text import decode_lines

MAX_FILE_BYTES = 64 * 2**20  # a game log has about 12 kB, and games.csv 54 bytes a game
LOG_NAME = re.compile(r"(game|survey)(.+)\.log", re.I)
_TIMES = "games.csv"


class File(NamedTuple):
    """A file of a study. A zip does not keep the time zone, so its files have no time."""

    name: str
    size: int
    modified: float | None
    read: Callable[[], bytes]

    def lines(self) -> list[str]:
        """The file's text."""
        if self.size > MAX_FILE_BYTES:
            raise FileError(self.name, None, f"is larger than {MAX_FILE_BYTES >> 20} MB")
        try:
            content = self.read()
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise FileError(self.name, None, f"cannot read: {cause}") from error
        return decode_lines(content, self.name)


class Source(NamedTuple):
    """A study's logs in order of name, and the ``games.csv`` that dates them."""

    logs: list[File]
    times: File | None


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Find the ``*.log`` files at ``path``. They can be read until the context ends."""
    if not path.exists():
        raise FileError(path, None, "no such file or folder")
    if path.is_dir():
        with os_errors(path, "read"):
            files = _in_folder(path)
        yield _sort(path, files)
    elif path.suffix.lower() == ".zip":
        try:
            with os_errors(path, "read"):
                archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise FileError(path, None, "is not a zip file, or is cut off") from error
        with archive:
            yield _sort(path, _in_zip(archive))
    elif path.suffix.lower() == ".log":
        yield Source([_on_disk(path)], None)
    else:
        raise FileError(path, None, "expected a folder, a .zip or a game<ID>.log file")


def _wanted(name: str) -> bool:
    return not name.startswith(".") and (name.lower().endswith(".log") or name.lower() == _TIMES)


def _on_disk(path: Path) -> File:
    try:
        status = path.stat()
    except OSError:  # reading it will fail too, and say why
        return File(path.name, 0, None, path.read_bytes)
    return File(path.name, status.st_size, status.st_mtime, path.read_bytes)


def _in_folder(folder: Path) -> list[File]:
    """The files in the folder and in its ``log/``. Given ``log/``, the times are beside it."""
    folders = [folder, *(p for p in folder.iterdir() if p.name.lower() == "log" and p.is_dir())]
    paths = [f / name for f in folders for name in os.listdir(f) if _wanted(name)]  # noqa: PTH208
    if (here := folder.resolve()).name.lower() == "log":
        paths += [path for path in here.parent.iterdir() if path.name.lower() == _TIMES]
    return [_on_disk(path) for path in paths]


def _in_zip(archive: zipfile.ZipFile) -> list[File]:
    return [
        File(name, member.file_size, None, partial(archive.read, member))
        for member in archive.infolist()
        if _wanted(name := PurePosixPath(member.filename.replace("\\", "/")).name)
    ]


def _sort(path: Path, files: list[File]) -> Source:
    logs = sorted((f for f in files if f.name.lower() != _TIMES), key=lambda f: f.name.lower())
    if not any(LOG_NAME.fullmatch(file.name) for file in logs):
        raise FileError(path, None, "holds no game<ID>.log files, nor a log folder with them")
    times = [file for file in files if file.name.lower() == _TIMES]
    if len(times) > 1:
        raise FileError(path, None, "holds more than one games.csv; load one study at a time")
    return Source(logs, times[0] if times else None)
