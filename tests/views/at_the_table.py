"""Playing without a browser, by the messages that the view of `ha.play` sends."""

import json
import random

from IPython.core.formatters import DisplayFormatter

import hanabi_analysis as ha


def state(game):
    return game.get_state()["_shown"]


def choose(game, choice, step=None):
    game._handle_custom_msg({"step": step or state(game)["step"], "choice": choice}, [])


def started(*arguments, **options):
    game = ha.play(*arguments, **options)
    choose(game, "go")
    return game


def finish(game, seed=0, turns=200):
    """Start, and make random moves, with few plays so that most games run long."""
    rng, made = random.Random(seed), []
    while (choices := state(game)["choices"]) not in ([], ["next"]) and len(made) < turns:
        made.append(rng.choice([c for c in choices if c[0] != "p" or rng.random() < 0.1]))
        choose(game, made[-1])
    return made


def strike_out(game):
    """Start, and play the first card until the game ends."""
    choose(game, "go")
    while "p1" in state(game)["choices"]:
        choose(game, "p1")
    return game


def sent(game):
    """All that a browser or a saved notebook can have of the game."""
    shown, _ = DisplayFormatter().format(game)
    del shown["application/vnd.jupyter.widget-view+json"]["model_id"]
    return json.dumps([shown, game.get_state() | {"layout": None}])


def actions(game):
    return json.loads(game.file.read_text())["actions"]


def load(folder, *ais, more=""):
    """The games in ``folder`` as a study, with ``more`` lines of study.toml."""
    (folder / "study.toml").write_text(f"ais = {json.dumps(ais)}\n{more}")
    return ha.load_study(folder)
