"""Downloading the public data once, and keeping it in a cache."""

import hashlib
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import platformdirs
from tqdm.utils import CallbackIOWrapper

from hanabi_analysis.errors import DataUnavailableError
from hanabi_analysis.files import locked, os_errors
from hanabi_analysis.progress import progress_bar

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

_ADVICE = f"""Supply it in one of these ways:
  - download {URL}
    elsewhere, and name the zip or its folder in HANABI_DATA, --data or load_study(path)
  - set HANABI_DATA_URL to a mirror of that archive
  - run `hanabi-analysis fetch` while online, without HANABI_OFFLINE"""


class _DownloadError(Exception):
    """Why a download failed, as the end of a sentence about its address."""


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
    problem = "The public data is not cached"
    if folder.exists():
        problem = "The cached public data has been altered"
    if os.environ.get("HANABI_OFFLINE", "").lower() not in ("", "0", "false", "no"):
        raise DataUnavailableError(f"{problem}, and HANABI_OFFLINE forbids a download. {_ADVICE}")
    url = os.environ.get("HANABI_DATA_URL") or URL
    try:
        files = _download(url, patient)
    except _DownloadError as error:
        raise DataUnavailableError(f"{problem}, and {url} {error}. {_ADVICE}") from None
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


def _download(url: str, patient: bool) -> dict[str, bytes]:
    import pooch  # slow to import, and needed once

    timeout, retries = (TIMEOUT, 2) if patient else (SHORT_TIMEOUT, 0)

    def save(url: str, path: str, _: object) -> None:
        # pooch's own bar ends at 0 B unless the server states the size, and GitHub may not.
        with Path(path).open("wb") as file, progress_bar("Downloading", None, "B") as bar:
            counted = CallbackIOWrapper(bar.update, file, "write")
            pooch.HTTPDownloader(timeout=timeout, chunk_size=2**16)(url, counted, None)

    try:
        with tempfile.TemporaryDirectory() as scratch:
            registry = pooch.Pooch(scratch, "", {"data.zip": None}, {"data.zip": url}, retries)
            return _unpack(registry.fetch("data.zip", downloader=save))
    except (OSError, ValueError) as error:  # the errors of requests are OSErrors
        raise _DownloadError(_cause(error)) from None


def _cause(error: Exception) -> str:
    """Why a request failed, and the setting to check if the fault is on this machine."""
    from requests import exceptions

    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, exceptions.ProxyError | exceptions.InvalidProxyURL) or status == 407:
        return "was not reached: the proxy refused, or did not answer; check HTTPS_PROXY"
    if isinstance(error, exceptions.InvalidSchema) and "SOCKS" in str(error):
        return "was not reached: your SOCKS proxy needs `pip install PySocks`"
    if isinstance(error, exceptions.HTTPError):
        return f"answered HTTP {status}"
    if isinstance(error, exceptions.Timeout):
        return "timed out"
    if isinstance(error, exceptions.SSLError) or "CA certificate bundle" in str(error):
        for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
            if bundle := os.environ.get(variable):
                return f"cannot be verified with {bundle}, which {variable} names; check that file"
        return "has a certificate that is not trusted"
    if isinstance(error, ValueError):
        return "is not an http or https address"
    if isinstance(error, exceptions.RequestException):
        return "could not be reached, or broke off"
    return f"could not be saved: {error}"


def _unpack(path: str) -> dict[str, bytes]:
    """The data files and the licence, by their paths below the archive's top folder."""
    try:
        with zipfile.ZipFile(path) as archive:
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
    with locked(cache), tempfile.TemporaryDirectory(dir=cache) as scratch:
        if _holds_the_data(folder):  # another process got there first
            return
        draft = Path(scratch, "data")
        (draft / "log").mkdir(parents=True)
        for name, content in files.items():
            (draft / name).write_bytes(content)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
