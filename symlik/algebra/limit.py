"""The one work limit. It needs no signals, so it works in threads, in notebooks and on Windows."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_TICK = 0.05


class _Spent(BaseException):
    """Not an `Exception`, so that library code which catches everything lets it through."""


@dataclass(eq=False)
class _Budget:
    thread: int
    clock: Callable[[], float]
    deadline: float

    @property
    def spent(self) -> bool:
        return self.clock() >= self.deadline


class _Watch:
    """One thread that interrupts any other whose budget is spent, and ends when none is running."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._budgets: set[_Budget] = set()
        self._lock = threading.Lock()
        self._watching = False

    def add(self, budget: _Budget) -> None:
        with self._lock:
            self._budgets.add(budget)
            if not self._watching:
                threading.Thread(target=self._run, daemon=True).start()
                self._watching = True

    def remove(self, budget: _Budget) -> None:
        # An interruption sent before the lock was free arrives during this call, so none comes later.
        with self._lock:
            self._budgets.discard(budget)

    def _run(self) -> None:
        while True:
            time.sleep(_TICK)
            with self._lock:
                self._watching = bool(self._budgets)
                if not self._watching:
                    return
                for thread in {budget.thread for budget in self._budgets if budget.spent}:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Spent))


_watch = _Watch()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_watch.reset)


def _clock_of_this_thread() -> Callable[[], float]:
    # CPU time, so that a busy machine gets the same results; the thread's own where the system tells it.
    if sys.platform == "linux":
        return partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
    return time.process_time


def within(
    seconds: float, work: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
) -> Result | None:
    """The result of the work, or None if it takes more CPU time than this. Limits may nest."""
    clock = _clock_of_this_thread()
    budget = _Budget(threading.get_ident(), clock, clock() + seconds)
    try:
        try:
            _watch.add(budget)
            return work(*arguments, **keywords)
        finally:
            _watch.remove(budget)
    except _Spent:
        _watch.remove(budget)
        if not budget.spent:
            raise
        return None
