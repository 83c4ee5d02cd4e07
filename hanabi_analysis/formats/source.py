"""Finding a study's files, in a folder or a zip."""

import os
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from hanabi_analysis.errors import FileError
from hanabi_analysis.files import locked, os_errors
from hanabi_analysis.output import LEDGER, MANIFEST, Manifest, digest, parse_ledger
from hanabi_analysis.study.schema import TABLES
from hanabi_analysis.text import decode, own_json, printable

DEALS = "deals.json"  # in our exports: what the tables do not hold
DESCRIPTION = "study.toml"
MB = 2**20
LOG, JSON, CSV, TENSORS, PACKED, OTHER = "log", "json", "csv", "tensors", "packed", "other"
_KINDS = {
    "log": LOG,
    "csv": CSV,
    "tsv": OTHER,
    "safetensors": TENSORS,
    **dict.fromkeys(["json", "jsonl", "ndjson"], JSON),
    **dict.fromkeys(["parquet", "xlsx", "xls", "ods", "sav", "zip", "tar", "tgz"], PACKED),
}
# A game takes about 12 kB as a log, 4 kB as JSON and 5 kB in moves.csv.
_MAX_LOG, _MAX_FILE, MAX_UNPACKED = 4 * MB, 1024 * MB, 4096 * MB
# Games pack to a thirtieth at best. A large zip that packs far better is mostly one thing repeated.
_MAX_PACKING, _SMALL_ZIP = 100, 64 * MB
_NO_DATA = (".", "~$", "__MACOSX", "__pycache__", "node_modules", "site-packages")
# Licences, code, notebooks and pictures. Any other file might record a refusal of consent.
_HARMLESS = re.compile(
    r"(licen[cs]e|copying)([-_][\w.-]+)?(\.(md|txt|rst))?|citation\.cff|thumbs\.db|desktop\.ini"
    r"|makefile|dockerfile|requirements[\w-]*\.txt|pyproject\.toml|environment\.ya?ml"
    r"|.*\.(py|pyc|r|rproj|jl|sh|bat|js|css|lock|tex|bib|sty|cls|ipynb|rmd|qmd)"
    r"|.*\.(png|jpe?g|gif|svg|webp|bmp|tiff?|eps|ico)"
)


class File(NamedTuple):
    """A file of a study."""

    path: str  # below the study's top folder, with forward slashes
    size: int
    open: Callable[[], bytes]
    origin: str  # its path from the folder or zip that was opened
    is_ours: bool = False  # whether we saved it, as a figure or a table, and it is unchanged
    ignored_lines: frozenset[int] = frozenset()

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.path[4:] if self.path[:4].lower() == "log/" else self.path

    @property
    def base(self) -> str:
        """Its own name in lower case, without the ``.txt`` that editors and browsers add."""
        name = self.path.rpartition("/")[2].lower()
        return name.removesuffix(".txt") if name.count(".") > 1 else name

    @property
    def kind(self) -> str | None:
        """What its name says that it holds, or None if it does not look like data."""
        stem, *endings = self.base.split(".")
        if endings and endings[-1] in _KINDS:
            return _KINDS[endings[-1]]
        if PACKED in map(_KINDS.get, endings):
            return PACKED
        renamed = stem.startswith(("game", "survey")) and endings in ([], ["txt"])
        return OTHER if renamed or self.base == DESCRIPTION or _KINDS.keys() & endings else None

    @property
    def is_passed_over(self) -> bool:
        """Whether it is known to be no part of a study."""
        return self.is_ours or (not self.kind and bool(_HARMLESS.fullmatch(self.base)))

    def read(self) -> bytes:
        """The file's bytes."""
        if self.size > _MAX_LOG:
            limit = _MAX_LOG if self.kind == LOG else _MAX_FILE
            if self.size > limit:
                raise FileError(self.name, None, f"is larger than the limit of {limit // MB:,} MB")
        try:
            return self.open()
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise FileError(self.name, None, f"cannot read: {cause}") from error

    def text(self) -> str:
        """The file's text."""
        return decode(self.read(), self.name)

    def lines(self) -> list[str]:
        """The file's lines, of which the ignored ones are empty."""
        lines = self.text().split("\n")
        for number in self.ignored_lines:
            if 0 < number <= len(lines):
                lines[number - 1] = ""
        return lines


class Source(NamedTuple):
    """The files at ``path``, those nearest the top first, and which are still unread."""

    path: Path
    files: list[File]
    folders: tuple[Path, ...]  # the one that was opened, then any between, and last the top
    outputs: list[str]  # the folders of our exports and reports within it, which are passed over
    unread: dict[str, File]  # by path; all but those that are passed over, or in `outputs`
    strays: dict[str, File]  # by path; others' files in `outputs`, which are read only by name
    top: str  # the path of the top folder, as an `origin`
    ignored: list[File]

    @property
    def wrapper(self) -> str:
        """The one folder that holds all of a zip's files, if there is one."""
        tops = {posixpath.dirname(file.origin).partition("/")[0] for file in self.files}
        return tops.pop() if len(tops) == 1 and not self.folders else ""

    def take(self, wanted: Callable[[File], object]) -> list[File]:
        """The unread files that are ``wanted``, which then count as read."""
        return [self.unread.pop(file.path) for file in list(self.unread.values()) if wanted(file)]

    def ignore(self, has: Callable[[File], bool], lines: Callable[[File], frozenset[int]]) -> None:
        """Drop each file that an ignore list ``has``, and mark the ignored ``lines`` of others."""
        for file in self.files:
            if has(file):
                self.ignored.append(file)
                self.unread.pop(file.path, None)
                self.strays.pop(file.path, None)
            elif file.path in self.unread:
                self.unread[file.path] = file._replace(ignored_lines=lines(file))

    def named(self, base: str) -> list[File]:
        """Take the files of this name."""
        return self.take(lambda file: file.base == base)

    def one(self, base: str) -> File | None:
        """Take the one file of this name."""
        files = self.named(base)
        if len(files) > 1:
            raise FileError(self.path, None, f"holds more than one {base}; load one at a time")
        return files[0] if files else None

    def at(self, path: str) -> File | None:
        """Take the file at ``path``, which starts from the top and may lead out of a folder."""
        matches = [file for file in self.files if file.path.lower() == path.lower()]
        if matches:
            file = min(matches, key=lambda file: file.path != path)  # the same case, if it is there
            self.unread.pop(file.path, None)
            self.strays.pop(file.path, None)
            return file
        if not self.folders or not (self.folders[-1] / path).is_file():
            return None
        return _on_disk(self.folders[-1] / path, path)._replace(origin=self._origin(path))

    @contextmanager
    def part(self, path: str) -> Iterator["Source | None"]:
        """Take the file or folder at ``path``, as a source of its own."""
        if posixpath.basename(path).lower() == "log":  # with the times beside it
            path = posixpath.dirname(path) or "."
        if path == ".":
            yield self
            return

        def inside(file: File) -> bool:
            return f"{file.path}/".lower().startswith(f"{path}/".lower())

        passed_over = [file for file in self.files if file.path.startswith(tuple(self.outputs))]
        files = self.take(inside) + list(filter(inside, passed_over))
        for file in files:
            self.strays.pop(file.path, None)
        if files and not path.lower().endswith(".zip"):
            folders = (self.folders[-1] / path, self.folders[-1]) if self.folders else ()
            yield _source(self.path / path, files, *folders)
        elif self.folders and (self.folders[-1] / path).exists():
            is_whole = (self.folders[-1] / path).is_dir() or path.lower().endswith(".zip")
            origin = self._origin(path if is_whole else posixpath.dirname(path))
            with open_source(self.folders[-1] / path, origin) as source:
                yield source
        else:
            yield None

    def _origin(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.top, path))

    def homes(self, files: Iterable[File]) -> set[Path]:
        """The folders that would no longer load if our output joined ``files`` in one of them."""
        if not self.folders:
            is_zip = self.path.suffix.lower() == ".zip"
            return set() if is_zip else {self.path.resolve().parent}
        holding = map(PurePosixPath, {posixpath.dirname(file.path) for file in files})
        inner = {parent for folder in holding for parent in (folder, *folder.parents)}
        return {path.resolve() for path in (*self.folders, *(self.folders[-1] / f for f in inner))}


@contextmanager
def open_source(path: Path, origin: str = "") -> Iterator[Source]:
    """Find the files at ``path``. They can be read until the context ends.

    ``origin`` is the way to them from a study's folder, if they lie outside it.
    """

    def source_of(files: list[File], *folders: Path) -> Source:
        files = [file._replace(origin=posixpath.join(origin, file.path)) for file in files]
        return _source(path, _with_ours_marked(files), *folders)

    if not path.exists():
        raise FileError(path, None, "no such file or folder")
    if path.is_dir():
        folder = path.resolve()
        if folder.name.lower() == "log" and (folder.parent / DESCRIPTION).exists():
            folder = folder.parent
        top = folder.parent if folder.name.lower() == "log" else folder
        with _undisturbed(top):
            files = _walk(folder, f"{folder.name}/" if top != folder else "", set())
            if top != folder:  # the times, a refusal or a manifest may lie beside log/
                files += _files_in(top)
            yield source_of(files, folder, top)
    elif path.name.lower() == DESCRIPTION:
        with open_source(path.parent) as source:
            yield source
    elif path.suffix.lower() == ".zip":
        with _archive(path) as archive:
            yield source_of(_in_zip(archive))
    elif path.suffix.lower() in (".csv", ".parquet"):  # a table comes with the others
        with _undisturbed(path.parent):
            tables = _tables_in(path.parent)
            if path.name not in [file.path for file in tables]:
                cause = "is not games.csv, participants.csv or an exported table"
                raise FileError(path, None, cause)
            yield source_of(tables)
    elif (file := _on_disk(path, path.name)).kind in (LOG, JSON, TENSORS):
        yield source_of([file])
    else:
        cause = "expected a folder, study.toml, or a .zip, .log, .json(l), .safetensors or .csv"
        raise FileError(path, None, cause)


def _undisturbed(folder: Path) -> AbstractContextManager[None]:
    """Lock a folder that holds our export, so that a new export cannot swap its files midway."""
    return locked(folder) if (folder / MANIFEST).exists() else nullcontext()


def _source(path: Path, files: list[File], *folders: Path) -> Source:
    """Start at the top folder that holds data, and pass over our own output below it."""
    data = [file for file in files if file.kind and not file.is_ours]
    top = posixpath.commonpath({posixpath.dirname(file.path) for file in data} or [""])
    origin = posixpath.commonpath({posixpath.dirname(file.origin) for file in data} or [""])
    if top:
        files = [file._replace(path=posixpath.relpath(file.path, top)) for file in files]
    manifests = [file for file in files if file.path.endswith(f"/{MANIFEST}")]
    outputs = sorted(file.path.removesuffix(MANIFEST) for file in manifests)
    listed = {path for file in manifests for path in _listed_by(file)}
    files.sort(key=lambda file: (file.name.count("/"), file.path.lower()))
    if folders:
        folders += (folders[0] / "log", folders[-1] / top)
    unread, strays = {}, {}
    for file in files:
        if file.is_passed_over or file.path in listed:
            continue
        if file.path.startswith(tuple(outputs)):
            strays[file.path] = file
        else:
            unread[file.path] = file
    return Source(path, files, folders, outputs, unread, strays, origin, [])


def _listed_by(manifest: File) -> list[str]:
    """The paths of a manifest and of its files. One that is damaged vouches for nothing."""
    with suppress(FileError):
        names = own_json(Manifest, manifest.text(), manifest.name).files
        return [manifest.path.removesuffix(MANIFEST) + name for name in (MANIFEST, *names)]
    return []


def _with_ours_marked(files: list[File]) -> list[File]:
    """Drop our ledgers, and set ``is_ours`` on each file that one of them lists unchanged."""
    versions: dict[str, set[str]] = {}
    for file in files:
        if file.base == LEDGER:
            with suppress(FileError):
                for name, digests in parse_ledger(file.read()).items():
                    versions[file.path.removesuffix(LEDGER) + name] = digests

    def marked(file: File) -> File:
        if file.path in versions:
            with suppress(FileError):
                return file._replace(is_ours=digest(file.read()) in versions[file.path])
        return file

    return [marked(file) for file in files if file.base != LEDGER]


def _is_hidden(name: str) -> bool:
    return name.startswith(_NO_DATA) and name != LEDGER


def _on_disk(entry: "Path | os.DirEntry[str]", path: str) -> File:
    def read() -> bytes:
        if not entry.is_file():
            raise OSError("it is missing, or is not an ordinary file")
        with open(entry, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()

    try:
        size = entry.stat().st_size
    except OSError:  # reading it will fail too, and say why
        size = 0
    return File(printable(path), size, read, path)


def _entries(folder: Path) -> "list[os.DirEntry[str]]":
    with os_errors(folder, "read"), os.scandir(folder) as entries:
        return sorted((e for e in entries if not _is_hidden(e.name)), key=lambda e: e.name)


def _walk(folder: Path, prefix: str, seen: set[Path]) -> list[File]:
    """The files in and below ``folder``. A folder that links lead to twice is read once."""
    seen.add(folder)
    files = []
    for entry in _entries(folder):
        if not entry.is_dir():
            files.append(_on_disk(entry, prefix + entry.name))
        elif (inner := Path(entry).resolve()) not in seen and not folder.is_relative_to(inner):
            files += _walk(inner, f"{prefix}{entry.name}/", seen)
    return files


def _files_in(folder: Path) -> list[File]:
    return [_on_disk(entry, entry.name) for entry in _entries(folder) if not entry.is_dir()]


def _tables_in(folder: Path) -> list[File]:
    files = _files_in(folder)
    return [f for f in files if f.base in (MANIFEST, DEALS) or f.base.rpartition(".")[0] in TABLES]


def _archive(path: Path) -> zipfile.ZipFile:
    try:
        with os_errors(path, "read"):
            archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise FileError(path, None, "is not a zip file, or is cut off") from error
    limit = min(MAX_UNPACKED, max(_SMALL_ZIP, _MAX_PACKING * path.stat().st_size))
    if sum(member.file_size for member in archive.infolist()) > limit:
        archive.close()
        cause = f"unpacks to more than the limit of {limit // MB:,} MB for a zip of its size"
        raise FileError(path, None, f"{cause}; if it is sound, unpack it and load the folder")
    return archive


def _in_zip(archive: zipfile.ZipFile) -> list[File]:
    files: dict[str, File] = {}
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/").lstrip("/"))
        if member.is_dir() or any(map(_is_hidden, path.parts)):
            continue
        while str(path) in files:  # a zip can hold one name twice
            path = path.with_stem(f"{path.stem} (again)")
        read = partial(archive.read, member)
        files[str(path)] = File(str(path), member.file_size, read, str(path))
    return list(files.values())
