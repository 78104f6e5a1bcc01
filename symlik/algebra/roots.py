"""Solving one equation for one unknown, by its structure."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

import sympy as sp
from sympy.polys.rings import PolyElement

from symlik.algebra import forms
from symlik.algebra.calculus import derivative
from symlik.algebra.forms import call, mentions, parts, product, shortest, size, substitute
from symlik.algebra.fractions import Factored, Field
from symlik.algebra.isolate import isolate
from symlik.algebra.region import Signs
from symlik.algebra.tidy import one_fraction, tidy, tidy_fraction
from symlik.notation.symbols import Reduction

Groups = dict[tuple[int, ...], PolyElement]
_HIGHEST_SHIFTED = 6
Respell = Callable[[sp.Expr], sp.Expr]


class Method(StrEnum):
    LINEAR = "linear"
    QUADRATIC = "quadratic"
    LAMBERT = "lambert"
    ANGLE = "angle"


@dataclass(frozen=True)
class Roots:
    method: Method
    equation: sp.Eq
    """The last line before the roots: g(θ) = value, a quadratic set to 0, w·e^w = z, or tan θ = value."""
    candidates: tuple[sp.Expr, ...]
    letter: sp.Expr
    """What the equation is linear or quadratic in, or Lambert's w."""


class Equation:
    """expr = 0, brought to one fraction."""

    def __init__(self, expr: sp.Expr, unknown: sp.Symbol, signs: Signs, respell: Respell = lambda expr: expr) -> None:
        self.unknown, self.signs, self.respell = unknown, signs, respell
        self.field = field = Field(expr)
        self.fraction = field.fraction(expr)
        self._moving = [position for position, letter in enumerate(field.letters) if mentions(letter, [unknown])]
        factors = [poly for poly, power in self.fraction.powers.items() if power > 0 and self._letters(poly)]
        if len(factors) > 1:
            factors = [poly for poly in factors if signs.sign(field.expanded(poly)) is None]
        self._factors = factors

    def _letters(self, polynomial: PolyElement) -> list[int]:
        return [position for position in self.field.positions_in(polynomial) if position in self._moving]

    @property
    def reduced(self) -> sp.Expr:
        return one_fraction(self.field, self.fraction, self.signs)

    @property
    def vanishing(self) -> sp.Expr:
        """The factors that can be zero."""
        factors = sp.Mul.make_args(self.reduced)
        above = [
            factor.base if factor.is_Pow else factor
            for factor in factors
            if not (factor.is_Pow and factor.exp.is_negative)
        ]
        moving = [factor for factor in above if mentions(factor, [self.unknown])]
        return sp.Mul(*(factor for factor in moving if len(moving) == 1 or self.signs.sign(factor) is None))

    def mentions(self, symbol: sp.Symbol) -> bool:
        used = {position for factor in self._factors for position in self.field.positions_in(factor)}
        return any(mentions(self.field.letters[position], [symbol]) for position in used)

    @property
    def degree(self) -> int | None:
        """Of the numerator, if it is a polynomial in the unknown."""
        if len(self._factors) == 1 and [self.field.letters[p] for p in self._letters(self._factors[0])] == [
            self.unknown
        ]:
            return self._factors[0].degree(self._letters(self._factors[0])[0])
        return None

    def roots(self, linear_only: bool = False) -> Roots | None:
        found = []
        for factor in self._factors:
            roots = self._roots_of(factor, linear_only) or (None if linear_only else self._in_new_unknown(factor))
            if roots is None or not roots.candidates:
                return None
            found.append(roots)
        if len(found) < 2:
            return found[0] if found else None
        candidates = tuple(root for roots in found for root in roots.candidates)
        return Roots(Method.LINEAR, _equation(self.vanishing, sp.S.Zero), candidates, self.unknown)

    def _roots_of(self, polynomial: PolyElement, linear_only: bool) -> Roots | None:
        positions = self._letters(polynomial)
        letters = [self.field.letters[position] for position in positions]
        if len(letters) > 2 or any(
            mentions(part, [self.unknown]) for letter in letters for part in parts(letter, Reduction)
        ):
            return None
        groups = self.field.coefficients(polynomial, positions)
        if len(letters) == 1:
            return self._polynomial(letters[0], groups, linear_only) or (
                None if linear_only else self._shifted(letters[0], groups)
            )
        if linear_only:
            return None
        if {type(letter) for letter in letters} == {sp.sin, sp.cos}:
            return self._angle(letters, groups)
        steps = (math.gcd(*powers) for powers in zip(*groups, strict=True))
        return self._lambert(self.field.expanded(polynomial), list(map(forms.power, letters, steps)))

    def _in_new_unknown(self, polynomial: PolyElement) -> Roots | None:
        """With a root, or what stands inside a function, as the unknown."""
        letters, u = [self.field.letters[position] for position in self._letters(polynomial)], sp.Dummy("u")
        if (
            isinstance(self.unknown, sp.Dummy)
            or len(letters) > 3
            or parts(sp.Tuple(*letters), (Reduction, sp.polygamma))
        ):
            return None
        inside = (letter if letter.is_Pow else letter.args[0] for letter in letters if len(letter.args) in (1, 2))
        for inner in dict.fromkeys(part for part in inside if mentions(derivative(part, self.unknown), [self.unknown])):
            for inverse in inverses(inner, u, self.unknown, self.signs)[:1]:
                expr = substitute(self.field.expanded(polynomial).subs(inner, u), {self.unknown: inverse})
                if roots := Equation(expr, u, self.signs, self.respell).roots():
                    equation, letter = (forms.swap(part, {u: inner}) for part in (roots.equation, roots.letter))
                    candidates = tuple(tidy(substitute(inverse, {u: root}), self.signs) for root in roots.candidates)
                    return Roots(roots.method, equation, candidates, letter)
        return None

    def _polynomial(self, letter: sp.Expr, groups: Groups, linear_only: bool) -> Roots | None:
        """Linear or quadratic in a power of the letter."""
        powers = sorted(power for (power,) in groups)
        if len(powers) == 1:
            return self._undone(letter, sp.S.Zero)
        if len(powers) == 2 and powers[0] == 0:
            return self._undone(letter ** powers[1], self._ratio(-groups[0,], groups[powers[1],]))
        if not linear_only and powers == [0, powers[1], 2 * powers[1]]:
            return self._quadratic(letter ** powers[1], *(groups[power,] for power in reversed(powers)))
        return None

    def _shifted(self, letter: sp.Expr, groups: Groups) -> Roots | None:
        """The same after a shift that removes the second-highest power, as for a quadratic in (1 − r)²."""
        step = math.gcd(*(power for (power,) in groups))
        letter, groups = letter**step, {(power // step,): c for (power,), c in groups.items()}
        (top,), zero = max(groups), self.field.ring.zero
        if not 2 < top <= _HIGHEST_SHIFTED or (top - 1,) not in groups or sum(map(len, groups.values())) > 30:
            return None
        scale, offset = top * groups[top,], groups[top - 1,]
        moved = {
            (j,): sum(
                (
                    math.comb(k, j) * c * (-offset) ** (k - j) * scale ** (top - k + j)
                    for (k,), c in groups.items()
                    if k >= j
                ),
                zero,
            )
            for j in range(top + 1)
        }
        shifted = sp.Add(letter, self._ratio(offset, scale))
        return self._polynomial(shifted, {power: c for power, c in moved.items() if c}, linear_only=False)

    def _ratio(self, above: PolyElement, below: PolyElement) -> sp.Expr:
        return tidy_fraction(self.field, self.field.factored(above) * self.field.factored(below) ** -1, self.signs)

    def _undone(self, letter: sp.Expr, value: sp.Expr) -> Roots:
        base, exponent = letter.args if letter.is_Pow else (letter, sp.S.One)
        if isinstance(letter, sp.exp) and letter.args[0].could_extract_minus_sign():
            letter, value = call(sp.exp, -letter.args[0]), tidy(forms.power(value, -1), self.signs)
        elif exponent.could_extract_minus_sign():
            letter, value = base**-exponent, tidy(forms.power(value, -1), self.signs)
        return Roots(Method.LINEAR, _equation(letter, value), tuple(isolate(letter, value, self.unknown)), letter)

    def _quadratic(self, letter: sp.Expr, *coefficients: PolyElement) -> Roots:
        turn = self.signs.sign(self.field.expanded(coefficients[0])) or 1
        a, b, c = (self.respell(self._ratio(turn * part, self.field.ring.one)) for part in coefficients)
        monic = (self.respell(self._ratio(part, coefficients[0])) for part in coefficients)
        values = min(self._by_formula(a, b, c), self._by_formula(*monic), key=lambda pair: sum(map(size, pair)))
        quadratic = sp.Add(product(a, letter**2), product(b, letter), c, evaluate=False)
        candidates = tuple(root for value in values for root in isolate(letter, value, self.unknown))
        return Roots(Method.QUADRATIC, _equation(quadratic, sp.S.Zero), candidates, letter)

    def _by_formula(self, a: sp.Expr, b: sp.Expr, c: sp.Expr) -> list[sp.Expr]:
        radical = _square_root(product(b, b) - product(sp.Integer(4), a, c), self.signs)
        values = [
            product(product(sp.Integer(sign), radical) - b, forms.power(product(sp.Integer(2), a), -1))
            for sign in (1, -1)
        ]
        others = [
            product(sp.Integer(-2), c, forms.power(product(sp.Integer(sign), radical) + b, -1)) for sign in (1, -1)
        ]
        usual, rationalised = ([shortest(v, tidy(v, self.signs)) for v in pair] for pair in (values, others))
        return rationalised if size(rationalised[0]) + 4 < size(usual[0]) else usual

    def _angle(self, letters: list[sp.Expr], groups: Groups) -> Roots | None:
        """a·cos t = b·sin t, whose two roots face each other on the circle."""
        angle = letters[0].args[0]
        if sorted(groups) != [(0, 1), (1, 0)] or letters[1].args[0] != angle:
            return None
        by_kind = {type(letters[powers.index(1)]): self.field.expanded(part) for powers, part in groups.items()}
        rise, run = by_kind[sp.cos], -by_kind[sp.sin]
        ahead, behind = call(sp.atan2, rise, run), call(sp.atan2, -rise, -run)
        if self.signs.sign(run):
            ahead = call(sp.atan, self.respell(tidy(rise / run, self.signs)))
            behind = ahead - sp.pi
        angles = (ahead, behind, ahead + sp.pi, behind + sp.pi)
        candidates = tuple(root for value in angles for root in isolate(angle, value, self.unknown))
        return Roots(Method.ANGLE, _equation(call(sp.tan, angle), rise / run), candidates, angle)

    def _lambert(self, expr: sp.Expr, letters: list[sp.Expr]) -> Roots | None:
        """An equation that some u brings to (p·u + q)·e^u = r, or to the same in −u."""
        special = next((letter for letter in letters if isinstance(letter, sp.exp | sp.log)), None)
        if special is None:
            return None
        u, grown = sp.Dummy("u"), sp.Dummy("grown")
        is_log = isinstance(special, sp.log)
        undone = isolate(special.args[0], grown if is_log else u, self.unknown)
        if not undone:
            return None
        marked = sp.expand_power_exp(expr).subs(special, u if is_log else grown)
        numerator = sp.numer(sp.cancel(marked.xreplace({self.unknown: undone[0]})))
        if not numerator.is_polynomial(u, grown):
            return None
        terms = sp.Poly(numerator, u, grown).terms_gcd()[1].as_dict()
        if len(terms) < 2 or max(map(max, terms)) > 1 or ((1, 0) in terms) == ((1, 1) in terms):
            return None
        side = int((1, 1) in terms)
        p, q, r = (terms.get(key, sp.S.Zero) for key in ((1, side), (0, side), (0, 1 - side)))
        turn = 2 * side - 1
        shift, height = (self.respell(tidy(value, self.signs)) for value in (turn * q / p, -turn * r / p))
        z = product(height, call(sp.exp, shift))
        branches = (call(sp.LambertW, z), call(sp.LambertW, z, sp.S.NegativeOne))
        us = [turn * (branch - shift) for branch in branches]
        candidates = tuple(tidy(substitute(undone[0], {u: at, grown: call(sp.exp, at)}), self.signs) for at in us)
        w = turn * (special if is_log else special.args[0]) + shift
        return Roots(Method.LAMBERT, _equation(sp.Mul(w, call(sp.exp, w), evaluate=False), z), candidates, w)


def inverses(expr: sp.Expr, value: sp.Expr, symbol: sp.Symbol, signs: Signs) -> list[sp.Expr]:
    """Like `isolate`, but also where the symbol stands twice in a fraction, as in θ/(1 + θ)."""
    if found := isolate(expr, value, symbol):
        return found
    roots = Equation(expr - value, symbol, signs).roots(linear_only=True)
    return list(roots.candidates) if roots else []


def _equation(left: sp.Expr, right: sp.Expr) -> sp.Eq:
    return sp.Eq(left, right, evaluate=False)


def _square_root(expr: sp.Expr, signs: Signs) -> sp.Expr:
    """Up to sign, with the square factors taken out."""
    field = Field(expr)
    fraction = field.fraction(expr)
    whole = Factored(Fraction(1), {poly: power // 2 for poly, power in fraction.powers.items() if power // 2})
    number = sp.sqrt(abs(sp.Rational(fraction.number.numerator, fraction.number.denominator))).as_coeff_Mul()[0]
    whole *= Factored(Fraction(number.p, number.q), {})
    inside = tidy_fraction(field, fraction * whole**-2, signs)
    outside = one_fraction(field, whole, signs)
    return (
        forms.power(shortest(inside, expr), sp.S.Half)
        if outside == 1
        else product(outside, forms.power(inside, sp.S.Half))
    )
