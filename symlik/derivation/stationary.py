"""Choosing among the roots of the score equations, and bringing an estimator back into its range."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import islice, product

import sympy as sp

from symlik.algebra.forms import mentions
from symlik.algebra.maxima import Formulas, Standing, standing
from symlik.algebra.sampling import Sampling
from symlik.derivation.elimination import Elimination, Solution

_MOST_COMBINATIONS = 16


@dataclass(frozen=True)
class Choice:
    roots: Formulas
    """For each unknown that was solved for, the root that maximises."""
    limits: Mapping[sp.Symbol, tuple[sp.Expr | None, sp.Expr | None]] = field(default_factory=dict)
    """The lower and upper ends of its range that a root can pass."""
    clamped: bool = False
    """Whether the maximum is then at the end passed. If not, the root is the MLE only while it is in range."""
    twins: Formulas = field(default_factory=dict)
    """Other roots with the very same likelihood."""


def in_order(formulas: Formulas) -> dict[sp.Symbol, sp.Expr]:
    """Each after those that it mentions."""
    needs = {key: [other for other in formulas if mentions(formula, [other])] for key, formula in formulas.items()}
    return {key: formulas[key] for key in TopologicalSorter(needs).static_order()}


def clamp(value: sp.Expr, lower: sp.Expr | None, upper: sp.Expr | None) -> sp.Expr:
    value = value if lower is None else sp.Max(value, lower, evaluate=False)
    return value if upper is None else sp.Min(value, upper, evaluate=False)


def wrong_sign(root: sp.Expr, unknown: sp.Symbol, sampling: Sampling) -> bool:
    side = sampling.sign(unknown)
    return bool(side) and sampling.sign(root) == -(side or 0)


def choose(sampling: Sampling, fixed: Formulas, elimination: Elimination) -> Choice | None:
    """`fixed` holds the estimates that other arguments have given. None if no root is always the maximum."""
    options = [_plausible(solution, sampling) for solution in elimination.solutions]
    unknowns = [solution.unknown for solution in elimination.solutions]
    combinations = [dict(zip(unknowns, roots, strict=True)) for roots in islice(product(*options), _MOST_COMBINATIONS)]
    tried = [({**fixed, **roots}, standing(sampling, in_order({**fixed, **roots}))) for roots in combinations]
    enough = 0 if any(found.below or found.above for _, found in tried) else len(sampling.strays) // 4
    unbeaten = [
        (roots, found)
        for roots, found in tried
        if found.tested > enough and not found.beaten and not any(found.loses_to(other) for _, other in tried)
    ]
    if not unbeaten:
        return None
    roots, best = max(unbeaten, key=lambda entry: entry[1].tested)
    if best.below or best.above:
        return _within_range(sampling, roots, best, elimination)
    twins = next((other for other, found in unbeaten if _are_twins(best, found)), {})
    return Choice(roots, twins={unknown: root for unknown, root in twins.items() if root != roots[unknown]})


def _plausible(solution: Solution, sampling: Sampling) -> list[sp.Expr]:
    candidates = solution.roots.candidates
    return [root for root in candidates if len(candidates) == 1 or not wrong_sign(root, solution.unknown, sampling)]


def _are_twins(best: Standing, other: Standing) -> bool:
    pairs = (pair for rows in zip(best.estimates, other.estimates, strict=True) for pair in zip(*rows, strict=True))
    return other.tested == best.tested and any(abs(ours - theirs) > 1e-6 * (1 + abs(ours)) for ours, theirs in pairs)


def _within_range(sampling: Sampling, roots: Formulas, found: Standing, elimination: Elimination) -> Choice:
    domains = sampling.law.parameters
    limits = {
        p: (domains[p].lower if p in found.below else None, domains[p].upper if p in found.above else None)
        for p in roots
        if p in found.below | found.above
    }
    # A root that went into another equation took with it a score of zero, which no longer holds at an end.
    if any(solution.reduced.substituted.keys() & limits.keys() for solution in elimination.solutions):
        return Choice(roots, limits)
    clamped = standing(sampling, in_order({p: clamp(root, *limits.get(p, (None, None))) for p, root in roots.items()}))
    if not clamped.beaten and not clamped.below and not clamped.above and clamped.tested > found.tested:
        return Choice(roots, limits, clamped=True)
    return Choice(roots, limits)
