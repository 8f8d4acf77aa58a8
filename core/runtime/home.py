"""Where the runtime is kept. A copy counts only once it has been marked as ready."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..common.errors import InputError
from ..publishing.workspace import InUseError, Workspace
from .pins import edition, has_pins, read_pins

HOME_VARIABLE = "HABITATMC_RUNTIME_HOME"
READY = "ready.txt"
# Short, since a path on Windows may have only 260 characters.
COPY_NAME = re.compile(r"hmc-[0-9a-f]{8}-[0-9a-f]{4}")


def home() -> Path:
    """The folder, among the user's own, that holds the runtime."""
    if chosen := os.environ.get(HOME_VARIABLE):
        return Path(chosen).absolute()
    data = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_DATA_HOME")
    return Path(data or Path.home() / ".local" / "share", "habitatmc")


def python_in(runtime: Path) -> Path:
    return runtime / ("python.exe" if sys.platform == "win32" else "bin/python")


def copies() -> list[Path]:
    """Every runtime in the home: current, outdated or unfinished."""
    return sorted(path for path in home().glob("hmc-*") if COPY_NAME.fullmatch(path.name))


def installed() -> Path | None:
    """The finished runtime that this version of the plugin pins, if there is one."""
    current = f"hmc-{edition(read_pins())}-" if has_pins() else "none"
    return next((path for path in _ready() if path.name.startswith(current)), None)


def is_outdated() -> bool:
    """Whether the only runtime is one that another version of the plugin made."""
    return bool(_ready()) and installed() is None


def new_copy(of_edition: str) -> Path:
    return home() / f"hmc-{of_edition}-{secrets.token_hex(2)}"


def mark_ready(runtime: Path) -> None:
    (runtime / READY).write_text("Habitat Monte Carlo's runtime passed its self-test.\n", "utf-8")


def delete(runtime: Path) -> None:
    """The mark goes first, so that a copy which is only partly deleted is never used."""
    (runtime / READY).unlink(missing_ok=True)
    shutil.rmtree(runtime, ignore_errors=True)


def delete_unfinished() -> None:
    for runtime in set(copies()) - set(_ready()):
        delete(runtime)


@contextmanager
def claimed() -> Iterator[None]:
    """Keep other set-ups out of the home. The system lifts the lock if this process is killed."""
    try:
        workspace = Workspace(home(), "setup")
    except InUseError:
        raise InputError("Another set-up is running. Wait until it has finished.") from None
    with closing(workspace):
        yield


def _ready() -> list[Path]:
    return [path for path in copies() if (path / READY).exists() and python_in(path).exists()]
