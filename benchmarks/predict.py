"""Predicting two agents' scores beside fitting the human model once, in CPU time."""

import time
from functools import partial

from _measure import best_seconds

import hanabi_analysis as ha

study = ha.load_study()
ha.simulate(["companion", ha.fit_human(ha.demo_study(8), progress=False)], 1)  # this may compile
fit = partial(ha.fit_human, study, progress=False)


def predict() -> None:
    print(ha.figures.table(ha.predict(["intentional", "companion"], study, progress=False)))


before, predicting, after = best_seconds(fit, predict, fit, rounds=1, clock=time.process_time)
fitting = min(before, after)
print(f"A fit: {fitting:.1f} s. Predicting: {predicting:.0f} s, or {predicting / fitting:.1f} fits")
