"""The explorer's page, against `stats.means` and `stats.coefficients`."""

import itertools
import json
import re

import numpy as np
import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.errors import ArgumentError, InsufficientDataError
from hanabi_analysis.figures.survey_plots import banded


@pytest.fixture(scope="module")
def people():
    """An invented study, with every kind of column and with gaps."""
    rng, n = np.random.default_rng(0), 90
    trust = ["low", "<i>some</i>", "high", "total"]
    frame = pd.DataFrame(
        {
            "participant": [f"person-{i}" for i in range(n)],
            "worker": 7_654_300 + np.arange(n),
            "comment": "my own words",
            "ai": rng.choice(["Hal", "Eve"], n),
            "trust": pd.Categorical(rng.choice(trust[:3], n), trust, ordered=True),
            "score": pd.array(rng.integers(0, 26, n), "Int64"),
            "strikeout": pd.array(rng.random(n) < 0.3, "boolean"),
            "ai_misplays": rng.choice([0, 1, 2, 3], n, p=[0.5, 0.3, 0.17, 0.03]),
            "hints_played": rng.random(n) / 1000,
        },
        index=np.arange(n) // 2,
    )
    for name in ("ai", "trust", "score", "strikeout", "hints_played"):
        frame[name] = frame[name].mask(rng.random(n) < 0.1)
    return frame


def choose(page, y, x, split=False):
    page.get_by_label("Against").select_option(x)
    page.get_by_label("Outcome").select_option(y)
    if x != "ai":
        page.get_by_label("Split").select_option(index=int(split))


def rows(page, table):
    cells = "rows => rows.slice(1).map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"{table} tr").evaluate_all(cells)


def assert_shows(text, values):
    """The text has these values, to its last digit, and enough digits to mean something."""
    words = re.findall(r"-?[\d.]+", text.replace("\N{MINUS SIGN}", "-"))
    assert len(words) == len(values)
    for word, value in zip(words, values, strict=True):
        unit = 10.0 ** -len(word.partition(".")[2])
        assert abs(float(word) - value) <= 0.5001 * unit
        assert len(values) == 1 or unit <= (values[2] - values[1]) / 5 or values[1] == values[2]


def test_every_view_has_the_numbers_of_the_models(page, people):
    page.set_content(ha.figures.explore(people)._repr_html_())
    outcomes = ["trust", "score", "strikeout", "ai_misplays", "hints_played"]
    offered = page.locator("[name=x] option").evaluate_all("all => all.map(one => one.value)")
    assert offered == [*outcomes, "ai"]
    coded = ha.stats.coded(people).astype({"strikeout": "Float64"})
    for (y, x), split in itertools.product(itertools.permutations(outcomes, 2), [False, True]):
        choose(page, y, x, split)
        groups = coded.groupby("ai") if split else [("everyone", coded)]
        for (who, slope, n, dropped), (group, own) in zip(
            rows(page, ".slopes"), groups, strict=True
        ):
            fit = ha.stats.coefficients(f"{y} ~ {x}", own).iloc[1]
            assert (who, int(n), int(dropped)) == (group, fit.n, fit.dropped)
            assert_shows(slope, [fit.estimate, fit.lower, fit.upper])

        level = banded(people[x], 5) if x in ("score", "hints_played") else people[x]
        means = ha.stats.means(people.assign(level=level), ["ai", "level"][not split :], y)
        shown = [row for row in rows(page, ".means") if row[3] != "0"]
        for (_, _, text, n), mean in zip(shown, means.query("n > 0").itertuples(), strict=True):
            assert int(n) == mean.n
            count = 3 if mean.n >= 5 else 1 if mean.n >= 3 else 0
            assert_shows(text, [mean.mean, mean.lower, mean.upper][:count])
        assert page.locator("svg text").count() == (means.n >= 3).sum()


def test_points_lie_at_their_means(page, people):
    page.set_content(ha.figures.explore(people)._repr_html_())

    def middles(selector):
        boxes = [part.bounding_box() for part in page.locator(selector).all()]
        return [box["y"] + box["height"] / 2 for box in boxes]

    for y in ("trust", "score", "hints_played"):
        choose(page, y, "ai")
        ticks = page.locator(".ticks div").all_inner_texts()
        if y == "trust":
            assert ticks == list(people.trust.cat.categories)
        values = [1, 2, 3, 4] if y == "trust" else list(map(float, ticks))
        expected = np.interp(ha.stats.means(people, "ai", y)["mean"], values, middles(".ticks div"))
        assert middles("svg text") == pytest.approx(expected, abs=2)
    choose(page, "score", "score")
    assert page.get_by_text("Choose two different things").is_visible()
    assert not page.locator(".chart").is_visible()


def test_enjoyment_falls_with_experience_in_the_public_data(page, study):
    page.set_content(ha.figures.explore(study.participants)._repr_html_())
    page.get_by_label("Outcome").select_option("Enjoyed playing with the AI")
    page.get_by_label("Against").select_option("Hanabi games played before")
    page.get_by_label("Split").select_option("by AI")
    slopes = {
        who: slope[:5].replace("\N{MINUS SIGN}", "-") for who, slope, *_ in rows(page, ".slopes")
    }
    assert slopes == {"outer": "-0.42", "full": "-0.28", "intentional": "-0.41"}
    assert "imulated" not in page.locator(".view").inner_text()


@pytest.mark.parametrize(
    ("y", "x"), [("trust", "hints_played"), ("score", "strikeout"), ("strikeout", "ai")]
)
def test_the_line_of_code_saves_the_plot(page, people, y, x, tmp_path, monkeypatch):
    page.set_content(ha.figures.explore(people, name="mine")._repr_html_())
    choose(page, y, x, split=True)
    monkeypatch.chdir(tmp_path)
    exec(page.locator("code").inner_text(), {"ha": ha, "mine": people})
    assert (tmp_path / f"{y}_by_{x}.pdf").exists()


def content(people, **options):
    html = ha.figures.explore(people, **options)._repr_html_()
    return json.loads(re.search(r'"application/json">(.*)</script>', html)[1])["data"]


def test_the_page_holds_summaries_only(people):
    html = ha.figures.explore(people)._repr_html_()
    assert not re.search("person-|76543|my own words", html)
    assert content(people.sample(frac=1, random_state=0)) == content(people)
    assert len(ha.figures.explore(pd.concat([people] * 50))._repr_html_()) < 1.2 * len(html)


def test_it_says_what_a_reader_must_know(people, demo):
    assert "simulated data" in ha.figures.explore(demo.participants)._repr_html_()
    assert content(people)["notes"] == [
        f"A split by AI leaves out the rows that have none ({people.ai.isna().sum()})."
    ]
    once, twice = (content(pd.concat([people] * n))["pairs"]["score"]["trust"][0] for n in (1, 2))
    assert twice["slope"] == once["slope"]
    assert content(people.assign(score=np.nan))["notes"][0].endswith(
        "too few rows have a value: score."
    )
    assert "publish" not in content(demo.participants)["pairs"]


def test_columns_of_ones_own(people):
    frame = people.drop(columns="ai").assign(**{"time (s)": 2.5, "twice": 2 * people.score})
    data = content(frame, columns={"time (s)": "Time", "score": "Points", "twice": "Twice"})
    assert [variable["title"] for variable in data["variables"]] == ["Points", "Time", "Twice"]
    assert data["pairs"]["score"]["time (s)"][0]["slope"] == []
    assert data["pairs"]["time (s)"]["score"][0]["slope"] == []
    assert data["pairs"]["score"]["twice"][0]["slope"] == []  # an exact line has no interval


def test_what_cannot_be_explored_is_refused(people):
    for name in ("participant", "comment"):
        with pytest.raises(ArgumentError, match=f"cannot explore '{name}'"):
            ha.figures.explore(people, columns=["score", name])
    with pytest.raises(ha.HanabiAnalysisError, match="scroe"):
        ha.figures.explore(people, columns=["scroe", "trust"])
    with pytest.raises(InsufficientDataError):
        ha.figures.explore(people.iloc[:0])


def test_the_choices_are_still_there_after_back(page, people, tmp_path):
    ha.figures.explore(people).save(tmp_path / "explorer.html")
    (tmp_path / "other.html").write_text("another page")
    page.goto((tmp_path / "explorer.html").as_uri())
    first = page.locator("code").inner_text()
    choose(page, "trust", "strikeout", split=True)
    chosen = page.locator("code").inner_text()
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    assert page.locator("code").inner_text() == chosen != first
