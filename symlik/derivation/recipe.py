"""The recipe: each stage worked once, on demand, and laid out in the order of either course."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import sympy as sp

from symlik.algebra.forms import mentions, parts, swap
from symlik.algebra.law import Law
from symlik.algebra.sampling import sampling_of
from symlik.derivation import observed, precision
from symlik.derivation.chain import Step
from symlik.derivation.checking import LeftOpen, attempt
from symlik.derivation.curvature import Curvature, curvature
from symlik.derivation.estimation import Estimation, estimates, estimation
from symlik.derivation.exact import exact_laws
from symlik.derivation.expectations import Expectations
from symlik.derivation.factorisation import sufficiency
from symlik.derivation.implicit import implicit
from symlik.derivation.information import information
from symlik.derivation.inversion import inverted, standard_errors
from symlik.derivation.irregular import irregular_steps
from symlik.derivation.likelihood import Likelihoods, likelihood, summed
from symlik.derivation.log_likelihood import log_likelihood
from symlik.derivation.results import Entries, Estimates, Role
from symlik.derivation.roles import roles
from symlik.derivation.sampling_model import sampling_model
from symlik.derivation.score import Pair, Score, pairs, regular_parameters, sample_derivative, score_chain
from symlik.derivation.second_order import SecondOrder, second_order
from symlik.derivation.solving import Solving, solving
from symlik.derivation.sufficiency import confirmed_statistics
from symlik.errors import SymlikError
from symlik.notation.symbols import Total

RECIPES = ("full", "stages", "fisher")
_Key = TypeVar("_Key")
_ByParameter = dict[sp.Symbol, sp.Expr | None]


@lru_cache(maxsize=128)
def work(law: Law, size: int | None = None) -> "Working":
    return Working(law, size)


class Working:
    """Everything that the recipe finds, in the engine's vocabulary. None marks what is open or does not apply.

    A `size` of 1 is worked in the single observation x; any other stays the symbol n until results are handed out.
    """

    def __init__(self, law: Law, size: int | None) -> None:
        self.law, self.size, self.roles = law, size, roles(law)
        self.sampling = sampling_of(law, size == 1)
        self.regular = regular_parameters(law)
        self._forms = Likelihoods(self.sampling)
        self._steps: dict[str, tuple[Step, ...]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return work, (self.law, self.size)

    @property
    def estimates(self) -> Estimates:
        return estimates(self.law, self.sampling.single) if self.sampling.single else estimates(self.law)

    @property
    def sufficient(self) -> tuple[sp.Expr, ...] | None:
        return self._statistics or None

    @cached_property
    def log_likelihood(self) -> sp.Expr:
        return self.sampling.total(self.law.log_density)

    @cached_property
    def score(self) -> _ByParameter:
        return self._by_parameter(lambda parameter: attempt(sample_derivative, self.sampling, parameter))

    @cached_property
    def hessian(self) -> Entries:
        return self._matrix(
            attempt(lambda: {pair: sample_derivative(self.sampling, *pair) for pair in pairs(self.law)})
        )

    @property
    def information(self) -> Entries:
        return self._matrix(self._per_row)

    @property
    def total_information(self) -> Entries:
        return self._matrix(self._totals)

    @property
    def observed_information(self) -> Entries:
        return self._matrix(self._curvature.entries if self._curvature else None)

    @property
    def variance(self) -> _ByParameter:
        return self._by_parameter(lambda parameter: self.covariance.get((parameter, parameter)))

    @property
    def standard_error(self) -> _ByParameter:
        """From the expected information at the estimate, or else from the observed."""
        return self._by_parameter((self._expected_errors or self._observed_errors).get)

    @property
    def left_open(self) -> tuple[str, ...]:
        """The stages whose result reached the work limit or was refuted."""
        is_smooth = bool(self.regular) and not self._found.ridge
        failed = {
            "sufficiency": not self.sampling.single and self._statistics is None,
            "estimate": self._found.elimination is None,
            "information": is_smooth and not self.law.event and self._expectations is None,
            "observed_information": is_smooth and self._curvature is None,
        }
        return tuple(stage for stage, has_failed in failed.items() if has_failed)

    @cached_property
    def applies(self) -> bool:
        """Whether the information gives the regular parameters' variances."""
        found = self._found
        return bool(self.regular and not found.ridge and attempt(precision.theory_applies, self.sampling, found))

    @cached_property
    def covariance(self) -> dict[Pair, sp.Expr]:
        closed = self.applies and self._totals and None not in self._totals.values()
        return (closed and attempt(inverted, self._totals, self.sampling)) or {}

    def _by_parameter(self, value: Callable[[sp.Symbol], sp.Expr | None]) -> _ByParameter:
        return {p: value(p) if role is Role.REGULAR else None for p, role in self.roles.items()}

    def _matrix(self, entries: Mapping[Pair, sp.Expr | None] | None) -> Entries:
        found, order = entries or {}, self.law.parameters
        return tuple(tuple(found.get((a, b), found.get((b, a))) for b in order) for a in order)

    @property
    def _found(self) -> Estimation:
        return estimation(self.sampling)

    @cached_property
    def _statistics(self) -> tuple[sp.Expr, ...] | None:
        return attempt(confirmed_statistics, self.law)

    @cached_property
    def _solving(self) -> Solving | None:
        elimination = self._found.elimination
        return attempt(solving, self._forms, self._found) if elimination and elimination.solutions else None

    @cached_property
    def _curvature(self) -> Curvature | None:
        found = self._found
        return attempt(curvature, self._forms, found.formulas) if self.regular and not found.ridge else None

    @cached_property
    def _second_order(self) -> SecondOrder | None:
        solved = all(parameter in self._found.unclamped for parameter in self.regular)
        unique = solved and self._solving is not None and self._solving.unique
        return attempt(second_order, self._forms, self._curvature, solved, unique)

    @cached_property
    def _expectations(self) -> Expectations | None:
        return attempt(Expectations, self.law) if self.regular and not self.law.event else None

    @property
    def _per_row(self) -> dict[Pair, sp.Expr | None]:
        return self._expectations.entries if self._expectations else {}

    @cached_property
    def _totals(self) -> dict[Pair, sp.Expr | None]:
        return {pair: None if e is None else self._over_sample(e) for pair, e in self._per_row.items()}

    def _over_sample(self, row: sp.Expr) -> sp.Expr:
        whole = self.sampling.times_n(row)
        holds_parameters = self.sampling.group and mentions(sp.Tuple(*parts(whole, Total)), self.law.parameters)
        return summed(self.sampling, row) if holds_parameters else whole

    @cached_property
    def _expected_errors(self) -> dict[sp.Symbol, sp.Expr]:
        return attempt(standard_errors, self.covariance, self.sampling) or {}

    @cached_property
    def _as_expected(self) -> bool:
        return bool(self._curvature and attempt(observed.agree, self.sampling, self._curvature.entries, self._totals))

    @cached_property
    def _observed_errors(self) -> dict[sp.Symbol, sp.Expr]:
        if self._expected_errors and self._as_expected:
            return self._expected_errors
        if not self._curvature or not self.applies:
            return {}
        return attempt(observed.observed_errors, self.sampling, self._curvature.entries) or {}

    def steps(self, recipe: str = "full") -> tuple[Step, ...]:
        if recipe not in RECIPES:
            raise SymlikError(f"There is no recipe {recipe!r}.", f"Choose from {', '.join(RECIPES)}.", "unknown_recipe")
        if recipe not in self._steps:
            self._steps[recipe] = tuple(self._laid_out(stages=recipe != "fisher", fisher=recipe != "stages"))
        return self._steps[recipe]

    def _laid_out(self, stages: bool, fisher: bool) -> Iterator[Step]:
        forms, found = self._forms, self._found
        yield sampling_model(forms, self.size)
        if fisher:
            yield attempt(likelihood, forms) or LeftOpen("likelihood")
            if not self.sampling.single:
                yield self._sufficiency() or LeftOpen("sufficiency")
        yield attempt(log_likelihood, forms, from_one=stages, introduced=fisher) or LeftOpen("log_likelihood")
        if found.ridge:
            yield found.ridge
        elif self._too_few:
            yield from [self._information()] if stages and self.applies and not self.law.event else []
            yield precision.NoStandardError(self.regular, ())
        else:
            yield from self._estimating(stages, fisher)

    def _estimating(self, stages: bool, fisher: bool) -> Iterator[Step]:
        found = self._found
        if len(self.regular) < len(self.roles):
            yield from attempt(irregular_steps, self.sampling, found) or [LeftOpen("estimate")]
        if self.regular:
            yield from self._maximising()
            # Under censoring there is no expected information, so either recipe goes by the observed.
            yield from self._precision(stages and not self.law.event, fisher or bool(self.law.event))
        yield from exact_laws(self.sampling, found.endpoints, found.formulas)

    def _sufficiency(self) -> Step | None:
        return None if self._statistics is None else attempt(sufficiency, self._forms, self._statistics)

    def _maximising(self) -> Iterator[Step]:
        forms, elimination = self._forms, self._found.elimination
        scores = attempt(lambda: tuple(forms.shortened(score_chain(self.sampling, p)) for p in self.regular))
        yield Score(scores, self.regular) if scores else LeftOpen("score")
        if elimination is None or elimination.solutions:
            yield self._solving or LeftOpen("estimate")
        if elimination and elimination.remaining:
            yield attempt(implicit, forms, self._found) or LeftOpen("estimate")
        yield self._second_order or LeftOpen("second_order")

    @property
    def _too_few(self) -> bool:
        """Whether one observation is asked for several parameters, and the score equations do not give them."""
        is_asked = self.sampling.single and len(self.roles) > 1
        return is_asked and (len(self._found.formulas) < len(self.roles) or (bool(self.regular) and not self._solving))

    def _precision(self, by_expected: bool, by_observed: bool) -> Iterator[Step]:
        provisos = precision.provisos(self.sampling, self._found)
        if not self.applies:
            yield precision.NoStandardError(self.regular, provisos.others)
            return
        if by_expected:
            yield self._information()
            totals = None if None in self._totals.values() else self._by_group_sizes(self._totals)
            yield precision.asymptotics(
                self.sampling, provisos, totals, self._by_group_sizes(self.covariance), self.size
            )
        if by_expected and self._expected_errors:
            yield self._plug_in() or LeftOpen("standard_error")
        if by_observed:
            yield self._observed_information(by_expected, provisos) or LeftOpen("observed_information")
            errors = self._expected_errors if by_expected and self._expected_errors else self._observed_errors
            yield observed.wald(self._forms, errors, provisos, by_expected, self._as_expected, self.size)

    def _by_group_sizes(self, formulas: Mapping[_Key, sp.Expr]) -> dict[_Key, sp.Expr]:
        return {key: swap(formula, self._forms.group_sizes) for key, formula in formulas.items()}

    def _information(self) -> Step:
        return (attempt(information, self._expectations) if self._expectations else None) or LeftOpen("information")

    def _plug_in(self) -> Step | None:
        known = self._found.formulas, self._per_row, self.covariance
        return attempt(precision.plug_in, self.sampling, *known, self._by_group_sizes(self._expected_errors))

    def _observed_information(self, after_expected: bool, provisos: precision.Provisos) -> Step | None:
        if self._curvature is None:
            return None
        recalled = bool(self._second_order and self._second_order.peak)
        same = after_expected and self._as_expected
        return observed.observed_information(
            self._forms, self._curvature, recalled, same, self._observed_errors, provisos
        )
