"""Numbers for the questions that follow an estimate: functions of it, its rival by moments, and tests."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import sympy as sp
from scipy.special import chdtrc

from symlik.derivation.chain import Chain, Link, Step
from symlik.derivation.followups.delta import Invariance
from symlik.derivation.followups.hypotheses import NullTests
from symlik.derivation.followups.matching import MethodOfMoments
from symlik.errors import SymlikError
from symlik.notation.symbols import Alternative, Decorated, Estimate, Hypothesised, Numeral, Quantity
from symlik.numeric.data import Summary
from symlik.numeric.fitting.ascent import Footing
from symlik.numeric.functions import Functions
from symlik.numeric.result import Fit
from symlik.worked.estimates import Comparison, comparison, shown_estimate
from symlik.worked.rounding import rounded
from symlik.worked.substitution import Numbers


@dataclass(frozen=True)
class WorkedFunction(Step):
    template = "worked_function"

    level: float
    z: float
    estimate: Chain
    error: Chain | None
    row: Comparison


@dataclass(frozen=True)
class Undefined(Step):
    """A function of the parameters, such as a mean, that does not exist at their estimates."""

    template = "worked_undefined"

    symbol: sp.Symbol


@dataclass(frozen=True)
class WorkedMoments(Step):
    template = "worked_moments"

    chains: tuple[Chain, ...]
    rivals: tuple[tuple[sp.Symbol, Numeral], ...]
    """The maximum-likelihood estimates."""
    impossible: bool
    """Whether the moment estimates lie outside the model, or rule out some of the data."""


@dataclass(frozen=True)
class Test:
    name: str
    statistic: Chain
    p_value: float


@dataclass(frozen=True)
class WorkedTests(Step):
    template = "worked_tests"

    degrees: int
    restricted: tuple[tuple[sp.Symbol, Numeral], ...]
    """The other parameters' estimates under the null hypothesis."""
    tests: tuple[Test, ...]
    impossible: bool = False
    """Whether the data cannot occur under the null hypothesis."""


def function(fit: Fit, step: Invariance, level: float) -> WorkedFunction | Undefined:
    numbers, symbol, formula = Numbers(fit), step.symbol, step.function
    if not _hold(step.target.conditions, numbers, Estimate) or not math.isfinite(value := fit.value(formula)):
        return Undefined(symbol)
    row = comparison(fit, symbol, formula, level)
    estimate = numbers.worked(Estimate.of(symbol), numbers.at_estimates(formula), value)
    error, slopes = fit.error(formula), {name: slope for name, slope in step.gradient.items() if slope != 0}
    chain = None
    if error:
        left = Quantity("SE", Estimate.of(symbol))
        chain = Chain(left, (Link(rounded(error)),))
        if len(slopes) == 1 and (steepness := numbers.value(numbers.at_estimates(*slopes.values()))):
            product = sp.Mul(rounded(abs(steepness)), rounded(error / abs(steepness)), evaluate=False)
            chain = Chain(left, (Link(product), *chain.links))
    return WorkedFunction(level, NormalDist().inv_cdf((1 + level) / 2), estimate, chain, row)


def _hold(conditions: Iterable[sp.Expr], numbers: Numbers, mark: type[Decorated]) -> bool:
    marked = {symbol: mark.of(symbol) for symbol in numbers.fit.law.parameters}
    return all((numbers.value(condition.xreplace(marked)) or 0) > 0 for condition in conditions)


def moments(fit: Fit, step: MethodOfMoments) -> WorkedMoments | None:
    """None where there is nothing new to work out."""
    numbers, formulas, found = Numbers(fit), step.formulas, {}
    for symbol, formula in formulas.items():
        if (value := numbers.value(formula)) is None:
            return None
        found[symbol] = value
        numbers = Numbers(fit, {Alternative.of(name): known for name, known in found.items()})
    if all(numbers.agrees(formula, fit.estimate[symbol]) for symbol, formula in formulas.items()):
        return None
    chains = tuple(numbers.worked(Alternative.of(symbol), formulas[symbol], value) for symbol, value in found.items())
    exist = all(_hold(match.conditions, numbers, Alternative) for match in step.matches)
    impossible = not exist or fit.restricted(found)[0] == -math.inf
    return WorkedMoments(
        chains, tuple((Estimate.of(symbol), shown_estimate(fit, symbol)) for symbol in found), impossible
    )


def tests(fit: Fit, step: NullTests) -> WorkedTests | None:
    """A statistic comes from its formula where there is one, and otherwise from the fit."""
    fixed = {symbol: Numbers(fit).value(value) for symbol, value in step.null.items()}
    held = {symbol: value for symbol, value in fixed.items() if value is not None}
    if len(held) < step.degrees:
        return None
    height, point = fit.restricted(held)
    if height == -math.inf:
        return WorkedTests(step.degrees, (), (), impossible=True)
    marked = {
        (Hypothesised if symbol in held else Alternative).of(symbol): point[symbol] for symbol in fit.law.parameters
    }
    numbers = Numbers(fit, marked)
    values = {
        "likelihood_ratio": 2 * (fit.summit.value - height),
        "wald": _wald(fit, held),
        "score": _score(fit, point),
    }
    found = [_test(step, name, numbers, value) for name, value in values.items() if value is not None]
    restricted = tuple((name, rounded(value)) for name, value in marked.items() if isinstance(name, Alternative))
    return WorkedTests(step.degrees, restricted, tuple(found))


def _test(step: NullTests, name: str, numbers: Numbers, from_fit: float) -> Test:
    shown = step.chains[name].result if name in step.chains else None
    formula = step.statistics[name] if shown is None or shown.has(Quantity) else shown
    value = None if formula is None else numbers.value(formula)
    value = max(from_fit if value is None else value, 0.0)
    chain = numbers.worked(step.names[name], formula if formula is shown else None, value)
    return Test(name, Chain(chain.left, chain.links[-2:]), float(chdtrc(step.degrees, value)))


def _wald(fit: Fit, held: Mapping[sp.Symbol, float]) -> float | None:
    places = [list(fit.law.parameters).index(symbol) for symbol in held]
    if any(place in fit.summit.footing for place in places):
        return None
    distance = np.array([fit.estimate[symbol] - value for symbol, value in held.items()])
    return float(distance @ np.linalg.solve(fit.covariance[np.ix_(places, places)], distance))


def _score(fit: Fit, point: Mapping[str, float]) -> float | None:
    """With the expected information, which censoring leaves unknown."""
    sample, values = fit.sample, list(map(float, point.values()))
    if set(fit.summit.footing.values()) - {Footing.EDGE} or getattr(sample, "censored", None) is not None:
        return None
    try:
        information = _expected_information(fit, values)
        score = np.array(fit.likelihood.expand(values).gradient, dtype=float)
        statistic = float(score @ np.linalg.solve(information, score))
    except (SymlikError, np.linalg.LinAlgError):
        return None
    return statistic if math.isfinite(statistic) else None


def _expected_information(fit: Fit, values: list[float]) -> Any:
    sample, information = fit.sample, Functions(fit.law).information
    if isinstance(sample, Summary) or not fit.law.covariates:
        return fit.n * information(values, **sample.constants)
    design = {symbol.name: np.asarray(sample.columns[symbol.name]) for symbol in fit.law.covariates}
    return np.tensordot(
        np.ones(sample.length) if sample.weights is None else sample.weights,
        information(values, **design, **sample.constants),
        1,
    )
