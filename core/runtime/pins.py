"""The exact files that make up the runtime on each kind of computer. `make pins` chooses them."""

from __future__ import annotations

import hashlib
import os
import platform
import sys
from typing import NamedTuple

from ..common.errors import require
from ..common.version import PACKAGE_ROOT

PINS_FOLDER = PACKAGE_ROOT / "resources" / "runtime"
MIRROR_VARIABLE = "HABITATMC_MIRROR"
NO_RUNTIME = (
    "There is no runtime for this kind of computer. Install the packages in another Python, and "
    "give its path in the variable HABITATMC_PYTHON."
)


class Pin(NamedTuple):
    """One file to download. `size` is in bytes."""

    sha256: str
    size: int
    url: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def source(self) -> str:
        """Where to get it: from its publisher, or from the mirror that the user has named."""
        mirror = os.environ.get(MIRROR_VARIABLE)
        return f"{mirror.rstrip('/')}/{self.name}" if mirror else self.url

    @property
    def is_installer(self) -> bool:
        return self.name.startswith("micromamba-")

    @property
    def is_wheel(self) -> bool:
        return self.name.endswith(".whl")


def this_platform() -> str:
    """This kind of computer, by conda's name for it, such as "osx-arm64"."""
    if sys.platform == "win32":
        return "win-64"
    if sys.platform == "darwin":
        # Only the kernel's name tells an Intel build of QGIS that it runs on Apple silicon.
        return "osx-arm64" if "ARM64" in platform.version().upper() else "osx-64"
    return f"{sys.platform}-{platform.machine().replace('x86_64', '64')}"


def has_pins() -> bool:
    return (PINS_FOLDER / f"{this_platform()}.txt").is_file()


def read_pins(kind: str = "") -> list[Pin]:
    """The files for a `kind` of computer, by default this one, in the order of installing."""
    require(kind or has_pins(), NO_RUNTIME)
    lines = (PINS_FOLDER / f"{kind or this_platform()}.txt").read_text("utf-8").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return [Pin(sha256, int(size), url) for sha256, size, url in rows]


def edition(pins: list[Pin]) -> str:
    """A short name that changes whenever a pin does."""
    return hashlib.sha256(" ".join(pin.sha256 for pin in pins).encode()).hexdigest()[:8]


def megabytes(pins: list[Pin]) -> int:
    return round(sum(pin.size for pin in pins) / 1e6)
