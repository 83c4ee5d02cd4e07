"""Paths, locks and the files that ship with the package. `output` does the writing."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hanabi_analysis.errors import FileError
from hanabi_analysis.text import decode

StrPath = str | os.PathLike[str]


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
    """An ID, which can hold anything, as part of a file's name."""
    if name.replace("-", "").replace("_", "").isalnum() and len(name) <= 100:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    return re.sub(r"\W", "_", name[:60], flags=re.A) + "-" + digest[:8]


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
            lock = folder / ".hanabi-analysis.lock"
            handle = os.open(lock, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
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
