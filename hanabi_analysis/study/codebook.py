"""The survey's questions and answers, shared by tables and plots."""

from dataclasses import dataclass

import pandas as pd

DECLINED = "na"  # how the server logs a refusal to give one's age


@dataclass(frozen=True)
class Question:
    """A survey question. ``labels`` maps the log's answers to plain words, lowest first."""

    name: str  # in the authors' CSV and in our tables
    log_name: str
    title: str
    labels: dict[str, str]
    coded: bool = True  # whether the authors' CSV writes 1, 2, ... for the answers

    @property
    def dtype(self) -> pd.CategoricalDtype:
        """The type of the question's column."""
        return pd.CategoricalDtype(list(self.labels), ordered=True)


def _labels(answers: str, labels: str) -> dict[str, str]:
    return dict(zip(answers.split(), labels.split("|"), strict=True))


_EXPERIENCE = "new dabbling intermediate expert"
_NO_YES = _labels("no yes", "no|yes")

QUESTIONS = {
    question.name: question
    for question in (
        Question("age", "age", "Age", _labels("20s 30s 40s 50s", "18-29|30-39|40-49|50-64"), False),
        Question(
            "boardgameexp",
            "bgg",
            "Plays board or card games",
            _labels(_EXPERIENCE, "never|rarely|sometimes|often"),
        ),
        Question("gamer", "gamer", "Calls self a gamer", _NO_YES, False),
        Question(
            "hanabiexp",
            "exp",
            "Hanabi games played before",
            _labels(_EXPERIENCE, "none|1-10|10-50|over 50"),
        ),
        Question(
            "recent",
            "recent",
            "Last played Hanabi",
            _labels(
                "never long medium recent",
                "never or unsure|over a year ago|3-12 months ago|within 3 months",
            ),
        ),
        Question(
            "maxscore",
            "score",
            "Reaches 25 points",
            _labels("never few sometimes often", "never|1 in 50 or less|1 in 6-20|1 in 5 or more"),
        ),
        Question(
            "intention",
            "intention",
            "AI seemed goal-directed",
            _labels("1 2 3 4 5", "never|rarely|sometimes|often|always"),
        ),
        Question(
            "skill",
            "skill",
            "How well the AI played",
            _labels("vbad bad ok good vgood", "very badly|badly|OK|well|very well"),
        ),
        Question(
            "like",
            "like",
            "Enjoyed playing with the AI",
            _labels(
                "vhate hate neutral like vlike",
                "really disliked|disliked|neutral|liked|really liked",
            ),
        ),
        Question("publish", "publish", "Consents to publication", _NO_YES, False),
    )
}
LOG_NAMES = {question.log_name: question.name for question in QUESTIONS.values()}
RATINGS = ("intention", "skill", "like")
# The order of the R script, with the baseline first.
AIS = ("outer", "full", "intentional")


def codebook() -> pd.DataFrame:
    """The survey's answers, lowest first.

    Columns: ``question`` (the tables' column), ``asks``, ``code`` (from 1), ``answer`` (the
    tables' value) and ``label``. ``asks`` and ``label`` are paraphrases; the exact wording is in
    the README of https://github.com/yawgmoth/HanabiData.

    >>> codebook().query("question == 'hanabiexp'").label.tolist()
    ['none', '1-10', '10-50', 'over 50']
    """
    rows = [
        (question.name, question.title, code, answer, label)
        for question in QUESTIONS.values()
        for code, (answer, label) in enumerate(question.labels.items(), 1)
    ]
    return pd.DataFrame(rows, columns=["question", "asks", "code", "answer", "label"])
