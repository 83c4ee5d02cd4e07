"""Reading the files of the study's server into games, surveys and problems."""

from hanabi_analysis.errors import FileError
from hanabi_analysis.formats import extract, game_log, survey_log
from hanabi_analysis.formats.text import ERROR, WARNING, Problem, quote
from hanabi_analysis.game.record import HUMAN
from hanabi_analysis.study import people, times
from hanabi_analysis.study.codebook import BY_LOG_NAME, DECLINED, QUESTIONS
from hanabi_analysis.study.contents import Answers, Game
from hanabi_analysis.study.source import LOG_NAME, File, Source


class ServerFiles:
    """Reads a source. With ``strict`` the first error is raised, else its file is left out."""

    def __init__(self, source: Source, strict: bool) -> None:
        self.games: dict[str, Game] = {}
        self.surveys: dict[str, Answers] = {}
        self.problems: list[Problem] = []
        self.files_left_out = 0
        self.simulated = False
        self._strict = strict
        self._files: dict[tuple[str, str], File] = {}
        self._follows: dict[str, str | None] = {}  # of broken logs too: they still link others
        for file in source.logs:
            try:
                self._read(file)
            except FileError as error:
                self.files_left_out += 1
                self._report(Problem.of(error))
        origins = self._link()
        self._date(source.times)
        for person in people.number_games(self.games.values(), origins):
            message = "this person's games branch and lack times, so game_number is a guess"
            self._warn("game", person, message)
        self._check_surveys()

    def _report(self, *problems: Problem) -> None:
        for problem in problems:
            if self._strict and problem.severity == ERROR:
                raise FileError(problem.file, problem.line, problem.message)
            self.problems.append(problem)

    def _warn(self, kind: str, game: str, message: str, line: int | None = None) -> None:
        file = self._files.get((kind, game))
        self._report(Problem(file.name if file else f"{kind}{game}.log", line, WARNING, message))

    def _read(self, file: File) -> None:
        match = LOG_NAME.fullmatch(file.name)
        if match is None:
            raise FileError(file.name, None, "is named neither game<ID>.log nor survey<ID>.log")
        kind, game = match[1].lower(), match[2].lower()
        if not game.replace("-", "").replace("_", "").isalnum():
            raise FileError(file.name, None, f"{quote(match[2])} is not an ID; is this a copy?")
        if (kind, game) in self._files:
            raise FileError(file.name, None, "an earlier file has the same name")
        self._files[kind, game] = file
        if kind == "survey":
            self._read_survey(game, file)
            return
        log = game_log.scan(game, file.name, file.lines())
        self._follows[game] = log.follows
        record, outcome, trace, note, seats_mixed, warnings = game_log.replay(log)
        self.games[game] = Game(
            record,
            outcome,
            follows=log.follows,
            time=note.time,
            seats_mixed=seats_mixed,
            trace=trace,
        )
        self.simulated |= note.simulated
        self._report(*warnings)

    def _read_survey(self, game: str, file: File) -> None:
        answers, problems = survey_log.read(file.name, file.lines())
        self._report(*problems)
        kept = self.surveys[game] = {}
        for key, (text, line) in answers.items():
            question = BY_LOG_NAME.get(key) or QUESTIONS.get(key)
            if question is None:
                kept[key] = text
                message = f"the question {quote(key)} is not in the codebook; see study.answers"
                self._warn("survey", game, message, line)
            elif text.lower() in question.labels:
                kept[question.name] = text.lower()
            elif text.lower() == DECLINED:
                kept[question.name] = DECLINED
                self._warn("survey", game, f"declines to answer {key!r}; it counts as NA", line)
            else:
                kept[question.name] = text
                message = f"{quote(text)} is no known answer to {key!r}; it counts as NA"
                self._warn("survey", game, message, line)
        if set(answers) <= {"publish"}:
            self._warn("survey", game, "answers no question, consent aside")

    def _link(self) -> dict[str, people.Origin]:
        origins = people.trace(self._follows)
        for game in self.games.values():
            if all(seat.actor != HUMAN for seat in game.record.seats):
                continue
            game.participant = origins[game.id].person
            if game.participant is None:
                self._warn("game", game.id, "its Old GID lines loop, so it has no participant")
            elif game.follows is not None and game.follows not in self._follows:
                message = f"Old GID {quote(game.follows)} has no log, so that ID names the person"
                self._warn("game", game.id, message)
        return origins

    def _date(self, table: File | None) -> None:
        games = [game for game in self.games.values() if game.time is None and game.participant]
        if not games:
            return
        if table is None:
            files = {game.id: self._files["game", game.id] for game in games}
            modified = {game: f.modified for game, f in files.items() if f.modified is not None}
            if not times.from_files(games, modified):
                message = (
                    "is absent, and the files' times are not those of play: no game has a time"
                )
                self._report(Problem("games.csv", None, WARNING, message))
            return
        try:
            rows, problems = extract.read_times(table.name, table.lines())
        except FileError as error:
            self.files_left_out += 1
            self._report(Problem.of(error))
            return
        self._report(*problems)
        for game, message in times.from_extract(games, rows):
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
