"""Setting paragraphs, displays and tables in columns of characters."""

from dataclasses import dataclass
from itertools import zip_longest

from symlik.notation.printing.boxes import Gap, items
from symlik.rendering import pages
from symlik.rendering.document import Display, Inlines, Table
from symlik.rendering.spelling import COLOURED_TEXT, TEXT, Spelling, columns, text_page

_INDENT = "    "


@dataclass(frozen=True)
class Screen:
    room: int
    colour: bool

    @property
    def page(self) -> pages.Page:
        return text_page(self.room - len(_INDENT) - 1)

    @property
    def spelling(self) -> Spelling:
        return COLOURED_TEXT if self.colour else TEXT

    def styled(self, text: str, code: int) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour and text else text

    def paragraph(self, content: Inlines, first: str = "", later: str = "") -> str:
        lines = _wrapped(self.spelling(content), self.room - columns(first))
        return "\n".join((later if place else first) + line for place, line in enumerate(lines))

    def display(self, display: Display) -> str:
        lines = pages.lines(display, self.page)
        lefts = [TEXT((line.left,)) + " " if line.left else "" for line in lines]
        margin = max(map(columns, lefts))
        rows = [
            " " * (margin - columns(left)) + left + _INDENT * isinstance(items(line.body)[0], Gap) + TEXT((line.body,))
            for left, line in zip(lefts, lines, strict=True)
        ]
        reasons = [TEXT(line.reason) for line in lines]
        room = self.room - len(_INDENT)
        ends = sorted(columns(row) + 4 for row, reason in zip(rows, reasons, strict=True) if reason)
        stop = max((end for end in ends if end + max(map(columns, reasons)) <= room), default=0)
        return "\n".join(
            _INDENT + part
            for row, reason in zip(rows, reasons, strict=True)
            for part in self._annotated(row, reason, stop)
        )

    def _annotated(self, row: str, reason: str, stop: int) -> list[str]:
        room, start = self.room - len(_INDENT), max(stop, columns(row) + 4)
        if not reason or start + columns(reason) + 2 <= room:
            return [_padded(row, start) + self.styled(f"[{reason}]" if reason else "", 2)]
        return [
            row,
            *(" " * (room - columns(line)) + self.styled(line, 2) for line in _wrapped(f"[{reason}]", room - 8)),
        ]

    def table(self, table: Table) -> str:
        limits = pages.column_widths(table, self.page)
        cells = [
            [_wrapped(self.spelling(cell), int(limit or self.room)) for cell, limit in zip(row, limits, strict=True)]
            for row in table.rows
        ]
        sizes = [max(columns(line) for cell in column for line in cell) for column in zip(*cells, strict=True)]
        cells.insert(1, [["─" * size] for size in sizes])
        return "\n".join(
            _INDENT + "  ".join(map(_padded, line, sizes)) for row in cells for line in zip_longest(*row, fillvalue="")
        )


def _padded(text: str, size: int) -> str:
    return text + " " * (size - columns(text))


def _wrapped(text: str, room: int) -> list[str]:
    """A formula stays whole unless it is longer than the line."""
    words = [part for word in text.split(" ") for part in (word.split("\u00a0") if columns(word) > room else [word])]
    lines = words[:1]
    for word in words[1:]:
        if columns(lines[-1]) + 1 + columns(word) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
