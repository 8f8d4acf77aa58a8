"""How regressions and trees weigh the points, and what they do with classes they never saw."""

import numpy as np

from .domain import Domain
from .stored import expect, expect_array
from .training import Training


def balanced_weights(training: Training) -> np.ndarray:
    """The weights, with a background scaled down to weigh as much as the records."""
    if not training.kind.has_background:
        return training.weights
    share = training.presence.weights.sum() / training.background.weights.sum()
    return np.where(training.response > 0, training.weights, training.weights * share)


def record_flags(training: Training) -> np.ndarray:
    """Which points are the user's records: all but the background."""
    return (training.response > 0) | (not training.kind.has_background)


def repeats(training: Training) -> float:
    """How many times the variance of a mean is enlarged because records were drawn repeatedly."""
    weights = training.weights[record_flags(training)]
    return float((weights**2).sum() / weights.sum())


def class_shares(training: Training) -> dict[int, np.ndarray]:
    """Each class's share of the background; NaN for a class that no training point has."""
    domain, background = training.domain, training.background
    shares = {}
    for column in filter(domain.is_categorical, range(len(domain))):
        count = domain.node_count(column)
        share = np.bincount(background.units[column].astype(np.intp), background.weights, count)
        is_seen = np.bincount(training.units[column].astype(np.intp), minlength=count) > 0
        is_seen[-1] = False
        shares[column] = np.where(is_seen, share / max(share[is_seen].sum(), 1e-300), np.nan)
    return shares


def check_shares(domain: Domain, shares: dict[int, np.ndarray]) -> None:
    """Raise ValueError if loaded `class_shares` do not suit the domain."""
    for column, each in shares.items():
        expect_array(each, (domain.node_count(column),), "shares")
        expect(np.isfinite(each).any(), "shares")


def with_neutral_unseen(effects: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """`effects` by class, in which each unseen class has the mean effect over the background."""
    return np.where(np.isnan(shares), np.nansum(effects * shares), effects)
