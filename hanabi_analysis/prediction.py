"""How agents would score with people, and how far off that prediction may be."""

import itertools
import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean, mode
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import numpy.typing as npt
import pandas as pd
import scipy

from hanabi_analysis.agents.human import HumanModel
from hanabi_analysis.agents.running import BUILT_IN, Agent, AgentLike, name_of, play_on, resolve
from hanabi_analysis.api import Study, contents_of
from hanabi_analysis.errors import InsufficientDataError, check_choice, check_count, check_type
from hanabi_analysis.game.record import AI, HUMAN, Record, Seat
from hanabi_analysis.game.rules import KEEP, MAX_SCORE, RULES, STRIKEOUT, STRIKEOUT_RULES, ZERO
from hanabi_analysis.metadata import ID_PREFIX, Method, attach_method, mark
from hanabi_analysis.progress import progress_bar
from hanabi_analysis.simulation import deck_seeds, imitation_of, in_parallel, with_names
from hanabi_analysis.study.contents import StudyGame
from hanabi_analysis.study.decisions import by_people
from hanabi_analysis.study.unsettled import check_settled

if TYPE_CHECKING:
    from hanabi_analysis.agents.learned.imitation import Imitation

# On the public data, the root mean square of how much more the model misses an AI that it has not
# seen than those it has, rounded up. `python -m tests.agents.predicted_gains floor` measures it.
NEW_AI_ERROR = 1.5
_PUBLIC_AIS = 3  # that error's degrees of freedom
_FEWEST_GAMES = 5  # first games, to measure a miss
_SEATS = (Seat("agent", AI), Seat("model", HUMAN))

_Array = npt.NDArray[np.float64]
_Trial = tuple[Record, Agent]  # a deal, and the agent that plays it with the model


class _Miss(NamedTuple):
    """The model's score less people's, and the half-width of its 95% interval."""

    points: float
    margin: float


def predict(
    agents: Sequence[AgentLike] | Mapping[str, AgentLike],
    study: Study,
    seed: int = 0,
    *,
    refits: int = 10,
    games: int = 100,
    rules: str | None = None,
    strikeout: str | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Predict how many points more than the first of ``agents`` each would score with people.

    The model of `fit_human` is fitted ``refits`` times, each to a resample of the study's people.
    With each fit all agents play the same ``games`` decks. Each fit also replays people's first
    games with those of the study's AIs that are built in or among ``agents``.

    The 95% intervals allow for the spread between fits, the luck of the games, and how far the
    model misses people's scores. For an agent that people have not played, they also allow for
    the error of leaving an AI out, which takes one more fit for each of the study's AIs. With
    fewer than five first games to replay there are no intervals. docs/planning.md has the method.

    ``agents`` is a list, or a dict by name. ``rules`` and ``workers`` are as in `simulate`, and
    ``strikeout`` as in `play`. Both rules are by default those of the study's games.

    Returns a row an agent: ``ai``, ``mean``, ``lower``, ``upper``, ``strikeout`` (a share of
    games), ``gain``, ``gain_lower`` and ``gain_upper``. ``miss`` is the model's mean score less
    people's in the replayed games. The note of `figures.table` gives it for each AI.

    >>> predict(["outer", "full"], study, refits=2, games=5, progress=False).ai.tolist()
    ['outer', 'full']
    """
    check_type("study", study, Study, "a whole Study")
    check_choice("rules", rules, (None, *RULES))
    check_choice("strikeout", strikeout, (None, *STRIKEOUT_RULES))
    contents = contents_of(study)
    check_settled(contents.errors)
    strikeout = strikeout or contents.strikeout or KEEP
    players, names = with_names(agents)
    seeds = deck_seeds(check_count("refits", refits, 2), None, seed)
    moves = by_people(contents, None)
    lessons = imitation_of(moves)
    if (people := len(lessons.people)) < 2:
        raise InsufficientDataError("An interval needs the games of at least two people.")
    game_rules = RULES[rules] if rules else mode(game.record.rules for game, _ in moves.turns)
    game_rules = game_rules.with_strikeout(strikeout)
    known = {name: resolve(name) for name in BUILT_IN} | dict(zip(names, players, strict=True))
    real = [g for g, _ in moves.turns if g.is_first and g.ai in known and g.score is not None]
    real = [replace(game, strikeout=strikeout) for game in real]
    replays = [(_opening_of(game.record, strikeout), known[str(game.ai)]) for game in real]

    def refit(fit_seed: int) -> tuple["Imitation", list[str], int, list[_Trial]]:
        drawn = random.Random(f"{fit_seed}:people").choices(lessons.people, k=people)
        decks = deck_seeds(games, None, fit_seed)
        openings = [Record.opening(f"{ID_PREFIX}{d}", _SEATS, game_rules, d) for d in decks]
        return lessons, drawn, fit_seed, [*itertools.product(openings, players), *replays]

    fits = in_parallel(_fit_and_play, map(refit, seeds), workers)
    bar = progress_bar("Refitting", refits, "fit", iterable=fits, disable=not progress)
    tried, replayed = np.split(np.array(list(bar), float), [games * len(players)], axis=1)
    scores, strikeouts = tried.reshape(refits, games, -1, 2).T  # by agent, deck and fit
    misses = _misses(replayed[:, :, 0].mean(axis=0), real)

    identities = list(map(_identity, players, names))
    miss_of = _miss_by_ai(misses)
    new = [name for name in dict.fromkeys(identities) if name not in miss_of]
    checkable = len(real) >= _FEWEST_GAMES
    if new and checkable:
        left_out = _misses_left_out(study, list(miss_of), real, replays, seed, workers, progress)
        miss_of |= dict.fromkeys(new, _miss_with_new_agent(misses, left_out))
    elif new:
        miss_of |= dict.fromkeys(new, _Miss(math.nan, math.nan))

    table = pd.DataFrame({"ai": names})
    means = [
        _interval(points, miss_of[each]) for points, each in zip(scores, identities, strict=True)
    ]
    table[["mean", "lower", "upper"]] = np.clip(means, 0, MAX_SCORE)
    table["strikeout"] = strikeouts.mean(axis=(1, 2))
    gains = [
        _interval(points - scores[0], _miss_of_gain(miss_of, each, identities[0]))
        for points, each in zip(scores, identities, strict=True)
    ]
    table[["gain", "gain_lower", "gain_upper"]] = np.clip(gains, -MAX_SCORE, MAX_SCORE)
    table["miss"] = misses.mean()

    basis = (
        f"Gains are over {{first}}, from {refits} fits to resamples of {people:,} people "
        f"({len(moves):,} moves; {moves.dropped:,} left out), with {games:,} decks each."
    )
    by_ai = misses.groupby(level=0).mean()
    items = {
        "first": names[0],
        "misses": ", ".join(f"{points:+.1f} with {ai}" for ai, points in by_ai.items()),
        "new": ", ".join(new),
    }
    notes = [basis, _note_on_intervals(len(real), bool(new))]
    if strikeout == ZERO:
        notes.append("A third strike scores 0.")
    return attach_method(mark(table), Method("predict", notes, estimate="mean", items=items))


def _opening_of(record: Record, strikeout: str) -> Record:
    return replace(record, moves=(), movers=b"", rules=record.rules.with_strikeout(strikeout))


def _fit_and_play(
    lessons: "Imitation", people: Sequence[str], seed: int, trials: Iterable[_Trial]
) -> list[tuple[int, bool]]:
    """Fit the model to ``people``, and play each trial: its score, and whether it struck out."""
    human = HumanModel(lessons.learn(seed, lambda: None, people), "model", 0, 0, 0, False)
    results = []
    for opening, agent in trials:
        players = [agent if seat.actor == AI else human for seat in opening.seats]
        _, end = play_on(opening, 0, players, str(seed))
        struck_out = end.ending == STRIKEOUT
        is_lost = struck_out and not opening.rules.strikeout_keeps_score
        results.append((0 if is_lost else end.points, struck_out))
    return results


def _identity(agent: Agent, name: str) -> str:
    """Two of a built-in agent are the same agent. Two of another class may have other settings."""
    return name_of(agent) if type(agent) in BUILT_IN.values() else name


def _misses(points: _Array, real: Sequence[StudyGame]) -> pd.Series:
    """The model's points less the person's in each game, indexed by the game's AI."""
    scores = pd.Series([game.score for game in real], [game.ai for game in real], float)
    return scores.rsub(points)


def _mean_miss(misses: pd.Series) -> _Miss:
    return _Miss(misses.mean(), _t(len(misses) - 1) * _standard_error(misses))


def _miss_by_ai(misses: pd.Series) -> dict[str, _Miss]:
    """The miss with each AI that has enough first games to measure it."""
    by_ai = misses.groupby(level=0)
    return {str(ai): _mean_miss(games) for ai, games in by_ai if len(games) >= _FEWEST_GAMES}


def _misses_left_out(
    study: Study,
    ais: Sequence[str],
    real: Sequence[StudyGame],
    replays: Sequence[_Trial],
    seed: int,
    workers: int | None,
    progress: bool,
) -> dict[str, pd.Series]:
    """For each of ``ais``, the `_misses` of a model that has seen none of that AI's games."""
    if len(ais) < 2:
        return {}
    contents, jobs = contents_of(study), {}
    for ai in ais:
        others = [game.id for game in contents.replayable() if game.ai != ai]
        try:
            lessons = imitation_of(by_people(contents, others))
        except InsufficientDataError:  # the other AIs' games have too few moves to fit a model
            continue
        jobs[ai] = (lessons, lessons.people, seed, replays)
    fits = in_parallel(_fit_and_play, jobs.values(), workers)
    bar = progress_bar("Leaving AIs out", len(jobs), "fit", iterable=fits, disable=not progress)
    return {ai: _misses(np.array(fit)[:, 0], real) for ai, fit in zip(jobs, bar, strict=True)}


def _miss_with_new_agent(misses: pd.Series, left_out: dict[str, pd.Series]) -> _Miss:
    """The miss to expect with an agent that people have not played."""
    usual = _mean_miss(misses)
    leaving_out = _t(_PUBLIC_AIS) * _error_of_leaving_out(left_out)
    # The usual miss may not apply at all: an agent that always strikes out does so with anyone.
    return _Miss(usual.points, math.hypot(usual.margin, usual.points, leaving_out))


def _error_of_leaving_out(left_out: dict[str, pd.Series]) -> float:
    """`NEW_AI_ERROR`, pooled with the same error for the study's own AIs if that is larger."""
    squares = [NEW_AI_ERROR**2] * _PUBLIC_AIS
    for ai, misses in left_out.items():
        unseen, seen = misses.loc[[ai]], misses.drop(ai)
        error = unseen.mean() - seen.mean()
        sampling_variance = _standard_error(unseen) ** 2 + _standard_error(seen) ** 2
        squares.append(error**2 - sampling_variance)
    return math.sqrt(max(fmean(squares), NEW_AI_ERROR**2))


def _miss_of_gain(miss_of: dict[str, _Miss], agent: str, first: str) -> _Miss:
    if agent == first:
        return _Miss(0, 0)
    miss, baseline = miss_of[agent], miss_of[first]
    return _Miss(miss.points - baseline.points, math.hypot(miss.margin, baseline.margin))


def _interval(points: _Array, miss: _Miss) -> tuple[float, float, float]:
    """The mean of ``points``, which are by deck and fit, and 95% bounds for that with people."""
    decks, fits = points.shape
    between_fits = _t(fits - 1) * points.mean(axis=0).std(ddof=1)
    luck = _t(points.size - 1) * points.std(ddof=1) / math.sqrt(decks)  # a few fits may agree
    # Fits spread by the error of one, and their mean adds its own.
    sampling = max(between_fits, luck) * math.sqrt(1 + 1 / fits)
    margin = math.hypot(sampling, miss.margin)
    mean = points.mean()
    corrected = mean - miss.points
    return mean, min(mean, corrected) - margin, max(mean, corrected) + margin


def _standard_error(values: pd.Series) -> float:
    return float(values.std()) / math.sqrt(len(values))


def _t(df: int) -> float:
    return float(scipy.stats.t.isf(0.025, df))


def _note_on_intervals(replayed: int, any_new: bool) -> str:
    if replayed < _FEWEST_GAMES:
        return (
            f"There are no intervals, because the model's error is unknown. Measuring it takes "
            f"{_FEWEST_GAMES} people's first games with an AI that can be run, and there are "
            f"{replayed}. Add the study's AIs to the agents, under their names in the study."
        )
    note = (
        f"In {replayed:,} first games, the model's mean score less the people's is {{misses}}. "
        "The intervals allow for that"
    )
    if any_new:
        return note + ", and for the model's error with an agent that is new to it ({new})."
    return note + "."
