"""Expectations in closed form, each checked against quadrature before it is returned."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from math import isfinite

import sympy as sp

from symlik.algebra.evaluate import evaluate
from symlik.algebra.grid import grid
from symlik.algebra.integrals.continuous import Integrator
from symlik.algebra.integrals.discrete import Summer
from symlik.algebra.integrals.monomials import involves
from symlik.algebra.integrals.moments import Moment, Route
from symlik.algebra.integrals.special import tidy_special
from symlik.algebra.law import Law

CHECKS = 3
TOLERANCE = 1e-6


def expectations(terms: Sequence[sp.Expr], law: Law) -> list[Moment | None]:
    """E[term] for each term in the law's variable; None where it has no closed form, or may not exist."""
    return [moment if moment and not moment.conditions else None for moment in conditional_expectations(terms, law)]


def conditional_expectations(terms: Sequence[sp.Expr], law: Law) -> list[Moment | None]:
    """The same, but with those that exist on only a part of the parameters' range, and their `conditions`."""
    finder = Summer(law) if law.support.discrete else Integrator(law)
    found = {term: _expectation(term, finder) for term in dict.fromkeys(terms)}
    return [found[term] for term in terms]


def _expectation(term: sp.Expr, finder: Summer | Integrator) -> Moment | None:
    law = finder.law
    if not involves(term, law.variable):
        return Moment(term, term, Route())
    if law.support.conditions:
        return None
    for raw in finder.moments(term):
        moment = replace(raw, value=tidy_special(raw.value, law.region), conditions=tuple(dict.fromkeys(raw.conditions)))
        if agrees(moment, law):
            return moment
    return None


def agrees(moment: Moment, law: Law) -> bool:
    """Whether quadrature confirms the value at seeded points, and refutes it at none."""
    confirmed = 0
    for point in law.region.points(4 * CHECKS):
        if not all(evaluate(condition, point) > 0.3 for condition in moment.conditions):
            continue
        nodes = grid(law, point)
        numeric, claimed = nodes.mean(moment.term), evaluate(moment.value, point)
        if not (isfinite(numeric) and abs(nodes.total - 1) < TOLERANCE):
            continue
        if not abs(numeric - claimed) <= TOLERANCE * abs(numeric):
            claimed = float(evaluate(moment.value, point, precise=True))
            if not abs(numeric - claimed) <= TOLERANCE * nodes.mean(sp.Abs(moment.term, evaluate=False)) + 1e-14:
                return False
        if (confirmed := confirmed + 1) == CHECKS:
            return True
    return False
