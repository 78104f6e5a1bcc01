"""A model once its domains are settled and it is proved to be a distribution."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import sympy as sp

from symlik.algebra.forms import mentions, parts
from symlik.algebra.logs import expand_log
from symlik.algebra.region import Region
from symlik.algebra.tidy import factorised
from symlik.notation.domain import BINARY, Domain
from symlik.notation.names import Names
from symlik.notation.symbols import Indicator


@dataclass(frozen=True)
class Assumption:
    """Something taken on the user's behalf, which every output must mention."""

    symbol: sp.Symbol
    domain: Domain | None = None
    renamed_from: sp.Symbol | None = None


@dataclass(frozen=True, eq=False)
class Law:
    """Every symbol is plain. Laws compare by identity, so that they are cheap keys for caches."""

    name: str | None
    variable: sp.Symbol
    density: sp.Expr
    """On the support, and without `Piecewise`: tables and cases are products of `branch**Indicator(condition)`."""
    support: Domain
    parameters: Mapping[sp.Symbol, Domain]
    known: Mapping[sp.Symbol, Domain]
    covariates: Mapping[sp.Symbol, Domain]
    constraints: tuple[sp.Expr, ...] = ()
    """Expressions in the parameters that are positive inside the model, such as 1 - p - q."""
    table: tuple[tuple[sp.Expr, sp.Expr], ...] = ()
    assumptions: tuple[Assumption, ...] = ()
    event: sp.Symbol | None = None
    """Under right-censoring, the column that is 1 for an event seen and 0 for a censored time."""
    uncensored: tuple[sp.Expr, sp.Expr] | None = None
    """Under right-censoring, the density and the survival function that `density` is made of."""

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def columns(self) -> tuple[sp.Symbol, ...]:
        """The names that take one value in each row."""
        return (self.variable, *self.covariates, *([self.event] if self.event else []))

    @cached_property
    def region(self) -> Region:
        domains = {**self.known, **self.parameters, **self.covariates, self.variable: self.support}
        return Region(domains | ({self.event: BINARY} if self.event else {}), self.constraints)

    @cached_property
    def log_density(self) -> sp.Expr:
        """A sum of terms, split only where the domain proves each factor positive."""
        return expand_log(sp.Mul(*map(self._parted, sp.Mul.make_args(self.density)), evaluate=False), self.region)

    def _parted(self, factor: sp.Expr) -> sp.Expr:
        """A sum that was multiplied out, as a product again, if that parts the data from the parameters."""

        def is_mixed(expr: sp.Expr) -> bool:
            return expr.is_Add and mentions(expr, self.parameters) and mentions(expr, [self.variable])

        if not is_mixed(factor) or parts(factor, Indicator):
            return factor
        whole = factorised(factor, self.region)
        return factor if any(is_mixed(f.base if f.is_Pow else f) for f in sp.Mul.make_args(whole)) else whole

    @cached_property
    def names(self) -> Names:
        parameters, known, covariates = (
            tuple(symbol.name for symbol in group) for group in (self.parameters, self.known, self.covariates)
        )
        return Names(self.variable.name, parameters, known, covariates)
