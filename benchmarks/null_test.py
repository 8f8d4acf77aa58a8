"""How often is a species significant when it has no habitat preference, and when it has one?

    python benchmarks/null_test.py [--species 60] [--seed 0] [--method Maxent]

The landscapes and niches are those of calibration.py. For the species without a preference, every
other landscape has a ragged coast. With 19 null models, p is 0.05 if the real score is the highest.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from calibration import NICHES, SIDE, TRANSFORM, Case, landscape, make_case, settings_of, surfaces
from measuring import print_table

from habitatmc.core import run_null_test

SIZES = (20, 60, 200)
SEA = 0.4
PLACES = np.arange(SIDE**2) % SIDE + 1j * (np.arange(SIDE**2) // SIDE)


def around(centres: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-((np.abs(PLACES - centres[:, None]) / width) ** 2) / 2).sum(axis=0)


# Each gives the chance of a record in every cell, from the places that are land.
PATTERNS: dict[str, Callable[[np.random.Generator, np.ndarray], np.ndarray]] = {
    "None, independent records": lambda random, land: np.ones(SIDE**2),
    "None, patchy effort": lambda random, land: np.exp(1.5 * surfaces(random, 1, 8)[0]),
    "None, six tight clusters": lambda random, land: around(random.choice(land, 6), SIDE / 50),
    "None, one region": lambda random, land: around(random.choice(land, 1), SIDE / 9),
}
NICHE_SURVEYS = {"A niche, independent records": "even", "A niche, patchy effort": "clustered"}


def without_preference(kind: str, number: int, random: np.random.Generator) -> Case:
    covariates, height = landscape(random), surfaces(random, 1, 25)[0]
    is_land = height >= np.quantile(height, SEA * (number % 2))
    covariates[:, ~is_land] = np.nan
    chances = PATTERNS[kind](random, PLACES[is_land]) * is_land
    cells = random.choice(SIDE**2, SIZES[number % len(SIZES)], p=chances / chances.sum())
    x, y = TRANSFORM * (cells % SIDE + 0.5, cells // SIDE + 0.5)
    return Case(covariates, {"x": x, "y": y}, is_land, np.ones_like)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--species", type=int, default=60, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--method", default="Maxent")
    options = parser.parse_args()
    asked = {"method": options.method, "null_models": 19, "background_size": 3000}
    rows = []
    for place, kind in enumerate((*PATTERNS, *NICHE_SURVEYS)):
        found = []
        for number in range(options.species):
            random = np.random.default_rng([options.seed, place, number])
            if kind in PATTERNS:
                case = without_preference(kind, number, random)
            else:
                niche, size = list(NICHES)[number % len(NICHES)], SIZES[number % len(SIZES)]
                case = make_case(niche, NICHE_SURVEYS[kind], size, random)
            with tempfile.TemporaryDirectory() as folder:
                settings = settings_of(case, Path(folder), outputs={"REPORT": None}, **asked)
                numbers = run_null_test(settings).numbers
            found.append((numbers["P_VALUE"] <= 0.05, numbers["AUC"], numbers["NULL_AUC"]))
        by_size = (f"{np.mean(found[i :: len(SIZES)], axis=0)[0]:.0%}" for i in range(len(SIZES)))
        share, *aucs = np.mean(found, axis=0)
        rows.append((kind, f"{share:.1%}", ", ".join(by_size), *aucs))
    headings = "Preference", "p ≤ 0.05", f"At {SIZES} records", "Mean AUC", "Mean null AUC"
    print_table(f"{options.species} species of each kind", headings, rows)


if __name__ == "__main__":
    main()
