"""The small map that follows every edit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, QSizeF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QPixmap
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QGroupBox,
    QSizePolicy,
    QWidget,
)

from ...core.editor.views import SHADES, PreviewLayout
from ...core.settings.map_styles import ORANGE_PURPLE, VIRIDIS
from .marks import Marks

NO_LAYERS = "The preview needs the model's covariates.\nChoose them with Preview Layers."


class PreviewPanel(QGroupBox):
    def __init__(self) -> None:
        super().__init__("Preview")
        self.preview: PreviewLayout | None = None
        self.map = MapView()
        self.shown = QComboBox()
        self.shown.addItems(["Suitability", "Change since the start"])
        self.shown.setAccessibleName("What the preview shows")
        self.records = QCheckBox("&Occurrences")
        self.records.setChecked(True)
        self._tables = [_colour_table(VIRIDIS, 0), _colour_table(ORANGE_PURPLE, 110)]
        grid = QGridLayout(self)
        grid.addWidget(self.map, 0, 0, 1, 2)
        grid.addWidget(self.shown, 1, 0)
        grid.addWidget(self.records, 1, 1)
        self.records.toggled.connect(self._show_dots)
        self.set_preview(None)

    def set_preview(self, preview: PreviewLayout | None) -> None:
        self.preview = preview
        self.shown.setEnabled(preview is not None)
        self.records.setVisible(preview is not None and len(preview.dots) > 0)
        self._show_dots()

    @property
    def shows_change(self) -> bool:
        return self.shown.currentIndex() == 1

    def show_picture(self, picture: tuple[np.ndarray, float, float] | None) -> None:
        if self.preview is not None and picture is not None:
            shades, *ends = picture
            table = self._tables[self.shows_change]
            self.map.show_picture(shades, table, ends, self.preview.aspect)

    def _show_dots(self) -> None:
        is_shown = self.records.isChecked()
        self.map.show_dots(self.preview.dots if self.preview and is_shown else np.empty((0, 2)))


class MapView(QWidget):
    """A picture with dots on it, over its colour bar."""

    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self._bar = QImage()
        self._ends: Sequence[float] = ()
        self._aspect = 1.0
        self._dots = np.empty((0, 2))
        self._overlay = QPixmap()
        self.setAccessibleName("Preview map")
        self.setMinimumHeight(8 * self.fontMetrics().height())
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_picture(
        self, picture: np.ndarray, table: list[int], ends: Sequence[float], aspect: float
    ) -> None:
        self.image = _image(picture, table)
        self._bar = _image(np.arange(1, SHADES + 1).astype(np.uint8)[None], table)
        self._ends, self._aspect = ends, aspect
        self.update()

    def show_dots(self, dots: np.ndarray) -> None:
        self._dots, self._overlay = dots, QPixmap()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        whole, line = QRectF(self.rect()), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setPen(Marks.of(self).ink)
            if self.image is None:
                wrapped = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), int(wrapped), NO_LAYERS)
                return
            room = whole.adjusted(0, 0, 0, -1.6 * line)
            size = QSizeF(self._aspect, 1).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
            box = QRectF(QPointF(), size)
            box.moveCenter(room.center())
            painter.drawImage(box, self.image)
            painter.drawPixmap(0, 0, self._dots_over(box))

            key = QRectF(0, whole.bottom() - line, whole.width(), line)
            low, high = (f"{end:.2g}" if end < 10 else f"{end:.0f}" for end in self._ends)
            painter.drawText(key, Qt.AlignmentFlag.AlignLeft, low.replace("-", "−"))
            painter.drawText(key, Qt.AlignmentFlag.AlignRight, high)
            left, right = (painter.fontMetrics().horizontalAdvance(f"{t}00") for t in (low, high))
            painter.drawImage(key.adjusted(left, line / 5, -right, -line / 5), self._bar)

    def _dots_over(self, box: QRectF) -> QPixmap:
        """Drawn once for each size, since they stay put during a drag."""
        ratio = self.devicePixelRatioF()
        if self._overlay.size() != self.size() * ratio:
            self._overlay = QPixmap(self.size() * ratio)
            self._overlay.setDevicePixelRatio(ratio)
            self._overlay.fill(Qt.GlobalColor.transparent)
            radius = self.fontMetrics().height() / (10 if len(self._dots) < 500 else 16)
            with QPainter(self._overlay) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor("black"), radius / 2.5))
                painter.setBrush(QColor("white"))
                for x, y in self._dots * (box.width(), box.height()):
                    painter.drawEllipse(box.topLeft() + QPointF(x, y), radius, radius)
        return self._overlay


def _colour_table(colours: Sequence[str], backdrop: int) -> list[int]:
    """A grey of opacity `backdrop` for no data, to set off a pale map; then the ramp's shades."""
    stops = np.array([QColor(colour).getRgb()[:3] for colour in colours])
    places = np.linspace(0, len(stops) - 1, SHADES)
    channels = [np.interp(places, range(len(stops)), channel) for channel in stops.T]
    shades = [QColor(*rgb) for rgb in np.rint(channels).astype(int).T.tolist()]
    return [colour.rgba() for colour in (QColor(128, 128, 128, backdrop), *shades)]


def _image(picture: np.ndarray, table: list[int]) -> QImage:
    height, width = picture.shape
    # Qt only borrows the bytes, until the conversion copies them.
    data = picture.tobytes()
    image = QImage(data, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable(table)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
