"""One Monte Carlo run for each species in a table, and their richness."""

from __future__ import annotations

import os
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ... import report
from ...common.errors import InputError, require
from ...common.progress import Feedback, Progress
from ...common.tables import Table
from ...common.workers import Workers, announce_duration
from ...data.loading import load_studies
from ...data.study import Landscape, Study
from ...models.registry import check_response, methods_used
from ...publishing.staging import Staging
from ...running.deliverables import DECISION_MAPS, FILE_NAMES, MAIN_MAPS, JobResult
from ...running.runner import Session, input_paths, session, snapshots, versions
from ...running.settings_file import with_paths
from ...settings.run import SOURCE_FIELDS, RunSettings
from ...simulation.iterations import finite_mean
from ...simulation.maps.map_pass import Sheet, paint_maps
from ...simulation.maps.richness import RICHNESS_MAPS, BatchResult, Richness, SpeciesFiles
from ...simulation.noise.table import Disturbance, read_disturbances
from ...simulation.results import MapPreviews
from ...steps.experiment_setup import read_landscape, resolve
from ...steps.tables import covariate_table
from .resume import Receipt, batch_fingerprint, digest, earlier_receipt, species_fingerprint
from .species import Assignment, Plan, folder_name, run_group, run_group_alone

SPECIES_FOLDER = "species"
# A group holds all its species' files open, their models in memory and their tiles in waiting.
GROUP_SPECIES = 12
GROUP_ITERATIONS = 4000
GROUP_BYTES = 300 * 2**20

Results = dict[str, Receipt | str]


def run_batch(settings: RunSettings, feedback: Feedback | None = None) -> JobResult:
    """A Monte Carlo run for each value of `species_field`, in `species/` in the output folder.

    A species that fails is listed with its cause. One that an earlier batch finished in the same
    folder, from the same settings, records and rasters, is kept.
    """
    require(not settings.species, "A batch runs every species, so SPECIES must be empty.")
    for name in DECISION_MAPS:
        require(
            not settings.outputs.get(name), f"A batch has a {name} for each species; give no path."
        )
    with session("batch", settings, feedback) as job:
        progress = job.progress
        given = with_paths(settings, _absolute)
        resolved, saved = resolve(given, progress)
        landscape = read_landscape(resolved, saved, job, progress.part(0, 0.03))
        studies = load_studies(resolved, landscape, job.workers, progress.part(0.03, 0.05))
        for study in studies.values():
            if isinstance(study, Study):
                check_response(resolved, study.response_type)
        plan = Plan(_for_one(given), _for_one(resolved), saved, tuple(progress.notes))
        # Each species reads these again, but a fault in them should stop the batch at once.
        disturbances = read_disturbances(resolved, landscape, progress)
        for disturbance in disturbances:
            job.resources.callback(disturbance.close)

        root = Path(given.output_folder, SPECIES_FOLDER)
        folders = {name: root / folder_name(name) for name in studies}
        results = _run_all(plan, landscape, studies, folders, job.workers, progress.part(0.05, 0.9))
        receipts = {name: each for name, each in results.items() if isinstance(each, Receipt)}
        if not receipts:
            name, cause = next(iter(results.items()))
            raise InputError(f"No species could be modelled. The first is {name}: {cause}")

        maps, no_richness = _map_richness(receipts, folders, landscape, disturbances, given, job)
        result = BatchResult(
            resolved,
            landscape,
            _summary(results, folders),
            [
                folders[name] / FILE_NAMES["REPORT"] if name in receipts else None
                for name in results
            ],
            maps,
            no_richness,
            {disturbance.name: disturbance.description for disturbance in disturbances},
            versions(),
            progress.notes,
        )
        return _deliver(result, list(receipts.values()), job)


def _absolute(path: str, is_output: bool) -> str:
    """A cluster's workers have working folders of their own."""
    return os.path.abspath(path) if is_output or os.path.exists(path) else path  # noqa: PTH100, PTH110


def _for_one(settings: RunSettings) -> RunSettings:
    """Species get the decision maps that were asked for, and a report unless that is declined."""
    outputs: dict[str, str | None] = {n: "" for n in DECISION_MAPS if settings.outputs.get(n) == ""}
    if settings.outputs.get("REPORT", "") is None:
        outputs["REPORT"] = None
    return replace(settings, outputs=outputs)


def _run_all(
    plan: Plan,
    landscape: Landscape,
    studies: dict[str, Study | InputError],
    folders: dict[str, Path],
    workers: Workers,
    progress: Progress,
) -> Results:
    results: Results = {}
    of_batch, waiting = batch_fingerprint(plan.given, landscape), []
    for name, study in studies.items():
        progress.check()
        if isinstance(study, InputError):
            results[name] = str(study)
            progress.feedback.warn(f"{name} failed: {study}")
            continue
        fingerprint = species_fingerprint(of_batch, study)
        if receipt := earlier_receipt(folders[name], fingerprint, progress):
            results[name] = receipt
        else:
            waiting.append(Assignment(study, folders[name], fingerprint))
    if kept := sum(isinstance(result, Receipt) for result in results.values()):
        progress.say(f"Keeping {kept:,} species that an earlier batch finished.")
    if waiting:
        progress.say(f"Running {len(waiting):,} species.")
        with closing(_outcomes(_on_disk(plan), waiting, workers, progress)) as outcomes:
            for assignment, outcome in zip(waiting, outcomes, strict=True):
                name = assignment.study.species
                results[name] = outcome
                if isinstance(outcome, str):
                    progress.feedback.warn(f"{name} failed: {outcome}")
                else:
                    progress.say(f"Finished {name} ({len(results):,} of {len(studies):,}).")
    return {name: results[name] for name in studies}


def _on_disk(plan: Plan) -> Plan:
    """Inputs in memory are saved once for all species, and never over those of an earlier batch."""
    given = plan.given
    sources = [getattr(given, name) for name in SOURCE_FIELDS]
    contents = [getattr(each, key, None) for each in sources for key in ("columns", "geometries")]
    folder = Path(given.output_folder, "inputs", digest(contents)[:10])
    with Staging(input_paths(given)) as staging:
        copies = snapshots(given, str(folder), staging.path)
    return replace(plan, given=replace(given, **copies), settings=replace(plan.settings, **copies))  # type: ignore[arg-type]


def _outcomes(
    plan: Plan, waiting: list[Assignment], workers: Workers, progress: Progress
) -> Generator[Receipt | str, None, None]:
    """With species enough for a cluster, its tasks are whole groups, reports and files included."""
    as_tasks = workers.share is not None and len(waiting) >= workers.count
    size = _group_size(plan.settings, waiting[0].study.landscape, 0 if as_tasks else workers.count)
    if as_tasks:
        size = min(size, max(len(waiting) // (4 * workers.count), 1))
    groups = [waiting[first : first + size] for first in range(0, len(waiting), size)]
    if as_tasks:
        with closing(workers.map(run_group_alone, plan, groups, progress, "The batch")) as each:
            for outcomes in each:
                yield from outcomes
        return
    began = time.monotonic()
    for index, group in enumerate(groups):
        part = progress.part(
            index * size / len(waiting), (index * size + len(group)) / len(waiting)
        )
        yield from run_group(plan, group, workers, part)
        if not index:
            rest = (time.monotonic() - began) * (len(waiting) / len(group) - 1)
            announce_duration("The rest of the batch", rest, progress)


def _group_size(settings: RunSettings, landscape: Landscape, threads: int) -> int:
    if any(method.needs for method in methods_used(settings)):
        return 1  # Trees are large, and take far longer to map than the covariates to read.
    rows, columns = landscape.stack.window_shape(settings.tile_size)
    maps = len({*MAIN_MAPS, "HABITAT", *settings.outputs} - {"REPORT"})
    in_waiting = 4 * rows * columns * maps * (2 * threads + 1)
    fitting = min(GROUP_BYTES // in_waiting, GROUP_ITERATIONS // settings.iterations)
    return min(max(fitting, 1), GROUP_SPECIES)


def _map_richness(
    receipts: dict[str, Receipt],
    folders: dict[str, Path],
    landscape: Landscape,
    disturbances: Sequence[Disturbance],
    settings: RunSettings,
    job: Session,
) -> tuple[MapPreviews | None, str]:
    """The maps, or why there are none."""
    paths = {name: job.deliverables.paths.get(name) for name in RICHNESS_MAPS}
    if not any(paths.values()):
        return None, ""
    if causes := [receipt.not_a_share for receipt in receipts.values() if receipt.not_a_share]:
        message = f"RICHNESS is not made: {causes[0]}."
        job.progress.feedback.warn(message)
        return None, message
    job.progress.say("Mapping richness.")
    species = []
    for name, receipt in receipts.items():
        mean, sd, model = (
            folders[name] / FILE_NAMES[output] for output in ("MEAN", "UNCERTAINTY", "OUTPUT_MODEL")
        )
        species.append(SpeciesFiles(mean, sd, model, receipt.row["iterations"]))
    painter = Richness(species, disturbances, landscape.stack.grid, settings.seed)
    size, progress = painter.tile_size(settings.tile_size), job.progress.part(0.9, 0.98)
    (mapped,) = paint_maps(landscape.stack, [Sheet(painter, paths)], size, job.workers, progress)
    return mapped.previews, ""


def _summary(results: Results, folders: dict[str, Path]) -> Table:
    rows = [
        {"species": name, "status": "failed", "cause": result}
        if isinstance(result, str)
        else {
            "species": name,
            "status": "finished",
            **result.row,
            "folder": f"{SPECIES_FOLDER}/{folders[name].name}",
        }
        for name, result in results.items()
    ]
    columns = Table.of_rows(rows).columns
    causes = columns.pop("cause", [None] * len(rows))
    return Table({**columns, "cause": causes})


def _deliver(result: BatchResult, receipts: list[Receipt], job: Session) -> JobResult:
    deliverables, table = job.deliverables, result.species
    if "TABLE" in deliverables.paths:
        table.write(deliverables.paths["TABLE"])
    deliverables.write_tables({"species": table, "covariates": covariate_table(result.landscape)})
    if destination := deliverables.report():
        job.progress.say("Writing the index page.")
        report.write_batch_report(result, destination)
    failed = len(table) - len(receipts)
    job.progress.say(f"{len(receipts):,} species finished, and {failed:,} failed.")
    scores = [name for name in ("auc_test", "auc_train") if name in table.columns]
    numbers = {
        "SPECIES_RUN": len(receipts),
        "SPECIES_FAILED": failed,
        "AUC": finite_mean(table.numbers(scores[0])) if scores else None,
        "OCCURRENCES_USED": sum(receipt.row["records_used"] for receipt in receipts),
        "ITERATIONS_RUN": sum(receipt.row["iterations"] for receipt in receipts),
    }
    return deliverables.finish(numbers, result)
