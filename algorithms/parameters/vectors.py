"""Point and polygon parameters. Layers are opened on the main thread and read in the task."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSource,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QUrl, QUrlQuery

from ...core.common.errors import Cancelled, require
from ...core.common.progress import Progress
from ...core.data.tables.containers import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, is_vector_file
from ...core.data.tables.vector_files import read_geometries
from ...core.runtime.calls import call_core
from ...core.settings.kinds import Field, Points, Polygons
from ...core.settings.sources import GEOMETRY_X, GEOMETRY_Y, AreaSource, PointSource
from ...ui.layer_sources import crs_text
from ..call import Call, is_blank
from .plain import Parameter
from .rasters import is_file

PACKED = re.compile(
    r"^(?:/vsi(?:zip|gzip)/)?(.*?\.(?:zip|gz))(?:/([^|]*))?(?:\|.*)?$", re.IGNORECASE
)
COORDINATE_FIELDS = ("X_FIELD", "Y_FIELD")
FEATURES_PER_CHECK = 2000
FEATURES_TO_JUDGE = 500
QT_TIMES = (QDate, QTime, QDateTime)


@dataclass(frozen=True)
class Unread:
    """An input whose features are read later, so that the window does not wait for them."""

    read: Callable[[], Any]


class LayerFeatures:
    """A layer's features as they now stand, for a task to read.

    It is made on the main thread. Asking the layer itself from a task can crash QGIS, and the
    layer may be removed meanwhile. `value` may limit it to a selection, a filter or a number.
    """

    def __init__(self, layer: QgsVectorLayer, value: Any) -> None:
        self.name, self.fields = layer.sourceName(), layer.fields().names()
        self.crs, self.shape = crs_text(layer.crs()), QgsWkbTypes.geometryType(layer.wkbType())
        self._source, self._request = QgsVectorLayerFeatureSource(layer), QgsFeatureRequest()
        self._selected: set[int] | None = None
        self._most: int | None = None
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            if value.selectedFeaturesOnly:
                self._selected = set(layer.selectedFeatureIds())
                self._request.setFilterFids(list(self._selected))
            if value.filterExpression:
                # A request has one filter, so this takes the selection's place in it.
                self._request.setFilterExpression(value.filterExpression)
            self._most = value.featureLimit if value.featureLimit >= 0 else None

    def read(self, fields: list[int], call: Call) -> Iterator[QgsFeature]:
        features = self._source.getFeatures(
            QgsFeatureRequest(self._request).setSubsetOfAttributes(fields)
        )
        chosen = (f for f in features if self._selected is None or f.id() in self._selected)
        for count, feature in enumerate(islice(chosen, self._most)):
            if count % FEATURES_PER_CHECK == 0 and call.is_cancelled():
                raise Cancelled
            yield feature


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
    def open(self, value: Any, call: Call) -> LayerFeatures:
        layer = self.layer(value, call)
        require(
            layer is not None and layer.isValid(),
            f"{self.name}: '{layer.name() if layer is not None else _whole(value, call)}' could "
            "not be loaded; check that it exists and is a vector layer or a table.",
        )
        return LayerFeatures(layer, value)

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
            path = str(_whole(value, call)).partition("|")[0] if value is not None else ""
        else:
            path = _uri_parts(layer).get("path", "")
        return str(Path(path).absolute()) if path and is_file(path) else ""

    def holds_several_layers(self, value: Any, call: Call) -> bool:
        """Whether `value` is the bare path of a file, of which QGIS would read the first layer."""
        layer = self.layer(value, call) if is_file(value) else None
        return layer is not None and layer.isValid() and layer.dataProvider().subLayerCount() > 1


class PolygonsParameter(VectorParameter):
    setting: Polygons

    def create(self) -> QgsProcessingParameterDefinition:
        kinds = [Qgis.ProcessingSourceType.VectorPolygon]
        return QgsProcessingParameterFeatureSource(
            self.name, self.label, kinds, optional=self.is_optional
        )

    def convert(self, value: Any, call: Call) -> Unread:
        if self.holds_several_layers(value, call):
            return Unread(partial(_area_in_file, self.file(call)))
        source = self.open(value, call)
        label = f"{self.name}: '{source.name}'"
        kind = source.shape
        require(kind == Qgis.GeometryType.Polygon, f"{label} is not a layer of polygons.")
        crs = source.crs

        def read() -> AreaSource:
            names = source.fields if self.setting.keeps_all_fields else []
            features = tuple(
                {
                    "type": "Feature",
                    "properties": dict(zip(names, map(_plain, each.attributes()), strict=False)),
                    "geometry": _as_geojson(each.geometry()),
                }
                for each in source.read(list(range(len(names))), call)
            )
            has_polygons = any(each["geometry"] for each in features)
            require(has_polygons, f"{label} has no polygons; check its filter and selection.")
            return AreaSource(crs=crs, geometries=features)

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
            (call.read(name) or "") if self.name in ("OCCURRENCES", "POINTS") else ""
            for name in COORDINATE_FIELDS
        )
        fields = (p for p in call.algorithm.inputs.values() if isinstance(p.setting, Field))
        given = {p.read(call) for p in fields if p.name not in COORDINATE_FIELDS}
        covariates = call.read("COVARIATE_FIELDS") or ()
        given |= {x_field, y_field, *covariates}
        keeps_all = self.setting.keeps_all_fields or call.read("SPECIES_COLUMNS")
        named = None if keeps_all else given - {""}
        if self.name == "POINTS" and not call.given("COVARIATES"):
            # Only the model knows which columns are the covariates.
            covariates = ("",)
        if whole := self._whole_file(value, call):
            whole = replace(
                whole, crs=crs, x_field=x_field, y_field=y_field, covariate_columns=covariates
            )
            return Unread(partial(_points_in_file, whole, self.name, named, call))
        source = self.open(value, call)
        label = f"{self.name}: '{source.name}'"
        features = unread_points(
            source,
            label,
            PointSource(crs=crs, x_field=x_field, y_field=y_field),
            named,
            call,
        )
        if not (x_field or y_field) and (table := self._table_behind(value, call)):
            return Unread(lambda: _most_complete(features.read(), table, label, call))
        return features

    def _whole_file(self, value: Any, call: Call) -> PointSource | None:
        """The file, if it is used whole and the core's reader is the one to read it.

        QGIS loses rows at a stray quote or a title line, and reads only a file's first layer.
        """
        layer, path = self.layer(value, call), self.file(call)
        if layer is None or not layer.isValid():
            return PointSource(path, layer=PointSource(str(value)).layer) if path else None
        is_plain = _is_used_whole(value, layer) and not layer.isSpatial()
        if layer.storageType() == "CSV" and (packed := PACKED.match(layer.source())):
            require(
                is_plain,
                f"{self.name}: '{layer.name()}' is a table inside an archive, from which QGIS can "
                "lose rows; give the whole archive, or unpack it.",
            )
            member = "" if is_file(value) else packed[2] or ""
            return PointSource(str(Path(packed[1]).absolute()), layer=member)
        if self.holds_several_layers(value, call):
            return PointSource(path)
        if is_plain and Path(path).suffix.lower() in WORKBOOK_SUFFIXES:
            return PointSource(path, layer=_uri_parts(layer).get("layerName") or "")
        return (
            PointSource(path) if is_plain and Path(path).suffix.lower() in TEXT_SUFFIXES else None
        )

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


def _uri_parts(layer: QgsVectorLayer) -> dict[str, Any]:
    return QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())


def _points_in_file(
    file: PointSource, label: str, named: Collection[str] | None, call: Call
) -> PointSource:
    """What needs GDAL's own package is read here, since the core's Python may lack that."""
    from ...core.data.tables.columns import in_memory

    if not is_vector_file(file.path) and not file.path.lower().endswith(WORKBOOK_SUFFIXES):
        return file
    points = in_memory(file, label, Progress(call))
    return replace(points, columns=_needed(points.columns or {}, named))


def _as_geojson(shape: QgsGeometry) -> str | None:
    flat = [] if shape.isEmpty() else shape.coerceToType(Qgis.WkbType.MultiPolygon)
    return flat[0].asJson() if flat else None


def _area_in_file(path: str) -> AreaSource:
    geometries, crs = read_geometries(path, "")
    return AreaSource(crs=crs, geometries=tuple(geometries))


def _needed(columns: dict[str, Any], named: Collection[str] | None) -> dict[str, Any]:
    """The columns that bear on a run, so that its copy of the records has no others."""
    from ...core.data.tables.columns import fields_that_matter

    if named is None:
        return columns
    places = [name for name in (GEOMETRY_X, GEOMETRY_Y) if name in columns]
    return {name: columns[name] for name in fields_that_matter(columns, [*named, *places])}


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
    source: LayerFeatures,
    label: str,
    table: PointSource,
    named: Collection[str] | None,
    call: Call,
) -> Unread:
    """`table` says how to find the coordinates if they are not in the geometry.

    `named` are the fields that settings name, or None to keep every field.
    """
    kind = source.shape
    in_geometry = kind != Qgis.GeometryType.Null and not (table.x_field or table.y_field)
    require(
        not in_geometry or kind in (Qgis.GeometryType.Point, Qgis.GeometryType.Unknown),
        f"{label} holds lines or polygons; give points, such as their centroids.",
    )
    crs = source.crs
    all_fields = source.fields

    def columns_of(fields: list[str], most: int | None = None) -> dict[str, Any]:
        indexes = [all_fields.index(field) for field in fields]
        rows: list[Sequence[Any]] = []
        for feature in islice(source.read(indexes, call), most):
            cells = feature.attributes()
            row = [_plain(cells[index]) for index in indexes]
            rows += [(*row, *xy) for xy in _places(feature, label)] if in_geometry else [row]
        require(rows, f"{label} has no records; check its filter and selection.")
        names = [*fields, GEOMETRY_X, GEOMETRY_Y] if in_geometry else fields
        return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))

    def read() -> PointSource:
        # The first rows rule out most fields, which are then never read.
        likely = _needed(columns_of(all_fields, FEATURES_TO_JUDGE), named)
        columns = _needed(columns_of([name for name in all_fields if name in likely]), named)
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
