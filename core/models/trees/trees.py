"""Fitted trees as plain arrays, which need no scikit-learn to be mapped or saved."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...common.workers import checkpoint
from ...compiled.lanes import aligned_empty
from ...settings.fitting import MAX_TREES
from ..domain import Domain
from ..predictor import Predictor
from ..stored import expect, stored
from .bins import Binned
from .kernels import (
    BINS,
    BLOCK,
    LEVELS,
    MOST_DEPTH,
    ROWS,
    SUBTREE,
    WORDS,
    fill_lookup,
    fill_masks,
    run_trees,
)

# Leaves are whole numbers of this many binary digits: a millionth of their range.
LEAF_DIGITS = 20
SPLITS_BETWEEN_CHECKPOINTS = 20_000_000


@stored(
    "Trees", "columns ends bins sizes covariates cuts leaves offset step codes out_of_bag grown_on"
)
@dataclass(frozen=True, eq=False)
class Trees(Predictor):
    """link = offset + step * the sum of the leaves; or with `codes`, the code that most trees give.

    `ends` and `bins` join those of `Binned` for each of `columns`. `sizes` counts each tree's
    splits, which come children first. A split sends a cell left if its bin of
    `columns[covariates[i]]` is at most `cuts[i]`. `leaves[i]` holds the left and right leaf, or
    `SUBTREE` for the latest split not yet used.

    `out_of_bag` is the link at each training record from the trees that did not draw it, and
    `grown_on` is the `fingerprint` of those records.
    """

    columns: np.ndarray
    ends: np.ndarray
    bins: np.ndarray
    sizes: np.ndarray
    covariates: np.ndarray
    cuts: np.ndarray
    leaves: np.ndarray
    offset: float = 0.0
    step: float = 1.0
    codes: np.ndarray | None = None
    out_of_bag: np.ndarray | None = None
    grown_on: int = 0

    @classmethod
    def of(
        cls,
        columns: Sequence[int],
        binned: Sequence[Binned],
        trees: Sequence[Any],
        *,
        offset: float = 0.0,
        factor: float = 1.0,
        codes: np.ndarray | None = None,
    ) -> Trees:
        """offset + factor * the sum of `trees`' predictions, or their vote among `codes`.

        `trees` are scikit-learn estimators, grown depth first on the bins of `columns`.
        """
        nodes = [_Nodes.of(tree) for tree in trees]
        sizes = np.array([len(tree.cuts) for tree in nodes], np.int32)
        values = np.concatenate([tree.values for tree in nodes])
        is_leaf = np.concatenate([tree.is_leaf for tree in nodes])
        step = 1.0
        if codes is None:
            lowest, span = values[is_leaf].min(), np.ptp(values[is_leaf])
            is_binary = np.isin(values[is_leaf], (lowest, lowest + span)).all()
            step = (span or 1.0) / (1 if is_binary else 2**LEAF_DIGITS - 1)
            values, offset = (
                np.rint((values - lowest) / step),
                offset + factor * lowest * len(nodes),
            )
        leaves = np.where(is_leaf, values, SUBTREE)
        return cls(
            np.array(columns, np.int64),
            np.concatenate([covariate.ends for covariate in binned]),
            np.concatenate([covariate.bins for covariate in binned]),
            sizes,
            np.concatenate([tree.covariates for tree in nodes]),
            np.concatenate([tree.cuts for tree in nodes]),
            leaves.astype(np.int8 if leaves.max() < 128 else np.int32),
            float(offset),
            float(step * factor),
            codes,
        )

    def link(self, domain: Domain, units: np.ndarray) -> np.ndarray:
        is_vote, count = self.codes is not None, units.shape[1]
        highest = int(self.leaves.max())
        questions = highest + 1 if is_vote else highest.bit_length()
        stride = max(SPLITS_BETWEEN_CHECKPOINTS // len(self.cuts), 1)
        is_class = np.array([domain.is_categorical(column) for column in self.columns])
        lookup = np.empty(len(self.columns) * LEVELS, np.uint8)
        fill_lookup(self.ends, self.bins, lookup)

        block, results = aligned_empty(len(units), BLOCK), aligned_empty(2, BLOCK)
        masks = aligned_empty(len(self.columns) * BINS, WORDS).view(np.int32)
        rows, levels = aligned_empty(ROWS, WORDS).view(np.int32), np.empty(BLOCK, np.int32)
        splits = self.sizes, self.covariates, self.cuts, self.leaves
        links = np.empty(count, np.float32)
        for start in range(0, count, BLOCK):
            size = min(BLOCK, count - start)
            block[:, :size], block[:, size:], results[:] = units[:, start : start + size], 0, 0
            fill_masks(block, self.columns, is_class, lookup, levels, masks)
            for first in range(0, questions, stride):
                checkpoint()
                last = min(first + stride, questions)
                run_trees(*splits, first, last, is_vote, masks, rows, results)
            links[start : start + size] = results[0, :size]
        if self.codes is not None:
            return self.codes[links.astype(np.intp)].astype(np.float32)
        # In double precision, so that a share of votes cannot round past 1.
        return (links.astype(float) * self.step + self.offset).astype(np.float32)

    def check(self, domain: Domain) -> None:
        ends, sizes, count = self.ends.astype(int), self.sizes, len(self.cuts)
        wholes = (self.columns, self.ends, sizes, self.covariates, self.cuts, self.leaves)
        is_sound = (
            all(array.dtype.kind in "iu" for array in wholes)
            and self.columns.ndim == ends.ndim == sizes.ndim == self.cuts.ndim == 1
            and self.bins.dtype == self.cuts.dtype == np.uint8
            and self.covariates.dtype == self.ends.dtype == np.uint16
            and set(self.columns.tolist()) <= set(range(len(domain)))
            and ends.shape == self.bins.shape
            and ends.max() == ends[-1] == LEVELS
            and (ends == LEVELS).sum() == len(self.columns)
            and (np.diff(ends)[ends[:-1] < LEVELS] > 0).all()
            and len(sizes) <= MAX_TREES
            and sizes.min() > 0
            and self.covariates.shape == (sizes.sum(),) == (count,)
            and self.covariates.max() < len(self.columns)
            and self.leaves.shape == (count, 2)
            and self.leaves.min() >= SUBTREE
            and self.leaves.max() < (2**LEAF_DIGITS if self.codes is None else len(self.codes))
        )
        if is_sound:
            # Each tree must leave exactly its root on the stack.
            heights = (1 - (self.leaves == SUBTREE).sum(axis=1)).cumsum()
            heights -= np.arange(len(sizes)).repeat(sizes)
            is_sound = (heights[sizes.cumsum() - 1] == 1).all()
            is_sound &= heights.min() >= 1 and heights.max() <= MOST_DEPTH + 1
        expect(is_sound, "trees")
        for array in (self.codes, self.out_of_bag):
            expect(array is None or (array.ndim == 1 and array.dtype.kind == "f"), "trees")


def fingerprint(units: np.ndarray) -> int:
    """A checksum by which a model recognises the records that it was grown on."""
    return zlib.crc32(units.tobytes())


@dataclass(frozen=True)
class _Nodes:
    """One tree's splits, children first. `values` and `is_leaf` are [split, side]."""

    covariates: np.ndarray
    cuts: np.ndarray
    values: np.ndarray
    is_leaf: np.ndarray

    @classmethod
    def of(cls, estimator: Any) -> _Nodes:
        tree = estimator.tree_
        left, values = tree.children_left, tree.value[:, 0]
        is_classifier = hasattr(estimator, "classes_")
        values = estimator.classes_[values.argmax(axis=1)] if is_classifier else values[:, 0]
        # scikit-learn numbers a parent, then its left side, then its right. A tree without
        # splits becomes one split with the same leaf on both sides.
        splits = np.flatnonzero(left > 0)[::-1] if len(left) > 1 else np.zeros(1, np.intp)
        children = np.column_stack([left[splits], tree.children_right[splits]]).clip(0)
        return cls(
            tree.feature[splits].clip(0).astype(np.uint16),
            tree.threshold[splits].clip(0).astype(np.uint8),
            values[children],
            left[children] < 0,
        )
