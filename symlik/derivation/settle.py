"""From a model as written to a `Law`: every domain known, and the formula shown to be a distribution."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import sympy as sp

from symlik.algebra.evaluate import UnevaluableError
from symlik.algebra.forms import mentions, parts, symbols_in
from symlik.algebra.law import Assumption, Law
from symlik.algebra.limit import within
from symlik.derivation.cases import from_table, without_cases
from symlik.derivation.inference import COUNTS, usual_supports, widest_ranges, with_domains
from symlik.derivation.restrictions import restricted, where_real, with_positive_weights
from symlik.derivation.validity import Flaw, describe, first_flaw, not_a_density
from symlik.errors import ModelError
from symlik.model.domains import assumed, intersection
from symlik.model.model import Model
from symlik.model.specification import Specification
from symlik.notation.domain import REALS, Domain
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
    hints = {sp.Symbol(symbol.name): domain for symbol in stated.originals if (domain := assumed(symbol))}
    unsaid = {symbol: hints.get(symbol, REALS) for symbol, domain in stated.declared.items() if domain is None}
    unsaid |= {symbol: whole for symbol, whole in _counts(stated, density).items() if symbol in unsaid}
    parameters, known, covariates = (
        {symbol: domain or unsaid[symbol] for symbol, domain in group}
        for group in (stated.parameters, stated.known, stated.covariates)
    )
    support = _overlap(stated.support, span)
    draft = Law(stated.name, stated.variable, density, support, parameters, known, covariates, table=table)
    _require_used(draft)
    if stated.variable in hints and not span.free_symbols:
        span = intersection(span, hints[stated.variable])
    supports = [support] if stated.support else usual_supports(draft, span)
    law = _on_the_only_support(
        draft, supports, {symbol: bound for symbol, bound in unsaid.items() if not bound.integer}
    )
    if law.log_density.has(sp.zoo, sp.nan):
        raise ModelError("The formula has no logarithm.", "Look for a power of 0, or a division by 0.", "not_a_density")
    said = {stated.variable: law.support if stated.support else span} | {
        symbol: domain or hints.get(symbol) for symbol, domain in stated.declared.items()
    }
    taken = [Assumption(new, renamed_from=old) for old, new in stated.renamed]
    taken += [Assumption(name, found) for name in said if (found := law.region.domains[name]) != said[name]]
    return replace(law, assumptions=tuple(taken)) if taken else law


def _overlap(support: Domain | None, span: Domain) -> Domain:
    if support is None or support == REALS:
        return span
    if span == REALS:
        return support
    lower, upper = (span if end.is_infinite else support for end in (support.lower, support.upper))
    ends = Domain(lower.lower, upper.upper, lower.lower_closed, upper.upper_closed)
    return intersection(support, ends if span.free_symbols else span)


def _counts(stated: Specification, density: sp.Expr) -> dict[sp.Expr, Domain]:
    """What can only be a whole number: a number of trials, or an end of a run of integers."""
    trials = [*(node.args[0] for node in parts(density, sp.binomial)), *(new for _, new in stated.renamed)]
    found = dict.fromkeys(trials, COUNTS)
    if stated.support and stated.support.integer:
        found |= {stated.support.lower: Domain.integers(sp.S.Zero), stated.support.upper: COUNTS}
    return found


def _require_used(law: Law) -> None:
    for parameter in law.parameters:
        if parameter not in symbols_in(law.density) | law.support.free_symbols:
            cause = f"The parameter {parameter} appears neither in the density nor in its support."
            raise ModelError(cause, "Check its spelling, or leave it out.", "unused_parameter")


def _attempt(draft: Law, bounds: dict[sp.Symbol, Domain]) -> tuple[Law, Flaw | None]:
    # On a list of values, the signs of the probabilities say all there is to say.
    if bounds and not (draft.support.values and not first_flaw(restricted(draft))):
        found = widest_ranges(restricted(draft), bounds)
        if isinstance(found, Flaw):
            return draft, found
        draft = with_domains(draft, found)
    law = restricted(draft)
    return law, first_flaw(law)


def _proved(draft: Law, bounds: dict[sp.Symbol, Domain]) -> Law:
    law, flaw = _attempt(where_real(draft, bounds), bounds)
    if (weighted := with_positive_weights(law)) is not law:
        law, flaw = weighted, first_flaw(weighted)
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
    """As a binomial formula does beyond its number of trials, which is then no support at all."""
    ends = [end for end in (law.support.lower, law.support.upper) if law.support.integer and end.is_Integer]
    counted = [part for part in parts(law.density, sp.binomial) if not mentions(part, law.parameters)]
    zero_at_an_end = any(law.density.subs(law.variable, end) == 0 for end in ends)
    return zero_at_an_end or not all(map(law.region.positive, counted))
