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

from ..core.settings.map_styles import PREDICTION
from ..core.settings.outputs import Map, Output, VectorLayer
from .runs import PastRun, mark_result
from .styles import style_map, style_vectors, tidy_legend


class LayerStyler(QgsProcessingLayerPostProcessorInterface):
    """Styles one output when QGIS has loaded it, which is on the main thread."""

    # QGIS holds only the C++ half of a post-processor.
    _alive: ClassVar[list[LayerStyler]] = []

    def __init__(
        self,
        output: Output | None,
        legend: Mapping[int, str] | None,
        is_ticked: bool,
        run: PastRun | None,
    ) -> None:
        super().__init__()
        self.output, self.legend, self.is_ticked, self.run = output, legend, is_ticked, run
        self._alive[:] = [styler for styler in self._alive if not sip.isdeleted(styler)] + [self]

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        # After a second run into one folder, this is the first run's layer, with its old cells.
        if layer.providerType() != "memory":
            layer.setDataSource(layer.source(), layer.name(), layer.providerType())
        if self.output:
            mark_result(layer, self.run.key if self.run else "other")
        style = self.output.style if isinstance(self.output, Map) else PREDICTION
        if isinstance(layer, QgsRasterLayer):
            style_map(layer, style, self.legend)
        elif layer.isSpatial():
            style_vectors(layer, self.output if isinstance(self.output, VectorLayer) else None)
        layer.triggerRepaint()
        node = layer.project() and layer.project().layerTreeRoot().findLayer(layer)
        if node is None:
            return
        if isinstance(layer, QgsRasterLayer):
            tidy_legend(node, style.unit)
        if self.run and node.parent().name() == self.run.title:
            self.run.mark(node.parent())
        if not self.is_ticked:
            node.setItemVisibilityChecked(False)
        node.setExpanded(self.is_ticked)


def load_on_completion(
    source: str,
    details: QgsProcessingContext.LayerDetails,
    context: QgsProcessingContext,
    output: Output | None = None,
    legend: Mapping[int, str] | None = None,
    is_ticked: bool = True,
    run: PastRun | None = None,
) -> None:
    """Have QGIS load `source` under the name in `details`. It looks as `output` declares.

    It goes into the group of its `run`, if that is given. Without an `output`, it is no result.
    """
    details.forceName = True
    if run:
        details.groupName = run.title
    context.addLayerToLoadOnCompletion(source, details)
    styler = LayerStyler(output, legend, is_ticked, run)
    context.layerToLoadOnCompletionDetails(source).setPostProcessor(styler)


def open_report(path: str) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))
