"""Downloading the public data once, and keeping it in a cache."""

import hashlib
import io
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from hanabi_analysis.errors import DataUnavailableError
from hanabi_analysis.files import locked, os_errors

COMMIT = "a42e1b3dd920f389ca608fd1888c632d3e5865b7"
URL = f"https://github.com/yawgmoth/HanabiData/archive/{COMMIT}.zip"
# Of the contents: GitHub does not promise that an archive's own bytes stay the same.
DIGEST = "939c024ebb691b4e39c831bc65f6ccac7fb6de74f261f97cd68d9732660048fc"
CREDIT = (
    'Data: Eger, Martens and Alfaro Cordoba, "An Intentional AI for Hanabi", IEEE CIG 2017.\n'
    "https://github.com/yawgmoth/HanabiData, licensed CC BY 4.0: credit them when you publish."
)
TIMEOUT = (5.0, 30.0)  # seconds to connect, and of silence while reading
SHORT_TIMEOUT = (3.0, 8.0)
_MAX_BYTES = 256 * 2**20  # unpacked; the data has about 20 MB

_WAYS = f"""Supply it in one of these ways:
  - download {URL}
    elsewhere, and name the zip or its folder in HANABI_DATA, --data or load_study(path)
  - set HANABI_DATA_URL to a mirror of that archive
  - run `hanabi-analysis fetch` while online, without HANABI_OFFLINE"""


class _DownloadError(Exception):
    """What the address did, as the end of a sentence about it."""


def _cache_folder() -> Path:
    """Where the public data is kept."""
    root = os.environ.get("HANABI_CACHE") or platformdirs.user_cache_dir("hanabi-analysis")
    return Path(root).expanduser() / f"HanabiData-{COMMIT[:7]}"


def fetch(credit: bool = False, patient: bool = True) -> Path:
    """The folder of the public data, verified by content. Downloads it if need be.

    The data's credit is printed after a download, and always with ``credit``. Unless ``patient``, a
    server that is silent is given up on within seconds.
    """
    folder = _cache_folder()
    cached = _holds_the_data(folder)
    if not cached:
        _fill(folder, patient)
    if credit or not cached:
        print(CREDIT, file=sys.stderr)
    return folder


def _fill(folder: Path, patient: bool) -> None:
    lack = (
        "The cached public data has been altered"
        if folder.exists()
        else "The public data is not cached"
    )
    if os.environ.get("HANABI_OFFLINE", "").lower() not in ("", "0", "false", "no"):
        raise DataUnavailableError(f"{lack}, and HANABI_OFFLINE forbids a download. {_WAYS}")
    url = os.environ.get("HANABI_DATA_URL") or URL
    try:
        with os_errors(url, "save the download"):
            files = _unpack(_download(url, patient))
    except _DownloadError as error:
        raise DataUnavailableError(f"{lack}, and {url} {error}. {_WAYS}") from None
    with os_errors(folder, "write the cache"):
        _store(files, folder)


def digest(files: Mapping[str, bytes]) -> str:
    """SHA-256 over path, NUL, bytes, NUL of the data files, in order of their POSIX paths."""
    sha = hashlib.sha256()
    for name in sorted(filter(_is_data, files)):
        sha.update(name.encode() + b"\0" + files[name] + b"\0")
    return sha.hexdigest()


def _is_data(name: str) -> bool:
    return name in ("games.csv", "participants.csv") or name.startswith("log/")


def _holds_the_data(folder: Path) -> bool:
    try:
        paths = [*folder.glob("*.csv"), *folder.glob("log/[!.]*")]
        return digest({p.relative_to(folder).as_posix(): p.read_bytes() for p in paths}) == DIGEST
    except OSError:
        return False


def _download(url: str, patient: bool) -> bytes:
    import pooch  # both are slow to import, and needed once
    import requests

    timeout, retries = (TIMEOUT, 2) if patient else (SHORT_TIMEOUT, 0)
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=timeout, chunk_size=2**16)
    with tempfile.TemporaryDirectory() as scratch:
        archive = pooch.Pooch(scratch, "", {"data.zip": None}, {"data.zip": url}, retries)
        try:
            return Path(archive.fetch("data.zip", downloader=downloader)).read_bytes()
        except requests.HTTPError as error:
            cause = f"answered HTTP {getattr(error.response, 'status_code', 'error')}"
        except requests.Timeout:
            cause = "timed out"
        except requests.exceptions.SSLError:
            cause = "has a certificate that is not trusted"
        except ValueError:
            cause = "is not an http or https address"
        except requests.RequestException:
            cause = "could not be reached, or broke off"
    raise _DownloadError(cause)


def _unpack(content: bytes) -> dict[str, bytes]:
    """The data files and the licence, by their paths below the archive's top folder."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {
                m.filename.partition("/")[2]: m for m in archive.infolist() if not m.is_dir()
            }
            if sum(member.file_size for member in members.values()) > _MAX_BYTES:
                raise _DownloadError("sent far more than the data")
            files = {
                n: archive.read(m) for n, m in members.items() if _is_data(n) or n == "LICENSE"
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise _DownloadError("did not send a whole zip archive") from None
    if digest(files) != DIGEST:
        raise _DownloadError("sent other contents than the published data")
    return files


def _store(files: Mapping[str, bytes], folder: Path) -> None:
    """Write the files beside ``folder``, then rename them into place."""
    cache = folder.parent
    cache.mkdir(parents=True, exist_ok=True)
    with locked(cache), tempfile.TemporaryDirectory(dir=cache, prefix=".part-") as scratch:
        for left in cache.glob(".part-*/data"):  # by runs that were killed
            shutil.rmtree(left.parent, ignore_errors=True)
        draft = Path(scratch, "data")
        (draft / "log").mkdir(parents=True)
        for name, content in files.items():
            (draft / name).write_bytes(content)
        if folder.exists() and not _holds_the_data(folder):
            shutil.rmtree(folder)
        try:
            draft.rename(folder)
        except OSError:
            if not _holds_the_data(folder):  # else another process got there first
                raise
