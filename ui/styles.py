"""Layer styles that readers with any common colour-vision deficiency can tell apart."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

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

from ..core.common.palette import CLASS_COLOURS, ORDERED_COLOURS

# Viridis and magma (Smith and van der Walt), and ColorBrewer's purple-orange scheme.
SUITABILITY = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")
SPREAD = ("#000004", "#51127c", "#b73779", "#fc8961", "#fcfdbf")
DIVERGING = ("#b35806", "#f1a340", "#f7f7f7", "#998ec3", "#542788")
SAMPLE_CELLS = 250_000


def value_range(layer: QgsRasterLayer) -> tuple[float, float]:
    """From a sample of the cells, so that a very large map does not hold up the window."""
    found = layer.dataProvider().bandStatistics(1, sampleSize=SAMPLE_CELLS)
    low, high = found.minimumValue, found.maximumValue
    return (low, high) if low <= high and math.isfinite(high - low) else (0.0, 1.0)


def style_map(layer: QgsRasterLayer, output: str, legend: Mapping[int, str] | None = None) -> None:
    """Style the raster of the Processing output called `output`; `legend` names its classes."""
    if legend:
        _style_classes(layer, legend, ORDERED_COLOURS.get(output, CLASS_COLOURS))
        return
    low, high = value_range(layer)
    if output == "MESS":
        # The sign is what matters, so even slightly novel cells must stand out.
        reach = min(max(-low, 5), 100) if low < 0 else 100
        _style_ramp(layer, DIVERGING, -reach, reach)
    elif output.endswith("UNCERTAINTY"):
        _style_ramp(layer, SPREAD, 0, high or 1)
    elif low >= 0 and (0.1 < high <= 1 or high == 0):
        # One scale for all maps of suitability, so that they can be compared.
        _style_ramp(layer, SUITABILITY, 0, 1)
    else:
        _style_ramp(layer, SUITABILITY, low, high if high > low else low + 1)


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


def _style_ramp(layer: QgsRasterLayer, colours: Sequence[str], low: float, high: float) -> None:
    last = len(colours) - 1
    stops = [QgsGradientStop(i / last, QColor(colours[i])) for i in range(1, last)]
    ramp = QgsGradientColorRamp(QColor(colours[0]), QColor(colours[last]), False, stops)
    colouring = QgsColorRampShader(low, high, ramp)
    values = [low + (high - low) * i / last for i in range(last + 1)]
    colouring.setColorRampItemList(
        [
            QgsColorRampShader.ColorRampItem(value, QColor(colour), f"{value:.3g}")
            for value, colour in zip(values, colours, strict=True)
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


def _style_classes(
    layer: QgsRasterLayer, legend: Mapping[int, str], colours: Sequence[str]
) -> None:
    classes = []
    for place, (code, label) in enumerate(sorted(legend.items())):
        rounds, index = divmod(place, len(colours))
        colour = QColor(colours[index]).darker(100 + 40 * (rounds % 4))
        classes.append(QgsPalettedRasterRenderer.Class(code, colour, label))
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
