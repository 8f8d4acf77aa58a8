"""The chosen point as numbers, to read and to type."""

from __future__ import annotations

import math

from qgis.PyQt.QtCore import QEvent, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QGroupBox,
    QHBoxLayout,
    QPushButton,
)

from ...core.editor.axes import CurveAxis
from .open_model import OpenModel


class _NumberBox(QDoubleSpinBox):
    def __init__(self) -> None:
        super().__init__()
        self.setKeyboardTracking(False)

    def event(self, event: QEvent) -> bool:
        """The keys for undo and redo act on the model, not on the text."""
        keys = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo
        if event.type() == QEvent.Type.ShortcutOverride and any(map(event.matches, keys)):
            return False
        return super().event(event)


class PointForm(QGroupBox):
    """It only asks for changes, through its signals. `typed` gives a place in the unit square."""

    chosen = pyqtSignal(int)
    typed = pyqtSignal(float, float)

    def __init__(self, editing: OpenModel) -> None:
        super().__init__()
        self._editing, self._column, self._point = editing, -1, 0
        self.points = QComboBox()
        self.value_box, self.height_box = _NumberBox(), _NumberBox()
        self.height_box.setRange(0, 1)
        self.height_box.setDecimals(3)
        self.height_box.setSingleStep(0.05)
        self.locked = QCheckBox("Loc&ked")
        self.locked.setToolTip(
            "A refit, here or in a Monte Carlo run, leaves a locked point alone."
        )
        self.lock_all, self.free_all = QPushButton("Lock &All"), QPushButton("Fr&ee All")
        self.reset = QPushButton("Rese&t")
        self.lock_all.setToolTip("Lock every point of this curve.")
        self.free_all.setToolTip("Let a refit move every point of this curve.")
        self.reset.setToolTip("Put this curve back as it was at the start.")

        form = QFormLayout(self)
        form.addRow("&Point", _row(self.points, self.locked))
        form.addRow("&Value", self.value_box)
        form.addRow("&Height", self.height_box)
        form.addRow(_row(self.lock_all, self.free_all, self.reset))
        form.itemAt(0, QFormLayout.ItemRole.LabelRole).widget().setBuddy(self.points)
        self.points.activated.connect(lambda row: self.chosen.emit(self.points.itemData(row)))
        self.value_box.valueChanged.connect(self._type_value)
        self.height_box.valueChanged.connect(self._type_height)

    def show_point(self, column: int, point: int) -> None:
        axis = self._editing.axes[column]
        x, y = self._editing.points(column)[point]
        for box in (self.value_box, self.height_box):
            box.blockSignals(True)
        if column != self._column:
            self._show_covariate(column)
        self._column, self._point = column, point
        self.points.setCurrentIndex(axis.order.index(point))
        self.locked.setChecked(bool(self._editing.curves.locked[column][point]))
        self.height_box.setValue(y)
        if isinstance(axis, CurveAxis):
            self.value_box.setValue(axis.low + x * axis.span)
        for box in (self.value_box, self.height_box):
            box.blockSignals(False)

    def take_typing(self) -> None:
        """Apply a number that was typed but not yet entered."""
        for box in (self.value_box, self.height_box):
            box.interpretText()

    def _show_covariate(self, column: int) -> None:
        axis, box = self._editing.axes[column], self.value_box
        room = 16 * self.fontMetrics().height()
        name = self.fontMetrics().elidedText(axis.name, Qt.TextElideMode.ElideMiddle, room)
        self.setTitle(name.replace("&", "&&"))
        self.points.clear()
        for point in axis.order:
            self.points.addItem(axis.labels[point], point)
        box.setEnabled(isinstance(axis, CurveAxis))
        if isinstance(axis, CurveAxis):
            power = math.floor(math.log10(axis.span))
            box.setSpecialValueText("")
            box.setDecimals(max(3 - power, 0))
            box.setSingleStep(10.0 ** (power - 1))
            # Wider than the covariate, since the box would drop digits of a number beyond it.
            box.setRange(-1e15, 1e15)
        else:
            box.setRange(0, 0)
            box.setSpecialValueText("–")

    def _type_value(self, value: float) -> None:
        axis, numbers = self._editing.axes[self._column], self._editing.curves.numbers[self._column]
        if isinstance(axis, CurveAxis):
            self.typed.emit(*axis.at_value(numbers, self._point, value))

    def _type_height(self, height: float) -> None:
        axis, numbers = self._editing.axes[self._column], self._editing.curves.numbers[self._column]
        self.typed.emit(*axis.at_height(numbers, self._point, height))


def _row(*widgets: QComboBox | QCheckBox | QPushButton) -> QHBoxLayout:
    row = QHBoxLayout()
    for widget in widgets:
        row.addWidget(widget, 0 if isinstance(widget, QCheckBox) else 1)
    return row
