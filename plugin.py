"""What QGIS loads: the Processing provider and, in the window, the way into the curve editor."""

from __future__ import annotations

import gc
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtWidgets import QAction, QMessageBox, QWidget

from .algorithms.call import on_command_line
from .algorithms.provider import HabitatProvider
from .ui.dependencies import REQUIRED, advice, missing
from .ui.identity import TITLE, icon

MENU = f"&{TITLE}"
OBJECTS_BETWEEN_COLLECTIONS = 50_000


class HabitatPlugin:
    """`iface` is None under qgis_process, which calls `initProcessing` and not `initGui`."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: HabitatProvider | None = None
        self.editor_action: QAction | None = None
        self.editor: QWidget | None = None

    def initProcessing(self) -> None:
        if on_command_line():
            # Searching the libraries for garbage while they load takes a tenth of a short run.
            gc.set_threshold(max(gc.get_threshold()[0], OBJECTS_BETWEEN_COLLECTIONS))
        if self.provider is None:
            self.provider = HabitatProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        self.editor_action = QAction(icon(), "Curve Editor…", self.iface.mainWindow())
        self.editor_action.setObjectName("habitatmcCurveEditor")
        self.editor_action.setToolTip(f"{TITLE}: edit response curves")
        self.editor_action.triggered.connect(self.show_editor)
        self.iface.addPluginToMenu(MENU, self.editor_action)
        self.iface.addToolBarIcon(self.editor_action)

    def unload(self) -> None:
        if self.editor is not None:
            self.editor.close()
            self.editor = None
        if self.editor_action is not None:
            self.iface.removePluginMenu(MENU, self.editor_action)
            self.iface.removeToolBarIcon(self.editor_action)
            self.editor_action.deleteLater()
            self.editor_action = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None

    def show_editor(self) -> None:
        if absent := missing(REQUIRED):
            QMessageBox.warning(self.iface.mainWindow(), TITLE, advice(absent))
            return
        from .ui.editor import open_editor

        self.editor = open_editor(self.iface)
