"""Run the notebooks (all, or those named) on the public data, and store their outputs."""

import sys
import tempfile
from pathlib import Path

import nbformat

import hanabi_analysis as ha
from hanabi_analysis.api import locate
from hanabi_analysis.output import write_named_file
from hanabi_analysis.report import notebooks
from hanabi_analysis.stats import engines

data = locate(None).absolute()
if ha.load_study(data).edition != "all" or engines.why_missing():
    sys.exit("Stored outputs need the public data, and R.")
for path in list(map(Path, sys.argv[1:])) or notebooks.shipped():
    with tempfile.TemporaryDirectory() as scratch:
        notebook = notebooks.run(path, Path(scratch), {"HANABI_DATA": str(data)})
    for cell in notebook.cells:  # without its kernel, a widget would be shown as an error
        for output in cell.get("outputs", ()):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    write_named_file(path, (nbformat.writes(notebook) + "\n").encode(), overwrite=True)
    print(path.name)
