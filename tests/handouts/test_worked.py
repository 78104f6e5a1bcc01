import itertools
import math
import re

import numpy as np
import pytest
from scipy import stats

import symlik
from symlik.worked.figures import Axis
from symlik.worked.rounding import rounded, to_match
from symlik.worked.runs import runs_test

WAITS = [43, 5, 230, 18, 3, 85, 487, 98, 100, 7, 130, 91]


@pytest.fixture
def text(tmp_path):
    return lambda model, **options: " ".join(
        symlik.handout(model, tmp_path / "h.txt", **options).read_text().replace("│", "").split()
    )


def test_intensive_care_admissions_are_worked_in(text):
    shown = text("bernoulli", summary="n=112, sum(x_i)=4")
    assert "0.0357143 ± 1.95996 × 0.0175354 = (0.0013456, 0.0700830)" in shown
    assert "4/112" in shown


def test_no_successes_is_a_boundary_without_a_wald_interval(text):
    shown = text("bernoulli", summary="n=10, sum(x_i)=0")
    assert "no Wald interval" in shown
    assert "[0, 0.17475" in shown
    assert "interval for these data" not in shown


@pytest.mark.parametrize(("successes", "leaves"), [(1, True), (10, False)])
def test_a_wald_interval_outside_the_range_is_pointed_out(text, successes, leaves):
    assert ("leaves the parameter’s range" in text("bernoulli", summary=f"n=20, sum(x_i)={successes}")) == leaves


def test_a_substitution_keeps_the_digits_that_its_result_needs(text):
    shown = text("uniform", data=[1e6 + 0.25, 1e6 + 0.5]) + text("normal", data=[1e9 + 1, 1e9 + 2, 1e9 + 6.5])
    assert "3000000009.5/3 = 1000000003.17" in shown
    assert "1000000.5" in shown


@pytest.mark.parametrize(
    ("digits", "runs", "rejected"), [("1011001010", 8, False), ("0000011111", 2, True), ("0101010101", 10, True)]
)
def test_equal_sums_differ_in_their_runs(text, digits, runs, rejected):
    shown = text("bernoulli", data=list(map(int, digits)))
    assert f"R = {runs} runs" in shown
    assert ("rejects independence" in shown) == rejected


def test_the_runs_p_value_is_that_of_counting_every_order():
    values = np.array([1, 1, 1, 0, 0, 0, 0, 0, 1, 0, 0])
    orders = [np.isin(np.arange(11), ones) for ones in itertools.combinations(range(11), 4)]
    share = np.mean([1 + np.count_nonzero(np.diff(order)) <= 4 for order in orders])
    assert runs_test(values).p_value == pytest.approx(2 * share)


def test_a_long_sequence_gets_nearly_the_exact_p_value(monkeypatch):
    values = np.random.default_rng(3).normal(size=500)
    approximate = runs_test(values)
    monkeypatch.setattr("symlik.worked.runs._MOST_COUNTED_EXACTLY", 500)
    assert approximate.p_value == pytest.approx(runs_test(values).p_value, abs=0.005)


def test_sorted_measurements_get_no_runs_test():
    assert runs_test(np.sort(WAITS)) is None


def test_the_three_tests_match_their_textbook_formulas(text):
    shown = text("poisson", summary="n=20, xbar=3", null="theta = 2")
    ratio = 2 * 20 * (3 * math.log(3 / 2) - 1)
    for name, statistic in (("likelihood ratio", ratio), ("Wald", 20 / 3), ("score", 10)):
        assert f"{name} {statistic:.6g} {stats.chi2.sf(statistic, 1):.3g}" in shown


def test_the_delta_method_gets_its_numbers(text):
    shown = text("bernoulli", summary="n=100, sum(x_i)=20", functions="odds")
    assert "0.25 ± 1.95996 × 0.0625" in shown


def test_a_simulation_is_seeded_and_approaches_the_prediction(text):
    shown = text("exponential", data=WAITS, sections="simulation")
    assert shown == text("exponential", data=WAITS, sections="simulation")
    assert shown != text("exponential", data=WAITS, sections="simulation", seed=2)
    deviation, predicted = map(float, re.search(r" 160 \S+ (\S+) (\S+) What", shown).groups())
    assert deviation == pytest.approx(predicted, rel=0.1)


def test_a_section_that_does_not_apply_is_mentioned_only_if_named(text):
    assert "Left out" in text("exponential", censored=True, sections="simulation")
    assert "Left out" not in text("exponential", censored=True, sections="all")


def test_intervals_with_many_digits_stay_on_the_page(tmp_path, in_margins, pdflatex):
    data = [1e9 + offset for offset in (0.11, -0.52, 0.93, 0.24, -1.35)]
    assert in_margins(symlik.handout("normal", tmp_path / "a.pdf", data=data)) == []
    assert pdflatex(symlik.handout("normal", tmp_path / "b.tex", data=data)) == []


def test_plot_gives_the_likelihood_and_the_fit():
    fit = symlik.fit("exponential", WAITS)
    likelihood, check = fit.plot()
    (estimate,) = fit.estimate.values()
    rates, heights = likelihood.axes[1].lines[-1].get_data()
    inside = np.array(heights) > -5
    expected = 12 * (np.log(np.array(rates)[inside] / estimate) - np.array(rates)[inside] / estimate + 1)
    assert np.array(heights)[inside] == pytest.approx(expected, abs=1e-8)
    fitted, observed = check.axes[1].lines[-1].get_data()
    assert list(observed) == sorted(WAITS)
    assert fitted == pytest.approx(stats.expon.ppf((np.arange(12) + 0.5) / 12, scale=1 / estimate), rel=1e-3)


def test_data_sets_are_compared_under_their_own_labels(text):
    shown = text("poisson", data=[0, 1, 2], weights=[5, 3, 2], compare={1: [4, 6], "last year": "n=50, xbar=3"})
    assert "data set 1 (n = 10) θ̂ = 0.7" in shown
    assert re.search(r" 1 θ̂ = 5 .* last year θ̂ = 3 ", shown)


def test_data_sets_share_a_plot():
    small, large = (symlik.fit("bernoulli", summary=f"n={n}, xbar=0.3") for n in (10, 100))
    assert [len(axes.lines) for axes in small.plot(large)[0].axes] == [2, 2]


@pytest.mark.parametrize(
    ("number", "digits"),
    [
        (rounded(1 / 28), "0.0357143"),
        (rounded(12345678.9), "12345679"),
        (rounded(-0.0), "0"),
        (to_match(0.070083, 0.0175354), "0.0700830"),
        (to_match(1e9 + 0.5, 0.1234), "1000000000.5"),
        (to_match(math.inf, 1), "inf"),
    ],
)
def test_rounding(number, digits):
    assert number.digits == digits


@pytest.mark.parametrize(
    "axis", [Axis(0, 1), Axis(1e9 - 2, 1e9 + 2), Axis(1e-9, 3e-9), Axis(-4e12, 0), Axis(0.5, 2.5, True)]
)
def test_tick_labels_are_the_ticks(axis):
    assert 2 <= len(axis.ticks) <= 7
    assert list(map(float, axis.labels)) == pytest.approx(axis.ticks, abs=axis.step / 100, rel=0)
