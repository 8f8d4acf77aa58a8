"""Many species."""

from dataclasses import replace
from typing import Any

from ..core.running.deliverables import OPTIONAL_OUTPUTS
from .base import Finished
from .call import Call
from .job import JobAlgorithm, job_outputs
from .outputs import OCCURRENCES_USED, Value
from .parameters import data, model, noise, run
from .parameters.kinds import Flag

ONE_SPECIES = (data.OCCURRENCES, data.SPECIES_FIELD, data.SPECIES)


class Batch(JobAlgorithm):
    """Makes a Monte Carlo run for each species in a layer, and maps their richness.

    Each species gets a folder of its own. One that fails does not stop the others. To resume an
    interrupted batch, run it again with the same settings and the same output folder.
    """

    key = "batch"
    title = "Many species"
    function = "run_batch"
    inputs = (
        data.OCCURRENCES,
        replace(
            data.SPECIES_FIELD,
            help="There is one run for each value of this field.",
            required=True,
            advanced=False,
        ),
        *(parameter for parameter in data.STUDY if parameter not in ONE_SPECIES),
        *model.FITTING,
        model.ESM_PAIR_SCORES,
        run.ITERATIONS,
        run.TOLERANCE,
        *run.VALIDATION,
        *noise.ALL_NOISE,
        *run.THRESHOLD,
        Flag(
            "DECISION_MAPS",
            "Make decision maps for each species",
            "Adds the lower and upper limits, the agreement and the habitat classes.",
            default=False,
            advanced=True,
        ),
        *run.EXECUTION,
    )
    outputs = job_outputs(key, table="A row for each species, with its scores or why it failed.")
    values = (
        Value("SPECIES_RUN", "Species modelled"),
        Value("SPECIES_FAILED", "Species that failed"),
        Value("AUC", "Mean AUC of the species"),
        OCCURRENCES_USED,
    )

    def work(self, inputs: dict[str, Any], paths: dict[str, Any], call: Call) -> Finished:
        extra = OPTIONAL_OUTPUTS[self.key] if inputs.pop("decision_maps") else ()
        return super().work(inputs, paths | dict.fromkeys(extra, ""), call)
