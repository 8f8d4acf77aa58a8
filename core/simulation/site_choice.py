"""Chooses the cells whose values would tell most about the whole map, and judges the choice.

The iterations are taken as draws of the true map. Learning one cell's value then narrows down every
cell that varies with it. All the algebra is among iterations, so the map's size does not enter.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..common.progress import Progress
from ..common.tables import Table
from .maps.projection import ProjectionResult

FOLDS = 5
# The error variance of a survey, as a share of the map's mean variance. Without any, the choice
# would go to cells that hardly vary, and to patterns that are mere chance.
SURVEY_ERROR = 0.1

# Gives each candidate's merit, from the variance of the map that it would now explain, and from its
# own variance before any site was known.
Merit = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class SitesResult(ProjectionResult):
    """`sites` has a row for each site, `curves` one for each number of them, from `tried` cells.

    `is_near_background` says that these were kept to the area of the model's background.
    """

    sites: Table
    curves: Table
    tried: int
    is_near_background: bool


class SiteChoice:
    """The problem of where to survey.

    Args:
        candidates: The predictions [cell, iteration] at the cells that may be chosen.
        sample: The same at cells of the map, whose `areas` are in km².
        places: Each candidate's position in space, in metres.
        least_gap: The least straight distance between two sites, in metres.

    Attributes:
        products: The mean over the map of the product of each two iterations' deviations.
    """

    def __init__(
        self,
        candidates: np.ndarray,
        sample: np.ndarray,
        areas: np.ndarray,
        places: np.ndarray,
        least_gap: float,
    ) -> None:
        self.candidates, sample = (
            each - each.mean(axis=1, dtype=float, keepdims=True) for each in (candidates, sample)
        )
        self.products = sample.T * (areas / areas.sum()) @ sample
        self.places, self.least_gap = places, least_gap

    def choose(self, count: int, progress: Progress) -> list[int]:
        """Up to `count` candidates, each the most telling once those before it are known."""
        is_held_out = np.zeros(len(self.products), bool)
        return self._condition(count, most_telling, is_held_out, progress)[0]

    def explained(self, count: int, merit: Merit, progress: Progress) -> np.ndarray:
        """The share of the map's variance that the first 1, 2 and up to `count` sites explain.

        Each fold of the iterations is predicted from sites, and with weights, that the others
        gave. No share is above a later one, so chance can only lower the curve.
        """
        folds = np.arange(len(self.products)) * FOLDS // len(self.products)
        left = np.zeros(count + 1)
        for fold, part in enumerate(progress.divided(FOLDS)):
            errors = self._condition(count, merit, folds == fold, part)[1]
            left += np.pad(errors, (0, count + 1 - len(errors)), "edge")
        return np.minimum.accumulate(1 - left[:0:-1] / left[0])[::-1].clip(min=0)

    def _condition(
        self, count: int, merit: Merit, is_held_out: np.ndarray, progress: Progress
    ) -> tuple[list[int], list[float]]:
        """The sites, and the held-out iterations' squared error before the first and after each."""
        cells, products, used = self.candidates, self.products, 1.0 - is_held_out
        # cells @ unknown is what remains unknown of the iterations in use, and cells @ misses is
        # the error in each held-out one.
        unknown = np.diag(used) - np.outer(used, used) / used.sum()
        misses = np.eye(len(used))[:, is_held_out] - used[:, None] / used.sum()
        deviations = cells @ unknown
        error = SURVEY_ERROR * np.trace(unknown @ products)
        variances = np.einsum("ci,ci->c", deviations, deviations) + error
        shared = np.einsum("ci,ci->c", deviations @ products, deviations)
        merits, at_first = np.zeros(len(cells)), variances.copy()
        sites, errors = [], [float(np.vdot(misses, products @ misses))]
        for done in range(count):
            progress.reach(done / count)
            site = int(np.argmax(merits + merit(shared / variances, at_first)))
            if merits[site] < 0:
                break
            gaps = np.linalg.norm(self.places - self.places[site], axis=1)
            merits[gaps < self.least_gap] = merits[site] = -np.inf
            learned = unknown @ cells[site] / np.sqrt(variances[site])
            misses -= np.outer(learned, cells[site] @ misses / np.sqrt(variances[site]))
            effect = products @ learned
            along, across = cells @ learned, cells @ (unknown @ effect)
            shared += along * (along * (learned @ effect) - 2 * across)
            variances -= along**2
            unknown -= np.outer(learned, learned)
            sites.append(site)
            errors.append(float(np.vdot(misses, products @ misses)))
        return sites, errors


def most_telling(explained: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return explained


def most_uncertain(explained: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return variances


def in_order_of(merits: np.ndarray) -> Merit:
    return lambda explained, variances: merits
