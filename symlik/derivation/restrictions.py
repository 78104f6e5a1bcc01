"""What a formula itself rules out: values at which it is not real, or gives a negative probability."""

from dataclasses import replace

import sympy as sp

from symlik.algebra.breaks import needs_of
from symlik.algebra.forms import mentions, symbols_in
from symlik.algebra.law import Law
from symlik.algebra.logs import real_form
from symlik.algebra.tidy import factorised
from symlik.derivation.cases import with_spikes
from symlik.derivation.inference import with_domains
from symlik.model.domains import from_condition, intersection
from symlik.notation.domain import BINARY, Domain


def where_real(law: Law, bounds: dict[sp.Symbol, Domain]) -> Law:
    """The density is zero where its formula is not real."""
    needs = [need for need in needs_of(law.density) if mentions(need, [law.variable]) and not mentions(need, bounds)]
    unmet = [need for need in needs if law.region.sign(need) is None and need not in law.support.conditions]
    if not unmet or law.support.discrete or law.support.free_symbols & bounds.keys():
        return law
    return replace(
        law, support=intersection(law.support, from_condition(sp.And(*(n > 0 for n in unmet)), law.variable))
    )


def restricted(law: Law) -> Law:
    """The law without the values of its constants that make a probability negative or the formula not real."""
    if law.support == Domain.integers(*BINARY.values):
        law = replace(law, support=BINARY)
    probabilities = [probability for _, probability in law.table]
    if law.support.values and not law.table and not law.covariates:
        probabilities = [law.density.subs(law.variable, value) for value in law.support.values]
    # In "x > 0, θ < 2" the second part is about the parameter, not the support.
    stated = law.support.conditions
    if not all(mentions(condition, law.columns) for condition in stated):
        about_rows = tuple(condition for condition in stated if mentions(condition, law.columns))
        law = replace(law, support=replace(law.support, conditions=about_rows))
    needs = [*stated, *needs_of(law.density), *probabilities]
    needs = [need for need in needs if symbols_in(need) and not mentions(need, law.columns)]
    for need in sorted(needs, key=lambda need: len(symbols_in(need))):
        if not law.region.nonnegative(need):
            law = _requiring(law, need)
    density = law.density if law.table else real_form(with_spikes(law), law.region)
    conditions = tuple(c for c in law.support.conditions if not _always(law, c))
    if density == law.density and conditions == law.support.conditions:
        return law
    return replace(law, density=density, support=replace(law.support, conditions=conditions))


def _always(law: Law, condition: sp.Expr) -> bool:
    return replace(law, support=replace(law.support, conditions=())).region.sign(condition) == 1


def _requiring(law: Law, need: sp.Expr) -> Law:
    factors = sp.Mul.make_args(factorised(need, law.region))
    need = sp.Mul(*(factor for factor in factors if law.region.sign(factor) != 1))
    need = need.base if need.is_Pow and need.exp.is_odd else need
    if len(symbols_in(need)) == 1:
        (symbol,) = symbols_in(need)
        half_line = from_condition(need > 0, symbol)
        if not half_line.conditions:
            return with_domains(law, {symbol: intersection(law.region.domains[symbol], half_line)})
    return replace(law, constraints=(*law.constraints, need))


def with_positive_weights(law: Law) -> Law:
    """Only if the density would otherwise go negative: a zero-deflated model has a negative weight."""
    weights = _mixing_weights(law)
    for weight in () if not weights or law.region.nonnegative(law.density) else weights:
        law = _requiring(law, weight) if law.region.sign(weight) is None else law
    return law


def _mixing_weights(law: Law) -> list[sp.Expr]:
    """The brackets, free of the data, that multiply the components of a mixture: 1 − p − q."""
    sums = [f for f in sp.Mul.make_args(law.density) if f.is_Add and all(mentions(t, [law.variable]) for t in f.args)]
    factors = (factor for mixture in sums for term in mixture.args for factor in sp.Mul.make_args(term))
    return [factor for factor in factors if factor.is_Add and not mentions(factor, law.columns)]
