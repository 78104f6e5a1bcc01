"""Sums and integrals over a model's support by quadrature: the independent route that checks the algebra."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp

from symlik.algebra.arithmetic import arithmetic
from symlik.algebra.breaks import breaks
from symlik.algebra.evaluate import Evaluator, apply, evaluate_list
from symlik.algebra.law import Law

_LogDensity = Callable[[list[Any]], list[float]]
_Nodes = list[tuple[Any, float]]
_TERMS_SUMMED = 400
_LARGEST_COUNT = 1e12
"""Beyond it, differences of log-factorials are rounding noise."""


@dataclass(frozen=True)
class Grid:
    law: Law
    point: Mapping[sp.Basic, float]
    nodes: list[Any]
    weights: list[float]
    precise: bool

    @property
    def total(self) -> float:
        return sum(self.weights)

    def values(self, expr: sp.Expr) -> list[float]:
        values = evaluate_list(expr, {**self.point, self.law.variable: self.nodes}, len(self.nodes), self.precise)
        return list(map(float, values)) if self.precise else values

    def average(self, values: list[float]) -> float:
        """Overflow far out in a tail, where there is no probability, is passed over."""
        return sum(w * value for w, value in zip(self.weights, values, strict=True) if w > 1e-13 or abs(value) < 1e300)

    def mean(self, expr: sp.Expr) -> float:
        return self.average(self.values(expr))

    def draw(self, rng: random.Random, size: int) -> list[float]:
        """Values spread roughly as the model spreads them."""
        pairs = zip(self.nodes, self.weights, strict=True)
        weights = [max(w, 0.0) if self.law.support.discrete or 1e-30 < abs(x) < 1e30 else 0.0 for x, w in pairs]
        chosen = rng.choices(range(len(self.nodes)), weights, k=size)
        if self.law.support.discrete:
            return [float(round(self.nodes[k]) if self.law.support.integer else self.nodes[k]) for k in chosen]
        neighbours = [k + 1 if k + 1 < len(self.nodes) else k - 1 for k in chosen]
        cells = zip(chosen, neighbours, strict=True)
        return [float(self.nodes[k] + (self.nodes[j] - self.nodes[k]) * rng.random() * 0.9) for k, j in cells]


def grid(law: Law, point: Mapping[sp.Basic, float]) -> Grid:
    """`point` gives the parameters, known constants and covariates."""
    names = (*law.parameters, *law.known, *law.covariates)
    return _grid(law, tuple((symbol, point[symbol]) for symbol in names))


@lru_cache(maxsize=256)
def _grid(law: Law, items: tuple[tuple[sp.Symbol, float], ...]) -> Grid:
    point = dict(items) | ({law.event: 1.0} if law.event else {})
    result = _built(law, point, precise=False)
    # Floats cannot come close enough to an end at which the density is infinite.
    if not law.support.discrete and 1e-9 < abs(result.total - 1) < 0.05:
        # Nor can they follow a tail that falls only as a power of log x.
        slow_tail = result.nodes[-1] > 1e50 and result.weights[-1] > 1e-8 and law.support.lower.is_finite
        return _built(law, point, precise=True, farthest=1e8 if slow_tail else 170)
    return result


def _built(law: Law, point: dict[sp.Basic, float], precise: bool, farthest: float = 170) -> Grid:
    support, value = law.support, Evaluator(point, precise)

    def log_density(nodes: list[Any]) -> list[float]:
        at = Evaluator({**point, law.variable: nodes}, precise)
        logs = apply(lambda _, log: float(log) if log < math.inf else -math.inf, nodes, at(law.log_density))
        for condition in support.conditions:
            logs = apply(lambda log, margin: log if margin > 0 else -math.inf, logs, at(condition))
        return logs

    lower, upper = value(support.lower), value(support.upper)
    if support.values:
        weighted = _summed(log_density, [value(member) for member in support.values])
    elif support.integer:
        weighted = _over_integers(log_density, lower, upper)
    else:
        inner = {at for at in map(value, breaks(law.density, support, law.variable)) if lower < at < upper}
        pieces = pairwise([lower, *sorted(inner), upper])
        weighted = [node for piece in pieces for node in _integrated(log_density, *piece, precise, farthest)]
    kept = [(node, weight) for node, weight in weighted if abs(weight) > 1e-250]
    return Grid(law, point, [node for node, _ in kept], [weight for _, weight in kept], precise)


def _summed(log_density: _LogDensity, nodes: list[float]) -> _Nodes:
    return list(zip(nodes, apply(math.exp, log_density(nodes)), strict=True))


def _over_integers(log_density: _LogDensity, lower: float, upper: float) -> _Nodes:
    if lower == -math.inf:
        start = min(upper, -1.0)
        mirrored = _over_integers(lambda nodes: log_density([-node for node in nodes]), -start, math.inf)
        return [(-node, weight) for node, weight in mirrored] + _over_integers(log_density, start + 1, upper)
    weighted: _Nodes = []
    start = float(math.ceil(lower))
    for length in (40, 80, _TERMS_SUMMED - 120):
        nodes = [start + step for step in range(length) if start + step <= upper]
        weighted += _summed(log_density, nodes)
        start += length
        if start > upper or weighted[-1][1] < 1e-22 * sum(weight for _, weight in weighted):
            return weighted
    if upper - start < 20 * _TERMS_SUMMED:
        return weighted + _summed(log_density, [start + step for step in range(int(upper - start) + 1)])
    # Euler and Maclaurin: a slowly changing tail is an integral plus a difference at its start.
    (last, before), (first, after) = _summed(log_density, [start - 1, start])

    def trusted(nodes: list[float]) -> list[float]:
        return [
            log if node < _LARGEST_COUNT else -math.inf for node, log in zip(nodes, log_density(nodes), strict=True)
        ]

    tail = _integrated(trusted, start - 0.5, upper + 0.5, precise=False)
    return [*weighted, (last, -before / 24), (first, after / 24), *tail]


def _stretching(lower: Any, upper: Any, precise: bool) -> Callable[[float], tuple[Any, float]]:
    """A map from the real line onto the interval, with the log of its slope."""
    exp: Any = arithmetic(precise).function("exp")
    if lower == -math.inf and upper == math.inf:
        return lambda u: (math.sinh(u), abs(u) + math.log1p(math.exp(-2 * abs(u))) - math.log(2))
    if lower == -math.inf or upper == math.inf:
        return lambda u: (lower + exp(u) if upper == math.inf else upper - exp(-u), u if upper == math.inf else -u)
    width, log_width = upper - lower, math.log(upper - lower)

    def between(u: float) -> tuple[Any, float]:
        odds = exp(-abs(u))
        inset = width * odds / (1 + odds)
        return (lower + inset if u < 0 else upper - inset), log_width - abs(u) - 2 * math.log1p(odds)

    return between


def _integrated(log_density: _LogDensity, lower: Any, upper: Any, precise: bool, farthest: float = 170) -> _Nodes:
    """The trapezoidal rule after two stretchings, which converges very fast for tails and singular ends alike."""
    stretch = _stretching(lower, upper, precise)

    def heights(places: list[float]) -> tuple[list[Any], list[float]]:
        nodes, slopes = zip(*map(stretch, places), strict=True)
        logs = zip(nodes, log_density(list(nodes)), slopes, strict=True)
        return list(nodes), [log + slope if lower < node < upper else -math.inf for node, log, slope in logs]

    centre, width = _peak(lambda places: heights(places)[1])
    reach, step = math.asinh(farthest / width), 0.25
    times = [k * step for k in range(-int(reach / step), int(reach / step) + 1)]
    found: list[tuple[float, Any, float]] = []
    previous = math.inf
    for _ in range(7):
        nodes, logs = heights([centre + width * math.sinh(time) for time in times])
        masses = apply(lambda log, time: math.exp(log) * width * math.cosh(time), logs, times)
        found += zip(times, nodes, masses, strict=True)
        total = step * sum(mass for _, _, mass in found)
        if not abs(total - previous) > 1e-7 * total > 0:
            break
        live = [time for time, _, mass in found if mass > 1e-60 * total]
        first, last = max(min(live) - step, -reach), min(max(live) + step, reach)
        times = [(k + 0.5) * step for k in range(math.floor(first / step), math.floor(last / step))]
        previous, step = total, step / 2
    else:
        step *= 2
    return [(node, mass * step) for _, node, mass in sorted(found, key=lambda entry: entry[0])]


def _peak(heights: Callable[[list[float]], list[float]]) -> tuple[float, float]:
    """Where the stretched integrand is highest, and about how wide it is there."""
    centre, step, count = 0.0, 1.5, 16
    for _ in range(20):
        places = [centre + step * k for k in range(-count, count + 1)]
        logs = heights(places)
        best = max(range(1, len(places) - 1), key=logs.__getitem__)
        centre = places[best]
        if not logs[best] - min(logs[best - 1], logs[best + 1]) > 3:
            break
        step, count = step / 4, 5
    return centre, step
