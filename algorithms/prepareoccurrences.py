"""Cleaning and thinning."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..core.common.progress import Progress
from .base import Finished, HabitatAlgorithm
from .call import Call
from .outputs import OCCURRENCES_USED, OUTPUT_FOLDER
from .parameters import data, noise, run
from .parameters.kinds import Flag, Number
from .parameters.vectors import GEOMETRY_X, GEOMETRY_Y
from .sinks import DROPPED, PointLayer, write_dropped

OUTPUT = PointLayer("OUTPUT", "Prepared occurrences", "The records kept, with all their fields.")


class PrepareOccurrences(HabitatAlgorithm):
    """Drops invalid, duplicate and too uncertain records, and thins the rest by distance.

    Each species is treated apart. Where only one of several records can stay, the most precise
    does. The log counts the records that went, by reason.

    The modelling algorithms drop invalid and duplicate records themselves. Use this one first
    when records cluster near roads and towns, or when some are too vague to place.
    """

    key = "prepareoccurrences"
    title = "Prepare occurrences"
    section = "Preparation"
    inputs = (
        replace(data.OCCURRENCES, keeps_all_fields=True),
        Number(
            "THIN_DISTANCE",
            "Least distance between records (m)",
            "No two records of a species are left closer than this. 0 does not thin.",
            default=0.0,
        ),
        Number(
            "MAX_UNCERTAINTY",
            "Largest position error (m)",
            "Records whose position error is larger are dropped. 0 keeps them all.",
            default=0.0,
        ),
        Flag(
            "DROP_UNKNOWN_UNCERTAINTY",
            "Drop records whose position error is unknown",
            "Many older records give none, so this can drop most of a download.",
            default=False,
        ),
        replace(
            noise.OCCURRENCE_RADIUS_FIELD,
            help="Each record's position error. GBIF's coordinateUncertaintyInMeters is found "
            "unasked.",
        ),
        replace(
            data.COVARIATES,
            help="With these, records in one cell are duplicates, and records on no-data go too.",
            required=False,
        ),
        replace(
            data.STUDY_AREA,
            help="Records outside these polygons are dropped. It needs the covariates.",
            advanced=True,
        ),
        data.SPECIES_FIELD,
        replace(data.SPECIES, help="Keep only this species."),
        *data.COORDINATES,
        data.TARGET_GRID,
        data.SEED,
        run.THREADS,
    )
    outputs = (OUTPUT_FOLDER, OUTPUT, replace(DROPPED, by_default=True))
    values = (OCCURRENCES_USED,)

    def work(self, inputs: dict[str, Any], paths: dict[str, Any], call: Call) -> Finished:
        from ..core.jobs.prepareoccurrences.work import (
            PrepareSettings,
            kept_records,
            prepare_occurrences,
        )

        settings, progress = PrepareSettings(**inputs), Progress(call)
        prepared = prepare_occurrences(settings, progress.part(0, 0.1))
        ledger, folder = prepared.ledger, paths[OUTPUT_FOLDER.name]
        results = {OCCURRENCES_USED.name: ledger.used, OUTPUT_FOLDER.name: folder}
        # Writing takes most of the time, and a kept record has more to write than a dropped one.
        split = 1 - 0.3 * len(ledger.dropped_records) / ledger.read
        if paths[OUTPUT.name] is not None:
            without = GEOMETRY_X, GEOMETRY_Y
            kept = kept_records(settings.occurrences, prepared, without, progress.part(0.1, 0.25))
            results[OUTPUT.name] = OUTPUT.write(kept, call, folder, progress.part(0.25, split))
        if paths[DROPPED.name] is not None:
            results[DROPPED.name] = write_dropped(ledger, call, folder, progress.part(split, 1))
        return Finished(results)
