"""Run at a kernel's start: notebooks get a pickled study, and need no R, figures or long play."""

import os
import pickle
from pathlib import Path

from matplotlib.figure import Figure

import hanabi_analysis as ha
from hanabi_analysis import api
from hanabi_analysis.figures import saving
from hanabi_analysis.replication import paper
from hanabi_analysis.stats import engines


def patch(ha, saving, figure_type, file):
    """Arguments outlive the kernel's variables, which are cleared before each notebook."""
    contents = pickle.loads(file.read_bytes())

    def save(plot, *_, **__):
        if isinstance(figure := getattr(plot, "figure", None), figure_type):
            saving.announce(figure, saving.Saved(file))

    def with_few_games(play):
        return lambda agents, games=None, *more, **options: play(
            agents, games and min(games, 20), *more, **options
        )

    api.read_study = lambda *_: contents
    ha.simulate, ha.cross_play = with_few_games(ha.simulate), with_few_games(ha.cross_play)
    predict = ha.predict
    ha.predict = lambda *given, **options: predict(*given, **options | {"refits": 2, "games": 5})
    paper.simulate = ha.simulate
    ha.figures.save = save
    engines.why_missing = lambda: "it is slow"


patch(ha, saving, Figure, Path(os.environ["HANABI_DATA"]))
