"""Applies a saved model, with all its iterations, to another time or region.

Layers are matched to the model's covariates by name, never by order. The MESS map shows where
conditions are outside those that the model was fitted to. With baseline covariates, you also get
the habitat gained, lost and kept.
"""

from ...common.progress import Feedback
from ...running.job import Job, JobResult
from ...settings import groups, outputs
from ...settings.run import RunSettings, applied_model, setting, settings_in

JOB = Job(
    key="project",
    title="Project a model",
    help=__doc__,
    settings=[
        *applied_model(),
        setting(
            "covariates",
            label="Covariates of the new time or region",
            help="A raster for each of the model's covariates, in the same units. A name such as "
            "bio1_2050 is matched to bio1.",
        ),
        *map(
            setting,
            (
                "baseline_covariates",
                "study_area",
                "covariate_mapping",
                "ignore_range_check",
                "target_grid",
            ),
        ),
        *settings_in(groups.THRESHOLD, groups.EXECUTION),
    ],
    outputs=(
        *outputs.MAIN_MAPS,
        outputs.MESS,
        outputs.CHANGE,
        outputs.REPORT,
        *outputs.DECISION_MAPS,
    ),
    values=(*outputs.SCORES, outputs.HABITAT_AREA),
    side_files=("covariates.csv", "ranges.csv", "habitat_area.csv", "change.csv"),
    work="project.work:project",
    page="projection:write_projection_report",
    layer_name="{} (projected)",
)


def run_projection(settings: RunSettings, feedback: Feedback | None = None) -> JobResult:
    """Map a saved model, with all its iterations, on the covariates of another time or region.

    `settings` needs `model`, `covariates` and `output_folder`. The result has the four main maps,
    MESS, and HABITAT_AREA in km²; with `baseline_covariates` it also has CHANGE.

    Example:
        future = ["2050/bio1.tif", "2050/bio12.tif"]
        run_projection(RunSettings(model="a/model.hmc", covariates=future, output_folder="b"))
    """
    return JOB.run(settings, feedback)
