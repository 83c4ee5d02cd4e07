"""The report on a sample study, from its raw files, against lme4 and ordinal."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from hanabi_analysis.cli import main


@pytest.mark.slow
@pytest.mark.needs_r
def test_the_report_agrees_with_lmer_and_clm(samples, tmp_path):
    rscript = shutil.which("Rscript", path=Path(sys.executable).parent) or "Rscript"
    script, out = Path(__file__).with_name("modern_study.R"), tmp_path / "report"
    subprocess.run([rscript, script, samples, tmp_path / "r.csv"], check=True)
    data = shutil.copytree(samples / "modern-study", tmp_path / "study")
    config = data / "study.toml"
    config.chmod(0o644)
    config.write_text(config.read_text() + "\n[questions.effort]\nrange = [0, 100]\n")
    assert main(["report", "--only", "10", "--data", str(data), "--out", str(out)]) == 0

    expected = pd.read_csv(tmp_path / "r.csv")
    assert len(expected) == 11
    for row in expected.itertuples():
        table = pd.read_csv(out / f"tables/your_{row.table}.csv")
        if row.table != "score":
            table = table[table.outcome.str.lower() == row.outcome]
        [ours] = table.itertuples()
        assert (ours.n, ours.groups, ours.dropped) == (48, 24, 0)
        assert ours.estimate == pytest.approx(row.estimate, rel=1e-3), row
        if row.table != "items_odds":  # whose errors tests/stats compares with R's
            assert ours.se == pytest.approx(row.se, rel=1e-3), row

    page = "".join(file.read_text(encoding="utf-8") for file in out.glob("10_your_study*.html"))
    said = f"(bot-rule - bot-rl) was {expected.estimate[0]:.2f}, 95% CI"
    assert said in page.replace("\N{MINUS SIGN}", "-")
    assert "“I could rely on my partner”" in page
    assert not [secret for secret in ("192.0.2.", "example.org", "P004") if secret in page]
