"""What the editor's window is told. It is plain data, so the window needs only numpy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .axes import Axis

# Of a preview's picture. Shade 0 is no data.
SHADES = 255


@dataclass(frozen=True, eq=False)
class DrawnCurves:
    """The fields of `HemiCurves`, and each curve's `heights` at the nodes of its covariate."""

    columns: tuple[int, ...]
    numbers: tuple[np.ndarray, ...]
    locked: tuple[np.ndarray, ...]
    heights: tuple[np.ndarray, ...]

    def has_same_curve(self, other: DrawnCurves, column: int) -> bool:
        pairs = (self.numbers, other.numbers), (self.locked, other.locked)
        return all(np.array_equal(ours[column], theirs[column]) for ours, theirs in pairs)

    def is_same(self, other: DrawnCurves) -> bool:
        return all(self.has_same_curve(other, column) for column in range(len(self.numbers)))


@dataclass(frozen=True, eq=False)
class State:
    """The properties of `Editing` that a change alters."""

    curves: DrawnCurves
    is_edited: bool
    has_unsaved_edits: bool
    undo_label: str
    redo_label: str


@dataclass(frozen=True, eq=False)
class PreviewLayout:
    """The attributes of a `Preview`. `handle` stands for the preview itself in later calls."""

    handle: object
    aspect: float
    dots: np.ndarray
    may_be_fitted: bool


@dataclass(frozen=True, eq=False)
class Opened:
    """A model that is ready to edit. `handle` stands for its `Editing` in later calls."""

    handle: object
    species: str
    samples: tuple[str, str]
    axes: list[Axis]
    nodes: list[np.ndarray]
    state: State
    preview: PreviewLayout | None


@dataclass(frozen=True, eq=False)
class Frame:
    """The scores and their changes; and the preview, with the values of its two end shades."""

    scores: dict[str, tuple[float, float]]
    picture: tuple[np.ndarray, float, float] | None
