"""The ``hanabi-analysis`` command. Each subcommand imports what it needs, to start quickly."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

import hanabi_analysis as ha
from hanabi_analysis.abalone import commands as abalone
from hanabi_analysis.errors import FileError, HanabiAnalysisError, HanabiAnalysisWarning
from hanabi_analysis.text import ERROR

Arguments = argparse.Namespace


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    arguments = _parse(list(sys.argv[1:] if argv is None else argv))
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a letter of a name
        sys.stdout.reconfigure(errors="backslashreplace")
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


def _parse(words: list[str]) -> Arguments:
    """What follows ``lab [DIR]`` is JupyterLab's, which alone knows which options take a value.

    Our own ``--data PATH`` may stand anywhere.
    """
    ours, passed_on = words, []
    if words[:1] == ["lab"] and not {"-h", "--help", "--"} & set(words):
        data = argparse.ArgumentParser(prog="hanabi-analysis lab", allow_abbrev=False)
        data.add_argument("--data")
        found, words = data.parse_known_args(words)
        ours = list(takewhile(lambda word: not word.startswith("-"), words))
        passed_on = words[len(ours) :]
        ours += [f"--data={found.data}"] if found.data else []
    return _parser().parse_args(ours, Arguments(passed_on=passed_on))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hanabi-analysis", description="Analyse human-AI Hanabi.")
    parser.add_argument("--version", action="version", version=version("hanabi-analysis"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[Arguments], int | None]) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        added.set_defaults(run=run)
        return added

    def source(parser: argparse.ArgumentParser) -> None:
        either = parser.add_mutually_exclusive_group()
        default = "default: $HANABI_DATA, else the public data"
        either.add_argument("--data", metavar="PATH", help=f"a folder or zip ({default})")
        either.add_argument("--demo", action="store_true", help="use the simulated demo study")

    report = command("report", _report)
    source(report)
    report.add_argument("--out", metavar="DIR", type=Path, default="report", help="default: report")
    report.add_argument(
        "--only", metavar="NAME", nargs="+", default=[], help="these notebooks: 4, or reanalysis"
    )
    lab = command("lab", _lab)
    lab.epilog = "Options after DIR, such as --no-browser or --port 8890, go to JupyterLab."
    lab.add_argument("folder", metavar="DIR", type=Path, nargs="?", default="notebooks")
    lab.add_argument("--data", metavar="PATH", help="your study (default: $HANABI_DATA)")
    command("fetch", _fetch)
    init = command("init", _init)
    init.add_argument(
        "folder", metavar="PATH", type=Path, help="the folder with the games and surveys"
    )
    init.add_argument(
        "--update", action="store_true", help="add what a study.toml lacks, and keep a copy of it"
    )
    command("check", _check).add_argument(
        "data", metavar="PATH", help="a folder, a zip or one file"
    )
    tables = command("export", _export)
    source(tables)
    tables.add_argument("--out", metavar="DIR", type=Path, required=True)
    tables.add_argument(
        "--format", choices=("csv", "parquet", "extract", "logs", "hanab-live"), default="csv"
    )
    tables.add_argument(
        "--public", action="store_true", help="only people who consented, and only safe answers"
    )
    tables.add_argument(
        "--anonymous", action="store_true", help="as --public, with new names, and no text or times"
    )
    tables.add_argument(
        "--private", action="store_true", help="everyone, as they are; for your own use only"
    )
    replay = command("replay", _replay)
    replay.add_argument("game", metavar="GAME", help="the game's ID")
    source(replay)
    replay.add_argument("--out", metavar="FILE.html", type=Path, required=True)
    replay.add_argument(
        "--private", action="store_true", help="with names and IDs, or of someone without consent"
    )
    play = command("simulate", _simulate)
    play.add_argument(
        "agents", metavar="AGENT", nargs="+", help="outer, intentional, full, companion or random"
    )
    play.add_argument("--games", type=int, default=1000, help="default: 1000")
    play.add_argument("--seed", type=int, default=0, help="default: 0")
    play.add_argument("--rules", choices=("server", "standard"), default="server")
    play.add_argument("--workers", type=int, default=1, help="processes; -1 is one a core")
    abalone.register(
        commands.add_parser("abalone", help="Write, search or play Abalone positions.")
    )
    return parser


def _report(arguments: Arguments) -> None:
    """Run the notebooks into a site, with figures and tables for print."""
    # nbformat loads this checker of web addresses, never uses it, and would wait seconds for it.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from hanabi_analysis.api import locate_or_warn
    from hanabi_analysis.report import notebooks, site
    from hanabi_analysis.report.site import scratch_folder

    only = notebooks.named(arguments.only)
    with scratch_folder() as scratch:
        data = None if arguments.demo else locate_or_warn(arguments.data)
        if data is None:
            data = scratch / "demo"
            ha.demo_study().export(data, "logs")
        print(site.build(ha.load_study(data), data, arguments.out, only, scratch))


def _lab(arguments: Arguments) -> None:
    """Put the notebooks in a folder, overwriting none, and open JupyterLab there."""
    from jupyterlab.labapp import LabApp

    from hanabi_analysis.api import is_own, locate
    from hanabi_analysis.report import notebooks

    # Without this, a kernel that the user has registered would hide the one that has our package.
    ours, for_kernels = dict(os.environ), {"JUPYTER_PREFER_ENV_PATH": "1", **os.environ}
    root = opened = arguments.folder.absolute()
    paths = notebooks.shipped()
    if arguments.data or os.environ.get("HANABI_DATA"):
        data = locate(arguments.data).absolute()  # the notebooks run in another folder
        for_kernels["HANABI_DATA"] = str(data)
        if is_own(ha.load_study(data)):
            paths = notebooks.named([notebooks.YOUR_STUDY])
            opened /= paths[0].name
    if root.resolve() == notebooks.shipped()[0].parent.resolve():
        root = root.parent  # in a checkout, the manual lies beside the notebooks
    else:
        for name in notebooks.copy_to(root, paths):
            print("added", arguments.folder / name, flush=True)
    start = [f"--LabApp.default_url=/lab/tree/{opened.relative_to(root).as_posix()}"]
    os.environ.update(for_kernels)
    try:
        LabApp.launch_instance([str(root), *start * (opened != root), *arguments.passed_on])
    finally:
        os.environ.clear()
        os.environ.update(ours)


def _fetch(_: Arguments) -> None:
    """Download and verify the public data, and print its folder."""
    from hanabi_analysis.eger2017.download import fetch

    print(fetch(credit=True))


def _init(arguments: Arguments) -> None:
    """Draft a study.toml from a folder's games and surveys."""
    from hanabi_analysis.eger2017.questions import CODEBOOK
    from hanabi_analysis.setting_up import init

    file, *copies = init(arguments.folder.expanduser(), CODEBOOK, arguments.update)
    print(file)
    for copy in copies:
        print(f"The old one is kept as {copy}")


def _check(arguments: Arguments) -> int:
    """Say what was understood of a study, and what is left to decide. Exits with 1 on an error."""
    from hanabi_analysis.eger2017.editions import edition
    from hanabi_analysis.eger2017.questions import CODEBOOK
    from hanabi_analysis.loading import finished, open_study
    from hanabi_analysis.setting_up import decisions
    from hanabi_analysis.study.overview import overview

    path = Path(arguments.data).expanduser()
    with open_study(path, CODEBOOK, strict=False) as opened:
        with warnings.catch_warnings(action="ignore", category=HanabiAnalysisWarning):
            study = finished(opened, path, False, edition)  # its warning would repeat the lists
        needed, optional = decisions(opened, study.errors)
    errors = {error.problem for error in study.errors}
    for problem in study.problems:
        if problem not in errors:
            kind = "recorded error" if problem.severity == ERROR else "warning"
            print(f"{kind}:", FileError(problem.file, problem.line, problem.message))
    print(ha.Study(study))
    for heading, lines in overview(study).items():
        print(f"{heading}:", *lines, sep="\n  ")
    if not (study.blocks or study.described or study.simulated):
        print(
            "Nobody is known as a participant. `hanabi-analysis init` drafts a file to say who is."
        )
    _print_decisions("Errors to settle before there are results", needed)
    _print_decisions("Decisions that are left", optional)
    return int(bool(study.errors))


def _print_decisions(heading: str, decisions: Sequence[str]) -> None:
    if decisions:
        print(f"\n{heading}:")
    for number, decision in enumerate(decisions, 1):
        print(f"\n{number}. {decision}")


def _export(arguments: Arguments) -> None:
    """Write a study's tables, or its games in another format."""
    audience = {name: getattr(arguments, name) for name in ("public", "anonymous", "private")}
    _study(arguments).export(arguments.out, arguments.format, **audience)
    print(arguments.out)


def _replay(arguments: Arguments) -> None:
    """Write one game as a page to step through."""
    _study(arguments).game(arguments.game).save(arguments.out, private=arguments.private)
    print(arguments.out)


def _study(arguments: Arguments) -> "ha.Study":
    return ha.demo_study() if arguments.demo else ha.load_study(arguments.data)


def _simulate(arguments: Arguments) -> None:
    """Let agents play each other, and print their mean scores with intervals."""
    options = {name: getattr(arguments, name) for name in ("games", "seed", "rules", "workers")}
    games = ha.simulate(arguments.agents, **options).games
    scores = games.melt(
        value_vars=["score", "strict_score"], var_name="column", value_name="points"
    )
    print(" + ".join(arguments.agents))
    print(ha.figures.table(ha.stats.means(scores, "column", "points"), simulated=True))
