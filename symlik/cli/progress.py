"""A sign of life during long work whose length is not known beforehand."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 1.0


@contextmanager
def spinner(doing: str) -> Iterator[None]:
    """Shown on a terminal only, and only once the work has gone on for a while."""
    finished = threading.Event()

    def show() -> None:
        if finished.wait(PATIENCE_SECONDS) or not sys.stderr.isatty():
            return
        from rich.console import Console

        with Console(stderr=True).status(doing):
            finished.wait()

    shower = threading.Thread(target=show, daemon=True)
    shower.start()
    try:
        yield
    finally:
        finished.set()
        shower.join()
