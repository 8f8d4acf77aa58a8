"""What QGIS loads: the Processing provider and, in the window, the editor and the set-up."""

from __future__ import annotations

import gc
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtWidgets import QAction, QWidget

from .algorithms.call import on_command_line
from .algorithms.provider import HabitatProvider
from .core.common.errors import InputError
from .core.runtime.calls import close_all
from .ui.dependencies import require_core
from .ui.identity import TITLE, icon

MENU = f"&{TITLE}"
OBJECTS_BETWEEN_COLLECTIONS = 50_000


class HabitatPlugin:
    """`iface` is None under qgis_process, which calls `initProcessing` and not `initGui`."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: HabitatProvider | None = None
        self.editor_action: QAction | None = None
        self.setup_action: QAction | None = None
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
        self.setup_action = QAction("Set Up…", self.iface.mainWindow())
        self.setup_action.setObjectName("habitatmcSetUp")
        # macOS would take it for QGIS's own Preferences, and move it there.
        self.setup_action.setMenuRole(QAction.MenuRole.NoRole)
        self.setup_action.triggered.connect(self.show_setup)
        self.iface.addPluginToMenu(MENU, self.setup_action)

    def unload(self) -> None:
        if self.editor is not None:
            self.editor.close()
            self.editor = None
        if self.editor_action is not None:
            self.iface.removePluginMenu(MENU, self.editor_action)
            self.iface.removeToolBarIcon(self.editor_action)
            self.editor_action.deleteLater()
            self.editor_action = None
        if self.setup_action is not None:
            self.iface.removePluginMenu(MENU, self.setup_action)
            self.setup_action.deleteLater()
            self.setup_action = None
        close_all()
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None

    def show_setup(self) -> None:
        from .ui.setup_window import show_setup

        show_setup(self.iface.mainWindow())

    def show_editor(self) -> None:
        try:
            require_core(may_ask=True)
        except InputError as error:
            self.iface.messageBar().pushWarning("", str(error))
            return
        from .ui.editor import open_editor

        self.editor = open_editor(self.iface)
