"""Whole-number parameters: compare the likelihood with its value one step before."""

from dataclasses import dataclass

import sympy as sp

from symlik.algebra.equation import Equation
from symlik.algebra.forms import call, mentions, parts, substitute
from symlik.algebra.integrals.special import gammas_cancelled, with_gammas
from symlik.algebra.logs import expand_log
from symlik.algebra.polish import polish
from symlik.algebra.sampling import Sampling
from symlik.algebra.tidy import tidy
from symlik.derivation.checking import require_equal
from symlik.notation.symbols import Total


@dataclass(frozen=True)
class Ratio:
    parameter: sp.Symbol
    of_one_row: sp.Expr
    """f(x; N)/f(x; N − 1)."""
    threshold: sp.Expr | None
    """The likelihood does not fall as long as the parameter is at most this."""

    @property
    def formula(self) -> sp.Expr | None:
        return None if self.threshold is None else call(sp.floor, self.threshold)


def ratio(sampling: Sampling, parameter: sp.Symbol) -> Ratio:
    law = sampling.law
    raw = law.density / substitute(law.density, {parameter: parameter - 1})
    row = tidy(sp.powsimp(gammas_cancelled(with_gammas(raw))), law.region)
    require_equal([raw, row], [trial | {parameter: trial[parameter] + 2} for trial in sampling.checks])
    change = (
        row - 1
        if sampling.single and not row.has(sp.exp)
        else sampling.opened(expand_log(row, law.region), [parameter])
    )
    if any(mentions(part, [parameter]) for part in parts(change, Total)):
        return Ratio(parameter, row, None)
    roots = Equation(change, parameter, sampling).roots(linear_only=True)
    if roots is None or mentions(roots.candidates[0], law.parameters):
        return Ratio(parameter, row, None)
    return Ratio(parameter, row, polish(roots.candidates[0], sampling))
