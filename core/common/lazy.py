"""Names things whose modules are slow to import."""

import importlib
from operator import attrgetter
from typing import Any


def imported(address: str, package: str) -> Any:
    """The object at an `address` such as "data.grid:Grid", within `package`."""
    module, name = address.split(":")
    return attrgetter(name)(importlib.import_module(f".{module}", package))
