"""The parameters that disturb the occurrences, the covariates and the fitted model."""

from ...core.settings.run import OCCURRENCE_NOISES, PARAMETER_NOISES, CovariateNoise
from .kinds import Choice, Field, File, Matrix, Number
from .rasters import Rasters


def _distribution(name: str, label: str, unit: str) -> tuple[Number, ...]:
    """The four numbers that describe normal or uniform noise."""
    return tuple(
        Number(
            f"{name}_{suffix}",
            f"{label}: {quantity}",
            f"The {quantity} of {distribution} noise, {unit}.",
            lowest=0 if suffix == "SD" else -1e9,
            advanced=True,
        )
        for suffix, quantity, distribution in (
            ("MEAN", "mean", "Normal"),
            ("SD", "standard deviation", "Normal"),
            ("MIN", "minimum", "Uniform"),
            ("MAX", "maximum", "Uniform"),
        )
    )


OCCURRENCE_RADIUS_FIELD = Field(
    "OCCURRENCE_RADIUS_FIELD",
    "Field of position errors (m)",
    "Each iteration moves a record to anywhere within this radius, such as GBIF's "
    "coordinateUncertaintyInMeters. Records without a value take the general occurrence noise.",
    advanced=True,
)
INPUT_NOISE = (
    Choice(
        "OCCURRENCE_NOISE",
        "Occurrence noise",
        "Moves each record in every iteration, along each axis, and reads the covariates there.",
        choices=OCCURRENCE_NOISES,
        advanced=True,
    ),
    *_distribution("OCCURRENCE_NOISE", "Occurrence noise (m)", "in metres on the ground"),
    File(
        "OCCURRENCE_NOISE_FILE",
        "Occurrence noise (m): file",
        "Measured position errors for File noise to draw from: one column, or dx and dy.",
        file_filter="Tables (*.csv *.tsv *.txt);;All files (*.*)",
        advanced=True,
    ),
    OCCURRENCE_RADIUS_FIELD,
    Number(
        "COVARIATE_NOISE_PERCENT",
        "Covariate noise (percent of each SD)",
        "Adds normal noise to every continuous covariate, sized as this percent of its standard "
        "deviation over the study area.",
    ),
    Matrix(
        "COVARIATE_NOISE",
        "Covariate noise, in each covariate's units",
        "A row for each covariate to disturb. The distribution is Normal (mean, SD), Uniform "
        "(minimum, maximum) or File (a table of errors, or a raster with a noise field in each "
        "band). The third and fourth cells take a number, a raster's path or the name of one of "
        "the noise rasters. A correlation distance makes the noise smooth. On the command line, "
        "bio1,Normal,0,5,0 is one row.",
        headers=(
            "Covariate",
            "Distribution",
            "Mean, minimum or file",
            "SD or maximum",
            "Correlation distance (m)",
        ),
        make_row=CovariateNoise,
        needed=3,
        advanced=True,
    ),
    Rasters(
        "NOISE_RASTERS",
        "Noise rasters",
        "Layers that the covariate noise table names, for a mean, SD or limit per cell.",
        advanced=True,
    ),
)
PARAMETER_NOISE = Choice(
    "PARAMETER_NOISE",
    "Parameter noise",
    "Disturbs the fitted model: HEMI's control points and class heights, or the coefficients of "
    "Maxent and the regressions. Trees and BIOCLIM have none to disturb.",
    choices=PARAMETER_NOISES,
    advanced=True,
)
PARAMETER_NOISE_SIZE = _distribution(
    "PARAMETER_NOISE", "Parameter noise", "as a share of a curve's axes or of a coefficient"
)
ALL_NOISE = (*INPUT_NOISE, PARAMETER_NOISE, *PARAMETER_NOISE_SIZE)
