import re

import numpy as np
import pandas as pd
import pytest

from hanabi_analysis import stats
from hanabi_analysis.figures import table
from tests.figures.frames import BALANCED, ODD
from tests.latex import ONE_COLUMN, TWO_COLUMNS, compile_paper

pytestmark = pytest.mark.needs_latex


def saved(folder, frames, **options):
    for name, frame in frames.items():
        table(frame, **options).save(folder / name)
    return [folder / f"{name}.tex" for name in frames]


def test_text_prints_as_it_is(tmp_path):
    paper = compile_paper(tmp_path, saved(tmp_path, {"odd": ODD}, caption=r"50% of \it & more"))
    text = paper.text.replace(" ", "")
    assert all(part in text for part in ("input{secret}", "[1]50%#1$x", "<.001", "50%OF"))
    assert not paper.faults


def test_common_symbols_compile(tmp_path):
    symbols = "≥ ≤ \N{MINUS SIGN} ± \N{MULTIPLICATION SIGN} ≈ ≠ → ∞ χ τ λ Δ"
    others = "χ² η²ₚ log₁₀ 10⁻⁷ 5\N{THIN SPACE}µs 20° “a”"
    others += " \N{EN DASH} — … Łódź e\N{COMBINING ACUTE ACCENT} ✓"
    frames = {"symbols": pd.DataFrame({"age ≥ 30": [symbols, others]})}
    text = compile_paper(tmp_path, saved(tmp_path, frames)).text
    assert all(symbol in text for symbol in symbols.split() if symbol not in "≠Δ")


def test_other_scripts_and_emoji_compile_in_every_part_of_a_table(tmp_path):
    frame = pd.DataFrame({"名": ["日本", "😀", "Gąska", "Ștefan† ™"], "n": 1})
    files = saved(tmp_path, {"scripts": {"東": frame}}, caption="京 Gąska", note="Я")
    text = "".join(compile_paper(tmp_path, files).text.split())
    assert all(f"[U+{ord(char):04X}]" in text for char in "名日本😀東京Я")
    assert text.count("[U+") == 7
    assert "日本" in files[0].read_text(encoding="utf-8")  # which XeLaTeX and LuaLaTeX print


def test_a_caption_makes_a_float_as_wide_as_it_needs(tmp_path):
    frames = {"narrow": stats.welch(BALANCED), "wide": pd.DataFrame(np.full((2, 14), 12.345))}
    bare, _ = (file.read_text() for file in saved(tmp_path, frames))
    assert bare.startswith(r"\begin{tabular}")
    assert bare.endswith("\\end{tabular}\n")
    files = saved(tmp_path, frames, caption="Scores", label="tab:scores")
    narrow, wide = (file.read_text() for file in files)
    assert narrow.startswith("\\begin{table}[tp]\n\\caption{Scores}\\label{tab:scores}")
    assert wide.startswith(r"\begin{table*}")
    assert not compile_paper(tmp_path, files).faults


def test_the_check_sees_a_table_that_cannot_fit(tmp_path):
    files = saved(tmp_path, {"vast": pd.DataFrame(np.full((2, 40), 12.345))})
    assert compile_paper(tmp_path, files).faults[0].startswith("vast.tex: Overfull")


@pytest.mark.parametrize("document_class", [TWO_COLUMNS, ONE_COLUMN])
def test_long_text_wraps_to_the_page(tmp_path, document_class):
    frames = {
        "long": pd.DataFrame({"long": ["many words " * 40], "longer": ["more " * 99]}),
        "uneven": pd.DataFrame(
            {"claim": "some words " * 4, "result": ["a remark " * 30, *"ab" * 4]}
        ),
        "names": pd.DataFrame({"a long header " * 3: [1.5], "agent": ["language_model_" * 9]}),
        "headed": {"a heading " * 30: ODD, "b": ODD},
    }
    files = saved(tmp_path, frames, note="A note. " * 30)
    assert not compile_paper(tmp_path, files, document_class).faults


@pytest.fixture(scope="module")
def results(demo):
    people, games = demo.participants, demo.games
    blocks = games.groupby(["participant", "ai"], observed=True).score.mean().reset_index()
    return {
        "equivalence": stats.welch(people, equivalent_within=2),
        "paired": stats.paired(blocks, "ai", "score", "participant"),
        "paired_equivalence": stats.paired(blocks, "ai", "score", equivalent_within=2),
        "logistic": stats.logistic("strikeout ~ ai + hanabiexp", people),
        "logistic_mixed": stats.logistic("strikeout ~ ai", games, group="participant"),
        "marginal_means": stats.marginal_means("score ~ ai + hanabiexp", people, "ai"),
        "reliability": stats.reliability(people, ["like", "skill", "intention"]),
        "sample": stats.sample(people, by="ai"),
        "means": stats.means(people, ["ai", "recent"]),
        "welch": stats.welch(people),
        "anova": stats.anova("score ~ ai * hanabiexp + boardgameexp", people),
        "coefficients": stats.coefficients("score ~ ai * hanabiexp", people),
        "tukey": stats.tukey("score ~ recent", people, "recent"),
        "mixed": stats.mixed("score ~ ai * log(game_number)", games),
        "mixed_pairs": stats.mixed("score ~ ai", games, pairs="ai"),
        "ordinal": stats.ordinal("like ~ ai + hanabiexp", people),
        "kendall": stats.kendall(people, ["boardgameexp", "hanabiexp", "like"], "score"),
        "bootstrap": stats.bootstrap(people, lambda rows: rows.score.mean(), resamples=20),
    }


@pytest.mark.parametrize("document_class", [TWO_COLUMNS, ONE_COLUMN])
def test_the_default_table_of_every_model_fits_a_column(tmp_path, results, document_class):
    files = saved(tmp_path, results, caption="A result")
    assert [file.name for file in files if "table*" in file.read_text()] == []
    assert not compile_paper(tmp_path, files, document_class).faults


def test_a_table_taller_than_a_page_is_continued_under_its_number(tmp_path):
    frames = {"tall": {"all": pd.DataFrame({"row": [f"r{i}x" for i in range(150)]})}, "next": ODD}
    files = saved(tmp_path, frames, caption="Rows")
    paper = compile_paper(tmp_path, files)
    assert not paper.faults
    assert sorted(re.findall(r"TABLE (\w+)", paper.text)) == ["I", "I", "I", "II"]
    assert re.findall(r"r(\d+)x", paper.text) == list(map(str, range(150)))
    assert re.findall(r"label{(.*?)}", files[0].read_text()) == ["tab:tall"]


def test_a_table_is_laid_out_for_a_one_column_paper_of_a_given_width(tmp_path):
    claims = pd.DataFrame({"claim": ["some words " * 9] * 30, "result": "a remark " * 7, "n": 1})
    shown = table(claims.assign(verdict="not reproduced"), caption="Claims")
    shown.save(tmp_path / "usual").save(tmp_path / "springer", width=4.8)
    faults = compile_paper(tmp_path, ["usual.tex", "springer.tex"], ONE_COLUMN).faults
    assert {fault.split(":")[0] for fault in faults} == {"usual.tex"}
