"""Choosing among the roots of the score equations, and bringing an estimator back into its range."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from graphlib import TopologicalSorter
from itertools import islice, product

import sympy as sp

from symlik.algebra.forms import mentions, substitute
from symlik.algebra.maxima import Formulas, Standing, standing
from symlik.algebra.sampling import Sampling
from symlik.derivation.elimination import Elimination, Solution

Limits = tuple[sp.Expr | None, sp.Expr | None]
_MOST_COMBINATIONS = 16
_FEWEST_TESTS = 2


@dataclass(frozen=True)
class Choice:
    roots: Formulas
    """For each unknown that was solved for, the root that maximises."""
    limits: Mapping[sp.Symbol, Limits] = field(default_factory=dict)
    """The lower and upper ends of its range that a root can pass."""
    needs: tuple[sp.Expr, ...] = ()
    """What must not be negative for the roots to be real, where it can be."""
    clamped: bool = False
    """Whether the maximum is known when a root fails. If not, the roots are the MLE only while real and in range."""
    twins: Formulas = field(default_factory=dict)
    """Other roots with the very same likelihood."""

    @property
    def provisional(self) -> bool:
        return bool(self.limits or self.needs) and not self.clamped

    def kept_in_range(self, parameter: sp.Symbol, root: sp.Expr) -> sp.Expr:
        lower, upper = self.limits.get(parameter, (None, None))
        value = substitute(root, {need: sp.Max(need, 0, evaluate=False) for need in self.needs})
        value = value if lower is None else sp.Max(value, lower, evaluate=False)
        return value if upper is None else sp.Min(value, upper, evaluate=False)


def in_order(formulas: Formulas) -> dict[sp.Symbol, sp.Expr]:
    """Each after those that it mentions."""
    needs = {key: [other for other in formulas if mentions(formula, [other])] for key, formula in formulas.items()}
    return {key: formulas[key] for key in TopologicalSorter(needs).static_order()}


def choose(sampling: Sampling, fixed: Formulas, elimination: Elimination) -> Choice | None:
    """`fixed` holds the estimates that other arguments have given. None if no root is always the maximum."""
    options = [_plausible(solution, sampling) for solution in elimination.solutions]
    unknowns = [solution.unknown for solution in elimination.solutions]
    combinations = [dict(zip(unknowns, roots, strict=True)) for roots in islice(product(*options), _MOST_COMBINATIONS)]
    tried = [({**fixed, **roots}, standing(sampling, in_order({**fixed, **roots}))) for roots in combinations]
    if elimination.matched and elimination.remaining:
        # These roots hold at the joint maximum only, so rivals prove nothing; the only root must be the one.
        tried = [(roots, replace(found, beaten=False)) for roots, found in tried if len(tried) == 1]
    unbeaten = [
        (roots, found)
        for roots, found in tried
        if found.tested >= _FEWEST_TESTS and not found.beaten and not any(found.loses_to(other) for _, other in tried)
    ]
    if not unbeaten:
        return None
    roots, best = max(unbeaten, key=lambda entry: entry[1].tested)
    twin = next((other for other, found in unbeaten if _are_twins(best, found)), {})
    choice = Choice(roots, twins={unknown: root for unknown, root in twin.items() if root != roots[unknown]})
    return _within_range(sampling, choice, best, elimination) if best.below or best.above or best.unreal else choice


def _plausible(solution: Solution, sampling: Sampling) -> list[sp.Expr]:
    candidates = solution.roots.candidates
    return [root for root in candidates if len(candidates) == 1 or not sampling.has_wrong_sign(root, solution.unknown)]


def _are_twins(best: Standing, other: Standing) -> bool:
    pairs = (pair for rows in zip(best.estimates, other.estimates, strict=True) for pair in zip(*rows, strict=True))
    return other.tested == best.tested and any(abs(ours - theirs) > 1e-6 * (1 + abs(ours)) for ours, theirs in pairs)


def _within_range(sampling: Sampling, choice: Choice, found: Standing, elimination: Elimination) -> Choice:
    domains = sampling.law.parameters
    limits = {
        p: (domains[p].lower if p in found.below else None, domains[p].upper if p in found.above else None)
        for p in choice.roots
        if p in found.below | found.above
    }
    choice = replace(choice, limits=limits, needs=found.unreal)
    # A root that went into another equation took with it a score of zero, which no longer holds at an end.
    if elimination.matched or any(s.reduced.substituted.keys() & limits.keys() for s in elimination.solutions):
        return choice
    kept = standing(sampling, in_order({p: choice.kept_in_range(p, root) for p, root in choice.roots.items()}))
    failed = kept.beaten or kept.below or kept.above or kept.unreal
    return replace(choice, clamped=not failed and kept.tested > found.tested)
