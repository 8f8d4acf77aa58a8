"""Finds which Python packages QGIS lacks, and says how to add them. It installs nothing."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from importlib import util
from pathlib import Path

from qgis.core import QgsApplication

from .identity import TITLE

REQUIRED = ("numpy", "scipy", "rasterio", "numba", "matplotlib", "jinja2")
OPTIONAL = ("sklearn", "distributed")
PACKAGE_NAMES = {"sklearn": "scikit-learn"}


def missing(modules: Iterable[str]) -> list[str]:
    return [module for module in modules if util.find_spec(module) is None]


def installation() -> str:
    """How this QGIS was installed, which decides the safe way to add to it."""
    if Path(sys.prefix, "conda-meta").is_dir():
        return "conda"
    if Path("/etc/debian_version").exists():
        return "Debian"
    return {"win32": "OSGeo4W", "darwin": "macOS"}.get(sys.platform, "other")


def advice(modules: Sequence[str], kind: str = "") -> str:
    """One line that names the missing `modules` and the way to get them on this `kind` of QGIS."""
    packages = [PACKAGE_NAMES.get(module, module) for module in modules]
    listed = " ".join(packages)
    kind = kind or installation()
    if kind == "conda":
        how = f'Run: conda install --freeze-installed -p "{sys.prefix}" -c conda-forge {listed}'
    elif kind == "Debian":
        how = f"Run: sudo apt install {' '.join(f'python3-{module}' for module in modules)}"
    elif kind == "OSGeo4W":
        names = ", ".join(f"python3-{package}" for package in packages)
        how = f"Open OSGeo4W Setup from the Start menu, choose Advanced Install and select {names}"
    elif kind == "macOS":
        how = f"In Terminal, run: {_pip_command(listed)}"
    else:
        how = "Add them with the package manager that installed QGIS, not with pip"
    return f"{TITLE} needs {', '.join(packages)}. Close QGIS. {how}"


def _pip_command(packages: str) -> str:
    """Installs into the profile, which QGIS searches for modules, and leaves the app untouched."""
    from importlib import metadata

    python = min(Path(QgsApplication.applicationDirPath()).glob("**/python3*"), default="python3")
    target = Path(QgsApplication.qgisSettingsDirPath(), "python")
    # The profile is searched first, and QGIS may not start with a numpy other than its own.
    pin = "" if missing(["numpy"]) else f" numpy=={metadata.version('numpy')}"
    return f'"{python}" -m pip install --target "{target}" {packages}{pin}'
