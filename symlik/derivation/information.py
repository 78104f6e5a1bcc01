"""The expected information, with each expectation taken by the cheapest route that applies."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import sympy as sp

from symlik.algebra.calculus import derivative
from symlik.algebra.forms import mentions, parts, product, shortest, size, substitute
from symlik.algebra.grid import grid
from symlik.algebra.integrals.expectation import expectations
from symlik.algebra.integrals.moments import Moment
from symlik.algebra.integrals.special import tidy_special
from symlik.algebra.law import Law
from symlik.algebra.separate import equals
from symlik.algebra.tidy import tidy
from symlik.algebra.trials import Trial
from symlik.derivation import quantities
from symlik.derivation.chain import Chain, Link, Step
from symlik.derivation.checking import attempt, because, chain, require
from symlik.derivation.identities import Groups, Identities, identities, is_separable, recombined
from symlik.derivation.inversion import symmetric
from symlik.derivation.moment_steps import MomentWorking, expected, moment_links, moment_working
from symlik.derivation.phrasing import filled
from symlik.derivation.score import Pair, pairs, regular_parameters, row_derivative
from symlik.notation.symbols import Partial, Quantity, Random

_CHECKS = 2


@dataclass(frozen=True)
class Cell:
    value: sp.Expr
    probability: sp.Expr
    curvatures: dict[sp.Expr, sp.Expr]
    """Each second derivative of the log of the probability, by its name."""


@dataclass(frozen=True)
class Information(Step):
    template = "information"
    parameters: tuple[sp.Symbol, ...]
    derivatives: tuple[Chain, ...]
    by_score: tuple[Chain, ...]
    """The expectations that follow from E[score] = 0."""
    cells: tuple[Cell, ...]
    """For a table, what stands in place of the derivatives."""
    moments: MomentWorking | None
    by_substitution: MomentWorking | None
    chains: tuple[Chain, ...]
    """Without the entries that only change sign, where the matrix shows them."""
    entries: dict[Pair, sp.Expr | None]
    matrix: Chain | None


def _derivative_name(law: Law, *by: sp.Symbol) -> sp.Expr:
    return Partial(quantities.log_density(law, law.variable if law.table else Random.of(law.variable)), *by)


def _row_derivative(law: Law, *by: sp.Symbol) -> Chain:
    return Chain(_derivative_name(law, *by), (Link(expected(row_derivative(law, *by), law).args[0]),))


@dataclass
class _Means:
    """The expectations found so far."""

    law: Law
    known: Identities
    values: dict[sp.Expr, sp.Expr] = field(default_factory=dict)
    used_from_score: dict[sp.Expr, None] = field(default_factory=dict)
    moments: list[Moment] = field(default_factory=list)
    whole: list[Moment] = field(default_factory=list)

    def covers(self, groups: Groups) -> bool:
        """Find every expectation that the terms need, if that can be done one factor at a time."""
        factors = [f for _, combination in groups for f in combination if mentions(f, [self.law.variable])]
        missing = [f for f in dict.fromkeys(factors) if f not in self.values and f not in self.known.values]
        if missing and is_separable(self.law):
            found = list(filter(None, expectations(missing, self.law)))
            self.moments += found
            self.values |= {moment.term: moment.value for moment in found}
        if any(factor not in self.values for factor in missing):
            return False
        for factor in factors:
            if factor not in self.values:
                self.values[factor] = self.known.values[factor].get(sp.S.One, sp.S.Zero)
                self.used_from_score[factor] = None
        return True


def information(law: Law) -> Information:
    regular, cells = regular_parameters(law), _cells(law)
    means = _Means(law, identities(law, (law.variable,)))
    found = {pair: attempt(_entry, means, cells, pair) for pair in pairs(law)}
    entries = {pair: line.result if line else None for pair, line in found.items()}
    chains = [line or _left_standing(law, pair) for pair, line in found.items()]
    matrix = None
    if len(regular) > 1 and None not in entries.values():
        matrix = Chain(Quantity("I", *regular), (Link(symmetric(entries, regular)),))
        chains = [line for line in chains if len(line.links) > 1]
    firsts = zip(regular) if means.used_from_score or len(regular) == 1 else ()
    derivatives = () if cells else tuple(_row_derivative(law, *by) for by in (*firsts, *pairs(law)))
    moments, whole = (moment_working(used, law) if used else None for used in (means.moments, means.whole))
    return Information(regular, derivatives, _by_score(means), cells, moments, whole, tuple(chains), entries, matrix)


def _by_score(means: _Means) -> tuple[Chain, ...]:
    law = means.law
    for factor in means.used_from_score:
        require(means.values[factor], partial(_mean, law, factor), _points(law))
    return tuple(Chain(expected(factor, law), (Link(means.values[factor]),)) for factor in means.used_from_score)


def _cells(law: Law) -> tuple[Cell, ...]:
    def curvatures(value: sp.Expr) -> dict[sp.Expr, sp.Expr]:
        there = {equals(law.variable, other): sp.Integer(int(other == value)) for other, _ in law.table}
        rows = {pair: substitute(row_derivative(law, *pair), there | {law.variable: value}) for pair in pairs(law)}
        return {_derivative_name(law, *pair): row for pair, row in rows.items()}

    return tuple(Cell(value, probability, curvatures(value)) for value, probability in law.table)


def _points(law: Law) -> list[Trial]:
    return [point for point in law.region.points(_CHECKS + 1) if abs(grid(law, point).total - 1) < 1e-6][:_CHECKS]


def _mean(law: Law, row: sp.Expr, point: Trial) -> float:
    return grid(law, point).mean(row)


def _curvature(law: Law, pair: Pair) -> sp.Expr:
    return -row_derivative(law, *pair)


def _entry(means: _Means, cells: tuple[Cell, ...], pair: Pair) -> Chain | None:
    law, row = means.law, _curvature(means.law, pair)
    links: Sequence[Link]
    if not mentions(row, [law.variable]):
        links = chain(row, [because(row, "nothing_random"), Link(tidy(row, law.region))], _points(law)).links
    elif cells:
        links = _over_cells(law, cells, pair)
    elif means.covers(groups := means.known.groups(row)):
        links = _by_linearity(means, pair, groups)
    elif moment := expectations([row], law)[0]:
        means.whole.append(moment)
        value = tidy(moment.value, law.region)
        links = [Link(expected(row, law)), *moment_links(moment, law)]
        links += [Link(value)] if size(value) < size(moment.value) else []
    else:
        return None
    # Against the variance of the score, which shares no step with the route taken.
    squared = sp.Mul(*(row_derivative(law, parameter) for parameter in pair), evaluate=False)
    require(links[-1].value, partial(_mean, law, squared), _points(law))
    return Chain(quantities.entry("I", law, *pair), tuple(links))


def _by_linearity(means: _Means, pair: Pair, groups: Groups) -> tuple[Link, ...]:
    law = means.law
    standing = {f: expected(f, law) for _, combination in groups for f in combination if f in means.values}
    linear = recombined(groups, standing)
    value = tidy(recombined(groups, means.values), law.region)
    if parts(value, (sp.polygamma, sp.gamma, sp.besseli)):
        value = shortest(value, tidy_special(value, law.region))
    points = [point | {standing[f]: _mean(law, f, point) for f in standing} for point in _points(law)]
    require(linear, partial(_mean, law, _curvature(law, pair)), points)
    put_in = because(filled(linear, {standing[f]: means.values[f] for f in standing}), "expectations_in")
    return because(linear, "by_linearity"), *chain(linear, [put_in, Link(value)], points).links


def _over_cells(law: Law, cells: tuple[Cell, ...], pair: Pair) -> tuple[Link, ...]:
    terms = [product(-cell.curvatures[_derivative_name(law, *pair)], cell.probability) for cell in cells]
    weighted = sp.Add(*terms)
    # Σ p′p′/p is often shorter than one fraction.
    squares = (product(*(derivative(p, parameter) for parameter in pair), 1 / p) for _, p in law.table)
    value = shortest(tidy(weighted, law.region), sp.Add(*(tidy(term, law.region) for term in squares)))
    by_cell = sp.Add(*(term for term in terms if term != 0), evaluate=False)
    return chain(weighted, [because(by_cell, "weight_cells"), Link(value)], _points(law)).links


def _left_standing(law: Law, pair: Pair) -> Chain:
    row, support = _curvature(law, pair), law.support
    weighted = sp.Mul(row, quantities.density(law, law.variable), evaluate=False)
    links = [Link(expected(row, law))]
    if not support.conditions and (support.integer or not support.values):
        whole = (sp.Sum if support.integer else sp.Integral)(weighted, (law.variable, support.lower, support.upper))
        links = [because(whole, "left_standing")]
    return Chain(quantities.entry("I", law, *pair), tuple(links))
