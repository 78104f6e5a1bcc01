"""Solving the score equations one unknown at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import sympy as sp

from symlik.algebra.forms import mentions, parts, shortest, size, substitute
from symlik.algebra.logs import real_form
from symlik.algebra.polish import polish
from symlik.algebra.roots import Equation, Roots
from symlik.algebra.sampling import Sampling
from symlik.algebra.tidy import tidy
from symlik.derivation.score import row_derivative, sample_derivative
from symlik.notation.symbols import Total

_LONGEST_ROOT = 120
_MOST_UNKNOWNS_TO_CROSS = 3


@dataclass(frozen=True)
class Reduced:
    """One score equation, made ready to be solved for `unknown`."""

    score_of: sp.Symbol
    unknown: sp.Symbol
    opened: sp.Expr
    substituted: Mapping[sp.Symbol, sp.Expr]
    """Earlier solutions that depend on the unknown, and so had to be put in."""
    expr: sp.Expr
    equation: Equation | None
    """None where the unknown cannot be got out of a sum."""


@dataclass(frozen=True)
class Solution:
    reduced: Reduced
    roots: Roots

    @property
    def unknown(self) -> sp.Symbol:
        return self.reduced.unknown


@dataclass(frozen=True)
class Elimination:
    solutions: tuple[Solution, ...]
    """In the order found: each may mention the unknowns of later ones."""
    remaining: tuple[Reduced, ...]


def eliminate(sampling: Sampling, unknowns: list[sp.Symbol]) -> Elimination:
    return _continued(sampling, {unknown: unknown for unknown in unknowns}, ())


def _continued(sampling: Sampling, pending: dict[sp.Symbol, sp.Symbol], done: tuple[Solution, ...]) -> Elimination:
    """`pending` gives for each unknown the parameter whose score equation is meant for it."""

    def after(solution: Solution, equations: dict[sp.Symbol, sp.Symbol]) -> Elimination:
        left = {unknown: score for unknown, score in equations.items() if unknown != solution.unknown}
        return _continued(sampling, left, (*done, solution))

    own = []
    for unknown, score_of in pending.items():
        own.append(_reduced(sampling, score_of, unknown, done))
        if solution := _solved(own[-1], linear_only=True):
            return after(solution, pending)
    hard = [solution for reduced in own if (solution := _solved(reduced, linear_only=False))]
    for solution in hard:
        if not mentions(solution.roots.equation, pending.keys() - {solution.unknown}):
            return after(solution, pending)
    for solution, equations in _crossings(sampling, pending, done):
        if not (crossed := after(solution, equations)).remaining:
            return crossed
    return after(hard[0], pending) if hard else Elimination(done, tuple(own))


def _crossings(
    sampling: Sampling, pending: dict[sp.Symbol, sp.Symbol], done: tuple[Solution, ...]
) -> Iterator[tuple[Solution, dict[sp.Symbol, sp.Symbol]]]:
    """One unknown's equation solved for another, which then hands its own over."""
    if len(pending) <= _MOST_UNKNOWNS_TO_CROSS:
        for owner, score_of in pending.items():
            plain = not parts(row_derivative(sampling.law, score_of), (sp.polygamma, sp.besseli))
            for unknown in (other for other in pending if other != owner and plain):
                if solution := _solved(_reduced(sampling, score_of, unknown, done), linear_only=True):
                    yield solution, pending | {owner: pending[unknown]}


def _solved(reduced: Reduced, linear_only: bool) -> Solution | None:
    roots = reduced.equation and reduced.equation.roots(linear_only)
    return Solution(reduced, roots) if roots and size(roots.candidates[0]) <= _LONGEST_ROOT else None


def _reduced(sampling: Sampling, score_of: sp.Symbol, unknown: sp.Symbol, done: tuple[Solution, ...]) -> Reduced:
    score, row = sample_derivative(sampling, score_of), row_derivative(sampling.law, score_of)
    tied: dict[sp.Symbol, sp.Expr] = {}
    for solution in reversed(done):
        if mentions(root := _principal(solution, sampling), [unknown, *tied]):
            tied[solution.unknown] = substitute(root, tied)
    tied = {symbol: formula for symbol, formula in tied.items() if mentions(score, [symbol])}

    def opened_for(*moving: sp.Symbol) -> sp.Expr:
        return sampling.opened(row, moving) if _in_a_sum(score, moving) or sampling.group else score

    def equation_of(expr: sp.Expr) -> Equation | None:
        if _in_a_sum(expr, [unknown, *tied]):
            return None
        return Equation(expr, unknown, sampling, lambda coefficient: polish(coefficient, sampling))

    opened = opened_for(unknown)
    equation = equation_of(opened)
    # A factor such as 1/σ² cannot vanish, so σ need not be put in.
    if not tied or (equation and not any(map(equation.mentions, tied))):
        return Reduced(score_of, unknown, opened, {}, opened, equation)
    opened = opened_for(unknown, *tied)
    if _in_a_sum(opened, tied):
        return Reduced(score_of, unknown, score, {}, score, None)
    expr = real_form(substitute(opened, tied), sampling)
    equation = equation_of(expr)
    return Reduced(
        score_of, unknown, opened, tied, expr if equation else shortest(expr, tidy(expr, sampling)), equation
    )


def _in_a_sum(expr: sp.Expr, symbols: "list[sp.Symbol] | tuple[sp.Symbol, ...] | Mapping[sp.Symbol, sp.Expr]") -> bool:
    return any(mentions(part, symbols) for part in parts(expr, Total))


def _principal(solution: Solution, sampling: Sampling) -> sp.Expr:
    """The root to carry into later equations: the first that the range does not rule out."""
    candidates = solution.roots.candidates
    side = sampling.sign(solution.unknown)
    return next((root for root in candidates if not side or sampling.sign(root) != -side), candidates[0])
