"""Writes algorithms.md from the algorithms themselves. Run it with `make docs`."""

from collections import Counter
from pathlib import Path

from habitatmc.algorithms.base import HabitatAlgorithm
from habitatmc.algorithms.outputs import Output
from habitatmc.algorithms.parameters.kinds import Parameter
from habitatmc.algorithms.provider import ALGORITHMS

PAGE = Path(__file__).with_name("algorithms.md")
INTRODUCTION = """\
<!-- `make docs` writes this page from the code in algorithms/. -->
# Algorithms

Each algorithm is in the Processing Toolbox under Habitat Monte Carlo, and on the command line:

```sh
qgis_process run habitatmc:montecarlo -- OCCURRENCES=records.csv \\
  COVARIATES=bio1.tif COVARIATES=biome.tif CATEGORICAL=biome OUTPUT_FOLDER=out
```

Repeat a parameter to give it several layers. An output without a path of its own goes into
`OUTPUT_FOLDER`. An optional output is made if you give it a path, or `TEMPORARY_OUTPUT` for its
usual name in that folder. A score that has no meaning in a run is empty. Parameters marked † are
under Advanced in the dialog.
"""


def table(headers: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headers, ["---"] * len(headers), *rows])


def default(parameter: Parameter) -> str:
    value = parameter.initial
    if parameter.required:
        return "required"
    if isinstance(value, tuple):
        return ", ".join(f"`{item}`" for item in value)
    if isinstance(value, bool):
        return f"`{value}`".lower()
    return "" if value in (None, "") else f"`{value:g}`" if type(value) is float else f"`{value}`"


def parameter_table(parameters: list[Parameter]) -> str:
    rows = [[f"`{p.name}`{' †' * p.advanced}", p.accepts, default(p), p.help] for p in parameters]
    return table(["Parameter", "Takes", "Default", "Meaning"], rows)


def output_table(outputs: list[Output]) -> str:
    rows = [[f"`{o.name}`", o.accepts + ", optional" * (not o.by_default), o.help] for o in outputs]
    return table(["Output", "Kind", "Meaning"], rows)


def names(items: list[Parameter] | list[Output]) -> str:
    return ", ".join(f"`{item.name}`" for item in items)


def section(algorithm: type[HabitatAlgorithm], is_shared: dict) -> list[str]:
    parts = [f"## {algorithm.key}", f"**{algorithm.title}.** " + algorithm.paragraphs()[0]]
    parts += algorithm.paragraphs()[1:]
    for kind, items, describe in (
        ("parameters", algorithm.inputs, parameter_table),
        ("outputs", algorithm.outputs, output_table),
    ):
        if own := [item for item in items if not is_shared[item]]:
            parts.append(describe(own))
        if shared := [item for item in items if is_shared[item]]:
            parts.append(f"[Shared {kind}](#shared-{kind}): {names(shared)}.")
    if algorithm.values:
        rows = [[f"`{value.name}`", value.label] for value in algorithm.values]
        parts.append(table(["Also returns", "Meaning"], rows))
    return parts


def page() -> str:
    uses = Counter(item for a in ALGORITHMS for item in (*a.inputs, *a.outputs))
    # Where algorithms word one name differently, the commonest wording is the shared one.
    usual = {item.name: item for item, _ in reversed(uses.most_common())}
    is_shared = {item: count > 1 and usual[item.name] == item for item, count in uses.items()}
    shared = [item for item in uses if is_shared[item]]
    index = [[f"[`{a.key}`](#{a.key})", a.paragraphs()[0]] for a in ALGORITHMS]
    parts = [
        INTRODUCTION.rstrip(),
        table(["Algorithm", "Job"], index),
        *(part for algorithm in ALGORITHMS for part in section(algorithm, is_shared)),
        "## Shared parameters",
        parameter_table([item for item in shared if isinstance(item, Parameter)]),
        "## Shared outputs",
        output_table([item for item in shared if isinstance(item, Output)]),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
