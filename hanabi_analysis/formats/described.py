"""Applying a ``study.toml``: who played, in what order, and which block each answer is about."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from statistics import mode

from hanabi_analysis.errors import counted
from hanabi_analysis.formats.reader import Reader
from hanabi_analysis.formats.responses import Answer, Responses, Subject
from hanabi_analysis.formats.source import File
from hanabi_analysis.formats.stated_design import read_stated_answers
from hanabi_analysis.formats.study_toml import Description
from hanabi_analysis.game.record import AI, HUMAN, Seat
from hanabi_analysis.study import exclusions
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import Contents, Exclusion, StudyGame
from hanabi_analysis.text import (
    ERROR,
    Given,
    Problem,
    answer_key,
    is_no_answer,
    natural,
    nearest,
    plain,
    quote,
)

# Why an answer cannot be given to an AI, and what would settle it.
_UNORDERED = "the order of their games is not known; state `order` in study.toml"
_NO_PRACTICE = "`practice` cannot tell their first games, which all stay in; number the games"
_CONTRADICTED = "their games are not those that `order` names; correct it, or add the games"
_TOO_FEW = "they lack the games of a block, which may be an early one; add them, or state `order`"
_TOO_MANY = "more blocks were played than the survey asks about; state `practice` (0 if none)"
_EXTRA = "they played an extra block, which may be an early one; remove its games, or state `order`"
_NO_SUBJECT = "they met several AIs, and nothing says which is meant; state `block` or `ai`"
_OTHER_AI = "the survey names another AI for that block; correct it, or state `practice`"
_NO_ORDER = (
    "The order of the games of {} is not known, so there are no results on order. "
    "Number the games, or state `order` in study.toml for the blocks."
)


def for_logs(codebook: Codebook, described: Description) -> Codebook:
    """The codebook to read the server's surveys with, which leaves restated questions as given."""
    restated = {plain(name) for name, q in described.questions.items() if q.answers or q.limits}
    questions = {
        name: question
        for name, question in codebook.questions.items()
        if restated.isdisjoint((name, question.log_name))
    }
    if described.consent and not described.surveys:
        return Codebook(questions, plain(described.consent), plain(described.agrees))
    return replace(codebook, questions=questions)


def describe(read: Reader, described: Description, files: list[File]) -> set[str]:
    """Add the people, the answers of the survey ``files``, and the codebook.

    Returns those who withdrew and have a response, but no games.
    """
    lost_games = len(read.left_out) > read.spare
    loose = _name_players(read, described)
    set_aside: tuple[Exclusion, ...] = ()
    if described.practice:
        rest = exclusions.without_practice(read.contents(), described.practice, read.unordered)
        read.games, read.surveys = {game.id: game for game in rest.games}, dict(rest.surveys)
        set_aside = rest.exclusions
    gone = {row.participant for row in set_aside if row.participant and not row.game}
    read.links |= {person: person for person in gone}
    responses = Responses(read, described, gone)
    for survey, file in zip(described.surveys, files, strict=True):
        responses.add(survey, file)
    _name_logged_answers(read, described, responses)
    placing = _Placing(read, described, responses, loose, lost_games)
    placing.place()
    read_stated_answers(read, described, responses, placing.study)
    placing.sort()
    stated, shown = described.design, placing.study.design
    if stated and shown and stated != shown:
        message = f"states a design {stated} people, but the games look like one {shown} people"
        read.warn(described.file, None, message)
    read.details |= {
        "described": True,
        "title": described.title,
        "stated_design": stated,
        "exclusions": (*read.details.get("exclusions", ()), *set_aside),
        "unplaced_answers": placing.cautions(),
        "unordered": tuple(sorted(read.unordered)),  # which those cautions have narrowed
        "without_games": tuple(responses.without_games.values()),
        "unread_columns": tuple(dict.fromkeys(responses.unread_columns)),
    }
    return responses.withdrawn_strangers


def _name_logged_answers(read: Reader, described: Description, responses: Responses) -> None:
    """Where logs answer a question that is named here or in a survey file, give it that name."""
    names = {plain(name): name for name in (*responses.columns, *described.named())}
    for name, stated in described.questions.items():
        names |= {plain(column): name for column in stated.columns}
    usual = Codebook()
    for survey, answers in read.surveys.items():
        file, kept = f"survey{survey}.log", read.surveys.setdefault(survey, {})
        if plain(answers.get(usual.consent, usual.agrees)) != usual.agrees:  # whatever else asks
            read.doubt(survey, file, None, "refuses")
        responses.headers += answers
        for logged, text in [(logged, answers.pop(logged)) for logged in list(answers)]:
            name = names.get(plain(logged), logged)
            text = text if isinstance(text, Given) else Given(text, file, None)  # from an export
            if name == responses.consent:
                responses.note_consent(survey, text)
            if not described.is_missing(name, text):
                kept[name] = text


class _Placing:
    """Files each answer with its block's first game, or in the person's first survey.

    An answer that names its AI needs no more. One that has only a number needs the person's games
    to be in a known order, and to make up the blocks that the survey asks about.
    """

    def __init__(
        self,
        read: Reader,
        described: Description,
        responses: Responses,
        loose: set[str],
        lost_games: bool,
    ) -> None:
        self._read, self._described, self._responses = read, described, responses
        self._unplaced: dict[str, set[str]] = defaultdict(set)  # people, by cause
        self.study = Contents(list(read.games.values()), read.codebook, read.surveys)
        self._stated, self._lost_games = self._stated_orders(), lost_games
        for person, games in self.study.played().items():
            if person in loose and person in self._stated:
                _number(_by_ai(games, self._stated[person]))
        self.study = replace(self.study)  # which finds the blocks anew
        self._filed: dict[str, dict[str, Given]] = defaultdict(dict)

    def place(self) -> None:
        """File the survey files' answers, and report those that cannot be."""
        by_person, responses = defaultdict(list), self._responses
        for answer in responses.answers:
            if answer.about == Subject() and answer.question in responses.in_blocks:
                name = f"{answer.question}_overall"
                responses.columns.setdefault(name, responses.columns[answer.question])
                answer = answer._replace(question=name)
            by_person[answer.person].append(answer)
        usual = mode([len(own) for own in self.study.blocks.values()] or [0])
        numbers = [a.about.block or 0 for a in responses.answers if not a.about.ai]
        stated = self._described.questions.items()
        choices = {name: len(q.answers) for name, q in stated if q.chooses == "block"}
        asked = max(numbers, default=0) or min([usual, *choices.values()])
        for person in self.study.blocks:
            needs = [  # how many blocks must be known, for each answer
                asked if a.question in choices else 0 if a.about.ai else a.about.block or 0
                for a in by_person[person]
            ]
            pairs = list(zip(by_person[person], needs, strict=True))
            highest = max((n for a, n in pairs if not is_no_answer(a.text)), default=0)
            known, cause = self._known_blocks(person, highest, asked, usual)
            for answer, need in pairs:
                if need > known:
                    self._leave_out(person, cause, answer.text)
                else:
                    self._file(answer)
        for survey, answers in self._filed.items():
            self._read.surveys[survey] = self._read.surveys.get(survey, {}) | answers
        self._read.problems[:] = dict.fromkeys(self._read.problems)  # a row has many answers

    def sort(self) -> None:
        """Once questions are known to be about blocks or people, keep each answer where it counts.

        If a person's first game was shared, their own survey is no block's, and hands ratings on.
        """
        read, questions = self._read, self._read.codebook.questions
        own = {name for name, question in questions.items() if not question.per_block}
        for person, about, name, text in self._responses.answers:
            met = {block.ai for block in self.study.blocks.get(person, ())}
            if (
                about == Subject()
                and name not in {*own, *self._responses.in_blocks}
                and len(met) > 1
            ):
                survey = self.study.first_survey(person)
                if self._filed[survey].get(name or "") is text:
                    read.surveys[survey].pop(name or "", None)
                    self._leave_out(person, _NO_SUBJECT, text)

        def add(survey: str, person: str, answers: dict[str, str]) -> None:
            if answers:
                read.links.setdefault(survey, person)
                read.surveys[survey] = answers | read.surveys.get(survey, {})

        for person, blocks in self.study.blocks.items():
            first, game = self.study.first_survey(person), blocks[0].games[0]
            answers = self.study.answers_in(*blocks)
            add(first, person, {q: a for q, a in answers.items() if q in own})
            if game.participant is None:
                given = read.surveys.get(first, {})
                add(game.survey_of(person), person, {q: given.pop(q) for q in given.keys() - own})

    def cautions(self) -> tuple[str, ...]:
        """Report what an unknown order does to the games, and say what a report must say."""
        read, blocks, file = self._read, self.study.blocks, self._described.file
        people, said = read.unordered & blocks.keys(), []
        if people and self._described.practice:
            self._unplaced[_NO_PRACTICE] |= people
            message = f"for {counted(len(people), 'participant')}, {_NO_PRACTICE}"
            read.report(Problem(file, None, ERROR, message), what="setting")
        # `order` settles blocks, but not the games of someone who has just one.
        settled = {p for p in people if 1 < len(blocks[p]) <= len(self._stated.get(p, ())) + 1}
        read.unordered -= settled
        if people := people - settled:
            said.append(_NO_ORDER.format(counted(len(people), "participant")))
            read.warn(file, None, said[0])
        return *said, *(
            f"Answers of {counted(len(people), 'participant')} are left out, because {cause}."
            for cause, people in self._unplaced.items()
        )

    def _stated_orders(self) -> dict[str, list[str]]:
        """The AIs that each person's answer to ``order`` names, by name or label."""
        question, blocks = self._described.order, self.study.blocks
        ais = {plain(game.ai): game.ai for game in self.study.games if game.ai}
        labels = self._described.labels.items()
        ais |= {plain(label): ais[plain(ai)] for ai, label in labels if plain(ai) in ais}
        either = "|".join(map(re.escape, sorted(ais, key=len, reverse=True))) or "(?!)"
        said = {p: self.study.answers_in(*own).get(question or "") for p, own in blocks.items()}
        said |= {a.person: a.text for a in self._responses.answers if a.question == question}
        return {
            person: [ais[name] for name in re.findall(rf"(?<!\w)(?:{either})(?!\w)", plain(text))]
            for person, text in said.items()
            if question and text and person in blocks and not is_no_answer(text)
        }

    def _known_blocks(self, person: str, highest: int, asked: int, usual: int) -> tuple[float, str]:
        """Up to which number a person's blocks are surely the survey's, and why no further."""
        met, stated = [block.ai for block in self.study.blocks[person]], self._stated.get(person)
        unordered = person in self._read.unordered
        if unordered and self._described.practice:
            return 0, _NO_PRACTICE
        if stated is not None and (not stated or met[: len(stated)] != stated[: len(met)]):
            return 0, _CONTRADICTED
        known = len(stated or ())
        if unordered and len(met) > known + 1:
            return known, _UNORDERED
        if len(met) < max(highest, asked * self._lost_games) and known < len(met):
            return known, _TOO_FEW
        if usual > asked and self._described.practice != 0:  # then so may one who left early have
            return known, _TOO_MANY
        return known if len(met) > max(asked, usual) else math.inf, _EXTRA

    def _file(self, answer: Answer) -> None:
        person, (number, ai), question, text = answer
        survey, blocks = self.study.first_survey(person), self.study.blocks[person]
        if answer.about != Subject():
            by_name = number is None or (ai and person in self._read.unordered)
            fits = [b for b in blocks if (plain(b.ai or "") == ai if by_name else b[1] == number)]
            what = quote(ai or "") if by_name else f"block {number}"
            if not fits:
                hint = nearest(ai or "", [b.ai for b in blocks if b.ai]) if by_name else ""
                did = "answered about" if question else "was to play"
                cause = f"{person} {did} {what}, but has no such games: not used{hint}"
                return self._read.warn(text.file, text.line, cause)
            if ai and ai != plain(fits[0].ai or ""):
                if question:
                    self._unplaced[_OTHER_AI].add(person)
                cause = f"{person} played {what} with {fits[0].ai}, and not with {quote(ai)}"
                return self._read.warn(text.file, text.line, cause + ": not used" * bool(question))
            survey = fits[0].games[0].survey_of(person)
        if question:
            self._read.links.setdefault(survey, person)
            first = self._filed[survey].setdefault(question, text)
            if answer_key(first) != answer_key(text) and question != self._responses.consent:
                other = f"{quote(question)} has another answer at {first.file}:{first.line}"
                self._read.warn(text.file, text.line, f"{other}; that one is used")
        return None

    def _leave_out(self, person: str, cause: str, text: Given) -> None:
        if person not in self._unplaced[cause]:
            self._unplaced[cause].add(person)
            message = f"answers of {person} about blocks are not used, because {cause}"
            self._read.report(Problem(text.file, text.line, ERROR, message), what="response")


def _name_players(read: Reader, described: Description) -> set[str]:
    """Give each game its people, and return those whose games have only names in no order.

    A game whose source says who is an AI, as logs do, stays as it is.
    """
    unknown = [g for g in read.games.values() if not any(seat.actor for seat in g.record.seats)]
    if not unknown:
        return set()
    seats = _seats(unknown, described)
    names = {plain(seat.name) for seat in seats.values()}
    # Consent is traced through IDs, so none may stand for both a person and a game.
    prefix = "" if names.isdisjoint(map(plain, read.games)) else "game-"
    for game in unknown:
        players = tuple(seats[seat.name] for seat in game.record.seats)
        game.record = replace(game.record, id=prefix + game.id, seats=players)
        people = [seat.name for seat in players if seat.actor == HUMAN]
        game.participant = people[0] if len(people) == 1 else None
    dated = all(game.time is not None for game in unknown)
    unknown.sort(key=lambda game: (game.time if dated else math.inf, natural(game.id)))
    _number(unknown)
    read.games = {game.id: game for game in [*unknown, *read.games.values()]}
    if not described.ais:
        read.warn(described.file, None, "names no ais, so every player counts as a participant")
    played = Contents(unknown, read.codebook).played()
    loose = {person for person, games in played.items() if not (dated or _are_numbered(games))}
    for person in loose:
        _number(_by_ai(played[person], []))
    read.unordered |= loose
    return loose


def _seats(games: list[StudyGame], described: Description) -> dict[str, Seat]:
    """The player of each name, under the spelling that most of their games use."""
    counts = Counter(seat.name for game in games for seat in game.record.seats)
    spellings: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        spellings.setdefault(plain(name), " ".join(name.split()) or "(no name)")
    ais = set()
    for pattern in described.ais:
        found = {n for n in spellings if n == plain(pattern) or fnmatchcase(n, plain(pattern))}
        if not found:
            raise described.unknown("no player is called", pattern, spellings.values(), "ais")
        if len(found) == len(spellings) > 2 and described.surveys:
            raise described.error(f"{quote(pattern)} makes every player an AI", "ais")
        ais |= found
    return {n: Seat(spellings[plain(n)], AI if plain(n) in ais else HUMAN) for n in counts}


def _are_numbered(games: list[StudyGame]) -> bool:
    """Whether the games' names differ by numbers alone, before any AI's name in them."""
    names = [game.id for game in games]
    if len({game.ai for game in games}) > 1:
        names = [re.split(rf"(?<![a-z]){re.escape(plain(g.ai or '/'))}", g.id)[0] for g in games]
    return len(set(names)) == len(names) and len({re.sub(r"\d+", "0", n) for n in names}) == 1


def _by_ai(games: list[StudyGame], first: list[str]) -> list[StudyGame]:
    """The games with each AI together, starting with these AIs."""
    ais = [*first, *(game.ai for game in games)]
    return sorted(games, key=lambda game: ais.index(game.ai))


def _number(games: Iterable[StudyGame]) -> None:
    played: Counter[str] = Counter()
    latest: dict[str, str] = {}
    for game in games:
        played.update(set(game.people))
        game.number = game.follows = None
        if person := game.participant:
            game.number, game.follows = played[person], latest.get(person)
            latest[person] = game.id
