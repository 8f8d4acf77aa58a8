"""Outputs that are point layers, in any format that QGIS writes."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingDestinationParameter,
    QgsProcessingParameterFeatureSink,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ..core.common.errors import require
from ..core.common.progress import Progress
from ..core.publishing.staging import Staging
from .call import Call, on_command_line
from .outputs import Output

if TYPE_CHECKING:
    from ..core.data.study import Ledger
    from ..core.data.tables.point_tables import PointTable

# QGIS's form for a destination that is not a plain file, such as memory: or ogr:dbname=...
PROVIDER = re.compile(r"\w{3,}:")
SHAPEFILE_EXTRAS = (".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx")
FIELD_TYPES = {
    int: QMetaType.Type.LongLong,
    float: QMetaType.Type.Double,
    str: QMetaType.Type.QString,
}


class PointLayer(Output):
    accepts = "points"

    def create(self) -> QgsProcessingDestinationParameter:
        kind = Qgis.ProcessingSourceType.VectorPoint
        return QgsProcessingParameterFeatureSink(
            self.name, self.label, kind, None, True, self.by_default
        )

    def read(self, call: Call) -> str | None:
        """A destination that is not a plain file has no path, so it gives ""."""
        path, destination = super().read(call), str(self.given(call))
        if PROVIDER.match(destination):
            self._refuse_input_table(destination, call)
            return ""
        if path:
            # QGIS would add the extension itself, after the check that no input is overwritten.
            path += "" if QgsVectorFileWriter.driverForExtension(Path(path).suffix) else ".gpkg"
            # Reserving it refuses a place that cannot be written, before any long work.
            with Staging() as staging:
                staging.path(path)
        return path

    def _refuse_input_table(self, destination: str, call: Call) -> None:
        uri = QgsDataSourceUri(destination.removeprefix("ogr:"))
        file = Path(uri.database())
        if destination.startswith("ogr:") and Staging(call.algorithm.input_files).is_input(file):
            tables = QgsProviderRegistry.instance().querySublayers(str(file))
            require(
                uri.table() and uri.table().lower() not in (t.name().lower() for t in tables),
                f"{self.name} would overwrite '{uri.table()}' in an input, {file}; "
                "give the layer a new name.",
            )

    def write(self, points: PointTable, call: Call, folder: str, progress: Progress) -> str:
        """Write a point for each row, and return the layer's source."""
        destination, path = self.given(call), self.read(call)
        if not path:
            # A temporary layer would not outlast qgis_process.
            is_fleeting = on_command_line() and not PROVIDER.match(str(destination))
            if destination is not None and not is_fleeting:
                return self._fill(call.parameters[self.name], points, call, progress)
            path = str(Path(folder, f"{self.name.lower()}.gpkg"))
        with Staging(call.algorithm.input_files) as staging:
            staged = staging.path(path)
            if staged.suffix.lower() == ".csv":
                points.write_csv(staged, progress)
            else:
                self._fill(str(staged), points, call, progress)
                # Some formats are written as they close, and a failure then goes unreported.
                require(
                    _holds(staged, points.count),
                    f"{self.name} could not be written whole; the disk may be full.",
                )
            # Some formats, such as shapefiles, are several files.
            companions = {Path(path).with_name(f.name) for f in staged.parent.iterdir()}
            for companion in companions - {Path(path).with_name(staged.name)}:
                staging.path(companion)
        if staged.suffix.lower() == ".shp":
            # An index or CRS left by the shapefile that this one replaced would mislead QGIS.
            for stale in set(map(Path(path).with_suffix, SHAPEFILE_EXTRAS)) - companions:
                with suppress(OSError):
                    stale.unlink()
        return path

    def _fill(self, destination: Any, points: PointTable, call: Call, progress: Progress) -> str:
        fields = QgsFields()
        for name, kind in points.types.items():
            fields.append(QgsField(name, FIELD_TYPES[kind]))
        sink, layer = call.algorithm.parameterAsSink(
            {self.name: destination},
            self.name,
            call.context,
            fields,
            Qgis.WkbType.Point,
            QgsCoordinateReferenceSystem(points.crs),
            QgsFeatureSink.SinkFlag.RegeneratePrimaryKey,
        )
        x, y = map(list(points.types).index, (points.x, points.y))
        is_written = all(
            sink.addFeatures([_feature(row, x, y) for row in rows], QgsFeatureSink.Flag.FastInsert)
            for rows in points.batches(progress)
        )
        require(
            is_written and sink.flushBuffer(),
            f"{self.name} could not be written: {sink.lastError()}",
        )
        return layer


def _holds(path: Path, count: int) -> bool:
    options = QgsVectorLayer.LayerOptions(False)
    options.skipCrsValidation = True
    # Some formats cannot hold an empty layer.
    return not count or QgsVectorLayer(str(path), "", "ogr", options).featureCount() == count


def _feature(row: tuple[Any, ...], x: int, y: int) -> QgsFeature:
    feature = QgsFeature()
    feature.setAttributes([None if cell != cell else cell for cell in row])
    if math.isfinite(row[x] + row[y]):
        feature.setGeometry(QgsGeometry.fromPointXY(QgsPointXY(row[x], row[y])))
    return feature


DROPPED = PointLayer(
    "DROPPED",
    "Dropped records",
    "The records that were not used, each with the reason.",
    by_default=False,
)


def write_dropped(ledger: Ledger, call: Call, folder: str, progress: Progress) -> str:
    from ..core.data.tables.point_tables import PointTable

    return DROPPED.write(PointTable.of_dropped(ledger), call, folder, progress)
