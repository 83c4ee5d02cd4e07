import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from hanabi_analysis.figures.survey_plots import banded

values = st.one_of(st.none(), st.integers(0, 3), st.floats(-1e6, 1e6), st.floats(0, 1e-3))


@given(st.lists(values, max_size=40), st.integers(1, 6))
def test_bands_keep_order_ties_and_gaps(numbers, count):
    numbers = pd.Series(numbers, index=[0] * len(numbers), dtype=float)
    bands = banded(numbers, count)
    assert bands.isna().tolist() == numbers.isna().tolist()
    assert len(bands.cat.categories) == bands.nunique() <= count
    ends = numbers.groupby(bands).agg(["min", "max"])
    assert (ends["max"].to_numpy()[:-1] < ends["min"].to_numpy()[1:]).all()


def test_bands_are_of_one_size_and_named_for_their_ends():
    counts = banded(pd.Series(range(1001, 1101)) / 1000, 2).value_counts(sort=False)
    assert counts.to_dict() == {"1.001 to 1.05": 50, "1.051 to 1.1": 50}
