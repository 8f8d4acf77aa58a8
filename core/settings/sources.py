"""Where each input is, with whatever QGIS knows about it that the file does not say."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

# The columns that hold a layer's geometry, when its points are handed over in memory.
GEOMETRY_X, GEOMETRY_Y = "geometry_x", "geometry_y"


@dataclass(frozen=True)
class RasterSource:
    """A raster, where its path alone is not enough.

    `path` is anything that GDAL opens. `name` names the covariate in place of the file's name.
    `crs`, such as "EPSG:21781", replaces the file's. `nodata_ranges` holds (band, lowest, highest)
    of further values to mask, and `use_file_nodata` says whether the file's own marker counts.

    >>> RasterSource("wc2.1_10m_bio_1.tif", name="temperature").name
    'temperature'
    """

    path: str
    name: str = ""
    crs: str = ""
    nodata_ranges: tuple[tuple[int, float, float], ...] = ()
    use_file_nodata: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "nodata_ranges", tuple(map(tuple, self.nodata_ranges)))


@dataclass(frozen=True)
class PointSource:
    """Points: a table at `path`, or `columns` already in memory as lists or arrays by name.

    Coordinate columns are found by name unless `x_field` and `y_field` are given. `crs` is that of
    the coordinates; without it, the log says which was assumed.

    >>> PointSource(crs="EPSG:4326", columns={"lon": [-65.4], "lat": [-10.4]}).crs
    'EPSG:4326'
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
