"""Divides each cell's variance among the sources of error (Sobol' indices).

Iterations are paired as A and B. For each source two more models are made from the same random
numbers: A with that source's draw taken from B, and the reverse. The estimators are those of
Azzini, Mara and Rosati (2021). A source with no effect gets exactly 0, and so do the interactions
when effects simply add.

The form of a mixture is chosen first, and a draw of a prior or of parameters means nothing without
it. So the two of a pair share their form, and the other sources divide the variance within forms.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from ...common.progress import Progress
from ...common.randomness import Purpose, generator
from ...common.tables import Table
from ...common.workers import Workers
from ...compiled.lanes import aligned_empty, padded
from ...data.rasters.stack import Tile
from ...models.model import Model
from ...models.predictor import filled
from ..draws import Draws
from ..error_sources import ErrorSource
from ..experiment import Experiment
from ..maps.map_pass import MapPreviews, Painted
from ..maps.summaries import TileSummary
from ..memory import model_bytes, require_room
from ..noise.positions import Moved
from ..predictions import Predictions
from ..run_inputs import RunInputs

INTERACTIONS = "Interactions"
NO_VARIANCE = "No variance"


@dataclass(frozen=True, eq=False)
class AttributionResult:
    """The findings of `attribution`.

    `shares` has a row for each source, then one for their interactions: source, kind, share,
    total_share (with its interactions), leading_percent (of the area). `kind` is that of an
    `ErrorSource`, or interactions. A source that is off has share 0. The
    bands of the map SHARES are in the order of the rows. `fits` counts the models fitted.
    """

    inputs: RunInputs
    shares: Table
    mean_sd: float
    fits: int
    maps: MapPreviews
    scale: str

    def fall_in_sd(self, row: int) -> float:
        """The share by which the map's SD would fall without the source in that row."""
        return 1 - math.sqrt(max(1 - self.shares.numbers("total_share")[row], 0))


def design(experiment: Experiment, sources: Sequence[ErrorSource]) -> list[Draws]:
    """The draws of every model that the estimators need.

    First come all of A, then all of B, and then for each source that is on, A with B's draw and B
    with A's. Of a source that comes first, both take one new draw.
    """
    pairs = -(-experiment.settings.iterations // 2)
    # Paired at random: draws that come round in turn, as noise bands do, could meet themselves.
    order = generator(experiment.settings.seed, Purpose.PAIRS).permutation(2 * pairs)
    draws = [Draws.of(iteration, len(experiment.domain)) for iteration in order.tolist()]
    if any(source.kind == "method" for source in sources):
        draws = [replace(each, member=each.sampling) for each in draws]
    if any(source.is_on and source.comes_first for source in sources):
        draws.sort(key=experiment.fitter.form)
        draws = draws[::2] + draws[1::2]
    partners = draws[pairs:] + draws[:pairs]
    anew = experiment.draws(pairs) * 2
    swapped = [
        source.swap(base, donor)
        for source in sources
        if source.is_on
        for base, donor in zip(draws, anew if source.comes_first else partners, strict=True)
    ]
    return draws + swapped


def fit_design(
    experiment: Experiment, draws: Sequence[Draws], workers: Workers, progress: Progress
) -> list[Model]:
    """The model for each of `draws`. Draws that repeat are fitted once."""
    # In order of position, so that each set of moved records is read from the rasters once.
    distinct = sorted(dict.fromkeys(draws), key=lambda each: each.position)
    models: list[Model] = []
    for batch, part in experiment.batches(distinct, progress):
        doing = f"Fitting {len(batch):,} models"
        with closing(workers.map(_fit, experiment, batch, part, doing)) as fitted:
            models.append(next(fitted))
            require_room(len(draws) * model_bytes(models[0]), experiment.settings.iterations)
            models += fitted
    by_draws = dict(zip(distinct, models, strict=True))
    return [by_draws[each] for each in draws]


def _fit(experiment: Experiment, item: tuple[Draws, Moved | None]) -> Model:
    return experiment.model(item[0], experiment.resample(*item))


def variance_shares(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From `values` [cell, 1 + source, A or B, pair]: each source's share, and its total share.

    Both are [source + 1, cell], with the interactions last. The shares sum to 1 wherever
    anything varies.
    """
    a, b = values[:, :1, 0], values[:, :1, 1]
    ab, ba = values[:, 1:, 0], values[:, 1:, 1]
    in_a, in_b, across, swapped = a - ab, ba - b, a - b, ab - ba
    spread = np.maximum(_dot(across, across) + _dot(swapped, swapped), 1e-300)
    total = (_dot(in_a, in_a) + _dot(in_b, in_b)) / spread
    alone = np.clip(2 * _dot(in_a, in_b) / spread, 0, total)
    # What is left over is mostly the estimates' own error, so hold it to what theory allows:
    # every interaction lies in the total shares of two sources at least.
    gaps = total - alone
    most = gaps.sum(axis=0) / 2
    together = np.clip(1 - alone.sum(axis=0), np.minimum(gaps.max(axis=0), most), most)
    whole = np.maximum(alone.sum(axis=0) + together, 1e-300)
    return np.vstack([alone, together]) / whole, np.minimum(np.vstack([total, together]) / whole, 1)


def nested_shares(values: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
    """Like `variance_shares`, when each pair shares its draw of the source numbered `first`.

    That source has the variance between the means that its draws give. The others divide the rest.
    """
    plain, changes = values[:, :1], values[:, :1] - values[:, 1 + first, None]
    across, in_a, in_b = plain[:, :, 0] - plain[:, :, 1], changes[:, :, 0], changes[:, :, 1]
    between, within = _dot(in_a, in_b).clip(0), _dot(across, across)
    whole = np.maximum(between + within, 1e-300)
    own = between / whole, np.minimum((_dot(in_a, in_a) + _dot(in_b, in_b)) / 2 / whole, 1)
    others = variance_shares(np.delete(values, 1 + first, axis=1))
    shares, totals = (
        np.insert(rest * within / whole, [first], row, axis=0)
        for rest, row in zip(others, own, strict=True)
    )
    return shares, totals


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("csp,csp->sc", left, right).astype(float)


@dataclass(frozen=True, eq=False)
class Shares:
    """A `Painter` of the usual four maps, the shares and the leading source."""

    predictions: Predictions
    sources: Sequence[ErrorSource]

    @property
    def labels(self) -> tuple[str, ...]:
        return (*(source.label for source in self.sources), INTERACTIONS)

    @property
    def share_names(self) -> list[str]:
        """Each source's share as a map of its own, by a name that is safe for a file."""
        words = (re.findall("[a-z0-9]+", label.lower()[:60]) for label in self.labels)
        return [f"{band:02}_{'_'.join(each)}" for band, each in enumerate(words, 1)]

    @property
    def legend(self) -> dict[int, str]:
        return {0: NO_VARIANCE} | {row + 1: self.labels[row] for row in self._rows}

    @property
    def _rows(self) -> list[int]:
        return [row for row, s in enumerate(self.sources) if s.is_on] + [len(self.sources)]

    def paint(self, tile: Tile, areas: np.ndarray) -> Painted:
        rows = self._rows
        count = self.predictions.count // len(rows)
        first = [place for place, row in enumerate(rows[:-1]) if self.sources[row].comes_first]
        summary = TileSummary(count, None, areas, ())
        shares, totals = np.zeros((2, len(self.labels), len(areas)), np.float32)
        for part, block in self.predictions.blocks(tile.values, tile.cells):
            plain = aligned_empty(len(block), padded(count))
            summary.add(part, block.take(filled(range(count)), axis=1, out=plain, mode="clip"))
            values = block[:, : self.predictions.count].reshape(len(block), len(rows), 2, -1)
            shares[rows, part], totals[rows, part] = (
                nested_shares(values, first[0]) if first else variance_shares(values)
            )
        maps = summary.finish().maps
        maps |= dict(zip(self.share_names, shares, strict=True))
        leading = np.where(shares.any(axis=0), shares.argmax(axis=0) + 1, 0)
        variance = maps["UNCERTAINTY"].astype(float) ** 2 * areas
        return Painted(
            maps | {"SHARES": shares, "LEADING_SOURCE": leading.astype(np.float32)},
            {
                "share": (shares * variance).sum(axis=1),
                "total_share": (totals * variance).sum(axis=1),
                "leading": np.bincount(leading, areas, len(self.labels) + 1),
                "sd": (maps["UNCERTAINTY"] * areas).sum(),
            },
        )

    def table(self, totals: dict[str, np.ndarray]) -> Table:
        """Over the whole map, each cell counting by its variance and its area."""
        variance = totals["share"].sum() or 1.0
        return Table(
            {
                "source": self.labels,
                "kind": [*(source.kind for source in self.sources), "interactions"],
                "share": totals["share"] / variance,
                "total_share": totals["total_share"] / variance,
                "leading_percent": 100 * totals["leading"][1:] / totals["leading"].sum(),
            }
        )
