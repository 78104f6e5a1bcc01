"""Whether a formula is a probability distribution at given values of its constants."""

import math
import random
from dataclasses import dataclass

from symlik.algebra.evaluate import Evaluator, as_list
from symlik.algebra.grid import grid
from symlik.algebra.law import Law
from symlik.algebra.region import Point
from symlik.algebra.trials import constants_of
from symlik.errors import ModelError
from symlik.notation.printing import plain

_TOLERANCE = 1e-5
_SHORTFALL = 0.02
_PROBES = 12


@dataclass(frozen=True)
class Flaw:
    point: Point
    total: float | None = None
    value: float = math.nan
    """Where there is no total: the density's value at the point, negative or not real."""


def flaw_at(law: Law, point: Point) -> Flaw | None:
    fixed = constants_of(law, point) | {covariate: point[covariate] for covariate in law.covariates}
    rng = random.Random(0)
    places = [float(value) for value in law.support.values] or [
        law.region.draw(rng, fixed, reach=probe % 3)[law.variable] for probe in range(_PROBES)
    ]
    at = Evaluator({**fixed, law.variable: places})
    for place, value in zip(places, as_list(at(law.density), len(places)), strict=True):
        # Overflow also gives nan, so more digits have the last word.
        if not 0 <= value < math.inf:
            value = Evaluator({**fixed, law.variable: place}, precise=True)(law.density)
        if not value >= 0 or (value == math.inf and law.support.discrete):
            return Flaw({**fixed, law.variable: place}, value=float(value))
    total = grid(law, fixed).total
    is_one = abs(total - 1) < _TOLERANCE or (0 < 1 - total < _SHORTFALL and _is_lossy(law, fixed))
    return None if is_one else _negative_somewhere(law) or Flaw(fixed, total)


def _negative_somewhere(law: Law) -> Flaw | None:
    values = zip(law.region.extremes, law.region.witnessed(law.density), strict=True)
    return next((Flaw(point, value=value) for point, value in values if value < -1e-6), None)


def _is_lossy(law: Law, point: Point) -> bool:
    """Whether probability lies beyond the outermost nodes, closer to an end or further out than numbers reach."""
    weights, support = grid(law, point).weights, law.support
    if support.discrete:
        return support.upper.is_infinite and weights[-1] > 1e-9
    return max(weights[0], weights[-1]) > 1e-9


def first_flaw(law: Law) -> Flaw | None:
    return next(filter(None, (flaw_at(law, point) for point in law.region.points(3))), None)


def describe(law: Law, flaw: Flaw) -> str:
    where = ", ".join(f"{symbol} = {value:.4g}" for symbol, value in flaw.point.items())
    if flaw.total is None:
        return f"is {'negative' if flaw.value < 0 else 'not real'} at {where}"
    total = f"{flaw.total:.6g}" if flaw.total < 1e9 else "infinity"
    return f"{'sums' if law.support.discrete else 'integrates'} to {total} over {plain(law.support)} at {where}"


def not_a_density(law: Law, flaw: Flaw) -> ModelError:
    remedy = "A density must total 1: check its constant, its support and the parameters' ranges."
    if flaw.total is None:
        remedy = "Check its signs, its support and the parameters' ranges."
    if law.variable not in law.density.free_symbols:
        remedy += f" It does not mention {law.variable}; if the variable has another name, say so."
    return ModelError(f"The formula {describe(law, flaw)}.", remedy, "not_a_density")
