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

from ..core.common.errors import require
from .call import Call, on_command_line
from .outputs import Output

if TYPE_CHECKING:
    from ..core.common.tables import Table


class PointLayer(Output):
    accepts = "points"

    def create(self) -> QgsProcessingDestinationParameter:
        kind = Qgis.ProcessingSourceType.VectorPoint
        return QgsProcessingParameterFeatureSink(
            self.name, self.label, kind, None, True, self.by_default
        )

    def read(self, call: Call) -> str | None:
        path = super().read(call)
        # QGIS would empty the file as it opens it.
        inputs = {Path(source).resolve() for source in call.vector_files()}
        require(
            not path or Path(path).resolve() not in inputs,
            f"The output {path} would overwrite an input; choose another path.",
        )
        return path

    def write(self, table: Table, xy: tuple[str, str], crs: str, call: Call, folder: str) -> str:
        """Write a point for each row, and return the layer."""
        destination = self.given(call)
        if not self.read(call) and (destination is None or on_command_line()):
            destination = str(Path(folder, f"{self.name.lower()}.gpkg"))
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
        for row in rows:
            feature = QgsFeature(fields)
            feature.setAttributes([None if cell != cell else cell for cell in row])
            if math.isfinite(row[x] + row[y]):
                feature.setGeometry(QgsGeometry(QgsPoint(row[x], row[y])))
            is_written = sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert)
            require(is_written, f"{self.name} could not be written: {sink.lastError()}")
        return layer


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
