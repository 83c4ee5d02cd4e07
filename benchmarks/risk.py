"""The exact risk of every play, beside loading the same games."""

from _measure import best_seconds

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.study.move_tables import plays_table

study = ha.load_study()
risks, loading = best_seconds(lambda: plays_table(contents_of(study).games), ha.load_study)
print(
    f"Exact risk of {len(study.plays):,} plays: {risks:.2f} s, {risks / loading:.1f} times the load"
)
