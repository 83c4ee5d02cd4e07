import html
import itertools
import re
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pypdf
import pytest
import seaborn as sns
from matplotlib.colors import to_hex
from PIL import Image

import hanabi_analysis as ha
from hanabi_analysis import figures, stats
from hanabi_analysis.eger2017.questions import CODEBOOK, QUESTIONS

PEOPLE = stats.paper.figure_scores(6).assign(
    like=lambda rows: pd.Categorical.from_codes(
        np.arange(len(rows)) % 6 - 1, dtype=QUESTIONS["like"].dtype
    )
)
PEOPLE.attrs["codebook"] = CODEBOOK.wording()


@pytest.mark.parametrize(("width", "inches"), [("column", 3.5), ("page", 7.16), (4.8, 4.8)])
def test_any_figure_is_saved_at_print_size_with_legible_embedded_type(tmp_path, width, inches):
    figure, ax = plt.subplots(figsize=(12, 5))
    ax.plot([1, 2])
    ax.set_xlabel("A label", size=4)
    before = ax.get_position().bounds
    figures.save(figure, tmp_path / "new" / "v1.2", width)
    page = pypdf.PdfReader(tmp_path / "new" / "v1.2.pdf").pages[0]
    assert float(page.mediabox.width) == pytest.approx(72 * inches)
    for font in page["/Resources"]["/Font"].values():
        assert "/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"]
    assert min(map(float, re.findall(rb"([\d.]+) Tf", page.get_contents().get_data()))) >= 7
    with Image.open(tmp_path / "new" / "v1.2.png") as image:
        assert image.width == round(600 * inches)
    assert "<text" not in (tmp_path / "new" / "v1.2.svg").read_text()  # drawn as outlines
    assert (figure.get_figwidth(), ax.xaxis.label.get_fontsize()) == (12, 4)
    assert ax.get_position().bounds == before


@pytest.mark.slow
def test_two_runs_give_the_same_bytes(tmp_path):
    code = """import hanabi_analysis as ha, sys
ax = ha.figures.score_by(ha.stats.paper.figure_scores(6), "ai")
ha.figures.save(ax, sys.argv[1])"""
    for run in ("first", "second"):
        subprocess.run([sys.executable, "-c", code, tmp_path / run], check=True)
    for suffix in ("pdf", "svg", "png"):
        first, second = ((tmp_path / f"{run}.{suffix}").read_bytes() for run in ("first", "second"))
        assert first == second


def test_an_ai_keeps_its_colour_and_colours_differ_in_grey():
    palette = figures.palette(PEOPLE)
    assert figures.palette(PEOPLE.query("ai == 'intentional'")) == {
        "intentional": palette["intentional"]
    }
    for a, b in itertools.combinations(sns.utils.relative_luminance(list(palette.values())), 2):
        assert (max(a, b) + 0.05) / (min(a, b) + 0.05) > 2
    bars = figures.score_counts(PEOPLE.query("ai != 'outer'")).containers
    assert [to_hex(group[0].get_facecolor()).upper() for group in bars] == list(palette.values())[
        1:
    ]


def test_score_counts_are_the_data():
    bars = figures.score_counts(PEOPLE).containers
    assert [bar.get_height() for bar in bars[1]][17:21] == [5, 10, 6, 7]


def test_score_by_draws_each_point_mean_interval_and_n():
    ax = figures.score_by(PEOPLE, "like", by_ai=True)
    cells = PEOPLE.groupby(["like", "ai"]).score
    assert [line.get_ydata()[0] for line in ax.lines] == pytest.approx(cells.mean().tolist())
    assert [text.get_text() for text in ax.texts][:-1] == list(map(str, cells.size()))
    points, intervals = ax.collections[::2], ax.collections[1::2]
    assert [group.get_offsets()[:, 1].tolist() for group in points] == cells.agg(list).tolist()
    lows = [lines.get_segments()[0][0, 1] for lines in intervals]
    assert lows == pytest.approx(stats.means(PEOPLE, ["like", "ai"]).lower.tolist())
    assert ax.get_xlabel() == "Enjoyed playing with the AI (n = 186; 38 left out)"


def test_likert_bars_are_shares_centred_on_the_middle_answer():
    bars = figures.likert(PEOPLE, "like").containers
    shares = pd.crosstab(PEOPLE.ai, PEOPLE.like, normalize="index") * 100
    np.testing.assert_allclose([[bar.get_width() for bar in answer] for answer in bars], shares.T)
    assert [bar.get_center()[0] for bar in bars[2]] == pytest.approx([0, 0, 0], abs=1e-9)


def test_the_letter_plot_shows_the_models_letters():
    ax = figures.letter_plot("score ~ ai", PEOPLE)
    assert [text.get_text() for text in ax.texts] == ["a", "a", "b"]
    assert ax.get_xticklabels()[0].get_text() == "outer\nn = 79"


def test_mosaic_areas_are_the_sums(study):
    sums = stats.script.summed_like(study, "skill")
    areas = [tile.get_width() * tile.get_height() for tile in figures.mosaic(sums).patches]
    assert areas == pytest.approx((sums.like_sum / sums.like_sum.sum()).tolist())


def test_names_are_not_read_as_mathematics(tmp_path):
    games = PEOPLE.assign(ai=PEOPLE.ai.cat.rename_categories({"full": r"_$\bad{$"}))
    figures.save(figures.score_counts(games), tmp_path / "odd", "page")
    assert r"_$\bad{$" in pypdf.PdfReader(tmp_path / "odd.pdf").pages[0].extract_text()


def test_bad_plots_say_why(tmp_path):
    with pytest.raises(ha.HanabiAnalysisError, match="Did you mean 'like'"):
        figures.score_by(PEOPLE, "liked")
    with pytest.raises(ha.HanabiAnalysisError, match="nothing to plot"):
        figures.likert(PEOPLE[:0], "like")
    with pytest.raises(ha.HanabiAnalysisError, match="'column', 'page'"):
        figures.save(plt.figure(), tmp_path / "figure", "poster")


@pytest.mark.parametrize("width", [0, 88, True, None, float("nan")])
def test_a_width_that_is_not_in_inches_is_refused(tmp_path, width):
    with pytest.raises(ha.HanabiAnalysisError, match="inches"):
        figures.save(plt.figure(), tmp_path / "figure", width)


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_the_stamp_is_on_the_files_and_does_not_stay_on_the_figure(tmp_path, layout):
    figure, _ = plt.subplots(layout=layout)
    figures.save(figure, tmp_path / "before", height=2)
    figures.save(figure, tmp_path / "stamped", height=2, simulated=True)
    figures.save(figure, tmp_path / "after", height=2)
    page = pypdf.PdfReader(tmp_path / "stamped.pdf").pages[0]
    assert page.extract_text().count("Simulated data") == 1
    assert list(map(float, page.mediabox[2:])) == pytest.approx([252, 144])
    assert "Simulated" not in pypdf.PdfReader(tmp_path / "after.pdf").pages[0].extract_text()
    assert (tmp_path / "after.png").read_bytes() == (tmp_path / "before.png").read_bytes()


def test_a_plot_of_simulated_data_is_stamped_once(tmp_path, demo):
    figures.save(figures.score_counts(demo.games), tmp_path / "demo", simulated=True)
    assert pypdf.PdfReader(tmp_path / "demo.pdf").pages[0].extract_text().count("Simulated") == 1


def test_panels_can_say_that_they_are_simulated():
    assert figures.panels(simulated=True)[0].get_supxlabel() == "Simulated data"
    assert figures.panels(width=3.33)[0].get_supxlabel() == ""


def test_the_caption_is_kept_in_each_file(tmp_path):
    caption = "Scores ≥ 20 <by AI> & deck"
    figures.save(plt.figure(), tmp_path / "kept", caption=caption)
    with Image.open(tmp_path / "kept.png") as image:
        assert image.info["Description"] == caption
    assert pypdf.PdfReader(tmp_path / "kept.pdf").metadata.subject == caption
    assert html.escape(caption) in (tmp_path / "kept.svg").read_text(encoding="utf-8")


def test_what_draws_itself_keeps_its_shape_and_its_mark(tmp_path):
    class Square:
        simulated = True

        def _figure_(self, width):
            return plt.Figure((width, width))

    figures.save(Square(), tmp_path / "square", width=2)
    page = pypdf.PdfReader(tmp_path / "square.pdf").pages[0]
    assert list(map(float, page.mediabox[2:])) == pytest.approx([144, 144 + 72 * 0.16])
    assert page.extract_text() == "Simulated data"


def test_score_by_joins_a_persons_points_across_levels():
    rows = pd.DataFrame(
        {
            "participant": ["a", "b", "c", "a", "b", None, None],
            "ai": ["x", "x", "x", "y", "y", "x", "y"],
            "score": [1, 2, 3, 11, 12, 4, 14],
        }
    )
    lines, *points = figures.score_by(rows, "ai").collections
    assert [line[:, 1].tolist() for line in lines.get_segments()] == [[1, 11], [2, 12]]
    dots = {tuple(dot) for group in points for dot in group.get_offsets()}
    assert {tuple(end) for line in lines.get_segments() for end in line} < dots
    assert len(figures.score_by(rows.drop(columns="participant"), "ai").collections) == 2


def test_score_by_resamples_people_who_have_several_rows_in_a_group(demo):
    ax = figures.score_by(demo.games, "ai")
    drawn = [lines.get_segments()[0][:, 1] for lines in ax.collections[2::2]]
    expected = stats.means(demo.games, "ai", cluster="participant")[["lower", "upper"]]
    np.testing.assert_allclose(drawn, expected)


def test_score_by_orders_agreement_and_cuts_numbers_into_bands():
    rows = pd.DataFrame({"q": ["Agree", "Disagree"] * 2, "x": [1, 2, 8, 9], "score": 5})
    for ax, names in [
        (figures.score_by(rows, "q"), ["Disagree", "Agree"]),
        (figures.score_by(rows, "x", bands=2), ["1 to 2", "8 to 9"]),
    ]:
        assert [label.get_text() for label in ax.get_xticklabels()] == names


def test_a_trajectory_counts_each_person_once_in_each_span():
    scores = {
        "keen": [0, 2, 4, 6, 8, 8, 8, 8, 9],
        **{name: [12, 14, 17] for name in "abcd"},
        "once": [18],
    }
    rows = [(who, 2 * i + 1, s) for who, own in scores.items() for i, s in enumerate(own)]
    games = pd.DataFrame(rows[::-1], columns=["participant", "game_number", "score"]).assign(ai="x")
    ax = figures.trajectories(games, "x")
    assert ax.lines[0].get_ydata() == pytest.approx([66 / 6, 58 / 5, 73 / 5, 8, 9])
    assert [text.get_text() for text in ax.texts][:-1] == ["6", "5", "5", "1", "1"]
    assert len(ax.collections[1].get_segments()) == 3  # one person gets no interval


def test_a_trajectory_of_a_few_ratings_shows_each_game():
    ratings = {name: [5, None, 3 - place] for place, name in enumerate("abc")} | {"d": [1, 2, 6]}
    rows = [(who, n, rating) for who, own in ratings.items() for n, rating in enumerate(own, 4)]
    games = pd.DataFrame(rows, columns=["participant", "game_number", "trust"]).assign(ai="x")
    ax = figures.trajectories(games, "x", outcome="trust")
    assert ax.lines[0].get_xydata().tolist() == [[1, 4], [2, 2], [3, 3]]
    assert ax.get_ylabel() == "Trust"


def test_intervals_take_labelled_results_and_give_a_models_n_once():
    fits = {"all": stats.welch(PEOPLE), "some": stats.welch(PEOPLE[5:])}
    ax = figures.intervals(fits, "contrast")
    drawn = [line.get_xdata()[0] for line in ax.lines[:-1]]
    assert drawn == [*fits["all"].estimate, *fits["some"].estimate]
    assert [t.get_text() for t in ax.get_legend().texts] == ["all (n = 224)", "some (n = 219)"]
    assert not ax.texts
    means = figures.intervals(stats.means(PEOPLE.groupby("ai").head(9), "ai"), "ai", "mean")
    assert [text.get_text() for text in means.texts] == ["n = 9"] * 3
