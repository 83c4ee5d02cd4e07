"""A part of an analysis: sentences, tables and figures, to show and to save."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hanabi_analysis import figures
from hanabi_analysis.figures.saving import Exhibit, figure_exhibit, save_exhibits
from hanabi_analysis.figures.tables import Table
from hanabi_analysis.files import StrPath
from hanabi_analysis.metadata import LABEL
from hanabi_analysis.views.viewer import Viewer
from hanabi_analysis.wording import Prose

Results = dict[str, pd.DataFrame]
_PREFIX = "your_"  # of the files, to keep them apart from the other notebooks'
_PAGE = '<!DOCTYPE html>\n<meta charset="utf-8">\n<title>Sentences</title>\n<body>\n'


class _TextPiece(Prose):
    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # The classes keep MathJax away from dollar signs.
        return f'<p class="tex2jax_ignore mathjax_ignore">{self.html()}</p>'


class _AbsentPiece(_TextPiece):
    def _repr_html_(self) -> str:
        return f'<p class="absent">{self.html()}</p>'


@dataclass
class _TablePiece:
    file: str
    make: Callable[[], Table]

    @cached_property
    def shown(self) -> Table:
        return self.make()

    def __repr__(self) -> str:
        return repr(self.shown)

    def exhibit(self, folder: Path) -> Exhibit:
        return self.shown._exhibit(folder / "tables" / self.file)


@dataclass
class _FigurePiece:
    file: str
    draw: Callable[[], Axes | Figure]
    caption: str
    width: str

    @cached_property
    def shown(self) -> Figure:
        figure = self.draw().get_figure(root=True)
        assert figure is not None
        plt.close(figure)  # or a notebook would show it a second time
        return figure

    def __repr__(self) -> str:
        return f"[Figure: {self.caption}]"

    def exhibit(self, folder: Path) -> Exhibit:
        return figure_exhibit(
            self.shown, folder / "figures" / self.file, self.width, caption=self.caption
        )


class Part:
    """It shows itself in a notebook. ``results`` has the frames behind each table, by its name.

    Tables and figures are made only when they are shown or saved.
    """

    def __init__(self, name: str = "part", simulated: bool = False) -> None:
        self._name, self._simulated = name, simulated
        self.results: dict[str, Any] = {}
        self._pieces: list[_TextPiece | _TablePiece | _FigurePiece | Viewer] = []

    def save(self, folder: StrPath = ".") -> Self:
        """Write the folders ``figures``, ``tables`` and ``sentences`` (as LaTeX and HTML)."""
        folder = Path(folder).expanduser()
        drawn = [piece for piece in self._pieces if isinstance(piece, _TablePiece | _FigurePiece)]
        exhibits = [piece.exhibit(folder) for piece in drawn]
        if paragraphs := [piece for piece in self._pieces if type(piece) is _TextPiece]:
            exhibits.append(self._sentences(paragraphs, folder))
        save_exhibits(exhibits)
        return self

    def _sentences(self, paragraphs: list[_TextPiece], folder: Path) -> Exhibit:
        if self._simulated:
            paragraphs = [_TextPiece(f"{LABEL}."), *paragraphs]
        file = folder / "sentences" / f"{_PREFIX}{self._name}.tex"
        tex = "\n".join(f"{text.latex()}\n" for text in paragraphs)
        page = _PAGE + "".join(f"<p>{text.html()}</p>\n" for text in paragraphs)
        files = {file: tex.encode(), file.with_suffix(".html"): page.encode()}
        name = self._name.replace("_", " ").capitalize()
        return Exhibit(self, files, f"{name}: the sentences, for a paper.")

    def say(self, *sentences: str) -> None:
        """Add a paragraph, unless there is nothing to say."""
        if text := _TextPiece(*sentences):
            self._pieces.append(text)

    def say_once(self, sentence: str) -> None:
        """Add a paragraph, unless the part has it already."""
        if _TextPiece(sentence) not in self._pieces:
            self.say(sentence)

    def say_absent(self, sentence: str) -> None:
        """Say that the study has nothing for this part. The report then leaves its section out."""
        self._pieces.append(_AbsentPiece(sentence))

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

    def figure(
        self, name: str, draw: Callable[[], Axes | Figure], caption: str, width: str = "column"
    ) -> None:
        """Add the figure that ``draw`` makes, under a name that any file system and LaTeX take."""
        stem = _PREFIX + "_".join(re.findall("[a-z0-9]+", name.lower()))[:40].rstrip("_")
        taken = {piece.file for piece in self._pieces if isinstance(piece, _FigurePiece)}
        files = [stem, *(f"{stem}_{number + 2}" for number in range(len(taken)))]
        file = next(file for file in files if file not in taken)
        self._pieces.append(_FigurePiece(file, draw, caption, width))

    def view(self, view: Viewer) -> None:
        """Add an interactive view, which is shown but not saved."""
        self._pieces.append(view)

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self._pieces))

    def _ipython_display_(self) -> None:
        from IPython.display import display

        for piece in self._pieces:
            shown = piece.shown if isinstance(piece, _TablePiece | _FigurePiece) else piece
            display(shown)  # type: ignore[no-untyped-call]
