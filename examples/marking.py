"""Mark two students' working on the Poisson mean, with no answer key."""

import symlik

SLIPPED = r"""
The log-likelihood is $\ell(\theta) = \sum x_i \log\theta - \theta + C$, so
$$\ell'(\theta) = \frac{\sum x_i}{\theta} - 1 = 0$$
and $\hat\theta = \sum x_i$.
"""
WITH_NUMBERS = """
Let s = Σxᵢ. Then ℓ′(θ) = s/θ − n, which is zero at θ̂ = s/n = 2.6.
SE(θ̂) = √(θ̂/n) = 0.72
"""

report = symlik.check("poisson", SLIPPED.strip())
print(report)
assert [mark.verdict for mark in report.lines] == ["wrong", "carried", "carried"]

report = symlik.check("poisson", WITH_NUMBERS.strip(), data=[3, 1, 4, 0, 5])
print(report)
assert report.passed
