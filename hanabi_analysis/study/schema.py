"""Each table's columns, with type and meaning. The frames and the data dictionary share it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple

import pandas as pd

from hanabi_analysis.agents.running import AIS
from hanabi_analysis.game.cards import COLORS
from hanabi_analysis.game.record import ACTORS
from hanabi_analysis.game.rules import ACTIONS, ENDINGS
from hanabi_analysis.study.codebook import (
    NUMBER,
    TEXT,
    Codebook,
    Question,
)
from hanabi_analysis.text import SEVERITIES

FORMAT_VERSION = 4  # of exports; raise it when a reader must treat these columns differently
TIME = "datetime64[us, UTC]"
FATES = ("played", "misplayed", "discarded", "held")
RESPONSES = ("played", "misplayed", "discarded", "other")
WITH_ANSWERS = ("participants", "blocks", "surveys")
Row = Mapping[str, object]


class Column(NamedTuple):
    """A column. ``"category"`` takes its levels from the data."""

    name: str
    dtype: Any
    meaning: str


class Schema(NamedTuple):
    """A table, and what one of its rows is."""

    row: str
    columns: tuple[Column, ...]

    @property
    def names(self) -> list[str]:
        """The columns' names."""
        return [column.name for column in self.columns]

    def build(self, data: Mapping[Any, Any]) -> pd.DataFrame:
        """A frame of these columns and types, from values by column name."""
        return pd.DataFrame({name: self.typed(name, data[name]) for name in self.names}, copy=False)

    def typed(self, name: str, values: Any) -> Any:
        """``values`` as an array of the type of the column ``name``."""
        dtype = self.columns[self.names.index(name)].dtype
        if not isinstance(dtype, str) or dtype != "category" or isinstance(values, pd.Categorical):
            return pd.Series(values).astype(dtype).array
        labels: Any = pd.array(values, dtype="Int64" if name == "deck" else "str")
        levels = labels.dropna().unique().tolist()
        order = [ai for ai in AIS if ai in levels] + sorted(set(levels) - set(AIS))
        return pd.Categorical(labels, categories=order)

    def from_rows(
        self, rows: Iterable[Row], whole: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """A frame from rows of values by column name, and from the columns given ``whole``."""
        whole = whole or {}
        names = [name for name in self.names if name not in whole]
        values = list(map(itemgetter(*names), rows))
        columns = zip(*values, strict=True) if values else [()] * len(names)
        return self.build({**dict(zip(names, map(list, columns), strict=True)), **whole})


def _levels(levels: Sequence[str]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(levels))


_GAME = Column("game", "str", "The game's ID")
_PERSON = Column("participant", "str", "The person: their name, or in logs their first game's ID")
_AI = Column(
    "ai", "category", "The person's AI, or several as `a + b`; between AIs, the one in seat 0"
)
_DECK = Column(
    "deck",
    "category",
    "The deck's logged seed (`problems` says if it was not applied), or a number for its cards",
)
_IS_FIRST = Column("is_first", "bool", "Whether this is the person's first game")
_BLOCK = "The place of this run of games with one AI among the person's, from 1"
_SEAT = Column("seat", "int64", "The player's seat, from 0")
_TURN = Column("turn", "int64", "The move's place in the game, from 1")
_ACTOR = Column("actor", _levels(ACTORS), "Who sits there")
_GAME_NUMBER = Column("game_number", "Int64", "The game's place among the person's games, from 1")
_SCORE = Column(
    "score",
    "Int64",
    'The sum of the stacks, or 0 after a strike-out under `strikeout = "zero"`; NA if unfinished',
)
_RESULT = (
    _SCORE,
    Column("strict_score", "Int64", "The score, with 0 after a strike-out under either rule"),
    Column("strikeout", "boolean", "Whether the game ended on its third misplay"),
    Column("ending", _levels(ENDINGS), "How the game ended"),
)
_ANSWERED = Column("answered", "int64", "Questions answered, consent aside")

AGREEMENT = Schema(
    "a move, as `study.agreement(agent)` judges it",
    (
        _GAME,
        _TURN,
        _SEAT,
        _ACTOR,
        Column("agrees", "bool", "Whether the agent could have made the move"),
        Column("options", "int64", "How many moves the agent could have made"),
        Column("exact", "bool", "False where its options were sampled, and some may be missed"),
        Column("reason", "str", "Why it would make the move, if it would and can say"),
    ),
)
TABLES = {
    "participants": Schema(
        "a person, with their first game and its survey",
        (
            _PERSON,
            Column("games_played", "int64", "The person's games in this study"),
            _AI,
            _DECK,
            *_RESULT,
            _ANSWERED,
        ),
    ),
    "blocks": Schema(
        "a person and block (a run of their games with one AI), with the answers about either",
        (
            _PERSON,
            Column("block", "int64", _BLOCK),
            _AI,
            Column("games_played", "int64", "The block's games, unfinished ones included"),
            Column("games_unfinished", "int64", "Those of them that were left unfinished"),
            Column("score", "float64", "The mean score of its finished games"),
            Column("strict_score", "float64", "The same, with 0 for a strike-out"),
            Column("strikeout", "float64", "The share of them that ended on a third misplay"),
        ),
    ),
    "surveys": Schema(
        "a survey, with the game that it followed; from a survey tool, its block's first game",
        (_GAME, _PERSON, _IS_FIRST, _AI, _DECK, *_RESULT, _ANSWERED),
    ),
    "answers": Schema(
        "an answer as the survey file words it",
        (
            _GAME,
            Column("question", "str", "The question, by its column in `surveys` if it has one"),
            Column("answer", "str", "The answer, also where `surveys` has NA, such as age `na`"),
        ),
    ),
    "games": Schema(
        "a game",
        (
            _GAME,
            _PERSON,
            _AI,
            _DECK,
            _IS_FIRST,
            _GAME_NUMBER,
            Column("time", TIME, "When the game began; in the server's logs, when it ended"),
            Column("players", "int64", "The number of players"),
            *_RESULT,
            Column("turns", "Int64", "The number of moves"),
            Column("strikes", "Int64", "The number of misplays"),
            Column(
                "inherited_turns", "int64", "Moves taken over from the game that this one resumes"
            ),
            Column("taken_over", "bool", "Whether someone took over the replay of another game"),
            Column("follows", "str", "An earlier game of the same person: a log's `Old GID`"),
            Column("seats_mixed", "bool", "Whether the log suggests that the seats were mixed up"),
            Column("partner", "category", "With two players, the name of the one that is not `ai`"),
            Column("block", "Int64", _BLOCK),
        ),
    ),
    "seats": Schema(
        "a player in a game",
        (_GAME, _SEAT, Column("name", "str", "The player's name in the source"), _ACTOR),
    ),
    "moves": Schema(
        "a move",
        (
            _GAME,
            _TURN,
            _SEAT,
            _ACTOR,
            Column("action", _levels(ACTIONS), "The kind of move"),
            Column("target", "Int64", "The seat that a hint went to"),
            Column("hint_color", _levels(COLORS), "The colour that a hint named"),
            Column("hint_rank", "Int64", "The rank that a hint named"),
            Column("slot", "Int64", "The slot played or discarded, from 0, oldest card first"),
            Column("card_color", _levels(COLORS), "The colour of the card played or discarded"),
            Column("card_rank", "Int64", "Its rank"),
            Column("success", "boolean", "Whether a play went onto its stack"),
            Column("score_before", "int64", "The sum of the stacks before the move"),
            Column("tokens_before", "int64", "Hint tokens before the move"),
            Column("strikes_before", "int64", "Misplays before the move"),
            Column("deck_before", "int64", "Cards left to draw before the move"),
            Column("legal_moves", "int64", "Moves open to the player, under the game's rules"),
            _PERSON,
            _AI,
            Column("seconds", "float64", "How long the player took, if the game recorded it"),
        ),
    ),
    "plays": Schema(
        "a play, with what its player knew",
        (
            *(_GAME, _PERSON, _AI, _TURN, _SEAT, _ACTOR),
            Column("success", "bool", "Whether the card went onto its stack"),
            Column("risk", "float64", "The chance of failure, given all hints and visible cards"),
            Column("card_risk", "float64", "A shortcut that ignores hints about the other slots"),
        ),
    ),
    "effects": Schema(
        "a move, with what it told and what it cost",
        (
            *(_GAME, _PERSON, _AI, _TURN, _SEAT, _ACTOR),
            Column("action", _levels(ACTIONS), "The kind of move"),
            Column("touched", "Int64", "The cards that a hint touched"),
            Column("bits", "float64", "log2 of the receiver's possible hands, before over after"),
            Column("response", _levels(RESPONSES), "What its next move did with a touched card"),
            Column("acted_on", "boolean", "Whether that move played or discarded a touched card"),
            Column("lost_last_copy", "boolean", "Whether the move lost a needed card's last copy"),
            Column("points_lost", "int64", "By how much that lowered `best_score`"),
            Column("best_score", "int64", "The best score that the cards allow after the move"),
        ),
    ),
    "behavior": Schema(
        "a seat in a game, with how it played",
        (
            *(_GAME, _SEAT, _PERSON, _AI, _ACTOR),
            Column("hints", "int64", "The hints that it gave"),
            Column("plays", "int64", "The cards that it played, misplays included"),
            Column("discards", "int64", "The cards that it discarded"),
            Column("misplays", "int64", "Its plays that failed"),
            Column("points_lost", "int64", "By how much its moves lowered the best possible score"),
            Column(
                "hints_played",
                "float64",
                "The share of its hints that the receiver answered by playing a touched card",
            ),
            Column(
                "hints_misplayed",
                "float64",
                "The share that the receiver answered by misplaying one",
            ),
            Column(
                "information_per_play",
                "float64",
                "The mean share of a played card's colour and rank that a hint had named",
            ),
            Column(
                "communicativeness",
                "float64",
                "The share of its turns with a hint token on which it gave a hint",
            ),
            _GAME_NUMBER,
            Column("block", "Int64", _BLOCK),
            _SCORE,
        ),
    ),
    "cards": Schema(
        "a card that was dealt or drawn",
        (
            _GAME,
            Column("position", "int64", "The card's place in the deck, from 0"),
            Column("card_color", _levels(COLORS), "Its colour"),
            Column("card_rank", "Int64", "Its rank; both are NA if the log does not say"),
            Column("seat", "int64", "The seat that held it"),
            Column("turn_drawn", "int64", "The turn in which it was drawn; 0 for the deal"),
            Column("turn_left", "Int64", "The turn in which it was played or discarded"),
            Column("hints", "int64", "The hints that touched it"),
            Column("fate", _levels(FATES), "What became of it"),
        ),
    ),
    "problems": Schema(
        "something odd in a file",
        (
            Column("file", "str", "The file's name"),
            Column("line", "Int64", "The line, from 1, if the problem has one"),
            Column(
                "severity",
                _levels(SEVERITIES),
                "An `error` stops results. A `warning` changes no number",
            ),
            Column("message", "str", "What is odd"),
        ),
    ),
    "exclusions": Schema(
        "a person's game that was set aside; a person who has no game left has one more row",
        (
            _PERSON,
            Column("game", "str", "The game's ID; NA in the row for the person"),
            Column("reason", "str", "`practice`, or the reason that was given"),
        ),
    ),
}


def declared(codebook: Codebook) -> dict[str, Schema]:
    """`TABLES`, where those that hold answers have a column for each question and scale."""
    types = {NUMBER: "Float64", TEXT: "str"}
    answers = (
        *(
            Column(q.name, types.get(q.kind) or q.dtype, q.title)
            for q in codebook.questions.values()
        ),
        *(Column(name, "float64", scale.title) for name, scale in codebook.scales.items()),
    )
    return {
        name: Schema(row, columns + answers if name in WITH_ANSWERS else columns)
        for name, (row, columns) in TABLES.items()
    }


_RESERVED = {"simulated", *TABLES["participants"].names, *TABLES["surveys"].names}


def completed(codebook: Codebook, answered: Iterable[str] = ()) -> Codebook:
    """The codebook, in which each question has a column of its own. Any ``answered`` is text."""
    questions = dict(codebook.questions)
    for name in sorted(set(answered) - questions.keys()):
        questions[name] = Question(name, name, {}, coded=False, kind=TEXT, declared=False)
    taken = {*_RESERVED, *codebook.scales}
    for name, question in questions.items():
        column = name
        while is_reserved(column) or column in taken:
            column = f"survey_{column}"
        taken.add(column)
        questions[name] = replace(question, name=column)
    return replace(codebook, questions=questions)


def is_reserved(name: str) -> bool:
    """Whether a column of this name would hide, or be hidden by, something else."""
    return name in _RESERVED or hasattr(pd.DataFrame, name)
