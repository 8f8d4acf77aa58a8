"""Outputs that are point layers, in any format that QGIS writes."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsPoint,
    QgsProcessingDestinationParameter,
    QgsProcessingParameterFeatureSink,
)
from qgis.PyQt.QtCore import QMetaType

from ..core.common.errors import Cancelled, require
from ..core.common.staging import Staging
from .call import Call, on_command_line
from .outputs import Output

if TYPE_CHECKING:
    from ..core.common.tables import Table
    from ..core.data.study import Ledger

# Formats that can be written aside and moved into place when complete.
SINGLE_FILES = (".gpkg", ".csv", ".geojson", ".fgb")
ROWS_AT_A_TIME = 5000


class PointLayer(Output):
    accepts = "points"

    def create(self) -> QgsProcessingDestinationParameter:
        kind = Qgis.ProcessingSourceType.VectorPoint
        return QgsProcessingParameterFeatureSink(
            self.name, self.label, kind, None, True, self.by_default
        )

    def write(self, table: Table, xy: tuple[str, str], crs: str, call: Call, folder: str) -> str:
        """Write a point for each row, and return the layer's source."""
        destination, path = self.given(call), self.read(call)
        if not path and (destination is None or on_command_line()):
            path = str(Path(folder, f"{self.name.lower()}.gpkg"))
        elif not path or Path(path).suffix.lower() not in SINGLE_FILES:
            return self._fill(call.parameters[self.name], table, xy, crs, call)
        with Staging(call.algorithm.vector_files) as staging:
            staged = staging.path(path)
            if staged.suffix.lower() == ".csv":
                table.write(staged)
            else:
                self._fill(str(staged), table, xy, crs, call)
        return path

    def _fill(
        self, destination: Any, table: Table, xy: tuple[str, str], crs: str, call: Call
    ) -> str:
        rows = list(table.rows())
        fields = QgsFields()
        for index, name in enumerate(table.columns):
            fields.append(QgsField(name, _field_type([row[index] for row in rows])))
        sink, layer = call.algorithm.parameterAsSink(
            {self.name: destination},
            self.name,
            call.context,
            fields,
            Qgis.WkbType.Point,
            QgsCoordinateReferenceSystem(crs),
            QgsFeatureSink.SinkFlag.RegeneratePrimaryKey,
        )
        x, y = (list(table.columns).index(name) for name in xy)
        for start in range(0, len(rows), ROWS_AT_A_TIME):
            if call.is_cancelled():
                raise Cancelled
            features = [_feature(fields, row, x, y) for row in rows[start : start + ROWS_AT_A_TIME]]
            is_written = sink.addFeatures(features, QgsFeatureSink.Flag.FastInsert)
            require(is_written, f"{self.name} could not be written: {sink.lastError()}")
        return layer


def _feature(fields: QgsFields, row: tuple[Any, ...], x: int, y: int) -> QgsFeature:
    feature = QgsFeature(fields)
    feature.setAttributes([None if cell != cell else cell for cell in row])
    if math.isfinite(row[x] + row[y]):
        feature.setGeometry(QgsGeometry(QgsPoint(row[x], row[y])))
    return feature


def _field_type(cells: list[Any]) -> QMetaType.Type:
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds == {int}:
        return QMetaType.Type.LongLong
    return QMetaType.Type.Double if kinds and kinds <= {int, float} else QMetaType.Type.QString


DROPPED = PointLayer(
    "DROPPED",
    "Dropped records",
    "The records that were not used, each with the reason.",
    by_default=False,
)


def write_dropped(ledger: Ledger, call: Call, folder: str) -> str:
    return DROPPED.write(ledger.dropped_records, ("x", "y"), ledger.crs, call, folder)
