"""Numbers as a handout prints them."""

import math

from symlik.notation.symbols import Numeral

DIGITS = 6


def rounded(value: float, digits: int = DIGITS) -> Numeral:
    """To significant digits, except that a whole number of any everyday size is kept whole."""
    if 10**digits <= abs(value) + 0.5 < 1e13:
        return Numeral(f"{value:.0f}")
    return Numeral(f"{value + 0.0:.{digits}g}")


def to_match(value: float, spread: float | None, digits: int = DIGITS) -> Numeral:
    """To the decimal place at which `spread`, a standard error, has its last significant digit."""
    if not spread or not math.isfinite(spread) or not math.isfinite(value) or value == 0:
        return rounded(value, digits)
    places = digits - 1 - math.floor(math.log10(spread))
    significant = places + 1 + math.floor(math.log10(abs(value)))
    if significant < 3:
        return rounded(value, 3)
    if float(f"{value:.{digits - 2}g}") == value or not 0 <= places <= 9 or significant > 14:
        return rounded(value, min(significant, 14))
    return Numeral(f"{value:.{places}f}")
