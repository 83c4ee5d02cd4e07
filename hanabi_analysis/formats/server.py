"""A folder of the 2017 server: its logs and surveys, linked to people and times."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from hanabi_analysis.errors import ArgumentError, FileError, counted
from hanabi_analysis.files import file_id
from hanabi_analysis.formats import extract, game_chains, game_log
from hanabi_analysis.formats.game_chains import ChainStart
from hanabi_analysis.formats.reader import Reader, stems
from hanabi_analysis.formats.source import LOG, File, Source
from hanabi_analysis.game.record import HUMAN, Seat
from hanabi_analysis.study import consent, tables
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import LOG_NAME, Contents, StudyGame
from hanabi_analysis.text import ERROR, WARNING, Problem, encoding_problems, quote

_Answer = tuple[str, int]  # as the file words it, and its line
_ID = re.compile(r"[\w-]+")
_SERVER_ID = re.compile(r"[0-9a-f]{16}")


class ServerReader(Reader):
    """Replays each log, then links the games to people and times.

    In an export of ours, ``exported`` has the files that it was written with.
    """

    def __init__(
        self, source: Source, codebook: Codebook, strict: bool, exported: Collection[str]
    ) -> None:
        super().__init__(codebook, strict)
        self._exported = set(exported)
        self._questions = {logged: name for name, logged in codebook.log_names().items()}
        self._files: dict[tuple[str, str], File] = {}
        self._follows: dict[str, str | None] = {}  # of broken logs too: they still link others
        self._whole_starts: set[str] = set()  # logs that cannot have lost an `Old GID` line
        self._ai_in_prose: dict[str, str] = {}  # where it is not the treatment's
        self._copies: dict[str, str] = {}  # the ID that a copy's name gives, and its original's
        logs = source.take(lambda file: file.kind == LOG)
        # Games before surveys, and a file before its copies.
        logs.sort(key=lambda file: (not file.base.startswith("game"), len(file.base)))
        self.each(logs, "file", self._read)
        self._heed_ignored(source.ignored)
        self.games = dict(sorted(self.games.items()))
        self._link_two_game_studies()
        rows = self._game_rows(source.named("games.csv"))
        starts = self._link({row.key.id for row in rows})
        self._date(rows)
        for person in game_chains.number_games(self.games.values(), starts):
            self.unordered.add(person)
            message = "this person's games branch and lack times, so the later ones have no number"
            self._warn("game", person, message)
        self._check_surveys()
        self._doubt_silent_surveys()
        for table in source.named("participants.csv"):
            if lacking := extract.look_for_refusals(self, table) - self.surveys.keys():
                self.warn(table.name, None, f"has {len(lacking):,} surveys whose files are missing")

    def _warn(self, kind: str, game: str, message: str) -> None:
        file = self._files.get((kind, game))
        self.warn(file.name if file else f"{kind}{game}.log", None, message)

    def _read(self, file: File) -> None:
        match = LOG_NAME.fullmatch(file.base)
        if match is None:
            self.no_games.append(file)
            self.warn(file.name, None, "is named neither game<ID>.log nor survey<ID>.log")
            return
        if match[1] == "game":
            self._read_game(file, match[2])
        else:
            self._read_survey(file, match[2])

    def _claim(self, kind: str, game: str, file: File, original: str | None) -> bool:
        """Make ``file`` the one of that ID, unless it is a copy of the ``original``'s."""
        if original is not None:
            first = self._files.get((kind, original))
            named = first.name if first else f"{kind}{original}.log"
            if first is None or not _is_part_of(file, first):
                raise FileError(file.name, None, f"has the name of a copy of {named}, and differs")
            self.warn(file.name, None, f"is a copy of {named}")
            return False
        if not _ID.fullmatch(game):
            raise FileError(file.name, None, f"{quote(game)} is not an ID; is this a copy?")
        self._files[kind, game] = file
        return True

    def _read_game(self, file: File, game: str) -> None:
        original = self._copied_game(file, game)
        if original is not None and original != game:
            self._copies[game] = original
        if not self._claim("game", game, file, original):
            return
        log = self._scan(file, game)
        replayed = game_log.replay(log)
        self.games[game] = StudyGame(
            replayed.record,
            replayed.outcome,
            follows=log.follows,
            time=replayed.note.time,
            seats_mixed=replayed.seats_mixed,
            trace=replayed.trace,
            seconds=replayed.note.seconds,
            strikeout=replayed.note.strikeout,
        )
        if replayed.ai_in_prose:
            self._ai_in_prose[game] = replayed.ai_in_prose
        self.note_source(file.name, None, replayed.note.simulated)
        self.report(*replayed.warnings)

    def _scan(self, file: File, game: str) -> game_log.GameLog:
        """Note which game a log follows."""
        log = game_log.scan(game, file.name, file.lines())
        self._follows[game] = log.follows
        if log.starts_whole():
            self._whole_starts.add(game)
        return log

    def _copied_game(self, file: File, game: str) -> str | None:
        """The game that this file is a copy of, perhaps from an earlier moment of play."""
        if ("game", game) in self._files:
            return game
        for stem in stems(game, self._follows):
            other = self._files["game", stem]
            if _SERVER_ID.fullmatch(stem) or _is_part_of(file, other) or _is_part_of(other, file):
                return stem
        return None

    def _read_survey(self, file: File, game: str) -> None:
        original = self._copies.get(game)
        if ("survey", game) in self._files:
            original = game
        elif ("game", game) not in self._files and original is None:
            original = next(iter(stems(game, self.surveys) + stems(game, self._follows)), None)
        answers, problems = self._answers(file, about=original or game)
        if self._claim("survey", game, file, original):
            self.add_survey(game, file.name, answers)
            self.report(*problems, *encoding_problems(file.read(), file.name))

    def _answers(self, file: File, about: str) -> tuple[dict[str, _Answer], list[Problem]]:
        """Those of a survey. Any refusal in it is noted."""
        try:
            lines = file.lines()
        except FileError:
            self.may_refuse(about, file.name, None, "cannot be read, and may hold a refusal")
            raise
        question = self.codebook.consent
        answers, problems = _survey_answers(file.name, lines, self._questions, question)
        if line := _doubtful_line(lines, answers, self.codebook):
            self.may_refuse(about, file.name, line, "refuses, or is damaged and may refuse")
        return answers, problems

    def _heed_ignored(self, files: list[File]) -> None:
        """An ignored log still links a person's other games, and an ignored survey may refuse.

        Only a whole survey that cannot be traced is passed over: the user has vouched for it. A
        damaged or misnamed one is ignored for that fault, which says nothing about whose it is.
        """
        names = [(LOG_NAME.fullmatch(file.base), file) for file in files]
        games = {match[2]: file for match, file in names if match and match[1] == "game"}
        surveys = [(match[2], file) for match, file in names if match and match[1] == "survey"]
        surveyed = {*self.surveys, *dict(surveys)}
        while needed := games.keys() & {*self._follows.values(), *surveyed} - {*self._follows}:
            for game in needed:
                self._follows[game] = None
                with suppress(FileError):
                    self._scan(games[game], game)
        known = {*self._follows, *filter(None, self._follows.values()), *self.surveys}
        for name, file in surveys:
            traced = [name] if name in known else stems(name, known)
            if traced or not _ID.fullmatch(name) or self._is_damaged(file):
                with suppress(FileError):
                    self._heed_survey(file, about=traced[0] if traced else name)

    def _heed_survey(self, file: File, about: str) -> None:
        """Note a refusal, or a second version of a survey that has lost its answer on consent."""
        answers, _ = self._answers(file, about)
        question = self.codebook.consent
        is_lost = question in self.surveys.get(about, ()) and question not in answers
        if is_lost and not _is_part_of(file, self._files["survey", about]):
            cause = "is another version of a survey, and lacks its answer on consent"
            self.may_refuse(about, file.name, None, cause)

    def _is_damaged(self, survey: File) -> bool:
        try:
            _survey_answers(survey.name, survey.lines(), self._questions, self.codebook.consent)
        except FileError:
            return True
        return False

    def _link_two_game_studies(self) -> None:
        """One fork links games in their surveys, and logs the first AI as the second game's too."""
        links = {}
        for name, answers in self.surveys.items():
            if "successor" in answers:
                links[answers["successor"].lower()] = name
            if "predecessor" in answers:
                links[name] = answers["predecessor"].lower()
        for name, earlier in links.items():
            if self._follows.get(name) is None and _ID.fullmatch(earlier) and earlier != name:
                self._follows[name] = earlier
                if name in self.games:
                    self.games[name].follows = earlier
        for name, in_prose in self._ai_in_prose.items():
            game = self.games[name]
            message = f"its treatment is {game.ai}, but its prose says {in_prose}"
            if name in links:
                self._warn("game", name, f"{message}; it counts as {in_prose}")
                seats = (Seat(in_prose, game.record.seats[0].actor), *game.record.seats[1:])
                game.record = replace(game.record, seats=seats)
            else:
                del self.games[name]
                problem = Problem(self._files["game", name].name, None, ERROR, message)
                self.report(problem, what="file")

    def _link(self, listed: set[str]) -> dict[str, ChainStart]:
        """Give each game its person. ``listed`` are the people that games.csv names."""
        starts = game_chains.starts(self._follows)
        firsts = self._first_games(listed)
        for name, start in starts.items():
            if start.depth and start.person not in firsts:  # it may be the later part of anyone's
                starts[name] = ChainStart(None, start.depth)
        self.links = {name: origin.person for name, origin in starts.items() if origin.person}
        self.cut_off = set(self.links.values()) - self._whole_starts
        self.cut_off |= starts.keys() - self.links.keys()
        for game in self.games.values():
            # A replay that someone took over is partly another person's game.
            if game.record.original or all(seat.actor != HUMAN for seat in game.record.seats):
                continue
            game.participant = starts[game.id].person
            if game.participant is None:
                message = "its Old GID lines loop or lead to a lost log, so it has no participant"
                self._warn("game", game.id, message)
            elif game.follows is not None and game.follows not in self._follows:
                message = f"Old GID {quote(game.follows)} has no log, so that ID names the person"
                self._warn("game", game.id, message)
        return starts

    def _first_games(self, listed: set[str]) -> set[str]:
        """The IDs that are known to start a person's chain, whether or not their logs are here."""
        firsts = self._whole_starts | listed
        if not any(self._follows.get(name) for name in self.surveys):
            firsts |= self.surveys.keys()
        if self._exported:  # an export of ours leaves out a start, such as practice, but no middle
            earlier = filter(None, self._follows.values())
            firsts |= {name for name in earlier if f"log/game{name}.log" not in self._exported}
        return firsts

    def _game_rows(self, files: list[File]) -> list[extract.GameRow]:
        """Those of ``games.csv``."""
        rows = []
        with self.leaving_out("file"):
            rows = list(extract.game_rows(self, files).values())
        if (lacking := len(rows) - len(self.games)) > 0:
            message = f"has {lacking:,} more games than there are logs that replay"
            self.warn(files[0].name, None, message)
        return rows

    def _date(self, rows: list[extract.GameRow]) -> None:
        if not rows:
            return
        undated = [game for game in self.games.values() if game.time is None and game.participant]
        by_key: dict[extract.GameKey, list[float]] = defaultdict(list)
        for row in rows:
            if row.time is not None:
                by_key[row.key].append(row.time)
        for game, message in game_chains.date_games(undated, by_key):
            self._warn("game", game.id, message)

    def _check_surveys(self) -> None:
        for name in self.surveys:
            game = self.games.get(name)
            if game is None:
                self._warn("survey", name, "has no game that replays, so no AI or score")
            elif game.participant and not game.is_first:
                message = (
                    f"follows a repeat game of {game.participant} (deck {game.record.seed}), "
                    "so it is in surveys but not in participants"
                )
                self._warn("survey", name, message)

    def _doubt_silent_surveys(self) -> None:
        """If most people were asked for consent in every survey, one without it is cut off."""
        silent = [name for name in self.surveys if self.codebook.consent not in self.surveys[name]]
        answered = self.surveys.keys() - set(silent)
        asked = {self.links[name] for name in answered if name in self.links}
        asked_only_once = asked & {self.links.get(name) for name in silent}
        if not asked or len(asked_only_once) > len(asked) / 2:
            return
        for name in silent:
            person = self.links.get(name)
            # Where the chain of games is broken, this may be the survey of anyone who was asked.
            broken = person in self.cut_off or (person is None and ("game", name) in self._files)
            if broken or person in asked:
                file = self._files["survey", name].name
                self.may_refuse(
                    name, file, None, "lacks the answer on consent, and may have refused"
                )


def _is_part_of(copy: File, original: File) -> bool:
    """Whether a file holds nothing but the other's text, or the start of it."""
    return original.text().startswith(copy.text().rstrip())


def write(study: Contents) -> dict[str, bytes]:
    """The ``log`` folder, and ``games.csv`` for the times."""
    if others := [game.id for game in study.replayable() if len(game.record.seats) != 2]:
        raise ArgumentError(
            f"logs hold two-player games; {len(others):,} are not, such as {others[0]}"
        )
    played = study.played()
    if unordered := [p for p in study.unordered if all(g.number for g in played.get(p, ()))]:
        raise ArgumentError(
            "logs link each game to the one before it, and the order of play is not known for "
            f"{counted(len(unordered), 'participant')}; choose csv or parquet"
        )
    in_table = tables.table(study, "games").dropna(subset=extract.GAME_KEY)
    in_table = in_table[in_table.game.isin(g.id for g in study.games if g.record.seed is not None)]
    # Twins in games.csv can only be told apart by their order, so they carry their own times too.
    dated = set(in_table.drop_duplicates(extract.GAME_KEY, keep=False).game)
    files = {"games.csv": extract.games_csv(in_table, study.simulated)}
    links = _unbroken_links(study)
    for game in study.games:
        follows = links.get(game.id, game.follows)
        note = game_log.Note(study.simulated, time=None if game.id in dated else game.time)
        note = note._replace(seconds=game.seconds, strikeout=game.strikeout)
        files[f"log/game{file_id(game.id)}.log"] = game_log.write(
            game.record, follows and file_id(follows), note, game.outcome.ending
        )
    log_names = study.codebook.log_names()
    for name, answers in consent.spelled_out(study).surveys.items():
        if name in study.refusals.ids and name in study.owners:  # its game's link is not written
            answers = answers | {"predecessor": study.owners[name]}
        logged = {log_names.get(question, question): text for question, text in answers.items()}
        files[f"log/survey{file_id(name)}.log"] = _write_survey(logged)
    return files


def _unbroken_links(study: Contents) -> dict[str, str]:
    """For each game that follows one that is left out: the person's game before it, or their ID."""
    held, links = {game.id for game in study.games}, {}
    for person, games in study.played().items():
        for earlier, game in zip([person, *(game.id for game in games)], games, strict=False):
            if game.follows and game.follows not in held:
                links[game.id] = earlier
    return links


def _write_survey(answers: dict[str, str]) -> bytes:
    """The file for these answers, by the log's names for the questions. Each takes one line."""
    pairs = (["_".join(question.split()), *text.split()] for question, text in answers.items())
    return "".join(f"{' '.join(words)}\n" for words in pairs).encode()


def _survey_answers(
    file: str, lines: list[str], names: Mapping[str, str], consent: str
) -> tuple[dict[str, _Answer], list[Problem]]:
    """The answers by question, renamed by ``names``. Conflicting answers count as none."""
    answers: dict[str, _Answer] = {}
    contradicted: set[str] = set()
    problems = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        question, _, text = " ".join(line.split()).partition(" ")
        question = names.get(question.lower(), question.lower())
        if not text:
            message = f"the question {quote(question)} has no answer"
        elif question not in answers:
            answers[question] = (text, number)
            continue
        elif answers[question][0].lower() == text.lower():
            message = f"repeats the answer to {quote(question)}"
        elif question == consent:
            answers[question] = ("no", number)
            message = "consent is answered in two ways; it counts as no"
        else:
            contradicted.add(question)
            first, first_line = answers[question]
            message = (
                f"{quote(question)} is {quote(text)} here and {quote(first)} "
                f"on line {first_line}; it counts as unanswered"
            )
        problems.append(Problem(file, number, WARNING, message))
    return {key: answer for key, answer in answers.items() if key not in contradicted}, problems


def _doubtful_line(lines: list[str], answers: dict[str, _Answer], codebook: Codebook) -> int | None:
    """A line of a survey that refuses consent, or where damage may hide a refusal."""
    question = codebook.consent
    for number, line in enumerate(lines, 1):
        words = line.lower().split()
        if not words or words == [question, *codebook.agrees.split()]:
            continue
        mentions = question in line.lower() and question in re.split(r"[\W_]", line.lower())
        if question in answers:  # then only a garbled name is suspect, and not another question's
            garbled = not words[0].isidentifier() and consent.may_ask(words[0], question)
        else:
            garbled = len(words) < 2 or consent.may_ask(words[0], question)
        if mentions or garbled:
            return number
    cut_short = not answers or lines[-1].strip()
    return len(lines) if cut_short and question not in answers else None
