"""Gives layers in QGIS the same colours as the maps in the reports."""

from __future__ import annotations

import math
from collections.abc import Mapping

from qgis.core import (
    QgsBasicNumericFormat,
    QgsCategorizedSymbolRenderer,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsMarkerSymbol,
    QgsPalettedRasterRenderer,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ..core.settings.map_styles import CLASS_COLOURS, MapStyle

SAMPLE_CELLS = 250_000


def value_range(layer: QgsRasterLayer) -> tuple[float, float]:
    """The lowest and highest of a sample of cells; reading them all could hold up the window."""
    found = layer.dataProvider().bandStatistics(1, sampleSize=SAMPLE_CELLS)
    low, high = found.minimumValue, found.maximumValue
    return (low, high) if low <= high and math.isfinite(high - low) else (0.0, 1.0)


def style_map(
    layer: QgsRasterLayer, style: MapStyle, legend: Mapping[int, str] | None = None
) -> None:
    """Colour a raster by class if `legend` names its codes, and otherwise along a ramp."""
    if not legend:
        _style_ramp(layer, style)
        return
    classes = [
        QgsPalettedRasterRenderer.Class(code, QColor(colour), legend[code])
        for code, colour in zip(sorted(legend), style.class_colours(len(legend)), strict=True)
    ]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))


def style_points(layer: QgsVectorLayer) -> None:
    """Dropped records take a colour for each reason; other points are plain."""
    field = layer.fields().indexOf("reason")
    reasons = sorted(map(str, layer.uniqueValues(field, len(CLASS_COLOURS)))) if field >= 0 else []
    if reasons:
        categories = [
            QgsRendererCategory(reason, _marker(colour), reason)
            for reason, colour in zip(reasons, CLASS_COLOURS, strict=False)
        ]
        layer.setRenderer(QgsCategorizedSymbolRenderer("reason", categories))
    elif layer.isSpatial():
        layer.setRenderer(QgsSingleSymbolRenderer(_marker("#ffffff")))


def _marker(colour: str) -> QgsMarkerSymbol:
    return QgsMarkerSymbol.createSimple({"color": colour, "outline_color": "black", "size": "1.6"})


def _style_ramp(layer: QgsRasterLayer, style: MapStyle) -> None:
    low, high = style.limits(*value_range(layer))
    stops = [QgsGradientStop(place, QColor(colour)) for place, colour in style.stops]
    ramp = QgsGradientColorRamp(stops[0].color, stops[-1].color, False, stops[1:-1])
    colouring = QgsColorRampShader(low, high, ramp)
    values = [low + (high - low) * stop.offset for stop in stops]
    colouring.setColorRampItemList(
        [
            QgsColorRampShader.ColorRampItem(value, stop.color, f"{value:.3g}")
            for value, stop in zip(values, stops, strict=True)
        ]
    )
    digits = QgsBasicNumericFormat()
    digits.setRoundingType(QgsBasicNumericFormat.RoundingType.SignificantFigures)
    digits.setNumberDecimalPlaces(3)
    legend = QgsColorRampLegendNodeSettings()
    legend.setNumericFormat(digits)
    colouring.setLegendSettings(legend)
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(colouring)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)
