"""Where each input is, with whatever QGIS knows about it that the file does not say."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class RasterSource:
    """`path` is anything that GDAL opens. `crs`, when given, replaces the file's.

    `nodata_ranges` holds (band, lowest, highest) of further values to mask, as QGIS shows them.
    """

    path: str
    name: str = ""
    crs: str = ""
    nodata_ranges: tuple[tuple[int, float, float], ...] = ()
    use_file_nodata: bool = True


@dataclass(frozen=True)
class PointSource:
    """A delimited text file at `path`, or `columns` already in memory.

    Coordinate columns are found by name unless `x_field` and `y_field` are given.
    """

    path: str = ""
    crs: str = ""
    x_field: str = ""
    y_field: str = ""
    columns: dict[str, Any] | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class AreaSource:
    """A GeoJSON file of polygons at `path`, or GeoJSON `geometries` already in memory."""

    path: str = ""
    crs: str = ""
    geometries: tuple[dict[str, Any], ...] | None = field(default=None, repr=False, compare=False)
