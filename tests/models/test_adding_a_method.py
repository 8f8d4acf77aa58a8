"""A new method is its own file and one line of the registry."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# A new process, in which the registry's source has the line before anything imports it.
WITH_THE_TOY = """
import importlib.util, sys
from pathlib import Path

spec = importlib.util.find_spec("habitatmc.core.settings.methods")
source = Path(spec.origin).read_text().replace("\\n}", '\\n    "Toy": Listing("toy_method"),\\n}')
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
exec(source, vars(sys.modules[spec.name]))

from habitatmc.core import RunSettings, load_model, models, run_monte_carlo, run_projection
from habitatmc.tests.virtual import World, read_map

models.__path__.append(sys.argv[1])
folder = Path(sys.argv[2])
world = World.make(folder, (60, 70))
quick = {"iterations": 4, "background_size": 300, "covariates": world.paths[:3], "categorical": []}
run = run_monte_carlo(world.settings(folder / "run", 60, {"REPORT": ""}, method="Toy", **quick))
assert run.numbers["AUC"] > 0.6 and run.result.jackknife
assert "Elementa" in Path(run.files["REPORT"]).read_text(encoding="utf-8")

again = run_projection(
    RunSettings(
        model=run.files["OUTPUT_MODEL"],
        covariates=world.paths[:3],
        output_folder=folder / "again",
        outputs={"REPORT": None},
    )
)
assert (read_map(again.files["MEAN"]) == read_map(run.files["MEAN"]))[world.valid].all()

mixed = {"method": "Ensemble", "ensemble_methods": ("Toy", "BIOCLIM"), **quick}
run = run_monte_carlo(world.settings(folder / "mixed", 60, **mixed))
assert load_model(run.files["OUTPUT_MODEL"]).model.predictor.labels == ("Toy", "BIOCLIM")
"""


def test_a_toy_method_is_run_reported_saved_projected_and_combined(tmp_path):
    command = [sys.executable, "-c", WITH_THE_TOY, Path(__file__).parent, tmp_path]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr
