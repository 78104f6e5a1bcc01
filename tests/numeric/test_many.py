import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pytest import approx

import symlik

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("family", "samples"),
    [
        ("gamma", RNG.gamma(2, 1, (12, 20)) * np.logspace(-6, 6, 12)[:, None]),
        ("weibull", RNG.weibull(2, (12, 20))),
        ("normal", RNG.normal(1e8, 1, (12, 5))),
        ("cauchy", RNG.standard_cauchy((12, 7))),
        ("bernoulli", RNG.random((12, 4)) < 0.3),
        ("pareto", 1 + RNG.pareto(2, (12, 9))),
        ("laplace", RNG.laplace(0, 1, (12, 8))),
        ("negative-binomial", RNG.poisson(4, (8, 15))),
    ],
)
def test_each_row_gets_its_own_fit(family, samples):
    fits = symlik.fit_many(family, samples)
    for row, sample in enumerate(samples):
        if fits.outcome[row] == "no_maximum":
            assert np.isnan(fits.log_likelihood[row])
            with pytest.raises(symlik.NoMaximumError):
                symlik.fit(family, sample)
            continue
        fit = symlik.fit(family, sample)
        assert (fits.outcome[row], fits.log_likelihood[row]) == (fit.outcome, approx(fit.log_likelihood))
        for name, error in fit.standard_error.items():
            assert fits.estimate[name][row] == approx(fit.estimate[name], rel=1e-6)
            assert fits.standard_error[name][row] == approx(error or np.nan, rel=1e-4, nan_ok=True)


def test_separated_samples_have_no_estimate():
    line = {"a": "(-oo, oo)", "b": "(-oo, oo)"}
    model = symlik.Model(
        "exp(x*(a + b*t))/(1 + exp(a + b*t))", support="{0, 1}", parameters=line, covariates={"t": "(-oo, oo)"}
    )
    fits = symlik.fit_many(model, [[0, 1, 0, 1, 1], [0, 0, 1, 1, 1], [1, 0, 1, 0, 0]], t=[1, 2, 3, 4, 5])
    assert list(fits.outcome) == ["interior", "no_maximum", "interior"]
    assert fits.estimate["b"][0] == approx(-fits.estimate["b"][2])


def test_bad_value_names_its_sample():
    with pytest.raises(symlik.DataError, match="Sample 2: Row 3 of x is -1"):
        symlik.fit_many("gamma", [[1, 2, 3], [1, 2, -1]])


def test_mapped_file_is_read_in_blocks(tmp_path):
    values = RNG.gamma(2, 1, 400_000).astype(np.float32)
    values.tofile(tmp_path / "x")
    mapped = np.memmap(tmp_path / "x", np.float32, "r")
    assert dict(symlik.fit("gamma", mapped).estimate) == approx(
        dict(symlik.fit("gamma", values.astype(float)).estimate)
    )


def test_dask_on_a_local_cluster():
    times, flags = RNG.weibull(2, 3000), (RNG.random(3000) < 0.2).astype(int)
    frame = pd.DataFrame({"x": times, "lost": flags})
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster):
        for family in ("gamma", "weibull"):
            fit = symlik.fit(family, da.from_array(times, chunks=1000))
            assert dict(fit.estimate) == approx(dict(symlik.fit(family, times).estimate))
        fit = symlik.fit("exponential", dd.from_pandas(frame, npartitions=3), censored="lost")
        assert dict(fit.estimate) == approx(dict(symlik.fit("exponential", frame, censored="lost").estimate))
        with pytest.raises(symlik.DataError, match="Row 3001 of x is missing"):
            symlik.fit("gamma", da.from_array(np.r_[times, np.nan], chunks=1000))


@pytest.mark.parametrize("kind", ["int64", "Int64", "float64[pyarrow]"])
def test_dask_series(kind):
    counts = dd.from_pandas(pd.Series([1, 2, 3, 6], name="calls", dtype=kind), npartitions=2)
    assert symlik.fit("poisson", counts).estimate["theta"] == approx(3)
    with pytest.raises(symlik.DataError, match="Row 4 of x is missing"):
        symlik.fit("poisson", counts.where(counts < 6))
    with pytest.raises(symlik.DataError, match="Convert them"):
        symlik.fit("poisson", counts.astype(str))


def test_dask_masks_are_missing_values():
    with pytest.raises(symlik.DataError, match="Row 3 of x is missing"):
        symlik.fit("poisson", da.ma.masked_greater(da.arange(4, chunks=2), 1))
