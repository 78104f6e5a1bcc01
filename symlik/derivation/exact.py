"""The exact distribution of an estimator that is an end of the data, with its bias and a pivot."""

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from symlik.algebra.calculus import derivative
from symlik.algebra.forms import mentions, product, shortest, substitute
from symlik.algebra.integrals.expectation import conditional_expectations
from symlik.algebra.integrals.survival import survival
from symlik.algebra.isolate import isolate
from symlik.algebra.law import Law
from symlik.algebra.logs import expand_log, real_form
from symlik.algebra.maxima import Formulas
from symlik.algebra.region import Region
from symlik.algebra.sampling import Sampling
from symlik.algebra.sums import observed
from symlik.algebra.tidy import factorised, tidy
from symlik.derivation import quantities
from symlik.derivation.chain import Step
from symlik.derivation.checking import attempt, require
from symlik.derivation.endpoints import Bounds, Endpoints
from symlik.derivation.results import ALPHA, Pivot
from symlik.derivation.score import row_derivative
from symlik.notation.domain import Domain
from symlik.notation.symbols import Largest, Smallest, Total, n


@dataclass(frozen=True)
class Reach:
    """The estimate stays on its side of `at` exactly when every row does, each with this `probability`."""

    parameter: sp.Symbol
    from_below: bool
    at: sp.Symbol
    between: Domain
    probability: sp.Expr
    region: Region


@dataclass(frozen=True)
class ExactLaw(Step):
    template = "exact"
    parameter: sp.Symbol
    from_below: bool
    at: sp.Symbol
    between: Domain
    distribution: sp.Expr
    density: sp.Expr | None
    mean: sp.Expr | None
    bias: sp.Expr | None
    conditions: tuple[sp.Expr, ...]
    """What must be positive for the mean to exist."""
    pivot: Pivot | None
    studentised: bool
    level: sp.Symbol = ALPHA


def _one_sided(found: Endpoints, formulas: Formulas) -> list[Bounds]:
    return [b for b in found.bounds if b.direction and b.best is not None and formulas.get(b.subject) == b.best]


@lru_cache(maxsize=256)
def _reach(law: Law, bounds: Bounds) -> Reach | None:
    tail, support, parameter = survival(law), law.support, bounds.subject
    if tail is None:
        return None
    u, from_below = quantities.fresh(law, "u", "v", "w"), bounds.direction == -1
    masses = []
    for end, opening, unmoved in ((support.lower - int(support.integer), -1, sp.S.One), (support.upper, 1, sp.S.Zero)):
        binds = mentions(end, [parameter]) and law.region.sign(derivative(end, parameter)) == opening * (
            1 if from_below else -1
        )
        masses.append(substitute(tail, {law.variable: substitute(end, {parameter: u})}) if binds else unmoved)
    raw = masses[0] - masses[1]
    domain = law.parameters[parameter]
    far = domain.lower if from_below else domain.upper
    far = next(iter(isolate(sp.numer(factorised(raw, _around(law, u, parameter, far, from_below))), sp.S.Zero, u)), far)
    between = Domain(far, parameter) if from_below else Domain(parameter, far)
    region = law.region.extended({u: between, n: Domain.integers(sp.S.One)})
    probability = tidy(real_form(raw, region), region)
    return None if mentions(probability, law.columns) else Reach(parameter, from_below, u, between, probability, region)


def _around(law: Law, u: sp.Symbol, parameter: sp.Symbol, far: sp.Expr, from_below: bool) -> Region:
    return law.region.extended({u: Domain(far, parameter) if from_below else Domain(parameter, far)})


def pivots(sampling: Sampling, found: Endpoints, formulas: Formulas) -> dict[sp.Symbol, Pivot]:
    every = {bounds.subject: attempt(_pivot, sampling, bounds) for bounds in _one_sided(found, formulas)}
    return {parameter: pivot for parameter, pivot in every.items() if pivot}


@lru_cache(maxsize=256)
def _pivot(sampling: Sampling, bounds: Bounds) -> Pivot | None:
    law, parameter = sampling.law, bounds.subject
    reach = None if law.support.discrete else _reach(law, bounds)
    if reach is None:
        return None
    others = [other for other in law.parameters if other != parameter]
    if mentions(reach.probability, others):
        root, rows = _studentised(sampling, reach, others), n - 1
    else:
        root, rows = reach.probability, sampling.n
    if root is None:
        return None
    level = sp.Dummy("level")
    solved = (isolate(form, level, parameter) for form in (root, sp.expand(root), 1 / sp.expand(1 / root)))
    bound = next((found[0] for found in solved if found), None)
    tail = substitute(root, {reach.at: bounds.best}) ** rows
    if bound is None:
        return Pivot(tail)
    bound = substitute(bound, {reach.at: bounds.best, level: ALPHA ** (1 / rows)})
    bound = bound.replace(lambda part: part.is_Pow and part.base.is_Pow and part.base.base == ALPHA, _denested)
    trials = [trial | {ALPHA: 0.3} for trial in sampling.checks]
    require(substitute(tail, {parameter: bound}), lambda trial: trial[ALPHA], trials)
    return Pivot(tail, bound)


def _denested(power: sp.Pow) -> sp.Expr:
    return power.base.base ** (power.base.exp * power.exp)


def _studentised(sampling: Sampling, reach: Reach, others: list[sp.Symbol]) -> sp.Expr | None:
    """With one more parameter as a scale: the ratio of a spread measured from the estimate to one from the truth.

    Given the estimate, the other n − 1 rows are a sample that is free of the parameter, whence the exponent n − 1.
    """
    law, parameter, u = sampling.law, reach.parameter, reach.at
    ends = {law.support.lower: Smallest, law.support.upper: Largest}
    if len(others) != 1 or sampling.single or law.covariates or parameter not in ends:
        return None
    if others[0] in ends:
        # Cutting a fixed curve off at both ends leaves the rows uniform after a change of variable.
        is_cut = derivative(row_derivative(law, parameter), law.variable) == 0
        is_cut &= derivative(row_derivative(law, others[0]), law.variable) == 0
        other_end = sampling.reduced(ends[others[0]], law.variable)
        return substitute(reach.probability, {others[0]: other_end}) if is_cut else None
    # −log P(u) is standard exponential at a row, and must be c(other)·(g(u) − g(parameter)).
    factors = sp.Mul.make_args(factorised(-expand_log(reach.probability, reach.region), reach.region))
    distance = product(*(factor for factor in factors if mentions(factor, [u])))
    if mentions(distance, others) or derivative(derivative(distance, u), parameter) != 0:
        return None
    spread = Total(observed(substitute(distance, {u: law.variable, parameter: u}), law))
    return 1 / (1 + product(n, distance, 1 / spread))


def exact_laws(sampling: Sampling, found: Endpoints, formulas: Formulas) -> list[ExactLaw]:
    return list(filter(None, (attempt(_exact_law, sampling, bounds) for bounds in _one_sided(found, formulas))))


def _exact_law(sampling: Sampling, bounds: Bounds) -> ExactLaw | None:
    law, reach = sampling.law, _reach(sampling.law, bounds)
    if reach is None:
        return None
    u, rows, parameter = reach.at, sampling.n, reach.parameter
    density = mean = bias = None
    conditions: tuple[sp.Expr, ...] = ()
    if not law.support.discrete:
        slope = derivative(reach.probability, u) * (1 if reach.from_below else -1)
        density = product(rows, tidy(slope, reach.region), reach.probability ** (rows - 1))
        density = shortest(density, tidy(real_form(density, reach.region), reach.region))
        known = {**law.known, n: Domain.integers(sp.S.One)}
        of_estimate = Law(None, u, density, reach.between, law.parameters, known, {}, law.constraints)
        if moment := conditional_expectations([u], of_estimate)[0]:
            mean, conditions = tidy(moment.value, reach.region), moment.conditions
            bias = tidy(mean - parameter, reach.region)
    studentised = mentions(reach.probability, law.parameters.keys() - {parameter})
    pivot = attempt(_pivot, sampling, bounds)
    return ExactLaw(
        parameter,
        reach.from_below,
        u,
        reach.between,
        real_form(reach.probability**rows, reach.region),
        density,
        mean,
        bias,
        conditions,
        pivot,
        studentised,
    )
