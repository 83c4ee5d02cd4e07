"""`ha.play_plan`, driven by the messages that its view sends."""

import json

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.errors import ArgumentError
from tests.agents.test_settings import Mine
from tests.views.at_the_table import choose, finish, sent, state

AGENTS = {"daring": Mine(1), "timid": Mine(0)}
SURVEY = "https://example.org/s?PID={participant}&Game={game_number}"


@pytest.fixture
def plan():
    return ha.assign(4, AGENTS, games=2, seed=1)


def go_through(view, games=99):
    """Play up to this many games. Returns each page, and all that was sent."""
    pages, everything = [], ""
    while True:
        pages.append(state(view))
        everything += sent(view)
        if pages[-1]["page"] in ("start", "resume"):
            if not games:
                return pages, everything
            games -= 1
            finish(view)
        elif pages[-1]["page"] == "end":
            return pages, everything
        else:
            choose(view, "next")


def links(pages):
    return [page["link"] for page in pages if page["link"]]


def test_people_play_their_rows_and_learn_no_agent_or_deck(tmp_path, plan):
    plan["deck"] += 987_654_000
    plan.to_csv(tmp_path / "plan.csv", index=False)
    for person in ("P01", "p02"):
        view = ha.play_plan(
            tmp_path / "plan.csv", person, AGENTS, tmp_path / "games", survey=SURVEY
        )
        pages, everything = go_through(view)
        assert [page["page"] for page in pages] == ["start", "table", "survey"] * 4 + ["end"]
        assert not any(secret in everything for secret in ("daring", "timid", "Mine", "987654"))
    assert links(pages) == [f"https://example.org/s?PID=P02&Game={n}" for n in (1, 2, 3, 4)]


def test_the_games_load_as_the_plan_has_them(tmp_path):
    plan = ha.assign(4, [Mine(0), "full"], within={"told": ["no", "yes"]})
    plan.to_csv(tmp_path / "plan.csv", index=False)
    for person in plan.participant.unique():
        go_through(ha.play_plan(plan, person, [Mine(0)], tmp_path / "games"))
    (tmp_path / "study.toml").write_text(
        'games = "games"\nais = ["mine", "full"]\nfactors = ["told"]\n'
        '[[surveys]]\nfile = "plan.csv"\nparticipant = "participant"\n'
    )
    games = ha.load_study(tmp_path, strict=True).games
    columns = ["participant", "ai", "game_number", "deck"]
    assert games[columns].astype(str).equals(plan[columns].astype(str))


def test_it_resumes_where_the_person_stopped(tmp_path, plan):
    def again():
        return ha.play_plan(plan, "P01", AGENTS, tmp_path, survey=SURVEY)

    finish(again())
    view = again()
    assert state(view)["link"].endswith("Game=1")  # they may not have answered yet
    choose(view, "next")
    finish(view, turns=4)
    before, view = state(view), again()
    assert (state(view)["page"], state(view)["title"]) == ("resume", "Game 2 of 4")
    choose(view, "go")
    assert (state(view)["log"], state(view)["pictures"]) == (before["log"], before["pictures"])
    go_through(again())
    assert [page["page"] for page in go_through(again())[0]] == ["survey", "end"]
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("id={participant}&b={block}", ["id=A%26B%20%2F%C3%A9&b=1", "id=A%26B%20%2F%C3%A9&b=2"]),
        ("entry.1=%7Bparticipant%7D", ["entry.1=A%26B%20%2F%C3%A9"]),
    ],
)
def test_a_survey_follows_the_last_game_that_it_is_about(tmp_path, plan, query, expected):
    plan = plan.replace({"P01": "A&B /é"})
    view = ha.play_plan(plan, "A&B /é", AGENTS, tmp_path, survey=f"https://example.org/?{query}")
    pages, _ = go_through(view)
    assert [link.partition("?")[2] for link in links(pages)] == expected
    titles = [page["title"] for page in pages if page["link"]]
    assert titles == ["Game 2 of 4", "Game 4 of 4"][-len(expected) :]


def test_each_game_has_the_instructions_of_its_row(tmp_path):
    plan = ha.assign(2, ["full"], within={"told": ["no", "yes"]})
    view = ha.play_plan(plan, "P02", out=tmp_path, instructions=lambda row: f"Told: {row.told}")
    shown = [page["instructions"] for page in go_through(view)[0] if page["page"] == "start"]
    assert shown == [f"Told: {told}" for told in plan.told[2:]]


@pytest.mark.parametrize("person", ["P01", "P02"])
@pytest.mark.parametrize(
    "change",
    [
        lambda plan: plan.assign(deck=plan.deck + 1),
        lambda plan: plan.replace({"daring": "timid", "timid": "daring"}),
        lambda plan: plan.assign(told="no"),
    ],
)
def test_a_plan_that_disagrees_with_anyones_games_is_refused(tmp_path, plan, person, change):
    plan = plan.assign(told="yes")
    finish(ha.play_plan(plan, "P01", AGENTS, tmp_path), turns=3)
    with pytest.raises(ArgumentError, match="is not in this plan") as refusal:
        ha.play_plan(change(plan), person, AGENTS, tmp_path)
    assert not any(name in str(refusal.value) for name in AGENTS)


def test_a_person_whose_earlier_games_are_elsewhere_is_refused(tmp_path, plan):
    go_through(ha.play_plan(plan, "P01", AGENTS, tmp_path), games=2)
    next(tmp_path.glob("1-*")).unlink()
    with pytest.raises(ArgumentError, match="on another computer"):
        ha.play_plan(plan, "P01", AGENTS, tmp_path)
    assert state(ha.play_plan(plan, "P02", AGENTS, tmp_path))["title"] == "Game 1 of 4"


def test_swapped_agents_are_refused_before_anyone_plays_them(tmp_path, plan):
    go_through(ha.play_plan(plan, "P01", AGENTS, tmp_path), games=1)
    for person in plan.participant.unique():
        with pytest.raises(ArgumentError, match=r"other settings \(risk\)"):
            ha.play_plan(plan, person, {"daring": Mine(0), "timid": Mine(1)}, tmp_path)


def test_a_failed_agent_lets_nobody_skip_its_game(tmp_path):
    class Broken:
        def act(self, view, rng):
            raise RuntimeError

    view = ha.play_plan(ha.assign(1, [Broken], games=2), "P01", [Broken], tmp_path)
    finish(view)
    assert (state(view)["failed"], state(view)["choices"]) == (True, [])


def test_a_spreadsheets_plan_keeps_its_ids(tmp_path):
    (tmp_path / "plan.csv").write_text("\ufeffparticipant;ai;game_number;deck\r\n007;full;1;5\r\n")
    view = ha.play_plan(tmp_path / "plan.csv", "007", out=tmp_path / "games")
    finish(view)
    assert json.loads(view.file.read_text())["players"] == ["007", "full"]


@pytest.mark.parametrize(
    ("wrong", "says"),
    [
        ({"participant": "P1"}, "did you mean 'P01'"),
        ({"agents": {"timid": Mine(0)}}, "is not built in"),
        ({"agents": [Mine(0), Mine(1)]}, "two agents have one name"),
        ({"agents": Mine(0)}, "agents must be"),
        ({"survey": "javascript:alert(1)"}, "starts with https"),
        ({"survey": "https://example.org/?a={ai}"}, "but not ai"),
        ({"survey": "https://example.org/?a={game}"}, "game_number in braces, but not game"),
        ({"strikeout": "none"}, "strikeout must be"),
        ({"plan": pd.DataFrame({"participant": ["P01"]})}, "no column 'ai'"),
    ],
)
def test_a_wrong_argument_is_refused_before_the_first_game(tmp_path, plan, wrong, says):
    arguments = {"plan": plan, "participant": "P01", "agents": AGENTS, "out": tmp_path}
    with pytest.raises(ArgumentError, match=says):
        ha.play_plan(**arguments | wrong)


@pytest.mark.parametrize(
    ("column", "value", "says"),
    [("deck", 5, "one deck twice"), ("deck", None, "whole number"), ("game_number", 1, "1, 2, 3")],
)
def test_a_plan_that_cannot_be_played_is_refused(tmp_path, plan, column, value, says):
    with pytest.raises(ArgumentError, match=says):
        ha.play_plan(plan.assign(**{column: value}), "P01", AGENTS, tmp_path)


def test_someone_goes_on_where_they_stopped_after_the_plan_grows_past_99_people(tmp_path):
    ais = ["outer", "full"]
    go_through(ha.play_plan(ha.assign(96, ais), "P01", out=tmp_path), games=1)
    grown = ha.assign(104, ais)
    assert state(ha.play_plan(grown, "P01", out=tmp_path))["title"] == "Game 2 of 2"
    assert grown.participant.unique()[98:100].tolist() == ["P99", "P100"]
    assert ha.assign(104, ais, seed=0).participant[0] == "P001"  # as in release 3
