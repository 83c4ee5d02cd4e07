"""Games a second for every pairing, the gain from a second core, and memory."""

import itertools
from functools import partial

from _measure import best_seconds, peak_megabytes

import hanabi_analysis as ha

AIS = ("outer", "intentional", "full")


def play(agents: tuple[str, ...], games: int, workers: int = 1) -> int:
    return len(ha.simulate(agents, games, workers=workers, progress=False).games)


pairings = list(itertools.product(AIS, repeat=2))
seconds = best_seconds(*(partial(play, pairing, 1000) for pairing in pairings), rounds=3)
for pairing, time in zip(pairings, seconds, strict=True):
    print(f"{' + '.join(pairing):<26}{1000 / time:>6,.0f} games a second on one core")
one, two = best_seconds(*(partial(play, ("full", "full"), 10_000, n) for n in (1, 2)), rounds=2)
print(f"A second core: {one / two:.2f} times as fast")
play(("intentional", "intentional"), 100_000)
print(f"Peak memory of the whole process, with 100,000 games: {peak_megabytes():.0f} MB")
