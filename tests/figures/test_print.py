"""What goes into a paper: the same words and p-values in sentences, tables and figures."""

import re

import docx
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import hanabi_analysis as ha
from hanabi_analysis import figures, stats
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.figures import table
from hanabi_analysis.metadata import with_wording
from hanabi_analysis.wording import SYMBOL, Prose, apa_p
from tests.latex import compile_paper

MINUS, TIMES = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}"
ODD = r"<b>p = t</b> 5% $x_1$ & \input{no} #~^ 中文 się"


def study_frame(title="Trust"):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"participant": np.repeat(range(24), 2).astype(str)})
    data["ai"], data["cond"] = ["bot-mine", "full"] * 24, np.repeat(["h", "s"], 24)
    data["score"] = rng.integers(5, 20, 48) + np.repeat(rng.integers(0, 6, 24), 2)
    data["y"] = rng.normal(size=48) + np.repeat(rng.normal(size=24), 2)
    data["q"] = pd.cut(data.y, [-9, -0.5, 0.5, 9], labels=["lo", "mid", "hi"])
    words = {
        "ai": {"title": "AI", "labels": {"bot-mine": "Ours"}, "measured": True},
        "cond": {"title": "Explanations", "labels": {"h": "hidden", "s": "shown"}},
        "y": {"title": title},
        "q": {"title": "Liking", "labels": {"lo": "low", "mid": "middle", "hi": "high"}},
    }
    return with_wording(data, words)


def one_each(data):
    return data.iloc[[2 * i + i % 2 for i in range(24)]]


def test_only_our_symbols_are_italic():
    result = stats.paired(study_frame(ODD), outcome="y")
    page, tex = (stats.sentences(result, format)[0] for format in ("html", "latex"))
    assert re.findall("<i>(.*?)</i>", page) == list("tpgVp")
    assert re.findall(r"\\textit\{(.*?)\}", tex) == list("tpgVp")
    assert "&lt;b&gt;p = t&lt;/b&gt;" in page
    assert ODD in stats.sentences(result)[0]
    with pytest.raises(ArgumentError, match="latex"):
        stats.sentences(result, format="tex")


@pytest.mark.needs_latex
def test_sentences_compile_whatever_the_words_hold(tmp_path):
    data = one_each(study_frame(ODD))
    results = stats.anova("y ~ ai", data), stats.kendall(data, "y", "score")
    said = [text for result in results for text in stats.sentences(result, "latex")]
    codes = [*range(0x500), *range(0x2000, 0x2300), 0xFEFF, 0x1F600]
    said += [Prose(f"a{chr(code)}b").latex() for code in codes]
    (tmp_path / "said.tex").write_text("\n".join(said), encoding="utf-8")
    text = "".join(compile_paper(tmp_path, ["said.tex"]).text.split())
    assert all(part in text for part in ("5%$x", "input{no}", "[U+4E2D][U+6587]", "95%CI"))


@pytest.mark.parametrize(
    ("p", "text"),
    [(0.0496, ".0496"), (0.0504, ".0504"), (0.049996, ".049996"), (0.0321, ".032")],
)
def test_p_shows_its_side_in_a_sentence_and_a_table(p, text):
    assert apa_p(p) == f"p = {text}"
    assert repr(table(pd.DataFrame({"p": [p]}))).split() == ["p", text]


@pytest.mark.parametrize(("decimals", "bound"), [(4, "<.001"), (2, "0.00")])
def test_a_rounded_p_claims_no_more_than_is_known(decimals, bound):
    frame = pd.DataFrame({"t": [3.71234], "p": [0.0004]}).round(decimals)
    assert repr(table(frame)).split()[-1] == bound
    data = pd.DataFrame({"score": [1, 2, 3.1, 13, 14.3, 16], "ai": list("aaabbb")})
    model = stats.coefficients("score ~ ai", data)
    assert 0.0001 < model.p[1] < 0.0005
    shown = table(model.round(decimals).drop(columns=["df", "n", "dropped"]))
    assert repr(shown).splitlines()[2].split()[-1] == bound


def test_a_chance_of_winning_is_no_p_value():
    assert repr(table(pd.DataFrame({"p_win": [0, 0.5]}))).split()[-2:] == ["0.00", "0.50"]


@pytest.mark.parametrize(
    ("name", "words"), [("ai_hints", "AI hints"), ("alpha", "alpha"), ("Mood", "Mood")]
)
def test_a_column_without_a_codebook_keeps_its_meaning(name, words):
    data = pd.DataFrame({name: [1, 2, 3, 5, 7, 9], "ai": list("aaabbb")})
    assert f"difference in {words} (" in stats.sentences(stats.welch(data, outcome=name))[0]


def test_levels_with_a_dash_are_quoted():
    data = pd.DataFrame({"score": [1, 2, 3, 5, 7, 9], "games": ["1 - 10"] * 3 + ["11 - 50"] * 3})
    result, contrast = stats.welch(data, "games"), f"“11 - 50” {MINUS} “1 - 10”"
    assert f"({contrast})" in stats.sentences(result)[0]
    assert contrast in repr(table(result))


def test_a_coefficient_beside_an_interaction_says_where_it_holds():
    data = one_each(study_frame())
    result = stats.ordinal("q ~ ai * cond", data)
    ai, condition, both = stats.sentences(result)[:3]
    assert "for AI (full against Ours), where “Explanations” is hidden, was" in ai
    assert "(shown against hidden), where AI is Ours, was" in condition
    assert f"for AI (full against Ours) {TIMES} “Explanations” (shown against hidden) was" in both
    assert "holds where “Explanations” is hidden and AI is Ours." in repr(table(result))
    for term, place in [("score", "0"), ("scale(score)", "at its mean"), ("log(score)", "1")]:
        said = stats.sentences(stats.coefficients(f"y ~ ai * {term}", data))
        assert f"where score is {place}, was" in said[1]
    assert "where" not in "".join(stats.sentences(stats.ordinal("q ~ ai + cond", data)))


def test_f_tests_give_their_own_df_and_say_where_they_hold():
    data = study_frame()
    result = stats.anova("y ~ ai * cond", data, type=3, group="participant")
    assert f"of AI on “Trust” gave F(1, 22) = {result.F[0]:.2f}, p" in stats.sentences(result)[0]
    header, *_, note = repr(table(result)).splitlines()
    assert re.split("  +", header) == ["Term", "df", "Residual df", "F", "p"]
    assert note.endswith("within them. n = 48 from 24 participants; 0 left out.")
    for type in 1, 2, 3:
        said = stats.sentences(stats.anova("y ~ ai * score", one_each(data), type=type))[0]
        assert ("of AI, where score is at its mean, on" in said) == (type == 3)
    wald = stats.anova("q ~ ai * cond", one_each(data), errors="model")
    assert f"gave χ²(1) = {wald.statistic[0]:.2f}, p" in stats.sentences(wald)[0]


def test_simple_effects_and_predictions_name_their_levels():
    data = study_frame()
    result = stats.mixed("y ~ ai * cond", data, pairs="ai", within="cond")
    assert f"(full {MINUS} Ours, where “Explanations” is shown)" in stats.sentences(result)[1]
    starts = [line.split()[0] for line in repr(table(result)).splitlines()[:3]]
    assert starts == ["Explanations", "hidden", "shown"]
    at = stats.marginal_means("y ~ ai + score", one_each(data), "ai", at={"score": [5]})
    assert stats.sentences(at)[0].startswith("Where AI is Ours and score is 5, the estimated")


def test_tables_have_words_and_their_csv_has_names(tmp_path):
    result = stats.mixed("y ~ ai * cond", study_frame(), pairs="ai:cond")
    printed = repr(table(result).save(tmp_path / "cells"))
    assert f"full, shown {MINUS} Ours, hidden" in printed
    assert "model of “Trust” on AI crossed with “Explanations”, with a" in printed
    assert "n = 48 from 24 participants" in printed
    assert "(N = 48 from 24 participants; each counted once" in stats.sentences(result)[0]
    saved = pd.read_csv(tmp_path / "cells.csv")
    assert saved.contrast.tolist() == result.contrast.tolist()
    assert saved.p.tolist() == pytest.approx(result.p.tolist(), rel=1e-12)
    assert "bot-mine" not in repr(table(stats.sample(one_each(study_frame()), by="ai")))


PLOTS = {
    "score_by": lambda data: figures.score_by(data, "cond", by_ai=True),
    "likert": lambda data: figures.likert(data, "q"),
    "score_counts": figures.score_counts,
    "trajectories": lambda data: figures.trajectories(data.assign(game_number=1), "bot-mine"),
    "cross_play": lambda data: figures.cross_play(data.assign(partner=data.ai)),
    "fitted": lambda data: figures.fitted("y ~ score + ai", one_each(data), by="ai"),
    "letter_plot": lambda data: figures.letter_plot("score ~ ai", one_each(data)),
    "intervals": lambda data: figures.intervals(stats.paired(data), "contrast"),
    "calibration": lambda data: figures.calibration(data.assign(risk=0.1, success=data.y > 0)),
}


@pytest.mark.parametrize("plot", PLOTS)
def test_figures_show_an_ais_label(plot):
    figure = PLOTS[plot](study_frame()).figure
    shown = " ".join(text.get_text() for text in figure.findobj(Text))
    plt.close(figure)
    assert "Ours" in shown
    assert "bot-mine" not in shown


def test_a_label_does_not_change_an_ais_color():
    data = study_frame()
    assert figures.palette(data) == figures.palette(with_wording(data.copy(), None))


def test_likert_crosses_two_columns():
    data = study_frame().query("not (cond == 's' and ai == 'full')")
    ax = figures.likert(data, "q", by=["cond", "ai"])
    plt.close(ax.figure)
    ticks = [" ".join(tick.get_text().split()) for tick in ax.get_yticklabels()]
    assert ticks == ["hidden, full n = 12", "hidden, Ours n = 12", "shown, Ours n = 12"]
    lowest = (data.query("cond == 's'").q == "lo").mean()
    assert ax.containers[0][2].get_width() == pytest.approx(100 * lowest)


def test_correlation_plot_names_the_frame_that_it_needs():
    for other in study_frame(), pd.DataFrame({"variable": ["a"], "n": 1, "dropped": 0}):
        with pytest.raises(ArgumentError, match=r"stats\.script\.correlations"):
            figures.correlation_plot(other)


def test_a_table_saves_for_word(demo, tmp_path):
    result = stats.welch(demo.participants)
    shown = table({"First": result, "Again": result}, caption=ODD + "\x01")
    shown.save(tmp_path / "w.docx")
    assert [file.name for file in tmp_path.glob("[!.]*")] == ["w.docx"]
    document = docx.Document(tmp_path / "w.docx")
    caption, note = document.paragraphs
    assert caption.text.strip() == ODD
    assert not any(run.italic for run in caption.runs)
    assert note.text == repr(shown).splitlines()[-1]
    assert note.text.startswith("Simulated data.")
    header, heading, first, *rest = ([c.text for c in row.cells] for row in document.tables[0].rows)
    assert header == ["Contrast", "Difference [95% CI]", "p (Holm)", "Hedges' g"]
    assert (heading[0], len(rest)) == ("First", 6)
    assert first[1] == "{estimate:.2f} [{lower:.2f}, {upper:.2f}]".format(**result.iloc[0])


def test_a_part_shows_and_saves_its_sentences_with_italic_symbols(tmp_path):
    ha.Analysis(ha.demo_study(12, design="between")).finding().save(tmp_path)
    tex, page = (
        (tmp_path / f"sentences/your_finding.{s}").read_text("utf-8") for s in ("tex", "html")
    )
    assert tex.startswith("Simulated data.\n\n")
    assert r"95\% CI" in tex
    assert r"\textit{p}~" in tex
    assert "<i>p</i> " in page


def test_a_factor_of_codes_keeps_its_words_beside_a_blank():
    data = study_frame().assign(arm=[np.nan, *np.repeat([1, 2], 24)[1:]])
    simple = stats.mixed("y ~ ai * C(arm)", data, pairs="ai", within="arm")
    assert [line.split()[0] for line in repr(table(simple)).splitlines()[1:3]] == ["1", "2"]
    with_wording(data, {"arm": {"title": "Arm", "labels": {"1": "old", "2": "new"}}})
    between = stats.mixed("y ~ ai * C(arm)", data, pairs="arm")
    assert f"(new {MINUS} old)" in stats.sentences(between)[0]


def test_a_cell_is_not_split_at_a_levels_own_colon():
    data = study_frame().assign(slot=np.repeat(["10:30", "14:00"], 24))
    said = stats.sentences(stats.mixed("y ~ slot * ai", data, pairs="slot:ai"))[0]
    assert "14:00" in said
    assert "10:30" in said


def test_a_mean_of_answers_is_called_a_code():
    result = stats.marginal_means("q ~ ai", one_each(study_frame()), "ai")
    assert "marginal mean code (from 1) of “Liking”" in stats.sentences(result)[0]


def test_a_test_that_failed_has_no_p():
    data = one_each(study_frame())
    data = data.assign(q=pd.Categorical(data.ai, ordered=True))
    with pytest.warns(ha.HanabiAnalysisWarning, match="separate"):
        result = stats.anova("q ~ ai", data, type=3)
    said = stats.sentences(result)[0]
    assert said.endswith("gave no result (N = 24; robust errors; the fit did not converge).")


@pytest.mark.parametrize("unit", [0.01, -0.01])
def test_an_extreme_odds_ratio_is_a_power_of_ten(unit):
    data = pd.DataFrame({"x": np.repeat([0, unit], 40), "y": [0, 0, 0, 1] * 10 + [0, 1, 1, 1] * 10})
    said = stats.sentences(stats.logistic("y ~ x", data))[1]
    assert not re.search(r"\d{13}", said)
    assert unit < 0 or f"was 2.7 {TIMES} 10⁹⁵" in said  # 9 to the power of 100


def test_intervals_tell_simple_effects_and_cells_apart():
    def drawn(*arguments, **options):
        ax = figures.intervals(*arguments, **options)
        plt.close(ax.figure)
        return ax, [" ".join(tick.get_text().split()) for tick in ax.get_yticklabels()]

    data = study_frame()
    simple = stats.mixed("y ~ ai * cond", data, pairs="ai", within="cond")
    for given in simple, {"First": simple, "Again": simple}:
        ax, ticks = drawn(given, "contrast")
        assert ticks == [f"full {MINUS} Ours, hidden", f"full {MINUS} Ours, shown"]
        assert [line.get_xdata()[0] for line in ax.lines[:2]] == simple.estimate.tolist()
    ax, ticks = drawn(simple, "contrast", group="cond")
    assert [text.get_text() for text in ax.get_legend().texts] == ["hidden", "shown"]
    assert (len(ticks), ax.get_title("right")) == (1, "n = 48")
    cells = stats.marginal_means("y ~ ai * cond", data, "ai:cond", "participant")
    assert drawn(cells, "ai")[1] == ["Ours, hidden", "full, hidden", "Ours, shown", "full, shown"]


def test_latex_keeps_the_space_after_a_symbol():
    assert Prose(f"{SYMBOL}r [95% CI]").latex() == r"\textit{r} {[}95\% CI]"
