"""What one fit costs with each method, and how that grows with records, covariates and classes."""

from __future__ import annotations

import argparse
import time
from functools import partial

import numpy as np
from measuring import print_machine, print_table

from habitatmc.core import InputError, fit
from habitatmc.core.models.registry import method_named
from habitatmc.core.settings.data import PRESENCE_ABSENCE, PRESENCE_ONLY
from habitatmc.core.settings.methods import METHOD_NAMES

BACKGROUND = 10_000
# Records, covariates, and classes in the last covariate.
USUAL = (1000, 8, 0)
CORNERS = {
    "100 records": (100, 8, 0),
    "10,000 records": (10_000, 8, 0),
    "80 covariates": (1000, 80, 0),
    "20 classes": (1000, 8, 20),
    "200 classes": (1000, 8, 200),
    "2,000 classes": (1000, 8, 2000),
}


def seconds_to_fit(method: str, records: int, covariates: int, classes: int) -> float:
    """Processor time: the least of three fits, or of one that is slow. NaN if it is refused."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(50_000, covariates)) + random.normal(size=(50_000, 1)) / 2
    liking = np.exp(-((rows[:, :3] - 0.5) ** 2).sum(axis=1) / 2)
    if classes:
        rows[:, -1] = random.integers(classes, size=len(rows))
        liking *= random.uniform(0.2, 1, classes)[rows[:, -1].astype(int)]
    chosen = rows[random.choice(len(rows), records, p=liking / liking.sum())]
    run = partial(fit, method, categorical=[covariates - 1] if classes else [])
    if PRESENCE_ONLY in method_named(method).response_types:
        run = partial(run, chosen, rows[:BACKGROUND])
    else:
        found = np.arange(records + BACKGROUND) < records
        sites = np.vstack([chosen, rows[:BACKGROUND]])
        run = partial(run, sites, response=found, response_type=PRESENCE_ABSENCE)
    times: list[float] = []
    while len(times) < 3 and sum(times) < 0.5:
        began = time.process_time()
        try:
            run()
        except InputError:
            return np.nan
        times.append(time.process_time() - began)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHOD_NAMES, default=METHOD_NAMES)
    print_machine()
    rows = []
    for method in parser.parse_args().methods:
        seconds_to_fit(method, 100, 3, 5)
        usual = seconds_to_fit(method, *USUAL)
        times = [seconds_to_fit(method, *corner) / usual for corner in CORNERS.values()]
        rows.append((method, 1000 * usual, *("refused" if np.isnan(t) else t for t in times)))
    print_table(
        f"One fit to {USUAL[0]:,} records, {USUAL[1]} covariates and {BACKGROUND:,} background "
        "points in processor ms, and other fits as multiples of that",
        ("Method", "ms", *CORNERS),
        rows,
    )


if __name__ == "__main__":
    main()
