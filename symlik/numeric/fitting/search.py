"""The highest maximum: from the closed form if it holds up, from one climb if there is one hill, else from many."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf, isfinite, sqrt
from typing import Any

import numpy as np

from symlik.numeric.fitting import diagnosis
from symlik.numeric.fitting.ascent import NEARLY_SINGULAR, SAME_HEIGHT, Footing, Summit, is_strict
from symlik.numeric.fitting.concavity import has_one_hill
from symlik.numeric.fitting.irregular import Terrain
from symlik.numeric.fitting.linear import conditioning, curvature, definite, solved
from symlik.numeric.fitting.newton import Climbs, climb, climb_together, tolerance
from symlik.numeric.fitting.space import Space, space_of
from symlik.numeric.fitting.starts import candidates
from symlik.numeric.likelihood import Likelihood, Point

EXPLORING_ROWS = 1000
_WARMING_ROWS = 1 << 14
_MOST_FOLLOWED = 4


@np.errstate(all="ignore")
def maximise(likelihood: Likelihood) -> tuple[Summit, Summit | None]:
    """The highest true maximum, and any higher ground that leads to none."""
    space = space_of(likelihood)
    if likelihood.closed_form and (summit := _verified(likelihood, space, likelihood.closed_form)):
        return summit, None
    diagnosis.check_identifiable(likelihood.formulas)
    terrain = Terrain(likelihood, space)
    for start in _sure_starts(terrain):
        summit = _followed(terrain, start)
        if (
            summit.attained
            and (likelihood.closed_form or not summit.footing)
            and not diagnosis.on_ridge(terrain, summit)
        ):
            return summit, None
    return _search_widely(terrain)


def _verified(likelihood: Likelihood, space: Space, point: Point) -> Summit | None:
    """The closed form, if it is a regular maximum to full precision."""
    for axis, value in zip(space, point, strict=True):
        if axis.integer or not axis.lower < value < axis.upper:
            return None
    here, everything = likelihood.expand(point), range(len(point))
    matrix = curvature(here, everything)
    factors = definite(matrix)
    if not factors or likelihood.formulas.kinks or not here.noise < 2e-9 * max(1.0, abs(here.value)) < inf:
        return None
    decrement = sum([g * s for g, s in zip(here.gradient, solved(factors, here.gradient), strict=True)])
    if decrement < tolerance(likelihood.n, point, here, everything) and conditioning(matrix, factors) > NEARLY_SINGULAR:
        return Summit(point, here, True)
    return None


def _sure_starts(terrain: Terrain) -> Iterator[Point]:
    """Starts from which any maximum that is reached is the highest."""
    likelihood, space = terrain.likelihood, terrain.space
    point = likelihood.closed_form
    if point and all(map(isfinite, point)) and all(axis.holds(v) for axis, v in zip(space, point, strict=True)):
        yield point
    elif has_one_hill(likelihood.formulas):
        yield candidates(likelihood, space, thorough=False).best


def _followed(terrain: Terrain, start: Point, soft: bool = False) -> Summit:
    """The summit above a start. A long sample is first climbed on a part of it, which is also where it is probed."""
    likelihood, space = terrain.likelihood, terrain.space
    if likelihood.rows.length > 4 * _WARMING_ROWS and not likelihood.closed_form and not likelihood.formulas.kinks:
        part = likelihood.thinned(_WARMING_ROWS)
        if part is not likelihood:
            warm = climb(part, space, start, range(len(space)))
            if warm.converged and is_strict(part, space, Summit(*warm)):
                summit = terrain.maximise(warm.point, soft=soft)
                if summit.attained:
                    return summit
    summit = terrain.maximise(start, soft=soft)
    return replace(summit, attained=False) if summit.attained and not is_strict(likelihood, space, summit) else summit


def explore(likelihood: Likelihood, space: Space, starts: Any) -> Climbs:
    pilot = likelihood.thinned(EXPLORING_ROWS)
    return climb_together(lambda points, _: pilot.expand(points), space, starts, range(len(space)), 1e-5, 50)


def varied_starts(likelihood: Likelihood, space: Space) -> Any:
    size = len(space)
    return candidates(likelihood, space, thorough=True).varied(24 if size == 1 else min(6 * size, 40))


def _search_widely(terrain: Terrain) -> tuple[Summit, Summit | None]:
    likelihood, space = terrain.likelihood, terrain.space
    scout = likelihood.scout
    starts = varied_starts(scout, space)
    feasible = _feasible(likelihood, starts)
    if feasible is None:
        raise diagnosis.impossible(terrain)
    if likelihood.formulas.kinks:
        summits = [
            _followed(terrain, start) for start in (feasible, *starts.T[1:3].tolist())[: 3 if len(space) > 2 else 1]
        ]
    else:
        summits = [_followed(terrain, start) for start in _hills(likelihood, explore(scout, space, starts))]
    if not any(summit.attained for summit in summits):
        summits.append(_followed(terrain, feasible))
    if likelihood.formulas.coupled_walls and not any(summit.attained for summit in summits):
        summits.append(_followed(terrain, feasible, soft=True))
    summits.sort(key=lambda summit: -summit.value - SAME_HEIGHT * (summit.attained + (not summit.footing)))
    for summit in summits:
        if summit.attained and not diagnosis.on_ridge(terrain, summit, feasible):
            higher = summits[0].value > summit.value + 10 * SAME_HEIGHT
            return summit, summits[0] if higher and Footing.FLAT not in summit.footing.values() else None
    raise diagnosis.failure(terrain, summits, feasible)


def _feasible(likelihood: Likelihood, starts: Any) -> list[float] | None:
    """The first start that allows every row, and not only those on which the starts were judged."""
    if likelihood.rows.length > 4 * _WARMING_ROWS and not likelihood.formulas.walls:
        return starts[:, 0].tolist() if starts.size else None
    return next((start for start in starts.T.tolist() if isfinite(likelihood.value(start))), None)


def _hills(likelihood: Likelihood, climbs: Climbs) -> Iterator[Point]:
    """One point from each hill that may be the highest, and from each unfinished climb that may top them."""
    length = likelihood.rows.length
    sampled = length > EXPLORING_ROWS and likelihood.formulas.expansion.row_cost
    # Heights on a part of the rows are uncertain, by about the root of their number.
    doubt = (
        sqrt(EXPLORING_ROWS * likelihood.n / length) if sampled else inf if likelihood.scout is not likelihood else 1e-3
    )
    top = climbs.values[climbs.converged].max(initial=-inf)
    for finished in (True, False):
        members = np.flatnonzero((climbs.converged == finished) & (climbs.values > top - doubt))
        seen: list[float] = []
        for member in members[np.argsort(-climbs.values[members], kind="stable")]:
            value = climbs.values[member]
            if len(seen) < _MOST_FOLLOWED and all(abs(value - other) > 1e-4 for other in seen):
                seen.append(value)
                yield climbs.points[:, member].tolist()
