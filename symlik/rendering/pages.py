"""Fitting displays and tables to the width of a page. TeX and Typst would both let them run off it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from symlik.notation.printing.boxes import Box, Gap, Infix, Sign, row
from symlik.notation.printing.breaking import Measure, broken
from symlik.rendering.document import Display, Equation, Inlines, Table


@dataclass(frozen=True)
class Page:
    """A width, and how to measure formulas and phrases in its unit."""

    room: float
    formula: Measure
    phrase: Callable[[Inlines], float]
    small: float = 1.0
    """The size of reasons."""


@dataclass(frozen=True)
class Line:
    left: Box | None
    body: Box
    reason: Inlines = ()
    reason_room: float = 0.0
    beside: bool = True
    """Whether the reason shares the formula's line, or goes below it."""
    wraps: bool = False


def lines(display: Display, page: Page) -> list[Line]:
    """Aligned at the relation. A long left side takes a line of its own, so as not to push the rest aside."""
    equations = display.equations
    longest = max(page.formula(equation.value) for equation in equations)
    limit = max(page.room / 4, 0.9 * page.room - longest)
    margin = max((size for eq in equations if eq.left and (size := page.formula(eq.left)) <= limit), default=0.0)
    return [line for equation in equations for line in _lines(equation, margin, page)]


def _lines(equation: Equation, margin: float, page: Page) -> list[Line]:
    room, left, above = page.room - margin, equation.left, []
    lead: list[Box] = [Infix(equation.relation)] if equation.relation else []
    if left and page.formula(left) > margin:
        above, left = [Line(None, part) for part in broken(left, room, page.formula)], None
        lead.insert(0, Gap(True))
    indent = row(Gap(True), Gap(True))
    first, *rest = broken(equation.value, room - page.formula(row(Sign("("), indent, Sign("."))), page.formula)
    bodies = [row(*lead, first), *(row(indent, part) for part in rest)]
    if equation.punctuation:
        bodies[-1] = row(bodies[-1], Sign(equation.punctuation))
    *body, last = (Line(None if place else left, box) for place, box in enumerate(bodies))
    return [*above, *body, _with_reason(last, equation.reason, room, page)]


def _with_reason(line: Line, reason: Inlines, room: float, page: Page) -> Line:
    needed, spare = page.small * page.phrase(reason), room - page.formula(line.body) - page.room / 20
    beside = needed <= spare or (needed <= 1.7 * spare and spare >= 0.38 * page.room)
    allowed = spare if beside else 0.9 * room
    return replace(line, reason=reason, reason_room=round(allowed, 1), beside=beside, wraps=needed > allowed)


def column_widths(table: Table, page: Page) -> list[float | None]:
    """None for a column at its natural width; the widest share what is left, and wrap."""
    natural = [max(map(page.phrase, column)) for column in zip(*table.rows, strict=True)]
    room = page.room * (1 - 0.03 * len(natural))
    widths: list[float | None] = [None] * len(natural)
    for done, column in enumerate(sorted(range(len(natural)), key=natural.__getitem__)):
        share = room / (len(natural) - done)
        if natural[column] > share:
            widths[column] = round(share, 1)
        room -= min(natural[column], share)
    return widths
