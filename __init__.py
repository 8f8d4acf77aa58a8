"""Habitat Monte Carlo: habitat maps, and how far each part of them can be trusted."""

from typing import Any


def classFactory(iface: Any) -> Any:  # noqa: N802 - QGIS calls it by this name
    """Entry point for QGIS. The import waits, so that `habitatmc.core` works without QGIS."""
    from .plugin import HabitatPlugin

    return HabitatPlugin(iface)
