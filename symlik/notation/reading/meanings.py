"""What a name with its marks and subscripts stands for in a given model."""

import re
from dataclasses import dataclass, replace

import sympy as sp

from symlik.notation.names import Names
from symlik.notation.reading import spelling
from symlik.notation.reading.limits import Refusal
from symlik.notation.symbols import (
    Average,
    Count,
    Element,
    Estimate,
    Indicator,
    Largest,
    Median,
    Observed,
    OrderStatistic,
    Smallest,
    Total,
    n,
)


@dataclass(frozen=True)
class Operator:
    """A name that acts on what follows it."""

    kind: str
    """function, reduction, quantity, expectation, indicator or differential."""
    name: str = ""
    label: str = ""
    """The subscript, where it matters."""
    primes: int = 0
    call: bool = False
    """Whether it is written as a program's function, sum(...), which ends with its bracket."""


@dataclass(frozen=True)
class Written:
    """A name as the lexer found it."""

    word: str
    label: str = ""
    mark: str = ""
    primes: int = 0
    typed: bool = False
    bessel: bool = False
    arguments: int = 0
    """How many entries a bracket after it holds."""
    touching: bool = False
    """Whether that bracket follows without a space."""
    conditional: bool = False
    """Whether that bracket holds a bar or a semicolon, as in p(x; θ)."""
    listing: bool = False
    """Whether that bracket holds no arithmetic at its top level."""
    of_integer: bool = False
    """Whether that bracket holds one whole number, as in SymPy's S(1)/2."""
    of_parameters: bool = False
    """Whether that bracket holds nothing but parameters, as in S(θ)."""


def meaning(name: Written, names: Names) -> sp.Basic | Operator:
    if name.conditional and name.word == "p":
        return Operator("quantity", "f")
    if function := _bracketed_function(name, names):
        return function
    if name.word == "gamma" and name.label == "E":
        return sp.EulerGamma
    own = name.word in names.defined and name.word in spelling.QUANTITIES and (name.of_parameters or name.conditional)
    value = None if own else _declared(name, names)
    if value is None:
        value = _built_in(name, names)
    if value is None and names.open and not name.mark:
        value = sp.Symbol(f"{name.word}_{name.label}" if name.label else name.word)
    if value is None or (name.primes and not isinstance(value, Operator)):
        remedy = f"The model's names are {', '.join((*names.columns, *names.parameters, *names.known))}."
        shown = name.word + (f"_{name.label}" if name.label else "") + "'" * name.primes
        raise Refusal(f"The name {shown[:40]} is not defined.", remedy, "unknown_name")
    return value


def marked(value: sp.Expr, mark: str, names: Names) -> sp.Expr | None:
    """θ̂, x̄ or x̃; a hat over a formula marks each parameter in it."""
    if mark == "hat":
        hats = {symbol: Estimate.of(symbol) for symbol in map(sp.Symbol, (*names.parameters, *names.defined))}
        return value.xreplace(hats) if value.has(*hats, Estimate) else None
    if mark and value.is_Symbol and (column := value.name.removesuffix(Observed.suffix)) in names.columns:
        return Average.of(sp.Symbol(column)) if mark == "bar" else Median(Observed.of(sp.Symbol(column)))
    return None if mark else value


def _bracketed_function(name: Written, names: Names) -> Operator | None:
    function = spelling.BRACKETED_FUNCTIONS.get(name.word)
    if (
        not function
        or name.mark
        or name.arguments not in {"beta": (2,), "binomial": (2,), "zeta": (1, 2)}.get(function, (1,))
    ):
        return None
    strict = name.typed and name.touching and name.word in ("gamma", "zeta")
    letter = name.word in names.declared or (names.open and name.word in ("gamma", "zeta", "phi", "psi"))
    if letter and name.arguments == 1 and not strict:
        return None
    if function == "digamma" and name.label.isdigit() and len(name.label) == 1:
        return Operator("function", function, primes=int(name.label))
    if function == "LambertW" and name.label == "-1":
        return Operator("function", function, name.label)
    return None if name.label else Operator("function", function, primes=name.primes)


def _declared(name: Written, names: Names) -> sp.Expr | None:
    label, mark = name.label, name.mark
    if label.lower() in spelling.ESTIMATE_LABELS or (label == "n" and mark):
        label, mark = "", mark or "hat"
    for candidate in (f"{name.word}_{label}", name.word + label) if label else (name.word,):
        if candidate in names.declared and not (mark == "bar" and candidate in names.defined):
            return marked(sp.Symbol(candidate), mark, names)
    if not (names.open or label) and name.word[-1] == "i" and name.word[:-1].lower() in names.columns:
        return marked(Observed.of(sp.Symbol(name.word[:-1].lower())), mark, names)
    if label in ("sq", "squared") and (root := _declared(replace(name, label=""), names)) is not None:
        return root**2
    if label in ("0", "true") and name.word in names.parameters and not (mark or names.open):
        return sp.Symbol(name.word)
    if (column := _column(name, names)) and label and mark:
        return _group_mean(column, label, names) if mark == "bar" else None
    if column:
        return _indexed(column, label, names) if label else marked(column, mark, names)
    square = next((square for square in (f"{name.word}2", f"{name.word}_2") if square in names.declared), None)
    if square and not label and not names.open and name.word in ("sigma", "tau", "s"):
        return marked(sp.sqrt(sp.Symbol(square)), mark, names)
    return None


def _group_mean(column: sp.Symbol, label: str, names: Names) -> sp.Expr | None:
    """ȳ₁, over the rows in which the one covariate is 1."""
    if len(names.covariates) != 1 or not re.fullmatch("[0-9]", label):
        return None
    group = Observed.of(sp.Symbol(names.covariates[0]))
    return Total(Observed.of(column) * Indicator(sp.Eq(group, int(label), evaluate=False))) / Count(group, int(label))


def _column(name: Written, names: Names) -> sp.Symbol | None:
    if name.word in names.columns:
        return sp.Symbol(name.word)
    statistic = name.word in spelling.QUANTITIES and name.arguments and not (name.label or name.mark)
    if name.word.lower() in names.columns and not (statistic or names.open):
        return sp.Symbol(name.word.lower())
    return None


def _indexed(column: sp.Symbol, label: str, names: Names) -> sp.Expr | None:
    row = Observed.of(column)
    if label == "i":
        return row
    if names.open:
        return None
    if label in ("(n)", "n:n", "max"):
        return Largest(row)
    if label in ("(1)", "1:n", "min"):
        return Smallest(row)
    if rank := re.fullmatch(r"\((?:n-([0-9]{1,6})|([1-9][0-9]{0,5}))\)", label):
        return OrderStatistic(row, n - int(rank[1]) if rank[1] else int(rank[2]))
    if re.fullmatch(r"[1-9][0-9]{0,5}|[jkn]", label):
        return Element(row, int(label) if label.isdigit() else sp.Symbol(label))
    return None


def _built_in(name: Written, names: Names) -> sp.Basic | Operator | None:
    word, label = name.word, name.label
    if word in spelling.FUNCTIONS:
        return Operator("function", spelling.FUNCTIONS[word], label, name.primes)
    if word in spelling.REDUCTIONS and not (
        names.open and word not in ("sum", "prod", "min", "max") and not name.touching
    ):
        return Operator("reduction", spelling.REDUCTIONS[word], label, call=name.typed and name.touching and not label)
    if (
        word in ("I", "K")
        and name.arguments
        and len(label) == 1
        and label.isdigit()
        and (names.open or name.bessel or word + label != "I1")
    ):
        return Operator("function", f"bessel{word.lower()}", label)
    if word == "I" and name.arguments and names.open:
        return Operator("indicator")
    if word == "S" and name.typed and name.of_integer:
        return Operator("function", "Rational")
    if word in spelling.TRUTHS:
        return sp.true
    if not names.open and (value := _statistical(name, names)) is not None:
        return value
    if word in spelling.CONSTANTS and not label and not name.mark:
        return getattr(sp, spelling.CONSTANTS[word])
    return None


def _statistical(name: Written, names: Names) -> sp.Basic | Operator | None:
    word, label = name.word, name.label
    if word in ("n", "N") and re.fullmatch(r"-?[0-9]{1,6}", label):
        return Count(Observed.of(sp.Symbol(names.variable)), int(label))
    if word == "n" and not label and not name.mark:
        return n
    if word in ("d", "partial", "nabla"):
        return Operator("differential", word, label)
    if word in ("sigma", "s") and label.removeprefix("hat").removesuffix("hat").strip("_{}") in names.parameters:
        return Operator("quantity", "SE", label)
    if word == "E":
        return Operator("expectation")
    # Unless they are applied to parameters, these letters are a student's own symbols: s(1 − p) is a product.
    if word in spelling.QUANTITIES and (
        name.listing
        or (name.arguments and word in "NP")
        or word not in ("S", "s", "u", "i", "j", "g", "h", "N", "P", "F")
    ):
        quantity = spelling.QUANTITIES[word]
        return Operator("quantity", "I_hat" if quantity == "I" and name.mark else quantity, label, name.primes)
    return None
