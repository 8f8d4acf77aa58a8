"""Chooses the newest files for the runtime on each platform, and writes resources/runtime/.

    make pins

It needs uv, and has micromamba choose Python's own files from conda-forge.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile

import tomllib
from environment import micromamba

from habitatmc.core.runtime.pins import PINS_FOLDER, Pin, megabytes
from habitatmc.core.runtime.requirements import REQUIREMENTS

PYTHON = "3.12"
MICROMAMBA = "2.5.0"
CHANNEL = "https://conda.anaconda.org/conda-forge"
PLATFORMS = {
    "linux-64": "x86_64-manylinux_2_28",
    "linux-aarch64": "aarch64-manylinux_2_28",
    "osx-64": "x86_64-apple-darwin",
    "osx-arm64": "aarch64-apple-darwin",
    "win-64": "x86_64-pc-windows-msvc",
}
# docs/install.md states these.
OLDEST_SYSTEMS = {
    "CONDA_OVERRIDE_GLIBC": "2.28",
    "CONDA_OVERRIDE_LINUX": "4.18",
    "CONDA_OVERRIDE_OSX": "12.0",
    "CONDA_OVERRIDE_WIN": "10",
    "MACOSX_DEPLOYMENT_TARGET": "12.0",
}


def output_of(*command: str, given: str = "") -> str:
    variables = {**os.environ, **OLDEST_SYSTEMS}
    return subprocess.check_output(command, env=variables, input=given, text=True)


def conda_pins(platform: str, wanted: str, root: str) -> list[Pin]:
    """`wanted` and all that it needs, each after what it depends on."""
    places = "--root-prefix", root, "--prefix", f"{root}/nowhere", "--platform", platform
    options = "--dry-run", "--json", "--yes", "--override-channels", "--channel", "conda-forge"
    plan = json.loads(output_of(micromamba(), "create", *options, *places, wanted))
    return [
        Pin(record["sha256"], record["size"], f"{CHANNEL}/{record['subdir']}/{record['fn']}")
        for record in plan["actions"]["LINK"]
        if record["name"] not in ("pip", "setuptools", "wheel", "packaging")
    ]


def wheel_pins(platform: str) -> list[Pin]:
    wanted = "\n".join(f"{each.package}>={each.oldest}" for each in REQUIREMENTS)
    target = "--python-version", PYTHON, "--python-platform", PLATFORMS[platform]
    options = "--quiet", "--only-binary", ":all:", "--format", "pylock.toml"
    lock = output_of(
        sys.executable, "-m", "uv", "pip", "compile", "-", *target, *options, given=wanted
    )
    # Of the wheels that fit, the largest is the compiled one.
    wheels = (max(p["wheels"], key=lambda w: w["size"]) for p in tomllib.loads(lock)["packages"])
    return [Pin(wheel["hashes"]["sha256"], wheel["size"], wheel["url"]) for wheel in wheels]


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        for platform in PLATFORMS:
            # Windows needs no installer. Elsewhere it runs without the packages that it lists.
            pins = conda_pins(platform, f"micromamba={MICROMAMBA}", root)
            pins = [pin for pin in pins if pin.is_installer and platform != "win-64"]
            pins += conda_pins(platform, f"python={PYTHON}", root) + wheel_pins(platform)
            lines = ["# SHA-256, bytes and address. Written by `make pins`."]
            lines += [f"{pin.sha256} {pin.size} {pin.url}" for pin in pins]
            (PINS_FOLDER / f"{platform}.txt").write_text("\n".join(lines) + "\n", "utf-8")
            print(f"{platform}: {len(pins)} files, {megabytes(pins)} MB")


if __name__ == "__main__":
    main()
