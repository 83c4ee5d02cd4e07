"""Agents with different settings are never saved, or analysed, under one name."""

import logging
import os
import random
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import hanabi_analysis as ha
from hanabi_analysis.agents.settings import settings_of
from hanabi_analysis.errors import ArgumentError, UnsettledError
from tests.views.at_the_table import finish, load


class Mine:
    def __init__(self, risk):
        self.risk = risk

    def act(self, view, rng):
        return view.legal_moves()[-1]


@dataclass(slots=True)
class Slotted:
    risk: float
    act = Mine.act


def enclosing(risk):
    class Made:
        def act(self, view, rng):
            return risk

    return Made()


MAKERS = {
    "attribute": Mine,
    "slot": Slotted,
    "class constant": lambda risk: type("Bot", (), {"risk": risk, "act": Mine.act})(),
    "closure": enclosing,
    "inner agent": lambda risk: Mine(Mine(risk)),
    "namespace": lambda risk: Mine(SimpleNamespace(risk=risk, lock=threading.Lock())),
    "long array": lambda risk: Mine(np.insert(np.zeros(5000), 2500, risk)),
    "frame": lambda risk: Mine(pd.DataFrame({"weight": np.insert(np.zeros(500), 250, risk)})),
    "set": lambda risk: Mine({"red", "green", "blue", f"risk {risk}"}),
    "function": lambda risk: Mine(lambda chance: chance > risk),
    "partial": lambda risk: Mine(partial(max, risk)),
    "path": lambda risk: Mine(Path(f"weights{risk}.pt")),
    "tools": lambda risk: Mine(
        [risk, random.Random(), np.random.default_rng(), logging.getLogger()]
    ),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_settings_differ_only_where_the_agents_do(make):
    assert settings_of(make(0)) == settings_of(make(0)) != settings_of(make(1))


def test_settings_are_the_same_in_another_session():
    code = "from tests.agents.test_settings import *\n"
    code += "print([settings_of(make(1)) for make in MAKERS.values()])"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == str([settings_of(make(1)) for make in MAKERS.values()])


def test_a_second_setting_needs_a_second_name(tmp_path):
    first = ha.play(Mine("my API key"), "P01", 1, tmp_path)
    finish(first)
    assert "API" not in first.file.read_text()
    bold = Mine(1)
    with pytest.raises(ArgumentError, match=r"other settings \(risk\)"):
        ha.play(bold, "P02", 2, tmp_path)
    bold.name = "bold"
    finish(ha.play(bold, "P02", 2, tmp_path))
    finish(ha.play(Mine("my API key"), "P02", 3, tmp_path))
    assert load(tmp_path, "mine", "bold").games.ai.tolist() == ["mine", "bold", "mine"]


def test_two_laptops_with_different_settings_stop_results_until_one_is_renamed(tmp_path):
    for risk in (0, 1):
        finish(ha.play(Mine(risk), "P01", risk, tmp_path / f"laptop{risk}"))
        shutil.copytree(tmp_path / f"laptop{risk}", tmp_path / "all" / f"laptop{risk}")
    with pytest.warns(ha.HanabiAnalysisWarning, match=r"other settings \(risk\)"):
        study = load(tmp_path / "all", "mine")
    with pytest.raises(UnsettledError):
        ha.Analysis(study)
    [file] = (tmp_path / "all/laptop1").iterdir()
    file.write_text(file.read_text().replace("mine", "bold"))
    assert load(tmp_path / "all", "mine", "bold").games.ai.tolist() == ["mine", "bold"]


def test_no_agent_passes_for_a_built_in_one(tmp_path):
    with pytest.raises(ArgumentError, match="built in"):
        ha.play(type("Full", (), {"act": Mine.act}), out=tmp_path)
