"""How well scores rank presences above background or absences."""

import numpy as np

from ..compiled import kernel


def auc(
    presence: np.ndarray,
    presence_weights: np.ndarray,
    background: np.ndarray,
    background_weights: np.ndarray,
) -> float:
    """The chance that a presence outscores a background point. Ties count half."""
    if not len(presence) or not len(background):
        return float("nan")
    _, present, below, tied = tally(presence, presence_weights, background, background_weights)
    return auc_of_tally(present, below, tied)


def auc_of_tally(present: np.ndarray, below: np.ndarray, tied: np.ndarray) -> float:
    beaten = (below[:-1] + tied).cumsum() - tied / 2
    return float((present * beaten).sum() / (present.sum() * (below.sum() + tied.sum())))


def tally(
    presence: np.ndarray,
    presence_weights: np.ndarray,
    background: np.ndarray,
    background_weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The presences' distinct scores, rising, and three weights for each.

    They are of the presences at that score, of the background between it and the one before
    (with a last entry for what lies above all), and of the background tied with it.
    """
    levels, level_of = np.unique(presence.astype(float), return_inverse=True)
    counts = np.zeros(2 * len(levels) + 2)
    _count(
        np.append(levels, np.inf),
        np.ascontiguousarray(background, float),
        np.ascontiguousarray(background_weights, float),
        counts,
    )
    return levels, np.bincount(level_of, presence_weights), counts[::2], counts[1:-1:2]


@kernel
def _count(levels: np.ndarray, scores: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    # All the binary searches take each step together, so that none waits for a comparison.
    found = np.zeros(len(scores), np.uint64)
    size = len(levels)
    while size > 1:
        half = np.uint64(size // 2)
        for point in range(np.uint64(len(scores))):
            is_above = levels[found[point] + half - np.uint64(1)] < scores[point]
            found[point] += half * np.uint64(is_above)
        size -= size // 2
    for point in range(len(scores)):
        level = np.int64(found[point])
        counts[2 * level + (levels[level] == scores[point])] += weights[point]
