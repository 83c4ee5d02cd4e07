"""Atomic output, and the files that ship with the package."""

import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hanabi_analysis.errors import FileError

MANIFEST = "hanabi-analysis.json"
StrPath = str | os.PathLike[str]


def bundled(name: str) -> Path:
    """Find ``data`` or ``notebooks``: inside an installed package, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parent / name


@contextmanager
def os_errors(path: StrPath, doing: str) -> Iterator[None]:
    """Turn an `OSError` into a `FileError` about ``path``."""
    try:
        yield
    except OSError as error:
        raise FileError(path, None, f"cannot {doing}: {error.strerror or error}") from error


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

    Earlier output of the same ``about["format"]`` is replaced whole, so that two studies never
    mix. Files that we did not write are never touched.
    """
    earlier = own_files(folder, str(about["format"]))
    for name in files:
        if name not in earlier and os.path.lexists(folder / name):
            cause = "exists, and hanabi-analysis did not write it; choose another folder"
            raise FileError(folder / name, None, cause)
    manifest = json.dumps({**about, "files": sorted(files)}, indent=1).encode() + b"\n"
    write_files({folder / name: data for name, data in {MANIFEST: manifest, **files}.items()})
    for name in earlier - set(files):
        with os_errors(folder / name, "remove"):
            (folder / name).unlink(missing_ok=True)


def own_files(folder: Path, format: str) -> set[str]:
    """The files in ``folder`` that its manifest lists. Refuses a folder of another format."""
    path = folder / MANIFEST
    if not path.exists():
        return set()
    try:
        with os_errors(path, "read"):
            manifest = json.loads(path.read_bytes())
        found, names = manifest["format"], set(manifest["files"])
        inside = folder.resolve()
        own = {name for name in names if (inside / name).resolve().is_relative_to(inside)}
    except (ValueError, KeyError, TypeError) as error:
        raise FileError(path, None, "is not a manifest of ours; choose another folder") from error
    if found != format:
        raise FileError(folder, None, f"holds our {found} output; choose another for {format}")
    return own
