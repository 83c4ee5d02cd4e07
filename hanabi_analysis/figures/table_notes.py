"""The note under a table: the method, the fit, n and the rows left out."""

from collections.abc import Mapping

import pandas as pd

from hanabi_analysis import wording
from hanabi_analysis.figures.result_tables import Parts, constant_facts, is_constant, joined
from hanabi_analysis.metadata import (
    Method,
    method_of,
)

_SPREADS = {"sd_group": "between {}", "sd_residual": "within them"}
_UNADJUSTED = "Neither p nor any interval is adjusted for the number of tests."
_AS_ZERO = 1e-4  # of the residual SD: lme4's bound for a singular fit, below which digits are noise


def remarks(parts: Parts, headed: bool, chosen: list[str]) -> tuple[set[str], list[str], list[str]]:
    """The columns that the note replaces, the parts' headings, and the note's sentences.

    Where ``headed`` parts differ in their n, each has its own in its heading.
    """
    noted = {name for part in parts.values() for name in part.columns}
    for part in parts.values():
        noted -= set(part) - constant_facts(part)
    if not headed:
        whole = joined(parts)
        noted = {name for name in noted if is_constant(whole[name])}
        if not {"n", "dropped"} <= noted:  # the note gives both or neither
            noted -= {"n", "groups"}
            if "dropped" in noted and whole.dropped.any():
                noted.remove("dropped")
    noted -= set(chosen) - {"n", "dropped", "ungrouped"}
    with_sds = len(parts) <= 2  # more would swamp the note; they are in the CSV
    sentences = _merged(
        {label: _method(part, noted, chosen, with_sds) for label, part in parts.items()}
    )
    counts = {label: _counts(part, noted) for label, part in parts.items()}
    if len(set(counts.values())) > 1:
        return noted, [f"{label} ({n})" if n else label for label, n in counts.items()], sentences
    if count := counts.popitem()[1]:
        sentences.append(f"{count}.")
    return noted, list(parts) if headed else [], sentences


def _counts(result: pd.DataFrame, noted: set[str]) -> str:
    """Such as ``n = 218; 22 left out``, from those of the columns ``noted`` that ``result`` has."""
    facts = {name: result[name].iloc[0] for name in noted if name in result}
    parts = []
    if "n" in facts:
        how = method_of(result) or Method()
        parts.append(f"n = {wording.sample(facts['n'], facts.get('groups'), how, result)}")
    if facts.get("dropped") or ("dropped" in facts and not facts.get("ungrouped")):
        parts.append(f"{facts['dropped']:,.0f} left out")
    return "None left out" if parts == ["0 left out"] else "; ".join(parts)


def _method(result: pd.DataFrame, noted: set[str], chosen: list[str], with_sds: bool) -> list[str]:
    """Sentences on the method and the fit."""
    how = method_of(result)
    if how is None:
        return []
    fit = noted | {"singular", "converged"}  # even if a column shows them too
    facts = {name: result[name].iloc[0] for name in fit & constant_facts(result)}
    sentences = wording.note(how, result)
    if "p" in result and "p_holm" not in result:
        sentences = [_UNADJUSTED if text.startswith("Holm's") else text for text in sentences]
    if "term" in result and (at := wording.held(result.term, how, result)):
        sentences.append(f"A term that is also part of an interaction holds {at}.")
    if "p_wilcoxon" in result and not chosen:  # a further column would not fit
        listed = ", ".join("none" if pd.isna(p) else wording.p_value(p) for p in result.p_wilcoxon)
        sentences.append(f"Wilcoxon's p, row by row: {listed}.")
    if facts.get("sd_group", 1) < _AS_ZERO * facts.get("sd_residual", 0):
        facts["sd_group"] = 0.0
    if spreads := [name for name in _SPREADS if name in facts and with_sds]:
        sizes = wording.numbers([facts[name] for name in spreads], 2)
        places = [_SPREADS[name].format(wording.groups(how, result)) for name in spreads]
        sds = map(" ".join, zip(sizes, places, strict=True))
        sentences.append(f"SD {' and '.join(sds)}.")
    if facts.get("singular"):
        sentences.append("The fit is singular.")
    if not facts.get("converged", True):
        sentences.append("The fit did not converge.")
    return sentences


def _merged(sentences: Mapping[str, list[str]]) -> list[str]:
    """The sentences that hold for every result, then the others after their results' labels."""
    labels: dict[str, list[str]] = {}
    for label, texts in sentences.items():
        for sentence in dict.fromkeys(texts):
            labels.setdefault(sentence, []).append(label)
    grouped: dict[str, list[str]] = {"": []}
    for sentence, owners in labels.items():
        prefix = "" if len(owners) == len(sentences) else f"({', '.join(owners)})"
        grouped.setdefault(prefix, [prefix]).append(sentence)
    return [text for texts in grouped.values() for text in texts]
