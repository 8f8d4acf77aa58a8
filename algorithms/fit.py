"""One model, without resampling."""

from .job import JobAlgorithm, job_outputs
from .parameters import data, model, run
from .sinks import DROPPED


class Fit(JobAlgorithm):
    """Fits one model to all the records, and maps it.

    Use it for a first look, or to make a model for the curve editor. Nothing is resampled, so the
    uncertainty is 0, and the scores are training scores unless you give separate test points.
    """

    key = "fit"
    title = "Fit one model"
    function = "run_fit"
    inputs = (
        *data.STUDY,
        *model.FITTING,
        *model.STARTING_MODEL,
        run.VALIDATION_POINTS,
        *run.THRESHOLD,
        *run.EXECUTION,
    )
    outputs = (*job_outputs(key), DROPPED)
