"""The check that a zero of the score is a maximum."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import sympy as sp

from symlik.algebra.forms import product, size
from symlik.algebra.region import Signs
from symlik.algebra.sampling import Sampling
from symlik.algebra.tidy import tidy
from symlik.derivation import quantities
from symlik.derivation.chain import Chain, Step
from symlik.derivation.curvature import Curvature, mentions_outcomes
from symlik.derivation.likelihood import Likelihoods
from symlik.derivation.score import Pair, pairs, regular_parameters, row_derivative, sample_derivative, score_chain

_LONGEST_DERIVATIVE = 110
_LONGEST_DETERMINANT = 25
_ROUNDING = 1e-7


class Shape(StrEnum):
    STRICTLY_CONCAVE = "strictly_concave"
    CONCAVE = "concave"
    """For all data and parameter values, though some data may leave a direction flat."""
    PEAKED = "peaked"
    """At the solution of the score equations."""
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Peak:
    """Minus the second derivatives at the solution."""

    at_maximum: tuple[sp.Eq, ...]
    chains: tuple[Chain, ...]
    matrix: sp.ImmutableMatrix | None
    diagonal: bool


@dataclass(frozen=True)
class SecondOrder(Step):
    template = "second_order"
    parameters: tuple[sp.Symbol, ...]
    chains: tuple[Chain, ...]
    """Empty where they are too long to print."""
    solved: bool
    unique: bool
    """Whether the solution is known to be the only zero of the score inside the range."""
    shape: Shape = Shape.UNKNOWN
    determinant: sp.Expr | None = None
    peak: Peak | None = None


def second_order(forms: Likelihoods, at_estimate: Curvature | None, solved: bool, unique: bool) -> SecondOrder:
    sampling, law, regular = forms.sampling, forms.law, regular_parameters(forms.law)
    chains = tuple(forms.shortened(score_chain(sampling, *pair)) for pair in pairs(law))
    shown = () if any(size(line.result) > _LONGEST_DERIVATIVE for line in chains) else chains
    flat = _share_singular({pair: -row_derivative(law, *pair) for pair in pairs(law)}, law.region)
    if flat is not None:
        # With continuous data, a few flat witnesses are underflow or have probability zero.
        is_strict = flat == 0 or (flat < 1 / 8 and not law.support.discrete and not law.event)
        determinant = _determinant({pair: sample_derivative(sampling, *pair) for pair in pairs(law)}, forms)
        shape = Shape.STRICTLY_CONCAVE if is_strict else Shape.CONCAVE
        return SecondOrder(regular, shown, solved, unique, shape, determinant)
    if at_estimate and _is_peaked(at_estimate, sampling):
        determinant = _determinant(at_estimate.entries, forms)
        return SecondOrder(regular, shown, solved, unique, Shape.PEAKED, determinant, _peak(at_estimate, sampling))
    return SecondOrder(regular, shown, solved, unique)


def _is_peaked(found: Curvature, sampling: Sampling) -> bool:
    if any(mentions_outcomes(entry, sampling) for entry in found.entries.values()):
        return False
    flat = _share_singular(found.entries, sampling)
    return flat is not None and flat < 1 / 2


def _peak(found: Curvature, sampling: Sampling) -> Peak:
    law, matrix = sampling.law, found.matrix
    chains = tuple(
        Chain(-quantities.slope(law, *(map(sampling.hatted, pair) if len(law.parameters) == 1 else pair)), links)
        for pair, links in found.links.items()
        if matrix is None or len(links) > 1
    )
    return Peak(found.at_maximum, chains, matrix, _is_diagonal(found.entries))


def _is_diagonal(entries: Mapping[Pair, sp.Expr]) -> bool:
    return all(value == 0 for (first, second), value in entries.items() if first != second)


def _determinant(entries: Mapping[Pair, sp.Expr], forms: Likelihoods) -> sp.Expr | None:
    """Of a full 2 × 2 matrix, where it is short."""
    if len(entries) != 3 or _is_diagonal(entries) or sum(map(size, entries.values())) > 3 * _LONGEST_DETERMINANT:
        return None
    first, mixed, second = entries.values()
    determinant = tidy(product(first, second) - product(mixed, mixed), forms.sampling)
    return forms.short(determinant) if size(determinant) < _LONGEST_DETERMINANT else None


def _share_singular(entries: Mapping[Pair, sp.Expr], signs: Signs) -> float | None:
    """None unless the matrix is positive semi-definite at every witness; else the share at which it is singular."""
    order = [first for first, second in entries if first == second]
    if any(signs.sign(entries[parameter, parameter]) != 1 for parameter in order):
        return None
    values = {pair: signs.witnessed(entry) for pair, entry in entries.items()}
    rows = [zip(*(values.get((a, b)) or values[b, a] for b in order), strict=True) for a in order]
    lowest = [_lowest_pivot([list(row) for row in matrix]) for matrix in zip(*rows, strict=True)]
    return None if min(lowest) < -_ROUNDING else sum(pivot <= _ROUNDING for pivot in lowest) / len(lowest)


def _lowest_pivot(matrix: list[list[float]]) -> float:
    """Of Gaussian elimination, as a share of its diagonal entry. An overflow is passed over."""
    scales, lowest = [abs(row[k]) for k, row in enumerate(matrix)], 1.0
    for k, row in enumerate(matrix):
        pivot = row[k] / scales[k] if scales[k] else 0.0
        lowest = pivot if pivot < lowest else lowest
        for later in matrix[k + 1 :] if pivot > _ROUNDING else ():
            ratio = later[k] / row[k]
            later[:] = [value - ratio * above for value, above in zip(later, row, strict=True)]
    return lowest
