"""The versions that a report states."""

import platform

import numba
import numpy as np
import rasterio

from ..common.version import PRODUCT, product_version


def versions() -> dict[str, str]:
    return {
        PRODUCT: product_version(),
        "Python": platform.python_version(),
        "numpy": np.__version__,
        "numba": numba.__version__,
        "rasterio": rasterio.__version__,
        "GDAL": rasterio.__gdal_version__,
    }
