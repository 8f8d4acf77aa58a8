"""Generated data to learn on."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingOutputRasterLayer,
    QgsProcessingOutputString,
    QgsProcessingOutputVectorLayer,
    QgsVectorLayer,
)

from ..core.common.progress import Progress
from .base import Finished, HabitatAlgorithm
from .call import Call
from .outputs import OUTPUT_FOLDER, Value
from .parameters import data
from .parameters.kinds import Flag, Number

AS_POINTS = "?type=csv&xField=longitude&yField=latitude&crs=EPSG:4326"


class SampleData(HabitatAlgorithm):
    """Makes a small island and an invented species to learn on.

    The species depends on temperature, precipitation and land cover, and on nothing else. Its true
    suitability is written too, so you can see how close a model comes. A second set of covariates,
    2 °C warmer, is there to project onto.
    """

    key = "sampledata"
    title = "Sample data"
    section = "Preparation"
    inputs = (
        Number("RECORDS", "Records", "How many times the species is seen.", default=300, lowest=1),
        Flag(
            "LOAD_LAYERS",
            "Add the layers to the project",
            "This applies in the QGIS window only, and not within a model or a batch.",
            default=True,
        ),
        Number(
            "SIZE",
            "Cells along each side",
            "The width and height of the rasters.",
            default=300,
            lowest=20,
            advanced=True,
        ),
        replace(data.SEED, help="Each seed gives another island."),
    )
    outputs = (OUTPUT_FOLDER,)
    values = (
        Value("OCCURRENCES", "Occurrences", QgsProcessingOutputVectorLayer),
        Value("COVARIATES", "Covariates", QgsProcessingOutputMultipleLayers),
        Value("FUTURE_COVARIATES", "Covariates, 2 °C warmer", QgsProcessingOutputMultipleLayers),
        Value("TRUTH", "True suitability", QgsProcessingOutputRasterLayer),
        Value("CATEGORICAL", "Name of the categorical covariate", QgsProcessingOutputString),
    )

    def work(self, inputs: dict[str, Any], paths: dict[str, Any], call: Call) -> Finished:
        from ..core.jobs.sampledata.work import write_sample_data

        self._loads_layers = inputs.pop("load_layers") and call.has_user_waiting
        files = write_sample_data(paths[OUTPUT_FOLDER.name], **inputs, progress=Progress(call))
        return Finished(files | paths)

    def present(self, finished: Finished, context: QgsProcessingContext) -> None:
        if not self._loads_layers:
            return
        from ..ui.results import load_on_completion

        files = finished.results
        points = QgsVectorLayer(
            Path(files["OCCURRENCES"]).as_uri() + AS_POINTS, "", "delimitedtext"
        )
        context.temporaryLayerStore().addMapLayer(points)
        layers = [
            (points.id(), "occurrences", "OCCURRENCES"),
            *((path, Path(path).stem, "COVARIATES") for path in files["COVARIATES"]),
            *(
                (p, f"{Path(p).stem}_future", "FUTURE_COVARIATES")
                for p in files["FUTURE_COVARIATES"]
            ),
            (files["TRUTH"], "true suitability", "TRUTH"),
        ]
        for place, (source, name, output) in enumerate(layers):
            details = context.LayerDetails(name, context.project(), output)
            details.layerSortKey = len(layers) - place
            load_on_completion(source, details, context)
