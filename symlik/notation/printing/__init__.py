"""The one printer. `order` arranges a formula, `layout` sets it in boxes, and each `as_` module spells them.

Each function takes a SymPy expression, relation, tuple or matrix, or a `Domain`. `names` are those that the model
declares: they decide whether `sigma2` is σ² or σ₂.
"""

from collections.abc import Collection
from typing import Any

from symlik.notation.printing import functions as functions
from symlik.notation.printing.as_latex import latex_of
from symlik.notation.printing.as_plain import plain_of
from symlik.notation.printing.as_strict import strict
from symlik.notation.printing.conditions import Membership
from symlik.notation.printing.layout import Layout
from symlik.notation.printing.order import terms

__all__ = ["Layout", "Membership", "latex", "plain", "strict", "terms"]


def latex(expr: Any, names: Collection[str] = ()) -> str:
    return latex_of(Layout(names)(expr))


def plain(expr: Any, names: Collection[str] = ()) -> str:
    return plain_of(Layout(names)(expr))
