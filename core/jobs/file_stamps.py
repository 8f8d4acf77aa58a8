"""Tells one state of an input from another without reading all of it."""

from __future__ import annotations

import os
import warnings

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

# QGIS writes these beside a raster that is merely looked at.
SIDECARS = (".aux.xml", ".ovr")


def file_stamps(path: str) -> list[tuple[int, int]] | None:
    """The size and time of each local file behind `path`; None if there is nothing there.

    A raster may be several files, as a VRT is, or none, as one in memory is.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with rasterio.open(path) as raster:
                files = [file for file in raster.files if not file.endswith(SIDECARS)]
    except RasterioError:
        if not os.path.exists(path):  # noqa: PTH110 - never raises
            return None
        files = [path]
    found = map(os.stat, filter(os.path.isfile, files))
    return [(status.st_size, status.st_mtime_ns) for status in found]
