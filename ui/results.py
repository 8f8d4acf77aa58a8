"""Puts a finished job before the user: styled layers in the canvas, the report in the browser."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices

from ..core.settings.outputs import MEAN, Map, Output, VectorLayer
from .styles import style_map, style_vectors


class LayerStyler(QgsProcessingLayerPostProcessorInterface):
    """Styles one output when QGIS has loaded it, which is on the main thread."""

    # QGIS holds only the C++ half of a post-processor.
    _alive: ClassVar[list[LayerStyler]] = []

    def __init__(self, output: Output, legend: Mapping[int, str] | None, is_ticked: bool) -> None:
        super().__init__()
        self.output, self.legend, self.is_ticked = output, legend, is_ticked
        self._alive[:] = [styler for styler in self._alive if not sip.isdeleted(styler)] + [self]

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        # After a second run into one folder, this is the first run's layer, with its old cells.
        if layer.providerType() != "memory":
            layer.setDataSource(layer.source(), layer.name(), layer.providerType())
        if isinstance(layer, QgsRasterLayer) and isinstance(self.output, Map):
            style_map(layer, self.output.style, self.legend)
        elif layer.isSpatial():
            style_vectors(layer, self.output if isinstance(self.output, VectorLayer) else None)
        layer.triggerRepaint()
        node = layer.project() and layer.project().layerTreeRoot().findLayer(layer)
        if node is not None and not self.is_ticked:
            node.setItemVisibilityChecked(False)
            node.setExpanded(False)


def load_on_completion(
    source: str,
    details: QgsProcessingContext.LayerDetails,
    context: QgsProcessingContext,
    output: Output = MEAN,
    legend: Mapping[int, str] | None = None,
    is_ticked: bool = True,
) -> None:
    """Have QGIS load `source` under the name in `details`. It looks as `output` declares."""
    details.forceName = True
    context.addLayerToLoadOnCompletion(source, details)
    styler = LayerStyler(output, legend, is_ticked)
    context.layerToLoadOnCompletionDetails(source).setPostProcessor(styler)


def open_report(path: str) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))
