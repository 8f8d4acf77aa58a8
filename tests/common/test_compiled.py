import numpy as np
from scipy import special

from habitatmc.core.compiled import kernel
from habitatmc.core.compiled.functions import chance_of_any, exp, log, log_tails, normal
from habitatmc.core.compiled.lanes import LANES, aligned_empty, highest, load, lowest, store, total


@kernel
def apply(which, values):
    for at in range(0, len(values), LANES):
        x = load(values, at)
        results = exp(x), log(x), chance_of_any(exp(x)), normal(x, log_tails(x))
        store(values, at, results[which])


@kernel
def reductions(values):
    lanes = load(values, 0)
    return total(lanes), lowest(lanes), highest(lanes)


def compare(which, points, exact, **tolerance):
    values = points.astype(np.float32)
    expected = exact(values.astype(float))
    apply(which, values)
    np.testing.assert_allclose(values, expected, **tolerance)


def test_exp():
    compare(0, np.linspace(-40, 40, 16000), np.exp, rtol=4e-6)


def test_log():
    compare(1, np.geomspace(1e-4, 1e3, 16000), np.log, atol=3e-6)


def test_cloglog_keeps_small_values():
    compare(2, np.linspace(-35, 6, 16000), lambda x: -np.expm1(-np.exp(x)), rtol=1e-5)


def test_normal_quantile_out_to_the_last_draw():
    tail = np.geomspace(2.0**-24, 0.5, 8000)
    compare(3, np.concatenate([tail, 1 - tail]), special.ndtri, atol=4e-4)


def test_reductions():
    values = np.random.default_rng(0).permutation(16).astype(np.float32) - 3
    assert reductions(values) == (72, -3, 12)


def test_arrays_start_on_a_cache_line():
    assert all(aligned_empty(rows, LANES).ctypes.data % 64 == 0 for rows in range(1, 30))
