"""The parameters that say which model to fit."""

from ...core.settings.fitting import FEATURE_CLASSES, GLM_TERMS, HEMI_FITS, MAX_TREES
from ...core.settings.methods import BASE_METHOD_NAMES, METHOD_NAMES
from ...core.settings.scales import SCALES
from ...ui.identity import MODEL_FILES
from .kinds import Choice, Choices, File, Flag, Matrix, Number

FITTING = (
    Choice(
        "METHOD",
        "Method",
        "HEMI fits one smooth, editable curve per covariate. Maxent is the field's standard. ESM "
        "suits species with few records. Ensemble averages several methods. CART, Random forest, "
        "Boosted trees and the default Ensemble need scikit-learn.",
        choices=METHOD_NAMES,
    ),
    Choice(
        "HEMI_FIT",
        "HEMI fitting",
        "Joint fits each curve given the others, so that correlated covariates are not counted "
        "twice. Independent fits each curve alone, as first published.",
        choices=HEMI_FITS,
        advanced=True,
    ),
    Number(
        "REGULARIZATION",
        "Regularisation multiplier",
        "Multiplies the penalty on complexity of HEMI, Maxent, GAM, CART and Boosted trees. Higher "
        "values give simpler models.",
        advanced=True,
    ),
    Choice(
        "SCALE",
        "Scale of the maps",
        "Cloglog and Logistic run from 0 to 1. Raw sums to 1 over the study area. Cumulative runs "
        "from 0 to 100. Product is HEMI's curves multiplied together.",
        choices=SCALES,
        advanced=True,
    ),
    Choices(
        "FEATURE_CLASSES",
        "Maxent feature classes",
        "The shapes that Maxent may use. With none ticked, the number of records decides.",
        choices=FEATURE_CLASSES,
        advanced=True,
    ),
    Flag(
        "CLAMP",
        "Clamp Maxent to the fitted range",
        "When off, Maxent's curves carry on past the values that they were fitted to.",
        advanced=True,
    ),
    Choice(
        "GLM_TERMS",
        "GLM terms",
        "Quadratic lets a response peak. Linear lets it only rise or fall.",
        choices=GLM_TERMS,
        advanced=True,
    ),
    Number(
        "TREES",
        "Trees",
        "The number of trees in a forest or a boosted model. 0 takes the method's own number.",
        highest=MAX_TREES,
        advanced=True,
    ),
    Choices(
        "ESM_METHODS",
        "Methods of the small models (ESM)",
        "ESM fits each of these to every pair of covariates.",
        choices=BASE_METHOD_NAMES,
        advanced=True,
    ),
    Choices(
        "ENSEMBLE_METHODS",
        "Methods of the ensemble",
        "Ensemble takes the mean of these, and the report compares them on the same splits.",
        choices=BASE_METHOD_NAMES,
        advanced=True,
    ),
)
ESM_PAIR_SCORES = Flag(
    "ESM_PAIR_SCORES",
    "Score each pair of covariates (ESM)",
    "Adds pooled scores for every small model to the report.",
    advanced=True,
)
MODEL = File(
    "MODEL",
    "Saved model to start from",
    "A model from an earlier run or from the curve editor. A refit keeps its locked points.",
    file_filter=MODEL_FILES,
    advanced=True,
)
FIT_MODEL = Flag(
    "FIT_MODEL",
    "Refit the model",
    "When off, the saved model is used as it is.",
    advanced=True,
)
MATCHING = (
    Matrix(
        "COVARIATE_MAPPING",
        "Layers whose names differ from the model's",
        "A row for each covariate of the saved model that cannot be matched by its name.",
        headers=("Model's covariate", "Layer's name"),
        make_row=lambda covariate, layer: (covariate, layer),
        needed=2,
        advanced=True,
    ),
    Flag(
        "IGNORE_RANGE_CHECK",
        "Allow values far from the fitted ranges",
        "A covariate far from the saved model's range stops the run, since it is usually in "
        "other units. Tick this if the values are right.",
        advanced=True,
    ),
)
STARTING_MODEL = (MODEL, FIT_MODEL, *MATCHING)
