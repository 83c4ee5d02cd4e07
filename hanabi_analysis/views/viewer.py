"""What every interactive view shares: its place in a notebook, and its page.

A view carries its data and its script, so it needs no kernel, library or network. The script builds
the view in a shadow root, which keeps its styles and the page's apart. Where the script does not
run, as in a notebook that is not trusted, a hint and a few lines of text show instead.
"""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.files import StrPath
from hanabi_analysis.output import save_files
from hanabi_analysis.views.shapes import Markup

_ASSETS = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "assets"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(name: str, /, **values: object) -> str:
    """A file of ``assets``, with ``values`` filled in as text."""
    return _ASSETS.get_template(name).render(values)


class Viewer:
    """An interactive view. A notebook shows it; `save` writes it as a page.

    ``kind`` names its template, style sheet and script in ``assets``. The template and the script
    both get ``data``. ``still`` is the text that stands in for the view.
    """

    def __init__(self, kind: str, title: str, data: dict[str, Any], still: str = "") -> None:
        self._kind, self._title, self._data, self._still = kind, title, data, still

    def save(self, path: StrPath) -> None:
        """Write one HTML file that needs nothing else."""
        file = Path(path).expanduser()
        if file.suffix.lower() not in ("", ".html", ".htm"):
            raise ArgumentError(
                f"{file}: a view is a web page, so its name ends in .html, not {file.suffix}. "
                "figures.save writes a position, a board or a plot as PDF, SVG and PNG"
            )
        page = render("page.html", title=self._title, view=self._repr_html_())
        save_files({file: page.encode()})

    def __repr__(self) -> str:
        return f"<{self._title}: an interactive view>"

    def _repr_html_(self) -> str:
        script = "\n".join(map(render, ["viewer.js", f"{self._kind}.js"]))
        html = render(f"{self._kind}.html", kind=self._kind, title=self._title, **self._data)
        content = json.dumps(
            {"html": html, "data": self._data}, separators=(",", ":"), allow_nan=False
        )
        return render(
            "view.html",
            title=self._title,
            still=self._still,
            script=script,
            # A notebook may hold views of several kinds and releases; a script starts only its own.
            version=zlib.crc32(script.encode()),
            # Nothing in it may end the script element, or open a comment.
            content=content.replace("</", r"<\/").replace("<!", r"<\u0021"),
        )


def flipbook(
    title: str,
    step: str,
    frames: Sequence[Markup],
    still: str,
    start: int = 0,
    eyes: Sequence[str] = (),
    notes: Sequence[str] = (),
    key: str = "",
) -> Viewer:
    """A view of ``frames``, of which one is called a ``step``, opened at ``start``.

    Buttons, a slider and the arrow keys step through them.

    ``eyes`` are the choices of a menu. An element of a frame is left out while its
    ``data-hidden-from`` lists the number of the choice. ``notes`` stand above, and ``key`` below.
    """
    numbers: dict[str | tuple[int, ...], int] = {}

    def stored(markup: Markup) -> int:
        """Frames share most of their pieces. Each is kept once, as text or as its parts."""
        piece = markup if isinstance(markup, str) else tuple(map(stored, markup))
        return numbers.setdefault(piece, len(numbers))

    data = {"step": step, "start": start, "eyes": eyes, "notes": notes, "key": key}
    pieces = {"frames": [stored(frame) for frame in frames], "pieces": list(numbers)}
    return Viewer("flipbook", title, data | pieces, still)
