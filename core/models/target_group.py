"""Doubt about sampling effort: a model is fitted to a target group, or to the usual background.

A target group, the places where similar species were recorded, cancels the bias of collecting
(Phillips et al. 2009). It helps greatly in some regions and not at all in others, and a user
cannot know which case is theirs.
"""

from collections.abc import Callable

from .ensembles.mixed import mixed
from .model import Model
from .training import Training

# Whether each of three iterations is fitted to the target group.
TARGET_TURNS = (True, True, False)
LABELS = ("Usual background", "Target group")


def fit_to_target(fit: Callable[[Training], Model], usual: Training, targeted: Training) -> Model:
    """The fit to the target group, scaled on the usual background so that the maps compare."""
    return fit(targeted).rescaled(usual)


def fit_to_both(fit: Callable[[Training], Model], usual: Training, targeted: Training) -> Model:
    """The mean of the fits to both backgrounds, weighted as iterations take them."""
    models = fit(usual), fit_to_target(fit, usual, targeted)
    weights = TARGET_TURNS.count(False), TARGET_TURNS.count(True)
    return mixed(models[0].method, dict(zip(LABELS, models, strict=True)), weights, usual)
