"""Trees to SymPy, under one choice at each place that can be read in several ways."""

from collections.abc import Sequence
from itertools import pairwise

import sympy as sp

from symlik.errors import NotationError
from symlik.notation.names import Names
from symlik.notation.reading import functions, limits
from symlik.notation.reading.functions import is_condition, scalar
from symlik.notation.reading.limits import Refusal
from symlik.notation.reading.meanings import Operator, marked
from symlik.notation.reading.runs import Run, sign_of
from symlik.notation.reading.spelling import ESTIMATE_LABELS
from symlik.notation.reading.trees import Branch, edge, entries, kind, located, run_of
from symlik.notation.symbols import Entry, Estimate, OrderStatistic, Quantity, Total

_ENCLOSING = {"()": "", "[]": "", "{}": "", "||": "Abs", "⌊⌋": "floor", "⌈⌉": "ceiling"}


class Builder:
    def __init__(self, text: str, names: Names, choices: Sequence[int] = ()) -> None:
        self.text, self.names, self.choices = text, names, choices
        self.forks: list[int] = []
        """How many options there were at each choice so far."""
        self.depth = 0

    def choose(self, options: Sequence[int]) -> int:
        """One of the options, of which the first is the most conventional."""
        distinct = list(dict.fromkeys(options))
        if len(distinct) == 1:
            return distinct[0]
        self.forks.append(len(distinct))
        made = len(self.forks) - 1
        return distinct[self.choices[made] if made < len(self.choices) else 0]

    def value(self, branch: Branch) -> sp.Basic:
        name = kind(branch)
        if name == "ATOM" and not isinstance(branch.meaning, Refusal):
            return branch.meaning
        self.depth += 1
        try:
            with located(self.text, branch):
                if self.depth > 4 * limits.MAX_NESTING:
                    raise limits.beyond("The nesting of this formula", limits.MAX_NESTING)
                if name == "ATOM":
                    raise branch.meaning
                if name.isupper() or name in ("operator", "at"):
                    raise Refusal("Something is missing here.", "Write the formula out in full.")
                return getattr(self, f"_{name}")(*branch.children)
        finally:
            self.depth -= 1

    def number(self, branch: Branch) -> sp.Expr:
        value = self.value(branch)
        if isinstance(value, sp.Expr) and not value.is_Matrix:
            return value
        with located(self.text, branch):
            return scalar(value)

    def rows(self, group: Branch) -> list[list[Branch]]:
        """The entries of a bracket, split at semicolons."""
        rows: list[list[Branch]] = [[]]
        for child in group.children[1].children:
            if kind(child) != "SEPARATOR":
                rows[-1].append(child)
            elif child.text == ";":
                rows.append([])
        return rows

    def membership(self, element: sp.Expr, group: Branch) -> sp.Basic:
        ends, brackets = entries(group), edge(group).text + edge(group, -1).text
        if len(ends) != 2 or brackets not in ("()", "[]", "(]", "[)"):
            raise Refusal("Only membership of an interval can be read here.", "Give the support separately.")
        lower, upper = map(self.number, ends)
        bounds = [(lower, "≤" if "[" in brackets else "<", element), (element, "≤" if "]" in brackets else "<", upper)]
        return sp.And(*(functions.related(*bound) for bound in bounds if not {sp.oo, -sp.oo} & {bound[0], bound[2]}))

    def _items(self, *children: Branch) -> sp.Basic:
        if len(children) > 3 and [kind(item) for item in run_of(children[-3])] == ["DOTS"]:
            return functions.listed(self.number(children[0]), self.number(children[-1]))
        values = [self.value(child) for child in children[::2]]
        if len(values) == 1:
            return values[0]
        if all(map(is_condition, values)):
            return sp.And(*values)
        if all(isinstance(value, sp.Tuple) for value in values) and not any(is_condition(row[-1]) for row in values):
            return functions.matrix(values)
        return sp.Tuple(*values)

    def _relation(self, *children: Branch) -> sp.Basic:
        signs = [sign.text for sign in children[1::2]]
        interval = run_of(children[2])
        if signs == ["∈"] and [kind(item) for item in interval] == ["group"]:
            return self.membership(self.number(children[0]), interval[0])
        sides = [self.number(side) for side in children[::2]]
        if signs == ["over"]:
            return functions.multiplied([sides[0], functions.raised(sides[1], sp.S.NegativeOne)])
        if signs == ["choose"]:
            return functions.applied(Operator("function", "binomial"), sides, self.names)
        return sp.And(*(functions.related(a, sign, b) for (a, b), sign in zip(pairwise(sides), signs, strict=True)))

    def _sum(self, *children: Branch) -> sp.Basic:
        terms: list[sp.Basic | None] = []
        signs: list[sp.Basic] = []
        for child in children:
            if kind(child) == "SIGN":
                signs += sign_of(child)
                continue
            dots = len(children) > 1 and [kind(item) for item in child.children] == ["DOTS"]
            with located(self.text, child):
                terms.append(None if dots else functions.multiplied([*signs, *Run(self, child.children).factors()]))
            signs = []
        if len(terms) == 1 and terms[0] is not None:
            return terms[0]
        if None in terms:
            if not 3 <= len(terms) <= 5 or terms.count(None) > 1 or terms[-2] is not None:
                raise Refusal("These dots cannot be followed.", "Write a sum over i.")
            return Total(functions.general_term(scalar(terms[0]), scalar(terms[-1])))
        return limits.bounded(sp.Add(*map(scalar, terms)))

    def _group(self, opening: Branch, inside: Branch, closing: Branch) -> sp.Basic:
        function = _ENCLOSING.get(opening.text + closing.text)
        if function is None:
            raise Refusal(f"The bracket {opening.text} is closed by {closing.text}.", "Make the two match.")
        value = self.value(inside)
        return functions.applied(Operator("function", function), [value], self.names) if function else value

    def _power(self, base: Branch, _: Branch, exponent: Branch) -> sp.Basic:
        return functions.raised(self.value(base), self.value(exponent))

    def _exponent(self, *children: Branch) -> sp.Basic:
        return functions.multiplied(Run.of_exponent(self, children).factors())

    def _factorial(self, of: Branch, _: Branch) -> sp.Basic:
        return functions.applied(Operator("function", "factorial"), [self.value(of)], self.names)

    def _entry(self, of: Branch, label: Branch) -> sp.Basic:
        return self.entry(self.value(of), label.text)

    def entry(self, of: sp.Basic, label: str) -> sp.Basic:
        """The entry that a subscript such as 12 or αβ picks."""
        if label.lower() in (*ESTIMATE_LABELS, "n") and of.has(Estimate) and not of.has(Quantity):
            return of
        if label in ("(1)", "(n)") and of.has(*map(sp.Symbol, self.names.columns)):
            return functions.reduced("min" if label == "(1)" else "max", of, self.names)
        parameters = self.names.parameters
        spellings = [
            (name, spelled) for place, name in enumerate(parameters, 1) for spelled in _subscripts(name, place)
        ]
        for first, start in spellings:
            for second, end in spellings:
                if label.strip("()") in (start + end, f"{start},{end}"):
                    return Entry(of, sp.Symbol(first), sp.Symbol(second))
        raise Refusal(f"The subscript {label[:20]} has no meaning here.")

    def _binary(self, operation: Branch, first: Branch, second: Branch) -> sp.Basic:
        if operation.text == "frac":
            return functions.multiplied(Run.of_fraction(self, operation, first, second).factors())
        if operation.text == "order":
            return OrderStatistic(self.number(first), self.number(second))
        if operation.text == "root":
            return limits.power(self.number(second), 1 / self.number(first))
        total, chosen = self.value(first), self.value(second)
        if isinstance(chosen, sp.Tuple):
            above, *below = (
                functions.applied(Operator("function", "factorial"), [k], self.names) for k in (total, *chosen)
            )
            return above / sp.Mul(*below)
        return functions.applied(Operator("function", "binomial"), [total, chosen], self.names)

    def _accent(self, accent: Branch, covered: Branch) -> sp.Basic:
        value = self.number(covered)
        result = (
            functions.reduced("mean", value, self.names)
            if accent.text == "bar"
            else marked(value, accent.text, self.names)
        )
        if result is None:
            raise Refusal(f"A {accent.text} has no meaning over this.")
        return result

    def optional(self, branch: Branch) -> sp.Basic | None:
        try:
            return self.value(branch)
        except NotationError as error:
            if error.code == "limit":
                raise
            return None


def _subscripts(name: str, place: int) -> tuple[str, ...]:
    return name, str(place), name.replace("2", "^2")
