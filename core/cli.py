"""The `habitatmc` command: repeats a run from its settings.json, without QGIS."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .. import core
from .common.errors import InputError, require_choice
from .common.version import product_version
from .running.settings_file import load_settings

JOBS = {
    "montecarlo": "run_monte_carlo",
    "fit": "run_fit",
    "sensitivity": "run_sensitivity",
    "jackknife": "run_jackknife",
    "project": "run_projection",
    "attribution": "run_attribution",
    "batch": "run_batch",
}
INTERRUPTED = 130


class Terminal:
    """Messages go to standard error, which leaves standard output to the results."""

    def set_progress(self, fraction: float) -> None:
        if sys.stderr.isatty():
            print(f"{fraction:4.0%}", end="\r", file=sys.stderr, flush=True)

    def info(self, message: str) -> None:
        print(message, file=sys.stderr)

    def warn(self, message: str) -> None:
        print(f"Warning: {message}", file=sys.stderr)

    def is_cancelled(self) -> bool:
        return False


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        algorithm, settings = load_settings(options.settings)
        require_choice("The algorithm", algorithm, JOBS)
        names = ("output_folder", "threads", "scheduler")
        changes: dict[str, Any] = {
            n: getattr(options, n) for n in names if getattr(options, n) is not None
        }
        if options.output_folder:
            changes["outputs"] = {name: path and "" for name, path in settings.outputs.items()}
        result = getattr(core, JOBS[algorithm])(replace(settings, **changes), Terminal())
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Cancelled.", file=sys.stderr)
        return INTERRUPTED
    print(json.dumps({**result.files, **result.numbers}, indent=2))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="habitatmc", description="Habitat Monte Carlo")
    parser.add_argument("--version", action="version", version=product_version())
    run = parser.add_subparsers(required=True, dest="command").add_parser(
        "run", help="repeat a run"
    )
    run.add_argument("settings", help="the settings.json that the run wrote")
    run.add_argument("--output-folder", help="write everything here, not over the earlier results")
    run.add_argument("--threads", type=int, help="0 for all cores")
    run.add_argument("--scheduler", help="a Dask scheduler's address; empty for threads")
    return parser
