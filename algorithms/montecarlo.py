"""The main job."""

from ..core.running.deliverables import OPTIONAL_OUTPUTS
from .job import JobAlgorithm, job_outputs
from .outputs import HABITAT_AREA, SCORES
from .parameters import data, model, noise, run
from .sinks import DROPPED


class MonteCarlo(JobAlgorithm):
    """Maps habitat suitability, and how far each part of the map can be trusted.

    The model is fitted many times. Each iteration resamples the occurrences, adds whatever noise
    you ask for to their positions, the covariates and the model, and is scored on the records that
    it did not see. The maps summarise the iterations, and the report says what to worry about.

    Only the occurrences and the covariates are needed. Name any covariate that holds classes.
    """

    key = "montecarlo"
    title = "Monte Carlo habitat map"
    function = "run_monte_carlo"
    inputs = (
        *data.STUDY,
        *model.FITTING,
        model.ESM_PAIR_SCORES,
        *model.STARTING_MODEL,
        run.ITERATIONS,
        run.TOLERANCE,
        *run.VALIDATION,
        *noise.ALL_NOISE,
        *run.THRESHOLD,
        *run.EXECUTION,
    )
    outputs = (*job_outputs(key, *OPTIONAL_OUTPUTS[key]), DROPPED)
    values = (*SCORES, HABITAT_AREA)
