"""Follow-through: whether a false line is what the student's own earlier slip leads to."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, product

import sympy as sp

from symlik.algebra.calculus import derivative
from symlik.algebra.evaluate import UnevaluableError
from symlik.algebra.forms import parts, substitute
from symlik.homework.evidence.calculator import Calculator, Unavailable, Undecidable
from symlik.homework.evidence.roots import secant
from symlik.homework.evidence.scenes import Scene, Values, bench_of
from symlik.homework.meaning.beliefs import Beliefs, Key
from symlik.homework.meaning.resolver import NAMED, Resolver
from symlik.homework.meaning.terms import Stage, Style, has_data, parameters_in, spans_sample, unhatted
from symlik.homework.rules.judging import judged
from symlik.homework.rules.links import Link, Setting
from symlik.homework.rules.sufficiency import Statistic, confusion
from symlik.homework.steps import SOLUTIONS, SPREADS, subject_of
from symlik.notation.symbols import Estimate, Expectation, Indicator, Largest, Quantity, Smallest

_REMEMBERED = 6
_RESIDUAL, _ROUNDED_RESIDUAL = 1e-7, 5e-3


@dataclass
class Trail:
    """The false lines of one script so far."""

    truth: Beliefs
    slips: list[tuple[int, list[tuple[Key, sp.Expr]]]] = field(default_factory=list)
    """The line at which the fault began, and what a false link claims."""

    def source(self, link: Link, setting: Setting) -> int | None:
        """The line whose slip explains a false link."""
        solving = subject_of(link.head, self.truth.law, setting.style).step in SOLUTIONS
        for line, beliefs in self._beliefs():
            try:
                if (solving and (_solves(link, setting, beliefs) or _peaks(link, setting, beliefs))) or judged(
                    link, setting, beliefs
                ).holds:
                    return line
            except (Undecidable, UnevaluableError):
                continue
        return None

    def source_of_statistic(self, statistic: Statistic) -> int | None:
        """The line whose false likelihood has this for a sufficient statistic."""
        law = self.truth.law
        for line, beliefs in self._beliefs():
            height = beliefs.formula(Stage.LOG, False)
            scores = [beliefs.formula(Stage.FIRST, False, key) for key in law.parameters]
            points = [{key: sp.Float(point[key]) for key in law.parameters} for point in law.region.points(2)]
            ends = parts(sp.Tuple(*parts(height, Indicator)), (Largest, Smallest))
            needed = (*(substitute(score, point) for score in scores for point in points if not ends), *ends)
            with suppress(Undecidable, UnevaluableError):
                if (
                    height != self.truth.formula(Stage.LOG, False)
                    and has_data(sp.Tuple(*needed), law)
                    and confusion(statistic, needed, bench_of(law)) is None
                ):
                    return line
        return None

    def record(self, line: int, link: Link, style: Style) -> None:
        try:
            claimed = list(_claimed(link, Resolver(self._accumulated(self.slips), style)))
        except (Undecidable, UnevaluableError):
            return
        self.slips = [*self.slips, (line, claimed)][-_REMEMBERED:] if claimed else self.slips

    def _accumulated(self, slips: list[tuple[int, list[tuple[Key, sp.Expr]]]]) -> Beliefs:
        beliefs = self.truth
        for key, value in (pair for _, claimed in slips for pair in claimed):
            beliefs = beliefs.after(key, value)
        return beliefs

    def _beliefs(self) -> Iterator[tuple[int, Beliefs]]:
        """Each slip alone, the latest first; then all of them together."""
        groups = [[slip] for slip in reversed(self.slips)] + [
            self.slips[start:] for start in range(len(self.slips) - 1)
        ]
        for group in groups:
            yield group[0][0], self._accumulated(group)
        for line, claimed in self.slips:
            if claimed[0][0][0] in (Stage.LOG, Stage.FIRST):
                yield line, replace(self._accumulated([(line, claimed)]), by_squared_score=True)


def _claimed(link: Link, resolve: Resolver) -> Iterator[tuple[Key, sp.Expr]]:
    law, subject = resolve.law, subject_of(link.head, resolve.law, resolve.style)
    value = resolve(link.value)
    entries = [unhatted(entry, law) for entry in (value.flat() if value.is_Matrix else [value])]
    if link.relation not in ("=", "≈", "∝"):
        return
    if (term := subject.term) and all(isinstance(value, Estimate) for _, value in term.point):
        coordinates = term.coordinates or tuple(law.parameters)
        order = {Stage.DENSITY: 0, Stage.LOG: 0, Stage.FIRST: 1}.get(term.stage, 2)
        places = [coordinates] if term.entry else list(product(coordinates, repeat=order))
        for place, entry in zip(places, entries, strict=False):
            by = tuple(parameters_in(coordinate, law)[0] for coordinate in place)
            yield (term.stage, term.row, by), entry * sp.Mul(*map(derivative, place, by)) / subject.factor
    elif subject.step in SOLUTIONS:
        head = resolve(link.head)
        for left, right in zip(
            head.flat() if head.is_Matrix else [head], value.flat() if value.is_Matrix else [value], strict=False
        ):
            yield from _solution(left, right, resolve)
    elif subject.step in SPREADS and isinstance(link.head, Quantity) and len(entries) == 1:
        about = unhatted(link.head.arguments[0] if link.head.arguments else next(iter(law.parameters)), law)
        if len(present := parameters_in(about, law)) == 1 and isinstance(about, sp.Expr) and not parts(about, NAMED):
            variance = entries[0] ** (2 if link.head.name == "SE" else 1) / derivative(about, present[0]) ** 2
            yield (Stage.VARIANCE, False, (present[0],) * 2), variance
    elif isinstance(link.head, Expectation) and not parts(link.head, Quantity):
        statistic = resolve.scalar(link.head.args[0])
        if has_data(statistic, law) and not spans_sample(statistic):
            yield ("moment", True, (statistic,)), entries[0]


def _solution(left: sp.Expr, right: sp.Expr, resolve: Resolver) -> Iterator[tuple[Key, sp.Expr]]:
    law = resolve.law
    difference = unhatted(left - right, law)
    yield ("equation", False, (difference,)), difference
    base, power = unhatted(left, law).as_base_exp()
    if base in law.parameters and power.is_number and base not in parameters_in(right, law):
        yield (
            ("estimate", False, (base,)),
            right.xreplace({key: Estimate.of(key) for key in law.parameters}) ** (1 / power),
        )


def _solves(link: Link, setting: Setting, beliefs: Beliefs) -> bool:
    """Whether the root of the student's equation is a root of their own score, or of an equation before."""
    law, resolve = beliefs.law, Resolver(beliefs, setting.style)
    difference = resolve.scalar(link.head) - resolve.scalar(link.value)
    plain = unhatted(difference, law)
    # The numerator has no pole to stop the search, but may have roots that the equation has not.
    equations = dict.fromkeys([plain.as_numer_denom()[0], plain])
    drawn = list(islice((scene for scene in bench_of(law).scenes() if scene.interior), 6))
    targets = parameters_in(link.head, law) or parameters_in(difference, law)
    slack = _ROUNDED_RESIDUAL if link.nudged else _RESIDUAL
    for scenes, target, equation in product([drawn, *([[setting.data]] if setting.data else [])], targets, equations):
        roots = [(scene, point) for scene in scenes if (point := _root(equation, target, scene, beliefs))]
        for condition in (*beliefs.all_stated("equation").values(), beliefs.formula(Stage.FIRST, False, target)):
            found = [_pins(condition, target, *root, slack) for root in roots]
            if found.count(True) >= min(2, len(scenes)) and False not in found:
                return True
    return False


def _peaks(link: Link, setting: Setting, beliefs: Beliefs) -> bool:
    """Whether the student's estimate is the edge at which their own likelihood is highest."""
    law, height = beliefs.law, beliefs.formula(Stage.LOG, False)
    if not isinstance(link.head, Estimate) or not height.has(Indicator, sp.Piecewise) or law.table:
        return False
    estimate = Resolver(beliefs, setting.style).scalar(link.value)
    for scene in islice(bench_of(law).scenes(), 3):
        at = Calculator(scene, {}).first(estimate)
        below, *near, above = (
            Calculator(scene, {link.head.base: at + step}).first(height) for step in (-1e-3, -1e-9, 1e-9, 1e-3)
        )
        if not (min(below, above) == -math.inf and max(near) > max(below, above)):
            return False
    return True


def _pins(condition: sp.Expr, target: sp.Symbol, scene: Scene, point: Values, slack: float) -> bool | None:
    """Whether a condition vanishes at this value of the target and not beside it; None where it has no value."""
    try:
        at, beside = (Calculator(scene, values) for values in (point, point | {target: 1.3 * point[target] + 0.1}))
        here, there = (abs(side.first(condition)) / (side.first_magnitude(condition) or 1) for side in (at, beside))
    except Unavailable:
        return None
    return None if here != here else here < slack and not there < slack


def _root(equation: sp.Expr, target: sp.Symbol, scene: Scene, beliefs: Beliefs) -> Values | None:
    try:
        point: Values = dict(scene.estimate)
        point |= {
            key: Calculator(scene, {}).first(value)
            for key, value in beliefs.all_stated("estimate").items()
            if key != target
        }
        for key in beliefs.law.parameters:
            score = beliefs.formula(Stage.FIRST, False, key)
            if (
                key != target
                and key not in beliefs.all_stated("estimate")
                and score != beliefs.truth.formula(Stage.FIRST, False, key)
            ):
                point[key] = _zero(score.as_numer_denom()[0], key, scene, point) or point[key]
        root = _zero(equation, target, scene, point)
    except Unavailable:
        return None
    return None if root is None else point | {target: root}


def _zero(expr: sp.Expr, unknown: sp.Symbol, scene: Scene, point: Values) -> float | None:
    return secant(lambda value: Calculator(scene, point | {unknown: value}).first(expr), point[unknown])
