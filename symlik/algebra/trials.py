"""Seeded parameter values with samples to go with them, ready for `evaluate`."""

import random
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy as sp

from symlik.algebra.grid import grid
from symlik.algebra.law import Law
from symlik.algebra.region import Point
from symlik.notation.symbols import Observed

Trial = dict[sp.Basic, Any]
"""Parameters, known constants, each column as `Observed`, and the first row under the columns' plain names."""
_DESIGN_ROWS = 3


def trials(law: Law, count: int, size: int) -> list[Trial]:
    """Samples drawn from the model."""
    return [dict(_trial(law, index, size)) for index in range(count)]


@lru_cache(maxsize=512)
def _trial(law: Law, index: int, size: int) -> Trial:
    rng = random.Random(1000 * index + size)
    constants = constants_of(law, law.region.points(index + 1)[index])
    rows = [law.region.draw(rng, constants) for _ in range(size)]
    if law.covariates:
        # Each design point needs a grid of its own, so a few are repeated.
        rows = [dict(rows[k % max(_DESIGN_ROWS, len(law.parameters) + 1)]) for k in range(size)]
        _fill_groups(law, rows)
    for row in rows:
        row[law.variable] = grid(law, row).draw(rng, 1)[0]
    if law.event:
        for position, row in enumerate(rows):
            row[law.event] = float(position % 3 != 1)
    return assembled(law, constants, rows)


def _fill_groups(law: Law, rows: list[Point]) -> None:
    for offset, (covariate, domain) in enumerate(law.covariates.items(), 1):
        for position, row in enumerate(rows if domain.values and covariate not in law.support.free_symbols else ()):
            row[covariate] = float(domain.values[position // offset % len(domain.values)])


def constants_of(law: Law, point: Mapping[sp.Basic, float]) -> Point:
    return {symbol: point[symbol] for symbol in (*law.known, *law.parameters)}


def assembled(law: Law, constants: Point, rows: list[Point]) -> Trial:
    return {**rows[0], **constants, **{Observed.of(column): [row[column] for row in rows] for column in law.columns}}
