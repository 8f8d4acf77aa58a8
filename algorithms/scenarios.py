"""The climate scenarios, whose maps can be added to the project though the user places none."""

from pathlib import Path

from qgis.core import QgsProcessingContext

from ..core.settings.scenario_maps import CHANGE, GROUP_MAPS, RICHNESS_CHANGE
from .algorithm import LOAD_LAYERS, JobAlgorithm

MOST_GROUPS = 24


class Scenarios(JobAlgorithm):
    window_settings = (LOAD_LAYERS,)

    def present(self, context: QgsProcessingContext) -> None:
        """Each group of climates is a group of layers. Only the first group's change is ticked."""
        super().present(context)
        if not self.is_wished(LOAD_LAYERS):
            return
        from ..ui.results import load_on_completion

        for output in GROUP_MAPS:
            is_main = output in (CHANGE, RICHNESS_CHANGE)
            for place, path in enumerate(self.results.get(f"{output.name}_MAPS", [])[:MOST_GROUPS]):
                group = Path(path).parent.name
                details = context.LayerDetails(f"{output.label} ({group})", context.project(), "")
                details.groupName = group
                details.layerSortKey = len(GROUP_MAPS) * is_main - GROUP_MAPS.index(output)
                legend = dict(enumerate(output.legend))
                load_on_completion(path, details, context, output, legend, is_main and not place)
