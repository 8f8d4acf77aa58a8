"""The colours and symbols that the plots and their key share, for light and dark themes."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPalette, QPen
from qgis.PyQt.QtWidgets import QWidget


@dataclass(frozen=True)
class Marks:
    """`size` is the radius of a point. Like all lengths here, it follows the font."""

    paper: QColor
    ink: QColor
    curve: QColor
    size: float

    @classmethod
    def of(cls, widget: QWidget) -> Marks:
        paper = widget.palette().color(QPalette.ColorRole.Base)
        if not paper.alpha():
            # QGIS's own themes make a plain widget transparent.
            paper = widget.window().palette().color(QPalette.ColorRole.Window)
        # Okabe and Ito's two blues.
        ink, curve = ("#e8e8e8", "#56b4e9") if paper.lightness() < 128 else ("#202020", "#0072b2")
        return cls(paper, QColor(ink), QColor(curve), widget.fontMetrics().height() / 3)

    def faint(self, strength: float) -> QColor:
        colour = QColor(self.ink)
        colour.setAlphaF(strength)
        return colour

    @property
    def background(self) -> QColor:
        return self.faint(0.2)

    @property
    def records(self) -> QColor:
        return QColor(230, 159, 0, 130)

    @property
    def curve_pen(self) -> QPen:
        return QPen(self.curve, self.size * 0.42)

    @property
    def start_pen(self) -> QPen:
        return QPen(self.faint(0.7), self.size * 0.22, Qt.PenStyle.DashLine)

    def draw_point(self, painter: QPainter, at: QPointF, is_locked: bool, scale: float = 1) -> None:
        """A ring, or a padlock: the shape tells them apart without colour."""
        r = self.size * scale
        if not is_locked:
            painter.setPen(QPen(self.curve, r * 0.36))
            painter.setBrush(self.paper)
            painter.drawEllipse(at, r * 0.9, r * 0.9)
            return
        painter.setPen(QPen(self.ink, r * 0.3))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        shackle = QRectF(at.x() - 0.6 * r, at.y() - 1.65 * r, 1.2 * r, 2 * r)
        painter.drawRoundedRect(shackle, 0.6 * r, 0.6 * r)
        painter.setPen(QPen(self.paper, r * 0.15))
        painter.setBrush(self.ink)
        body = QRectF(at.x() - 1.1 * r, at.y() - 0.7 * r, 2.2 * r, 1.7 * r)
        painter.drawRoundedRect(body, 0.3 * r, 0.3 * r)
        painter.setBrush(self.paper)
        painter.drawEllipse(at + QPointF(0, 0.1 * r), r * 0.2, r * 0.2)


class Key(QWidget):
    """One line that says what each mark in the plots is."""

    def __init__(self, records: str, background: str) -> None:
        super().__init__()
        self._labels = records, background, "Curve", "At the start", "Free", "Locked"
        self.setFixedHeight(2 * self.fontMetrics().height())
        self.setAccessibleName("Key to the plots")

    def paintEvent(self, event: QPaintEvent) -> None:
        marks, metrics = Marks.of(self), self.fontMetrics()
        line, middle = metrics.height(), self.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), marks.paper)
            left = float(line)
            for place, label in enumerate(self._labels):
                box = QRectF(left, middle - 0.35 * line, 1.1 * line, 0.7 * line)
                if place < 2:
                    painter.fillRect(box, (marks.records, marks.background)[place])
                elif place < 4:
                    painter.setPen((marks.curve_pen, marks.start_pen)[place - 2])
                    painter.drawLine(QPointF(box.left(), middle), QPointF(box.right(), middle))
                else:
                    marks.draw_point(painter, box.center(), is_locked=place == 5)
                painter.setPen(marks.ink)
                text = QRectF(left + 1.4 * line, 0, self.width(), self.height())
                painter.drawText(text, Qt.AlignmentFlag.AlignVCenter, label)
                left += 2.3 * line + metrics.horizontalAdvance(label)
