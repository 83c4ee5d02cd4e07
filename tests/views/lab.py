"""A real JupyterLab on loopback, and a person who plays in it."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from nbformat.v4 import new_notebook
from playwright.sync_api import expect

PATIENCE = 120_000  # milliseconds, for a busy machine


class Lab:
    """A server with folders of its own, so that nobody's settings or trust come into it."""

    def __init__(self, folder):
        self.folder = folder
        homes = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
        self.env = os.environ | {name: str(folder / name) for name in homes}

    def open(self, page, name, cells, trusted=False):
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(
            new_notebook(cells=cells, metadata={"kernelspec": kernel}), self.folder / name
        )
        if trusted:
            command = [sys.executable, "-m", "nbformat.sign", str(self.folder / name)]
            subprocess.run(command, env=self.env, check=True, capture_output=True)
        page.context.set_offline(False)
        page.route(lambda url: not url.startswith(self.url), lambda route: route.abort())
        page.set_default_timeout(PATIENCE)
        page.set_viewport_size({"width": 1280, "height": 1400})
        page.goto(f"{self.url}lab/workspaces/{name[:-6]}/tree/{name}?token={self.token}")
        page.get_by_text("| Idle").wait_for()
        return page.locator(".jp-Notebook .jp-Cell")


@contextmanager
def running_lab(folder):
    lab = Lab(folder)
    settings = lab.folder / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        f"--ServerApp.root_dir={lab.folder}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    log = lab.folder / "server.log"
    with log.open("w") as out:
        command = [sys.executable, "-m", "jupyterlab", *options]
        server = subprocess.Popen(command, env=lab.env, stdout=out, stderr=out)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while "is running at" not in log.read_text():
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        [file] = (lab.folder / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
        about = json.loads(file.read_text())
        lab.url, lab.token = about["url"], about["token"]
        yield lab
    finally:
        server.terminate()
        server.wait()


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def run_cell(page, cell):
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")


def open_game(page, cell):
    """Run the cell of a game, and open the view that this run gives."""
    cell.locator(".jp-OutputArea .view").evaluate_all("views => views.forEach(v => v.remove())")
    run_cell(page, cell)
    press(cell, "Open the game")
    return cell.get_by_role("dialog")


def reload(page):
    page.once("dialog", lambda dialog: dialog.accept())  # about unsaved changes
    page.reload()
    page.get_by_text("| Idle").wait_for()


def play_to_the_end(page, table, by_keys, turns=100):
    """Hint if the rules forbid a discard, else play on every sixth turn, else discard."""
    status, log = table.locator(".status"), table.locator("li")
    for turn in range(1, turns + 1):
        expect(status).to_have_text(re.compile("Your turn|The game ends"), timeout=PATIENCE)
        if "ends" in status.inner_text():
            break
        made = log.count()
        kind = "p" if turn % 6 == 0 else "d" if table.locator("[value=d1]").is_enabled() else "h"
        button = table.locator(f"button[value^={kind}]:enabled").last
        if by_keys:
            page.keyboard.type(button.get_attribute("value"))
        elif turn < 4:
            button.dblclick(delay=150)  # slow enough for the partner to answer in between
        else:
            button.click()
        expect(status).to_have_text(re.compile("Your turn|The game ends"), timeout=PATIENCE)
        assert log.count() - made in (1, 2)
    return status.inner_text()
