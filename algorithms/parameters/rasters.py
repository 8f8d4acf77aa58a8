"""Raster parameters: a file's path, with what QGIS knows of the layer and the file does not say."""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterLayer,
    QgsProcessingUtils,
    QgsRasterLayer,
)

from ...core.common.errors import require
from ...core.common.paths import absolute_if_file
from ...core.settings.kinds import as_list
from ...core.settings.sources import RasterSource
from ..call import Call, is_blank
from .plain import Parameter

RASTER = QgsProcessingUtils.LayerHint.Raster


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    """Empty for no CRS. A user-defined CRS has a code that only this QGIS profile knows."""
    if crs.authid().startswith("EPSG:"):
        return crs.authid()
    return crs.toWkt(Qgis.CrsWktVariant.Preferred)


def raster_source(layer: QgsRasterLayer) -> RasterSource:
    name, provider = layer.name(), layer.dataProvider()
    require(layer.isValid(), f"The layer '{name}' could not be loaded; check that its file exists.")
    require(
        layer.providerType() == "gdal" and "|option:" not in layer.source(),
        f"The layer '{name}' is a web service or another source whose cell values cannot be read "
        "from a file. Download the data, or export them as a GeoTIFF, and use that.",
    )
    bands = range(1, layer.bandCount() + 1)
    return RasterSource(
        path=absolute_if_file(layer.source()),
        name=name,
        crs="" if layer.crs() == provider.crs() else crs_text(layer.crs()),
        nodata_ranges=tuple(
            (band, _bound(masked.min(), -1), _bound(masked.max(), 1))
            for band in bands
            for masked in provider.userNoDataValues(band)
        ),
        use_file_nodata=all(
            provider.useSourceNoDataValue(band)
            for band in bands
            if provider.sourceHasNoDataValue(band)
        ),
    )


def _bound(value: float, side: int) -> float:
    """QGIS marks the open end of a range with NaN."""
    return side * sys.float_info.max if math.isnan(value) else value


def is_file(value: Any) -> bool:
    try:
        return isinstance(value, str) and Path(value).exists()
    except OSError:
        return False


class _RasterList(QgsProcessingParameterMultipleLayers):
    """The stock check loads each file as a layer, which reads cells to choose a contrast."""

    def checkValueIsAcceptable(self, value: Any, context: QgsProcessingContext = None) -> bool:
        if not is_blank(value) and all(is_file(str(i).partition("|")[0]) for i in as_list(value)):
            return True
        return super().checkValueIsAcceptable(value, context)


class RasterParameter(Parameter):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterLayer(self.name, self.label, optional=self.is_optional)

    def convert(self, value: Any, call: Call) -> Any:
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = value.sink
        source = self._source(call.evaluated(value), call)
        if source.path.startswith(("/vsimem", QgsProcessingUtils.tempFolder())):
            call.info(
                f"The raster '{source.name or Path(source.path).stem}' is temporary, so "
                "settings.json cannot repeat this run later. Save it to a file if you need that."
            )
        return source

    def files(self, call: Call) -> list[str]:
        return [each.path for each in as_list(self.read(call)) if each and is_file(each.path)]

    def _source(self, value: Any, call: Call) -> RasterSource:
        layer, store = value, call.context.temporaryLayerStore()
        if not isinstance(value, QgsMapLayer):
            text = str(value)
            if (chosen := RasterSource(text)).path != text:
                return replace(chosen, path=absolute_if_file(chosen.path))
            must_load = not is_file(text)
            layer = QgsProcessingUtils.mapLayerFromString(text, call.context, must_load, RASTER)
            if layer is None and not must_load:
                return RasterSource(path=absolute_if_file(text))
            if layer is None and call.context.project() is not None:
                layer = call.context.project().mapLayer(text)
        require(
            isinstance(layer, QgsRasterLayer),
            f"{self.name}: '{layer.name() if layer else value}' could not be loaded as a raster.",
        )
        source = raster_source(layer)
        # Processing names a layer that it loads itself by the path up to the first dot.
        is_unnamed = value == layer.source() and store.mapLayer(layer.id()) is not None
        return replace(source, name="") if is_unnamed else source


class RasterListParameter(RasterParameter):
    def create(self) -> QgsProcessingParameterDefinition:
        kind = Qgis.ProcessingSourceType.Raster
        return _RasterList(self.name, self.label, kind, optional=self.is_optional)

    def convert(self, value: Any, call: Call) -> tuple[RasterSource, ...]:
        # One by one, because parameterAsLayerList leaves out whatever fails to load.
        items = (item for part in as_list(value) for item in as_list(part) if not is_blank(item))
        return tuple(RasterParameter.convert(self, item, call) for item in items)
