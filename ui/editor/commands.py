"""The editor's toolbar."""

from __future__ import annotations

import html

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QAction, QToolBar

KEYS = QKeySequence.StandardKey


class Commands(QToolBar):
    def __init__(self) -> None:
        super().__init__("Curve editor")
        self.setMovable(False)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggleViewAction().setVisible(False)
        self.new = self._add("New…", "mActionFileNew", KEYS.New, "Fit a new model to layers")
        self.open = self._add("Open…", "mActionFileOpen", KEYS.Open, "Open a saved HEMI model")
        self.save = self._add("Save", "mActionFileSave", KEYS.Save, "Save the model")
        self.save_as = self._add(
            "Save As…", "mActionFileSaveAs", "Ctrl+Shift+S", "Save the model under another name"
        )
        self.addSeparator()
        self.undo = self._add("Undo", "mActionUndo", KEYS.Undo, "Undo")
        self.redo = self._add("Redo", "mActionRedo", KEYS.Redo, "Redo")
        self.refit = self._add("Refit", "mActionRefresh", "Ctrl+R", "Fit all unlocked points anew")
        self.addSeparator()
        self.layers = self._add(
            "Preview Layers…", "mIconRaster", "Ctrl+L", "Choose the rasters to map the model on"
        )
        self.to_canvas = self._add(
            "Map to Canvas", "mActionAddRasterLayer", "Ctrl+M", "Add the map at full resolution"
        )
        self.addSeparator()
        self.monte_carlo = self._add(
            "Monte Carlo…",
            "processingAlgorithm",
            "Ctrl+1",
            "Test this model on resampled data, keeping its locked points",
        )
        self.sensitivity = self._add(
            "Sensitivity…", "processingAlgorithm", "Ctrl+2", "Find which curves matter most"
        )
        for action in (self.save_as, self.undo, self.redo):
            self.widgetForAction(action).setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)

    def show_history(self, undo_label: str, redo_label: str) -> None:
        for action, label in ((self.undo, undo_label), (self.redo, redo_label)):
            action.setEnabled(bool(label))
            _set_tip(action, f"{action.text()} {label}".strip())

    def _add(self, text: str, icon: str, keys: QKeySequence.StandardKey | str, tip: str) -> QAction:
        action = self.addAction(QgsApplication.getThemeIcon(f"/{icon}.svg"), text)
        action.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else keys)
        _set_tip(action, tip)
        return action


def _set_tip(action: QAction, tip: str) -> None:
    keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    action.setToolTip(f"<nobr>{html.escape(tip)} ({keys})</nobr>")
