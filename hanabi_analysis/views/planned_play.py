"""Leading one person through their rows of a plan. No page or error names an agent or a deck."""

import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from hanabi_analysis.agents.running import BUILT_IN, Agent, AgentLike, name_of, resolve
from hanabi_analysis.agents.settings import settings_of
from hanabi_analysis.errors import ArgumentError, FileError, check_count, check_type
from hanabi_analysis.files import StrPath, file_text
from hanabi_analysis.formats.play_notes import level_digest
from hanabi_analysis.formats.spreadsheet import named_rows
from hanabi_analysis.game.cards import shuffled_deck
from hanabi_analysis.text import answer_key, nearest
from hanabi_analysis.views.playing import (
    END,
    RESUME,
    START,
    SURVEY,
    TABLE,
    LiveGame,
    PlayPage,
    check_players,
)
from hanabi_analysis.views.saved_games import (
    GameSetup,
    SavedGame,
    check_settings,
    game_to_resume,
    saved_games,
    strikeout_rule,
)

_NEEDED = ("participant", "ai", "game_number", "deck")
_GAP = re.compile(r"(?:\{|%7B)(\w+)(?:\}|%7D)", re.I)  # a survey tool may encode the braces
_PlanRow = dict[str, Any]
_Text = str | Callable[["pd.Series[Any]"], str]


def play_plan(
    plan: pd.DataFrame | StrPath,
    participant: str,
    agents: Mapping[str, AgentLike] | Iterable[AgentLike] = (),
    out: StrPath = "games",
    *,
    survey: str | None = None,
    instructions: _Text = "",
    label: _Text = "Partner",
    seat: int = 0,
    strikeout: str | None = None,
) -> LiveGame:
    """Lead a person through their games, from where they stopped: instructions, game and survey.

    Parameters
    ----------
    plan
        From `assign`, or the path of its CSV file. It must agree with the games in ``out``.
    agents
        Those of the plan that are not built in: a dict by their names in the plan, or a list.
    survey
        A link in which ``{participant}``, ``{game_number}``, ``{block}`` and any factor are filled
        in. It follows each game if it has ``{game_number}``, each block if it has ``{block}``, and
        otherwise the last game.
    instructions, label
        As in `play`, or functions that give that text for a row of the plan.
    out, seat, strikeout
        As in `play`.

    >>> play_plan(ha.assign(2, ["outer", "full"]), "P01")
    <Hanabi for P01. To play this game, run its cell in JupyterLab.>
    """
    rows_of = _rows_by_person(plan)
    if (rows := rows_of.get(answer_key(str(participant)))) is None:
        people = [each[0]["participant"] for each in rows_of.values()]
        raise ArgumentError(f"the plan has no {participant!r}{nearest(str(participant), people)}")
    player, seat = rows[0]["participant"], check_count("seat", seat, 0, 1)
    folder = Path(out).expanduser().absolute()
    games = saved_games(folder, player)
    names = (each.name for game in games for each in game.record.seats)
    player = next((name for name in names if answer_key(name) == answer_key(player)), player)
    _check_against_plan(games, rows_of)
    finished = _count_finished([game for game in games if game.has(player)], rows)
    rule, by_name = strikeout_rule(strikeout, folder, games), _by_name(agents)
    links = [_link(survey, row) for row in rows]

    pages = []
    for number, row in enumerate(rows, 1):
        agent = _agent_of(row, by_name)
        setup = GameSetup(
            player, seat, row["ai"], agent, settings_of(agent), shuffled_deck(row["deck"]), rule,
            folder, _factors(row),
        )  # fmt: skip
        check_settings(setup, games)
        title = f"Game {number} of {len(rows)}"
        page = PlayPage(START, setup, title, _text(label, row), _text(instructions, row))
        if number > finished:
            if game_to_resume(setup, games):
                pages = [page._replace(kind=RESUME)]  # they are past any earlier survey
            else:
                pages.append(page)
            pages.append(page._replace(kind=TABLE))
        link = links[number - 1]
        if link and link not in links[number:] and number >= finished:
            pages.append(page._replace(kind=SURVEY, link=link))
    return LiveGame([*pages, page._replace(kind=END, title="Hanabi")])


def _rows_by_person(plan: pd.DataFrame | StrPath) -> dict[str, list[_PlanRow]]:
    """Each person's rows in the order of play, by the `answer_key` of their name."""
    if not isinstance(plan, pd.DataFrame):
        check_type("plan", plan, str | Path, "a data frame, or the path of a CSV file")
        plan = _read_plan(plan)
    if lacking := [name for name in _NEEDED if name not in plan]:
        raise ArgumentError(f"the plan has no column {lacking[0]!r}; `assign` makes one that has")
    for name in ("game_number", "deck"):
        if plan[name].dtype.kind not in "iu" or plan[name].hasnans or (plan[name] < 0).any():
            raise ArgumentError(f"the plan needs a whole number as {name} in every row")
    rows_of: dict[str, list[_PlanRow]] = {}
    plan = plan.astype({"participant": str, "ai": str}).sort_values("game_number")
    for row in plan.rename(columns=str).to_dict("records"):
        rows_of.setdefault(answer_key(str(row["participant"])), []).append(row)  # type: ignore[arg-type]
    for rows in rows_of.values():
        person = rows[0]["participant"]
        if [row["game_number"] for row in rows] != list(range(1, len(rows) + 1)):
            raise ArgumentError(f"the plan must number the games of {person} 1, 2, 3 and so on")
        if len({row["deck"] for row in rows}) < len(rows):
            raise ArgumentError(f"the plan gives {person} one deck twice")
    return rows_of


def _read_plan(path: StrPath) -> pd.DataFrame:
    """The file as any spreadsheet saves it, with the types that pandas finds in its cells."""
    lines = file_text(path).split("\n")
    cells = [row for _, row in named_rows(str(path), lines, _NEEDED, key=str)]
    if not cells:
        raise FileError(path, None, "has no rows below its header")
    text = io.StringIO(pd.DataFrame(cells).to_csv(index=False))
    return pd.read_csv(text, dtype={"participant": str, "ai": str}, keep_default_na=False)


def _check_against_plan(games: Iterable[SavedGame], rows_of: Mapping[str, list[_PlanRow]]) -> None:
    """Refuse a plan that has no row for a game that one of its people has played."""
    for game in games:
        for person in rows_of.keys() & game.names:
            if not any(_is_as_planned(game, row) for row in rows_of[person]):
                raise ArgumentError(
                    f"{game.file.name} is not in this plan: its deck, agent or factors differ. Use "
                    "the plan that it was played by, or move it away if it is no part of the study"
                )


def _count_finished(games: Sequence[SavedGame], rows: Sequence[_PlanRow]) -> int:
    """How many of their rows a person has finished. Their games must be the first, in order."""
    for place, game in enumerate(games):
        is_next = place < len(rows) and _is_as_planned(game, rows[place])
        if not is_next or (place and not games[place - 1].is_finished):
            raise ArgumentError(
                f"{game.file.name} is not the plan's next game after those before it. If some were "
                "played on another computer, copy them here. Move away a game that was begun again "
                "or is no part of the study; otherwise correct the plan"
            )
    return sum(game.is_finished for game in games)


def _is_as_planned(game: SavedGame, row: _PlanRow) -> bool:
    planned, played = _factors(row), game.notes.factors
    has_same_factors = all(planned[name] == played[name] for name in planned.keys() & played.keys())
    return (
        has_same_factors and game.has(row["ai"]) and game.record.deck == shuffled_deck(row["deck"])
    )


def _factors(row: _PlanRow) -> dict[str, str]:
    """A digest of each further cell of the row, which may be about the person."""
    further = {name: row[name] for name in row if name not in _NEEDED}
    filled = {name: cell for name, cell in further.items() if pd.notna(cell) and cell != ""}
    return {name: level_digest(cell) for name, cell in filled.items()}


def _by_name(agents: Mapping[str, AgentLike] | Iterable[AgentLike]) -> dict[str, Agent]:
    check_type("agents", agents, Mapping | list | tuple, "a dict of agents by name, or a list")
    if isinstance(agents, Mapping):
        return {name: resolve(agent) for name, agent in agents.items()}
    players = list(map(resolve, agents))
    by_name = {name_of(agent): agent for agent in players}
    if len(by_name) < len(players):
        raise ArgumentError("two agents have one name; pass a dict by their names in the plan")
    return by_name


def _agent_of(row: _PlanRow, by_name: Mapping[str, Agent]) -> Agent:
    name = row["ai"]
    if name not in by_name and name not in BUILT_IN:
        raise ArgumentError(
            f"the agent of game {row['game_number']} is not built in; pass it in `agents`, under "
            "its name in the plan"
        )
    agent = resolve(by_name.get(name, name))
    check_players(row["participant"], name, agent)
    return agent


def _link(survey: str | None, row: _PlanRow) -> str:
    if survey is None:
        return ""
    if not isinstance(survey, str) or not re.match("https?://", survey, re.I):
        raise ArgumentError("survey must be a link that starts with https://")
    allowed = [name for name in row if name not in ("ai", "deck")]
    if unknown := [name for name in _GAP.findall(survey) if name not in allowed]:
        raise ArgumentError(f"survey can have {', '.join(allowed)} in braces, but not {unknown[0]}")
    return _GAP.sub(lambda gap: quote(str(row[gap[1]]), safe=""), survey)


def _text(text: _Text, row: _PlanRow) -> str:
    filled = text(pd.Series(row)) if callable(text) else text
    check_type("instructions and label", filled, str, "texts")
    return filled
