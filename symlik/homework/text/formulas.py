"""Joining fragments into whole formulas, which may run over several lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from symlik.homework.text.fragments import Fragment, Kind

_UNFINISHED = re.compile(r"(?:[-+*/^·×−]|\\(?:cdot|times))\s*$")
_ONWARD = re.compile(r"\s*(?:\{\})?(?:[-+*/·×−]|\\(?:cdot|times)\b)")
_SPACING = re.compile(r"(?:\s|\\[,;:! ]|\{\}|\\displaystyle)*")


@dataclass
class Side:
    relation: str
    """The sign before it; the first side has none."""
    line: int
    text: str = ""

    @property
    def blank(self) -> bool:
        return bool(_SPACING.fullmatch(self.text))


@dataclass
class Formula:
    sides: list[Side] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.sides[0].line

    @property
    def unfinished(self) -> bool:
        return self.sides[-1].blank or bool(_UNFINISHED.search(self.sides[-1].text[-20:]))


def formulas(fragments: Iterable[Fragment]) -> Iterator[Formula | Fragment]:
    """Formulas, with the prose and punctuation between them."""
    current: Formula | None = None
    breaks: list[Fragment] = []
    for piece in _pieces(fragments):
        if isinstance(piece, Fragment) and piece.kind in (Kind.GAP, Kind.EDGE):
            breaks.append(piece)
            continue
        if current and isinstance(piece, Formula) and _continues(current, piece, breaks):
            first, *rest = piece.sides
            current.sides[-1].text += " " + first.text
            current.sides += rest
        else:
            yield from [current] if current else []
            current = piece if isinstance(piece, Formula) else None
            yield from [piece] if isinstance(piece, Fragment) else []
        breaks = []
    yield from [current] if current else []


def _pieces(fragments: Iterable[Fragment]) -> Iterator[Formula | Fragment]:
    sides: list[Side] = []
    for fragment in fragments:
        if fragment.kind in (Kind.MATH, Kind.RELATION):
            sides = sides or [Side("", fragment.line)]
            if fragment.kind == Kind.RELATION:
                sides.append(Side(fragment.text, fragment.line))
            else:
                sides[-1].text += fragment.text
            continue
        if len(sides) > 1 or (sides and not sides[0].blank):
            yield Formula(sides)
        sides = []
        yield fragment
    if len(sides) > 1 or (sides and not sides[0].blank):
        yield Formula(sides)


def _continues(current: Formula, following: Formula, breaks: list[Fragment]) -> bool:
    first = following.sides[0]
    if first.blank:
        return True
    same_line = not any("\n" in gap.text or gap.text == "\\\\" for gap in breaks)
    own_claim = len(following.sides) > 1 and not re.fullmatch(r"\s*0\s*", following.sides[1].text)
    if current.unfinished:
        return same_line or not own_claim or (len(current.sides) > 1 and current.sides[-1].blank)
    if any(gap.kind == Kind.EDGE or gap.text.count("\n") > 1 for gap in breaks):
        return False
    if _ONWARD.match(first.text):
        return not own_claim or (same_line and len(current.sides) == 1)
    wide = any("quad" in gap.text for gap in breaks)
    bracketed = first.text.lstrip().startswith(("\\", "(")) and not any(gap.text == "\\\\" for gap in breaks)
    return len(following.sides) == 1 and len(current.sides) > 1 and not wide and (same_line or bracketed)
