"""An agent's settings, as digests that are the same in any session and on any computer."""

import hashlib
import inspect
import sys
from collections import deque
from collections.abc import Mapping, Set
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

from hanabi_analysis.agents.running import BUILT_IN, Agent

_CONSTANT = bool | int | float | str | None


def settings_of(agent: Agent) -> dict[str, str]:
    """A `short_digest` of the agent's class, of each attribute, and of each class constant."""
    if type(agent) in BUILT_IN.values():
        return {}
    settings = _enclosed_constants(agent.act)
    for name, value in inspect.getmembers_static(type(agent)):
        if isinstance(value, _CONSTANT | tuple) and not name.startswith("__"):
            settings[name] = value
    settings |= _attributes(agent)
    settings["class"] = type(agent).__name__
    settings.pop("name", None)
    return {name: short_digest(_as_text(value, (id(agent),))) for name, value in settings.items()}


def short_digest(text: str) -> str:
    """Enough to tell two values apart, without writing either into a file."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def _as_text(value: Any, parents: tuple[int, ...]) -> str:
    """Like ``repr``, but with no address, no abridged array and no order that hashes decide."""
    if hasattr(type(value), "tolist"):  # an array or a tensor
        return repr(value.tolist())
    if hasattr(type(value), "to_numpy"):  # a data frame
        return repr(value.to_numpy().tolist())
    if isinstance(value, _CONSTANT):
        return repr(value)
    if id(value) in parents:
        return "..."
    describe = partial(_as_text, parents=(*parents, id(value)))
    if isinstance(value, list | tuple | deque):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, Mapping | Set):
        items = value.items() if isinstance(value, Mapping) else value
        return f"{{{', '.join(sorted(map(describe, items)))}}}"
    if isinstance(value, partial):
        return describe([value.func, value.args, value.keywords])
    if inspect.ismethod(value):
        return describe([value.__func__, value.__self__])
    if inspect.isfunction(value):
        numbers = [each for each in value.__code__.co_consts if isinstance(each, float)]
        return describe([value.__name__, numbers, value.__defaults__, _enclosed_constants(value)])
    if inspect.isclass(value) or inspect.ismodule(value):
        return value.__name__
    is_standard = type(value).__module__.partition(".")[0] in sys.stdlib_module_names
    if is_standard and not isinstance(value, SimpleNamespace):  # such as a path, or a lock
        return type(value).__name__ if " at 0x" in repr(value) else repr(value)
    return describe([type(value), _attributes(value)])


def _attributes(value: object) -> dict[str, Any]:
    attributes = dict(getattr(value, "__dict__", {}))
    for name, _ in inspect.getmembers_static(type(value), inspect.ismemberdescriptor):
        if not name.startswith("__"):
            attributes[name] = getattr(value, name, None)
    if isinstance(value, tuple):
        attributes["fields"] = list(value)
    return attributes


def _enclosed_constants(function: Any) -> dict[str, Any]:
    """The constants that a function takes from the function that made it."""
    with suppress(TypeError, ValueError):  # it is not written in Python
        variables = inspect.getclosurevars(function).nonlocals
        return {name: value for name, value in variables.items() if isinstance(value, _CONSTANT)}
    return {}
