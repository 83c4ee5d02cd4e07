"""The R engine: the functions of `python_engine`, computed by ``engine.R``."""

import numpy as np

from hanabi_analysis.errors import ModelError
from hanabi_analysis.stats.design import grid
from hanabi_analysis.stats.formula import Floats, Model, Term
from hanabi_analysis.stats.r_session import call

Columns = dict[str, Floats]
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


def anova(model: Model, type: int) -> Columns:
    """From ``anova(lm())``, or ``car::Anova`` for type 2."""
    return call("anova_table", _model(model), type)


def coefficients(model: Model, alpha: float) -> Columns:
    """From ``summary(lm())`` and ``confint``."""
    return call("coefficient_table", _model(model), alpha)


def tukey(
    model: Model, term: Term, weights: Floats, groups: int, method: str, alpha: float
) -> Columns:
    """From ``multcomp::glht``, or ``ptukey`` for the method ``"hsd"``."""
    if len(weights) > _MAX_CONTRASTS and method != "hsd":
        raise ModelError(f"R adjusts at most {_MAX_CONTRASTS} contrasts; use engine='statsmodels'")
    return call("tukey_table", _model(model), grid(model, term), weights, groups, method, alpha)


def correlations(values: Floats) -> Floats:
    """From ``cor``."""
    columns = values.shape[1]
    return call("correlations", values, columns)["r"].reshape(columns, columns)


def kendall(x: Floats, y: Floats) -> Columns:
    """From ``cor.test``."""
    return call("kendall", x, y)


def chi_square(table: Floats) -> Columns:
    """From ``chisq.test``."""
    return call("chi_square", table, table.shape[1])


def mixed(y: Floats, x: Floats, z: Floats, groups: Floats, contrasts: Floats) -> Columns:
    """From ``lme4::lmer`` and ``lmerTest::contest``."""
    return call("mixed_fit", y, x, z, groups, contrasts)


def ordinal(y: Floats, x: Floats) -> Columns:
    """From ``ordinal::clm``."""
    return call("ordinal_fit", y, x)
