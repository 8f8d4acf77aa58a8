"""The map of the mean and the uncertainty together, in three classes of each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...data.rasters.stack import Tile
from ...models.saved import SavedModel
from ...settings.outputs import JOINT
from .map_pass import MapRequest, Painted, Painter

# Where the classes part, as shares of the range of the predictions.
MEAN_BREAKS, SD_BREAKS = np.array([1 / 3, 2 / 3]), np.array([0.05, 0.1])
POINTS_FOR_RANGE = 2000


@dataclass(frozen=True, eq=False)
class WithJoint:
    """Adds JOINT to another painter's maps. Its code is 3 times the mean's class, plus the SD's."""

    painter: Painter
    means: tuple[float, ...]
    sds: tuple[float, ...]

    def paint(self, tile: Tile, areas: np.ndarray) -> Painted:
        painted = self.painter.paint(tile, areas)
        mean, sd = painted.maps["MEAN"], painted.maps["UNCERTAINTY"]
        codes = 0 * mean
        for mean_break, sd_break in zip(self.means, self.sds, strict=True):
            codes += np.uint8(3) * (mean >= mean_break) + (sd >= sd_break)
        return replace(painted, maps=painted.maps | {JOINT.name: codes})

    @property
    def legend(self) -> dict[int, str]:
        (low, high), (sure, unsure) = self.means, self.sds
        means = f"Low (< {low:g})", "Middle", f"High (≥ {high:g})"
        sds = f"SD < {sure:g}", f"SD {sure:g}–{unsure:g}", f"SD ≥ {unsure:g}"
        return dict(enumerate(f"{mean}, {sd}" for mean in means for sd in sds))


def with_joint_map(request: MapRequest, saved: SavedModel, paths: Mapping[str, Path]) -> MapRequest:
    """The request with the joint map too, unless the model predicts classes or has no spread.

    The breaks come from the model alone, so that a run and its projections share them. A model
    without points, on a scale without a top, has nothing to take them from.
    """
    has_range = saved.has_points or saved.model.scale.kind.top
    if saved.kind.has_classes or len(saved.iterations) < 2 or not has_range:
        return request
    low, high = _range(saved)
    digits = 1 - int(np.floor(np.log10((high - low) / 3)))
    means = np.round(low + (high - low) * MEAN_BREAKS, digits).tolist()
    sds = (float(f"{sd:.2g}") for sd in (high - low) * SD_BREAKS)
    painter = WithJoint(request.painter, tuple(means), tuple(sds))
    return replace(
        request,
        painter=painter,
        paths=request.paths | {JOINT.name: paths.get(JOINT.name)},
        legends=request.legends | {JOINT.name: painter.legend},
    )


def _range(saved: SavedModel) -> tuple[float, float]:
    """The whole of a bounded scale, unless the model uses under half of it at its own points."""
    top = saved.model.scale.kind.top
    if top and not saved.has_points:
        return 0, top
    points = saved.values[:, :: saved.values.shape[1] // POINTS_FOR_RANGE + 1]
    low, high = np.quantile(saved.model.predict(points.T), [0.005, 0.995]).tolist()
    if saved.kind.has_presences:
        low, high = 0, top if top and high > top / 2 else high
    return low, high if high > low else low + 1
