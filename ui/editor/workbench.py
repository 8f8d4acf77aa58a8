"""One model being edited: its plots, numbers, preview and scores, kept in step."""

from __future__ import annotations

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QSplitter, QVBoxLayout, QWidget

from ...core.editor.views import PreviewLayout
from .board import Board
from .marks import Key
from .open_model import OpenModel
from .plot import CurvePlot
from .point_form import PointForm
from .preview_panel import PreviewPanel
from .score_table import ScoreTable


class Workbench(QSplitter):
    """`changed` follows each step of the history. `said` explains a lock that was not asked for."""

    changed = pyqtSignal()
    said = pyqtSignal(str)

    def __init__(self, editing: OpenModel, preview: PreviewLayout | None) -> None:
        super().__init__()
        self.editing = editing
        self.plots = [CurvePlot(editing, column) for column in range(len(editing.axes))]
        self.current = self.plots[editing.curves.columns[0]]
        self.form, self.scores, self.panel = PointForm(editing), ScoreTable(), PreviewPanel()
        self._board = Board(self.plots)
        self._shown = editing.curves
        self._is_moving = False
        self._lay_out()
        self._connect()
        self._choose(self.current)
        self.set_preview(preview)

    def set_preview(self, preview: PreviewLayout | None) -> None:
        self.panel.set_preview(preview)
        self.refresh()

    def refresh(self) -> None:
        """Show the curves as they are now."""
        now, shown = self.editing.curves, self._shown
        for plot in self.plots:
            if not now.has_same_curve(shown, plot.column):
                plot.update()
        self._shown = now
        if frame := self.editing.frame(self.panel.preview, self.panel.shows_change):
            self.scores.show_scores(frame.scores)
            self.panel.show_picture(frame.picture)
        self.form.show_point(self.current.column, self.current.point)
        if not self._is_moving:
            self.changed.emit()

    def settle(self) -> None:
        """Take in any half-made change, before the model is used."""
        self.form.take_typing()
        self._finish_move()

    def _lay_out(self) -> None:
        left, right = QWidget(), QWidget()
        plots, side = QVBoxLayout(left), QVBoxLayout(right)
        plots.setContentsMargins(0, 0, 0, 0)
        plots.setSpacing(0)
        plots.addWidget(Key(*self.editing.samples))
        plots.addWidget(self._board)
        side.addWidget(self.panel, 1)
        side.addWidget(self.form)
        side.addWidget(self.scores)
        self.addWidget(left)
        self.addWidget(right)
        self.setChildrenCollapsible(False)
        self.setSizes([7000, 3000])

    def _connect(self) -> None:
        for plot in self.plots:
            plot.chosen.connect(self._choose_sender)
            plot.moved.connect(self._move)
            plot.move_finished.connect(self._finish_move)
            plot.move_cancelled.connect(self._cancel_move)
            plot.lock_toggled.connect(self._toggle_lock)
        form = self.form
        form.chosen.connect(lambda point: self.current.choose(point))
        form.typed.connect(self._move)
        form.typed.connect(self._finish_move)
        form.locked.clicked.connect(self._toggle_lock)
        form.lock_all.clicked.connect(lambda: self._lock(self.current.axis.order, True))
        form.free_all.clicked.connect(lambda: self._lock(self.current.axis.order, False))
        form.reset.clicked.connect(self._reset)
        self.panel.shown.currentIndexChanged.connect(self.refresh)

    def _choose_sender(self) -> None:
        self._choose(self.sender())

    def _choose(self, plot: CurvePlot) -> None:
        for each in (self.current, plot):
            each.is_current = each is plot
            each.update()
        self.current = plot
        self.form.show_point(plot.column, plot.point)

    def _move(self, x: float, y: float) -> None:
        plot, self._is_moving = self.current, True
        also = self.editing.move(plot.column, plot.point, x, y)
        message = "A point that you move is locked, so that a refit keeps it."
        if also is not None:
            message = (
                f"Locked, with {plot.axis.labels[also].lower()} as its reference: heights count "
                "only against each other, so a refit could otherwise undo the move."
            )
        self.said.emit(message)
        self.refresh()

    def _finish_move(self) -> None:
        if self._is_moving:
            self._is_moving = False
            self.editing.finish_move()
            self.refresh()

    def _cancel_move(self) -> None:
        self.editing.cancel_move()
        self._finish_move()

    def _toggle_lock(self) -> None:
        plot = self.current
        self._lock([plot.point], not self.editing.curves.locked[plot.column][plot.point])

    def _lock(self, points: list[int], is_locked: bool) -> None:
        self._finish_move()
        self.editing.lock(self.current.column, points, is_locked)
        self.refresh()

    def _reset(self) -> None:
        self.editing.reset(self.current.column)
        self.refresh()
