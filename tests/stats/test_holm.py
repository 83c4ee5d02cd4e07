import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from hanabi_analysis.stats.results import with_holm


def test_holms_method_agrees_with_statsmodels_and_passes_over_missing_tests():
    p = pd.Series([0.04, np.nan, 0.01, 0.012, 0.7, 0.04, 0.6, 0.0])
    adjusted = with_holm(p.to_frame("p")).p_holm
    assert adjusted.isna().equals(p.isna())
    assert list(adjusted.dropna()) == pytest.approx(multipletests(p.dropna(), method="holm")[1])
