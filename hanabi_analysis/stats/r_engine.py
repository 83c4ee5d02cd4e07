"""The R engine: starting R through rpy2, and calling the functions of ``engine.R``."""

import importlib.util
import math
import os
import shutil
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hanabi_analysis.errors import CannotFitError, ModelError, RUnavailableError
from hanabi_analysis.stats.formula import Floats, Ints, Model
from hanabi_analysis.stats.interface import (
    Anova,
    ChiSquare,
    Kendall,
    LeastSquares,
    Logit,
    Mixed,
    TTest,
    Tukey,
    Wilcoxon,
)

PACKAGES = ("car", "lme4", "lmerTest", "multcomp", "mvtnorm", "ordinal")
_ADVICE = (
    "R would refit each model as a cross-check; engine='statsmodels' gives the same tables. "
    "To get R, build the conda environment of environment.yml (`make setup` with micromamba, "
    "mamba or conda installed)."
)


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
    """Start R, or say why not. A running R reads ``R_HOME``, so that is left set only then."""
    before = {name: os.environ.get(name) for name in ("R_HOME", "RPY2_CFFI_MODE")}
    own, named = Path(sys.prefix, "lib", "R"), before["R_HOME"]
    if own.is_dir():  # this environment's R has the packages, whatever R_HOME says
        os.environ["R_HOME"] = str(own)
    elif not named or not Path(named, "library").is_dir():
        if shutil.which("R") is None:
            return f"R_HOME is {named!r}, which holds no R" if named else "R is not installed"
        os.environ.pop("R_HOME", None)  # rpy2 then asks the R on the path
    # conda-forge's R works with PyPI's rpy2 in ABI mode only.
    os.environ.setdefault("RPY2_CFFI_MODE", "ABI")
    try:
        importlib.import_module("rpy2.robjects")
    except Exception as error:  # a broken R fails in many ways
        _restore("R_HOME", named)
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


def call(function: str, *arguments: object) -> dict[str, Floats]:
    """Call a function of ``engine.R``, and return its named list of numbers."""
    if cause := why_missing():
        raise RUnavailableError(f"engine='r' needs R, but {cause}. {_ADVICE}")
    from rpy2 import rinterface, robjects

    # The user's session may have other converters switched on.
    with robjects.default_converter.context():
        try:
            result = _functions()[function](*map(_to_r, arguments))
        except rinterface.embedded.RRuntimeError as error:
            raise CannotFitError(f"R could not fit the model: {str(error).strip()}") from None
        numeric = robjects.r["as.numeric"]
        pairs = zip(result.names, result, strict=True)
        return {name: np.array(numeric(values), dtype=float) for name, values in pairs}


def _to_r(value: object) -> Any:
    """Numbers cross as doubles only: rpy2 garbles missing and large integers."""
    from rpy2 import robjects

    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return robjects.r["list"](**{name: _to_r(item) for name, item in value.items()})
    if isinstance(value, list):
        return robjects.r["list"](*map(_to_r, value))
    array = np.asarray(value, dtype=float)
    vector = robjects.FloatVector(array.ravel())
    return robjects.r["matrix"](vector, nrow=len(array), byrow=True) if array.ndim == 2 else vector


# The R engine, by way of ``engine.R``. `interface.Engine` says what each function computes.


_MAX_CONTRASTS = 1000  # mvtnorm's limit


def _model(model: Model) -> dict[str, object]:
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


def anova(model: Model, type: int) -> Anova:
    """From ``anova(lm())``, or ``car::Anova`` for type 2."""
    r = call("anova_table", _model(model), type)
    return Anova(r["term"].astype(int), r["df"].astype(int), r["sum_sq"], r["F"], r["p"])


def least_squares(model: Model) -> LeastSquares:
    """From ``lm``."""
    r = call("least_squares", _model(model))
    return LeastSquares(r["columns"].astype(int), r["estimate"], _square(r["cov"]), int(r["df"][0]))


def tukey(model: Model, contrasts: Floats, levels: int, method: str, alpha: float) -> Tukey:
    """From ``multcomp::glht``, or ``ptukey`` for the method ``"hsd"``."""
    if len(contrasts) > _MAX_CONTRASTS and method != "hsd":
        raise ModelError(f"R adjusts at most {_MAX_CONTRASTS} contrasts; use engine='statsmodels'")
    r = call("tukey_table", _model(model), contrasts, levels, method, alpha)
    return Tukey(r["estimate"], r["se"], r["p"], r["critical"].item())


def welch(first: Floats, second: Floats) -> TTest:
    """From ``t.test``."""
    return _t_test(call("t_test", first, second))


def t_test(differences: Floats) -> TTest:
    """From ``t.test``."""
    return _t_test(call("t_test", differences))


def _t_test(r: dict[str, Floats]) -> TTest:
    return TTest(r["estimate"].item(), r["se"].item(), r["df"].item())


def wilcoxon(differences: Floats, exact: bool) -> Wilcoxon:
    """From ``wilcox.test``."""
    r = call("wilcoxon", differences, exact)
    return Wilcoxon(r["statistic"].item(), r["p"].item())


def cronbach(items: Floats) -> float:
    """From ``cov``."""
    return float(call("cronbach", items)["alpha"][0])


def correlations(values: Floats) -> Floats:
    """From ``cor``."""
    return _square(call("correlations", values)["r"])


def kendall(x: Floats, y: Floats) -> Kendall:
    """From ``cor.test``."""
    r = call("kendall", x, y)
    return Kendall(r["tau"].item(), r["p"].item())


def chi_square(table: Floats) -> ChiSquare:
    """From ``chisq.test``."""
    r = call("chi_square", table)
    return ChiSquare(r["statistic"].item(), int(r["df"][0]), r["p"].item())


def mixed(y: Floats, x: Floats, z: Floats, groups: Ints, contrasts: Floats) -> Mixed:
    """From ``lme4::lmer`` and ``lmerTest::contest``."""
    r = call("mixed_fit", y, x, z, groups, contrasts)
    return Mixed(
        estimate=r["estimate"],
        se=r["se"],
        df=r["df"],
        group_cov=_square(r["group_cov"]),
        sd_residual=r["sd_residual"].item(),
        singular=bool(r["singular"][0]),
        converged=bool(r["converged"][0]),
        fitted=r["fitted"],
        group_effects=r["group_effects"].reshape(z.shape[1], -1).T,
    )


def logistic(y: Ints, x: Floats, groups: Ints | None) -> Logit:
    """From ``glm``, or with groups from ``lme4::glmer``."""
    return _logit(call("glm_fit", y, x) if groups is None else call("glmer_fit", y, x, groups))


def ordinal(y: Ints, x: Floats, groups: Ints | None) -> Logit:
    """From ``ordinal::clm``, or with groups from ``ordinal::clmm``."""
    return _logit(call("clm_fit", y, x) if groups is None else call("clmm_fit", y, x, groups))


def _logit(r: dict[str, Floats]) -> Logit:
    sd_group = r["sd_group"].item() if "sd_group" in r else 0.0
    converged = bool(r["converged"][0])
    return Logit(r["estimate"], _square(r["cov"]), r["log_lik"].item(), converged, sd_group)


def _square(values: Floats) -> Floats:
    """A symmetric matrix, which R returns as a vector."""
    return values.reshape(math.isqrt(len(values)), -1)
