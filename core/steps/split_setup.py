"""The set-up of the jobs that score one round of splits."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..common.errors import require
from ..common.progress import Progress
from ..data.loading import load_study
from ..data.study import Study
from ..running.runner import Run
from ..settings.validation_schemes import SCHEMES
from ..simulation.experiment import Experiment
from .experiment_setup import check_fitting, read_landscape, start_experiment


def set_up_splits(run: Run, progress: Progress) -> tuple[Experiment, Study]:
    """Like `set_up`, for an experiment with an iteration for each of FOLDS."""
    settings, scheme = run.settings, SCHEMES[run.settings.validation]
    require(
        scheme.training_share(settings, 10**7) < 1,
        f"This VALIDATION holds nothing out, and {run.job.key} needs held-out points.",
    )
    check_fitting(settings, run.saved, progress)
    landscape = read_landscape(settings, run, progress.part(0, 0.8))
    study = load_study(settings, landscape, run.workers, progress.part(0.8, 1))
    if target := study.target_group:
        # Against the usual background, a model would score for learning where people looked.
        progress.note("The target group is the only background here, to fit to and to score on.")
        visited = replace(target, weights=np.ones(len(target)), response=np.zeros(len(target)))
        rule = f"The {len(target):,} places of the target group."
        study = replace(study, background=visited, background_rule=rule, target_group=None)
    lacks_places = np.isnan(study.occurrences.x.sum() + study.background.x.sum())
    if "block_size" in scheme.settings and lacks_places:
        progress.warn("Some points have no coordinates, so the folds are random and not spatial.")
        settings = replace(settings, validation="K-fold")
    settings = replace(settings, iterations=settings.folds)
    return start_experiment(settings, study, run.saved, progress), study
