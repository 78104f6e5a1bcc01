"""The second derivatives at the maximum: the observed information, and the check that it is a maximum."""

from dataclasses import dataclass
from enum import StrEnum

import sympy as sp

from symlik.algebra.evaluate import Evaluator
from symlik.algebra.forms import mentions, parts, product, size, substitute
from symlik.algebra.law import Law
from symlik.algebra.maxima import Formulas
from symlik.algebra.region import Signs
from symlik.algebra.sampling import Sampling
from symlik.algebra.separate import equals
from symlik.algebra.sums import total
from symlik.algebra.tidy import tidy
from symlik.algebra.trials import Trial
from symlik.derivation import quantities
from symlik.derivation.chain import Chain, Link, Step
from symlik.derivation.checking import RefutedError, because, chain, require
from symlik.derivation.identities import identities, recombined
from symlik.derivation.likelihood import Likelihoods
from symlik.derivation.score import Pair, pairs, regular_parameters, row_derivative, sample_derivative, score_chain
from symlik.notation.symbols import Count, Filled, Observed, Total


class Shape(StrEnum):
    CONCAVE = "concave"
    """For every parameter value, so that a stationary point is the one maximum."""
    PEAKED = "peaked"
    """At any stationary point."""
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Curvature:
    entries: dict[Pair, sp.Expr]
    """−ℓ″ at the estimate."""
    chains: tuple[Chain, ...]
    at_maximum: tuple[sp.Eq, ...]
    """What the score equations say of the sums, as far as the chains use it."""


@dataclass(frozen=True)
class SecondOrder(Step):
    template = "second_order"
    parameters: tuple[sp.Symbol, ...]
    chains: tuple[Chain, ...]
    shape: Shape
    at_estimate: Curvature | None
    determinant: sp.Expr | None
    diagonal: bool
    solved: bool


def curvature(forms: Likelihoods, formulas: Formulas) -> Curvature:
    sampling, law = forms.sampling, forms.law
    known = identities(law, (law.variable,) if sampling.single else law.columns)

    def summed(factor: sp.Expr) -> sp.Expr:
        return factor if sampling.single else total(factor, law)

    sums = {
        summed(factor): sampling.hatted(sp.Add(*(product(c, summed(constant)) for constant, c in value.items())))
        for factor, value in known.values.items()
    }
    sums = {sampling.hatted(statistic): value for statistic, value in sums.items()}
    trials = [_at_maximum(trial, sums) for trial in sampling.checks]
    entries, chains, used = {}, [], {}
    for pair in pairs(law):
        first = sampling.hatted(-sample_derivative(sampling, *pair))
        groups = known.groups(-row_derivative(law, *pair))
        written = (
            sampling.hatted(recombined(groups, {f: summed(f) for _, c in groups for f in c})) if known.opened else first
        )
        needed = {statistic: value for statistic, value in sums.items() if written.has(statistic)}
        left = quantities.entry("I_obs", law, *map(sampling.hatted, pair) if len(law.parameters) == 1 else pair)
        links = list(chain(left, [Link(first), because(written, "multiply_out")], sampling.checks).links)
        value = tidy(substitute(written, needed), sampling)
        if needed and (not known.unsettled(row_derivative(law, *pair)) or size(value) < size(first)):
            filled = Filled(written, sp.Tuple(*(sp.Tuple(*item) for item in needed.items())))
            links += chain(left, [because(filled, "score_equation"), Link(value)], trials).links
            used |= needed
        elif law.table and (value := _by_counts(forms, pair, formulas)) is not None:
            links.append(because(value, "score_equation"))
        else:
            links += chain(left, [links.pop(), Link(_simpler(first, sampling))], sampling.checks).links
        entries[pair] = links[-1].value
        chains.append(forms.shortened(Chain(left, tuple(links))))
    _require_identities(sampling, sums, trials)
    equations = (sp.Eq(substitute(s, forms.abbreviations), value, evaluate=False) for s, value in used.items())
    return Curvature(entries, tuple(chains), tuple(equations))


def _outcomes(law: Law) -> list[sp.Symbol]:
    random = [column for column in law.columns if column not in law.covariates]
    return [*random, *map(Observed.of, random)]


def _simpler(expr: sp.Expr, sampling: Sampling) -> sp.Expr:
    tidied = tidy(expr, sampling) if size(expr) < 40 else expr
    return tidied if size(tidied) < size(expr) - 1 else expr


def _at_maximum(trial: Trial, sums: dict[sp.Expr, sp.Expr]) -> Trial:
    at = Evaluator(trial)
    return trial | {statistic: at(value) for statistic, value in sums.items()}


def _require_identities(sampling: Sampling, sums: dict[sp.Expr, sp.Expr], trials: list[Trial]) -> None:
    """With the sums at their claimed values, every score in which no other sum is left must vanish."""
    law = sampling.law
    for parameter in regular_parameters(law) if sums and not sampling.single else ():
        groups = identities(law, law.columns).groups(row_derivative(law, parameter))
        score = sampling.hatted(recombined(groups, {f: total(f, law) for _, c in groups for f in c}))
        random = [part for part in parts(score, (Total, Count)) if mentions(part, _outcomes(law))]
        if all(part in sums for part in random):
            require(score, lambda _: 0.0, trials, 1e-7)


def _by_counts(forms: Likelihoods, pair: Pair, formulas: Formulas) -> sp.Expr | None:
    """In a table whose counts enter only as their expectations would, the counts may be replaced by those."""
    sampling, law = forms.sampling, forms.law
    if sampling.single or len(formulas) < len(law.parameters):
        return None
    second = -sample_derivative(sampling, *pair)
    expected = {total(equals(law.variable, value), law): product(sampling.n, p) for value, p in law.table}
    value = sampling.hatted(tidy(substitute(second, expected), sampling))
    fitted = [sampling.assigned(trial, formulas) for trial in (*sampling.checks, *sampling.strays)]
    interior = [trial for trial in fitted if all(Evaluator(trial)(p) > 1e-6 for _, p in law.table)]
    try:
        require(value, lambda trial: Evaluator(trial)(second), interior, 1e-9)
    except RefutedError:
        return None
    return value if len(interior) >= 3 else None


def second_order(forms: Likelihoods, at_estimate: Curvature | None, solved: bool) -> SecondOrder:
    sampling, law = forms.sampling, forms.law
    regular = regular_parameters(law)
    chains = tuple(forms.shortened(score_chain(sampling, *pair)) for pair in pairs(law))
    everywhere = {pair: -sample_derivative(sampling, *pair) for pair in pairs(law)}
    by_rows = {pair: -row_derivative(law, *pair) for pair in pairs(law)}
    concave = _is_positive_definite(by_rows, regular, law.region)
    settled = at_estimate is not None and not any(mentions(e, _outcomes(law)) for e in at_estimate.entries.values())
    peaked = at_estimate.entries if at_estimate and settled else {}
    for shape, entries in ((Shape.CONCAVE, everywhere if concave else {}), (Shape.PEAKED, peaked)):
        if entries and (shape is Shape.CONCAVE or _is_positive_definite(entries, regular, sampling)):
            diagonal = all(value == 0 for (a, b), value in entries.items() if a != b)
            determinant = None
            if len(regular) == 2 and not diagonal:
                a, b = regular
                determinant = tidy(
                    product(entries[a, a], entries[b, b]) - product(entries[a, b], entries[a, b]), sampling
                )
            shown = at_estimate if shape is Shape.PEAKED else None
            return SecondOrder(
                regular,
                chains,
                shape,
                shown,
                determinant if size(determinant or sp.S.One) < 25 else None,
                diagonal,
                solved,
            )
    return SecondOrder(regular, chains, Shape.UNKNOWN, None, None, False, solved)


def _is_positive_definite(entries: dict[Pair, sp.Expr], order: tuple[sp.Symbol, ...], signs: Signs) -> bool:
    """By the pivots of Gaussian elimination, at every witness of the signs. A pivot of zero passes."""
    if any(signs.sign(entries[parameter, parameter]) != 1 for parameter in order):
        return False
    values = {pair: signs.witnessed(entry) for pair, entry in entries.items()}
    for index in range(len(values[order[0], order[0]])):
        matrix = [[values.get((a, b), values.get((b, a), []))[index] for b in order] for a in order]
        for k, row in enumerate(matrix):
            scale = abs(values[order[k], order[k]][index])
            if row[k] < -1e-7 * scale:
                return False
            for later in matrix[k + 1 :] if row[k] > 1e-7 * scale else ():
                ratio = later[k] / row[k]
                later[:] = [value - ratio * pivot for value, pivot in zip(later, row, strict=True)]
    return True
