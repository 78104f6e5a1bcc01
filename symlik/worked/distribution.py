"""A law at one point of its parameters, tabulated finely enough to plot and to draw from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from symlik.algebra.evaluate import evaluate_list
from symlik.algebra.grid import grid
from symlik.algebra.law import Law

_STEPS_BETWEEN_NODES = 16


def density_at(law: Law, point: Mapping[sp.Basic, float], places: Any) -> Any:
    """The places must lie in the support."""
    with np.errstate(over="ignore"):
        values = np.exp(evaluate_list(law.log_density, {**point, law.variable: list(map(float, places))}, len(places)))
    return np.nan_to_num(values, nan=0.0, posinf=0.0)


@dataclass(frozen=True)
class Distribution:
    places: Any
    cumulative: Any
    discrete: bool

    @classmethod
    def of(cls, law: Law, point: Mapping[sp.Basic, float]) -> "Distribution":
        quadrature = grid(law, point)
        nodes = np.array(quadrature.nodes, dtype=float)
        if law.support.discrete:
            places, index = np.unique(np.round(nodes) if law.support.integer else nodes, return_inverse=True)
            masses = np.bincount(index, quadrature.weights).clip(min=0)
        else:
            # The quadrature has put its nodes where the probability is, whatever the scale and the tails.
            nodes = np.unique(nodes[np.array(quadrature.weights) > 1e-14])
            steps = np.linspace(0, len(nodes) - 1, _STEPS_BETWEEN_NODES * (len(nodes) - 1) + 1)
            places = np.interp(steps, np.arange(len(nodes)), nodes)
            masses = np.r_[0.0, density_at(law, point, (places[1:] + places[:-1]) / 2) * np.diff(places)]
        return cls(places, np.cumsum(masses) / masses.sum(), law.support.discrete)

    def quantile(self, shares: Any) -> Any:
        if self.discrete:
            return self.places[np.searchsorted(self.cumulative, shares).clip(max=len(self.places) - 1)]
        return np.interp(shares, self.cumulative, self.places)

    def below(self, values: Any) -> Any:
        """P(X ≤ value)."""
        if self.discrete:
            return np.r_[0.0, self.cumulative][np.searchsorted(self.places, values, side="right")]
        return np.interp(values, self.places, self.cumulative)
