"""A user's program, written against release 2. It uses public names and simulated data only."""

import json
import shutil
import tempfile
from pathlib import Path

import hanabi_analysis as ha
from tests.stats import as_in_r

STORED = Path(__file__).parent / "stored" / "release2"
TABLES = (
    *("participants", "blocks", "surveys", "answers", "games", "seats"),
    *("moves", "plays", "effects", "behavior", "cards", "codebook"),
)


def own_study():
    """The stored study, with the lines that `check` now asks for: answers, and a range."""
    answers = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(STORED / "study", Path(scratch, "study"))
        with (folder / "study.toml").open("a") as config:
            config.write(f"answers = {answers}\n[questions.effort]\nrange = [0, 100]\n")
        return ha.load_study(folder)


def tables():
    studies = {
        "demo": ha.demo_study(3, seed=1),
        "within": ha.demo_study(2, design="within"),
        "own": own_study(),
    }
    found = {
        f"{kind} {name}": getattr(study, name).head(40)
        for kind, study in studies.items()
        for name in TABLES
    }
    found["with_behavior"] = studies["demo"].with_behavior()
    found["agreement"] = studies["demo"].agreement("outer").head(40)
    return found


def games():
    played = ha.simulate(["full", "intentional"], games=5, seed=3)
    return {
        "simulate": played.games,
        "simulated moves": played.moves.head(40),
        "cross_play": ha.cross_play(["outer", "random"], games=2, seed=4).games,
    }


def models():
    """With `errors="model"`, which is the step that docs/upgrading.md gives."""
    study, stats = ha.demo_study(60), as_in_r.stats
    people, blocks = study.participants, ha.demo_study(16, design="within").blocks
    return {
        "means": stats.means(people, "ai"),
        "anova": stats.anova("score ~ ai + deck", people, type=2),
        "coefficients": stats.coefficients("score ~ ai + hanabiexp", people),
        "tukey": stats.tukey("score ~ ai", people, "ai"),
        "welch": stats.welch(people, equivalent_within=2),
        "paired": stats.paired(blocks),
        "kendall": stats.kendall(people, "like", "score"),
        "mixed": stats.mixed("trust ~ ai + C(block)", blocks),
        "mixed pairs": stats.mixed("score ~ ai", study.games, pairs="ai"),
        "ordinal": stats.ordinal("like ~ ai + score", people),
        "ordinal pairs": stats.ordinal("like ~ ai", people, pairs="ai"),
        "logistic": stats.logistic("strikeout ~ ai", people),
        "marginal_means": stats.marginal_means("score ~ ai + deck", people, "ai"),
        "reliability": stats.reliability(people, ["like", "skill", "intention"]),
        "bootstrap": stats.bootstrap(people, lambda rows: rows.score.mean(), resamples=200),
    }


def analyses():
    found = {}
    for design in ("within", "between"):
        analysis = ha.Analysis(ha.demo_study(16, design=design))
        for part in ("score", "scales"):
            for name, result in getattr(analysis, part)().results.items():
                frames = result if isinstance(result, dict) else {"": result}
                found |= {f"{design} {name} {key}".strip(): f for key, f in frames.items()}
    return found


def human(model):
    study = ha.demo_study(3, seed=1)
    return {
        "predictions": study.predictions(model).head(20),
        "games": ha.simulate(["intentional", model], games=3, seed=2).games,
    }


def plain(frame):
    """A frame as JSON holds it: for each column in order, its name, type, levels and values."""
    return [
        {
            "name": name,
            "dtype": str(column.dtype),
            "levels": column.cat.categories.tolist() if column.dtype == "category" else None,
            "values": json.loads(
                column.to_json(orient="values", date_format="iso", double_precision=12)
            ),
        }
        for name, column in frame.items()
    ]
