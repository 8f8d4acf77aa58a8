"""The HTML pages. The public names load on first use, since matplotlib is slow to import."""

import importlib
from typing import Any

_MODULES = {
    "Destination": "destination",
    "write_run_report": "run",
    "write_jackknife_report": "jackknife",
    "write_projection_report": "projection",
    "write_attribution_report": "attribution",
    "write_screening_report": "screening",
    "write_batch_report": "batch",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
