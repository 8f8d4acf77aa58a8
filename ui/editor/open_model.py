"""The model being edited, as the window sees it. The model itself is wherever the core runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.common.progress import Progress
from ...core.editor.views import Frame, Opened, PreviewLayout, State
from ...core.runtime.calls import Core
from ...core.runtime.child import RuntimeStopped
from ...core.settings.run import RunSettings


class OpenModel(QObject):
    """It mirrors the core's `Editing`, so that painting needs no call.

    If the core's process dies, `lost` gives the cause once, and edits do nothing from then on.
    """

    lost = pyqtSignal(str)

    def __init__(self, core: Core, opened: Opened) -> None:
        super().__init__()
        self._core, self.handle, self._is_lost = core, opened.handle, False
        self.species, self.samples = opened.species, opened.samples
        self.axes, self.nodes = opened.axes, opened.nodes
        self.names = tuple(axis.name for axis in self.axes)
        self.start = opened.state.curves
        self._mirror(opened.state)

    def points(self, column: int) -> np.ndarray:
        return self.axes[column].points(self.curves.numbers[column])

    def frame(self, preview: PreviewLayout | None, shows_change: bool) -> Frame | None:
        return self._if_alive("frame", preview and preview.handle, shows_change)

    def move(self, column: int, point: int, x: float, y: float) -> int | None:
        return self._edit("act", "move", column, point, x, y)

    def finish_move(self) -> None:
        self._edit("act", "finish_move")

    def cancel_move(self) -> None:
        self._edit("act", "cancel_move")

    def lock(self, column: int, points: Sequence[int], is_locked: bool) -> None:
        self._edit("act", "lock", column, points, is_locked)

    def reset(self, column: int) -> None:
        self._edit("act", "reset", column)

    def undo(self) -> None:
        self._edit("act", "undo")

    def redo(self) -> None:
        self._edit("act", "redo")

    def take_refit(self, refitted: object) -> list[str] | None:
        """Give a sentence for each edit that the refit made up for in another curve."""
        return self._edit("take_refit", refitted)

    def save(self, path: str) -> None:
        self._mirror(self._call("act", self.handle, "save", path)[1])

    def write_copy(self, path: str) -> None:
        self._call("act", self.handle, "write_copy", path)

    def read_preview(self, settings: RunSettings, progress: Progress) -> PreviewLayout:
        return self._call("read_preview", self.handle, settings, progress)

    def refitter(self) -> Callable[[Progress], object]:
        """Work for another thread, which refits the curves as they are now, for `take_refit`."""
        before = self._call("snapshot", self.handle)
        return lambda _: self._call("refit", self.handle, before)

    def mapper(self, preview: PreviewLayout, path: str) -> Callable[[Progress], None]:
        """Work for another thread, which writes the full map of the model as it is now."""
        shown = self._call("snapshot", self.handle)
        return partial(self._call, "write_map", shown, preview.handle, path)

    def _edit(self, function: str, *arguments: Any) -> Any:
        result, state = self._if_alive(function, *arguments) or (None, None)
        if state is not None:
            self._mirror(state)
        return result

    def _if_alive(self, function: str, *arguments: Any) -> Any:
        """Mouse events make these calls, and an error in one would show as a traceback."""
        try:
            return None if self._is_lost else self._call(function, self.handle, *arguments)
        except RuntimeStopped as error:
            self._is_lost = True
            self.lost.emit(str(error))
            return None

    def _call(self, function: str, *arguments: Any) -> Any:
        return self._core.call(f"editor.service:{function}", *arguments)

    def _mirror(self, state: State) -> None:
        self.curves, self.is_edited = state.curves, state.is_edited
        self.has_unsaved_edits = state.has_unsaved_edits
        self.undo_label, self.redo_label = state.undo_label, state.redo_label
