"""The logistic model of all human plays, with a random intercept, beside R's glmer."""

from _measure import best_seconds

import hanabi_analysis as ha
from hanabi_analysis.stats import engines

plays = ha.load_study().plays.query("actor == 'human'").assign(failed=lambda rows: ~rows.success)
if cause := engines.why_missing():
    raise SystemExit(f"This benchmark needs R, but {cause}.")

from rpy2 import robjects  # noqa: E402  R must be started first

robjects.globalenv["plays"] = robjects.DataFrame(
    {
        "failed": robjects.BoolVector(plays.failed),
        "ai": robjects.StrVector(plays.ai),
        "risk": robjects.FloatVector(plays.risk),
        "participant": robjects.StrVector(plays.participant),
    }
)
robjects.r("loadNamespace('lme4')")
ours, glmer = best_seconds(
    lambda: ha.stats.logistic("failed ~ ai + risk", plays, group="participant", errors="model"),
    lambda: robjects.r(
        "lme4::glmer(failed ~ ai + risk + (1 | participant), plays, binomial, nAGQ = 25)"
    ),
    rounds=3,
)
print(f"{len(plays):,} plays, at 25 nodes")
print(f"stats.logistic, with two more fits for its likelihood-ratio tests: {ours:.2f} s")
print(f"glmer, one fit: {glmer:.2f} s, {glmer / ours:.1f} times as long")
