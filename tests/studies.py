"""Studies made from parts of others."""

import dataclasses

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of


def games_of(study):
    return contents_of(study).games


def with_games(study, games, **changes):
    return ha.Study(dataclasses.replace(contents_of(study), games=games, **changes))
