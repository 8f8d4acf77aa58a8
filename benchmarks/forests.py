"""The tree methods as whole `qgis_process` runs, beside Maxent and a loop over scikit-learn."""

from __future__ import annotations

import argparse
import os
import time
from pathlib import Path

import numpy as np
import rasterio
from landscape import DEFAULT_SIDE, Design, Workload, generated, large_workload, write_plots
from measuring import in_qgis, middle, print_machine, print_table, scratch_folder
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from habitatmc.core.models.trees.methods import BOOSTED_DEPTH, BOOSTED_TREES, FOREST_TREES

SAMPLED_CELLS = 100_000
# Each with the background that gives trees of our size, as a share of the records.
PEERS = {
    "Random forest": (RandomForestClassifier(FOREST_TREES, n_jobs=-1), 0.5),
    "Boosted trees": (
        HistGradientBoostingClassifier(max_iter=BOOSTED_TREES, max_depth=BOOSTED_DEPTH),
        1.0,
    ),
}


def scikit_learn_seconds(method: str, workload: Workload) -> float:
    """One iteration on all cores: a fit, and a map scaled up from one run of cells."""
    x, y = np.loadtxt(workload.occurrences, delimiter=",", skiprows=1, usecols=(1, 2), unpack=True)
    layers = []
    for path in workload.covariates:
        with rasterio.open(path) as raster:
            layers.append(raster.read(1, masked=True))
            places = rasterio.transform.rowcol(raster.transform, x, y)
    cells = np.column_stack([layer.compressed() for layer in layers])
    records = np.column_stack([layer.data[places] for layer in layers])
    (model, share), stream = PEERS[method], np.random.default_rng(0)
    rows = np.vstack([records, stream.choice(cells, round(share * len(records)))])
    began = time.perf_counter()
    model.fit(rows, np.arange(len(rows)) < len(records))
    fitted = time.perf_counter()
    sampled = len(model.predict_proba(cells[:SAMPLED_CELLS]))
    return fitted - began + (time.perf_counter() - fitted) * len(cells) / sampled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=DEFAULT_SIDE, help="of the large landscape")
    parser.add_argument("--iterations", type=int, default=100)
    options = parser.parse_args()
    print_machine()
    workload, small = large_workload(options.side), generated(Design(300))
    settings = workload.settings | {"iterations": options.iterations}
    with scratch_folder() as folder:
        plots = write_plots(small, 100, 2000, Path(folder)) | {"method": "Random forest"}
        # So that no run pays for compiling the kernels.
        for warm in (
            plots,
            *(small.settings | {"method": m} for m in ("Ensemble", "Boosted trees")),
        ):
            in_qgis("montecarlo", warm | {"iterations": 2, "trees": 5})
        maxent = middle(in_qgis("montecarlo", settings | {"method": "Maxent"}) for _ in range(3))
        costs = {m: in_qgis("montecarlo", settings | {"method": m}) for m in (*PEERS, "Ensemble")}
        label = f"100 classes, 2,000 plots, {small.cell_count():,} cells, 4 iterations"
        costs[label] = in_qgis("montecarlo", plots | {"iterations": 4})
    rows = []
    for name, cost in ({"Maxent": maxent} | costs).items():
        loop = options.iterations * scikit_learn_seconds(name, workload) if name in PEERS else 0
        own = cost.seconds, cost.seconds / maxent.seconds, cost.processor_seconds, cost.megabytes
        rows.append((name, *own, loop or "", loop / cost.seconds or ""))
    print_table(
        f"{workload.name}, {options.iterations} iterations, {os.cpu_count()} cores",
        (
            "Run",
            "Seconds",
            "Times Maxent",
            "Processor s",
            "Peak MB",
            "scikit-learn, s",
            "Times ours",
        ),
        rows,
    )


if __name__ == "__main__":
    main()
