"""Numbers such as -9999 that mean "no data" in a table or raster that does not say so."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

HUGE = 1e19
TABLE_MARKERS = (-999, -9999, -99999)
USUAL_MARKERS = frozenset(
    {*TABLE_MARKERS, -(2.0**31), -999999, -32768, -32767, float(np.float32(-9999.9))}
    | {float(np.float32(-999.9)), -99, 255, 9999, 32767, 65535, 99999, 2.0**31, 2.0**32}
)
# Values that no effort or noise raster holds in earnest.
UNMISTAKABLE = ((-math.inf, -HUGE), (HUGE, math.inf), (-9999.0, -9999.0), (-32768.0, -32768.0))


@dataclass
class Extremes:
    """What one band holds, as stored: the possible markers, and the range of all else."""

    lowest: float = math.inf
    highest: float = -math.inf
    suspects: set[float] = field(default_factory=set)

    def observe(self, values: np.ndarray) -> None:
        while values.size:
            low, high = (float(pick.reduce(values, axis=None)) for pick in (np.fmin, np.fmax))
            suspects = {
                v for v in (low, high) if abs(v) >= HUGE or float(np.float32(v)) in USUAL_MARKERS
            }
            if not suspects:
                if not math.isnan(low):
                    self.merge(Extremes(low, high))
                return
            self.suspects |= suspects
            values = values[~np.isin(values, list(suspects)) & (np.abs(values) < HUGE)]

    def merge(self, other: Extremes) -> None:
        self.lowest = min(self.lowest, other.lowest)
        self.highest = max(self.highest, other.highest)
        self.suspects |= other.suspects

    def markers(self, is_categorical: bool) -> list[float]:
        """The suspects that lie far from all other values."""
        return sorted(
            v for v in self.suspects if math.isfinite(v) and self._is_far(v, is_categorical)
        )

    def _is_far(self, value: float, is_categorical: bool) -> bool:
        spread = self.highest - self.lowest
        if abs(value) >= HUGE:
            return True
        if value <= -999:
            return self.lowest - value > spread / 4
        if is_categorical and value < 32767:
            return False
        # A layer of only 0 and 255 is a yes-or-no layer.
        return spread > 0 and max(self.lowest - value, value - self.highest) > spread


def marker_range(value: float) -> tuple[float, float]:
    """The stored values that float32 cannot tell from `value`."""
    if abs(value) >= HUGE:
        return UNMISTAKABLE[value > 0]
    slack = abs(value) * 2.0**-24
    return value - slack, value + slack
