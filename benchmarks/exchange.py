"""Runs from tables, .lambdas files, species columns and predict, through each interface."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from landscape import small_workload
from measuring import in_python, in_qgis, print_machine, print_table, scratch_folder

from habitatmc import core

SPECIES = 20


def write_tables(samples: str, rows: int, folder: Path) -> tuple[str, str]:
    """From a run's samples: a long table to predict, and 300 plots with a column a species."""
    header, *lines = Path(samples).read_text().splitlines()
    random = np.random.default_rng(0)
    long, plots = folder / "rows.csv", folder / "plots.csv"
    long.write_text(
        "\n".join([header, *(lines[i] for i in random.integers(len(lines), size=rows))])
    )
    places = np.array([line.split(",")[1:3] for line in lines[-300:]], float)
    table = np.column_stack([places, random.random((300, SPECIES)) < 0.3])
    names = ",".join(["x", "y", *(f"species {n}" for n in range(SPECIES))])
    np.savetxt(plots, table, "%.10g", ",", header=names, comments="")
    return str(long), str(plots)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="to predict")
    parser.add_argument("--only", default="", help="a word of the cases to run")
    options = parser.parse_args()
    print_machine()
    workload = small_workload()
    with scratch_folder() as name:
        folder, usual = Path(name), workload.settings
        settings = core.RunSettings(**usual, outputs={"SAMPLES": ""}, output_folder=folder / "a")
        files = core.run_monte_carlo(settings).files
        core.run_fit(core.RunSettings(**usual, method="Maxent", output_folder=folder / "b"))
        long, plots = write_tables(files["SAMPLES"], options.rows, folder)
        model, rasters = {"model": files["OUTPUT_MODEL"]}, {"covariates": usual["covariates"]}
        fields = core.load_model(model["model"]).domain.names
        tables = {"occurrences": files["SAMPLES"], "covariates": [], "covariate_fields": fields}
        wide = {"occurrences": plots, "species_columns": "*", "iterations": 20}
        many = f"Predict {options.rows:,} rows"
        cases: dict[str, tuple[str, dict[str, Any], str]] = {
            "A default run on rasters": ("montecarlo", usual, ""),
            "The same on its samples": ("montecarlo", usual | tables, ""),
            "Project a .lambdas file": (
                "project",
                rasters | {"model": str(folder / "b" / "model.lambdas")},
                "",
            ),
            f"{SPECIES} species columns, 20 iterations": ("batch", usual | wide, ""),
            "Predict the samples": ("predict", model | {"points": files["SAMPLES"]}, "csv"),
            f"{many} from columns": ("predict", model | {"points": long}, "csv"),
            f"{many} from rasters": ("predict", model | rasters | {"points": long}, "csv"),
            f"{many} to a GeoPackage": ("predict", model | {"points": long}, "gpkg"),
        }
        rows = []
        for title, (algorithm, given, ending) in cases.items():
            if options.only in title:
                output = {"OUTPUT": str(folder / f"predictions.{ending}")} if ending else {}
                qgis = in_qgis(algorithm, given | output)
                python = in_python(algorithm, given | {"outputs": output})
                rows.append((title, qgis.seconds, python.seconds, python.megabytes))
    print_table(
        f"Whole processes with reports, on {workload.name}",
        ("Case", "qgis_process, s", "Python, s", "Python, MB"),
        rows,
    )


if __name__ == "__main__":
    main()
