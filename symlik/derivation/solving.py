"""The steps that show how each estimate was found."""

from dataclasses import dataclass
from fractions import Fraction

import sympy as sp

from symlik.algebra.calculus import derivative
from symlik.algebra.evaluate import evaluate
from symlik.algebra.forms import mentions, parts, product, shortest, size, substitute, swap
from symlik.algebra.fractions import Factored, Field
from symlik.algebra.maxima import Formulas
from symlik.algebra.roots import Method
from symlik.algebra.sampling import Sampling
from symlik.algebra.sums import unobserved
from symlik.algebra.tidy import one_fraction, tidy
from symlik.derivation import quantities
from symlik.derivation.chain import Chain, Link, Step
from symlik.derivation.checking import because, chain, require, slope_of, without_repeats
from symlik.derivation.elimination import Condition, Reduced, Solution
from symlik.derivation.estimation import Estimation
from symlik.derivation.likelihood import Likelihoods
from symlik.notation.symbols import Total

_LONGEST_LINE = 45


@dataclass(frozen=True)
class Rejected:
    root: sp.Expr
    out_of_range: bool


@dataclass(frozen=True)
class Solved:
    unknown: sp.Symbol
    working: Chain | None
    """From the score to one fraction; None where the score already is one."""
    score: sp.Expr
    method: Method
    equations: tuple[sp.Eq, ...]
    letter: sp.Expr
    root: sp.Expr | None
    """None where no root is the maximum for every sample."""
    rejected: tuple[Rejected, ...]
    provisional: bool
    """Whether the root still holds other parameters."""


@dataclass(frozen=True)
class Solving(Step):
    template = "solving"
    solved: tuple[Solved, ...]
    estimates: tuple[Chain, ...]
    limits: tuple[tuple[sp.Symbol, sp.Expr | None, sp.Expr | None], ...]
    clamped: tuple[Chain, ...]
    roots: Formulas
    twins: tuple[tuple[sp.Symbol, sp.Expr], ...]
    complete: bool
    matched: tuple[sp.Eq, ...]
    """Sums set equal to their expectations, where that stands in for the score equations."""
    needs: tuple[sp.Expr, ...]


@dataclass(frozen=True)
class Implicit(Step):
    template = "implicit"
    unknowns: tuple[sp.Symbol, ...]
    equations: tuple[Chain, ...]
    profiled: tuple[sp.Symbol, ...]
    degree: int | None
    slope: sp.Expr | None
    """Of the one profiled equation, for Newton's method."""
    function: sp.Symbol
    starts: bool
    """Whether it opens the solving, rather than continuing it."""
    reworked: bool
    """Whether the equations say more than the scores as they were differentiated."""
    estimates: tuple[Chain, ...]


def solving(forms: Likelihoods, found: Estimation) -> Solving:
    assert found.elimination is not None
    sampling, choice, solutions = forms.sampling, found.choice, found.elimination.solutions
    roots = choice.roots if choice else {}
    solved = tuple(_solved(forms, solution, roots.get(solution.unknown)) for solution in solutions)
    limits = tuple(
        (p, *ends) for p, ends in (choice.limits if choice else {}).items() if any(s.unknown == p for s in solved)
    )
    estimates, clamped = [], []
    for entry in solved:
        if entry.unknown in found.unclamped and entry.root is not None:
            hat, value = sampling.hats[entry.unknown], found.unclamped[entry.unknown]
            links = without_repeats([Link(sampling.hatted(entry.root)), Link(value)])
            if choice and choice.clamped and value != found.formulas[entry.unknown]:
                clamped.append(Chain(hat, (Link(found.formulas[entry.unknown]),)))
            else:
                estimates.append(Chain(hat, links if len(solved) == 1 else links[-1:]))
    matched = tuple(_matching(sampling, condition) for condition in found.elimination.matched)
    needs = tuple(substitute(need, forms.abbreviations) for need in (choice.needs if choice else ()))
    twins = tuple((p, sampling.hatted(root)) for p, root in (choice.twins if choice else {}).items())
    complete = not found.elimination.remaining
    return Solving(solved, tuple(estimates), limits, tuple(clamped), found.unclamped, twins, complete, matched, needs)


def _matching(sampling: Sampling, condition: Condition) -> sp.Eq:
    statistic = sp.Add(*(term for term in sp.Add.make_args(condition.row) if mentions(term, sampling.law.columns)))
    return sp.Eq(sampling.total(statistic), product(sampling.n, statistic - condition.row), evaluate=False)


def _left(sampling: Sampling, condition: Condition) -> sp.Expr:
    return quantities.slope(sampling.law, condition.score_of) if condition.score_of else condition.total


def _to_one_line(sampling: Sampling, reduced: Reduced) -> list[Link]:
    """From the score as differentiated to the equation that is solved, or left."""
    score = reduced.condition.total
    opened = chain(score, [Link(score), because(reduced.opened, "multiply_out")], sampling.checks).links
    if not reduced.substituted:
        return list(opened)
    used = (sp.Eq(symbol, value, evaluate=False) for symbol, value in reduced.substituted.items())
    trials = sampling.at_values_of(reduced.substituted)
    last = because(reduced.expr, "put_in", *used) if size(sp.Tuple(*reduced.substituted.values())) < 8 else None
    last = last or because(reduced.expr, "put_in_named", *reduced.substituted)
    chain(score, [opened[-1], last], trials)
    return [*opened, last]


def _solved(forms: Likelihoods, solution: Solution, root: sp.Expr | None) -> Solved:
    sampling, reduced, roots = forms.sampling, solution.reduced, solution.roots
    equation, unknown = reduced.equation, solution.unknown
    assert equation is not None
    links = _to_one_line(sampling, reduced)
    common = _over_common_denominator(reduced.expr, sampling)
    onwards = [links.pop(), common and because(common, "common_denominator"), Link(equation.reduced)]
    if common is None and mentions(sp.denom(equation.reduced), sampling.law.parameters) and reduced.expr.is_Add:
        onwards[-1] = because(equation.reduced, "common_denominator")
    links += chain(unknown, onwards, sampling.checks).links
    left = _left(sampling, reduced.condition)
    working = forms.shortened(Chain(left, tuple(links[1:]))) if len(links) > 1 else None

    def short(expr: sp.Basic) -> sp.Basic:
        return substitute(expr, forms.abbreviations)

    zero = sp.Eq(equation.vanishing, 0, evaluate=False)
    shown = [] if roots.method is Method.QUADRATIC else [zero]
    shown += [roots.equation] if roots.equation.lhs != unknown and roots.equation != zero else []
    if root is not None and (trials := sampling.at_values_of({unknown: root})):
        require(reduced.expr, lambda _: 0.0, trials[:1], 1e-6)
    rejected = tuple(
        Rejected(short(other), _never_in_range(sampling, unknown, other))
        for other in roots.candidates[: 2 if roots.method is Method.ANGLE else None]
        if other != root and not (root and parts(sp.Tuple(root, other), sp.sign))
    )
    provisional = root is not None and mentions(root, sampling.law.parameters)
    equations = tuple(swap(line, forms.abbreviations) for line in shown)
    return Solved(
        unknown,
        working,
        left,
        roots.method,
        equations,
        short(roots.letter),
        root and short(root),
        rejected,
        provisional,
    )


def _never_in_range(sampling: Sampling, unknown: sp.Symbol, root: sp.Expr) -> bool:
    domain = sampling.law.parameters[unknown]
    gaps = [
        gap for end, gap in ((domain.lower, root - domain.lower), (domain.upper, domain.upper - root)) if end.is_finite
    ]
    return any(sampling.sign(gap) in (0, -1) for gap in gaps)


def _over_common_denominator(expr: sp.Expr, sampling: Sampling) -> sp.Expr | None:
    """The line between a sum of fractions and one fraction, where the numerators must be multiplied by brackets."""
    if not expr.is_Add or size(expr) > _LONGEST_LINE / 2:
        return None
    field = Field(expr)
    terms = [field.fraction(term) for term in expr.args]
    polynomials = dict.fromkeys(poly for term in terms for poly, power in term.powers.items() if power < 0)
    if all(len(poly) == 1 for poly in polynomials):
        return None
    common = Factored(Fraction(1), {poly: -min(term.powers.get(poly, 0) for term in terms) for poly in polynomials})
    below = one_fraction(field, common, sampling, as_term=True)
    number, below = below.as_coeff_Mul()
    common *= Factored(1 / Fraction(number.p, number.q), {})
    above = sp.Add(*(one_fraction(field, term * common, sampling, as_term=True) for term in terms))
    return product(above, 1 / below) if size(above) < _LONGEST_LINE else None


def implicit(forms: Likelihoods, found: Estimation) -> Implicit:
    assert found.elimination is not None
    sampling, law, remaining = forms.sampling, forms.law, found.elimination.remaining
    profiled = tuple(dict.fromkeys(symbol for reduced in remaining for symbol in reduced.substituted))
    equations, degree = [], None
    for reduced in remaining:
        links = _to_one_line(sampling, reduced) if reduced.substituted else [Link(reduced.condition.total)]
        if reduced.equation and size(whole := reduced.equation.reduced) <= _LONGEST_LINE and len(remaining) == 1:
            degree = reduced.equation.degree
            shorter = shortest(links[-1].value, whole)
            links += chain(
                whole, [links.pop(), because(whole, "common_denominator") if degree else Link(shorter)], sampling.checks
            ).links
        shown = links[1:] if len(links) > 1 else links
        shown = [link for link in shown if link is shown[-1] or size(link.value) <= _LONGEST_LINE]
        equations.append(forms.shortened(Chain(_left(sampling, reduced.condition), tuple(shown))))
    slope = None
    if len(remaining) == 1 and profiled:
        slope = _profile_slope(sampling, remaining[0])
    unknowns = tuple(reduced.unknown for reduced in remaining)
    function = quantities.fresh(law, "g", "h", "u")
    solved = [solution.unknown for solution in found.elimination.solutions if solution.unknown in found.formulas]
    estimates = tuple(Chain(sampling.hats[parameter], (Link(found.formulas[parameter]),)) for parameter in solved)
    starts = not found.elimination.solutions
    return Implicit(unknowns, tuple(equations), profiled, degree, slope, function, starts, bool(degree), estimates)


def _profile_slope(sampling: Sampling, reduced: Reduced) -> sp.Expr | None:
    slope = derivative(reduced.expr, reduced.unknown)
    inner = {part: sampling.total(unobserved(part.term, sampling.law)) for part in parts(slope, Total)}
    slope = substitute(slope, inner)
    if size(slope) > _LONGEST_LINE:
        return None
    slope = shortest(slope, tidy(slope, sampling))
    require(slope, slope_of(lambda trial: evaluate(reduced.expr, trial), reduced.unknown), sampling.checks)
    return slope
