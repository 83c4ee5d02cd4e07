"""Results in words, in APA style."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, stats

from hanabi_analysis import wording
from hanabi_analysis.errors import ArgumentError, check_choice, check_type, counted
from hanabi_analysis.metadata import LABEL, Method, is_marked, method_of
from hanabi_analysis.stats.formula import with_index_as_columns
from hanabi_analysis.wording import SYMBOL, Prose, apa_interval, apa_number, decimals, phrase

Row = dict[str, Any]
_FORMATS: dict[str, Callable[[Prose], str]] = {
    "text": Prose,
    "latex": Prose.latex,
    "html": Prose.html,
}


def sentences(result: pd.DataFrame, format: str = "text") -> list[str]:
    """A sentence for each row of a test or a model, with its statistic, interval and n.

    ``result`` is a table from `stats`, or some of its rows. A sentence says so if its fit is
    doubtful, or its data simulated. The ``format`` ``"latex"`` or ``"html"`` has italic symbols.

    >>> data = pd.DataFrame({"score": [1, 2, 3, 5, 7, 9], "ai": list("aaabbb")})
    >>> print(sentences(ha.stats.welch(data))[0].partition(" was ")[2])
    5.00, 95% CI [0.84, 9.16], t(2.94) = 3.87, p = .032, g = 2.53 (n = 3 and 3).
    """
    check_type("result", result, pd.DataFrame, "a table from stats, such as stats.welch(people)")
    check_choice("format", format, tuple(_FORMATS))
    how = method_of(result)
    if how is None or how.method not in _WORDS:
        raise ArgumentError(
            "sentences needs one test or model from stats, with its numbers as they came. "
            "Choose rows freely, but round or join tables afterwards."
        )
    simulated = [LABEL.lower()] if is_marked(result) else []
    texts = []
    for row in with_index_as_columns(result).to_dict("records"):
        named: Row = {str(name): value for name, value in row.items()}
        try:
            is_screened = not how.outcome and "outcome" in (how.columns or named)
            own = replace(how, outcome=named["outcome"]) if is_screened else how
            text = _WORDS[how.method](named, own, result)
            remarks = _remarks(named, own, result) + simulated
        except KeyError as error:
            raise ArgumentError(f"sentences needs the result's column {error}") from None
        texts.append(f"{text} ({'; '.join(remarks)})." if remarks else f"{text}.")
    return [_FORMATS[format](Prose(text)) for text in texts]


def _remarks(row: Row, how: Method, data: object) -> list[str]:
    if how.method == "sample" or pd.isna(row["n"]):  # `screen` has rows without a model
        return []
    errors = how.items.get("errors") or ""
    done = _if(errors, errors)
    if how.method == "paired":
        incomplete = _if(row["dropped"], f"{row['dropped']:,} incomplete")
        return [counted(row["n"], "pair"), *incomplete, *done]
    if how.sizes and row["contrast"] in how.sizes:
        size = SYMBOL + "n = {:,} and {:,}".format(*how.sizes[row["contrast"]])
        return [size, *_if(row["dropped"], f"{row['dropped']:,} left out of all groups"), *done]
    size = wording.sample(row["n"], row.get("groups"), how, data)
    return [
        f"{SYMBOL}{'n' if how.method == 'means' else 'N'} = {size}",
        *_if(row["dropped"], f"{row['dropped']:,} left out"),
        *done,
        *_if(row.get("singular") and not errors, "singular fit"),  # no harm to robust errors
        *_if(not row.get("converged", True), "the fit did not converge"),
    ]


def _if(condition: object, text: str) -> list[str]:
    return [text] if condition else []


def _p(p: float) -> str:
    return SYMBOL + wording.apa_p(p)


def _outcome(how: Method, data: object) -> str:
    return phrase(how.outcome or "", data)


def _effect(row: Row, how: Method, data: object, joint: str = wording.MINUS) -> str:
    """A row's term or contrast, and where it holds if not everywhere."""
    if "term" in row:
        name = wording.term(row["term"], how, data, in_sentence=True)
        place = wording.held([row["term"]], how, data)
    else:
        name = wording.contrast(str(row["contrast"]), how, data, joint)
        place = wording.where({key: row[key] for key in wording.within(row, how)}, data)
    return f"{name}, {place}," if place else name


def _p_values(row: Row) -> list[str]:
    adjusted = row["p_holm" if "p_holm" in row else "p"]
    return [_p(row["p"]), *_if(adjusted != row["p"], f"Holm-adjusted {_p(adjusted)}")]


def _was(subject: str, value: float, row: Row, how: Method, *more: str) -> str:
    """A value with the row's interval, and ``more`` about it."""
    if np.isnan(value):
        return f"{subject} could not be estimated"
    bounded = how.method in ("kendall", "reliability")
    parts = apa_interval(value, row["lower"], row["upper"], how.level, bounded)
    return f"{subject} was {', '.join([*parts, *more])}"


def _statistic(row: Row, df: float | None) -> str:
    ratio = row["estimate"] / row["se"]
    name = "z" if df is None or not np.isfinite(df) else f"t({df:.2f})".replace(".00", "")
    return f"{SYMBOL}{name} = {apa_number(ratio, 2)}"


def _estimate(row: Row, how: Method, data: object) -> str:
    """A coefficient of a linear model, or a difference of means."""
    effect, outcome = _effect(row, how, data), _outcome(how, data)
    if row.get("term") == "(Intercept)":
        subject = f"In the model of {outcome}, the intercept"
    elif "term" in row:
        subject = f"In the model of {outcome}, the coefficient of {effect}"
    elif how.items.get("in_favor"):  # the outcome sets the two sides against each other itself
        sides = _effect(row, how, data, "over")
        subject = f"On {outcome}, the mean number of steps in favour of {sides}"
    elif how.factor is None:  # the contrast is one step of a number
        subject = f"The change in {outcome} with {effect}"
    else:
        subject = f"The difference in {outcome} ({effect.removesuffix(',')})"
    if np.isnan(row["estimate"]):
        return f"{subject} could not be estimated"
    parts = apa_interval(row["estimate"], row["lower"], row["upper"], how.level)
    if np.isnan(row["p"]):
        return f"{subject} was {parts[0]}, and could not be tested"
    if "with_unfinished" not in row:  # where p may be that of the other of two tests
        parts.append(_statistic(row, how.residual_df or row["df"]))
    if how.method == "tukey":
        parts[1] = f"simultaneous {parts[1]}"
        parts.append(f"Tukey-adjusted {_p(row['p'])}")
    else:
        parts += _p_values(row)
    if "g" in row:
        parts.append(f"{SYMBOL}g = {apa_number(row['g'], 2)}")
    clauses = [f"{subject} was {', '.join(parts)}"]
    if "wilcoxon" in row:
        clauses.append(f"Wilcoxon's {SYMBOL}V = {row['wilcoxon']:.10g}, {_p(row['p_wilcoxon'])}")
    if how.margin is not None:
        bounds = apa_interval(0, row["tost_lower"], row["tost_upper"], 2 * how.level - 1)[1]
        shown = "was shown" if row["equivalent"] else "was not shown"
        test = f"{bounds}, TOST {_p(row['p_equivalence'])}"
        clauses.append(f"equivalence within ±{how.margin:g} {shown}, {test}")
    return "; ".join(clauses)


def _odds(row: Row, how: Method, data: object) -> str:
    name, odds = _effect(row, how, data, "against"), wording.event(how, data)
    if np.isnan(row["se"]):
        return f"The effect of {name} on the odds of {odds} could not be estimated"
    if np.isnan(row["odds_ratio"]):
        subject = f"The threshold {name}" if how.method == "ordinal" else "The intercept"
        return _was(f"{subject}, in log odds,", row["estimate"], row, how)
    with np.errstate(over="ignore"):
        ratio, lower, upper = np.exp([row["estimate"], row["lower"], row["upper"]])
    parts = apa_interval(ratio, lower, upper, how.level, ratio=True)
    parts += [_statistic(row, row.get("df")), *_p_values(row)]
    return f"The odds ratio of {odds} for {name} was {', '.join(parts)}"


def _anova(row: Row, how: Method, data: object) -> str:
    df, residual_df = row["df"], how.residual_df or 0
    subject = f"The test of {_effect(row, how, data)} on {_outcome(how, data)} gave"
    if np.isnan(row["p"]) and row["term"] == "Residuals":
        error = row["sum_sq"] / df
        return f"The residual mean square was {error:.{decimals(error)}f}, on {df} {SYMBOL}df"
    if np.isnan(row["p"]):
        return f"{subject} no result"
    if "statistic" in row:
        return f"{subject} χ²({df}) = {row['statistic']:.2f}, {', '.join(_p_values(row))}"
    both = f"({df}, {row.get('df_residual', residual_df):.2f})".replace(".00", "")
    test = f"{subject} {SYMBOL}F{both} = {row['F']:.2f}, {', '.join(_p_values(row))}"
    if "eta_squared" in row:  # whose usual interval would take the spreads as equal
        return f"{test}, partial η² = {apa_number(row['eta_squared'], 2, bounded=True)}"
    if "df_residual" in row:  # a mixed model has no one variance to take a share of
        return test
    share = row["F"] * df / (row["F"] * df + residual_df)
    tails = (1 + how.level) / 2, (1 - how.level) / 2
    lower, upper = (_eta_squared_bound(row["F"], df, residual_df, tail) for tail in tails)
    size = ", ".join(apa_interval(share, lower, upper, how.level, bounded=True))
    return f"{test}, partial η² = {size}"


def _eta_squared_bound(ratio: float, df: int, residual_df: int, tail: float) -> float:
    """The partial eta squared at which the noncentral F has ``tail`` below the observed ratio."""

    def excess(share: float) -> float:
        shift = share / (1 - share) * (df + residual_df + 1)
        return float(np.nan_to_num(stats.ncf.cdf(ratio, df, residual_df, shift)) - tail)

    low, high = 1e-12, 1 - 1e-4
    if excess(low) <= 0 or excess(high) >= 0:
        return 0.0 if excess(low) <= 0 else 1.0
    return float(optimize.brentq(excess, low, high))


def _mean(row: Row, how: Method, data: object) -> str:
    is_marginal = how.method == "marginal_means"
    keys = takewhile(("estimate" if is_marginal else "n").__ne__, how.columns or row)
    group = wording.where({key: row[key] for key in keys}, data)
    kind = f"estimated marginal {how.items.get('mean', 'mean')}" if is_marginal else "mean"
    subject = f"W{group[1:]}, the {kind} of {_outcome(how, data)}"
    value = row["estimate" if is_marginal else "mean"]
    if np.isnan(value):
        return f"{subject} is unknown"
    name, spread = ("SE", row["se"]) if is_marginal else ("SD", row["sd"])
    more = _if(not np.isnan(spread), f"{SYMBOL}{name} = {spread:.{decimals(spread)}f}")
    return _was(subject, value, row, how, *more)


def _kendall(row: Row, how: Method, data: object) -> str:
    subject = f"Kendall's τ between {phrase(row['x'], data)} and {phrase(row['y'], data)}"
    return _was(subject, row["tau"], row, how, *_p_values(row))


def _bootstrap(row: Row, how: Method, data: object) -> str:
    source = f"from {counted(row['resamples'], 'bootstrap resample')}"
    return _was(f"The value of {row['term']}", row["estimate"], row, how, source)


def _mediation(row: Row, how: Method, data: object) -> str:
    cause = wording.contrast(str(row["contrast"]), how, data, "against")
    subject = f"The {row['effect']} effect of {cause} on {_outcome(how, data)}"
    if row["effect"] == "indirect":
        subject += f", through {how.items['mediator']},"
    source = f"from {counted(row['resamples'], 'bootstrap resample')}"
    return _was(subject, row["estimate"], row, how, source)


def _reliability(row: Row, how: Method, data: object) -> str:
    return _was(f"Cronbach's alpha for {_outcome(how, data)}", row["alpha"], row, how)


def _chi_square(row: Row, how: Method, data: object) -> str:
    test = f"χ²({row['df']}) = {row['statistic']:.2f}, {_p(row['p'])}"
    return f"The test of {how.outcome} by {phrase(row['by'], data)} gave {test}"


def _sample(row: Row, how: Method, data: object) -> str:
    label = ", ".join(filter(None, [row["variable"], row["level"]]))
    names = [name for name in list(row)[2:] if name != "all"]
    groups = [f"{row[name]} for {wording.answer(name, how.factor or '', data)}" for name in names]
    return f"{label}: {', '.join([row['all'] + ' in all', *groups])}"


_WORDS: dict[str, Callable[[Row, Method, object], str]] = {
    **dict.fromkeys(["coefficients", "tukey", "welch", "paired", "mixed"], _estimate),
    **dict.fromkeys(["ordinal", "logistic"], _odds),
    **dict.fromkeys(["means", "marginal_means"], _mean),
    "anova": _anova,
    "bootstrap": _bootstrap,
    "chi_square": _chi_square,
    "kendall": _kendall,
    "mediation": _mediation,
    "reliability": _reliability,
    "sample": _sample,
}
