"""A saved model's maps in another time or region, and the change from a baseline."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...common.tables import Table
from ...data.rasters.stack import Stack, Tile
from ...settings.outputs import CHANGE
from ..spread import interval
from .map_pass import Painted
from .summaries import Summaries, TileSummary

NO_BASELINE = np.nan


@dataclass(frozen=True, eq=False)
class Projection:
    """Paints the summaries and the change in habitat since the `baseline`.

    Each iteration is compared with itself on the baseline, at one threshold.
    """

    summaries: Summaries
    baseline: Stack

    def paint(self, tile: Tile, areas: np.ndarray) -> Painted:
        painted = self.summaries.paint(tile, areas)
        predictions, thresholds = self.summaries.predictions, self.summaries.thresholds
        earlier = self.baseline.read(tile.window)
        in_both = earlier.valid[tile.valid]
        cells, areas = tile.cells[in_both], areas[in_both]
        summaries = [TileSummary(predictions.count, thresholds, areas, ()) for _ in range(3)]
        before = predictions.blocks(earlier.values[:, tile.valid[earlier.valid]], cells)
        after = predictions.blocks(tile.values[:, in_both], cells)
        for (part, then), (_, now) in zip(before, after, strict=True):
            for summary, block in zip(summaries, (then, now, np.minimum(then, now)), strict=True):
                summary.add(part, block)
        compared = [summary.finish() for summary in summaries]
        was, will_be = (each.maps["AGREEMENT"] >= 0.5 for each in compared[:2])
        codes = was + 2 * will_be
        change = np.full(len(tile.cells), NO_BASELINE, np.float32)
        change[in_both] = codes
        totals = {
            "change": np.array([each.totals["habitat"] for each in compared]),
            "change_mapped": np.bincount(codes, areas, len(CHANGE.legend)),
        }
        return Painted({**painted.maps, "CHANGE": change}, painted.totals | totals)


def change_table(totals: Mapping[str, np.ndarray]) -> Table:
    """Gain, loss and stable habitat in km², from the totals of a map pass with `Projection`."""
    before, after, both = totals["change"]
    mapped = dict(zip(map(str.lower, CHANGE.legend), totals["change_mapped"].tolist(), strict=True))
    names = ("change", "mean_km2", "lower_km2", "upper_km2", "mapped_km2")
    changes = {"gain": after - both, "loss": before - both, "stable": both}
    rows = [(name, *interval(np.maximum(km2, 0)), mapped[name]) for name, km2 in changes.items()]
    return Table.of_rows([dict(zip(names, row, strict=True)) for row in rows])
