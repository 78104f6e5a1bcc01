"""The expected information, with each expectation taken by the cheapest route that applies."""

from dataclasses import dataclass, field
from functools import partial

import sympy as sp

from symlik.algebra.calculus import derivative
from symlik.algebra.forms import mentions, parts, product, shortest, size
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
from symlik.derivation.moment_steps import MomentWorking, moment_links, moment_working
from symlik.derivation.score import Pair, as_random, pairs, regular_parameters, row_derivative
from symlik.notation.symbols import Expectation, Filled, Partial, Quantity, Random

_CHECKS = 2


@dataclass(frozen=True)
class Information(Step):
    template = "information"
    parameters: tuple[sp.Symbol, ...]
    derivatives: tuple[Chain, ...]
    by_score: tuple[Chain, ...]
    """The expectations that follow from E[score] = 0."""
    by_table: bool
    moments: MomentWorking | None
    by_substitution: MomentWorking | None
    chains: tuple[Chain, ...]
    entries: dict[Pair, sp.Expr | None]
    matrix: Chain | None


def _row_derivative(law: Law, *by: sp.Symbol) -> Chain:
    left = Partial(quantities.log_density(law, Random.of(law.variable)), *by)
    return Chain(left, (Link(as_random(row_derivative(law, *by), law)),))


def _expected(row: sp.Expr, law: Law) -> sp.Expr:
    return Expectation(as_random(row, law))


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
    x = law.variable
    cells = {equals(x, value): probability for value, probability in law.table}
    means = _Means(law, Identities(law, (x,), False, {}) if cells else identities(law, (x,)), dict(cells))
    chains, entries = [], {}
    for pair in pairs(law):
        found = attempt(_entry, means, pair)
        entries[pair] = found.result if found else None
        chains.append(found or _left_standing(law, pair))
    by_score = tuple(Chain(_expected(factor, law), (Link(means.values[factor]),)) for factor in means.used_from_score)
    for line, factor in zip(by_score, means.used_from_score, strict=True):
        require(line.result, partial(_mean, law, factor), _points(law))
    moments, whole = (moment_working(found, law) if found else None for found in (means.moments, means.whole))
    regular = regular_parameters(law)
    matrix = None
    if len(regular) > 1 and None not in entries.values():
        matrix = Chain(Quantity("I", *regular), (Link(symmetric(entries, regular)),))
    derivatives = tuple(_row_derivative(law, *by) for by in (*zip(regular), *pairs(law)))
    return Information(regular, derivatives, by_score, bool(cells), moments, whole, tuple(chains), entries, matrix)


def symmetric(
    entries: "dict[Pair, sp.Expr | None] | dict[Pair, sp.Expr]", order: tuple[sp.Symbol, ...]
) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix([[entries.get((a, b), entries.get((b, a))) for b in order] for a in order])


def _points(law: Law) -> list[Trial]:
    return [point for point in law.region.points(_CHECKS + 1) if abs(grid(law, point).total - 1) < 1e-6][:_CHECKS]


def _mean(law: Law, row: sp.Expr, point: Trial) -> float:
    return grid(law, point).mean(row)


def _curvature(law: Law, pair: Pair) -> sp.Expr:
    return -row_derivative(law, *pair)


def _entry(means: _Means, pair: Pair) -> Chain | None:
    law, row = means.law, _curvature(means.law, pair)
    left, groups = quantities.entry("I", law, *pair), means.known.groups(row)
    if not mentions(row, [law.variable]):
        found = chain(left, [because(row, "nothing_random"), Link(tidy(row, law.region))], law.region.points(_CHECKS))
    elif means.covers(groups):
        found = _by_linearity(means, pair, groups)
    elif moment := expectations([row], law)[0]:
        value = shortest(moment.value, tidy(moment.value, law.region))
        means.whole.append(moment)
        links = moment_links(moment, law)
        found = Chain(
            left, (Link(_expected(row, law)), *links, *([Link(value)] if size(value) < size(moment.value) else []))
        )
    else:
        return None
    # Against the variance of the score, which shares no step with the route taken.
    squared = sp.Mul(*(row_derivative(law, parameter) for parameter in pair), evaluate=False)
    require(found.result, partial(_mean, law, squared), _points(law))
    return found


def _by_linearity(means: _Means, pair: Pair, groups: Groups) -> Chain:
    law = means.law
    factors = [f for _, combination in groups for f in combination if f in means.values]
    standing = {factor: _expected(factor, law) for factor in factors}
    linear = recombined(groups, standing)
    used = sp.Tuple(*(sp.Tuple(standing[factor], means.values[factor]) for factor in standing))
    raw = recombined(groups, means.values)
    value = tidy(raw, law.region)
    if law.table:
        value = shortest(value, _over_cells(law, pair))
    if parts(value, (sp.polygamma, sp.gamma, sp.besseli)):
        value = shortest(value, tidy_special(value, law.region))
    links = [because(linear, "by_linearity"), because(Filled(linear, used), "expectations_in"), Link(value)]
    points = [point | {standing[f]: _mean(law, f, point) for f in standing} for point in _points(law)]
    require(linear, partial(_mean, law, _curvature(law, pair)), points)
    rest = chain(quantities.entry("I", law, *pair), links[1:], points)
    return Chain(rest.left, (links[0], *rest.links))


def _over_cells(law: Law, pair: Pair) -> sp.Expr:
    """Σ p′p′/p, which is often shorter than one fraction."""
    terms = (product(*(derivative(p, parameter) for parameter in pair), 1 / p) for _, p in law.table)
    return sp.Add(*(tidy(term, law.region) for term in terms))


def _left_standing(law: Law, pair: Pair) -> Chain:
    row, support = _curvature(law, pair), law.support
    weighted = sp.Mul(row, quantities.density(law, law.variable), evaluate=False)
    links = [Link(_expected(row, law))]
    if not support.conditions and (support.integer or not support.values):
        whole = (sp.Sum if support.integer else sp.Integral)(weighted, (law.variable, support.lower, support.upper))
        links = [because(whole, "left_standing")]
    return Chain(quantities.entry("I", law, *pair), tuple(links))
