"""The two number systems of numeric checks: quick floats, and mpmath's 40 digits."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import mpmath

Function = Callable[..., Any]
DIGITS = 40
_HUGE = 1e300
_REDUCING = ("log", "power", "atan")
"""Functions that are quick however large their first argument is."""
_AS_IN_MATH = "exp sin cos tan sinh cosh tanh asin acos atan atan2 asinh acosh atanh erf erfc gamma"
_BERNOULLI_NUMBERS = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730)


@dataclass(frozen=True)
class Arithmetic:
    number: Function
    context: Any
    functions: dict[str, Function]

    def function(self, name: str) -> Function | None:
        """The function that SymPy calls `name`."""
        if name not in self.functions and (general := getattr(self.context, name, None)):
            self.functions[name] = self.real(general, reduces=name in _REDUCING)
        return self.functions.get(name)

    def real(self, function: Function, reduces: bool = False) -> Function:
        # A parameter repeated down the rows would otherwise cost one slow call for each.
        @lru_cache(maxsize=64)
        def real_valued(*arguments: Any) -> Any:
            # mpmath would work at as many digits as the argument has, which no limit can interrupt.
            if any(_HUGE < abs(argument) < math.inf for argument in arguments[reduces:]):
                return math.nan
            value = function(*arguments)
            return self.number(value.real if abs(value.imag) <= 1e-13 * abs(value.real) else math.nan)

        return real_valued


def _polygamma(order: float, x: float) -> float:
    """Recurrence up to the asymptotic series, a hundred times quicker than mpmath's."""
    if not x > 0:
        return math.nan
    m, shifted = int(order), 0.0
    while x < 15:
        shifted += x ** -(m + 1)
        x += 1
    series = sum(
        number * math.factorial(2 * k + m - 1) / math.factorial(2 * k) * x ** -(2 * k + m)
        for k, number in enumerate(_BERNOULLI_NUMBERS, 1)
    )
    leading = math.factorial(m - 1) * x**-m if m else -math.log(x)
    return (-1) ** (m + 1) * (leading + math.factorial(m) * (shifted + x ** -(m + 1) / 2) + series)


def _log(x: float) -> float:
    return math.log(x) if x else -math.inf


def _log_erfc(z: float) -> float:
    """By the asymptotic series where erfc itself underflows."""
    if z < 25:
        return math.log(math.erfc(z))
    small = 1 / (2 * z * z)
    return -z * z - math.log(z * math.sqrt(math.pi)) + math.log1p(-small + 3 * small**2 - 15 * small**3)


def _power(base: float, exponent: float) -> float:
    return math.pow(base, exponent) if base or exponent >= 0 else math.inf


def _arithmetic(digits: int, number: Function | None, quick: dict[str, Function]) -> Arithmetic:
    context = mpmath.MPContext()
    context.dps = digits
    renamed: dict[str, Function] = {
        "LambertW": lambda z, branch=0: context.lambertw(z, int(branch)),
        "polygamma": lambda order, z: context.psi(int(order), z),
        "trigamma": lambda z: context.psi(1, z),
        "uppergamma": context.gammainc,
        "lowergamma": lambda a, z: context.gammainc(a, 0, z),
        "RisingFactorial": context.rf,
        "FallingFactorial": context.ff,
        "betainc_regularized": lambda *arguments: context.betainc(*arguments, regularized=True),
        "ceiling": context.ceil,
        "elliptic_k": context.ellipk,
        "elliptic_e": context.ellipe,
        "log_erfc": lambda z: context.log(context.erfc(z)),
        "loggamma": lambda z: context.loggamma(z).real,
        **{name: getattr(context, name.lower()) for name in ("Ei", "Si", "Ci", "Shi", "Chi")},
    }
    arithmetic = Arithmetic(number or context.mpf, context, {})
    arithmetic.functions.update({name: arithmetic.real(function) for name, function in renamed.items()})
    arithmetic.functions.update(
        Abs=abs,
        Max=max,
        Min=min,
        Mod=lambda a, b: a % b,
        sign=lambda z: (z > 0) - (z < 0) if z == z else z,
        Heaviside=lambda z, at_zero=0.5: at_zero if z == 0 else int(z > 0),
        KroneckerDelta=lambda a, b: int(a == b),
        **quick,
    )
    return arithmetic


class _PerThread(threading.local):
    """mpmath raises a context's precision while it works, so threads cannot share one."""

    def __init__(self) -> None:
        self.made: dict[bool, Arithmetic] = {}


_per_thread = _PerThread()


def arithmetic(precise: bool) -> Arithmetic:
    if precise not in _per_thread.made:
        quick = {name: getattr(math, name) for name in _AS_IN_MATH.split()}
        quick |= {"log": _log, "power": _power, "loggamma": math.lgamma, "polygamma": _polygamma}
        quick["log_erfc"] = _log_erfc
        quick["factorial"] = lambda x: math.gamma(x + 1)
        _per_thread.made[precise] = _arithmetic(DIGITS, None, {}) if precise else _arithmetic(15, float, quick)
    return _per_thread.made[precise]
