"""The jackknife job: which covariates the model needs."""

from __future__ import annotations

from ... import report
from ...common.errors import require
from ...common.progress import Feedback
from ...running.deliverables import JobResult
from ...running.runner import session
from ...settings.run import RunSettings
from ...simulation.analyses.jackknife import MAX_FOR_ALL_SUBSETS, jackknife
from ...simulation.results import JackknifeResult
from ...steps.experiment_setup import describe, set_up
from ...steps.tables import input_tables, jackknife_tables


def run_jackknife(settings: RunSettings, feedback: Feedback | None = None) -> JobResult:
    """Score every subset of the covariates, and each one alone and left out."""
    require(settings.fit_model, "The jackknife refits every subset, so FIT_MODEL must be on.")
    with session("jackknife", settings, feedback) as job:
        progress, deliverables = job.progress, job.deliverables
        experiment, study = set_up(settings, job, progress.part(0, 0.05))
        count = len(experiment.domain)
        if count > MAX_FOR_ALL_SUBSETS:
            progress.warn(
                f"Every subset is tried for up to {MAX_FOR_ALL_SUBSETS} covariates. With {count}, "
                "each is only tried alone and left out."
            )
        iterations, all_subsets = experiment.splitter.iterations, count <= MAX_FOR_ALL_SUBSETS
        found = jackknife(
            experiment, iterations, all_subsets, job.workers, progress.part(0.05, 0.95)
        )
        result = JackknifeResult(describe("jackknife", experiment, study, progress), found)
        deliverables.write_tables(input_tables(result.inputs) | jackknife_tables(found))
        if "TABLE" in deliverables.paths:
            found.tried.write(deliverables.paths["TABLE"])
        if destination := deliverables.report():
            report.write_jackknife_report(result, destination)
        whole = int(found.tried.numbers("count").argmax())
        numbers = {
            "AUC": found.tried.numbers(found.score)[whole].item()
            if experiment.has_presences
            else None,
            "AIC": found.tried.numbers("aic")[whole].item(),
            "OCCURRENCES_USED": study.ledger.used,
            "ITERATIONS_RUN": found.iterations,
        }
        return deliverables.finish(numbers, result)
