"""The HTML pages. The public names load on first use, since matplotlib is slow to import."""

from ..common.lazy import on_first_use

_MODULES = {
    "Destination": "destination",
    "write_run_report": "pages.run",
    "write_jackknife_report": "pages.jackknife",
    "write_projection_report": "pages.projection",
    "write_attribution_report": "pages.attribution",
    "write_screening_report": "pages.screening",
    "write_batch_report": "pages.batch",
}
__all__ = sorted(_MODULES)
__getattr__ = on_first_use(__name__, _MODULES)
