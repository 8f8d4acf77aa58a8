"""Names things whose modules are slow to import."""

import importlib
from typing import Any


def imported(address: str, package: str) -> Any:
    """The object at an `address` such as "data.grid:Grid", within `package`."""
    module, name = address.split(":")
    return getattr(importlib.import_module(f".{module}", package), name)
