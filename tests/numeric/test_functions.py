import pickle

import mpmath
import numpy as np
import pytest
from iminuit import Minuit
from pytest import approx
from scipy import optimize, special, stats

import symlik

X = np.random.default_rng(0).gamma(3, 2, 50)
R, P = "(-oo, oo)", "(0, oo)"
GEV = symlik.Model(
    "(1 + k*(x - m)/s)**(-1/k - 1)*exp(-(1 + k*(x - m)/s)**(-1/k))/s", support=R, parameters={"m": R, "s": P, "k": R}
)


@pytest.mark.parametrize(
    ("family", "x", "theta", "value"),
    [
        ("poisson", 400, [400], -3.914879140),
        ("normal", 40, [0, 1], -800.9189385),
        ("logistic", -1e4, [0, 1], -1e4),
        ("von-mises", 1, [1, 1e4], stats.vonmises.logpdf(0, 1e4)),
        ("weibull", 5e4, [120, 5e4], np.log(120 / 5e4) - 1),
        ("poisson", 0, [0], 0),
        ("bernoulli", 1, [1], 0),
        ("bernoulli", 1, [0], -np.inf),
        ("poisson", 2.5, [1], -np.inf),
        ("poisson", -1, [1], -np.inf),
        ("normal", 0, [0, -1], -np.inf),
        ("gamma", -1, [2, 1], -np.inf),
        (GEV, 0.7, [0, 1, 0], stats.gumbel_r.logpdf(0.7)),
        (GEV, 3, [0, 1, -0.5], -np.inf),
    ],
)
def test_log_density(family, x, theta, value):
    assert symlik.lambdify(family).log_density(x, theta) == approx(value, abs=1e-7)


def test_log_density_broadcasts_with_covariates():
    model = symlik.Model(
        "exp(-a*t)*(a*t)**x/factorial(x)", support="{0, 1, ...}", parameters={"a": P}, covariates={"t": P}
    )
    values = symlik.lambdify(model).log_density([[0], [3]], [2], t=[1, 2, 5])
    assert values == approx(stats.poisson.logpmf([[0], [3]], [2, 4, 10]))
    assert symlik.lambdify(model).information([2], t=[1, 4]).ravel() == approx([0.5, 2])


TRUNCATED = symlik.Model("k*exp(-k*x)/(1 - exp(-30*k))", support="(0, 30)", parameters={"k": R})


@pytest.mark.parametrize("k", [0, 1e-12, -1e-7, 1e-3])
@pytest.mark.parametrize("model", [GEV, TRUNCATED], ids=["gev", "truncated"])
def test_derivatives_through_a_removable_singularity(model, k):
    def exact(k):
        if model is TRUNCATED:
            return sum(mpmath.log(k * mpmath.exp(-k * x) / (1 - mpmath.exp(-30 * k))) for x in X)
        bases = [1 + k * (x - 5) / 2 for x in X]
        return sum((-1 / k - 1) * mpmath.log(t) - t ** (-1 / k) - mpmath.log(2) for t in bases)

    with mpmath.workdps(120):
        wanted = [float(value) for value in mpmath.diffs(exact, k + mpmath.mpf("1e-25"), 2)]
    likelihood, theta = symlik.lambdify(model).likelihood(X), [5, 2, k][-len(model.parameters) :]
    found = likelihood.log_likelihood(theta), likelihood.score(theta)[-1], likelihood.hessian(theta)[-1, -1]
    assert found == approx(wanted, rel=1e-8)


def test_sums_are_centred():
    likelihood = symlik.lambdify("normal").likelihood(1e9 + np.array([-1.0, 0, 1]))
    assert likelihood.log_likelihood([1e9, 1]) == approx(-1 - 1.5 * np.log(2 * np.pi), rel=1e-14)
    assert likelihood.hessian([1e9, 1]) == approx(np.diag([-3.0, -3.0]))


@pytest.mark.parametrize(("family", "theta"), [("normal", [1, 2]), ("gamma", [1, 2]), ("von-mises", [1, 2])])
def test_sufficient_statistics_are_taken_once(family, theta):
    data = np.random.default_rng(0).uniform(0.1, 3, 200_000)
    likelihood = symlik.lambdify(family).likelihood(data)
    before = symlik.lambdify(family).log_density(data, theta).sum()
    data[:] = np.nan
    assert likelihood.log_likelihood(theta) == approx(before, rel=1e-12)
    assert np.isfinite(likelihood.hessian(theta)).all()


@pytest.mark.parametrize("method", ["L-BFGS-B", "trust-exact", "Nelder-Mead"])
def test_scipy_minimises_the_cost(method):
    functions = symlik.lambdify("gamma")
    cost = functions.likelihood(X).negative
    options = {
        "L-BFGS-B": {"jac": cost.gradient, "bounds": cost.bounds},
        "trust-exact": {"jac": cost.gradient, "hess": cost.hessian},
    }
    assert optimize.minimize(cost, [1, 1], method=method, **options.get(method, {})).x == approx(
        functions.mle(X), rel=1e-3
    )


def test_iminuit_minimises_the_cost():
    fit, cost = symlik.fit("weibull", X), symlik.lambdify("weibull").likelihood(X).negative
    for search in (Minuit(cost, 1, 5), Minuit(cost, [1, 5], name=list(fit.estimate))):
        search.migrad().hesse()
        assert search.values.to_dict() == approx(dict(fit.estimate), rel=1e-3)
        assert search.errors.to_dict() == approx(dict(fit.standard_error), rel=1e-2)


def test_information_in_closed_form_and_by_quadrature():
    assert symlik.lambdify("gamma").information([3, 2]) == approx(
        np.array([[special.polygamma(1, 3), -0.5], [-0.5, 0.75]])
    )
    gumbel = (1 - np.euler_gamma) ** 2 + np.pi**2 / 6
    assert symlik.lambdify(GEV).information([1e6, 2, 0])[:2, :2] * 4 == approx(
        np.array([[1, np.euler_gamma - 1], [np.euler_gamma - 1, gumbel]]), rel=1e-7
    )
    assert np.isnan(symlik.lambdify("pareto").information([2, 2])).sum() == 3


@pytest.mark.parametrize(
    ("family", "theta", "oracle"),
    [
        ("normal", [1e6, 0.01], stats.norm(1e6, 0.01)),
        ("gamma", [1e5, 1e-3], stats.gamma(1e5, scale=1e3)),
        ("gamma", [0.1, 1], stats.gamma(0.1)),
        ("cauchy", [3, 1e-9], stats.cauchy(3, 1e-9)),
        ("beta", [0.5, 0.7], stats.beta(0.5, 0.7)),
        ("laplace", [2, 3], stats.laplace(2, 3)),
        ("poisson", [3.5], stats.poisson(3.5)),
        ("poisson", [1e7], stats.poisson(1e7)),
        ("bernoulli", [0.3], stats.bernoulli(0.3)),
        (GEV, [0, 1, -0.4], stats.genextreme(0.4)),
    ],
)
def test_distribution(family, theta, oracle):
    law, shares = symlik.lambdify(family).distribution(theta), np.array([1e-4, 0.03, 0.4, 0.75, 0.999])
    places = oracle.ppf(shares)
    assert law.cdf(places) == approx(oracle.cdf(places), abs=2e-7)
    assert oracle.cdf(law.quantile(shares)) == approx(oracle.cdf(places), abs=2e-5)
    assert np.array_equal(law.draw((3, 4), 5), law.draw((3, 4), 5))


def test_functions_pickle():
    likelihood = symlik.lambdify("gamma").likelihood(X)
    assert pickle.loads(pickle.dumps(likelihood.negative))([2, 1]) == likelihood.negative([2, 1])
    assert pickle.loads(pickle.dumps(symlik.lambdify("gamma"))).mle(X) == approx(symlik.lambdify("gamma").mle(X))


def test_wrong_number_of_parameters():
    with pytest.raises(symlik.ModelError, match="mu, sigma"):
        symlik.lambdify("normal").log_density(1, [0])
