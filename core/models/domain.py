"""The covariates as models see them: ranges scaled to [0, 1], and class codes as indices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..common.errors import require
from ..data.settings import MAX_CLASSES

NODES = 256


@dataclass(frozen=True, eq=False)
class Domain:
    """One domain serves every iteration of a run.

    `classes[i]` is None for a continuous covariate. Otherwise it lists the codes in the order in
    which they were first met, so that no result depends on the codes themselves.
    """

    names: tuple[str, ...]
    low: np.ndarray
    high: np.ndarray
    classes: tuple[np.ndarray | None, ...]

    @classmethod
    def of(cls, names: Sequence[str], categorical: Sequence[bool], values: np.ndarray) -> Domain:
        """The domain that spans `values` [covariate, point]."""
        classes: list[np.ndarray | None] = []
        for name, has_classes, row in zip(names, categorical, values, strict=True):
            if not has_classes:
                classes.append(None)
                continue
            codes, first = np.unique(row, return_index=True)
            require(
                len(codes) <= MAX_CLASSES,
                f"The categorical covariate '{name}' has {len(codes):,} classes; "
                f"the limit is {MAX_CLASSES:,}.",
            )
            classes.append(codes[np.argsort(first)].astype(float))
        low, high = values.min(axis=1).astype(float), values.max(axis=1).astype(float)
        return cls(tuple(names), low, high, tuple(classes))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def spans(self) -> np.ndarray:
        return np.where(self.high > self.low, self.high - self.low, 1.0)

    def is_categorical(self, column: int) -> bool:
        return self.classes[column] is not None

    def node_count(self, column: int) -> int:
        """The length of a curve: `NODES` even steps, or a height a class and one for any other."""
        codes = self.classes[column]
        return NODES if codes is None else len(codes) + 1

    def node_units(self, column: int) -> np.ndarray:
        count = self.node_count(column)
        return np.arange(count) / (1 if self.is_categorical(column) else count - 1)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Float32 units [covariate, point]. An unknown class takes the index after the last."""
        units = np.empty(values.shape, np.float32)
        for column, (codes, span) in enumerate(zip(self.classes, self.spans, strict=True)):
            if codes is None:
                np.subtract(values[column], values.dtype.type(self.low[column]), out=units[column])
                units[column] /= np.float32(span)
            else:
                order = np.argsort(codes)
                at = order[np.searchsorted(codes[order], values[column]).clip(max=len(codes) - 1)]
                units[column] = np.where(codes[at] == values[column], at, len(codes))
        return units
