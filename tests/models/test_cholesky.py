import numpy as np
import pytest

from habitatmc.core.models.cholesky import (
    factorise,
    fill_inverse,
    solve,
    solve_lasso,
    subtract_product,
)


@pytest.mark.parametrize("size", [1, 4, 23, 150])
def test_solutions_and_inverses_agree_with_numpy(size):
    random = np.random.default_rng(size)
    design = random.standard_normal((200, size))
    ridges, vector = random.uniform(1, 9, (2, size))
    inverse = np.linalg.inv(design.T @ design + np.diag(ridges))
    factor = factorise(np.triu(design.T @ design), ridges, inverts=True)
    expected = inverse @ vector
    solve(factor, vector)
    np.testing.assert_allclose(vector, expected, atol=1e-12)
    entries = np.empty(size**2)
    fill_inverse(factor, *np.divmod(np.arange(size**2), size), entries)
    np.testing.assert_allclose(entries, inverse.ravel(), atol=1e-12)


@pytest.mark.parametrize("size", [1, 7, 150])
def test_products_agree_with_numpy(size):
    left, right = np.random.default_rng(size).standard_normal((2, 9, size))
    whole, upper = np.ones((2, 9, 9))
    subtract_product(whole, left, right.T)
    subtract_product(upper, left, right.T, is_upper=True)
    np.testing.assert_allclose(whole, 1 - left @ right.T, atol=1e-12)
    np.testing.assert_allclose(upper, 1 - np.triu(left @ right.T), atol=1e-12)


@pytest.mark.parametrize("size", [1, 20, 150])
@pytest.mark.parametrize("likeness", [0, 10])
def test_the_lasso_meets_the_optimality_conditions(size, likeness):
    random = np.random.default_rng(size)
    design = random.standard_normal((200, size)) + likeness * random.standard_normal((200, 1))
    hessian, gradient = design.T @ design, random.normal(0, 2, size)
    start, penalties = random.normal(size=size) * (random.random(size) < 0.4), np.ones(size)
    gradient += hessian @ start
    solution = start.copy()
    solve_lasso(hessian, gradient.copy(), penalties, solution)
    slopes, used = gradient + hessian @ (solution - start), solution != 0
    np.testing.assert_allclose(slopes[used], -np.sign(solution[used]), atol=5e-3)
    assert np.abs(slopes).max() < 1.005
