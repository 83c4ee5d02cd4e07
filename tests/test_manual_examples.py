"""The examples of these pages, run as written, and what a reader would get from them."""

import re
from pathlib import Path

import pytest

import hanabi_analysis as ha

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a page's Python in an empty folder, and get its variables."""
    monkeypatch.chdir(tmp_path)

    def run(page):
        names = {}
        for block in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S):
            exec(block, names)
        return names

    return run


@pytest.fixture
def public_data(study, data, monkeypatch):
    monkeypatch.setenv("HANABI_DATA", str(data))


def test_abalone(run):
    names = run("abalone.md")
    assert len(names["best"].line) == 6
    assert [game.winner for game in names["games"]] == ["black"] * 5
    lengths = [len(game.moves) for game in names["games"]]
    assert names["size"].plies.item() == pytest.approx(sum(lengths) / 5)


def test_agents(run):
    names = run("agents.md")
    [gain] = names["gain"].itertuples()
    assert (gain.contrast, gain.n) == ("cautious - intentional", 100)
    assert gain.upper < 0
    discards_first = names["Trained"](lambda _: range(20, 0, -1))
    played = ha.simulate([discards_first, "full"], games=2, rules="standard")
    assert set(played.moves.query("seat == 0").action) == {"play", "discard"}


@pytest.mark.usefixtures("public_data")
def test_figures(run):
    names = run("figures.md")
    assert {path.name for path in Path().glob("[!.]*")} == {
        *("scores.tex", "scores.csv"),
        *("enjoyment.pdf", "enjoyment.svg", "enjoyment.png"),
    }
    tex = Path("scores.tex").read_text("utf-8")
    assert r"\label{tab:scores}" in tex
    assert re.search(r"intentional \$-\$ outer & 4\.3\d \[2\.\d+, 5\.\d+\]", tex)
    assert len(names["sentences"]) == 3


@pytest.mark.slow
@pytest.mark.usefixtures("public_data")
def test_human_model(run, study):
    with_people = ha.stats.means(study.games, "ai").set_index("ai")["mean"]["intentional"]
    assert run("human-model.md")["scores"]["mean"].item() == pytest.approx(with_people, abs=2)


@pytest.mark.usefixtures("public_data")
def test_views(run):
    names = run("views.md")
    saved = {"game.html", "explorer.html", "blunder.pdf", "blunder.svg", "blunder.png"}
    assert saved <= {path.name for path in Path().iterdir()}
    assert names["play"].participant not in Path("game.html").read_text("utf-8")
    assert names["plan"].groupby(["participant", "told"]).size().tolist() == [2] * 48


@pytest.mark.usefixtures("public_data")
def test_methods(run):
    names = run("methods.md")
    gains = names["result"].set_index("contrast").estimate
    assert gains["full - outer"] == pytest.approx(1.6, abs=0.5)  # by games, it would be 4.25
    assert names["tests"].set_index("term").p["ai"] < 0.001


@pytest.mark.usefixtures("public_data")
def test_the_readmes_first_example(tmp_path, monkeypatch, capsys):
    """Its way from an agent to a published study is followed in tests/views."""
    monkeypatch.chdir(tmp_path)
    readme = (DOCS.parent / "README.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", readme, re.S)[1], {})
    assert {path.suffix for path in Path().glob("enjoyment.*")} == {
        *(".pdf", ".svg", ".png"),
        *(".tex", ".csv"),
    }
    assert capsys.readouterr().out.count("95% CI") == 3
