"""A saved model's maps in another time or region, and the change from a baseline."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...common.tables import Table
from ...data.rasters.stack import Stack, Tile
from ..spread import interval
from .map_pass import Painted
from .novelty import Similarity
from .summaries import Summaries, TileSummary

NO_BASELINE = np.nan


@dataclass(frozen=True, eq=False)
class Projection:
    """Paints the summaries, MESS and, with a `baseline`, the change in habitat.

    Each iteration is compared with itself on the baseline, at one threshold.
    """

    summaries: Summaries
    similarity: Similarity
    baseline: Stack | None

    def paint(self, tile: Tile, areas: np.ndarray) -> Painted:
        painted = self.summaries.paint(tile, areas)
        similarity = self.similarity.by_covariate(tile.values)
        mess = similarity.min(axis=0)
        maps = {**painted.maps, "MESS": mess}
        totals = {
            **painted.totals,
            "novel": np.array([areas[row < 0].sum() for row in (*similarity, mess)]),
            "novel_cells": (similarity < 0).sum(axis=1),
        }
        if self.baseline is not None:
            maps["CHANGE"], totals["change"] = self._change(
                self.baseline, tile, areas, maps["AGREEMENT"]
            )
        return Painted(maps, totals)

    def _change(
        self, baseline: Stack, tile: Tile, areas: np.ndarray, agreement: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The majority's change in each cell; and km² [before, after or both][iteration]."""
        predictions, thresholds = self.summaries.predictions, self.summaries.thresholds
        earlier = baseline.read(tile.window)
        in_both = earlier.valid[tile.valid]
        cells, areas = tile.cells[in_both], areas[in_both]
        summaries = [TileSummary(predictions.count, thresholds, areas, ()) for _ in range(3)]
        before = predictions.blocks(earlier.values[:, tile.valid[earlier.valid]], cells)
        after = predictions.blocks(tile.values[:, in_both], cells)
        for (part, then), (_, now) in zip(before, after, strict=True):
            for summary, block in zip(summaries, (then, now, np.minimum(then, now)), strict=True):
                summary.add(part, block)
        painted = [summary.finish() for summary in summaries]
        change = np.full(len(tile.cells), NO_BASELINE, np.float32)
        change[in_both] = (painted[0].maps["AGREEMENT"] >= 0.5) + 2 * (agreement[in_both] >= 0.5)
        return change, np.array([each.totals["habitat"] for each in painted])


def change_table(areas: np.ndarray) -> Table:
    """Gain, loss and stable habitat, from km² [before, after or both][iteration]."""
    before, after, both = areas
    names = ("change", "mean_km2", "lower_km2", "upper_km2")
    changes = {"gain": after - both, "loss": before - both, "stable": both}
    rows = [(name, *interval(np.maximum(km2, 0))) for name, km2 in changes.items()]
    return Table.of_rows([dict(zip(names, row, strict=True)) for row in rows])
