"""Atomic output, to files and to folders, and the files that ship with the package."""

import hashlib
import json
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hanabi_analysis.errors import FileError
from hanabi_analysis.text import decode, own_json

StrPath = str | os.PathLike[str]
MANIFEST = "hanabi-analysis.json"
_DRAFTS = ".hanabi-analysis.part"
_STRAY_DRAFT = re.compile(r"\.[0-9a-f]{32}\.part")  # as a killed `write_files` leaves them


@dataclass
class Manifest:
    """What an output folder says of itself. ``files`` are those in it that are ours.

    While new files are moved into place it is ``incomplete``, and lists the old files and the new,
    so that no reader trusts the folder and the next run knows what to clear.
    """

    format: str
    files: frozenset[str]
    format_version: int = 1
    simulated: bool = False
    incomplete: bool = False


def bundled(name: str) -> Path:
    """Find such as ``notebooks``: inside an installed package, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parent / name


@contextmanager
def os_errors(path: StrPath, doing: str) -> Iterator[None]:
    """Turn an `OSError` into a `FileError` about ``path``."""
    try:
        yield
    except OSError as error:
        raise FileError(path, None, f"cannot {doing}: {error.strerror or error}") from error


def file_text(path: StrPath) -> str:
    """A file's text, in any of the usual encodings and line endings."""
    with os_errors(path, "read"):
        return decode(Path(path).expanduser().read_bytes(), str(path))


def target_file(path: StrPath, overwrite: bool) -> Path:
    """Where to write ``path``. Refuses a folder, and a file that is not to be overwritten."""
    target = Path(path).expanduser()
    if not overwrite and os.path.lexists(target):
        raise FileError(path, None, "exists; choose another name, or ask to overwrite it")
    if target.is_dir():
        raise FileError(path, None, "is a folder")
    return target


def file_id(name: str) -> str:
    """An ID, which can hold anything, as part of a file's name."""
    if name.replace("-", "").replace("_", "").isalnum() and len(name) <= 100:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    return re.sub(r"\W", "_", name[:60], flags=re.A) + "-" + digest[:8]


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write each file atomically. None replaces an older one until all are on disk."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            with os_errors(path, "write"):
                path.parent.mkdir(parents=True, exist_ok=True)
                drafts[path] = path.with_name(f".{uuid.uuid4().hex}.part")
                drafts[path].write_bytes(content)
        for path, draft in drafts.items():
            with os_errors(path, "write"):
                draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_folder(folder: Path, files: Mapping[str, bytes], about: Mapping[str, object]) -> None:
    """Make ``files`` our output in ``folder``, and list them with ``about`` in its manifest.

    Earlier output of the same ``about["format"]`` is replaced whole. Files that we did not write
    are never touched. The last of ``files``, such as a site's index, goes first and arrives last.
    """
    with os_errors(folder, "write"):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        earlier = own_files(folder, str(about["format"]))
        for name in files.keys() - earlier:
            if os.path.lexists(folder / name):
                cause = "exists, and hanabi-analysis did not write it; choose another folder"
                raise FileError(folder / name, None, cause)
        drafts = folder / _DRAFTS
        shutil.rmtree(drafts, ignore_errors=True)
        try:
            for name, content in files.items():
                with os_errors(folder / name, "write"):
                    (drafts / name).parent.mkdir(parents=True, exist_ok=True)
                    (drafts / name).write_bytes(content)
            with os_errors(folder, "write"):
                _swap(folder, list(files), earlier, about)
        finally:
            shutil.rmtree(drafts, ignore_errors=True)


def _swap(folder: Path, new: list[str], old: set[str], about: Mapping[str, object]) -> None:
    drafts = folder / _DRAFTS

    def announce(manifest: Mapping[str, object]) -> None:
        (drafts / MANIFEST).write_bytes(json.dumps(manifest, indent=1).encode() + b"\n")
        (drafts / MANIFEST).replace(folder / MANIFEST)

    announce({**about, "incomplete": True, "files": sorted({*old, *new})})
    for name in sorted(old, key=lambda name: name != new[-1]):
        (folder / name).unlink(missing_ok=True)
    for inner in {(folder / name).parent for name in (*old, *new)}:
        inner.mkdir(parents=True, exist_ok=True)
        for stray in filter(_STRAY_DRAFT.fullmatch, os.listdir(inner)):  # noqa: PTH208
            (inner / stray).unlink()
    for name in new:
        (drafts / name).replace(folder / name)
    announce({**about, "files": sorted(new)})


def own_files(folder: Path, format: str) -> set[str]:
    """The files in ``folder`` that its manifest lists. Refuses a folder of another format."""
    path = folder / MANIFEST
    if not path.exists():
        return set()
    manifest, inside = own_json(Manifest, file_text(path), path), folder.resolve()
    if (found := manifest.format) != format:
        raise FileError(folder, None, f"holds our {found} output; choose another for {format}")
    names = (name for name in manifest.files if "\0" not in name)
    return {name for name in names if (inside / name).resolve().is_relative_to(inside)}


@contextmanager
def locked(folder: Path, reading: bool = False, wait: bool = True) -> Iterator[None]:
    """Wait until no other process is writing to ``folder``. A killed one leaves no lock behind.

    Without ``wait``, a lock that cannot be had at once is a `FileError`.
    """
    if sys.platform == "win32":
        if reading:  # it is enough there that open files cannot be replaced
            yield
            return
        with os_errors(folder, "write while another run is writing here"):
            handle = os.open(folder / f"{_DRAFTS}.lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
    else:
        import fcntl

        with os_errors(folder, "read"):
            handle = os.open(folder, os.O_RDONLY)
    try:
        if sys.platform != "win32":
            kind = fcntl.LOCK_SH if reading else fcntl.LOCK_EX
            # Some network drives have no locks, and there a run that would wait goes ahead.
            with suppress(OSError) if wait else os_errors(folder, "lock"):
                fcntl.flock(handle, kind if wait else kind | fcntl.LOCK_NB)
        yield
    finally:
        os.close(handle)
