"""The one work limit. It needs no signals, so it works in threads, in notebooks and on Windows."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _Spent(BaseException):
    """Not an `Exception`, so that library code which catches everything lets it through."""


def _clock_of_this_thread() -> Callable[[], float]:
    # CPU time where the system tells it, so that a busy machine gets the same results.
    if sys.platform == "linux":
        return partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
    return time.process_time


def _raise_in(thread: int, exception: type[BaseException]) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(exception))


def within(
    seconds: float, work: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
) -> Result | None:
    """The result of the work, or None if it takes more CPU time than this. Limits may nest."""
    worker, clock = threading.get_ident(), _clock_of_this_thread()
    deadline = clock() + seconds
    finished, firing = threading.Event(), threading.Lock()
    spent = type("Spent", (_Spent,), {})

    def watch() -> None:
        while not finished.wait(max(deadline - clock(), 0.05)):
            with firing:
                if not finished.is_set() and clock() >= deadline:
                    _raise_in(worker, spent)

    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            return work(*arguments, **keywords)
        finally:
            # Anything raised before the lock was free arrives during this call, so it cannot escape.
            with firing:
                finished.set()
    except _Spent as stop:
        finished.set()
        if type(stop) is not spent:
            raise
        return None
