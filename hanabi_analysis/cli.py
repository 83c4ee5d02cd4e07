"""The ``hanabi-analysis`` command."""

import argparse
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from hanabi_analysis.errors import FileError, HanabiAnalysisError, HanabiAnalysisWarning
from hanabi_analysis.formats.text import ERROR
from hanabi_analysis.study import download, export
from hanabi_analysis.study.load import load_study, locate

Arguments = argparse.Namespace


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    arguments = _parser().parse_args(argv)
    with warnings.catch_warnings():
        warnings.simplefilter("always", HanabiAnalysisWarning)
        warnings.showwarning = lambda message, *_, **__: print("warning:", message, file=sys.stderr)
        try:
            return int(arguments.run(arguments) or 0)
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except (HanabiAnalysisError, OSError) as error:
            print("error:", error, file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            print("interrupted", file=sys.stderr)
            return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hanabi-analysis", description="Analyse human-AI Hanabi.")
    parser.add_argument("--version", action="version", version=version("hanabi-analysis"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[Arguments], int | None]) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        added.set_defaults(run=run)
        return added

    data_help = "a folder or zip of logs (default: $HANABI_DATA, else the public data)"
    report = command("report", _report)
    report.add_argument("--data", metavar="PATH", help=data_help)
    report.add_argument("--out", metavar="DIR", type=Path, default="report", help="default: report")
    lab = command("lab", _lab)
    lab.add_argument("folder", metavar="DIR", type=Path, nargs="?", default="notebooks")
    command("fetch", _fetch)
    command("check", _check).add_argument("data", metavar="PATH", help="a folder, a zip or one log")
    tables = command("export", _export)
    tables.add_argument("--data", metavar="PATH", help=data_help)
    tables.add_argument("--out", metavar="DIR", type=Path, required=True)
    tables.add_argument("--format", choices=export.FORMATS, default="csv")
    return parser


def _report(arguments: Arguments) -> None:
    """Run the notebooks into a site, with figures and tables for print."""
    from hanabi_analysis.report import notebooks, site

    data = locate(arguments.data)
    variables = {"HANABI_DATA": str(data.absolute())}
    print(site.build(load_study(data), variables, arguments.out, notebooks.shipped()))


def _lab(arguments: Arguments) -> None:
    """Put the notebooks in a folder, overwriting none, and open JupyterLab there."""
    from hanabi_analysis.report import notebooks

    for name in notebooks.copy_to(arguments.folder):
        print("added", arguments.folder / name, flush=True)
    if os.environ.get("HANABI_DATA"):  # the notebooks run in another folder
        os.environ["HANABI_DATA"] = str(locate(None).absolute())
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", str(arguments.folder.absolute())])


def _fetch(_: Arguments) -> None:
    """Download and verify the public data, and print its folder."""
    print(download.fetch(credit=True))


def _check(arguments: Arguments) -> int:
    """Summarise a study and list its problems. Exits with 1 if one is an error."""
    with warnings.catch_warnings(action="ignore", category=HanabiAnalysisWarning):
        study = load_study(arguments.data)  # its warning would only repeat the list below
    for file, line, severity, message in study._problems:
        print(f"{severity}:", FileError(file, line, message))
    print(study)
    return int((study.problems.severity == ERROR).any())


def _export(arguments: Arguments) -> None:
    """Write a study's tables."""
    load_study(arguments.data).export(arguments.out, arguments.format)
    print(arguments.out)
