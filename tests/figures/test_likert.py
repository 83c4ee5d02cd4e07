from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.figures import likert
from hanabi_analysis.study.codebook import NUMBER, Codebook, Question, usual_scale
from tests.figures.frames import FIVE, SEVEN


def answered(values, **others):
    return pd.DataFrame({"ai": "a", "q": values, **others})


def spans(ax, row=0):
    """Where each answer's bar starts and ends, from the lowest answer."""
    bars = [answer[row] for answer in ax.containers]
    return [(round(bar.get_x(), 6), round(bar.get_x() + bar.get_width(), 6)) for bar in bars]


def legend(ax):
    """The legend's labels, in the order of the bars whose colours they have."""
    entries = zip(ax.get_legend().legend_handles, ax.get_legend().get_texts(), strict=True)
    labels = {tuple(key.get_facecolor()): text.get_text() for key, text in entries}
    return [labels[tuple(answer[0].get_facecolor())] for answer in ax.containers]


@pytest.mark.parametrize("dtype", ["int64", "Int64", "float64", "str", "category"])
def test_the_ends_of_a_scale_of_numbers_are_never_guessed(dtype):
    frame = answered(pd.Series([1, 2, 3, 4, 5]).astype(dtype))
    with pytest.raises(ArgumentError, match=r"scale of 'q' is not known.*answers=range\(1, 8\)"):
        likert(frame, "q")
    assert spans(likert(frame, "q", answers=range(1, 8)))[3:5] == [(-10, 10), (10, 30)]


def test_a_declared_range_is_the_scale_whatever_was_answered():
    contents = contents_of(ha.demo_study(5))
    surveys = {game: {"q": str(step)} for step, game in enumerate(contents.surveys, 1)}
    codebook = Codebook({"q": Question("q", "Relied on it", {}, kind=NUMBER, limits=(1, 7))})
    people = ha.Study(replace(contents, codebook=codebook, surveys=surveys)).participants
    ax = likert(people, "q", by=None)
    assert legend(ax) == list("1234567")
    assert spans(ax)[3:5] == [(-10, 10), (10, 30)]
    with pytest.raises(ArgumentError, match="not known"):
        likert(people.assign(q=people.q - 1), "q")


def test_declared_answers_are_the_scale_of_their_codes_and_of_any_selection(demo):
    middling = demo.participants.query("like in ['neutral', 'like']")
    whole = likert(middling, "like")
    trimmed = middling.assign(like=middling.like.cat.remove_unused_categories())
    for people in ha.stats.coded(middling), trimmed, middling.astype({"like": "str"}):
        ax = likert(people, "like")
        assert (legend(ax), spans(ax)) == (legend(whole), spans(whole))
    assert len(legend(whole)) == 5


def test_the_scale_can_be_given():
    ax = likert(answered([3, 3, 4, 5]), "q", answers=range(1, 8))
    assert spans(ax)[2:5] == [(-62.5, -12.5), (-12.5, 12.5), (12.5, 37.5)]
    assert ax.get_xlabel() == "Q (n = 4)"


@pytest.mark.parametrize("scale", [FIVE, SEVEN])
@pytest.mark.parametrize("dtype", ["str", "category"])
def test_words_of_agreement_need_no_scale_if_every_step_was_chosen(scale, dtype):
    ax = likert(answered(pd.Series([*scale[::-1], "Agree"], dtype=dtype)), "q")
    assert legend(ax) == scale
    assert spans(ax)[scale.index("Agree")][0] > 0 > spans(ax)[scale.index("Disagree")][1] - 1e-6
    with pytest.raises(ArgumentError, match=r"answers=\['Strongly disagree', 'Disagree'"):
        likert(answered(pd.Series(scale[1:], dtype=dtype)), "q")


@pytest.mark.parametrize(
    ("answers", "steps"),
    [
        (["strongly AGREE ", "neutral"], 5),
        (["Somewhat agree", "Strongly disagree"], 5),
        (["Somewhat agree", "Agree"], 7),
        (["Agree", "agree"], None),
        (["Agree", "Don't know"], None),
        ([], None),
    ],
)
def test_the_usual_scales_are_recognised(answers, steps):
    scale = usual_scale(answers)
    assert (scale and len(scale)) == steps
    assert scale is None or set(answers) <= set(scale)


def test_an_unknown_order_is_not_guessed():
    frame = answered(["high", "low", "medium", "low"])
    with pytest.raises(ArgumentError, match=r"lowest first.*\['high', 'low', 'medium'\]"):
        likert(frame, "q")
    ax = likert(frame, "q", answers=["low", "medium", "high"], centered=True)
    assert spans(ax) == [(-62.5, -12.5), (-12.5, 12.5), (12.5, 37.5)]
    ordered = frame.astype({"q": pd.CategoricalDtype(["low", "medium", "high"], ordered=True)})
    assert spans(likert(ordered, "q", centered=True)) == spans(ax)


def test_a_neutral_answer_is_never_drawn_on_one_side():
    ax = likert(answered(FIVE[1:]), "q", answers=FIVE[1:])
    assert spans(ax) == [(0, 25), (25, 50), (50, 75), (75, 100)]


def test_only_answers_with_two_poles_diverge(demo):
    def lightness(ax):
        return np.diff([sum(answer[0].get_facecolor()[:3]) for answer in ax.containers])

    for question in ("age", "hanabiexp", "boardgameexp", "recent", "maxscore", "gamer"):
        ax = likert(demo.participants, question)
        assert (spans(ax)[0][0], spans(ax)[-1][1]) == (0, 100) == pytest.approx(ax.get_xlim())
        assert (lightness(ax) < 0).all()
    for question in ("intention", "skill", "like"):
        ax = likert(demo.participants, question)
        assert sum(spans(ax)[2]) == pytest.approx(0, abs=1e-5)
        assert np.sign(lightness(ax)).tolist() == [1, 1, -1, -1]


def test_several_items_share_a_scale_and_a_legend():
    frame = answered(["Agree", "Agree", None], s=["Somewhat agree", "Disagree", "Disagree"])
    ax = likert(frame, ["q", "s"], by=None, answers=SEVEN)
    assert legend(ax) == SEVEN
    assert spans(ax, 0)[5] == (0, 100)
    assert spans(ax, 1)[1] == pytest.approx((-200 / 3, 0))
    assert {"Q (n = 2; 1 left out)", "S (n = 3)"} <= {text.get_text() for text in ax.texts}


def test_items_in_different_words_are_counted_from_one(demo):
    ax = likert(demo.participants, ["skill", "like"])
    assert legend(ax) == list("12345")
    assert "1 = very badly, 5 = very well" in " ".join(ax.texts[0].get_text().split())
    assert len(ax.containers[0]) == 6


def test_what_cannot_be_drawn_says_why(demo):
    for options, message in [
        ({"question": ["age", "like"]}, "age has 4, like has 5"),
        ({"question": "score"}, "too many for bars"),
        ({"question": "gamer", "answers": ["yes"]}, "the answer 'no'"),
        ({"question": []}, "at least one"),
    ]:
        with pytest.raises(ha.HanabiAnalysisError, match=message):
            likert(demo.participants, **options)


@pytest.mark.parametrize("form", ["Do you agree? - {}", "Do you agree? [{}]"])
def test_the_rows_of_a_grid_share_its_question(form):
    answers = pd.DataFrame({form.format(row): [1, 3, 5] for row in ("It was fast", "It was fair")})
    ax = likert(answers, list(answers), by=None, answers=range(1, 6))
    assert "Do you agree?" in ax.get_xlabel()
    assert {"It was fast (n = 3)", "It was fair (n = 3)"} <= {text.get_text() for text in ax.texts}
