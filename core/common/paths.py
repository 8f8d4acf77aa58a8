"""Inputs are named by paths, or by GDAL connection strings that only look like them."""

import os
from pathlib import Path


def absolute_if_file(path: str) -> str:
    """Workers in other processes have another working directory. Anything else stays as it is."""
    is_file = os.path.exists(path)  # noqa: PTH110 - Path.exists raises on a long inline VRT
    return str(Path(path).absolute()) if is_file else path
