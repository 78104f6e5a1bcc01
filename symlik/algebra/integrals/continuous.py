"""Expectations under a density: change the variable until every term of the integrand has a rule."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from symlik.algebra.calculus import derivative
from symlik.algebra.integrals import monomials, pieces, rules
from symlik.algebra.integrals.candidates import candidates
from symlik.algebra.integrals.changes import Change
from symlik.algebra.integrals.monomials import UNIT, Form, Intractable, Monomial
from symlik.algebra.integrals.general import integrated_by_sympy
from symlik.algebra.integrals.kernels import kernel_of
from symlik.algebra.integrals.moments import Moment, Part, Route, Standard, Substitution
from symlik.algebra.integrals.rewriter import Rewriter
from symlik.algebra.integrals.shapes import Shape, Span, convergence, shape_of
from symlik.algebra.integrals.special import gammas_cancelled, with_gammas
from symlik.algebra.law import Law
from symlik.notation.domain import Domain

NAMES = ("u", "v", "w", "z", "t", "y", "s")


class Transformed:
    """A density after one change of variable."""

    def __init__(self, density: sp.Expr, x: sp.Symbol, change: Change) -> None:
        u, image = change.symbol, Domain(*change.ends)
        self.change = change
        self.rewriter = rewriter = Rewriter(u, change.region.extended({u: image}))
        self.span = Span(*change.ends, rewriter)
        self.branches = [{x: rewriter.form(inverse)} for inverse in change.inverses]
        self.densities = [
            rewriter.collapsed(
                monomials.multiply(
                    rewriter.collapsed(rewriter.form(density, branch)),
                    rewriter.absolute(rewriter.form(derivative(inverse, u))),
                )
            )
            for branch, inverse in zip(self.branches, change.inverses, strict=True)
        ]
        parts = self.parts(monomials.add(self.densities))
        self.shapes = [(shape_of(part, rewriter), constant) for part, constant in parts.items()]
        self._standards: dict[tuple[Monomial, Monomial], tuple[Standard, list[sp.Expr]]] = {}

    @cached_property
    def substitution(self) -> Substitution:
        change, first = self.change, self.densities[0]
        kernel = None
        if len(first) == 1 and all(density == first for density in self.densities):
            with suppress(Intractable):
                kernel = kernel_of(shape_of(self.kernel_part, self.rewriter), self.span)
        return Substitution(change.symbol, change.formula, Domain(*change.ends), kernel, len(change.inverses) > 1)

    @cached_property
    def kernel_part(self) -> Monomial:
        return next(iter(monomials.split(self.densities[0], self.change.symbol)))

    def parts(self, form: Form) -> dict[Monomial, Form]:
        """The form's terms in the new variable, each with its constant coefficient."""
        rewriter = self.rewriter
        keep = 1 - rewriter.symbol if self.change.ends == (0, 1) else None
        parts = monomials.split(rewriter.expanded(form, varying_only=True, keep=keep), rewriter.symbol)
        return {part: constant for part, sums in parts.items() if (constant := rewriter.collapsed(sums))}

    def _fewest_parts(self, form: Form) -> dict[Monomial, Form]:
        """Terms that differ by a rational factor go over a common denominator, if that makes fewer of them."""
        groups: dict[Monomial, list[Form]] = defaultdict(list)
        for part, constant in self.parts(form).items():
            key = frozenset(pair for pair in part if pair[0].is_Function or not pair[1].is_Integer)
            groups[key].append(monomials.multiply({part: sp.S.One}, constant))
        found: dict[Monomial, Form] = {}
        for group in groups.values():
            apart = monomials.split(monomials.add(group), self.change.symbol)
            together = self.parts(self.rewriter.collapsed(monomials.add(group))) if len(group) > 1 else apart
            found |= together if len(together) < len(apart) else apart
        return dict(sorted(found.items(), key=lambda item: sp.default_sort_key(monomials.product_of(item[0]))))

    def moment(self, term: sp.Expr, piece: Domain | None = None) -> Moment:
        """The term's expectation, or its contribution from one piece of the support."""
        substitution = replace(self.substitution, kernel=None, piece=piece) if piece else self.substitution
        values = [self.rewriter.form(_in_exponentials(term), branch) for branch in self.branches]
        if substitution.kernel:
            weights, kernel = [monomials.number(sp.Rational(1, len(values)))] * len(values), self.kernel_part
        else:
            weights, kernel = self.densities, UNIT
        parts = self._fewest_parts(monomials.add(map(monomials.multiply, values, weights)))
        found = [self._standard(part, kernel) for part in parts]
        pairs = [(monomials.expression(constant), std) for constant, (std, _) in zip(parts.values(), found, strict=True)]
        shown = tuple(standard for _, standard in pairs if standard.term != 1 or not kernel)
        part = Part(substitution, sp.Add(*(constant * standard.term for constant, standard in pairs)), shown)
        value = sp.Add(*(constant * standard.value for constant, standard in pairs))
        conditions = [margin for _, margins in found for margin in margins]
        # What cancels between the two sides of a fold must converge too: the Cauchy law has no mean.
        for cancelled in self._fewest_parts(monomials.multiply(values[0], weights[0])) if values[1:] else ():
            if cancelled not in parts and not any(base.has(sp.acos) for base, _ in cancelled):
                conditions += self._margins(self._shape(cancelled, kernel))
        return Moment(term, value, Route((part,)), tuple(conditions))

    def _shape(self, part: Monomial, kernel: Monomial) -> Shape:
        (integrand,) = monomials.term([*part, *kernel])
        return shape_of(integrand, self.rewriter)

    def _margins(self, shape: Shape) -> list[sp.Expr]:
        """The conditions for convergence that the domain does not already meet."""
        region = self.change.region
        margins = [margin for margin in convergence(shape, self.span) if region.sign(margin) != 1]
        if any(region.nonnegative(-margin) for margin in margins):
            raise Intractable
        return margins

    def _standard(self, part: Monomial, kernel: Monomial) -> tuple[Standard, list[sp.Expr]]:
        if (part, kernel) not in self._standards:
            shape = self._shape(part, kernel)
            margins = self._margins(shape)
            value, rule = rules.integral(shape, self.span)
            if kernel:
                value = gammas_cancelled(value / self._mass)
            self._standards[part, kernel] = Standard(monomials.product_of(part), value, rule), margins
        return self._standards[part, kernel]

    @cached_property
    def _mass(self) -> sp.Expr:
        return rules.integral(shape_of(self.kernel_part, self.rewriter), self.span)[0]


class Stretch:
    """A density on an interval, with the changes of variable tried on it so far."""

    def __init__(self, density: sp.Expr, whole: Change) -> None:
        self.whole = whole
        self._fresh = self._ranked(with_gammas(_in_exponentials(density)))
        self._found: list[Transformed] = []

    def _ranked(self, density: sp.Expr) -> Iterator[Transformed]:
        """Standard kernels first, and then the rest, which are simplest with no substitution at all."""
        x, others = self.whole.formula, []
        for change in candidates(density, self.whole):
            try:
                transformed = Transformed(density, x, change)
            except Intractable:
                continue
            if transformed.substitution.kernel:
                yield transformed
            else:
                others.append(transformed)
        yield from sorted(others, key=lambda other: other.change.formula != x)

    def __iter__(self) -> Iterator[Transformed]:
        yield from self._found[:]
        for transformed in self._fresh:
            self._found.append(transformed)
            yield transformed

    def moments(self, term: sp.Expr, piece: Domain | None = None) -> Iterator[Moment]:
        for transformed in self:
            with suppress(Intractable):
                yield transformed.moment(term, piece)


class Integrator:
    def __init__(self, law: Law) -> None:
        self.law = law
        self._stretches: dict[tuple[sp.Expr, sp.Expr, sp.Expr], Stretch] = {}
        taken = {symbol.name for symbol in (*law.parameters, *law.known, *law.columns)}
        free = [name for name in NAMES if name not in taken and name.upper() not in taken]
        self.symbol = sp.Symbol(free[0] if free else "u" * (1 + max(map(len, taken))))

    def stretch(self, density: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> Stretch:
        if (key := (density, lower, upper)) not in self._stretches:
            whole = pieces.identity(self.law.variable, self.symbol, lower, upper, self.law.region)
            self._stretches[key] = Stretch(density, whole)
        return self._stretches[key]

    def moments(self, term: sp.Expr) -> Iterator[Moment]:
        """The expectation by each route that reaches one, not yet verified."""
        law = self.law
        whole = self.stretch(law.density, law.support.lower, law.support.upper)
        first = next(iter(whole), None)
        if standard := first is not None and first.substitution.kernel is not None:
            yield from whole.moments(term)
        with suppress(Intractable):
            yield self._piecewise(term, whole.whole)
        if not standard:
            yield from whole.moments(term)
        with suppress(Intractable):
            yield integrated_by_sympy(term, law)

    def _piecewise(self, term: sp.Expr, whole: Change) -> Moment:
        law = self.law
        if not (points := pieces.breaks(sp.Tuple(law.density, term), whole)):
            raise Intractable
        found = []
        for lower, upper in pairwise([whole.lower, *points, whole.upper]):
            inside = pieces.between(lower, upper)
            density, plain = (pieces.resolved(part, law.variable, inside, law.region) for part in (law.density, term))
            if monomials.canonical(lower) != monomials.canonical(upper) and 0 not in (density, plain):
                found.append(next(self.stretch(density, lower, upper).moments(plain, Domain(lower, upper)), None))
        moments = [moment for moment in found if moment]
        if len(moments) < len(found):
            raise Intractable
        route = Route(tuple(part for moment in moments for part in moment.route.parts))
        conditions = tuple(condition for moment in moments for condition in moment.conditions)
        return Moment(term, sp.Add(*(moment.value for moment in moments)), route, conditions)


def _in_exponentials(expr: sp.Expr) -> sp.Expr:
    return expr.rewrite([HyperbolicFunction], sp.exp) if expr.has(HyperbolicFunction) else expr
