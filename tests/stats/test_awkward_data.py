"""Units, types, names and sizes that once gave wrong numbers."""

import datetime
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis import stats
from hanabi_analysis.errors import CannotFitError, InsufficientDataError, ModelError
from hanabi_analysis.stats import engines


def grouped(people=20, each=6):
    rng = np.random.default_rng(3)
    g, n = np.repeat(range(people), each), people * each
    x = rng.normal(size=n)
    y = rng.normal(size=people)[g] + (1 + rng.normal(size=people)[g]) * x + rng.normal(size=n)
    return pd.DataFrame({"g": g, "a": list("pq") * (n // 2), "x": x, "y": y})


@pytest.mark.parametrize("cluster", [None, "who"])
def test_each_group_counts_its_own_dropped_rows(cluster):
    ais, scores = [*"aaabbbbc", None], [1, 2, None, 3, 4, None, None, None, 9]
    data = pd.DataFrame({"ai": ais, "score": scores, "who": range(9)})
    table = stats.means(data, "ai", cluster=cluster)
    rows = table[["ai", "n", "dropped"]].to_numpy().tolist()
    assert rows == [["a", 2, 1], ["b", 2, 2], ["c", 0, 1]]
    assert table.ungrouped.tolist() == [1, 1, 1]
    assert "for lack of ai: 1 row" in str(ha.figures.table(table)).replace("\n", " ")
    assert "ungrouped" not in stats.means(data[:8], "ai")


def test_each_band_counts_its_own_incomplete_surveys(study):
    table = stats.paper.enjoyment(study)
    cell = table.set_index(["ai", "band"]).loc["full", "18+"]
    assert cell.n + cell.dropped == len(study.participants.query("ai == 'full' and score >= 18"))
    assert table.n.sum() + table.dropped.sum() + table.ungrouped[0] == 228


@pytest.mark.parametrize("slopes", [None, "x"])
@pytest.mark.parametrize(("unit", "offset"), [(1e-6, 0), (1e9, 0), (1, 1.5e9)])
def test_a_mixed_model_ignores_the_outcomes_units(engine, slopes, unit, offset):
    data = grouped()
    expected = stats.mixed("y ~ a + x", data, "g", slopes)
    table = stats.mixed(
        "y ~ a + x", data.assign(y=data.y * unit + offset), "g", slopes, None, engine
    )
    table.loc[0, "estimate"] -= offset
    sized = ["estimate", "se", "sd_group", "sd_residual"]
    np.testing.assert_allclose(table[sized] / unit, expected[sized], atol=1e-4)
    np.testing.assert_allclose(table[["p", "df"]][1:], expected[["p", "df"]][1:], rtol=2e-3)
    assert table.converged.all()


def test_a_mixed_model_ignores_a_predictors_offset(engine):
    data = grouped()
    shifted = stats.mixed("y ~ x", data.assign(x=data.x + 2017), "g", "x", engine=engine)
    columns = ["estimate", "se", "df"]
    expected = stats.mixed("y ~ x", data, "g", "x")
    np.testing.assert_allclose(shifted[columns][1:], expected[columns][1:], rtol=1e-3)


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1, 1.5e9)])
def test_linear_models_ignore_the_outcomes_units(engine, unit, offset):
    data = grouped()
    for fit, *arguments in [(stats.anova, 1), (stats.anova, 2), (stats.tukey, "a")]:
        table = fit("y ~ a + x", data.assign(y=data.y * unit + offset), *arguments, engine=engine)
        np.testing.assert_allclose(table.p, fit("y ~ a + x", data, *arguments).p, rtol=1e-4)


def test_an_outcome_with_no_spread_left_within_groups_is_refused(engine):
    data = grouped()
    level = data.groupby("g").y.transform("mean")
    with pytest.raises(CannotFitError, match="never varies within a group"):
        stats.mixed("y ~ a + x", data.assign(y=level), "g", engine=engine, errors="model")
    with pytest.raises(CannotFitError, match="fits each group of 'g' exactly"):
        stats.mixed("y ~ a + x", data.assign(y=level + data.x), "g", engine=engine, errors="model")
    with pytest.raises(CannotFitError, match="fits each group of 'g' exactly"):
        stats.mixed("y ~ x", data.assign(y=level * data.x), "g", "x", engine=engine, errors="model")


DAY = datetime.date(2017, 3, 1)
DATES = {
    "date": lambda days: days.map(lambda n: DAY + datetime.timedelta(n)),
    "arrow": lambda days: DATES["date"](days).astype("date32[pyarrow]"),
    "period": lambda days: pd.to_datetime(DATES["date"](days)).dt.to_period("D"),
    "datetime": lambda days: pd.to_datetime(DATES["date"](days)).astype(object),
    "duration": lambda days: days.map(datetime.timedelta).astype(object),
}


@pytest.mark.parametrize("kind", DATES)
def test_dates_count_as_days(kind):
    data = grouped()
    dated = data.assign(g=DATES[kind](data.g).where(data.index > 0))
    expected = stats.coefficients("y ~ g", data[1:]).assign(dropped=1)
    pd.testing.assert_frame_equal(stats.coefficients("y ~ g", dated), expected)
    assert stats.anova("y ~ C(g)", dated).df[0] == 19


def test_a_duration_keeps_its_zero():
    data = pd.DataFrame({"ai": "a", "took": pd.to_timedelta([2, 4], "D")})
    assert stats.means(data, "ai", "took")["mean"][0] == 3


@pytest.mark.parametrize("name", ["1", 1, "0", 2, "1.5"])
def test_a_number_can_name_a_column(name):
    data = grouped().eval("x = x + 9")
    renamed = data.rename(columns={"x": name})
    for formula in ("y ~ a + {}", "y ~ {} * a", "y ~ log({})", "{} ~ y"):
        table = stats.anova(formula.format(f"`{name}`"), renamed)
        expected = stats.anova(formula.format("x"), data)
        assert table.term.str.replace("`", "").tolist() == [
            term.replace("x", str(name)) for term in expected.term
        ]
        np.testing.assert_allclose(table.F, expected.F)
    answers = pd.DataFrame({name: pd.Categorical(["lo", "hi"], ["lo", "hi"], ordered=True)})
    assert stats.coded(answers).to_dict("list") == {name: [1, 2]}


def test_a_bare_1_beside_a_column_of_that_name_is_refused():
    with pytest.raises(ModelError, match="1 could be the intercept"):
        stats.anova("y ~ a + 1", grouped().rename(columns={"x": "1"}))


@pytest.mark.parametrize(
    "call",
    [
        lambda data: stats.anova("y ~ aa", data),
        lambda data: stats.mixed("y ~ a", data, "gg"),
        lambda data: stats.tukey("y ~ a", data, "aa"),
        lambda data: stats.means(data, "a", "yy"),
        lambda data: stats.paired(data, "a", "y", "gg"),
        lambda data: stats.kendall(data, "xx", "y"),
        lambda data: stats.sample(data, columns=["xx"]),
        lambda data: stats.bootstrap(data, len, "gg"),
    ],
)
def test_a_misspelt_column_is_no_lack_of_data(call):
    with pytest.raises(ModelError) as caught:
        call(grouped())
    assert isinstance(caught.value, ValueError)
    assert not isinstance(caught.value, InsufficientDataError)


def test_a_lack_of_data_is_a_model_error_too():
    with pytest.raises(InsufficientDataError) as caught:
        stats.anova("y ~ a", grouped().assign(y=np.nan))
    assert isinstance(caught.value, ModelError)


def test_huge_models_are_refused_with_their_limit():
    with pytest.raises(ModelError, match="228 levels, and at most 50"):
        stats.tukey("y ~ C(g)", grouped(228, 2), "g")
    with pytest.raises(ModelError, match=r"too many levels.*1,000 coefficients"):
        stats.anova("y ~ C(g)", grouped(2000, 2))


@pytest.mark.parametrize("drop", [False, True])
def test_the_bootstrap_takes_people_from_the_index(drop):
    def statistic(rows):
        return rows.groupby("participant").y.mean().std()

    data = grouped().rename(columns={"g": "participant"})
    tables = [
        stats.bootstrap(rows, statistic, resamples=20)
        for rows in (data, data.set_index("participant", drop=drop))
    ]
    pd.testing.assert_frame_equal(*tables)


def start_r(home):
    code = (
        "import os; from hanabi_analysis.stats import engines;"
        "print(engines.why_missing(), os.environ.get('RPY2_CFFI_MODE'))"
    )
    variables = {name: value for name, value in os.environ.items() if not name.startswith("R")}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=variables | {"R_HOME": str(home)}, text=True)


@pytest.mark.slow
@pytest.mark.needs_r
def test_a_stale_r_home_is_passed_over(tmp_path):
    assert start_r(tmp_path / "gone").split() == ["None", "None"]


@pytest.mark.slow
@pytest.mark.needs_r
def test_r_prints_nothing_as_it_loads_its_packages():
    code = (
        "import hanabi_analysis as ha; study = ha.demo_study(30);"
        "ha.stats.anova('score ~ ai', study.participants, type=2, engine='r');"
        "ha.stats.mixed('score ~ ai', study.games, engine='r')"
    )
    assert subprocess.check_output([sys.executable, "-c", code], stderr=subprocess.STDOUT) == b""


def test_a_failure_to_start_r_leaves_the_environment_alone(tmp_path, monkeypatch):
    Path(tmp_path, "lib", "R").mkdir(parents=True)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setitem(sys.modules, "rpy2.robjects", None)  # which makes its import fail
    monkeypatch.setenv("R_HOME", "stale")
    before = dict(os.environ)
    assert "cannot start R" in engines._start()
    assert dict(os.environ) == before


def test_a_calibration_plot_allows_for_people_and_so_does_not_warn(demo):
    with warnings.catch_warnings(action="error"):
        ax = ha.figures.calibration(demo.plays.query("actor == 'human'"))
    assert ax.get_ylabel() == "Plays that failed"
