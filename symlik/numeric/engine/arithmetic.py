"""Three ways to carry out a program's operations: on arrays, on plain floats, and at high precision."""

import threading
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import mpmath
import numpy as np

from symlik.numeric.engine import kernels
from symlik.numeric.engine.operations import OPERATIONS

Function = Callable[..., Any]
Orders = tuple[int, ...] | None
PRECISE_DIGITS = 60
_SINGLE_THREADED_DOT = 8192
"""BLAS starts threads of its own on longer vectors, which then fight ours."""


def _dot(a: Any, b: Any) -> Any:
    length = a.shape[-1]
    if a.ndim > 1 or b.ndim > 1:
        return np.vecdot(a, b)
    if length <= _SINGLE_THREADED_DOT:
        return a.dot(b)
    whole, shape = length - length % _SINGLE_THREADED_DOT, (-1, _SINGLE_THREADED_DOT)
    return np.vecdot(a[:whole].reshape(shape), b[:whole].reshape(shape)).sum() + a[whole:].dot(b[whole:])


_ONES = np.ones(_SINGLE_THREADED_DOT)


def _sum(a: Any) -> Any:
    """As a product with ones, which BLAS takes several times faster than NumPy adds."""
    length = a.shape[-1]
    if length <= _SINGLE_THREADED_DOT:
        return a.dot(_ONES[:length]) if a.ndim == 1 else np.vecdot(a, _ONES[:length])
    whole = length - length % _SINGLE_THREADED_DOT
    if a.ndim > 1:
        return a.sum(axis=-1)
    return np.vecdot(a[:whole].reshape(-1, _SINGLE_THREADED_DOT), _ONES).sum() + _sum(a[whole:])


class Arrays:
    """NumPy's arithmetic, in which nothing raises."""

    reductions: dict[str, Function] = {  # noqa: RUF012
        "dot": _dot,
        "sum": _sum,
        "smallest": lambda a: a[a.argmin()] if a.ndim == 1 and len(a) < 1000 else a.min(axis=-1),
        "largest": lambda a: a[a.argmax()] if a.ndim == 1 and len(a) < 1000 else a.max(axis=-1),
        "median": partial(np.median, axis=-1),
    }

    def number(self, value: Fraction | float) -> Any:
        return float(value)

    def function(self, op: str, orders: Orders) -> Function:
        if op in self.reductions:
            return self.reductions[op]
        operation = OPERATIONS[op]
        return partial(kernels.partial, operation.array, orders, operation.least_step) if orders else operation.array


class Floats(Arrays):
    """Python's arithmetic: far faster on single numbers, but it raises at a pole or outside a domain."""

    def function(self, op: str, orders: Orders) -> Function:
        function = super().function(op, orders)
        return (not orders and OPERATIONS[op].scalar) or (lambda *args: float(function(*map(np.float64, args))))


class Precise(Arrays):
    """mpmath's arithmetic, on single numbers or arrays of objects, with nan for what is not real."""

    def __init__(self) -> None:
        self.mp = mpmath.mp.clone()
        self.mp.dps = PRECISE_DIGITS

    def number(self, value: Any) -> Any:
        return self.mp.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else self.mp.mpf(value)

    def function(self, op: str, orders: Orders) -> Function:
        if op in self.reductions:
            return {"dot": np.dot, "sum": np.sum}.get(op) or self.reductions[op]
        operation, mp = OPERATIONS[op], self.mp
        named = operation.precise
        function = getattr(mp, named) if isinstance(named, str) else partial(named, mp)

        def real(*args: Any) -> Any:
            try:
                value = mp.diff(function, args, orders) if orders else function(*args)
            except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence):
                return mp.mpf(float(ARRAYS.function(op, orders)(*map(np.float64, args))))
            return mp.nan if isinstance(value, mp.mpc) else value

        return lambda *args: np.frompyfunc(real, len(args), 1)(*args)


ARRAYS, FLOATS = Arrays(), Floats()
_local = threading.local()


def precise() -> Precise:
    """This thread's own, because mpmath's functions change their context's precision while they work."""
    if not hasattr(_local, "precise"):
        _local.precise = Precise()
    return _local.precise
