"""The parameters that say how often a model is fitted, how it is tested, and on what hardware."""

from ...core.settings.evaluation import THRESHOLD_RULES
from ...core.settings.run import MAX_ITERATIONS, MAX_THREADS
from ...core.settings.validation_schemes import VALIDATIONS
from .kinds import Choice, Flag, Number, Text
from .vectors import Points

ITERATIONS = Number(
    "ITERATIONS",
    "Iterations",
    "How many times the analysis is repeated. The report says whether that was enough.",
    lowest=1,
    highest=MAX_ITERATIONS,
)
TOLERANCE = Number(
    "TOLERANCE",
    "Stop at this Monte Carlo error",
    "Stop early once the error of the scores and the maps is below this, such as 0.01. The number "
    "of iterations is then a cap. 0 runs them all.",
    highest=1,
    advanced=True,
)
VALIDATION_POINTS = Points(
    "VALIDATION_POINTS",
    "Separate test points",
    "Independent records to score the model on, in place of the held-out occurrences.",
    advanced=True,
)
VALIDATION = (
    Choice(
        "VALIDATION",
        "Validation",
        "How each iteration divides the records into training and test sets. Bootstrap's spread "
        "estimates the sampling error. Spatial blocks test the model on other places. With None, "
        "all scores are training scores.",
        choices=VALIDATIONS,
    ),
    Number(
        "PERCENT_TRAINING",
        "Percent for training (Random split)",
        "The share of the records that each random split trains on.",
        lowest=1,
        highest=100,
        advanced=True,
    ),
    Number(
        "FOLDS",
        "Folds (K-fold, Spatial blocks)",
        "Each iteration holds out one fold. The folds are drawn again after each full round.",
        lowest=2,
        advanced=True,
    ),
    Number(
        "BLOCK_SIZE",
        "Block size (m; Spatial blocks)",
        "The side of a block. 0 chooses it from the spread of the occurrences.",
        advanced=True,
    ),
    Number(
        "LEAVE_OUT",
        "Records to leave out (Leave-p-out)",
        "How many records each iteration holds out.",
        lowest=1,
        advanced=True,
    ),
    VALIDATION_POINTS,
)
THRESHOLD = (
    Choice(
        "THRESHOLD_RULE",
        "Habitat threshold",
        "How suitable a cell must be to count as habitat. Max TSS best separates the records from "
        "the background. The 10th percentile keeps nine in ten training records inside. "
        "Automatic is Max TSS, or the rule of a saved model that is not refitted.",
        choices=THRESHOLD_RULES,
        advanced=True,
    ),
    Number(
        "THRESHOLD_VALUE",
        "Fixed threshold",
        "The threshold of the rule Fixed value, on the scale of the maps.",
        lowest=-1e9,
        advanced=True,
    ),
)
THREADS = Number(
    "THREADS",
    "Threads",
    "0 uses every core. The results are the same with any number.",
    highest=MAX_THREADS,
    advanced=True,
)
SCHEDULER = Text(
    "SCHEDULER",
    "Dask scheduler address",
    "Run on a Dask cluster, such as tcp://host:8786. Its workers need the habitatmc package, and "
    "must see the rasters at the same paths.",
    advanced=True,
)
OPEN_REPORT = Flag(
    "OPEN_REPORT",
    "Open the report in the browser",
    "It never opens from qgis_process, a batch or a model.",
    default=True,
)
EXECUTION = (THREADS, SCHEDULER, OPEN_REPORT)
