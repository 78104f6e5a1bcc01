"""Answers given in Python by the names of their steps, written out as a script."""

from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp

from symlik.errors import SymlikError
from symlik.notation.names import Names

_HEADS = {
    "density": "f(x)",
    "log_density": "log(f(x))",
    "likelihood": "L",
    "log_likelihood": "ell",
    "score": "ell'({})",
    "second_derivative": "ell''({})",
    "hessian": "ell''({})",
    "mle": "({hats})",
    "information": "I_1({})",
    "total_information": "I_n({})",
    "observed_information": "I_obs({})",
    "variance": "Var({hats})",
    "standard_error": "SE({hats})",
    "sufficient": "T(x)",
}


def script_of(answers: Mapping[str, Any], names: Names) -> str:
    """One line for each answer. Where a step has an answer for each parameter, they come as a mapping."""
    return "\n".join(line for step, answer in answers.items() for line in _lines(step, answer, names))


def _lines(step: str, answer: Any, names: Names) -> Iterator[str]:
    if step not in _HEADS:
        raise SymlikError(f"There is no step named {step!r}.", f"The steps are {', '.join(_HEADS)}.", "unknown_step")
    keyed = answer.items() if isinstance(answer, Mapping) else [(names.parameters, answer)]
    for key, value in keyed:
        about = [str(part) for part in (key if isinstance(key, tuple) else [key])]
        head = _HEADS[step].format(", ".join(about), hats=", ".join(f"{name}_hat" for name in about))
        if value is not None:
            yield f"${head.replace('(x)', f'({names.variable})')} = {_spelled(value)}$"


def _spelled(value: Any) -> str:
    if isinstance(value, list | tuple | sp.Tuple):
        return f"({', '.join(map(_spelled, value))})"
    return " ".join((sp.sstr(value) if isinstance(value, sp.Basic | sp.MatrixBase) else str(value)).split())
