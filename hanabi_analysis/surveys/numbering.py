"""Whether a survey's "block 2" or "game 3" is surely the second block or third game on file.

It is if the person has as many as they should, or something says which ones they have.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from hanabi_analysis.errors import counted
from hanabi_analysis.study.contents import BETWEEN, Block, Contents, StudyGame
from hanabi_analysis.study.unsettled import Setting, Unsettled, as_toml, to_fill_in
from hanabi_analysis.surveys.answers import PEOPLE, Answer, Fault, Note
from hanabi_analysis.surveys.config import StudyConfig, matches
from hanabi_analysis.surveys.schema import BLOCK, GAME, PERSON, UNKNOWN
from hanabi_analysis.surveys.stated_order import StatedOrder
from hanabi_analysis.text import WARNING, Problem


class Evidence(NamedTuple):
    """What is known of people's order of play, beside their games."""

    stated: Mapping[str, StatedOrder]
    loose_games: Collection[str]  # the people whose games are in no known order
    unfinished: Collection[str]  # those who did not finish a response
    config: StudyConfig

    def left_early(self, person: str) -> bool:
        """Whether the games that someone lacks are known to be their last."""
        listed = any(matches(pattern, person) for pattern in self.config.left_early)
        return listed or person in self.unfinished

    def as_left_early(self) -> Setting:
        """The setting that says so."""
        others = "".join(f"{as_toml(name)}, " for name in self.config.left_early)
        return self.config.at_top(f"left_early = [{others}{PEOPLE}]")


class Use(NamedTuple):
    """An answer that goes by the number of a block or a game."""

    answer: Answer
    number: int
    is_structural: bool  # whether the survey has that number for everyone, as a column does
    is_given: bool = True  # and not assigned beforehand, or a choice among all blocks


class Numbering(NamedTuple):
    """The people whose numbers can be trusted."""

    trusted: set[str]
    notes: list[Note]


def with_stated_blocks(
    study: Contents, evidence: Evidence
) -> tuple[Contents, set[str], list[Note]]:
    """Blocks numbered by a stated order where an early one is missing; and whom it contradicts."""
    numbers, contradicted, notes = dict(study.block_numbers), set(), list[Note]()
    usual = usual_count(map(len, study.blocks.values()))
    for person, order in evidence.stated.items():
        blocks = study.blocks.get(person, [])
        met = [block.ai or "" for block in blocks]
        if met[: len(order.ais)] == order.ais[: len(met)] or _has_loose_blocks(person, study):
            continue
        whole = order.ais + [ai for ai in met if ai not in order.ais]
        has_a_gap = [ai for ai in whole if ai in met] == met and len(met) < len(whole)
        if has_a_gap and (whole == order.ais or len(whole) == usual):
            numbers[person] = {g.id: whole.index(b.ai or "") + 1 for b in blocks for g in b.games}
            message = f"{person} was to meet {whole[0]} first, and lacks the games of a block"
            notes.append(Problem(order.file, order.line, WARNING, message))
        else:
            contradicted.add(person)
            cause = (
                f"{PEOPLE} did not meet the AIs in the order that this file gives. Correct it to "
                "what they played, or set practice games aside with `practice`."
            )
            notes.append(Fault(person, order.file, order.line, cause))
    return replace(study, block_numbers=numbers), contradicted, notes


def numbering(unit: str, uses: Sequence[Use], study: Contents, evidence: Evidence) -> Numbering:
    """Check everyone who has such ``uses``. The ``unit`` is a block or a game."""
    played = study.blocks if unit == BLOCK else study.played()
    highest: dict[str, Use] = {}
    for use in sorted(uses, key=lambda use: (use.is_given, use.number)):
        if use.answer.person and use.answer.person in played:
            highest[use.answer.person] = use
    if not highest:
        return Numbering(set(), [])
    asked = _asked(uses, highest)
    counts = sorted((len(played[person]) for person in highest), reverse=True)
    usual = usual_count(counts)
    # Practice with one of the AIs adds a block only for those who then meet another one first.
    many = max([usual, *counts[max(1, len(counts) // 4) :]])
    beyond = [use for p, use in highest.items() if use.is_given and use.number > len(played[p])]
    if beyond and asked > max(map(len, played.values())):
        games = usual_count(map(len, study.played().values()))
        error = _too_many_numbers(unit, beyond[0], asked, usual, games, evidence.config)
        return Numbering(set(), [error])
    trusted, notes = set(), list[Note]()
    for person, use in highest.items():
        expected = max(asked, usual, use.number if use.is_given else 0)
        if _has_loose_blocks(person, study) if unit == BLOCK else person in evidence.loose_games:
            notes += _unordered(unit, use.answer, study, evidence.config)
        elif _is_as_stated(unit, study.blocks[person], evidence.stated.get(person), expected):
            trusted.add(person)
        elif cause := _doubt(unit, use, study.blocks[person], (asked, many, expected), evidence):
            notes.append(Fault(person, use.answer.file, use.answer.line, *cause))
        else:
            trusted.add(person)
    return Numbering(trusted, notes)


def _has_loose_blocks(person: str, study: Contents) -> bool:
    """Whether someone has several blocks, in no known order."""
    return len(study.blocks.get(person, ())) > 1 and person in study.unordered


def usual_count(counts: Iterable[int]) -> int:
    """The most common count; of several, the highest."""
    frequency = Counter(counts)
    return max(frequency, key=lambda count: (frequency[count], count), default=0)


def _asked(uses: Sequence[Use], highest: Mapping[str, Use]) -> int:
    """How many the survey asks about. A number in a row or two may be a slip."""
    numbers = sorted((use.number for use in highest.values()), reverse=True)
    return max([numbers[len(numbers) // 4], *(use.number for use in uses if use.is_structural)])


def _is_as_stated(unit: str, blocks: list[Block], order: StatedOrder | None, expected: int) -> bool:
    """Whether a plan or the question ``order`` accounts for all that this person played."""
    if order is None:
        return False
    games = [game for block in blocks for game in block.games]
    if [game.deck for game in games] == order.decks[: len(games)]:
        return True
    ais = [ai for ai, _ in groupby(block.ai for block in blocks)]
    has_a_gap = blocks[-1].number > len(blocks)
    is_covered = has_a_gap or len(order.ais) >= min(len(blocks), expected)
    return unit == BLOCK and len(ais) == len(blocks) and is_covered


def _doubt(
    unit: str, use: Use, blocks: list[Block], counts: tuple[int, int, int], evidence: Evidence
) -> tuple[str, Setting | None] | None:
    """Why a person's numbers may not be the survey's, and the setting that would settle it."""
    (asked, many, expected), config, person = counts, evidence.config, blocks[0].person
    games = [game for block in blocks for game in block.games]
    count = len(blocks if unit == BLOCK else games)
    which = "name the question that says which AI came first, as `order`"
    otherwise = f", or {which}" if unit == BLOCK else ""
    if unit == GAME and _is_off_plan(games, evidence.stated.get(person)):
        cause = f"{PEOPLE} played the planned decks in another order, or lack an early game."
        return f"{cause} Add the missing games, or correct the plan.", None
    if unit == GAME and use.number < count and any(game.score is None for game in games[:-1]):
        cause = (
            f"{PEOPLE} gave up a game, played on, and answered about fewer games than they began. "
            "If the survey did not count the game that they gave up, list it under `ignore`."
        )
        return cause, None
    if many > asked and not (config.practice == 0 or (unit == GAME and config.practice)):
        cause = (
            f"Many people played {counted(many, unit)}, and the survey asks about {asked}. Say "
            f"how many games at the start were practice, or 0 if none was{otherwise}."
        )
        return cause, config.at_top('practice = "?"')
    if count < expected and use.is_given and use.number > count:
        cause = f"{PEOPLE} answered about more {unit}s than they have games for, so an early one"
        return f"{cause} may be missing. Add those games{otherwise}.", None
    if count < expected and not evidence.left_early(person):
        cause = (
            f"{PEOPLE} played fewer {unit}s than the others. If an early one is missing, add its "
            f"games{otherwise}. If they left early, say so."
        )
        return cause, evidence.as_left_early()
    if count > expected and not (unit == BLOCK and config.design == BETWEEN and asked == 1):
        cause = (
            f"{PEOPLE} played more {unit}s than the others, and an extra one may be an early one."
        )
        return f"{cause} List the extra games under `ignore`{otherwise}.", None
    return None


def _is_off_plan(games: list[StudyGame], order: StatedOrder | None) -> bool:
    if order is None:
        return False
    pairs = zip(games, order.games, strict=False)
    return any(
        g.ai != plan.ai or (g.deck != plan.deck and g.deck in order.decks) for g, plan in pairs
    )


def _unordered(unit: str, answer: Answer, study: Contents, config: StudyConfig) -> list[Fault]:
    """An unknown order is an error of its own, unless ``game_order`` has accepted it."""
    person = answer.person or ""
    is_reported = config.game_order != UNKNOWN and person in study.unordered
    if is_reported and not study.blocks[person][0].games[0].follows and config.ais is not None:
        return []
    cause = f"The answers of {PEOPLE} go by the number of a {unit}, and their order of play is not"
    advice = 'known. Number the files in that order, and write game_order = "names".'
    return [Fault(person, answer.file, answer.line, f"{cause} {advice}")]


def _too_many_numbers(
    unit: str, use: Use, asked: int, usual: int, games: int, config: StudyConfig
) -> Unsettled:
    answer, cause = use.answer, f"The survey has {counted(asked, unit)}, but people played {usual}."
    entry = config.questions.get(answer.question)
    survey = next((each for each in config.surveys if each.file == answer.file), None)
    setting = None
    if entry and len(entry.columns) > 1:
        cause += (
            " If it has a branch for each AI or order, say which columns are about which AI or "
            'block, as in { 1 = ["Q3", "Q7"], 2 = ["Q4", "Q8"] }.'
        )
        table = dict(zip(to_fill_in(len(entry.columns)), entry.columns, strict=True))
        setting = config.under(("questions", answer.question), f"column = {as_toml(table)}")
    elif survey and config.practice and asked == usual + 1:
        cause += " If its first one is the practice, count from its second."
        marks = {"1": PERSON} | {str(number + 1): number for number in range(1, asked)}
        setting = config.under_survey(survey, f"marks = {as_toml(marks)}")
    elif unit == BLOCK and games >= 2 * asked:
        cause += (
            " A block ends where the AI or a factor's level changes, so each game's level must be "
            "known. List your plan under [[surveys]], or another file with a row for each game."
        )
    elif survey and survey.block:
        cause += " If it was filled in after each game, write `game` in place of `block`."
        setting = config.under_survey(
            survey, f"game = {as_toml(survey.block.replace('{block}', '{game}'))}"
        )
    else:
        cause += " Check `practice`, and that no games are missing."
    return Unsettled(answer.file, answer.line, cause, setting)
