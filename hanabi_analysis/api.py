"""`Study`, and getting one: from files, from the public data, or the demo."""

import html
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from hanabi_analysis import demo
from hanabi_analysis.agents.running import Agent, resolve
from hanabi_analysis.eger2017 import editions
from hanabi_analysis.eger2017.download import fetch
from hanabi_analysis.eger2017.questions import CODEBOOK, RATINGS
from hanabi_analysis.errors import (
    ArgumentError,
    DataUnavailableError,
    FileError,
    check_choice,
    check_count,
    check_ids,
    check_type,
    counted,
    warn,
)
from hanabi_analysis.exporting import WRITERS, write_study
from hanabi_analysis.files import StrPath
from hanabi_analysis.game.record import Position
from hanabi_analysis.loading import read_study
from hanabi_analysis.study import exclusions, gate, move_tables, redaction, tables
from hanabi_analysis.study.contents import DESIGNS, Contents, StudyGame
from hanabi_analysis.study.decisions import Decisions, arrays, predictions_table
from hanabi_analysis.text import ERROR
from hanabi_analysis.views.replay import Replay

_DEMO_PEOPLE = 200


class Study:
    """Games and surveys as pandas frames, each built when first asked for.

    Get one from `load_study`, `demo_study` or `simulate`. docs/data-dictionary.md describes every
    column. ``simulated`` tells whether the games were simulated. A frame keeps your edits, but
    they reach neither an export nor a function that takes the whole study.

    >>> study.games[["game_number", "players"]].min().tolist()
    [1, 2]
    """

    simulated: bool

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._built: dict[str, pd.DataFrame] = {}  # never handed out, so never edited
        self.simulated = contents.simulated

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._built:
            self._built[name] = tables.table(self._contents, name)
        return self._built[name].copy(deep=False)  # pandas copies a column when it is edited

    @cached_property
    def participants(self) -> pd.DataFrame:
        """One row a person, with their first game and its survey."""
        return self._table("participants")

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """One row a person and block, which is a run of their games with one AI."""
        return self._table("blocks")

    @cached_property
    def surveys(self) -> pd.DataFrame:
        """One row a survey. A person can have several; `participants` has each once."""
        return self._table("surveys")

    @cached_property
    def answers(self) -> pd.DataFrame:
        """One row an answer, as the survey file words it."""
        return self._table("answers")

    @cached_property
    def games(self) -> pd.DataFrame:
        """One row a game, in order of time."""
        return self._table("games")

    @cached_property
    def seats(self) -> pd.DataFrame:
        """One row a player in a game."""
        return self._table("seats")

    @cached_property
    def moves(self) -> pd.DataFrame:
        """One row a move, with the state before it."""
        return self._table("moves")

    @cached_property
    def plays(self) -> pd.DataFrame:
        """One row a play, with the chance that it would fail."""
        return self._table("plays")

    @cached_property
    def effects(self) -> pd.DataFrame:
        """One row a move, with what a hint told and led to, and what a lost card cost."""
        return self._table("effects")

    @cached_property
    def behavior(self) -> pd.DataFrame:
        """One row a game and seat, with how that seat played."""
        return self._table("behavior")

    @cached_property
    def cards(self) -> pd.DataFrame:
        """One row a card that was dealt or drawn, and what became of it."""
        return self._table("cards")

    @cached_property
    def problems(self) -> pd.DataFrame:
        """One row for each odd thing in the files."""
        return self._table("problems")

    @cached_property
    def exclusions(self) -> pd.DataFrame:
        """One row for each game and person that was set aside, with the reason."""
        return self._table("exclusions")

    @cached_property
    def codebook(self) -> pd.DataFrame:
        """This study's questions and answers, with the columns of `hanabi_analysis.codebook`."""
        return self._contents.asked.table()

    @property
    def design(self) -> str | None:
        """``"within"`` or ``"between"`` people, or None if there are no two AIs to compare.

        Unless ``study.toml`` states it, it is within if at least half of the people met two AIs.
        """
        return self._contents.design

    @property
    def title(self) -> str | None:
        """The title that ``study.toml`` gives."""
        return self._contents.title

    def where(
        self,
        people: Iterable[str] | None = None,
        games: Iterable[str] | None = None,
        reason: str = "not selected",
    ) -> "Study":
        """The study of these people and games only. The rest go to `exclusions`, with ``reason``.

        Games and blocks keep their numbers. A game goes if any of its people does.

        >>> fewer = study.where(people=study.participants.participant[:10], reason="a pilot")
        >>> len(fewer.participants), int(fewer.exclusions.game.isna().sum())
        (10, 50)
        """
        check_type("reason", reason, str, "text")
        held = self._contents
        everyone, every_game = set(held.blocks), {game.id for game in held.games}
        others = everyone - check_ids("people", "participant", people, everyone)
        other_games = every_game - check_ids("games", "game", games, every_game)
        if people is not None:
            other_games |= {game.id for game in held.games if not game.people}
        rest = exclusions.without(held, reason, others, other_games)
        return Study(replace(rest, own_reasons=(*held.own_reasons, reason)))

    def with_behavior(self) -> pd.DataFrame:
        """`participants`, with how each side played in the person's first game.

        Each measure of `behavior` gives two columns, such as ``human_misplays`` and
        ``ai_misplays``. Several AIs in one game are averaged. The values are missing where the
        game's seats were mixed up, and in a study that has no moves.

        >>> study.with_behavior().ai_misplays.min().item()
        0.0
        """
        games = self._contents.replayable() if self._contents.has_moves else []
        return move_tables.with_behavior(self._table("participants"), games)

    def game(self, game: str, turn: int = 0) -> Replay:
        """A replay to step through, from ``turn``. Its ``save(path)`` writes a page."""
        found = self._find(game)
        return Replay(found, self.simulated, turn, self._withheld.get(found.id))

    def position(self, game: str, turn: int) -> Position:
        """A game just before ``turn``, to give to `simulate`, or its ``view`` to an agent."""
        found = self._find(game)
        position = Position.before(found.record, turn, self.simulated, found.seats_mixed)
        return replace(position, withheld=self._withheld.get(found.id))

    @cached_property
    def _withheld(self) -> dict[str, str]:
        return gate.withheld_games(self._contents)

    def agreement(self, agent: str | Agent | type[Agent], tries: int = 30) -> pd.DataFrame:
        """Whether ``agent``, in the mover's place, could have made each move.

        The rows are those of `moves`. Columns: ``game``, ``turn``, ``seat``, ``actor``, ``agrees``,
        ``options``, ``exact``, ``reason`` and ``participant``. An agent with ``allowed(view)``
        lists its options. Any other is asked to ``act``: once, or ``tries`` times where it uses
        its ``rng``.
        """
        check_count("tries", tries)
        judged = move_tables.agreement_table(self._contents.replayable(), resolve(agent), tries)
        people = self._table("games").set_index("game").participant
        return tables.labeled(judged.assign(participant=judged.game.map(people)), self._contents)

    def decisions(
        self,
        actor: str | None = "human",
        games: Iterable[str] | None = None,
        players: int | None = None,
    ) -> Decisions:
        """Observations, legal-move masks and choices as arrays, to train a model of your own on.

        ``actor`` is ``"human"``, ``"ai"``, or None for every player, known or not. ``games`` lists
        the IDs to take. Where the games differ in their number of ``players``, choose one.

        >>> found = study.decisions()
        >>> found.observations.shape[1], found.legal.shape[1]
        (658, 20)
        """
        return arrays(self._contents, actor, games, players)

    def predictions(self, model: object, games: Iterable[str] | None = None) -> pd.DataFrame:
        """How well ``model`` foresees each move that `fit_human` would learn from in ``games``.

        A model is any object with ``probabilities(view)``. Columns: ``game``, ``turn``, ``ai``,
        ``action``, ``person``, ``probability``, ``log_loss``, ``top`` (1 if the move was the
        model's likeliest) and ``legal_moves``. For a fair test, fit it to other people's games.
        """
        return tables.labeled(predictions_table(self._contents, model, games), self._contents)

    def _find(self, game: str) -> StudyGame:
        games = self._contents.replayable()
        found = next((each for each in games if each.id.lower() == str(game).lower()), None)
        if found is None:
            some = ", ".join(repr(each.id) for each in games[:3])
            raise ArgumentError(f"the study has no game {game!r}; its games include {some}")
        return found

    def export(
        self,
        folder: StrPath,
        format: str = "csv",
        public: bool = False,
        anonymous: bool = False,
        *,
        private: bool = False,
    ) -> None:
        """Write the study to ``folder``: as csv, parquet, extract, logs or hanab-live.

        If everyone has consented to publication, this writes the ``public`` export, and simulated
        data goes out whole. Otherwise it writes nothing until you choose one of the three below.
        It replaces an earlier export in ``folder`` that is unchanged, and no other file.
        docs/data.md describes the formats, and docs/own-study.md what is published.

        Parameters
        ----------
        public
            Leave out everyone who did not consent, with all their games, and keep only their
            number. Only the questions that ``study.toml`` declares go out.
        anonymous
            As ``public``, with new names for people and games, and no free text or times.
        private
            Everyone, as they are, for your own use.
        """
        check_choice("format", format, tuple(WRITERS))
        release = gate.for_export(self._contents, public, anonymous, private)
        write_study(release, Path(folder).expanduser(), format)

    def snapshot(self, name: str) -> "Study":
        """The study as it stood at an earlier time.

        ``"paper"`` has the games finished before 2017-03-28 12:00 UTC, and the surveys of first
        games only. On the public data that is what was public when the paper was written.
        """
        check_choice("snapshot", name, ("paper",))
        return Study(editions.snapshot(self._contents))

    @cached_property
    def edition(self) -> str | None:
        """``"all"`` for the public data, ``"paper"`` for its snapshot, None for any other study."""
        return editions.edition(self._contents)

    def _summary(self) -> dict[str, str]:
        games, held = self._table("games"), self._contents
        problems = held.problems
        other = redaction.shown_title(held) or "untitled"
        if self.simulated:
            other = "SIMULATED: no person played these games"
        by_ai = ", ".join(f"{n:,} with {ai}" for ai, n in games.ai.value_counts(sort=False).items())
        errors = sum(problem.severity == ERROR for problem in problems)
        summary = {
            "Study": editions.TITLES.get(self.edition or "", other),
            "People": f"{len(held.blocks):,}, with {counted(len(held.surveys), 'survey')}",
            "Games": f"{len(games):,}" + (f" ({by_ai})" if by_ai else ""),
            "Moves": f"{games.turns.sum():,}" if held.has_moves else "none: there are no logs",
        }
        if games.time.notna().any():
            summary["Played"] = f"{games.time.min():%Y-%m-%d} to {games.time.max():%Y-%m-%d}"
        warnings = len(problems) - errors
        return summary | {"Problems": f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"}

    def __repr__(self) -> str:
        return "\n".join(f"{key + ':':<10}{text}" for key, text in self._summary().items())

    def _repr_html_(self) -> str:
        cell = 'style="text-align:left"'
        rows = "".join(
            f"<tr><th {cell}>{key}</th><td {cell}>{html.escape(text)}</td></tr>"
            for key, text in self._summary().items()
        )
        return f"<table>{rows}</table>"


def contents_of(study: Study) -> Contents:
    """What ``study`` holds, for the parts of this package that work on more than its tables."""
    return study._contents


def unedited(study: Study) -> Study:
    """The same study, without the edits that a user may have made to its frames."""
    check_type("study", study, Study, "a whole Study")
    fresh = Study(study._contents)
    fresh._built = study._built
    return fresh


# Getting a study: from files, from the public data, or the demo.


def load_study(
    path: StrPath | None = None,
    *,
    snapshot: str | None = None,
    strict: bool = False,
    demo_if_unavailable: bool = False,
) -> Study:
    """Replay a study's logs, and link its games, people, times and surveys.

    Parameters
    ----------
    path
        A folder, a zip or one file: a ``study.toml`` with its games and surveys, the server's logs,
        hanab.live or AH2AC2 games, the authors' two CSV files, or an export of ours. The default is
        ``$HANABI_DATA``, else the public data, which is downloaded once and then cached.
    snapshot
        ``"paper"`` keeps what was public when the paper was written; see `Study.snapshot`.
    strict
        Raise at the first error. Otherwise the study opens without what is in doubt, so that you
        can look at it. `Analysis` and `Study.export` refuse it until every error is settled.
    demo_if_unavailable
        Use `demo_study`, with a warning, if no study is named and the public data cannot be had.
        Figures and tables made from it are marked as simulated. A wrong ``path`` or
        ``$HANABI_DATA`` is an error all the same.

    >>> study.export("logs", "logs")
    >>> len(load_study("logs").participants)
    60
    """
    check_choice("snapshot", snapshot, (None, "paper"))
    found = locate_or_warn(path) if demo_if_unavailable else locate(path)
    if found is None:
        study = demo_study()
    else:
        study = Study(read_study(found, CODEBOOK, strict, is_published=editions.edition))
    return study.snapshot(snapshot) if snapshot else study


def load_2017() -> Study:
    """The study that the notebooks about 2017 read: the public data, or else the simulated demo.

    ``$HANABI_DATA`` may name a copy or an export of either. If it names any other study, the error
    says which notebook to open.

    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore"):  # that it is the demo, when offline
    ...     study = load_2017()
    >>> study.simulated or len(study.participants) == 228
    True
    """
    study = load_study(demo_if_unavailable=True)
    if is_own(study):
        raise ArgumentError(
            f"this notebook is about the public data of 2017, but HANABI_DATA names "
            f"{what_it_is(study)}. Open 10_your_study.ipynb to analyse that, or start JupyterLab "
            "without --data and HANABI_DATA to run this one"
        )
    return study


def demo_study(people: int = _DEMO_PEOPLE, seed: int = 0, design: str | None = None) -> Study:
    """A simulated study that needs no download. No person played these games or gave these answers.

    Like the real one it has AIs assigned at random, repeat games, two heavy players, times and
    missing answers. The AI and ``hanabiexp`` affect the score, the score affects the ratings, and
    ``full`` seems more intentional. There is no other effect.

    With a ``design``, ``"within"`` or ``"between"``, it is a study as people run one today: two AIs
    in blocks of games, and a scale after each block. docs/methods.md lists its effects.

    >>> study = demo_study(people=5)
    >>> study.simulated, len(study.participants)
    (True, 5)
    """
    check_choice("design", design, (None, *DESIGNS))
    count = check_count("people", people)
    return Study(
        demo.two_ai_study(count, seed, design) if design else demo.study_like_2017(count, seed)
    )


def codebook() -> pd.DataFrame:
    """The answers of the 2017 survey, lowest first.

    Columns: ``question`` (the tables' column), ``asks``, ``code`` (its place, from 1), ``answer``
    (the tables' value), ``label``, ``about`` (the person, a block of games, or consent), ``kind``
    (an ordered choice, category, number, text or scale), and for a scale's items ``scale`` and
    ``reversed``. ``asks`` and ``label`` are paraphrases; the exact wording is in the README of
    https://github.com/yawgmoth/HanabiData.

    >>> codebook().query("question == 'hanabiexp'").label.tolist()
    ['none', '1-10', '10-50', 'over 50']
    """
    return CODEBOOK.table()


def locate_or_warn(path: StrPath | None) -> Path | None:
    """As `locate`, but warn and return None if the public data cannot be had."""
    try:
        return locate(path, patient=False)
    except DataUnavailableError as error:
        message = f"Using SIMULATED data: no result will be about the real study. {error}"
        warn(message)
        return None


def locate(path: StrPath | None, patient: bool = True) -> Path:
    """The given path, else ``$HANABI_DATA``, else the public data."""
    if path is not None:
        return Path(path).expanduser()
    if named := os.environ.get("HANABI_DATA"):
        if not (found := Path(named).expanduser()).exists():
            raise FileError(named, None, "no such file or folder (named by HANABI_DATA)")
        return found
    return fetch(patient=patient)


# Telling a study of one's own from the data that comes with the package.


def is_own(study: Study) -> bool:
    """Whether a study is neither the whole public data nor the demo that stands in for it."""
    contents = contents_of(study)
    if not contents.has_moves:
        return True
    if not study.simulated:
        return study.edition != "all"
    answered = {name for answers in contents.surveys.values() for name in answers}
    is_dated = all(game.time is not None for game in contents.games)
    is_like_demo = len(contents.blocks) == _DEMO_PEOPLE and answered.issuperset(RATINGS)
    return contents.described or not (is_like_demo and is_dated)


def what_it_is(study: Study) -> str:
    """A study that `is_own`, in a few words for a message."""
    return "only a part of it" if study.edition else "another study"
