"""A widget for each kind of setting. Layers, fields and files have Processing's own."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QObject, QSignalBlocker, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QGridLayout, QWidget

from ...core.common.errors import InputError
from ...core.common.wording import counted
from ...core.settings import kinds
from ...core.settings.data import ALL_SPECIES
from ..processing_link import StockFields

CHOICES_IN_A_ROW = 4
# In lines of text.
SHORT_FIELD = 14


class Field(QObject):
    """`value` is in the form that the algorithm takes. `edited` follows each change by the user."""

    edited = pyqtSignal()
    widget: QWidget

    def __init__(self, setting: kinds.Setting) -> None:
        super().__init__()
        self.setting = setting

    @property
    def value(self) -> Any:
        raise NotImplementedError

    @property
    def is_default(self) -> bool:
        return not self.value

    def show(self, value: Any) -> None:
        """Show a parameter's value, or the default for None."""
        with QSignalBlocker(self):
            self._show(value)

    def _show(self, value: Any) -> None:
        raise NotImplementedError


class PlainField(Field):
    """One whose values the declaration can read."""

    @property
    def is_default(self) -> bool:
        return self.setting.tidy(self.value) == self.setting.default

    def show(self, value: Any) -> None:
        parsed = None
        with suppress(InputError):
            parsed = None if value is None else self.setting.parse(value)
        super().show(self.setting.default if parsed is None else parsed)

    def _shorten(self) -> None:
        self.widget.setFixedWidth(SHORT_FIELD * self.widget.fontMetrics().height())


class _Spinner(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        """Without trailing zeros."""
        return super().textFromValue(value).rstrip("0").rstrip(self.locale().decimalPoint())


class NumberField(PlainField):
    def __init__(self, setting: kinds.Number) -> None:
        super().__init__(setting)
        self.widget = QDoubleSpinBox() if setting.is_whole else _Spinner()
        self.widget.setDecimals(0 if setting.is_whole else 12)
        self.widget.setRange(setting.lowest, setting.highest)
        self.widget.setSingleStep(1 if setting.is_whole or setting.decimals < 3 else 0.01)
        self.widget.valueChanged.connect(self.edited)
        self._shorten()

    @property
    def value(self) -> float:
        return self.setting.tidy(self.widget.value())

    def _show(self, value: float) -> None:
        # Setting the same value would rewrite what is being typed.
        if value != self.widget.value():
            self.widget.setValue(value)


class FlagField(PlainField):
    def __init__(self, setting: kinds.Flag) -> None:
        super().__init__(setting)
        self.widget = QCheckBox(setting.label)
        self.widget.toggled.connect(self.edited)

    @property
    def value(self) -> bool:
        return self.widget.isChecked()

    def _show(self, value: bool) -> None:
        self.widget.setChecked(value)


class ChoiceField(PlainField):
    def __init__(self, setting: kinds.Choice) -> None:
        super().__init__(setting)
        self.widget = QComboBox()
        self.widget.addItems(sorted(setting.choices, key=lambda c: c != setting.default))
        self.widget.setMaxVisibleItems(len(setting.choices))
        self.widget.currentIndexChanged.connect(self.edited)
        self._shorten()

    @property
    def value(self) -> str:
        return self.widget.currentText()

    def _show(self, value: str) -> None:
        self.widget.setCurrentText(value)


class ChoicesField(PlainField):
    def __init__(self, setting: kinds.Choices) -> None:
        super().__init__(setting)
        self.widget, self._given = QWidget(), ()
        self.boxes = {choice: QCheckBox(choice) for choice in setting.choices}
        grid = QGridLayout(self.widget)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(CHOICES_IN_A_ROW, 1)
        for place, box in enumerate(self.boxes.values()):
            grid.addWidget(box, *divmod(place, CHOICES_IN_A_ROW))
            box.toggled.connect(self.edited)

    @property
    def value(self) -> list[str]:
        """In the order that was given, which decides the random draws of an ensemble's members."""
        return [c for c in dict.fromkeys((*self._given, *self.boxes)) if self.boxes[c].isChecked()]

    def _show(self, value: Any) -> None:
        self._given = value
        for choice, box in self.boxes.items():
            box.setChecked(choice in value)


class SpeciesField(Field):
    """It lists the species in the records, once those have been read."""

    def __init__(self, setting: kinds.Setting) -> None:
        super().__init__(setting)
        self.widget, self._counts = QComboBox(), dict[str, int]()
        self.widget.setMaxVisibleItems(20)
        self.widget.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.widget.currentIndexChanged.connect(self.edited)

    @property
    def value(self) -> str:
        return self.widget.currentData() or ""

    def offer(self, counts: dict[str, int]) -> None:
        if counts != self._counts:
            self._counts = counts
            self.show(self.value)

    def _show(self, value: str | None) -> None:
        names = {name: f"{name} ({counted(n, 'record')})" for name, n in self._counts.items()}
        if len(names) > 1:
            names = {"": "Choose one…", **names, ALL_SPECIES: "All the records, as one species"}
        else:
            names = {"": next(iter(names.values()), "All the records")}
        if value:
            names.setdefault(value, value)
        self.widget.clear()
        for name, text in names.items():
            self.widget.addItem(text, name)
        self.widget.setCurrentIndex(list(names).index(value or ""))


class StockField(Field):
    def __init__(self, setting: kinds.Setting, stock: StockFields) -> None:
        super().__init__(setting)
        self._stock, self.widget = stock, stock.add(setting.key)
        self._known: Any = None
        stock.wrappers[setting.key].widgetValueHasChanged.connect(self._tell_if_changed)

    @property
    def value(self) -> Any:
        value = self._stock.wrappers[self.setting.key].parameterValue()
        if isinstance(value, QgsCoordinateReferenceSystem) and not value.isValid():
            return None
        return value or None

    def _show(self, value: Any) -> None:
        self._stock.show(self.setting.key, value)
        self._known = self.value

    def _tell_if_changed(self) -> None:
        """A list of layers also signals when the project gains or loses another layer."""
        known, self._known = self._known, self.value
        if type(known) is not type(self._known) or known != self._known:
            self.edited.emit()


_BY_KIND: dict[type, Any] = {
    kinds.Number: NumberField,
    kinds.Flag: FlagField,
    kinds.Choice: ChoiceField,
    kinds.Choices: ChoicesField,
}


def field_for(setting: kinds.Setting, stock: StockFields) -> Field:
    own = _BY_KIND.get(type(setting))
    return own(setting) if own else StockField(setting, stock)
