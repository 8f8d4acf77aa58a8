"""The sources of the uncertainty."""

from .job import JobAlgorithm, job_outputs
from .parameters import data, model, noise, run


class Attribution(JobAlgorithm):
    """Shows which source of error drives the uncertainty, and where.

    The variance of the map is divided among sampling, the positions of the records, each
    covariate's error, the parameters and, for an ensemble, the choice of method. The report says
    whether more records, better coordinates or a better raster would help most.

    A source takes part only if you give its noise, under the advanced parameters.
    """

    key = "attribution"
    title = "Sources of the uncertainty"
    section = "Diagnosis"
    function = "run_attribution"
    inputs = (
        *data.STUDY,
        *model.FITTING,
        *model.STARTING_MODEL,
        run.ITERATIONS,
        *run.VALIDATION,
        *noise.ALL_NOISE,
        *run.EXECUTION,
    )
    outputs = job_outputs(key, table="Each source's share of the variance.")
