"""The curve editor, in which an expert corrects a HEMI model by hand."""

from __future__ import annotations

from typing import Any

from .window import EditorWindow


def open_editor(iface: Any) -> EditorWindow:
    """Show the editor. There is only one, so a second call brings it to the front."""
    window = iface.mainWindow().findChild(EditorWindow) or EditorWindow(iface)
    if window.isMinimized():
        window.showNormal()
    window.show()
    window.raise_()
    window.activateWindow()
    return window
