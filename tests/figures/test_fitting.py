"""Long names and other scripts, checked on the figure as it is drawn."""

import io
import itertools
import warnings

import matplotlib as mpl
import numpy as np
import pandas as pd
import pypdf
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from hanabi_analysis import figures, stats
from hanabi_analysis.errors import HanabiAnalysisWarning
from tests.figures.frames import SEVEN

NAMES = ["gpt-4o-mini-2024-07-18 with chain of thought", "rainbow_dqn_other_play", "W" * 14]
WORDING = "I could rely on my partner to understand my hints, even when the situation was difficult"
ROWS = pd.DataFrame(
    {
        "participant": np.repeat(np.arange(28), 3).astype(str),
        "ai": NAMES * 28,
        "score": np.arange(84) % 25,
        "trust": SEVEN * 12,
        "again": SEVEN[::-1] * 12,
    }
)
ROWS.attrs["codebook"] = {"trust": {"title": WORDING}}
PEOPLE = ROWS.drop(columns="participant")
PLOTS = {
    "likert": lambda: figures.likert(ROWS, "trust"),
    "items": lambda: figures.likert(ROWS, ["trust", "again"]),
    "score_by": lambda: figures.score_by(ROWS, "ai"),
    "split": lambda: figures.score_by(ROWS, "trust", by_ai=True),
    "rating": lambda: figures.score_by(stats.coded(ROWS.assign(trust=ROWS.score)), "ai", "trust"),
    "letters": lambda: figures.letter_plot("score ~ ai", PEOPLE),
    "fitted": lambda: figures.fitted(
        "trust ~ score + ai", PEOPLE.astype({"trust": pd.CategoricalDtype(SEVEN, True)}), by="ai"
    ),
    "counts": lambda: figures.score_counts(ROWS),
    "intervals": lambda: figures.intervals(dict.fromkeys(NAMES, stats.welch(PEOPLE)), "contrast"),
}


def faults(figure):
    """The texts that leave the figure, and the pairs of upright texts that overlap."""
    drawn, draw = {}, Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            drawn[text] = text.get_window_extent(renderer)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", noting)
        figure.canvas.draw()
    page = figure.bbox.padded(1)
    found = [t for t, box in drawn.items() if not all(page.contains(*c) for c in box.corners())]
    upright = [text for text in drawn if text.get_rotation() % 90 == 0]
    pairs = itertools.combinations(upright, 2)
    return found + [(a, b) for a, b in pairs if drawn[a].padded(-1).overlaps(drawn[b].padded(-1))]


def test_the_check_sees_names_that_overlap_or_leave_the_figure():
    figure, [ax] = figures.panels(width="column")
    ax.set(xticks=[0, 0.3], xticklabels=NAMES[:2], xlabel=WORDING)
    assert {type(fault) for fault in faults(figure)} == {Text, tuple}


@pytest.mark.parametrize("plot", PLOTS)
def test_long_names_fit_a_column(plot, tmp_path, monkeypatch):
    ax, seen = PLOTS[plot](), []
    assert faults(ax.figure) == []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: seen.append(faults(figure)))
    figures.save(ax, tmp_path / plot, width=3.33)
    assert seen == [[], [], []]


@pytest.fixture
def shipped_fonts(monkeypatch):
    """Only matplotlib's own, of which STIX has one Japanese letter and none has Chinese."""
    fonts = [f for f in font_manager.fontManager.ttflist if f.fname.startswith(mpl.get_data_path())]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", fonts)


def test_a_name_in_another_script_takes_a_font_that_has_it(shipped_fonts, tmp_path):
    ax = figures.score_by(PEOPLE.replace(NAMES[0], "Aの"), "ai")
    ax.figure.savefig(io.BytesIO())  # as a notebook does; a warning would fail the test
    figures.save(ax, tmp_path / "named")
    page = pypdf.PdfReader(tmp_path / "named.pdf").pages[0]
    assert "の" in page.extract_text()
    assert any("STIX" in font["/BaseFont"] for font in page["/Resources"]["/Font"].values())


def test_a_script_that_no_font_has_gives_one_warning(shipped_fonts, tmp_path):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ax = figures.score_by(PEOPLE.replace(NAMES[0], "花火"), "trust", by_ai=True)
        ax.figure.savefig(io.BytesIO())
        figures.save(ax, tmp_path / "named")
    [warning] = caught
    assert warning.category is HanabiAnalysisWarning
    assert "no installed font has '火花'" in str(warning.message)
