import re

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import hanabi_analysis as ha
from hanabi_analysis import stats
from hanabi_analysis.figures import intervals, table
from hanabi_analysis.metadata import Method, attach_method
from tests.figures.frames import BALANCED, ODD

MINUS, TIMES = "\N{MINUS SIGN}", "\N{MULTIPLICATION SIGN}"


def cells(shown):
    """The printed lines, each split into its cells."""
    return [re.split(r"\s{2,}", line.strip()) for line in repr(shown).splitlines()]


def note(shown):
    return repr(shown).splitlines()[-1]


def test_numbers_are_rounded_for_reading():
    lines = cells(table(ODD))
    assert [line[1:3] for line in lines[1:3]] == [["-1.23", "<.001"], ["-0.001", ".030"]]


@pytest.mark.parametrize(
    ("values", "printed"),
    [
        ([0.0001], ["0.00010"]),
        ([0.0001, 3.5], ["0.0001", "3.50"]),
        ([0.045, 0.002], ["0.045", "0.002"]),
        ([1e-17, 3.5, 0], ["0.00", "3.50", "0.00"]),
        ([1.23e-9, -4e-8], [f"1.23 {TIMES} 10⁻⁹", f"-4.00 {TIMES} 10⁻⁸"]),
        ([12345.678, 99999.1], ["12,346", "99,999"]),
        ([2.5e40, np.inf], [f"2.50 {TIMES} 10⁴⁰", "∞"]),
        ([1.08e13, 0.5], [f"1.08 {TIMES} 10¹³", "0.50"]),
    ],
)
def test_digits_suit_the_values(values, printed):
    assert cells(table(pd.DataFrame({"estimate": values})))[1:] == [[text] for text in printed]


def read(text, power=0):
    mantissa, _, exponent = text.replace(",", "").partition(f" {TIMES} 10")
    exponent = exponent.translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"))
    return float(f"{mantissa}e{int(exponent or 0) + power}")


@given(st.floats(-50, 50), st.floats(0.1, 10), st.integers(-14, 14))
def test_an_interval_keeps_its_width_and_signs_in_any_unit(center, half, power):
    values = np.round([center, center - half, center + half], 6) * 10.0**power
    frame = pd.DataFrame([values], columns=["x", "x_lower", "x_upper"])
    *texts, factor = re.fullmatch(r"(.+) \[(.+), (.+)\](.*)", cells(table(frame))[1][0]).groups()
    printed = np.array([read(text) for text in texts]) * read("1" + factor)
    assert np.sign(printed).tolist() == np.sign(values).tolist()
    np.testing.assert_allclose(printed, values, rtol=0.05, atol=0.5 * half * 10.0**power)
    assert printed[1] < printed[2]


def test_a_comparison_reads_as_in_a_journal():
    header, row, [said] = cells(table(stats.welch(BALANCED)))
    assert header == ["Contrast", "Difference [95% CI]", "p (Holm)", "Hedges' g"]
    test = scipy.stats.ttest_ind(BALANCED.score[10:], BALANCED.score[:10], equal_var=False)
    interval = "9.50 [{:.2f}, {:.2f}]".format(*test.confidence_interval())
    assert test.pvalue < 0.001
    assert row == [f"b {MINUS} a", interval, "<.001", "1.90"]
    assert "Welch" in said
    assert said.endswith("n = 20; 0 left out.")


def test_an_interval_stays_with_our_value_and_not_with_rs():
    result = pd.DataFrame([{"tau": 0.45, "tau (R)": 0.46, "lower": 0.3, "upper": 0.6}])
    attach_method(result, Method("kendall", estimate="tau"))
    assert repr(table(result)).splitlines()[1].split() == ["0.45", "[0.30,", "0.60]", "0.46"]


def test_the_level_of_an_interval_is_never_assumed():
    assert "[90% CI]" in repr(table(stats.welch(BALANCED, alpha=0.1)))
    own = pd.DataFrame({"who": ["a"], "speed": 2.0, "speed_lower": 1.0, "speed_upper": 4.0})
    assert cells(table(own)) == [["Who", "Speed [interval]"], ["a", "2.00 [1.00, 4.00]"]]
    added = stats.welch(BALANCED).assign(**own.drop(columns="who"))
    assert {"Difference [95% CI]", "Speed [interval]"} <= set(cells(table(added))[0])


def test_a_frame_of_ones_own_is_printed_column_by_column(tmp_path):
    row = {"term": "a:b", "estimate": 0.69, "odds_ratio": 2.0, "lower": 1.2, "upper": 3.3}
    own = pd.DataFrame([row | {"se": 0.25, "g": 9.81, "alpha": 0.05, "n": 8, "dropped": 3}])
    assert list(zip(*cells(table(own)), strict=True)) == [
        *[("Term", "a:b"), ("Estimate", "0.69"), ("Odds ratio", "2.00")],
        *[("Lower bound", "1.20"), ("Upper bound", "3.30"), ("SE", "0.25"), ("G", "9.81")],
        *[("Alpha", "0.050"), ("n", "8"), ("Dropped", "3")],
    ]
    table(own, columns=["odds_ratio", "lower"]).save(tmp_path / "own")
    assert "estimate" not in pd.read_csv(tmp_path / "own.csv")


def test_bounds_that_one_transformed_are_not_transformed_again(demo):
    fit = stats.logistic("strikeout ~ ai", demo.participants, pairs="ai")
    ratios = fit.assign(lower=np.exp(fit.lower), upper=np.exp(fit.upper))
    header, row, *_ = cells(table(ratios))
    assert row[header.index("Upper bound")] == f"{ratios.upper[0]:.2f}"
    linear = stats.welch(BALANCED)
    assert cells(table(linear.assign(odds_ratio=2.0)))[1][1] == cells(table(linear))[1][1]


def test_each_result_in_a_stack_keeps_its_own_interval(demo):
    people = demo.participants
    fits = {
        "odds": stats.logistic("strikeout ~ ai", people, pairs="ai"),
        "points": stats.welch(people),
        "means": stats.means(people, "ai"),
    }
    stack = repr(table(fits))
    assert "Log odds" not in stack
    for fit in fits.values():
        for interval in re.findall(r"\S+ \[-?\d\S+, \S+\]", repr(table(fit))):
            assert interval in stack
    assert stack.count("[95% CI]") == 3
    del fits["means"]
    assert cells(table(fits, columns=["estimate"]))[0] == ["Estimate"]


def test_a_small_ratio_and_huge_bounds_keep_their_digits():
    def printed(name, *row):
        frame = pd.DataFrame([row], columns=[name, f"{name}_lower", f"{name}_upper"])
        return cells(table(frame))[1][0]

    assert printed("odds_ratio", 0.0048, 0.00052, 1.004) == "0.0048 [0.00052, 1.004]"
    huge = printed("x", 1.1e12, 1.1e12 - 2.5e10, 1.1e12 + 2.5e10)
    assert huge.replace(f" {TIMES} 10¹²", "") == "1.100 [1.075, 1.125]"


def test_equal_groups_keep_an_n_each():
    header, *rows, [said] = cells(table(stats.means(BALANCED, "ai")))
    assert header == ["AI", "n", "Mean [95% CI]", "SD"]
    assert [row[1] for row in rows] == ["10", "10"]
    assert "n = " not in said


def test_each_group_counts_what_it_left_out():
    gaps = BALANCED.assign(score=BALANCED.score.mask(BALANCED.index.isin([0, 10, 11])))
    gaps.loc[19, "ai"] = None
    header, *rows, [said] = cells(table(stats.means(gaps, "ai")))
    assert [(row[1], row[header.index("Left out")]) for row in rows] == [("9", "1"), ("7", "2")]
    assert re.search(r"Left out for lack of ai: 1 row\.$", said)


def test_terms_and_answers_take_the_words_of_the_frames_codebook(demo):
    fit = stats.coefficients("score ~ ai * hanabiexp + log(games_played)", demo.participants)
    terms = [row[0] for row in cells(table(fit))]
    assert terms[1:3] == ["Intercept", "AI: full against outer"]
    assert "Games played (log)" in terms
    assert f"{terms[2]} {TIMES} Hanabi games played before: over 50 against none" in terms
    slopes = stats.coefficients("score ~ ai + ai:log(games_played)", demo.participants)
    assert cells(table(slopes))[-2][0] == f"AI: intentional {TIMES} Games played (log)"
    pairs = stats.tukey("score ~ hanabiexp", demo.participants, "hanabiexp")
    assert cells(table(pairs))[1][0] == f"“1-10” {MINUS} “none”"
    assert cells(table(pd.DataFrame({"like": ["vhate"]}))) == [["Like"], ["vhate"]]


def test_an_odds_ratio_stands_between_its_own_bounds(demo):
    fit = stats.ordinal("like ~ ai", demo.participants)
    odds = "{:.2f} [{:.2f}, {:.2f}]".format(
        *np.exp(fit.loc[0, ["estimate", "lower", "upper"]].array.astype(float))
    )
    header, first, _, [said] = cells(table(fit))
    assert (header[1], first[1]) == ("Odds ratio [95% CI]", odds)
    assert "thresholds between answers are not shown" in said
    assert cells(table(fit, columns=["term", "odds_ratio", "lower", "upper"]))[1][1] == odds
    logs = cells(table(fit, columns=["term", "estimate", "lower", "upper"]))
    assert logs[0][1] == "Log odds [95% CI]"
    assert logs[1][1] == "{estimate:.2f} [{lower:.2f}, {upper:.2f}]".format(**fit.loc[0])
    assert len(logs) == len(fit) + 2


def test_the_intercept_of_a_logistic_model_is_given_as_odds():
    plays = pd.DataFrame(
        {"ai": list("aaaabbbb"), "failed": np.array([1, 0, 0, 0, 1, 1, 1, 0], bool)}
    )
    _, *rows, _ = cells(table(stats.logistic("failed ~ ai", plays)))
    assert [(row[0], row[1].split()[0]) for row in rows] == [
        ("Intercept (odds)", "0.33"),
        ("AI: b against a", "9.00"),
    ]


def test_paired_tests_keep_their_pairs_in_the_row_and_wilcoxon_in_the_note():
    fit = stats.paired(BALANCED.assign(participant=[*range(10)] * 2), "ai", "score", "participant")
    header, row, [said] = cells(table(fit))
    assert row[header.index("n")] == "10"
    assert "Wilcoxon's p, row by row: .002." in said  # 2 of the 2**10 patterns of signs


def test_the_sample_has_each_questions_answers_under_it(demo):
    people = demo.participants
    lines = cells(table(stats.sample(people, by="ai")))
    assert lines[0] == ["outer", "full", "intentional", "All"]
    assert [line[0] for line in lines[1:4]] == ["People", "Age", "18-29"]
    assert lines[3][-1].startswith(f"{(people.age == '20s').sum()} (")


def test_a_doubtful_fit_says_so_whichever_columns_are_chosen(demo):
    fit = stats.mixed("score ~ ai", demo.games).assign(singular=True, converged=False)
    for columns in (None, ["term", "p"]):
        said = note(table(fit, columns=columns))
        assert "The fit is singular. The fit did not converge." in said
        assert f"n = {len(demo.games):,} from {len(demo.participants)} participants" in said


def test_results_stack_under_their_labels_each_with_its_own_n(tmp_path):
    fits = {"all": BALANCED, "some": BALANCED[2:]}
    fits = {label: stats.coefficients("score ~ ai", rows) for label, rows in fits.items()}
    lines = cells(table(fits, by="sample").save(tmp_path / "both"))
    assert [line[0] for line in lines[1:-1]] == [
        *("all (n = 20; 0 left out)", "Intercept", "AI: b against a"),
        *("some (n = 18; 0 left out)", "Intercept", "AI: b against a"),
    ]
    whole = pd.concat(fits, names=["sample", None]).reset_index(0).reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "both.csv"), whole)
    again = cells(table(whole, by="sample"))[1:]
    assert [line[0] for line in again] == [
        *("all", "(Intercept)", "ai[b]"),
        *("some", "(Intercept)", "ai[b]"),
    ]


def test_stacked_results_of_two_methods_keep_their_notes_their_p_and_the_mark(demo):
    fits = {"A": stats.welch(BALANCED), "B": stats.tukey("score ~ ai", demo.participants, "ai")}
    assert re.match(r"Simulated data: B\..*\(A\) Welch.*\(B\) .*Tukey", note(table(fits)))
    assert {"p", "p (Holm)"} <= set(cells(table(fits))[0])


def test_a_stack_says_which_of_its_parts_are_simulated(demo, tmp_path):
    parts = {"people": stats.means(BALANCED, "ai"), "bots": stats.means(demo.participants, "ai")}
    assert note(table(parts, columns=["mean"]).save(tmp_path / "a")).startswith(
        "Simulated data: bots."
    )
    assert pd.read_csv(tmp_path / "a.csv").simulated.tolist() == [False] * 2 + [True] * 3
    assert intervals(parts, "ai", "mean").figure.get_supxlabel() == "Simulated data: bots"
    assert note(table(parts, simulated=True).save(tmp_path / "b")).startswith("Simulated data. ")
    assert pd.read_csv(tmp_path / "b.csv").simulated.all()


def test_results_of_one_row_each_are_labelled_in_a_column():
    fits = {"all": stats.welch(BALANCED), "some": stats.welch(BALANCED[2:])}
    header, *rows, _ = cells(table(fits, by="sample", columns=["estimate"]))
    assert header == ["Sample", "Difference", "n"]
    assert rows == [["all", "9.50", "20"], ["some", "8.50", "18"]]


def test_columns_headers_and_a_note_of_ones_own(tmp_path):
    fit = stats.welch(BALANCED).assign(**{"p (R)": 0.5})
    shown = table(
        fit, columns=["contrast", "se", "p"], headers={"se": "Error", "p": "P"}, note="Mine."
    )
    assert cells(shown)[0] == ["Contrast", "Error", "P", "P (R)"]
    assert note(shown).startswith("Mine. ")
    shown.save(tmp_path / "few")
    assert list(pd.read_csv(tmp_path / "few.csv")) == [
        "contrast",
        "se",
        "p",
        "p (R)",
        "n",
        "dropped",
    ]


def test_no_row_is_cut_and_a_telling_index_is_kept():
    assert len(repr(table(pd.DataFrame({"x": range(500)}))).splitlines()) == 501
    means = ODD.groupby("n").agg({"estimate": ["min", "max"]})
    assert cells(table(means)) == [["n", "Estimate min", "Estimate max"], ["10", "-1.23", "2.00"]]


def test_names_and_identifiers_keep_their_spelling():
    runs = pd.DataFrame({"seed": 20170, "algorithm": ["pvs_tt", "mcts"], "nodes": [12345, 5]})
    wide = runs.pivot(index="seed", columns="algorithm", values="nodes")
    assert cells(table(wide)) == [["Seed", "mcts", "pvs_tt"], ["20170", "5", "12,345"]]
    assert cells(table(pd.DataFrame({"deck": [-0.03, 1], "game": [2906, None]})))[1] == [
        "-0.03",
        "2906",
    ]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(),
        ODD[:0],
        pd.DataFrame([[1, 2.5, (3, 4)]], columns=["p", "p", 7]),
        pd.DataFrame({"lower": ["a"], "upper": ["b"], "n": ["c"], "dropped": [True], "p": [7.0]}),
        pd.DataFrame({"term": [None], "estimate": np.nan, "lower": np.nan, "upper": np.nan}),
    ],
)
def test_any_frame_is_shown_and_saved_unchanged(frame, tmp_path):
    before = frame.copy()
    assert table(frame).save(tmp_path / "any")._repr_html_().count("<td") == frame.size
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["estimat"]}, "Did you mean 'estimate'"),
        ({"headers": {"estimat": "b"}}, "Did you mean 'estimate'"),
        ({"by": "group"}, "no column 'group'"),
        ({"label": "tab:odd"}, "needs a caption"),
        ({"caption": "Odd", "label": r"a}\input{b"}, "a label has only"),
        ({"digits": -1}, "whole number"),
        ({"frame": {}}, "must be a table"),
        ({"frame": {"a": 3}}, "must be a table"),
    ],
)
def test_bad_arguments_say_why(options, message):
    with pytest.raises(ha.HanabiAnalysisError, match=message):
        table(**{"frame": ODD, **options})


def test_text_stays_text_in_html():
    page = table({"<u>": ODD}, caption="<b>", note="<s>")._repr_html_()
    assert all(text in page for text in ("*&lt;script&gt;é", "&lt;u&gt;", "&lt;b&gt;", "&lt;s&gt;"))
    assert f">{MINUS}1.23<" in page


def test_csv_keeps_every_digit_and_runs_no_formula(tmp_path):
    table(ODD).save(tmp_path / "odd")
    back = pd.read_csv(tmp_path / "odd.csv")
    pd.testing.assert_frame_equal(back, ODD.replace("=SUM(A1)", "'=SUM(A1)"), check_exact=True)


def test_a_singular_fit_has_an_sd_of_zero_and_many_fits_keep_theirs_out_of_the_note():
    rows = pd.DataFrame({"y": [1, 9, 8, 3, 2, 7, 9, 2], "x": [0, 1] * 4, "who": list("aabbccdd")})
    with pytest.warns(ha.HanabiAnalysisWarning, match="singular"):
        fit = ha.stats.mixed("y ~ x", rows, "who", errors="model")
    assert "SD 0.00 between levels of who" in repr(table(fit))
    stack = repr(table(dict.fromkeys("abc", fit)))
    assert "SD" not in stack
    assert "singular" in stack
