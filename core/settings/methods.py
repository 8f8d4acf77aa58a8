"""The registry of modelling methods. Each declares its traits in its own module, as a `Method`."""

from typing import NamedTuple


class Listing(NamedTuple):
    """Where a method is found, so that QGIS can offer it without importing it.

    `module` is under `core/models`. A method that `is_base` can be a member of an ensemble.
    """

    module: str
    is_base: bool = True


# Scripts may give a choice by its number, so a new method goes last.
METHODS = {
    "HEMI": Listing("hemi.method"),
    "Maxent": Listing("maxent.method"),
    "Linear": Listing("regression.methods"),
    "GLM": Listing("regression.methods"),
    "GAM": Listing("regression.methods"),
    "CART": Listing("trees.methods"),
    "Random forest": Listing("trees.methods"),
    "Boosted trees": Listing("trees.methods"),
    "BIOCLIM": Listing("bioclim"),
    "ESM": Listing("ensembles.esm", is_base=False),
    "Ensemble": Listing("ensembles.blend", is_base=False),
    "Bayesian": Listing("bayesian.method"),
    "Mixture": Listing("ensembles.mixture", is_base=False),
    "GARP": Listing("garp.method"),
}
METHOD_NAMES = tuple(METHODS)
BASE_METHOD_NAMES = tuple(name for name, listing in METHODS.items() if listing.is_base)
