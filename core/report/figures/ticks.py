"""The range of an axis, and the marks along it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

# In inches, of a digit in a tick's label.
LETTER_WIDTH = 0.056

Limits = tuple[float, float]


def tick_text(value: float, step: float) -> str:
    """With the decimals that `step` needs, so that all the labels of an axis match."""
    decimals = max(-math.floor(math.log10(step) + 1e-6), 0)
    if value and (abs(value) >= 1e10 or (decimals > 4 and abs(value) < 1e-2)):
        digits, power = f"{value:.4e}".split("e")
        text = f"{float(digits):g}e{int(power)}"
    else:
        text = f"{value:,.{decimals}f}" if value else "0"
    return text.replace("-", "−")


@dataclass(frozen=True)
class Ticks:
    limits: Limits
    places: Sequence[float]
    labels: Sequence[str]

    @classmethod
    def round(
        cls,
        limits: Limits,
        most: int = 4,
        whole: bool = False,
        text: Callable[[float, float], str] = tick_text,
    ) -> Ticks:
        """At round numbers, about `most` steps apart over the whole range."""
        low, high = limits
        slack = 1e-9 * (high - low)
        locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole)
        values = np.asarray(locator.tick_values(low, high))
        values = np.where(np.abs(values) < slack, 0, values)
        places = values[(values >= low - slack) & (values <= high + slack)].tolist()
        return cls(limits, places, [text(place, values[1] - values[0]) for place in places])

    def fitted(self, inches: float) -> Ticks:
        """Every nth tick, so that the labels stand side by side along an axis that long."""
        if len(self.places) < 2:
            return self
        gap = inches * abs((self.places[1] - self.places[0]) / (self.limits[1] - self.limits[0]))
        step = int((text_width(self.labels) + 0.01) / gap) + 1
        return Ticks(self.limits, self.places[::step], self.labels[::step])


def text_width(texts: Sequence[str]) -> float:
    """In inches, roughly; measuring would cost as much as drawing."""

    def digits(letter: str) -> float:
        if ord(letter) >= 0x2E80 or letter in "MWmw@…":
            return 1.7
        return 0.55 if letter in " ,.ijl" else 1.25 if letter.isupper() else 1

    return LETTER_WIDTH * max((sum(map(digits, text)) for text in texts), default=0)


def widened(low: float, high: float, margin: float = 0.0) -> Limits:
    """Limits that hold both values and, even where they are equal, differ."""
    low, high = float(low), float(high)
    size = max(abs(low), abs(high))
    if high - low <= 1e-7 * size:
        return low - (0.05 * size or 0.5), high + (0.05 * size or 0.5)
    return low - margin * (high - low), high + margin * (high - low)


def limits_around(*parts: np.ndarray) -> Limits:
    """With a margin, and whatever values are missing."""
    values = np.concatenate(parts)
    values = values[np.isfinite(values)]
    return widened(values.min(), values.max(), 0.08) if len(values) else (0, 1)
