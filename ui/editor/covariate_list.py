"""A list in which to tick rasters, and to mark the covariates that hold classes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from qgis.core import QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ...core.common.errors import InputError
from ...core.runtime.calls import call_core
from ...core.settings.sources import RasterSource

USE, CLASSES = 0, 1
SOURCE = Qt.ItemDataRole.UserRole


def project_rasters() -> Iterator[tuple[QgsRasterLayer, Sequence[str]]]:
    """Each layer that is read from a file, with its covariates' names, in the legend's order."""
    for node in QgsProject.instance().layerTreeRoot().findLayers():
        layer = node.layer()
        if isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal":
            names: Sequence[str] = [layer.name()]
            if layer.bandCount() > 1:
                # Should the layer be chosen, reading it will give the cause.
                with suppress(InputError):
                    names = _covariate_names(RasterSource(layer.source(), layer.name()))
            yield layer, names


def layers_named(covariates: Sequence[str]) -> list[str]:
    """The ids of the layers for those covariates that exactly one layer of the project holds."""
    rasters = list(project_rasters())
    found = ([layer.id() for layer, names in rasters if name in names] for name in covariates)
    return list(dict.fromkeys(ids[0] for ids in found if len(ids) == 1))


class CovariateList(QTreeWidget):
    """A source is a layer's id or a file's path. The bands of a stack are listed under it."""

    def __init__(self, asks_classes: bool) -> None:
        super().__init__()
        self.setHeaderLabels(["Raster", "Categorical"])
        self.setAccessibleName("Covariates")
        self.setColumnHidden(CLASSES, not asks_classes)
        self.setSelectionBehavior(QTreeWidget.SelectionBehavior.SelectItems)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(USE, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(CLASSES, QHeaderView.ResizeMode.ResizeToContents)
        for layer, names in project_rasters():
            self._add(layer.id(), layer.name(), names)
        self.itemChanged.connect(self._use_if_marked)

    @property
    def sources(self) -> list[str]:
        return [row.data(USE, SOURCE) for row in self._rows() if _is_ticked(row, USE)]

    @property
    def categorical(self) -> list[str]:
        bands = (band for row in self._rows() if _is_ticked(row, USE) for band in _bands(row))
        return [band.text(USE) for band in bands if _is_ticked(band, CLASSES)]

    def add_file(self, path: str) -> None:
        if all(row.data(USE, SOURCE) != path for row in self._rows()):
            names = _covariate_names(RasterSource(path))
            row = self._add(path, names[0] if len(names) == 1 else path, names)
            row.setToolTip(USE, path)
        self.tick([path, *self.sources], self.categorical)

    def tick(self, sources: Collection[str], categorical: Collection[str]) -> None:
        for row in self._rows():
            for band in _bands(row):
                _tick(band, CLASSES, band.text(USE) in categorical)
            _tick(row, USE, row.data(USE, SOURCE) in sources)

    def tick_all(self, is_ticked: bool) -> None:
        for row in self._rows():
            _tick(row, USE, is_ticked)

    def _add(self, source: str, label: str, names: Sequence[str]) -> QTreeWidgetItem:
        row = QTreeWidgetItem([label])
        row.setData(USE, SOURCE, source)
        _tick(row, USE, False)
        if len(names) > 1:
            row.addChildren([QTreeWidgetItem([name]) for name in names])
        for band in _bands(row):
            _tick(band, CLASSES, False)
        self.addTopLevelItem(row)
        return row

    def _rows(self) -> list[QTreeWidgetItem]:
        return [self.topLevelItem(place) for place in range(self.topLevelItemCount())]

    def _use_if_marked(self, item: QTreeWidgetItem, column: int) -> None:
        if column == CLASSES and _is_ticked(item, CLASSES):
            _tick(item.parent() or item, USE, True)


def _covariate_names(source: RasterSource) -> Sequence[str]:
    return call_core("data.rasters.covariates:covariate_names", [source])


def _bands(row: QTreeWidgetItem) -> list[QTreeWidgetItem]:
    return [row.child(place) for place in range(row.childCount())] or [row]


def _is_ticked(item: QTreeWidgetItem, column: int) -> bool:
    return item.checkState(column) == Qt.CheckState.Checked


def _tick(item: QTreeWidgetItem, column: int, is_ticked: bool) -> None:
    item.setCheckState(column, Qt.CheckState.Checked if is_ticked else Qt.CheckState.Unchecked)
