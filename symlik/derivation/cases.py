"""Densities written by cases: `Piecewise`, indicators, tables and 0^x, all brought to one product form."""

import sympy as sp

from symlik.algebra.forms import parts, substitute, symbols_in
from symlik.algebra.law import Law
from symlik.algebra.separate import equals
from symlik.errors import ModelError
from symlik.model.domains import from_condition
from symlik.notation.domain import REALS, Domain
from symlik.notation.symbols import Indicator

Table = tuple[tuple[sp.Expr, sp.Expr], ...]


def from_table(table: Table, variable: sp.Symbol) -> sp.Expr:
    return sp.Mul(*(sp.Pow(probability, equals(variable, value), evaluate=False) for value, probability in table))


def without_cases(density: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, Domain, Table]:
    """The formula where the density is not zero, a domain outside which it is zero, and its table if it is one."""
    density = _with_indicators(density, variable)
    gates = [factor for factor in sp.Mul.make_args(density) if isinstance(factor, Indicator)]
    if gates:
        inner, span, table = without_cases(density / sp.Mul(*gates), variable)
        return inner, from_condition(sp.And(*(gate.args[0] for gate in gates)), variable), table
    if not parts(density, sp.Piecewise):
        return density, REALS, ()
    branches = _branches(sp.piecewise_fold(density))
    values = [_listed(condition, variable) for _, condition, _ in branches]
    if all(values):
        cells = [
            (v, formula.subs(variable, v))
            for (formula, *_), listed in zip(branches, values, strict=True)
            for v in listed
        ]
        table = tuple(sorted(dict(reversed(cells)).items(), key=lambda cell: cell[0]))
        return from_table(table, variable), Domain.listing([value for value, _ in table]), table
    span = _span([effective for *_, effective in branches], variable)
    if len(branches) == 1:
        return branches[0][0], span, ()
    # The last case is whatever the others leave.
    cases = [Indicator(_inside(effective, span, variable)) for *_, effective in branches[:-1]]
    powers = zip(branches, [*cases, 1 - sp.Add(*cases)], strict=True)
    return sp.Mul(*(sp.Pow(formula, case, evaluate=False) for (formula, *_), case in powers)), span, ()


def _with_indicators(expr: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    replacements: dict[sp.Basic, sp.Basic] = {}
    for node in sp.preorder_traversal(expr):
        if isinstance(node, sp.Heaviside) and node in sp.Mul.make_args(expr):
            replacements[node] = Indicator(node.args[0] >= 0)
        elif isinstance(node, sp.KroneckerDelta) or (node.is_Pow and node.base == 0):
            gap = node.exp if node.is_Pow else node.args[0] - node.args[1]
            gap = gap.args[0] if isinstance(gap, sp.Abs) else gap.base if gap.is_Pow else gap
            offset, slope = gap.subs(variable, 0), gap.diff(variable)
            if slope.is_number and slope != 0:
                replacements[node] = equals(variable, -offset / slope)
    return substitute(expr, replacements) if replacements else expr


def with_spikes(law: Law) -> sp.Expr:
    """The density with Min(x, 1) and the like as indicators: on counts, they only single out the first value."""
    x, first = law.variable, law.support.lower
    if not (law.support.integer and first.is_Integer) or law.support.values:
        return law.density
    spikes = {}
    for step in parts(law.density, (sp.Min, sp.Max, sp.sign, sp.Heaviside, sp.floor, sp.ceiling)):
        if symbols_in(step) == {x}:
            there, *elsewhere = (step.subs(x, first + offset) for offset in (0, 1, 2, 3, 10**6))
            if len(set(elsewhere)) == 1:
                spikes[step] = elsewhere[0] + (there - elsewhere[0]) * equals(x, first)
    return substitute(law.density, spikes)


def _branches(cases: sp.Expr) -> list[tuple[sp.Expr, sp.Basic, sp.Basic]]:
    """Each formula that is not zero, with its condition as written and with the earlier cases excluded."""
    branches, earlier = [], list[sp.Basic]()
    for formula, condition in cases.args if isinstance(cases, sp.Piecewise) else ((cases, sp.true),):
        excluded = [sp.to_nnf(~before) for before in earlier]
        # A case with both its ends stands as it is written.
        effective = condition if isinstance(condition, sp.And | sp.Eq) else sp.And(condition, *excluded)
        if formula != 0:
            branches.append((formula, condition, effective))
        earlier.append(condition)
    if not branches:
        raise ModelError("The density is zero in every case.", "Check its conditions.", "not_a_density")
    return branches


def _listed(condition: sp.Basic, variable: sp.Symbol) -> list[sp.Expr]:
    equations = condition.args if isinstance(condition, sp.Or) else (condition,)
    values = [e.lhs + e.rhs - variable for e in equations if isinstance(e, sp.Eq) and variable in e.args]
    return values if len(values) == len(equations) and not any(map(symbols_in, values)) else []


def _inequalities(condition: sp.Basic) -> list[sp.Basic]:
    relations = condition.args if isinstance(condition, sp.And) else (condition,)
    return [relation for relation in relations if isinstance(relation, sp.Gt | sp.Ge | sp.Lt | sp.Le)]


def _span(conditions: list[sp.Basic], variable: sp.Symbol) -> Domain:
    """From the end that no case continues past on the left to the one on the right."""
    pieces = [from_condition(sp.And(*_inequalities(condition)), variable) for condition in conditions]
    if len(pieces) == 1:
        return pieces[0]
    first = [piece for piece in pieces if piece.lower not in [other.upper for other in pieces]]
    last = [piece for piece in pieces if piece.upper not in [other.lower for other in pieces]]
    if len(first) != 1 or len(last) != 1:
        return REALS
    return Domain(first[0].lower, last[0].upper, first[0].lower_closed, last[0].upper_closed)


def _inside(condition: sp.Basic, span: Domain, variable: sp.Symbol) -> sp.Basic:
    """The condition without the parts that the support already says."""
    if isinstance(condition, sp.Eq) and condition.rhs == variable:
        return condition.reversed
    ends = ({variable, span.lower}, {variable, span.upper})
    relations = condition.args if isinstance(condition, sp.And) else (condition,)
    return sp.And(*(r for r in relations if set(r.args) not in ends or r not in _inequalities(condition))) & True
