"""Point and polygon parameters. Layers are opened on the main thread and read in the task."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSource,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QUrl, QUrlQuery

from ...core.common.errors import Cancelled, require
from ...core.runtime.calls import call_core
from ...core.settings.kinds import Field, Points
from ...core.settings.sources import GEOMETRY_X, GEOMETRY_Y, AreaSource, PointSource
from ..call import Call, is_blank
from .plain import Parameter
from .rasters import crs_text, is_file

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
PACKED = re.compile(r"\.(zip|gz)\b", re.IGNORECASE)
COORDINATE_FIELDS = ("X_FIELD", "Y_FIELD")
FEATURES_PER_CHECK = 2000
QT_TIMES = (QDate, QTime, QDateTime)


@dataclass(frozen=True)
class Unread:
    """An input whose features are read later, so that the window does not wait for them."""

    read: Callable[[], Any]


class CrsParameter(Parameter):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterCrs(self.name, self.label, optional=True)

    def convert(self, value: Any, call: Call) -> str:
        crs = call.algorithm.parameterAsCrs(call.parameters, self.name, call.context)
        require(
            crs.isValid() or not isinstance(value, str), f"{self.name}: '{value}' is not a CRS."
        )
        return crs_text(crs)


class VectorParameter(Parameter):
    def open(self, value: Any, call: Call) -> QgsProcessingFeatureSource:
        source = call.algorithm.parameterAsSource(call.parameters, self.name, call.context)
        layer = self.layer(value, call)
        require(
            source is not None and (layer is None or layer.isValid()),
            f"{self.name}: '{layer.name() if layer is not None else _whole(value, call)}' could "
            "not be loaded; check that it exists and is a vector layer or a table.",
        )
        return source

    def layer(self, value: Any, call: Call) -> QgsVectorLayer | None:
        whole = {self.name: _whole(value, call)}
        return call.algorithm.parameterAsVectorLayer(whole, self.name, call.context)

    def files(self, call: Call) -> list[str]:
        return [self.file(call)]

    def file(self, call: Call) -> str:
        """The file that holds the layer, if one does."""
        value = call.given(self.name)
        layer = None if value is None else self.layer(value, call)
        if layer is None:
            path = _whole(value, call)
        else:
            parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
            path = parts.get("path")
        return str(Path(path).absolute()) if path and is_file(path) else ""


class PolygonsParameter(VectorParameter):
    def create(self) -> QgsProcessingParameterDefinition:
        kinds = [Qgis.ProcessingSourceType.VectorPolygon]
        return QgsProcessingParameterFeatureSource(self.name, self.label, kinds, optional=True)

    def convert(self, value: Any, call: Call) -> Unread:
        source = self.open(value, call)
        label = f"{self.name}: '{source.sourceName()}'"
        kind = QgsWkbTypes.geometryType(source.wkbType())
        require(kind == Qgis.GeometryType.Polygon, f"{label} is not a layer of polygons.")
        crs = crs_text(source.sourceCrs())

        def read() -> AreaSource:
            shapes = (f.geometry() for f in _features(source, [], call))
            geometries = tuple(
                json.loads(flat.asJson())
                for shape in shapes
                if not shape.isEmpty()
                for flat in shape.coerceToType(Qgis.WkbType.MultiPolygon)
            )
            require(geometries, f"{label} has no polygons; check its filter and selection.")
            return AreaSource(crs=crs, geometries=geometries)

        return Unread(read)


class PointsParameter(VectorParameter):
    setting: Points

    def create(self) -> QgsProcessingParameterDefinition:
        # With points named as a type too, the dialog would list no tables.
        kinds = [Qgis.ProcessingSourceType.Vector]
        return QgsProcessingParameterFeatureSource(
            self.name, self.label, kinds, optional=self.is_optional
        )

    def convert(self, value: Any, call: Call) -> PointSource | Unread:
        crs = call.read("OCCURRENCES_CRS") or ""
        x_field, y_field = (
            (call.read(name) or "") if self.name == "OCCURRENCES" else ""
            for name in COORDINATE_FIELDS
        )
        if path := self._text_file(value, call):
            return PointSource(path=path, crs=crs, x_field=x_field, y_field=y_field)
        source = self.open(value, call)
        fields = (p for p in call.algorithm.inputs.values() if isinstance(p.setting, Field))
        named = {p.read(call) for p in fields if p.name not in COORDINATE_FIELDS}
        named |= {x_field, y_field}
        label = f"{self.name}: '{source.sourceName()}'"
        features = unread_points(
            source,
            label,
            PointSource(crs=crs, x_field=x_field, y_field=y_field),
            source.fields().names() if self.setting.keeps_all_fields else named - {""},
            call,
        )
        if not (x_field or y_field) and (table := self._table_behind(value, call)):
            return Unread(lambda: _most_complete(features.read(), table, label, call))
        return features

    def _text_file(self, value: Any, call: Call) -> str:
        """The path of a plain table that is used whole, or else nothing.

        The core reads those itself, because QGIS loses rows at a stray quote or a title line.
        """
        layer, path = self.layer(value, call), self.file(call)
        suffix = Path(path).suffix.lower()
        if layer is None:
            is_other_format = QgsVectorFileWriter.driverForExtension(suffix)
            return path if suffix in TEXT_SUFFIXES or not is_other_format else ""
        require(
            not (layer.storageType() == "CSV" and PACKED.search(layer.source())),
            f"{self.name}: '{layer.name()}' is a table inside an archive, from which QGIS can "
            "lose rows; unpack it, and give the table itself.",
        )
        is_plain = _is_used_whole(value, layer) and not layer.isSpatial()
        return path if suffix in TEXT_SUFFIXES and is_plain else ""

    def _table_behind(self, value: Any, call: Call) -> PointSource | None:
        """The file of a delimited-text layer of points that is used whole."""
        layer = self.layer(value, call)
        if layer is None or layer.providerType() != "delimitedtext":
            return None
        query = QUrlQuery(QUrl(layer.source()))
        decoded = QUrl.ComponentFormattingOption.FullyDecoded
        x_field, y_field = (query.queryItemValue(key, decoded) for key in ("xField", "yField"))
        if not (x_field and y_field and _is_used_whole(value, layer)):
            return None
        crs = crs_text(layer.crs()) or call.read("OCCURRENCES_CRS") or ""
        return PointSource(self.file(call), crs, x_field, y_field)


def _most_complete(points: PointSource, table: PointSource, label: str, call: Call) -> PointSource:
    """The layer's points, unless QGIS lost some rows of its table."""
    shown = sum(map(math.isfinite, (points.columns or {})[GEOMETRY_X]))
    present = call_core("data.occurrences.records:count_located", table)
    if present <= shown:
        return points
    call.warn(
        f"{label} shows {shown:,} points, but its file has {present:,}, so the file is used. "
        "QGIS loses rows at a stray quote."
    )
    return table


def unread_points(
    source: QgsProcessingFeatureSource,
    label: str,
    table: PointSource,
    named: Collection[str],
    call: Call,
) -> Unread:
    """`table` says how to find the coordinates if they are not in the geometry."""
    kind = QgsWkbTypes.geometryType(source.wkbType())
    in_geometry = kind != Qgis.GeometryType.Null and not (table.x_field or table.y_field)
    require(
        not in_geometry or kind in (Qgis.GeometryType.Point, Qgis.GeometryType.Unknown),
        f"{label} holds lines or polygons; give points, such as their centroids.",
    )
    crs = crs_text(source.sourceCrs())
    all_fields, has_response = source.fields().names(), call.read("RESPONSE_FIELD")

    def read() -> PointSource:
        from ...core.data.tables.text_tables import plain_name

        wanted = set(map(plain_name, named))
        # The core warns of fields of 0 and 1, which may mark absences.
        binary = [] if has_response else _binary_fields(source, call)
        known = [f for f in all_fields if call_core("data.tables.columns:is_known_column", f)]
        fields = [f for f in all_fields if plain_name(f) in wanted or f in known or f in binary]
        if wanted - set(map(plain_name, fields)) or not (in_geometry or fields):
            # Something is missing, and the core's message lists what there is.
            fields = all_fields
        indexes = [all_fields.index(field) for field in fields]
        rows: list[Sequence[Any]] = []
        for feature in _features(source, indexes, call):
            cells = feature.attributes()
            row = [_plain(cells[index]) for index in indexes]
            rows += [(*row, *xy) for xy in _places(feature, label)] if in_geometry else [row]
        require(rows, f"{label} has no records; check its filter and selection.")
        names = [*fields, GEOMETRY_X, GEOMETRY_Y] if in_geometry else fields
        columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
        if in_geometry:
            return PointSource("", crs or table.crs, GEOMETRY_X, GEOMETRY_Y, columns)
        return PointSource("", table.crs, table.x_field, table.y_field, columns)

    return Unread(read)


def _whole(value: Any, call: Call) -> Any:
    """The layer or path behind a selection."""
    is_definition = isinstance(value, QgsProcessingFeatureSourceDefinition)
    return call.evaluated(value.source) if is_definition else value


def _is_used_whole(value: Any, layer: QgsVectorLayer) -> bool:
    is_part = isinstance(value, QgsProcessingFeatureSourceDefinition) and (
        value.selectedFeaturesOnly or value.filterExpression or value.featureLimit != -1
    )
    is_changed = layer.isModified() or layer.fields() != layer.dataProvider().fields()
    return not (is_part or layer.subsetString() or is_changed)


def _features(
    source: QgsProcessingFeatureSource, fields: list[int], call: Call
) -> Iterator[QgsFeature]:
    request = QgsFeatureRequest().setSubsetOfAttributes(fields)
    unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
    for count, feature in enumerate(source.getFeatures(request, unchecked)):
        if count % FEATURES_PER_CHECK == 0 and call.is_cancelled():
            raise Cancelled
        yield feature


def _binary_fields(source: QgsProcessingFeatureSource, call: Call) -> list[str]:
    from ...core.data.tables.text_tables import HEAD_LINES

    names = source.fields().names()
    features = islice(_features(source, list(range(len(names))), call), HEAD_LINES)
    rows = [feature.attributes() for feature in features]
    columns = {name: [_plain(row[i]) for row in rows] for i, name in enumerate(names)}
    return [n for n in names if call_core("data.occurrences.records:is_zero_or_one", columns[n])]


def _places(feature: QgsFeature, label: str) -> list[tuple[float, float]]:
    """A record without a place is kept, so that the ledger counts it."""
    geometry = feature.geometry()
    if geometry.isEmpty():
        return [(math.nan, math.nan)]
    require(geometry.type() == Qgis.GeometryType.Point, f"{label} holds more than points.")
    return [(vertex.x(), vertex.y()) for vertex in geometry.vertices()]


def _plain(cell: Any) -> Any:
    """A value that holds nothing of Qt's."""
    if is_blank(cell):
        return None
    if isinstance(cell, int | float):
        return int(cell) if isinstance(cell, bool) else cell
    return cell.toString(Qt.DateFormat.ISODate) if isinstance(cell, QT_TIMES) else str(cell)
