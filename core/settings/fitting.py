"""The settings that say which model to fit."""

from dataclasses import dataclass

from ..common.errors import require, require_between, require_choice
from .methods import BASE_METHOD_NAMES, METHOD_NAMES
from .scales import SCALES

HEMI_FITS = ("Joint", "Independent")
FEATURE_CLASSES = ("Linear", "Quadratic", "Product", "Hinge", "Threshold")
GLM_TERMS = ("Linear", "Quadratic")
MAX_TREES = 5000


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """Each field is the Processing parameter of the same name in capitals.

    No `feature_classes` means Maxent's choice by sample size; 0 `trees`, the method's own number.
    """

    method: str = "HEMI"
    hemi_fit: str = "Joint"
    regularization: float = 1.0
    scale: str = "Cloglog"
    feature_classes: tuple[str, ...] = ()
    clamp: bool = True
    glm_terms: str = "Quadratic"
    trees: int = 0
    esm_methods: tuple[str, ...] = ("GLM",)
    ensemble_methods: tuple[str, ...] = ("HEMI", "Maxent", "Random forest")

    def check_fit(self) -> None:
        require_choice("METHOD", self.method, METHOD_NAMES)
        require_choice("HEMI_FIT", self.hemi_fit, HEMI_FITS)
        require_choice("SCALE", self.scale, SCALES)
        require_choice("GLM_TERMS", self.glm_terms, GLM_TERMS)
        require_between("REGULARIZATION", self.regularization, 0, 1000)
        require_between("TREES", self.trees, 0, MAX_TREES)
        for feature_class in self.feature_classes:
            require_choice("FEATURE_CLASSES", feature_class, FEATURE_CLASSES)
        for name in ("esm_methods", "ensemble_methods"):
            require(getattr(self, name), f"{name.upper()} is empty; choose at least one method.")
            for method in getattr(self, name):
                require_choice(name.upper(), method, BASE_METHOD_NAMES)
