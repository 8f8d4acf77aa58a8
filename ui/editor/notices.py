"""What the editor's window says: a first page, progress, and messages."""

from __future__ import annotations

import html
from collections.abc import Sequence
from pathlib import Path

from qgis.core import Qgis, QgsProject
from qgis.gui import QgsMessageBar
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import (
    QAction,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QStatusBar,
    QVBoxLayout,
    QWidget,
)

from ...core.common.progress import Note
from ...core.common.wording import counted
from ...core.settings.outputs import OUTPUT_MODEL
from ..identity import icon
from ..runs import past_runs
from ..tasks import Runner


class Welcome(QWidget):
    """`wants_run` gives the project's last run that made a model."""

    wants_run = pyqtSignal(object)

    def __init__(self, new: QAction, open_saved: QAction) -> None:
        super().__init__()
        text = QLabel(
            "<h2>Correct a habitat model by hand</h2>"
            "<p>Each covariate has a response curve. Move its points where the data are thin,<br>"
            "refit the rest, and watch the map follow.</p>"
        )
        text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        row = QHBoxLayout()
        row.addStretch()
        self.last_run = QPushButton(icon(), "")
        self.last_run.clicked.connect(self._ask_for_last_run)
        row.addWidget(self.last_run)
        for label, action in (
            ("&New Model from Layers…", new),
            ("&Open a Saved Model…", open_saved),
        ):
            button = QPushButton(action.icon(), label)
            button.clicked.connect(action.trigger)
            row.addWidget(button)
        row.addStretch()
        layout = QVBoxLayout(self)
        layout.setSpacing(self.fontMetrics().height())
        layout.addStretch(2)
        layout.addWidget(text)
        layout.addLayout(row)
        layout.addStretch(3)
        QgsProject.instance().layerTreeRoot().customPropertyChanged.connect(self._offer_last_run)

    def showEvent(self, event: QShowEvent) -> None:
        self._offer_last_run()

    def _offer_last_run(self) -> None:
        runs = (r for r in past_runs() if Path(r.results.get(OUTPUT_MODEL.name) or "").is_file())
        self._run = next(runs, None)
        self.last_run.setVisible(self._run is not None)
        self.last_run.setText(
            f"&Last Run: {self._run.title.replace('&', '&&')}" if self._run else ""
        )

    def _ask_for_last_run(self) -> None:
        self.wants_run.emit(self._run)


class Status(QStatusBar):
    """Shows the progress of `runner`, with a way to cancel it."""

    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self._runner = runner
        self._bar, self.cancel = QProgressBar(), QPushButton("Cancel")
        self._bar.setMaximumWidth(12 * self.fontMetrics().height())
        self.setMinimumHeight(self.cancel.sizeHint().height() + 6)
        for widget in (self._bar, self.cancel):
            self.addPermanentWidget(widget)
        self.cancel.clicked.connect(runner.cancel)
        runner.progressed.connect(self._show_progress)
        runner.said.connect(self.showMessage)
        runner.busy_changed.connect(self._show_business)
        self._show_business()

    def _show_progress(self, percent: float) -> None:
        self._bar.setValue(int(percent))

    def _show_business(self) -> None:
        self._bar.setValue(0)
        self._bar.setVisible(self._runner.is_busy)
        self.cancel.setVisible(self._runner.is_busy)
        self.clearMessage()


class Messages(QgsMessageBar):
    """The stock bar reads its text as HTML."""

    def show_error(self, message: str) -> None:
        self.pushMessage(html.escape(message, quote=False), Qgis.MessageLevel.Critical, 0)

    def show_notes(self, notes: Sequence[Note]) -> None:
        """What was done to the data, with any warning first."""
        if not notes:
            return
        first, *others = ordered = sorted(notes, key=lambda note: not note.is_warning)
        level = Qgis.MessageLevel.Warning if first.is_warning else Qgis.MessageLevel.Info
        text = html.escape(first.text, quote=False)
        if others:
            everything = "\n\n".join(note.text for note in ordered)
            self.pushMessage(
                "", f"{text} ({counted(len(others), 'more note')})", everything, level, 0
            )
        else:
            self.pushMessage(text, level, 0)
