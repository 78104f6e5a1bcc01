"""Numbers as tables spell them: with decimal commas, thousands separators, or as truth values."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from symlik.errors import DataError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "–", "—", ".", "?", "missing"}
_FAILED_FORMULA = re.compile(r"#[A-Z/0]+[!?]")
_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_SPACING = str.maketrans({"−": "-", "–": "-", "－": "-", "．": "."} | dict.fromkeys(" \u00a0\u202f\u2009'’", "_"))
_SPACED = re.compile(r"[-+]?\d{1,3}(_\d{3})+([.,]\d+)?")
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = {group: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{point}\d*)?") for group, point in (",.", ".,")}
"""By thousands separator, the numbers that could be using it."""


def is_missing(cell: Any) -> bool:
    return isinstance(cell, str) and bool(cell.casefold() in _MISSING or _FAILED_FORMULA.fullmatch(cell))


def is_value(cell: Any) -> bool:
    return bool(_NUMBER.fullmatch(_bare(cell))) if isinstance(cell, str) else isinstance(cell, int | float)


def _bare(cell: str) -> str:
    text = _TRUTH.get(cell.casefold()) or cell.removeprefix("'").translate(_SPACING)
    return text.replace("_", "") if _SPACED.fullmatch(text) else text


def read_numbers(cells: list[Any], delimiter: str, place: Callable[[int], str]) -> Any:
    """One column as floats. `place` words a row's position in the file."""
    for row, cell in enumerate(cells):
        if is_missing(cell):
            remedy = "Fill it in, or remove the row: nothing is dropped silently."
            raise DataError(f"{place(row)}: the value in row {row + 1} is missing.", remedy, "missing_value")
    texts = {row: _bare(cell) for row, cell in enumerate(cells) if isinstance(cell, str)}
    point = _decimal_mark(texts, delimiter, place)
    group = "," if point == "." else "."
    values = np.empty(len(cells))
    for row, cell in enumerate(cells):
        text = texts.get(row)
        try:
            if text is not None:
                if "_" in text or (group in text and not _GROUPED[group].fullmatch(text)):
                    raise ValueError(text)
                values[row] = float(text.replace(group, "").replace(point, "."))
            else:
                values[row] = float(cell)
        except (TypeError, ValueError):
            remedy = "Write it as the other numbers are written, or remove the row."
            raise DataError(
                f"{place(row)} is {str(cell)[:40]!r}, which is not a number.", remedy, "not_numbers"
            ) from None
    return values


def _decimal_mark(texts: dict[int, str], delimiter: str, place: Callable[[int], str]) -> str:
    commas = [row for row, text in texts.items() if "," in text and _NUMBER.fullmatch(text)]
    if not commas:
        dots = [row for row, text in texts.items() if "." in text]
        if not dots or not all(_GROUPED["."].fullmatch(texts[row]) for row in dots):
            return "."
        if any(texts[row].count(".") > 1 for row in dots):
            return ","
        # Between semicolons, 850 beside 1.292 is as likely a thousands separator as a dropped zero.
        if delimiter == ";" and len(dots) < len(texts):
            raise _ambiguous(place(dots[0]), texts[dots[0]], "point")
        return "."
    if any(not _GROUPED[","].fullmatch(texts[row]) for row in commas):
        return ","
    if any("." in text or text.count(",") > 1 for text in texts.values()):
        return "."
    if delimiter == ";":
        return ","
    raise _ambiguous(place(commas[0]), texts[commas[0]], "comma")


def _ambiguous(where: str, text: str, mark: str) -> DataError:
    remedy = "Save the file as comma-separated values, with decimal points and no thousands separators."
    return DataError(f"{where} is {text}, where the {mark} may mark decimals or thousands.", remedy, "ambiguous_number")
