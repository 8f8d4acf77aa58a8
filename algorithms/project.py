"""A saved model at another time or place."""

from dataclasses import replace

from ..core.running.deliverables import OPTIONAL_OUTPUTS
from .job import JobAlgorithm, job_outputs
from .outputs import HABITAT_AREA, SCORES
from .parameters import data, model, run
from .parameters.rasters import Rasters


class Project(JobAlgorithm):
    """Applies a saved model, with all its iterations, to another time or region.

    Layers are matched to the model's covariates by name, never by order. The MESS map shows where
    conditions are outside those that the model was fitted to. With baseline covariates, you also
    get the habitat gained, lost and kept.
    """

    key = "project"
    title = "Project a model"
    layer_name = "{} (projected)"
    function = "run_projection"
    inputs = (
        replace(
            model.MODEL,
            label="Saved model",
            help="A model from an earlier run or from the curve editor.",
            required=True,
            advanced=False,
        ),
        replace(
            data.COVARIATES,
            label="Covariates of the new time or region",
            help="A raster for each of the model's covariates, in the same units. A name such as "
            "bio1_2050 is matched to bio1.",
        ),
        Rasters(
            "BASELINE_COVARIATES",
            "Baseline covariates",
            "The same covariates at the time to compare with, usually the present.",
        ),
        data.STUDY_AREA,
        *model.MATCHING,
        data.TARGET_GRID,
        *run.THRESHOLD,
        *run.EXECUTION,
    )
    outputs = job_outputs(key, *OPTIONAL_OUTPUTS[key])
    values = (*SCORES, HABITAT_AREA)
