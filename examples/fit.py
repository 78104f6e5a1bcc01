"""Fit a catalogue family and a density of one's own, bootstrap one, and export the other.

The data are the hours between air-conditioning failures on one Boeing 720, from F. Proschan (1963),
Technometrics 5, 375-383.
"""

import numpy as np

import symlik

HOURS = np.array([3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487])

weibull = symlik.fit("weibull", HOURS)
print(weibull)
low, high = weibull.interval("median")
print(f"\nMedian life: {weibull.value('median'):.1f} hours, 95% profile interval {low:.1f} to {high:.1f}")

resamples = np.random.default_rng(1).choice(HOURS, (5000, len(HOURS)))
shapes = symlik.fit_many("weibull", resamples).estimate["k"]
print(f"Bootstrap standard error of the shape: {np.nanstd(shapes):.3f}")

lindley = symlik.Model("theta^2 (1 + x) exp(-theta x) / (1 + theta)", support="x > 0", name="Lindley")
print(f"AIC: Weibull {weibull.aic:.1f}, Lindley {symlik.fit(lindley, HOURS).aic:.1f}")

symlik.export(lindley, "lindley_mle.py")
print("Wrote lindley_mle.py")
