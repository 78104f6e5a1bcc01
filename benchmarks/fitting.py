"""symlik.fit beside SciPy and iminuit, warm and in one run.   python benchmarks/fitting.py [SECTION...]

Sections: large, small, iminuit, many, scaling. Each time is the best of several, and the two sides take turns.
"""

import math
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import symlik


class Family(NamedTuple):
    law: Any
    fixed: dict[str, float]
    searches: bool
    """Whether SciPy runs its general optimiser, and not formulas or equations written for the family."""


FAMILIES = {
    "normal": Family(stats.norm(5, 2), {}, False),
    "exponential": Family(stats.expon(0, 3), {"floc": 0}, False),
    "lognormal": Family(stats.lognorm(0.8, 0, 20), {"floc": 0}, False),
    "gamma": Family(stats.gamma(2.5, 0, 3), {"floc": 0}, False),
    "beta": Family(stats.beta(2, 5), {"floc": 0, "fscale": 1}, False),
    "weibull": Family(stats.weibull_min(1.7, 0, 40), {"floc": 0}, True),
    "gumbel": Family(stats.gumbel_r(10, 3), {}, False),
    "logistic": Family(stats.logistic(10, 3), {}, False),
    "cauchy": Family(stats.cauchy(10, 3), {}, True),
    "student-t": Family(stats.t(4, 10, 3), {}, True),
}


def race(*rivals: Callable[[], Any], seconds: float = 1.5) -> list[float]:
    best, spent = [math.inf] * len(rivals), [0.0] * len(rivals)
    while min(spent) < seconds:
        for index, rival in enumerate(rivals):
            stop = min(spent[index] + seconds / 5, seconds)
            while spent[index] < stop:
                start = time.perf_counter()
                rival()
                taken = time.perf_counter() - start
                best[index], spent[index] = min(best[index], taken), spent[index] + taken
    return best


def row(label: str, ours: float, theirs: float, remark: str = "") -> float:
    print(f"{label:12} {ours * 1e3:10.3f} ms {theirs * 1e3:11.3f} ms {theirs / ours:8.2f}x  {remark}", flush=True)
    return theirs / ours


def against_scipy(size: int) -> None:
    print(f"\nn = {size:,}\n{'':12} {'symlik':>13} {'SciPy':>14} {'ratio':>9}")
    ratios = []
    for name, family in FAMILIES.items():
        x, model, theirs = family.law.rvs(size, random_state=1), symlik.load(name), []
        ours = symlik.fit(model, x)
        times = race(
            lambda: symlik.fit(model, x).estimate,  # noqa: B023
            lambda: theirs.append(family.law.dist.fit(x, **family.fixed)),  # noqa: B023
        )
        assert ours.log_likelihood >= family.law.dist.logpdf(x, *theirs[0]).sum() - 1e-6, name
        ratios.append(row(name, *times, "SciPy searches" if family.searches else "SciPy has code for the family"))
    print(f"geometric mean {stats.gmean(ratios):.1f}x")


def against_iminuit(size: int = 10**6) -> None:
    import numba
    from iminuit import Minuit
    from iminuit.cost import UnbinnedNLL

    def log_density(x, k, scale):
        z = np.log(x / scale)
        return np.log(k / scale) + (k - 1) * z - np.exp(k * z)

    def minuit(compiled: Any) -> Any:
        search = Minuit(UnbinnedNLL(x, compiled, log=True), k=1.0, scale=x.mean())
        search.limits = [(0, None), (0, None)]
        return search.migrad().hesse()

    x, model = FAMILIES["weibull"].law.rvs(size, random_state=1), symlik.load("weibull")
    print(f"\nWeibull with standard errors, n = {size:,}\n{'':12} {'symlik':>13} {'iminuit':>14} {'ratio':>9}")
    for label, parallel in (("Numba", False), ("Numba, threads", True)):
        compiled = numba.njit(log_density, fastmath=True, parallel=parallel)
        assert symlik.fit(model, x).log_likelihood >= -minuit(compiled).fval / 2 - 1e-4
        row(label, *race(lambda: symlik.fit(model, x).standard_error, lambda: minuit(compiled)))  # noqa: B023


def many(count: int = 10_000, size: int = 50) -> None:
    print(f"\n{count:,} samples of {size}\n{'':12} {'fit_many':>13} {'SciPy loop':>14} {'ratio':>9}")
    for name in ("gamma", "weibull"):
        family = FAMILIES[name]
        samples = family.law.rvs((count, size), random_state=1)
        symlik.fit_many(name, samples)
        times = race(
            lambda: symlik.fit_many(name, samples),  # noqa: B023
            lambda: [family.law.dist.fit(x, **family.fixed) for x in samples],  # noqa: B023
        )
        row(name, *times)


def scaling(largest: int = 10**8) -> None:
    print(f"\nGamma from a memory-mapped file\n{'n':>12} {'time':>13} {'per row':>11} {'extra memory':>14}")
    with tempfile.TemporaryDirectory() as folder:
        x, rng = np.memmap(Path(folder, "x"), float, "w+", shape=largest), np.random.default_rng(1)
        for start in range(0, largest, 10**6):
            x[start : start + 10**6] = rng.gamma(2.5, 3, 10**6)
        for size in (largest // 100, largest // 10, largest):
            (taken,) = race(lambda: symlik.fit("gamma", x[:size]))  # noqa: B023
            tracemalloc.start()
            symlik.fit("gamma", x[:size])
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"{size:12,} {taken * 1e3:10.1f} ms {taken / size * 1e9:8.2f} ns {peak / 1e6:11.1f} MB")


SECTIONS: dict[str, Callable[[], None]] = {
    "large": lambda: against_scipy(10**6),
    "small": lambda: against_scipy(100),
    "iminuit": against_iminuit,
    "many": many,
    "scaling": scaling,
}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
