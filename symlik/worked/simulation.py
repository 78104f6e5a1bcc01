"""Consistency, efficiency and normality made visible, by drawing samples of growing size from the model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from symlik.algebra.evaluate import evaluate
from symlik.algebra.law import Law
from symlik.derivation.chain import Reason, Step
from symlik.derivation.results import Role
from symlik.derivation.validity import flaw_at
from symlik.derivation.working import Working
from symlik.notation import symbols as nodes
from symlik.notation.domain import Domain
from symlik.numeric.distribution import Distribution
from symlik.numeric.fitting.ascent import Footing
from symlik.numeric.many import Fits, fit_rows
from symlik.numeric.result import Fit
from symlik.worked.figures import Axis, Figure, Mark, Panel
from symlik.worked.substitution import Numbers

REPLICATES = 1000
_STARTS = (10, 40, 160)
_PILOT = 40
_MOST_PANELS = 9
_BARS = 22

Point = Mapping[sp.Basic, float]


@dataclass(frozen=True)
class Spread:
    """How one estimator varied over the samples of one size."""

    parameter: sp.Symbol
    n: int
    mean: float
    deviation: float
    predicted: float | None
    """The asymptotic standard deviation, where that theory applies."""


@dataclass(frozen=True)
class Simulation(Step):
    template = "simulation"

    truth: tuple[tuple[sp.Basic, float], ...]
    replicates: int
    seed: int
    rows: tuple[Spread, ...]
    failures: int
    """Samples that had no maximum, and are left out."""
    figure: Figure[Any] | None


def simulation(working: Working, fit: Fit | None, seed: int, drawn: bool = True) -> Simulation | None:
    """At round values near the fit, or at ordinary ones. Covariates and censoring would need a design."""
    law = working.law
    if law.covariates or law.event or not working.estimates.identifiable:
        return None
    near = Numbers(fit).point if fit and Footing.EDGE not in fit.summit.footing.values() else None
    truth = _round_point(law, near)
    source = Distribution(law, truth)
    fits = _fits(_with_constants(law, truth), source, seed)
    variances = _variances(working, truth, source)
    rows, panels = [], []
    for symbol in law.parameters:
        estimates = {size: found.estimate[symbol][np.isfinite(found.estimate[symbol])] for size, found in fits.items()}
        if any(len(values) < REPLICATES / 10 for values in estimates.values()):
            return None
        predicted = {size: math.sqrt(variances[symbol] / size) if symbol in variances else None for size in fits}
        rows += [Spread(symbol, size, v.mean(), v.std(ddof=1), predicted[size]) for size, v in estimates.items()]
        small, middle, _ = estimates.values()
        ends = [truth[symbol], *np.quantile(small, [0.005, 0.96]), *np.quantile(middle, [0.002, 0.998])]
        across = Axis.around(ends, 0.12)
        panels += [_panel(symbol, size, estimates[size], truth[symbol], predicted[size], across) for size in fits]
    failures = sum(int(np.isnan(found.log_likelihood).sum()) for found in fits.values())
    figure = Figure(tuple(panels[:_MOST_PANELS])) if drawn else None
    return Simulation(tuple(truth.items()), REPLICATES, seed, tuple(rows), failures, figure)


def _fits(law: Law, source: Distribution, seed: int) -> dict[int, Fits]:
    """At three sizes, starting from the first at which a sample seldom lacks a maximum."""
    generator = np.random.default_rng(seed)

    def fitted(count: int, size: int) -> Fits:
        return fit_rows(law, source.draw((count, size), generator))

    first = next((size for size in _STARTS[:-1] if np.isfinite(fitted(_PILOT, size).log_likelihood).all()), _STARTS[-1])
    return {size: fitted(REPLICATES, size) for size in (first, 4 * first, 16 * first)}


def _with_constants(law: Law, truth: Point) -> Law:
    if not law.known:
        return law
    values = {symbol: sp.Rational(repr(float(truth[symbol]))) for symbol in law.known}
    return replace(
        law,
        density=law.density.xreplace(values),
        support=law.support.substituted(values),
        parameters={symbol: domain.substituted(values) for symbol, domain in law.parameters.items()},
        known={},
        constraints=tuple(limit for limit in (c.xreplace(values) for c in law.constraints) if limit.free_symbols),
        table=tuple((value, mass.xreplace(values)) for value, mass in law.table),
    )


def _round_point(law: Law, near: Point | None) -> dict[sp.Basic, float]:
    symbols = (*law.parameters, *law.known)
    exact = near or law.region.points(1)[0]
    candidates = [{symbol: float(f"{exact[symbol]:.{digits}g}") for symbol in symbols} for digits in range(2, 16)]
    if not near:
        candidates.insert(0, {symbol: _ordinary(law.region.domains[symbol], exact[symbol]) for symbol in symbols})
    return next((point for point in candidates if _inside(law, point) and not flaw_at(law, point)), candidates[-1])


def _ordinary(domain: Domain, otherwise: float) -> float:
    if domain.discrete or domain.free_symbols:
        return otherwise if domain.discrete else float(f"{otherwise:.1g}")
    low, high = float(domain.lower), float(domain.upper)
    if math.isinf(low):
        return 0.0 if math.isinf(high) else high - 2
    return low + 2 if math.isinf(high) else round(low + 0.3 * (high - low), 10)


def _inside(law: Law, point: Point) -> bool:
    domains = {**law.parameters, **law.known}
    margins = [
        m for symbol, d in domains.items() if not d.discrete for m in (symbol - d.lower, d.upper - symbol) if m != sp.oo
    ]
    return all(evaluate(margin, point) > 0 for margin in (*margins, *law.constraints))


def _variances(working: Working, truth: Point, source: Distribution) -> dict[sp.Symbol, float]:
    """For one observation: from the recipe's formulas, or else from the variance of the score."""
    symbols = list(working.law.parameters)
    if all(role == Role.REGULAR for role in working.roles.values()):
        scores = source.derivatives[: len(symbols)].reshape(len(symbols), -1)
        inverse = np.linalg.pinv(scores * source.masses.ravel() @ scores.T, rcond=0.0, hermitian=True)
        return dict(zip(symbols, inverse.diagonal(), strict=True))
    formulas = {symbol: working.variance.get(symbol) for symbol in symbols if working.roles[symbol] == Role.REGULAR}
    return {s: evaluate(formula, {**truth, nodes.n: 1.0}) for s, formula in formulas.items() if formula is not None}


def _panel(
    symbol: sp.Symbol, size: int, values: Any, truth: float, predicted: float | None, across: Axis
) -> Panel[Any]:
    edges = _edges(values[(values >= across.low) & (values <= across.high)])
    width = edges[1] - edges[0]
    heights = np.histogram(values, edges)[0] / len(values) / width
    marks: list[Mark[Any]] = [
        Mark.through("bars", edges[:-1] + width / 2, heights, Reason("plot_simulated"), width=width)
    ]
    if predicted:
        scores = np.linspace(-4, 4, 61)
        curve = np.exp(-(scores**2) / 2) / (predicted * math.sqrt(2 * math.pi))
        marks.append(Mark.through("line", truth + predicted * scores, curve, Reason("plot_normal"), 1))
    up = Axis.up_to(max(max(mark.ys) for mark in marks))
    marks.append(Mark("guide", (truth, truth), (up.low, up.high), Reason("plot_truth")))
    return Panel(
        tuple(marks),
        Reason("plot_at_size", (nodes.Estimate.of(symbol), sp.Integer(size))),
        Reason("plot_density"),
        across,
        up,
    )


def _edges(values: Any) -> Any:
    """Estimates from counts lie on a lattice, and each bar must hold equally many of its points."""
    low, high = values.min(), values.max()
    width = (high - low) / _BARS or abs(high) / _BARS or 1.0
    gaps = np.diff(np.unique(((values - low) / width).round(7))) * width
    gap = float(np.median(gaps)) if 0 < len(gaps) < len(values) / 3 else 0.0
    width = max(1, round(width / gap)) * gap if gap else width
    return np.arange(low - gap / 2, high + width * 1.001, width)
