"""The settings that say which data a job uses."""

from dataclasses import dataclass

from ..common.errors import require, require_between, require_choice
from .sources import AreaSource, PointSource, RasterSource

PRESENCE_ONLY = "Presence only"
PRESENCE_ABSENCE = "Presence and absence"
COUNTS = "Counts"
CONTINUOUS = "Continuous"
CLASSES = "Classes"
RESPONSE_TYPES = ("Automatic", PRESENCE_ABSENCE, COUNTS, CONTINUOUS, CLASSES)
TARGET_GRIDS = ("First covariate", "Finest", "Coarsest")

MAX_COVARIATES = 500
MAX_CLASSES = 2000
MAX_BACKGROUND = 2_000_000


@dataclass(frozen=True, kw_only=True)
class DataSettings:
    """Each field is the Processing parameter of the same name in capitals."""

    occurrences: PointSource | None = None
    covariates: tuple[RasterSource, ...] = ()
    categorical: tuple[str, ...] = ()
    target_grid: str = "First covariate"
    species_field: str = ""
    species: str = ""
    response_field: str = ""
    response_type: str = "Automatic"
    occurrence_radius_field: str = ""
    validation_points: PointSource | None = None
    study_area: AreaSource | None = None
    background: PointSource | None = None
    background_distance: float = 0.0
    background_size: int = 10_000
    bias: RasterSource | None = None
    seed: int = 0

    def check_data(self) -> None:
        require(self.covariates, "COVARIATES is empty; give at least one raster.")
        require_choice("TARGET_GRID", self.target_grid, TARGET_GRIDS)
        require_choice("RESPONSE_TYPE", self.response_type, RESPONSE_TYPES)
        require_between("BACKGROUND_SIZE", self.background_size, 10, MAX_BACKGROUND)
        require_between("BACKGROUND_DISTANCE", self.background_distance, 0, 20_000_000)
        require_between("SEED", self.seed, 0, 2**31 - 1)
