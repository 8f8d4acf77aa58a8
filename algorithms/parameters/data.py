"""The parameters that say which data a job uses."""

from ...core.settings.data import MAX_BACKGROUND, RESPONSE_TYPES, TARGET_GRIDS
from .kinds import Choice, Field, Names, Number, Text
from .rasters import Raster, Rasters
from .vectors import Crs, Points, Polygons

OCCURRENCES = Points(
    "OCCURRENCES",
    "Occurrences",
    "Where the species was recorded: a point layer, or a table with columns such as lon and lat, "
    "x and y, or decimalLongitude and decimalLatitude. A GBIF download works as it is. Filters "
    "count, and so does a selection when 'Selected features only' is ticked.",
    required=True,
)
COVARIATES = Rasters(
    "COVARIATES",
    "Covariates",
    "Rasters of the environment. They may differ in grid and CRS. A covariate is named after its "
    "layer, and a band of a stack after its description.",
    required=True,
)
CATEGORICAL = Names(
    "CATEGORICAL",
    "Categorical covariates (names, with commas between)",
    "The covariates whose values are class codes, such as land cover.",
)
STUDY_AREA = Polygons(
    "STUDY_AREA",
    "Study area",
    "Polygons outside which nothing is used or mapped. Without them, the study area is every cell "
    "with data in all covariates.",
)
TARGET_GRID = Choice(
    "TARGET_GRID",
    "Grid to align the covariates to",
    "When the covariates have different grids, the maps take this one.",
    choices=TARGET_GRIDS,
    advanced=True,
)
SPECIES_FIELD = Field(
    "SPECIES_FIELD",
    "Species field",
    "The field that names the species. One with a usual name, such as 'species', is found unasked.",
    advanced=True,
)
SPECIES = Text(
    "SPECIES",
    "Species",
    "The species to use when the records hold several. They are never pooled unasked.",
    advanced=True,
)
RESPONSE_FIELD = Field(
    "RESPONSE_FIELD",
    "Response field",
    "A field of presence and absence (1 and 0), counts, measured values or classes. Without one, "
    "every record is a presence, and is compared with the background.",
)
RESPONSE_TYPE = Choice(
    "RESPONSE_TYPE",
    "Kind of response",
    "What the response field holds. Set it when classes are coded as numbers, which would "
    "otherwise be taken as counts.",
    choices=RESPONSE_TYPES,
    advanced=True,
)
OCCURRENCES_CRS = Crs(
    "OCCURRENCES_CRS",
    "CRS of coordinate columns",
    "The CRS of points that come as a table, or as a layer without one. When it is empty, the log "
    "says which CRS was assumed.",
    advanced=True,
)
X_FIELD = Field(
    "X_FIELD",
    "X (longitude) field",
    "The occurrences' column of eastings or longitudes, if its name is not a usual one.",
    advanced=True,
)
Y_FIELD = Field(
    "Y_FIELD",
    "Y (latitude) field",
    "The occurrences' column of northings or latitudes, if its name is not a usual one.",
    advanced=True,
)
BACKGROUND = Points(
    "BACKGROUND",
    "Background points",
    "Your own background, in place of a random sample of the study area. Records of species that "
    "are collected in the same way (a target group) cancel out uneven collecting.",
    advanced=True,
)
BACKGROUND_DISTANCE = Number(
    "BACKGROUND_DISTANCE",
    "Background distance (m)",
    "Draw the background only this close to an occurrence. 0 uses the whole study area.",
    advanced=True,
)
BACKGROUND_SIZE = Number(
    "BACKGROUND_SIZE",
    "Background cells",
    "How many cells stand for the available environment. A study area with fewer uses them all.",
    lowest=10,
    highest=MAX_BACKGROUND,
    advanced=True,
)
BIAS = Raster(
    "BIAS",
    "Sampling effort",
    "A raster of how hard each cell was searched, in any unit. Its pattern is kept out of the map.",
    advanced=True,
)
SEED = Number(
    "SEED",
    "Random seed",
    "The same seed gives the same results, with any number of threads.",
    highest=2**31 - 1,
    advanced=True,
)

COORDINATES = (OCCURRENCES_CRS, X_FIELD, Y_FIELD)
STUDY = (
    OCCURRENCES,
    COVARIATES,
    CATEGORICAL,
    STUDY_AREA,
    RESPONSE_FIELD,
    RESPONSE_TYPE,
    SPECIES_FIELD,
    SPECIES,
    *COORDINATES,
    TARGET_GRID,
    BACKGROUND,
    BACKGROUND_DISTANCE,
    BACKGROUND_SIZE,
    BIAS,
    SEED,
)
