"""Inputs are named by paths, or by GDAL connection strings that only look like them."""

import os
from pathlib import Path


def is_file(text: object) -> bool:
    """Whether it is the path of a file or a folder that exists."""
    # Path.exists raises on a long text, such as an inline VRT.
    return isinstance(text, str) and os.path.exists(text)  # noqa: PTH110


def absolute_if_file(path: str) -> str:
    """Workers in other processes have another working directory. Anything else stays as it is."""
    return str(Path(path).absolute()) if is_file(os.fspath(path)) else path
