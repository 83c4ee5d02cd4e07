"""Running a computation on statsmodels or on R, and comparing the two."""

import importlib.util
import os
import shutil
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from hanabi_analysis.errors import CannotFitError, RUnavailableError, check_choice
from hanabi_analysis.stats.formula import Floats, Ints, Model

Computation = TypeVar("Computation", bound=Callable[..., Any])
PACKAGES = ("car", "lme4", "lmerTest", "multcomp", "mvtnorm", "ordinal")
_ADVICE = (
    "R would refit each model as a cross-check; engine='statsmodels' gives the same tables. "
    "To get R, build the conda environment of environment.yml (`make setup` with micromamba, "
    "mamba or conda installed)."
)
_COMPARED = ("estimate", "F", "tau", "alpha", "statistic", "p")


def on(engine: str, function: Computation) -> Computation:
    """``function`` itself, or for ``"r"`` the one of its name in ``engine.R``."""
    check_choice("engine", engine, ("statsmodels", "r"))
    return cast(Computation, partial(_call_r, function)) if engine == "r" else function


def r_status() -> str:
    """A sentence on whether R can be used, and if not, what it would add.

    >>> r_status().startswith("R is")
    True
    """
    if cause := why_missing():
        return (
            f"R is not available: {cause}. Every table comes from statsmodels; "
            "R would refit each model, and add its results beside them."
        )
    return "R is available: columns that end in (R) were computed there."


def beside_r(fit: Callable[..., pd.DataFrame], *args: Any, **kwargs: Any) -> pd.DataFrame:
    """Call ``fit`` on both engines, and put R's estimates and tests beside those of statsmodels.

    R's columns are named like ``"p (R)"``. Without R they are absent; see `r_status`.

    >>> beside_r(ha.stats.anova, "score ~ ai", study.participants).term.tolist()
    ['ai', 'Residuals']
    """
    table = fit(*args, **kwargs, engine="statsmodels")
    if why_missing():
        return table
    second = fit(*args, **kwargs, engine="r")
    for name in _COMPARED:
        if name in table:
            table.insert(list(table).index(name) + 1, f"{name} (R)", second[name])
    return table


@cache
def why_missing() -> str | None:
    """Why R cannot be used, or None if it can."""
    if importlib.util.find_spec("rpy2") is None:
        return "rpy2 is not installed"
    if "rpy2.robjects" not in sys.modules and (cause := _start()):
        return cause
    from rpy2 import robjects

    absent = [name for name in PACKAGES if not robjects.r["system.file"](package=name)[0]]
    return f"R lacks the packages {', '.join(absent)}" if absent else None


def _start() -> str | None:
    """Start R, or say why it cannot be. ``R_HOME`` stays changed only if R runs, and needs it."""
    before = {name: os.environ.get(name) for name in ("R_HOME", "RPY2_CFFI_MODE")}
    bundled, r_home = Path(sys.prefix, "lib", "R"), before["R_HOME"]
    if bundled.is_dir():  # this environment's R has the packages, whatever R_HOME says
        os.environ["R_HOME"] = str(bundled)
    elif not r_home or not Path(r_home, "library").is_dir():
        if shutil.which("R") is None:
            return f"R_HOME is {r_home!r}, which holds no R" if r_home else "R is not installed"
        os.environ.pop("R_HOME", None)  # rpy2 then asks the R on the path
    # conda-forge's R works with PyPI's rpy2 in ABI mode only.
    os.environ.setdefault("RPY2_CFFI_MODE", "ABI")
    try:
        importlib.import_module("rpy2.robjects")
    except Exception as error:  # a broken R fails in many ways
        _restore("R_HOME", r_home)
        return f"rpy2 cannot start R ({error})"
    finally:
        _restore("RPY2_CFFI_MODE", before["RPY2_CFFI_MODE"])
    return None


def _restore(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


@cache
def _functions() -> Any:
    from rpy2 import robjects

    space = robjects.r('new.env(parent = getNamespace("stats"))')
    robjects.r["sys.source"](str(Path(__file__).with_name("engine.R")), envir=space)
    return space


def _call_r(function: Callable[..., Any], *arguments: object) -> Any:
    if cause := why_missing():
        raise RUnavailableError(f"engine='r' needs R, but {cause}. {_ADVICE}")
    from rpy2 import rinterface, robjects

    # The user's session may have other converters switched on.
    with robjects.default_converter.context():
        try:
            result = _functions()["quietly"](function.__name__, *map(_to_r, arguments))
        except rinterface.embedded.RRuntimeError as error:
            raise CannotFitError(f"R could not fit the model: {str(error).strip()}") from None
        return _from_r(result, function.__annotations__["return"])


def _to_r(value: object) -> Any:
    """Numbers cross as doubles only: rpy2 garbles missing and large integers."""
    from rpy2 import robjects

    if value is None or isinstance(value, str):
        return robjects.NULL if value is None else value
    if isinstance(value, Model):
        return robjects.r["list"](**{name: _to_r(part) for name, part in _parts(value).items()})
    if isinstance(value, list):
        return robjects.r["list"](*map(_to_r, value))
    array = np.asarray(value, dtype=float)
    vector = robjects.FloatVector(array.ravel())
    return robjects.r["matrix"](vector, nrow=len(array), byrow=True) if array.ndim == 2 else vector


def _from_r(value: Any, kind: Any) -> Any:
    """R's result as a ``kind``: an array, a number, or a named tuple of those, filled by name."""
    from rpy2 import robjects

    if hasattr(kind, "_fields"):
        fields = zip(value.names, value, strict=True)
        return kind(**{name: _from_r(part, kind.__annotations__[name]) for name, part in fields})
    array = np.array(robjects.r["as.numeric"](value), dtype=int if kind == Ints else float)
    if kind not in (Floats, Ints):
        return kind(array.item())
    return array.reshape(value.nrow, -1, order="F") if robjects.r["is.matrix"](value)[0] else array


def _parts(model: Model) -> dict[str, object]:
    # R orders the variables of an interaction by first mention, so mention them all in order.
    names = [f"v{i + 1}" for i in range(len(model.variables))]
    terms = [":".join(names[i] for i in term) for term in model.terms]
    mention = f"{':'.join(names)} - {':'.join(names)}" if names else "1"
    return {
        "formula": "y ~ " + " + ".join([mention, *terms]),
        "y": model.outcome,
        "values": [variable.values for variable in model.variables],
        "levels": np.array([len(variable.levels or ()) for variable in model.variables]),
    }
