"""Planning a study: how many people it needs, and who plays what."""

import itertools
import json
import random
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.agents.running import AgentLike, name_of, resolve
from hanabi_analysis.errors import (
    ArgumentError,
    CannotFitError,
    check_choice,
    check_count,
    check_type,
    warn,
)
from hanabi_analysis.game.rules import KEEP, STRIKEOUT_RULES, ZERO
from hanabi_analysis.metadata import Method, attach_method, is_marked, keeps_mark, words_for
from hanabi_analysis.secret import user_secret
from hanabi_analysis.stats.formula import column, complete_rows, design, fittable, scores
from hanabi_analysis.stats.linear_fits import fit_mixed
from hanabi_analysis.stats.people import (
    FEWEST_DF,
    People,
    check_actors,
    check_outcome,
    id_columns,
    is_of_games,
    whose,
)
from hanabi_analysis.stats.results import check_alpha
from hanabi_analysis.study.contents import DESIGNS, WITHIN
from hanabi_analysis.text import normalized

_ENOUGH = 5  # people, to tell two sources of variance apart
_DECKS = range(1, 1001)  # the seeds that `games.deck` recognises in any format
_PLAN = ("participant", "block", "ai", "game_number", "deck")
_Levels = tuple[Any, ...]  # one of each factor
_Block = tuple[str, _Levels]  # an AI, with the levels of the factors within people


@keeps_mark
def power(
    data: pd.DataFrame,
    difference: float,
    design: str = "within",
    games: int = 1,
    people: int | Iterable[int] | None = None,
    outcome: str = "score",
    power: float = 0.8,
    alpha: float = 0.05,
    *,
    strikeout: str | None = None,
) -> pd.DataFrame:
    """The fewest people with whom a two-sided test finds a ``difference`` between two AIs.

    The variances come from ``data``: real games, or a pilot's blocks. Each person plays ``games``
    games with both AIs (``"within"``), or with one (``"between"``). ``games`` does not change the
    power of a rating that is given once a block. ``strikeout`` is as in `play`, and by default the
    rule by which ``data`` is scored. docs/planning.md has the method.

    Returns ``design``, ``games``, ``people`` (in both groups together) and ``power``. Given
    ``people``, a number or several, it returns the power of each. If the people of ``data`` played
    in teams, it counts ``teams`` instead.

    >>> pilot = pd.DataFrame({"score": [9, 13, 17, 12, 16, 20], "ai": list("aaabbb")})
    >>> power(pilot, difference=2, design="between").round(2)
        design  games  people  power
    0  between      1     128    0.8
    """
    check_choice("design", design, DESIGNS)
    check_alpha(alpha)
    check_type("difference", difference, int | float | np.number, "a number")
    if not (0 < abs(difference) < np.inf and alpha < power < 1):
        raise ArgumentError("difference must be finite and not 0, and power between alpha and 1")
    within = design == "within"
    check_type("data", data, pd.DataFrame, "a table such as study.games")
    check_choice("strikeout", strikeout, (None, *STRIKEOUT_RULES))
    if outcome == "score":
        outcome = _score_column(data, strikeout)
    rows, pilot = _pilot(data, outcome)
    per_game = "game" in data or is_of_games(outcome) or words_for(outcome, data).get("per_game")
    check_count("games", games)
    scale = stats.hmean(rows.played) / games if per_game else 1  # from a row's luck to a block's
    variance, used, unknown = _variance(rows, within, scale)

    def chance(n: int) -> float:
        df, size = (n - 1, n / 2) if within else (n - 2, n // 2 * (n - n // 2) / n)
        shift = size * difference**2 / variance  # the square of the t-test's noncentrality
        return float(stats.ncf.sf(stats.f.isf(alpha, 1, df), 1, df, shift))

    if people is None:
        sizes = range(4, 10**7, 1 if within else 2)
        if chance(sizes[-1]) < power:
            raise ArgumentError(f"ten million people would not find a difference of {difference}")
        people = sizes[bisect_left(sizes, power, key=chance)]
    given = people if isinstance(people, Iterable) else [people]
    counts = [check_count("people", n, 4) for n in given]
    whom = "teams" if pilot.unit == "team" else "people"
    table = {"design": design, "games": games, whom: counts, "power": map(chance, counts)}
    note = (
        f"Two-sided t-test of a difference of {difference:g}, at alpha = {alpha:g}. "
        f"The variances{{of_outcome}} are from {used:,} rows; {len(data) - used:,} left out."
    )
    notes = [note]
    if unknown:
        notes.append(
            f"Too few people show {unknown}, so this is an upper bound on the people needed."
        )
    return attach_method(pd.DataFrame(table), Method("power", notes, outcome))


def _score_column(data: pd.DataFrame, strikeout: str | None) -> str:
    """The column that scores a third strike by this rule."""
    if strikeout == ZERO:
        return "strict_score"
    if strikeout == KEEP and {"strikeout", "strict_score"} <= set(data):
        struck_out = data[data.strikeout.fillna(False).astype(bool)]
        if len(struck_out) and struck_out.score.eq(struck_out.strict_score).all():
            raise ArgumentError('these games score a third strike 0, so strikeout must be "zero"')
    return "score"


def _pilot(data: pd.DataFrame, outcome: str) -> tuple[pd.DataFrame, People]:
    """The complete rows that are people's, and those people. Each row is of ``played`` games."""
    rows = pd.DataFrame({"y": scores(data, outcome), "ai": column(data, "ai")})
    rows["block"] = scores(data, "block").fillna(1) if "block" in data else 1
    of_blocks = "block" in data and "game" not in data  # whose values are means of several games
    rows["played"] = data.get("games_played", 1) if of_blocks else 1
    used = complete_rows(rows.y, rows.ai, rows.played)
    has_ids = [ids.notna() for _, ids in id_columns(data)]
    if np.any(has_ids):
        used = used & np.any(has_ids, axis=0)
    elif has_ids and is_marked(data):
        raise ArgumentError(
            "these are games between agents, which vary far less than people do. Plan with "
            "people's games, such as ha.load_study().games"
        )
    if not used.any():
        raise CannotFitError(f"none of the {len(data):,} rows has {outcome!r} and an AI")
    check_actors(data, used)
    check_outcome(data, outcome)
    people = whose(data, used)
    return rows[used].assign(person=people.codes), people


def _variance(rows: pd.DataFrame, within: bool, scale: float) -> tuple[float, int, str]:
    """The variance of a block's mean, less what cancels within people, and the rows used.

    Last comes what the data cannot show, if anything. The variance is then an upper bound.
    """
    # Each person counts once with each AI, so that a few keen players do not set the variances.
    groups = rows.groupby(["person", "ai"], as_index=False)
    cells = groups.agg(
        mean=("y", "mean"), luck=("y", "var"), n=("y", "size"), block=("block", "min")
    )
    pairs = cells[cells.duplicated("person", keep=False)]
    paired = within and pairs.person.nunique() >= _ENOUGH
    repeats = cells.luck.count() >= _ENOUGH
    used = pairs if paired else cells
    ai = "ai + " if cells.ai.nunique() > 1 else ""
    model = fittable(f"mean ~ {ai}log(block)", used)  # practice is no noise
    x, y = design(model).matrix, model.outcome
    beta, _, rank, _ = np.linalg.lstsq(x, y)
    if len(y) - rank < FEWEST_DF:
        raise CannotFitError(
            f"{used.person.nunique()} people are too few to show how much people vary. Plan with "
            "a larger pilot, or with ha.load_study().games"
        )
    variance = float(np.sum((y - x @ beta) ** 2) / (len(y) - rank))
    if paired:
        variance = fit_mixed(model, used, "person", None, x[:1], "statsmodels").sd_residual ** 2
    unknown = ""
    if within != paired:
        unknown = "how much comparing people with themselves saves"
    elif not (repeats or np.isclose(scale, 1, rtol=0.2)):
        unknown = "how much the number of games matters"
    if repeats:
        luck = cells.luck.mean()
    elif scale > 1:  # not known, so assume whatever needs the most people
        luck = variance
    else:
        luck = 0
    return max(variance - luck / stats.hmean(used.n), 0) + luck * scale, used.n.sum(), unknown


def assign(
    people: int,
    ais: Iterable[AgentLike],
    factors: Mapping[str, Sequence[Any]] | None = None,
    games: int = 1,
    seed: int | None = None,
    design: str = "within",
    *,
    within: Mapping[str, Sequence[Any]] | None = None,
) -> pd.DataFrame:
    """A counterbalanced plan, in which each person plays ``games`` games in a row with each AI.

    ``ais`` lists names or agents, or is a dict of agents by name. The ``factors`` vary between
    people, and those ``within`` among a person's blocks: each person has a block for each AI with
    each combination of their levels. With ``design="between"`` each person meets one AI.

    In each group of people, each kind of block is equally often in each position, directly after
    each other kind, and on each deck. If ``people`` does not allow that, a warning says which do.

    Returns a row a person and game: ``participant``, the factors, ``block``, ``ai``,
    ``game_number`` and ``deck``, a seed. `play_plan` leads a person through their rows.

    The plan tells who is who in an anonymous export, so keep it to yourself. By default it is drawn
    from a secret in your account's settings: the same call always gives you the same plan, and
    gives anyone else another. Anyone who knows a ``seed`` can rebuild its plan.

    >>> assign(2, ["ours", "full"], seed=0).drop(columns="deck")
      participant  block    ai  game_number
    0         P01      1  full            1
    1         P01      2  ours            2
    2         P02      1  ours            1
    3         P02      2  full            2
    """
    check_choice("design", design, DESIGNS)
    factors, within = _factors("factors", factors), _factors("within", within)
    columns = [_PLAN[0], *factors, *within, *_PLAN[1:]]
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise ArgumentError(f"the plan would have two columns called {repeated[0]!r}")
    names = _ai_names(ais)
    cells = list(itertools.product(*factors.values()))
    orders = _orders(names, list(itertools.product(*within.values())), design)
    people, size = check_count("people", people), len(cells) * len(orders)
    games = check_count("games", games, most=len(_DECKS) // len(orders[0]))
    if extra := people % size:
        nearest = " or ".join(str(n) for n in (people - extra, people - extra + size) if n)
        warn(f"{people} people cannot be balanced: that takes a multiple of {size}, as {nearest}")
    # With the design in it, the plan of one study tells nothing of the plan of another.
    design_text = json.dumps([names, cells, games, design, *within.values()], default=str)
    key = f"{user_secret()}:{design_text}" if seed is None else seed
    rng, rows = random.Random(f"{key}:plan"), []
    # P01 must stay P01 when people are added. A seed's plan keeps the IDs that it always had.
    digits = 2 if seed is None else max(2, len(str(people)))
    for before in range(0, people, size):  # each balanced set of people has decks of its own
        decks = rng.sample(_DECKS, games * len(orders[0]))
        cells, orders = rng.sample(cells, len(cells)), rng.sample(orders, len(orders))
        # In this order, a last set that is cut short is still spread evenly over the cells.
        turns = itertools.product(range(len(orders)), enumerate(cells))
        places = [(cell, orders[(turn + i) % len(orders)]) for turn, (i, cell) in turns]
        if seed is None:  # a round of the cells at a time, so that more people change nobody's rows
            rounds = (places[start : start + len(cells)] for start in range(0, size, len(cells)))
            places = [place for each in rounds for place in rng.sample(each, len(each))]
        else:  # a seed's plan never changes, since a running study may depend on it
            places = rng.sample(places[: people - before], min(size, people - before))
        for number, (cell, order) in enumerate(places[: people - before], before + 1):
            person = f"P{number:0{digits}}"
            for game, deck in enumerate(decks):
                block = game // games
                ai, levels = order[block]
                rows.append((person, *cell, *levels, block + 1, ai, game + 1, deck))
    return pd.DataFrame(rows, columns=columns)


def _orders(ais: Sequence[str], conditions: Sequence[_Levels], design: str) -> list[list[_Block]]:
    """Each sequence of blocks that a person can be given."""
    groups = [ais] if design == WITHIN else [[ai] for ai in ais]
    orders = []
    for group in groups:
        blocks = list(itertools.product(group, conditions))
        orders += [[blocks[place] for place in order] for order in _williams(len(blocks))]
    return orders


def _ai_names(ais: Iterable[AgentLike]) -> list[str]:
    if isinstance(ais, str) or not isinstance(ais, Iterable):
        raise ArgumentError(f"ais must list names or agents, not {ais!r}")
    names: list[Any] = [ai if np.isscalar(ai) else name_of(resolve(ai)) for ai in ais]
    if len({normalized(str(name)) for name in names}) < len(names):
        raise ArgumentError(
            f"ais must have different names, not {names}. Name them in a dict, as in "
            '{"bold": Mine(risk=1), "shy": Mine(risk=0)}'
        )
    return _levels("ais", names)


def _factors(argument: str, factors: Mapping[str, Sequence[Any]] | None) -> dict[str, list[Any]]:
    check_type(argument, factors, Mapping | None, "a dict of each factor's levels")
    return {name: _levels(name, levels) for name, levels in (factors or {}).items()}


def _levels(name: str, levels: Any) -> list[Any]:
    listed = list(levels) if isinstance(levels, Iterable) and not isinstance(levels, str) else []
    if not listed or not all(map(np.isscalar, listed)) or len(set(listed)) < len(listed):
        raise ArgumentError(f"{name} must list different names, not {levels!r}")
    return listed


def _williams(count: int) -> list[tuple[int, ...]]:
    """A Williams design: 0, 1, -1, 2, -2 and so on, shifted; for an odd count, also reversed."""
    first = [(i + 1) // 2 if i % 2 else -i // 2 for i in range(count)]
    square = [tuple((ai + shift) % count for ai in first) for shift in range(count)]
    return sorted({*square, *(order[::-1] for order in square)})
