"""The values that a variable, a parameter or a constant may take."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sympy as sp


@dataclass(frozen=True)
class Domain:
    """An interval, a run of integers, or a list of values. Ends may mention other names."""

    lower: sp.Expr = -sp.oo
    upper: sp.Expr = sp.oo
    lower_closed: bool = False
    upper_closed: bool = False
    integer: bool = False
    values: tuple[sp.Expr, ...] = ()
    """Every member, in increasing order, where the domain is a finite list of numbers."""
    conditions: tuple[sp.Expr, ...] = ()
    """Expressions that must be positive, where no end can say it: 1 + xi*(x - mu)/sigma."""

    @classmethod
    def listing(cls, values: "list[sp.Expr] | tuple[sp.Expr, ...]") -> "Domain":
        ordered = tuple(sorted(set(values)))
        return cls(ordered[0], ordered[-1], True, True, all(value.is_Integer for value in ordered), ordered)

    @classmethod
    def integers(cls, lower: sp.Expr = -sp.oo, upper: sp.Expr = sp.oo) -> "Domain":
        return cls(lower, upper, lower != -sp.oo, upper != sp.oo, integer=True)

    @property
    def discrete(self) -> bool:
        return self.integer or bool(self.values)

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set().union(*(part.free_symbols for part in (self.lower, self.upper, *self.conditions)))

    def substituted(self, replacements: Mapping[sp.Basic, sp.Basic]) -> "Domain":
        return replace(
            self,
            lower=self.lower.xreplace(replacements),
            upper=self.upper.xreplace(replacements),
            conditions=tuple(condition.xreplace(replacements) for condition in self.conditions),
        )


REALS = Domain()
POSITIVE = Domain(sp.S.Zero)
UNIT = Domain(sp.S.Zero, sp.S.One)
BINARY = Domain.listing([sp.S.Zero, sp.S.One])
