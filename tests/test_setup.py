"""The Makefile, the installer and the versions that we ask for. Nothing here installs anything."""

import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
RANGES = {need.name: need.specifier for need in map(Requirement, PROJECT["dependencies"] + EXTRAS)}


def program(path, script=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def plan(tmp_path):
    """The commands that make would run in a fresh checkout, with only ``bin/`` on the path."""
    for name in ("Makefile", "environment.yml", "constraints.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/sed").symlink_to(shutil.which("sed"))

    def plan(*arguments, **variables):
        command = [shutil.which("make"), "--dry-run", *arguments]
        variables["PATH"] = str(tmp_path / "bin")
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)

    return plan


def test_the_report_installs_no_test_tools(plan):
    assert re.findall(r'--editable "(.*)"', plan("report")) == ["."]
    assert re.findall(r'--editable "(.*)"', plan("report", CONDA="conda")) == [".[r]"]
    assert re.findall(r'--editable "(.*)"', plan("test", CONDA="conda")) == [".[r]", ".[dev]"]


def test_conda_may_name_a_folder(plan, tmp_path):
    conda = program(tmp_path / "mini conda/bin/conda")
    assert f'"{conda}" create' in plan("report", CONDA=str(tmp_path / "mini conda"))
    assert f'"{conda}" create' in plan("report", f"CONDA={tmp_path / 'mini conda'}")
    assert "-m venv" in plan("report", CONDA=str(tmp_path))
    micromamba = program(tmp_path / "bin/micromamba")
    assert f'"{micromamba}" create' in plan("report", CONDA=str(tmp_path))
    assert f'"{micromamba}" create' in plan("report")
    assert "-m venv" in plan("report", "CONDA=")


def test_conda_is_asked_for_every_program_and_for_conda_forge_alone(plan):
    environment = yaml.safe_load((ROOT / "environment.yml").read_text())
    commands = plan("report", CONDA="conda").replace("\\\n", "")
    channel, *asked = re.search(r"--override-channels --channel (.*)", commands)[1].split()
    assert environment["channels"] == [channel] == ["conda-forge"]
    assert set(asked) == {line for line in environment["dependencies"] if isinstance(line, str)}


@pytest.mark.parametrize(
    ("fails_on", "require_all", "calls", "status", "says"),
    [
        ("nothing", "", 1, 0, "^$"),
        ("--constraint", "", 2, 0, "installed the newest wheels within the ranges"),
        ("--constraint", "1", 1, 1, "HANABI_REQUIRE_ALL=1"),
        ("install", "", 2, 1, r"Trying others\.$"),
    ],
)
def test_pins_without_a_wheel_give_way_to_the_ranges(
    tmp_path, fails_on, require_all, calls, status, says
):
    program(tmp_path / "python", f'echo "$*"; case " $* " in *" {fails_on} "*) exit 1; esac')
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HANABI_REQUIRE_ALL": require_all}
    command = ["bash", ROOT / "tools/install.sh", "."]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    asked = done.stdout.splitlines()
    assert ["constraints.txt" in line for line in asked] == [True, False][:calls]
    assert all("--only-binary :all:" in line for line in asked)
    assert done.returncode == status
    assert re.search(says, done.stderr)


def test_each_dependency_is_pinned_within_its_range():
    pins = dict(re.findall(r"(?m)^(\S+)==(\S+)", (ROOT / "constraints.txt").read_text()))
    assert not [name for name, versions in RANGES.items() if pins[name] not in versions]


def test_the_ranges_leave_colabs_kernel_alone():
    assert "6.17.1" in RANGES["ipykernel"]
    assert "7.4.9" in RANGES["jupyter-client"]
