import hashlib
import importlib.util
import io
import os
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import hanabi_analysis as ha
from hanabi_analysis.eger2017 import download
from tests.logs import game_log

FILES = {
    "games.csv": b"id,ai,deck,score,time,first\n",
    "log/gameaa.log": game_log().encode(),
    "participants.csv": b"id\n",
}
DIGEST = hashlib.sha256(b"".join(k.encode() + b"\0" + v + b"\0" for k, v in FILES.items()))


def archive(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as zipped:
        for name, content in files.items():
            zipped.writestr(f"HanabiData-abc/{name}", content)
    return buffer.getvalue()


GOOD = archive({"README.md": b"hello", "../escape": b"", "LICENSE": b"CC BY", **FILES})
UNSTATED = -1  # as a reply's length


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        replies = self.server.replies
        status, body, length = replies.pop(0) if len(replies) > 1 else replies[0]
        if status is None:
            self.server.closing.wait()
            return
        self.send_response(status)
        self.send_header("Location", "/moved.zip")
        if length != UNSTATED:
            self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_CONNECT(self):
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies, server.closing = 0, [(200, GOOD, None)], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HANABI_DATA_URL", f"http://127.0.0.1:{server.server_port}/data.zip")
        monkeypatch.setenv("HANABI_CACHE", str(tmp_path))
        for name in list(os.environ):
            if name.upper().endswith(("_PROXY", "_CA_BUNDLE")):
                monkeypatch.delenv(name)
        monkeypatch.delenv("HANABI_OFFLINE")
        monkeypatch.delenv("HANABI_DATA", raising=False)
        monkeypatch.setattr(download, "DIGEST", DIGEST.hexdigest())
        monkeypatch.setattr("time.sleep", lambda _: None)
        yield server
        server.closing.set()
        server.shutdown()


def test_the_data_is_downloaded_once_and_credited(server, tmp_path, capsys):
    server.replies = [(302, b"", None), (200, GOOD, None)]
    assert len(ha.load_study().games) == 1
    messages = capsys.readouterr().err
    assert all(words in messages for words in ("Downloading", "Eger", "CC BY 4.0"))
    folder = download.fetch()
    assert server.requests == 2
    kept = {path.relative_to(folder).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert kept == {*FILES, "LICENSE"}


def test_the_same_contents_in_other_bytes_pass(server):
    server.replies = [(200, archive(dict(reversed(FILES.items())), zipfile.ZIP_STORED), None)]
    assert (download.fetch() / "games.csv").read_bytes() == FILES["games.csv"]


def test_passing_faults_are_retried(server):
    server.replies = [(503, b"", None), (200, GOOD[:100], len(GOOD)), (200, GOOD, None)]
    assert download.fetch().is_dir()
    assert server.requests == 3


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        ((200, GOOD[:200], len(GOOD)), "broke off", 3),
        ((200, GOOD[:200], None), "whole zip", 1),
        ((200, b"<html>Please log in</html>", None), "whole zip", 1),
        ((200, archive(FILES | {"games.csv": b"changed"}), None), "other contents", 1),
        ((200, archive(FILES | {"log/../../extra": b""}), None), "other contents", 1),
        ((404, b"Not found", None), "HTTP 404", 3),
        ((None, b"", None), "timed out", 3),
    ],
    ids=["cut off", "short", "error page", "altered", "added to", "missing", "silent"],
)
def test_a_bad_download_leaves_nothing(server, tmp_path, monkeypatch, reply, cause, requests):
    if reply[0] is None:
        monkeypatch.setattr(download, "TIMEOUT", (5, 0.3))
    server.replies = [reply]
    with pytest.raises(ha.HanabiAnalysisError, match=cause):
        ha.load_study()
    assert server.requests == requests
    assert not list(tmp_path.iterdir())


def test_offline_names_the_ways_to_supply_the_data(server, monkeypatch):
    monkeypatch.setenv("HANABI_OFFLINE", "1")
    with pytest.raises(ha.HanabiAnalysisError, match=r"(?s)HANABI_DATA,.*HANABI_DATA_URL.*fetch"):
        ha.load_study()
    assert server.requests == 0


def test_an_altered_cache_is_never_used(server, monkeypatch):
    table = download.fetch() / "games.csv"
    table.write_text("edited")
    with monkeypatch.context() as offline:
        offline.setenv("HANABI_OFFLINE", "1")
        with pytest.raises(ha.HanabiAnalysisError, match="has been altered"):
            download.fetch()
    download.fetch()
    assert table.read_bytes() == FILES["games.csv"]


def test_the_fallback_does_not_wait_for_a_silent_server(server, monkeypatch):
    monkeypatch.setattr(download, "SHORT_TIMEOUT", (5, 0.3))
    server.replies = [(None, b"", None)]
    with pytest.warns(ha.HanabiAnalysisWarning, match="SIMULATED.*timed out"):
        assert ha.load_study(demo_if_unavailable=True).simulated
    assert server.requests == 1


@pytest.mark.parametrize("length", [None, UNSTATED])
def test_the_bar_ends_at_the_size_of_the_download(server, capsys, length):
    server.replies = [(200, GOOD, length)]
    download.fetch()
    assert f"Downloading: {len(GOOD) / 1000:.2f}kB" in capsys.readouterr().err.rpartition("\r")[2]


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("HTTPS_PROXY", "http://127.0.0.1:{port}", "the proxy refused"),
        ("HTTPS_PROXY", "socks5://127.0.0.1:{port}", "SOCKS proxy needs `pip install PySocks`"),
        ("REQUESTS_CA_BUNDLE", "gone.pem", "gone.pem, which REQUESTS_CA_BUNDLE names"),
        ("CURL_CA_BUNDLE", "gone.pem", "gone.pem, which CURL_CA_BUNDLE names"),
    ],
)
def test_a_fault_of_this_machine_is_named_and_the_demo_stands_in(
    server, monkeypatch, variable, value, cause
):
    if "socks" in value and importlib.util.find_spec("socks"):
        pytest.skip("with PySocks installed, a SOCKS proxy works")
    monkeypatch.setenv("HANABI_DATA_URL", f"https://127.0.0.1:{server.server_port}/data.zip")
    monkeypatch.setenv(variable, value.format(port=server.server_port))
    with pytest.warns(ha.HanabiAnalysisWarning, match=f"SIMULATED.*{cause}"):
        assert ha.load_study(demo_if_unavailable=True).simulated
