"""The usual words of agreement, whose order is known without being told."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hanabi_analysis.study.codebook import usual_scale
from hanabi_analysis.text import normalized

# Five steps are seven, if nobody happened to choose two of them. So many answers rule that out:
_ENOUGH, _ENOUGH_FOR_UNSEEN = 12, 30  # where every step was chosen, and where an end was not


class Steps(NamedTuple):
    """The steps of a scale, lowest first, and whether it can have had no others."""

    answers: list[str]
    is_certain: bool


def agreement_steps(texts: Sequence[str]) -> Steps | None:
    """The scale that these answers come from, if most are words of agreement."""
    counts = Counter(normalized(text).capitalize() for text in texts)
    known = {word: count for word, count in counts.items() if usual_scale([word])}
    steps = usual_scale(known)
    if steps is None or sum(known.values()) <= len(texts) / 2:
        return None
    middle = len(steps) // 2
    distances = {abs(place - middle) for place, step in enumerate(steps) if step in known}
    enough = _ENOUGH if len(known) == len(steps) else _ENOUGH_FOR_UNSEEN
    are_enough = len(steps) == 7 or sum(known.values()) >= enough  # no usual scale is longer
    has_other_steps = any("agree" in word.lower() for word in counts if word not in known)
    return Steps(steps, len(distances) > middle and are_enough and not has_other_steps)
