"""The attribution job: which source of error drives the uncertainty, and where."""

from __future__ import annotations

from ... import report
from ...common.errors import require
from ...common.progress import Feedback
from ...running.deliverables import MAIN_MAPS, JobResult
from ...running.runner import session
from ...settings.data import CLASSES
from ...settings.run import MAX_ITERATIONS, RunSettings
from ...simulation.analyses.attribution import Shares, design, fit_design, sources_of
from ...simulation.maps.map_pass import Sheet, paint_maps
from ...simulation.maps.raw_totals import divided, raw_totals
from ...simulation.predictions import Predictions
from ...simulation.results import AttributionResult
from ...steps.experiment_setup import describe, set_up
from ...steps.tables import input_tables

LEAST_ITERATIONS = 4
MAX_MODELS = 5 * MAX_ITERATIONS


def run_attribution(settings: RunSettings, feedback: Feedback | None = None) -> JobResult:
    """Divide the variance among the sources of error that the settings switch on."""
    require(
        settings.iterations >= LEAST_ITERATIONS,
        f"Attribution needs at least {LEAST_ITERATIONS} ITERATIONS.",
    )
    with session("attribution", settings, feedback) as job:
        progress, deliverables = job.progress, job.deliverables
        experiment, study = set_up(settings, job, progress.part(0, 0.05))
        require(
            study.response_type != CLASSES, "Classes have no variance that could be attributed."
        )
        sources = sources_of(experiment)
        active = sum(source.is_on for source in sources)
        require(active, "Nothing varies between iterations; choose a VALIDATION or some noise.")
        require(
            settings.iterations * (active + 1) <= MAX_MODELS,
            f"{settings.iterations:,} ITERATIONS with {active} sources of error would need more "
            f"than the limit of {MAX_MODELS:,} models.",
        )
        draws = design(experiment, sources)
        models = fit_design(experiment, draws, job.workers, progress.part(0.05, 0.5))
        if models[0].scale.name == "Raw":
            rough = Predictions(models, experiment.errors, draws)
            (totals,) = raw_totals(experiment.stack, [rough], job.workers, progress.part(0.5, 0.5))
            models = list(map(divided, models, totals))

        painter = Shares(Predictions(models, experiment.errors, draws), sources)
        paths = {
            name: deliverables.paths.get(name) for name in (*MAIN_MAPS, "SHARES", "LEADING_SOURCE")
        }
        if paths["SHARES"]:
            paths |= {n: deliverables.side_file(f"shares/{n}.tif") for n in painter.share_names}
        sheet = Sheet(
            painter, paths, {"SHARES": painter.labels}, {"LEADING_SOURCE": painter.legend}
        )
        (mapped,) = paint_maps(
            experiment.stack, [sheet], settings.tile_size, job.workers, progress.part(0.5, 0.95)
        )
        result = AttributionResult(
            describe("attribution", experiment, study, progress),
            painter.table(mapped.totals),
            float(mapped.totals["sd"] / mapped.totals["leading"].sum()),
            len(set(draws)),
            mapped.previews,
            models[0].scale.name,
        )
        deliverables.write_tables(input_tables(result.inputs))
        if "TABLE" in deliverables.paths:
            result.shares.write(deliverables.paths["TABLE"])
        if destination := deliverables.report():
            report.write_attribution_report(result, destination)
        numbers: dict[str, float | None] = {
            "OCCURRENCES_USED": study.ledger.used,
            "ITERATIONS_RUN": len(draws) // (active + 1),
        }
        return deliverables.finish(numbers, result, sheet.legends)
