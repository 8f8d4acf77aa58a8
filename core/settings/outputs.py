"""What jobs give back: files that the user may place or decline, and plain values."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import ClassVar

from ..common.errors import require
from .fitting import MODEL_FILES

GEOTIFF_EXTENSIONS = ["tif", "tiff"]


@dataclass(frozen=True)
class Output:
    """A file, called `file_name` in the output folder unless the user gives it a path.

    One that is `by_default` is made unless the user declines it.
    """

    name: str
    file_name: str
    label: str
    help: str
    _: KW_ONLY
    by_default: bool = True
    file_filter: str = ""
    accepts: ClassVar[str] = "file"

    def checked_path(self, path: str) -> str:
        """The path that the user gave, with any missing extension added."""
        return path


class Map(Output):
    accepts = "raster"

    def checked_path(self, path: str) -> str:
        extension = Path(path).suffix[1:].lower()
        require(
            not extension or extension in GEOTIFF_EXTENSIONS,
            f"{self.name} is written as a GeoTIFF, so its name must end in .tif, not .{extension}.",
        )
        return path if extension else f"{path}.tif"


class Folder(Output):
    accepts = "folder"


class PointLayer(Output):
    """QGIS writes these in any of its formats. Elsewhere they are CSV."""

    accepts = "points"


@dataclass(frozen=True)
class Value:
    """A result that the user gives no place for.

    `kind` is "number" or "text", or for files that the job names itself, "raster", "rasters" or
    "points".
    """

    name: str
    label: str
    kind: str = "number"


OUTPUT_FOLDER = Folder(
    "OUTPUT_FOLDER",
    "",
    "Output folder",
    "Receives the tables, the report's pages and every output without a path of its own. Without "
    "one, the QGIS window uses a temporary folder, and qgis_process makes a folder beside the "
    "first output that has a path, or else a new one in the current folder. A run replaces only "
    "the earlier results of its own algorithm. If other files are in the way, it goes into a "
    "subfolder, and says so.",
)
MEAN = Map(
    "MEAN", "mean.tif", "Mean suitability", "The mean of the iterations: the best single map."
)
UNCERTAINTY = Map(
    "UNCERTAINTY",
    "uncertainty.tif",
    "Uncertainty",
    "The standard deviation between iterations. For classes, how often they disagree.",
)
MINIMUM = Map(
    "MINIMUM",
    "minimum.tif",
    "Minimum suitability",
    "The lowest of any iteration: habitat to rely on.",
)
MAXIMUM = Map(
    "MAXIMUM",
    "maximum.tif",
    "Maximum suitability",
    "The highest of any iteration: all possible habitat.",
)
LOWER = Map(
    "LOWER",
    "lower.tif",
    "Lower limit of suitability",
    "The 2.5th percentile of the iterations.",
    by_default=False,
)
UPPER = Map(
    "UPPER",
    "upper.tif",
    "Upper limit of suitability",
    "The 97.5th percentile of the iterations.",
    by_default=False,
)
AGREEMENT = Map(
    "AGREEMENT",
    "agreement.tif",
    "Agreement",
    "The share of the iterations that call the cell habitat.",
    by_default=False,
)
HABITAT = Map(
    "HABITAT",
    "habitat.tif",
    "Habitat classes",
    "Sure, possible and unlikely habitat.",
    by_default=False,
)
MESS = Map(
    "MESS",
    "mess.tif",
    "Similarity to fitted conditions (MESS)",
    "Negative where a covariate is outside the range that the model was fitted to.",
)
CHANGE = Map(
    "CHANGE",
    "change.tif",
    "Habitat change",
    "Habitat gained, lost and kept. It is made only with baseline covariates.",
)
LEADING_SOURCE = Map(
    "LEADING_SOURCE",
    "leading_source.tif",
    "Leading source of error",
    "The largest source in each cell.",
)
SHARES = Map("SHARES", "shares.tif", "Shares of the variance", "One band for each source of error.")
RICHNESS = Map(
    "RICHNESS", "richness.tif", "Species richness", "The expected number of species in each cell."
)
RICHNESS_UNCERTAINTY = Map(
    "RICHNESS_UNCERTAINTY",
    "richness_uncertainty.tif",
    "Uncertainty of richness",
    "Its standard deviation.",
)
MAIN_MAPS = (MEAN, UNCERTAINTY, MINIMUM, MAXIMUM)
DECISION_MAPS = (LOWER, UPPER, AGREEMENT, HABITAT)

REPORT = Output(
    "REPORT",
    "report.html",
    "Report",
    "What was found, and what to worry about. It works offline. To decline it on the command "
    "line, give REPORT= with no value.",
    file_filter="HTML files (*.html)",
)
OUTPUT_MODEL = Output(
    "OUTPUT_MODEL",
    "model.hmc",
    "Model",
    "The fit to all the data and every iteration's, to project or to edit.",
    file_filter=MODEL_FILES,
)
DROPPED = PointLayer(
    "DROPPED",
    "dropped.gpkg",
    "Dropped records",
    "The records that were not used, each with the reason.",
    by_default=False,
)


def table(help: str, name: str = "TABLE", file_name: str = "table.csv") -> Output:
    """A job's main findings, as CSV."""
    return Output(name, file_name, name.capitalize(), help, file_filter="CSV files (*.csv)")


OCCURRENCES_USED = Value("OCCURRENCES_USED", "Occurrences used")
HABITAT_AREA = Value("HABITAT_AREA", "Habitat area (km²)")
SCORES = (
    Value("AUC", "AUC, on held-out records if there are any"),
    Value("AIC", "AIC, for methods that have one"),
    OCCURRENCES_USED,
    Value("ITERATIONS_RUN", "Iterations run"),
)

# Files that go into the output folder beside the named outputs.
REPORT_FILES = ("figures/*.svg", "settings.csv")
INPUT_TABLES = ("covariates.csv", "correlations.csv", "ledger.csv", "dropped_records.csv")
JACKKNIFE_TABLES = ("jackknife_subsets.csv", "jackknife_covariates.csv")
RUN_TABLES = (
    *INPUT_TABLES,
    *("iterations.csv", "score_summary.csv", "convergence.csv", "roc.csv", "members.csv"),
    *("pooled_scores.csv", "pooled_predictions.csv"),
    *("importance.csv", "responses.csv", "habitat_area.csv"),
)
