"""From a formula and a frame to the numbers that both engines fit, with R's design matrix.

A formula is parsed, never evaluated, and the engines see only positions: no column name or level
reaches Python's ``eval`` or R's parser.
"""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import numpy.typing as npt
import pandas as pd
from formulaic import Formula
from formulaic.errors import FormulaicError
from formulaic.parser.algos import tokenize
from pandas.api.types import infer_dtype, is_bool_dtype, is_numeric_dtype

from hanabi_analysis.errors import CannotFitError, ModelError, check_type
from hanabi_analysis.metadata import TermPart, codes_of, words_for

Floats = npt.NDArray[np.float64]
Ints = npt.NDArray[np.intp]
Mask = npt.NDArray[np.bool_]
Term = tuple[int, ...]  # positions in `Model.variables`
Held = Mapping[int, npt.NDArray[Any]]  # chosen values, by position in `Model.variables`
_CALL = re.compile(r"(log|scale|C)\(\s*(?:`([^`]+)`|([\w.]+))\s*\)")
_NUMBER = re.compile(r"`([\d.]+)`")
_GRAMMAR = "Write 'outcome ~ terms', with column names, +, :, *, log(), scale() and C()."
T = TypeVar("T")
TOLERANCE = 1e-7  # R's, for a column that earlier ones explain
MAX_COLUMNS = 1000
MAX_CELLS = 2 * 10**8
INTERCEPT = -1
_LEAST_DF = 0.5  # at which a 95% interval already reaches 165 standard errors to each side


@dataclass(frozen=True)
class Variable:
    """A predictor: numbers, or a factor's codes from 0 with its ``levels``."""

    label: str  # as in the formula, such as "log(x)"
    column: str
    values: npt.NDArray[Any]
    levels: tuple[str, ...] | None = None

    def part(self, level: int | None = None) -> TermPart:
        """The variable as a part of a term, at one of its levels."""
        call = None if self.label == self.column else _CALL.fullmatch(self.label)
        name = None if level is None or self.levels is None else self.levels[level]
        return TermPart(self.column, call[1] if call else "", name)


@dataclass(frozen=True)
class Model:
    """A formula on the complete rows of a frame, with its terms in R's order."""

    formula: str
    response: str  # the outcome's label
    outcome: Floats
    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]
    used: Mask  # which rows of the frame are complete
    answers: tuple[str, ...] = ()  # of an ordinal outcome, which is then their codes from 0
    weights: Floats | None = None  # of the rows, so that each person counts once in a mean

    def label(self, term: Term) -> str:
        """A term as R writes it."""
        return ":".join(self.variables[i].label for i in term)

    @property
    def outcome_column(self) -> str:
        """The column that the outcome is made of, such as ``score`` for ``scale(score)``."""
        call = _CALL.fullmatch(self.response)
        return call[2] or call[3] if call else self.response

    @property
    def factors(self) -> list[npt.NDArray[Any]]:
        """The codes of each predictor that is a factor."""
        return [variable.values for variable in self.variables if variable.levels]

    def not_containing(self, position: int) -> list[int]:
        """The terms that do not contain this one. A test of type 2 adjusts for them."""
        variables = set(self.terms[position])
        return [i for i, term in enumerate(self.terms) if not variables <= set(term)]

    def report(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Add the numbers of rows used and left out."""
        return frame.assign(n=int(self.used.sum()), dropped=int((~self.used).sum()))


@dataclass(frozen=True)
class Design:
    """A design matrix with treatment contrasts, and each column's name and term."""

    matrix: Floats
    names: list[str]
    terms: Ints  # positions in `Model.terms`, or INTERCEPT

    @cached_property
    def kept(self) -> Ints:
        """The columns that add rank."""
        return independent(self.matrix)


class _Coding(NamedTuple):
    """One variable's share in a column: its values, or whether it has ``level``."""

    variable: int
    level: int | None
    name: str


def prepare(
    formula: str, data: pd.DataFrame, also: str | None = None, ordinal: bool = False
) -> Model:
    """Drop the rows that lack one of the formula's variables or ``also``, then empty levels."""
    response, labels, terms = _parse(formula)
    if response in labels:
        raise ModelError(f"{response!r} is on both sides of {formula!r}")
    y, *predictors = (_evaluate(label, data) for label in (response, *labels))
    if "1" in map(str, data.columns) and re.search(r"[~+]\s*1\s*(\+|$)", formula):
        raise ModelError(
            f"in {formula!r}, 1 could be the intercept or the column of that name. Write `1` for "
            "the column. The intercept need not be written."
        )
    needed = [y, *predictors] if also is None else [y, *predictors, column(data, also)]
    used = complete_rows(*needed)
    if not used.any():
        raise CannotFitError(f"none of the {len(data):,} rows has every variable of {formula!r}")
    y, answers = y[used], list[str]()
    if ordinal:
        if not is_numeric_dtype(y) and not is_ordered(y):
            raise ModelError(
                f"{response!r} has no order; make it numeric or an ordered categorical"
            )
        scale = y.astype("category").cat.remove_unused_categories()
        y, answers = scale.cat.codes, list(map(str, scale.cat.categories))
    variables = map(_variable, labels, (values[used] for values in predictors))
    outcome = numbers(y, response)
    model = Model(formula, response, outcome, tuple(variables), terms, used, tuple(answers))
    if len(outcome) <= len(_columns(model)) + 2:  # with more rows, freedom is sure to be left
        parameters = len(design(model).kept)
        if also:  # a group has a variance
            parameters += 1
        check_freedom(model, len(outcome) - parameters)
    return model


def check_freedom(model: Model, df: float) -> None:
    """Refuse a fit with almost no degrees of freedom, be they counted or Satterthwaite's."""
    if not df >= _LEAST_DF:
        raise CannotFitError(
            f"too few for a model: {model.formula!r} has almost no degrees of freedom left in its "
            f"{len(model.outcome):,} rows. It needs more people, or fewer terms."
        )


def fittable(formula: str, data: pd.DataFrame, also: str | None = None) -> Model:
    """As `prepare`, but refuse a model that leaves no variation to test against."""
    model = prepare(formula, data, also)
    matrix = design(model).matrix
    centered = model.outcome - model.outcome.mean()
    if np.ptp(model.outcome) == 0:
        raise CannotFitError(f"the outcome of {formula!r} is the same in all {len(matrix):,} rows")
    if spans(matrix, centered):
        raise CannotFitError(
            f"{formula!r} fits its {len(matrix):,} rows exactly; nothing can be tested"
        )
    return model


def has_ordered_outcome(formula: str, data: pd.DataFrame) -> bool:
    """Whether a formula's outcome holds answers on a scale."""
    return is_ordered(_evaluate(_parse(formula)[0], data))


def has_binary_outcome(formula: str, data: pd.DataFrame) -> bool:
    """Whether a formula's outcome is true or false, or 1 or 0."""
    values = _evaluate(_parse(formula)[0], data).dropna()
    return is_numeric_dtype(values) and set(values.unique()) == {0, 1}


def group_codes(model: Model, data: pd.DataFrame, group: str) -> Ints:
    """Each used row's group, from 0. Refuses groups that can have no random intercepts."""
    codes, names = pd.factorize(column(data, group)[model.used])
    if len(names) < 2 or len(codes) == len(names):
        raise CannotFitError(
            f"{len(codes):,} rows in {len(names):,} groups of {group!r} are too few for a "
            "model, which needs several groups, and more rows than groups"
        )
    if pd.Series(model.outcome).groupby(codes).nunique().max() == 1:
        raise CannotFitError(
            f"{model.response!r} never varies within a group of {group!r}. "
            "Take one row of each, and fit the model without groups."
        )
    # Terms may use up all differences between groups, which Satterthwaite's df do not always show.
    full = design(model)
    shared = pd.DataFrame(np.linalg.qr(full.matrix[:, full.kept]).Q).groupby(codes).mean()
    check_freedom(model, len(names) - np.bincount(codes) @ (shared**2).sum(axis=1))
    return codes


def column(data: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """``data[name]``, or an error that suggests what was meant."""
    if not isinstance(data, pd.DataFrame):
        raise ModelError(f"expected a table such as study.participants, not {type(data).__name__}")
    check_type("a column's name", name, str, "text")
    names = [str(label) for label in data.columns]
    if names.count(name) > 1:
        raise ModelError(f"the data has more than one column {name!r}")
    if name not in names:
        close = get_close_matches(name, names, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It has {', '.join(names)}."
        if name in data.index.names:
            hint = "That is its index, which reset_index() makes a column."
        raise ModelError(f"the data has no column {name!r}. {hint}")
    return data.iloc[:, names.index(name)]


def with_index_as_columns(data: pd.DataFrame) -> pd.DataFrame:
    """The frame with numbered rows. What a named index held has moved to columns."""
    named = [name for name in data.index.names if name is not None and name not in data]
    return (data.reset_index(named) if named else data).reset_index(drop=True)


def as_list(names: str | Sequence[str]) -> list[str]:
    """An argument that may be one name or several, as a list."""
    check_type("the names", names, Iterable, "one name or a list of them")
    return [names] if isinstance(names, str) else list(names)


def complete_rows(*columns: "pd.Series[Any]") -> Mask:
    """Which rows have a value in every one of these columns."""
    return np.asarray(np.logical_and.reduce([values.notna().to_numpy() for values in columns]))


def is_ordered(values: "pd.Series[Any]") -> bool:
    """Whether a column holds answers on a scale."""
    return isinstance(values.dtype, pd.CategoricalDtype) and bool(values.dtype.ordered)


def typed(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """A column of Python objects, such as dates or numbers, with the type that suits them."""
    if isinstance(values.dtype, pd.PeriodDtype):
        return pd.Series(values.dt.to_timestamp())
    kind = infer_dtype(values)
    if kind in ("date", "datetime"):
        return pd.to_datetime(values, utc=True)
    if kind == "timedelta":
        return pd.to_timedelta(values)
    if kind == "decimal":
        return pd.to_numeric(values)
    return values.convert_dtypes() if values.dtype == object else values


def numbers(values: "pd.Series[Any]", label: str) -> Floats:
    """Numbers, with NaN where missing.

    Booleans are 0 and 1, durations are days, and times are days since the earliest.
    """
    values = typed(values)
    if values.dtype.kind == "M":
        values = values - values.min()
    if values.dtype.kind == "m":
        values = values.dt.total_seconds() / (24 * 60 * 60)
    if not is_numeric_dtype(values):
        message = f"{label!r} is not numeric."
        if is_ordered(values):
            message += " To treat its answers as numbers, use stats.coded(data)."
        raise ModelError(message)
    floats = values.to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(floats).any():
        raise ModelError(f"{label!r} has infinite values")
    return floats


def answer_scale(data: pd.DataFrame, name: str) -> dict[str, float]:
    """The code of each answer to an ordered question, also of those that the column has lost."""
    own = list(map(str, column(data, name).cat.categories))
    asked = words_for(name, data).get("labels", {})
    return codes_of(asked if set(own) <= set(asked) else own)


def are_places(scale: Mapping[str, float]) -> bool:
    """Whether an `answer_scale` counts 1, 2, 3 and so on."""
    return list(scale.values()) == list(range(1, len(scale) + 1))


def answer_codes(data: pd.DataFrame, name: str) -> "pd.Series[Any]":
    """Ordered answers as the numbers of their `answer_scale`."""
    answers, scale = column(data, name), answer_scale(data, name)
    codes = answers.cat.rename_categories([scale[str(each)] for each in answers.cat.categories])
    are_whole = all(code.is_integer() for code in scale.values())
    return codes.astype(float).astype("Int64" if are_whole else "Float64")


def scores(data: pd.DataFrame, name: str) -> "pd.Series[float]":
    """A column as numbers, with answers as their codes and NaN for what is missing."""
    values = column(data, name)
    values = answer_codes(data, name) if is_ordered(values) else values
    return pd.Series(numbers(values, name), data.index, name=name)


def design(model: Model) -> Design:
    """The model's design matrix."""
    columns = _columns(model)
    matrix = rows_at(model, {i: variable.values for i, variable in enumerate(model.variables)})
    return Design(
        matrix if columns else np.ones((len(model.outcome), 1)),
        ["(Intercept)", *(_name(parts) for _, parts in columns)],
        np.array([INTERCEPT, *(position for position, _ in columns)]),
    )


def term_parts(model: Model) -> dict[str, list[TermPart]]:
    """The variables of each term and of each column of the design, by its name."""
    variables = model.variables
    by_name = {model.label(term): [variables[i].part() for i in term] for term in model.terms}
    for _, parts in _columns(model):
        by_name[_name(parts)] = [variables[part.variable].part(part.level) for part in parts]
    return by_name


def rows_at(model: Model, held: Held) -> Floats:
    """Rows of the design, in which some variables are ``held`` at these values or levels' codes.

    Every other factor takes each of its levels equally often, and numbers sit at their mean.
    """

    def share(part: _Coding) -> Any:
        variable, values = model.variables[part.variable], held.get(part.variable)
        if values is None:
            if variable.levels:
                return 1 / len(variable.levels)
            return np.average(variable.values, weights=model.weights)
        return values if part.level is None else values == part.level

    ones = np.ones(max(map(len, held.values()), default=1))
    products = (math.prod(map(share, parts), start=ones) for _, parts in _columns(model))
    return np.column_stack([ones, *products])


def steps(model: Model, position: int, i: int) -> Floats:
    """What variable ``i``'s columns in a term compare: levels with the first, or 1 with 0."""
    identity = np.eye(len(model.variables[i].levels or (0, 1)))
    return (
        identity
        if len(_codings(model, position, i)) == len(identity)
        else identity[1:] - identity[0]
    )


def combinations(choices: Sequence[Sequence[T]]) -> list[tuple[T, ...]]:
    """Every way to take one of each, in R's order: the first varies fastest."""
    return [backwards[::-1] for backwards in itertools.product(*reversed(choices))]


def independent(matrix: Floats) -> Ints:
    """The columns that are no combination of those before them."""
    basis = np.empty((min(matrix.shape), len(matrix)))
    kept: list[int] = []
    for j, vector in enumerate(matrix.T):
        spanned = basis[: len(kept)]
        residual = vector - (spanned @ vector) @ spanned
        residual -= (spanned @ residual) @ spanned  # twice, or rounding errors build up
        length = np.linalg.norm(residual)
        if length > TOLERANCE * np.linalg.norm(vector):
            basis[len(kept)] = residual / length
            kept.append(j)
    return np.array(kept, dtype=np.intp)


def spans(matrix: Floats, vector: Floats) -> bool:
    """Whether ``vector`` is a combination of the columns of ``matrix``."""
    return matrix.shape[1] not in independent(np.column_stack([matrix, vector]))


def variances(contrasts: Floats, cov: Floats) -> Floats:
    """The variance of each contrast of estimates that have the covariance ``cov``."""
    return np.asarray(((contrasts @ cov) * contrasts).sum(axis=1))


def _without_spacing(text: str) -> str:
    return re.sub(r"[\s`]", "", text)


def _parse(formula: str) -> tuple[str, list[str], tuple[Term, ...]]:
    """The outcome, the predictors in order of first mention, and the terms by degree, as in R."""
    try:
        text, numerals = _with_placeholders(formula)
        parsed: Any = Formula(text, _ordering="none")
        left, right = (_factors(side) for side in (parsed.lhs, parsed.rhs))
    except (FormulaicError, SyntaxError, AttributeError, TypeError, ValueError):
        raise ModelError(f"cannot read the formula {formula!r}. {_GRAMMAR}") from None
    if len(left) != 1 or len(left[0]) != 1:
        raise ModelError(f"{formula!r} needs exactly one outcome. {_GRAMMAR}")
    if formula.rstrip().endswith("~"):
        raise ModelError(f"{formula!r} needs terms. {_GRAMMAR}")
    if ["1"] not in right:
        raise ModelError(f"{formula!r} removes the intercept, which is not supported")
    right.remove(["1"])
    mentions = [_without_spacing(token.token) for token in tokenize(text)]
    if powers := {"**", "^"} & set(mentions):  # R would silently read x^2 as x
        raise ModelError(f"{powers.pop()} is not supported; add the power as a column. {_GRAMMAR}")
    labels = list(dict.fromkeys(label for term in right for label in term))
    mentions += map(_without_spacing, labels)
    labels.sort(key=lambda label: mentions.index(_without_spacing(label)))
    terms = [tuple(sorted(map(labels.index, term))) for term in right]
    names = [*left[0], *labels]
    for placeholder, numeral in numerals.items():
        names = [name.replace(placeholder, numeral) for name in names]
    return names[0], names[1:], tuple(sorted(terms, key=len))


def _with_placeholders(formula: str) -> tuple[str, dict[str, str]]:
    """The formula without names such as `1`, which the parser would take for the intercept."""
    numerals = {f"<column {numeral}>": numeral for numeral in _NUMBER.findall(formula)}
    return _NUMBER.sub(r"`<column \1>`", formula), numerals


def _factors(side: Any) -> list[list[str]]:
    return [[factor.expr for factor in term.factors] for term in side]


def _evaluate(label: str, data: pd.DataFrame) -> "pd.Series[Any]":
    """The values of a column, or of a call such as ``log(x)``."""
    known = label in getattr(data, "columns", ())
    call = None if known else _CALL.fullmatch(label)
    if call is None:
        if not known and "(" in label:
            raise ModelError(f"{label!r} is not supported. {_GRAMMAR}")
        return typed(column(data, label))
    function, name = call[1], call[2] or call[3]
    values = column(data, name)
    if function == "C":
        return values.astype("category")
    if function == "scale":
        return _standardized(scores(data, name))
    values = typed(values)
    if values.dtype.kind == "M":
        raise ModelError(f"{label} has no meaning: times have no natural zero")
    floats = numbers(values, name)
    if (floats <= 0).any():
        raise ModelError(
            f"{label} is undefined in {(floats <= 0).sum():,} rows, which are 0 or less"
        )
    return pd.Series(np.log(floats), index=values.index, name=values.name)


def _standardized(values: "pd.Series[float]") -> "pd.Series[float]":
    """As R's ``scale``: by the mean and standard deviation of all rows that have a value."""
    if values.nunique() < 2:
        raise CannotFitError(f"{values.name!r} does not vary, so it cannot be standardised")
    return (values - values.mean()) / values.std()


def _variable(label: str, values: "pd.Series[Any]") -> Variable:
    if values.dtype.kind in "Mm" or (is_numeric_dtype(values) and not is_bool_dtype(values)):
        return Variable(label, str(values.name), numbers(values, label))
    factor = values.astype("category").cat.remove_unused_categories()
    levels = tuple(map(str, factor.cat.categories))
    if len(levels) < 2:
        raise CannotFitError(
            f"{label!r} is {levels[0]!r} in every complete row; a factor needs two levels"
        )
    return Variable(label, str(values.name), factor.cat.codes.to_numpy(dtype=np.intp), levels)


def _name(parts: Sequence[_Coding]) -> str:
    return ":".join(part.name for part in parts)


def _columns(model: Model) -> list[tuple[int, tuple[_Coding, ...]]]:
    """For each column after the intercept, its term and the parts whose product it is."""
    columns: list[tuple[int, tuple[_Coding, ...]]] = []
    rows = len(model.outcome)
    most = min(MAX_COLUMNS, MAX_CELLS // rows)
    for position, term in enumerate(model.terms):
        codings = [_codings(model, position, i) for i in term]
        if 1 + len(columns) + math.prod(map(len, codings)) > most:
            raise CannotFitError(
                f"{model.label(term)!r} has too many levels: a model of {rows:,} rows can have "
                f"{most:,} coefficients. For people, use stats.mixed."
            )
        columns += [(position, parts) for parts in combinations(codings)]
    return columns


def _codings(model: Model, position: int, i: int) -> list[_Coding]:
    """Variable ``i``'s columns in a term.

    R drops a factor's first level if an earlier term holds this one's other variables.
    """
    variable = model.variables[i]
    if variable.levels is None:
        return [_Coding(i, None, variable.label)]
    others = set(model.terms[position]) - {i}
    covered = not others or any(others <= set(term) for term in model.terms[:position])
    levels = list(enumerate(variable.levels))[1 if covered else 0 :]
    return [_Coding(i, code, f"{variable.label}[{level}]") for code, level in levels]
