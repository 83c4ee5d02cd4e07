"""Paths, locks and the files that ship with the package. `output` does the writing."""

import hashlib
import os
import re
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hanabi_analysis.errors import FileError
from hanabi_analysis.text import decode

StrPath = str | os.PathLike[str]
_LOCKED: set[tuple[int, Path]] = set()  # each folder, after the thread that has locked it


def bundled(name: str) -> Path:
    """A shipped file or folder. It is inside an installed package, and beside it in a checkout."""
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


def file_id(name: str) -> str:
    """A form of any ID that is safe in a file's name. Different IDs stay different."""
    if name.replace("-", "").replace("_", "").isalnum() and len(name) <= 100:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    return re.sub(r"\W", "_", name[:60], flags=re.A) + "-" + digest[:8]


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Wait until no other run is using ``folder``. A killed run leaves no lock behind.

    A thread never waits for itself. Without ``wait``, a lock that is in use is a `FileError`.
    """
    from filelock import lock_descriptor  # slow to import

    claim = threading.get_ident(), folder.resolve()
    if wait and claim in _LOCKED:
        yield
        return
    with os_errors(folder, "read"):
        handle = _open_to_lock(folder)
    try:
        try:
            may_proceed = lock_descriptor(handle, blocking=wait)
        except OSError:  # some network drives have no locks
            may_proceed = wait
        if not may_proceed:
            raise FileError(folder, None, "is in use by another run")
        _LOCKED.add(claim)
        try:
            yield
        finally:
            _LOCKED.discard(claim)
    finally:
        os.close(handle)


def _open_to_lock(folder: Path) -> int:
    """Open the folder itself, so that no lock file joins the user's files.

    Windows cannot lock a folder, so there an empty temporary file stands for it.
    """
    if sys.platform != "win32":
        return os.open(folder, os.O_RDONLY)
    name = f"hanabi-analysis-{file_id(str(folder.resolve()))}.lock"
    return os.open(Path(tempfile.gettempdir(), name), os.O_CREAT | os.O_RDWR)
