"""From information to variances, standard errors and the Wald interval."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from symlik.algebra.evaluate import Evaluator
from symlik.algebra.forms import mentions, product, shortest, size, substitute
from symlik.algebra.grid import grid
from symlik.algebra.linear import inverse
from symlik.algebra.logs import real_form
from symlik.algebra.maxima import Formulas
from symlik.algebra.polish import polish
from symlik.algebra.sampling import Sampling
from symlik.algebra.tidy import factorised, tidy
from symlik.derivation.chain import Chain, Link, Step
from symlik.derivation.checking import RefutedError, because, chain, require_equal
from symlik.derivation.curvature import Curvature
from symlik.derivation.estimation import Estimation
from symlik.derivation.information import symmetric
from symlik.derivation.results import Role
from symlik.derivation.roles import roles
from symlik.derivation.score import Pair, regular_parameters, row_derivative
from symlik.notation.symbols import Quantity

_LONGEST_VARIANCE = 45
_LARGEST_INVERSE = 6
Entries = Mapping[Pair, sp.Expr]


@dataclass(frozen=True)
class Asymptotics(Step):
    template = "asymptotics"
    parameters: tuple[sp.Symbol, ...]
    single: bool
    total: Chain | None
    """The information in the whole sample, where covariates make it more than n times that of one row."""
    inverse: sp.Expr
    covariance: sp.ImmutableMatrix | None
    variances: tuple[Chain, ...]
    others: tuple[sp.Symbol, ...]
    """Parameters to which the theory does not apply."""
    at_an_end: bool


@dataclass(frozen=True)
class PlugIn(Step):
    template = "plug_in"
    information: Chain | None
    variances: tuple[Chain, ...]
    errors: tuple[Chain, ...]


@dataclass(frozen=True)
class ObservedInformation(Step):
    template = "observed_information"
    parameters: tuple[sp.Symbol, ...]
    curvature: Curvature | None
    """None where the check for a maximum has already shown the working."""
    result: Chain | None
    as_expected: bool
    errors: tuple[Chain, ...]


@dataclass(frozen=True)
class NoStandardError(Step):
    template = "no_standard_error"
    parameters: tuple[sp.Symbol, ...]
    others: tuple[sp.Symbol, ...]


@dataclass(frozen=True)
class Wald(Step):
    template = "wald"
    errors: tuple[tuple[sp.Symbol, sp.Expr | None], ...]


def theory_applies(sampling: Sampling, found: Estimation) -> bool:
    """Whether the other parameters leave the regular ones' large-sample variance as if they were known."""
    law = sampling.law
    nodes = grid(law, law.region.points(1)[0])
    for parameter, role in roles(law).items():
        if role is Role.KINK:
            own = row_derivative(law, parameter)
            if any(abs(nodes.mean(own * row_derivative(law, other))) > 1e-7 for other in regular_parameters(law)):
                return False
        elif role is not Role.REGULAR and (
            parameter not in found.endpoints.formulas or law.parameters[parameter].discrete
        ):
            return False
    return True


def inverted(entries: Entries, sampling: Sampling) -> dict[Pair, sp.Expr]:
    """Empty where the inverse would be too long to read."""
    order = regular_parameters(sampling.law)
    if len(order) == 1:
        (pair, entry), *_ = entries.items()
        found = {pair: polish(tidy(1 / entry, sampling), sampling)}
        require_equal([product(found[pair], entry), sp.S.One], sampling.checks)
        return found
    coupled = {parameter for pair, entry in entries.items() if entry != 0 and len(set(pair)) == 2 for parameter in pair}
    if len(coupled) > _LARGEST_INVERSE or sum(map(size, entries.values())) > 30 * len(order):
        return {}
    matrix = symmetric(dict(entries), order).tolist()
    result = inverse(matrix, sampling)
    if any(size(entry) > 2 * _LONGEST_VARIANCE for row in result for entry in row):
        return {}
    result = [[polish(entry, sampling) for entry in row] for row in result]
    for trial in sampling.checks:
        at = Evaluator(trial, precise=len(coupled) > 2)
        for j, row in enumerate(result):
            for k, column in enumerate(matrix):
                if abs(sum(at(a) * at(b) for a, b in zip(row, column, strict=True)) - (j == k)) > 1e-6:
                    raise RefutedError(result)
    if any(size(result[k][k]) > _LONGEST_VARIANCE for k in range(len(order))):
        return {}
    return {(a, b): result[j][k] for j, a in enumerate(order) for k, b in enumerate(order) if j <= k}


def square_root(variance: sp.Expr, sampling: Sampling) -> sp.Expr:
    """With squares taken out where that is no longer: σ/√n."""
    plain = sp.sqrt(variance)
    outside, inside = [], []
    for factor in sp.Mul.make_args(factorised(variance, sampling)):
        base, power = factor.args if factor.is_Pow else (factor, sp.S.One)
        if power.is_Integer and power.is_even and sampling.sign(base) == 1:
            outside.append(base ** (power / 2))
        else:
            inside.append(factor)
    rest = product(*inside)
    under = (
        sp.Pow(1 / rest, -sp.S.Half, evaluate=False) if sp.numer(rest) == 1 else sp.Pow(rest, sp.S.Half, evaluate=False)
    )
    root = (
        shortest(sp.Mul(*outside, under, evaluate=False) if rest != 1 else product(*outside), plain)
        if outside
        else plain
    )
    root = real_form(root, sampling) if not outside else root
    require_equal(
        [variance, sp.Pow(root, 2, evaluate=False)],
        (trial for trial in sampling.checks + sampling.strays[:4] if Evaluator(trial)(variance) > 0),
    )
    return root


def _variance(hat: sp.Symbol) -> sp.Expr:
    return Quantity("Var", hat)


def asymptotics(sampling: Sampling, found: Estimation, totals: Entries | None, covariance: Entries) -> Asymptotics:
    law, regular = sampling.law, regular_parameters(sampling.law)
    total = None
    if law.covariates and totals and not sampling.single:
        value = symmetric(dict(totals), regular) if len(regular) > 1 else next(iter(totals.values()))
        total = Chain(Quantity("I_n", *regular), (Link(value),))
    named = Quantity("I_n", *regular) if law.covariates else product(sampling.n, Quantity("I", *regular))
    inverse = 1 / named if len(regular) == 1 else Quantity("Cov", *map(sampling.hatted, regular))
    variances = []
    for parameter in regular if covariance else ():
        links = [Link(covariance[parameter, parameter], relation="≈")]
        if len(regular) == 1:
            links = [Link(inverse, relation="≈"), Link(covariance[parameter, parameter])]
        variances.append(Chain(_variance(sampling.hats[parameter]), tuple(links)))
    is_short = len(regular) > 1 and covariance and all(size(entry) <= 12 for entry in covariance.values())
    matrix = symmetric(dict(covariance), regular) if is_short else None
    others = tuple(parameter for parameter in law.parameters if parameter not in regular)
    at_an_end = bool(found.choice and (found.choice.limits or found.choice.needs))
    return Asymptotics(regular, sampling.single, total, inverse, matrix, tuple(variances), others, at_an_end)


def _in_the_data(expr: sp.Expr, sampling: Sampling, formulas: Formulas) -> Link | None:
    """The estimates written out, where the result stays short."""
    values = {sampling.hats[p]: formula for p, formula in formulas.items() if size(formula) <= 2}
    filled = substitute(expr, values)
    if filled == expr or mentions(filled, sampling.hats.values()):
        return None
    used = [sp.Eq(hat, value, evaluate=False) for hat, value in values.items() if mentions(expr, [hat])]
    return because(shortest(filled, tidy(filled, sampling)), "estimate_is", *used)


def plug_in(sampling: Sampling, formulas: Formulas, per_row: Entries, covariance: Entries) -> PlugIn:
    law, regular = sampling.law, regular_parameters(sampling.law)
    fitted = sampling.at_values_of(formulas)

    def plugged(left: sp.Expr, expr: sp.Expr) -> Chain:
        hatted = sampling.hatted(expr)
        return chain(left, [Link(hatted), _in_the_data(hatted, sampling, formulas) if fitted else None], fitted)

    information = None
    if len(law.parameters) == 1 and not law.covariates:
        information = plugged(Quantity("I", sampling.hats[regular[0]]), next(iter(per_row.values())))
    variances = [plugged(Quantity("Var_hat", sampling.hats[p]), covariance[p, p]) for p in regular if len(regular) == 1]
    errors = [standard_error(sampling, p, sampling.hatted(covariance[p, p])) for p in regular]
    return PlugIn(information, tuple(variances), tuple(errors))


def standard_error(sampling: Sampling, parameter: sp.Symbol, variance: sp.Expr) -> Chain:
    return Chain(Quantity("SE", sampling.hats[parameter]), (Link(square_root(variance, sampling)),))


def agree(sampling: Sampling, observed: Entries, totals: Mapping[Pair, sp.Expr | None]) -> bool:
    """Whether the observed information is the expected one at the estimate."""
    for pair, entry in observed.items():
        if (expected := totals.get(pair)) is None:
            return False
        for at in map(Evaluator, sampling.checks):
            if not abs(at(entry) - at(expected)) <= 1e-9 * abs(at(expected)):
                return False
    return True


def observed_errors(sampling: Sampling, observed: Entries) -> tuple[Chain, ...]:
    covariance = inverted(observed, sampling)
    variances = {a: value for (a, b), value in covariance.items() if a == b}
    if any(size(variance) > 20 for variance in variances.values()):
        return ()
    return tuple(standard_error(sampling, parameter, variance) for parameter, variance in variances.items())


def observed_result(sampling: Sampling, found: Curvature) -> Chain | None:
    law, regular = sampling.law, regular_parameters(sampling.law)
    if len(regular) == 1:
        return Chain(found.chains[0].left, (Link(next(iter(found.entries.values()))),))
    if any(size(entry) > 12 for entry in found.entries.values()) or len(law.parameters) > _LARGEST_INVERSE:
        return None
    return Chain(Quantity("I_obs"), (Link(symmetric(found.entries, regular)),))
