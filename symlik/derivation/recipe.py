"""The recipe: each stage worked once, on demand, and laid out in the order of either course."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp

from symlik.algebra.forms import size
from symlik.algebra.law import Law
from symlik.algebra.sampling import sampling_of
from symlik.derivation import precision, quantities
from symlik.derivation.chain import Chain, Link, Step
from symlik.derivation.checking import LeftOpen, attempt
from symlik.derivation.curvature import Curvature, SecondOrder, curvature, second_order
from symlik.derivation.estimation import estimates, estimation
from symlik.derivation.exact import exact_laws
from symlik.derivation.information import Information, information
from symlik.derivation.irregular import irregular_steps
from symlik.derivation.likelihood import Likelihoods, SamplingModel
from symlik.derivation.results import Entries, Estimates, Role
from symlik.derivation.roles import roles
from symlik.derivation.score import Pair, Score, pairs, regular_parameters, sample_derivative, score_chain
from symlik.derivation.solving import implicit, solving
from symlik.derivation.sufficiency import Sufficiency, sufficiency
from symlik.errors import SymlikError
from symlik.notation.symbols import Count

RECIPES = ("full", "stages", "fisher")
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
        return self._sufficiency.statistics if self._sufficiency else None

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
        return self._matrix(self._information and self._information.entries)

    @property
    def total_information(self) -> Entries:
        return self._matrix(self._totals)

    @property
    def observed_information(self) -> Entries:
        return self._matrix(self._curvature and self._curvature.entries)

    @property
    def variance(self) -> _ByParameter:
        return self._by_parameter(lambda parameter: self.covariance.get((parameter, parameter)))

    @property
    def standard_error(self) -> _ByParameter:
        """From the expected information at the estimate, or else from the observed."""
        errors = self._plug_in.errors if self._plug_in else self._observed_errors
        found = {line.left.arguments[0].base: line.result for line in errors}
        return self._by_parameter(found.get)

    def _by_parameter(self, value: Callable[[sp.Symbol], sp.Expr | None]) -> _ByParameter:
        return {p: value(p) if role is Role.REGULAR else None for p, role in self.roles.items()}

    def _matrix(self, entries: Any) -> Entries:
        found, order = entries or {}, self.law.parameters
        return tuple(tuple(found.get((a, b), found.get((b, a))) for b in order) for a in order)

    @cached_property
    def _sufficiency(self) -> Sufficiency | None:
        return attempt(sufficiency, sampling_of(self.law))

    @cached_property
    def _information(self) -> Information | None:
        return attempt(information, self.law) if self.regular and not self.law.event else None

    @cached_property
    def _totals(self) -> dict[Pair, sp.Expr | None]:
        per_row = self._information.entries if self._information else {}
        return {pair: None if entry is None else self.sampling.times_n(entry) for pair, entry in per_row.items()}

    @cached_property
    def applies(self) -> bool:
        found = estimation(self.sampling)
        return bool(self.regular and not found.ridge and attempt(precision.theory_applies, self.sampling, found))

    @cached_property
    def covariance(self) -> dict[Pair, sp.Expr]:
        closed = self.applies and self._totals and None not in self._totals.values()
        return (closed and attempt(precision.inverted, self._totals, self.sampling)) or {}

    @cached_property
    def _plug_in(self) -> precision.PlugIn | None:
        if not self.covariance or not self._information:
            return None
        formulas = estimation(self.sampling).formulas
        return attempt(precision.plug_in, self.sampling, formulas, self._information.entries, self.covariance)

    @cached_property
    def _curvature(self) -> Curvature | None:
        found = estimation(self.sampling)
        return attempt(curvature, self._forms, found.formulas) if self.regular and not found.ridge else None

    @cached_property
    def _as_expected(self) -> bool:
        return bool(self._curvature and attempt(precision.agree, self.sampling, self._curvature.entries, self._totals))

    @cached_property
    def _observed_errors(self) -> tuple[Chain, ...]:
        if self._as_expected and self._plug_in:
            return self._plug_in.errors
        if not self._curvature or not self.applies or any(size(e) > 14 for e in self._curvature.entries.values()):
            return ()
        return attempt(precision.observed_errors, self.sampling, self._curvature.entries) or ()

    def steps(self, recipe: str = "full") -> tuple[Step, ...]:
        if recipe not in RECIPES:
            raise SymlikError(f"There is no recipe {recipe!r}.", f"Choose from {', '.join(RECIPES)}.", "unknown_recipe")
        if recipe not in self._steps:
            self._steps[recipe] = tuple(self._laid_out(expected=recipe != "fisher", observed=recipe != "stages"))
        return self._steps[recipe]

    def _laid_out(self, expected: bool, observed: bool) -> Iterator[Step]:
        forms, found = self._forms, estimation(self.sampling)
        yield self._model()
        if observed:
            yield attempt(forms.likelihood) or LeftOpen("likelihood")
            if not self.sampling.single:
                yield self._sufficiency or LeftOpen("sufficiency")
        yield attempt(forms.log_likelihood, from_one=expected) or LeftOpen("log_likelihood")
        if found.ridge:
            yield found.ridge
            return
        if len(self.regular) < len(self.roles):
            yield from attempt(irregular_steps, self.sampling, found) or [LeftOpen("estimate")]
        if self.regular:
            check = attempt(second_order, forms, self._curvature, all(p in found.formulas for p in self.regular))
            yield from self._maximising()
            yield check or LeftOpen("second_order")
            yield from self._precision(expected and not self.law.event, observed or bool(self.law.event), check)
        yield from exact_laws(self.sampling, found.endpoints, found.formulas)

    def _model(self) -> SamplingModel:
        law = self.law
        density, tail = law.uncensored or (law.density, None)
        formula = Chain(quantities.density(law, law.variable), (Link(density),))
        survival = tail and Chain(quantities.density(law, law.variable, "S"), (Link(tail),))
        counts = self._forms.kernel.has(Count)
        return SamplingModel(self.sampling.single, self.size, formula, survival, counts)

    def _maximising(self) -> Iterator[Step]:
        forms, found = self._forms, estimation(self.sampling)
        scores = attempt(lambda: tuple(forms.shortened(score_chain(self.sampling, p)) for p in self.regular))
        yield Score(scores, self.regular) if scores else LeftOpen("score")
        if found.elimination is None:
            yield LeftOpen("estimate")
            return
        if found.elimination.solutions:
            yield attempt(solving, forms, found) or LeftOpen("estimate")
        if found.elimination.remaining:
            yield attempt(implicit, forms, found) or LeftOpen("estimate")

    def _precision(self, expected: bool, observed: bool, check: SecondOrder | None) -> Iterator[Step]:
        sampling, found = self.sampling, estimation(self.sampling)
        if expected and self.applies:
            yield self._information or LeftOpen("information")
            totals = None if None in self._totals.values() else self._totals
            yield precision.asymptotics(sampling, found, totals, self.covariance)
            if self._plug_in:
                yield self._plug_in
        if not self.applies:
            yield precision.NoStandardError(self.regular, tuple(p for p in self.roles if p not in self.regular))
        elif observed and not self._curvature:
            yield LeftOpen("observed_information")
        elif observed and self._curvature:
            working = None if check and check.at_estimate else self._curvature
            same = expected and self._as_expected and self._plug_in is not None
            result = precision.observed_result(sampling, self._curvature)
            yield precision.ObservedInformation(
                self.regular, working, result, same, () if same else self._observed_errors
            )
            errors = {line.left.arguments[0].base: line.result for line in self._observed_errors}
            yield precision.Wald(tuple((parameter, errors.get(parameter)) for parameter in self.regular))
