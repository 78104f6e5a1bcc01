"""Whether different parameter values give different distributions."""

import random
from dataclasses import dataclass

import sympy as sp

from symlik.algebra.calculus import derivative
from symlik.algebra.evaluate import Evaluator, as_list
from symlik.algebra.forms import mentions, size
from symlik.algebra.law import Law
from symlik.algebra.linear import dependencies
from symlik.algebra.region import Point
from symlik.algebra.trials import constants_of
from symlik.derivation.chain import Step
from symlik.derivation.score import row_derivative


@dataclass(frozen=True)
class NotIdentifiable(Step):
    template = "not_identifiable"
    tangled: tuple[sp.Symbol, ...]
    determined: tuple[sp.Expr, ...]
    """The combinations through which the tangled parameters enter, if they were found."""


def rows_at(law: Law, point: Point, count: int) -> dict[sp.Basic, list[float]]:
    """Varied rows that the model allows at these constants; every value, if there are few."""
    if law.support.values and len(law.columns) == 1:
        return {law.variable: [float(value) for value in law.support.values]}
    rng = random.Random(0)
    rows = [law.region.draw(rng, constants_of(law, point), reach=0.3 + 0.2 * (k % 2)) for k in range(count)]
    return {column: [row[column] for row in rows] for column in law.columns}


def ridge(law: Law) -> NotIdentifiable | None:
    """Along a ridge, the scores are linearly dependent as functions of the data."""
    smooth = [parameter for parameter, domain in law.parameters.items() if not domain.discrete]
    if len(smooth) < 2:
        return None
    for index, precise in ((0, False), (1, True)):
        point = law.region.points(2)[index]
        rows = rows_at(law, point, 3 * len(smooth) + 12)
        at, count = Evaluator({**point, **rows}, precise), len(rows[law.variable])
        ends = [end for end in (law.support.lower, law.support.upper) if mentions(end, smooth)]
        slopes = [(row_derivative(law, p), *(derivative(end, p) for end in ends)) for p in smooth]
        vectors = [[value for slope in group for value in as_list(at(slope), count)] for group in slopes]
        found = dependencies(vectors, 1e-25 if precise else 1e-9)
        if all(weights is None for weights in found):
            return None
    places = {
        k
        for own, weights in enumerate(found)
        if weights is not None
        for k in (own, *(j for j, w in weights.items() if abs(w) > 1e-15))
    }
    tangled = [smooth[place] for place in sorted(places)]
    return NotIdentifiable(
        tuple(tangled), _combination(law, tangled) if found.count(None) == len(smooth) - len(tangled) + 1 else ()
    )


def _combination(law: Law, tangled: list[sp.Symbol]) -> tuple[sp.Expr, ...]:
    """A part of the formula whose gradient in the tangled parameters lies along the score's."""
    point = law.region.points(1)[0]
    at = Evaluator(point)
    along = [at(row_derivative(law, parameter)) for parameter in tangled]
    nodes = (node for node in sp.preorder_traversal(law.density) if node.is_Add or node.is_Mul)
    pieces = (
        node.func(*(part for part in node.args if mentions(part, tangled) and not mentions(part, law.columns)))
        for node in nodes
    )
    for piece in sorted(pieces, key=size):
        piece = -piece if piece.could_extract_minus_sign() else piece
        gradient = [at(derivative(piece, parameter)) for parameter in tangled]
        if all(gradient) and dependencies([along, gradient])[1] is not None:
            return (piece,)
    return ()
