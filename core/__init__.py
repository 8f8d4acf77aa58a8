"""The science. Imports neither QGIS nor Qt.

The public names load on first use, so that the plugin starts without numpy or numba.
"""

from .common.lazy import on_first_use

_MODULES = {
    "AreaSource": "settings.sources",
    "PointSource": "settings.sources",
    "RasterSource": "settings.sources",
    "Cancelled": "common.errors",
    "InputError": "common.errors",
    "CovariateNoise": "settings.run",
    "RunSettings": "settings.run",
    "fit": "models.from_arrays",
    "load_model": "models.model_file",
    "load_settings": "running.settings_file",
    "run_monte_carlo": "jobs.montecarlo.work",
    "run_fit": "jobs.montecarlo.work",
    "run_sensitivity": "jobs.montecarlo.work",
    "run_jackknife": "jobs.jackknife.work",
    "run_projection": "jobs.project.work",
    "run_attribution": "jobs.attribution.work",
    "run_batch": "jobs.batch.work",
}
__all__ = sorted(_MODULES)
__getattr__ = on_first_use(__name__, _MODULES)
