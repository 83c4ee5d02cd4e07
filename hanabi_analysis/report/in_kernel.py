"""What runs inside a report's kernel, before each notebook."""

import atexit
import gc
import os
import sys
import warnings
from base64 import b64encode
from dataclasses import replace
from weakref import WeakKeyDictionary

from matplotlib import pyplot
from matplotlib.figure import Figure

from hanabi_analysis.figures import saving, tables


def begin(folder: str) -> None:
    """Forget the last notebook, move to ``folder``, and record what is saved.

    Each save is an output whose metadata has ``saved``: a name such as ``figures/scores``, with
    its caption and size. The output that shows a figure or table gives that name as ``shows``.
    """
    shell = sys.modules["IPython"].get_ipython()
    shell.reset()
    os.chdir(folder)
    with warnings.catch_warnings():  # Python then forgets which warnings it has shown
        gc.collect()
    gc.freeze()  # or each full collection would search all the libraries again
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # nor need a kernel that is closing look for garbage
    pyplot.close(pyplot.figure())  # starts the backend, which would redraw figures after each cell
    pyplot.uninstall_repl_displayhook()
    publish, names = shell.display_pub.publish, WeakKeyDictionary[object, str]()

    def record(exhibit: saving.Exhibit) -> None:
        file = next(iter(exhibit.files))
        name = names[exhibit.source] = f"{file.parent.name}/{file.stem}"
        publish({}, {"saved": {name: {"caption": exhibit.caption, "size": exhibit.size}}})

    def show_figure(figure: Figure) -> None:
        if figure in names:  # the page shows the saved file, so it is not drawn again
            publish({"text/plain": ""}, {"shows": names[figure]})
        else:
            png = sys.modules["IPython.core.pylabtools"].print_figure(figure)
            publish({"image/png": b64encode(png).decode()} if png else {})

    def show_table(table: tables.Table) -> None:
        """The caption stands apart, to stay in view when the table scrolls sideways."""
        about = {"shows": names.get(table), "caption": table._grid.caption}
        publish({"text/html": replace(table._grid, caption=None).html()}, about)

    saving.LISTENERS[:] = [record]
    shell.display_formatter.ipython_display_formatter.for_type(Figure, show_figure)
    shell.display_formatter.ipython_display_formatter.for_type(tables.Table, show_table)
