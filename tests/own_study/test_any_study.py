"""The analysis runs to its end on any study, and says what it could not do."""

import random
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.game.rules import UNFINISHED
from hanabi_analysis.study.codebook import Codebook, Scale
from hanabi_analysis.text import ERROR, WARNING, Problem
from tests.latex import compile_paper
from tests.own_study.known_effects import ITEMS, PARTS, QUESTIONS, AtRandom, factorial, invented
from tests.studies import games_of, with_games


def text_of(study):
    analysis = ha.Analysis(study)
    return {part: repr(getattr(analysis, part)()) for part in PARTS}


def unfinished(game):
    return replace(game, outcome=game.outcome._replace(ending=UNFINISHED))


def with_gaps(study, seed, skipped, abandoned):
    rng = random.Random(seed)
    surveys = {
        name: {question: answer for question, answer in answers.items() if rng.random() >= skipped}
        for name, answers in contents_of(study).surveys.items()
    }
    games = [unfinished(game) if rng.random() < abandoned else game for game in games_of(study)]
    return with_games(study, games, surveys=surveys)


@pytest.mark.slow
@settings(max_examples=10)
@given(
    design=st.sampled_from(["within", "between"]),
    people=st.integers(1, 9),
    orders=st.lists(st.text("ABC", min_size=1, max_size=6), min_size=1, max_size=4),
    skipped=st.sampled_from([0.3, 0, 0.8, 1]),
    abandoned=st.sampled_from([0, 0.5, 1]),
    stated=st.booleans(),
)
def test_small_and_patchy_studies(design, people, orders, skipped, abandoned, stated):
    study = invented(design, people, orders=orders)
    if stated:
        study = factorial(design, people, ais="ABC", orders=orders)
        study = with_games(study, games_of(study), covariates=("age",), primary=("a", "prefer"))
    study = with_gaps(study, 0, skipped, abandoned)
    for text in text_of(study).values():
        assert text
        assert not re.search(r"\bnan\b|<NA>|\binf\b|\bNone\b(?! left)", text)


@pytest.mark.parametrize("players", [2, 3])
def test_games_between_ais_are_only_described(players):
    study = ha.simulate([AtRandom()] * players, games=5)
    text, score = text_of(study), study.games.score.mean()
    assert f"{score:.2f}" in text["score"]
    assert "Communicativeness" in text["behavior"]
    for part in set(PARTS) - {"score", "behavior", "choices"}:
        assert text[part] == "This study has no known participants who played with an AI."


def test_without_surveys_each_of_their_parts_is_one_sentence():
    text = text_of(with_gaps(invented("within", 8), 0, skipped=1, abandoned=0))
    assert text["scales"] == "This study has no scale or numeric answer about the AIs."
    assert text["items"] == "This study has no single items about the AIs."
    assert text["survey_and_score"] == "This study has no survey answers to set against the scores."
    assert "mixed model" in text["methods"]
    assert "scale" not in text["methods"]


def test_one_ai_is_described_and_not_compared():
    text = text_of(invented("between", 8, ais=["A"]))
    for part in ("finding", "score", "scales", "items", "behavior"):
        assert "no AIs to compare" in text[part]
    assert "each doubling of the games played" in text["order"]
    assert "compared" not in text["methods"]


def test_what_is_missing_is_counted():
    study = invented("within", 12, orders=["AB", "BA", "A"], drop_out=0)
    games = [unfinished(g) if g.id in ("p000-3", "p000-4") else g for g in games_of(study)]
    surveys = {k: v for k, v in contents_of(study).surveys.items() if not k.startswith("p001")}
    analysis = ha.Analysis(with_games(study, games, surveys=surveys, without_games=("x",)))
    text = repr(analysis.sample())
    assert "4 people did not meet every AI" in text
    assert "Unfinished games have no score: 2 with B." in text
    assert "1 person answered no question." in text
    assert "lack of games: the answers of 1 person." in text
    assert "12 people without consent" in text
    assert "12 people, 1 block left out" in repr(analysis.finding())


def test_problems_are_counted_without_names_or_answers():
    study = invented("between", 4)
    problems = [
        Problem("s.csv", 2, WARNING, "'it's Ann' is no answer to 'a'"),
        Problem("s.csv", 3, WARNING, "'Bob' is no answer to 'b'"),
        Problem("s.csv", 4, WARNING, "Ann has no games"),
        Problem("g.json", 1, ERROR, "the game 1054 can't be replayed"),
    ]
    study = with_games(study, games_of(study), problems=problems, without_games=("Ann",))
    text = repr(ha.Analysis(study).sample())
    assert "lists 4 notes" in text
    assert not [word for word in ("Ann", "Bob", "s.csv", "1054") if word in text]


@pytest.mark.slow
def test_the_public_data_is_compared_on_first_blocks(study):
    text = text_of(study)
    assert "228 people played 2,040 games" in text["sample"]
    assert text["finding"].startswith("People scored higher with intentional than with outer")
    assert "228 people" in text["finding"]
    assert "The model of score also allowed for the deck" in text["methods"]
    assert "outer (n = 78)" in text["behavior"]


@pytest.mark.slow
@pytest.mark.needs_latex
def test_awkward_names_stay_text_and_fit_a_paper(tmp_path):
    ais = ("<b>bot</b> & co", "50% $x_1$ - {y}", "=1+1")
    titles = {"a": "<script>alert(1)</script> " + "Why? " * 30, "b": r"\input{x} $5 or $6"}
    questions = {name: replace(q, title=titles.get(name, q.title)) for name, q in QUESTIONS.items()}
    scales = {"../x ~ `y`": Scale("100% #1", ITEMS, ("c",)), "X Y": Scale("Other", ("a", "b"))}
    study = invented("within", 12, ais=ais, score=5)
    codebook = Codebook(questions, scales=scales)
    analysis = ha.Analysis(with_games(study, games_of(study), codebook=codebook))
    pages = []
    for name in PARTS:
        pieces = getattr(analysis, name)().save(tmp_path / "out")._pieces
        shown = (getattr(piece, "shown", piece) for piece in pieces)
        pages += [each._repr_html_() for each in shown if not isinstance(each, Figure)]
    assert not re.search("<b>|<script>", "".join(pages))
    assert "higher with =1+1 than with" in pages[0]
    files = sorted(path for path in tmp_path.rglob("*") if path.suffix in (".tex", ".pdf"))
    assert all(re.fullmatch(r"out/\w+/your_\w+", str(f.relative_to(tmp_path))[:-4]) for f in files)
    assert {"your_scale_x_y", "your_scale_x_y_2"} <= {file.stem for file in files}
    assert "\n=" not in (tmp_path / "out/tables/your_score.csv").read_text(encoding="utf-8")
    paper = compile_paper(tmp_path, files)
    assert paper.faults == []
    assert "100% #1" in paper.text


def test_unknown_players_are_counted_and_never_named(samples):
    study = ha.load_study(samples / "ah2ac2/games.jsonl")
    means = ha.Analysis(study).score().results["score_means"]
    assert means[["team", "n"]].to_numpy().tolist() == [["3 players", 110]]
