"""The page of a projection to another time or region."""

from ...common.tables import Table
from ...common.wording import counted
from ...settings.outputs import CHANGE
from ...simulation.results import ProjectionResult
from ..destination import Destination
from ..page import Page
from ..sections import design
from ..sections.history import told
from ..sections.inputs import add_covariates, add_notes, add_settings
from ..sections.intervals import left_out_of_projection
from ..sections.maps import (
    Quantity,
    add_habitat,
    add_maps,
    figure_of,
    habitat_sentence,
    uncertainty_sentence,
)
from ..sections.novelty import add_novelty, novelty_sentence
from ..sections.odmap import add_projection_methods
from ..sections.worries import projection_worries, warning_sentences
from ..wording import area, series

CHANGE_WORDS = {"gain": "gained", "loss": "lost", "stable": "stable"}


def write_projection_report(result: ProjectionResult, destination: Destination) -> None:
    saved, maps, total = result.saved, result.maps, result.landscape.area_km2
    count = len(saved.iterations)
    varies = maps.has_spread
    quantity = Quantity(saved.response_type, saved.model.scale.name, saved.class_labels)
    parts = saved.model.method, counted(len(saved.domain), "covariate"), counted(count, "iteration")
    page = Page(destination, design.page_title("Projection", saved.species), " · ".join(parts))

    change = "" if result.change is None else _change_sentence(result.change, varies)
    findings = [
        habitat_sentence(result.habitat, total, varies) if result.habitat else "",
        change,
        novelty_sentence(result.novelty),
        uncertainty_sentence(maps, quantity) if varies else "",
    ]
    worries = [*projection_worries(result), *_caveats(result, varies)]
    page.summary([*filter(None, findings)], [*filter(None, worries)])
    add_maps(page, maps, quantity, count)
    add_novelty(page, result.novelty, maps)
    if result.habitat:
        add_habitat(page, result.habitat, maps, total, varies)
        _add_change(page, result, change)
    page.section("settings", "Settings and covariates")
    page.text(
        design.method(result.method_description, saved.options, saved.response_type),
        told(saved.history),
    )
    add_settings(page, result.settings, ["model"], result.versions)
    page.heading("Covariates")
    add_covariates(page, result.landscape, {})
    add_notes(page, result.notes)
    add_projection_methods(page, result, quantity, varies, change)
    page.write()


def _caveats(result: ProjectionResult, varies: bool) -> list[str]:
    return [
        *warning_sentences(result.notes),
        "A projection assumes that the species keeps its present responses, and says nothing of "
        "whether it can reach new habitat.",
        f"{design.BANDS} {left_out_of_projection(result.saved.options)}" if varies else "",
    ]


def _change_sentence(change: Table, varies: bool) -> str:
    parts = [
        f"{area(mean)} {CHANGE_WORDS[kind.lower()]}"
        + (f" ({area(lower)} to {area(upper)})" if varies else "")
        for kind, mean, lower, upper, _ in change.rows()
    ]
    intervals = " The ranges hold 95% of the iterations." if varies else ""
    return f"Against the baseline, that is {series(parts)}.{intervals}"


def _add_change(page: Page, result: ProjectionResult, sentence: str) -> None:
    page.section("change", "Gain and loss")
    if result.change is None:
        page.text("Give BASELINE_COVARIATES to see where habitat is gained, lost and stable.")
        return
    page.text(
        "Each iteration's habitat is compared with its own on the baseline rasters.", sentence
    )
    page.table(result.change, "change.csv", mixed=True, headings={"mapped_km2": "In the map (km²)"})
    if result.maps.has_spread:
        page.text(
            "The map and the means differ. The map gives each cell the verdict of the majority, so "
            "it leaves out a loss or gain that only some iterations find, wherever that lies. The "
            "means count every iteration's. Quote the means, with their intervals."
        )
    if CHANGE.name in result.maps.images:
        page.figures(figure_of(result.maps, CHANGE))
