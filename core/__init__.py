"""The science. Imports neither QGIS nor Qt.

The public names load on first use, so that the plugin starts without numpy or numba.
"""

from typing import Any

from .common.lazy import imported
from .jobs import RUN_FUNCTIONS

_MODULES = {
    "AreaSource": "settings.sources",
    "PointSource": "settings.sources",
    "RasterSource": "settings.sources",
    "Cancelled": "common.errors",
    "InputError": "common.errors",
    "CovariateNoise": "settings.noise",
    "RunSettings": "settings.run",
    "fit": "models.from_arrays",
    "load_model": "models.model_file",
    "load_settings": "running.settings_file",
}
__all__ = sorted([*_MODULES, *RUN_FUNCTIONS])


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return RUN_FUNCTIONS.get(name) or imported(f"{_MODULES[name]}:{name}", __name__)
