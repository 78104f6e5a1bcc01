"""The steps of the recipe, in the order of either course or of both."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import TypeVar

import sympy as sp

from symlik.algebra.forms import swap
from symlik.derivation import observed, precision
from symlik.derivation.chain import Step
from symlik.derivation.checking import LeftOpen, attempt
from symlik.derivation.exact import exact_laws
from symlik.derivation.factorisation import sufficiency
from symlik.derivation.implicit import implicit
from symlik.derivation.information import information
from symlik.derivation.irregular import irregular_steps
from symlik.derivation.likelihood import likelihood
from symlik.derivation.log_likelihood import log_likelihood
from symlik.derivation.sampling_model import sampling_model
from symlik.derivation.score import Score, score_chain
from symlik.derivation.second_order import SecondOrder, second_order
from symlik.derivation.solving import Solving, solving
from symlik.derivation.working import Working

_Key = TypeVar("_Key")
RECIPES = ("full", "stages", "fisher")


@lru_cache(maxsize=128)
def steps(working: Working, recipe: str) -> tuple[Step, ...]:
    return tuple(_Recipe(working).laid_out(stages=recipe != "fisher", fisher=recipe != "stages"))


class _Recipe:
    def __init__(self, working: Working) -> None:
        self.working, self.law, self.sampling, self.regular = working, working.law, working.sampling, working.regular
        self.forms, self.found = working.forms, working.estimation

    @cached_property
    def _solving(self) -> Solving | None:
        elimination = self.found.elimination
        return attempt(solving, self.forms, self.found) if elimination and elimination.solutions else None

    @cached_property
    def _second_order(self) -> SecondOrder | None:
        solved = all(parameter in self.found.unclamped for parameter in self.regular)
        unique = solved and self._solving is not None and self._solving.unique
        return attempt(second_order, self.forms, self.working.curvature, solved, unique)

    def laid_out(self, stages: bool, fisher: bool) -> Iterator[Step]:
        forms, found = self.forms, self.found
        yield sampling_model(forms, self.working.size)
        if fisher:
            yield attempt(likelihood, forms) or LeftOpen("likelihood")
            if not self.sampling.single:
                yield self._sufficiency() or LeftOpen("sufficiency")
        yield attempt(log_likelihood, forms, from_one=stages, introduced=fisher) or LeftOpen("log_likelihood")
        if found.ridge:
            yield found.ridge
        elif self._too_few:
            yield from [self._information()] if stages and self.working.applies and not self.law.event else []
            yield precision.NoStandardError(self.regular, ())
        else:
            yield from self._estimating(stages, fisher)

    def _estimating(self, stages: bool, fisher: bool) -> Iterator[Step]:
        found = self.found
        if len(self.regular) < len(self.working.roles):
            yield from attempt(irregular_steps, self.sampling, found) or [LeftOpen("estimate")]
        if self.regular:
            yield from self._maximising()
            # Under censoring there is no expected information, so either recipe goes by the observed.
            yield from self._precision(stages and not self.law.event, fisher or bool(self.law.event))
        yield from exact_laws(self.sampling, found.endpoints, found.formulas)

    def _sufficiency(self) -> Step | None:
        return None if self.working.statistics is None else attempt(sufficiency, self.forms, self.working.statistics)

    def _maximising(self) -> Iterator[Step]:
        forms, elimination = self.forms, self.found.elimination
        scores = attempt(lambda: tuple(forms.shortened(score_chain(self.sampling, p)) for p in self.regular))
        yield Score(scores, self.regular) if scores else LeftOpen("score")
        if elimination is None or elimination.solutions:
            yield self._solving or LeftOpen("estimate")
        if elimination and elimination.remaining:
            yield attempt(implicit, forms, self.found) or LeftOpen("estimate")
        yield self._second_order or LeftOpen("second_order")

    @property
    def _too_few(self) -> bool:
        """The same as `Working.too_few`, or the estimates of one observation lie where no score is zero."""
        is_asked = self.sampling.single and len(self.working.roles) > 1
        return self.working.too_few or (is_asked and bool(self.regular) and not self._solving)

    def _precision(self, by_expected: bool, by_observed: bool) -> Iterator[Step]:
        provisos = precision.provisos(self.sampling, self.found)
        if not self.working.applies:
            yield precision.NoStandardError(self.regular, provisos.others)
            return
        if by_expected:
            yield self._information()
            totals = None if None in self.working.totals.values() else self._by_group_sizes(self.working.totals)
            yield precision.asymptotics(
                self.sampling, provisos, totals, self._by_group_sizes(self.working.covariance), self.working.size
            )
        if by_expected and self.working.expected_errors:
            yield self._plug_in() or LeftOpen("standard_error")
        if by_observed:
            yield self._observed_information(by_expected, provisos) or LeftOpen("observed_information")
            errors = (
                self.working.expected_errors
                if by_expected and self.working.expected_errors
                else self.working.observed_errors
            )
            yield observed.wald(self.forms, errors, provisos, by_expected, self.working.as_expected, self.working.size)

    def _by_group_sizes(self, formulas: Mapping[_Key, sp.Expr]) -> dict[_Key, sp.Expr]:
        return {key: swap(formula, self.forms.group_sizes) for key, formula in formulas.items()}

    def _information(self) -> Step:
        return (attempt(information, self.working.expectations) if self.working.expectations else None) or LeftOpen(
            "information"
        )

    def _plug_in(self) -> Step | None:
        known = self.found.formulas, self.working.per_row, self.working.covariance
        return attempt(precision.plug_in, self.sampling, *known, self._by_group_sizes(self.working.expected_errors))

    def _observed_information(self, after_expected: bool, provisos: precision.Provisos) -> Step | None:
        if self.working.curvature is None:
            return None
        recalled = bool(self._second_order and self._second_order.peak)
        same = after_expected and self.working.as_expected
        return observed.observed_information(
            self.forms, self.working.curvature, recalled, same, self.working.observed_errors, provisos
        )
