"""What the report runs inside a kernel, before each notebook."""

import gc
import os
import sys
import warnings
from base64 import b64encode
from typing import Any

from matplotlib.figure import Figure

from hanabi_analysis.figures.saving import SAVED
from hanabi_analysis.figures.tables import Table
from hanabi_analysis.report import sections


def begin(folder: str) -> None:
    """Forget the last notebook, move to ``folder``, and let outputs say where they were saved."""
    shell = sys.modules["IPython"].get_ipython()
    sections.stop_skipping(shell)
    shell.reset()
    os.chdir(folder)
    with warnings.catch_warnings():  # Python then forgets which warnings it has shown
        gc.collect()
    gc.freeze()  # or each full collection would search all the libraries again
    gc.set_threshold(50_000)

    def show_figure(figure: Figure) -> None:
        if figure in SAVED:  # the page shows the saved file, so it is not drawn again
            shell.display_pub.publish({"text/plain": ""}, _saved_as(figure))
        else:
            png = sys.modules["IPython.core.pylabtools"].print_figure(figure)
            shell.display_pub.publish({"image/png": b64encode(png).decode()} if png else {})

    def show_table(table: Table) -> None:
        shell.display_pub.publish({"text/html": table._repr_html_()}, _saved_as(table))

    shell.display_formatter.ipython_display_formatter.for_type(Figure, show_figure)
    shell.display_formatter.ipython_display_formatter.for_type(Table, show_table)


def _saved_as(thing: Any) -> dict[str, str]:
    file = SAVED.get(thing)
    return {"saved": f"{file.parent.name}/{file.stem}"} if file else {}
