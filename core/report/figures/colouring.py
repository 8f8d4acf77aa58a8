"""From values to colours, and the key that explains them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from ...common.palette import CLASS_COLOURS
from ..wording import shortened
from .sheet import LEGEND_ROW, Sheet
from .ticks import Limits, Ticks, text_width

MOST_KEYS = 28


@dataclass(frozen=True)
class Ramp:
    """`gap` is the share of the ramp that is skipped at its middle, to make a sign stand out."""

    name: str
    limits: Limits
    title: str
    gap: float = 0.0

    def colours(self, values: np.ndarray) -> np.ndarray:
        """RGBA bytes; clear where there is no value."""
        low, high = self.limits
        shares = (values - low) / (high - low) * (1 - self.gap) + self.gap * (
            values >= (low + high) / 2
        )
        return matplotlib.colormaps[self.name](shares, bytes=True)

    def spans(self, low: float, high: float) -> bool:
        slack = 1e-3 * (self.limits[1] - self.limits[0])
        return self.limits[0] - slack <= low and high <= self.limits[1] + slack

    def key_height(self, width: float) -> float:
        return 0.48

    def draw_key(self, sheet: Sheet, top: float, centre: float) -> None:
        bar = sheet.plot(centre - 1.1, top, 2.2, 0.1)
        bar.image(self.colours(np.linspace(*self.limits, 256)[None]), (*self.limits, 0, 1))
        bar.x_axis(Ticks.round(self.limits, 5), self.title)


@dataclass(frozen=True)
class Classes:
    names: dict[int, str]
    palette: tuple[str, ...] = CLASS_COLOURS

    def colours(self, values: np.ndarray) -> np.ndarray:
        """RGBA bytes of the nearest code's colour; clear where there is no value."""
        codes = np.array(sorted(self.names))
        places = np.searchsorted((codes[1:] + codes[:-1]) / 2, values)
        colours = (self._table() * 255).round().astype(np.uint8)[places]
        colours[np.isnan(values)] = 0
        return colours

    def key_height(self, width: float) -> float:
        return LEGEND_ROW * math.ceil(len(self._labels()) / self._columns(width)) + 0.1

    def draw_key(self, sheet: Sheet, top: float, centre: float) -> None:
        patches = [Patch(facecolor=colour) for colour in self._table()[:MOST_KEYS]]
        keys = list(zip([*patches, Patch(visible=False)], self._labels(), strict=False))
        sheet.legend(keys, top - 0.04, self._columns(sheet.width))

    def _table(self) -> np.ndarray:
        """Past the end of the palette, its colours return darker."""
        rounds, places = np.divmod(np.arange(len(self.names)), len(self.palette))
        table = to_rgba_array(self.palette)[places]
        table[:, :3] /= 1 + 0.4 * (rounds[:, None] % 4)
        return table

    def _labels(self) -> list[str]:
        labels = [shortened(name, 44) for _, name in sorted(self.names.items())]
        rest = len(labels) - MOST_KEYS
        return [*labels[:MOST_KEYS], f"and {rest:,} more"] if rest > 0 else labels

    def _columns(self, width: float) -> int:
        return max(int(width / (text_width(self._labels()) + 0.38)), 1)


Colouring = Ramp | Classes
