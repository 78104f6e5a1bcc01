"""The step that solves the score equations."""

import math
from dataclasses import dataclass

import sympy as sp

from symlik.algebra.evaluate import evaluate
from symlik.algebra.forms import mentions, product, size, substitute
from symlik.algebra.roots import Method
from symlik.algebra.sampling import Sampling
from symlik.derivation import quantities
from symlik.derivation.chain import Chain, Link, Step
from symlik.derivation.checking import require, without_repeats
from symlik.derivation.elimination import Condition, Solution
from symlik.derivation.estimation import Estimation
from symlik.derivation.likelihood import Likelihoods
from symlik.derivation.phrasing import balanced
from symlik.derivation.rearranging import left_side, to_one_fraction
from symlik.derivation.stationary import Choice
from symlik.notation.symbols import Observed, n

_LONGEST_TO_QUOTE = 8


@dataclass(frozen=True)
class Rejected:
    """The roots that are not the estimate."""

    roots: tuple[sp.Expr, ...]
    out_of_range: bool
    """Whether none of them is ever inside the range."""
    mirrored: bool
    """Whether there is just one, the negative of the estimate."""
    quotable: bool


@dataclass(frozen=True)
class Solved:
    unknown: sp.Symbol
    score: sp.Expr
    working: Chain | None
    """From the score to one fraction; None where the score already is one."""
    method: Method
    equations: tuple[sp.Eq, ...]
    letter: sp.Expr
    root: sp.Expr | None
    """None where no root is the maximum for every sample."""
    rejected: Rejected
    given: tuple[sp.Symbol, ...]
    """The parameters in the root that are yet to be solved for."""


@dataclass(frozen=True)
class Solving(Step):
    template = "solving"
    single: bool
    matched: tuple[sp.Eq, ...]
    """Sums set equal to their expectations, where that stands in for the score equations."""
    solved: tuple[Solved, ...]
    complete: bool
    estimates: tuple[Chain, ...]
    """The roots in terms of the data alone, before any is brought back into its range."""
    limits: tuple[tuple[sp.Symbol, sp.Expr | None, sp.Expr | None], ...]
    needs: tuple[sp.Expr, ...]
    clamped: tuple[Chain, ...]
    twins: tuple[tuple[sp.Symbol, sp.Expr], ...]
    extreme_values: tuple[sp.Expr, ...]
    """Values that put the estimate on the edge of its range if every observation has them."""
    spare: sp.Symbol
    """A letter with which to define Lambert's function."""

    @property
    def unique(self) -> bool:
        """Whether the score has no other zero inside the range."""
        return self.complete and all(part.root is not None and part.rejected.out_of_range for part in self.solved)


def solving(forms: Likelihoods, found: Estimation) -> Solving:
    assert found.elimination is not None
    sampling, choice, solutions = forms.sampling, found.choice or Choice({}), found.elimination.solutions
    unknowns = [solution.unknown for solution in solutions]
    solved = tuple(
        _solved(forms, solution, choice.roots.get(solution.unknown), unknowns[:place])
        for place, solution in enumerate(solutions)
    )
    known = [part for part in solved if part.root is not None and part.unknown in found.unclamped]
    moved = [p for p in unknowns if choice.clamped and found.unclamped[p] != found.formulas[p]]
    return Solving(
        sampling.single,
        matched=tuple(_matching(sampling, condition) for condition in found.elimination.matched),
        solved=solved,
        complete=not found.elimination.remaining,
        estimates=tuple(_estimate(forms, found, part, len(solved) == 1, bool(moved)) for part in known),
        limits=tuple((p, *ends) for p, ends in choice.limits.items() if p in unknowns),
        needs=tuple(map(forms.short, choice.needs)),
        clamped=tuple(Chain(sampling.hats[p], (Link(found.formulas[p]),)) for p in (unknowns if moved else ())),
        twins=tuple((p, forms.short(sampling.hatted(root))) for p, root in choice.twins.items()),
        extreme_values=() if choice.limits or choice.needs else _extreme_values(sampling, found),
        spare=quantities.fresh(forms.law, "w", "v", "u"),
    )


def _estimate(forms: Likelihoods, found: Estimation, part: Solved, alone: bool, clamped: bool) -> Chain:
    """A root that may yet be moved is not called the estimate."""
    sampling, final = forms.sampling, substitute(found.unclamped[part.unknown], forms.group_sizes)
    links = without_repeats([Link(sampling.hatted(part.root)), Link(final)])
    return Chain(part.unknown if clamped else sampling.hats[part.unknown], links if alone else links[-1:])


def _matching(sampling: Sampling, condition: Condition) -> sp.Eq:
    statistic = sp.Add(*(term for term in sp.Add.make_args(condition.row) if mentions(term, sampling.law.columns)))
    return sp.Eq(sampling.total(statistic), product(sampling.n, statistic - condition.row), evaluate=False)


def _solved(forms: Likelihoods, solution: Solution, root: sp.Expr | None, earlier: list[sp.Symbol]) -> Solved:
    sampling, reduced, roots, unknown = forms.sampling, solution.reduced, solution.roots, solution.unknown
    if root is not None and (trials := sampling.at_values_of({unknown: root})):
        require(reduced.expr, lambda _: 0.0, trials[:1], 1e-6)
    links, vanishing = to_one_fraction(sampling, reduced, stop_early=roots.method is Method.QUADRATIC)
    left = left_side(sampling, reduced.condition)
    is_plain = reduced.condition.score_of is None and not reduced.substituted
    working = () if is_plain else forms.short_links(links)[1:]
    others = (parameter for parameter in forms.law.parameters if parameter not in earlier)
    return Solved(
        unknown,
        score=forms.short(left),
        working=Chain(forms.short(left), working) if working else None,
        method=roots.method,
        equations=tuple(map(forms.short, _equations(solution, vanishing))),
        letter=forms.short(roots.letter),
        root=None if root is None else forms.short(root),
        rejected=_rejected(forms, solution, root),
        given=() if root is None else tuple(parameter for parameter in others if mentions(root, [parameter])),
    )


def _equations(solution: Solution, vanishing: sp.Expr) -> list[sp.Eq]:
    last, unknown = solution.roots.equation, solution.unknown
    if solution.roots.method is Method.QUADRATIC:
        return [_without_common_factor(last)]
    first = balanced(vanishing)
    says_more = last.lhs != unknown and last.rhs != 0 and set(last.args) != set(first.args)
    return [first, last] if says_more else [first]


def _without_common_factor(quadratic: sp.Eq) -> sp.Eq:
    terms = quadratic.lhs.args
    number = sp.gcd_list([term.as_coeff_Mul()[0] for term in terms])
    degree = min(term.as_powers_dict()[n] for term in terms)
    divided = (product(term, 1 / number, n**-degree) for term in terms)
    return sp.Eq(sp.Add(*divided, evaluate=False), 0, evaluate=False)


def _rejected(forms: Likelihoods, solution: Solution, root: sp.Expr | None) -> Rejected:
    candidates = solution.roots.candidates
    others = [other for other in dict.fromkeys(candidates) if other != root]
    return Rejected(
        tuple(map(forms.short, others)),
        out_of_range=all(_never_in_range(forms.sampling, solution.unknown, other) for other in others),
        mirrored=root is not None and others == [-root],
        quotable=len(others) == 1 and size(others[0]) <= _LONGEST_TO_QUOTE,
    )


def _never_in_range(sampling: Sampling, unknown: sp.Symbol, root: sp.Expr) -> bool:
    domain = sampling.law.parameters[unknown]
    gaps = (domain.lower, root - domain.lower), (domain.upper, domain.upper - root)
    return any(end.is_finite and sampling.sign(gap) in (0, -1) for end, gap in gaps)


def _extreme_values(sampling: Sampling, found: Estimation) -> tuple[sp.Expr, ...]:
    law = sampling.law
    if not law.support.discrete or len(law.columns) > 1 or not len(found.formulas) == len(law.parameters) == 1:
        return ()
    ((parameter, formula),) = found.formulas.items()
    trial, x, domain = sampling.checks[0], law.variable, law.parameters[parameter]
    edges = [evaluate(end, trial) for end in (domain.lower, domain.upper)]

    def is_extreme(end: sp.Expr) -> bool:
        value = evaluate(end, trial)
        estimate = evaluate(formula, trial | {x: value, Observed.of(x): [value] * len(trial[Observed.of(x)])})
        return any(math.isclose(estimate, edge, abs_tol=1e-9) for edge in edges)

    return tuple(end for end in (law.support.lower, law.support.upper) if not end.is_infinite and is_extreme(end))
