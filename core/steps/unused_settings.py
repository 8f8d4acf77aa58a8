"""Warns of settings that the user changed but that this run does not use."""

from dataclasses import fields

from ..common.progress import Progress
from ..models.registry import options_read
from ..settings.fitting import FitOptions
from ..settings.run import RunSettings

# setting: (the setting that decides, the choices that use it)
USED_WITH = {
    "percent_training": ("validation", ("Random split",)),
    "folds": ("validation", ("K-fold", "Spatial blocks")),
    "block_size": ("validation", ("Spatial blocks",)),
    "leave_out": ("validation", ("Leave-p-out",)),
    "threshold_value": ("threshold_rule", ("Fixed value",)),
    "esm_pair_scores": ("method", ("ESM",)),
    "occurrence_noise_file": ("occurrence_noise", ("File",)),
    **{
        f"{noise}_{part}": (noise, (distribution,))
        for noise in ("occurrence_noise", "parameter_noise")
        for distribution, parts in (("Normal", ("mean", "sd")), ("Uniform", ("min", "max")))
        for part in parts
    },
}
DEFAULTS = RunSettings()


def changed(settings: RunSettings, name: str) -> bool:
    return bool(getattr(settings, name) != getattr(DEFAULTS, name))


def warn_of_unused(given: RunSettings, used: RunSettings, progress: Progress) -> None:
    """`used` is what the job made of the `given` settings."""

    def warn(name: str, reason: str) -> None:
        if changed(given, name):
            progress.warn(f"{name.upper()} was changed, but is not used {reason}.")

    for name, (decider, choices) in USED_WITH.items():
        if getattr(used, decider) not in choices:
            warn(name, f"when {decider.upper()} is {getattr(used, decider)}")
    read = {"method", *options_read(used)}
    for option in fields(FitOptions):
        if getattr(given, option.name) != getattr(used, option.name):
            warn(option.name, "when the model is not refitted")
        elif option.name not in read:
            warn(option.name, f"by {used.method}")
    if given.validation != used.validation:
        warn("validation", "when the model is not refitted")
    if used.occurrence_noise == "Normal" and not (
        used.occurrence_noise_sd or used.occurrence_noise_mean
    ):
        progress.warn("OCCURRENCE_NOISE is Normal, but its SD is 0, so it moves nothing.")
    if used.occurrence_noise == "Uniform" and not (
        used.occurrence_noise_min or used.occurrence_noise_max
    ):
        progress.warn("OCCURRENCE_NOISE is Uniform, but its range is 0 to 0, so it moves nothing.")
