"""Grouping a flat run of factors: how far each slash, function, sum and derivative reaches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import sympy as sp
from lark import Tree

from symlik.notation.reading import calls, functions, limits
from symlik.notation.reading.functions import by_row, multiplied, scalar
from symlik.notation.reading.limits import Refusal
from symlik.notation.reading.meanings import Operator
from symlik.notation.reading.trees import Branch, edge, head, kind, operator_of, run_of
from symlik.notation.symbols import At, Average, Estimate, Expectation, Indicator, Observed, Partial, Product, Quantity

if TYPE_CHECKING:
    from symlik.notation.reading.builder import Builder

_FACTORS = ("ATOM", "group", "binary", "accent")


def sign_of(sign: Branch) -> list[sp.Basic]:
    if sign.text == "±":
        raise Refusal("A formula with ± has two values.", "Write the one that is meant.")
    return [sp.S.NegativeOne] if sign.text == "-" else []


class Run:
    def __init__(self, builder: "Builder", items: Sequence[Branch]) -> None:
        self.builder = builder
        self.items = [part for item in items for part in _derivative_parts(item) or [item]]
        self.at = 0

    @classmethod
    def of_exponent(cls, builder: "Builder", children: Sequence[Branch], more: Sequence[Branch] = ()) -> Self:
        items = []
        while len(children) == 2:
            prefix, inner = children
            items.append(prefix if kind(prefix) == "SIGN" else Tree("operator", [prefix]))
            children = inner.children
        return cls(builder, [*items, *children, *more])

    @classmethod
    def of_fraction(cls, builder: "Builder", bar: Branch, above: Branch, below: Branch) -> Self:
        return cls(builder, [above, replace(bar, type="SLASH"), below])

    def factors(self) -> list[sp.Basic]:
        """All that is left of the run."""
        found: list[sp.Basic] = []
        while self.at < len(self.items):
            item = self.items[self.at]
            if kind(item) == "TIMES":
                self.at += 1
            elif kind(item) == "SLASH":
                self.at += 1
                found += (functions.raised(factor, sp.S.NegativeOne) for factor in self._denominator())
            elif kind(item) == "at":
                self.at += 1
                found = [calls.evaluated_at(self.builder, multiplied(found), item.children[1])]
            elif kind(item) == "DOTS" and found and self.at + 1 < len(self.items):
                self.at += 1
                found = [Product(functions.general_term(scalar(found[0]), scalar(multiplied(self.factors()))))]
            else:
                found += self._unit()
        return found

    def _peek(self, ahead: int = 0) -> str:
        """What comes next: a token's type, "operator", or the kind of a factor under its powers."""
        index = self.at + ahead
        return kind(head(self.items[index])) if index < len(self.items) else ""

    def _next(self) -> Branch:
        if self.at == len(self.items):
            raise Refusal("Something is missing after this.", "Write the formula out in full.")
        self.at += 1
        return self.items[self.at - 1]

    def _unit(self) -> list[sp.Basic]:
        """One factor, with all that it governs."""
        item = self._next()
        if kind(item) == "SIGN":
            return [*sign_of(item), *self._unit()]
        if operator := operator_of(item):
            return self._operation(operator, item)
        if kind(item) == "power" and (more := self._unbracketed_exponent(item)):
            exponent = multiplied(Run.of_exponent(self.builder, item.children[2].children, more).factors())
            return [functions.raised(self.builder.value(item.children[0]), exponent)]
        if kind(item) in ("TIMES", "SLASH"):
            raise Refusal("Something is missing before this sign.")
        if item is not head(item) or kind(item) != "group" or len(self.items) == 1 or len(inner := run_of(item)) < 2:
            return [self.builder.value(item)]
        # Kept apart, the factors of 1/(2(1 + x)) are not multiplied out.
        return Run(self.builder, inner).factors()

    def _unbracketed_exponent(self, power: Branch) -> list[Branch]:
        """What else belongs in an exponent such as that of e^-λx."""
        _, sign, exponent = power.children
        if sign.text == "**" or edge(exponent).text != "-" or edge(exponent, -1).type != "ATOM":
            return []
        reach = 0
        while self._peek(reach) == "ATOM" and not edge(self.items[self.at + reach]).spaced:
            reach += 1
        if reach and edge(self.items[self.at + reach - 1], -1) is not head(self.items[self.at + reach - 1]):
            return self._taken([0, reach])
        return self._taken([reach, 0, *self._over_slash(reach)])

    def _taken(self, counts: Sequence[int]) -> list[Branch]:
        start = self.at
        self.at += self.builder.choose(counts)
        return self.items[start : self.at]

    def _over_slash(self, reach: int) -> list[int]:
        """The longer reach that takes in a slash written without spaces, as in log x/k."""
        tight = self._peek(reach) == "SLASH" and self._peek(reach + 1) in _FACTORS
        return [reach + 2] if tight and not self.items[self.at + reach].spaced else []

    def _denominator(self) -> list[sp.Basic]:
        """`Σx²/2σ²` divides by 2σ², but `n/2 log σ` by 2 alone."""
        found = self._unit()
        while self._peek() in (*_FACTORS, "operator"):
            item = self.items[self.at]
            close = not edge(item).spaced and self._peek() != "binary" and edge(item).text != "e"
            operator = operator_of(item)
            usual = close and (operator is None or operator.name == "sqrt" or operator.kind == "quantity")
            if not self.builder.choose([usual, not usual]):
                break
            found += self._unit()
        return found

    def _operation(self, operator: Operator, item: Branch) -> list[sp.Basic]:
        self.builder.depth += 4
        try:
            if self.builder.depth > 4 * limits.MAX_NESTING:
                raise limits.beyond("The nesting of this formula", limits.MAX_NESTING)
            power = self.builder.number(item.children[2]) if len(item.children) == 3 else None
            if operator.kind == "differential":
                return [self._derivative(operator, power)]
            if power == -1 and operator.name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
                operator, power = replace(operator, name=f"a{operator.name}"), None
            value, *rest = self._governed(operator)
            return [value if power is None else functions.raised(value, power), *rest]
        finally:
            self.builder.depth -= 4

    def _governed(self, operator: Operator) -> list[sp.Basic]:
        if operator.kind == "indicator":
            return [self._indicator()]
        if self._peek() == "group" and not self._runs_on(operator):
            return [self._call(operator, self._next())]
        if operator.name in ("Var", "SE") and self._peek() == "ATOM" and self._is_random(self.items[self.at]):
            return [Quantity(operator.name, self.builder.value(self._next()))]
        if operator.kind == "quantity":
            return [calls.quantity(self.builder, operator, None)]
        if operator.kind == "expectation" and self._peek() not in (*_FACTORS, "operator"):
            return [sp.E]
        if operator.kind == "reduction":
            return self._reduction(operator)
        argument = scalar(multiplied(self._bare_argument(operator)))
        return [
            Expectation(argument)
            if operator.kind == "expectation"
            else functions.applied(operator, [argument], self.builder.names)
        ]

    def _is_random(self, factor: Branch) -> bool:
        """Whether it can be the θ̂ of Var θ̂."""
        value = self.builder.value(head(factor))
        return isinstance(value, Estimate | Average | Observed) or str(value) == self.builder.names.variable

    def _runs_on(self, operator: Operator) -> bool:
        """Whether a reduction goes on past the bracket after it, as Σ(xᵢ − x̄)² does and sum(x_i)**2 does not."""
        if operator.kind != "reduction" or len(head(self.items[self.at]).children[1].children) > 1:
            return False
        if not operator.call:
            return operator.name in ("sum", "prod") or self._peek(1) == "SLASH"
        return self._peek(1) == "group" and by_row(self.builder.value(self.items[self.at + 1]))

    def _call(self, operator: Operator, factor: Branch) -> sp.Basic:
        group = head(factor)
        if factor is not group and self._power_is_inside(operator, factor):
            argument = self.builder.number(factor)
            names = self.builder.names
            return (
                functions.reduced(operator.name, argument, names)
                if operator.call
                else functions.applied(operator, [argument], names)
            )
        return self._dressed(calls.called(self.builder, operator, group), factor)

    def _power_is_inside(self, operator: Operator, factor: Branch) -> bool:
        """log(1 − p)^k may be the log of a power, since its bracket is needed either way."""
        if kind(factor) != "power" or factor.children[1].text == "**" or operator.name not in ("log", "sum", "prod"):
            return False
        return len(run_of(head(factor))) != 1 and bool(self.builder.choose([0, 1]))

    def _dressed(self, value: sp.Basic, factor: Branch) -> sp.Basic:
        """`value` in place of the factor's head, under the same powers and factorials."""
        if kind(factor) == "group":
            return value
        inner = self._dressed(value, factor.children[0])
        if kind(factor) == "power":
            return functions.raised(inner, self.builder.value(factor.children[2]))
        if kind(factor) == "entry":
            return self.builder.entry(inner, factor.children[1].text)
        return functions.applied(Operator("function", "factorial"), [inner], self.builder.names)

    def _bare_argument(self, operator: Operator) -> list[sp.Basic]:
        """`log 2πσ²` takes all three factors, and `log θ Σx` one."""
        if self._peek() not in _FACTORS:
            return self._unit()
        plain = reach = 1
        while self._peek(reach) in _FACTORS:
            plain += plain == reach and self._peek(reach) == "ATOM" and self._peek() == "ATOM"
            reach += 1
        if operator.name == "sqrt":
            return Run(self.builder, self._taken([1, plain])).factors()
        return Run(self.builder, self._taken([plain, *range(1, reach + 1), *self._over_slash(plain)])).factors()

    def _reduction(self, operator: Operator) -> list[sp.Basic]:
        """It runs to the end of the term; what follows the last indexed factor may stand outside."""
        found = self._unit() + self.factors()
        indexed = 1 + max((place for place, factor in enumerate(found) if by_row(factor)), default=len(found) - 1)
        if operator.name == "prod":
            summed = any(factor.has(*calls.SUMMARIES) for factor in found[indexed:])
            indexed = self.builder.choose([indexed, len(found)] if summed else [len(found), indexed])
        return [
            functions.reduced(operator.name, scalar(multiplied(found[:indexed])), self.builder.names),
            *found[indexed:],
        ]

    def _indicator(self) -> sp.Basic:
        condition = self._next()
        interval = condition
        while len(inner := run_of(interval)) == 1:
            interval = inner[0]
        if kind(interval) == "group" and self._peek() == "group" and calls.is_interval(interval):
            return Indicator(self.builder.membership(self.builder.number(self._next()), interval))
        return functions.applied(Operator("function", "Indicator"), [self.builder.value(condition)], self.builder.names)

    def _derivative(self, operator: Operator, order: sp.Expr | None) -> sp.Basic:
        """∂²ℓ/∂α∂β, or d/dθ before the rest of the term."""
        if operator.label or operator.name == "nabla":
            by = [sp.Symbol(operator.label)] if operator.label in self.builder.names.parameters else []
            of = scalar(multiplied(self._unit() + self.factors()))
            return (
                Partial(of, *by * (2 if order == 2 else 1)) if by else Quantity("hessian" if order else "gradient", of)
            )
        slash = next((k for k in range(self.at, len(self.items) - 1) if _divides_by_differential(self.items, k)), None)
        if slash is None:
            raise Refusal("This d is neither a name of the model nor part of a derivative.", code="unknown_name")
        above, self.at = self.items[self.at : slash], slash + 1
        if inner := run_of(self.items[self.at]):
            self.items[self.at : self.at + 1] = inner
        by = []
        while self.at < len(self.items) and _is_differential(self.items[self.at]):
            twice = len(self._next().children) == 3
            by += [self.builder.number(self._next())] * (1 + twice)
        if order == 2 and len(by) == 1:
            base, power = by[0].as_base_exp()
            # Where the model's name is sigma2, ∂²/∂σ² is twice by σ or twice by σ².
            halved = power != 1 or (kind(self.items[self.at - 1]) == "power" and self.builder.choose([0, 1]))
            by = [base ** (power / 2) if halved else base] * 2
        if len(by) != (order or 1) or len(by) > 2 or any(variable.is_number for variable in by):
            raise Refusal("The orders above and below this derivative do not match.", "Write it as d²ℓ/dθ².")
        derivative = Partial(scalar(multiplied(Run(self.builder, above).factors() if above else self._operand())), *by)
        bracket = self.builder.optional(self.items[self.at]) if self._peek() == "group" else None
        # The bracket of dℓ/dθ(θ̂) holds its arguments.
        point = calls.named_point(bracket, self.builder.names)
        self.at += point is not None
        return At(derivative, *point) if point else derivative

    def _operand(self) -> list[sp.Basic]:
        self.at += self._peek() == "TIMES"
        end = next((k for k in range(self.at, len(self.items)) if kind(self.items[k]) == "at"), len(self.items))
        rest, self.at = Run(self.builder, self.items[self.at : end]), end
        return rest._unit() + rest.factors()


def _is_differential(item: Branch) -> bool:
    return (operator := operator_of(item)) is not None and operator.kind == "differential"


def _divides_by_differential(items: Sequence[Branch], place: int) -> bool:
    return kind(items[place]) == "SLASH" and _is_differential((run_of(items[place + 1]) or [items[place + 1]])[0])


def _derivative_parts(item: Branch) -> list[Branch]:
    """A fraction or bracket that holds a bare d/dθ or a whole dℓ/dθ, laid flat."""
    if kind(item) == "binary" and item.children[0].text == "frac":
        above, below = map(run_of, item.children[1:])
        if above and below and _is_differential(below[0]):
            return [*above, replace(item.children[0], type="SLASH"), *below]
    inner = run_of(item) if kind(item) == "group" else []
    inner = _derivative_parts(inner[0]) if len(inner) == 1 else inner
    bare = len(inner) in (4, 6) and _is_differential(inner[0]) and _divides_by_differential(inner, 1)
    return inner if bare and _is_differential(inner[-2]) else []
