"""The algorithms that hand `RunSettings` to one of the core's jobs."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

from .. import core
from ..core.jobs.outputs import DEFAULT_OUTPUTS
from ..core.simulation.settings import RunSettings
from .base import Finished, HabitatAlgorithm
from .call import Call
from .outputs import FILES, OUTPUT_FOLDER, SCORES, Output, Value
from .sinks import DROPPED, write_dropped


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
    values: ClassVar[tuple[Value, ...]] = SCORES

    def work(self, inputs: dict[str, Any], paths: dict[str, Any], call: Call) -> Finished:
        folder = paths.pop(OUTPUT_FOLDER.name)
        dropped_path = paths.pop(DROPPED.name, None)
        settings = RunSettings(**inputs, output_folder=folder, outputs=paths)
        job = getattr(core, self.function)(settings, call)
        numbers = {value.name: job.numbers.get(value.name) for value in self.values}
        results = {
            **{name: path for name, path in job.files.items() if name in paths},
            **{name: None if value != value else value for name, value in numbers.items()},
            OUTPUT_FOLDER.name: folder,
        }
        if dropped_path is not None:
            results[DROPPED.name] = write_dropped(job.result.study.ledger, call, folder)
        return Finished(results, job.legends)
