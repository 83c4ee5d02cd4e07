"""A model of all the public games, with errors from people and with lme4's."""

from _measure import best_seconds

import hanabi_analysis as ha

games = ha.load_study().games
by_people, as_in_lme4 = best_seconds(
    lambda: ha.stats.mixed("score ~ ai", games),
    lambda: ha.stats.mixed("score ~ ai", games, errors="model"),
    rounds=9,
)
print(f"stats.mixed on {len(games):,} games: {by_people:.3f} s")
print(f'with errors="model": {as_in_lme4:.3f} s')
print(f"The default takes {by_people / as_in_lme4:.2f} of that time.")
