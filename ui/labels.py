"""Text in the windows. It is never read as HTML, and it suits light and dark themes."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QPalette
from qgis.PyQt.QtWidgets import QLabel

# Red, green and blue of a notice's edge and tint.
PROBLEM, WARNING, NEWS = "213, 50, 30", "230, 159, 0", "40, 130, 210"


def plain_label(text: str = "") -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


def help_label(text: str) -> QLabel:
    label = plain_label(text)
    red, green, blue, _ = label.palette().color(QPalette.ColorRole.WindowText).getRgb()
    size = 0.9 * label.font().pointSizeF()
    label.setStyleSheet(f"color: rgba({red}, {green}, {blue}, 210); font-size: {size:.1f}pt")
    return label


class Notice(QLabel):
    """A tinted box, which is hidden while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.hide()

    def say(self, text: str, tint: str = NEWS) -> None:
        style = f"background: rgba({tint}, 45); border-left: 4px solid rgb({tint}); padding: 4px"
        if text and style != self.styleSheet():
            self.setStyleSheet(style)
        self.setText(text)
        self.setVisible(bool(text))
