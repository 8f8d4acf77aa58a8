"""Which points train each iteration, and which test it."""

from __future__ import annotations

import itertools
import math

import numpy as np

from ..common.errors import require
from ..common.randomness import Purpose, generator
from ..settings.evaluation import EvaluationSettings

LEAST_TRAINING = 2
# Leaving out one record in a thousand would otherwise leave ten background points to score on.
LEAST_OTHERS_HELD_OUT = 0.1
BLOCKS_PER_FOLD = 3


class Splitter:
    """Splits records and others (background or absences) in the same way, but apart.

    Records that share a cell stay together, or they would leak across the split. `ground` is
    every point's (east, north) in metres, which only spatial blocks need.
    """

    def __init__(
        self,
        settings: EvaluationSettings,
        seed: int,
        iterations: int,
        cells: np.ndarray,
        is_record: np.ndarray,
        ground: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        self._settings = settings
        self._seed = seed
        self._is_record = is_record
        distinct, self._cell_of_record = np.unique(cells[is_record], return_inverse=True)
        self._sizes = len(distinct), int((~is_record).sum())
        self.iterations = iterations
        self.block_size = 0.0
        self.is_exhaustive = False
        self._check()
        if settings.validation == "Leave-p-out":
            self._left_out = self._combinations()
            self.iterations = len(self._left_out)
        elif settings.validation == "Spatial blocks" and ground is not None:
            self._block_of = self._blocks(*ground)

    @property
    def round_length(self) -> int:
        """The iterations after which every record has been held out equally often."""
        if self._settings.validation in ("K-fold", "Spatial blocks"):
            return self._settings.folds
        return self.iterations if self.is_exhaustive else 1

    def counts(self, iteration: int) -> np.ndarray:
        """How many times each point is in the training set. Those with 0 are the test set."""
        if self._settings.validation == "Spatial blocks":
            return self._by_blocks(iteration)
        counts = np.empty(len(self._is_record))
        counts[self._is_record] = self._draw(iteration, 0)[self._cell_of_record]
        counts[~self._is_record] = self._draw(iteration, 1)
        return counts

    def _draw(self, iteration: int, stratum: int) -> np.ndarray:
        settings, size = self._settings, self._sizes[stratum]
        counts = np.ones(size)
        if settings.validation == "None" or size < LEAST_TRAINING:
            return counts
        stream = generator(self._seed, Purpose.SPLIT, iteration, stratum)
        if settings.validation == "Bootstrap":
            return np.bincount(stream.integers(size, size=size), minlength=size)
        if settings.validation == "Random split":
            counts[stream.permutation(size)[self._training_size(size) :]] = 0
        elif settings.validation == "K-fold":
            counts[self._fold(iteration, stratum, settings.folds)] = 0
        elif stratum == 0:
            counts[list(self._left_out[iteration % len(self._left_out)])] = 0
        else:
            share = max(settings.leave_out / self._sizes[0], LEAST_OTHERS_HELD_OUT)
            counts[self._fold(iteration, stratum, max(round(1 / share), 2))] = 0
        return counts

    def _training_size(self, size: int) -> int:
        percent = self._settings.percent_training
        return size if percent == 100 else min(max(round(size * percent / 100), 1), size - 1)

    def _fold(self, iteration: int, stratum: int, folds: int) -> np.ndarray:
        full_rounds, fold = divmod(iteration, folds)
        stream = generator(self._seed, Purpose.FOLDS, full_rounds, stratum)
        return stream.permutation(self._sizes[stratum])[fold::folds]

    def _check(self) -> None:
        settings, size = self._settings, self._sizes[0]
        if settings.validation in ("K-fold", "Spatial blocks"):
            require(
                settings.folds <= size,
                f"FOLDS is {settings.folds}, but there are only {size} occurrences to divide.",
            )
        setting, training = {
            "Random split": ("PERCENT_TRAINING", self._training_size(size)),
            "K-fold": ("FOLDS", size - math.ceil(size / settings.folds)),
            "Leave-p-out": ("LEAVE_OUT", size - settings.leave_out),
        }.get(settings.validation, ("VALIDATION", size))
        require(
            training >= LEAST_TRAINING,
            f"This {setting} leaves {max(training, 0)} of the {size} occurrences for training; "
            f"at least {LEAST_TRAINING} are needed.",
        )

    def _combinations(self) -> list[tuple[int, ...]]:
        size, p = self._sizes[0], self._settings.leave_out
        # Past a few dozen, the exact number is both slow to find and far above any iterations.
        if min(p, size - p) < 64 and math.comb(size, p) <= self.iterations:
            self.is_exhaustive = True
            return list(itertools.combinations(range(size), p))
        stream = generator(self._seed, Purpose.SPLIT)
        chosen: dict[tuple[int, ...], None] = {}
        while len(chosen) < self.iterations:
            chosen[tuple(np.sort(stream.choice(size, p, replace=False)).tolist())] = None
        return list(chosen)

    def _blocks(self, east: np.ndarray, north: np.ndarray) -> np.ndarray:
        """Each point's block. Without a size, take the largest that gives the folds a few each."""
        folds, is_record = self._settings.folds, self._is_record
        east, north = east - east[is_record].min(), north - north[is_record].min()
        size = self._settings.block_size or max(east[is_record].max(), north[is_record].max(), 1.0)
        wanted = min(BLOCKS_PER_FOLD * folds, max(folds, self._sizes[0] // 2))
        while True:
            blocks = np.floor(east / size).astype(np.int64) * 2**32 + np.floor(north / size).astype(
                np.int64
            )
            occupied = len(np.unique(blocks[is_record]))
            if self._settings.block_size or occupied >= wanted or size < 1e-3:
                break
            size *= 0.9
        require(
            occupied >= folds,
            f"The occurrences fall in only {occupied} blocks of {size:,.0f} m, too few for "
            f"{folds} folds; lower BLOCK_SIZE or FOLDS.",
        )
        self.block_size = float(size)
        return np.unique(blocks, return_inverse=True)[1]

    def _by_blocks(self, iteration: int) -> np.ndarray:
        folds = self._settings.folds
        full_rounds, fold = divmod(iteration, folds)
        stream = generator(self._seed, Purpose.FOLDS, full_rounds)
        records = np.bincount(self._block_of, self._is_record)
        fold_of = stream.permutation(len(records)) % folds
        filled = np.zeros(folds)
        for block in stream.permutation(np.flatnonzero(records)):
            fold_of[block] = filled.argmin()
            filled[fold_of[block]] += records[block]
        trains = fold_of[self._block_of] != fold
        require(
            self._is_record.all() or trains[~self._is_record].any(),
            "One fold of spatial blocks holds all the absences or background, leaving none to "
            f"train on; set a BLOCK_SIZE below {self.block_size:,.0f} m, or another VALIDATION.",
        )
        return trains.astype(float)
