"""The maximum-likelihood estimates, each by the argument that its parameter's role calls for."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import sympy as sp

from symlik.algebra.forms import mentions, parts, shortest, size, substitute
from symlik.algebra.law import Law
from symlik.algebra.maxima import Formulas, standing
from symlik.algebra.polish import polish
from symlik.algebra.sampling import Sampling, sampling_of
from symlik.algebra.tidy import tidy
from symlik.derivation.checking import RefutedError, attempt, require_equal
from symlik.derivation.elimination import Elimination, eliminate
from symlik.derivation.endpoints import Endpoints, endpoints
from symlik.derivation.exact import pivots
from symlik.derivation.identifiability import NotIdentifiable, ridge
from symlik.derivation.integers import Ratio, ratio
from symlik.derivation.kinks import Corner, corner
from symlik.derivation.results import Estimates, Role
from symlik.derivation.roles import roles
from symlik.derivation.score import regular_parameters
from symlik.derivation.stationary import Choice, choose, clamp, in_order
from symlik.notation.symbols import Total

_NOTHING = Elimination((), ())


@dataclass(frozen=True)
class Estimation:
    """The estimates with the arguments behind them."""

    ridge: NotIdentifiable | None = None
    endpoints: Endpoints = field(default_factory=lambda: Endpoints((), {}))
    corners: dict[sp.Symbol, Corner] = field(default_factory=dict)
    ratios: dict[sp.Symbol, Ratio] = field(default_factory=dict)
    elimination: Elimination | None = _NOTHING
    """None at the work limit."""
    choice: Choice | None = None
    unclamped: Formulas = field(default_factory=dict)
    formulas: Formulas = field(default_factory=dict)
    """Only those that are the maximum for every sample, or for every sample that has one inside an open range."""


@lru_cache(maxsize=256)
def estimation(sampling: Sampling) -> Estimation:
    law = sampling.law
    if found := attempt(ridge, law):
        return Estimation(ridge=found)
    irregular, fixed = _irregular(sampling)
    # An estimate that may be clamped must not have been put into another's equation.
    unknowns = sorted(
        regular_parameters(law), key=lambda p: law.parameters[p].lower_closed or law.parameters[p].upper_closed
    )
    elimination = attempt(eliminate, sampling, unknowns)
    outcome = replace(irregular, elimination=elimination)
    for candidate in (elimination or _NOTHING, _NOTHING):
        if (candidate.solutions or fixed) and (choice := attempt(choose, sampling, fixed, candidate)):
            return attempt(_finished, sampling, replace(outcome, choice=choice)) or replace(outcome, elimination=None)
    return outcome


def _irregular(sampling: Sampling) -> tuple[Estimation, Formulas]:
    law = sampling.law
    found = Estimation()
    if Role.ENDPOINT in roles(law).values():
        found = replace(found, endpoints=attempt(endpoints, sampling) or found.endpoints)
    fixed = dict(found.endpoints.formulas)
    for parameter, role in roles(law).items():
        if role is Role.KINK and (kink := attempt(corner, sampling, parameter)):
            found.corners[parameter], fixed[parameter] = kink, kink.formula
        elif (
            law.parameters[parameter].integer
            and parameter not in fixed
            and (step := attempt(ratio, sampling, parameter))
        ):
            found.ratios[parameter] = step
            fixed |= {} if step.formula is None else {parameter: step.formula}
    return found, fixed


def _finished(sampling: Sampling, found: Estimation) -> Estimation:
    assert found.choice is not None
    choice, domains = found.choice, sampling.law.parameters
    unclamped: dict[sp.Symbol, sp.Expr] = {}
    formulas: dict[sp.Symbol, sp.Expr] = {}
    for parameter, root in in_order(choice.roots).items():
        unclamped[parameter] = _resolved(sampling, sampling.hatted(root), formulas)
        limits = choice.limits.get(parameter, (None, None)) if choice.clamped else (None, None)
        formulas[parameter] = clamp(unclamped[parameter], *limits)
    at_estimates = [sampling.assigned(trial, formulas) for trial in (*sampling.checks, *sampling.strays)]
    for parameter, root in choice.roots.items():
        require_equal([root, unclamped[parameter]], _defined(at_estimates, formulas))
    # On a closed range the maximum may be at an end, where the root is not the estimate.
    closed = any(
        (lower is not None and domains[p].lower_closed) or (upper is not None and domains[p].upper_closed)
        for p, (lower, upper) in choice.limits.items()
    )
    if (
        not choice.limits
        and any(size(formula) > 0 for formula in formulas.values())
        and standing(sampling, formulas).beaten
    ):
        raise RefutedError(formulas)
    return replace(found, unclamped=unclamped, formulas={} if closed and not choice.clamped else formulas)


def _defined(trials: list[dict[sp.Basic, float]], formulas: Formulas) -> list[dict[sp.Basic, float]]:
    return [trial for trial in trials if all(1e-9 < abs(trial[parameter]) < 1e9 for parameter in formulas)][
        :2
    ] or trials[:2]


def _resolved(sampling: Sampling, root: sp.Expr, earlier: Formulas) -> sp.Expr:
    """The root with earlier estimates put in, unless naming them is much shorter."""
    named = polish(root, sampling)
    in_sums = sp.Tuple(*parts(root, Total))
    values = {
        sampling.hats[parameter]: formula
        for parameter, formula in earlier.items()
        if mentions(root, [sampling.hats[parameter]])
        and (size(formula) <= 1 or not mentions(in_sums, [sampling.hats[parameter]]))
    }
    if not values:
        return named
    filled = substitute(root, values)
    filled = polish(shortest(filled, tidy(filled, sampling)), sampling)
    return filled if size(filled) <= size(named) + 3 else named


@lru_cache(maxsize=256)
def estimates(law: Law, single: bool = False) -> Estimates:
    sampling = sampling_of(law, single)
    found = estimation(sampling)
    flat = (bound for bound in found.endpoints.bounds if bound.direction == 0 and bound.best is not None)
    ranges = {bound.subject: (bound.lower, bound.upper) for bound in flat}
    ranges |= {parameter: kink.ends for parameter, kink in found.corners.items() if kink.ends}
    limits = found.choice.limits if found.choice else {}
    return Estimates(
        found.formulas,
        tuple(parameter for parameter in law.parameters if parameter not in found.formulas),
        {
            parameter: (
                clamp(low, *limits.get(parameter, (None, None))),
                clamp(high, *limits.get(parameter, (None, None))),
            )
            for parameter, (low, high) in ranges.items()
            if parameter in found.formulas
        },
        pivots(sampling, found.endpoints, found.formulas),
        found.ridge.determined if found.ridge else (),
        identifiable=found.ridge is None,
    )
