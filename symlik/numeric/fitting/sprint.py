"""The short way to an ordinary maximum: Newton's step and the test of the optimum are compiled with the likelihood.

It gives up at the first doubt, and the careful search takes over.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache, reduce
from math import inf
from typing import Any

from symlik.numeric.data import Sample
from symlik.numeric.engine.graph import ONE, ZERO, Node, add_all, as_node, number
from symlik.numeric.engine.program import Program
from symlik.numeric.engine.totals import rounding
from symlik.numeric.fitting.ascent import NEARLY_SINGULAR, NOISY, Summit
from symlik.numeric.fitting.concavity import has_one_hill
from symlik.numeric.fitting.linear import curvature, factorised, in_steps, solved
from symlik.numeric.fitting.newton import CLOSE
from symlik.numeric.fitting.space import declared_space
from symlik.numeric.fitting.starts import company
from symlik.numeric.formulas import Formulas
from symlik.numeric.graphs import LAWS_KEPT
from symlik.numeric.likelihood import EPSILON, Expansion, Likelihood, Point, triangle

WARMING_ROWS = 1 << 14
_MOST_STEPS = 25
_LONGEST_STEP = 1.5
_MOST_PARAMETERS = 8
"""With more, compiling the elimination costs more than it saves."""


def _extreme(op: str, nodes: list[Node]) -> Node:
    return reduce(lambda a, b: Node(op, a, b), nodes)


class Sprint:
    def __init__(self, formulas: Formulas) -> None:
        self.formulas, self.space, self.size = formulas, declared_space(formulas.law), len(formulas.names)
        value, *rest = formulas.entries
        self._here = Expansion(value, rest[: self.size], triangle(rest[self.size :], self.size), None)
        self._located = [beside == formulas.law.variable.name for beside, _ in company(formulas)]
        self.has_angles = any(axis.turn for axis in self.space)
        smooth = not (formulas.kinks or formulas.walls or formulas.by_quadrature)
        self.applies = smooth and self.size <= _MOST_PARAMETERS and not any(axis.integer for axis in self.space)

    def summit(self, likelihood: Likelihood) -> Summit | None:
        if likelihood.closed_form:
            return self._audited(likelihood, likelihood.closed_form)
        if not has_one_hill(self.formulas):
            return None
        part = likelihood.thinned(WARMING_ROWS) if likelihood.rows.length > 4 * WARMING_ROWS else likelihood
        point = self._run(part, max(self._starts(part), key=lambda start: _height(part.value(start))))
        if point and part is not likelihood:
            point = self._run(likelihood, point, 1.0)
        return point and self._audited(likelihood, point)

    def _starts(self, likelihood: Likelihood) -> Iterator[list[float]]:
        """Locations at the mean and all else plain, then each other parameter in turn on the scale of the data."""
        plain = self._plain
        if not isinstance(likelihood.sample, Sample) or not self.formulas.expansion.row_cost:
            yield plain
            return
        x = likelihood.sample.thinned(WARMING_ROWS, extremes=False).x
        mean = float(x.sum()) / len(x)
        width = float(abs(x - mean).sum()) / len(x) or 1.0
        plain = [
            mean if located and axis.holds(mean) else v
            for v, located, axis in zip(plain, self._located, self.space, strict=True)
        ]
        yield plain
        for index, axis in enumerate(self.space):
            for size in (width, 1 / width) if axis.lower < width < axis.upper == inf and axis.lower == 0 else ():
                yield [*plain[:index], size, *plain[index + 1 :]]

    @cached_property
    def _plain(self) -> list[float]:
        def middle(lower: float, upper: float) -> float:
            return (
                (0.0 if upper == inf else upper - 1)
                if lower == -inf
                else lower + 1
                if upper == inf
                else (lower + upper) / 2
            )

        return [middle(axis.lower, axis.upper) for axis in self.space]

    def _run(self, likelihood: Likelihood, point: Point, near: float = 1e-5) -> Point | None:
        """Steps until one falls from within `near` standard errors², and by far more than steps do on a plateau."""
        step, statistics, rows = self._step.run, likelihood.statistics, likelihood.rows
        last, height, previous, enough = point, -inf, inf, 1e-8 * likelihood.n
        for _ in range(_MOST_STEPS):
            value, decrement, *proposal = step([*point, *statistics], rows)
            if not (decrement < inf and value > height - 1e-9 * abs(height)):
                point = [(a + 2 * b) / 3 for a, b in zip(point, last, strict=True)]
            elif decrement < min(enough, near) and (decrement < previous / 30 < inf or near == 1):
                return proposal
            else:
                last, height, previous, point = point, value, decrement, proposal
        return None

    @cached_property
    def _step(self) -> Program:
        """The value, the squared distance from the top, and the next point."""
        theta, everything = self.formulas.parameters, range(self.size)
        gradient, matrix = in_steps(self.space, theta, self._here, everything)
        factors = [[*row[:-1], Node("Abs", row[-1])] for row in factorised(matrix)]
        steps = solved(factors, gradient)
        reaches = [
            Node("Abs", step) / _LONGEST_STEP for step, axis in zip(steps, self.space, strict=True) if axis.bounded
        ]
        length = _extreme("Max", [ONE, *reaches]) ** -1
        moves = zip(self.space, theta, steps, strict=True)
        proposal = [axis.moved(value, step * length, lambda u: Node("expm1", u)) for axis, value, step in moves]
        decrement = add_all(g * s for g, s in zip(gradient, steps, strict=True))
        return self.formulas.program([self._here.value, decrement, *proposal])

    @cached_property
    def _audit(self) -> Program:
        """What must all be positive at a regular maximum found to full precision, then the noise and the expansion."""
        here, theta = self._here, self.formulas.parameters
        matrix, noise = curvature(here, range(self.size)), rounding(here.value) * number(EPSILON)
        factors = factorised(matrix)
        decrement = add_all(g * s for g, s in zip(here.gradient, solved(factors, here.gradient), strict=True))
        grain = sum((row[-1] * value**2 for row, value in zip(matrix, theta, strict=True)), ZERO) * number(
            4 * EPSILON**2
        )
        tests = [
            self.formulas.totals.total(ONE) * number(CLOSE) + grain - decrement,
            number(1e-2) - grain,
            (Node("Abs", here.value) + 1) * number(NOISY) - noise,
            factors[0][0],
            *(
                f[-1] - Node("Abs", row[-1]) * number(NEARLY_SINGULAR)
                for f, row in zip(factors[1:], matrix[1:], strict=True)
            ),
            *(value - as_node(axis.lower) for axis, value in zip(self.space, theta, strict=True) if axis.lower > -inf),
            *(as_node(axis.upper) - value for axis, value in zip(self.space, theta, strict=True) if axis.upper < inf),
        ]
        return self.formulas.program([*self.formulas.entries, noise, *tests])

    def _audited(self, likelihood: Likelihood, point: Point) -> Summit | None:
        found, size, end = (
            self._audit.run([*point, *likelihood.statistics], likelihood.rows),
            self.size,
            len(self.formulas.entries),
        )
        for test in found[end + 1 :]:
            if not 0 < test < inf:
                return None
        return Summit(
            point, Expansion(found[0], found[1 : size + 1], triangle(found[size + 1 : end], size), found[end]), True
        )


def _height(value: Any) -> Any:
    return value if value < inf else -inf


@lru_cache(LAWS_KEPT)
def sprint(formulas: Formulas) -> Sprint:
    return Sprint(formulas)
