"""What a finished run found, and what can be done with it next."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QGridLayout, QGroupBox, QPushButton, QVBoxLayout

from ...core.common.progress import WORRY, Note
from ...core.jobs import JOBS
from ...core.running.next_steps import next_jobs
from ...core.settings.outputs import OUTPUT_FOLDER, OUTPUT_MODEL, REPORT
from ..labels import WARNING, Notice, plain_label
from ..results import open_report
from ..runs import PastRun

COLUMNS, MOST_WORRIES = 3, 4


class Outcome(QGroupBox):
    """`wants_job` gives the key of the algorithm that is to follow `run`."""

    wants_editor = pyqtSignal()
    wants_job = pyqtSignal(str)

    def __init__(self, key: str) -> None:
        super().__init__()
        self.run = PastRun("", key, {}, {})
        self.figures, self.worries = plain_label(), Notice()
        self.buttons: dict[str, QPushButton] = {}
        self._grid, column = QGridLayout(), QVBoxLayout(self)
        column.addWidget(self.figures)
        column.addWidget(self.worries)
        column.addLayout(self._grid)
        for output, text, icon in (
            (REPORT, "Open the report", "mIconHtml"),
            (OUTPUT_FOLDER, "Open the folder", "mIconFolderOpen"),
        ):
            self._add(output.name, text, icon, "", partial(self._open, output.name))
        tip = "Correct a response curve by hand."
        self._add("editor", "Edit the curves…", "mActionToggleEditing", tip, self.wants_editor.emit)
        for job in next_jobs(JOBS[key], JOBS.values()):
            act = partial(self.wants_job.emit, job.key)
            self._add(job.key, f"{job.title}…", "processingAlgorithm", job.paragraphs[0], act)
        self.hide()

    def show_run(self, run: PastRun, notes: Sequence[Note], has_curves: bool) -> None:
        self.run, results = run, run.results
        self.setTitle(run.title.replace("&", "&&"))
        figures = (
            f"{value.label.partition(',')[0]}: {number:{',.0f' if abs(number) >= 100 else '.3g'}}"
            for value in JOBS[run.key].values
            if isinstance(number := results.get(value.name), int | float)
        )
        self.figures.setText("  ·  ".join(figures))
        worries = [n.text.removeprefix(WORRY) for n in notes if n.text.startswith(WORRY)]
        rest = ["The report has more."] * (len(worries) > MOST_WORRIES)
        self.worries.say("\n".join([*worries[:MOST_WORRIES], *rest]), WARNING)
        has_model = OUTPUT_MODEL.name in results
        self.buttons[REPORT.name].setEnabled(REPORT.name in results)
        self.buttons["editor"].setEnabled(has_model and has_curves)
        for key in self.buttons.keys() & JOBS.keys():
            self.buttons[key].setEnabled(has_model or JOBS[key].takes("occurrences"))
        self.show()

    def _open(self, name: str) -> None:
        open_report(self.run.results[name])

    def _add(self, name: str, text: str, icon: str, tip: str, act: Callable[[], object]) -> None:
        button = QPushButton(QgsApplication.getThemeIcon(f"/{icon}.svg"), text)
        button.setToolTip(tip and f"<p>{tip}</p>")
        button.setAutoDefault(False)
        button.setStyleSheet("QPushButton { text-align: left; padding: 4px 8px }")
        button.clicked.connect(lambda: act())
        self._grid.addWidget(button, *divmod(len(self.buttons), COLUMNS))
        self.buttons[name] = button
