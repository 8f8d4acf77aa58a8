"""The page of a Monte Carlo run, a single fit or a sensitivity test."""

from ...common.wording import counted
from ...simulation.run_result import RunResult
from ..page import Page
from ..sections import intervals
from ..sections.covariates import add_jackknife, add_responses, add_sensitivity
from ..sections.findings import findings
from ..sections.inputs import add_inputs, add_run_title
from ..sections.iterations import add_iterations
from ..sections.maps import Quantity, add_habitat, add_maps
from ..sections.novelty import add_novelty
from ..sections.odmap import add_run_methods
from ..sections.scores import add_convergence, add_scores

TITLES = {"fit": "Habitat model", "sensitivity": "Sensitivity test"}


def write_run_report(page: Page, result: RunResult) -> None:
    inputs, study, count = result.inputs, result.study, len(result.scores)
    quantity = Quantity(inputs.fitted_to, result.model.scale.name, study.class_labels)
    kind = TITLES.get(page.job, "Monte Carlo habitat model")
    add_run_title(page, kind, inputs, result.model.method, counted(count, "iteration"))
    left_out = intervals.left_out(inputs, count) if result.maps.has_spread else ""
    page.summary(findings(result, quantity), last=[left_out])
    mean_map = None
    if study.landscape.has_maps:
        mean_map = add_maps(page, result.maps, quantity, count, study)
    if result.habitat:
        add_habitat(page, result.habitat, result.maps, study.landscape.area_km2)
    if result.novelty:
        add_novelty(page, result.novelty, result.maps)
    if result.sensitivity:
        add_sensitivity(page, inputs, result.sensitivity)
    roc = add_scores(page, result)
    responses = add_responses(page, result, quantity)
    add_jackknife(page, inputs, result.jackknife)
    if count > 1:
        add_iterations(page, result, quantity, mean_map, roc, responses)
        add_convergence(page, result)
    add_inputs(page, inputs)
    add_run_methods(page, result, quantity)
