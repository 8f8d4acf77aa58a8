"""The settings that say how points are held out, and what counts as habitat."""

import math
from dataclasses import dataclass

from ..common.errors import require, require_between, require_choice
from .validation_schemes import VALIDATIONS

THRESHOLD_RULES = ("Automatic", "Max TSS", "10th percentile presence", "Fixed value")


@dataclass(frozen=True, kw_only=True)
class EvaluationSettings:
    """Each field is the Processing parameter of the same name in capitals.

    `block_size` is in metres; 0 chooses it from the spread of the occurrences.
    """

    validation: str = "Bootstrap"
    percent_training: float = 70.0
    folds: int = 10
    block_size: float = 0.0
    leave_out: int = 1
    threshold_rule: str = "Automatic"
    threshold_value: float = 0.5

    def check_evaluation(self) -> None:
        require_choice("VALIDATION", self.validation, VALIDATIONS)
        require_choice("THRESHOLD_RULE", self.threshold_rule, THRESHOLD_RULES)
        require_between("PERCENT_TRAINING", self.percent_training, 1, 100)
        require_between("FOLDS", self.folds, 2, 1000)
        require_between("BLOCK_SIZE", self.block_size, 0, 20_000_000)
        require_between("LEAVE_OUT", self.leave_out, 1, 1_000_000)
        require(math.isfinite(self.threshold_value), "THRESHOLD_VALUE must be a number.")
