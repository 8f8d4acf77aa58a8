"""Kernels are compiled once and kept in the user's cache, since the plugin may be read-only.

numba notices a change only in a kernel's own file. So a kernel may call helpers in its own file
and in this package, whose text is part of the cache folder's name, and nothing else.
"""

import hashlib
import os
import sys
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps, loads


class _CheckedCode(CompileResultCacheImpl):
    """Damaged machine code would load, and then crash or give wrong numbers."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        content = dumps(super().reduce(compiled))
        return zlib.crc32(content), content

    def rebuild(self, context: Any, saved: tuple[int, bytes]) -> Any:
        checksum, content = saved
        is_whole = zlib.crc32(content) == checksum
        return super().rebuild(context, loads(content)) if is_whole else None


class _MendingCache(FunctionCache):
    """A kernel that cannot be loaded is compiled again, and one that cannot be saved still runs."""

    _impl_class = _CheckedCode

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba's own method first loads its whole compiler, which is slow and not needed.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use. It releases the GIL, so thread pools run it in parallel."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # numba reads this setting as a cache is made; other plugins must find it as they left it.
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder())
    try:
        compiled._cache = _MendingCache(function)
    finally:
        numba.config.CACHE_DIR = theirs
    return compiled


def helper(function: Callable[..., Any]) -> Any:
    """A function that only kernels call, and that is compiled into them."""
    return numba.njit(
        error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)


def is_cache_cold() -> bool:
    return not any(cache_folder().glob("*/*.nbi"))


@cache
def cache_folder() -> Path:
    # Cached code refers to modules by name, so a copy imported under another name needs its own.
    digest = hashlib.sha256(f"{__name__} {numba.__version__} {sys.version}".encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    root = os.environ.get("NUMBA_CACHE_DIR") or Path(home or Path.home() / ".cache")
    folder = Path(root, "habitatmc", "kernels", digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return Path(tempfile.mkdtemp(prefix="habitatmc-kernels-"))
    return folder
