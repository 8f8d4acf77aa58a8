"""Writes one map as a float32 GeoTIFF, a window at a time."""

from __future__ import annotations

import errno
import shutil
from pathlib import Path
from types import TracebackType

import numpy as np
import rasterio
from rasterio.windows import Window

from ...common.version import PRODUCT
from ...data.geometry.grid import Grid
from ...data.rasters.files import RASTER_ERRORS

NO_DATA = -9999.0
BLOCK = 256


class MapWriter:
    def __init__(
        self, path: Path, grid: Grid, bands: tuple[str, ...], shape: tuple[int, int], compress: bool
    ) -> None:
        self._path = path
        rows, columns = shape
        # Blocks that match the windows are written once, and need not wait in memory.
        in_strips = columns >= grid.width and rows < BLOCK
        layout = (
            {"blockysize": rows}
            if in_strips
            else {"tiled": True, "blockxsize": BLOCK, "blockysize": BLOCK}
        )
        self._file = rasterio.open(
            path,
            "w",
            driver="GTiff",
            width=grid.width,
            height=grid.height,
            count=len(bands),
            dtype="float32",
            nodata=NO_DATA,
            crs=grid.crs or None,
            transform=grid.transform,
            interleave="band",
            bigtiff="if_safer",
            **layout,
            **({"compress": "deflate", "zlevel": 1} if compress else {}),
        )
        self._file.descriptions = bands
        self._file.update_tags(TIFFTAG_SOFTWARE=PRODUCT)

    def write(self, image: np.ndarray, window: Window) -> None:
        try:
            self._file.write(image, window=window)
        except RASTER_ERRORS as error:
            raise self._failure() from error

    def __enter__(self) -> MapWriter:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._file.close()
        if error is None and not self._is_whole():
            raise self._failure()

    def _is_whole(self) -> bool:
        """GDAL writes its last blocks on closing, and rasterio does not report a failure then."""
        size = self._path.stat().st_size
        try:
            with rasterio.open(self._path) as written:
                for band in written.indexes:
                    for (row, column), _ in written.block_windows(band):
                        start, length = (
                            int(
                                written.get_tag_item(f"BLOCK_{item}_{column}_{row}", "TIFF", band)
                                or 0
                            )
                            for item in ("OFFSET", "SIZE")
                        )
                        if not (start and length and start + length <= size):
                            return False
        except RASTER_ERRORS:
            return False
        return True

    def _failure(self) -> OSError:
        is_full = shutil.disk_usage(self._path.parent).free < 2**22
        return OSError(errno.ENOSPC if is_full else errno.EIO, f"{self._path.name} is incomplete")
