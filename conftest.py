"""What every test shares: no network, no display, and the rule for missing R, LaTeX or data."""

import atexit
import functools
import os
import shutil
import sys
import tempfile
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

import hanabi_analysis as ha
from hanabi_analysis.api import locate
from hanabi_analysis.cli import main
from hanabi_analysis.errors import DataUnavailableError
from hanabi_analysis.stats import engines

pytest_plugins = ["tests.nbval_plugin"]
# This is run by Sphinx.
collect_ignore = ["hanabi_analysis/report/book"]

os.environ["HANABI_OFFLINE"] = "1"
_SETTINGS = tempfile.TemporaryDirectory()  # so that no test draws or reads the user's own secret
os.environ["XDG_CONFIG_HOME"] = _SETTINGS.name
atexit.register(_SETTINGS.cleanup)
matplotlib.use("agg")  # not by MPLBACKEND, which kernels would inherit
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def lacking(reason):
    if os.environ.get("HANABI_REQUIRE_ALL") == "1":
        pytest.fail(f"{reason}, and HANABI_REQUIRE_ALL=1", pytrace=False)
    pytest.skip(reason)


def pytest_itemcollected(item):
    """A test that drives a browser or reads the real report is slow. One worker builds that."""
    fixtures = set(getattr(item, "fixturenames", ()))
    if fixtures & {"page", "site"}:
        item.add_marker(pytest.mark.slow)
    if "site" in fixtures:
        item.add_marker(pytest.mark.xdist_group("site"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_r") and (cause := engines.why_missing()):
        lacking(f"needs R: {cause}")
    if item.get_closest_marker("needs_latex") and not shutil.which("pdflatex"):
        lacking("needs pdflatex")


@pytest.fixture(autouse=True)
def _leave_no_figure():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture(scope="session")
def demo():
    return ha.demo_study()


@pytest.fixture(autouse=True)
def _docstring_examples(request, doctest_namespace, monkeypatch):
    """They have ``ha`` and a small demo as ``study``, and run in an empty folder."""
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace.update(ha=ha, study=_small_demo())
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))


@functools.cache
def _small_demo():
    return ha.demo_study(60)


@pytest.fixture(scope="session")
def data():
    """The folder of the public data."""
    try:
        return locate(None).absolute()
    except DataUnavailableError:
        lacking("needs the public data: run `make data`, or set HANABI_DATA")


@pytest.fixture(scope="session")
def study(data):
    study = ha.load_study(data, strict=True)
    if study.edition != "all":
        lacking("needs the public data, and HANABI_DATA names another study")
    return study


@pytest.fixture(scope="session")
def site(study, data, tmp_path_factory):
    """The folder of the report on the public data. ``HANABI_SITE`` may name one already built."""
    if built := os.environ.get("HANABI_SITE"):
        return Path(built).absolute()
    out = tmp_path_factory.mktemp("site")
    assert main(["report", "--data", str(data), "--out", str(out)]) == 0
    return out


@pytest.fixture(scope="session")
def samples():
    """A folder of game files from other servers and from hanab.live, which we may not ship."""
    if not os.environ.get("HANABI_SAMPLES"):
        pytest.skip("needs sample files from other sources: set HANABI_SAMPLES")
    return Path(os.environ["HANABI_SAMPLES"])


@pytest.fixture
def page():
    """A page in headless Chromium that can reach no network. A script error fails the test."""
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if program is None:
        lacking("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page, errors = browser.new_page(offline=True), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        browser.close()
    assert not errors


@pytest.fixture(params=["statsmodels", pytest.param("r", marks=pytest.mark.needs_r)])
def engine(request):
    return request.param
