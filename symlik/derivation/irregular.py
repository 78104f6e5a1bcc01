"""The steps for parameters to which the recipe does not apply, with the argument that does."""

from dataclasses import dataclass

import sympy as sp

from symlik.algebra.forms import size
from symlik.algebra.sampling import Sampling
from symlik.derivation import quantities
from symlik.derivation.chain import Chain, Link, Step
from symlik.derivation.checking import chain
from symlik.derivation.endpoints import Bounds
from symlik.derivation.estimation import Estimation
from symlik.derivation.integers import Ratio
from symlik.derivation.kinks import Corner
from symlik.derivation.results import Role
from symlik.derivation.roles import roles
from symlik.derivation.score import row_derivative
from symlik.notation.symbols import Product


@dataclass(frozen=True)
class Bounded:
    bounds: Bounds
    slope: Chain | None


@dataclass(frozen=True)
class MovingSupport(Step):
    template = "moving_support"
    parameters: tuple[sp.Symbol, ...]
    single: bool
    bounded: tuple[Bounded, ...]
    estimates: tuple[Chain, ...]
    clamped: bool
    unsolved: tuple[sp.Symbol, ...]


@dataclass(frozen=True)
class Kink(Step):
    template = "kink"
    parameter: sp.Symbol
    single: bool
    corner: Corner | None
    estimate: sp.Expr | None


@dataclass(frozen=True)
class WholeNumber(Step):
    template = "whole_number"
    parameter: sp.Symbol
    single: bool
    ratio: Ratio | None
    factor: sp.Expr | None
    estimate: sp.Expr | None


def irregular_steps(sampling: Sampling, found: Estimation) -> list[Step]:
    law, steps = sampling.law, list[Step]()
    moving = tuple(parameter for parameter, role in roles(law).items() if role is Role.ENDPOINT)
    if moving:
        bounded = tuple(Bounded(bounds, _slope(sampling, bounds)) for bounds in found.endpoints.bounds)
        estimates = tuple(
            Chain(sampling.hats[p], (Link(found.formulas[p]),)) for p in found.endpoints.formulas if p in found.formulas
        )
        clamped = bool(found.choice and found.choice.limits.keys() & moving)
        shown = {line.left.base for line in estimates} | found.ratios.keys()
        steps.append(
            MovingSupport(
                moving, sampling.single, bounded, estimates, clamped, tuple(p for p in moving if p not in shown)
            )
        )
    for parameter, role in roles(law).items():
        estimate = found.formulas.get(parameter)
        if role is Role.KINK:
            steps.append(Kink(parameter, sampling.single, found.corners.get(parameter) if estimate else None, estimate))
        elif role is Role.INTEGER or parameter in found.ratios:
            ratio = found.ratios.get(parameter)
            factor = ratio and sampling.reduced(Product, ratio.of_one_row)
            steps.append(WholeNumber(parameter, sampling.single, ratio, factor, estimate))
    return steps


def _slope(sampling: Sampling, bounds: Bounds) -> Chain | None:
    law, subject = sampling.law, bounds.subject
    if subject not in law.parameters or law.parameters[subject].discrete or size(bounds.row_slope) > 40:
        return None
    return chain(quantities.slope(law, subject), [Link(sampling.total(row_derivative(law, subject)))], sampling.checks)
