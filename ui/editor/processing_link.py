"""What the editor borrows from Processing, and what it hands back to QGIS."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis import processing
from qgis.core import (
    QgsApplication,
    QgsNotSupportedException,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtWidgets import QDialog, QWidget

from ...core.common.errors import InputError, require
from ...core.settings.map_styles import PREDICTION
from ...core.settings.run import RunSettings
from ..identity import TITLE
from ..styles import style_map


def algorithm_named(name: str) -> QgsProcessingAlgorithm:
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"habitatmc:{name}")
    require(algorithm, f"{TITLE} is switched off; enable it in the plugin manager.")
    return algorithm


def project_context() -> QgsProcessingContext:
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    return context


def settings_reader(
    parameters: dict[str, Any], feedback: QgsProcessingFeedback
) -> Callable[[], RunSettings]:
    """Open the layers now, as `fit` would. What this returns reads them, on any thread."""
    return algorithm_named("fit").read_inputs(parameters, project_context(), feedback)


def add_map(path: str, name: str) -> None:
    layer = QgsRasterLayer(path, name)
    style_map(layer, PREDICTION)
    project = QgsProject.instance()
    # On top, wherever the legend's cursor is, so that the map is not hidden under a covariate.
    project.addMapLayer(layer, False)
    project.layerTreeRoot().insertLayer(0, layer)


def open_algorithm(name: str, parameters: dict[str, Any]) -> QWidget:
    try:
        dialog = processing.createAlgorithmDialog(algorithm_named(name), parameters)
    except QgsNotSupportedException:
        raise InputError("Processing is switched off; enable it in the plugin manager.") from None
    if isinstance(dialog, QDialog):
        dialog.show()
    else:
        # From QGIS 4.2 it is a dockable widget, which the toolbox too opens in this way.
        dialog.exec()
    return dialog
