"""Compilation with numba: the `kernel` decorator, and sixteen-wide arithmetic for kernels."""

from .cache import helper, is_cache_cold, kernel

__all__ = ["helper", "is_cache_cold", "kernel"]
