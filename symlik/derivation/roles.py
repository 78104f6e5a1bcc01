"""How each parameter enters the density."""

from functools import lru_cache

import sympy as sp

from symlik.algebra.breaks import switches
from symlik.algebra.forms import symbols_in
from symlik.algebra.law import Law
from symlik.derivation.results import Role


@lru_cache(maxsize=256)
def roles(law: Law) -> dict[sp.Symbol, Role]:
    kinks = [switch for switch in switches(law.density, smooth_powers=True) if law.region.sign(switch) is None]

    def role(parameter: sp.Symbol) -> Role:
        if parameter in law.support.free_symbols:
            return Role.ENDPOINT
        if law.parameters[parameter].discrete:
            return Role.INTEGER
        return Role.KINK if any(parameter in symbols_in(kink) for kink in kinks) else Role.REGULAR

    return {parameter: role(parameter) for parameter in law.parameters}
