"""Habitat Monte Carlo: habitat maps, and how far each part of them can be trusted."""

import sys
from typing import Any


def classFactory(iface: Any) -> Any:  # noqa: N802 - QGIS calls it by this name
    """Entry point for QGIS. The import waits, so that `habitatmc.core` works without QGIS."""
    from .core.runtime.requirements import OLDEST_PYTHON

    if sys.version_info < OLDEST_PYTHON:
        from .ui.old_python import OldPythonNotice

        return OldPythonNotice(iface)
    from .plugin import HabitatPlugin

    return HabitatPlugin(iface)
