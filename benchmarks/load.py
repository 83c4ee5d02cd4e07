"""Loading the study beside merely reading its files, without any cache of ours."""

from _measure import best_seconds, peak_megabytes

import hanabi_analysis as ha
from hanabi_analysis.api import locate

data = locate(None)
files = sorted(data.glob("log/*"))


def read() -> None:
    for file in files:
        file.read_bytes()


def load() -> int:
    study = ha.load_study(data)
    return len(study.participants) + len(study.games) + len(study.moves)


reading, loading = best_seconds(read, load)
print(f"Reading {len(files):,} files: {reading:.3f} s")
print(f"Loading participants, games and moves: {loading:.2f} s, {loading / reading:.1f} times that")
print(f"Peak memory of the whole process: {peak_megabytes():.0f} MB")
