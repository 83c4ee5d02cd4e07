import pandas as pd
import pytest

from hanabi_analysis.figures import table
from tests.latex import compile_tables

ODD = pd.DataFrame(
    {
        "a_b & c": [r"\input{secret}", "[1] 50% #1 $x^2$ ~", "*<script>é", "=SUM(A1)"],
        "estimate": [-1.23456789, -0.001, None, 2],
        "p": [1e-9, 0.02954, None, 1],
        "n": 10,
        "dropped": 2,
    }
)


def test_numbers_are_rounded_for_reading():
    lines = repr(table(ODD)).splitlines()
    assert lines[1].split()[-2:] == ["-1.23", "<0.0001"]
    assert lines[2].split()[-2:] == ["0.00", "0.0295"]
    assert lines[-1] == "n = 10; 2 left out."


def test_no_row_is_cut_and_a_telling_index_is_kept():
    assert len(repr(table(pd.DataFrame({"x": range(500)}))).splitlines()) == 501
    means = ODD.groupby("n").agg({"estimate": ["min", "max"]})
    assert repr(table(means)).split() == [
        "n",
        "estimate",
        "min",
        "estimate",
        "max",
        "10",
        "-1.23",
        "2.00",
    ]


def test_text_stays_text_in_html():
    assert "*&lt;script&gt;é" in table(ODD)._repr_html_()


def test_csv_keeps_every_digit_and_runs_no_formula(tmp_path):
    table(ODD).save(tmp_path / "odd")
    back = pd.read_csv(tmp_path / "odd.csv")
    pd.testing.assert_frame_equal(back, ODD.replace("=SUM(A1)", "'=SUM(A1)"), check_exact=True)


@pytest.mark.needs_latex
def test_latex_compiles_and_prints_text_as_it_is(tmp_path):
    table(ODD).save(tmp_path / "odd")
    table(pd.DataFrame({"long": ["many words " * 40], "longer": ["more " * 99]})).save(
        tmp_path / "wide"
    )
    text, log = compile_tables(tmp_path, ["odd", "wide"])
    assert all(part in text.replace(" ", "") for part in ("input{secret}", "[1]50%#1$x", "<0.0001"))
    assert r"\toprule" in (tmp_path / "odd.tex").read_text()
    assert "Overfull" not in log


@pytest.mark.needs_latex
def test_one_long_cell_does_not_push_a_table_off_the_page(tmp_path):
    results = ["a long remark " * 30, *["short"] * 29]
    table(pd.DataFrame({"claim": "many words " * 8, "result": results})).save(tmp_path / "claims")
    assert "Overfull" not in compile_tables(tmp_path, ["claims"])[1]
