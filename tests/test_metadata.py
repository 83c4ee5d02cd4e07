import ast
import json
from pathlib import Path

import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis import figures, metadata, stats
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.formats.spreadsheet import to_csv

SKILL = "How well the AI played"


def test_one_module_touches_attrs():
    source = Path(ha.__file__).parent
    touching = {
        file.relative_to(source).as_posix()
        for file in source.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if "attrs" in (getattr(node, "attr", None), getattr(node, "value", None))
    }
    assert touching == {"metadata.py"}


def test_a_result_prints_the_same_after_its_metadata_went_through_json(demo):
    model = stats.coefficients("score ~ ai * scale(skill)", demo.participants)
    stored = model.copy()
    stored.attrs = json.loads(json.dumps(model.attrs))
    assert repr(figures.table(stored)) == repr(figures.table(model))


@pytest.mark.parametrize("decimals", [1, 3, {"estimate": 2, "p": 4}])
def test_a_rounded_result_keeps_its_note_but_gives_no_sentences(demo, decimals):
    rounded = stats.welch(demo.participants).round(decimals)
    printed = repr(figures.table(rounded))
    assert "Welch's t-tests of score." in printed
    assert "95% CI" in printed
    with pytest.raises(ArgumentError, match="round or join"):
        stats.sentences(rounded)


def test_joined_results_do_not_get_a_note_by_rounding(demo):
    results = [stats.welch(demo.participants, alpha=alpha) for alpha in (0.05, 0.051)]
    assert metadata.method_of(pd.concat(results).round(1)) is None


def test_an_overwritten_column_loses_its_wording(demo):
    people = demo.participants
    overwritten = people.assign(skill=people.score)
    assert figures.score_by(overwritten, "ai", "skill").get_ylabel() == "Skill"
    assert SKILL not in repr(figures.table(stats.kendall(overwritten, "skill", "like")))
    for kept in people, people.head(30), stats.coded(people):
        assert figures.score_by(kept, "ai", "skill").get_ylabel() == SKILL
        assert SKILL in repr(figures.table(stats.kendall(kept, "skill", "like")))
    assert SKILL in figures.score_by(stats.coded(people), "skill", bands=2).get_xlabel()


def test_a_users_text_stays_whole_in_terms_and_notes():
    data = pd.DataFrame({"{y}": [1, 2, 3, 5, 6, 8], "ai": ["a"] * 3 + ["b]:c"] * 3})
    printed = repr(figures.table(stats.coefficients("`{y}` ~ ai", data)))
    assert "AI: b]:c" in printed
    assert "Linear model of {y} on AI, by least squares." in printed


def test_a_note_without_a_method_survives_joins_with_its_like_only():
    def noted(value, note):
        return metadata.described(pd.DataFrame({"x": [value]}), metadata.Method(notes=[note]))

    assert metadata.method_of(pd.concat([noted(1.0, "A."), noted(2.0, "A.")])).note() == ["A."]
    assert metadata.method_of(pd.concat([noted(1.0, "A."), noted(2.0, "B.")])) is None


def test_only_the_ids_that_we_give_mark_a_frame(demo):
    simulated = [demo.games.game[0], demo.games.participant[0], "sim-00001", "sim-1-2-00001"]
    for name in [*simulated, "sim-ann", "sim-7", "sim-"]:
        people = pd.DataFrame({"participant": [name, *"bcd"], "ai": [*"aabb"], "score": range(4)})
        marked = name in simulated
        assert ("simulated" in stats.sentences(stats.welch(people))[0]) == marked
        assert (b"simulated" in to_csv(people)) == marked
