import numpy as np
import pytest
from scipy.stats import binomtest

from fairseq_s2p.evaluation.significance import intervals, p_values
from fairseq_s2p.evaluation.statistics import Statistics, shares


def measure(values):
    return [Statistics(shares(values), "")]


def test_the_interval_of_a_share_is_the_binomial_one():
    [found] = intervals(measure([1] * 120 + [0] * 280), range(400), 2000)
    exact = binomtest(120, 400).proportion_ci(method="wilson")
    assert found == pytest.approx((100 * exact.low, 100 * exact.high), abs=0.6)


def test_a_tables_texts_in_five_personas_are_not_five_times_the_evidence():
    values = [1] * 30 + [0] * 70
    [once] = intervals(measure(values), range(100), 200)
    [fivefold] = intervals(measure(np.repeat(values, 5)), np.repeat(range(100), 5), 200)
    assert fivefold == pytest.approx(once)


@pytest.mark.parametrize(("wins", "losses"), [(12, 4), (20, 18), (0, 9), (15, 0)])
def test_the_paired_test_of_a_share_is_the_exact_sign_test(wins, losses):
    first, second = [1] * wins + [0] * losses + [1] * 50, [0] * wins + [1] * losses + [1] * 50
    tables = range(len(first))
    [found] = p_values(measure(first), tables, measure(second), tables, 5000)
    assert 0 < found == pytest.approx(binomtest(wins, wins + losses).pvalue, abs=0.02)


def test_a_system_does_not_differ_from_itself():
    values = np.random.default_rng(0).random(40)
    assert p_values(measure(values), range(40), measure(values), range(40), 150) == [1]


def test_equal_systems_are_seldom_called_different():
    random, tables = np.random.default_rng(1), range(60)
    found = [
        p_values(measure(random.random(60)), tables, measure(random.random(60)), tables, 199)[0]
        for _ in range(100)
    ]
    assert np.mean(np.array(found) <= 0.05) <= 0.1
