"""Data files as people save them: delimited text, a bare list of numbers, or a spreadsheet."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from symlik.errors import DataError
from symlik.numeric.data.cells import is_missing, is_value, read_numbers
from symlik.textfiles import decode, read_bytes

Row = tuple[int, list[Any]]
"""A line's number and its cells."""
_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_HEAD = 200
_DECIMAL_COMMA = re.compile(r"\s*[-+−]?\d[\d.]*(,\d+)?([eE][-+]?\d+)?\s*")
_FOOTER = re.compile(r"(grand )?(totals?|sum|summe|mean|average|gesamt)\b.{0,20}", re.IGNORECASE)


class Table(Mapping[str, Any]):
    """Columns by heading, each turned into numbers only if it is used."""

    def __init__(self, source: str, headings: list[str], body: list[Row], delimiter: str) -> None:
        self._source, self._headings, self._body, self._delimiter = source, headings, body, delimiter
        self.width = width = len(headings)
        self.first_line = body[0][0] if body else 1
        used = {place for _, cells in body[:_HEAD] for place, cell in enumerate(cells) if cell != ""}
        self.places = {name or f"column {i + 1}": i for i, name in enumerate(headings) if name or i in used}
        for line, cells in body:
            if len(cells) > width and any(cell != "" for cell in cells[width:]):
                cause = f"Line {line} of {source} has {len(cells)} fields, but there are {width} columns."
                raise DataError(cause, "Use decimal points, or put semicolons between the fields.", "ragged_table")
        if body and any(isinstance(cell, str) and _FOOTER.fullmatch(cell) for cell in body[-1][1][:2]):
            cause = f"Line {body[-1][0]} of {source} looks like a total, not an observation."
            raise DataError(cause, "Remove it.", "total_row")

    def __getitem__(self, name: str) -> Any:
        place = self.places[name]
        if self._headings.count(name) > 1:
            raise DataError(f"{self._source} has two columns called {name}.", "Rename one.", "ambiguous_column")
        cells = [cells[place] if place < len(cells) else "" for _, cells in self._body]
        return read_numbers(cells, self._delimiter, lambda row: f"Line {self._body[row][0]} of {self._source} ({name})")

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


def read_table(path: str | PathLike[str], wanted: Sequence[str]) -> Mapping[str, Any]:
    """`wanted` names the columns that the model needs, which tell a header from a title."""
    piped = str(path) == "-"
    source = "standard input" if piped else str(path)
    content = sys.stdin.buffer.read() if piped else read_bytes(Path(path))
    if content.startswith(_SPREADSHEETS):
        return _table(source, _sheet(content, source, wanted), "", wanted)
    text = decode(content, source) if content else ""
    text = re.sub(r'\A"?sep=."?$|^```.*', "", text, flags=re.MULTILINE).rstrip("\x1a")
    if listed := re.fullmatch(r"\s*(?:c?\(|\[)([^\[\]()]*)[\])]\s*", text):
        text = listed[1].replace("\n", " ")
    delimiter = _delimiter(text, source)
    head = list(islice(_rows(text, delimiter), _HEAD))
    if len(head) == _HEAD and delimiter != " ":
        return _LongTable(source, text, head, delimiter, wanted)
    return _table(source, list(_rows(text, delimiter)), delimiter, wanted)


def _sheet(content: bytes, source: str, wanted: Sequence[str]) -> list[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, CellError

    def tidied(cell: Any) -> Any:
        return cell.value if isinstance(cell, CellError) else cell.strip() if isinstance(cell, str) else cell

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except CalamineError as error:
        raise DataError(f"{source} is not a readable spreadsheet: {error}.", "Save it as CSV.", "bad_table") from error
    tables = {}
    for name, sheet in sheets.items():
        # Otherwise #DIV/0! would come as an empty cell, and in a single column pass for a blank line.
        lines: Sequence[Sequence[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        rows = [(line, list(map(tidied, cells))) for line, cells in enumerate(lines, 1)]
        if any(is_value(cell) for _, cells in rows for cell in cells):
            tables[name] = [row for row in rows if any(cell != "" for cell in row[1])]
    named = {name: rows for name, rows in tables.items() if _named_header(rows, wanted) is not None}
    if len(named or tables) > 1:
        cause = f"{source} has data on several sheets: {', '.join(named or tables)}."
        raise DataError(cause, "Save the one to fit as a file of its own.", "several_sheets")
    return next(iter((named or tables).values()), [])


def _delimiter(text: str, source: str) -> str:
    """What stands between the fields of the lines that hold numbers; a line break if nothing does."""
    lines = [re.sub(r'"[^"]*"', "0", line).strip(" \n") for line in text.split("\n", _HEAD)[:_HEAD]]
    lines = [line for line in lines if line and not line.startswith("#")]
    for mark in "\t;|":
        if 2 * sum(mark in line for line in lines) > len(lines) or any(mark in line for line in lines[-1:]):
            return mark
    numeric = [line for line in lines if all(map(is_value, re.split(r"[,\s]+", line.strip(", "))))]
    if any("," in line for line in numeric) and all(map(_DECIMAL_COMMA.fullmatch, numeric)):
        header = lines[: lines.index(numeric[0])][-1:]
        if header:
            return "," if "," in header[0] else "\n"
        if all("," in line for line in numeric):
            cause = f"{source} may be one column with decimal commas, or two columns: {numeric[0]}."
            raise DataError(cause, "Add a header line that names each column.", "ambiguous_table")
        return "\n"
    spaced = [line.split() for line in numeric if ", " not in line]
    if any(len(cells) > 1 for cells in spaced):
        grouped = all(re.fullmatch(r"\d{3}([.,]\d+)?", cell) for cells in spaced for cell in cells[1:])
        header = lines[: lines.index(numeric[0])][-1:]
        return "\n" if grouped and header and len(header[0].split()) == 1 else " "
    body = numeric or lines[len(lines) // 2 :]
    return "," if any("," in line for line in body) else "\n" if numeric or len(lines) < 2 else " "


def _checked(reader: Iterator[list[str]]) -> Iterator[list[str]]:
    try:
        yield from reader
    except csv.Error as error:
        raise DataError(f"The file is not a table: {error}.", "Check its quotation marks.", "bad_table") from error


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter="\0" if delimiter == "\n" else delimiter, skipinitialspace=True)
    for cells in _checked(reader):
        # A lone "" is how a missing value is written in a file of one column.
        if cells == [""] and '""' in text:
            yield reader.line_num, ["NA"]
        elif any(cells := [cell.strip() for cell in cells]) and not re.match(r"#(\s|#|$)|#.*:", cells[0][:40]):
            yield reader.line_num, cells


def _named_header(rows: list[Row], wanted: Sequence[str]) -> int | None:
    names = {name.strip().casefold() for name in wanted}
    matches = [len(names & {str(cell).casefold() for cell in cells}) for _, cells in rows[:30]]
    return matches.index(max(matches)) if any(matches) else None


def _header(rows: list[Row], wanted: Sequence[str]) -> int:
    """The place of the header among the rows, or -1. What stands above it is a title."""
    if (named := _named_header(rows, wanted)) is not None:
        return named
    head = [cells for _, cells in rows[:_HEAD]]
    counts = Counter(place for cells in head for place, cell in enumerate(cells) if is_value(cell))
    numeric = [place for place, count in counts.items() if 2 * count > max(counts.values())]

    def is_observation(cells: list[Any]) -> bool:
        # A spoilt first value, such as NA or <0.1, must not pass for a heading.
        spoilt = [cell != "" and (is_missing(cell) or re.fullmatch(r"[^a-zA-Z]*\d.{0,3}", str(cell))) for cell in cells]
        return 2 * sum(bool(spoilt[i] or is_value(cells[i])) for i in numeric if i < len(cells)) > len(numeric)

    return next((place for place, cells in enumerate(head) if is_observation(cells)), min(len(head), 1)) - 1


def _table(source: str, rows: list[Row], delimiter: str, wanted: Sequence[str]) -> Table:
    place = _header(rows, wanted)
    body = rows[place + 1 :]
    if not body:
        raise DataError(f"{source} holds no numbers.", "Check that it is the file you meant.", "no_data")
    widths = {sum(cell != "" for cell in cells) for _, cells in body}
    titled = place < 0 or (len(rows[place][1]) == 1 and delimiter == " ")
    if titled and len(wanted) == 1 and (len(body) == 1 or len(widths) > 1) and _all_values(body):
        return Table(source, [wanted[0]], [(line, [c]) for line, cells in body for c in cells if c != ""], delimiter)
    if place < 0:
        return Table(source, [""] * max(len(cells) for _, cells in body), body, delimiter)
    headings = [str(cell) for cell in rows[place][1]]
    if delimiter == " " and len(headings) + 1 == min(widths) == max(widths) and len(headings) > 1:
        headings.insert(0, "")  # R writes no heading over its row names.
    return Table(source, headings, [row for row in body if row[1] != rows[place][1]], delimiter)


def _all_values(body: list[Row]) -> bool:
    """Whether the rows are one list of numbers, wrapped over lines, with no gap inside a line."""
    lines = [cells[:-1] if cells[-1] == "" else cells for _, cells in body]
    return all(is_value(cell) or (cell != "" and is_missing(cell)) for cells in lines for cell in cells)


class _LongTable(Mapping[str, Any]):
    """Reads a column at NumPy's speed if the file is regular and the column holds plain numbers, else cell by cell."""

    def __init__(self, source: str, text: str, head: list[Row], delimiter: str, wanted: Sequence[str]) -> None:
        self._head, self._delimiter = _table(source, head, delimiter, wanted), delimiter
        self._source = source
        self._whole = cache(lambda: _table(source, list(_rows(text, delimiter)), delimiter, wanted))
        self._body = text.split("\n", self._head.first_line - 1)[-1].rstrip("\n")

    def __getitem__(self, name: str) -> Any:
        start, body, delimiter = self._head[name], self._body, self._delimiter
        if delimiter != "," and "." not in body:
            body = body.replace(",", ".")
        with suppress(ValueError):
            separator = "\0" if delimiter == "\n" else delimiter
            place, lines = self._head.places[name], io.StringIO(body)
            values = np.loadtxt(lines, delimiter=separator, usecols=place, comments=None, quotechar='"', ndmin=1)
            regular = body.count(separator) == len(values) * (self._head.width - 1)
            if (
                regular
                and np.array_equal(values[: len(start)], start)
                and not _FOOTER.match(body.rpartition("\n")[2].lstrip('"'))
            ):
                return values
        whole = self._whole()
        if name not in whole:
            cause = f"The lines of {self._source} do not all have the same number of fields."
            raise DataError(cause, "Put one observation on each line.", "ragged_table")
        return whole[name]

    def __contains__(self, name: object) -> bool:
        return name in self._head

    def __iter__(self) -> Iterator[str]:
        return iter(self._head)

    def __len__(self) -> int:
        return len(self._head)
