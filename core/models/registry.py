"""Every method by name. A method's module is imported when it is first used."""

import importlib
import importlib.util

from ..common.errors import InputError, require_choice
from ..settings.fitting import FitOptions
from ..settings.methods import BASE_METHOD_NAMES
from .method import Method

# name: (module, attribute)
METHODS = {
    "HEMI": ("hemi.method", "HEMI"),
    "Maxent": ("maxent.method", "MAXENT"),
    "Linear": ("regression.methods", "LINEAR"),
    "GLM": ("regression.methods", "GLM"),
    "GAM": ("regression.methods", "GAM"),
    "CART": ("trees.methods", "CART"),
    "Random forest": ("trees.methods", "FOREST"),
    "Boosted trees": ("trees.methods", "BOOSTED"),
    "BIOCLIM": ("bioclim", "BIOCLIM"),
    "ESM": ("ensembles.esm", "ESM"),
    "Ensemble": ("ensembles.blend", "ENSEMBLE"),
}


def method_named(name: str) -> Method:
    require_choice("METHOD", name, METHODS)
    module, attribute = METHODS[name]
    return getattr(importlib.import_module(f".{module}", __package__), attribute)


def methods_used(options: FitOptions) -> list[Method]:
    """The chosen method, then those that it combines."""
    chosen = method_named(options.method)
    return [chosen, *map(method_named, chosen.members(options))]


def options_read(options: FitOptions) -> set[str]:
    """The fields of `FitOptions` that affect this fit. Combined models are always on one scale."""
    chosen, *members = methods_used(options)
    return set(chosen.options) | {name for m in members for name in m.options if name != "scale"}


def has_parameters(options: FitOptions) -> bool:
    chosen, *members = methods_used(options)
    return any(method.has_parameters for method in members or [chosen])


def check_options(options: FitOptions, covariate_count: int) -> None:
    method_named(options.method).check(options, covariate_count)


def check_installed(options: FitOptions) -> None:
    for method in methods_used(options):
        if method.needs and not importlib.util.find_spec(method.needs):
            raise InputError(
                f"{method.name} needs scikit-learn, which is not installed. Add it with "
                "'pip install scikit-learn', 'conda install -c conda-forge scikit-learn', "
                "python3-scikit-learn in OSGeo4W Setup, or 'apt install python3-sklearn' on Debian."
            ) from ModuleNotFoundError(name=method.needs)


def check_response(options: FitOptions, response_type: str) -> None:
    for position, method in enumerate(methods_used(options)):
        if response_type in method.response_types:
            continue
        names = BASE_METHOD_NAMES if position else METHODS
        suited = [name for name in names if response_type in method_named(name).response_types]
        where = f", in {options.method.upper()}_METHODS," if position else ""
        raise InputError(
            f"{method.name}{where} does not suit this response ({response_type.lower()}); "
            f"these methods do: {', '.join(suited)}."
        )
