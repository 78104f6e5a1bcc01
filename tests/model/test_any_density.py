"""Whatever is typed as a density, the outcome is a derivation or a `SymlikError`."""

import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

import symlik

ATOMS = st.sampled_from(["x", "x", "t", "t", "u", "1", "2", "0", "pi", "1/2", "(1-x)", "(1-t)"])
SHAPES = [
    "({})+({})",
    "({})-({})",
    "({})*({})",
    "({})/({})",
    "({})^({})",
    "exp(-({})*({}))",
    "Max({},{})",
    "log({})*{}",
]
SHAPES += ["gamma({})/({})!", "Abs({}-{})", "sqrt({})*sin({})", "binomial({},{})", "1{{{}<{}}}", "floor({})+{}"]
FORMULAS = st.recursive(ATOMS, lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner), max_leaves=6)
SUPPORTS = st.sampled_from(
    [None, "(0, oo)", "(0, 1)", "{0, 1, ...}", "{0, 1}", "(0, t)", "(t, oo)", "{1, ..., t}", "R"]
)


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(FORMULAS, SUPPORTS)
def test_a_random_formula(text, support):
    with suppress(symlik.SymlikError):
        assert "The model" in str(symlik.derive(symlik.Model(text, support=support)))


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(FORMULAS)
def test_a_random_table_that_sums_to_one(text):
    weight = f"({re.sub('(?<!e)(?<!a)x', 't', text)})"
    with suppress(symlik.SymlikError):
        derivation = symlik.derive(symlik.Model({0: f"1/(1+{weight})", 1: f"{weight}/(1+{weight})"}))
        assert set(derivation.to_dict()["mle"]) <= {"t", "u"}
        assert "The model" in str(derivation)
