"""From one observation's density to the likelihood and its logarithm."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import sympy as sp

from symlik.algebra.evaluate import evaluate
from symlik.algebra.forms import call, mentions, parts, product, size, substitute, symbols_in
from symlik.algebra.law import Law
from symlik.algebra.sampling import Sampling
from symlik.algebra.separate import pulled
from symlik.algebra.sums import observed
from symlik.derivation import quantities
from symlik.derivation.chain import Chain, Link, Reason, Step
from symlik.derivation.checking import because, log_likelihood_at, require, require_equal, without_repeats
from symlik.notation.symbols import Count, Observed, Product, Total


@dataclass(frozen=True)
class SamplingModel(Step):
    template = "model"
    single: bool
    size: int | None
    density: Chain
    survival: Chain | None
    counts: bool


@dataclass(frozen=True)
class Likelihood(Step):
    template = "likelihood"
    single: bool
    joint: Chain
    kernel: Chain
    has_constant: bool
    restricted: bool
    """Whether it is zero unless the support holds every observation."""


@dataclass(frozen=True)
class LogLikelihood(Step):
    template = "log_likelihood"
    single: bool
    of_one: Chain | None
    """The log of one observation's density, where the recipe starts from that."""
    chain: Chain
    abbreviation: tuple[sp.Expr, sp.Symbol] | None
    restricted: bool


@lru_cache(maxsize=256)
def kernel(law: Law) -> sp.Expr:
    """The terms of one row's log-density that involve the parameters."""
    terms: list[sp.Expr] = []
    for term in sp.Add.make_args(law.log_density):
        changing = sp.Mul.make_args(pulled(term, law.columns)[1])
        # y(α + βx) reads better multiplied out; (x − μ)/σ does not.
        mixed = len(changing) > 1 and any(f.is_Add and mentions(f, law.parameters) for f in changing)
        terms += sp.Add.make_args(sp.expand_mul(term, deep=False) if mixed else term)
    return sp.Add(*(term for term in terms if mentions(term, law.parameters)))


def exponentiated(terms: list[sp.Expr]) -> sp.Expr:
    """exp of a sum, with each multiple of a log as a power and each sum of logs as a product."""
    exponents: dict[sp.Expr, sp.Expr] = {}
    for term in (piece for term in terms for piece in sp.Add.make_args(term)):
        factors = sp.Mul.make_args(term)
        logs = [f for f in factors if isinstance(f.term if isinstance(f, Total) else f, sp.log)]
        base, rest = sp.E, term
        if len(logs) == 1:
            base = Product(logs[0].term.args[0]) if isinstance(logs[0], Total) else logs[0].args[0]
            rest = product(*(factor for factor in factors if factor is not logs[0]))
        exponents[base] = exponents.get(base, sp.S.Zero) + rest
    bases: dict[sp.Expr, sp.Expr] = {}
    for base, exponent in exponents.items():
        if not symbols_in(base) and base is not sp.E:
            bases[exponent] = bases.get(exponent, sp.S.One) * base
    powers = [(base, exponent) for base, exponent in exponents.items() if symbols_in(base) or base is sp.E]
    powers += [(base, exponent) for exponent, base in bases.items()]
    return sp.Mul(*(call(sp.exp, power) if base is sp.E else base**power for base, power in powers if power != 0))


class Likelihoods:
    """The likelihood of a sample in its several forms."""

    def __init__(self, sampling: Sampling) -> None:
        self.sampling, self.law = sampling, sampling.law
        self.restricted = mentions(sp.Tuple(*sampling.law.support.free_symbols), sampling.law.parameters)

    @cached_property
    def whole(self) -> sp.Expr:
        """The log-likelihood with every constant."""
        law = self.law
        whole = self.kernel + self.sampling.total(self.dropped)
        require(whole, lambda trial: log_likelihood_at(law, trial), self.sampling.checks, 1e-9)
        return whole

    @cached_property
    def kernel(self) -> sp.Expr:
        return self.sampling.total(kernel(self.law))

    @cached_property
    def dropped(self) -> sp.Expr:
        return sp.Add(*(t for t in sp.Add.make_args(self.law.log_density) if not mentions(t, self.law.parameters)))

    @cached_property
    def abbreviations(self) -> dict[sp.Expr, sp.Symbol]:
        """s for the one sum through which the data enter, if there is just one."""
        sums = parts(self.kernel, (Total, Count))
        if len(sums) != 1 or isinstance(sums[0], Count) or mentions(sums[0], self.law.parameters):
            return {}
        return {sums[0]: quantities.fresh(self.law, "s", "t", "w")}

    def shortened(self, chain: Chain) -> Chain:
        links = (replace(link, value=substitute(link.value, self.abbreviations)) for link in chain.links)
        return Chain(chain.left, without_repeats(links))

    def _collapsed(self, row: sp.Expr) -> sp.Expr:
        return exponentiated([self.sampling.total(term) for term in sp.Add.make_args(row)])

    def likelihood(self) -> Likelihood:
        law, sampling = self.law, self.sampling
        moving, constant = self._collapsed(kernel(law)), self._collapsed(self.dropped)
        for form, log in ((moving, self.kernel), (moving * constant, self.whole)):
            require(call(sp.log, form), lambda trial, log=log: evaluate(log, trial), sampling.checks, 1e-9)  # type: ignore[misc]
        links = [Link(law.density)]
        if not sampling.single:
            each = quantities.density(law, Observed.of(law.variable)) if law.table else observed(law.density, law)
            links = [because(Product(each), "independent"), because(moving * constant, "collect_factors")]
        left = quantities.of_parameters("L", law)
        final = Link(moving, relation="=" if constant == 1 else "∝")
        return Likelihood(
            sampling.single, Chain(left, tuple(links)), Chain(left, (final,)), constant != 1, self.restricted
        )

    def log_likelihood(self, from_one: bool) -> LogLikelihood:
        law, sampling = self.law, self.sampling
        dropped = self.dropped != 0
        require_equal([self.whole, self.kernel + sampling.total(self.dropped)], sampling.checks)
        of_one, links = None, []
        if from_one and not sampling.single:
            require(law.log_density, lambda trial: math.log(evaluate(law.density, trial) or math.nan), sampling.checks)
            rules = [
                because(law.log_density, "log_rules"),
                Link(kernel(law), Reason("drop_constants", tuple(law.parameters)), "=", True),
            ]
            of_one = Chain(quantities.log_density(law, law.variable), tuple(rules[: 1 + dropped]))
            if size(kernel(law)) < 40 and mentions(kernel(law), law.columns) and not law.table:
                links.append(Link(Total(observed(kernel(law), law)), Reason("add_over_sample"), "=", dropped))
                require_equal([links[0].value, self.kernel], sampling.checks)
        links.append(Link(self.kernel, Reason("collect_sums" if of_one else "log_rules"), "=", dropped))
        abbreviation = next(iter(self.abbreviations.items()), None)
        if abbreviation:
            links.append(
                Link(substitute(self.kernel, self.abbreviations), Reason("writing", abbreviation), "=", dropped)
            )
        shown = Chain(quantities.of_parameters("ell", law), without_repeats(links))
        return LogLikelihood(sampling.single, of_one, shown, abbreviation, self.restricted)
