"""Whether a likelihood has only one hill, so that one climb is enough.

It has if a row's log-density is concave in the coefficients through which the parameters meet the data, such as
(μ/σ, 1/σ) for a location and a scale. Those coefficients are read off the graph, and concavity is tested numerically.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from symlik.numeric.engine.arithmetic import ARRAYS
from symlik.numeric.engine.graph import Node, walk
from symlik.numeric.engine.operations import expansion
from symlik.numeric.engine.program import Program
from symlik.numeric.engine.totals import is_data
from symlik.numeric.fitting.linear import stacked
from symlik.numeric.fitting.space import declared_space
from symlik.numeric.formulas import Formulas
from symlik.numeric.graphs import LAWS_KEPT
from symlik.numeric.likelihood import triangle

_POINTS, _SCATTERINGS = 8, 32


@lru_cache(LAWS_KEPT)
def has_one_hill(formulas: Formulas) -> bool:
    if formulas.kinks or formulas.walls or formulas.by_quadrature or not formulas.parts[0][0].per_row:
        return False
    rows, coefficients = [row for row, _ in formulas.parts], _coefficients(formulas)
    size = len(formulas.names)
    jets = _jets(formulas, [*rows, *coefficients])
    chosen: list[tuple[Any, Any]] = []
    for jet in jets[len(rows) :]:
        slopes = np.nan_to_num([slope[0] for slope, _ in (*chosen, jet)])
        if len(chosen) < size and np.linalg.matrix_rank(slopes, rtol=1e-9) > len(chosen):
            chosen.append(jet)
    if len(chosen) < size:
        return False
    jacobian, bends = (np.stack(part, axis=1) for part in zip(*chosen, strict=True))
    usable = np.isfinite(jacobian).all(axis=(1, 2))
    for score, hessian in jets[: len(rows)]:
        weights = np.vecdot(np.linalg.pinv(np.nan_to_num(jacobian), rtol=1e-14).mT, score[:, None, :])
        correction = weights[:, :, None, None] * bends
        matrix, sizes = hessian - correction.sum(axis=1), np.abs(hessian) + np.abs(correction).sum(axis=1)
        units = np.sqrt(np.diagonal(sizes, axis1=1, axis2=2) + 1e-6)
        matrix = matrix / units[:, :, None] / units[:, None, :]
        tested = matrix[usable & np.isfinite(matrix).all(axis=(1, 2))]
        if len(tested) < len(matrix) / 2 or np.linalg.eigvalsh(tested).max() > 1e-6:
            return False
    return True


def _coefficients(formulas: Formulas) -> list[Node]:
    """Those inside functions of the row first, since the log-density is not linear in them."""
    totals, inner, outer = formulas.totals, list[Node](), list[Node]()

    def is_linear(node: Node) -> bool:
        return all(is_data(factor) for monomial in totals.terms(node) for factor in monomial)

    for row, _ in formulas.parts:
        for monomial, coefficient in totals.terms(row).items():
            outer += [coefficient] if monomial else []
            for node in walk(monomial, lambda node: () if is_linear(node) else node.args):
                inner += totals.terms(node).values() if node.per_row and is_linear(node) else ()
    return [coefficient for coefficient in dict.fromkeys(inner + outer) if coefficient.parameters]


def _jets(formulas: Formulas, nodes: list[Node]) -> list[tuple[Any, Any]]:
    """Each node's gradients and Hessians at seeded rows, with the parameters scattered widely."""
    law, size, rng = formulas.law, len(formulas.names), np.random.default_rng(0)
    points = law.region.points(_POINTS) * _SCATTERINGS
    values = [np.array([point[symbol] for point in points]) for symbol in formulas.graphs.leaves]
    for index, axis in enumerate(declared_space(law)):
        values[index] = axis.moved(values[index], rng.uniform(-3, 3, len(points)))
    outputs = [entry for node in nodes for entry in expansion(node, formulas.names)[1:]]
    centres = [node for node in walk(outputs) if node.op in ("first", "centre", "largest")]
    program = Program(outputs, [*formulas.graphs.inputs, *centres])
    found = [
        np.broadcast_to(v, len(points)) for v in program.run(values + [np.float64(0.5)] * len(centres), None, ARRAYS)
    ]
    width = len(found) // len(nodes)
    jets = [found[start : start + width] for start in range(0, len(found), width)]
    return [(np.stack(jet[:size], axis=1), stacked(triangle(jet[size:], size), (len(points),))) for jet in jets]
