"""Quadrature as the independent check on a closed form."""

from dataclasses import replace
from itertools import pairwise
from math import isfinite

import sympy as sp

from symlik.algebra.breaks import breaks
from symlik.algebra.evaluate import evaluate
from symlik.algebra.grid import Grid, grid
from symlik.algebra.law import Law
from symlik.algebra.region import Point
from symlik.notation.domain import Domain

CHECKS = 3
TOLERANCE = 1e-6


def is_mean_of(value: sp.Expr, term: sp.Expr, law: Law, points: list[Point]) -> bool | None:
    """Whether E[term] = value; None if the quadrature cannot be trusted at enough of the points."""
    confirmed = 0
    for point in points:
        grids = _smooth_pieces(term, law, point)
        numeric = sum(nodes.mean(term) for nodes in grids)
        if not (abs(sum(nodes.total for nodes in grids) - 1) < TOLERANCE and isfinite(numeric)):
            continue
        if not abs(numeric - evaluate(value, point)) <= TOLERANCE * abs(numeric):
            error = abs(numeric - float(evaluate(value, point, precise=True)))
            if not error <= TOLERANCE * sum(nodes.mean(sp.Abs(term, evaluate=False)) for nodes in grids) + 1e-14:
                return False
        if (confirmed := confirmed + 1) == CHECKS:
            return True
    return None


def _smooth_pieces(term: sp.Expr, law: Law, point: Point) -> list[Grid]:
    support = law.support
    lower, upper = evaluate(support.lower, point), evaluate(support.upper, point)
    kinks = () if support.discrete else breaks(term, support, law.variable)
    inner = sorted({at for kink in kinks if lower < (at := evaluate(kink, point)) < upper})
    if not inner:
        return [grid(law, point)]
    ends = pairwise([support.lower, *map(sp.Rational, inner), support.upper])
    return [grid(replace(law, support=Domain(*piece)), point) for piece in ends]


def tail_mass(law: Law, point: Point, start: float) -> float:
    """P(X > start), for a start inside the support."""
    lower, upper = sp.Rational(start), law.support.upper
    beyond = Domain.integers(lower + 1, upper) if law.support.discrete else Domain(lower, upper)
    return grid(replace(law, support=replace(beyond, conditions=law.support.conditions)), point).total
