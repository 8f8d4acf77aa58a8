"""Habitat Monte Carlo: habitat maps, and how far each part of them can be trusted."""

import sys
from typing import Any


def classFactory(iface: Any) -> Any:  # noqa: N802 - QGIS calls it by this name
    """Entry point for QGIS. The import waits, so that `habitatmc.core` works without QGIS."""
    # When QGIS unloads a plugin, it overlooks some modules. They would bring the old declarations
    # into a plugin that is enabled again or upgraded. `core` is bound here once it is loaded anew.
    if "core" not in globals():
        ours = tuple(f"{__name__}.{part}" for part in ("core", "ui", "algorithms"))
        for name in [name for name in sys.modules if name.startswith(ours)]:
            del sys.modules[name]
    from .core.runtime.requirements import OLDEST_PYTHON

    if sys.version_info < OLDEST_PYTHON:
        from .ui.old_python import OldPythonNotice

        return OldPythonNotice(iface)
    from .plugin import HabitatPlugin

    return HabitatPlugin(iface)
