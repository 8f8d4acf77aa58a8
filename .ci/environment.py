"""Runs a command in a conda-forge environment with QGIS, which it first installs if need be.

    python3 .ci/environment.py [--qgis 3.40] [--tools] COMMAND...

Everything is kept in ${XDG_CACHE_HOME:-~/.cache}/habitatmc. The command gets a QGIS profile of its
own, and finds this checkout as the plugin and the Python package `habitatmc`.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "habitatmc"

MAIN_VERSION = "3.44"
STACK = ["numpy", "scipy", "rasterio", "numba", "matplotlib-base", "jinja2", "scikit-learn"]
CONDA_TOOLS = [
    "distributed",
    "pytest",
    "hypothesis",
    "statsmodels",
    "ruff",
    "mypy",
    "bandit",
    "pip",
]
PYPI_TOOLS = ["playwright"]

FETCH_MICROMAMBA = """
import asyncio, sys, rattler
async def fetch(prefix, cache):
    gateway = rattler.Gateway(cache_dir=cache)
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["micromamba"], gateway, virtual_packages=system)
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)
asyncio.run(fetch(*sys.argv[1:]))
"""
# Some of conda's activation scripts need bash. One has PROJ download datum grids, which would make
# results depend on the network.
ACTIVATE = (
    'for f in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$f"; done; '
    'PROJ_NETWORK=OFF exec "$@"'
)


def run(*command: str | Path, **variables: str) -> None:
    """Run an installer, whose long output is shown only if it fails."""
    done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}\nSet-up stopped: {Path(command[0]).name} failed.")


def micromamba() -> str:
    own = CACHE / "micromamba" / "bin" / "micromamba"
    found = shutil.which("micromamba") or shutil.which(str(own))
    if found:
        return found
    print("Fetching micromamba, with py-rattler from PyPI.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        run(sys.executable, "-m", "pip", "install", "--target", scratch, "py-rattler")
        downloads = Path(scratch, "downloads")
        run(sys.executable, "-c", FETCH_MICROMAMBA, own.parents[1], downloads, PYTHONPATH=scratch)
    return str(own)


def install(version: str, with_tools: bool) -> Path:
    prefix = CACHE / f"qgis-{version}"
    python = "python=3.12" if version == MAIN_VERSION else "python"
    wanted = [f"qgis={version}", python, *STACK, *(CONDA_TOOLS if with_tools else [])]
    present = {record.name.rsplit("-", 2)[0] for record in prefix.glob("conda-meta/*.json")}
    if any(package.split("=")[0] not in present for package in wanted):
        print(f"Installing QGIS {version} and the Python stack in {prefix}.", file=sys.stderr)
        action = ["install", "--freeze-installed"] if present else ["create"]
        options = ["--yes", "--override-channels", "--channel", "conda-forge"]
        places = ["--root-prefix", str(CACHE / "packages"), "--prefix", str(prefix)]
        run(micromamba(), *action, *options, *places, *wanted)
    for package in PYPI_TOOLS if with_tools else []:
        if not any(prefix.glob(f"lib/python3*/site-packages/{package}")):
            run(prefix / "bin" / "python", "-m", "pip", "install", package)
    return prefix


def link_checkout() -> Path:
    """A folder in which the checkout, whatever it is called, appears as `habitatmc`."""
    folder = CACHE / "checkouts" / hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "habitatmc").is_symlink():
        (folder / "habitatmc").symlink_to(CHECKOUT)
    return folder


def make_profile(version: str) -> Path:
    root = CACHE / f"profile-{version}"
    settings = root / "profiles" / "default" / "QGIS" / "QGIS3.ini"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.touch()
    # QGIS switches off a plugin that once failed to load. In its settings, the last line wins.
    if b"habitatmc=true" not in settings.read_bytes():
        with settings.open("ab") as file:
            file.write((CHECKOUT / ".ci" / "profile.ini").read_bytes())
    return root


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--qgis", default=MAIN_VERSION, help="the version of QGIS")
    parser.add_argument("--tools", action="store_true", help="add the test and lint tools")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()

    prefix = install(arguments.qgis, arguments.tools)
    plugins = link_checkout()
    os.environ.update(
        CONDA_PREFIX=str(prefix),
        PATH=f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        PYTHONPATH=str(plugins),
        PYTHONNOUSERSITE="1",
        QGIS_PLUGINPATH=str(plugins),
        QGIS_CUSTOM_CONFIG_PATH=str(make_profile(arguments.qgis)),
    )
    if arguments.command[:1] != ["qgis"]:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.execvp("bash", ["bash", "-c", ACTIVATE, "bash", *arguments.command])


if __name__ == "__main__":
    main()
