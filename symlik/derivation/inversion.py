"""From an information matrix to variances and standard errors, as formulas."""

from collections.abc import Mapping

import sympy as sp

from symlik.algebra.evaluate import Evaluator, evaluate
from symlik.algebra.forms import product, shortest, size
from symlik.algebra.linear import inverse
from symlik.algebra.logs import real_form
from symlik.algebra.polish import polish
from symlik.algebra.sampling import Sampling
from symlik.algebra.tidy import factorised, tidy
from symlik.derivation.checking import RefutedError, require_equal
from symlik.derivation.score import Pair, regular_parameters

_LONGEST_VARIANCE = 45
_LONGEST_INFORMATION = 30
_LARGEST_INVERSE = 6
_Rows = list[list[sp.Expr]]


def symmetric(entries: Mapping[Pair, sp.Expr | None], order: tuple[sp.Symbol, ...]) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix([[entries.get((a, b), entries.get((b, a))) for b in order] for a in order])


def inverted(entries: Mapping[Pair, sp.Expr], sampling: Sampling) -> dict[Pair, sp.Expr]:
    """Empty where the inverse would be too long to read."""
    order = regular_parameters(sampling.law)
    if len(order) == 1:
        ((pair, entry),) = entries.items()
        variance = polish(tidy(1 / entry, sampling), sampling)
        require_equal([product(variance, entry), sp.S.One], sampling.checks)
        return {pair: variance}
    coupled = {parameter for pair, entry in entries.items() if entry != 0 and len(set(pair)) == 2 for parameter in pair}
    if len(coupled) > _LARGEST_INVERSE or sum(map(size, entries.values())) > _LONGEST_INFORMATION * len(order):
        return {}
    matrix = symmetric(entries, order).tolist()
    result = inverse(matrix, sampling)
    if any(size(entry) > 2 * _LONGEST_VARIANCE for row in result for entry in row):
        return {}
    result = [[polish(entry, sampling) for entry in row] for row in result]
    if any(size(result[k][k]) > _LONGEST_VARIANCE for k in range(len(order))):
        return {}
    _require_inverse(result, matrix, sampling, precise=len(coupled) > 2)
    return {(a, b): result[j][k] for j, a in enumerate(order) for k, b in enumerate(order) if j <= k}


def _require_inverse(result: _Rows, matrix: _Rows, sampling: Sampling, precise: bool) -> None:
    for trial in sampling.checks:
        at = Evaluator(trial, precise)
        for j, row in enumerate(result):
            for k, column in enumerate(matrix):
                if abs(sum(at(a) * at(b) for a, b in zip(row, column, strict=True)) - (j == k)) > 1e-6:
                    raise RefutedError(result)


def square_root(variance: sp.Expr, sampling: Sampling) -> sp.Expr:
    """With squares taken out where that is no longer: σ/√n."""
    outside, inside = [], []
    for factor in sp.Mul.make_args(factorised(variance, sampling)):
        base, power = factor.args if factor.is_Pow else (factor, sp.S.One)
        if power.is_Integer and power.is_even and sampling.sign(base) == 1:
            outside.append(base ** (power / 2))
        else:
            inside.append(factor)
    plain = sp.sqrt(variance)
    root = shortest(_times_root(outside, product(*inside)), plain) if outside else real_form(plain, sampling)
    positive = (trial for trial in sampling.checks + sampling.strays[:4] if evaluate(variance, trial) > 0)
    require_equal([variance, sp.Pow(root, 2, evaluate=False)], positive)
    return root


def _times_root(factors: list[sp.Expr], square: sp.Expr) -> sp.Expr:
    if square == 1:
        return product(*factors)
    under, power = (1 / square, -sp.S.Half) if sp.numer(square) == 1 else (square, sp.S.Half)
    return sp.Mul(*factors, sp.Pow(under, power, evaluate=False), evaluate=False)
