"""The science. Imports neither QGIS nor Qt.

The public names load on first use, so that the plugin starts without numpy or numba.
"""

from .common.lazy import on_first_use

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
__getattr__ = on_first_use(__name__, _MODULES)
