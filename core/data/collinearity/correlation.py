"""How far covariates repeat each other."""

from collections.abc import Sequence

import numpy as np

from ...common.tables import Table

# An eigenvalue below this is rounding error: some covariate is an exact sum of others.
SINGULAR = 1e-10


def correlation_matrix(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted Pearson correlations of [covariate, point]. A constant has 0 with all others."""
    shares = weights / np.sum(weights)
    centred = values - values[:, :1].astype(float)
    centred -= (centred @ shares)[:, None]
    covariance = (centred * shares) @ centred.T
    sd = np.sqrt(np.diag(covariance))
    sd = np.where(sd > 0, sd, 1)
    matrix = np.clip((covariance + covariance.T) / 2 / np.outer(sd, sd), -1, 1)
    np.fill_diagonal(matrix, 1)
    return matrix


def variance_inflation(matrix: np.ndarray) -> np.ndarray:
    """1 / (1 − R²) of each covariate on all the others: infinite where they determine it."""
    eigenvalues, vectors = np.linalg.eigh(matrix)
    exact = eigenvalues < SINGULAR
    factors = (vectors[:, ~exact] ** 2 / eigenvalues[~exact]).sum(axis=1)
    return np.where((vectors[:, exact] ** 2).sum(axis=1) > 1e-8, np.inf, np.maximum(factors, 1))


def correlation_table(names: Sequence[str], matrix: np.ndarray) -> Table:
    return Table({"": list(names), **dict(zip(names, matrix, strict=True))})
