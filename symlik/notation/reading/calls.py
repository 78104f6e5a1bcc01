"""A name applied to a bracket: functions, sums in SymPy's spelling, and quantities such as ℓ′(θ; x)."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp

from symlik.notation.names import Names
from symlik.notation.reading import functions
from symlik.notation.reading.functions import is_condition, scalar
from symlik.notation.reading.limits import Refusal
from symlik.notation.reading.meanings import Operator
from symlik.notation.reading.trees import Branch, edge, entries, kind, located
from symlik.notation.symbols import At, Average, Element, Estimate, Expectation, Indicator, Partial, Quantity, Reduction

if TYPE_CHECKING:
    from symlik.notation.reading.builder import Builder

SUMMARIES = (Reduction, Average)
_LABELLED = {
    ("I", "n"): "I_n",
    ("I", "total"): "I_n",
    ("I", "tot"): "I_n",
    ("I", "1"): "I_1",
    ("I", "i"): "I_1",
    ("I", "obs"): "I_obs",
    ("I", "o"): "I_obs",
    ("I", "observed"): "I_obs",
    ("ell", "1"): "ell_1",
    ("ell", "i"): "ell_1",
    ("U", "1"): "U_1",
    ("U", "i"): "U_1",
    ("L", "1"): "f",
    ("L", "i"): "f",
    ("f", "n"): "L",
}


def is_interval(group: Branch) -> bool:
    return [kind(entry) for entry in entries(group)] == ["sum", "sum"]


def called(builder: "Builder", operator: Operator, group: Branch) -> sp.Basic:
    with located(builder.text, group):
        if operator.kind == "quantity":
            return quantity(builder, operator, group)
        if operator.name in ("Piecewise", "Matrix"):
            return _table(builder, operator.name, group)
        if operator.name in ("Max", "Min") and len(entries(group)) == 1:
            return _reduction(builder, operator.name.lower(), group)
        if operator.kind == "reduction":
            return _reduction(builder, operator.name, group)
        if operator.kind == "expectation":
            return Expectation(builder.number(group if edge(group).text == "|" else builder.rows(group)[0][0]))
        single = len(entries(group)) == 1 or edge(group).text + edge(group, -1).text not in ("()", "[]", "{}")
        return functions.applied(
            operator, [builder.value(part) for part in ([group] if single else entries(group))], builder.names
        )


def _table(builder: "Builder", name: str, group: Branch) -> sp.Basic:
    rows = [[builder.value(entry) for entry in row] for row in builder.rows(group)]
    if len(rows) == 1 and len(rows[0]) == 1 and rows[0][0].is_Matrix:
        return rows[0][0]
    if len(rows) == 1 and all(isinstance(entry, sp.Tuple) for entry in rows[0]):
        rows = [list(entry) for entry in rows[0]]
    return functions.piecewise(rows) if name == "Piecewise" else functions.matrix(rows)


def _reduction(builder: "Builder", word: str, group: Branch) -> sp.Basic:
    parts = entries(group)
    if len(parts) > 1 and group.children[1].children[1].text in (":", "&"):
        term = builder.number(parts[0])
    elif any(kind(edge(part)) == "DOTS" for part in parts):
        term = functions.general_term(builder.number(parts[0]), builder.number(parts[-1]))
    elif len(parts) > 1 and word in ("min", "max"):
        return functions.applied(
            Operator("function", word.title()), [builder.value(part) for part in parts], builder.names
        )
    elif len(parts) == 1:
        term = builder.number(group)
    else:
        bounds = "".join(builder.text[edge(parts[1]).start : edge(parts[-1], -1).end].split()).strip("()")
        if bounds[:1] not in "ijk" or bounds[1:] not in ("", ",1,n", ",0,n-1", "=1..n", "=1...n", "=1,n"):
            raise Refusal("Only sums and products over the whole sample can be read.", "Let i run from 1 to n.")
        term = builder.number(parts[0])
    return functions.reduced(word, term, builder.names)


def quantity(builder: "Builder", operator: Operator, group: Branch | None) -> sp.Basic:
    rows = builder.rows(group) if group else [[]]
    operator = _relabelled(operator, builder.names)
    name = _LABELLED.get((operator.name, operator.label.lower()), operator.name)
    values = [[builder.optional(entry) for entry in row] for row in rows]
    if name == "I" and values[0] and all(value is not None and is_condition(value) for value in values[0]):
        return Indicator(sp.And(*values[0]))
    if any(kind(edge(entry)) == "DOTS" for row in rows for entry in row):
        # A list x₁, ..., xₙ is the whole sample, which every such quantity depends on anyway.
        name = "L" if name in ("f", "P") else name
        values = [[value for value in row if value is not None and not value.has(Element)] for row in values]
    elif name in ("Var", "Cov", "SE", "Bias", "MSE", "N") or (len(rows) == 1 and name != "T"):
        values[0] = [builder.value(entry) for entry in rows[0]]
    arguments, *given = ([value for value in row if value is not None] for row in values)
    result = Quantity(name + "'" * operator.primes, *arguments, given=tuple(value for row in given for value in row))
    return _subscripted(builder, result, operator.label) if operator.label and name == operator.name else result


def _relabelled(operator: Operator, names: Names) -> Operator:
    """U₂ is the score for the second parameter, ℓ′_μ that for μ, and I_{X₁} is I₁."""
    name, label, parameters = operator.name, operator.label, names.parameters
    if name == "U" and len(parameters) > 1 and label in map(str, range(1, len(parameters) + 1)):
        return replace(operator, label=parameters[int(label) - 1])
    if name == "ell" and label in parameters and operator.primes == 1:
        return replace(operator, primes=0)
    if name == "I" and label[:2] in ("n,", "1,") and label[2:].isalpha():
        return replace(operator, name=f"I_{label[0]}", label=label[2:])
    return replace(operator, label="1") if label.lower() == f"{names.variable}_1" else operator


def _subscripted(builder: "Builder", value: Quantity, label: str) -> sp.Basic:
    """U_μ and ℓ_μμ are derivatives, I_μσ is an entry, and the subscripts of f_X and Var_θ change nothing."""
    parameters = builder.names.parameters
    about = re.sub(r"^hat|hat$|[_{}]", "", label)
    if value.name in ("U", "ell") and label in parameters:
        return Partial(Quantity("ell", *value.arguments, given=value.given), sp.Symbol(label))
    if value.name == "T" or (value.name.startswith("ell") and label.lower() in ("p", "prof", "profile")):
        return Quantity(value.name.replace("ell", "ell_p").replace("T", f"T_{label}"), *value.arguments)
    if value.name in ("SE", "Var") and about in parameters and not value.arguments:
        return Quantity(value.name, sp.Symbol(about))
    if value.name in ("f", "P", "Var", "SE", "Cov") or label.lower() in ("n", *builder.names.columns):
        return value
    return builder.entry(value, label * 2 if label in parameters else label)


def evaluated_at(builder: "Builder", value: sp.Basic, where: Branch) -> sp.Basic:
    """`value` |_{θ = θ̂}, or |_{θ̂}."""
    point = builder.value(where)
    equations = point.args if isinstance(point, sp.And) else [point]
    if all(isinstance(equation, sp.Eq) and equation.lhs.is_Symbol for equation in equations):
        return At(scalar(value), *(sp.Tuple(*equation.args) for equation in equations))
    if (pairs := named_point(point, builder.names)) is None:
        raise Refusal("The point at which to evaluate is not clear.", "Write it as θ = θ̂.")
    return At(scalar(value), *pairs) if pairs else value


def named_point(point: sp.Basic | None, names: Names) -> list[sp.Tuple] | None:
    """(θ, θ̂) for each estimate in a list of parameters and estimates; None if it is no such list."""
    bases = (
        []
        if point is None
        else [
            part.as_base_exp()[0]
            for part in (point if isinstance(point, sp.Tuple) else [point])
            if isinstance(part, sp.Expr)
        ]
    )
    if not bases or not all(isinstance(base, Estimate) or str(base) in names.parameters for base in bases):
        return None
    return [sp.Tuple(base.base, base) for base in bases if isinstance(base, Estimate)]
