"""Write the handouts for a first week of likelihood into the current folder, and print what each one finds."""

import sympy as sp

import symlik

x, m, theta, mu, sigma = sp.symbols("x m theta mu sigma")

bernoulli = symlik.Model(
    theta**x * (1 - theta) ** (1 - x), x, support="{0, 1}", parameters={theta: "(0, 1)"}, name="Bernoulli"
)
binomial = symlik.Model(
    sp.binomial(m, x) * theta**x * (1 - theta) ** (m - x),
    x,
    support="{0, ..., m}",
    parameters={theta: "(0, 1)"},
    known={m: "{1, 2, ...}"},
    name="Binomial",
)
poisson = symlik.Model(
    theta**x * sp.exp(-theta) / sp.factorial(x), x, support="{0, 1, ...}", parameters={theta: "(0, oo)"}, name="Poisson"
)
normal = symlik.Model(
    sp.exp(-((x - mu) ** 2) / (2 * sigma**2)) / (sigma * sp.sqrt(2 * sp.pi)),
    x,
    support="(-oo, oo)",
    parameters={mu: "(-oo, oo)", sigma: "(0, oo)"},
    name="Normal",
)

# 4 of 112 patients were admitted to intensive care.
admissions = "n=112, sum(x_i)=4"
symlik.handout(bernoulli, "bernoulli.pdf", summary=admissions, functions="odds", title="Admissions to intensive care")
fitted = symlik.fit(bernoulli, summary=admissions)
low, high = fitted.interval(theta, method="wald")
print(f"Bernoulli: {fitted.estimate[theta]:.7f}, SE {fitted.standard_error[theta]:.7f}, Wald ({low:.7f}, {high:.7f})")

symlik.handout(binomial, "binomial.tex", n=1)
single = symlik.derive(binomial, n=1)
print(f"Binomial: {single.mle[theta]}, variance {single.variance[theta]}")

symlik.handout(poisson, "poisson.pdf", recipe="stages", exercises=True, course="Statistical inference")
print(f"Poisson: {symlik.derive(poisson).mle[theta]}, information {symlik.derive(poisson).information[0, 0]}")

symlik.handout(normal, "normal.html", sections="bias, cramer-rao")
print(f"Normal: information {symlik.derive(normal).information}")

symlik.handout([bernoulli, poisson, normal], "week.pdf", title="Three models", paper="letter")
