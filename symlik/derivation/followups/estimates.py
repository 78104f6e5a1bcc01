"""Putting estimates into a formula."""

from collections.abc import Mapping

import sympy as sp

from symlik.algebra.forms import substitute
from symlik.notation.symbols import Decorated, Estimate


def in_data(expr: sp.Expr, formulas: Mapping[sp.Symbol, sp.Expr], mark: type[Decorated] = Estimate) -> sp.Expr:
    """Each marked parameter replaced by its formula, which may mention those that come before it."""
    for parameter in reversed(list(formulas)):
        expr = substitute(expr, {mark.of(parameter): formulas[parameter]})
    return expr
