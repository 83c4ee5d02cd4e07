"""From decoded answers and the games to each answer's person, block or game, or to an error."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from hanabi_analysis.study.codebook import Answers, Codebook
from hanabi_analysis.study.contents import WITHIN, Block, Contents, StudyGame
from hanabi_analysis.study.unsettled import Unsettled
from hanabi_analysis.surveys.answers import PEOPLE, Answer, Fault, Note, Source, Subject
from hanabi_analysis.surveys.numbering import Evidence, Use, numbering, with_stated_blocks
from hanabi_analysis.surveys.schema import BLOCK, GAME
from hanabi_analysis.text import WARNING, Problem, answer_key, quote


class Placed(NamedTuple):
    """An answer, with the ID of the survey in which the study keeps it."""

    survey: str
    answer: Answer


class Locator:
    """Finds the block or game that an answer is about. ``notes`` say why where it cannot.

    ``study`` has the games, whose blocks end wherever a factor's level changes.
    """

    def __init__(
        self,
        study: Contents,
        answers: Sequence[Answer],
        choices: Iterable[Use],
        sources: Mapping[str, Source],
        evidence: Evidence,
    ) -> None:
        self._evidence, self._questions = evidence, study.codebook.questions
        self.study, self._contradicted, self.notes = with_stated_blocks(study, evidence)
        self._games = self.study.played()
        self._has_levels = any(self._questions[name].per_block for name in evidence.config.factors)
        # Where people rate several AIs, someone with one block may lack the one that they rated.
        marked = {answer.question for answer in answers if answer.subject.is_marked}
        self._need_marks = marked if study.design == WITHIN else set()
        placed = [a for a in answers if not a.survey and self._questions[a.question].per_block]
        by_game = [self._use(a, a.subject.game, sources) for a in placed if a.subject.game]
        self._trusted = {GAME: self._checked(GAME, by_game)}
        self._split_blocks(
            [answer for answer in placed if answer.question in evidence.config.factors]
        )
        by_block = [self._use(a, a.subject.block, sources) for a in placed if self._needs_number(a)]
        self._trusted[BLOCK] = self._checked(BLOCK, [*by_block, *choices])

    def _use(self, answer: Answer, number: int | None, sources: Mapping[str, Source]) -> Use:
        source = sources[answer.question]
        is_assigned = source.is_planned or answer.question in self._evidence.config.factors
        return Use(answer, number or 0, source.has_marked_columns, not is_assigned)

    def _checked(self, unit: str, uses: Sequence[Use]) -> set[str]:
        uses = [use for use in uses if use.answer.person not in self._contradicted]
        trusted, notes = numbering(unit, uses, self.study, self._evidence)
        self.notes += notes
        return trusted

    def _needs_number(self, answer: Answer) -> bool:
        """An answer that names its AI needs none, unless the person met that AI again."""
        block, game, ai, _ = answer.subject
        return bool(block and not game) and (not ai or len(self._with_ai(answer.person, ai)) > 1)

    def _with_ai(self, person: str | None, ai: str | None) -> list[Block]:
        return [block for block in self.study.blocks.get(person or "", ()) if block.ai == ai]

    def _split_blocks(self, factors: Iterable[Answer]) -> None:
        levels = defaultdict[tuple[str | None, str], set[tuple[str, str]]](set)
        firsts: dict[str, Answer] = {}
        for answer in factors:
            if answer.subject.game and (game := self.game(answer)):
                levels[answer.person, game.id].add((answer.question, answer.text))
                firsts.setdefault(answer.person or "", answer)
        numbers = dict(self.study.block_numbers)
        for person, answer in firsts.items():
            known = [len(levels[person, game.id]) for game in self._games[person]]
            if known != sorted(known, reverse=True):  # someone who left may lack the last ones
                cause = (
                    f"A game of {PEOPLE} has no level of a factor, so it is not known where their "
                    "blocks end. Add a row with that game's level to this file."
                )
                self._fault(answer, cause)
            runs = groupby(self._games[person], lambda game: (game.ai, levels[person, game.id]))  # noqa: B023
            numbers[person] = {g.id: nth for nth, (_, run) in enumerate(runs, 1) for g in run}
        self.study = replace(self.study, block_numbers=numbers)

    def game(self, answer: Answer) -> StudyGame | None:
        """The one game that an answer is about."""
        person, (_, number, ai, _) = answer.person or "", answer.subject
        if not number:
            block = self.block(answer, answer.subject)
            if block and len(block.games) > 1:
                cause = f"{quote(answer.question)} is about a game, and nothing says which one of"
                self._fault(
                    answer, f"{cause} {PEOPLE}. Name the column or pattern that does, as `game`."
                )
            return block.games[0] if block and len(block.games) == 1 else None
        if person not in self._trusted[GAME] or number > len(self._games[person]):
            return None
        game = self._games[person][number - 1]
        if ai not in (None, game.ai):
            self._disagrees(answer, GAME)
            return None
        return game

    def block(self, answer: Answer, subject: Subject) -> Block | None:
        """The block that an answer is about, or that it picks."""
        person, blocks = answer.person or "", self.study.blocks.get(answer.person or "", [])
        if subject.game:
            game = self.game(answer)
            block = next((block for block in blocks if any(g is game for g in block.games)), None)
            if block and subject.block not in (None, block.number):
                self._disagrees(answer, GAME)
                return None
            return block
        if not subject.is_marked:
            return self._only_block(answer, blocks)
        if subject.ai and (not subject.block or len(self._with_ai(person, subject.ai)) < 2):
            return self._by_ai(answer, subject, blocks)
        if person not in self._trusted[BLOCK]:
            return None
        block = next((block for block in blocks if block.number == subject.block), None)
        if block is None:
            self._without_games(answer, f"block {subject.block}")
        elif subject.ai not in (None, block.ai):
            self._disagrees(answer, BLOCK)
            return None
        return block

    def _only_block(self, answer: Answer, blocks: list[Block]) -> Block | None:
        if len(blocks) == 1 and answer.question not in self._need_marks:
            return blocks[0]
        cause = (
            f"Nothing in {answer.file} says which block the ratings of {PEOPLE} are about. Give "
            "that file a `block` or an `ai`, and fill in any gap in that column. Or write "
            'about = "person" under such questions.'
        )
        self._fault(answer, cause)
        return None

    def _by_ai(self, answer: Answer, subject: Subject, blocks: list[Block]) -> Block | None:
        person, with_ai = answer.person or "", self._with_ai(answer.person, subject.ai)
        if (
            len(with_ai) > 1
            and self._has_levels
            and self._questions[answer.question].per_block
            and self._questions[answer.question].declared
        ):
            cause = (
                f"{answer.file} says which AI an answer is about, but {PEOPLE} met that AI in "
                "several blocks, each with its own level of a factor. Name the column that has the "
                "block's number, as `block`. If the answers are about all of an AI's blocks, they "
                "cannot be analysed together with the factor: take either out of study.toml."
            )
            self._fault(answer, cause)
            return None
        if with_ai:
            # A number that is too high may follow a missing block. One that is too low is wrong.
            is_known = subject.block and person not in self.study.unordered
            is_elsewhere = subject.block != with_ai[0].number and (subject.block or 0) <= len(
                blocks
            )
            if not (is_known and is_elsewhere):
                return with_ai[0]
            self._disagrees(answer, BLOCK)
            return None
        order = self._evidence.stated.get(person)
        is_expected = bool(order and subject.ai in order.ais) or self._evidence.left_early(person)
        if is_expected or not blocks or not answer.subject.is_marked:
            self._without_games(answer, str(subject.ai))
        else:
            cause = (
                f"{PEOPLE} answered about an AI that they have no games with. Add those games, or "
                "correct the file. If they left before a game with it was saved, say so."
            )
            setting = self._evidence.as_left_early()
            self.notes.append(Fault(person, answer.file, answer.line, cause, setting))
        return None

    def _without_games(self, answer: Answer, what: str) -> None:
        message = f"{answer.person} answered about {what}, and has no such games"
        self.notes.append(Problem(answer.file, answer.line, WARNING, message))

    def _disagrees(self, answer: Answer, unit: str) -> None:
        cause = f"{answer.file} gives a {unit} of {PEOPLE} another AI than they played it with."
        if unit == GAME:
            cause = (
                f"{answer.file} gives a game of {PEOPLE} another AI or block than it had. A game's "
                "number counts all of a person's games, and does not start again in each block."
            )
        self._fault(
            answer, f"{cause} Correct the file, or set practice games aside with `practice`."
        )

    def _fault(self, answer: Answer, cause: str) -> None:
        self.notes.append(Fault(answer.person, answer.file, answer.line, cause))

    def place(self, answer: Answer) -> Placed | None:
        """A block's answers are kept with its first game, and a person's in their first survey."""
        person, question = answer.person or "", self._questions[answer.question]
        if person not in self.study.blocks:
            return None
        if not question.per_block:
            return Placed(self.study.first_survey(person), answer)
        if (block := self.block(answer, answer.subject)) is None:
            return None
        game = self.game(answer) if question.per_game else block.games[0]
        return Placed(game.survey_of(person), answer) if game else None


def filed(
    placed: Iterable[Placed], codebook: Codebook, evidence: Evidence
) -> tuple[dict[str, Answers], list[Note]]:
    """The surveys. Two different answers to one question about one thing are both left out."""
    given = defaultdict[str, dict[str, list[Answer]]](lambda: defaultdict(list))
    for survey, answer in placed:
        given[answer.question][survey].append(answer)
    surveys, notes = defaultdict[str, Answers](dict), list[Note]()
    for name, by_survey in given.items():
        clashes = []
        for survey, (first, *others) in by_survey.items():
            different = [a for a in others if answer_key(a.text) != answer_key(first.text)]
            if different and codebook.questions[name].declared:
                clashes.append((first, different[0]))
            else:
                surveys[survey][name] = "; ".join(answer.text for answer in (first, *different))
        if len(clashes) > len(by_survey) / 3 and clashes[0][0].file != clashes[0][1].file:
            notes.append(_asked_twice(*clashes[0], evidence))
            for survey in by_survey:
                surveys[survey].pop(name, None)
        else:
            cause = f"{PEOPLE} gave two different answers to {quote(name)} about one thing."
            advice = "Correct one, or say with `about` what the question is about."
            if any(first.file != second.file for first, second in clashes):
                advice += " If two files each ask it, rename the column in the one not to be used."
            notes += [Fault(a.person, a.file, a.line, f"{cause} {advice}") for _, a in clashes]
    return {survey: answers for survey, answers in surveys.items() if answers}, notes


def _asked_twice(first: Answer, second: Answer, evidence: Evidence) -> Unsettled:
    cause = (
        f"{first.file} and {second.file} ask the same questions, and people answered them "
        "differently. Say under each which AI it is about, or with `block` which block. If they "
        "are about the person, as before and after play, rename the columns in one of the files."
    )
    survey = next(each for each in evidence.config.surveys if each.file == second.file)
    return Unsettled(second.file, None, cause, evidence.config.under_survey(survey, 'ai = "?"'))
