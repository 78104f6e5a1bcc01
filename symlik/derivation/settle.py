"""From a model as written to a `Law`: every domain known, and the formula shown to be a distribution."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import sympy as sp

from symlik.algebra.breaks import needs_of
from symlik.algebra.evaluate import UnevaluableError
from symlik.algebra.forms import mentions, symbols_in
from symlik.algebra.law import Assumption, Law
from symlik.algebra.limit import within
from symlik.algebra.logs import real_form
from symlik.algebra.tidy import factorised
from symlik.derivation.cases import from_table, with_spikes, without_cases
from symlik.derivation.inference import COUNTS, usual_supports, widest_ranges, with_domains
from symlik.derivation.validity import Flaw, describe, first_flaw, mixing_weights, not_a_density
from symlik.errors import ModelError
from symlik.model.domains import assumed, from_condition, intersection
from symlik.model.model import Model
from symlik.model.specification import Specification
from symlik.notation.domain import BINARY, REALS, Domain
from symlik.notation.printing import plain

_SECONDS = 10.0


@lru_cache(maxsize=256)
def settle(model: Model) -> Law:
    stated = model.specification
    if not stated.parameters:
        remedy = f"Write the density with a symbol other than {stated.variable} for what is to be estimated."
        raise ModelError("The model has no parameter.", remedy, "no_parameter")
    errors = []
    for density in stated.readings or (from_table(stated.table, stated.variable),):
        try:
            if law := within(_SECONDS, _settled, stated, density):
                return law
            raise ModelError("The density is too large to check within the work limit.", "State its domains.", "limit")
        except (ModelError, UnevaluableError) as error:
            errors.append(error)
    raise ModelError(*errors[0].args)


def _settled(stated: Specification, written: sp.Expr) -> Law:
    density, span, table = (written, REALS, stated.table) if stated.table else without_cases(written, stated.variable)
    hints = {symbol.name: assumed(symbol) for symbol in stated.originals}
    unsaid = {symbol: hints.get(symbol.name) or REALS for symbol, domain in stated.declared.items() if domain is None}
    trials = {new: COUNTS for _, new in stated.renamed if new in unsaid} | _counts(stated, density, unsaid)
    whole = {symbol: trials.get(symbol, bound) for symbol, bound in unsaid.items() if symbol in trials or bound.integer}
    parameters, known, covariates = (
        {symbol: domain or whole.get(symbol, unsaid[symbol]) for symbol, domain in group}
        for group in (stated.parameters, stated.known, stated.covariates)
    )
    support = stated.support if span == REALS else _overlap(stated.support, span)
    draft = Law(stated.name, stated.variable, density, support or span, parameters, known, covariates, table=table)
    _require_used(draft)
    bounds = {symbol: bound for symbol, bound in unsaid.items() if symbol not in whole}
    if stated.support is None:
        span = intersection(span, hint) if (hint := hints.get(stated.variable.name)) and not span.free_symbols else span
        law = _on_the_only_support(draft, usual_supports(draft, span), bounds)
    else:
        law = _proved(draft, bounds)
    if law.log_density.has(sp.zoo, sp.nan):
        raise ModelError("The formula has no logarithm.", "Look for a power of 0, or a division by 0.", "not_a_density")
    taken = [Assumption(new, renamed_from=old) for old, new in stated.renamed]
    if stated.support is None and law.support != span:
        taken.append(Assumption(law.variable, law.support))
    taken += [
        Assumption(symbol, law.region.domains[symbol])
        for symbol, domain in stated.declared.items()
        if law.region.domains[symbol] != (domain or hints.get(symbol.name))
    ]
    return replace(law, assumptions=tuple(taken)) if taken else law


def _overlap(support: Domain | None, span: Domain) -> Domain:
    if support is None or support == REALS:
        return span
    lower, upper = (span if end.is_infinite else support for end in (support.lower, support.upper))
    ends = Domain(lower.lower, upper.upper, lower.lower_closed, upper.upper_closed)
    return intersection(support, ends if span.free_symbols else span)


def _counts(stated: Specification, density: sp.Expr, unsaid: dict[sp.Symbol, Domain]) -> dict[sp.Symbol, Domain]:
    """Names that can only be whole numbers: the end of a run of integers, or a number of trials."""
    ends = [stated.support.lower, stated.support.upper] if stated.support and stated.support.integer else []
    tops = [node.args[0] for node in density.atoms(sp.binomial)]
    return {symbol: COUNTS for symbol in unsaid if symbol in (*ends, *tops)}


def _require_used(law: Law) -> None:
    for parameter in law.parameters:
        if parameter not in symbols_in(law.density) | law.support.free_symbols:
            cause = f"The parameter {parameter} appears neither in the density nor in its support."
            raise ModelError(cause, "Check its spelling, or leave it out.", "unused_parameter")


def _attempt(draft: Law, bounds: dict[sp.Symbol, Domain]) -> tuple[Law, Flaw | None]:
    # On a list of values, the signs of the probabilities say all there is to say.
    if bounds and not (draft.support.values and not first_flaw(_restricted(draft))):
        found = widest_ranges(_restricted(draft), bounds)
        if isinstance(found, Flaw):
            return draft, found
        draft = with_domains(draft, found)
    law = _restricted(draft)
    return law, first_flaw(law)


def _proved(draft: Law, bounds: dict[sp.Symbol, Domain]) -> Law:
    law, flaw = _attempt(_where_real(draft, bounds), bounds)
    if (flaw and flaw.value < 0) or (not flaw and mixing_weights(law) and not law.region.nonnegative(law.density)):
        # Weights are held positive only if need be: a zero-deflated model has a negative one.
        for weight in mixing_weights(law):
            law = _requiring(law, weight) if law.region.sign(weight) is None else law
        flaw = first_flaw(law)
    if flaw:
        raise not_a_density(law, flaw)
    return law


def _on_the_only_support(draft: Law, supports: list[Domain], bounds: dict[sp.Symbol, Domain]) -> Law:
    if len(supports) == 1:
        return _proved(replace(draft, support=supports[0]), bounds)
    attempts = []
    for support in supports:
        with suppress(ModelError):
            attempts.append(_attempt(replace(draft, support=support), bounds))
    # A binomial formula is zero beyond its number of trials, which is no support at all.
    fitting = [law for law, flaw in attempts if not flaw and not _vanishes_somewhere(law)]
    if len(fitting) == 1:
        return fitting[0]
    remedy = 'State it, for example support="(0, theta]" (on the command line, --support).'
    if fitting:
        choices = " and on ".join(plain(law.support) for law in fitting)
        raise ModelError(
            f"The formula is a distribution both on {choices}, so its support is unclear.", remedy, "support"
        )
    totals = [(law, flaw) for law, flaw in attempts if flaw and flaw.total is not None and 0 < flaw.total < 1e9]
    shown = totals or [(law, flaw) for law, flaw in attempts if flaw and flaw.point][:2]
    found = "; it ".join(describe(law, flaw) for law, flaw in shown[:3] if flaw)
    remedy = f"Check the formula, or the support if it is another. {remedy}"
    if draft.variable not in symbols_in(draft.density):
        remedy += f" If the variable is not called {draft.variable}, say so with variable= (--variable)."
    raise ModelError(f"The formula totals 1 on none of the usual supports: it {found}.", remedy, "not_a_density")


def _vanishes_somewhere(law: Law) -> bool:
    factors = [factor for factor in sp.Mul.make_args(law.density) if not mentions(factor, law.parameters)]
    at_ends = [end for end in (law.support.lower, law.support.upper) if law.support.integer and end.is_Integer]
    counted = [factor for factor in factors if factor.has(sp.binomial)]
    return any(law.density.subs(law.variable, end) == 0 for end in at_ends) or not all(
        map(law.region.positive, counted)
    )


def _where_real(law: Law, bounds: dict[sp.Symbol, Domain]) -> Law:
    """The density is zero where its formula is not real."""
    needs = [need for need in needs_of(law.density) if mentions(need, [law.variable]) and not mentions(need, bounds)]
    unmet = [need for need in needs if law.region.sign(need) is None and need not in law.support.conditions]
    if not unmet or law.support.discrete:
        return law
    return replace(
        law, support=intersection(law.support, from_condition(sp.And(*(n > 0 for n in unmet)), law.variable))
    )


def _restricted(law: Law) -> Law:
    """The law without the values of its constants that make a probability negative or the formula not real."""
    if law.support == Domain.integers(*BINARY.values):
        law = replace(law, support=BINARY)
    probabilities = [probability for _, probability in law.table] or [law.density]
    if law.support.values and not law.table and not law.covariates:
        probabilities = [law.density.subs(law.variable, value) for value in law.support.values]
    needs = [*needs_of(law.density), *(p for p in probabilities if law.support.values)]
    if law.support.lower.is_finite is not False and law.support.upper.is_finite is not False:
        needs += [] if law.support.discrete else [law.support.upper - law.support.lower]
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
