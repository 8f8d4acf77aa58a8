"""Every method by name. A method's module is imported when it is first used."""

import importlib
import importlib.util

from ..common.errors import require, require_choice
from .method import Method
from .options import FitOptions

# name: (module, attribute)
METHODS = {
    "HEMI": ("hemi", "HEMI"),
    "Maxent": ("maxent", "MAXENT"),
}


def method_named(name: str) -> Method:
    require_choice("METHOD", name, METHODS)
    module, attribute = METHODS[name]
    return getattr(importlib.import_module(f".{module}", __package__), attribute)


def methods_used(options: FitOptions) -> list[Method]:
    """The chosen method, then those that it combines."""
    chosen = method_named(options.method)
    return [chosen, *map(method_named, chosen.members(options))]


def check_installed(options: FitOptions) -> None:
    for method in methods_used(options):
        require(
            not method.needs or importlib.util.find_spec(method.needs),
            f"{method.name} needs scikit-learn, which is not installed.",
        )


def check_response(options: FitOptions, response_type: str) -> None:
    for method in methods_used(options):
        if response_type not in method.response_types:
            suited = [n for n in METHODS if response_type in method_named(n).response_types]
            require(
                False,
                f"{method.name} does not suit this response ({response_type.lower()}); "
                f"these methods do: {', '.join(suited)}.",
            )
