"""The algorithms that hand `RunSettings` to one of the core's jobs."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

from .. import core
from ..core.jobs.outputs import DEFAULT_OUTPUTS
from ..core.simulation.settings import RunSettings
from .base import Finished, HabitatAlgorithm
from .call import Call
from .outputs import FILES, NUMBERS, OUTPUT_FOLDER, Output
from .parameters.data import COORDINATES
from .sinks import DROPPED

SCORES = {name: label for name, label in NUMBERS.items() if name != "HABITAT_AREA"}


def job_outputs(key: str, *optional: str, table: str = "") -> tuple[Output, ...]:
    """The job's usual outputs, then the `optional` ones. `table` is the help for its TABLE."""
    usual = (FILES[name] for name in DEFAULT_OUTPUTS[key])
    return (
        OUTPUT_FOLDER,
        *(replace(output, help=table) if output.name == "TABLE" else output for output in usual),
        *(replace(FILES[name], by_default=False) for name in optional),
    )


class JobAlgorithm(HabitatAlgorithm):
    """`function` is the job's name in the core, which is imported only when it runs."""

    function: ClassVar[str]
    section = "Modelling"
    numbers = SCORES

    def work(self, values: dict[str, Any], paths: dict[str, Any], call: Call) -> Finished:
        folder = paths.pop(OUTPUT_FOLDER.name)
        dropped_path = paths.pop(DROPPED.name, None)
        for parameter in COORDINATES:
            values.pop(parameter.name.lower(), None)
        settings = RunSettings(**values, output_folder=folder, outputs=paths)
        job = getattr(core, self.function)(settings, call)
        numbers = {name: job.numbers.get(name) for name in self.numbers}
        results = {
            **{name: path for name, path in job.files.items() if name in paths},
            **{name: None if value != value else value for name, value in numbers.items()},
            OUTPUT_FOLDER.name: folder,
        }
        if dropped_path is not None:
            ledger = job.result.study.ledger
            results[DROPPED.name] = DROPPED.write(
                ledger.dropped_records, ("x", "y"), ledger.crs, call, folder
            )
        return Finished(results, job.legends)
