"""Parameter noise on one model."""

from dataclasses import replace

from .job import JobAlgorithm, job_outputs
from .parameters import data, model, noise, run


class Sensitivity(JobAlgorithm):
    """Shows how the scores and the map change when the model's parameters are disturbed.

    Each iteration moves the control points or coefficients of one model, without refitting or
    resampling. The table ranks the curves by how much they matter, which tells you where an
    expert's correction would count.
    """

    key = "sensitivity"
    title = "Sensitivity to the parameters"
    section = "Diagnosis"
    function = "run_sensitivity"
    inputs = (
        *data.STUDY,
        replace(
            model.MODEL,
            label="Saved model",
            help="The model to disturb. Without one, a model is first fitted to all the records.",
            advanced=False,
        ),
        *model.MATCHING,
        *model.FITTING,
        run.ITERATIONS,
        run.TOLERANCE,
        replace(noise.PARAMETER_NOISE, default="Normal", advanced=False),
        *noise.PARAMETER_NOISE_SIZE,
        *run.THRESHOLD,
        *run.EXECUTION,
    )
    outputs = job_outputs(key, table="The curves, ranked by the effect of disturbing each.")
