"""The page that traces the uncertainty to its sources."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...common.wording import counted
from ...settings.map_styles import PALE_GREY
from ...settings.outputs import LEADING_SOURCE, MEAN, SHARES
from ...simulation.analyses.attribution import AttributionResult
from ..figures.colouring import Classes
from ..figures.comparisons import bars_picture
from ..figures.maps import map_picture, map_titles
from ..page import Page
from ..sections import design
from ..sections.inputs import add_inputs, add_run_title
from ..sections.intervals import BEYOND_ANY
from ..sections.maps import Quantity, add_maps, colouring_of, figure_of
from ..wording import number, percent, series

MOST_SHARE_MAPS = 12
# Shares closer than this cannot be told apart with the usual number of iterations.
CLOSE = 0.05
REMEDIES = {
    "sampling": "more records",
    "position": "better coordinates",
    "covariate": "a better raster of {}",
    "parameters": "firmer knowledge of the model's parameters",
    "method": "evidence on which method suits the species",
    "form": "evidence on which form of model suits the species",
    "prior": "more records from the conditions that have few",
    "background": "knowledge of where people looked",
}


@dataclass(frozen=True)
class Share:
    """One row of the table of shares, and its band in the SHARES raster."""

    band: int
    name: str
    kind: str
    share: float
    total_share: float

    @property
    def remedy(self) -> str:
        return REMEDIES[self.kind].format(self.name.removeprefix("Covariate "))


def write_attribution_report(page: Page, result: AttributionResult) -> None:
    inputs, study, table = result.inputs, result.inputs.study, result.shares
    columns = table.columns["source"], table.columns["kind"]
    shares = (np.nan_to_num(table.numbers(name)).tolist() for name in ("share", "total_share"))
    rows = [Share(band, *row) for band, row in enumerate(zip(*columns, *shares, strict=True))]
    sources = sorted(
        (row for row in rows if row.share > 0 or row.total_share > 0), key=lambda row: -row.share
    )
    parts = inputs.settings.method, counted(result.fits, "fit")
    add_run_title(page, "Sources of uncertainty", inputs, *parts)
    worries = [
        _switched_off(result),
        "The shares rest on the noise that you gave: a source looks small if its error was "
        f"understated. There is no share for {BEYOND_ANY}.",
        design.sampling_caveat(inputs),
        design.tree_noise_caveat(inputs),
    ]
    page.summary(_findings(result, sources), worries)
    _add_share_maps(page, result, sources)
    _add_shares(page, result, sources)
    if MEAN.name in result.maps.images:
        quantity = Quantity(inputs.fitted_to, result.scale, study.class_labels)
        add_maps(page, result.maps, quantity, inputs.settings.iterations, study)
    add_inputs(page, inputs)


def _findings(result: AttributionResult, sources: list[Share]) -> list[str]:
    causes = sorted((s for s in sources if s.kind in REMEDIES), key=lambda s: -s.total_share)
    if not causes:
        return ["The map does not vary between iterations, so there is no uncertainty to trace."]
    best = causes[0]
    advice = f"Of the sources tested, {best.remedy} would help most."
    if len(causes) == 1:
        advice = f"Only one source moves the map, so only {best.remedy} can be shown to help."
    elif best.total_share - causes[1].total_share < CLOSE:
        advice = (
            f"Of the sources tested, {best.remedy} and {causes[1].remedy} would help about equally."
        )
    shares = [f"{s.name} {percent(100 * s.share)}" for s in sources]
    sentences = [
        advice,
        f"The shares of the map's variance are: {series(shares, 6)}.",
        f"The map's standard deviation is {number(result.mean_sd)} in the average cell. Without "
        f"the error that {best.remedy} could remove, it would be about "
        f"{percent(100 * result.fall_in_sd(best.band))} lower.",
    ]
    rasters = [source for source in causes if source.kind == "covariate"]
    if len(rasters) > 1 and best.kind != "covariate":
        sentences.append(f"Among the rasters, {rasters[0].remedy} would help most.")
    return sentences


def _switched_off(result: AttributionResult) -> str:
    sources, names = result.inputs.sources, result.inputs.study.landscape.stack.names
    on = result.inputs.kinds_on
    exact = [names[each.column] for each in sources if each.column is not None and not each.is_on]
    off = {
        "sampling": "sampling" not in on,
        "error in the records' positions": "position" not in on,
        f"error in {series(exact, 5) if 'covariate' in on else 'the covariates'}": exact,
        "noise on the parameters": "parameters" not in on,
        "the form of the model (which needs Mixture or Ensemble)": not on & {"form", "method"},
        "the penalty or prior (which needs Mixture, Bayesian or HEMI)": "prior" not in on,
        "the background (which needs a target group)": result.inputs.response.has_background
        and "background" not in on,
    }
    untested = [name for name, is_off in off.items() if is_off]
    if not untested:
        return ""
    return (
        f"Not switched on: {'; '.join(untested)}. There, a share of 0 means untested, not harmless."
    )


def _colours(result: AttributionResult) -> Classes:
    """Each source's colour, by its band plus one. The key leaves out those that lead nowhere."""
    never_leading = np.flatnonzero(result.shares.numbers("leading_percent") == 0) + 1
    legend = result.maps.legends[LEADING_SOURCE.name]
    return Classes(LEADING_SOURCE.style, legend, never_leading.tolist())


def _add_shares(page: Page, result: AttributionResult, sources: list[Share]) -> None:
    page.section("shares", "Shares of the variance")
    page.text(
        "A source's share is the part of the map's variance that it causes alone. Interactions are "
        "the part that needs two or more at once. The total share adds a source's interactions to "
        "its own: that much would go if it were free of error.",
        "To give the choice of method a share, each iteration takes one member of the ensemble at "
        "random. So these maps vary more than those of a Monte Carlo run, which averages them."
        if "method" in result.inputs.kinds_on
        else "",
        _switched_off(result),
    )
    if sources:
        shares = np.array([100 * source.share for source in sources])
        names, by_code = [s.name for s in sources], _colours(result).by_code
        colours = [by_code.get(s.band + 1, PALE_GREY) for s in sources]
        bars = bars_picture("shares", "Share of the variance (%)", names, shares, colours)
        page.figures((bars, "The sources that move the map, over the whole study area."))
    headings = {"leading_percent": "Area where it leads (%)"}
    page.table(result.shares, "shares.csv", save=True, headings=headings)


def _add_share_maps(page: Page, result: AttributionResult, sources: list[Share]) -> None:
    maps, figures = result.maps, []
    if LEADING_SOURCE.name in maps.images:
        figures.append(figure_of(maps, LEADING_SOURCE, _colours(result)))
    shown = sources[:MOST_SHARE_MAPS] if SHARES.name in maps.images else []
    for source, title in zip(shown, map_titles([s.name for s in sources]), strict=False):
        band, ramp = source.band + 1, colouring_of(maps, SHARES)
        image = maps.images[SHARES.name][source.band]
        picture = map_picture(f"map_share_{band}", title, maps.grid, maps.step, image, ramp)
        figures.append((picture, f"The share of {source.name}: band {band} of the SHARES raster."))
    if figures:
        page.section("where", "Where each source matters")
        page.text("A large share matters little where the uncertainty map is dark.")
        page.figures(*figures)
