"""Finding a study's files in a folder, in a zip, or as one file."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hanabi_analysis._files import MANIFEST, os_errors
from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.text import decode_lines, printable
from hanabi_analysis.study.schema import TABLES

DEALS = "deals.json"  # in our exports: what the tables do not hold
MB = 2**20
# A game takes about 12 kB as a log, 4 kB as JSON and 5 kB in moves.csv.
MAX_BYTES = {
    ".log": 4 * MB,
    **dict.fromkeys([".json", ".jsonl", ".ndjson", ".csv", ".parquet"], 1024 * MB),
}
MAX_UNPACKED = 4096 * MB


class File(NamedTuple):
    """A file of a study. A zip does not keep the time zone, so its files have no time."""

    name: str
    size: int
    modified: float | None
    open: Callable[[], bytes]

    @property
    def suffix(self) -> str:
        """The name's ending, in lower case."""
        return _suffix(self.name)

    def read(self) -> bytes:
        """The file's bytes."""
        if self.size > (limit := MAX_BYTES[self.suffix]):
            raise FileError(self.name, None, f"is larger than the limit of {limit // MB:,} MB")
        try:
            return self.open()
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise FileError(self.name, None, f"cannot read: {cause}") from error

    def lines(self) -> list[str]:
        """The file's text."""
        return decode_lines(self.read(), self.name)


class Source(NamedTuple):
    """The files at ``path`` that may be a study's, in order of name."""

    path: Path
    files: list[File]
    folders: tuple[Path, ...] = ()  # where more files would join the study

    def passed_over(self) -> list[Path]:
        """The folders beside its files that seem to hold games too."""
        inner = [
            sub for folder in self.folders[:1] for sub in _inner(folder) if sub not in self.folders
        ]
        return [
            sub
            for sub in inner
            if any(sub.glob("[gG]ame*.log"))
            or (any(sub.glob("*.json*")) and not (sub / MANIFEST).exists())
        ]

    def find(self, name: str) -> File | None:
        """The one file of this name."""
        found = [file for file in self.files if file.name.lower() == name]
        if len(found) > 1:
            raise FileError(
                self.path, None, f"holds more than one {name}; load one study at a time"
            )
        return found[0] if found else None

    def ending_in(self, *suffixes: str) -> list[File]:
        """The files with one of these endings."""
        return [file for file in self.files if file.suffix in suffixes]


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Find the files at ``path``. They can be read until the context ends."""

    def source(files: list[File], *folders: Path) -> Source:
        return Source(path, sorted(files, key=lambda file: file.name.lower()), folders)

    if not path.exists():
        raise FileError(path, None, "no such file or folder")
    if path.is_dir():
        with os_errors(path, "read"):
            files, folders = _in_folder(path.resolve())
        yield source(files, *folders)
    elif path.suffix.lower() == ".zip":
        try:
            with os_errors(path, "read"):
                archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise FileError(path, None, "is not a zip file, or is cut off") from error
        with archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise FileError(
                    path, None, f"unpacks to more than the limit of {MAX_UNPACKED // MB:,} MB"
                )
            yield source(_in_zip(archive))
    elif path.suffix.lower() in (".csv", ".parquet"):  # a table comes with the others
        with os_errors(path, "read"):
            beside = _listed(path.parent)
        if path.name not in [file.name for file in beside if _is_table(file.name)]:
            raise FileError(path, None, "is not games.csv, participants.csv or an exported table")
        yield source([file for file in beside if _is_table(file.name)])
    elif path.suffix.lower() in MAX_BYTES:
        yield source([_on_disk(path)])
    else:
        raise FileError(
            path, None, "expected a folder, or a .zip, .log, .json, .jsonl or .csv file"
        )


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _wanted(name: str) -> bool:
    return not name.startswith((".", "~$")) and _suffix(name) in MAX_BYTES


def _is_table(name: str) -> bool:
    return name.lower() in (MANIFEST, DEALS) or name.lower().rpartition(".")[0] in TABLES


def _on_disk(path: "Path | os.DirEntry[str]") -> File:
    def read() -> bytes:
        if not path.is_file():
            raise OSError("it is missing, or is not an ordinary file")
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()

    try:
        status = path.stat()
    except OSError:  # reading it will fail too, and say why
        return File(printable(path.name), 0, None, read)
    return File(printable(path.name), status.st_size, status.st_mtime, read)


def _listed(folder: Path) -> list[File]:
    with os.scandir(folder) as entries:
        return [_on_disk(entry) for entry in entries if _wanted(entry.name)]


def _inner(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        return sorted(
            Path(e) for e in entries if e.is_dir() and not e.name.startswith((".", "__MACOSX"))
        )


def _in_folder(folder: Path) -> tuple[list[File], list[Path]]:
    """The files in the folder and its ``log/``, and those folders. Times are beside ``log/``."""
    inner = _inner(folder)
    folders = [folder, *(sub for sub in inner if sub.name.lower() == "log")]
    files = [file for each in folders for file in _listed(each)]
    if folder.name.lower() == "log":
        files += [file for file in _listed(folder.parent) if file.name.lower() == "games.csv"]
        folders.append(folder.parent)
    if not files and len(inner) == 1 and not inner[0].is_symlink():  # as a zip's top folder unpacks
        files, folders = _in_folder(inner[0])
        folders.append(folder)
    return files, folders


def _in_zip(archive: zipfile.ZipFile) -> list[File]:
    return [
        File(name, member.file_size, None, partial(archive.read, member))
        for member in archive.infolist()
        if _wanted(name := PurePosixPath(member.filename.replace("\\", "/")).name)
    ]
