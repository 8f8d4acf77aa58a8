"""BIOCLIM: the percentile envelope of the records (Nix 1986)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..settings.data import PRESENCE_ABSENCE, PRESENCE_ONLY
from ..settings.fitting import FitOptions
from .curves.curves import CurvePredictor, Curves
from .domain import NODES, Domain
from .method import Method
from .model import Model
from .scales import Scale
from .stored import stored
from .training import Training
from .weighting import class_shares, with_neutral_unseen


@stored("Envelope", "scores")
@dataclass(frozen=True, eq=False)
class Envelope(CurvePredictor):
    """A score for each covariate, of which the lowest is the prediction.

    A score is 1 at the records' median and 0 outside their range.
    """

    scores: dict[int, np.ndarray]

    def curves(self, domain: Domain) -> Curves:
        return Curves(self.scores, intercept=1.0, take_lowest=True)


def fit_bioclim(training: Training, options: FitOptions, random: np.random.Generator) -> Model:
    """Score each covariate by the records' percentiles, or by how common each class is."""
    domain, presence = training.domain, training.presence
    scores = {}
    for column in training.columns:
        units = presence.units[column]
        if domain.is_categorical(column):
            counts = np.bincount(units.astype(np.intp), presence.weights, domain.node_count(column))
            score = with_neutral_unseen(
                counts / counts.max(), training.derived(class_shares)[column]
            )
        else:
            nodes = np.rint(units.clip(0, 1) * (NODES - 1)).astype(np.intp)
            counts = np.bincount(nodes, presence.weights, NODES)
            percentile = (counts.cumsum() - counts / 2) / counts.sum()
            score = 2 * np.minimum(percentile, 1 - percentile)
        scores[column] = score.clip(0, 1).astype(np.float32)
    return Model("BIOCLIM", domain, Envelope(scores), Scale())


BIOCLIM = Method(
    name="BIOCLIM",
    fit=fit_bioclim,
    response_types=(PRESENCE_ONLY, PRESENCE_ABSENCE),
    is_quick=True,
    description=lambda options: (
        "BIOCLIM (Nix 1986): twice the share of records in the nearer tail of each covariate, "
        "taking the lowest over the covariates."
    ),
    references={
        "Nix 1986": "Nix, H. A. (1986). A biogeographic analysis of Australian elapid snakes. In "
        "Longmore, R. (ed.), Atlas of Elapid Snakes of Australia, 4–15. Australian Government "
        "Publishing Service, Canberra.",
    },
)
