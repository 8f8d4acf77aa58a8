"""Subsets of the covariates."""

from .job import JobAlgorithm, job_outputs
from .parameters import data, model, noise, run


class Jackknife(JobAlgorithm):
    """Scores every subset of the covariates, to show which ones the model needs.

    All subsets are scored on the same resamples. A second table has each covariate alone and left
    out; with many covariates, only that one is made. The top score alone is a poor way to choose,
    so the report shows the covariates' correlations beside it.
    """

    key = "jackknife"
    title = "Jackknife of the covariates"
    section = "Diagnosis"
    function = "run_jackknife"
    inputs = (
        *data.STUDY,
        *model.FITTING,
        run.ITERATIONS,
        *run.VALIDATION,
        *noise.ALL_NOISE,
        *run.EXECUTION,
    )
    outputs = job_outputs(key, table="A row for each subset, with its held-out AUC and its AIC.")
