"""The page of a projection to another time or region."""

import numpy as np

from ...common.tables import Table
from ...common.wording import counted
from ...settings.outputs import CHANGE, MESS
from ...simulation.results import ProjectionResult
from ..destination import Destination
from ..page import Page
from ..sections import design
from ..sections.findings import warning_sentences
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
from ..sections.odmap import add_projection_methods
from ..wording import area, percent, series

WORRYING_NOVELTY = 5.0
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
        _novelty_sentence(result),
        uncertainty_sentence(maps, quantity) if varies else "",
    ]
    page.summary([sentence for sentence in findings if sentence], _worries(result, varies))
    add_maps(page, maps, quantity, count)
    _add_novelty(page, result)
    if result.habitat:
        add_habitat(page, result.habitat, maps, total, varies)
        _add_change(page, result, change)
    page.section("settings", "Settings and covariates")
    page.text(
        design.method(result.method_description, result.saved.options, result.saved.response_type)
    )
    add_settings(page, result.settings, ["model"], result.versions)
    page.heading("Covariates")
    add_covariates(page, result.landscape, {})
    add_notes(page, result.notes)
    add_projection_methods(page, result, quantity, varies, change)
    page.write()


def _worries(result: ProjectionResult, varies: bool) -> list[str]:
    sentences = []
    if result.novel_percent >= WORRYING_NOVELTY:
        sentences.append(
            f"In {percent(result.novel_percent)} of the area the model extrapolates. Its "
            "prediction there is a guess, however low the uncertainty."
        )
    spread = (
        f"{design.BANDS} {left_out_of_projection(result.saved.options)}"
        if varies
        else "The saved model has no spread, so its uncertainty of 0 says nothing."
    )
    return [
        *sentences,
        *warning_sentences(result.notes),
        "A projection assumes that the species keeps its present responses, and says nothing of "
        "whether it can reach new habitat.",
        spread,
    ]


def _novelty_sentence(result: ProjectionResult) -> str:
    if not result.novel_percent:
        return "Every covariate stays within the range that the model was fitted on."
    shares, names = result.ranges.numbers("novel_percent"), result.ranges.columns["covariate"]
    causes = [
        f"{names[i]} ({percent(shares[i])})" for i in np.argsort(-shares)[:3] if shares[i] > 0
    ]
    text = f"Conditions are novel in {percent(result.novel_percent)} of the area"
    return f"{text}, chiefly in {series(causes)}." if causes else f"{text}."


def _change_sentence(change: Table, varies: bool) -> str:
    parts = [
        f"{area(mean)} {CHANGE_WORDS[kind.lower()]}"
        + (f" ({area(lower)} to {area(upper)})" if varies else "")
        for kind, mean, lower, upper in change.rows()
    ]
    intervals = " The ranges hold 95% of the iterations." if varies else ""
    return f"Against the baseline, that is {series(parts)}.{intervals}"


def _add_novelty(page: Page, result: ProjectionResult) -> None:
    page.section("novelty", "Novel conditions")
    page.text(
        _novelty_sentence(result),
        "MESS (Elith et al. 2010) is negative where some covariate is beyond the range that the "
        "model was fitted on. It does not see new combinations of familiar values.",
    )
    if MESS.name in result.maps.images:
        page.figures(figure_of(result.maps, MESS))
    page.table(
        result.ranges, "ranges.csv", mixed=True, headings={"novel_percent": "Novel area (%)"}
    )


def _add_change(page: Page, result: ProjectionResult, sentence: str) -> None:
    page.section("change", "Gain and loss")
    if result.change is None:
        page.text("Give BASELINE_COVARIATES to see where habitat is gained, lost and stable.")
        return
    page.text(
        "Each iteration's habitat is compared with its own on the baseline rasters.", sentence
    )
    page.table(result.change, "change.csv", mixed=True)
    if CHANGE.name in result.maps.images:
        page.figures(figure_of(result.maps, CHANGE))
