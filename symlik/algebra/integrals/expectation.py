"""Expectations in closed form, each checked against quadrature before it is returned."""

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symlik.algebra.integrals.checks import CHECKS, is_mean_of
from symlik.algebra.integrals.continuous import Integrator
from symlik.algebra.integrals.discrete import Summer
from symlik.algebra.integrals.moments import Moment, Route
from symlik.algebra.integrals.monomials import involves
from symlik.algebra.integrals.special import tidy_special
from symlik.algebra.law import Law
from symlik.errors import ModelError

_MARGIN = sp.Rational(1, 3)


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
        conditions = tuple(dict.fromkeys(raw.conditions))
        # The margin keeps the checks away from where the integral only just converges.
        inside = (
            law.region.extended({}, [condition - _MARGIN for condition in conditions]) if conditions else law.region
        )
        try:
            points = inside.points(2 * CHECKS)
        except ModelError:
            return None
        moment = replace(raw, value=tidy_special(raw.value, inside), conditions=conditions)
        verdict = is_mean_of(moment.value, term, law, points)
        if verdict is not False:
            return moment if verdict else None
    return None
