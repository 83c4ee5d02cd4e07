"""A part of an analysis: sentences, tables and figures, to show and to save."""

import html
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hanabi_analysis import figures
from hanabi_analysis.errors import InsufficientDataError
from hanabi_analysis.figures.tables import Table
from hanabi_analysis.files import StrPath
from hanabi_analysis.metadata import described
from hanabi_analysis.own_study import prose
from hanabi_analysis.own_study.design import ONE_AI, DesignModel, Plan
from hanabi_analysis.stats.results import HOLM, described_method, with_holm

Results = dict[str, pd.DataFrame]
_PREFIX = "your_"  # of the files, to keep them apart from the other notebooks'
Test = Callable[[DesignModel], pd.DataFrame]


class _TextPiece(str):
    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # The classes keep MathJax away from dollar signs.
        return f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(self)}</p>'


@dataclass
class _TablePiece:
    file: str
    make: Callable[[], Table]

    @cached_property
    def shown(self) -> Table:
        return self.make()

    def __repr__(self) -> str:
        return repr(self.shown)

    def save(self, folder: Path) -> None:
        self.shown.save(folder / "tables" / self.file)


@dataclass
class _FigurePiece:
    file: str
    draw: Callable[[], Axes]
    caption: str

    @cached_property
    def shown(self) -> Figure:
        figure = self.draw().get_figure(root=True)
        assert figure is not None
        plt.close(figure)  # or a notebook would show it a second time
        return figure

    def __repr__(self) -> str:
        return f"[Figure: {self.caption}]"

    def save(self, folder: Path) -> None:
        figures.save(self.shown, folder / "figures" / self.file, caption=self.caption)


class Part:
    """It shows itself in a notebook. ``results`` has the frames behind each table, by its name.

    Tables and figures are made only when they are shown or saved.
    """

    def __init__(self) -> None:
        self.results: dict[str, Any] = {}
        self._pieces: list[_TextPiece | _TablePiece | _FigurePiece] = []

    def save(self, folder: StrPath = ".") -> Self:
        """Write the figures to ``folder/figures`` and the tables to ``folder/tables``."""
        for piece in self._pieces:
            if not isinstance(piece, _TextPiece):
                piece.save(Path(folder))
        return self

    def say(self, *sentences: str) -> None:
        """Add a paragraph, unless there is nothing to say."""
        if text := " ".join(filter(None, sentences)):
            self._pieces.append(_TextPiece(text))

    def say_each(self, sentences: list[str]) -> None:
        """Add a paragraph for each sentence, as suits those full of numbers."""
        for sentence in sentences:
            self.say(sentence)

    def table(
        self, name: str, frames: pd.DataFrame | Results, caption: str, **options: Any
    ) -> None:
        """Add a `figures.table`, unless it is empty."""
        if len(frames):
            self.results[name] = frames
            options.setdefault("by", "outcome" if isinstance(frames, dict) else None)
            make = partial(figures.table, frames, caption=caption, **options)
            self._pieces.append(_TablePiece(_PREFIX + name, make))

    def figure(self, name: str, draw: Callable[[], Axes], caption: str) -> None:
        """Add the figure that ``draw`` makes, under a name that any file system and LaTeX take."""
        stem = _PREFIX + "_".join(re.findall("[a-z0-9]+", name.lower()))[:40].rstrip("_")
        taken = {piece.file for piece in self._pieces if isinstance(piece, _FigurePiece)}
        files = [stem, *(f"{stem}_{number + 2}" for number in range(len(taken)))]
        self._pieces.append(_FigurePiece(next(f for f in files if f not in taken), draw, caption))

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self._pieces))

    def _ipython_display_(self) -> None:
        from IPython.display import display

        for piece in self._pieces:
            display(piece if isinstance(piece, _TextPiece) else piece.shown)  # type: ignore[no-untyped-call]


def compare_ais(
    part: Part, plan: Plan, name: str, models: Mapping[str, DesignModel], caption: str
) -> None:
    """The effect of the AI in each model, with a caution where order may be behind it."""
    if len(plan.ais) == 1:
        part.say(ONE_AI)
        return
    family(part, name, models, DesignModel.ai_effect, caption)
    if any(model.confounded for model in models.values()):
        part.say(prose.CONFOUNDED)


def family(
    part: Part, name: str, models: Mapping[str, DesignModel], test: Test, caption: str
) -> None:
    """Test each model, adjust for their number, and add the sentences and tables to ``part``."""
    results, failed, notices = {}, dict[str, list[str]](), dict[str, list[str]]()
    for key, model in models.items():
        try:
            result = test(model)
            if model.ordinal and not result.converged.all():
                result = test(model.on_codes())
                notices.setdefault(prose.AS_CODES, []).append(model.title)
        except InsufficientDataError as error:
            failed.setdefault(prose.reason(error), []).append(model.title)
            continue
        results[key] = result
        if model.unused:
            notices.setdefault(prose.unused(model), []).append(model.title)
    results = _adjusted(results)
    part.say_each(prose.of_family(list(results.values())))
    for reason, titles in failed.items():
        part.say(f"No test of {prose.listed(titles)} is possible: {reason}.")
    for notice, titles in notices.items():
        which = "" if len(titles) == len(models) else f": {prose.listed(titles)}"
        part.say(f"{notice}{which}.")
    odds = {
        key: table for key, table in results.items() if described_method(table).method == "ordinal"
    }
    differences = {key: table for key, table in results.items() if key not in odds}
    headers = p_header(*results.values())
    part.table(name, differences, caption, headers=headers)
    caption += " An odds ratio above 1 means higher answers."
    part.table(f"{name}_odds", odds, caption, headers=headers)


def p_header(*results: pd.DataFrame) -> dict[str, str]:
    """The header of ``p_holm``, which for a single test is plain p."""
    return {"p_holm": "p"} if sum(map(len, results)) == 1 else {}


def _adjusted(results: Results) -> Results:
    """The results, with ``p_holm`` adjusted for the tests in all of them."""
    if not results:
        return {}
    tests = with_holm(pd.concat({key: table[["p"]] for key, table in results.items()}))
    count = tests.p.count()
    adjustment = f"Holm's method adjusts p for {count:,} tests; the intervals are not adjusted."
    adjusted = {}
    for key, table in results.items():
        how = described_method(table)
        notes = [note for note in how.notes if note != HOLM] + ([adjustment] if count > 1 else [])
        own = table.drop(columns="p_holm", errors="ignore")
        own.insert(list(own).index("p") + 1, "p_holm", tests.p_holm.loc[key])
        adjusted[key] = described(own, replace(how, notes=notes))
    return adjusted
