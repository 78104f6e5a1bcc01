"""Testing a link under each fair way of understanding it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import sympy as sp

from symlik.algebra.evaluate import UnevaluableError
from symlik.algebra.forms import mentions, parts, substitute, symbols_in
from symlik.algebra.law import Law
from symlik.homework.evidence.calculator import Constant, Undecidable
from symlik.homework.evidence.comparison import ENOUGH_SCENES, ORDERS, Comparison, Gauge, Witness
from symlik.homework.evidence.scenes import Scene, bench_of
from symlik.homework.meaning.beliefs import Beliefs
from symlik.homework.meaning.resolver import NAMED, Resolver, entries_of
from symlik.homework.meaning.terms import Stage, Style, has_data, has_hats, hats, parameters_in, spans_sample
from symlik.homework.rules import guards, leniency
from symlik.homework.rules.links import Link, Outcome, Setting
from symlik.homework.steps import SOLUTIONS, SPREADS, Subject, subject_of
from symlik.notation.symbols import Average, Estimate, Expectation, Observed, Partial, Quantity, n

_STYLE_NOTES = {"one_row": "Read as being about one observation.", "joint": "Read as the joint density."}


def judged(link: Link, setting: Setting, beliefs: Beliefs) -> Outcome:
    """It holds if it does so in any fair sense; otherwise the most usual sense gives the outcome."""
    usual = None
    for left, right in _styles(link, setting, beliefs.law):
        try:
            outcome = Case(link, setting, Resolver(beliefs, left), Resolver(beliefs, right)).outcome()
        except (Undecidable, UnevaluableError) as doubt:
            outcome = Outcome(None, left, doubt.args[0])
        if outcome.holds:
            notes = [note for flag, note in _STYLE_NOTES.items() if getattr(left, flag) and not setting.single]
            return replace(outcome, reason=" ".join([outcome.reason, *notes]).strip())
        usual = usual or outcome
    assert usual is not None
    return usual


def _styles(link: Link, setting: Setting, law: Law) -> Iterator[tuple[Style, Style]]:
    """For the left side and the right."""
    style = setting.style
    left, right = ({quantity.name.rstrip("'") for quantity in side.atoms(Quantity)} for side in (link.head, link.value))
    own = sp.Tuple(*_outside_quantities(link.value))
    spans, single = spans_sample(own), law.variable in symbols_in(own)
    styles = [style]
    if (left | right) & {"L", "ell", "U", "H", "I_obs"} and not spans and (single or setting.one_row or "f" in right):
        styles.insert(0 if single or setting.one_row else 1, replace(style, one_row=True))
    if (left | right) & {"f", "P"}:
        summed = spans and has_data(own, law) and not single
        if summed or (setting.joint and not single) or (left | right) & {"L", "ell", "U"}:
            styles.insert(0 if summed and "f" in left and not right else len(styles), replace(style, joint=True))
    if "I_hat" in left | right and setting.substituted:
        styles.append(replace(style, plugged=True))
    if (left | right) & {"Var", "SE", "Cov"}:
        styles.append(replace(style, observed=True))
    yield from ((option, option) for option in styles)
    if link.value.has(Expectation, Quantity) and right & {"ell", "L", "U", "H"} and not left & {"ell", "L", "U", "H"}:
        # The ℓ″ of I = −E[ℓ″] is one observation's or the sample's, whichever I is.
        yield style, replace(style, one_row=True)


def _outside_quantities(value: sp.Basic) -> Iterator[sp.Basic]:
    """The student's own formula, without the arguments of f(x; θ) and its kind."""
    if not value.has(Quantity) and not value.is_Matrix:
        yield value
    elif not isinstance(value, Quantity):
        yield from (
            part for child in (value.flat() if value.is_Matrix else value.args) for part in _outside_quantities(child)
        )


class Case:
    def __init__(self, link: Link, setting: Setting, left: Resolver, right: Resolver) -> None:
        self.link, self.setting, self.left, self.right = link, setting, left, right
        self.law, self.bench = left.law, bench_of(left.law)
        self.subject: Subject = subject_of(link.head, self.law, left.style)
        self.step = self.subject.step

    def outcome(self) -> Outcome:
        link, style = self.link, self.left.style
        once = isinstance(link.head, Partial) and len(link.head.args) == 2 and not link.head.args[0].has(Partial)
        if (
            link.value == 0
            and link.relation == "="
            and (self.step == "score" or (once and self.step == "differentiation"))
        ):
            return Outcome(True, style)
        paired = isinstance(link.head, Quantity) and link.head.name == "Cov" and link.value.is_Matrix
        head = Quantity("Var", *link.head.arguments) if paired else link.head
        right, yours = entries_of(self.left(head)), entries_of(self.right(link.value))
        if len(right) != len(yours):
            raise Undecidable("The two sides differ in shape, so it is not clear which parameter this is about.")
        nudged = [entries_of(self.right(value)) for value in link.nudged]
        outcomes = []
        for place, pair in enumerate(zip(right, yours, strict=True)):
            outcomes.append(self._entry(self._comparison(*pair, tuple(values[place] for values in nudged))))
            if not outcomes[-1].holds:
                break
        return outcomes[-1]

    def _comparison(self, right: sp.Expr, yours: sp.Expr, nudged: tuple[sp.Expr, ...]) -> Comparison:
        term, relation = self.subject.term, self.link.relation
        varied = tuple(self.law.parameters)
        if term and term.stage in (Stage.DENSITY, Stage.LOG):
            named = parameters_in(sp.Tuple(*term.coordinates), self.law) or varied
            varied = tuple(parameter for parameter in named if parameter not in dict(term.point))
        gauge = self._gauge(yours) if varied and relation not in ORDERS else Gauge.EXACT
        return Comparison(right, yours, relation if relation in ORDERS else "=", gauge, varied, nudged)

    def _gauge(self, yours: sp.Expr) -> Gauge:
        constants = [symbol for symbol in symbols_in(yours) if isinstance(symbol, Constant)]
        added = [term for term in sp.Add.make_args(yours) if mentions(term, constants)]
        as_term = not any(parameters_in(term, self.law) for term in added)
        as_factor = not any(
            mentions(part, constants) and parameters_in(part, self.law) for part in sp.Mul.make_args(yours)
        )
        logarithmic, density = self.step.startswith("log_"), self.step in ("likelihood", "density")
        if constants and not (
            as_term
            if logarithmic
            else as_factor
            if density
            else self.step not in (*SPREADS, "mle") and (as_term or as_factor)
        ):
            raise Undecidable(f"{min(map(str, constants))} is not defined.")
        if constants and not (
            logarithmic or density or self.step in ("equation", "algebra") or (as_term and yours.is_Add)
        ):
            raise Undecidable(f"{min(map(str, constants))} is not defined.")
        if logarithmic and self.subject.term:
            return Gauge.TERM
        loose = self.link.relation == "∝" or (bool(constants) and (density or self.step in ("equation", "algebra")))
        if loose and constants and as_term and yours.is_Add:
            return Gauge.TERM
        whole = self.step == "likelihood" or self.link.head.has(Quantity("L")) or self.left.style.one_row
        return Gauge.FACTOR if (density and whole) or (loose and self.step != "score") else Gauge.EXACT

    def _entry(self, comparison: Comparison) -> Outcome:
        comparison, conditions = guards.applied(comparison, self.setting.guards, self.step, self.right)
        if (
            excluded := guards.excluded_case(comparison, conditions, self.step, self.bench, self.left.style)
        ) is not None:
            return excluded
        usual = None
        for variant, note in self._variants(comparison):
            outcome = self._tested(self._with_stated_estimates(variant), conditions)
            if outcome.holds:
                return leniency.qualified(replace(outcome, reason=note), comparison, self)
            usual = usual or outcome
        assert usual is not None
        return leniency.softened(usual, comparison, self) if usual.holds is False else usual

    def _variants(self, comparison: Comparison) -> Iterator[tuple[Comparison, str]]:
        """With θ̂ taken for θ, with θ taken for θ̂, or as it stands."""
        link, step, law = self.link, self.step, self.law
        tied, fitted = _mapped(comparison, {hat: key for key, hat in hats(law).items()}), _mapped(comparison, hats(law))
        fitted = replace(fitted, gauge=Gauge.EXACT, on_edge=step == "mle" and self.bench.clamped)
        numeric = has_data(comparison.yours - comparison.right, law) or comparison.yours.is_number
        if step in (*SOLUTIONS, "algebra"):
            solvable = comparison.gauge == Gauge.EXACT and (parameters_in(comparison.right - comparison.yours, law))
            yield from [(ranged, "") for ranged in leniency.within_range(fitted, self.bench)]
            yield from [(fitted, "")] if solvable and link.relation != "∝" else []
            yield from (
                [(tied if comparison.gauge == Gauge.EXACT else comparison, "")] if step != "mle" or not solvable else []
            )
        elif comparison.gauge != Gauge.EXACT:
            yield comparison, ""
            yield from leniency.profiled(comparison, self)
        elif step in SPREADS or (has_hats(comparison.right) and not parts(link.head, Expectation)):
            yield from [(fitted, ""), (tied, "")] if numeric else [(tied, ""), (fitted, "")]
            yield from leniency.without_constants(fitted, self)
        else:
            yield comparison, ""
            unnamed = step == "observed_information" and not parameters_in(link.head, law)
            estimated = self.setting.substituted and not mentions(comparison.yours, law.parameters)
            if unnamed or link.relation in ORDERS or (estimated and step not in ("score", "expectation")):
                yield fitted, "Read as its value at the estimate."
            if step == "score" and link.relation == "∝":
                yield replace(fitted, right=sp.S.Zero), ""
            yield from leniency.profiled(comparison, self)
            yield from leniency.without_constants(comparison, self)

    def _with_stated_estimates(self, comparison: Comparison) -> Comparison:
        stated = self.left.beliefs.all_stated("estimate")
        return _mapped(comparison, {Estimate.of(parameter): value for parameter, value in stated.items()})

    def _scenes(self, comparison: Comparison) -> tuple[Iterable[Scene], int]:
        if self.setting.single:
            return self.bench.singles, ENOUGH_SCENES
        if comparison.on_edge:
            return chain(self.bench.strays, self.bench.scenes()), len(self.bench.strays)
        return self.bench.scenes(), ENOUGH_SCENES

    def _tested(self, comparison: Comparison, conditions: tuple[sp.Basic, ...]) -> Outcome:
        style, data = self.left.style, self.setting.data
        scenes, enough = self._scenes(comparison)
        if self.setting.single and not has_hats(comparison.right) and not has_hats(comparison.yours):
            comparison = replace(comparison, on_edge=True)
        found = comparison.tested(guards.where(conditions, scenes), enough)
        if found is True:
            found = guards.outside_support(comparison, self.step, self.bench) or True
        elif data is not None and self._worked_with_numbers(comparison):
            found = replace(comparison, on_edge=True).tested([data], 1)
            if found is False:
                return Outcome(None, style, "The data or summary given do not settle this.", comparison)
        if isinstance(found, Witness):
            return Outcome(False, style, "", comparison, found)
        return Outcome(
            found or None, style, "" if found else "It has a value for too few samples to be tested.", comparison
        )

    def _worked_with_numbers(self, comparison: Comparison) -> bool:
        """A formula in general terms must be right in general, and not just for these data."""
        value = self.link.value
        general = {n, Observed.of(self.law.variable), Average.of(self.law.variable)}
        written = [number for number in value.atoms(sp.Rational) if abs(number.p) > 4 or number.q > 4]
        if self.step not in (*SOLUTIONS, "algebra") and parts(value, NAMED):
            return bool(written)
        return (
            bool(written)
            or comparison.yours.is_number
            or (not mentions(value, general) and self._has_data_sizes(value))
        )

    def _has_data_sizes(self, value: sp.Basic) -> bool:
        return any(abs(number) not in (0, 1) for number in value.atoms(sp.Rational))


def _mapped(comparison: Comparison, replacements: dict[sp.Basic, sp.Basic]) -> Comparison:
    if not (mentions(comparison.right, replacements) or mentions(comparison.yours, replacements)):
        return comparison
    right, yours, *nudged = (
        substitute(side, replacements) for side in (comparison.right, comparison.yours, *comparison.nudged)
    )
    return replace(comparison, right=right, yours=yours, nudged=tuple(nudged))
