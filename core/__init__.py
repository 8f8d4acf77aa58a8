"""The science. Imports neither QGIS nor Qt.

The public names load on first use, so that the plugin starts without numpy or numba.
"""

import importlib
from typing import Any

_MODULES = {
    "AreaSource": "data.sources",
    "PointSource": "data.sources",
    "RasterSource": "data.sources",
    "Cancelled": "common.errors",
    "InputError": "common.errors",
    "CovariateNoise": "simulation.settings",
    "RunSettings": "simulation.settings",
    "fit": "models.api",
    "load_model": "models.storage",
    "load_settings": "jobs.settings_file",
    "run_monte_carlo": "jobs.montecarlo",
    "run_fit": "jobs.montecarlo",
    "run_sensitivity": "jobs.montecarlo",
    "run_jackknife": "jobs.jackknife",
    "run_projection": "jobs.projection",
    "run_attribution": "jobs.attribution",
    "run_batch": "jobs.batch",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
