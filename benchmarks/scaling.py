"""Time and peak memory of whole `qgis_process` runs as cells and iterations grow, and on first use.

The landscapes are kept in the cache, where they take 5.5 GB. The largest results take 3 GB.
"""

from __future__ import annotations

import argparse
import math

from landscape import DEFAULT_SIDE, LAND_SHARE, Design, generated, large_workload, small_workload
from measuring import in_qgis, print_machine, print_table, scratch_folder


def growth(side: int, most_cells: float, iterations: int, method: str) -> None:
    usual = large_workload(side)
    in_qgis(
        "montecarlo",
        usual.settings | {"method": method, "iterations": 2, "covariate_noise_percent": 10},
    )
    runs = []
    for label, larger_side, count, noise in (
        ("Default", 0, iterations, 0),
        ("Noise on all covariates", 0, iterations, 10),
        ("Ten times the iterations", 0, 10 * iterations, 0),
        ("Ten times the cells", round(side * math.sqrt(10)), iterations, 0),
        ("The most cells", math.ceil(1.005 * math.sqrt(most_cells / LAND_SHARE)), iterations, 0),
    ):
        workload = generated(Design(larger_side)) if larger_side else usual
        settings = {"method": method, "iterations": count, "covariate_noise_percent": noise}
        cost = in_qgis("montecarlo", workload.settings | settings)
        runs.append((label, workload.cell_count(), count, cost))
    default = runs[0][3].seconds
    print_table(
        f"{method}, 8 covariates, with the report",
        (
            "Run",
            "Cells",
            "Iterations",
            "Seconds",
            "Times default",
            "ns a cell and iteration",
            "Peak MB",
        ),
        [
            (
                label,
                cells,
                n,
                c.seconds,
                c.seconds / default,
                1e9 * c.seconds / cells / n,
                c.megabytes,
            )
            for label, cells, n, c in runs
        ],
    )


def compilation(methods: list[str]) -> None:
    workload, rows = small_workload(), []
    for method in methods:
        settings = workload.settings | {"method": method, "iterations": 4}
        with scratch_folder() as empty:
            first, second = (
                in_qgis("montecarlo", settings, NUMBA_CACHE_DIR=empty) for _ in range(2)
            )
        added = first.seconds - second.seconds
        rows.append((method, first.seconds, second.seconds, added, first.megabytes))
    headings = "Method", "First run, s", "Second run, s", "Compiling, s", "Peak MB"
    print_table(f"With an empty compile cache, on {workload.name}", headings, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=DEFAULT_SIDE, help="of the default landscape")
    parser.add_argument("--most-cells", type=float, default=100e6)
    parser.add_argument("--iterations", type=int, default=100)
    parser.add_argument("--method", default="HEMI", help="of the growing runs")
    parser.add_argument("--compile", nargs="+", default=["Mixture", "Ensemble"])
    parser.add_argument("--only", choices=("growth", "compilation"))
    options = parser.parse_args()
    print_machine()
    if options.only != "compilation":
        growth(options.side, options.most_cells, options.iterations, options.method)
    if options.only != "growth":
        compilation(options.compile)


if __name__ == "__main__":
    main()
