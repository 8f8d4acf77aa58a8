"""The algorithms that hand `RunSettings` to one of the core's jobs."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from qgis.core import QgsProcessingUtils

from .. import core
from ..core.common.errors import InputError
from ..core.common.progress import Progress
from ..core.publishing.staging import Staging
from ..core.running.deliverables import DEFAULT_OUTPUTS
from ..core.settings.run import RunSettings
from .base import Finished, HabitatAlgorithm
from .call import Call
from .outputs import FILES, OUTPUT_FOLDER, SCORES, Output, Value
from .sinks import DROPPED, write_dropped

MODEL_COPY = "inputs/model.hmc"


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
        folder = self._own_folder(paths.pop(OUTPUT_FOLDER.name), call)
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
            at_end = Progress(call, start=1)
            results[DROPPED.name] = write_dropped(job.result.study.ledger, call, folder, at_end)
        if settings.model and _is_temporary(settings.model, call):
            _keep_model(settings.model, folder)
        return Finished(results, job.legends)

    def _own_folder(self, folder: str, call: Call) -> str:
        """A projection, say, must not replace the maps and report of the run that it came from."""
        from ..core.running.settings_file import load_settings

        try:
            earlier, _ = load_settings(Path(folder, "settings.json"))
        except InputError:
            return folder
        # A Monte Carlo run has all that a single fit has.
        if earlier == self.key or (earlier, self.key) == ("fit", "montecarlo"):
            return folder
        own = str(Path(folder, self.key))
        call.warn(f"{folder} holds the results of {earlier}, so these go into {own}.")
        return own


def _is_temporary(path: str, call: Call) -> bool:
    folders = QgsProcessingUtils.tempFolder(), QgsProcessingUtils.tempFolder(call.context)
    return any(map(Path(path).is_relative_to, folders))


def _keep_model(model: str, folder: str) -> None:
    """QGIS deletes its temporary files when it closes, so settings.json needs a copy."""
    from ..core.running.settings_file import load_settings, save_settings

    if Path(model).is_relative_to(folder):
        return
    file = Path(folder, "settings.json")
    with Staging() as staging:
        shutil.copyfile(model, staging.path(Path(folder, MODEL_COPY)))
        save_settings(*load_settings(file), staging.path(file), {"model": MODEL_COPY})
