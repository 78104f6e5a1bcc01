"""Finding the domains that a user left unsaid."""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

import sympy as sp

from symlik.algebra.evaluate import evaluate
from symlik.algebra.forms import mentions, parts
from symlik.algebra.law import Law
from symlik.derivation.validity import Flaw, flaw_at
from symlik.errors import ModelError
from symlik.model.domains import intersection, whole_numbers_in
from symlik.notation.domain import BINARY, POSITIVE, REALS, UNIT, Domain

_ZERO, _ONE = sp.S.Zero, sp.S.One
COUNTS = Domain.integers(_ONE)
_ABOVE_ONE = Domain(_ONE)
_STRETCHES = (Domain(upper=-_ONE), Domain(-_ONE, _ZERO), UNIT, _ABOVE_ONE)
_MOST_STARTS = 16


def usual_supports(law: Law, span: Domain) -> list[Domain]:
    """Those that lie in the span, which is itself one if it has ends."""
    counts = [symbol for symbol in (*law.known, *law.covariates) if law.region.domains[symbol].integer]
    counts += [node.args[0] for node in parts(law.density, sp.binomial) if node.args[0].is_Integer]
    usual = [REALS, POSITIVE, UNIT, BINARY, Domain.integers(_ZERO), COUNTS]
    usual += [Domain.integers(_ZERO, count) for count in counts]
    if span.free_symbols or span.values:
        usual = []
    within = [intersection(support, span) for support in usual]
    kept = [support for support in within if not (support.upper - support.lower).is_extended_nonpositive]
    own = [span] if span.discrete or span == REALS else [span, whole_numbers_in(span)]
    # Whether an interval holds its ends makes no difference to a density.
    distinct = {(support.lower, support.upper, support.discrete): support for support in reversed(own + kept)}
    return list(reversed(distinct.values()))


def with_domains(law: Law, domains: dict[sp.Symbol, Domain]) -> Law:
    parameters, known, covariates = (
        {symbol: domains.get(symbol, domain) for symbol, domain in group.items()}
        for group in (law.parameters, law.known, law.covariates)
    )
    return replace(law, parameters=parameters, known=known, covariates=covariates)


def _flaw(law: Law, domains: dict[sp.Symbol, Domain], points: int) -> Flaw | None:
    narrowed = with_domains(law, domains)
    try:
        return next(filter(None, (flaw_at(narrowed, point) for point in narrowed.region.points(points))), None)
    except ModelError:
        return Flaw({})


def _starts(bounds: dict[sp.Symbol, Domain]) -> Iterator[dict[sp.Symbol, Domain]]:
    choices = [
        [stretch for stretch in (UNIT, _ABOVE_ONE, _STRETCHES[0]) if _lies_in(stretch, bound)]
        for bound in bounds.values()
    ]
    ranked = sorted(
        islice(product(*(range(len(c)) for c in choices)), 729), key=lambda picks: (max(picks, default=0), sum(picks))
    )
    for picks in ranked[:_MOST_STARTS]:
        yield {symbol: choice[pick] for symbol, choice, pick in zip(bounds, choices, picks, strict=True)}


def _lies_in(stretch: Domain, bound: Domain) -> bool:
    return bool(bound.lower <= stretch.lower and stretch.upper <= bound.upper)


def widest_ranges(law: Law, bounds: dict[sp.Symbol, Domain]) -> dict[sp.Symbol, Domain] | Flaw:
    """The widest usual ranges, inside the bounds, throughout which the formula is a distribution."""
    flaws = []
    for start in _starts(bounds):
        flaw = _flaw(law, start, points=3)
        if flaw is None:
            return {symbol: _widened(law, start, symbol, bound) for symbol, bound in bounds.items()}
        flaws.append(flaw)
    return next((flaw for flaw in flaws if flaw.total is not None), flaws[0])


def _widened(law: Law, start: dict[sp.Symbol, Domain], symbol: sp.Symbol, bound: Domain) -> Domain:
    width = law.support.upper - law.support.lower
    ties = sp.Tuple(*(tie for tie in (*law.constraints, width) if len(tie.free_symbols) > 1 and not tie.has(sp.oo)))

    def works(index: int) -> bool:
        if not 0 <= index < len(_STRETCHES) or not _lies_in(_STRETCHES[index], bound):
            return False
        flaw = _flaw(law, start | {symbol: _STRETCHES[index]}, points=3)
        # Where a < b rules a stretch out at the other's present values, that constraint says all that is needed.
        return flaw is None or (not flaw.point and mentions(ties, [symbol]))

    def passes_zero() -> bool:
        narrowed = with_domains(law, start)
        point = narrowed.region.draw(random.Random(0)) | {symbol: 0.0}
        ruled_out = any(evaluate(constraint, point) <= 0 for constraint in ties)
        return ruled_out or 0 < evaluate(law.density, point) < float("inf")

    first = last = _STRETCHES.index(start[symbol])
    while works(last + 1) and (last != 1 or passes_zero()):
        last += 1
    while works(first - 1) and (first != 2 or passes_zero()):
        first -= 1
    found = Domain(_STRETCHES[first].lower, _STRETCHES[last].upper)
    return bound if (found.lower, found.upper) == (bound.lower, bound.upper) else found
