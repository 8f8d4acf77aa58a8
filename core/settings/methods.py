"""Every modelling method, by name."""

METHOD_NAMES = (
    "HEMI",
    "Maxent",
    "Linear",
    "GLM",
    "GAM",
    "CART",
    "Random forest",
    "Boosted trees",
    "BIOCLIM",
    "ESM",
    "Ensemble",
)
BASE_METHOD_NAMES = METHOD_NAMES[:-2]
