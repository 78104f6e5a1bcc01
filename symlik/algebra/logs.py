"""The logarithm of a product as a sum, split only where the domain allows."""

import sympy as sp

from symlik.algebra.forms import call, parts, product, rebuilt, shortest, substitute, symbols_in
from symlik.algebra.region import Signs
from symlik.algebra.tidy import factorised
from symlik.notation.symbols import Indicator, Reduction

Terms = dict[sp.Expr, sp.Expr]
"""A sum, as each logarithm or other term with its multiplier."""


def expand_log(expr: sp.Expr, signs: Signs) -> sp.Expr:
    """log(expr) for a positive expression."""
    terms = _logarithm(expr, signs)
    return sp.Add(*(product(_collected(multiplier), term) for term, multiplier in terms.items()))


def _collected(multiplier: sp.Expr) -> sp.Expr:
    if not multiplier.is_Add or not any(term.is_Mul and parts(term, sp.Add) for term in multiplier.args):
        return multiplier
    return shortest(multiplier, sp.expand_mul(multiplier))


def _combined(*weighted: tuple[sp.Expr, Terms]) -> Terms:
    total: Terms = {}
    for weight, terms in weighted:
        for term, multiplier in terms.items():
            total[term] = total.get(term, sp.S.Zero) + weight * multiplier
    return total


def _logarithm(expr: sp.Expr, signs: Signs) -> Terms:
    """log|expr|."""
    if expr.is_Rational:
        return _combined(
            *((sp.Integer(k), {sp.log(part): sp.S.One}) for part, k in ((abs(expr.p), 1), (expr.q, -1)) if part != 1)
        )
    if expr.is_Mul:
        unsigned = [factor for factor in expr.args if signs.sign(factor) is None]
        # Two factors that change sign together have no logarithms of their own.
        together = unsigned if len(unsigned) > 1 and signs.sign(sp.Mul(*unsigned)) else []
        apart = [(sp.S.One, _logarithm(factor, signs)) for factor in expr.args if factor not in together]
        return _combined(*apart, *([(sp.S.One, _single(sp.Mul(*together), signs))] if together else []))
    if isinstance(expr, sp.exp) or expr is sp.E:
        return _exponent(expr.args[0] if expr.args else sp.S.One, signs)
    if expr.is_Pow:
        return _combined((expr.exp, _logarithm(expr.base, signs)))
    if isinstance(expr, sp.Abs) and not expr.args[0].is_Add:
        return _logarithm(expr.args[0], signs)
    if expr.is_Add and (cases := parts(expr, Indicator)):
        return _by_cases(expr, cases[0], signs)
    return _single(expr, signs)


def _single(expr: sp.Expr, signs: Signs) -> Terms:
    # SymPy turns (1 − θ)/4 into 1/4 − θ/4.
    if expr.is_Add and all(abs(term.as_coeff_Mul()[0]) != 1 for term in expr.args):
        content, rest = expr.primitive()
        if content != 1:
            return _logarithm(content, signs) | _single(rest, signs)
    sign = signs.sign(expr)
    return {call(sp.log, sign * expr if sign else call(sp.Abs, expr)): sp.S.One}


def _exponent(exponent: sp.Expr, signs: Signs) -> Terms:
    weighted = []
    for term in sp.Add.make_args(exponent):
        logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)]
        if len(logs) == 1 and signs.sign(logs[0].args[0]) == 1:
            weighted.append((term / logs[0], _logarithm(logs[0].args[0], signs)))
        else:
            number, rest = term.as_coeff_Mul()
            weighted.append((number, {rest: sp.S.One}))
    return _combined(*weighted)


def _by_cases(expr: sp.Expr, case: Indicator, signs: Signs) -> Terms:
    holds, fails = (substitute(expr, {case: value}) for value in (sp.S.One, sp.S.Zero))
    condition = case.args[0]
    if isinstance(condition, sp.Eq) and condition.lhs.is_Symbol:
        holds = holds.xreplace({condition.lhs: condition.rhs})
    return _combined((case, _logarithm(holds, signs)), (1 - case, _logarithm(fails, signs)))


def real_form(expr: sp.Basic, signs: Signs) -> sp.Basic:
    """Drop what SymPy keeps only because a plain symbol might be complex or negative: |σ|, |x|², √(σ²)."""
    if not symbols_in(expr) or expr.is_Symbol or isinstance(expr, Reduction):
        return expr
    arguments = tuple(real_form(argument, signs) for argument in expr.args)
    expr = expr if arguments == expr.args else rebuilt(expr, arguments)
    if isinstance(expr, sp.Abs):
        factors = sp.Mul.make_args(expr.args[0])
        signed = [product(sp.Integer(sign), factor) for factor in factors if (sign := signs.sign(factor))]
        unsigned = [factor for factor in factors if not signs.sign(factor)]
        return product(*signed, call(sp.Abs, sp.Mul(*unsigned))) if signed else expr
    if expr.is_Pow:
        base, exponent = expr.args
        if isinstance(base, sp.Abs) and exponent.is_Integer and exponent.is_even:
            return base.args[0] ** exponent
        if base.is_Pow and signs.sign(base.base) == 1:
            return base.base ** (base.exp * exponent)
        if base.is_Pow and base.exp.is_Integer and base.exp.is_even and not exponent.is_Integer:
            return real_form(call(sp.Abs, base.base) ** (base.exp * exponent), signs)
        if exponent.is_Rational and exponent.q == 2 and parts(base, sp.Add) and (root := _exact_root(base, signs)):
            return real_form(root**exponent.p, signs)
        if isinstance(base, sp.exp):
            return call(sp.exp, product(base.args[0], exponent))
    return expr


def _exact_root(expr: sp.Expr, signs: Signs) -> sp.Expr | None:
    """√(2x² − 4μx + 2μ²) as √2·|x − μ|, so that its kink is seen."""
    number, rest = factorised(expr, signs).as_coeff_Mul()
    if rest.is_Pow and rest.exp == 2 and number > 0:
        return product(sp.sqrt(number), call(sp.Abs, rest.base))
    return None
