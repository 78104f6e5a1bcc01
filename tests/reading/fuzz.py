"""Coverage-guided fuzzing of the grammar and the homework reader; needs atheris.

python tests/reading/fuzz.py -max_total_time=60 -timeout=15 -len_control=0 -max_len=60
"""

import sys
from contextlib import suppress
from pathlib import Path

import atheris
import sympy as sp

with atheris.instrument_imports(include=["symlik.notation.reading", "symlik.homework"]):
    import symlik
    import symlik.api.marking
    from symlik.notation.names import Names
    from symlik.notation.reader import read_domain, read_formula

import re

CORPUS = Path(__file__).parents[1] / "homework"
TEXT = "".join((CORPUS / name).read_text(encoding="utf-8") for name in ("lines.txt", "scripts.txt"))
PIECES = sorted(set(re.findall(r"\\?[A-Za-z]+|[\s\S]", TEXT)))
COMMON = [*"()[]{}+-*/^_=,|!' \n12nx", "theta", "mu", "sigma", "x_i", "_hat", "log", "sum", "l", "I", "T", "E", "Var"]


def text_of(data):
    """Bytes as pieces of real scripts, so that most inputs get past the scanner."""
    pairs = zip(data[::2], data[1::2], strict=False)
    return "".join(COMMON[b % len(COMMON)] if a < 160 else PIECES[(256 * a + b) % len(PIECES)] for a, b in pairs)


def attempt(data):
    for text in (text_of(data), data.decode(errors="replace")):
        with suppress(symlik.SymlikError):
            read_formula(text, Names(open=True))
        with suppress(symlik.SymlikError):
            read_domain(text, sp.Symbol("x"), Names(open=True))
        for model in ("uniform", "normal"):
            symlik.check(model, text).to_dict()


if __name__ == "__main__":
    atheris.Setup(sys.argv, attempt)
    atheris.Fuzz()
