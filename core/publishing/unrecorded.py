"""Recognises the results of release 0.1, which left no record, by how their files begin.

The names and patterns describe files that exist, so they do not follow changes to the outputs.
"""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path

SETTINGS = "settings.json"
RECEIPT = "finished.json"
HEAD_BYTES = 2**14
# A run writes its settings last. A file that is later by more than copying explains is the user's.
COPYING_SECONDS = 60

_BAND = 'role="description">'
_PAGE = "<strong>Habitat Monte Carlo</strong>"
_CORRELATIONS = r"^,([^,\r]+)[^\r]*\r\n\1,"
_MAPS = (
    *("mean", "uncertainty", "minimum", "maximum", "lower", "upper", "agreement", "habitat"),
    *("mess", "change", "leading_source", "richness", "richness_uncertainty"),
)
_HEADINGS = {
    "change": "change,mean_km2",
    "convergence": "score,mean,monte_carlo_error",
    "covariates": "name,source,is_categorical",
    "dropped_records": "record,x,y,reason",
    "habitat_area": "rule,threshold,mean_km2",
    "importance": "covariate,importance_percent",
    "iterations": "iteration,n_train",
    "jackknife_covariates": "covariate,alone,without",
    "jackknife_subsets": "covariates,count,",
    "ledger": "records,count",
    "members": "model,weight,",
    "pooled_predictions": "kind,x,y,",
    "pooled_scores": "model,n_presences",
    "ranges": "covariate,layer,fitted_min",
    "responses": "covariate,value,all_data",
    "roc": "false_positive_rate,mean",
    "score_summary": "score,mean,",
    "sensitivity_levels": "multiple,score",
    "sensitivity_ranking": "covariate,map_change",
    "settings": "setting,value",
    "shares": "source,kind,share",
    "species": "species,status,records_read",
}
_MAIN_TABLES = ("jackknife_subsets", "sensitivity_ranking", "shares", "species")
OF_A_RUN = {
    SETTINGS: "",
    RECEIPT: '"fingerprint"',
    "report.html": _PAGE,
    "correlations.csv": _CORRELATIONS,
    "table.csv": "|".join(f"^{_HEADINGS[name]}" for name in _MAIN_TABLES),
    "shares.tif": f"{_BAND}Sampling<",
    "shares/*.tif": rf"{_BAND}\d\d_",
    "figures/*.svg": r'version="1.1">\s+<defs>\s+<style.*\s+</defs>\s+<g id="figure_1">',
    "inputs/*.csv": r"^[^\r]*geometry_x,geometry_y\r\n",
    "inputs/study_area.geojson": r'\[\{"type": "Feature", "properties": \{\}, "geometry"',
    **{f"{name}.tif": f"{_BAND}{name}<" for name in _MAPS},
    **{f"{name}.csv": f"^{heading}" for name, heading in _HEADINGS.items()},
}
_SAMPLES = ("temperature", "precipitation", "slope", "radiation", "soil_ph", "landcover")
WITHOUT_SETTINGS = {
    "sampledata": dict.fromkeys(
        [f"{folder}{name}.tif" for folder in ("", "future/") for name in _SAMPLES]
        + ["true_suitability.tif", "occurrences.csv"],
        "Avis imaginaria",
    ),
    "screencovariates": {
        "screening.csv": "^covariate,suggested,vif",
        "screening.html": _PAGE,
        "correlations.csv": _CORRELATIONS,
    },
}


def recognised_files(folder: Path) -> dict[str, str]:
    """The job that wrote each file that is known for a result, by its path within `folder`."""
    owners: dict[str, str] = {}
    for job, patterns in WITHOUT_SETTINGS.items():
        # One file alone may well be the user's.
        if len(found := _matching(folder, patterns)) > 1:
            owners |= dict.fromkeys(found, job)
    if job := job_of_settings(folder / SETTINGS):
        text = (folder / SETTINGS).read_text(encoding="utf-8", errors="replace")
        has_model = job in ("montecarlo", "fit", "sensitivity") and not re.search(
            r'"OUTPUT_MODEL": (?!""|"model.hmc")', text
        )
        latest = (folder / SETTINGS).stat().st_mtime + COPYING_SECONDS
        for name in _matching(folder, OF_A_RUN | ({"model.hmc": "^PK"} if has_model else {})):
            is_named = not name.startswith("inputs/") or f'"{name}"' in text
            if is_named and (folder / name).stat().st_mtime <= latest:
                owners[name] = job
    return owners


def job_of_settings(path: Path) -> str:
    """The job that a settings file repeats, or "" if `path` is not one."""
    try:
        content = json.loads(path.read_bytes())
        return str(content["algorithm"]) if content["format"] == "habitatmc-settings" else ""
    except (OSError, ValueError, LookupError, TypeError):
        return ""


def _matching(folder: Path, patterns: dict[str, str]) -> list[str]:
    def matches(path: Path, pattern: str) -> bool:
        with suppress(OSError), path.open("rb") as file:
            return bool(re.search(pattern, file.read(HEAD_BYTES).decode("latin-1")))
        return False

    return [
        path.relative_to(folder).as_posix()
        for names, pattern in patterns.items()
        for path in folder.glob(names)
        if path.is_file() and matches(path, pattern)
    ]
