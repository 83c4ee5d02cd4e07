"""The analysis of a study, part by part."""

import os
from collections.abc import Callable

from hanabi_analysis.api import Study, demo_study, is_own, load_study, unedited
from hanabi_analysis.errors import InsufficientDataError
from hanabi_analysis.files import StrPath
from hanabi_analysis.own_study import (
    changes,
    finding,
    game_parts,
    methods,
    play_parts,
    sample_part,
    survey_parts,
)
from hanabi_analysis.own_study.part import Part
from hanabi_analysis.own_study.plan import Plan

_EXAMPLE_PEOPLE = 40


class Analysis:
    """A study's analysis, by the models that its design calls for.

    Each method returns a part that shows itself in a notebook, as sentences, tables and figures.
    The part's ``save(folder=".")`` writes those for print, and its ``results`` holds the tables'
    frames by name. A part that the data cannot support is one sentence. docs/methods.md describes
    the models.

    Parameters
    ----------
    study
        A study, or the path of one. The default is ``$HANABI_DATA``; but if that is not set, or
        names the public data or the demo, it is a simulated within-subjects study.

    >>> analysis = Analysis(ha.demo_study(12, design="between"))
    >>> analysis.score().results["score"].contrast.tolist()
    ['steady - erratic']
    """

    study: Study

    def __init__(self, study: Study | StrPath | None = None) -> None:
        if study is None:
            study = load_study() if os.environ.get("HANABI_DATA") else None
            if study is None or not is_own(study):
                study = demo_study(_EXAMPLE_PEOPLE, design="within")
        self.study = load_study(study) if isinstance(study, str | os.PathLike) else study
        self._plan = Plan(unedited(self.study))

    def finding(self) -> Part:
        """Each primary outcome, or else score and each scale, in a sentence and a picture."""
        return self._part("finding", finding.finding)

    def primary(self) -> Part:
        """The tests behind the `finding`."""
        return self._part("primary", play_parts.primary)

    def sample(self) -> Part:
        """Who took part, in which condition and order, and who dropped out."""
        return self._part("sample", sample_part.sample)

    def score(self) -> Part:
        """The scores, and the effect of the AI on them."""
        return self._part("score", play_parts.score)

    def order(self) -> Part:
        """Whether later blocks or games went differently, and what first blocks alone show."""
        return self._part("order", play_parts.order)

    def scales(self) -> Part:
        """Each scale's reliability, and the effect of the AI on scales and numeric answers."""
        return self._part("scales", survey_parts.scales)

    def changes(self) -> Part:
        """How the ratings after each game changed over a block's games, with each AI."""
        return self._part("changes", changes.changes)

    def items(self) -> Part:
        """The answers to each item, and the effect of the AI on them."""
        return self._part("items", survey_parts.items)

    def choices(self) -> Part:
        """Which AI people chose, when they were asked to choose."""
        return self._part("choices", survey_parts.choices)

    def survey_and_score(self) -> Part:
        """How people's backgrounds and their ratings go with their scores."""
        return self._part("survey_and_score", survey_parts.survey_and_score)

    def behavior(self) -> Part:
        """How the people and the AIs played."""
        return self._part("behavior", play_parts.behavior)

    def games(self) -> Part:
        """How the games ended, how risky people's plays were, and what followed a hint."""
        return self._part("games", game_parts.games)

    def explore(self) -> Part:
        """The explorer, in which any answer or score is set against any other."""
        return self._part("explore", survey_parts.explore)

    def methods(self) -> Part:
        """A paragraph for a paper's methods section, on the `primary` tests, with references."""
        return self._part("methods", methods.methods)

    def _part(self, name: str, fill: Callable[[Part, Plan], None]) -> Part:
        part = Part(name, self._plan.study.simulated)
        try:
            fill(part, self._plan)
        except InsufficientDataError as error:
            part.say(str(error))
        return part
