"""State files: Abalone-AI's two lists of cells, and our further keys."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from hanabi_analysis.abalone.geometry import SIDES, Hex, MarbleError, new_grid
from hanabi_analysis.abalone.settings import RULES
from hanabi_analysis.errors import ArgumentError, FileError, check_choice, check_count
from hanabi_analysis.files import StrPath, file_text
from hanabi_analysis.output import write_named_file
from hanabi_analysis.text import located, quote

VERSION = 1
_LISTS = ("false", "true")
_DEFAULTS = {"black": False, "to_move": "black", "radius": 5, "max_group": 3}
_KEYS = ("version", *_LISTS, *_DEFAULTS, "lose_at")
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[\[\]{}]|[^\s"\[\]{},:]+')


def usual_lose_at(black: int, white: int) -> int:
    """``lose_at`` for marble counts that fit only the standard game, or only the mini game."""
    for start, lose_at in (14, 8), (6, 2):
        if lose_at <= min(black, white) and lose_at < max(black, white) <= start:
            return lose_at
    raise ArgumentError(f"cannot tell lose_at from {black} and {white} marbles; give lose_at")


def read(path: StrPath, overrides: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """The arguments for a `Board`, and a warning about what was assumed or ignored, if anything.

    ``overrides`` that are not None replace the file's settings.
    """
    overrides = {name: value for name, value in overrides.items() if value is not None}
    for name, value in overrides.items():
        _check_setting(name, value)
    state, lines = _parse(path)
    stated = state | overrides
    assumed = {name: value for name, value in _DEFAULTS.items() if name not in stated}
    settings: dict[str, Any] = assumed | stated
    keys = _list_keys(settings["black"])
    black, white = (state[key] for key in keys)
    try:
        new_grid(black, white, settings["radius"])  # a faulty marble would also spoil the counts
        if not black and not white:
            raise ArgumentError("the board has no marbles")
        if "lose_at" not in settings:
            settings["lose_at"] = assumed["lose_at"] = usual_lose_at(len(black), len(white))
    except MarbleError as error:
        raise FileError(path, lines[keys[error.side]][error.index + 1], str(error)) from None
    except ArgumentError as error:
        raise FileError(path, None, str(error)) from None
    notes = [f"ignored the key {quote(key)}" for key in state if key not in _KEYS]
    if assumed:
        taken = ", ".join(f"{name}={json.dumps(value)}" for name, value in assumed.items())
        notes.append(f"took {taken}, which the file does not give")
    arguments = {name: settings[name] for name in ("to_move", *RULES)}
    return {"black": black, "white": white, **arguments}, "; ".join(notes)


def write(
    path: StrPath, marbles: Sequence[Sequence[Hex]], settings: Mapping[str, Any], overwrite: bool
) -> None:
    """Write Black's and White's ``marbles`` and all the ``settings``, a key a line."""
    _check_setting("black", settings["black"])
    lists = dict(zip(_list_keys(settings["black"]), marbles, strict=True))
    state = {"version": VERSION, **lists, **settings}
    body = ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in state.items())
    write_named_file(path, f"{{\n{body}\n}}\n".encode(), overwrite)


def _list_keys(black: bool) -> tuple[str, str]:
    """The keys of Black's list and of White's."""
    return ("true", "false") if black else ("false", "true")


def _check_setting(name: str, value: object) -> None:
    if name in RULES:
        check_count(name, value, *RULES[name])
    elif name == "to_move":
        check_choice(name, value, SIDES)
    elif name == "black" and not isinstance(value, bool):
        raise ArgumentError(f"black must be true or false, without quotes, not {value!r}")
    elif name == "version" and value != VERSION:
        raise ArgumentError(f"has format version {value!r}, and only the number {VERSION} is known")
    elif name in _LISTS and not isinstance(value, list):
        raise ArgumentError(f'"{name}" must be a list of cells [x, z]')


def _parse(path: StrPath) -> tuple[dict[str, Any], dict[str, list[int]]]:
    """A file's keys and values, checked one by one, and their lines."""
    text = file_text(path)
    try:
        state = json.loads(text, parse_float=_number)
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON: {error.msg} (column {error.colno})"
        raise FileError(path, error.lineno, cause if text.strip() else "is empty") from None
    except (ValueError, RecursionError):
        raise FileError(path, None, "is nested too deeply, or holds too long a number") from None
    if not isinstance(state, dict):
        raise FileError(path, None, 'is not a state file: expected {"true": [...], "false": [...]}')
    lines = _lines(text, path)
    version_first = sorted(state, key=lambda key: key != "version")
    for key in version_first:
        try:
            _check_setting(key, state[key])
        except ArgumentError as error:
            raise FileError(path, lines[key][0], str(error)) from None
    for key in _LISTS:
        if key not in state:
            raise FileError(path, None, f'is not a state file: it has no list "{key}"')
    return state, lines


def _number(text: str) -> float:
    """JSON does not tell 5.0 from 5, and some programs write the first."""
    value = float(text)
    return int(value) if value.is_integer() else value


def _lines(text: str, path: StrPath) -> dict[str, list[int]]:
    """For each key of a valid JSON object, its line and then those of its value's items."""
    lines: dict[str, list[int]] = {}
    depth, key, at_key = 0, "", True
    for line, token in located(_TOKEN, text):
        if token[0] in ("]", "}"):
            depth -= 1
            continue
        if depth == 1:  # keys and values take turns
            if at_key:
                key = json.loads(token[0])
                if key in lines:
                    raise FileError(path, line, f"has the key {quote(key)} twice")
                lines[key] = [line]
            at_key = not at_key
        elif depth == 2:
            lines[key].append(line)
        if token[0] in ("[", "{"):
            depth += 1
    return lines
