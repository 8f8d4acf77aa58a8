"""The sections of maps: the four summaries, and habitat."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np

from ...common.tables import Table
from ...data.study import Study
from ...settings.data import COUNTS
from ...settings.map_styles import PREDICTION, Limits, style_of
from ...settings.response_kinds import RESPONSE_KINDS, ResponseKind
from ...settings.scales import SCALE_KINDS
from ...simulation.results import HabitatArea, MapPreviews
from ..figures.axes import widened
from ..figures.colouring import Classes, Colouring, Ramp
from ..figures.maps import MOST_POINTS, map_picture
from ..figures.picture import Picture
from ..page import Page
from ..wording import area, number, percent
from .design import BANDS, LEFT_OUT

# output: (title, what the map is good for)
MAPS = {
    "MEAN": ("Mean", "The mean of the iterations: the best single map."),
    "UNCERTAINTY": (
        "Uncertainty",
        "The standard deviation between iterations. Trust the mean least where this is bright.",
    ),
    "MINIMUM": (
        "Minimum",
        "The lowest value in any iteration: what can be relied on, as when placing a reserve.",
    ),
    "MAXIMUM": (
        "Maximum",
        "The highest value in any iteration: all that might be, as when watching for an invader.",
    ),
    "LOWER": ("Lower bound (2.5%)", "Only one iteration in forty falls below this."),
    "UPPER": ("Upper bound (97.5%)", "Only one iteration in forty rises above this."),
}
CLASS_MAPS = {
    "MEAN": ("Commonest class", "The class that most iterations predict: the best single map."),
    "UNCERTAINTY": ("Uncertainty", "The share of iterations that predict another class."),
}
SINGLE_MAP = {"MEAN": ("Prediction", "The prediction of the one model.")}


@dataclass(frozen=True)
class Quantity:
    """What a model predicts."""

    response_type: str
    scale: str
    class_labels: dict[int, str]

    @property
    def kind(self) -> ResponseKind:
        return RESPONSE_KINDS[self.response_type]

    @property
    def name(self) -> str:
        kind, scale = self.kind, SCALE_KINDS[self.scale]
        if scale.is_probability and not kind.has_background:
            return "Probability of presence"
        return kind.prediction + (f" ({scale.name.lower()})" if scale.is_of_density else "")

    @property
    def classes(self) -> dict[int, str]:
        return self.class_labels if self.kind.has_classes else {}

    def limits(self, low: float, high: float) -> Limits:
        """Suitability keeps its full range, so that runs can be compared, unless it is all tiny."""
        if not self.kind.has_presences:
            return widened(min(low, 0) if self.response_type == COUNTS else low, high)
        if SCALE_KINDS[self.scale].top == 100 or high > 1.001:
            return 0, 100
        return PREDICTION.limits(0, high)

    def colouring(self, maps: MapPreviews) -> Colouring:
        """One for all the maps of this quantity."""
        if self.classes:
            return Classes(PREDICTION, self.classes)
        # A few wild cells in one iteration must not wash out the colours of the mean.
        low = min(maps.lowest["MEAN"], _quantile(maps.images["MINIMUM"], 0.01))
        high = max(maps.highest["MEAN"], _quantile(maps.images["MAXIMUM"], 0.99))
        return Ramp(PREDICTION, self.limits(low, high), self.name)


def _quantile(image: np.ndarray, share: float) -> float:
    """Of a sample of the cells; NaN, which `min` and `max` pass over, if there are none."""
    cells = image[np.isfinite(image)]
    return float(np.quantile(cells[:: len(cells) // 10_000 + 1], share)) if len(cells) else np.nan


def colouring_of(maps: MapPreviews, output: str, unit: str = "") -> Colouring:
    style = style_of(output)
    if output in maps.legends:
        return Classes(style, maps.legends[output])
    return Ramp(style, style.limits(maps.lowest[output], maps.highest[output]), unit)


def picture_of(
    maps: MapPreviews,
    output: str,
    title: str,
    colouring: Colouring | None = None,
    points: tuple[np.ndarray, np.ndarray] | None = None,
) -> Picture:
    """The map of an output, in its own style unless a `colouring` is given."""
    colouring = colouring or colouring_of(maps, output)
    image = maps.images[output]
    return map_picture(
        f"map_{output.lower()}", title, maps.grid, maps.step, image, colouring, points
    )


def add_maps(
    page: Page, maps: MapPreviews, quantity: Quantity, iterations: int, study: Study | None = None
) -> Picture:
    """Add the section, and give the picture of the mean. `study` puts its records on that."""
    page.section("maps", "Maps" if iterations > 1 else "Map")
    colouring = quantity.colouring(maps)
    spread_unit = "Share of iterations that disagree" if quantity.classes else ""
    wording = SINGLE_MAP if iterations == 1 else CLASS_MAPS if quantity.classes else MAPS
    figures = []
    for output, (title, caption) in wording.items():
        if output not in maps.images:
            continue
        points = None
        if output == "MEAN" and study:
            kind, records = quantity.kind, study.occurrences
            shown = records.response > 0 if kind.has_presences else slice(None)
            points = records.x[shown], records.y[shown]
            some = "some of " if len(points[0]) > MOST_POINTS else ""
            caption += f" Dots are {some}the {'presences' if kind.has_presences else 'sites'}."
        is_prediction = style_of(output) is PREDICTION
        colours = colouring if is_prediction else colouring_of(maps, output, spread_unit)
        if isinstance(colours, Ramp) and not colours.spans(
            maps.lowest[output], maps.highest[output]
        ):
            ends = number(maps.lowest[output]), number(maps.highest[output])
            caption += f" Its extremes, {' and '.join(ends)}, reach beyond the colour bar."
        figures.append((picture_of(maps, output, title, colours, points), caption))
    page.text(
        "One model has no spread: its uncertainty is 0, and its minimum and maximum equal this map."
        if iterations == 1
        else f"Each cell sums up {iterations:,} iterations. {BANDS} {LEFT_OUT}",
        "Suitability ranks places; it is not the chance of finding the species."
        if quantity.kind.has_background or SCALE_KINDS[quantity.scale].is_of_density
        else "",
        "These are previews of the rasters, at a coarser grain." if maps.step > 1 else "",
    )
    page.figures(*figures)
    return figures[0][0]


def habitat_sentence(habitat: HabitatArea, total_km2: float, varies: bool) -> str:
    text = (
        f"Habitat covers {area(habitat.mean_km2)}, or "
        f"{percent(100 * habitat.mean_km2 / total_km2)} of the study area"
    )
    if not varies:
        return f"{text}."
    return f"{text} (95% of iterations: {area(habitat.lower_km2)} to {area(habitat.upper_km2)})."


def threshold_sentence(habitat: HabitatArea) -> str:
    if habitat.rule == "Fixed value":
        return f"Habitat was defined as a prediction of at least {habitat.threshold:g}."
    rule = {
        "Max TSS": "that maximised the true skill statistic of the training points",
        "10th percentile presence": "that kept 90% of the training presences",
    }[habitat.rule]
    return (
        f"Habitat was defined in each iteration by the threshold {rule} "
        f"(mean {number(habitat.threshold)})."
    )


def add_habitat(
    page: Page, habitat: HabitatArea, maps: MapPreviews, total_km2: float, varies: bool
) -> None:
    page.section("habitat", "Habitat")
    page.text(
        threshold_sentence(habitat),
        habitat_sentence(habitat, total_km2, varies),
        "Sure habitat is habitat in at least 95% of the iterations, possible habitat in 5% or "
        "more, and the rest is unlikely."
        if varies
        else "With no spread between iterations, there is no telling how sure that is.",
    )
    table = Table.of_rows([asdict(habitat)])
    columns = list(table.columns)[: None if varies else 3]
    page.table(table, "habitat_area.csv", columns=columns, mixed=True)
    figures = []
    if varies and "HABITAT" in maps.images:
        picture = picture_of(maps, "HABITAT", "Habitat")
        figures.append((picture, "Sure, possible and unlikely habitat."))
    if varies and "AGREEMENT" in maps.images:
        picture = picture_of(maps, "AGREEMENT", "Agreement")
        figures.append((picture, "The share of iterations that call each cell habitat."))
    page.figures(*figures)


def uncertainty_sentence(maps: MapPreviews, quantity: Quantity) -> str:
    cells = maps.images["UNCERTAINTY"]
    cells, top = cells[np.isfinite(cells)], maps.highest["UNCERTAINTY"]
    usual = float(cells.mean()) if len(cells) else top
    if quantity.classes:
        return (
            f"In the average cell about {percent(100 * usual)} of the iterations disagree with the "
            f"commonest class, and at worst {percent(100 * top)} do."
        )
    return (
        f"The map's standard deviation is about {number(usual)} in the average cell and "
        f"{number(top)} at worst, on a map that reaches {number(maps.highest['MEAN'])}."
    )
