"""Writing files. One rule serves every writer: replace only a file that we wrote, unchanged.

A file is known by its SHA-256 digest. An export or a report has its digests in its manifest. Those
of figures, tables and pages are in a hidden ledger in their folder.
"""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from hanabi_analysis.errors import FileError
from hanabi_analysis.files import StrPath, file_text, locked, os_errors
from hanabi_analysis.text import own_json

MANIFEST = "hanabi-analysis.json"
LEDGER = ".hanabi-analysis.sha256"
_LEDGER_TITLE = b"# Files that hanabi-analysis saved. It replaces one only while it is unchanged.\n"
_LEDGER_LINE = re.compile(r"(?m)^([0-9a-f]{64})  ([^\r\n]+)")
_DRAFTS = ".hanabi-analysis.part"
_STRAY_DRAFT = re.compile(r"\.[0-9a-f]{32}\.part")  # as a killed `save_files` leaves them

Ledger = dict[str, set[str]]  # by a file's name, the digests of the versions that we wrote


class LeftOut(NamedTuple):
    """How many people and games a study no longer holds, and why."""

    reason: str
    people: int
    games: int


@dataclass
class Manifest:
    """The record of an export or a report. ``files`` lists what we wrote in its folder.

    While files are being swapped it is ``incomplete``, so that no reader trusts the folder and the
    next run knows what to clear. Before format version 4 it had none of the last three fields.
    """

    format: str
    files: tuple[str, ...]
    format_version: int = 1
    simulated: bool = False
    incomplete: bool = False
    audience: str | None = None  # "private", "public" or "anonymous"
    left_out: tuple[LeftOut, ...] = ()
    sha256: dict[str, str] | None = None


def digest(content: bytes) -> str:
    """The SHA-256 digest, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def _check_ours(path: Path, written: Collection[str]) -> None:
    """Refuse ``path`` unless it is free, or holds a version that we have ``written`` there."""
    if not os.path.lexists(path) or _digest_of(path) in written:
        return
    if path.is_dir():
        raise FileError(path, None, "is a folder")
    cause = "exists, and hanabi-analysis did not write it"
    if written:
        cause = "was changed after hanabi-analysis wrote it"
    advice = "Nothing was written. Choose another name or folder, or move this file away"
    raise FileError(path, None, f"{cause}. {advice}")


def _digest_of(path: Path) -> str | None:
    """The digest of an ordinary file. We write nothing else, so a link is never ours."""
    with os_errors(path, "read"):
        if path.is_symlink() or not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


# Single files.


def write_file(path: Path, content: bytes, replacing: bytes | None = None) -> None:
    """Write a file that is the user's from then on, such as a played game. No ledger lists it.

    The path must be free, or hold exactly what the caller is ``replacing``.
    """
    _check_ours(path, [] if replacing is None else [digest(replacing)])
    _write_atomically({path: content})


def write_named_file(path: StrPath, content: bytes, overwrite: bool) -> None:
    """Write a file that the user named. It replaces another only with ``overwrite``."""
    file = Path(path).expanduser()
    if file.is_file() and not overwrite:
        raise FileError(path, None, "exists; choose another name, or ask to overwrite it")
    with os_errors(path, "read"):
        present = file.read_bytes() if file.is_file() else None
    write_file(file, content, replacing=present)


def save_files(files: Mapping[Path, bytes]) -> None:
    """Save files that can be made again, such as figures. If one is refused, none is written."""
    folders: dict[Path, dict[Path, bytes]] = defaultdict(dict)
    for path, content in files.items():
        with os_errors(path, "write"):
            folders[path.parent.resolve()][path] = content
    for folder in filter(Path.is_dir, folders):  # so that a refusal leaves no new folder behind
        with locked(folder):
            _changes(folder, folders[folder])
    with ExitStack() as locks:
        changes: dict[Path, bytes] = {}
        for folder in sorted(folders):
            with os_errors(next(iter(folders[folder])), "write"):
                folder.mkdir(parents=True, exist_ok=True)
            locks.enter_context(locked(folder))
            changes |= _changes(folder, folders[folder])
        _write_atomically(changes)


def parse_ledger(content: bytes) -> Ledger:
    """The entries of a ledger. Other lines, such as the marks of a git merge, are passed over."""
    ledger: Ledger = defaultdict(set)
    for version, name in _LEDGER_LINE.findall(content.decode(errors="surrogateescape")):
        ledger[name].add(version)
    return ledger


def _changes(folder: Path, files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """What to write so that ``folder`` holds ``files``.

    The new ledger comes first, and lists the old version of each file beside the new one. So each
    file is still known as ours if the writing is cut short.
    """
    ledger, changed = _read_ledger(folder), {}
    for path, content in files.items():
        present = _digest_of(path)
        if present == digest(content):  # if it is the user's own, it stays theirs
            continue
        _check_ours(path, ledger[path.name])
        ledger[path.name] = {digest(content), present} if present else {digest(content)}
        changed[path] = content
    if not changed:
        return {}
    names = {*os.listdir(folder), *(path.name for path in changed)}  # noqa: PTH208
    lines = [f"{version}  {name}\n" for name in sorted(names) for version in sorted(ledger[name])]
    entries = "".join(lines).encode(errors="surrogateescape")
    return {folder / LEDGER: _LEDGER_TITLE + entries} | changed


def _read_ledger(folder: Path) -> Ledger:
    path = folder / LEDGER
    with os_errors(path, "read"):
        content = path.read_bytes() if path.is_file() else b""
    if _LEDGER_TITLE.strip() not in content:
        _check_ours(path, [])
    return parse_ledger(content)


def _write_atomically(files: Mapping[Path, bytes]) -> None:
    """Write drafts of all the files, and only then rename them into place."""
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


# Whole folders: exports and reports.


def write_folder(folder: Path, files: Mapping[str, bytes], manifest: Manifest) -> None:
    """Make ``files`` our output in ``folder``, in place of the whole of our earlier output.

    The last of ``files``, such as a site's index, goes first and arrives last.
    """
    with os_errors(folder, "write"):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        earlier = earlier_output(folder, manifest.format)
        for name in sorted(files.keys() - set(earlier.files)):
            _check_ours(folder / name, [])
        drafts = folder / _DRAFTS
        shutil.rmtree(drafts, ignore_errors=True)
        try:
            for name, content in files.items():
                with os_errors(folder / name, "write"):
                    (drafts / name).parent.mkdir(parents=True, exist_ok=True)
                    (drafts / name).write_bytes(content)
            digests = {name: digest(content) for name, content in files.items()}
            with os_errors(folder, "write"):
                _swap(folder, earlier, replace(manifest, files=tuple(files), sha256=digests))
        finally:
            shutil.rmtree(drafts, ignore_errors=True)


def read_manifest(folder: Path) -> Manifest | None:
    """The manifest of ``folder``, if it has one."""
    path = folder / MANIFEST
    return own_json(Manifest, file_text(path), path) if os.path.lexists(path) else None


def earlier_output(folder: Path, format: str) -> Manifest:
    """Our output in ``folder``, or an error if output of this ``format`` may not replace it."""
    manifest = read_manifest(folder) or Manifest(format, ())
    if manifest.format != format:
        cause = f"holds our {manifest.format} output; choose another for {format}"
        raise FileError(folder, None, cause)
    inside, digests = folder.resolve(), {}
    for name in manifest.files:
        path = folder / name
        if "\0" in name or not path.resolve().is_relative_to(inside):
            continue
        if manifest.sha256 is None:  # an older manifest has only names, which we trust
            written = _digest_of(path) or ""
        else:
            written = manifest.sha256.get(name, "")
        _check_ours(path, [written])
        digests[name] = written
    return replace(manifest, files=tuple(digests), sha256=digests)


def _swap(folder: Path, old: Manifest, new: Manifest) -> None:
    """Remove all old files, then write the new manifest, then move the new files in.

    So a folder that is called public never holds a row of the private export that it replaced.
    """
    drafts = folder / _DRAFTS

    def announce(manifest: Manifest) -> None:
        fields = asdict(manifest) | {
            "files": sorted(manifest.files),
            "sha256": dict(sorted((manifest.sha256 or {}).items())),
            "left_out": [count._asdict() for count in manifest.left_out],
        }
        (drafts / MANIFEST).write_bytes(json.dumps(fields, indent=1).encode() + b"\n")
        (drafts / MANIFEST).replace(folder / MANIFEST)

    announce(replace(old, incomplete=True))
    for name in sorted(old.files, key=lambda name: name != new.files[-1]):
        (folder / name).unlink(missing_ok=True)
    for inner in {(folder / name).parent for name in (*old.files, *new.files)}:
        inner.mkdir(parents=True, exist_ok=True)
        for stray in filter(_STRAY_DRAFT.fullmatch, os.listdir(inner)):  # noqa: PTH208
            (inner / stray).unlink()
    announce(replace(new, incomplete=True))
    for name in new.files:
        (drafts / name).replace(folder / name)
    for inner in {(folder / name).parent for name in old.files}:
        with suppress(OSError):  # it is not empty
            inner.rmdir()
    announce(new)
